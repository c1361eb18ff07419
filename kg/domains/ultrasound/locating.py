"""Giving each finding its site and side, from its own words, its sentence, or what came before."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile

from kg.domains.ultrasound.head import Head
from kg.domains.ultrasound.places import POSITIONS, Layout, Phrase, Place, merged
from kg.domains.ultrasound.spelling import is_known
from kg.domains.ultrasound.units import ARTICLES, AUXILIARIES, HEADS, JOINERS, PREPOSITIONS, SEEN, VERBS, Unit, at
from kg.domains.ultrasound.vocabulary import Concept, Kind
from kg.text.annotation import Status
from kg.text.tokens import Span, word_set

_REMEMBERED = 4
_NEARBY = word_set("near adjacent abutting beside overlying anterior posterior")
_BESIDE = word_set("near adjacent abutting beside")
_ANSWERING = word_set(": , - ( yes present")
_ENDS_SEARCH = (VERBS - AUXILIARIES - SEEN - {"measures", "measure"}) | word_set(
    "with without but which causing due secondary because by no not : than given consistent compatible"
)
INTERPRETS = word_set(
    "consistent compatible keeping represent represents representing reflect reflects reflecting suggestive suggesting "
    "suggests suspicious concerning worrisome likely probably possibly probable possible versus vs favored favoured ? c"
)
_WHOLE_STUDY = word_set("study examination exam findings")


@dataclass(slots=True)
class Context:
    """What a section has been speaking of: the places of its latest statements, newest first, and its heading's."""

    topics: list[list[Place]] = field(default_factory=list)
    heading: list[Place] = field(default_factory=list)
    lesion: Head | None = None
    asked: Concept | None = None
    """A finding that stands as a heading, waiting for its answers."""
    both_sides: Concept | None = None
    """An organ whose two sides were just measured in turn, so that a denial which follows is said of both."""

    @property
    def recent(self) -> list[Place]:
        return [place for topic in (*self.topics, self.heading) for place in topic]

    def turn_to(self, places: list[Place]) -> None:
        organs = merged([Place(place.site.organ, place.side if place.site.is_paired else None) for place in places])
        if self.topics[:1] != [organs]:
            self.both_sides = None
            self.topics = [organs, *self.topics[: _REMEMBERED - 1]]


def locate(units: list[Unit], heads: list[Head], layout: Layout, context: Context) -> None:
    """Fill in the places of a statement's findings."""
    for head in heads:
        head.phrase = _own_phrase(units, head, heads, layout)
    for head in heads:
        if head.phrase:
            head.phrase.taken = True
    for index, head in enumerate(heads):
        side = layout.sides.get(units[head.position])
        head.side = side or layout.side
        places = _stated_places(head) or _implied_places(units, head, heads[:index], layout, context, side)
        head.places = merged([_with_side(place, head, side, heads[:index], layout, context) for place in places])


def is_landmark(units: list[Unit], phrase: Phrase) -> bool:
    """Whether a site is named only to say what lies beside it."""
    return any(unit.norm in _BESIDE for unit in units[max(0, phrase.first - 3) : phrase.first])


def _own_phrase(units: list[Unit], head: Head, heads: list[Head], layout: Layout) -> Phrase | None:
    """The phrase that is tied to a finding: "renal cyst", "dilated duct", "cyst in the kidney"."""
    first = head.position
    while at(units, first - 1).kind in (Kind.QUALITY, Kind.SIZE, Kind.ASPECT):
        first -= 1
    before = next((phrase for phrase in layout.phrases if phrase.last == first), None)
    after = next((phrase for phrase in layout.phrases if phrase.first > head.position), None)
    located = after if after and _leads_to(units, head, heads, after, layout) else None
    if located and head.concept.kind is Kind.STATE and located.places[0].site.is_region:
        # "The appendix is normal in the right lower quadrant" is said of the appendix.
        subjects = [it for it in layout.phrases if it.last <= first and not it.places[0].site.is_region]
        located = None if subjects else located
    if before and (head.concept.kind is Kind.ENTITY or not located):
        is_noun = head.concept.kind is Kind.ENTITY or units[head.position].norm.endswith(
            ("ion", "ing", "ment", "phy", "sis")
        )
        if before.last == head.position and is_noun:
            head.span = Span(units[before.last - 1].start, head.span.end)
        # "Renal cyst in the lower pole": the more exact of the two.
        if located and located.places[0].site.is_under(before.places[0].site):
            located.places = [replace(place, side=place.side or before.places[0].side) for place in located.places]
            before.taken = True
            return located
        return before if head.concept.kind is Kind.ENTITY or first == head.position else None
    return located


