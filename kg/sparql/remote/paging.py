"""The whole answer to a SELECT query from an engine that caps its rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from kg.errors import PartialError
from kg.sparql import tree
from kg.sparql.remote.dialects import Dialect, around
from kg.sparql.tree import Aggregate, Bind, Call, Order, Query
from kg.store import terms

_VARYING = ("RAND", "UUID", "STRUUID", "BNODE")


def varies(part: object) -> bool:
    """Whether a query or pattern answers differently each time."""
    return any(isinstance(node, Call) and node.name.upper() in _VARYING for node in tree.walk(part))


@dataclass(frozen=True)
class Pager:
    """`fetch` makes one request. `name` is the engine's, for messages."""

    name: str
    dialect: Dialect
    fetch: Callable[[Query], pl.DataFrame]

    def completed(self, query: Query, first: pl.DataFrame) -> pl.DataFrame:
        """All of a query's rows, given those of one request. They are checked against the engine's own count."""
        is_one_group = tree.is_grouped(query) and not query.group_by
        if is_one_group or first.height == query.limit or (total := self._count(query)) <= first.height:
            return first
        if varies(query):
            raise self._partial(first.height, total, "the query answers differently each time; add a LIMIT")
        pages: list[tuple[Query, pl.DataFrame]] = []
        # Without an order, pages may overlap. As many different rows as there should be prove that they did not.
        if first.width and not query.order_by and not first.is_duplicated().any():
            pages = self._pages(query, total, first.height, first)
        if not pages or pl.concat(page for _, page in pages).is_duplicated().any():
            keys = (*query.order_by, *(Order(name) for name in query.variables))
            pages = self._pages(replace(query, order_by=keys), total, first.height)
        rows = sum(page.height for _, page in pages)
        if rows != total or self._count(query) != total:
            raise self._partial(first.height, total, "its pages do not add up; the data may be changing")
        if not self._labels_last(pages):
            raise self._partial(first.height, total, "it labels blank nodes anew on each page; raise its row limit")
        return pl.concat(page for _, page in pages) if first.width else pl.DataFrame(height=total)

    def _count(self, query: Query) -> int:
        whole = replace(query, order_by=(), offset=0, limit=None if query.limit is None else query.offset + query.limit)
        counted = self.fetch(around(whole, (Bind(Aggregate("COUNT", None), f"{tree.HIDDEN}rows"),)))
        return max(int(terms.lexical(counted.item())) - query.offset, 0) if counted.height else 0

    def _pages(
        self, query: Query, total: int, size: int, first: pl.DataFrame | None = None
    ) -> list[tuple[Query, pl.DataFrame]]:
        whole, done = replace(query, offset=0, limit=None), 0
        pages: list[tuple[Query, pl.DataFrame]] = []
        while done < total:
            window = self.dialect.window(whole, query.offset + done, min(size, total - done))
            page = self.fetch(window) if first is None or done else first
            if not page.height:
                break
            pages.append((window, page))
            done += page.height
        return pages

    def _labels_last(self, pages: list[tuple[Query, pl.DataFrame]]) -> bool:
        """Whether blank nodes can be matched up across pages. One that is not first in its page is asked for alone."""
        if self.dialect.keeps_labels or not pages[0][1].width:
            return True
        has_blank = pl.any_horizontal(pl.all().str.contains(self.dialect.stem, literal=True)).fill_null(False)
        found = [(window, page, page.select(has_blank).to_series().arg_true()) for window, page in pages]
        found = [one for one in found if len(one[2])]
        if len(found) < 2:
            return True
        labels = (
            (window, page, at, {cell for cell in page.row(at) if cell and self.dialect.stem in cell})
            for window, page, rows in found
            for at in rows
        )
        opening = next(labels)[3]
        for window, page, at, blank in labels:
            if blank != opening:
                alone = self.fetch(replace(window, offset=window.offset + at, limit=1))
                return alone.rows() == [page.row(at)]
        return False

    def _partial(self, rows: int, total: int, reason: str) -> PartialError:
        return PartialError(f"{self.name} gives only {rows:,} of {total:,} rows at a time, and {reason}")
