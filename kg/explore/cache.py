"""Tables derived from a snapshot, kept on disk so that the next process need not derive them again."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from weakref import WeakKeyDictionary

import polars as pl

from kg.limits import untimed
from kg.store.caches import drop_if_purged
from kg.store.quads import Block
from kg.store.snapshot import Snapshot

type Tables = dict[str, pl.DataFrame]

FORMAT = 5
"""Raised whenever a change to the code alters what is kept."""
KEPT_SNAPSHOTS, KEPT_ENTRIES = 3, 32
_CONTENTS = "contents"
_SMALLEST_PATCHED = 20_000  # quads; fewer are indexed again as quickly
_OF_BLOCKS: WeakKeyDictionary[Block, dict[str, Tables]] = WeakKeyDictionary()


def shared[T](snapshot: Snapshot, name: str, build: Callable[[], T]) -> T:
    """`Snapshot.cached` for what is costly: threads wait for one build, which no query's time limit counts."""

    def once() -> T:
        locks: dict[str, Lock] = snapshot.cached("build locks", dict)
        with untimed(), locks.setdefault(name, Lock()):
            return snapshot.cached(("built", name), build)

    return snapshot.cached(name, once)


def patched(
    snapshot: Snapshot,
    cache_dir: Path | None,
    name: str,
    build: Callable[[Snapshot], Tables],
    patch: Callable[[Tables, Snapshot, Snapshot], Tables],
) -> Tables:
    """What `build` gives for a snapshot, at little cost after small writes.

    It is built for the block that neighbouring snapshots share. `patch` takes those tables, the block's snapshot and
    this one, and must give just what `build` would.
    """
    block, added, removed = snapshot.layers
    if block.quads.height < _SMALLEST_PATCHED:
        return kept(snapshot, cache_dir, name, lambda: build(snapshot))
    differs = added.height or removed.height
    base = Snapshot(snapshot.terms, block) if differs else snapshot

    def of_block() -> Tables:
        known = _OF_BLOCKS.setdefault(block, {})
        if name not in known:
            known[name] = kept(snapshot, cache_dir, name, lambda: build(base), lambda: _fingerprint(base))
        return known[name]

    return kept(snapshot, cache_dir, name, lambda: patch(of_block(), base, snapshot)) if differs else of_block()


def touched(snapshot: Snapshot) -> pl.DataFrame:
    """The quads in which a snapshot differs from its block."""
    return pl.concat(snapshot.layers[1:])


def _fingerprint(snapshot: Snapshot) -> str:
    """Names a snapshot's quads, and the terms that their ids stand for, in any process."""
    quads = snapshot.quads()
    terms = snapshot.terms.all.head(max(quads.max().row(0)) + 1).to_frame().with_row_index()
    return " ".join(str(frame.hash_rows().to_numpy().sum()) for frame in (quads, terms))


def kept(
    snapshot: Snapshot,
    cache_dir: Path | None,
    name: str,
    build: Callable[[], Tables],
    key: Callable[[], str] | None = None,
) -> Tables:
    """What `build` gives, from disk if it is there. A cache that cannot be read or written only costs time.

    Tables with a `key` of their own serve many snapshots, and are kept apart so that writes do not push them out.
    """
    if cache_dir is None or not snapshot.lasting:
        return build()
    shelf, owner = ("explore-blocks", key()) if key else ("explore", snapshot.key)
    folder = cache_dir / shelf / _digest(f"{FORMAT} {owner}") / _digest(name)
    with suppress(OSError):
        os.utime(folder)
        os.utime(folder.parent)
    with suppress(OSError, ValueError, pl.exceptions.PolarsError):
        names = (folder / _CONTENTS).read_text().split()
        return {table: pl.scan_ipc(folder / f"{table}.arrow", glob=False).collect() for table in names}
    tables = build()
    with suppress(OSError):
        _write(folder, tables)
        _prune(folder.parent, KEPT_ENTRIES)
        _prune(folder.parent.parent, KEPT_SNAPSHOTS)
    drop_if_purged(cache_dir, snapshot)
    return tables


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=10).hexdigest()


def _write(folder: Path, tables: Tables) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        for name, table in tables.items():
            table.write_ipc(draft / f"{name}.arrow", compression="uncompressed", record_batch_size=table.height + 1)
        (draft / _CONTENTS).write_text(" ".join(tables))
        draft.rename(folder)


def _prune(root: Path, most: int) -> None:
    """Keep the folders that were used last."""
    for old in sorted(root.iterdir(), key=os.path.getmtime)[:-most]:
        shutil.rmtree(old, ignore_errors=True)
