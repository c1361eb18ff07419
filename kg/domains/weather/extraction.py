"""A bulletin to statements: header, then each sentence's items, claims, places and modifiers."""

import re
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import partial
from os import PathLike

from kg.domains.weather.areas import Scope, Zone
from kg.domains.weather.claims import Claim, Paragraph
from kg.domains.weather.concepts import Attribute, Guide, Unit
from kg.domains.weather.cues import with_cues
from kg.domains.weather.header import Period, Section, read_header
from kg.domains.weather.knowledge import Knowledge, Triples, knowledge
from kg.domains.weather.lexicon import Item, roles
from kg.domains.weather.locating import Locator
from kg.domains.weather.modifiers import Modifiers
from kg.domains.weather.names import WX
from kg.domains.weather.numbers import NumberReader
from kg.domains.weather.places import Place, gather_places, zones_of
from kg.domains.weather.reading import ClaimReader
from kg.domains.weather.results import Bulletin, Statement
from kg.errors import TooLargeError
from kg.store.terms import Term
from kg.text.annotation import Status
from kg.text.batches import Reader
from kg.text.documents import Document, Documents, read_documents
from kg.text.tokens import Span, tokenize

MAX_SENTENCE_CHARACTERS = 5_000
# Forecasts are wrapped at any word, often in capitals, and abbreviate little: only a stop ends a sentence.
_SENTENCE_END = re.compile(
    r"(?=[.!?\n])"  # spares every other character the tests below
    r"(?:(?<![.\d])(?<!\bm[aáií][xn])(?<!\btemp)[.!?](?![.\d]|m\.)|(?<=\d)\.(?![.\d])"
    r"|\n[ \t\r]*\n|\n(?=[ \t]*[-*•] ))",
    re.IGNORECASE,
)
_UNREAD = roles("unknown, digits, numeral, unit, decade part, degrees, negative, decade, clock")
_WHOLE_REGION = Scope()


def extract(document: Document, known: Knowledge, guide: Guide | None = None) -> Bulletin:
    """Read one bulletin by a style guide, or by the one that its wording points to."""
    style = guide or known.guide_for(document.text)
    header, sections = read_header(document, style, known)
    reader = _Reader(document, known, style)
    statements = tuple(statement for section in sections for statement in reader.statements(section))
    return Bulletin(document, style, header, statements, tuple(reader.unread))


def reader_of(additions: Triples, guide: str | None) -> Reader[Bulletin]:
    """`extract` for a batch, by the shipped ontology with `additions`."""
    known = knowledge(additions)
    read = partial(extract, known=known, guide=known.guide(guide) if guide else None)
    parts: list[Unit | Attribute | Guide] = [*known.units.values(), *known.attributes.values(), *known.guides.values()]
    return Reader(read, lambda _: partial(reader_of, additions, guide), {part.term: part for part in parts})


def bulletins_of(docs: Documents | Iterable[Bulletin], known: Knowledge, guide: Guide | None) -> Iterator[Bulletin]:
    """The bulletins of documents; those that have been read already are passed on."""
    several = [docs] if isinstance(docs, str | PathLike | Document | Mapping | Bulletin) else docs
    for number, source in enumerate(several, 1):
        if isinstance(source, Bulletin):
            yield source
        else:
            named = Document(str(number), source) if isinstance(source, str) else source
            yield from (extract(document, known, guide) for document in read_documents(named))


