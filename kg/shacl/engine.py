"""Evaluates shapes on a data graph, a set of focus nodes at a time."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from kg.shacl.components import components
from kg.shacl.data import DataGraph
from kg.shacl.model import Constraint, Failures, Shape, Shapes
from kg.shacl.nodes import NO_NODES, Batch, among, as_ids, distinct, minus, tally, union
from kg.shacl.recursion import Recursion
from kg.store.quads import Ids
from kg.store.terms import SH, Term


@dataclass(frozen=True, eq=False)
class Finding:
    """All the results of one constraint."""

    shape: Shape
    constraint: Constraint
    failures: Failures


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
        arrivals: dict[Term, list[Ids]] = defaultdict(list)
        for node, focus in seeds:
            if len(focus):
                arrivals[node].append(focus)
        for group in reversed(list(components(list(arrivals), lambda node: self.shapes[node].properties))):
            if len(group) > 1 or group[0] in self.shapes[group[0]].properties:
                self._close(group, arrivals)
            for node in group:
                if node in arrivals:
                    values = yield from self._evaluate(self.shapes[node], np.concatenate(arrivals.pop(node)))
                    for child in self.shapes[node].properties if len(values) else ():
                        if child not in group:
                            arrivals[child].append(values)

    def _evaluate(self, shape: Shape, arrived: Ids) -> Generator[Finding, None, Ids]:
        """The findings of a shape's own constraints; returns the values, each as often as it was reached."""
        batch = self.data.batch(shape.path, distinct(arrived))
        for constraint in shape.constraints:
            if constraint.component != SH.PropertyConstraintComponent:
                failures = constraint.check(self, batch)
                if len(failures.focus):
                    yield Finding(shape, constraint, _repeated(failures, batch, arrived))
        reached = _repeated(Failures(batch.focus, batch.values), batch, arrived) if shape.properties else None
        return NO_NODES if reached is None or reached.values is None else reached.values

    def _close(self, group: list[Term], arrivals: dict[Term, list[Ids]]) -> None:
        """Add the focus nodes that a cycle of `sh:property` hands round, each once."""
        seen: dict[Term, set[int]] = defaultdict(set)
        pending = [(node, union(arrivals.pop(node))) for node in group if node in arrivals]
        while pending:
            node, reached = pending.pop()
            if fresh := set(reached.tolist()) - seen[node]:
                seen[node] |= fresh
                arrivals[node].append(distinct(as_ids(fresh)))
                values = self.data.batch(self.shapes[node].path, arrivals[node][-1]).values
                pending += [(child, values) for child in self.shapes[node].properties if child in group]


def _repeated(failures: Failures, batch: Batch, arrived: Ids) -> Failures:
    """Each row as often as its focus node arrived."""
    if len(arrived) == len(batch.nodes):
        return failures
    times = tally(batch.nodes, arrived)[batch.nodes.searchsorted(failures.focus)]
    rows = np.repeat(np.arange(len(times)), times)
    return Failures(
        failures.focus[rows],
        None if failures.values is None else failures.values[rows],
        None if failures.details is None else failures.details[rows],
    )
