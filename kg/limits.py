"""Stopping work at a time or memory limit. Neither Oxigraph nor Polars can be cancelled, so the process is ended."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kg.errors import LimitError
from kg.settings import MEGABYTE

_TICK = 0.05
_GRACE = 2.0  # seconds after the deadline at which the operating system ends a worker that holds the interpreter


def out_of_time(seconds: float) -> LimitError:
    return LimitError(
        f"stopped at the time limit of {seconds:g} s; narrow the query, or raise the limit with --timeout"
    )


def out_of_memory(megabytes: int) -> LimitError:
    return LimitError(f"stopped at the memory limit of {megabytes:,} MB; narrow the query, or raise KG_MEMORY_MB")


class Watchdog:
    """Ends this process with exit code 3 when the watched work passes a limit, after telling `report`.

    A worker's watchdog also ends it when its parent has gone, or when the work never lets this thread run.
    """

    def __init__(self, report: Callable[[LimitError], None], *, worker: bool = False) -> None:
        self._report = report
        self._parent = os.getppid() if worker else None
        self._alarms = worker and hasattr(signal, "setitimer")
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._limits = 0.0, 0
        self._deadline: float | None = None
        self._memory_at_start: int | None = None
        self.growth = 0
        """The bytes that the last watched work was seen to take."""
        threading.Thread(target=self._patrol, daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    @contextmanager
    def watching(self, seconds: float, megabytes: int) -> Iterator[None]:
        """Limit a block on this thread to a time, and to an amount of memory beyond what the process holds."""
        self._limits, self.growth = (seconds, megabytes), 0
        self._memory_at_start = None
        _current.watchdog = self
        self.start(seconds)
        try:
            yield
        finally:
            self.stop()
            _current.watchdog = None

    def start(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        if self._alarms:
            signal.setitimer(signal.ITIMER_REAL, min(max(seconds, 0) + _GRACE, 1e8))

    def stop(self) -> float | None:
        """Stop the clock, and give the time left on it if it was running."""
        with self._lock:
            deadline, self._deadline = self._deadline, None
        if self._alarms:
            signal.setitimer(signal.ITIMER_REAL, 0)
        return None if deadline is None else deadline - time.monotonic()

    def forget_memory(self) -> None:
        self._memory_at_start = None

    def _patrol(self) -> None:
        while not self._closed.wait(_TICK):
            if self._parent is not None and os.getppid() != self._parent:
                os._exit(1)
            with self._lock:
                if self._deadline is not None and (error := self._breach(self._deadline)):
                    self._report(error)
                    os._exit(error.exit_code)

    def _breach(self, deadline: float) -> LimitError | None:
        import psutil

        seconds, megabytes = self._limits
        held = psutil.Process().memory_info()
        memory = held.rss - getattr(held, "shared", 0)
        start = self._memory_at_start = self._memory_at_start or memory
        self.growth = max(self.growth, memory - start)
        if self.growth > megabytes * MEGABYTE:
            return out_of_memory(megabytes)
        return out_of_time(seconds) if time.monotonic() > deadline else None


_current = threading.local()


@contextmanager
def untimed(*, memory: bool = True) -> Iterator[None]:
    """Work that does not count against a limit, such as building an index that later queries share, or waiting.

    What it allocates is not counted either, unless `memory` is false.
    """
    watchdog: Watchdog | None = getattr(_current, "watchdog", None)
    left = watchdog.stop() if watchdog else None
    try:
        yield
    finally:
        if watchdog and left is not None:
            if memory:
                watchdog.forget_memory()
            watchdog.start(left)


def no_return() -> None:
    """Lift the limits for good: a write is about to be recorded, and must not then be reported as stopped."""
    if watchdog := getattr(_current, "watchdog", None):
        watchdog.stop()


@contextmanager
def limited_command(seconds: float, megabytes: int) -> Iterator[None]:
    """Limit a block of a command, which prints the error and exits with code 3 if it is passed."""

    def report(error: LimitError) -> None:
        os.write(2, f"\nerror: {error}; any answer above is incomplete\n".encode())

    watchdog = Watchdog(report)
    try:
        with watchdog.watching(seconds, megabytes):
            yield
    finally:
        watchdog.close()
