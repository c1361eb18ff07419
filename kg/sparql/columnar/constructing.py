"""The triples of CONSTRUCT. Repeats are dropped while they are ids, and only a piece at a time is spelled out."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from kg.sparql import checks, tree
from kg.sparql.columnar.selection import OversizeError, UncoveredError
from kg.sparql.columnar.vocabulary import Vocabulary
from kg.sparql.templates import instantiate
from kg.store import tables
from kg.store.quads import Ids
from kg.store.tables import Table

_ROWS = 50_000
_PLACES = "?s", "?p", "?o"


class Template:
    """A line with a blank node is new for each solution, so only the other lines can repeat a triple."""

    def __init__(self, lines: Sequence[tree.Triple]) -> None:
        self._fresh = [line for line in lines if checks.blank_nodes(line)]
        self._plain = [(line.subject, line.predicate, line.object) for line in lines if not checks.blank_nodes(line)]
        if not all(isinstance(node, str) for line in self._plain for node in line):
            raise UncoveredError("a triple term with a variable in it")

    def filled(self, solutions: Table, vocabulary: Vocabulary, max_cells: int) -> Iterator[pl.DataFrame]:
        """Frames of s, p and o, which hold each legal triple once."""
        if len(_PLACES) * len(self._plain) * solutions.height > max_cells:
            raise OversizeError(unavoidable=False)

        def column(node: str) -> Ids:
            return solutions[node] if node[0] == "?" else np.full(solutions.height, vocabulary.id(node), np.uint32)

        lines = (dict(zip(_PLACES, map(column, map(str, line)), strict=True)) for line in self._plain)
        plain = tables.distinct_rows(tables.stacked([Table(dict(line), solutions.height) for line in lines]))
        for part in _spelled(plain, vocabulary):
            yield instantiate([tree.Triple(*_PLACES)], part).select("s", "p", "o")
        for part in _spelled(solutions, vocabulary) if self._fresh else ():
            yield instantiate(self._fresh, part).select("s", "p", "o").unique(maintain_order=True)


def _spelled(table: Table, vocabulary: Vocabulary) -> Iterator[pl.DataFrame]:
    for start in range(0, table.height, _ROWS):
        part = table.slice(start, start + _ROWS)
        columns = [vocabulary.terms(part[name], name[1:]) for name in part.columns]
        yield pl.DataFrame(columns) if columns else pl.DataFrame(height=part.height)
