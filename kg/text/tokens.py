"""Tokens with character offsets, for English and Spanish."""

import re
from functools import lru_cache
from itertools import accumulate, repeat
from typing import NamedTuple

from kg.text.folding import fold

_TOKEN = re.compile(
    r"""(
      \d+(?:[.,]\d+)*                                  # 12, 3.5, 3,5 and 1,200; a unit that follows is its own token
    | (?<![\w.])\.\d+                                  # .5
    | [^\W\d_]+(?:[\u0300-\u036f][^\W\d_]*)*           # a word, with combining accents
      (?:(?<=[nN])['’][tT]\b)?                         # don't
    | \x1b\[[\d;]*m                                    # a terminal's colour code
    | \S
    )""",
    re.VERBOSE,
)
_new = tuple.__new__  # a third of the cost of calling a named tuple's class
_fold_word = lru_cache(maxsize=20_000)(fold)
_WORD = re.compile(r"[^\W_]+")


class Span(NamedTuple):
    """Character offsets, end exclusive. As JSON it is `[start, end]`."""

    start: int
    end: int

    def of(self, text: str) -> str:
        """The words that the span covers."""
        return text[self.start : self.end]

    def covers(self, start: int, end: int) -> bool:
        """Whether the given stretch lies wholly inside."""
        return self.start <= start and end <= self.end

    def overlaps(self, start: int, end: int) -> bool:
        """Whether the given stretch shares a character with this one."""
        return self.start < end and start < self.end


class Token(NamedTuple):
    """A word, a number or one sign, as written (`text`) and folded (`norm`)."""

    start: int
    end: int
    text: str
    norm: str

    @property
    def is_word(self) -> bool:
        return self.text[0].isalpha()

    @property
    def is_number(self) -> bool:
        return self.text[-1].isdecimal()


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    """The tokens of `text[start:end]`, with offsets into the whole text. Hyphens and slashes are tokens.

    >>> [token.norm for token in tokenize("Riñón: 10,5x4cm")]
    ['rinon', ':', '10,5', 'x', '4', 'cm']
    """
    parts = _TOKEN.split(text[start:end])  # gaps and tokens in turn
    edges, written = list(accumulate(map(len, parts), initial=start)), parts[1::2]
    lower = str.lower if text.isascii() else _fold_word
    fields = zip(edges[1::2], edges[2::2], written, map(lower, written), strict=False)
    return list(map(_new, repeat(Token), fields))


def words(text: str) -> list[str]:
    """The folded runs of letters and digits, for use as keys where offsets do not matter."""
    return _WORD.findall(fold(text))


def word_set(listing: str) -> frozenset[str]:
    """The words of a list that is written with spaces between them."""
    return frozenset(listing.split())
