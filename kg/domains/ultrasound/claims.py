"""The findings that a statement names, with their status and qualities, before they are given a place."""

from itertools import pairwise

from kg.domains.ultrasound.answers import short_answer
from kg.domains.ultrasound.head import Head
from kg.domains.ultrasound.places import POSITIONS
from kg.domains.ultrasound.qualities import attach_aspects, attach_qualities, stated_by_quality
from kg.domains.ultrasound.relevance import is_about_this_examination
from kg.domains.ultrasound.statements import Statement
from kg.domains.ultrasound.units import ARTICLES, HEADS, JOINERS, PREPOSITIONS, SEEN, VERBS, Unit, at
from kg.domains.ultrasound.vocabulary import Kind, vocabulary
from kg.text.annotation import Status
from kg.text.negation import status_of
from kg.text.tokens import Span, word_set

_LOOKED_AT = word_set("assessed evaluated imaged examined")
_EXPECTED = ("blood flow", "fetal cardiac activity", "ureteral jet", "intrauterine pregnancy")


def find_heads(statement: Statement, previous: Head | None) -> list[Head]:
    """The findings of a statement. Qualities in a statement that only goes on about `previous` are added to that."""
    units, negations = statement.units, statement.negations
    _settle_modifiers(units)
    heads = [
        Head(position, Span(unit.start, unit.end), unit.concept)
        for position, unit in enumerate(units)
        if unit.kind in HEADS and unit.concept
    ]
    loose = attach_qualities(units, heads, negations, previous)
    heads += [head for position in loose if (head := stated_by_quality(units, position))]
    for head in heads:
        unit = units[head.position]
        denied = unit.negated or short_answer(units, head.position) == "no"
        head.status = Status.ABSENT if denied else status_of(negations, unit.start, unit.end)
        if unit.doubted and head.status is Status.PRESENT:
            head.status = Status.UNCERTAIN
    heads = [head for head in heads if short_answer(units, head.position) != "blank"]
    heads += _implicit(units, heads) + _gapped(units, heads)
    heads.sort(key=lambda head: head.position)
    _doubt_unseen(units, heads)
    _read_what_absence_means(units, heads)
    _doubt_alternatives(units, heads)
    attach_aspects(units, heads)
    return [
        head for head in heads if is_about_this_examination(units, head) and not _refers_back(units, head, previous)
    ]


def _refers_back(units: list[Unit], head: Head, previous: Head | None) -> bool:
    """Whether a lesion is named again only to say more of it: "no flow within the mass"."""
    definite = (
        at(units, head.position - 1).norm in ("the", "this") and at(units, head.position - 2).norm in PREPOSITIONS
    )
    return definite and previous is not None and previous.concept.is_under(head.concept)


def _settle_modifiers(units: list[Unit]) -> None:
    """Some finding words only describe another: "abnormal thickening", "normal follicles", "no increased flow"."""
    for position, unit in enumerate(units):
        if unit.is_a("blood flow"):
            near = [*units[max(0, position - 4) : position], *_predicate(units, position)]
            if any(
                other.is_a("normal finding", "increased", "decreased") or other.norm == "abnormal" for other in near
            ):
                unit.kind = Kind.ASPECT
    for position, unit in enumerate(units):
        if unit.norm in ("abnormal", "normal", "borderline", "fatty", "malignant", "prominent"):
            following = position + 1
            while at(units, following).kind in (Kind.SITE, Kind.QUALITY) and unit.norm != "normal":
                following += 1
            later = at(units, following)
            if later.kind is Kind.ENTITY or (later.kind is Kind.STATE and unit.norm in ("abnormal", "borderline")):
                unit.read_as(None)
        # A reference range, "(normal < 6 mm)", judges nothing.
        if unit.norm == "normal" and at(units, position + 1).norm in ("<", "≤", "range", "less", "up", "value"):
            unit.read_as(None if at(units, position - 1).norm in ("(", ",", "") else unit.concept)


def _predicate(units: list[Unit], position: int) -> list[Unit]:
    """What is said of a unit after "is" or a colon."""
    for following in range(position + 1, min(position + 8, len(units))):
        if units[following].norm in (",", "with", "and"):
            break
        if units[following].norm in VERBS or units[following].norm == ":":
            return units[following + 1 : following + 3]
    return units[position + 1 : position + 2]


def _implicit(units: list[Unit], heads: list[Head]) -> list[Head]:
    """What is said without a term: a site that is "not seen", or "negative"."""
    known, found = vocabulary(), []
    for position, unit in enumerate(units):
        if unit.is_a("voiding") and unit.norm.startswith("post") and _has_volume(units[position:]):
            if not any(head.concept.label == "post-void residual" for head in heads):
                unit.read_as(known["post-void residual"])
                found.append(Head(position, Span(unit.start, unit.end), known["post-void residual"]))
        elif (
            unit.norm in ("negative", "neg", "clear")
            and not heads
            and at(units, position + 1).norm not in ("for", "of")
        ):
            if unit.norm != "clear" or at(units, position + 1).norm in ("", "."):
                found.append(Head(position, Span(unit.start, unit.end), known["normal finding"]))
        elif unit.norm in ("not", "cannot", "absent", "longer") and not _has_entity_subject(units, position, heads):
            last = position + (unit.norm != "absent")
            while at(units, last).norm in ("be", "been", "well") or at(units, last).norm.endswith("ly"):
                last += 1
            if at(units, last).norm in SEEN | _LOOKED_AT | {"absent"} and at(units, last + 1).kind not in (
                *HEADS,
                Kind.QUALITY,
            ):
                concept = known["absent organ" if unit.norm == "absent" else "non-visualisation"]
                found.append(Head(position, Span(unit.start, units[last].end), concept))
    return found


