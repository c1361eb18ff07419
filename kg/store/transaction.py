"""Writes that are staged in private, to become one revision."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kg.errors import InputError
from kg.store import quads as sets
from kg.store.columns import POSITIONS
from kg.store.dictionary import INFERRED_ID, Dictionary
from kg.store.journal import Revision, now
from kg.store.prefixes import Binding
from kg.store.quads import NO_QUADS
from kg.store.snapshot import Snapshot
from kg.store.terms import INFERRED


@dataclass(frozen=True, eq=False)
class Change:
    """A write about to be recorded. `added` and `removed` are id frames, valid in `after`, of what really changes."""

    before: Snapshot
    after: Snapshot
    added: pl.DataFrame
    removed: pl.DataFrame


class Transaction:
    """Adds and removals in order, each seeing the earlier ones. `result` tells the outcome once the block has ended."""

    def __init__(self, base: Snapshot, message: str, author: str) -> None:
        self.base = base
        self.message = message
        self.author = author
        self.bindings: tuple[Binding, ...] = ()
        self.forgotten: tuple[str, ...] = ()
        self.state: Mapping[str, Any] = {}
        self._terms = base.terms
        self._added = self._removed = NO_QUADS
        self._staged: Snapshot | None = base
        self._result: Revision | None = None

    @property
    def snapshot(self) -> Snapshot:
        """The store as it would be if the transaction ended now."""
        if self._staged is None:
            self._staged = self.base.shifted(self._added, self._removed, self._terms, revision=self.base.revision)
        return self._staged

    @property
    def result(self) -> Revision:
        """The revision that this makes. One that changes nothing is not recorded, and has the last one's number."""
        added, removed = self._added.height, self._removed.height
        number = self.base.revision + bool(added or removed)
        return self._result or Revision(number, now(), self.author, self.message, added, removed)

    def add(self, quads: pl.DataFrame | Iterable[pl.DataFrame]) -> int:
        """Add a quad frame, or many. Returns how many quads were new."""
        terms, ids = self._terms.encode([quads] if isinstance(quads, pl.DataFrame) else quads)
        if any(column.has_nulls() for column in ids):
            raise InputError("a quad lacks one of its terms")
        if (ids["g"] == INFERRED_ID).any():
            raise InputError(f"{INFERRED} is kept for inferences; write to another graph")
        return self._stage(self.snapshot.effective(ids, NO_QUADS), terms)

    def remove(self, quads: pl.DataFrame) -> int:
        """Remove a quad frame, or an id frame from `snapshot`. Returns how many quads were there."""
        ids = self.snapshot.encode(quads.select(POSITIONS)) if quads.schema["s"] == pl.String else quads
        return self._stage(self.snapshot.effective(NO_QUADS, ids), self._terms)

    def bind(self, prefixes: Mapping[str, str], source: str = "the store") -> None:
        """Remember prefixes, and the name of the file that declared them."""
        self.bindings += tuple(Binding(prefix, namespace, source) for prefix, namespace in prefixes.items())

    def forget(self, prefix: str) -> None:
        """Drop what is remembered of a prefix."""
        self.bindings = tuple(binding for binding in self.bindings if binding.prefix != prefix)
        self.forgotten += (prefix,)

    def set_state(self, name: str, value: object) -> None:
        """Keep a JSON value with the store, outside its history. None drops it."""
        self.state = {**self.state, name: value}

    @contextmanager
    def step(self) -> Iterator[None]:
        """A part of the transaction that is undone alone if it fails."""
        before = vars(self).copy()
        try:
            yield
        except BaseException:
            vars(self).update(before)
            raise

    def finish(self, key: str) -> Change | None:
        """The net change, under the ids that replaying it from the journal would give."""
        self._result = self.result
        if self._added.is_empty() and self._removed.is_empty():
            return None
        terms, added = self._renumbered()
        after = self.base.shifted(added, self._removed, terms, revision=self._result.revision, key=key)
        return Change(self.base, after, added, self._removed)

    def _stage(self, change: tuple[pl.DataFrame, pl.DataFrame], terms: Dictionary) -> int:
        if count := change[0].height + change[1].height:
            self._added, self._removed = sets.compose(self._added, self._removed, *change)
            self._terms, self._staged = terms, None
        return count

    def _renumbered(self) -> tuple[Dictionary, pl.DataFrame]:
        """Steps number their new terms one after another, and a later step may leave some unused."""
        known = len(self.base.terms)
        fresh = self._terms.all.slice(known)
        used = np.zeros(len(fresh), dtype=bool)
        for ids in (self._added[name].to_numpy() for name in POSITIONS):
            used[ids[ids >= known] - known] = True
        if used.all() and fresh.is_sorted():
            return self._terms, self._added
        return self.base.terms.encode(
            pl.DataFrame([self._terms.decode(column) for column in part]) for part in self._added.iter_slices(1_000_000)
        )
