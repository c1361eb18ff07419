"""An engine that answers SELECT and ASK queries in full, and takes updates."""

import json
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import polars as pl

from kg.errors import EndpointError, InputError, NotAllowedError
from kg.limits import no_return
from kg.settings import Settings
from kg.sparql import parse_query, to_sparql, tree
from kg.sparql.remote.address import Address
from kg.sparql.remote.connection import Connection, Reply
from kg.sparql.remote.dialects import Dialect, dialect_of
from kg.sparql.remote.paging import Pager
from kg.sparql.remote.unions import matching_once
from kg.sparql.tree import Group, Query
from kg.store import terms
from kg.store.terms import OL, SYSTEM, Term

_TERM_KINDS = ("uri", "bnode", "literal", "typed-literal", "triple")
_NAMED_AT_ONCE = 500
_BULK_SECONDS = 3600


class Endpoint:
    def __init__(self, url: str, settings: Settings, update_url: str | None = None) -> None:
        """Nothing is sent until it is needed."""
        self.address = Address.read(url)
        self.name = self.address.url
        self.settings = settings
        self._queries = Connection(self.address)
        self._updates = Connection(self.address.for_updates(update_url), update=True)

    @cached_property
    def dialect(self) -> Dialect:
        reply = self._queries.send("SELECT ?x WHERE { VALUES ?x { 1 } }", self.settings.timeout)
        dialect = dialect_of(reply, f"_:r{self.address.digest}x")
        self._parsed(reply, dialect)
        return dialect

    def within(self, seconds: float | None) -> Endpoint:
        """The same engine, with another limit on its silence."""
        if seconds is None:
            return self
        other = copy(self)
        other.settings = replace(self.settings, timeout=seconds)
        return other

    def solve(self, query: Query, *, union: bool = True) -> pl.DataFrame:
        """Every solution of a SELECT query as terms, or one empty row if an ASK query holds.

        Without `union`, the default graph is whatever the engine takes it to be.
        """
        query = self.adapted(query)
        answer, reply = self._fetch(query, union)
        if query.form == "ASK" or not self.dialect.may_be_cut(reply, answer.height):
            return answer
        return Pager(self.name, self.dialect, lambda page: self._fetch(page, union)[0]).completed(query, answer)

    def select(self, text: str, *, union: bool = True) -> pl.DataFrame:
        """`solve`, for the text of a query."""
        return self.solve(parse_query(text), union=union)

    def counts(self, text: str, *, union: bool = True) -> pl.DataFrame:
        """`select`, with each column whose name starts with `n` as numbers."""
        found = self.select(text, union=union)
        return found.with_columns(pl.col("^n.*$").str.extract(r'^"(\d+)').cast(pl.Int64).fill_null(0))

    def listed(self, wanted: Iterable[Term]) -> Iterator[str]:
        """Those of some resources that a request can name, a VALUES block's worth at a time."""
        usable = {term for term in wanted if not term.startswith(('"', "<<")) and self.dialect.can_name(term)}
        names = sorted(map(self.dialect.spelled, usable))
        blocks = (names[at : at + _NAMED_AT_ONCE] for at in range(0, len(names), _NAMED_AT_ONCE))
        # Virtuoso finds nothing of a blank node that is listed alone.
        return (" ".join(block + [SYSTEM.nothing] * (len(block) == 1 and "<nodeID:" in block[0])) for block in blocks)

    def update(self, text: str, *, union: bool = False) -> None:
        """Send an update that is already in the engine's dialect."""
        no_return()
        self._updates.send(text, self.settings.timeout, self._union(update=True) if union else ())

    def manage(self, operations: list[str], *, large: bool = True) -> None:
        """Move or drop whole graphs, however slowly; in one transaction, unless they are too large for the engine's."""
        if prologue := self.dialect.bulk_prologue * large:
            requests = [prologue + operation for operation in operations]
        else:
            requests = [" ;\n".join(operations)]
        for request in requests:
            self._updates.send(request, max(self.settings.timeout, _BULK_SECONDS))

    def adapted(self, query: Query) -> Query:
        """A query as the engine is sent it."""
        if query.values and not tree.is_grouped(query):  # so that it can become a subquery anywhere
            query = replace(query, where=Group((query.values, query.where)), values=None)
        adapted: Query = self.dialect.adapted(query)
        return adapted

    def named_graphs_only(self, query: Query) -> Query:
        """A user's query in which `GRAPH ?g` does not match the graph that stands for the unnamed one."""
        if not (unnamed := self.dialect.unnamed):
            return query

        def change(node: Any) -> Any:
            if isinstance(node, tree.Service):
                return node
            node = tree.map_children(node, change)
            if isinstance(node, tree.Graph) and tree.is_variable(node.name):
                return Group((node, tree.Filter(tree.Call("!=", (node.name, unnamed)))))
            return node

        return tree.map_children(query, change)

    def matching_once(self, query: Query) -> Query:
        """A user's query in which a triple that several graphs hold matches once."""
        if not self.dialect.repeats_triples:
            return query
        if query.dataset:
            is_union = len(query.dataset.default) > 1
        else:
            is_union = self.select("ASK { GRAPH ?g { ?s ?p ?o } }").height > 0
        return matching_once(query) if is_union else query

    def check(self, request: Query | tree.Update) -> None:
        """Refuse a user's request that needs a store, or that reaches a host not allowed or the engine's SQL."""
        for node in tree.walk(request):
            if isinstance(node, tree.Service | tree.Load):
                verb, place = ("LOAD", node.source) if isinstance(node, tree.Load) else ("SERVICE", node.endpoint)
                if not self.settings.allows(terms.lexical(place)):
                    raise NotAllowedError(f"{verb} may not reach {place}; allow its host with --allow-host")
            elif node == OL.matches:
                raise InputError("ol:matches needs a store's label index, so it cannot run at an endpoint")
            elif isinstance(node, tree.Call) and node.name.lower().startswith(("<bif:", "<sql:")):
                raise NotAllowedError(f"{node.name} is a function of the engine's own database, and is not passed on")

    def _union(self, *, update: bool) -> tuple[tuple[str, str], ...]:
        is_chosen = any(name.endswith("graph-uri") for name, _ in self.address.parameters)
        return self.dialect.parameters(update=update) if self.settings.union_default_graph and not is_chosen else ()

    def _fetch(self, query: Query, union: bool) -> tuple[pl.DataFrame, Reply]:
        """What one request gives."""
        answer, reply = self._ask(query, union)
        if exact := self.dialect.exact(query, answer):
            answer, reply = self._ask(exact, union)
        return self.dialect.restored(answer), reply

    def _ask(self, query: Query, union: bool) -> tuple[pl.DataFrame, Reply]:
        is_open = query.dataset is None
        text = self.dialect.prologue(query) * is_open + to_sparql(self.dialect.sliced(query))
        reply = self._queries.send(text, self.settings.timeout, self._union(update=False) if union and is_open else ())
        rows = self._parsed(reply, self.dialect)
        if query.form == "ASK":  # Virtuoso answers with a row, or none
            return pl.DataFrame(height=min(len(rows), 1)), reply
        names = [variable[1:] for variable in query.variables]
        found = [pl.Series(name, [row.get(name) for row in rows], pl.String) for name in names]
        return pl.DataFrame(found) if names else pl.DataFrame(height=len(rows)), reply

    def _parsed(self, reply: Reply, dialect: Dialect) -> list[dict[str, Term]]:
        try:
            document = json.loads(reply.body, strict=False, object_hook=partial(_term_or_object, dialect))
            return [{}] * bool(document["boolean"]) if "boolean" in document else list(document["results"]["bindings"])
        except ValueError, KeyError, TypeError:
            if "json" not in (kind := reply.headers.get_content_type()):
                raise EndpointError(f"{self.name} answered with {kind}, so it is probably no SPARQL endpoint") from None
            end = " ".join(self.address.scrubbed(reply.body[-2000:].decode(errors="replace")).split())[-200:]
            raise EndpointError(f"{self.name} did not give whole SPARQL results; its answer ends: {end}") from None


def _term_or_object(dialect: Dialect, found: dict[str, Any]) -> Any:
    return dialect.term(found) if found.get("type") in _TERM_KINDS else found
