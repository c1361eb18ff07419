"""Hands Oxigraph the values that the columns cannot compute with, as a table in a query that needs no index."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from kg.sparql import oxigraph, tree
from kg.sparql.columnar.vocabulary import Vocabulary
from kg.sparql.indexes import Indexes
from kg.sparql.scope import Scope
from kg.sparql.tree import Aggregate, Bind, Group, Order, Query, Values
from kg.store.quads import Ids
from kg.store.snapshot import Snapshot
from kg.store.tables import Keys, Rows, grouping

_ROWS_A_QUERY = 20_000
_NUMBER, _VALUE, _RESULT = "?number", "?value", "?result"


@cache
def _nothing() -> tuple[Scope, Indexes]:
    return Scope(Snapshot()), Indexes(whole_after=0)


class Delegate:
    """Oxigraph, as a calculator for one query."""

    def __init__(self, vocabulary: Vocabulary, base: str | None) -> None:
        self._vocabulary, self._base = vocabulary, base
        self.values = 0
        """How many rows it has been given."""

    def compute(self, expression: tree.Expression, columns: dict[str, Ids], height: int) -> Ids:
        """An expression's value for each row. Each distinct row is computed once."""
        numbers, firsts = grouping(list(columns.values()), height)
        found = np.zeros(len(firsts), np.uint32)
        query = Query("SELECT", Group(), (_NUMBER, Bind(expression, _RESULT)))
        for start in range(0, len(firsts), _ROWS_A_QUERY):
            rows = firsts[start : start + _ROWS_A_QUERY]
            answer = self._ask(query, range(start, start + len(rows)), {n: c.take(rows) for n, c in columns.items()})
            found[_numbers(answer)] = self._vocabulary.ids(answer[_RESULT[1:]])
        return found.take(numbers)

    def aggregate(self, aggregate: Aggregate, groups: Rows, values: Ids, count: int) -> Ids:
        """An aggregate's value for each of `count` groups, none of which is empty."""
        projection = _NUMBER, Bind(replace(aggregate, argument=_VALUE), _RESULT)
        answer = self._ask(Query("SELECT", Group(), projection, group_by=(_NUMBER,)), groups.tolist(), {_VALUE: values})
        found = np.zeros(count, np.uint32)
        found[_numbers(answer)] = self._vocabulary.ids(answer[_RESULT[1:]])
        return found

    def ranks(self, ids: Ids) -> Keys:
        """Numbers that sort as ORDER BY sorts the terms, and are equal where it sees a tie.

        Ties are broken one way and then the other, so the two places of each tied term have the same sum.
        """
        numbers, firsts = grouping([ids], len(ids))
        ranks = np.zeros(len(firsts), np.intp)
        for descending in (False, True):
            query = Query("SELECT", Group(), (_NUMBER,), order_by=(Order(_VALUE), Order(_NUMBER, descending)))
            ranks[_numbers(self._ask(query, range(len(firsts)), {_VALUE: ids.take(firsts)}))] += np.arange(len(firsts))
        return ranks.take(numbers)

    def _ask(self, query: Query, numbers: Sequence[int], columns: dict[str, Ids]) -> pl.DataFrame:
        self.values += len(numbers)
        cells = [[f'"{number}"' for number in numbers], *map(self._vocabulary.term_list, columns.values())]
        table = Values((_NUMBER, *columns), tuple(zip(*cells, strict=True)))
        return oxigraph.solve(replace(query, where=Group((table,)), base=self._base), *_nothing())


def _numbers(answer: pl.DataFrame) -> Rows:
    return np.array([int(term[1:-1]) for term in answer[_NUMBER[1:]].to_list()], np.intp)