def _leads_to(units: list[Unit], head: Head, heads: list[Head], phrase: Phrase, layout: Layout) -> bool:
    between = units[head.position + 1 : phrase.first]
    lead = len(between) - 1
    while lead >= 0 and (
        between[lead].norm in ARTICLES | POSITIONS
        or between[lead].kind in (Kind.QUALITY, Kind.SIDE, Kind.SIZE)
        or (between[lead].kind is Kind.ASPECT and head.concept.kind is Kind.STATE)  # "normal calibre aorta"
        or (between[lead].kind is Kind.STATE and lead and between[lead - 1].norm == "the")  # "in the empty bladder"
    ):
        lead -= 1
    following = at(units, phrase.last)
    site = phrase.places[0].site
    if head.concept.is_measurable and head.status is not Status.ABSENT and site is not site.organ:
        # "4 mm stone, lower pole"
        ends = following.norm in ("", ".", ",", ")") or (following.kind is Kind.SIZE and site.is_paired)
        if ends and all(it.norm in _ANSWERING or it.kind in (Kind.SIZE, Kind.SIDE) for it in between):
            return True
    if lead < 0 and head.concept.kind is Kind.ENTITY and following.kind is Kind.STATE:
        return False
    if lead < 0 or (between[lead].norm in ("appearing", "sized") and lead < 2):
        return following.kind is not Kind.ENTITY or head.concept.label == "normal finding"
    if between[lead].norm in SEEN and head.concept.kind is Kind.ENTITY:
        return following.norm in ("", ".")
    if between[lead].norm not in PREPOSITIONS | _NEARBY or _moves_on(between, head):
        return False
    if following.kind is Kind.ENTITY or (
        between[lead].norm == "to" and head.concept.kind is Kind.STATE and not at(between, lead - 1).is_a("blood flow")
    ):
        return False
    beside = any(unit.norm in _NEARBY for unit in between[max(0, lead - 1) :])
    passed = [other for other in heads if head.position < other.position < phrase.first]
    if (passed or beside) and not any(head.concept.may_lie_in(place.site) for place in phrase.places):
        return False
    if not passed:
        return "and" not in (unit.norm for unit in between) or any(unit.kind is Kind.ASPECT for unit in between)
    has_subject = head.concept.kind is Kind.STATE and any(it.last <= head.position for it in layout.phrases)
    listed = any(unit.norm in JOINERS - {","} or unit.norm in INTERPRETS for unit in between)
    usual = passed[-1].concept.usual_site
    return (
        listed
        and not has_subject
        and all(it.status is head.status for it in passed)
        and not (usual and usual.is_region)
    )


def _moves_on(between: list[Unit], head: Head) -> bool:
    """Whether these words leave the finding behind. Its own denial does not: "is not seen in", "no X and no Y in"."""
    own: tuple[str, ...] = ("no", "not") if head.status is not Status.PRESENT else ()
    words = between[between[0].norm == ":" :]
    if head.concept.is_measurable and all(unit.kind not in HEADS for unit in words):
        own = (*own, "with")  # "foci with shadowing in the gallbladder"
    return any(unit.norm in _ENDS_SEARCH and unit.norm not in own for unit in words)


def _stated_places(head: Head) -> list[Place]:
    usual = head.concept.usual_site
    places = head.phrase.places if head.phrase else []
    if not usual or usual.is_region:
        return places
    places = [Place(usual, place.side) if place.site.is_region else place for place in places]
    return [place for place in places if head.concept.may_lie_in(place.site)] or places


def _implied_places(
    units: list[Unit], head: Head, earlier: list[Head], layout: Layout, context: Context, side: str | None
) -> list[Place]:
    usual = head.concept.usual_site
    for places in _candidates(units, head, earlier, layout, context):
        fitting = [place for place in places if head.concept.may_lie_in(place.site)]
        if usual:
            fitting = [_most_telling(place, usual, head) for place in fitting]
        elif side or layout.side:
            fitting = [place for place in fitting if place.site.is_paired or place.site.organ.label == "liver"]
        if fitting:
            return fitting
    return [Place(usual)] if usual else []


def _most_telling(place: Place, usual: Concept, head: Head) -> Place:
    """The place that was taken over, or the finding's usual site where that says more."""
    is_local = head.concept.is_measurable or head.concept.kind is Kind.STATE
    if place.site is usual or (is_local and (place.site.is_under(usual) or (usual.is_region and place.site.is_region))):
        return place
    return Place(usual, place.side if usual.is_paired else None)