def _gapped(units: list[Unit], heads: list[Head]) -> list[Head]:
    """The finding that a contrast leaves unsaid: "hydronephrosis on the left but not on the right"."""
    last = max(heads, key=lambda head: head.position, default=None)
    if last is None:
        return []
    turn = next(
        (it for it in range(last.position, len(units)) if units[it].norm in ("but", "whereas", "while")), len(units)
    )
    rest = units[turn:]
    if not any(unit.kind is Kind.SIDE or (unit.concept and unit.concept.implied_side) for unit in rest):
        return []
    for position, unit in enumerate(rest, turn):
        denies = unit.norm in ("not", "none")
        affirms = unit.is_a("trace", "mild", "moderate", "severe") or unit.norm in ("present", "one", "two", "three")
        if (denies or affirms) and at(units, position + 1).norm in ("in", "on", "", "."):
            grade = [unit.concept] if unit.concept else []
            unit.read_as(last.concept)
            return [
                Head(
                    position,
                    Span(unit.start, unit.end),
                    last.concept,
                    Status.ABSENT if denies else Status.PRESENT,
                    grade,
                )
            ]
    return []


def _has_volume(units: list[Unit]) -> bool:
    return any(unit.size and unit.size.volume is not None for unit in units)


def _has_entity_subject(units: list[Unit], position: int, heads: list[Head]) -> bool:
    """Whether the words at `position` are said of a finding, rather than of a site."""
    positions = {head.position for head in heads if head.concept.label != "non-visualisation"}
    for before in range(position - 1, -1, -1):
        unit = units[before]
        if before in positions or unit.is_a("acoustic shadowing", "septated", "internal echoes", "twinkle artefact"):
            return unit.kind is not Kind.STATE or not any(it.norm in JOINERS for it in units[before:position])
        if unit.kind is Kind.SITE:
            lead = before - 1
            while at(units, lead).norm in ARTICLES | POSITIONS or at(units, lead).kind in (Kind.SIDE, Kind.SITE):
                lead -= 1
            if at(units, lead).norm not in PREPOSITIONS:
                return False
    return False


def _doubt_unseen(units: list[Unit], heads: list[Head]) -> None:
    """A lesion that is "not well seen" is left open; it is not the site that was missed."""
    for head in list(heads):
        if head.concept.label != "non-visualisation":
            continue
        head.status = Status.PRESENT
        index = heads.index(head)
        earlier = heads[index - 1] if index else None
        if earlier and earlier.concept.kind is Kind.ENTITY and _has_entity_subject(units, head.position, heads):
            between = units[earlier.position : head.position]
            if not any(unit.norm in (",", "but", "and") for unit in between) and earlier.status is Status.PRESENT:
                earlier.status = Status.UNCERTAIN
                heads.remove(head)


def _read_what_absence_means(units: list[Unit], heads: list[Head]) -> None:
    """Mend readings that the words alone mislead into.

    "No flow, consistent with torsion" does not deny torsion, and a stent "removed" or a cyst "enlarged" is no organ.
    """
    for earlier, head in list(pairwise(heads)):
        between = {unit.norm for unit in units[earlier.position : head.position]}
        if (
            earlier.concept.label in _EXPECTED
            and earlier.status is head.status is Status.ABSENT
            and "to" not in between
        ):
            if between & {"consistent", "compatible", "keeping", "indicating", "diagnostic"}:
                head.status = Status.PRESENT
            elif between & {"suspicious", "concerning", "worrisome", "suggesting", "suggestive"}:
                head.status = Status.UNCERTAIN
        elif head.concept.label in ("enlargement", "atrophy") and _is_said_of_lesion(units, earlier, head):
            heads.remove(head)
        elif head.concept.label == "surgical absence" and _has_entity_subject(units, head.position, heads):
            earlier.status = Status.ABSENT if head.status is Status.PRESENT else earlier.status
            heads.remove(head)


def _doubt_alternatives(units: list[Unit], heads: list[Head]) -> None:
    """Of "a polyp or a stone", neither is known to be there."""
    stated = [head for head in heads if head.concept.kind is Kind.ENTITY and head.status is Status.PRESENT]
    for earlier, head in pairwise(stated):
        words = {unit.norm for unit in units[earlier.position + 1 : head.position] if unit.kind is not Kind.QUALITY}
        if words - ARTICLES == {"or"}:
            earlier.status = head.status = Status.UNCERTAIN


def _is_said_of_lesion(units: list[Unit], earlier: Head, head: Head) -> bool:
    between = {unit.norm for unit in units[earlier.position : head.position]}
    linked = (
        bool(between & VERBS)
        and between.isdisjoint(("and", "with"))
        and at(units, head.position + 1).kind is not Kind.SITE
    )
    return linked and earlier.concept.is_measurable and _has_entity_subject(units, head.position, [earlier])
