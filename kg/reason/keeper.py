"""Keeping a store's closure up with its revisions, in memory and on disk."""

import json
import threading
from contextlib import nullcontext, suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from kg.files import replacing
from kg.limits import untimed
from kg.reason.facts import Batch, Facts, columns
from kg.reason.inferences import Closure, is_small_change
from kg.reason.names import Names
from kg.reason.program import Program
from kg.reason.tables import Run, among, distinct, joined, pack, swapped
from kg.store.snapshot import Snapshot
from kg.store.store import Store

_FORMAT = 2
_UNSAVED_REVISIONS = 32  # a process that starts from the saved closure has at most this many to catch up on


class Keeper:
    """Gives the closure of any snapshot of one store, starting from the nearest that it has."""

    def __init__(self, store: Store, limit: int | None = None) -> None:
        self.store = store
        self.limit = limit
        self._recent: list[Closure] = []
        self._saved_revision = 0
        self._lock = threading.RLock()

    def view(self, snapshot: Snapshot, program: Program) -> Snapshot:
        found = self.closure(snapshot, program, save=True)
        if not found.has_view:
            with untimed(), self._lock:
                found.view()
        return found.view()

    def closure(self, snapshot: Snapshot, program: Program, *, save: bool = False, trial: bool = False) -> Closure:
        """The closure of a snapshot. With `save`, one of the last revision is left on disk for other processes.

        Later queries share the work, so no time limit counts it, except in the `trial` of a change: users' rules may
        never end, and a change is recorded only once they have.
        """
        if found := self._known(snapshot, program):
            return found
        with nullcontext() if program.rules and (trial or self.store.in_transaction) else untimed(), self._lock:
            if found := self._known(snapshot, program):
                return found
            earlier = [one for one in self._recent if self._leads_to(one, snapshot, program)]
            base = max(earlier, key=lambda one: one.snapshot.revision, default=None)
            start = base or self._restored(snapshot, program)
            found = start.advanced(snapshot, self.limit) if start else Closure.of(snapshot, program, self.limit)
            # The one kept beside it is that of the store's last revision, in case this one is never recorded.
            kept = max(filter(self._is_recorded, self._recent), key=lambda one: one.snapshot.revision, default=None)
            self._recent = [found, *filter(None, [kept])]
            is_fresh = not found.advances and (start is None or found.facts is not start.facts)
            due = is_fresh or snapshot.revision - self._saved_revision > _UNSAVED_REVISIONS
            if save and due and snapshot.lasting and snapshot.revision >= self.store.revision:
                self._save(found)
            return found

    def _known(self, snapshot: Snapshot, program: Program) -> Closure | None:
        wanted = snapshot.key, program.digest
        return next((one for one in self._recent if (one.snapshot.key, one.program.digest) == wanted), None)

    def _leads_to(self, earlier: Closure, snapshot: Snapshot, program: Program) -> bool:
        same_rules = earlier.program.digest == program.digest
        return same_rules and earlier.snapshot.revision <= snapshot.revision and self._is_recorded(earlier)

    def _is_recorded(self, found: Closure) -> bool:
        return self._was_recorded(found.snapshot.revision, found.snapshot.key)

    def _was_recorded(self, revision: int, key: str) -> bool:
        return revision <= self.store.revision and self.store.journal.key(revision) == key

    @property
    def _path(self) -> Path | None:
        return self.store.cache_dir and self.store.cache_dir / "reason" / "closure.npz"

    def _save(self, found: Closure) -> None:
        if self._path is None:
            return
        facts, snapshot = found.facts, found.snapshot
        s, p, o = columns(found.viewer.promoted, "s", "p", "o")
        batches, keys = [], []
        for predicate, batch in facts.derived():
            asserted = pack(s[p == predicate], o[p == predicate])
            own = batch.run.keys()
            own = (
                own[~among(own, distinct(swapped(asserted) if batch.run.side else asserted))] if len(asserted) else own
            )
            if len(own):
                batches.append((predicate, batch.step, batch.rule, len(own)))
                keys.append(own)
        about = {
            "format": _FORMAT,
            "program": found.program.digest,
            "revision": snapshot.revision,
            "key": snapshot.key,
            "terms": len(snapshot.terms),
            "advances": found.advances,
            "own": facts.names.own,
            "batches": batches,
        }
        with suppress(OSError):  # only a cache
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as path, path.open("wb") as file:
                np.savez(file, about=np.frombuffer(json.dumps(about).encode(), np.uint8), keys=joined(keys))
        self._saved_revision = snapshot.revision

    def _restored(self, snapshot: Snapshot, program: Program) -> Closure | None:
        """The saved closure, if it is of this snapshot or of one shortly before it."""
        if self._path is None:
            return None
        try:
            with np.load(self._path, allow_pickle=False) as file:
                about = json.loads(file["about"].tobytes())
                if (about["format"], about["program"]) != (_FORMAT, program.digest):
                    return None
                earlier = self._earlier(snapshot, about["revision"], about["key"])
                names = Names(earlier.terms, about["own"]) if earlier else None
                if not earlier or not names or names.overtaken(earlier.terms.all.slice(about["terms"])):
                    return None
                keys = file["keys"]
        except OSError, ValueError, KeyError, EOFError, BadZipFile:
            return None
        facts, start = Facts(earlier.visible(), names), 0
        for predicate, step, rule, size in about["batches"]:
            facts.restore(predicate, Batch(step, rule, Run(keys[start : start + size], facts.side(predicate))))
            start += size
        self._saved_revision = about["revision"]
        return Closure(earlier, program, facts, advances=about["advances"])

    def _earlier(self, snapshot: Snapshot, revision: int, key: str) -> Snapshot | None:
        """The quads of a recent revision, got by undoing what followed it, so that the two share their memory."""
        if revision > snapshot.revision or not self._was_recorded(revision, key):
            return None
        recorded = self._was_recorded(snapshot.revision, snapshot.key)
        later = snapshot if recorded else self.store.snapshot(self.store.revision)
        if later.revision == revision:
            return later
        since = self.store.journal.log(revision, later.revision)
        if not is_small_change(sum(one.added + one.removed for one in since), later):
            return None
        change = self.store.changes(revision, later.revision)
        return later.changed(later.encode(change.removed), later.encode(change.added))
