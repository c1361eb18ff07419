"""Forms in which a finding is a heading, and its answers follow: "Hydronephrosis: Right - none; Left - mild"."""

from kg.domains.ultrasound.head import Head
from kg.domains.ultrasound.units import HEADS, Unit, at
from kg.domains.ultrasound.vocabulary import Concept, Kind
from kg.text.annotation import Status
from kg.text.tokens import Span, word_set

_ANSWERS = {
    **dict.fromkeys(word_set("no n none nil absent negative neg not"), Status.ABSENT),
    **dict.fromkeys(word_set("yes y present positive pos seen"), Status.PRESENT),
    **dict.fromkeys(word_set("possible probable equivocal indeterminate"), Status.UNCERTAIN),
}
_NIL = (["n"], ["0"], ["-"], ["–"], ["—"], ["o"], ["ø"], ["false"])
_BLANK = (["n", "/", "a"], ["na"], ["not", "applicable"], ["not", "done"], ["unknown"])


def short_answer(units: list[Unit], position: int) -> str | None:
    """`no` or `blank`, if a sign or a letter answers the finding at a position: "Gallstones: N", "Ascites: n/a"."""
    if at(units, position + 1).norm not in (":", "-", "=", "?") or len(units) > position + 6:
        return None
    words = [unit.norm for unit in units[position + 2 :] if unit.norm not in (".", ",", ";")]
    return "no" if words in _NIL else "blank" if words in _BLANK else None


def question(units: list[Unit]) -> Concept | None:
    """The finding that a statement asks about, if it is a heading and no more. Such a statement claims nothing."""
    named = [unit for unit in units if unit.kind in HEADS]
    if units[-1].norm != ":" or len(named) != 1 or any(unit.kind in (Kind.WORD, Kind.SIZE) for unit in units[1:-1]):
        return None
    return named[0].concept if units[0].concept or not units[0].norm.isalpha() else None


def answer(units: list[Unit], asked: Concept) -> Head | None:
    """The finding that a statement gives by answering, if it names none of its own."""
    if any(unit.kind in HEADS for unit in units):
        return None
    position = next((it for it, unit in enumerate(units) if unit.norm in (":", "-", "=") and it), -1) + 1
    value = at(units, position + (at(units, position).norm == "-"))
    labelled = [unit for unit in units[:position] if unit.kind is not Kind.WORD]
    if not all(unit.concept and (unit.kind is Kind.SIDE or unit.concept.implied_side) for unit in labelled):
        return None
    status = _ANSWERS.get(value.norm) or (Status.PRESENT if value.kind in (Kind.QUALITY, Kind.SIZE) else None)
    if status is None:
        return None
    qualities = [unit.concept for unit in units if unit.kind is Kind.QUALITY and unit.concept]
    head = Head(position, Span(value.start, value.end), asked, status, qualities)
    # The finding takes a unit of its own, as if the statement had named it.
    units.insert(position, Unit(value.start, value.start, "", asked.kind, asked))
    return head
