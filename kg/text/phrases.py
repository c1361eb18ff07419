"""Finding known phrases in tokens, longest first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from kg.text.tokens import Token, tokenize


class Match[T](NamedTuple):
    """A phrase at `tokens[first:last]` and `text[start:end]`, with every value that was added under it."""

    first: int
    last: int
    start: int
    end: int
    values: tuple[T, ...]

    @property
    def value(self) -> T:
        """The value that was added first."""
        return self.values[0]


@dataclass(slots=True)
class _Node[T]:
    children: dict[str, _Node[T]] = field(default_factory=dict)
    values: tuple[T, ...] = ()


class PhraseMatcher[T]:
    """A trie over folded tokens, for vocabularies of up to some tens of thousands of phrases.

    `key` reduces each folded token further, to its stem for instance. Inside a phrase a hyphen equals a space.

    >>> matcher = PhraseMatcher([("bile duct", 1), ("common bile duct", 2)])
    >>> [match.value for match in matcher.find(tokenize("Common bile-duct"))]
    [2]
    """

    def __init__(self, phrases: Iterable[tuple[str, T]] = (), key: Callable[[str], str] = str) -> None:
        self._root: _Node[T] = _Node()
        self._key = key
        for phrase, value in phrases:
            self.add(phrase, value)

    def add(self, phrase: str, value: T) -> None:
        """Let `phrase` stand for `value`, beside whatever it stands for already."""
        node = self._root
        tokens = tokenize(phrase)
        for position, token in enumerate(tokens):
            if token.norm != "-" or position == 0 or tokens[position - 1].norm == "(":
                node = node.children.setdefault(self._key(token.norm), _Node())
        if node is not self._root and value not in node.values:
            node.values += (value,)

    def find(self, tokens: Sequence[Token]) -> list[Match[T]]:
        """The longest matches from left to right, none overlapping."""
        return [
            Match(first, last, tokens[first].start, tokens[last - 1].end, values)
            for first, last, values in self.longest(tokens)
        ]

    def longest(self, tokens: Sequence[Token]) -> Iterator[tuple[int, int, tuple[T, ...]]]:
        """What `find` finds, as bare `first`, `last` and `values`."""
        keys, resume = self._keys(tokens), 0
        for first, (node, following) in enumerate(zip_longest(map(self._root.children.get, keys), keys[1:])):
            if node is None or first < resume:
                continue
            if following in node.children or following == "-":
                if ends := self._walk(tokens, keys, first):
                    resume, values = ends[-1]
                    yield first, resume, values
            elif node.values:  # most phrases are one word, and need no walk
                yield first, first + 1, node.values

    def find_all(self, tokens: Sequence[Token]) -> Iterator[Match[T]]:
        """Every match, nested and overlapping ones too, by start and then by length."""
        keys = self._keys(tokens)
        for first, opening in enumerate(keys):
            if opening in self._root.children:
                for last, values in self._walk(tokens, keys, first):
                    yield Match(first, last, tokens[first].start, tokens[last - 1].end, values)

    def _keys(self, tokens: Sequence[Token]) -> list[str]:
        norms = [token.norm for token in tokens]
        return norms if self._key is str else list(map(self._key, norms))

    def _walk(self, tokens: Sequence[Token], keys: list[str], first: int) -> list[tuple[int, tuple[T, ...]]]:
        """Where the phrases that start at `first` end, with their values."""
        ends, last, count = [], first + 1, len(keys)
        node = self._root.children.get(keys[first])
        while node is not None:
            if node.values:
                ends.append((last, node.values))
            if (
                last + 1 < count
                and keys[last] == "-"
                and "-" not in node.children
                and tokens[last].start == tokens[last - 1].end
            ):
                last += 1
            node = node.children.get(keys[last]) if last < count else None
            last += 1
        return ends
