"""Cutting a section into statements: sentences, and the lines that ran together when their breaks were lost."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from kg.domains.ultrasound.model import Section
from kg.domains.ultrasound.shorthand import Signs, read_shorthand
from kg.domains.ultrasound.units import ARTICLES, HEADS, JOINERS, PREPOSITIONS, SEEN, VERBS, Unit, at, read_units
from kg.domains.ultrasound.vocabulary import Kind
from kg.text.negation import Negation, RuleDetector
from kg.text.negation.lists import statements_with_lists
from kg.text.tokens import Span, Token, word_set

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

    units: list[Unit]
    negations: list[Negation]
    opens_item: bool
    line: bool


def find_statements(text: str, section: Section, rules: RuleDetector, signs: Signs) -> Iterator[Statement]:
    """The statements of a section, in order."""
    numbered = False
    for tokens in statements_with_lists(text, section.start, section.end):
        units, starts = read_units(text, tokens), [token.start for token in tokens]
        tokens = read_shorthand(text, units, tokens, signs)
        cuts = [0]
        for position in range(1, len(units)):
            if _starts_statement(text, units, position, max(cuts[-1], position - MAX_UNITS)):
                cuts.append(position)
        for first, last in pairwise([*cuts, len(units)]):
            own = tokens[bisect_left(starts, units[first].start) : bisect_left(starts, units[last - 1].end)]
            for part, negations in _pieces(units[first:last], own, rules, signs):
                starts_line = _breaks(text[max(0, part[0].start - 8) : part[0].start].rstrip(" \t")[-1:])
                ends_line = _breaks(text[part[-1].end : part[-1].end + 8].lstrip(" \t")[:1])
                opens_item = numbered or starts_line or _is_item_number(part, 0)
                yield Statement(part, negations, opens_item, starts_line and ends_line)
                numbered = _is_item_number(part, len(part) - 2)


def _pieces(
    units: list[Unit], tokens: list[Token], rules: RuleDetector, signs: Signs
) -> Iterator[tuple[list[Unit], list[Negation]]]:
    """A statement in pieces of bounded length, each with the negations that reach into it from anywhere."""
    names = [
        Span(unit.start, unit.end)
        for unit in units
        if (unit.concept and " " in unit.norm) or unit.start in signs.bullets
    ]
    parts = [units[first : first + MAX_UNITS] for first in range(0, len(units), MAX_UNITS)]
    edges = [part[0].start for part in parts[1:]]
    reaching: list[list[Negation]] = [[] for _ in parts]
    for negation in rules.in_sentence(tokens, "en", names=names):
        for index in range(bisect_left(edges, negation.scope.start), bisect_left(edges, negation.scope.end) + 1):
            reaching[index].append(negation)
    return zip(parts, reaching, strict=True)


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
        labelled = _is_label(units, position) and units[position - 2].kind is not Kind.SITE
        return labelled or _is_next_note(units, position, opened)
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
    if not said and not (unit.norm == "no" and before.kind is Kind.QUALITY and units[opened].kind is Kind.SITE):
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
    return _is_new_subject(units, position, opened) or _runs_into_note(units, position, opened)


def _is_next_note(units: list[Unit], position: int, opened: int) -> bool:
    """Whether a terse note turns to another organ after a comma: "R kidney no hydro, L kidney 2 cm cyst"."""
    site = position + _names_side(units[position])
    following = at(units, site + 1)
    speaks = following.kind in (Kind.STATE, Kind.SIZE, Kind.QUALITY) or following.norm in ("no", "not", "w", "with")
    if at(units, site).kind is not Kind.SITE or units[site].names[0].short or not speaks:
        return False
    said = units[opened:position]
    # "No gallstones, gallbladder wall thickening or fluid" goes on with its list.
    listed = following.kind is Kind.STATE and following.norm.endswith(("ing", "ion", "ment", "phy", "ity", "sis"))
    first = said[_names_side(said[0])]
    return first.kind is Kind.SITE and not listed and units[position - 2].kind is not Kind.SITE and _is_terse(said)


def _names_side(unit: Unit) -> bool:
    return any(name.concept.kind is Kind.SIDE for name in unit.names)


def _is_terse(units: list[Unit]) -> bool:
    return all(unit.norm not in VERBS and unit.norm not in ARTICLES for unit in units)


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


def _runs_into_note(units: list[Unit], position: int, opened: int) -> bool:
    """Whether an organ with a finding follows a finished note: "liver normal gallbladder sludge"."""
    before, earlier = units[position - 1], at(units, position - 2)
    judged = before.kind in (Kind.STATE, Kind.SIZE) and (earlier.kind is Kind.SITE or earlier.norm == "not")
    listed = any(unit.norm in ("or", "nor") for unit in units[position : position + 5])
    denied = before.kind is Kind.ENTITY and earlier.norm == "no" and not listed
    if not (judged or denied) or not _is_terse(units[opened:position]):
        return False
    site = position + _names_side(units[position])
    unit = at(units, site)
    if unit.kind is Kind.SITE:
        other = earlier.kind is not Kind.SITE or not _extends(earlier, unit) or site > position
        return other and not unit.names[0].short and at(units, site + 1).kind in (Kind.ENTITY, Kind.QUALITY)
    organ = unit.concept and unit.concept.usual_site
    return bool(organ and unit.kind in HEADS and unit.norm.startswith(organ.label + " "))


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
