"""Recursive shapes, which the specification leaves to each processor.

A node conforms unless something shows that it does not: the greatest fixed point. Where recursion passes through
negation, nodes are decided after those that they depend on, so data without cycles has its one consistent answer.
Within a cycle of data, a node that has once failed stays failed.
"""

from collections import defaultdict

from kg.shacl.components import components
from kg.shacl.logic import ShapeConstraint
from kg.shacl.model import Context
from kg.shacl.nodes import NO_NODES, Batch, among, as_ids, distinct, minus, union
from kg.shacl.routes import single_steps
from kg.store import paths
from kg.store.quads import Ids
from kg.store.terms import Term

ROUNDS = 16
"""Deeper than this, one round a link costs more than taking every node at once."""

type Claim = tuple[Term, int]
"""That a node conforms to a shape."""


class Recursion:
    """Decides a set of nodes for a recursive shape, together with every node that they depend on."""

    def __init__(self, outer: Context, shape: Term, nodes: Ids) -> None:
        self.data, self.shapes, self._outer = outer.data, outer.shapes, outer
        self._group = self.shapes.cycles[shape]
        self._assumed = dict.fromkeys(self._group, NO_NODES)
        self._gates = {
            node: [
                constraint
                for constraint in self.shapes[node].constraints
                if isinstance(constraint, ShapeConstraint) and set(constraint.shapes).intersection(self._group)
            ]
            for node in self._group
        }
        domain = self._domain(shape, nodes)
        self._batches = {node: self.data.batch(self.shapes[node].path, domain[node]) for node in self._group}

    def failing(self, shape: Term, nodes: Ids) -> Ids:
        """As the engine answers, but by the present assumption for the shapes being decided."""
        if shape in self._assumed:
            return nodes[among(nodes, self._assumed[shape])]
        return self._outer.failing(shape, nodes)

    def solve(self) -> dict[Term, tuple[Ids, Ids]]:
        """For each shape of the cycle, the nodes decided and those that fail."""
        plain = {
            node: union(
                constraint.check(self, batch).focus
                for constraint in self.shapes[node].constraints
                if constraint not in self._gates[node]
            )
            for node, batch in self._batches.items()
        }
        monotone = all(gate.is_monotone for gates in self._gates.values() for gate in gates)
        for _ in range(ROUNDS if monotone else 1):
            failed = {
                node: union([plain[node], *(gate.check(self, batch).focus for gate in self._gates[node])])
                for node, batch in self._batches.items()
            }
            if all(len(failed[node]) == len(self._assumed[node]) for node in self._group):
                break
            self._assumed = failed
        else:
            failed = _Propagation(self._outer, self._batches, self._gates).run(plain, self._assumed)
        return {node: (batch.nodes, failed[node]) for node, batch in self._batches.items()}

    def _domain(self, shape: Term, nodes: Ids) -> dict[Term, Ids]:
        """For each shape, the nodes to decide: those that are needed or, past a depth, all that could be."""
        domain = dict.fromkeys(self._group, NO_NODES)
        frontier = {shape: nodes}
        for _ in range(ROUNDS):
            reached: dict[Term, list[Ids]] = defaultdict(list)
            for node, fresh in frontier.items():
                domain[node] = union([domain[node], fresh])
                values = self.data.batch(self.shapes[node].path, fresh).values
                for child in domain.keys() & self.shapes[node].references:
                    reached[child].append(values)
            frontier = {node: minus(union(parts), domain[node]) for node, parts in reached.items()}
            if not any(map(len, frontier.values())):
                return domain
        steps = {step for node in self._group if (path := self.shapes[node].path) for step in single_steps(path)}
        ends = (paths.evaluate(self.data.snapshot, step)["o"].to_numpy() for step in steps)
        return dict.fromkeys(self._group, union([*domain.values(), *frontier.values(), *ends]))


class _Links:
    """One direction of a batch's pairs, sorted for looking up a node at a time."""

    def __init__(self, keys: Ids, items: Ids) -> None:
        order = keys.argsort()
        self._keys, self._items = keys[order], items[order]

    def __getitem__(self, key: int) -> list[int]:
        start, end = self._keys.searchsorted(as_ids([key, key + 1]))
        found: list[int] = self._items[start:end].tolist()
        return found


class _Propagation:
    """Follows failures backwards a node at a time, at a cost in proportion to the nodes that they reach."""

    def __init__(self, outer: Context, batches: dict[Term, Batch], gates: dict[Term, list[ShapeConstraint]]) -> None:
        self._gates = gates
        self._values = {node: _Links(batch.focus, batch.values) for node, batch in batches.items()}
        self._holders = {node: _Links(batch.values, batch.focus) for node, batch in batches.items()}
        self._parents: dict[Term, list[Term]] = defaultdict(list)
        self._failed: set[Claim] = set()
        for node, batch in batches.items():
            for child in {shape for gate in gates[node] for shape in gate.shapes}:
                self._parents[child].append(node)
                if child not in batches:
                    self._failed |= _claims({child: outer.failing(child, distinct(batch.values))})

    def run(self, certain: dict[Term, Ids], suspect: dict[Term, Ids]) -> dict[Term, Ids]:
        """The failing nodes, given those that fail in any case and those that failed under an assumption."""
        self._failed |= _claims(certain)
        for group in reversed(list(components(_claims(suspect), self._dependants))):
            members = pending = set(group)
            while fallen := {claim for claim in pending - self._failed if not self._holds(claim)}:
                self._failed |= fallen
                pending = {each for claim in fallen for each in self._dependants(claim) if each in members}
        failing: dict[Term, list[int]] = defaultdict(list)
        for shape, node in self._failed:
            failing[shape].append(node)
        return {shape: distinct(as_ids(failing[shape])) for shape in certain}

    def _dependants(self, claim: Claim) -> list[Claim]:
        shape, node = claim
        return [(parent, holder) for parent in self._parents[shape] for holder in self._holders[parent][node]]

    def _holds(self, claim: Claim) -> bool:
        shape, node = claim
        values = self._values[shape][node]
        return all(gate.holds(values, lambda *other: other not in self._failed) for gate in self._gates[shape])


def _claims(nodes: dict[Term, Ids]) -> set[Claim]:
    return {(shape, node) for shape, ids in nodes.items() for node in ids.tolist()}
