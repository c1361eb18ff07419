"""A worker process."""

from __future__ import annotations

import io
import os
import pickle
import signal
import sys
import threading
import traceback
from typing import TYPE_CHECKING, Any, BinaryIO

from kg import KgError, KnowledgeGraph
from kg.limits import Watchdog
from kg.settings import MEGABYTE
from kg.workers.frames import HEADER, Kind, frame

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_CHUNK, _LARGEST = 256_000, 1_000_000
_RETIRE_AFTER_GROWING = 500 * MEGABYTE


class Output(io.RawIOBase):
    """The file that a streaming job writes to. A small answer crosses in one piece with its result."""

    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._lock = threading.Lock()
        self._frames = b""
        self._data = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: ReadableBuffer) -> int:
        view = memoryview(data)
        if len(view) >= _CHUNK:
            self.send()
            for start in range(0, len(view), _LARGEST):
                part = view[start : start + _LARGEST]
                self.send_only(HEADER.pack(Kind.DATA, len(part)), part)
        else:
            self._data += view
            if len(self._data) >= _CHUNK:
                self.send()
        return len(view)

    def note(self, value: object) -> None:
        """Tell the parent something before the bytes, such as their media type."""
        self._frames += frame(Kind.NOTE, pickle.dumps(value))

    def send(self, last: bytes = b"") -> None:
        pending = self._frames + (frame(Kind.DATA, bytes(self._data)) if self._data else b"")
        self._frames, self._data = b"", bytearray()
        self.send_only(pending + last)

    def send_only(self, *frames: bytes | memoryview) -> None:
        with self._lock:
            self._pipe.writelines(frames)
            self._pipe.flush()


def _portable(error: BaseException) -> bytes:
    """An error as its class, message and attributes, which survive whatever its constructor takes."""
    if isinstance(error, KgError):
        return pickle.dumps((type(error), error.args, vars(error)))
    return pickle.dumps((RuntimeError, ("".join(traceback.format_exception(error)),), {}))


def _receive() -> Any:
    header = sys.stdin.buffer.read(HEADER.size)
    return pickle.loads(sys.stdin.buffer.read(HEADER.unpack(header)[1])) if header else None


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    output = Output(os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)
    watchdog = Watchdog(lambda error: output.send_only(frame(Kind.STOPPED, _portable(error))), worker=True)
    path, settings, read_only = _receive()
    try:
        graph = KnowledgeGraph(path, create=False, **settings)
        graph.store.read_only = read_only
        graph.store.snapshot()
        import kg.sparql.engine  # noqa: F401  (so that the first query does not wait for it)
    except Exception as error:
        output.send(frame(Kind.STOPPED, _portable(error)))
        return
    output.send(frame(Kind.READY))
    while request := _receive():
        job, arguments, streams, seconds = request
        try:
            with watchdog.watching(seconds, graph.settings.memory_mb):
                result = job(graph, output, *arguments) if streams else job(graph, *arguments)
            grown = watchdog.growth > _RETIRE_AFTER_GROWING
            output.send(frame(Kind.LAST_RESULT if grown else Kind.RESULT, pickle.dumps(result)))
        except Exception as error:
            output.send(frame(Kind.ERROR, _portable(error)))


if __name__ == "__main__":
    main()
