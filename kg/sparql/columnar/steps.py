"""The operators of the SPARQL algebra, each as something that solutions flow through in pieces.

A nested pattern is not evaluated alone and then joined: it starts from the solutions so far, and so reads only the
triples that they can reach.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from kg.sparql.rewrite import may_be_empty
from kg.store import paths, tables
from kg.store.joins import Condition, Slot, Step, bound_to, joined
from kg.store.quads import FEW, Ids, Mask, distinct
from kg.store.snapshot import Snapshot
from kg.store.tables import PIECE, UNBOUND, Joinable, Table

type Stage = Callable[[Table, int], Iterator[Table]]
"""What OPTIONAL, MINUS or BIND does to the solutions before it."""

FIRST_PIECE = 1024
_FIRST_STARTS = 8  # of a path, since each may reach much of the graph


@dataclass(eq=False)
class Test:
    """One condition of a filter."""

    names: frozenset[str]
    keep: Callable[[Table], Table]


@dataclass
class Block:
    """Patterns that may be joined in any order, the conditions that they settle, and the stage that follows them."""

    steps: list[Step] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    then: Stage | None = None


class Chain:
    """A group of patterns.

    Its stages and filters must not see the `private` variables of the solutions that it starts from. Those columns are
    put aside, and compared afterwards. The filters of a `correlated` group, as in OPTIONAL, see everything.
    """

    def __init__(self, blocks: list[Block], names: frozenset[str], private: frozenset[str], correlated: bool) -> None:
        self._blocks, self.names, self._private, self._correlated = blocks, names, private, correlated

    def growth(self, table: Table) -> float:
        steps = self._blocks[0].steps
        connected = [step for step in steps if not step.names.isdisjoint(table.columns)]
        return min((step.growth(table) for step in connected or steps), default=1) + 0.5

    def extend(self, table: Table, first: int) -> Iterator[Table]:
        aside = {name: f"{name} {id(self)}" for name in self._private.intersection(table.columns)}
        if not aside:
            return self._run(table, first, filtered=True)
        columns = {aside.get(name, name): column for name, column in table.columns.items()}
        start = Table(columns, table.height, table.loose.difference(aside).union(aside.values()))
        pieces = (_merged(piece, aside) for piece in self._run(start, first, filtered=not self._correlated))
        late = [one for block in self._blocks for one in block.conditions] if self._correlated else []
        return (kept for piece in pieces for kept in joined(piece, (), late, first))

    def _run(self, table: Table, first: int, *, filtered: bool) -> Iterator[Table]:
        pieces = iter((table,))
        for block in self._blocks:
            pieces = _through(pieces, block, block.conditions if filtered else (), first)
        return pieces


def _through(pieces: Iterator[Table], block: Block, conditions: Sequence[Condition], first: int) -> Iterator[Table]:
    for piece in pieces:
        for found in joined(piece, block.steps, conditions, first) if block.steps or conditions else (piece,):
            yield from block.then(found, first) if block.then else (found,)


def _merged(table: Table, aside: dict[str, str]) -> Table:
    for name, other in aside.items():
        inner, outer = table[name], table[other]
        agree = (inner == outer) | (inner == UNBOUND) | (outer == UNBOUND)
        table = table.without([other]).adding(name, np.maximum(inner, outer), loose=not table.binds(name)).where(agree)
    return table


class Alternatives:
    """UNION. With no branches, a pattern that nothing matches."""

    def __init__(self, branches: Sequence[Step], names: frozenset[str]) -> None:
        self._branches, self.names = branches, names

    def growth(self, table: Table) -> float:
        return sum(branch.growth(table) for branch in self._branches)

    def extend(self, table: Table, first: int) -> Iterator[Table]:
        return (piece for branch in self._branches for piece in branch.extend(table, first))


class Given:
    """Solutions that do not depend on what they are joined with, such as VALUES or a subquery. They are found once."""

    def __init__(self, find: Callable[[], Table], names: frozenset[str]) -> None:
        self._find, self.names = find, names

    @cached_property
    def solutions(self) -> Joinable:
        return Joinable(self._find())

    def growth(self, table: Table) -> float:
        return self.solutions.growth(table)

    def extend(self, table: Table, first: int) -> Iterator[Table]:
        return self.solutions.join(table, first)


class Reach:
    """A path under `*`, `+` or `?`, walked from whichever end is known."""

    def __init__(self, snapshot: Snapshot, subject: Slot, path: paths.Path, object: Slot, max_rows: int) -> None:
        if isinstance(subject, str) and isinstance(object, int):
            subject, path, object = object, paths.inverted(path), subject
        self._snapshot, self._max_rows = snapshot, max_rows
        self._subject, self._path, self._object = subject, path, object
        self.names = frozenset(end for end in (subject, object) if isinstance(end, str))

    @cached_property
    def _whole(self) -> Joinable:
        start = np.array([self._subject], np.uint32) if isinstance(self._subject, int) else None
        return self._walk(start, self._subject, self._path, self._object)

    def growth(self, table: Table) -> float:
        if isinstance(self._subject, int):
            return self._whole.growth(table)
        return (4 if self._subject in table.columns else 8) if self.names & table.columns.keys() else 1e12

    def extend(self, table: Table, first: int) -> Iterator[Table]:
        subject, path, object = self._subject, self._path, self._object
        for part in table.split(self.names):
            if isinstance(subject, int) or self.names.isdisjoint(part.columns):
                yield from self._whole.join(part, first)
                continue
            way = (subject, path, object) if subject in part.columns else (object, paths.inverted(path), subject)
            may_stop_early = first < PIECE and not self.names <= part.columns.keys()
            for span in tables.spans(part.height, _FIRST_STARTS if may_stop_early else PIECE):
                some = part.slice(*span)
                starts = distinct(some[str(way[0])])
                yield from self._walk(self._nodes(starts) if may_be_empty(path) else starts, *way).join(some, first)

    def _walk(self, starts: Ids | None, subject: Slot, path: paths.Path, object: Slot) -> Joinable:
        origins, reached = tables.unpacked(paths.repeated(self._snapshot, path, starts, self._max_rows))
        pairs = Table({"s": origins, "o": reached}, len(origins))
        pairs = pairs.where(reached == object) if isinstance(object, int) else pairs
        ends = {at: end for at, end in (("s", subject), ("o", object)) if isinstance(end, str)}
        return Joinable(bound_to(pairs, ends))

    def _nodes(self, ids: Ids) -> Ids:
        """A variable matches a path of no steps only with a term that the graph holds."""
        if len(ids) > FEW:
            return ids[np.isin(ids, paths.nodes(self._snapshot).to_numpy())]
        subjects = self._snapshot.match(s=pl.Series(ids))["s"].to_numpy()
        objects = self._snapshot.match(o=pl.Series(np.setdiff1d(ids, subjects)))["o"].to_numpy()
        return distinct(np.concatenate([subjects, objects]))


def _numbered(table: Table, names: frozenset[str], row: str) -> Table:
    return table.select(name for name in table.columns if name in names).adding(
        row, np.arange(table.height, dtype=np.uint32)
    )


def matched(find: Stage, mentioned: frozenset[str], table: Table) -> Mask:
    """The rows for which a pattern, which mentions some variables, finds anything."""
    row = f"row {id(table)}"
    keys, repeats = table.select(name for name in table.columns if name in mentioned), None
    if table.height > FEW or not keys.columns:
        repeats, firsts = tables.grouping([keys[name] for name in keys.columns], keys.height)
        keys = keys.take(firsts)
    found = np.zeros(keys.height, bool)
    for piece in find(_numbered(keys, mentioned, row), FIRST_PIECE):
        found[piece[row]] = True
        if found.all():
            break
    return found if repeats is None else found.take(repeats)


def left_join(inner: Step, mentioned: frozenset[str], table: Table, first: int) -> Iterator[Table]:
    """OPTIONAL."""
    row, has_match = f"row {id(table)}", np.zeros(table.height, bool)
    new = [name for name in sorted(inner.names) if not table.binds(name)]
    held: list[Table] = []
    for piece in inner.extend(_numbered(table, mentioned, row), first):
        if sum(one.height for one in held) >= PIECE:
            yield _beside(table, tables.stacked(held), row, new)
            held = []
        has_match[piece[row]] = True
        held.append(piece.select([row, *new]))
    if not held:
        yield table
        return
    if not has_match.all():
        held.append(_numbered(table, frozenset(new), row).where(~has_match))
    found = tables.stacked(held)
    yield _beside(table, found.take(tables.sorting(found[row])) if len(held) > 1 else found, row, new)


def _beside(table: Table, found: Table, row: str, names: Sequence[str]) -> Table:
    rows = found[row]
    table = table.without(names)
    if len(rows) != table.height or not (rows[1:] > rows[:-1]).all():
        table = table.take(rows.astype(np.intp))
    for name in names:
        if name in found.columns:
            table = table.adding(name, found.columns[name], loose=not found.binds(name))
    return table
