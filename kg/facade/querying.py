"""SPARQL queries and updates."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from kg.errors import NotFoundError, TooLargeError
from kg.facade.core import Core
from kg.settings import MEGABYTE

if TYPE_CHECKING:
    import polars as pl

    from kg.sparql import Engine, Result
    from kg.sparql.catalog import NamedQuery
    from kg.sparql.indexes import Indexes
    from kg.sparql.plans import Plan
    from kg.sparql.tree import Dataset, Query
    from kg.store.journal import Revision
    from kg.store.prefixes import Prefixes
    from kg.store.snapshot import Snapshot
    from kg.store.terms import Term


@dataclass(frozen=True)
class PreparedQuery:
    """A parsed query with its parameters bound, and the snapshot that it will run on."""

    query: Query
    snapshot: Snapshot
    engine: Engine
    prefixes: Prefixes

    @property
    def form(self) -> str:
        """SELECT, ASK, CONSTRUCT or DESCRIBE."""
        return self.query.form

    def run(self) -> Result:
        return self.engine.run(self.query, self.snapshot, self.prefixes)

    def write(self, out: IO[bytes], format: str) -> None:
        """Run it and write the answer as `Result.write` does, without holding a SELECT's solutions in memory."""
        self.engine.write(self.query, self.snapshot, out, format, self.prefixes)

    def explain(self) -> Plan:
        """Which executor answers it, and in what steps."""
        return self.engine.explain(self.query, self.snapshot, self.prefixes)


