"""Scoring links against a document's own gold mentions."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from kg.errors import InputError
from kg.link.given import gold_mentions
from kg.link.results import LinkedDocument
from kg.text.measures import Counts, f1_interval


@dataclass(frozen=True, slots=True)
class Scores:
    """Micro-averaged scores. A link is right if its span and IRI both are."""

    per_document: tuple[Counts, ...]
    spans: Counts
    """The same for spans alone."""
    accuracy: float
    """The share of gold mentions that got their IRI, or were rightly left unknown."""

    @property
    def links(self) -> Counts:
        return sum(self.per_document, Counts())

    def to_json(self) -> dict[str, Any]:
        links = self.links
        figures = {"precision": links.precision, "recall": links.recall, "f1": links.f1}
        figures |= {"accuracy": self.accuracy, "span_f1": self.spans.f1}
        return {
            "documents": len(self.per_document),
            "gold": links.correct + links.missed,
            "found": links.correct + links.spurious,
            **{name: round(value, 4) for name, value in figures.items()},
            "f1_interval": [round(end, 4) for end in f1_interval(self.per_document)],
        }

    def __str__(self) -> str:
        links = self.links
        return (
            f"precision {links.precision:.3f}, recall {links.recall:.3f}, F1 {links.f1:.3f}, "
            f"accuracy {self.accuracy:.3f} on {links.correct + links.missed:,} gold links"
        )


class Scorer:
    """Adds up documents as they stream by."""

    def __init__(self) -> None:
        self._links: list[Counts] = []
        self._spans = Counts()
        self._right = self._gold = 0

    @property
    def has_gold(self) -> bool:
        return any(counts.correct + counts.missed for counts in self._links)

    def add(self, linked: LinkedDocument) -> None:
        gold = set(gold_mentions(linked.document))
        wanted = {tuple(mention) for mention in gold if mention.iri}
        found = {(mention.start, mention.end, mention.iri) for mention in linked if mention.iri}
        spans = {link[:2] for link in found}
        self._links.append(Counts.of(wanted, found))
        self._spans += Counts.of({link[:2] for link in wanted}, spans)
        self._right += len(wanted & found) + sum(not iri and (start, end) not in spans for start, end, iri in gold)
        self._gold += len(gold)

    def scores(self) -> Scores:
        if not self.has_gold:
            raise InputError('nothing to score against: no document has "mentions" with "start", "end" and "iri"')
        return Scores(tuple(self._links), self._spans, self._right / self._gold)


def score(results: Iterable[LinkedDocument]) -> Scores:
    scorer = Scorer()
    for linked in results:
        scorer.add(linked)
    return scorer.scores()
