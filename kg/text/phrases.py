"""Finding known phrases in tokens, longest first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from kg.text.tokens import Token, tokenize

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Match(Generic[T]):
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
class _Node(Generic[T]):
    children: dict[str, "_Node[T]"] = field(default_factory=dict)
    values: tuple[T, ...] = ()


class PhraseMatcher(Generic[T]):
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
        for position, token in enumerate(tokenize(phrase)):
            if token.norm != "-" or position == 0:
                node = node.children.setdefault(self._key(token.norm), _Node())
        if node is not self._root and value not in node.values:
            node.values += (value,)

    def find(self, tokens: Sequence[Token]) -> list[Match[T]]:
        """The longest matches from left to right, none overlapping."""
        matches: list[Match[T]] = []
        for match in self.find_all(tokens):
            if not matches or match.first >= matches[-1].last:
                matches.append(match)
            elif match.first == matches[-1].first:
                matches[-1] = match
        return matches

    def find_all(self, tokens: Sequence[Token]) -> Iterator[Match[T]]:
        """Every match, nested and overlapping ones too, by start and then by length."""
        keys = [self._key(token.norm) for token in tokens]
        for first, opening in enumerate(keys):
            node = self._root.children.get(opening)
            last = first + 1
            while node is not None:
                if node.values:
                    yield Match(first, last, tokens[first].start, tokens[last - 1].end, node.values)
                if last + 1 < len(keys) and keys[last] == "-" and tokens[last].start == tokens[last - 1].end:
                    last += 1
                node = node.children.get(keys[last]) if last < len(keys) else None
                last += 1
