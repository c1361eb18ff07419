"""Finding a report's sections, whether its line breaks survive or not."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kg.domains.ultrasound.model import Section, Term
from kg.domains.ultrasound.units import HEADS, SEEN, VERBS, Unit, at, read_units
from kg.domains.ultrasound.vocabulary import Concept, Kind, vocabulary
from kg.text.phrases import Match
from kg.text.sentences import sentences
from kg.text.tokens import Token, tokenize, word_set

EXAMINED = ("findings", "impression")
"""The sections whose statements are about this examination."""

_AFTER = re.compile(r"(?:\(s\))?[ \t]*(?P<mark>:|[-–—](?=\s)|\.?[ \t]*(?:\r?\n|\r|$))?", re.IGNORECASE)
_UNMISTAKABLE = word_set("findings impression indication indications conclusion technique comparison history")
_RUNS_ON = word_set(
    "of for with the a an no is are was were may and or to in suggest suggests most highly consistent compatible"
)
_ASKS = word_set(
    "known history hx prior previous previously evaluate assess rule query ? recent outside ct mri patient pt"
)


@dataclass(frozen=True, slots=True)
class _Heading:
    start: int
    end: int
    kind: Concept


def find_sections(text: str, tokens: Sequence[Token]) -> list[Section]:
    """The sections in order. Text under no heading describes the examination, unless a findings heading follows."""
    known = vocabulary()
    headings = [found for match in known.headings.find(tokens) if (found := _heading(text, tokens, match))]
    findings = known["findings section"]
    headed = any(heading.kind is findings for heading in headings)
    headings.insert(0, _Heading(0, 0, known["examination section"] if headed else findings))
    sections = []
    for index, heading in enumerate(headings):
        end = headings[index + 1].start if index + 1 < len(headings) else len(text)
        section = _section(heading.end, end, heading.kind)
        unheaded = not headed and section.name not in (*EXAMINED, "recommendation")
        body = _start_of_findings(text, section) if unheaded or (index == 0 and headed) else None
        sections += (
            [section] if body is None else [_section(heading.end, body, heading.kind), _section(body, end, findings)]
        )
    return [section for section in sections if text[section.start : section.end].strip()]


def _section(start: int, end: int, kind: Concept) -> Section:
    return Section(start, end, Term(kind.iri, kind.label))


def _heading(text: str, tokens: Sequence[Token], match: Match[Concept]) -> _Heading | None:
    after = _AFTER.match(text, match.end)
    assert after  # every part of the pattern is optional
    mark, written = (after["mark"] or "")[:1], text[match.start : match.end]
    before = tokens[match.first - 1] if match.first else Token(0, 0, "\n", ".")
    opens_line = not match.first or any(sign in text[before.end : match.start] for sign in "\r\n")
    opens = opens_line or before.norm in ".;!?)/"
    plain = tokens[match.last - 1].norm in _UNMISTAKABLE or tokens[match.first].norm in ("reason", "clinical")
    following = tokens[match.last].norm if match.last < len(tokens) else ""
    if mark == ":":
        found = opens or before.norm not in (
            *_RUNS_ON,
            "differential",
            "following",
            "other",
            "incidental",
            "additional",
        )
        found = found and (opens or plain or written[0].isupper())
    elif after["mark"] is not None:
        found = opens_line and (written[0].isupper() or plain) if mark not in ("-", "–", "—") else opens
    else:
        # No colon and no line break: only a capitalised, unmistakable name that no sentence runs through.
        set_off = written.isupper() and (opens or not before.text.isupper() or before.norm not in _RUNS_ON)
        runs_on = following in _RUNS_ON - {"the", "no", "a", "an"} or following in (*VERBS, "as", "correlation")
        found = plain and set_off and not runs_on and written.lower() != "clinical"
    return _Heading(match.start, after.end(), match.value) if found else None


def _start_of_findings(text: str, section: Section) -> int | None:
    """Where a report that has no findings heading turns from its history or technique to what was seen."""
    previous_end = None
    for span in sentences(text, section.start, section.end):
        units = read_units(text, tokenize(text, *span))
        later = previous_end is not None
        paragraph = later and text.count("\n", previous_end, span.start) > 1
        start = next(_organ_headings(units), None)
        if start is not None and (later or start > span.start):
            return start if not _describes(units, paragraph) or not later else span.start
        if (later or section.name == "examination") and _describes(units, paragraph):
            return span.start
        previous_end = span.end
    return None


def _organ_headings(units: list[Unit]) -> Iterator[int]:
    if units[-1].kind is Kind.SITE and all(unit.kind in (Kind.SITE, Kind.SIDE) for unit in units):
        yield units[0].start
    for position, unit in enumerate(units):
        mark = at(units, position + 1)
        if unit.kind is Kind.SITE and (mark.norm == ":" or (mark.norm == "-" and mark.start > unit.end)):
            yield (units[position - 1] if at(units, position - 1).kind is Kind.SIDE else unit).start


def _describes(units: list[Unit], paragraph: bool) -> bool:
    """Whether a sentence reads as an observation, rather than as more history."""
    words, kinds = {unit.norm for unit in units}, {unit.kind for unit in units}
    if words & _ASKS or any(unit.kind is Kind.CONTEXT and unit.is_a("liver function test", "pain") for unit in units):
        return False
    has_finding = not kinds.isdisjoint((*HEADS, Kind.SIZE))
    opens_with_site = Kind.SITE in (unit.kind for unit in units[:3])
    if opens_with_site and (
        Kind.STATE in kinds
        or Kind.SIZE in kinds
        or bool(
            words & VERBS and words.isdisjoint(("performed", "obtained", "examined", "imaged", "scanned", "evaluated"))
        )
    ):
        return True
    return has_finding and (
        paragraph or bool(words & SEEN) or "there" in words or units[0].norm == "no" or Kind.SIZE in kinds
    )
