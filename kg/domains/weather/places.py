"""The words that name a place, gathered into one item and resolved to zones."""

from dataclasses import dataclass

from kg.domains.weather.areas import Atlas, Zone
from kg.domains.weather.lexicon import EDGE, Item, beside, roles
from kg.store.terms import Term

_NOUNS = roles("area, name, place, whole, rest")
_WORDS = _NOUNS | roles("side, place adjective")
_LINKS = roles("of, article, and, or, comma, in, to, between, time, filler, also, qualifier, focus")
_ARTICLES = roles("article")
_SOFT = roles("filler, article, qualifier, time, also")
_CLAIMING = roles("subject, term, change, degree, compass, number, negation")
_AFTER_NAME = roles("comma, and, of, sign, edge, where, with, break")
_LISTED = roles("and, or, comma")


@dataclass(slots=True, eq=False)
class Place:
    start: int
    end: int
    words: list[Item]
    #: Whether the place is known to open what follows instead of closing what precedes.
    leads: bool = False

    @property
    def is_rest(self) -> bool:
        return any(word.role == "rest" for word in self.words[:2])


def gather_places(items: list[Item], text: str, topic: str | None) -> list[Item]:
    """A sentence's items with each place phrase, lists included, as one. `topic` is the variable last spoken of."""
    _settle_roles(items, text, topic)
    found: list[Item] = []
    at = 0
    leads = False
    while at < len(items):
        if items[at].role not in _NOUNS and items[at].role != "side":
            found.append(items[at])
            at += 1
            continue
        last = _last_word(items, at)
        cut = _new_clause(items, at, last) if any(item.role in _CLAIMING for item in found) else None
        words = items[at : (last if cut is None else cut) + 1]
        place = Place(words[0].start, words[-1].end, words, leads)
        found.append(Item("where at", place.start, place.end, {}, place=place))
        at += len(words)
        leads = cut is not None
    return found


def _settle_roles(items: list[Item], text: str, topic: str | None) -> None:
    """Decide, from left to right, which ambiguous and unknown words belong to places."""
    variables = {item.concept.variable for item in items if item.role == "subject"}
    windy = "wind" in variables or (not variables and topic == "wind")
    for at, item in enumerate(items):
        if item.role == "compass":
            speed = beside(items, at, 1).role in ("term", "number") and not variables
            if not (windy or speed) or _is_side(items, at):
                item.role = "side"
        elif item.role == "unknown":
            if _is_name(items, at, text):
                item.role = "name"
        elif "place adjective" in item.senses or (item.role == "subject" and len(item.senses) > 1):
            _settle_shared(items, at, text)


def _settle_shared(items: list[Item], at: int, text: str) -> None:
    item, before, after = items[at], beside(items, at, -1), beside(items, at, 1)
    if "place adjective" in item.senses and item.role not in _NOUNS:
        listed = before.role in ("and", "sign") and beside(items, at - 1, -1).role == "place adjective"
        if before.role in _WORDS or (listed and after.role != "subject"):
            item.role = "place adjective"
        elif item.role == "place adjective" and after.role in _NOUNS:
            item.role = "place"
        elif item.role == "place adjective":
            item.role = "filler"
    if item.role == "subject" and "name" in item.senses:
        governor = beside(items, at, -1, _ARTICLES)
        proper = at > 0 and text[item.start : item.end].istitle()
        in_place = beside(items, at, -1, roles("article, of")).role in _WORDS or governor.role == "in"
        if in_place or (proper and governor.role in _LISTED and after.role != "term"):
            item.role = "name"
    elif item.role == "subject" and "term" in item.senses:
        noun = beside(items, at, 1, roles("and, or, term"))
        if noun.role == "subject" or before.role == "filler":
            item.role = "term"


def _is_name(items: list[Item], at: int, text: str) -> bool:
    """Whether an unknown word stands where only a place could."""
    written = text[items[at].start : items[at].end]
    before = beside(items, at, -1)
    governor = beside(items, at, -1, _ARTICLES)
    if before.role == "situation":
        items[at].role = "filler" if written[0].isupper() else "unknown"  # a storm's name
        return False
    if governor.role == "of":
        return beside(items, at, -1, roles("article, of")).role in _WORDS
    if governor.role == "in":
        return written[0].isupper() or before.role == "article"
    if before.role in _WORDS:
        return written[0].isupper() or beside(items, at, 1).role in _AFTER_NAME
    return written.istitle() and governor.role in ("and", "comma", "to", "also", "hedge", "except")


