"""The sites and sides that a statement names."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kg.domains.ultrasound.units import ARTICLES, AUXILIARIES, HEADS, JOINERS, PREPOSITIONS, SEEN, VERBS, Unit, at
from kg.domains.ultrasound.vocabulary import Concept, Kind
from kg.text.tokens import word_set

POSITIONS = word_set(
    "upper lower mid middle superior inferior lateral medial central portion portions aspect part region area side "
    "sided main visualized visualised imaged entire remaining native - ' s"
)
_INSIDE_PHRASE = POSITIONS | ARTICLES | word_set("of in at within")
_COMPARES = word_set("than relative compared comparison < >")
_PLURAL = tuple(
    word_set(
        "kidneys ovaries ureters testes testicles adnexae adrenals glands arteries veins tubes systems cortices pelves "
        "epididymides"
    )
)


@dataclass(frozen=True, slots=True)
class Place:
    """A site and its side."""

    site: Concept
    side: str | None = None


@dataclass(eq=False, slots=True)
class Phrase:
    """The places named together at `units[first:last]`: "the liver, spleen and left kidney".

    A phrase is `taken` once it locates a finding; one that is not is the subject of its statement.
    """

    first: int
    last: int
    places: list[Place]
    taken: bool = False


@dataclass(slots=True)
class Layout:
    """A statement's phrases, the sides that belong to single findings or sizes, and the side of the whole."""

    phrases: list[Phrase] = field(default_factory=list)
    sides: dict[Unit, str] = field(default_factory=dict)
    shared: set[Unit] = field(default_factory=set)
    """Findings that have both sides before them: "mild right and moderate left hydronephrosis"."""
    side: str | None = None


def merged(places: Sequence[Place]) -> list[Place]:
    """The distinct places, with a left and a right one as one that is bilateral."""
    sides: dict[Concept, set[str]] = {}
    for place in places:
        sides.setdefault(place.site, set()).update([place.side] if place.side else [])
    return [Place(site, "bilateral" if len(found) > 1 else next(iter(found), None)) for site, found in sides.items()]


def settle_short_names(units: list[Unit], recent: Sequence[Place]) -> None:
    """Read "wall", "tail" or "L" by their neighbours, or else by what the report was last speaking of."""
    named = [
        (position, site)
        for position, unit in enumerate(units)
        if unit.concept and not any(name.short for name in unit.names)
        if (site := unit.concept if unit.kind is Kind.SITE else unit.concept.usual_site) and not site.is_region
    ]
    for position, unit in enumerate(units):
        short = [name.concept for name in unit.names if name.short]
        if not short:
            continue
        full = next((name.concept for name in unit.names if not name.short), None)
        if short[0].kind is Kind.SIDE:
            unit.read_as(short[0] if _is_side(units, position) else None)
        elif short[0].kind is Kind.STATE:  # "Liver - N"
            label = at(units, position - 1 - (at(units, position - 1).norm in ("-", ":", "=")))
            answers = label.kind in (Kind.SITE, Kind.ASPECT)
            unit.read_as(short[0] if answers and at(units, position + 1).norm in ("", ".", ",", ";") else None)
        elif short[0].kind is Kind.ENTITY:
            unit.read_as(short[0] if at(units, position - 1).kind is Kind.QUALITY else None)
        else:
            unit.read_as(_part_meant(units, position, short, named, recent) or full)


def _is_side(units: list[Unit], position: int) -> bool:
    """ "Either" is a side before a site; "L" also before a finding or a size, unless it names the axis of a length."""
    following = at(units, position + 1)
    if len(units[position].norm) == 1 and _after(units, position, "on") and not following.norm.isalnum():
        return True
    if len(units[position].norm) > 2 or at(units, position - 1).kind is Kind.SIZE:
        return following.kind is Kind.SITE
    return following.kind in (Kind.SITE, Kind.SIZE, *HEADS) or following.norm in (":", "=")


def _part_meant(
    units: list[Unit], position: int, parts: list[Concept], named: list[tuple[int, Concept]], recent: Sequence[Place]
) -> Concept | None:
    owner = position + 1
    while at(units, owner).norm in _INSIDE_PHRASE or at(units, owner).kind is Kind.SIDE:
        owner += 1
    before = at(units, position - 1)
    if before.kind is Kind.ENTITY and units[position].norm in ("wall", "neck"):
        return None
    owners = [site for place, site in named if place in (owner, position - 1) and units[place].kind is Kind.SITE]
    others = [site for _, site in sorted(named, key=lambda pair: (pair[0] > position, abs(pair[0] - position)))]
    for site in owners or [*others, *(place.site for place in recent[:2])]:
        for part in parts:
            if part.organ is site.organ or part.organ.is_under(site.organ):
                return part
    specific = len(parts) == 1 and (" " in units[position].norm or units[position].norm.startswith("cort"))
    return parts[0] if specific and not owners else None