class _Reader:
    def __init__(self, document: Document, known: Knowledge, guide: Guide) -> None:
        self._id, self._text, self._known, self._guide = document.id, document.text, known, guide
        self._region: str | None = None
        self._area: Term | None = None
        self._zones: dict[Place, tuple[tuple[Zone, ...], bool]] = {}
        self._names: dict[Place, str] = {}
        self.unread: list[Span] = []

    def statements(self, section: Section) -> Iterator[Statement]:
        claims: list[Claim] = []
        self._region, self._area = section.region, self._known.atlas.named(section.region)
        paragraph = Paragraph()
        start = section.start
        for stop in [*_SENTENCE_END.finditer(self._text, section.start, section.end), None]:
            claims += self._sentence(start, stop.start() if stop else section.end, paragraph)
            start = stop.end() if stop else section.end
            if stop and stop[0].count("\n") == 2:
                paragraph = Paragraph()
        seen: set[tuple[object, ...]] = set()
        for claim in self._with_probabilities(claims):
            # A number that only spells out the word before it, "muy fuertes (más de 70 km/h)", adds nothing.
            key = (claim.attribute, claim.interval[:3], claim.status, claim.place, claim.time)
            if (key, claim.value) not in seen:
                seen.update(((key, claim.value), (key, None)))
                yield self._statement(claim, section.period)

    def _sentence(self, start: int, end: int, paragraph: Paragraph) -> list[Claim]:
        if end - start > MAX_SENTENCE_CHARACTERS:
            limit = f"{MAX_SENTENCE_CHARACTERS:,} characters"
            raise TooLargeError(f"the bulletin {self._id} has a sentence of more than {limit}")
        if not (tokens := tokenize(self._text, start, end)):
            return []
        items = self._known.lexicon(self._guide.language).items(tokens)
        items = with_cues(items, tokens, self._guide.language, self._known.concepts[WX.NotRuledOut])
        items = NumberReader(items, self._guide, self._known.units).read()
        items = gather_places(_pauses(items), self._text, paragraph.topic)
        claims = ClaimReader(items, paragraph, self._guide, self._known).read()
        Locator(items, claims, paragraph).locate()
        claims = Modifiers(items, claims, self._guide).apply()
        self._imply_wind(claims, paragraph)
        _resolve_rest(claims, items, paragraph)
        paragraph.claims += claims
        del paragraph.claims[:-100]
        self._note_unread(items, bool(claims))
        return claims

    def _note_unread(self, items: list[Item], understood: bool) -> None:
        """List unknown words; of a sentence that gave no statement and is not about the situation, all of it."""
        if not understood and all(item.role != "situation" for item in items):
            if any(item.role not in ("sign", "comma") for item in items):
                self.unread.append(Span(items[0].start, items[-1].end))
            return
        adjoining = False
        for item in items:
            unread = item.unread or item.role in _UNREAD
            if unread:
                self.unread.append(Span(self.unread.pop().start if adjoining else item.start, item.end))
            adjoining = unread

    def _imply_wind(self, claims: list[Claim], paragraph: Paragraph) -> None:
        """`weak in the rest` keeps the wind's direction, and a wind with no adjective has the guide's usual speed."""
        directions = [claim for claim in claims if claim.attribute.term == WX.WindDirection]
        if not directions:
            return
        speeds = [claim for claim in claims if claim.attribute.term == WX.WindSpeed]
        for speed in speeds:
            if speed.place and speed.place.is_rest and all(one.place is not speed.place for one in directions):
                for direction in [one for one in directions if one.subject is speed.subject]:
                    claims.insert(claims.index(speed), kept := copy(direction))
                    kept.place, kept.within, kept.time, kept.implied = speed.place, speed.within, speed.time, True
        usual = self._guide.interval(WX.WindSpeed)
        earlier = [claim for claim in paragraph.claims if claim.attribute.term == WX.WindSpeed and not claim.place]
        steady = any(not any(word.is_partial for word in claim.qualifiers) for claim in speeds + earlier)
        first = directions[0]
        named = first.subject.role == "subject" and first.subject.concept.term not in (WX.Component, WX.Gust)
        gusty = any(one.attribute.term in (WX.WindGust, WX.WindSpeed) and one.at < first.at for one in claims)
        if usual and named and not steady and not gusty and first.value not in ("variable", "breeze"):
            claims.insert(claims.index(first) + 1, speed := copy(first))
            speed.attribute, speed.interval = self._known.attributes[WX.WindSpeed], usual
            speed.value, speed.implied = None, True

    def _with_probabilities(self, claims: list[Claim]) -> Iterator[Claim]:
        """Add the probability that a hedge words, unless the text gives it as a number."""
        chances = {one.variable: one for one in self._known.attributes.values() if WX.ByHedge in one.methods}
        numbers = {(claim.attribute, claim.place): claim for claim in claims if WX.ByHedge in claim.attribute.methods}
        for claim in claims:
            chance = chances.get(claim.attribute.variable) if claim.attribute.is_occurrence else None
            number = numbers.get((chance, claim.place)) if chance else None
            if claim is number:
                claim.status, claim.probability = Status.PRESENT, None
            elif number is not None and claim.status is not Status.ABSENT:
                claim.probability = number.interval
            yield claim
            if chance is not None and number is None and claim.probability is not None:
                worded = copy(claim)
                worded.attribute, worded.interval, worded.value, worded.implied = chance, claim.probability, None, True
                yield worded

    def _name(self, place: Place) -> str:
        if place not in self._names:
            self._names[place] = " ".join(self._text[place.start : place.end].split())
        return self._names[place]

    def _zones_of(self, place: Place, within: Place | None) -> tuple[tuple[Zone, ...], bool]:
        if place not in self._zones:
            self._zones[place] = zones_of(place, self._known.atlas, self._area, None if within is place else within)
        return self._zones[place]

    def _scope(self, claim: Claim) -> Scope:
        if claim.place is None and not claim.excluding:
            return _WHOLE_REGION
        zones, complete = self._zones_of(claim.place, claim.within) if claim.place else ((Zone(),), True)
        if not claim.excluding:
            return Scope(zones, (), complete)
        excluded = [self._zones_of(place, claim.within) for place in claim.excluding]
        if not all(known for _, known in excluded):
            return Scope((), (), False)
        return Scope(zones, tuple(zone for listed, _ in excluded for zone in listed), complete)

    def _statement(self, claim: Claim, period: Period | None) -> Statement:
        place, time, text = claim.place, claim.time, self._text
        named = time.concept if time and time.senses else None
        scope = self._scope(claim)
        return Statement(
            claim.start,
            claim.end,
            text[claim.start : claim.end],
            claim.attribute,
            claim.value,
            claim.interval,
            claim.stated,
            claim.status,
            claim.probability,
            named.name if named else " ".join(text[time.start : time.end].split()) if time else None,
            (named.low, named.high) if named and named.low is not None and named.high is not None else None,
            period,
            self._region,
            self._name(place) if place else self._region,
            Span(place.start, place.end) if place else None,
            self._name(claim.within) if claim.within else None,
            tuple(map(self._name, claim.excluding)),
            scope,
            tuple(dict.fromkeys(word.name for word in claim.qualifiers)) if claim.qualifiers else (),
            claim.implied,
            _reason(claim, scope, period),
        )


