"""The constraints that test values against other shapes. Each counts conforming things and bounds the count."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kg.shacl.model import Constraint, Context, Failures
from kg.shacl.names import Names, counted
from kg.shacl.nodes import Batch, Mask, among, distinct
from kg.store.quads import Ids
from kg.store.terms import SH, Term

type Conforms = Callable[[Term, int], bool]


class ShapeConstraint(Constraint):
    """A constraint that can be recursive, and so can also be decided for one node at a time."""

    @abstractmethod
    def holds(self, values: Sequence[int], conforms: Conforms) -> bool:
        """Whether a focus node with these values meets the constraint."""

    @property
    @abstractmethod
    def is_monotone(self) -> bool:
        """Whether more conforming values can only help."""


def _conforming(context: Context, shape: Term, nodes: Ids) -> Mask:
    return ~among(nodes, context.failing(shape, distinct(nodes)))


@dataclass(eq=False)
class Logical(ShapeConstraint):
    """Each value conforms to between `least` and `most` of the shapes: node, property, and, or, xone and not."""

    component: Term
    shapes: tuple[Term, ...]
    least: int = 1
    most: int = 1

    @property
    def is_monotone(self) -> bool:
        return self.most >= len(self.shapes)

    def check(self, context: Context, batch: Batch) -> Failures:
        nodes = distinct(batch.values)
        counts = np.zeros(len(nodes), np.intp)
        for shape in self.shapes:
            undecided = counts < self.least if self.is_monotone else counts <= self.most
            counts[undecided] += _conforming(context, shape, nodes[undecided])
        rejected = among(batch.values, nodes[(counts < self.least) | (counts > self.most)])
        return Failures(batch.focus[rejected], batch.values[rejected])

    def holds(self, values: Sequence[int], conforms: Conforms) -> bool:
        return all(self.least <= sum(conforms(shape, value) for shape in self.shapes) <= self.most for value in values)

    def describe(self, names: Names) -> str:
        options = [names.demand(shape) for shape in self.shapes]
        if self.component == SH.NotConstraintComponent:
            return f"anything but {options[0]}"
        if self.component == SH.XoneConstraintComponent:
            return f"exactly one of: {'; '.join(options)}"
        return (", or " if self.component == SH.OrConstraintComponent else ", and ").join(options) or "nothing"


@dataclass(eq=False)
class Qualified(ShapeConstraint):
    """A bound on the number of values that conform to the first shape and to none of the others, its siblings."""

    component: Term
    shapes: tuple[Term, ...]
    limit: int = 1

    @property
    def _is_minimum(self) -> bool:
        return self.component == SH.QualifiedMinCountConstraintComponent

    @property
    def is_monotone(self) -> bool:
        return self._is_minimum and len(self.shapes) == 1

    def check(self, context: Context, batch: Batch) -> Failures:
        qualifies = _conforming(context, self.shapes[0], batch.values)
        for sibling in self.shapes[1:]:
            qualifies[qualifies] = ~_conforming(context, sibling, batch.values[qualifies])
        return Failures.of_count(batch.nodes, batch.counts(qualifies), self.limit, is_minimum=self._is_minimum)

    def holds(self, values: Sequence[int], conforms: Conforms) -> bool:
        shape, *siblings = self.shapes
        count = sum(conforms(shape, value) and not any(conforms(each, value) for each in siblings) for value in values)
        return count >= self.limit if self._is_minimum else count <= self.limit

    def describe(self, names: Names) -> str:
        bound = f"at {'least' if self._is_minimum else 'most'} {counted(self.limit, 'value')}"
        return f"{bound} that {'is' if self.limit == 1 else 'are'} {names.demand(self.shapes[0])}"
