"""Evaluates shapes on a data graph, a set of focus nodes at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from kg.errors import TooLargeError
from kg.shacl.components import components
from kg.shacl.data import DataGraph
from kg.shacl.model import Constraint, Failures, Shape, Shapes
from kg.shacl.nodes import NO_NODES, Batch, among, as_ids, distinct, minus, union
from kg.shacl.recursion import Recursion
from kg.store.quads import Ids
from kg.store.terms import SH, Term

MOST_REPEATS = 50_000_000

type Times = npt.NDArray[np.float64]
"""Counts of routes, which multiply with each level of nesting and so could overflow an integer."""


@dataclass(frozen=True, eq=False)
class Finding:
    """All the results of one constraint."""

    shape: Shape
    constraint: Constraint
    failures: Failures


class Arrival(NamedTuple):
    """A set of focus nodes, and by how many routes each came."""

    nodes: Ids
    times: Times

    @classmethod
    def once(cls, nodes: Ids) -> Arrival:
        return cls(nodes, np.ones(len(nodes)))

    @classmethod
    def summed(cls, nodes: Ids, times: Times) -> Arrival:
        unique = distinct(nodes)
        return cls(unique, np.bincount(unique.searchsorted(nodes), times).astype(np.float64))

    @classmethod
    def merged(cls, parts: list[Arrival]) -> Arrival:
        return parts[0] if len(parts) == 1 else cls.summed(*map(np.concatenate, zip(*parts, strict=True)))

    def of(self, nodes: Ids) -> Times:
        return self.times[self.nodes.searchsorted(nodes)]


class Engine:
    """One validation. It remembers which nodes conform to which shapes, so none is decided twice."""

    def __init__(self, data: DataGraph, shapes: Shapes) -> None:
        self.data = data
        self.shapes = shapes
        self._decided: dict[Term, Ids] = defaultdict(lambda: NO_NODES)
        self._failing: dict[Term, Ids] = defaultdict(lambda: NO_NODES)

    def targets(self, shape: Shape) -> Ids:
        return union(target.nodes(self.data) for target in shape.targets)

    def failing(self, shape: Term, nodes: Ids) -> Ids:
        """Those of a set of nodes that do not conform to a shape."""
        if len(pending := minus(nodes, self._decided[shape])):
            if shape in self.shapes.cycles:
                verdicts = Recursion(self, shape, pending).solve()
            else:
                batch = self.data.batch(self.shapes[shape].path, pending)
                failed = union(constraint.check(self, batch).focus for constraint in self.shapes[shape].constraints)
                verdicts = {shape: (pending, failed)}
            for each, (decided, failed) in verdicts.items():
                self._decided[each] = union([self._decided[each], decided])
                self._failing[each] = union([self._failing[each], failed])
        return nodes[among(nodes, self._failing[shape])]

    def findings(self, seeds: Iterable[tuple[Term, Ids]]) -> Iterator[Finding]:
        """The results of validating sets of nodes against shapes.

        Each shape is evaluated once, after every shape that hands it focus nodes by `sh:property`. A node that
        arrives by two routes is reported twice, as the specification has it, except within a recursion.
        """
        arrivals: dict[Term, list[Arrival]] = defaultdict(list)
        for node, focus in seeds:
            if len(focus):
                arrivals[node].append(Arrival.once(focus))
        for group in reversed(list(components(list(arrivals), lambda node: self.shapes[node].properties))):
            if len(group) > 1 or group[0] in self.shapes[group[0]].properties:
                self._close(group, arrivals)
            for shape in (self.shapes[node] for node in group if node in arrivals):
                arrived = Arrival.merged(arrivals.pop(shape.node))
                batch = self.data.batch(shape.path, arrived.nodes)
                yield from self._own_findings(shape, batch, arrived)
                if len(batch.values) and (children := [child for child in shape.properties if child not in group]):
                    onward = arrived if shape.path is None else Arrival.summed(batch.values, arrived.of(batch.focus))
                    for child in children:
                        arrivals[child].append(onward)

    def _own_findings(self, shape: Shape, batch: Batch, arrived: Arrival) -> Iterator[Finding]:
        for constraint in shape.constraints:
            if constraint.component != SH.PropertyConstraintComponent:
                failures = constraint.check(self, batch)
                if len(failures.focus):
                    yield Finding(shape, constraint, _repeated(failures, arrived.of(failures.focus)))

    def _close(self, group: list[Term], arrivals: dict[Term, list[Arrival]]) -> None:
        """Add the focus nodes that a cycle of `sh:property` hands round, each once."""
        seen: dict[Term, set[int]] = defaultdict(set)
        pending = [(node, arrival.nodes) for node in group for arrival in arrivals.pop(node, ())]
        while pending:
            node, reached = pending.pop()
            if fresh := set(reached.tolist()) - seen[node]:
                seen[node] |= fresh
                values = self.data.batch(self.shapes[node].path, distinct(as_ids(fresh))).values
                pending += [(child, values) for child in self.shapes[node].properties if child in group]
        for node, nodes in seen.items():
            arrivals[node].append(Arrival.once(distinct(as_ids(nodes))))


def _repeated(failures: Failures, times: Times) -> Failures:
    """Each row as often as its focus node arrived."""
    if (total := times.sum()) == len(times):
        return failures
    if total > len(times) + MOST_REPEATS:
        raise TooLargeError(
            f"nested sh:property would repeat results more than {MOST_REPEATS:,} times; nest with sh:node instead"
        )
    rows = np.repeat(np.arange(len(times)), times.astype(np.intp))
    return Failures(
        failures.focus[rows],
        None if failures.values is None else failures.values[rows],
        None if failures.details is None else failures.details[rows],
        None if failures.excess is None else failures.excess[rows],
    )
