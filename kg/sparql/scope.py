"""The RDF dataset that a query runs on: which graphs of a snapshot make the default graph, and which are named."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from kg.sparql.tree import Dataset
from kg.store.dictionary import UNNAMED_ID
from kg.store.quads import FEW
from kg.store.snapshot import Selector, Snapshot
from kg.store.terms import INFERRED, SYSTEM, UNNAMED, Term

_TRIPLES = dict.fromkeys("spo", pl.String)


@dataclass(frozen=True, eq=False)
class Scope:
    """A dataset clause wins; without one, the default graph is every visible graph, or only the unnamed one."""

    snapshot: Snapshot
    dataset: Dataset | None = None
    union: bool = True

    @cached_property
    def default(self) -> Snapshot:
        """The graphs whose set union is the default graph where there is no dataset clause."""
        return self.snapshot.visible() if self.union else self.snapshot.only([UNNAMED, INFERRED])

    def match(self, s: Selector = None, p: Selector = None, o: Selector = None) -> pl.DataFrame:
        """The id frame of the matching quads, in the graphs that make up the default graph."""
        if self.dataset is None:
            return self.default.match(s, p, o)
        return self.snapshot.match(s, p, o, self.snapshot.terms.ids(self.dataset.default))

    def described(self, subjects: list[Term]) -> pl.DataFrame:
        """The distinct triples of some subjects in the default graph, as sorted terms."""
        terms = self.snapshot.terms
        if len(subjects) == 1 and self.dataset is None and (id := terms.id(subjects[0])):
            predicates, objects = self.default.about(id)
            if 0 < len(objects) <= FEW:
                pairs = sorted(zip(*(map(terms.all.item, ids.tolist()) for ids in (predicates, objects)), strict=True))
                return pl.DataFrame([(subjects[0], *pair) for pair in pairs], _TRIPLES, orient="row")
        found = self.match(s=terms.ids(subjects).drop_nulls()).drop("g").unique()
        return self.snapshot.decode(found).sort("s", "p", "o")

    def match_named(
        self, s: Selector = None, p: Selector = None, o: Selector = None, g: Selector = None
    ) -> pl.DataFrame:
        """The id frame of the matching quads of named graphs."""
        if g is None and self.dataset is not None:
            g = self.snapshot.terms.ids(self.dataset.named)
        quads = self.snapshot.match(s, p, o, g)
        return quads.filter(quads["g"] != UNNAMED_ID)

    @cached_property
    def graph_names(self) -> list[Term]:
        """The named graphs that hold a triple."""
        if self.dataset is not None:
            return [name for name in dict.fromkeys(self.dataset.named) if self.has_graph(name)]
        return self._names(self.snapshot.graphs().keys() - {UNNAMED_ID})

    @cached_property
    def aside(self) -> frozenset[Term]:
        """The named graphs that a query sees only by writing their names. The library's ontologies are not such."""
        names = self._names(set(self.snapshot.aside)) if self.dataset is None and self.snapshot.aside else ()
        return frozenset(name for name in names if name in SYSTEM)

    def has_graph(self, name: Term) -> bool:
        is_listed = self.dataset is None or name in self.dataset.named
        return is_listed and self.snapshot.terms.id(name) in self.snapshot.graphs()

    def has_node(self, term: Term) -> bool:
        """Whether a term is a subject or an object in the default graph."""
        return bool(self.match(s=term).height or self.match(o=term).height)

    @property
    def repeats_triples(self) -> bool:
        """Whether two of the graphs of the dataset clause's default graph share a triple."""
        if self.dataset is None or len(set(self.dataset.default)) < 2:
            return False
        return self.snapshot.cached(
            ("repeats", self.dataset.default), lambda: self.match().drop("g").is_duplicated().any()
        )

    def _names(self, ids: set[int]) -> list[Term]:
        return self.snapshot.terms.decode(pl.Series(sorted(ids), dtype=pl.UInt32)).to_list()