def _pauses(items: list[Item]) -> list[Item]:
    """Teletype forecasts write `...` for a comma."""
    kept: list[Item] = []
    for item in items:
        if item.text != ".":
            kept.append(item)
        elif kept and kept[-1].role != "comma":
            kept.append(Item("comma", item.start, item.end, {}))
    return kept


def _resolve_rest(claims: list[Claim], items: list[Item], paragraph: Paragraph) -> None:
    """`The rest` leaves out the places already named for that attribute; failing that, for the variable, or at all."""
    for claim in claims:
        rest = claim.place
        if rest is None or not rest.is_rest:
            continue
        before = [one for one in claims if one.place and one.place.start < rest.start]
        if claim.within is None:
            before = [one for one in paragraph.claims if one.place] + before
        else:
            before = [one for one in before if one.place is not claim.within] or before
        same = [one for one in before if one.attribute.variable == claim.attribute.variable]
        chosen = [one for one in same if one.attribute is claim.attribute] or same or before[-1:]
        named = [one.place for one in chosen if one.place and not one.place.is_rest]
        named = named or [item.place for item in items if item.place and item.end <= rest.start]
        if claim.within in named:
            claim.within = None  # "En el norte, lluvias; despejado en el resto"
        claim.excluding = tuple(dict.fromkeys([*named, *claim.excluding]))


def _reason(claim: Claim, scope: Scope, period: Period | None) -> str | None:
    """Why a statement cannot be checked against daily values at stations."""
    attribute = claim.attribute
    if attribute.observable is None:
        return "no observations measure it"
    if not scope.zones:
        return "its area is not defined"
    if attribute.is_occurrence:
        return None
    has_bearing = WX.ByCompass in attribute.methods and (claim.value or "").isupper()
    if claim.interval.unit is None and not has_bearing:
        return "it has no numeric value"
    if claim.status is not Status.PRESENT:
        return f"it is {claim.status.value}"
    if any(word.is_partial for word in claim.qualifiers):
        return "it holds only at some moments or spots"
    is_extreme = attribute.variable == "temperature" or attribute.term in (WX.WindGust, WX.PrecipitationIntensity)
    if (claim.time and not is_extreme) or (attribute.needs_whole_day and period and not period.is_whole_day):
        return "it covers only part of a day"
    return None
