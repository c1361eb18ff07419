"""The triples that rules read and write, by predicate, with the step at which each arrived."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from kg.reason.names import OWN, Names
from kg.reason.tables import OBJECT, SUBJECT, Ids, Run, Table, among, distinct, firsts, gathered, grown, joined, pack
from kg.store.snapshot import Snapshot
from kg.store.terms import RDF

ASSERTED = "asserted"

_FEW_BATCHES = 32


@dataclass(frozen=True, slots=True)
class Batch:
    """The new pairs of one predicate that one rule gave at one step."""

    step: int
    rule: str
    run: Run


@dataclass(slots=True)
class _Relation:
    batches: list[Batch]
    size: int
    # For each set of rules whose results are left out: the table, and how many batches it has taken in.
    tables: dict[frozenset[str], tuple[Table, int]] = field(default_factory=dict)
    # For proofs: every key in order, beside the number of its batch.
    index: tuple[Ids, Ids] | None = None


class Facts:
    """A growing set of triples. Those of the snapshot are step 0, and are read only when a rule needs them.

    Literals may be subjects here, as the rules of RDFS and OWL require.
    """

    def __init__(self, snapshot: Snapshot, names: Names, only: set[int] | None = None) -> None:
        self.names = names
        self.step = 0
        self.inferred = 0
        self.changed: dict[int, int] = {id: 0 for id in snapshot.predicates() if only is None or id in only}
        """The last step at which each predicate that has triples gained one."""
        self._snapshot = snapshot
        self._totals = [(0, 0)]  # steps, each with the number of triples added by its end
        self._relations: dict[int, _Relation] = {}
        self._type = names.id(RDF.type)

    def fork(self, names: Names) -> Facts:
        """A copy that can grow on its own; the arrays are shared."""
        copy = Facts(self._snapshot, names, set())
        copy.step, copy.inferred, copy.changed = self.step, self.inferred, dict(self.changed)
        copy._totals = [(0, 0), (self.step, self._totals[-1][1])]
        for predicate, relation in list(self._relations.items()):
            copy._relations[predicate] = _Relation(list(relation.batches), relation.size, dict(relation.tables))
        return copy

    def before(self, step: int) -> Facts:
        """The asserted triples, with those that were inferred before a step."""
        copy = self.fork(self.names)
        for predicate, relation in copy._relations.items():
            batches = [batch for batch in relation.batches if batch.step < step or batch.rule == ASSERTED]
            if len(batches) < len(relation.batches):
                copy._relations[predicate] = _Relation(batches, sum(batch.run.size for batch in batches))
                copy.changed[predicate] = batches[-1].step if batches else -1
        copy.changed = {predicate: last for predicate, last in copy.changed.items() if last >= 0}
        return copy

    def side(self, predicate: int) -> int:
        """The side by which a predicate's pairs are kept sorted. Rules ask for the members of a class."""
        return OBJECT if predicate == self._type else SUBJECT

    def predicates(self) -> list[int]:
        """The predicates that have triples, apart from those of intermediate results."""
        return [predicate for predicate in self.changed if predicate not in self.names.work]

    def batches(self, predicate: int) -> list[Batch]:
        return self._relation(predicate).batches if predicate in self.changed else []

    def table(self, predicate: int, after: int = -1, ignoring: frozenset[str] = frozenset()) -> Table:
        """The pairs of a predicate that arrived after a step, without those that some rules gave."""
        if self.changed.get(predicate, -1) <= after:
            return ()
        relation = self._relation(predicate)
        batches = relation.batches
        if after >= batches[0].step:
            recent = batches[bisect_right(batches, after, key=lambda batch: batch.step) :]
            return gathered([batch.run for batch in recent if batch.rule not in ignoring])
        table, taken = relation.tables.get(ignoring, ((), 0))
        if taken < len(batches):
            table = grown(table, (batch.run for batch in batches[taken:] if batch.rule not in ignoring))
            relation.tables[ignoring] = table, len(batches)
        return table

    def count(self, predicate: int, after: int) -> int:
        """About how many pairs of a predicate arrived after a step, without reading or sorting any."""
        if self.changed.get(predicate, -1) <= after:
            return 0
        if predicate not in self._relations:
            return self._snapshot.predicates()[predicate]
        batches = self._relations[predicate].batches
        if after < 0:
            return self._relations[predicate].size
        return sum(batch.run.size for batch in batches[bisect_right(batches, after, key=lambda batch: batch.step) :])

    def count_all(self, after: int) -> int:
        """About how many triples arrived after a step."""
        known = self._totals[bisect_right(self._totals, (after + 1, 0)) - 1][1] if after >= 0 else -len(self._snapshot)
        return max(self._totals[-1][1] - known, 0)

    def add(self, predicate: int, subjects: Ids | int, objects: Ids | int, rule: str) -> None:
        """Add pairs at the current step, leaving out those that are here already."""
        keys = self._keys(predicate, subjects, objects)
        keys.sort()
        keys = keys[firsts(keys)]
        for run in self.table(predicate):
            keys = keys[~among(keys, run.keys())]
        if len(keys):
            self.restore(predicate, Batch(self.step, rule, Run(keys, self.side(predicate))))

    def restore(self, predicate: int, batch: Batch) -> None:
        """Add a batch that is known to be new, and no earlier than the predicate's others."""
        relation = self._relation(predicate)
        relation.batches.append(batch)
        relation.size += batch.run.size
        self.changed[predicate] = batch.step
        self.step = max(self.step, batch.step)
        self._totals.append((self.step, self._totals[-1][1] + batch.run.size))
        self.inferred += batch.run.size * (batch.rule != ASSERTED)

    def add_triples(self, subjects: Ids, predicates: Ids, objects: Ids, rule: str) -> None:
        for predicate, rows in groups(predicates):
            self.add(predicate, subjects[rows], objects[rows], rule)

    def origin(self, subject: int, predicate: int, object: int) -> Batch | None:
        """The batch that brought a triple, or None if it is not here."""
        if not any(run.holds(subject, object)[0] for run in self.table(predicate)):
            return None
        return self.batches(predicate)[int(self._places(predicate, np.array([subject]), np.array([object]))[0])]

    def steps(self, predicate: int, subjects: Ids, objects: Ids) -> Ids:
        """The step at which each of some triples that are here arrived; 0 for asserted ones."""
        places, batches = self._places(predicate, subjects, objects), self.batches(predicate)
        used = distinct(places)
        steps = [0 if batches[at].rule == ASSERTED else batches[at].step for at in used.tolist()]
        return np.array(steps, np.int64)[used.searchsorted(places)]

    def _places(self, predicate: int, subjects: Ids, objects: Ids) -> Ids:
        """Which of a predicate's batches holds each of some triples that are here."""
        relation = self._relation(predicate)
        if len(relation.batches) <= _FEW_BATCHES:
            places = np.zeros(len(subjects), np.int64)
            for at, batch in enumerate(relation.batches[1:], 1):
                places[batch.run.holds(subjects, objects)] = at
            return places
        if relation.index is None or len(relation.index[0]) != relation.size:
            keys = joined([batch.run.keys() for batch in relation.batches])
            order = keys.argsort()
            sizes = [batch.run.size for batch in relation.batches]
            relation.index = keys[order], np.arange(len(sizes)).repeat(sizes)[order]
        keys, places = relation.index
        return places[keys.searchsorted(self._keys(predicate, subjects, objects))]

    def _keys(self, predicate: int, subjects: Ids | int, objects: Ids | int) -> Ids:
        return pack(subjects, objects) if self.side(predicate) == SUBJECT else pack(objects, subjects)

    def derived(self, after: int = 0) -> Iterator[tuple[int, Batch]]:
        """The batches that rules gave after a step, each with its predicate."""
        for predicate, step in self.changed.items():
            if step > after:
                batches = self._relations[predicate].batches
                yield from ((predicate, batch) for batch in batches if batch.step > after and batch.rule != ASSERTED)

    def _relation(self, predicate: int) -> _Relation:
        if predicate not in self._relations:
            batches = []
            if predicate < OWN and predicate in self.changed:
                keys = self._keys(predicate, *columns(self._snapshot.match(p=predicate), "s", "o"))
                keys = distinct(keys) if (keys[1:] <= keys[:-1]).any() else keys
                batches.append(Batch(0, ASSERTED, Run(keys, self.side(predicate))))
            self._relations[predicate] = _Relation(batches, sum(batch.run.size for batch in batches))
        return self._relations[predicate]


def columns(frame: pl.DataFrame, *names: str) -> list[Ids]:
    """Columns of an id frame as arrays."""
    return [frame[name].to_numpy().astype(np.int64) for name in names]


def groups(ids: Ids) -> Iterator[tuple[int, Ids | slice]]:
    """Each distinct id, with the rows that hold it."""
    starts = np.flatnonzero(firsts(ids))
    order = None
    if len(starts) > 1 and len(np.unique(ids[starts])) < len(starts):
        order = ids.argsort(kind="stable")
        ids = ids[order]
        starts = np.flatnonzero(firsts(ids))
    bounds = [*starts.tolist(), len(ids)]
    for at, id in enumerate(ids[starts].tolist()):
        rows = slice(bounds[at], bounds[at + 1])
        yield id, rows if order is None else order[rows]
