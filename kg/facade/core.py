"""What every part of `KnowledgeGraph` stands on: the store, the settings and the one write path."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from kg.settings import Settings

if TYPE_CHECKING:
    from kg.sparql.tree import Query
    from kg.store.prefixes import Prefixes
    from kg.store.snapshot import Snapshot
    from kg.store.terms import Term
    from kg.store.transaction import Change, Transaction


class Core:
    vets_in_worker = False
    """Whether users' shapes and rules see a write in a worker, under the time and memory limits. A server sets it."""

    attachment: Mapping[str, Any] = MappingProxyType({})
    """The keywords that attach a graph to the same engine as this one, credentials and all. A store has none."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        create: bool = True,
        history: bool = True,
        **settings: Any,
    ) -> None:
        """Open the store in the folder `path`, or one in memory.

        Without `create`, a missing store is an error. Without `history`, a store in memory keeps only its present
        triples. Other keywords are settings, such as `timeout=5` or `allow_hosts=["example.org"]`.
        """
        from kg.store.store import Store

        self.settings = Settings.from_environment(**settings)
        self.store = Store(None if path is None else Path(path).expanduser(), create=create, history=history)

    def close(self) -> None:
        """Let go of the store's files. Every finished write is durable without this."""
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __len__(self) -> int:
        """The number of asserted quads in the graphs that make up the default graph."""
        return len(self.snapshot().visible())

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<KnowledgeGraph {self.store.path or 'in memory'}, revision {self.store.revision}>"

    @property
    def prefixes(self) -> Prefixes:
        """The built-in and remembered prefixes."""
        return self.store.prefixes

    def term(self, value: object) -> Term:
        """A term from text such as `rdfs:label`, `https://…`, `"Ada"@en` or `42`, or from a Python or rdflib value."""
        from kg.store.terms import from_python

        return self.prefixes.term(value) if type(value) is str else from_python(value)

    def snapshot(self, at: int | None = None) -> Snapshot:
        """The asserted quads of every graph, now or at a revision."""
        return self.store.snapshot(at)

    def view(self, at: int | None = None, inferred: bool = True) -> Snapshot:
        """The snapshot with its inferences, where reasoning is on."""
        return self._infer(self.snapshot(at)) if inferred else self.snapshot(at)

    def transaction(self, message: str = "", *, author: str | None = None) -> AbstractContextManager[Transaction]:
        """Make the writes of a `with` block one revision, or nothing if the block raises.

        Reads on the same thread see them at once; everyone else sees them when the block ends.
        """
        return self.store.transaction(message, author=author, vet=self._admit)

    def _admit(self, change: Change) -> None:
        # A worker sees only the recorded guard and profile, so a write that also sets those is vetted here.
        if self.vets_in_worker and self._may_not_end(change) and self.store.state == self.store.journal.header().state:
            from kg.workers.blocking import vet_in_worker

            vet_in_worker(self, change)
        else:
            self._vet(change)

    def _infer(self, snapshot: Snapshot) -> Snapshot:
        """Hook: the snapshot with its inferences."""
        return snapshot

    def _spelt_out(self, view: Snapshot, *, or_linked: bool = False) -> Snapshot:
        """Hook: a view with the inferences that otherwise only a rewritten query finds."""
        return view

    def _vet(self, change: Change) -> None:
        """Hook: raise to reject a write."""

    def _may_not_end(self, change: Change) -> bool:
        """Hook: whether vetting a write runs users' shapes or rules."""
        return False

    def _rewrite(self, query: Query, snapshot: Snapshot) -> Query:
        """Hook: the query to run in place of the one asked."""
        return query
