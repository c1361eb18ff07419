"""Copying between a store and another SPARQL engine."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from kg.errors import InputError, NotFoundError
from kg.facade.querying import Querying, _base
from kg.facade.reasoning import Reasoning

if TYPE_CHECKING:
    from kg.sparql.remote.endpoint import Endpoint
    from kg.sparql.remote.pushing import Edition, Pushed
    from kg.sparql.remote.queries import RemoteQuery
    from kg.sparql.remote.writing import Progress
    from kg.sparql.tree import Dataset, Query
    from kg.store.journal import Revision
    from kg.store.snapshot import Snapshot

FARTHEST = 10


class Remote(Querying, Reasoning):
    def pull(
        self,
        endpoint: str,
        *resources: object,
        query: str | os.PathLike[str] | None = None,
        depth: int = 1,
        incoming: bool = True,
        graph: str | None = None,
        replace: bool = False,
        message: str | None = None,
    ) -> Revision:
        """Copy from an engine, as one revision, the answer to a CONSTRUCT or DESCRIBE `query`, or a neighbourhood.

        A neighbourhood is all that is said of some resources, and of those up to `depth` links from them. The triples
        go to `graph`, which `replace` empties first.
        """
        import polars as pl

        from kg.sparql.remote import reading
        from kg.sparql.remote.endpoint import Endpoint

        if bool(resources) == (query is not None):
            raise InputError("pull either the neighbourhood of some IRIs, or the answer to a CONSTRUCT query")
        if replace and graph is None:
            raise InputError("--replace needs --graph, the graph to replace")
        if not 0 <= depth <= FARTHEST:
            raise InputError(f"the depth must be between 0 and {FARTHEST}, not {depth}")
        name = "" if graph is None else f"<{self.prefixes.expand(graph)}>"
        source = Endpoint(endpoint, self.settings)
        if query is None:
            wanted = [self.term(resource) for resource in resources]
            triples = reading.neighbourhood(source, wanted, depth, incoming=incoming)
            if absent := set(wanted).difference(triples["s"], triples["o"]):
                raise NotFoundError(f"{source.name} says nothing of {', '.join(sorted(absent))}")
        else:
            prepared = self._prepare_for(source, self.query_text(query))
            if prepared.form not in ("CONSTRUCT", "DESCRIBE"):
                raise InputError(f"only CONSTRUCT and DESCRIBE give triples to pull, and this query is {prepared.form}")
            triples = reading.lasting(source, prepared.run().terms)
        with self.transaction(message or f"pull from {source.name}") as transaction:
            if replace:
                transaction.remove(transaction.snapshot.match(g=name))
            transaction.add(triples.with_columns(g=pl.lit(name)))
        return transaction.result

    def push(
        self,
        endpoint: str,
        *,
        update_endpoint: str | None = None,
        graph: str | None = None,
        inferred: bool = True,
        replace: bool = False,
        progress: Progress | None = None,
    ) -> Pushed:
        """Send an engine what has changed since the last push to it, or finish a push that was cut off.

        The unnamed graph and the inferences go to `graph`, by default the engine's unnamed graph. `replace` empties
        the pushed graphs there and sends everything.
        """
        from kg.sparql.remote.endpoint import Endpoint
        from kg.sparql.remote.pushing import Edition, Pusher

        if self.store.in_transaction:
            raise InputError("a push cannot be part of a transaction")
        engine = Endpoint(endpoint, self.settings, update_endpoint)
        name = "" if graph is None else f"<{self.prefixes.expand(graph)}>"
        with self._alone(engine.address.digest):
            snapshot = self.snapshot()
            program = self._program(snapshot) if inferred else None
            reasoning = {"profile": program.profile, "trivial": program.trivial} if program else None
            edition = Edition(snapshot.revision, snapshot.key, reasoning)
            return Pusher(self.store, engine, self._edition, name, progress).push(edition, afresh=replace)

    def _prepare_for(
        self,
        endpoint: Endpoint,
        text: str,
        params: Mapping[str, object] | None = None,
        base: str | None = None,
        dataset: Dataset | None = None,
    ) -> RemoteQuery:
        from kg.sparql import parameters, parse_query
        from kg.sparql.remote.queries import RemoteQuery

        query = parse_query(self._sized(text), base=_base(base, self.prefixes), prefixes=self.prefixes)
        if params:
            parameters.check_names(query, params)
            query = parameters.bind(query, self._terms(params))
        endpoint.check(query)
        query = self._with_patterns(dataclasses.replace(query, dataset=dataset or query.dataset))
        return RemoteQuery(query, endpoint, self.prefixes)

    def _with_patterns(self, query: Query) -> Query:
        """A query with this store's patterns spelt out."""
        if not self.store.revision:
            return query
        from kg.reason.expansion import with_patterns
        from kg.reason.patterns import patterns

        return with_patterns(query, patterns(self.store.snapshot()))

    def _edition(self, edition: Edition) -> Snapshot:
        """The graphs of the default graph, with the inferences that were drawn then."""
        snapshot = self.snapshot(edition.revision)
        if not edition.reasoning:
            return snapshot.visible()
        from kg.reason.expansion import CROWDS
        from kg.reason.program import Program

        view = self._keeper.view(snapshot, Program.of(snapshot, **edition.reasoning))
        if view.terms.id(CROWDS) in view.graphs():
            raise InputError("an owl:sameAs group is too large for its inferences to be spelt out; use --no-inferred")
        return view.visible()

    def _alone(self, name: str) -> AbstractContextManager[object]:
        """Pushes to one engine take turns."""
        from filelock import FileLock

        return FileLock(self.store.path / f"push-{name}.lock") if self.store.path else nullcontext()
