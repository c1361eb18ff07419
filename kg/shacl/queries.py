"""The constraints and targets of SHACL-SPARQL. A query runs once for all focus nodes wherever its meaning allows."""

import re
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from kg.errors import InputError
from kg.shacl import prebinding
from kg.shacl.data import DataGraph
from kg.shacl.delta import Delta
from kg.shacl.footprint import Footprint, Route
from kg.shacl.graph import ShapesGraph
from kg.shacl.model import Constraint, Context, Failures, Target
from kg.shacl.names import Names
from kg.shacl.nodes import NO_NODES, Batch, among, distinct, minus, union
from kg.shacl.prebinding import SHAPES_GRAPH, SHAPES_GRAPH_NAME, THIS, VALUE
from kg.sparql import evaluate, tree
from kg.store import columns, terms
from kg.store.paths import Path
from kg.store.quads import NO_QUADS, Ids
from kg.store.snapshot import Snapshot
from kg.store.terms import SH, XSD, Term

_PLACEHOLDER = re.compile(r"\{[?$](\w+)\}")
_ROWS_A_QUERY = 200_000


class Prepared:
    """A SELECT query with its constants, ready for bindings of the variables that `anchors` names."""

    def __init__(
        self, query: tree.Query, graph: ShapesGraph, constants: Mapping[str, Term], anchors: Mapping[str, Route]
    ) -> None:
        mentioned = set(tree.variables(query))
        self._graph = graph if SHAPES_GRAPH in mentioned or SHAPES_GRAPH_NAME in tree.walk(query) else None
        self._constants = {name: term for name, term in constants.items() if name in mentioned}
        self._batchable = prebinding.is_batchable(query, anchors)
        if self._batchable:
            query = replace(query, projection=(*query.projection, *(anchors.keys() - query.variables)))
        self._query = query
        self.footprint = Footprint(query, anchors)

    def candidates(self, data: DataGraph, focus: Ids) -> Ids:
        """The focus nodes that have the links which every solution needs."""
        for part in self._query.where.parts if self._batchable else ():
            if isinstance(part, tree.Triple) and part.subject == THIS and not tree.is_variable(part.predicate):
                focus = distinct(data.batch(part.predicate, focus).focus)
        return focus

    def run(self, data: DataGraph, focus: Ids, bindings: pl.DataFrame) -> pl.DataFrame:
        """The solutions for each row of `bindings`, as terms. Columns are named without the question mark."""
        snapshot, query = self._snapshot(data, focus), self._query
        if bindings.is_empty():
            return self._solve(query, snapshot, (), [()])
        names = tuple(f"?{name}" for name in bindings.columns)
        if not self._batchable:
            return pl.concat(
                self._solve(query, snapshot, names, [row]).with_columns(
                    pl.lit(term).alias(name) for name, term in zip(bindings.columns, row, strict=True)
                )
                for row in bindings.iter_rows()
            )
        whole = replace(query, limit=None, offset=0)
        found = pl.concat(
            self._solve(whole, snapshot, names, part.rows()) for part in bindings.iter_slices(_ROWS_A_QUERY)
        )
        if whole != query:
            rank = pl.int_range(pl.len()).over(bindings.columns) - query.offset
            found = found.filter((rank >= 0) & (rank < (found.height if query.limit is None else query.limit)))
        return found

    def _solve(
        self, query: tree.Query, snapshot: Snapshot, names: tuple[str, ...], rows: list[tuple[Term, ...]]
    ) -> pl.DataFrame:
        constants = tuple(self._constants.values())
        table = tree.Values((*names, *self._constants), tuple(row + constants for row in rows))
        return evaluate(prebinding.bind(query, table) if table.variables else query, snapshot).terms

    def _snapshot(self, data: DataGraph, focus: Ids) -> Snapshot:
        """Only what the query can read, so that no index of the whole graph is needed."""
        quads = self.footprint.quads(data, focus)
        snapshot = data.snapshot if quads is None else Snapshot(data.snapshot.terms).changed(quads)
        if self._graph is None:
            return snapshot
        dictionary, shapes = snapshot.terms.encode([columns.quad_frame(self._graph, SHAPES_GRAPH_NAME)])
        return snapshot.changed(shapes, NO_QUADS, dictionary)


