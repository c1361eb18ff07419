"""Matching a rule's body against the facts.

Before each join the exact number of rows that it would give is read from the sorted arrays, and the smallest join goes
first. Where rows differ in which join is small for them, they part ways. Large joins are made a slice at a time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kg.reason.builtins import ON_IDS, Builtins
from kg.reason.facts import Facts, groups
from kg.reason.rules import Atom, Call
from kg.reason.tables import LOW, OBJECT, SUBJECT, Ids, Mask, Run, Table, among, joined, pack, stretches

type Slot = int | str
"""An id or a variable."""

_SLICE = 1 << 21  # the rows that one join may give at once
_FEW = 512  # a join this small is not worth comparing with others


class Goal(NamedTuple):
    """An atom over ids, matched against the triples that arrived after a step."""

    s: Slot
    p: Slot
    o: Slot
    ignoring: frozenset[str]
    after: int = -1

    @classmethod
    def of(cls, atom: Atom, facts: Facts) -> Goal:
        s, p, o = (term if term[0] == "?" else facts.names.id(term) for term in atom.terms)
        return cls(s, p, o, atom.ignoring)


@dataclass(slots=True)
class Rows:
    """Partial solutions: a column of ids for each bound variable."""

    columns: dict[str, Ids]
    size: int = 1

    def taken(self, rows: Ids | Mask | slice) -> Rows:
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Rows(columns, len(next(iter(columns.values())) if columns else np.empty(self.size)[rows]))

    def column(self, slot: Slot) -> Ids:
        return self.columns[slot] if isinstance(slot, str) else np.full(self.size, slot, np.int64)

    def value(self, slot: Slot, rows: Ids | slice = slice(None)) -> Ids | int | None:
        """What stands in a slot: its id, its column, or None if it is not bound."""
        if not isinstance(slot, str):
            return slot
        return self.columns[slot][rows] if slot in self.columns else None

    @classmethod
    def of(cls, parts: Sequence[Rows], names: Sequence[str]) -> Rows:
        """Several as one."""
        columns = {name: joined([part.columns[name] for part in parts]) for name in names}
        return cls(columns, sum(part.size for part in parts))


class _Piece(NamedTuple):
    """What one run adds to some rows: for each, `counts` keys from `starts`. Plain numbers stand for all rows."""

    rows: Ids | slice
    predicate: int
    keys: Ids
    side: int
    starts: Ids | int
    counts: Ids | int


@dataclass(slots=True)
class _Join:
    goal: Goal
    pieces: list[_Piece]
    total: int

    def counts(self, size: int) -> Ids:
        counts = np.zeros(size, np.int64)
        for piece in self.pieces:
            counts[piece.rows] += piece.counts
        return counts


class Matcher:
    """Solves rule bodies. The facts must not change while solutions are being read, except by growing."""

    def __init__(self, facts: Facts, builtins: Builtins) -> None:
        self.facts = facts
        self.builtins = builtins

    def solve(
        self, goals: Sequence[Goal], calls: Sequence[Call], wanted: frozenset[str], rows: Rows | None = None
    ) -> Iterator[Rows]:
        """The solutions that extend `rows`, in slices, with at least the `wanted` columns. They may repeat."""
        rows, calls = self._called(rows or Rows({}), calls, only_cheap=bool(goals))
        if not rows.size:
            return
        if not goals:
            yield rows
            return
        needed = [slot for goal in goals for slot in goal[:3]]
        needed += [*wanted, *(name for call in calls for name in (*call.arguments, call.result or ""))]
        best, *others = self._joins(goals, rows, needed)
        if not best.total:
            return
        if best.total > _FEW and any(_is_ready(call, rows) for call in calls):
            rows, calls = self._called(rows, calls, only_cheap=False)
            yield from self.solve(goals, calls, wanted, rows)
            return
        parts = self._parted(rows, best, others) if best.total > 4 * rows.size + 16 * _FEW and rows.size > 1 else []
        for part in parts:
            yield from self.solve(goals, calls, wanted, part)
        if not parts:
            rest = list(goals)
            rest.remove(best.goal)
            for slot in best.goal[:3]:
                needed.remove(slot)
            yield from self.solve(rest, calls, wanted, _extended(rows, best, set(needed)))

    def _called(self, rows: Rows, calls: Sequence[Call], *, only_cheap: bool) -> tuple[Rows, Sequence[Call]]:
        """Apply the calls whose arguments are bound, and return the others.

        A call that reads terms costs more than a small join, which may well leave no row for it.
        """
        waiting = []
        for call in calls:
            if not rows.size or not _is_ready(call, rows) or (only_cheap and call.name not in ON_IDS):
                waiting.append(call)
                continue
            arguments = [rows.column(name if name[0] == "?" else self.facts.names.id(name)) for name in call.arguments]
            if call.result is None:
                rows = rows.taken(self.builtins.test(call.name, arguments))
            elif call.result in rows.columns:
                rows = rows.taken(self.builtins.apply(call.name, arguments) == rows.columns[call.result])
            else:
                rows = Rows({**rows.columns, call.result: self.builtins.apply(call.name, arguments)}, rows.size)
        return rows, waiting

    def _joins(self, goals: Sequence[Goal], rows: Rows, needed: list[Slot]) -> list[_Join]:
        """The joins that were worth sizing, smallest first."""
        joins: list[_Join] = []
        ranked = [(self._effort(goal, rows), goal) for goal in goals] if len(goals) > 1 else [(0, goals[0])]
        for effort, goal in sorted(ranked, key=lambda pair: pair[0]):
            if joins and joins[0].total <= max(rows.size, _FEW, effort // 2):
                break
            joins.append(self._join(goal, rows, needed))
            joins.sort(key=lambda join: join.total)
        return joins

    def _effort(self, goal: Goal, rows: Rows) -> int:
        """A guess at the work of sizing a join, or of making it where it shares no variable with the rows."""
        s, p, o = (not isinstance(slot, str) or slot in rows.columns for slot in goal[:3])
        if s and o:
            return 0 if p else rows.size * 8 + 1
        if isinstance(goal.p, str):
            if p or s or o:
                return rows.size * (2 if p and (s or o) else 16) + (0 if p else 4 * _FEW)
            return rows.size * self.facts.count_all(goal.after)
        size = self.facts.count(goal.p, goal.after)
        if not s and not o:
            return rows.size * size
        return rows.size + size // (1024 if self.facts.side(goal.p) == (SUBJECT if s else OBJECT) else 8)

    def _tables(self, goal: Goal, rows: Rows) -> Iterator[tuple[int, Ids | slice, Table]]:
        """The predicates that a goal may take, each with its rows and its pairs."""
        facts = self.facts
        choices: Iterator[tuple[int, Ids | slice]]
        if not isinstance(goal.p, str):
            choices = iter([(goal.p, slice(None))])
        elif goal.p in rows.columns:
            choices = self._present(rows.columns[goal.p], goal.after)
        else:
            choices = ((predicate, slice(None)) for predicate in facts.predicates())
        for predicate, where in choices:
            if table := facts.table(predicate, goal.after, goal.ignoring):
                yield predicate, where, table

    def _present(self, predicates: Ids, after: int) -> Iterator[tuple[int, Ids | slice]]:
        if len(predicates) < 16:
            return groups(predicates)
        present = np.array(sorted(id for id, step in self.facts.changed.items() if step > after), np.int64)
        kept = np.flatnonzero(among(predicates, present))
        if len(kept) == len(predicates):
            return groups(predicates)
        return ((predicate, kept[rows]) for predicate, rows in groups(predicates[kept]))

    def _join(self, goal: Goal, rows: Rows, needed: list[Slot]) -> _Join:
        """Size a join without making it. A variable that nothing else needs is matched only once."""
        used = needed.count(goal.s) > 1, needed.count(goal.o) > 1
        join = _Join(goal, [], 0)
        for predicate, where, table in self._tables(goal, rows):
            s, o = rows.value(goal.s, where), rows.value(goal.o, where)
            size = len(range(rows.size)[where] if isinstance(where, slice) else where)
            for run in table:
                piece = _Piece(where, predicate, *_ranges(run, s, o, used))
                if total := piece.counts * size if isinstance(piece.counts, int) else int(piece.counts.sum()):
                    join.pieces.append(piece)
                    join.total += total
        return join

    def _parted(self, rows: Rows, best: _Join, others: list[_Join]) -> list[Rows]:
        """The rows in parts, where each part has a much smaller join or the whole is too large; else nothing."""
        counts = best.counts(rows.size) if others or best.total > _SLICE else None
        if counts is None:
            return []
        for other in others:
            rival = other.counts(rows.size)
            if np.minimum(counts, rival).sum() * 2 < best.total:
                return [rows.taken(counts <= rival), rows.taken(counts > rival)]
        if best.total <= _SLICE:
            return []
        cuts = counts.cumsum().searchsorted(np.arange(_SLICE, best.total, _SLICE * 3 // 4))
        bounds = [0, *np.unique(cuts.clip(1, rows.size - 1)).tolist(), rows.size]
        return [rows.taken(slice(start, end)) for start, end in pairwise(bounds)]


def _is_ready(call: Call, rows: Rows) -> bool:
    return all(name[0] != "?" or name in rows.columns for name in call.arguments)


def _ranges(
    run: Run, s: Ids | int | None, o: Ids | int | None, used: tuple[bool, bool]
) -> tuple[Ids, int, Ids | int, Ids | int]:
    """The keys to read, the side in their high half, and where each row's keys begin and how many they are."""
    if s is not None and o is not None:
        found = run.holds(s, o).astype(np.int64)
        return run.keys(), run.side, 0, int(found[0]) if isinstance(s, int) and isinstance(o, int) else found
    side, known = (SUBJECT, s) if s is not None else (OBJECT, o)
    if known is None:
        if all(used):
            return run.keys(), run.side, 0, run.size
        side = SUBJECT if used[SUBJECT] else OBJECT
        return run.leading(side), side, 0, len(run.leading(side)) if any(used) else 1
    keys = run.keys(side)
    lowest = pack(known, 0)
    starts = keys.searchsorted(lowest)
    counts = keys.searchsorted(lowest + LOW) - starts
    if not used[1 - side]:
        counts = np.minimum(counts, 1)
    return (keys, side, int(starts[0]), int(counts[0])) if isinstance(known, int) else (keys, side, starts, counts)


