"""The targets of SHACL Core."""

from dataclasses import dataclass

from kg.shacl.data import DataGraph
from kg.shacl.delta import Delta
from kg.shacl.model import Target
from kg.shacl.names import Names
from kg.shacl.nodes import among, distinct
from kg.store.paths import Inverse, Path, evaluate
from kg.store.quads import Ids
from kg.store.terms import Term


@dataclass(eq=False)
class NodeTarget(Target):
    terms: tuple[Term, ...]

    def nodes(self, data: DataGraph) -> Ids:
        return data.intern(self.terms)

    def within(self, data: DataGraph, nodes: Ids) -> Ids:
        return nodes[among(nodes, data.known(self.terms))]

    def moved(self, delta: Delta) -> Ids:
        return delta.nothing

    def describe(self, names: Names) -> str:
        return names.several(self.terms)


@dataclass(eq=False)
class ClassTarget(Target):
    classes: tuple[Term]

    def nodes(self, data: DataGraph) -> Ids:
        return data.instances(*self.classes)

    def within(self, data: DataGraph, nodes: Ids) -> Ids:
        return nodes[data.has_class(nodes, *self.classes)]

    def moved(self, delta: Delta) -> Ids:
        return delta.reclassified(*self.classes)

    def describe(self, names: Names) -> str:
        return f"instances of {names.term(*self.classes)}"


@dataclass(eq=False)
class LinkTarget(Target):
    """`sh:targetSubjectsOf`, or `sh:targetObjectsOf` when `objects` is true."""

    predicate: Term
    objects: bool

    @property
    def path(self) -> Path:
        return Inverse(self.predicate) if self.objects else self.predicate

    def nodes(self, data: DataGraph) -> Ids:
        return distinct(evaluate(data.snapshot, self.path)["s"].to_numpy())

    def within(self, data: DataGraph, nodes: Ids) -> Ids:
        return distinct(data.batch(self.path, nodes).focus)

    def moved(self, delta: Delta) -> Ids:
        return delta.starts(self.path)

    def describe(self, names: Names) -> str:
        return f"{'objects' if self.objects else 'subjects'} of {names.term(self.predicate)}"
