"""One run of a query on the columns."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO

import polars as pl

from kg.errors import LimitError
from kg.limits import out_of_memory
from kg.settings import MEGABYTE
from kg.sparql.columnar import writing
from kg.sparql.columnar.constructing import Template
from kg.sparql.columnar.planner import Planner
from kg.sparql.columnar.selection import OversizeError, UncoveredError
from kg.sparql.columnar.tracing import Trace
from kg.sparql.scope import Scope
from kg.sparql.tree import Query
from kg.store.tables import PIECE, Table

_BYTES_A_CELL = 64  # an id, and what sorting or grouping it takes


class Execution:
    """Raises `UncoveredError` if the query is one for Oxigraph, and only ever before anything has been written."""

    def __init__(self, query: Query, scope: Scope, memory_mb: int, trace: Trace | None = None) -> None:
        self._query, self._memory_mb, self._has_written = query, memory_mb, False
        try:
            self._planner = Planner(query, scope, memory_mb * MEGABYTE // _BYTES_A_CELL, trace or Trace())
            self._selection = self._planner.selection(query)
        except RecursionError:
            raise UncoveredError("patterns nested this deeply") from None

    @property
    def delegated(self) -> int:
        """How many values Oxigraph has computed for this run."""
        return self._planner.calculator.delegate.values

    def solve(self) -> pl.DataFrame:
        """The solutions as a frame of terms."""
        with self._running():
            table = self._selection.table()
        columns = [self._planner.vocabulary.terms(table[name], name[1:]) for name in self._query.variables]
        return pl.DataFrame(columns) if columns else pl.DataFrame(height=table.height)

    def triples(self, template: Template) -> Iterator[pl.DataFrame]:
        """What a CONSTRUCT template makes of the solutions, in pieces."""
        with self._running():
            table = self._selection.table()
        return template.filled(table, self._planner.vocabulary, self._selection.max_cells)

    def count(self) -> int:
        """The number of solutions, which are not kept."""
        with self._running():
            return sum(piece.height for piece in self._selection.pieces())

    def write(self, out: IO[bytes], format: str) -> None:
        """Stream the solutions of a SELECT query in one of `RESULT_FORMATS`."""
        with self._running():
            pieces, rows = self._selection.pieces(), 0
            held: list[Table] = []
            while rows < PIECE and (piece := next(pieces, None)):
                held.append(piece)
                rows += piece.height
            self._has_written = True
            writing.write(chain(held, pieces), self._query.variables, self._planner.vocabulary, out, format)

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            yield
        except (OversizeError, LimitError, RecursionError) as error:
            if self._has_written or (isinstance(error, OversizeError) and error.unavoidable):
                raise out_of_memory(self._memory_mb) from None
            if isinstance(error, RecursionError):
                raise UncoveredError("patterns nested this deeply") from None
            raise OversizeError(unavoidable=False) from None
