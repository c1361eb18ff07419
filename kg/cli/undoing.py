"""Takes away the store that a command made, if the command fails before anything is written to it."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from kg import KnowledgeGraph
from kg.errors import KgError

_made: list[tuple[KnowledgeGraph, list[Path]]] = []  # each with the folders that were made for it, innermost first


def open_or_make(path: Path, **settings: Any) -> KnowledgeGraph:
    from kg.store.journal import JOURNAL_NAME

    path = path.expanduser().absolute()
    is_new = not (path / JOURNAL_NAME).exists()
    folders = [folder for folder in (path, *path.parents) if not folder.exists()]
    graph = KnowledgeGraph(path, **settings)
    if is_new:
        _made.append((graph, folders))
    return graph


def finish(*, keep_empty: bool) -> None:
    while _made:
        graph, folders = _made.pop()
        if not keep_empty:
            with suppress(KgError, OSError):
                _remove_if_unused(graph, folders)


def _remove_if_unused(graph: KnowledgeGraph, folders: list[Path]) -> None:
    from kg.store.journal import Journal

    file = graph.store.journal.path
    graph.close()
    if file is None or Path(f"{file}-wal").exists():  # SQLite keeps this while another process has the store open
        return
    with closing(Journal(file)) as journal, journal.writing():
        header = journal.header()
        if header.revision or header.state or header.bindings:
            return
        for suffix in ("", "-wal", "-shm"):
            Path(f"{file}{suffix}").unlink(missing_ok=True)
    for folder in folders:
        folder.rmdir()