def _extended(rows: Rows, join: _Join, needed: set[Slot]) -> Rows:
    """Make a join, keeping the columns that are still needed."""
    goal = join.goal
    kept = [name for name in rows.columns if name in needed]
    free = [(at, slot) for at, slot in enumerate((goal.s, goal.o, goal.p)) if isinstance(slot, str)]
    free = [(at, slot) for at, slot in free if slot not in rows.columns]
    slots = [slot for _, slot in free]
    free = [(at, slot) for at, slot in free if slot in needed or slots.count(slot) > 1]
    columns: dict[str, list[Ids]] = {name: [] for name in kept}
    found: dict[int, list[Ids]] = {at: [] for at, _ in free}
    for where, predicate, keys, side, starts, counts in join.pieces:
        for name in kept:
            columns[name].append(rows.columns[name][where].repeat(counts))
        if not free:
            continue
        if isinstance(counts, int):
            size = len(range(rows.size)[where] if isinstance(where, slice) else where)
            keys = keys[starts : starts + counts]
            keys = np.tile(keys, size) if size > 1 else keys
        else:
            keys = keys[stretches(np.asarray(starts), counts)]
        for at in found:
            found[at].append(np.full(len(keys), predicate) if at == 2 else keys >> 32 if at == side else keys & LOW)
    result = Rows({name: joined(parts) for name, parts in columns.items()}, join.total)
    agree: Mask | np.bool_ = np.True_
    for at, slot in free:
        column = joined(found[at])
        if result.columns.setdefault(slot, column) is not column:
            agree = agree & (result.columns[slot] == column)
    return result.taken(agree) if isinstance(agree, np.ndarray) else result
