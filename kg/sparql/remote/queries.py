"""A user's query, answered by an engine."""

from dataclasses import dataclass
from typing import IO

import polars as pl

from kg.errors import InputError
from kg.sparql import Result, to_sparql, tree
from kg.sparql.engine import as_select
from kg.sparql.remote.endpoint import Endpoint
from kg.sparql.remote.reading import TRIPLE, described
from kg.sparql.results import GRAPH_FORMS, check_format
from kg.sparql.templates import instantiate
from kg.store.prefixes import Prefixes


@dataclass(frozen=True)
class RemotePlan:
    """The query that an engine is sent. Its steps are the engine's affair."""

    endpoint: str
    query: str

    def to_json(self) -> dict[str, str]:
        return {"executor": "endpoint", **vars(self)}

    def __str__(self) -> str:
        return f"Runs at {self.endpoint}, which is sent:\n{self.query}"


@dataclass(frozen=True)
class RemoteQuery:
    """What `PreparedQuery` is to a store."""

    query: tree.Query
    endpoint: Endpoint
    prefixes: Prefixes

    @property
    def form(self) -> str:
        return self.query.form

    def run(self) -> Result:
        return Result(self.form, _answer(self.endpoint, self.query), self.prefixes)

    def write(self, out: IO[bytes], format: str) -> None:
        """Nothing is written until the whole answer is known to have come."""
        check_format(self.form, format)
        self.run().write(out, format)

    def explain(self) -> RemotePlan:
        query = self.query
        if self.form in GRAPH_FORMS:
            query = as_select(query, tree.variables((query.template, query.projection)))
        query = self.endpoint.matching_once(self.endpoint.named_graphs_only(query))
        return RemotePlan(self.endpoint.name, to_sparql(self.endpoint.dialect.sliced(self.endpoint.adapted(query))))


def _answer(endpoint: Endpoint, query: tree.Query) -> pl.DataFrame:
    """The terms of the answer to a query of any form. Every form is asked as a SELECT, which can be paged."""
    query = endpoint.matching_once(endpoint.named_graphs_only(query))
    if query.form == "CONSTRUCT":
        solutions = endpoint.solve(as_select(query, tree.variables(query.template)))
        return instantiate(query.template, solutions).select(TRIPLE).unique(maintain_order=True)
    if query.form != "DESCRIBE":
        return endpoint.solve(query)
    resources = [str(item) for item in query.projection if not tree.is_variable(item)]
    if variables := tree.variables(query.projection):
        resources += pl.concat(list(endpoint.solve(as_select(query, variables)))).drop_nulls().to_list()
    if not all(map(endpoint.dialect.can_name, resources)):
        raise InputError(f"DESCRIBE found a blank node, which {endpoint.name} cannot be asked about; use CONSTRUCT")
    return described(endpoint, resources, query.dataset).sort(TRIPLE)
