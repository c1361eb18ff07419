"""The whole analysis, a batch of sentences at a time: read, validate, suggest."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from kg.domains.messaging.completeness import Verdict, verdicts
from kg.domains.messaging.corpus import Corpus, Example, examples_in
from kg.domains.messaging.ontology import Ontology, Sense
from kg.domains.messaging.reader import Reader
from kg.domains.messaging.results import Analysis, Gap, Statement
from kg.domains.messaging.segments import Segment, segments
from kg.shacl import Shapes
from kg.text.documents import Document

if TYPE_CHECKING:
    from kg.domains.messaging.expansion import Expander

BATCH = 500
"""How many sentences are parsed and validated together. It bounds the memory that the analysis takes."""
_RELATED = 5


@lru_cache(maxsize=4)
def _reader(ontology: Ontology) -> Reader:
    return Reader(ontology)


@lru_cache(maxsize=4)
def starter_examples(ontology: Ontology) -> list[Example]:
    """The examples in the corpus that comes with the ontology."""
    return learn(ontology, (Document("starter", text) for text in ontology.examples), "starter")


def learn(ontology: Ontology, documents: Iterable[Document], source: str = "corpus") -> list[Example]:
    """The examples in a corpus."""
    pieces = ((document.text, segment) for document in documents for segment in segments(document.text))
    found: dict[Example, None] = {}
    while batch := list(islice(pieces, BATCH)):
        found |= dict.fromkeys(examples_in(_reader(ontology).read(batch), source))
    return list(found)


class Analyser:
    """Analyses documents with one ontology, one set of shapes and one corpus."""

    def __init__(self, ontology: Ontology, shapes: Shapes, examples: list[Example]) -> None:
        self._ontology = ontology
        self._shapes = shapes
        self._reader = _reader(ontology)
        self._corpus = Corpus(ontology, examples)

    @cached_property
    def expander(self) -> Expander:
        from kg.domains.messaging.expansion import Expander

        return Expander(self._ontology, self._corpus.examples)

    def analyse(self, documents: Iterable[Document]) -> Iterator[Analysis]:
        """The analyses, in order. Short documents share a batch; a long one comes in a part for each batch."""
        waiting: deque[Document] = deque()

        def pieces() -> Iterator[tuple[str, Segment] | None]:
            for document in documents:
                waiting.append(document)
                yield from ((document.text, segment) for segment in segments(document.text))
                yield None  # the end of a document

        stream = pieces()
        while batch := list(islice(stream, BATCH)):
            statements: list[Statement] = []
            read = iter(self._checked([piece for piece in batch if piece]))
            for piece in batch:
                if piece:
                    statements.append(next(read))
                else:
                    yield Analysis(waiting.popleft(), tuple(statements))
                    statements = []
            if statements:
                yield Analysis(waiting[0], tuple(statements), continued=True)

    def _checked(self, batch: list[tuple[str, Segment]]) -> list[Statement]:
        statements = self._reader.read(batch)
        for number, verdict in verdicts(statements, self._shapes, self._ontology.graph).items():
            statements[number] = self._judged(statements[number], verdict)
        return statements

    def _judged(self, statement: Statement, verdict: Verdict) -> Statement:
        predicates = list(statement.predicates)
        for number, roles in verdict.missing.items():
            if sense := predicates[number].sense:
                gaps = tuple(self._gap(statement, sense, role) for role in sorted(roles))
                predicates[number] = replace(predicates[number], missing=gaps)
        return replace(statement, predicates=tuple(predicates), problems=tuple(verdict.problems))

    def _gap(self, statement: Statement, sense: Sense, name: str) -> Gap:
        role = sense.roles[name]
        suggestions = self._corpus.suggest(sense, name, statement.keywords)
        related = self.expander.related(role, tuple(suggestion.text for suggestion in suggestions))[:_RELATED]
        return Gap(name, role.name, role.question, suggestions, related)