def lay_out(units: list[Unit], recent: Sequence[Place]) -> Layout:
    """Gather a statement's sites into phrases, and give each side word to what it describes."""
    layout, singles = Layout(), _single_phrases(units)
    for position, unit in enumerate(units):
        if unit.kind is Kind.ENTITY and unit.norm.endswith((*_PLURAL, "jets")):
            layout.sides.setdefault(unit, "bilateral")
        elif unit.kind is Kind.SIDE and unit.concept:
            _attach_side(units, position, unit.concept.label, singles, layout, recent)
    for phrase in sorted(singles, key=lambda phrase: phrase.first):
        if layout.phrases and _coordinated(units, layout.phrases[-1], phrase):
            earlier = layout.phrases[-1]
            shared = earlier.places[-1].side if earlier.places[-1].site.is_paired else None
            earlier.places += [
                replace(it, side=it.side or (shared if it.site.is_paired else None)) for it in phrase.places
            ]
            earlier.last = phrase.last
        else:
            layout.phrases.append(phrase)
    return layout


def drop_comparisons(units: list[Unit]) -> None:
    """ "Brighter than the right kidney" and "left greater than right" say nothing of where a finding is."""
    for position, unit in enumerate(units):
        if unit.norm not in _COMPARES:
            continue
        following = position + 1
        while (later := at(units, following)).norm in ("to", "with", "the", "on", "that", "of", "adjacent") or (
            later.kind in (Kind.SIDE, Kind.SITE)
        ):
            if later.kind is Kind.SIDE and at(units, following + 1).kind is not Kind.SITE:
                first = next((it for it in units[max(0, position - 4) : position] if it.kind is Kind.SIDE), None)
                if first and first.concept and first.concept.label != "bilateral":
                    first.read_as(None)
            later.read_as(None)
            following += 1


def _single_phrases(units: list[Unit]) -> list[Phrase]:
    """One phrase for each site, where "the upper pole of the left kidney" is one site."""
    phrases: list[Phrase] = []
    for position, unit in enumerate(units):
        if unit.kind is not Kind.SITE or not unit.concept:
            continue
        site = unit.concept.broader[0] if "reportedAsParent" in unit.concept.flags else unit.concept
        plural = site.is_paired and unit.norm.endswith(_PLURAL)
        place = Place(site, unit.concept.implied_side or ("bilateral" if plural else None))
        joined = _joined(units, phrases[-1], position, place) if phrases else None
        if joined:
            phrases[-1].places, phrases[-1].last = [joined], position + 1
        else:
            phrases.append(Phrase(position, position + 1, [place]))
    return phrases


def _joined(units: list[Unit], phrase: Phrase, position: int, place: Place) -> Place | None:
    earlier, between = phrase.places[0], units[phrase.last : position]
    if not all(unit.norm in _INSIDE_PHRASE or unit.kind in (Kind.SIDE, Kind.QUALITY) for unit in between):
        return None
    side = earlier.side or place.side
    if earlier.site.label == "fetus":
        return earlier
    if earlier.site.is_related(place.site):
        return Place(earlier.site if earlier.site.is_under(place.site) else place.site, side)
    return None if between else Place(place.site, side if place.site.is_paired else place.side)


def _attach_side(
    units: list[Unit], position: int, side: str, phrases: list[Phrase], layout: Layout, recent: Sequence[Place]
) -> None:
    following = position + 1
    while (
        (later := at(units, following)).norm in POSITIONS
        or later.kind in (Kind.QUALITY, Kind.SIZE)
        or (later.norm in ("of", "the") and side == "bilateral")
    ):
        following += 1
    paired = later.norm in JOINERS and _side_follows(units, following + 1)
    trails = units[position].norm in ("bilaterally", "either side", "both sides") or _after(units, position, "on")
    inside = next((phrase for phrase in phrases if phrase.first <= following < phrase.last), None)
    if inside and not (trails and following > position + 1):
        inside.places = [
            replace(place, side=side if _takes_side(place, side) else place.side) for place in inside.places
        ]
        inside.first = min(inside.first, position)
    elif later.kind in HEADS and not trails:
        layout.sides[later] = "bilateral" if later in layout.shared else side
    elif paired and following == position + 1 and not trails:
        partner = next((phrase for phrase in phrases if position < phrase.first <= position + 6), None)
        if partner:
            phrases.append(Phrase(position, position + 1, [Place(partner.places[0].site, side)]))
        layout.shared.update([unit for unit in units[position : position + 7] if unit.kind in HEADS][: not partner])
    elif trails or (at(units, position - 1).norm == "(" and at(units, position + 1).norm == ")"):
        _attach_trailing_side(units, position, side, phrases, layout)
    else:
        _stand_in(units, position, side, phrases, layout, recent)


