"""Short forms: those that a text defines, as in "embryonic stem (ES) cells", and dotted ones such as "Calif."."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kg.link.language import WORD, Language
from kg.text.folding import fold

_BRACKETED = re.compile(r"\(([^\W_][\w/-]{1,9})(?:\)|[;,] )")
_BREAK = re.compile(r"[.;:()\[\]]\s|[()\n]")
_LOOK_BACK = 160


class Definition(NamedTuple):
    """`short` stands for `long`; the brackets that say so open at `start`."""

    short: str
    long: str
    start: int
    end: int


def definitions(text: str) -> Iterator[Definition]:
    """Each bracketed short form whose letters the words before it hold in order (after Schwartz and Hearst)."""
    for found in _BRACKETED.finditer(text):
        short = found[1]
        if short.islower() or not WORD.fullmatch(short) or sum(map(str.isalpha, short)) < 2:
            continue
        before = _BREAK.split(text[max(0, found.start() - _LOOK_BACK) : found.start()])[-1].rstrip()
        if short.endswith("s") and len(short) > 2:
            short = short[:-1]
        if long := _long_form(short, before):
            yield Definition(short, long, found.start(1), found.end(1))


def _long_form(short: str, before: str) -> str | None:
    words = list(WORD.finditer(before))[-min(len(short) + 5, 2 * len(short)) :]
    letters = fold(short)
    initials = words[-len(letters) :]
    if "".join(fold(word[0])[:1] for word in initials) == letters:
        return before[initials[0].start() :]
    for word in reversed(words):
        long = before[word.start() :]
        if len(long) > len(short) + 1 and short not in long and _abridges(letters, fold(long)):
            return long
    return None


def _abridges(short: str, long: str) -> bool:
    """Whether `short` starts as `long` does, and the rest of its letters follow in order."""
    rest = iter(long[1:])
    return short[:1] == long[:1] and all(letter in rest for letter in short[1:])


def dotted_fit(parts: list[str], name: str, language: Language) -> float:
    """How likely the folded `parts` of a dotted form are to stand for a name, word by word; 0 if they cannot."""
    words = [word for word in WORD.findall(fold(name)) if word not in language.fillers]
    if len(words) != len(parts):
        return 0.0
    quality = 1.0
    for part, word in zip(parts, words, strict=True):
        if not _abridges(part, word):
            return 0.0
        if not word.startswith(part):
            quality *= 0.95 if part[-1] == word[-1] else 0.7
    return quality if parts != words else 0.0
