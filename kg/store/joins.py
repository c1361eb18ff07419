"""Basic graph patterns, joined on columns in an order chosen from real cardinalities.

Solutions flow through the steps in bounded pieces, and each piece chooses its next step from a sample of its own rows.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
import polars as pl

from kg.errors import LimitError
from kg.store import tables
from kg.store.quads import Ids, Mask
from kg.store.relations import Direction, Relation, relation
from kg.store.snapshot import Snapshot
from kg.store.tables import PIECE, Joinable, Lookup, Table
from kg.store.terms import Term

type Pattern = tuple[Term | int, Term | int, Term | int]
"""Subject, predicate and object: each a term, an id, or a variable written `?name`."""

type Slot = str | int
"""A variable, or an id."""

_SAMPLED_FROM = 256  # rows; a poor choice for fewer costs less than choosing well
_ROW = "row"


def is_variable(part: object) -> bool:
    return isinstance(part, str) and part.startswith("?")


def variables(pattern: Pattern) -> dict[str, str]:
    """A pattern's variables, by position."""
    return {position: str(part) for position, part in zip("spo", pattern, strict=True) if is_variable(part)}


class Step(Protocol):
    """Something to join solutions with."""

    names: frozenset[str]
    """The variables that it can bind."""

    def growth(self, table: Table) -> float:
        """How many rows one row of the table is expected to become."""

    def extend(self, table: Table, first: int) -> Iterator[Table]:
        """The join, in pieces that are not empty and grow from about `first` rows."""


class Condition(Protocol):
    """A test of solutions, which may run as soon as its variables are bound."""

    names: frozenset[str]

    def keep(self, table: Table) -> Table: ...


class Link:
    """A pattern with a known predicate."""

    def __init__(self, links: Relation, subject: Slot, object: Slot) -> None:
        self._links, self._subject, self._object = links, subject, object
        self.names = frozenset(end for end in (subject, object) if isinstance(end, str))

    @cached_property
    def _fixed(self) -> Ids:
        """With at most one variable: its sorted values. With none: one value if the triple is there."""
        subject, object, forward = self._subject, self._object, self._links.forward
        if isinstance(subject, int):
            found = forward.of(subject)
            return found[found == object] if isinstance(object, int) else found
        if isinstance(object, int):
            return self._links.backward.of(object)
        loops: Ids = forward.keys[forward.keys == forward.values]
        return loops

    def growth(self, table: Table) -> float:
        bound = [name for name in self.names if name in table.columns]
        if not bound:
            return len(self._links if len(self.names) == 2 else self._fixed)
        is_large = table.height >= _SAMPLED_FROM
        few = tables.sample(table.select(bound)) if is_large else table
        if len(bound) == len(self.names):
            return (float(self._holds(few).mean()) if is_large else 1) / 2  # a test costs less than a new column
        direction = self._from(bound[0])
        return float(direction.search(few[bound[0]])[1].mean()) + 0.01 if is_large else direction.fan_out

    def extend(self, table: Table, first: int) -> Iterator[Table]:
        for part in table.split(self.names) if table.loose else (table,):
            free = [name for name in self.names if name not in part.columns]
            if not free:
                if (kept := part.where(self._holds(part))).height:
                    yield kept
            elif len(free) < len(self.names):
                yield from self._follow(part, free[0], first)
            elif len(free) == 1:
                yield from _product(part, {free[0]: self._fixed}, first)
            else:
                forward = self._links.forward
                yield from _product(part, {str(self._subject): forward.keys, str(self._object): forward.values}, first)

    def _from(self, name: Slot) -> Direction:
        return self._links.forward if name == self._subject else self._links.backward

    def _holds(self, table: Table) -> Mask:
        if len(self.names) == 2:
            return self._links.forward.links(table[str(self._subject)], table[str(self._object)])
        if not self.names:
            return np.full(table.height, len(self._fixed) > 0)
        (name,) = self.names
        asks_subjects = isinstance(self._object, int) and table.height >= _SAMPLED_FROM
        if asks_subjects and (only := self._links.forward.only_values(table[name])) is not None:
            same: Mask = only == self._object
            return same
        return Lookup(self._fixed).holds(table[name])

    def _follow(self, table: Table, free: str, first: int) -> Iterator[Table]:
        known = str(self._object if free == self._subject else self._subject)
        direction, keys = self._from(known), table[known]
        if table.height == 1:
            yield from _product(table, {free: direction.of(int(keys[0]))}, first)
        elif (only := direction.only_values(keys)) is not None:
            if (kept := table.adding(free, only).where(only != tables.UNBOUND)).height:
                yield kept
        else:
            for rows, at in tables.expansions(*direction.ranges(keys), first):
                yield table.take(rows).adding(free, direction.values.take(at))


