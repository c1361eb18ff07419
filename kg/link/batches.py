"""Linking a stream of documents in order, with other processes helping once the stream proves long.

Polars does not survive a fork, and `multiprocessing` would import the caller's script again, so a helper is a plain
child process. It maps the graph and the linker's tables from a scratch folder, and is sent documents over a pipe.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import IO

import polars as pl

from kg.errors import InputError, KgError
from kg.explore.atlas import Atlas
from kg.link.linker import Linker
from kg.link.results import LinkedDocument
from kg.store.dictionary import Dictionary
from kg.store.quads import Block, ordered
from kg.store.snapshot import Snapshot
from kg.text.documents import Document, OnError

Outcome = LinkedDocument | KgError

SECONDS_ALONE = 2.0
"""A helper takes about a second to start and warm up, so short jobs do without."""
_CHUNK_CHARACTERS, _CHUNK_DOCUMENTS = 100_000, 500
_MOST_HELPERS = 4


def link_all(
    linker: Linker, documents: Iterable[Document], on_error: OnError | None, processes: int | None = None
) -> Iterator[LinkedDocument]:
    """Each document's links. By default there is a process for each core, up to four."""
    for outcome in _outcomes(linker, iter(documents), processes or min(_cores(), _MOST_HELPERS)):
        if isinstance(outcome, LinkedDocument):
            yield outcome
        elif on_error is None:
            raise outcome
        else:
            on_error(outcome)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _outcomes(linker: Linker, documents: Iterator[Document], processes: int) -> Iterator[Outcome]:
    busy = 0.0
    for number, document in enumerate(documents):
        start = perf_counter()
        outcome = _outcome(linker, document)
        busy += (perf_counter() - start) * bool(number)  # the first document also pays for the indexes
        yield outcome
        if processes > 1 and busy >= SECONDS_ALONE:
            yield from _helped(linker, _chunks(documents), processes)


def _outcome(linker: Linker, document: Document) -> Outcome:
    try:
        return linker.link(document)
    except InputError as error:
        return error


def _chunks(documents: Iterator[Document]) -> Iterator[list[Document]]:
    chunk: list[Document] = []
    size = 0
    for document in documents:
        chunk.append(document)
        size += len(document.text)
        if size >= _CHUNK_CHARACTERS or len(chunk) >= _CHUNK_DOCUMENTS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _helped(linker: Linker, chunks: Iterator[list[Document]], processes: int) -> Iterator[Outcome]:
    """This process is one of the workers: its caches are warm, and it works while the helpers start."""
    with ExitStack() as stack:
        idle: SimpleQueue[_Helper | None] = SimpleQueue()
        pending: deque[Future[list[Outcome]]] = deque()

        def work(chunk: list[Document]) -> list[Outcome]:
            helper = idle.get()
            try:
                return (helper and helper.link(chunk)) or [_outcome(linker, document) for document in chunk]
            finally:
                idle.put(helper)

        folder = Path(stack.enter_context(TemporaryDirectory(prefix="kg-link-")))
        pool = ThreadPoolExecutor(processes)
        stack.callback(pool.shutdown, cancel_futures=True)
        idle.put(None)
        for number, chunk in enumerate(chunks):
            if number == 1:
                _export(linker, folder)
                for _ in range(processes - 1):
                    helper = _Helper(linker, folder)
                    stack.callback(helper.close)
                    idle.put(helper)
            pending.append(pool.submit(work, chunk))
            while pending and (pending[0].done() or len(pending) > 8 * processes):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


class _Helper:
    def __init__(self, linker: Linker, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
        )
        snapshot = linker.atlas.snapshot
        self._setup = [
            (snapshot.key if snapshot.lasting else None, linker.atlas.cache_dir, linker.options, linker.lessons)
        ]

    def link(self, chunk: list[Document]) -> list[Outcome] | None:
        """None if the helper has died, so that the caller does the work itself."""
        assert self._process.stdin and self._process.stdout
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            _send(self._process.stdin, *self._setup, chunk)
            self._setup = []
            outcomes: list[Outcome] = pickle.load(self._process.stdout)
            return outcomes
        return None

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:
            pass


def _send(pipe: IO[bytes], *messages: object) -> None:
    for message in messages:
        pickle.dump(message, pipe)
    pipe.flush()


def _export(linker: Linker, folder: Path) -> None:
    snapshot = linker.atlas.snapshot
    groups = {"graph": {"terms": snapshot.terms.to_frame(), "quads": snapshot.quads()}, **linker.tables}
    for group, tables in groups.items():
        (folder / group).mkdir()
        for name, table in tables.items():
            table.write_ipc(folder / group / name, compression="uncompressed")


def _serve(folder: Path) -> None:
    """A helper's life: read the setup, then answer each chunk until the pipe closes."""
    groups = {
        group.name: {path.name: pl.scan_ipc(path, glob=False).collect().rechunk() for path in group.iterdir()}
        for group in folder.iterdir()
    }
    graph = groups.pop("graph")
    with suppress(EOFError, BrokenPipeError):
        key, cache_dir, options, lessons = pickle.load(sys.stdin.buffer)
        snapshot = Snapshot(Dictionary.from_frame(graph["terms"]), Block(ordered(graph["quads"])), key=key)
        linker = Linker(Atlas(snapshot, cache_dir), options, lessons, groups)
        while True:
            _send(sys.stdout.buffer, [_outcome(linker, document) for document in pickle.load(sys.stdin.buffer)])


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
