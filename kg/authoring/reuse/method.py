"""The reuse method end to end: choose the sources, map the terms, heed the expert, build the module."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from kg.authoring.library.shelf import Shelf
from kg.authoring.reuse.bioportal import BioPortal
from kg.authoring.reuse.decisions import Judge
from kg.authoring.reuse.hierarchy import climb
from kg.authoring.reuse.mapping import Decision, Mapped, coverage_alone, map_terms
from kg.authoring.reuse.matches import find_matches, term_table
from kg.authoring.reuse.module import Annotations, Module, Triple, assemble, described
from kg.authoring.reuse.recommend import Criteria, Recommender
from kg.authoring.reuse.remote import Borrowed
from kg.authoring.reuse.review import for_review
from kg.errors import InputError
from kg.store.columns import quad_frame
from kg.store.prefixes import Prefixes
from kg.store.terms import OBO_IN_OWL, OWL, RDF, RDFS, literal


@dataclass(frozen=True)
class Coverage:
    """How the module, or one source alone, matches the terms that are not skipped.

    `decided` counts the terms for which an expert chose or made a class. `classes` is None for a remote source.
    """

    name: str
    ontology: str
    classes: int | None
    label: int
    synonym: int
    partial: int
    decided: int
    none: int

    @classmethod
    def of(cls, name: str, ontology: str, classes: int | None, counts: Counter[str], terms: int) -> Coverage:
        kinds = (counts["label"], counts["synonym"], counts["partial"], counts["chosen"] + counts["new"])
        return cls(name, ontology, classes, *kinds, none=terms - sum(kinds))

    @property
    def covered(self) -> int:
        return self.label + self.synonym + self.partial + self.decided

    @property
    def share(self) -> float:
        return round(self.covered / max(self.covered + self.none, 1), 4)

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "covered": self.covered, "share": self.share}


@dataclass(frozen=True)
class Reuse:
    """`sources` is in rank order. `merged` maps ancestors from later sources to the classes that stand in for them."""

    module: Module
    terms: tuple[Mapped, ...] = field(repr=False)
    coverage: Coverage
    sources: tuple[Coverage, ...]
    merged: dict[str, str] = field(repr=False)

    @property
    def review(self) -> list[Mapped]:
        """The terms that need a decision, most doubtful first, and then those that have one."""
        return for_review(self.terms)

    def to_json(self) -> dict[str, Any]:
        return {
            "module": self.module.to_json(),
            "coverage": self.coverage.to_json(),
            "sources": [one.to_json() for one in self.sources],
            "terms": [one.to_json() for one in self.terms],
            "merged": self.merged,
        }


class Search:
    """A list of terms, looked up in the library and perhaps at BioPortal. `named` limits and orders the sources."""

    def __init__(
        self, shelf: Shelf, terms: Sequence[str], named: Sequence[str] = (), portal: BioPortal | None = None
    ) -> None:
        self.terms = term_table(terms)
        self._borrowed = Borrowed(portal, shelf, self.terms, named) if portal else None
        self.shelf = self._borrowed.shelf() if self._borrowed else shelf
        if not self.shelf.holdings and not portal:
            raise InputError("the library is empty; fill it with `kg onto add`, or give ontologies with --data")
        self._named = list(dict.fromkeys(self.shelf.find(name) for name in named))
        self.matches = find_matches(self.shelf, self.terms)
        if self._named:
            self.matches = self.matches.filter(pl.col("g").is_in(self._named))

    def recommender(self, criteria: Criteria | None = None) -> Recommender:
        stated = self._borrowed.scores(self.shelf) if self._borrowed else None
        return Recommender(self.shelf, self.matches, criteria, stated)

    def reuse(
        self,
        decisions: Iterable[Decision],
        *,
        top: int | None,
        iri: str,
        annotations: Annotations,
        prefixes: Prefixes,
    ) -> Reuse:
        shelf, sources = self.shelf, (self._named or self.recommender().ranking())[:top]
        namespace = iri if iri.endswith(("#", "/")) else f"{iri}#"
        mapped = map_terms(shelf, self.terms, self.matches, sources)
        decisions = list(decisions)
        if self._borrowed:
            shelf = self._borrowed.with_choices(decisions, prefixes)
        mapped = Judge(shelf, sources, prefixes, namespace).apply(mapped, decisions)
        reused = [concept for one in mapped for concept in one.concepts if concept.source]
        if self._borrowed:
            shelf = self._borrowed.with_ancestors(concept.iri for concept in reused)
        # An expert may choose a class from any ontology of the library.
        drawn_on = list(dict.fromkeys([*sources, *map(shelf.find, dict.fromkeys(one.source for one in reused))]))
        seeds = shelf.snapshot.terms.ids([f"<{concept.iri}>" for concept in reused])
        hierarchy = climb(shelf, seeds, drawn_on, merge=True)
        quads = pl.concat([described(shelf, hierarchy, annotations), quad_frame(_decided_triples(mapped))])
        module = assemble(shelf, quads, hierarchy.homes, drawn_on, iri, prefixes)
        kept = [number for number, one in enumerate(mapped) if one.match != "skipped"]
        coverage = Coverage.of("module", iri, module.classes, Counter(one.match for one in mapped), len(kept))
        term = shelf.snapshot.terms.term
        merged = {term(old)[1:-1]: term(new)[1:-1] for old, new in hierarchy.merged.items()}
        return Reuse(module, tuple(mapped), coverage, self._alone(sources, kept), dict(sorted(merged.items())))

    def _alone(self, sources: Sequence[int], kept: list[int]) -> tuple[Coverage, ...]:
        alone = coverage_alone(self.matches.filter(pl.col("term").is_in(kept)))
        remote = self._borrowed.scores(self.shelf) if self._borrowed else {}
        sizes = dict(self.shelf.classes["g"].value_counts().rows())
        records = ((id, self.shelf.holdings[id]) for id in sources)
        return tuple(
            Coverage.of(
                one.name, one.iri, None if id in remote else sizes.get(id, 0), alone.get(id, Counter()), len(kept)
            )
            for id, one in records
        )


def _decided_triples(mapped: Iterable[Mapped]) -> Iterator[Triple]:
    """The expert's new classes, and each term as a synonym of the one class that was chosen for it."""
    for one in mapped:
        classes = [f"<{concept.iri}>" for concept in one.concepts]
        if one.match == "new":
            yield classes[0], RDF.type, OWL.Class
            yield classes[0], RDFS.label, literal(one.term)
            yield from ((classes[0], RDFS.subClassOf, parent) for parent in classes[1:])
        elif one.match == "chosen" and len(classes) == 1 and one.term.lower() != one.concepts[0].label.lower():
            yield classes[0], OBO_IN_OWL.hasExactSynonym, literal(one.term)