class SparqlConstraint(Constraint):
    """A SELECT query whose solutions are results, or an ASK query that must be true of every value."""

    def __init__(
        self,
        query: tree.Query,
        graph: ShapesGraph,
        constants: Mapping[str, Term],
        path: Path | None,
        *,
        component: Term,
        source: Term | None,
        messages: tuple[Term, ...],
    ) -> None:
        self.component, self.source, self.messages = component, source, messages
        self._asks, self._constants, self._path = query.form == "ASK", constants, path
        anchors: dict[str, Route] = {THIS: ()}
        query = prebinding.substitute(query, constants, path)
        if self._asks:
            anchors[VALUE] = () if path is None else (path,)
            query = replace(query, form="SELECT", projection=(THIS, VALUE), distinct=True)
        self._prepared = Prepared(query, graph, constants, anchors)
        self.reads = tuple(read.path for read in self._prepared.footprint.reads)

    @property
    def identity(self) -> tuple[Term, ...]:
        return tuple(self._constants.values())

    def check(self, context: Context, batch: Batch) -> Failures:
        data = context.data
        focus = distinct(batch.focus) if self._asks else self._prepared.candidates(data, batch.nodes)
        if len(focus) == 0:
            return Failures(focus)
        if self._asks:
            pairs = pl.DataFrame({"this": data.decode(batch.focus), "value": data.decode(batch.values)})
            rows = pairs.join(self._prepared.run(data, focus, pairs), on=pairs.columns, how="anti")
        else:
            rows = self._prepared.run(data, focus, data.decode(focus).to_frame("this"))
        if "failure" in rows.columns and terms.literal("true", XSD.boolean) in rows["failure"]:
            raise InputError(f"a SPARQL constraint reported a failure for {rows['this'][0]}")
        return Failures(data.terms.ids(rows["this"]).to_numpy(), details=self._details(rows))

    def _details(self, rows: pl.DataFrame) -> pl.DataFrame:
        def column(name: str) -> pl.Expr:
            return pl.col(name) if name in rows.columns else pl.lit(self._constants.get(f"?{name}"), pl.String)

        def filled(message: Term) -> pl.Expr:
            pieces = _PLACEHOLDER.split(terms.lexical(message))
            parts = [
                columns.lexical(column(piece)).fill_null(f"{{?{piece}}}") if index % 2 else pl.lit(piece)
                for index, piece in enumerate(pieces)
            ]
            return columns.make_literal(pl.concat_str(parts), language=terms.language(message))

        def solved(name: str) -> pl.Expr:
            return pl.col(name) if name in rows.columns else pl.lit(None, pl.String)

        messages = pl.concat_list(*map(filled, self.messages)) if self.messages else pl.lit(None, pl.List(pl.String))
        return rows.with_columns(
            value=solved("value") if self._path else pl.coalesce(solved("value"), "this"),
            path=pl.when(columns.is_iri(solved("path"))).then(solved("path")),
            messages=pl.when(solved("message").is_null()).then(messages).otherwise(pl.concat_list(solved("message"))),
        ).select("value", "path", "messages")

    def affected(self, delta: Delta, path: Path | None) -> Ids | None:
        return self._prepared.footprint.affected(delta)

    def describe(self, names: Names) -> str:
        if self.component == SH.SPARQLConstraintComponent:
            return "no solution to its SPARQL constraint"
        return f"a value that satisfies {names.term(self.component)}"


class SparqlTarget(Target):
    """The values of `?this` in the solutions of a query."""

    def __init__(self, query: tree.Query, graph: ShapesGraph, constants: Mapping[str, Term]) -> None:
        self._prepared = Prepared(prebinding.substitute(query, constants, None), graph, constants, {})

    def nodes(self, data: DataGraph) -> Ids:
        if self not in data.selected:
            found = self._prepared.run(data, NO_NODES, pl.DataFrame())
            data.selected[self] = found["this"].drop_nulls().to_list()
        return data.intern(data.selected[self])

    def within(self, data: DataGraph, nodes: Ids) -> Ids:
        return nodes[among(nodes, self.nodes(data))]

    def moved(self, delta: Delta) -> Ids:
        if self._prepared.footprint.affected(delta) is not None:
            return delta.nothing
        now, then = self.nodes(delta.after), self.nodes(delta.before)
        return union([minus(now, then), minus(then, now)])

    def describe(self, names: Names) -> str:
        return "the solutions of a SPARQL target"
