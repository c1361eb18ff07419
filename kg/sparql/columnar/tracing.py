"""Records the order in which a query's steps ran and the rows that each gave, for `kg query --explain`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from kg.sparql import tree
from kg.sparql.columnar.steps import Stage
from kg.store.joins import Step
from kg.store.tables import Table

type Label = str | tree.Triple | tree.Filter | tree.Bind


@dataclass(eq=False)
class Entry:
    """A step, how deeply it is nested in others, and how many rows it gave."""

    label: Label
    depth: int = 0
    rows: int = 0


class Trace:
    """Records nothing, and costs nothing."""

    def step(self, label: Label, step: Step) -> Step:
        return step

    def stage(self, label: Label, stage: Stage) -> Stage:
        return stage

    def test(self, label: Label, keep: Callable[[Table], Table]) -> Callable[[Table], Table]:
        return keep

    def apart(self, label: Label, find: Callable[[], Table]) -> Callable[[], Table]:
        return find

    def note(self, label: str, table: Table) -> Table:
        return table


@dataclass(eq=False)
class _Watched:
    names: frozenset[str]
    growth: Callable[[Table], float]
    extend: Stage


class Recording(Trace):
    """`entries` are in the order in which they first ran."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._depth = 0

    def step(self, label: Label, step: Step) -> Step:
        return _Watched(step.names, step.growth, self.stage(label, step.extend))

    def stage(self, label: Label, stage: Stage) -> Stage:
        entry = Entry(label)

        def watched(table: Table, first: int) -> Iterator[Table]:
            pieces = (piece for _ in range(1) for piece in stage(table, first))  # started under the entry
            while (piece := self._counted(entry, lambda: next(pieces, Table({}, 0)))).height:
                yield piece

        return watched

    def test(self, label: Label, keep: Callable[[Table], Table]) -> Callable[[Table], Table]:
        entry = Entry(label)
        return lambda table: self._counted(entry, lambda: keep(table))

    def apart(self, label: Label, find: Callable[[], Table]) -> Callable[[], Table]:
        return lambda: self._counted(Entry(label), find)

    def note(self, label: str, table: Table) -> Table:
        return self._counted(Entry(label), lambda: table)

    def _counted(self, entry: Entry, run: Callable[[], Table]) -> Table:
        if entry not in self.entries:
            entry.depth = self._depth
            self.entries.append(entry)
        self._depth += 1
        try:
            table = run()
        finally:
            self._depth -= 1
        entry.rows += table.height
        return table
