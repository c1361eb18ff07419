"""Describing words: which finding they belong to, and the findings that they make when said of a site."""

from collections.abc import Sequence

from kg.domains.ultrasound.head import ANAPHORS, Head
from kg.domains.ultrasound.places import POSITIONS
from kg.domains.ultrasound.units import HEADS, JOINERS, PREPOSITIONS, Unit, at
from kg.domains.ultrasound.vocabulary import Kind, vocabulary
from kg.text.annotation import Status
from kg.text.negation import Negation, status_of
from kg.text.tokens import Span, word_set

_MODIFIER_KINDS = (Kind.QUALITY, Kind.SIZE, Kind.SIDE, Kind.SITE)
_BETWEEN_MODIFIERS = POSITIONS | word_set(", and or / to appearing looking non mostly predominantly partially partly")
_AFTER_PREDICATE = (
    JOINERS
    | PREPOSITIONS
    | word_set(
        ". ; ( ) - with without but appearance appearing measuring consistent compatible "
        "suggesting suggestive likely which as c "
        "bilaterally relative compared when but due secondary"
    )
)


def attach_qualities(
    units: list[Unit], heads: list[Head], negations: Sequence[Negation], previous: Head | None
) -> list[int]:
    """Give each quality to the finding that it describes, and return the positions of those that describe a site."""
    loose = []
    by_position = {head.position: head for head in heads}
    goes_on = previous if any(unit.norm in ANAPHORS for unit in units[:3]) else None
    for position, unit in enumerate(units):
        if unit.kind is not Kind.QUALITY or not unit.concept:
            continue
        owner = _described_ahead(units, position, by_position)
        combines = owner is None and _aspect_for(units, position) is not None
        combines = combines and (unit.is_a("increased", "decreased") or _is_next_aspect(units, position, by_position))
        if owner is None and not combines:
            owner = _described_behind(units, position, by_position) or goes_on
        if owner is None:
            loose.append(position)
            continue
        denied = status_of(negations, unit.start, unit.end) is not Status.PRESENT
        together = denied and any(it.affects(unit.start, unit.end) and it.affects(*owner.span) for it in negations)
        if (not denied or together) and at(units, position - 2).norm != "non" and unit.concept not in owner.qualities:
            owner.qualities.append(unit.concept)
    return loose


def _is_next_aspect(units: list[Unit], position: int, heads: dict[int, Head]) -> bool:
    """Whether words such as "irregular outline" are said of the site, since no lesion precedes them."""
    lesion = any(head.concept.is_measurable for before, head in heads.items() if before < position)
    return at(units, position + 1).kind is Kind.ASPECT and not lesion


def _described_ahead(units: list[Unit], position: int, heads: dict[int, Head]) -> Head | None:
    predicate = any(unit.norm in ("is", "are", "appears", "appear") for unit in units[max(0, position - 2) : position])
    predicate = predicate and not any(unit.norm == "there" for unit in units[:position])
    for following in range(position + 1, len(units)):
        unit = units[following]
        if head := heads.get(following):
            joined = any(other.norm in JOINERS for other in units[position:following])
            if head.concept.kind is Kind.STATE:
                return None if joined or _states_something(units[position]) else head
            return head if not (joined and (predicate or not head.concept.is_measurable)) else None
        if (
            unit.kind not in _MODIFIER_KINDS
            and unit.norm not in _BETWEEN_MODIFIERS
            and unit.norm not in ("amount", "of")
        ):
            return None
        if unit.norm in JOINERS and units[following - 1].kind is Kind.SITE and unit.norm not in ("or", "/"):
            return None
    return None


def _states_something(unit: Unit) -> bool:
    return frozenset([unit.concept]) in vocabulary().stated_as


def _described_behind(units: list[Unit], position: int, heads: dict[int, Head]) -> Head | None:
    """The lesion named before a quality, unless a site has become the subject since."""
    if at(units, position + 1).kind is Kind.SITE and _states_something(units[position]):
        return None
    for before in range(position - 1, -1, -1):
        head = heads.get(before)
        if head and head.concept.kind is Kind.ENTITY and head.concept.is_measurable:
            denied = at(units, before - 1).norm in ("no", "without") or at(units, before - 2).norm in ("no", "without")
            return None if denied and units[before + 1].norm == "," else head
        if head and not _states_something(units[position]) and not units[position].is_a("increased", "decreased"):
            return head
        if units[before].kind is Kind.SITE and not any(
            it.norm in PREPOSITIONS for it in units[max(0, before - 4) : before]
        ):
            return None
    return None


def _aspect_for(units: list[Unit], position: int) -> int | None:
    """The nearest aspect that makes a finding together with the quality at `position`."""
    following = at(units, position + 1)
    describes_next_word = (
        following.kind is Kind.WORD and following.norm.isalpha() and following.norm not in _AFTER_PREDICATE
    )
    for step in (1,) if describes_next_word else (1, -1):
        for other in range(position + step, position + 7 * step, step):
            unit = at(units, other)
            if (
                unit.kind is Kind.ASPECT
                and frozenset([unit.concept, units[position].concept]) in vocabulary().stated_as
            ):
                return other
            if unit.kind in HEADS or (unit.norm in (",", "with", "") and unit.kind is not Kind.SIZE):
                break
    return None


def stated_by_quality(units: list[Unit], position: int) -> Head | None:
    """The finding that a quality makes when said of a site: an "echogenic liver" has increased echogenicity."""
    unit, aspect = units[position], _aspect_for(units, position)
    parts = [unit] if aspect is None else [unit, units[aspect]]
    concept = vocabulary().stated_as.get(frozenset(part.concept for part in parts if part.concept))
    following = at(units, position + 1)
    if concept is None or (
        aspect is None and following.kind is Kind.WORD and following.norm and following.norm not in _AFTER_PREDICATE
    ):
        return None
    if unit.is_a("small", "large") and (
        unit.norm not in ("small", "large")
        or following.kind is Kind.QUALITY
        or following.norm == "to"
        or (following.norm in JOINERS and at(units, position + 2).norm.startswith(("small", "large")))
    ):
        return None
    span = Span(min(part.start for part in parts), max(part.end for part in parts))
    degree = at(units, position - 1)
    graded = degree.concept and degree.is_a("trace", "mild", "moderate", "severe", "diffuse", "significant")
    return Head(position, span, concept, qualities=[degree.concept] if graded and degree.concept else [])


def attach_aspects(units: list[Unit], heads: list[Head]) -> None:
    """Note what was found normal: "normal in size and echotexture"."""
    for position, unit in enumerate(units):
        if unit.kind is Kind.ASPECT and unit.concept and heads:
            nearest = min(heads, key=lambda head: abs(head.position - position) + (head.position > position))
            if nearest.concept.label == "normal finding" and unit.concept not in nearest.qualities:
                nearest.qualities.append(unit.concept)
