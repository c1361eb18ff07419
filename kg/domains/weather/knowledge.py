"""Everything that the ontology says: units, attributes, wording, style guides and areas."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path

from kg.domains.weather.areas import Atlas
from kg.domains.weather.concepts import Attribute, Concept, Guide, Interval, Observable, Unit
from kg.domains.weather.descriptions import Descriptions
from kg.domains.weather.lexicon import Lexicon
from kg.domains.weather.names import QUDT, SOSA, UNIT, WX
from kg.errors import InputError, NotFoundError
from kg.resources import shipped
from kg.store import formats
from kg.store.terms import DCTERMS, RDF, RDFS, Term
from kg.text.folding import fold
from kg.text.tokens import words

type Triples = tuple[tuple[Term, Term, Term], ...]

_METHODS = frozenset((WX.ByTerm, WX.ByNumber, WX.ByLevel, WX.ByChange, WX.ByCompass, WX.ByHedge))
_ROLES = {
    WX.Subject: "subject",
    WX.Term: "term",
    WX.CompassPoint: "compass",
    WX.Change: "change",
    WX.Degree: "degree",
    WX.Hedge: "hedge",
    WX.Qualifier: "qualifier",
    WX.TimeOfDay: "time",
    WX.Comparator: "comparator",
    WX.Numeral: "numeral",
    WX.DecadePart: "decade part",
    WX.Area: "area",
    QUDT.Unit: "unit",
    WX.Cue: None,
}


class Knowledge:
    """The shipped ontology with a user's additions."""

    def __init__(self, triples: Iterable[tuple[Term, Term, Term]]) -> None:
        self._said = said = Descriptions(triples)
        self.units = {term: self._unit(term) for term in said.of_type(QUDT.Unit)}
        self.observables = {
            term: self._observable(term)
            for term in said.of_type(SOSA.ObservableProperty)
            if said.one(term, WX.sourceUnit)
        }
        self.attributes = {term: self._attribute(term) for term in said.of_type(WX.Attribute)}
        self.concepts = {
            term: self._concept(term, role or said.name(term))
            for kind, role in _ROLES.items()
            for term in said.of_type(kind)
        }
        self.guides = {said.name(term): self._guide(term, ()) for term in said.of_type(WX.StyleGuide)}
        self.atlas = Atlas(said)
        self.months = self._calendar(WX.Month)
        self.weekdays = self._calendar(WX.Weekday)
        self._phrases = self._wording()
        self._lexicons: dict[str, Lexicon] = {}
        self._vocabulary = {
            language: set(words(" ".join(phrase for phrase, concept in listed if concept.role != "name")))
            for language, listed in self._phrases.items()
            if any(guide.language == language for guide in self.guides.values())
        }

    def lexicon(self, language: str) -> Lexicon:
        """The phrases of one language, and those that belong to all."""
        if language not in self._lexicons:
            self._lexicons[language] = Lexicon([*self._phrases[language], *self._phrases[None]])
        return self._lexicons[language]

    def guide(self, name: str) -> Guide:
        if name not in self.guides:
            raise NotFoundError(f"there is no style guide {name!r}; there are {', '.join(self.guides)}")
        return self.guides[name]

    def guide_for(self, text: str) -> Guide:
        """The guide that recognises a text, else the default one of the language that most of its words are in."""
        opening = words(text[:400])
        language = max(self._vocabulary, key=lambda tag: sum(map(self._vocabulary[tag].__contains__, opening)))
        guides = [guide for guide in reversed(self.guides.values()) if guide.language == language]
        for guide in guides:
            if any(pattern.search(text) for pattern in guide.recognisers):
                return guide
        return next((guide for guide in guides if guide.is_default), guides[-1])

    def unit_spellings(self) -> list[tuple[str, Unit]]:
        """Each way of writing a unit, in any language."""
        listed = [entry for phrases in self._phrases.values() for entry in phrases if entry[1].role == "unit"]
        symbols = [(unit.symbol, unit) for unit in self.units.values()]
        return symbols + [(phrase, self.units[concept.term]) for phrase, concept in listed]

    def _linked[T](self, subject: Term, predicate: Term, known: Mapping[Term, T]) -> list[T]:
        values = self._said.all(subject, predicate)
        for value in values:
            if value not in known:
                raise InputError(f"the {predicate} of {subject} is {value}, which is not defined or not of that type")
        return [known[value] for value in values]

    def _link[T](self, subject: Term, predicate: Term, known: Mapping[Term, T]) -> T | None:
        return next(reversed(self._linked(subject, predicate, known)), None)

    def _unit(self, term: Term) -> Unit:
        said = self._said
        return Unit(
            term,
            said.text(term, QUDT.symbol) or said.name(term),
            frozenset(said.all(term, QUDT.hasQuantityKind)),
            said.number(term, QUDT.conversionMultiplier) or 1,
            said.number(term, QUDT.conversionOffset) or 0,
            tuple(said.all(term, WX.usualWith)),
            tuple(int(text) for text in said.texts(term, WX.decimals) if text.isdecimal()),
        )

    def _observable(self, term: Term) -> Observable:
        said = self._said
        return Observable(
            term,
            said.name(term),
            self._linked(term, WX.sourceUnit, self.units)[-1],
            said.number(term, WX.low),
            said.number(term, WX.high),
            tuple(said.phrases(term, WX.columnName)),
            said.text(term, WX.aemetField),
            tuple(said.texts(term, WX.ghcnElement)),
        )

    def _attribute(self, term: Term) -> Attribute:
        said = self._said
        variable = said.one(term, WX.variable)
        if variable is None:
            raise InputError(f"the attribute {term} has no wx:variable")
        return Attribute(
            term,
            said.name(term),
            said.name(variable),
            variable,
            frozenset(self._linked(term, WX.method, {method: method for method in _METHODS}) or [WX.ByTerm]),
            said.one(term, QUDT.hasQuantityKind),
            self._link(term, WX.verifiedAgainst, self.observables),
            *(said.flag(term, flag) for flag in (WX.isOccurrence, WX.needsWholeDay, WX.isRounded, WX.endsNight)),
        )

    def _concept(self, term: Term, role: str) -> Concept:
        said = self._said
        attributes = [
            attribute
            for link in (WX.takes, WX.attribute, WX.suggests)
            for attribute in self._linked(term, link, self.attributes)
        ]
        states = self._link(term, WX.states, self.attributes)
        variable = said.one(term, WX.variable)
        return Concept(
            term,
            said.name(term),
            role,
            said.name(variable) if variable else next((one.variable for one in (states, *attributes) if one), None),
            tuple(attributes),
            states,
            said.flag(term, WX.unlessQualified),
            said.flag(term, WX.isPartial),
            said.one(term, WX.means),
            said.number(term, WX.sign) or said.number(term, WX.bearing) or said.number(term, RDF.value) or 0,
            said.number(term, WX.low),
            said.number(term, WX.high),
        )

    def _guide(self, term: Term, heirs: tuple[Term, ...]) -> Guide:
        said = self._said
        if term in heirs:
            raise InputError(f"the style guide {term} extends itself")
        parent = self._link(term, WX.extends, {guide: guide for guide in said.of_type(WX.StyleGuide)})
        base = self._guide(parent, (*heirs, term)) if parent else None
        language = said.text(term, DCTERMS.language) or (base.language if base else None)
        if language is None:
            raise InputError(f"the style guide {term} has no dct:language")
        # An installed copy of a shipped mapping keeps the shipped one's place, so it never overrides a user's.
        own: dict[tuple[Term, Term | None, Interval], None] = {}
        for node in said.all(term, WX.mapping):
            unit = self._link(node, QUDT.hasUnit, self.units)
            interval = Interval(
                said.number(node, WX.low), said.number(node, WX.high), unit, said.flag(node, WX.assumed)
            )
            narrowers: list[Term | None] = [*said.all(node, WX.attribute), *said.all(node, WX.degree)]
            for word in said.all(node, WX.term):
                own.update(dict.fromkeys((word, narrower, interval) for narrower in narrowers or [None]))
        mappings = (base.mappings if base else {}) | {(word, narrower): interval for word, narrower, interval in own}
        return Guide(
            term,
            said.name(term),
            language,
            said.flag(term, WX.isDefault),
            (*self._linked(term, WX.defaultUnit, self.units), *(base.units if base else ())),
            self._patterns(term, WX.recognisedBy),
            self._patterns(term, WX.headerPattern) + (base.headers if base else ()),
            self._patterns(term, WX.headingPattern) + (base.headings if base else ()),
            mappings,
        )

    def _patterns(self, guide: Term, predicate: Term) -> tuple[re.Pattern[str], ...]:
        try:
            return tuple(re.compile(text, re.IGNORECASE | re.MULTILINE) for text in self._said.texts(guide, predicate))
        except re.error as error:
            raise InputError(f"a {predicate} of {guide} is not a regular expression: {error}") from None

    def _calendar(self, kind: Term) -> dict[str, int]:
        names = {
            fold(label): int(self._said.number(term, RDF.value) or 0)
            for term in self._said.of_type(kind)
            for label in self._said.texts(term, RDFS.label)
        }
        return {name[:3]: number for name, number in names.items()} | names

    def _wording(self) -> dict[str | None, list[tuple[str, Concept]]]:
        phrases: dict[str | None, list[tuple[str, Concept]]] = defaultdict(list)
        for term, concept in self.concepts.items():
            for language, phrase in self._said.phrases(term, WX.wording):
                phrases[language].append((phrase, concept))
            if concept.role == "area":
                phrases[None] += [(label, concept) for label in self._said.texts(term, RDFS.label)]
        return phrases


def read_triples(paths: Iterable[Path]) -> Triples:
    """The triples of RDF files, in the order written."""
    return tuple(row for path in paths for frame in formats.read(path) for row in frame.select("s", "p", "o").rows())


@cache
def _shipped() -> Triples:
    return read_triples(sorted(shipped("ontologies", "weather").glob("*.ttl")))


def shipped_resources() -> set[Term]:
    """The resources of the shipped ontology that a store may say more about."""
    return {subject for subject, _, _ in _shipped() if subject in WX or subject in UNIT}


@lru_cache(maxsize=4)
def knowledge(additions: Triples = ()) -> Knowledge:
    """The shipped ontology, followed by `additions`."""
    known = set(_shipped())
    return Knowledge((*_shipped(), *(triple for triple in additions if triple not in known)))
