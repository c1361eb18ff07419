"""Lengths in millimetres and volumes in millilitres, as they are typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_NUMBER = r"(?:\d{1,5}(?:[.,]\d{1,3})?|\.\d{1,3})"
_VOLUME = r"(?:ml|cc|cm\^?[3³]|millilit(?:er|re)|cubic\s+centimet(?:er|re)|cu\.?\s?cm)s?"
_LENGTH = r"(?:mm|cm|millimet(?:er|re)|centimet(?:er|re))s?"
_AXIS = r"(?:\s{0,4}\(?(?:ap|tr|trv|trans|transverse|cc|sag|long|length|width|height|[lwh])\b\)?)?"
_SIZE = re.compile(
    rf"""(?<!\d)(?<!\d[.,/])(?:(?<![a-z])|(?!\.))
    (?:{_NUMBER}\s{{0,4}}(?:{_LENGTH})?{_AXIS}\s{{0,4}}(?:[x×*]|by|-|–|to)\s{{0,4}}){{0,3}}
    {_NUMBER}[\s-]{{0,4}}(?:(?P<volume>{_VOLUME})|{_LENGTH})(?![a-z\d²]|\s{{0,4}}/\s{{0,4}}s|\s{{0,4}}hg|\s{{0,4}}per\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_PART = re.compile(rf"({_NUMBER})[\s-]{{0,4}}({_LENGTH})?", re.IGNORECASE)
# The first of two sizes that share a unit: "10.3 and 10.8 cm".
_SHARING = re.compile(rf"(?<![\w.,]){_NUMBER}(?:\s{{0,4}}x\s{{0,4}}{_NUMBER}){{0,2}}(?=\s+and\s+$)", re.IGNORECASE)
_RANGE = re.compile(r"(?:-|–|to)\s{0,4}\.?\d", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Size:
    """One to four lengths, or a volume."""

    start: int
    end: int
    lengths: tuple[float, ...] = ()
    volume: float | None = None


def find_sizes(text: str, start: int = 0, end: int | None = None) -> Iterator[Size]:
    """The sizes in `text[start:end]`. A range gives its upper end; speeds and pressures are not sizes.

    >>> [size.lengths for size in find_sizes("1,2 x 0,8 cm and 3-4mm at 20 cm/s")]
    [(12.0, 8.0), (4.0,)]
    """
    for match in _SIZE.finditer(text, start, len(text) if end is None else end):
        if match["volume"]:
            number = _PART.findall(text[match.start() : match.start("volume")])[-1][0]
            yield Size(*match.span(), volume=_value(re.sub(r"(?<=[1-9]),(?=\d{3})", "", number)))
            continue
        unit = _PART.findall(match[0])[-1][1]
        if shared := _SHARING.search(text, max(start, match.start() - 40), match.start()):
            yield Size(*shared.span(), _lengths(shared[0], unit))
        yield Size(*match.span(), _lengths(match[0], unit))
        start = match.end()


def _lengths(written: str, unit: str) -> tuple[float, ...]:
    """A number without a unit takes that of the next one that has it."""
    lengths: list[float] = []
    for part in reversed(list(_PART.finditer(written))):
        unit = part[2] or unit
        if not _RANGE.match(written[part.end() :].lstrip()) and not (lengths and written[part.end() - 1] == "-"):
            lengths.insert(0, round(_value(part[1]) * (10 if unit[0] in "cC" else 1), 3))
    return tuple(lengths)


def _value(number: str) -> float:
    return float(number.replace(",", "."))