class Scan:
    """Any other pattern. `match` gives the id frame of the quads or triples that its keyword arguments select."""

    def __init__(
        self,
        match: Callable[..., pl.DataFrame],
        slots: dict[str, Slot],
        size: int,
        about: Callable[[int], tuple[Ids, Ids]] | None = None,
    ) -> None:
        """`size` is the number of rows that `match` chooses from. `about` is a quicker `match` for one subject."""
        self._match, self._size, self._about = match, size, about
        self._constants = {at: slot for at, slot in slots.items() if isinstance(slot, int)}
        self._variables = {at: slot for at, slot in slots.items() if isinstance(slot, str)}
        self._selected = 0
        self.names = frozenset(self._variables.values())

    @cached_property
    def _whole(self) -> Joinable:
        return self._matching({})

    def growth(self, table: Table) -> float:
        bound = {at for at, name in self._variables.items() if name in table.columns}
        if "s" in bound or "o" in bound:
            return 0.5 if len(bound) == len(self._variables) else 5 if "s" in bound else 20
        return self._whole.growth(table) if self._constants else self._size / (1 + 10 * len(bound))

    def extend(self, table: Table, first: int) -> Iterator[Table]:
        known = {at: table[name] for at, name in self._variables.items() if table.binds(name)}
        self._selected += table.height
        if known and self._selected * 8 < self._size and not self._constants.keys() & {"s", "o"}:
            return self._matching(known).join(table, first)
        return self._whole.join(table, first)

    def _matching(self, known: dict[str, Ids]) -> Joinable:
        subjects = known.get("s", [self._constants.get("s", 0)])
        if self._about and [*self._constants, *known] == ["s"] and len(subjects) == 1:
            predicates, objects = self._about(int(subjects[0]))
            columns = {"s": np.full(len(objects), subjects[0], np.uint32), "p": predicates, "o": objects}
            return Joinable(bound_to(Table(dict(columns), len(objects)), self._variables))
        frame = self._match(**self._constants, **{at: pl.Series(ids) for at, ids in known.items()})
        table = Table({at: frame.get_column(at).to_numpy() for at in self._variables}, frame.height)
        return Joinable(bound_to(table, self._variables))


def bound_to(table: Table, variables: dict[str, str]) -> Table:
    """A table by position as solutions, given the variable at each position. A repeated one must agree."""
    first: dict[str, str] = {}
    for at, name in variables.items():
        if first.setdefault(name, at) != at:
            table = table.where(table[at] == table[first[name]])
    return Table({name: table[at] for name, at in first.items()}, table.height)


def step_for(snapshot: Snapshot, subject: Slot, predicate: Slot, object: Slot) -> Step:
    """The step for a pattern on the union of all graphs."""
    if isinstance(predicate, int):
        return Link(relation(snapshot, predicate), subject, object)
    match = snapshot.triples if len(snapshot.graphs()) > 1 else snapshot.match
    return Scan(match, {"s": subject, "p": predicate, "o": object}, len(snapshot), snapshot.about)