def _side_follows(units: list[Unit], position: int) -> bool:
    while at(units, position).norm == "the" or at(units, position).kind is Kind.QUALITY:
        position += 1
    unit = at(units, position)
    return unit.kind is Kind.SIDE or bool(unit.concept and unit.concept.implied_side)


def _takes_side(place: Place, side: str) -> bool:
    halved = place.site.organ.label in ("liver", "pelvis", "abdominal wall") and side != "bilateral"
    return place.site.is_paired or halved or place.site.label == "scrotum"


def _after(units: list[Unit], position: int, word: str) -> bool:
    return word in (
        at(units, position - 1).norm,
        at(units, position - 1).norm == "the" and at(units, position - 2).norm,
    )


def _attach_trailing_side(units: list[Unit], position: int, side: str, phrases: list[Phrase], layout: Layout) -> None:
    """A side such as "on the left" goes to the size or the findings before it; opening a clause, to those after."""
    if any(unit.norm in ("largest", "larger", "worse", "greater") for unit in units[max(0, position - 4) : position]):
        return
    before = position - 1
    while at(units, before).norm in ("on", "the", "(", "in") or at(units, before).kind is Kind.ASPECT:
        before -= 1
    if at(units, before).kind is Kind.SIZE:
        layout.sides[units[before]] = side
        return
    claimed = False
    for unit in reversed(units[:position]):
        if (unit.kind is Kind.SIDE or unit.norm in ("but", "no", "with")) and claimed:
            break
        if unit.kind in HEADS:
            claimed = True
            layout.sides[unit] = side if layout.sides.get(unit, "bilateral") == "bilateral" else layout.sides[unit]
    opens_clause = at(units, before).norm in ("", "and", "while", "but", ":")
    if not claimed or opens_clause:
        layout.side = layout.side or side
        layout.sides.update((unit, side) for unit in units[position:] if unit.kind in HEADS)
    for phrase in phrases:
        if phrase.last == before + 1:
            phrase.places = [replace(place, side=side) if place.site.is_paired else place for place in phrase.places]


def _stand_in(
    units: list[Unit], position: int, side: str, phrases: list[Phrase], layout: Layout, recent: Sequence[Place]
) -> None:
    """A side word by itself stands for the paired organ: "the right kidney measures 10 cm and the left 11 cm"."""
    earlier = [place for phrase in phrases if phrase.first < position for place in phrase.places]
    organ = next((place.site.organ for place in [*reversed(earlier), *recent] if place.site.is_paired), None)
    following = at(units, position + 1)
    if following.kind is Kind.CONTEXT or (
        following.kind is Kind.WORD
        and following.norm.isalpha()
        and following.norm not in VERBS | POSITIONS | JOINERS | {"one", "measuring", "not", "with", "without", "no"}
    ):
        return
    if any(unit.kind is Kind.ENTITY for unit in units[max(0, position - 2) : position]) and following.norm in (
        "",
        ".",
        ",",
    ):
        _attach_trailing_side(units, position, side, phrases, layout)
    elif organ:
        phrases.append(Phrase(position, position + 1, [Place(organ, side)]))
    else:
        layout.side = side


def _coordinated(units: list[Unit], earlier: Phrase, phrase: Phrase) -> bool:
    """Whether a phrase continues a list of places, rather than starts to say something else."""
    between = units[earlier.last : phrase.first]
    fillers = JOINERS | ARTICLES | POSITIONS | PREPOSITIONS | {"as", "well"}
    if not any(unit.norm in JOINERS or unit.norm == "as" for unit in between):
        return False
    if not all(unit.norm in fillers or unit.is_a("proximal", "distal") for unit in between):
        return False
    if (
        earlier.places[0].site.is_region
        and earlier.first < 3
        and units[0].norm in PREPOSITIONS
        and between[0].norm == ","
    ):
        return False  # "In the pelvis, the bladder is normal"
    lead = earlier.first - 1
    while at(units, lead).norm in ARTICLES | POSITIONS or at(units, lead).kind is Kind.QUALITY:
        lead -= 1
    follows_finding = any(unit.kind in HEADS for unit in units[: lead + 1])
    attached = at(units, lead).kind is Kind.STATE or (at(units, lead).norm in PREPOSITIONS and follows_finding)
    following = at(units, phrase.last)
    observed = following.norm in AUXILIARIES and at(units, phrase.last + 1).norm in SEEN
    says_more = following.kind in (*HEADS, Kind.SIZE, Kind.QUALITY) or following.norm in (*VERBS, "not", "no")
    return not (attached and says_more and not observed)
