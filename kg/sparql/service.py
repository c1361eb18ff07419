"""SERVICE and LOAD, which reach only the hosts that the settings allow. Oxigraph never makes a request itself."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx
import polars as pl
import pyoxigraph as ox

from kg.errors import InputError, NotAllowedError, TooLargeError
from kg.settings import MEGABYTE, Settings
from kg.sparql import tree
from kg.sparql.printer import to_sparql
from kg.sparql.tree import Group, Pattern, Query, Service, Values
from kg.store import formats, terms
from kg.store.terms import Term

_ACCEPT_RESULTS = "application/sparql-results+json, application/sparql-results+xml;q=0.9"
_ACCEPT_RDF = (
    "text/turtle, application/n-triples, application/trig, application/n-quads, application/rdf+xml, */*;q=0.1"
)
_MOST_SENT = 5000  # with more local solutions than this, the endpoint is asked for all of its own
_BATCH = 250


def load(source: Term, graph: Term, settings: Settings) -> pl.DataFrame:
    """The quads of the document that `LOAD` names."""
    response, body = _fetch("LOAD", source, settings, _ACCEPT_RDF)
    document = formats.Source(str(response.url), body)
    reading = formats.read(document, graph=graph or None, base=str(response.url), settings=settings)
    return reading.frame()


@dataclass(frozen=True)
class Federation:
    """Replaces each SERVICE by its answer. `solve` answers the local queries that tell what to ask."""

    settings: Settings
    solve: Callable[[Query], pl.DataFrame]

    def resolve(self, query: Query) -> Query:
        for node in tree.walk(query, skip=Service):
            if isinstance(node, Service) and not node.silent and not tree.is_variable(node.endpoint):
                _check("SERVICE", terms.lexical(node.endpoint), self.settings)
        resolved: Query = self._visit(query, None)
        return resolved

    def _visit(self, node: Any, graph: str | None) -> Any:
        if isinstance(node, tree.Graph):
            graph = node.name
        if not isinstance(node, Group):
            return tree.map_children(node, lambda child: self._visit(child, graph))
        parts: list[Pattern] = []
        for part in node.parts:
            parts.append(self._answer(part, parts, graph) if isinstance(part, Service) else self._visit(part, graph))
        return Group(tuple(parts))

    def _local(self, parts: list[Pattern], graph: str | None, variables: list[str], limit: int | None) -> pl.DataFrame:
        where = Group(tuple(part for part in parts if not isinstance(part, tree.Filter)))
        where = Group((tree.Graph(graph, where),)) if graph else where
        return self.solve(Query("SELECT", where, tuple(variables), distinct=True, limit=limit))

    def _answer(self, service: Service, before: list[Pattern], graph: str | None) -> Pattern:
        # The patterns that every solution must match say which of the endpoint's solutions can be of use.
        required: list[Pattern] = [part for part in before if isinstance(part, tree.Triple | Values)]
        shared = [name for name in tree.in_scope(Group(tuple(required))) if name in tree.in_scope(service.pattern)]
        wanted = self._local(required, graph, shared, _MOST_SENT + 1).rows() if shared else [()]
        if len(wanted) > _MOST_SENT or any(term is None or "_:" in term for row in wanted for term in row):
            shared, wanted = [], [()]
        known = Values(tuple(shared), tuple(wanted))
        if not tree.is_variable(service.endpoint):
            return self._ask(service, service.endpoint, known)
        if service.endpoint not in tree.in_scope(Group(tuple(before))):
            raise InputError(f"{service.endpoint} must get its value before SERVICE {service.endpoint}")
        endpoints = self._local(before, graph, [service.endpoint], None).to_series().drop_nulls()
        branches = [
            Group((Values((service.endpoint,), ((endpoint,),)), self._ask(service, endpoint, known)))
            for endpoint in endpoints
        ]
        return tree.Union(tuple(branches))

    def _ask(self, service: Service, endpoint: Term, known: Values) -> Values:
        variables = tuple(tree.visible(service.pattern))
        rows: list[tuple[Term | None, ...]] = []
        for start in range(0, len(known.rows), _BATCH):
            batch = Values(known.variables, known.rows[start : start + _BATCH])
            where = Group((batch, service.pattern)) if known.variables else service.pattern
            try:
                rows += _select(endpoint, Query("SELECT", where, variables), self.settings)
            except InputError, NotAllowedError:
                if service.silent:
                    return Values((), ((),))
                raise
        return Values(variables, tuple(rows))


def _select(endpoint: Term, query: Query, settings: Settings) -> list[tuple[Term | None, ...]]:
    response, body = _fetch("SERVICE", endpoint, settings, _ACCEPT_RESULTS, {"query": to_sparql(query)})
    if "x-sql-state" in response.headers or "x-sparql-maxrows" in response.headers:
        raise InputError(f"SERVICE {endpoint} gave only part of its answer; narrow the pattern")
    kind = (
        ox.QueryResultsFormat.XML if "xml" in response.headers.get("content-type", "") else ox.QueryResultsFormat.JSON
    )
    stem = f"_:r{os.urandom(8).hex()}x"

    def own(term: Any) -> Term | None:
        """Blank nodes of one answer are no others."""
        if isinstance(term, ox.BlankNode):
            return stem + term.value.encode().hex()
        if isinstance(term, ox.Triple):
            return f"<<( {' '.join(str(own(part)) for part in term)} )>>"
        return None if term is None else str(term)

    try:
        answer = ox.parse_query_results(body, kind)
        if not isinstance(answer, ox.QuerySolutions):
            raise SyntaxError("it is a truth value")
        return [tuple(own(solution[variable[1:]]) for variable in query.variables) for solution in answer]
    except SyntaxError as error:
        raise InputError(f"SERVICE {endpoint} did not answer with SPARQL results: {error}") from None


def _check(verb: str, url: str, settings: Settings) -> None:
    if settings.allows(url):
        return
    if not url.startswith(("http://", "https://")):
        raise NotAllowedError(f"{verb} reaches only http and https addresses, not <{url}>; use `kg load` for files")
    raise NotAllowedError(f"{verb} may not reach <{url}>; allow its host with --allow-host or KG_ALLOW_HOSTS")


def _fetch(
    verb: str, address: Term, settings: Settings, accept: str, form: dict[str, str] | None = None
) -> tuple[httpx.Response, bytes]:
    """GET a document, or POST a form. Each redirect is checked like the first address, and keeps the form."""
    url = terms.lexical(address)
    _check(verb, url, settings)
    try:
        with httpx.Client(headers={"Accept": accept}, timeout=settings.timeout) as client:
            for _ in range(client.max_redirects):
                with client.stream("POST" if form else "GET", url, data=form) as response:
                    if response.next_request is None:
                        return response, _body(response.raise_for_status(), settings.max_request_mb)
                    url = str(response.next_request.url)
                _check(verb, url, settings)
    except httpx.HTTPStatusError as error:
        status = error.response
        raise InputError(f"{verb} {address} answered {status.status_code} {status.reason_phrase}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"{verb} {address} failed: {error}") from None
    raise InputError(f"{verb} {address} redirects without end")


def _body(response: httpx.Response, megabytes: int) -> bytes:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > megabytes * MEGABYTE:
            raise TooLargeError(f"the answer from {response.url} is over the limit of {megabytes:,} MB")
    return bytes(body)
