"""Denials in a sign or a letter: "0 stones", "GB s stones", and a dash that may be a minus or a bullet."""

import re
from dataclasses import dataclass

from kg.domains.ultrasound.units import HEADS, SEEN, VERBS, Unit, at
from kg.domains.ultrasound.vocabulary import Kind
from kg.text.negation.lists import dash_bullets
from kg.text.tokens import Token, word_set

_LETTERS = {"s": "without", "c": "with"}  # sine and cum
_ZERO = ("0", "zero")
_BEFORE_COUNT = VERBS | SEEN | word_set("with w and but grade")
_BEFORE_NAME = word_set("any obvious definite significant visible evidence of")
_PLUS = re.compile(r"(?:^|[:,;.])[ \t]*\+(?P<gap>[ \t]*)[^\W\d]|[ \t]\+(?!ve\b)[^\W\d]", re.MULTILINE | re.IGNORECASE)
_OTHER_SIGN = re.compile(r"\([-+−]\)|[^\W\d] ?\++[ \t]*(?:[,;.\r]|$)|, [-−][^\W\d]|[-+]ve\b", re.MULTILINE | re.I)


@dataclass(frozen=True, slots=True)
class Signs:
    """How a report uses signs: "+sludge" at the start of a line or anywhere, "+ sludge", or as in "Murphy (+)"."""

    opening: bool
    joined: bool
    spaced: bool
    other: bool
    bullets: frozenset[int]

    @classmethod
    def of(cls, text: str) -> Signs:
        gaps = {bool(match["gap"]) for match in _PLUS.finditer(text)}
        opening = bool(re.search(r"(?m)^[ \t]*\+[^\W\d]", text))
        return cls(opening, False in gaps, True in gaps, bool(_OTHER_SIGN.search(text)), dash_bullets(text))


def read_shorthand(text: str, units: list[Unit], tokens: list[Token], signs: Signs) -> list[Token]:
    """Mark the findings that shorthand denies or leaves open. The tokens come back with its letters as words."""
    words = {}
    for position, unit in enumerate(units):
        if unit.norm in _LETTERS and _is_preposition(text, units, position):
            unit.read_as(None)
            words[unit.start] = unit.norm = _LETTERS[unit.norm]
        elif unit.norm in _ZERO:
            for counted in _counted(units, position):
                counted.negated = True
        elif unit.norm == "-":
            _read_dash(text, units, position, signs)
    return [it._replace(norm=words[it.start]) if it.start in words else it for it in tokens] if words else tokens


def _finding_after(units: list[Unit], position: int) -> int | None:
    """Where the finding stands whose name, with any site and qualities, follows a position."""
    for following in range(position + 1, min(position + 7, len(units))):
        unit = units[following]
        if unit.kind in HEADS:
            return None if unit.is_a("normal finding") else following
        if unit.concept is None and unit.norm not in _BEFORE_NAME:
            break
    return None


def _is_preposition(text: str, units: list[Unit], position: int) -> bool:
    """A bar settles it. A bare letter is not the one in "Crohn s disease", "cm/s" or "hepatitis C cirrhosis"."""
    unit, before = units[position], at(units, position - 1)
    if text[unit.start + 1 : unit.end] in ("\u0304", "\u0305"):
        return True
    apart = not text[unit.start - 1 : unit.start].strip(" \t\r\n,:;") and text[unit.end : unit.end + 1].isspace()
    follows = before.kind is not Kind.WORD or before.norm in ("", ",", ":", ";", "-", "and", "but", *SEEN)
    return apart and follows and before.norm != "hepatitis" and _finding_after(units, position) is not None


def _counted(units: list[Unit], position: int) -> list[Unit]:
    """The findings that a zero counts: "0 stones or polyps", "stones x0"; none in "type 0 fibroid" or "AFI 0"."""
    lead = position - 1
    while at(units, lead).norm in (":", "=", "-", "x", "("):
        lead -= 1
    before, found = at(units, lead), _finding_after(units, position)
    is_label = before.kind is Kind.WORD and before.norm.isalpha() and before.norm not in _BEFORE_COUNT
    if is_label or before.kind is Kind.ASPECT or before.norm.endswith("rads"):
        return []
    if before.kind is Kind.ENTITY:
        answers = at(units, position + 1).norm in ("", ",", ".", ";", ")") if found is None else lead < position - 1
        if answers or (found is not None and at(units, found + 1).norm in (*_ZERO, ":")):
            return [before]
    counted = []
    while found is not None:
        counted.append(units[found])
        found = _finding_after(units, found + 1) if at(units, found + 1).norm in ("or", "nor", "/") else None
    return counted


def _read_dash(text: str, units: list[Unit], position: int, signs: Signs) -> None:
    """A dash is a minus where a plus is written the same way. Among other signs it leaves its finding open."""
    dash, before = units[position], at(units, position - 1)
    if before.kind in HEADS and at(units, position + 1).norm in ("", ",", ".", ";"):  # "sludge+, stones-"
        before.negated |= signs.other
    found = _finding_after(units, position)
    if found is None or (before.end == dash.start and (before.norm[-1:].isalnum() or before.norm == "-")):
        return
    if "+" in (before.norm, before.norm == "/" and at(units, position - 2).norm):  # "+/- stones"
        units[found].doubted = True
        return
    following = at(units, found + 1)
    if following.norm in VERBS | SEEN | {":", "+", "("} and not _starts_signed(units, found + 1):
        return  # it says for itself whether it is there
    is_joined = dash.end == units[position + 1].start
    label = at(units, position - 1 - (before.norm == ":"))
    opens_line = text[max(0, dash.start - 40) : dash.start].rstrip(" \t")[-1:] in "\r\n"
    if is_joined and (signs.opening if opens_line else signs.joined) and following.kind is not Kind.SIZE:
        units[found].negated = True
    elif is_joined:
        units[found].doubted = signs.joined or signs.spaced or signs.other or label.kind is Kind.SITE
    else:
        units[found].doubted = signs.spaced or (signs.joined and before.norm in (",", ":"))


def _starts_signed(units: list[Unit], position: int) -> bool:
    return units[position].norm == "+" and _finding_after(units, position) is not None
