"""A linker for other processes, which map the graph and its tables from a scratch folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from kg.explore.atlas import Atlas
from kg.link.lessons import Lessons
from kg.link.linker import Linker
from kg.link.options import Options
from kg.link.results import LinkedDocument
from kg.store.dictionary import Dictionary
from kg.store.quads import Block, ordered
from kg.store.snapshot import Snapshot
from kg.text.batches import Reader


def reader_of(linker: Linker) -> Reader[LinkedDocument]:
    return Reader(linker.link, partial(_exported, linker))


def _exported(linker: Linker, folder: Path) -> Callable[[], Reader[LinkedDocument]]:
    snapshot = linker.atlas.snapshot
    groups = {"graph": {"terms": snapshot.terms.to_frame(), "quads": snapshot.quads()}, **linker.tables}
    for group, tables in groups.items():
        (folder / group).mkdir()
        for name, table in tables.items():
            table.write_ipc(folder / group / name, compression="uncompressed")
    key = snapshot.key if snapshot.lasting else None
    return partial(_imported, folder, key, linker.atlas.cache_dir, linker.options, linker.lessons)


def _imported(
    folder: Path, key: str | None, cache_dir: Path | None, options: Options, lessons: Lessons | None
) -> Reader[LinkedDocument]:
    groups = {
        group.name: {path.name: pl.scan_ipc(path, glob=False).collect().rechunk() for path in group.iterdir()}
        for group in folder.iterdir()
    }
    graph = groups.pop("graph")
    snapshot = Snapshot(Dictionary.from_frame(graph["terms"]), Block(ordered(graph["quads"])), key=key)
    return reader_of(Linker(Atlas(snapshot, cache_dir), options, lessons, groups))
