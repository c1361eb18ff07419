"""The results that a change adds, found by rechecking only the focus nodes that it can affect."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from kg.shacl import delegate
from kg.shacl.data import DataGraph
from kg.shacl.delta import Delta
from kg.shacl.engine import Engine
from kg.shacl.model import Shape, Shapes
from kg.shacl.names import Names
from kg.shacl.nodes import NO_NODES, among, minus, union
from kg.shacl.recursion import ROUNDS
from kg.shacl.report import Group
from kg.shacl.validation import foreign_groups, own_groups
from kg.store import columns
from kg.store.quads import Ids
from kg.store.snapshot import Snapshot
from kg.store.terms import SH, Term

_IDENTITY = ("focus", "value", "path")


class Recheck:
    """The nodes to validate again after a change. `None` stands for every node."""

    def __init__(self, shapes: Shapes, delta: Delta) -> None:
        self._shapes, self._delta = shapes, delta
        self._affected: dict[Term, Ids | None] = {}

    def plan(self, shape: Shape) -> Iterator[tuple[Term, Ids | None]]:
        """For a shape with targets: which shapes to evaluate on which nodes, where those are among its targets."""
        moved = union(target.moved(self._delta) for target in shape.targets)
        if shape.path is not None or shape.node in self._shapes.cycles:
            yield shape.node, _either([moved, self.affected(shape.node)])
            return
        # A node that stays a target needs only those property shapes that the change reaches.
        whole = _either([moved, self._own(shape, with_properties=False)])
        yield shape.node, whole
        if whole is not None:
            yield from ((child, self.affected(child)) for child in shape.properties)

    def affected(self, node: Term) -> Ids | None:
        """The nodes whose results for a shape can differ."""
        if node not in self._affected:
            if group := self._shapes.cycles.get(node):
                self._settle(group)
            else:
                self._affected[node] = self._own(self._shapes[node])
        return self._affected[node]

    def _own(self, shape: Shape, *, with_properties: bool = True) -> Ids | None:
        delta = self._delta
        parts: list[Ids | None] = [delta.starts(shape.path)]
        for constraint in shape.constraints:
            if with_properties or constraint.component != SH.PropertyConstraintComponent:
                parts.append(constraint.affected(delta, shape.path))
                for values in map(self.affected, constraint.shapes):
                    parts.append(None if values is None else delta.after.origins(shape.path, values))
        return _either(parts)

    def _settle(self, group: tuple[Term, ...]) -> None:
        self._affected.update(dict.fromkeys(group, NO_NODES))
        for _ in range(ROUNDS * len(group)):
            size = self._size(group)
            for node in group:
                self._affected[node] = self._own(self._shapes[node])
            if self._size(group) == size:
                return
        self._affected.update(dict.fromkeys(group))

    def _size(self, group: tuple[Term, ...]) -> list[int | None]:
        return [None if (nodes := self._affected[node]) is None else len(nodes) for node in group]


def _either(parts: list[Ids | None]) -> Ids | None:
    known = [part for part in parts if part is not None]
    return union(known) if len(known) == len(parts) else None


def _seeds(engine: Engine, plans: dict[Term, list[tuple[Term, Ids | None]]]) -> Iterator[tuple[Term, Ids]]:
    """The planned nodes that are targets in one graph."""
    for node, plan in plans.items():
        shape, candidates = engine.shapes[node], _either([nodes for _, nodes in plan])
        if candidates is None:
            focus = engine.targets(shape)
        elif len(candidates):
            focus = union(target.within(engine.data, candidates) for target in shape.targets)
        else:
            continue
        whole, *children = ((each, focus if nodes is None else focus[among(focus, nodes)]) for each, nodes in plan)
        yield whole
        yield from ((child, minus(nodes, whole[1])) for child, nodes in children)


def added_results(
    shapes: Shapes, before: Snapshot, after: Snapshot, changed: pl.DataFrame, names: Names, timeout: float | None = None
) -> list[Group]:
    """The results of `after` that `before` lacks. `changed` is an id frame that includes every triple that differs."""
    now = Engine(DataGraph(after, shapes.classes), shapes)
    then = Engine(now.data.earlier(before), shapes)
    recheck = Recheck(shapes, Delta(then.data, now.data, changed))
    foreign = delegate.delegated(shapes, rules=True)
    plans = {shape.node: list(recheck.plan(shape)) for shape in shapes.targeted if shape.node not in foreign}

    def results(engine: Engine) -> list[Group]:
        groups = own_groups(engine, names, engine.findings(_seeds(engine, plans)))
        if busy := [
            node for node in foreign if shapes.graph.objects(node, SH.target) or len(engine.targets(shapes[node]))
        ]:
            found = delegate.results(engine.data.snapshot, shapes, busy, rules=True, timeout=timeout)
            groups += foreign_groups(found, names)
        return groups

    found = results(now)
    return subtract(found, results(then), before, after) if found else []


def subtract(groups: Iterable[Group], old: Iterable[Group], before: Snapshot, after: Snapshot) -> list[Group]:
    """The groups without the results in `old`. One is new if it occurs more often, or misses its count by more.

    Loading an edited file again renames its blank nodes, so those that only one of the graphs has all count as one.
    """
    earlier = defaultdict(list)
    for group in old:
        earlier[group.key].append(_essentials(group.rows))
    fresh = []
    for group in groups:
        rows = group.rows
        if group.key in earlier:
            now, then = _identities(_essentials(rows), before), _identities(pl.concat(earlier[group.key]), after)
            both = now.with_row_index().join(then, on=[*_IDENTITY, "occurrence"], how="left", nulls_equal=True)
            rows = rows[both.filter(pl.col("excess") > pl.col("excess_right").fill_null(0))["index"].sort()]
        if rows.height:
            fresh.append(replace(group, rows=rows))
    return fresh


def _essentials(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(*_IDENTITY, excess="excess" if "excess" in rows.columns else pl.lit(1, pl.Int64))


def _identities(rows: pl.DataFrame, other: Snapshot) -> pl.DataFrame:
    """Results numbered by occurrence, worst first, with one name for the blank nodes that the other graph lacks."""
    nodes = pl.concat([rows["focus"], rows["value"]]).to_frame("node")
    blanks = other.terms.ids(nodes.filter(columns.is_blank(pl.col("node")))["node"])
    shared = other.terms.decode(pl.concat([other.match(s=blanks)["s"], other.match(o=blanks)["o"]])).to_list()
    both, path = pl.col("focus", "value"), pl.col("path")
    return rows.select(
        pl.when(~columns.is_blank(both) | both.is_in(shared)).then(both).name.keep(),
        pl.when(columns.is_iri(path)).then(path),
        "excess",
    ).with_columns(occurrence=pl.col("excess").rank("ordinal", descending=True).over(_IDENTITY))
