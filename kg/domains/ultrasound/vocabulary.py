"""The ontology as the extractor uses it: concepts, their names, and how sites and findings relate."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, cached_property, lru_cache

import pyoxigraph

from kg.resources import shipped
from kg.store.terms import RDFS, SKOS, Namespace, lexical, local_name
from kg.text.phrases import PhraseMatcher
from kg.text.tokens import tokenize

US = Namespace("https://w3id.org/ontoloom/ultrasound#")
_BRITISH = re.compile(
    r"(?<=[a-z])ae(?=[a-z]{2})|^oe|(?<=[fo])oe|our$|is(?=ed$|ation$|e$)|(?<=[bt])re$|(?<=art)e(?=fact)"
)
_AMERICAN = {"ae": "e", "oe": "e", "our": "or", "is": "iz", "re": "er", "e": "i"}


class Kind(StrEnum):
    """The part that a term plays in a sentence. The last two are for what is no term."""

    SITE = "Site"
    STATE = "State"
    ENTITY = "Entity"
    QUALITY = "Quality"
    ASPECT = "Aspect"
    SIDE = "Side"
    SECTION = "Section"
    CONTEXT = "ContextTerm"
    GENERAL = "GeneralTerm"
    SIZE = "Size"
    WORD = "Word"


@dataclass(eq=False)
class Concept:
    """A class of the ontology. `broader` holds a site's containers, or a finding's more general findings."""

    iri: str
    label: str
    kind: Kind
    synonyms: list[str] = field(default_factory=list, repr=False)
    flags: set[str] = field(default_factory=set, repr=False)
    broader: list[Concept] = field(default_factory=list, repr=False)
    unlikely_in: list[Concept] = field(default_factory=list, repr=False)
    usual_site: Concept | None = field(default=None, repr=False)
    implied_side: str | None = field(default=None, repr=False)

    @cached_property
    def lineage(self) -> tuple[Concept, ...]:
        """Itself and everything broader, nearest first."""
        return tuple(dict.fromkeys([self, *(ancestor for parent in self.broader for ancestor in parent.lineage)]))

    @cached_property
    def organ(self) -> Concept:
        """The site that has its own line in a report: the kidney for its cortex, a region for itself."""
        return next((site for site in self.lineage if site.flags & {"OrganLevel", "RegionLevel"}), self)

    @cached_property
    def is_region(self) -> bool:
        return "OrganLevel" not in self.organ.flags

    @cached_property
    def is_paired(self) -> bool:
        return any("paired" in concept.flags for concept in self.lineage)

    @cached_property
    def is_measurable(self) -> bool:
        return any("measurable" in concept.flags for concept in self.lineage)

    def is_under(self, other: Concept) -> bool:
        return other in self.lineage

    def is_related(self, other: Concept) -> bool:
        """Whether one site lies in the other, or both in one organ."""
        return self.is_under(other) or other.is_under(self) or self.organ is other.organ

    def may_lie_in(self, site: Concept) -> bool:
        """Whether this finding can take over a site that was named for something else."""
        if self.usual_site:
            return self.usual_site.is_related(site) or (self.usual_site.is_region and site.is_region)
        return not any(site.is_under(unlikely) for concept in self.lineage for unlikely in concept.unlikely_in)


@dataclass(frozen=True, slots=True)
class Name:
    """One reading of a phrase. A short name, such as "wall", holds only where its organ is being spoken of."""

    concept: Concept
    short: bool = False


@lru_cache(maxsize=20_000)
def word_key(word: str) -> str:
    """A folded word in the singular and in American spelling.

    >>> word_key("haematomas"), word_key("ovaries"), word_key("masses"), word_key("calibre")
    ('hematoma', 'ovary', 'mass', 'caliber')
    """
    if len(word) > 4 and word.endswith("ies"):
        word = word[:-3] + "y"
    elif word.endswith(("sses", "xes", "ches", "echoes")):
        word = word[:-2]
    elif len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    return _BRITISH.sub(lambda match: _AMERICAN[match[0]], word)


class Vocabulary:
    """Everything in the ontology that has a `us:kind`, and the wording guide."""

    def __init__(self, triples: Iterable[tuple[str, str, str]]) -> None:
        self._values: dict[tuple[str, str], list[str]] = defaultdict(list)
        for subject, predicate, value in triples:
            self._values[subject, predicate].append(value)
        self._by_term = {term: self._concept(term, kind) for term, kind in self._pairs(US.kind)}
        self.concepts = {concept.label: concept for concept in self._by_term.values()}
        self.terms: PhraseMatcher[Name] = PhraseMatcher(key=word_key)
        self.headings: PhraseMatcher[Concept] = PhraseMatcher(key=word_key)
        self.term_words: dict[str, str] = {}
        self.stated_as: dict[frozenset[Concept], Concept] = {}
        self._special: dict[Concept, list[Concept]] = defaultdict(list)
        for term, concept in self._by_term.items():
            self._relate(term, concept)
        # Sites and general findings come first, so that a longer name can be recognised as made of them.
        for term, concept in sorted(self._by_term.items(), key=lambda item: self._rank(item[1])):
            self._name(term, concept)
        self.discouraged = PhraseMatcher(
            (lexical(phrase), lexical(self._values[term, US.advice][0])) for term, phrase in self._pairs(US.wording)
        )
        self.ordinary_words = {word_key(word) for _, words in self._pairs(US.words) for word in lexical(words).split()}

    def __getitem__(self, label: str) -> Concept:
        return self.concepts[label]

    def specialised(self, concept: Concept, site: Concept | None) -> Concept:
        """The established name of a finding at a site: a calculus in the gallbladder is cholelithiasis."""
        for container in site.lineage if site else ():
            for special in self._special.get(concept, ()):
                if special.usual_site is container:
                    return special
        return concept

    def _rank(self, concept: Concept) -> int:
        return 0 if concept.kind is Kind.SITE else len(concept.lineage)

    def _pairs(self, predicate: str) -> Iterator[tuple[str, str]]:
        return (
            (key[0], value) for key, values in list(self._values.items()) if key[1] == predicate for value in values
        )

    def _texts(self, term: str, *predicates: str) -> list[str]:
        return [lexical(value) for predicate in predicates for value in self._values.get((term, predicate), ())]

    def _linked(self, term: str, *predicates: str) -> list[Concept]:
        values = (value for predicate in predicates for value in self._values.get((term, predicate), ()))
        return [self._by_term[value] for value in values if value in self._by_term]

    def _concept(self, term: str, kind: str) -> Concept:
        label = self._texts(term, SKOS.prefLabel, RDFS.label)[0]
        flags = {name for name in ("paired", "measurable", "reportedAsParent") if self._texts(term, US[name])}
        flags.update(map(local_name, self._values.get((term, US.level), ())))
        return Concept(lexical(term), label, Kind(local_name(kind)), self._texts(term, SKOS.altLabel), flags)

    def _relate(self, term: str, concept: Concept) -> None:
        upwards = [US.within] if concept.kind is Kind.SITE else [RDFS.subClassOf, US.specialises]
        concept.broader = self._linked(term, *upwards)
        concept.unlikely_in = self._linked(term, US.unlikelyIn)
        concept.usual_site = next(iter(self._linked(term, US.usualSite)), None)
        concept.implied_side = next((side.label for side in self._linked(term, US.impliedSide)), None)
        for general in self._linked(term, US.specialises):
            self._special[general].append(concept)
        for combination in self._values.get((term, US.statedAs), ()):
            self.stated_as[frozenset(self._linked(combination, US.part))] = concept

    def _name(self, term: str, concept: Concept) -> None:
        short = self._texts(term, US.shortLabel)
        for phrase in [concept.label, *concept.synonyms, *short]:
            self.term_words.update((word_key(token.norm), token.norm) for token in tokenize(phrase) if token.is_word)
        for phrase in [concept.label, *concept.synonyms]:
            if concept.kind is Kind.SECTION:
                self.headings.add(phrase, concept)
            elif concept.kind is not Kind.GENERAL and not self._is_site_and_finding(phrase, concept):
                self.terms.add(phrase, Name(concept))
        for phrase in short:
            self.terms.add(phrase, Name(concept, short=True))

    def _is_site_and_finding(self, phrase: str, concept: Concept) -> bool:
        """A name like "renal cyst" is read in its parts, so that "hepatic and renal cysts" has both sites."""
        tokens = tokenize(phrase)
        parts = self.terms.find(tokens)
        if len(parts) < 2 or sum(part.last - part.first for part in parts) < len(tokens):
            return False
        named = [part.value.concept for part in parts]
        if concept.kind is Kind.CONTEXT:
            return any(part.kind is Kind.SITE for part in named) and concept.is_under(self["ultrasound examination"])
        return named[0].kind is Kind.SITE and concept in self._special.get(named[-1], ())


@cache
def vocabulary() -> Vocabulary:
    """The shipped ontology, read once. Of the reused module it needs nothing: our file names every term it reads."""
    files = (shipped("ontologies", "ultrasound", name) for name in ("ultrasound.ttl", "wording.ttl"))
    quads = (quad for file in files for quad in pyoxigraph.parse(path=file))
    return Vocabulary((str(quad.subject), str(quad.predicate), str(quad.object)) for quad in quads)
