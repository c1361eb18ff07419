"""The executor that answers any SELECT or ASK query, by rewriting it for Oxigraph."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, cast

import polars as pl
import pyoxigraph as ox

from kg.errors import InputError, TooLargeError
from kg.sparql import marks
from kg.sparql.functions import CUSTOM_FUNCTIONS, FUNCTION
from kg.sparql.index import graph_node
from kg.sparql.indexes import Indexes
from kg.sparql.printer import to_sparql
from kg.sparql.results import solutions_from_tsv, write_answer
from kg.sparql.rewrite import Rewriter
from kg.sparql.scope import Scope
from kg.sparql.tree import Query


def solve(query: Query, scope: Scope, indexes: Indexes) -> pl.DataFrame:
    """The solutions as a frame of terms. ASK gives one empty solution or none."""
    with _answer(query, scope, indexes) as answer:
        if isinstance(answer, ox.QueryBoolean):
            return pl.DataFrame(height=int(bool(answer)))
        text = answer.serialize(format=ox.QueryResultsFormat.TSV) or b""
    return solutions_from_tsv(marks.unmarked(text), [variable[1:] for variable in query.variables])


def write(query: Query, scope: Scope, indexes: Indexes, out: IO[bytes], format: str) -> None:
    """Stream the solutions of a SELECT query in one of `RESULT_FORMATS`, in constant memory."""
    with _answer(query, scope, indexes) as answer:
        if format.endswith("csv"):  # which has no datatypes
            write_answer(answer, out, format)
        else:
            unmarking = marks.UnmarkingWriter(out, format)
            write_answer(answer, cast(IO[bytes], unmarking), format)
            unmarking.finish()


@contextmanager
def _answer(query: Query, scope: Scope, indexes: Indexes) -> Iterator[ox.QuerySolutions | ox.QueryBoolean]:
    """Oxigraph's lazy answer, which keeps its own view of the index but must stay on this thread."""
    with indexes.reading(scope, query) as index:
        try:
            text = to_sparql(Rewriter(query, scope, index.marked_predicates, partial=index.partial).query(query))
        except RecursionError:
            raise TooLargeError("the query is nested too deeply") from None
        options: dict[str, Any] = {"custom_functions": CUSTOM_FUNCTIONS} if str(FUNCTION) in text else {}
        if scope.dataset is not None:
            options["named_graphs"] = list(map(graph_node, scope.graph_names))
            if index.scope.dataset is None:
                options["default_graph"] = list(map(graph_node, dict.fromkeys(scope.dataset.default)))
        try:
            answer = index.store.query(text, **options)
        except (SyntaxError, RuntimeError) as error:
            raise InputError(f"the query cannot be run: {str(error)[:300]}") from None
    yield cast(ox.QuerySolutions | ox.QueryBoolean, answer)