def _candidates(
    units: list[Unit], head: Head, earlier: list[Head], layout: Layout, context: Context
) -> Iterator[list[Place]]:
    """The places that a finding might take over, likeliest first."""
    if earlier and any(unit.norm in INTERPRETS for unit in units[earlier[-1].position : head.position]):
        yield earlier[-1].places
    before = [phrase for phrase in reversed(layout.phrases) if phrase.first < head.position]
    if head.concept.kind is Kind.STATE:
        subjects = {other.phrase for other in earlier if other.concept.kind is Kind.STATE}
        before.sort(key=lambda phrase: phrase.taken and phrase not in subjects)
    for phrase in before:
        if not phrase.taken or any(
            it.phrase is phrase and it.concept.kind is Kind.STATE and head.concept.kind is Kind.STATE for it in earlier
        ):
            is_aside = head.concept.kind is Kind.ENTITY and phrase is not layout.phrases[0]
            yield [Place(place.site.organ, place.side) for place in phrase.places] if is_aside else phrase.places
        elif not phrase.places[0].site.is_region:
            yield [Place(place.site.organ, place.side) for place in phrase.places]
    if any(
        unit.norm in _WHOLE_STUDY or unit.is_a("ultrasound examination")
        for unit in units[max(0, head.position - 2 * (head.concept.kind is Kind.STATE)) : head.position + 2]
    ):
        return
    topics = _topic(head, context)
    sentence = [
        [Place(it.site.organ, it.side) for it in other.places if not it.site.is_region] for other in reversed(earlier)
    ]
    yield from sentence
    if head.concept.kind is Kind.ENTITY and _lies_elsewhere(units, head):
        return
    if head.concept.is_measurable and head.status is not Status.ABSENT and not head.concept.usual_site:
        # One lesion is not in every organ of the list before it.
        topics = [topic if len({place.site for place in topic}) < 3 else [] for topic in topics]
    yield from topics
    if topics and not topics[0]:
        return
    yield context.heading
    # Only a vessel or duct, named in passing, lets an earlier organ show through.
    if all(_is_channel(place.site) for place in context.recent[:1]):
        yield from context.topics[1:]


def _lies_elsewhere(units: list[Unit], head: Head) -> bool:
    """Whether a finding is put in a place that the ontology does not know."""
    if at(units, head.position + 1).norm not in ("in", "within") or at(units, head.position + 2).norm != "the":
        return False
    named = list(takewhile(lambda unit: unit.norm.isalpha() or unit.concept, units[head.position + 3 :][:3]))
    unknown = any(unit.kind is Kind.WORD and not is_known(unit.norm) for unit in named)
    return unknown and all(unit.kind is not Kind.SITE for unit in named)


def _topic(head: Head, context: Context) -> list[list[Place]]:
    """The latest topic, as it applies to this finding. One cyst after "the kidneys" is not in both of them."""
    is_lesion = head.concept.is_measurable and head.status is not Status.ABSENT
    if context.both_sides and (head.status is Status.ABSENT or head.concept.label == "normal finding"):
        return [[Place(context.both_sides, "bilateral")]]
    return [
        [Place(it.site) if is_lesion and it.side == "bilateral" else it for it in topic] for topic in context.topics[:1]
    ]


def _is_channel(site: Concept) -> bool:
    return any(container.label in ("blood vessel", "bile duct") for container in site.lineage)


def _with_side(
    place: Place, head: Head, side: str | None, earlier: list[Head], layout: Layout, context: Context
) -> Place:
    if not (place.site.is_paired or head.concept.is_paired):
        return place
    if head.phrase and place.side not in (None, "bilateral"):
        return place
    if not (head.phrase or side) and place.side == "bilateral" and head.status is not Status.ABSENT:
        # After "both kidneys", a stone on the right still causes hydronephrosis on the right only.
        causes = (it for other in earlier[-1:] if other.phrase for it in other.places)
        side = next((it.side for it in causes if _same_tract(place.site, it.site)), None)
    if side or place.side or layout.side:
        return Place(place.site, side or place.side or layout.side)
    before = [it for phrase in reversed(layout.phrases) if phrase.first < head.position for it in merged(phrase.places)]
    found = [it for other in reversed(earlier) for it in other.places]
    after = [it for phrase in layout.phrases if phrase.first > head.position for it in phrase.places]
    topic = [it for topic in _topic(head, context) for it in topic] + [
        it for it in context.heading if it.side != "bilateral"
    ]
    # "No adnexal mass" after a sentence on the left ovary is said of both sides.
    general = head.phrase is not None and head.status is Status.ABSENT and place.site.organ.label == "adnexa"
    carried = [it for it in topic if not general or it.site.organ is place.site.organ]
    for other in (*before, *found, *carried, *(after if head.status is not Status.ABSENT else ())):
        if other.side and _same_tract(place.site, other.site):
            return Place(place.site, other.side)
    return place


def _same_tract(site: Concept, other: Concept) -> bool:
    """Whether the side of one paired site holds for the other, as a kidney's does for its ureter and its artery."""
    tracts = ("urinary system", "adnexa", "scrotum")
    shared = any(container.label in tracts and other.is_under(container) for container in site.lineage)
    renal = {site.organ.label, other.organ.label} <= {"kidney", "renal artery", "renal vein"}
    return shared or renal or site.organ is other.organ
