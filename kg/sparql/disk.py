"""Indexes on disk, shared between processes through published checkpoints.

Oxigraph allows one process to a store. So the holder of a lock fills an index and publishes a checkpoint of it, and
every process works on a private copy made of hard links, which it brings up to date alone. A small write therefore
costs each reader only its own size, and what a transaction has staged never reaches the shared files.
"""

from __future__ import annotations

import json
import os
import shutil
import weakref
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
import pyoxigraph as ox

from kg.sparql.index import Index
from kg.sparql.scope import Scope
from kg.store.caches import drop_if_purged
from kg.store.dictionary import Dictionary
from kg.store.quads import Block
from kg.store.snapshot import Snapshot

if TYPE_CHECKING:
    from filelock import BaseFileLock

_VERSION = f"1-{ox.__version__}"


class DiskIndex(Index):
    """An index in a folder of this process's own, which goes when the index does."""

    def __init__(self, scope: Scope, shelf: Shelf, checkpoint: Path | None = None) -> None:
        self.folder = shelf.root / "private" / os.urandom(8).hex()
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        owner = _lock(self.folder.with_suffix(".lock"))
        owner.acquire()
        self.close = weakref.finalize(self, _remove, self.folder, owner, vars(self))
        if checkpoint:
            shutil.copytree(checkpoint, self.folder, copy_function=_link_or_copy)
        super().__init__(scope, ox.Store(self.folder))


class Shelf:
    """The checkpoint of one kind of view: with or without inferences, say."""

    def __init__(self, root: Path, kind: str) -> None:
        self.root = root
        self._published = root / f"{kind}-{_VERSION}"
        self._kind = kind

    @cached_property
    def _lock(self) -> BaseFileLock:
        return _lock(self.root / f"{self._kind}.lock")

    def exists(self) -> bool:
        return (self._published / "about.json").exists()

    def open(self, scope: Scope) -> DiskIndex:
        """An index of the scope: from the checkpoint if that is near enough, else filled anew and published."""
        self.root.mkdir(parents=True, exist_ok=True)
        with self._lock:
            self._sweep()
            index = self._copied(scope)
            if index is None:
                index = DiskIndex(scope, self)
                index.fill()
                self.publish(index)
        self._check_not_purged(scope.snapshot)
        return index

    def publish(self, index: DiskIndex) -> None:
        """Make an index the checkpoint, if it shows a committed revision and no older one."""
        snapshot = index.scope.snapshot
        if not snapshot.lasting:
            return
        with suppress(TimeoutError), self._lock.acquire(timeout=0):
            if self._about().get("revision", 0) > snapshot.revision:
                return
            draft = self._published.with_name(f"draft-{self._published.name}")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            index.store.backup(draft / "store")
            snapshot.terms.to_frame().write_ipc(draft / "terms.arrow", compression="lz4")
            snapshot.quads().sort("p", "s", "o", "g").write_ipc(draft / "quads.arrow", compression="lz4")
            about = {"key": snapshot.key, "revision": snapshot.revision, "marked": sorted(index.marked_predicates)}
            (draft / "about.json").write_text(json.dumps(about), "utf-8")
            shutil.rmtree(self._published, ignore_errors=True)
            draft.rename(self._published)
            index.followed = 0
        self._check_not_purged(snapshot)

    def _check_not_purged(self, snapshot: Snapshot) -> None:
        if drop_if_purged(self.root.parent, snapshot):
            raise FileNotFoundError("the index held purged quads, and has been removed")

    def _about(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self._published / "about.json").read_bytes()))
        except OSError, ValueError:
            return {}

    def _copied(self, scope: Scope) -> DiskIndex | None:
        if not (about := self._about()):
            return None
        try:
            held = scope if about["key"] == scope.snapshot.key else Scope(self._snapshot(), union=scope.union)
            index = DiskIndex(held, self, self._published / "store")
            index.marked_predicates = frozenset(about["marked"])
            return index if held is scope or index.follow(scope) else None
        except OSError, RuntimeError, pl.exceptions.PolarsError:
            shutil.rmtree(self._published, ignore_errors=True)  # a damaged cache is only a missing one
            return None

    def _snapshot(self) -> Snapshot:
        terms, quads = (pl.read_ipc((self._published / f"{name}.arrow").read_bytes()) for name in ("terms", "quads"))
        return Snapshot(Dictionary.from_frame(terms), Block(quads))

    def _sweep(self) -> None:
        """Remove the private folders of processes that were killed."""
        for path in self.root.glob("private/*.lock"):
            with suppress(TimeoutError):
                owner = _lock(path)
                owner.acquire(timeout=0)
                _remove(path.with_suffix(""), owner, {})


def _lock(path: Path) -> BaseFileLock:
    from filelock import FileLock  # slow to import, and a light query needs no lock

    return FileLock(path, thread_local=False)


def _link_or_copy(source: str, target: str) -> None:
    """RocksDB never changes a table file, so copies can share it."""
    if source.endswith(".sst"):
        with suppress(OSError):
            return os.link(source, target)
    shutil.copyfile(source, target)
    return None


def _remove(folder: Path, owner: BaseFileLock, attributes: dict[str, object]) -> None:
    attributes.pop("store", None)  # closes the database first
    shutil.rmtree(folder, ignore_errors=True)
    owner.release()
    Path(owner.lock_file).unlink(missing_ok=True)