class Querying(Core):
    def query(
        self,
        query: str | os.PathLike[str],
        *,
        params: Mapping[str, object] | None = None,
        at: int | None = None,
        inferred: bool = True,
        base: str | None = None,
        default_graphs: Sequence[str] = (),
        named_graphs: Sequence[str] = (),
        timeout: float | None = None,
    ) -> Result:
        """Answer a SPARQL query, given as text, as a file, or by its name.

        `params` binds variables to terms, each given as for `term`; text that spells no term or date is a string.
        `default_graphs` and `named_graphs` replace the query's FROM clauses. With a `timeout` in seconds, the query
        runs in another process, which can be stopped.
        """
        from kg.sparql import Result

        text = self.query_text(query)
        options: dict[str, Any] = {
            "params": params,
            "inferred": inferred,
            "base": base,
            "default_graphs": default_graphs,
            "named_graphs": named_graphs,
        }
        if timeout is None:
            return self.prepare_query(text, at=at, **options).run()
        from kg.workers.blocking import limited, shared

        options |= {"params": self._terms(params), "at": at if shared(self) else None}
        form, terms = limited(self, _answer, text, options, timeout=timeout, at=at)
        return Result(form, terms, self.prefixes)

    def update(self, update: str | os.PathLike[str], **options: Any) -> Revision:
        """Apply a SPARQL update, given as text or as a file. The options are those of `apply_update`."""
        from kg.sparql.catalog import read_text

        if _is_reference(update):
            if not Path(update).exists():
                raise NotFoundError(f"{os.fspath(update)!r} is neither a SPARQL update nor a file")
            update = read_text(Path(update))
        return self.apply_update(os.fspath(update), **options)

    def queries(self) -> list[NamedQuery]:
        """The queries that run by name: the shipped ones, and those in the `queries` folder."""
        from kg.sparql.catalog import NamedQuery, query_files

        return [NamedQuery.read(name, path) for name, path in sorted(query_files().items())]

    def query_text(self, query: str | os.PathLike[str]) -> str:
        """The text of a query that is given as text, as a file, or by its name."""
        from kg.sparql.catalog import named_query, read_text

        if not _is_reference(query):
            return os.fspath(query)
        is_file = not isinstance(query, str) or (Path(query).exists() and not Path(query).is_dir())
        return read_text(Path(query)) if is_file else named_query(os.fspath(query)).text

    def prepare_query(
        self,
        text: str,
        *,
        params: Mapping[str, object] | None = None,
        at: int | None = None,
        inferred: bool = True,
        base: str | None = None,
        default_graphs: Sequence[str] = (),
        named_graphs: Sequence[str] = (),
    ) -> PreparedQuery:
        """Parse a query, ready to run. It takes only text, so a remote caller can never name a file."""
        from kg.sparql import parameters, parse_query
        from kg.store.terms import SYSTEM

        with self.store.journal.glance():
            prefixes = self.prefixes
            query = parse_query(self._sized(text), base=_base(base, prefixes), prefixes=prefixes)
            if params:
                parameters.check_names(query, params)
                query = parameters.bind(query, self._terms(params))
            if default_graphs or named_graphs:
                query = replace(query, dataset=self._dataset(default_graphs, named_graphs))
            snapshot = self.view(at, inferred)
        query = self._rewrite(query, snapshot if inferred else snapshot.without([SYSTEM.patterns]))
        return PreparedQuery(query, snapshot, self.sparql, prefixes)

    def apply_update(
        self,
        text: str,
        *,
        params: Mapping[str, object] | None = None,
        message: str | None = None,
        author: str | None = None,
        base: str | None = None,
        default_graphs: Sequence[str] = (),
        named_graphs: Sequence[str] = (),
    ) -> Revision:
        """Apply an update as one revision, or not at all. It takes only text, so a remote caller can never name a file.

        `default_graphs` and `named_graphs` stand for USING and USING NAMED.
        """
        from kg.sparql import parameters, parse_update
        from kg.sparql.updates import Updater

        update = parse_update(self._sized(text), base=_base(base, self.prefixes), prefixes=self.prefixes)
        if params:
            parameters.check_names(update, params)
        with self.transaction(message or "SPARQL update", author=author) as transaction:
            updater = Updater(self.sparql, transaction, self._infer, self._rewrite, self._terms(params))
            updater.apply(update, self._dataset(default_graphs, named_graphs))
        return transaction.result

    def build_index(self) -> None:
        """Make Oxigraph's index now rather than at the first query that needs it."""
        self.sparql.indexes.prepare(self.sparql.scope(self.view()))

    @property
    def sparql(self) -> Engine:
        """The engine with this graph's settings and indexes, for `kg.sparql.evaluate`."""
        from kg.sparql import Engine

        return Engine(self.settings, self._indexes)

    def close(self) -> None:
        vars(self).pop("_indexes", None)
        super().close()

    @cached_property
    def _indexes(self) -> Indexes:
        from kg.sparql.indexes import Indexes

        return Indexes(self.store.cache_dir and self.store.cache_dir / "sparql")

    def _sized(self, text: str) -> str:
        if len(text) > self.settings.max_query_mb * MEGABYTE:
            limit = self.settings.max_query_mb
            raise TooLargeError(
                f"the SPARQL text is over the limit of {limit} MB; load the data, or raise KG_MAX_QUERY_MB"
            )
        return text

    def _dataset(self, *graphs: Sequence[str]) -> Dataset | None:
        from kg.sparql.tree import Dataset

        listed = ([names] if isinstance(names, str) else names for names in graphs)
        default, named = (tuple(f"<{self.prefixes.expand(str(name))}>" for name in names) for names in listed)
        return Dataset(default, named) if default or named else None

    def _terms(self, params: Mapping[str, object] | None) -> dict[str, Term]:
        from kg.sparql.parameters import term_for

        return {name: term_for(name, value, self.prefixes) for name, value in (params or {}).items()}


def _base(base: str | None, prefixes: Prefixes) -> str:
    if base is not None:
        return prefixes.expand(base)
    from kg.store.formats.sources import DEFAULT_BASE

    return DEFAULT_BASE


def _is_reference(source: str | os.PathLike[str]) -> bool:
    """Whether this names a file or a query rather than being SPARQL."""
    if not isinstance(source, str):
        return True
    if len(source) > 250 or re.search(r"[{}<\n]", source):
        return False
    is_one_word = bool(re.fullmatch(r"[^\s#]+", source))
    return is_one_word or source.lower().endswith((".rq", ".ru", ".sparql")) or Path(source).is_file()


def _answer(graph: Querying, text: str, options: dict[str, Any]) -> tuple[str, pl.DataFrame]:
    """The job that a worker runs."""
    result = graph.prepare_query(text, **options).run()
    return result.form, result.terms
