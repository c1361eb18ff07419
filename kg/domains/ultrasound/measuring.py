"""Giving each size to the finding or the site that it measures."""

from itertools import pairwise

from kg.domains.ultrasound.head import ANAPHORS, Head
from kg.domains.ultrasound.locating import INTERPRETS, Context
from kg.domains.ultrasound.places import POSITIONS, Layout, Phrase, Place, merged
from kg.domains.ultrasound.spelling import is_known
from kg.domains.ultrasound.units import Unit, at
from kg.domains.ultrasound.vocabulary import Kind, vocabulary
from kg.text.annotation import Status
from kg.text.tokens import Span, word_set

_NOT_THIS_SIZE = word_set("previously previous prior formerly was compared versus vs")
_FORMERLY = word_set("previously prior previous")
_NOW = word_set("to measures measuring now")
_DISTANCE = word_set("from above below away beyond")
_BOUNDS = word_set("normal range reference")
_MODIFIES = POSITIONS | word_set(", appearing non ) sized")
_HAS_SIZE = word_set("enlargement atrophy dilatation thickening thinning prominence distension")


def measure(units: list[Unit], heads: list[Head], layout: Layout, context: Context) -> None:
    """Add sizes to the findings. A site's size that no finding takes becomes a finding of its own."""
    positions = [position for position, unit in enumerate(units) if unit.size and _is_current(units, position)]
    in_turn = any(unit.norm == "respectively" for unit in units)
    for turn, position in enumerate(positions):
        size, side = units[position].size, layout.sides.get(units[position])
        owner = _owner(units, position, heads, layout, context)
        assert size
        if isinstance(owner, Head) and not (side and owner.places and owner.places[0].side == "bilateral"):
            if {unit.norm for unit in units[:position]} & _FORMERLY and at(units, position - 1).norm in _NOW:
                owner.sizes.clear()
            owner.sizes.setdefault(None, []).append(size)
            if side:
                owner.places = [Place(place.site, side) for place in owner.places]
            continue
        places = owner.places if owner else next(iter(context.topics), context.heading)
        places = [places[turn % len(places)]] if in_turn and len(places) > 1 else merged(places)[-1:]
        for place in places:
            sided = Place(place.site, side or place.side or layout.side or _carried_side(place, context))
            _measure_site(units, position, sided if place.site.is_paired else place, heads, owner)
    _share_with_interpretations(units, heads)


def _carried_side(place: Place, context: Context) -> str | None:
    return next((other.side for other in context.recent[:1] if other.site.organ is place.site.organ), None)


def _is_current(units: list[Unit], position: int) -> bool:
    """False for an earlier study's size, a reference value and a distance."""
    if at(units, position + 1).norm in _DISTANCE:
        return False
    for before in range(position - 1, max(-1, position - 7), -1):
        unit = units[before]
        if unit.norm in _NOT_THIS_SIZE and any(other.size for other in units[:before]):
            return False
        if (unit.norm in _BOUNDS and unit.kind is Kind.WORD) or (unit.norm == "from" and before == position - 1):
            return False
        if unit.size or unit.kind in (Kind.SITE, Kind.ENTITY):
            break
    return not (at(units, position + 1).norm == "previously" and any(other.size for other in units[:position]))


def _owner(
    units: list[Unit], position: int, heads: list[Head], layout: Layout, context: Context
) -> Head | Phrase | None:
    by_position = {head.position: head for head in heads if head.concept.label != "size measurement"}
    ahead = _owner_ahead(units, position, by_position, layout)
    if ahead:
        return ahead
    subject_only = at(units, position - 1).norm == "measures" and at(units, position - 2).norm in ("and", "it")
    phrases = {phrase.last - 1: phrase for phrase in layout.phrases}
    for before in range(position - 1, -1, -1):
        head, phrase = by_position.get(before), phrases.get(before)
        if (
            head
            and head.concept.kind is Kind.ENTITY
            and head.concept.is_measurable
            and head.status is not Status.ABSENT
        ):
            if not subject_only or all(it.taken for it in layout.phrases):
                return head
        elif head and _has_size(head) and head.status is not Status.ABSENT and not subject_only:
            return head
        elif phrase and not any(it.phrase is phrase and it.concept.kind is Kind.ENTITY for it in heads):
            goes_on = context.lesion and any(unit.norm in ANAPHORS - {"it"} for unit in units[: phrase.first][:3])
            return context.lesion if goes_on else phrase
    opening = {unit.norm for unit in units[:3]}
    if context.lesion and opening & (ANAPHORS | {"measuring", "measures"}):
        return context.lesion
    stated = next((head for head in heads if head.places and head.concept.kind is Kind.STATE), None)
    return Phrase(0, 0, stated.places) if stated else None


