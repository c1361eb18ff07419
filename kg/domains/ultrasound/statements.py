"""Cutting a section into statements: sentences, and the lines that ran together when their breaks were lost."""

from collections.abc import Iterator
from dataclasses import dataclass

from kg.domains.ultrasound.model import Section
from kg.domains.ultrasound.units import ARTICLES, HEADS, JOINERS, PREPOSITIONS, SEEN, VERBS, Unit, at, read_units
from kg.domains.ultrasound.vocabulary import Kind
from kg.text.negation.lists import statements_with_lists
from kg.text.tokens import Token, word_set

MAX_UNITS = 150
_OPEN = (
    JOINERS
    | PREPOSITIONS
    | ARTICLES
    | VERBS
    | word_set("no not nil without with w for by : - ( ? than but both versus vs")
)
_STARTERS = word_set("the there no not nil a an this")


@dataclass(frozen=True, slots=True)
class Statement:
    """`opens_item` says that it starts a line or a numbered item; `line` that it fills a line by itself."""

    tokens: list[Token]
    units: list[Unit]
    opens_item: bool
    line: bool


def find_statements(text: str, section: Section) -> Iterator[Statement]:
    """The statements of a section, in order."""
    numbered = False
    for tokens in statements_with_lists(text, section.start, section.end):
        units = read_units(text, tokens)
        cuts = [0]
        for position in range(1, len(units)):
            if position - cuts[-1] >= MAX_UNITS or _starts_statement(text, units, position, cuts[-1]):
                cuts.append(position)
        first_token = 0
        for first, last in zip(cuts, [*cuts[1:], len(units)], strict=True):
            part = units[first:last]
            last_token = first_token
            while last_token < len(tokens) and tokens[last_token].start < part[-1].end:
                last_token += 1
            own, first_token = tokens[first_token:last_token], last_token
            starts_line = _breaks(text[max(0, part[0].start - 8) : part[0].start].rstrip(" \t")[-1:])
            ends_line = _breaks(text[part[-1].end : part[-1].end + 8].lstrip(" \t")[:1])
            yield Statement(own, part, numbered or starts_line or _is_item_number(part, 0), starts_line and ends_line)
            numbered = _is_item_number(part, len(part) - 2)


def _breaks(character: str) -> bool:
    return character in "\r\n"


def _is_item_number(units: list[Unit], position: int) -> bool:
    if not at(units, position).norm.isdecimal():
        return False
    opens = at(units, position - 1).norm in ("", ".", ":", ";") or at(units, position + 1).norm == ")"
    unopened = all(unit.norm != "(" for unit in units[max(0, position - 6) : max(0, position)])
    return at(units, position + 1).norm in (".", ")") and opens and unopened


def _starts_statement(text: str, units: list[Unit], position: int, opened: int) -> bool:
    unit, before = units[position], units[position - 1]
    if before.norm == ";" or _is_item_number(units, position):
        return True
    if _answers_for_side(units, position) and (
        before.norm == "," or (before.norm == ":" and at(units, position - 2).kind in HEADS)
    ):
        return True
    if before.norm == "," and position > opened + 1:
        return _is_label(units, position) and units[position - 2].kind is not Kind.SITE
    if before.norm in ("no", "nil") and at(units, position - 2).norm == ":" and _is_label(units, position):
        return True
    if before.norm in _OPEN or unit.norm in JOINERS or not (unit.norm[:1].isalpha() or unit.kind is Kind.SIZE):
        return False
    continues = before.kind is Kind.SIDE and at(units, position - 2).norm != "the"
    if continues or (before.kind is Kind.SITE and unit.concept and before.concept and _extends(before, unit)):
        return False
    if _is_label(units, position) and not (before.kind is Kind.QUALITY and position == opened + 1):
        return True
    written, previous = text[unit.start : unit.end].split()[0], text[before.start : before.end].split()[-1]
    said = any(
        earlier.kind in (*HEADS, Kind.SIZE, Kind.ASPECT) or earlier.norm == ":" for earlier in units[opened:position]
    )
    if not said:
        return False
    if unit.norm in ("there", "no") or (unit.norm == "the" and (before.kind is not Kind.WORD or before.norm in SEEN)):
        return unit.norm != "no" or at(units, position + 1).norm not in ("longer", "change", "", ".")
    capitalised = (
        written.istitle()
        and not (written.isupper() and previous.isupper())
        and previous[-1:].isalnum()
        and not previous.istitle()
    )
    if (
        capitalised
        and (unit.kind is not Kind.WORD or unit.norm in _STARTERS)
        and not unit.norm.startswith(("doppler", "murphy"))
    ):
        return (
            not (unit.is_a("Doppler ultrasound", "blood flow") or before.kind is Kind.QUALITY) or unit.kind is Kind.SITE
        )
    return _is_new_subject(units, position, opened)


def _answers_for_side(units: list[Unit], position: int) -> bool:
    return units[position].kind is Kind.SIDE and at(units, position + 1).norm in (":", "-", "=")


def _extends(site: Unit, unit: Unit) -> bool:
    """Whether a unit after a site belongs to the same phrase: "gallbladder wall", "renal cyst"."""
    assert site.concept and unit.concept
    parts = (name.concept for name in unit.names if name.concept.kind is Kind.SITE)
    return unit.kind not in (Kind.SITE, Kind.SIDE) or any(part.is_related(site.concept) for part in parts)


def _is_label(units: list[Unit], position: int) -> bool:
    """Whether a name followed by a colon starts here: "Left kidney:", "Aorta and IVC:", "Sludge:"."""
    position += units[position].kind is Kind.SIDE and at(units, position + 1).norm != ":"
    while at(units, position).kind is Kind.SITE:
        following = at(units, position + 1)
        if following.norm in ("and", "/", "&"):
            position += 2
        elif following.concept and _extends(units[position], following):
            position += 1
        else:
            break
    return at(units, position).concept is not None and at(units, position + 1).norm == ":"


def _is_new_subject(units: list[Unit], position: int, opened: int) -> bool:
    """Whether a site with a predicate of its own follows a complete statement: "NO STONES LIVER IS ENLARGED"."""
    before = units[position - 1]
    has_subject = any(unit.kind is Kind.SITE for unit in units[opened:position])
    complete = (
        before.kind is Kind.ENTITY
        or before.norm in SEEN
        or (has_subject and before.kind in (Kind.STATE, Kind.SIZE, Kind.ASPECT))
    )
    site = position + (units[position].kind is Kind.SIDE)
    if before.kind is Kind.ENTITY and site > position and at(units, site).kind is Kind.ENTITY:
        return True
    if not complete or at(units, site).kind is not Kind.SITE:
        return False
    following = at(units, site + 1)
    predicate = following.norm in VERBS or following.norm in ("no", "not", "-") or following.kind is Kind.STATE
    # "Cyst left kidney 2 cm" measures the cyst, but "no stones CBD 4 mm" the duct.
    denied = any(unit.norm in ("no", "without") for unit in units[opened:position])
    return predicate or (following.kind is Kind.SIZE and (denied or before.kind is not Kind.ENTITY))