def joined(table: Table, steps: Sequence[Step], conditions: Sequence[Condition], first: int) -> Iterator[Table]:
    """The table joined with every step, in pieces, without the rows that fail a condition."""
    pending = [(iter((table,)), steps, conditions)]
    while pending:
        pieces, steps, conditions = pending[-1]
        if (piece := next(pieces, None)) is None:
            pending.pop()
            continue
        step, shrinks = _next_step(piece, steps) if steps else (None, False)
        if conditions and not shrinks:
            ready = [one for one in conditions if step is None or all(map(piece.binds, one.names))]
            conditions = [one for one in conditions if one not in ready]
            for condition in ready:
                piece = condition.keep(piece) if piece.height else piece
        if piece.height and step is None:
            yield piece
        elif piece.height and step is not None:
            pending.append((step.extend(piece, first), [one for one in steps if one is not step], conditions))


def components(steps: Iterable[Step]) -> list[tuple[frozenset[str], list[Step]]]:
    """The steps in sets that share no variable with each other, each beside its variables."""
    found: list[tuple[frozenset[str], list[Step]]] = []
    for step in steps:
        touched = [one for one in found if one[0] & step.names]
        found = [one for one in found if not one[0] & step.names]
        members = [member for _, some in touched for member in some]
        found.append((step.names.union(*(names for names, _ in touched)), [*members, step]))
    return found


def _next_step(table: Table, steps: Sequence[Step]) -> tuple[Step, bool]:
    """The step that leaves fewest rows, and whether it is worth taking ahead of any condition.

    A product with several rows comes only when nothing else is left.
    """
    if len(steps) == 1 and table.height < _SAMPLED_FROM:
        return steps[0], False
    connected = [step for step in steps if not step.names.isdisjoint(table.columns)]
    candidates = connected if connected and table.height > 1 else steps
    best, least = candidates[0], float("inf")
    for step in candidates:
        growth = step.growth(table)
        if growth > 1 and connected and step not in connected:
            continue
        if growth < least:
            best, least = step, growth
            if growth <= 1 and table.height == 1:
                break
    return best, least < 0.45


def _product(table: Table, columns: dict[str, Ids], first: int) -> Iterator[Table]:
    size = len(next(iter(columns.values())))
    if table.height > 1:
        yield from Joinable(Table(dict(columns), size)).join(table, first)
        return
    for start, stop in tables.spans(size, first):
        left = table if stop - start == 1 or not table.columns else table.take(np.zeros(stop - start, np.intp))
        yield Table(left.columns | {name: ids[start:stop] for name, ids in columns.items()}, stop - start, table.loose)


def solve(
    snapshot: Snapshot, patterns: Iterable[Pattern], seed: pl.DataFrame | None = None, *, max_rows: int | None = None
) -> pl.DataFrame:
    """The solutions in the union of all graphs, as a column of ids for each variable, named with its `?`.

    `seed` holds solutions to extend; its other columns ride along. With no variables, the height says whether the
    patterns hold. Passing `max_rows` raises `LimitError`.
    """

    def slot(part: Term | int) -> Slot:
        if not isinstance(part, str):
            return int(part)
        return part if is_variable(part) else snapshot.terms.id(part) or len(snapshot.terms)

    patterns, seed = list(patterns), pl.DataFrame(height=1) if seed is None else seed
    names = dict.fromkeys(name for pattern in patterns for name in variables(pattern).values())
    start = Table({name: seed[name].to_numpy() for name in names if name in seed.columns}, seed.height)
    start = start.adding(_ROW, np.arange(seed.height, dtype=np.uint32))
    pieces, rows = [], 0
    for piece in joined(start, [step_for(snapshot, *map(slot, pattern)) for pattern in patterns], (), PIECE):
        pieces.append(piece)
        if max_rows is not None and (rows := rows + piece.height) > max_rows:
            raise LimitError(f"a join would give at least {rows:,} rows, past the limit of {max_rows:,}")
    found = tables.stacked(pieces)
    columns = [column.gather(found[_ROW]) for column in seed]
    columns += [pl.Series(name, found[name]) for name in names if name not in seed.columns]
    return pl.DataFrame(columns) if columns else pl.DataFrame(height=found.height)
