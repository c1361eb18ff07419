"""Which nodes a change can reach."""

from collections import defaultdict

import polars as pl

from kg.shacl.data import DataGraph
from kg.shacl.nodes import NO_NODES, Batch, among, distinct, union
from kg.shacl.routes import can_use
from kg.store import paths
from kg.store.paths import Path
from kg.store.quads import Ids
from kg.store.terms import RDF, RDFS, Term


class Delta:
    """The triples in which two data graphs differ. Ids mean the same in both.

    Paths are walked backwards in the later graph alone. That is enough: on any route that the change makes or breaks,
    the part before the first changed triple is in both graphs.
    """

    nothing = NO_NODES

    def __init__(self, before: DataGraph, after: DataGraph, changed: pl.DataFrame) -> None:
        self.before, self.after = before, after
        subjects, predicates, objects = (changed[name].to_numpy() for name in "spo")
        after.preload(distinct(subjects))
        self._links: dict[Term, Batch] = defaultdict(lambda: Batch(NO_NODES, NO_NODES, NO_NODES))
        for predicate in distinct(predicates):
            rows = predicates == predicate
            self._links[after.terms.term(predicate)] = Batch(distinct(subjects[rows]), subjects[rows], objects[rows])
        self.predicates = frozenset(self._links)
        self._reclassified: dict[Term, Ids] = {}

    def touches(self, path: Path) -> bool:
        """Whether any step of a path can use a changed triple."""
        return any(can_use(path, predicate) for predicate in self.predicates)

    def starts(self, path: Path | None) -> Ids:
        """The nodes for which the values of a path can differ."""
        match path:
            case None:
                return NO_NODES
            case str():
                return self._links[path].nodes
            case paths.Inverse(str() as predicate):
                return distinct(self._links[predicate].values)
            case paths.Negated(excluded):
                return union(map(self.starts, self.predicates.difference(excluded)))
            case paths.Inverse(paths.Negated(excluded)):
                return union(self.starts(paths.Inverse(each)) for each in self.predicates.difference(excluded))
            case paths.Inverse(inner):
                return self.starts(paths.inverted(inner))
            case paths.Alternative(branches):
                return union(map(self.starts, branches))
            case paths.Sequence(steps):
                found = NO_NODES
                for step in reversed(steps):
                    found = union([self.starts(step), self.after.origins(step, found)])
                return found
            case paths.ZeroOrOne(inner):
                return self.starts(inner)
        return self.after.origins(paths.ZeroOrMore(path.path), self.starts(path.path))

    def reclassified(self, name: Term) -> Ids:
        """The nodes that can have become, or ceased to be, instances of a class."""
        if RDF.type not in self.predicates and RDFS.subClassOf not in self.predicates:
            return NO_NODES
        if name not in self._reclassified:
            types, now = self._links[RDF.type], self.after.subclasses(name)
            then = self.before.subclasses(name) if RDFS.subClassOf in self.predicates else now
            retyped = types.focus[among(types.values, now) | among(types.values, then)]
            shifted = NO_NODES if then is now else union([then[~among(then, now)], now[~among(now, then)]])
            self._reclassified[name] = union([retyped, self.after.origins(RDF.type, shifted)])
        return self._reclassified[name]
