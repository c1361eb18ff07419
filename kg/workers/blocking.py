"""Running a job under a limit from ordinary, blocking code."""

import asyncio
import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any

import polars as pl

from kg.facade.core import Core
from kg.store.store import Store
from kg.store.transaction import Change, Transaction
from kg.workers.pool import Pool

_runners: weakref.WeakKeyDictionary[Core, _Runner] = weakref.WeakKeyDictionary()
_choosing = threading.Lock()


def limited[T](graph: Core, job: Callable[..., T], *arguments: object, timeout: float, at: int | None = None) -> T:
    """`job(graph, *arguments)` in a worker, which stays for the next call; `LimitError` if it had to be stopped.

    A graph in memory or in mid-transaction is copied for the worker, as it is now or at revision `at`. The copy is
    read-only and has no history; `shared` tells which case holds.
    """
    state = None if shared(graph) else (graph.snapshot(at).key, dict(graph.store.state), graph.prefixes.bindings)
    runner = _runner(graph, state, at)
    return runner.wait(runner.pool.call(job, *arguments, timeout=timeout))


def vet_in_worker(graph: Core, change: Change) -> None:
    """Let a worker decide on a write to a store on disk, so that shapes and rules that never end can be stopped."""
    runner, decode = _runner(graph, None, None), change.after.decode
    runner.wait(runner.pool.call(_vet, decode(change.added), decode(change.removed), change.after.key))


def _vet(graph: Core, added: pl.DataFrame, removed: pl.DataFrame, key: str) -> None:
    """The caller holds the write lock, so the last revision is the one that the change is made to."""
    transaction = Transaction(graph.snapshot(), "", "")
    transaction.remove(removed)
    transaction.add(added)
    if change := transaction.finish(key):
        graph._vet(change)


def _runner(graph: Core, state: object, at: int | None) -> _Runner:
    with _choosing:
        runner = _runners.get(graph)
        if runner is None or runner.state != state:
            runner = _runners[graph] = _Runner(graph, state, at)
    return runner


def shared(graph: Core) -> bool:
    """Whether a worker can open this graph's own store."""
    return graph.store.path is not None and not graph.store.in_transaction


class _Runner:
    """A pool with an event loop on a thread of its own, so that it also works where a loop is already running."""

    def __init__(self, graph: Core, state: object, at: int | None) -> None:
        self.state = state
        copy = None if state is None else Path(tempfile.mkdtemp(prefix="ontoloom-"))
        path = copy or graph.store.path
        assert path
        self.pool = Pool(path, graph.settings, read_only=graph.store.read_only or copy is not None)
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=_serve, args=(self._loop,), daemon=True).start()
        weakref.finalize(self, _shut_down, self.pool, self._loop, copy)
        if copy:
            graph.store.copy_to(Store(copy), at).close()

    def wait[T](self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


def _shut_down(pool: Pool, loop: asyncio.AbstractEventLoop, copy: Path | None) -> None:
    if copy:
        shutil.rmtree(copy, ignore_errors=True)
    closing = asyncio.run_coroutine_threadsafe(pool.close(), loop)
    closing.add_done_callback(lambda _: loop.call_soon_threadsafe(loop.stop))
