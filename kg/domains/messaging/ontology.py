"""A domain's concepts, senses, roles and vague words, read from its RDF into plain values."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from kg.store.snapshot import Snapshot
from kg.store.terms import RDF, RDFS, SKOS, Namespace, Term, language, lexical, local_name, to_python

MSG = Namespace("https://w3id.org/ontoloom/messaging#")
OTHER = "other"
"""The semantic type of whatever the ontology does not know."""


class Position(StrEnum):
    """Where in a clause a role stands."""

    SUBJECT = "Subject"
    OBJECT = "Object"
    INDIRECT_OBJECT = "IndirectObject"
    INTRANSITIVE_SUBJECT = "IntransitiveSubject"
    CLAUSE = "Clause"


@dataclass(frozen=True, slots=True, eq=False)
class Concept:
    """A class of the ontology. `lineage` is the class and those above it, nearest first."""

    term: Term
    label: str
    lineage: tuple[Term, ...]
    type: str
    collective: bool

    def among(self, classes: frozenset[Term]) -> bool:
        """Whether this is one of the classes, or lies under one."""
        return not classes.isdisjoint(self.lineage)


@dataclass(frozen=True, slots=True, eq=False)
class Role:
    """A place in a sense, how it is marked in a clause, and what can fill it."""

    term: Term
    argument: str
    name: str
    question: str
    required: bool
    positions: frozenset[Position]
    prepositions: tuple[str, ...]
    filled_by: frozenset[Term]
    never_filled_by: frozenset[Term]
    implied_by: frozenset[str]

    def fits(self, concept: Concept | None) -> bool:
        """Whether the concept is known to be a usual filler."""
        return concept is not None and concept.among(self.filled_by) and not concept.among(self.never_filled_by)


@dataclass(frozen=True, slots=True, eq=False)
class Sense:
    """One meaning of a verb. `family` is the most general sense that it refines, or itself."""

    term: Term
    name: str
    family: Term
    roles: dict[str, Role]
    cues: frozenset[Term]

    def role_at(self, position: Position) -> Role | None:
        return next((role for role in self.roles.values() if position in role.positions), None)


@dataclass(frozen=True, slots=True)
class Quantity:
    """What a vague word means when said of certain classes or senses. Without an interval it is only flagged."""

    term: Term
    about: frozenset[Term]
    low: float | None
    high: float | None
    unit: str | None


def label_key(text: str) -> str:
    """The form under which a label is looked up, so that E-Mail and email meet."""
    return text.lower().replace("-", "")


@dataclass(slots=True, eq=False)
class Ontology:
    """Everything that the analysis knows of its domains."""

    graph: Snapshot
    concepts: dict[Term, Concept] = field(default_factory=dict)
    nouns: dict[str, Concept] = field(default_factory=dict)
    verbs: dict[str, list[Sense]] = field(default_factory=dict)
    quantities: dict[str, list[Quantity]] = field(default_factory=dict)
    priorities: dict[str, str] = field(default_factory=dict)
    examples: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, graph: Snapshot) -> Ontology:
        """Read a graph that describes domains in the vocabulary of `ontologies/messaging/requirements.ttl`."""
        facts, ontology = _Facts(graph), cls(graph)
        for term in facts.classes():
            concept = ontology.concepts[term] = facts.concept(term)
            for label in facts.texts(term, RDFS.label, SKOS.prefLabel, SKOS.altLabel, SKOS.hiddenLabel):
                ontology.nouns.setdefault(label_key(label), concept)
        for term in facts.instances(MSG.Sense):
            sense = facts.sense(term)
            for verb in {verb for above in facts.lineage(term, MSG.refines) for verb in facts.texts(above, MSG.verb)}:
                ontology.verbs.setdefault(verb.lower(), []).append(sense)
        for term in facts.instances(MSG.VagueQuantity):
            for word in facts.texts(term, MSG.word):
                ontology.quantities.setdefault(word.lower(), []).append(facts.quantity(term))
        for term in facts.instances(MSG.Priority):
            ontology.priorities |= dict.fromkeys(facts.texts(term, MSG.word), facts.label(term))
        ontology.examples = [text for term in facts.instances(MSG.Corpus) for text in facts.texts(term, MSG.sentence)]
        return ontology

    def concept_of(self, modifiers: Sequence[str], noun: str) -> Concept | None:
        """The concept that a noun names, singular or plural, with as many of the words before it as a label has."""
        noun = label_key(noun)
        singulars = [noun]
        if noun.endswith("s"):
            singulars += [noun[:-1], noun.removesuffix("es"), noun.removesuffix("ies") + "y"]
        for first in range(len(modifiers) + 1):
            opening = "".join(label_key(word) + " " for word in modifiers[first:])
            for singular in singulars:
                if concept := self.nouns.get(opening + singular):
                    return concept
        return None


class _Facts:
    """A small graph by subject and predicate. The user's own terms come before the shipped ones."""

    def __init__(self, graph: Snapshot) -> None:
        self._values: dict[tuple[Term, Term], list[Term]] = defaultdict(list)
        for s, p, o in sorted(graph.decode(graph.triples()).iter_rows(), key=lambda row: (row[0] in MSG, row)):
            self._values[s, p].append(o)

    def values(self, subject: Term, *predicates: Term) -> list[Term]:
        return [value for predicate in predicates for value in self._values.get((subject, predicate), ())]

    def texts(self, subject: Term, *predicates: Term) -> list[str]:
        """The values in English or without a language."""
        return [lexical(v) for v in self.values(subject, *predicates) if (language(v) or "en").split("-")[0] == "en"]

    def flag(self, subject: Term, predicate: Term) -> bool:
        return any(to_python(value) is True for value in self.values(subject, predicate))

    def label(self, subject: Term) -> str:
        return next(iter(self.texts(subject, SKOS.prefLabel, RDFS.label)), local_name(subject))

    def instances(self, kind: Term) -> list[Term]:
        return [s for (s, p), objects in self._values.items() if p == RDF.type and kind in objects]

    def classes(self) -> Iterable[Term]:
        """The classes of the domains: those that have a semantic type, fill a role, or are linked to such a class."""
        found: dict[Term, None] = {}
        for (subject, predicate), objects in self._values.items():
            if predicate in (MSG.filledBy, MSG.neverFilledBy, MSG.cue, MSG.about):
                found |= dict.fromkeys(term for term in objects if MSG.Sense not in self.values(term, RDF.type))
            elif predicate in (MSG.semanticType, RDFS.subClassOf) and MSG.Predication not in objects:
                found[subject] = None
        return sorted((term for term in found if term.startswith("<")), key=lambda term: (term in MSG, term))

    def lineage(self, start: Term, upwards: Term) -> list[Term]:
        found = [start]
        for term in found:
            found += [above for above in self.values(term, upwards) if above not in found and above.startswith("<")]
        return found

    def concept(self, term: Term) -> Concept:
        lineage = self.lineage(term, RDFS.subClassOf)
        types = [name for above in lineage for name in self.texts(above, MSG.semanticType)]
        collective = any(self.flag(above, MSG.collective) for above in lineage)
        return Concept(term, self.label(term), tuple(lineage), types[0] if types else OTHER, collective)

    def role(self, term: Term) -> Role:
        name = self.label(term)
        return Role(
            term=term,
            argument=local_name(self.values(term, MSG.argument)[0]),
            name=name,
            question=next(iter(self.texts(term, MSG.question)), f"What is the {name}?"),
            required=self.flag(term, MSG.required),
            positions=frozenset(Position(local_name(value)) for value in self.values(term, MSG.position)),
            prepositions=tuple(self.texts(term, MSG.preposition, MSG.otherPreposition)),
            filled_by=frozenset(self.values(term, MSG.filledBy)),
            never_filled_by=frozenset(self.values(term, MSG.neverFilledBy)),
            implied_by=frozenset(self.texts(term, MSG.impliedBy)),
        )

    def sense(self, term: Term) -> Sense:
        lineage = self.lineage(term, MSG.refines)
        roles = [self.role(role) for above in reversed(lineage) for role in self.values(above, MSG.role)]
        name = next(iter(self.texts(term, SKOS.notation)), local_name(term))
        by_argument = {role.argument: role for role in sorted(roles, key=lambda role: role.argument)}
        return Sense(term, name, lineage[-1], by_argument, frozenset(self.values(term, MSG.cue)))

    def quantity(self, term: Term) -> Quantity:
        low, high = (next(map(_number, self.values(term, end)), None) for end in (MSG.low, MSG.high))
        unit = next(iter(self.texts(term, MSG.unit)), None)
        return Quantity(term, frozenset(self.values(term, MSG.about)), low, high, unit)


def _number(term: Term) -> float:
    value = float(lexical(term))
    return int(value) if value.is_integer() else value
