"""Shapes, and what every target and constraint must be able to say."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from kg.errors import InputError
from kg.shacl.components import components
from kg.store.terms import SH, Term

if TYPE_CHECKING:
    import polars as pl

    from kg.shacl.data import DataGraph
    from kg.shacl.delta import Delta
    from kg.shacl.graph import ShapesGraph
    from kg.shacl.names import Names
    from kg.shacl.nodes import Batch, Counts
    from kg.store.paths import Path
    from kg.store.quads import Ids


class ShapeError(InputError):
    """A shape that is ill-formed."""


class ForeignFeatureError(Exception):
    """A well-formed feature that only pySHACL evaluates. The message names it."""


class Context(Protocol):
    """What a constraint may ask while it is checked."""

    data: DataGraph
    shapes: Shapes

    def failing(self, shape: Term, nodes: Ids) -> Ids:
        """Those of a set of nodes that do not conform to a shape."""


@dataclass(frozen=True, eq=False)
class Failures:
    """The results of one constraint, a row each: the focus node and, where the component reports one, the value.

    `details` holds terms that differ from row to row: any of `value`, `path` and `messages` (a list of literals).
    `excess` says by how many values each result misses a count, so that the guard can tell when it gets worse.
    """

    focus: Ids
    values: Ids | None = None
    details: pl.DataFrame | None = None
    excess: Counts | None = None

    @classmethod
    def of_count(cls, nodes: Ids, counts: Counts, limit: int, *, is_minimum: bool) -> Failures:
        """The nodes whose count is on the wrong side of a limit."""
        limit = min(limit, 2**62)
        excess = limit - counts if is_minimum else counts - limit
        wrong = excess > 0
        return cls(nodes[wrong], excess=excess[wrong])


class Constraint(ABC):
    """One constraint of a shape, checked for a whole batch of focus nodes at once."""

    component: Term
    source: Term | None = None
    """The node that the W3C report gives as `sh:sourceConstraint`."""
    messages: tuple[Term, ...] = ()
    shapes: tuple[Term, ...] = ()
    """The shapes that values are tested against."""
    classes: tuple[Term, ...] = ()
    reads: tuple[Path, ...] = ()
    """The paths that it walks, besides its shape's own and those that lead to classes."""

    @property
    def identity(self) -> Hashable:
        """What tells apart the constraints that one shape has of one component."""
        return self.shapes, self.classes, self.reads

    @abstractmethod
    def check(self, context: Context, batch: Batch) -> Failures: ...

    @abstractmethod
    def describe(self, names: Names) -> str:
        """What the constraint demands, worded to follow "Expected"."""

    def affected(self, delta: Delta, path: Path | None) -> Ids | None:
        """The focus nodes whose results a change can alter, besides by changing their values; None for any."""
        return delta.nothing


class Target(ABC):
    """One way in which a shape selects its focus nodes."""

    classes: tuple[Term, ...] = ()

    @abstractmethod
    def nodes(self, data: DataGraph) -> Ids: ...

    @abstractmethod
    def within(self, data: DataGraph, nodes: Ids) -> Ids:
        """Those of a set of nodes that the target selects, without finding all the others."""

    @abstractmethod
    def moved(self, delta: Delta) -> Ids:
        """The nodes that a change can bring into the target or take out of it."""

    @abstractmethod
    def describe(self, names: Names) -> str: ...


@dataclass(frozen=True, eq=False)
class Shape:
    """A node shape, or with a `path` a property shape. A deactivated shape has no targets and no constraints."""

    node: Term
    path: Path | None = None
    path_node: Term | None = None
    targets: tuple[Target, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    severity: Term = SH.Violation
    messages: tuple[Term, ...] = ()
    rules: tuple[Term, ...] = ()
    foreign: str | None = None
    """A feature of this shape that only pySHACL evaluates."""

    @cached_property
    def references(self) -> tuple[Term, ...]:
        return tuple(dict.fromkeys(shape for constraint in self.constraints for shape in constraint.shapes))

    @cached_property
    def properties(self) -> tuple[Term, ...]:
        """The values of `sh:property`, whose results are reported as they are."""
        return tuple(each.shapes[0] for each in self.constraints if each.component == SH.PropertyConstraintComponent)


@dataclass(frozen=True)
class Skipped:
    """An ill-formed shape that was left out, and what is wrong with it."""

    shape: str
    reason: str

    def __str__(self) -> str:
        return f"{self.shape}: {self.reason}"


@dataclass(frozen=True, eq=False)
class Shapes:
    """A shapes graph that has been read and checked. It is immutable, and serves any number of validations."""

    graph: ShapesGraph
    by_node: Mapping[Term, Shape]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()
    ill_formed: frozenset[Term] = frozenset()
    subclasses: tuple[Term, ...] = ()
    """The classes that the files of the shapes put under another, which validation does not see."""

    def __getitem__(self, node: Term) -> Shape:
        return self.by_node[node]

    def __iter__(self) -> Iterator[Shape]:
        return iter(self.by_node.values())

    @cached_property
    def targeted(self) -> tuple[Shape, ...]:
        """The shapes at which validation starts."""
        return tuple(
            shape
            for shape in self
            if (shape.targets and (shape.constraints or shape.foreign))
            or (shape.foreign and self.graph.objects(shape.node, SH.target))
        )

    @cached_property
    def classes(self) -> tuple[Term, ...]:
        """The classes whose instances a target or constraint asks for."""
        used = self.reachable(*(shape.node for shape in self.targeted))
        targeted = (name for shape in used for target in shape.targets for name in target.classes)
        demanded = (name for shape in used for constraint in shape.constraints for name in constraint.classes)
        return tuple(dict.fromkeys([*targeted, *demanded]))

    @cached_property
    def cycles(self) -> dict[Term, tuple[Term, ...]]:
        """For each recursive shape, the shapes that it is recursive with, itself included."""
        groups = components(self.by_node, lambda node: self[node].references)
        recursive = (tuple(group) for group in groups if len(group) > 1 or group[0] in self[group[0]].references)
        return {node: group for group in recursive for node in group}

    def reachable(self, *nodes: Term) -> list[Shape]:
        """Some shapes and all that they refer to."""
        return [self[node] for group in components(nodes, lambda node: self[node].references) for node in group]
