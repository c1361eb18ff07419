"""The data graph, as constraints ask about it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from kg.shacl.nodes import NO_NODES, Batch, Mask, among, as_ids, distinct, union
from kg.store import paths
from kg.store.dictionary import Dictionary
from kg.store.paths import Path
from kg.store.quads import Ids
from kg.store.snapshot import Snapshot
from kg.store.terms import RDF, RDFS, Term

TERM = pl.col("term")
_FEW = 200
_MANY = 2000  # for more nodes than this, listing a class's instances beats looking up each node's classes


class _Around(NamedTuple):
    """The triples that start at some nodes, walked in one direction."""

    nodes: Ids
    starts: Ids
    predicates: Ids
    ends: Ids

    @classmethod
    def of(cls, nodes: Ids, triples: pl.DataFrame, order: str) -> _Around:
        return cls(nodes, *(triples[name].to_numpy() for name in order))


class DataGraph:
    """A snapshot, with ids for the terms that only shapes mention and the class hierarchy at hand."""

    def __init__(self, snapshot: Snapshot, classes: Iterable[Term] = ()) -> None:
        """`classes` are those that may be asked about; their subclasses are found in one pass."""
        self.snapshot = snapshot
        self.selected: dict[object, list[Term]] = {}
        """What each SPARQL target has selected."""
        self._numbering = [snapshot.terms]
        self._classes = tuple(classes)
        self._types = Batch(NO_NODES, NO_NODES, NO_NODES)
        self._outgoing: _Around | None = None
        self._incoming: _Around | None = None
        self._instances: dict[Term, Ids] = {}

    @property
    def terms(self) -> Dictionary:
        return self._numbering[0]

    def earlier(self, snapshot: Snapshot) -> DataGraph:
        """A snapshot whose dictionary this one's extends. The two go on numbering terms together."""
        other = DataGraph(snapshot, self._classes)
        other._numbering = self._numbering
        return other

    def known(self, terms: Iterable[Term]) -> Ids:
        """The set of the terms that have an id."""
        return distinct(as_ids(id for id in self._ids(list(terms)) if id is not None))

    def _ids(self, terms: Sequence[Term]) -> list[int | None]:
        return list(map(self.terms.id, terms)) if len(terms) <= _FEW else self.terms.ids(terms).to_list()

    def preload(self, nodes: Ids) -> None:
        """Fetch the neighbourhood of a few nodes at once, as asking for each property in turn costs more."""
        if 0 < len(nodes) <= _FEW:
            ids = pl.Series(nodes).set_sorted()
            self._outgoing = _Around.of(nodes, self.snapshot.triples(s=ids), "spo")
            self._incoming = _Around.of(nodes, self.snapshot.triples(o=ids), "ops")
            if len(near := union([nodes, self._outgoing.ends])) <= _MANY:
                self._types = self.batch(RDF.type, near)

    def intern(self, terms: Iterable[Term]) -> Ids:
        """The set of the terms, numbering those that the data lacks."""
        wanted = list(terms)
        self._numbering[0] = self.terms.extended(wanted)
        return self.known(wanted)

    def decode(self, nodes: Ids) -> pl.Series:
        return self.terms.decode(pl.Series("term", nodes))

    def batch(self, path: Path | None, nodes: Ids) -> Batch:
        """A set of nodes with the values that a path gives them; without a path each node is its own value."""
        if path is None or len(nodes) == 0:
            return Batch(nodes, nodes, nodes)
        predicate, around = (path.path, self._incoming) if isinstance(path, paths.Inverse) else (path, self._outgoing)
        if around and isinstance(predicate, str) and among(nodes, around.nodes).all():
            rows = (around.predicates == self.terms.id(predicate)) & among(around.starts, nodes)
            return Batch(nodes, around.starts[rows], around.ends[rows])
        pairs = paths.evaluate(self.snapshot, path, pl.Series(nodes).set_sorted())
        return Batch(nodes, pairs["s"].to_numpy(), pairs["o"].to_numpy())

    def origins(self, path: Path | None, nodes: Ids) -> Ids:
        """The set of nodes from which a path leads to any of `nodes`."""
        return self.reach(path and paths.inverted(path), nodes) if len(nodes) else nodes

    def reach(self, path: Path | None, nodes: Ids) -> Ids:
        """The set of nodes to which a path leads from any of `nodes`, without pairing each start with each end."""
        match path:
            case paths.Sequence(steps):
                for step in steps:
                    nodes = self.reach(step, nodes)
                return nodes
            case paths.OneOrMore(step):
                return self.reach(paths.ZeroOrMore(step), self.reach(step, nodes))
            case paths.ZeroOrMore(step):
                seen, frontier = set(nodes.tolist()), nodes
                while len(frontier):
                    frontier = as_ids(sorted(set(self.reach(step, frontier).tolist()) - seen))
                    seen.update(frontier.tolist())
                return distinct(as_ids(seen))
        return distinct(self.batch(path, nodes).values)

    def test(self, nodes: Ids, accepts: pl.Expr | Callable[[pl.Series], pl.Series]) -> Mask:
        """For each node, whether its term passes a test, given on `TERM` or as a function. Each is tested once."""
        if len(nodes) == 0:
            return among(nodes, NO_NODES)
        unique = distinct(nodes)
        terms = self.decode(unique)
        verdicts = terms.to_frame().select(accepts).to_series() if isinstance(accepts, pl.Expr) else accepts(terms)
        return ~among(nodes, unique[~verdicts.fill_null(False).to_numpy()])

    def subclasses(self, name: Term) -> Ids:
        """A class and everything under it."""
        return self._hierarchy.get(name, NO_NODES)

    def instances(self, name: Term) -> Ids:
        """Every SHACL instance of a class."""
        if name not in self._instances:
            members, classes = self._members, self.subclasses(name)
            spans = zip(members.focus.searchsorted(classes), members.focus.searchsorted(classes, "right"), strict=True)
            self._instances[name] = union(members.values[start:end] for start, end in spans if start < end)
        return self._instances[name]

    def has_class(self, nodes: Ids, name: Term) -> Mask:
        """For each node, whether it is a SHACL instance of a class."""
        if len(nodes) > _MANY or name in self._instances:
            return among(nodes, self.instances(name))
        types = self._types
        if not among(nodes, types.nodes).all():  # the last answer is kept, as `sh:or` and targets ask repeatedly
            types = self._types = self.batch(RDF.type, distinct(nodes))
        return among(nodes, distinct(types.focus[among(types.values, self.subclasses(name))]))

    @cached_property
    def _members(self) -> Batch:
        """Every class with its stated instances, in order."""
        pairs = self.snapshot.pairs(RDF.type)
        keys = (pairs["o"].to_numpy().astype(np.uint64) << np.uint64(32)) | pairs["s"].to_numpy()
        keys.sort()
        classes = (keys >> np.uint64(32)).astype(np.uint32)
        return Batch(distinct(classes), classes, keys.astype(np.uint32))

    @cached_property
    def _hierarchy(self) -> dict[Term, Ids]:
        ids = self._ids(self._classes)
        roots = NO_NODES if self.terms.id(RDFS.subClassOf) is None else self.known(self._classes)
        below = self.batch(paths.OneOrMore(paths.Inverse(RDFS.subClassOf)), roots)
        found: dict[int, list[int]] = defaultdict(list)
        for parent, child in zip(below.focus.tolist(), below.values.tolist(), strict=True):
            found[parent].append(child)
        pairs = zip(self._classes, ids, strict=True)
        return {name: distinct(as_ids([id, *found[id]])) for name, id in pairs if id is not None}
