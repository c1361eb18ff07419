"""A pool of workers that keeps a spare ready, so that a slow job holds up no other."""

import asyncio
import os
import pickle
import signal
import sys
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from statistics import median_low
from typing import Any

from kg.errors import KgError, LimitError
from kg.limits import out_of_time
from kg.settings import Settings
from kg.workers.frames import HEADER, Kind, frame

_PATIENCE = 0.1  # seconds that a job runs, or waits, before another worker is started
# glibc would hand each large array back to the system, and the next query would pay to get it again.
_KEEP_FREED = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}


class _Worker:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self.process, self._stdin, self._stdout = process, process.stdin, process.stdout

    def send(self, request: object) -> None:
        self._stdin.write(frame(Kind.JOB, pickle.dumps(request)))

    async def receive(self, seconds: float) -> tuple[int, bytes]:
        try:
            kind, size = HEADER.unpack(await self._stdout.readexactly(HEADER.size))
            return kind, await self._stdout.readexactly(size)
        except asyncio.IncompleteReadError:
            code = await self.process.wait()
        if -code == getattr(signal, "SIGALRM", None):
            raise out_of_time(seconds)
        raise LimitError(f"the process that ran this ended with code {code}, perhaps for lack of memory")

    async def kill(self) -> None:
        with suppress(ProcessLookupError):
            self.process.kill()
        self._stdin.close()
        while await self._stdout.read(1 << 20):
            pass
        await self.process.wait()


def _error(payload: bytes) -> BaseException:
    kind, arguments, attributes = pickle.loads(payload)
    error: BaseException = kind.__new__(kind, *arguments)
    vars(error).update(attributes)
    return error


class Pool:
    """Workers on the store in `path`. Use it from one event loop."""

    def __init__(
        self, path: Path, settings: Settings, *, read_only: bool = False, size: int | None = None, **attachment: Any
    ) -> None:
        self._opening = path, asdict(settings) | attachment, read_only
        self._timeout = settings.timeout
        self._size = size or settings.workers
        self._workers: set[_Worker] = set()
        self._idle: asyncio.LifoQueue[_Worker | BaseException] = asyncio.LifoQueue()
        self._waiting = 0
        self._starting: asyncio.Task[None] | None = None
        self._leaving: set[asyncio.Task[None]] = set()
        self._closed = False

    def warm(self) -> None:
        """Start a worker if none is idle or starting, and there is room."""
        if self._idle.empty() and not self._starting and not self._closed and self._has_room():
            self._starting = asyncio.create_task(self._start())

    async def close(self) -> None:
        self._closed = True
        if self._starting:
            self._starting.cancel()
        for worker in list(self._workers):
            self._retire(worker)
        await asyncio.gather(*self._leaving)

    async def call[T](self, job: Callable[..., T], *arguments: object, timeout: float | None = None) -> T:
        """What `job(graph, *arguments)` returns or raises in a worker; `LimitError` if it was stopped."""
        results: list[T] = [result async for result in self._run(job, arguments, False, timeout)]
        return results[0]

    def stream(self, job: Callable[..., None], *arguments: object, timeout: float | None = None) -> AsyncGenerator[Any]:
        """The notes and bytes that `job(graph, output, *arguments)` writes. Closing this early stops the job."""
        return self._run(job, arguments, True, timeout)

    async def _run(
        self, job: Callable[..., object], arguments: tuple[object, ...], streams: bool, timeout: float | None
    ) -> AsyncGenerator[Any]:
        seconds = timeout or self._timeout
        spare = asyncio.get_running_loop().call_later(_PATIENCE, self.warm)
        worker = await self._take()
        kind: int = Kind.JOB
        try:
            worker.send((job, arguments, streams, seconds))
            while True:
                kind, payload = await worker.receive(seconds)
                if kind not in (Kind.DATA, Kind.NOTE):
                    break
                yield payload if kind == Kind.DATA else pickle.loads(payload)
        finally:
            spare.cancel()
            if kind in (Kind.RESULT, Kind.ERROR):
                self._idle.put_nowait(worker)
            else:
                self._retire(worker)
        if kind in (Kind.ERROR, Kind.STOPPED):
            raise _error(payload)
        if not streams:
            yield pickle.loads(payload)

    def _has_room(self) -> bool:
        """Each worker holds the whole store, so past two, another starts only if the machine has memory to spare."""
        if not 2 <= len(self._workers) < self._size:
            return len(self._workers) < self._size
        import psutil

        with suppress(psutil.Error):
            usual = median_low(psutil.Process(worker.process.pid).memory_info().rss for worker in self._workers)
            return bool(psutil.virtual_memory().available > 3 * usual)
        return True

    async def _take(self) -> _Worker:
        self._waiting += 1
        try:
            while True:
                if not self._workers:
                    self.warm()
                worker = await self._idle.get()
                if isinstance(worker, BaseException):
                    raise worker
                if worker.process.returncode is None:
                    return worker
                self._retire(worker)
        finally:
            self._waiting -= 1

    async def _start(self) -> None:
        worker = None
        try:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "kg.workers.child"),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                env=_KEEP_FREED | {name: value for name, value in os.environ.items() if name != "KG_TOKEN"},
                limit=1 << 20,
            )
            self._workers.add(worker := _Worker(process))
            worker.send(self._opening)
            kind, payload = await worker.receive(self._timeout)
            if kind != Kind.READY:
                raise _error(payload)
            self._idle.put_nowait(worker)
        except (KgError, OSError, RuntimeError) as error:
            if worker:
                self._retire(worker)
            if self._waiting and not self._workers:
                self._idle.put_nowait(error)
        finally:
            self._starting = None
        if self._waiting:
            asyncio.get_running_loop().call_later(_PATIENCE, self.warm)

    def _retire(self, worker: _Worker) -> None:
        if worker not in self._workers:
            return
        self._workers.discard(worker)
        leaving = asyncio.create_task(worker.kill())
        self._leaving.add(leaving)
        leaving.add_done_callback(self._leaving.discard)
        self.warm()
