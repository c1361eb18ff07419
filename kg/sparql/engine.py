"""Answers a query on a snapshot. Every form comes down to the solutions of a SELECT, which an executor finds."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import IO, Literal

import polars as pl

from kg.settings import Settings
from kg.sparql import oxigraph, parameters, tree
from kg.sparql.columnar.constructing import Template
from kg.sparql.columnar.execution import Execution
from kg.sparql.columnar.selection import UncoveredError
from kg.sparql.columnar.tracing import Recording
from kg.sparql.indexes import Indexes
from kg.sparql.plans import Plan, PlanStep, plan_steps
from kg.sparql.results import RESULT_FORMATS, Result, check_format
from kg.sparql.scope import Scope
from kg.sparql.templates import instantiate
from kg.sparql.tree import Query
from kg.store.prefixes import Prefixes
from kg.store.quads import FEW
from kg.store.snapshot import Snapshot
from kg.store.terms import Term, is_blank


@dataclass(frozen=True)
class Engine:
    """Runs queries under some settings, keeping its indexes from one snapshot to the next."""

    settings: Settings = field(default_factory=Settings)
    indexes: Indexes = field(default_factory=Indexes)
    executor: Literal["columns", "oxigraph"] = "columns"
    """The one to try first. Whatever the columns do not cover goes to Oxigraph."""

    def scope(self, snapshot: Snapshot, dataset: tree.Dataset | None = None) -> Scope:
        return Scope(snapshot, dataset, self.settings.union_default_graph)

    def solve(self, query: Query, scope: Scope) -> pl.DataFrame:
        """The solutions of a SELECT or ASK query, as a frame of terms. Executors are chosen here and in `write`."""
        with suppress(UncoveredError):
            return self._execution(query, scope).solve()
        local = self._local(query, scope)
        return oxigraph.solve(query, scope, self.indexes) if local is query else self.solve(local, scope)

    def run(self, query: Query, snapshot: Snapshot, prefixes: Prefixes | None = None) -> Result:
        """The whole answer. `prefixes` shorten IRIs when it is shown."""
        scope = self.scope(snapshot, query.dataset)
        if query.form == "CONSTRUCT":
            solutions = self.solve(as_select(query, tree.variables(query.template)), scope)
            terms = instantiate(query.template, solutions).select("s", "p", "o").unique(maintain_order=True)
        elif query.form == "DESCRIBE":
            terms = self._describe(query, scope)
        else:
            terms = self.solve(query, scope)
        return Result(query.form, terms, prefixes)

    def write(
        self, query: Query, snapshot: Snapshot, out: IO[bytes], format: str, prefixes: Prefixes | None = None
    ) -> None:
        """Write the answer, as it is found where the format allows that."""
        check_format(query.form, format)
        if query.form == "SELECT" and query.projection and format in RESULT_FORMATS:
            scope = self.scope(snapshot, query.dataset)
            with suppress(UncoveredError):
                self._execution(query, scope).write(out, format)
                return
            if (local := self._local(query, scope)) is query:
                oxigraph.write(query, scope, self.indexes, out, format)
            else:
                self.write(local, snapshot, out, format)
            return
        if query.form == "CONSTRUCT" and format in ("nt", "nq"):
            from kg.store.formats import write

            select = as_select(query, tree.variables(query.template))
            with suppress(UncoveredError):
                execution = self._execution(select, self.scope(snapshot, query.dataset))
                write(execution.triples(Template(query.template)), out, format)
                return
        self.run(query, snapshot, prefixes).write(out, format)

    def explain(self, query: Query, snapshot: Snapshot, prefixes: Prefixes | None = None) -> Plan:
        """How the query is answered. On the columns it is run to find that out, since real sizes choose each step."""
        scope, recording = self.scope(snapshot, query.dataset), Recording()
        if query.form in ("CONSTRUCT", "DESCRIBE"):
            query = as_select(query, tree.variables((query.template, query.projection)))
        try:
            execution = self._execution(self._local(query, scope), scope, recording)
            last = PlanStep("solutions", 0, execution.count())
        except UncoveredError as error:
            return Plan("oxigraph", reason=str(error))
        return Plan("columns", (*plan_steps(recording.entries, prefixes), last), delegated=execution.delegated)

    def _execution(self, query: Query, scope: Scope, recording: Recording | None = None) -> Execution:
        if self.executor == "oxigraph":
            raise UncoveredError("a query that was sent there on purpose")
        return Execution(query, scope, self.settings.memory_mb, recording)

    def _local(self, query: Query, scope: Scope) -> Query:
        """The query with each SERVICE replaced by what it answers."""
        if tree.Service not in map(type, tree.walk(query, skip=(tree.Triple, tree.Values))):
            return query
        from kg.sparql.service import Federation

        return Federation(self.settings, lambda part: self.solve(replace(part, base=query.base), scope)).resolve(query)

    def _describe(self, query: Query, scope: Scope) -> pl.DataFrame:
        """The triples of each resource, and those of the blank nodes that they lead to."""
        resources = [str(item) for item in query.projection if not tree.is_variable(item)]
        if variables := tree.variables(query.projection):
            resources += pl.concat(list(self.solve(as_select(query, variables), scope))).drop_nulls().to_list()
        seen, frontier, found = set(resources), list(dict.fromkeys(resources)), list[pl.DataFrame]()
        while not found or frontier:
            found.append(scope.described(frontier))
            objects = found[-1].get_column("o")
            objects = objects.filter(objects.str.starts_with("_:")) if len(objects) > FEW else objects
            frontier = list({term for term in objects.to_list() if is_blank(term)} - seen)
            seen.update(frontier)
        return pl.concat(found) if len(found) > 1 else found[0]


def as_select(query: Query, variables: list[str]) -> Query:
    """The SELECT query that gives those of the variables that a query's solutions can bind."""
    if tree.is_grouped(query):
        keys = {key.variable if isinstance(key, tree.Bind) else key for key in query.group_by}
        variables = [variable for variable in variables if variable in keys]
    return replace(query, form="SELECT", projection=tuple(variables), template=())


def evaluate(
    query: Query, snapshot: Snapshot, *, params: Mapping[str, Term] | None = None, engine: Engine | None = None
) -> Result:
    """The answer to a parsed query on any snapshot. `params` gives variables their terms, blank nodes included.

    Without an `engine`, the default settings apply and the index lives as long as the snapshot.
    """
    return (engine or snapshot.cached("sparql", Engine)).run(parameters.bind(query, params or {}), snapshot)
