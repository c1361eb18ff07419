"""What SELECT does to a pattern's solutions: grouping, projection, ordering, DISTINCT, OFFSET and LIMIT."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from kg.sparql import tree
from kg.sparql.columnar import ordering
from kg.sparql.columnar.aggregates import Groups, aggregate
from kg.sparql.columnar.calculator import SHUFFLE, Calculator, column_name
from kg.sparql.columnar.operands import Computed, Numbers
from kg.sparql.columnar.steps import FIRST_PIECE
from kg.sparql.columnar.tracing import Trace
from kg.sparql.tree import Aggregate, Bind, Query
from kg.store import tables
from kg.store.joins import Step
from kg.store.tables import PIECE, Table

_ALL_DISTINCT = Aggregate("COUNT", None, distinct=True)


class UncoveredError(Exception):
    """The query is one for Oxigraph. The message names what the columns do not cover."""


class OversizeError(UncoveredError):
    """The solutions to hold would pass the memory limit. `unavoidable` if that goes for any executor."""

    def __init__(self, *, unavoidable: bool) -> None:
        super().__init__("more solutions on the way than fit in memory")
        self.unavoidable = unavoidable


def assigned(table: Table, binding: Bind, calculator: Calculator) -> Table:
    values = calculator.column(binding.expression, table)
    column = values if isinstance(values, Computed) else values.ids
    return table.adding(binding.variable, column, loose=not values.bound.all())


@dataclass
class Selection:
    """A SELECT or ASK query, ready to run. `needed` are the variables that its clauses mention."""

    query: Query
    where: Step
    needed: frozenset[str]
    is_grouped: bool
    calculator: Calculator
    max_cells: int
    trace: Trace

    @classmethod
    def of(cls, where: Step, calculator: Calculator, max_cells: int, limit: int | None = None) -> Selection:
        """The solutions of a pattern."""
        query = Query("SELECT", tree.Group(), tuple(sorted(where.names)), limit=limit)
        return cls(query, where, where.names, False, calculator, max_cells, Trace())

    def table(self, *, nested: bool = False) -> Table:
        """The whole answer."""
        try:
            return self._collected(self.pieces(), unavoidable=True)
        except OversizeError as error:
            raise OversizeError(unavoidable=error.unavoidable and not nested) from None

    def pieces(self) -> Iterator[Table]:
        """The answer in pieces. Rows come in the same order whatever the LIMIT and OFFSET, so pages fit together."""
        query, skipped = self.query, self.query.offset
        wanted = min(query.limit, 1) if query.form == "ASK" and query.limit is not None else query.limit
        wanted = 1 if query.form == "ASK" and wanted is None else wanted
        if wanted == 0:
            return
        for piece in self._unsliced(None if wanted is None else skipped + wanted):
            kept = piece.slice(skipped, None if wanted is None else skipped + wanted)
            skipped = max(0, skipped - piece.height)
            if kept.height:
                yield kept
            if wanted is not None and (wanted := wanted - kept.height) == 0:
                return

    def _unsliced(self, enough: int | None) -> Iterable[Table]:
        query = self.query
        pieces: Iterable[Table] = self.where.extend(
            tables.unit(), PIECE if self.is_grouped or query.order_by else FIRST_PIECE
        )
        if self.is_grouped:
            pieces = [self.trace.note("group", self._grouped(pieces))]
        elif query.order_by:
            pieces = (piece.select(sorted(self.needed)) for piece in pieces)
        if query.order_by:
            computed = [item.variable for item in query.projection if isinstance(item, Bind)]
            needs_all = enough is None or any(key.expression == SHUFFLE for key in query.order_by)  # a fair draw
            shrink = None if needs_all else lambda table: self._sorted(table, enough).without(computed)
            table = self.trace.note("sort", self._sorted(self._collected(pieces, shrink, unavoidable=True), enough))
            return [table.select(query.variables)]
        pieces = (self._assigned(piece).select(query.variables) for piece in pieces)
        if not query.distinct:
            return pieces
        table = tables.distinct_rows(self._collected(pieces, tables.distinct_rows, enough, unavoidable=True))
        return [self.trace.note("distinct", table)]

    def _collected(
        self,
        pieces: Iterable[Table],
        shrink: Callable[[Table], Table] | None = None,
        enough: int | None = None,
        *,
        unavoidable: bool = False,
    ) -> Table:
        """The pieces as one table. `shrink` drops needless rows now and then, and `enough` of the rest will do."""
        held: list[Table] = []
        rows, width, shrink_at = 0, 0, min(enough or 4 * PIECE, 4 * PIECE)
        for piece in pieces:
            held.append(piece)
            rows, width = rows + piece.height, max(width, len(piece.columns))
            if shrink and rows >= shrink_at:
                held = [shrink(tables.stacked(held))]
                rows = held[0].height
                if enough is not None and rows >= enough:
                    break
                shrink_at = max(shrink_at, 2 * rows)
            if rows * width > self.max_cells:
                raise OversizeError(unavoidable=unavoidable)
            if not width:
                held = [Table({}, rows)]
        return tables.stacked(held)

    def _assigned(self, table: Table) -> Table:
        for item in self.query.projection:
            if isinstance(item, Bind):
                table = assigned(table, item, self.calculator)
        return table

    def _sorted(self, table: Table, enough: int | None) -> Table:
        """The first rows in order, with the computed columns, and distinct if that was asked."""
        query, calculator = self.query, self.calculator
        table = self._assigned(table)
        if table.height < 2:
            return table
        is_projected = query.distinct and all(key.expression in query.variables for key in query.order_by)
        if is_projected:
            table = tables.distinct_rows(table, query.variables)
        if enough is not None and table.height > 4 * enough + 32 and (is_projected or not query.distinct):
            values = calculator.column(query.order_by[0].expression, table)
            table = table.take(ordering.contenders(values, query.order_by[0].descending, enough, calculator.delegate))
        keys = [(calculator.column(key.expression, table), key.descending) for key in query.order_by]
        table = table.take(ordering.order(keys, calculator.delegate))
        if query.distinct and not is_projected:
            table = tables.distinct_rows(table, query.variables)
        return table.slice(0, enough)

    def _grouped(self, pieces: Iterable[Table]) -> Table:
        query, calculator = self.query, self.calculator
        clauses = tree.walk((query.projection, query.having, query.order_by), skip=(Aggregate, tree.Exists))
        aggregates = dict.fromkeys(node for node in clauses if isinstance(node, Aggregate))
        visible = tree.visible(query.where) if _ALL_DISTINCT in aggregates else ()
        table = self._collected(piece.select(sorted(self.needed.union(visible))) for piece in pieces)
        keys = []
        for at, key in enumerate(query.group_by):
            if not tree.is_variable(key):
                binding = key if isinstance(key, Bind) else Bind(key, f"key {at}")
                table, key = assigned(table, binding, calculator), binding.variable
            keys.append(str(key))
        if keys:
            numbers, firsts = tables.grouping([table[key] for key in keys], table.height)
            groups, found = Groups(numbers, len(firsts)), table.select(keys).take(firsts)
        else:
            groups, found = Groups(np.broadcast_to(np.intp(0), table.height), 1), tables.unit()
        for node in aggregates:
            if node.argument is not None:
                values = aggregate(node, groups, calculator.column(node.argument, table), calculator.delegate)
            elif node.distinct:
                firsts = tables.grouping([table[name] for name in (*keys, *visible)], table.height)[1]
                sizes = Groups(groups.of_row[firsts], groups.count).sizes()
                values = Numbers.integers(calculator.vocabulary, sizes)
            else:
                values = Numbers.integers(calculator.vocabulary, groups.sizes())
            found = found.adding(column_name(node), values, loose=True)
        for condition in query.having:
            found = found.where(calculator.holds(condition, found))
        return found
