"""Telling what this examination found from what a sentence only recalls or advises."""

from kg.domains.ultrasound.head import Head
from kg.domains.ultrasound.units import VERBS, Unit, at
from kg.domains.ultrasound.vocabulary import Kind
from kg.text.annotation import Status
from kg.text.tokens import word_set

_HISTORY = word_set("history hx complains complaining presents presenting referred referring")
_ADVICE = word_set("recommend recommends recommended advise advised correlate correlation consider if")
_EARLIER = word_set("prior previous earlier outside recent last")
_RESUMES = word_set("but however now today currently current")


def is_about_this_examination(units: list[Unit], head: Head) -> bool:
    """False for what is named as history, as an earlier study's result, or as the subject of advice."""
    clause_open = True
    for position in range(head.position - 1, -1, -1):
        unit, following = units[position], at(units, position + 1)
        if unit.norm in _RESUMES:
            return True
        if unit.is_a("computed tomography", "magnetic resonance imaging") and _reports_result(units, position):
            return False
        abbreviated = following.norm == "/" and at(units, position + 2).norm == "o" and unit.norm in ("h", "c")
        if clause_open and (unit.norm in _HISTORY or abbreviated):
            return False
        advises = unit.norm in _ADVICE or unit.is_a("follow-up examination", "further investigation")
        if clause_open and advises and head.status is Status.PRESENT:
            return False
        study = following.kind is Kind.CONTEXT or following.norm in ("study", "exam", "examination", "imaging")
        if unit.norm in _EARLIER and study and at(units, position - 1).norm in ("", "the", "a") and position < 2:
            return False
        clause_open = (
            clause_open
            and unit.norm not in (")", ":")
            and not (unit.norm == "," and following.norm in ("the", "there", "no", "a"))
            and not (unit.norm in VERBS and unit.norm not in ("is", "be"))
        )
    return True


def _reports_result(units: list[Unit], position: int) -> bool:
    return any(
        unit.norm in ("showed", "demonstrated", "revealed", "reported") for unit in units[position : position + 6]
    )
