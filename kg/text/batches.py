"""Reading a stream of documents in order, with other processes helping once the stream proves long.

Polars does not survive a fork, and `multiprocessing` would import the caller's script again, so a helper is a plain
child process. It makes a reader of its own, and is sent documents over a pipe.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import IO

from kg.errors import KgError
from kg.text.documents import Document, OnError

SECONDS_ALONE = 1.0
"""A helper takes up to a second to start and warm up, so short jobs do without."""
_CHUNK_CHARACTERS, _CHUNK_DOCUMENTS = 100_000, 500
_MOST_PROCESSES = 4


@dataclass(frozen=True)
class Reader[T]:
    read: Callable[[Document], T]
    #: Given a scratch folder, something that can be pickled and that makes the same reader in another process.
    recipe: Callable[[Path], Callable[[], Reader[T]]]
    #: Objects that results point to and that compare by identity. They cross between processes by name.
    shared: Mapping[str, object] = field(default_factory=dict)

    def outcome(self, document: Document) -> T | KgError:
        try:
            return self.read(document)
        except KgError as error:
            return error


def read_all[T](
    reader: Reader[T], documents: Iterable[Document], on_error: OnError | None, processes: int | None = None
) -> Iterator[T]:
    """Each document's result. By default there is a process for each core, up to four."""
    for outcome in _outcomes(reader, iter(documents), processes or min(_cores(), _MOST_PROCESSES)):
        if not isinstance(outcome, KgError):
            yield outcome
        elif on_error is None:
            raise outcome
        else:
            on_error(outcome)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _outcomes[T](reader: Reader[T], documents: Iterator[Document], processes: int) -> Iterator[T | KgError]:
    busy = 0.0
    for number, document in enumerate(documents):
        start = perf_counter()
        outcome = reader.outcome(document)
        busy += (perf_counter() - start) * bool(number)  # the first document also pays for the indexes
        yield outcome
        if processes > 1 and busy >= SECONDS_ALONE:
            yield from _helped(reader, _chunks(documents), processes)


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


def _helped[T](reader: Reader[T], chunks: Iterator[list[Document]], processes: int) -> Iterator[T | KgError]:
    """This process is one of the workers: its caches are warm, and it works while the helpers start."""
    with ExitStack() as stack:
        idle: SimpleQueue[_Helper[T] | None] = SimpleQueue()
        pending: deque[Future[list[T | KgError]]] = deque()

        def work(chunk: list[Document]) -> list[T | KgError]:
            helper = idle.get()
            try:
                return (helper and helper.read(chunk)) or list(map(reader.outcome, chunk))
            finally:
                idle.put(helper)

        folder = Path(stack.enter_context(TemporaryDirectory(prefix="kg-batch-")))
        pool = ThreadPoolExecutor(processes)
        stack.callback(pool.shutdown, cancel_futures=True)
        idle.put(None)
        for number, chunk in enumerate(chunks):
            if number == 1:
                recipe = reader.recipe(folder)
                for _ in range(processes - 1):
                    helper = _Helper(recipe, reader.shared)
                    stack.callback(helper.close)
                    idle.put(helper)
            pending.append(pool.submit(work, chunk))
            while pending and (pending[0].done() or len(pending) > 8 * processes):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


class _Helper[T]:
    def __init__(self, recipe: Callable[[], Reader[T]], shared: Mapping[str, object]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
            pipesize=1 << 20,
        )
        self._unsent, self._shared = [recipe], shared

    def read(self, chunk: list[Document]) -> list[T | KgError] | None:
        """None if the helper has died, so that the caller does the work itself."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            for message in (*self._unsent, chunk):
                pickle.dump(message, requests)
            requests.flush()
            self._unsent = []
            outcomes: list[T | KgError] = _Unpickler(replies, self._shared).load()
            return outcomes
        return None

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:
            pass


class _Pickler(pickle.Pickler):
    def __init__(self, pipe: IO[bytes], shared: Mapping[str, object]) -> None:
        super().__init__(pipe)
        self._names = {id(value): name for name, value in shared.items()}

    def persistent_id(self, value: object) -> str | None:
        return self._names.get(id(value))


class _Unpickler(pickle.Unpickler):
    def __init__(self, pipe: IO[bytes], shared: Mapping[str, object]) -> None:
        super().__init__(pipe)
        self._shared = shared

    def persistent_load(self, name: str) -> object:
        return self._shared[name]


def _serve() -> None:
    """A helper's life: make the reader, then answer each chunk until the pipe closes."""
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    with suppress(EOFError, BrokenPipeError):
        reader = pickle.load(requests)()
        while True:
            _Pickler(replies, reader.shared).dump(list(map(reader.outcome, pickle.load(requests))))
            replies.flush()


if __name__ == "__main__":
    _serve()
