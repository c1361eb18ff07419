"""Finds or makes the index for a query, doing no more work than the queries so far have justified."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyoxigraph as ox

from kg.limits import untimed
from kg.sparql import tree
from kg.sparql.disk import DiskIndex, Shelf
from kg.sparql.index import Index, graph_node, relevant
from kg.sparql.scope import Scope
from kg.store.terms import INFERRED

DISK_FROM = 100_000
"""The number of quads from which a store's index lives on disk."""

# Costs, in the time that it takes to index one quad.
_PARTIAL_OVERHEAD = 300
_OPENING_CHECKPOINT = 10_000


class Indexes:
    """The indexes of one store in one process: one for each kind of view. Threads may share it.

    Until a whole index would have been cheaper, each query gets a throwaway one of the triples that it can match.
    So a light query never waits for a large store to be indexed.
    """

    def __init__(self, folder: Path | None = None, *, disk_from: int = DISK_FROM, whole_after: float = 1) -> None:
        """A whole index is made once the throwaway ones have cost `whole_after` times as much as it will."""
        self._folder, self._disk_from, self._whole_after = folder, disk_from, whole_after
        self._held: dict[str, Index] = {}
        self._spent: Counter[str] = Counter()
        self._readers: Counter[str] = Counter()
        self._latest = 0
        self._turn = threading.Condition()

    def prepare(self, scope: Scope) -> None:
        """Have the whole index ready."""
        with self.reading(scope, None):
            pass

    @contextmanager
    def reading(self, scope: Scope, query: tree.Query | None) -> Iterator[Index]:
        """An index that answers the query, and stays at its snapshot until the block ends."""
        kind = self._kind(scope)
        index = self._partial(kind, scope, query) if query else None
        if index is None and scope.repeats_triples:  # Oxigraph would count those twice
            index = self._merged(scope)
        if index is not None:
            yield index
            return
        with self._turn:
            index = self._whole(kind, Scope(scope.snapshot, union=scope.union))
            self._readers[kind] += 1
        try:
            yield index
        finally:
            with self._turn:
                self._readers[kind] -= 1
                self._turn.notify_all()

    def _merged(self, scope: Scope) -> Index:
        """An index of its own for a dataset clause. Only the last is kept."""
        index = self._held.get("merged")
        if index is None or (index.scope.snapshot.key, index.scope.dataset) != (scope.snapshot.key, scope.dataset):
            index = self._held["merged"] = Index(scope, ox.Store()).fill()
        return index

    def _kind(self, scope: Scope) -> str:
        snapshot = scope.snapshot
        self._latest = max(self._latest, snapshot.revision)
        has_inferences = snapshot.terms.id(INFERRED) in snapshot.graphs()
        kind = f"{'union' if scope.union else 'plain'}-{'inferred' if has_inferences else 'asserted'}"
        return kind if snapshot.revision == self._latest else f"{kind} past"

    def _shelf(self, kind: str, scope: Scope) -> Shelf | None:
        if self._folder is None or len(scope.snapshot) < self._disk_from:
            return None
        return Shelf(self._folder, kind.split()[0])

    def _partial(self, kind: str, scope: Scope, query: tree.Query) -> Index | None:
        held = self._held.get(kind)
        if held and not scope.repeats_triples and abs(len(held.scope.snapshot) - len(scope.snapshot)) < 10_000:
            return None
        if (found := relevant(query, scope)) is None:
            return None
        graphs = {node.name for node in tree.walk(query, skip=tree.Values) if isinstance(node, tree.Graph)}
        graphs = set(scope.graph_names if any(map(tree.is_variable, graphs)) else filter(scope.has_graph, graphs))
        size, shelf = len(scope.snapshot), self._shelf(kind, scope)
        cost = found[0].height + found[1].height + len(graphs)
        if shelf and not shelf.exists():
            affordable = cost < 4 * self._disk_from
            self._spent[kind] += cost * (cost > _OPENING_CHECKPOINT)  # a light query must never start a long build
        else:
            affordable, size = True, _OPENING_CHECKPOINT if shelf else size
            self._spent[kind] += cost + _PARTIAL_OVERHEAD
        if not scope.repeats_triples and (not affordable or self._spent[kind] >= max(size, 1) * self._whole_after):
            self._spent[kind] = 0
            return None
        index = Index(scope, ox.Store()).fill(*found)
        for name in graphs:
            index.store.add_graph(graph_node(name))
        return index

    def _whole(self, kind: str, scope: Scope) -> Index:
        def is_current() -> bool:
            return kind in self._held and self._held[kind].scope.snapshot.key == scope.snapshot.key

        self._turn.wait_for(lambda: is_current() or not self._readers[kind])
        if not is_current():
            # Taken out first, so that an interruption cannot leave a half-changed index in use.
            with untimed():
                self._held[kind] = self._renewed(self._held.pop(kind, None), scope, self._shelf(kind, scope))
        return self._held[kind]

    def _renewed(self, index: Index | None, scope: Scope, shelf: Shelf | None) -> Index:
        size = len(scope.snapshot)
        if shelf:
            with suppress(OSError):  # a read-only or full disk leaves memory
                if not (isinstance(index, DiskIndex) and index.folder.exists() and index.follow(scope)):
                    index = shelf.open(scope)
                if index.followed > size // 50:
                    shelf.publish(index)
                return index
            if isinstance(index, DiskIndex):
                index = None
        # In memory, Oxigraph never frees what is removed.
        if index and not isinstance(index, DiskIndex) and index.followed < 10_000 + size and index.follow(scope):
            return index
        return Index(scope, ox.Store()).fill()
