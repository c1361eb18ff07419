"""Tables derived from a snapshot, kept on disk so that the next process need not derive them again."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import TypeAlias, TypeVar

import polars as pl

from kg.limits import untimed
from kg.store.caches import drop_if_purged
from kg.store.snapshot import Snapshot

Tables: TypeAlias = dict[str, pl.DataFrame]
T = TypeVar("T")

FORMAT = 1
"""Raised whenever a change to the code alters what is kept."""
KEPT_SNAPSHOTS, KEPT_ENTRIES = 3, 32
_CONTENTS = "contents"


def shared(snapshot: Snapshot, name: str, build: Callable[[], T]) -> T:
    """`Snapshot.cached` for what is costly: threads wait for one build, which no query's time limit counts."""

    def once() -> T:
        locks: dict[str, Lock] = snapshot.cached("build locks", dict)
        with untimed(), locks.setdefault(name, Lock()):
            return snapshot.cached(("built", name), build)

    return snapshot.cached(name, once)


def kept(snapshot: Snapshot, cache_dir: Path | None, name: str, build: Callable[[], Tables]) -> Tables:
    """What `build` gives, from disk if it is there. A cache that cannot be read or written only costs time."""
    if cache_dir is None or not snapshot.lasting:
        return build()
    folder = cache_dir / "explore" / _digest(f"{FORMAT} {snapshot.key}") / _digest(name)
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
