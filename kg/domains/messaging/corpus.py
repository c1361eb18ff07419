"""Known requirements, and the fillers that the most similar of them suggest for a gap."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from kg.domains.messaging.ontology import OTHER, Concept, Ontology, Role, Sense, label_key
from kg.domains.messaging.results import Statement, Suggestion
from kg.domains.messaging.spelling import plural
from kg.store.terms import Term

MOST_SUGGESTIONS = 6
# A suggestion's score is the cosine of its most similar requirement, plus these.
_SAME_SENSE = 0.25
_OWN_CORPUS = 0.3
_PER_DOUBLING = 0.03  # of the number of requirements that use it


@dataclass(frozen=True, slots=True)
class Example:
    """A role that a known requirement fills."""

    sense: Sense
    role: str
    text: str
    head: str
    number: str
    concept: Concept | None
    sentence: str
    keywords: tuple[str, ...]
    source: str


def examples_in(statements: Iterable[Statement], source: str) -> Iterator[Example]:
    """The fillers worth suggesting: common nouns, in predications that are not ruled out."""
    for statement in statements:
        for predicate in statement.predicates:
            if predicate.sense is None or predicate.negated:
                continue
            for role, filler in predicate.arguments.items():
                if filler.reusable:
                    yield Example(
                        *(predicate.sense, role, filler.text, filler.head, filler.number, filler.concept),
                        *(statement.text, statement.keywords, source),
                    )


def _mid_sentence(example: Example) -> str:
    """A filler without the capital that it had for opening its sentence."""
    opened = example.sentence.startswith(example.text) and example.text.split()[0].istitle()
    return example.text[0].lower() + example.text[1:] if opened else example.text


class Corpus:
    """Examples by verb and role, ranked for a gap by TF-IDF cosine."""

    def __init__(self, ontology: Ontology, examples: Iterable[Example]) -> None:
        self._ontology = ontology
        self.examples = list(dict.fromkeys(examples))
        self._by_slot: dict[tuple[Term, str], list[Example]] = defaultdict(list)
        for example in self.examples:
            self._by_slot[example.sense.family, example.role].append(example)
        self._indexes: dict[tuple[Sense, str], _Index] = {}
        self._ranked = lru_cache(maxsize=4096)(self._rank)

    def suggest(self, sense: Sense, role: str, keywords: Iterable[str]) -> tuple[Suggestion, ...]:
        """The best fillers for a role, given the keywords of the requirement that lacks it."""
        if (sense, role) not in self._indexes:
            self._indexes[sense, role] = _Index(sense, self._candidates(sense, sense.roles[role]))
        return self._ranked(sense, role, frozenset(self._indexes[sense, role].postings.keys() & set(keywords)))

    def _candidates(self, sense: Sense, role: Role) -> list[Example]:
        """The examples that can fill the role in this sense, those of other verbs with the very same role included."""
        found = []
        for (family, argument), examples in self._by_slot.items():
            for example in examples if argument == role.argument else ():
                if family != sense.family and (theirs := example.sense.roles.get(argument)):
                    if theirs.term == role.term and role.never_filled_by and role.fits(example.concept):
                        found.append(example)
                elif role.fits(example.concept) or self._taught(example, sense, role):
                    found.append(example)
        return found

    @staticmethod
    def _taught(example: Example, sense: Sense, role: Role) -> bool:
        """Whether the user's corpus vouches for a filler that the ontology does not expect, and does not forbid."""
        forbidden = example.concept is not None and example.concept.among(role.never_filled_by)
        compatible = example.sense is sense or not (sense.cues and example.sense.cues)
        return example.source == "corpus" and compatible and not forbidden

    def _rank(self, sense: Sense, role: str, keywords: frozenset[str]) -> tuple[Suggestion, ...]:
        found: dict[tuple[str, str], Suggestion] = {}
        for example, score in self._indexes[sense, role].best(keywords):
            kind = example.concept.type if example.concept else OTHER
            suggestion = Suggestion(
                _mid_sentence(example), kind, example.number, round(score, 3), example.source, example.sentence
            )
            found.setdefault((label_key(example.head), example.number), suggestion)
            if len(found) == MOST_SUGGESTIONS:
                return tuple(found.values())
        for head, suggestion in self._from_ontology(sense.roles[role]):
            found.setdefault((head, suggestion.number), suggestion)
        return tuple(found.values())[:MOST_SUGGESTIONS]

    def _from_ontology(self, role: Role) -> Iterator[tuple[str, Suggestion]]:
        """The classes that fill the role and their subclasses, as one and as several."""
        fitting = [concept for concept in self._ontology.concepts.values() if role.fits(concept)]
        for concept in sorted(fitting, key=lambda concept: concept.term not in role.filled_by):
            label = concept.label
            head = label_key(label.split()[-1])
            one = ("an " if label[0] in "aeio" else "a ") + label
            yield head, Suggestion(one, concept.type, "collective" if concept.collective else "singular", 0, "ontology")
            yield (
                head,
                Suggestion(
                    "multiple " + ("people" if label == "person" else plural(label)),
                    concept.type,
                    "plural",
                    0,
                    "ontology",
                ),
            )


class _Index:
    """The examples of one role, by keyword."""

    def __init__(self, sense: Sense, examples: list[Example]) -> None:
        self._examples = examples
        rows: dict[str, list[int]] = defaultdict(list)
        uses: dict[str, int] = defaultdict(int)
        for row, example in enumerate(examples):
            uses[example.text.lower()] += 1
            for keyword in example.keywords:
                rows[keyword].append(row)
        self.postings = {keyword: np.array(found) for keyword, found in rows.items()}
        self._squares = {keyword: math.log(1 + len(examples) / len(found)) ** 2 for keyword, found in rows.items()}
        self._norms = np.sqrt([sum(map(self._squares.__getitem__, example.keywords)) or 1.0 for example in examples])
        self._priors = np.array(
            [
                _SAME_SENSE * (example.sense is sense)
                + _OWN_CORPUS * (example.source == "corpus")
                + _PER_DOUBLING * math.log2(uses[example.text.lower()])
                for example in examples
            ]
        )

    def best(self, keywords: frozenset[str]) -> Iterator[tuple[Example, float]]:
        """Every example with its score, best first."""
        products = np.zeros(len(self._examples))
        for keyword in sorted(keywords):
            products[self.postings[keyword]] += self._squares[keyword]
        norm = math.sqrt(math.fsum(self._squares[keyword] for keyword in keywords)) or 1.0
        scores = products / (self._norms * norm) + self._priors
        return ((self._examples[row], float(scores[row])) for row in np.argsort(-scores, kind="stable"))