def _has_size(head: Head) -> bool:
    return head.concept.kind is Kind.STATE and any(concept.label in _HAS_SIZE for concept in head.concept.lineage)


def _owner_ahead(units: list[Unit], position: int, heads: dict[int, Head], layout: Layout) -> Head | Phrase | None:
    """What a size stands in front of: "a 6 mm shadowing left renal stone", "4 mm CBD"."""
    if (
        at(units, position - 1).norm in ("measures", "measuring", "measure", "at", "to")
        and at(units, position + 1).norm == ","
    ):
        return None
    for following in range(position + 1, len(units)):
        unit = units[following]
        if head := heads.get(following):
            listed = units[following - 1].norm == "," or not head.concept.is_measurable
            own_subject = units[position + 1].norm == "," and at(units, position - 1).norm not in ("a", "an")
            return head if head.concept.kind is Kind.ENTITY and not listed and not own_subject else None
        if unit.kind not in (Kind.QUALITY, Kind.SIDE, Kind.SITE, Kind.ASPECT) and not _modifies(unit):
            break
    first_named = not heads or min(heads) > position
    opening = first_named and all(phrase.first > position for phrase in layout.phrases)
    return next((phrase for phrase in layout.phrases if phrase.first == position + 1 and opening), None)


def _modifies(unit: Unit) -> bool:
    """A word that the ontology does not know is taken for an adjective: "a 2 cm hypodense mass"."""
    return unit.norm in _MODIFIES or (unit.kind is Kind.WORD and unit.norm.isalpha() and not is_known(unit.norm))


def _measure_site(
    units: list[Unit], position: int, place: Place, heads: list[Head], owner: Head | Phrase | None
) -> None:
    unit = units[position]
    assert unit.size
    judged = [
        head
        for head in heads
        if head.concept.kind is Kind.STATE
        and (_has_size(head) or head.concept.label in ("normal finding", "borderline size", "size measurement"))
        and any(other.site.organ is place.site.organ and other.side == place.side for other in head.places)
        and (head.concept.label == "normal finding" or any(other.site is place.site for other in head.places))
    ]
    taken = (
        head
        for head in judged
        if not any(bool(it.lengths) == bool(unit.size.lengths) for it in head.sizes.get(place, ()))
    )
    head = min(
        taken, key=lambda head: (head.concept.label == "normal finding", abs(head.position - position)), default=None
    )
    if head and place not in head.places:
        # "The kidney is 10 cm with normal cortex": the size is the kidney's, so it needs a finding of its own.
        head = None
    if head is None:
        start = units[owner.first].start if isinstance(owner, Phrase) and 0 < owner.last <= position else unit.start
        end = units[owner.last - 1].end if isinstance(owner, Phrase) and owner.first > position else unit.end
        crosses = any(start <= other.span.start < end for other in heads)
        head = Head(
            position, Span(unit.start if crosses else start, end), vocabulary()["size measurement"], places=[place]
        )
        near = units[max(0, position - 3) : position + 3]
        head.qualities = [it.concept for it in near if it.kind is Kind.ASPECT and it.concept][:1]
        heads.append(head)
    head.sizes.setdefault(place, []).append(unit.size)


def _share_with_interpretations(units: list[Unit], heads: list[Head]) -> None:
    """In "a 5 mm focus consistent with a stone" both have the size."""
    lesions = [head for head in heads if head.concept.kind is Kind.ENTITY and head.concept.is_measurable]
    for earlier, head in pairwise(lesions):
        explained = any(unit.norm in INTERPRETS for unit in units[earlier.position : head.position])
        if explained and not head.sizes and head.status is not Status.ABSENT:
            head.sizes = {place: list(sizes) for place, sizes in earlier.sizes.items()}