def _is_side(items: list[Item], at: int) -> bool:
    """Whether a compass point in a sentence on wind is part of a place, as in `del norte en el norte de Galicia`."""
    last = at
    while beside(items, last, 1).role in _LISTED and beside(items, last + 1, 1).role == "compass":
        last += 2
    before, after = beside(items, at, -1, _ARTICLES), beside(items, last, 1)
    if before.role in ("subject", "veer") or after.role in ("subject", "number"):
        return False
    if after.role in _NOUNS or "place adjective" in after.senses:
        return True
    if after.role == "of" and beside(items, last + 1, 1, _ARTICLES).role in _NOUNS | {"unknown"}:
        return True
    if before.role in _WORDS or before.role == "in":
        return True
    if before.role in ("of", "to") and beside(items, at, -1, roles("article, of, to")).role in _WORDS:
        return True
    in_list = beside(items, at, -1, roles("article, of, and, or, comma")).role in _WORDS
    if before.role == "of" and beside(items, at - 1, -1).role == "comma" and after is EDGE and last == at:
        return False  # "en el sur, del oeste"
    return in_list and beside(items, last, 1, _SOFT).role not in ("in", "term", "to")


def _last_word(items: list[Item], first: int) -> int:
    """Where the list of places that starts at `first` ends."""
    last = first
    gap: list[str] = []
    for at in range(first + 1, len(items)):
        item = items[at]
        if item.role in _WORDS:
            listed = "and" in gap or not {"filler", "also", "focus", "time", "qualifier"}.intersection(gap)
            if not listed or (item.role == "rest" and "comma" in gap and "in" in gap):
                break
            last, gap = at, []
        elif item.role in _LINKS or item.text == "-":
            gap.append(item.role)
        else:
            break
    return last


def _new_clause(items: list[Item], first: int, last: int) -> int | None:
    """The last word before `y en Canarias`, where that opens a clause instead of ending the list."""
    following = beside(items, last, 1, _SOFT | {"comma", "of"})
    if following.role not in _CLAIMING and following.role != "hedge":
        return None
    pause = beside(items, last, 1).role == "comma"
    gap: list[str] = []
    for at in range(last, first - 1, -1):
        if items[at].role not in _WORDS:
            gap.append(items[at].role)
            continue
        if "in" in gap and ("and" in gap or "comma" in gap):
            return at if not pause or ("comma" in gap and "and" in gap and following.role != "hedge") else None
        gap = []
    return None


def zones_of(place: Place, atlas: Atlas, region: Term | None, within: Place | None) -> tuple[tuple[Zone, ...], bool]:
    """The defined zones that a place lists, and whether they are all that it lists."""
    parts: list[list[Item]] = [[]]
    for word in place.words:
        if word.role not in _LISTED:
            parts[-1].append(word)
        elif parts[-1]:
            parts.append([])
    zones = [_zone(part, atlas, region) for part in parts]
    for at in reversed(range(len(parts) - 1)):
        # "norte y oeste de Galicia": a bare side shares what follows it.
        zone, sided = zones[at], any(word.role == "side" for word in parts[at + 1])
        if zone and not zone.areas and zone.bearing is not None and sided:
            zones[at] = (shared := zones[at + 1]) and Zone(shared.areas, zone.bearing)
    for at in range(1, len(parts)):
        # "norte de Galicia y de Baleares": an "of" shares what precedes it.
        if (zone := zones[at]) and parts[at][0].role == "of" and zone.bearing is None:
            zones[at] = (shared := zones[at - 1]) and Zone(zone.areas, shared.bearing)
    if within is not None and any(zone and not zone.areas for zone in zones):
        outer, complete = zones_of(within, atlas, region, None)
        base = outer[0] if complete and len(outer) == 1 and outer[0].bearing is None else None
        zones = [zone if not zone or zone.areas else base and Zone(base.areas, zone.bearing) for zone in zones]
    return tuple(zone for zone in zones if zone), all(zones)


def _zone(part: list[Item], atlas: Atlas, region: Term | None) -> Zone | None:
    areas: list[Term] = []
    side = EDGE
    for word in part:
        if word.role == "area":
            fitting = [concept.term for concept in word.senses["area"] if atlas.fits(concept.term, region)]
            if not fitting:
                return None
            areas.append(fitting[-1])
        elif word.role == "side" and side is EDGE:
            side = word
        elif word.role in ("side", "name", "place", "place adjective"):
            return None
    return Zone(tuple(areas), None if side is EDGE else side.senses["compass"][-1].number)
