"""An order for quads that does not depend on blank node labels, and which blank nodes can be written in place."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from kg.store.columns import is_blank, is_triple
from kg.store.terms import RDF, Term

MAX_NESTING = 24
_REFINEMENTS = 10
_LABEL = r'"(?:[^"\\]|\\.)*"|<[^<> ]*>|_:\S+'

s, p, o, g = pl.col("s"), pl.col("p"), pl.col("o"), pl.col("g")
type Row = dict[str, Any]


def in_order(quads: pl.DataFrame) -> pl.DataFrame:
    """The quads by graph and subject, types first, with blank nodes numbered as their triples decide."""
    if not quads.select((is_triple(o) & o.str.contains("_:", literal=True)).any()).item():
        quads = _relabelled(quads)
    return quads.sort("g", "s", p != RDF.type, "p", "o")


def _relabelled(quads: pl.DataFrame) -> pl.DataFrame:
    """Number blank nodes by colour refinement. Nodes that it cannot tell apart keep their order."""
    other = pl.col("other")
    edges = pl.concat(
        [
            quads.filter(is_blank(s)).select(node=s, link=">" + p + g.str.replace("^_:.*", "_"), other=o),
            quads.filter(is_blank(o)).select(node=o, link="<" + p, other=s),
            quads.filter(is_blank(g)).select(node=g, link="~" + p, other=s),
        ]
    )
    if edges.is_empty():
        return quads
    nodes = edges.select(pl.col("node").unique(), colour=pl.lit(0, pl.UInt32))
    for _ in range(_REFINEMENTS):
        colours = nodes["colour"].n_unique()
        coloured = edges.join(nodes, left_on="other", right_on="node", how="left")
        edge = pl.col("link") + pl.coalesce(pl.col("colour").cast(pl.String).str.zfill(10), other)
        seen = coloured.with_columns(edge=edge).group_by("node").agg(pl.col("edge").sort().str.join(" "))
        nodes = nodes.join(seen, "node", "left").sort("colour", "edge", nulls_last=True)
        nodes = nodes.select("node", colour=pl.struct("colour", "edge").rle_id())
        tied = nodes.filter(pl.col("colour").is_duplicated())
        if tied.is_empty() or nodes["colour"].n_unique() == colours:
            break
        edges = edges.join(tied, "node", "semi")
    old = nodes.sort("colour", pl.col("node").str.len_bytes(), "node")["node"]
    new = "_:b" + pl.int_range(1, len(old) + 1, eager=True).cast(pl.String).str.zfill(len(str(len(old))))
    return quads.with_columns(pl.col("s", "o", "g").replace(old, new))


def with_edges(rows: pl.DataFrame) -> pl.DataFrame:
    """Ordered rows, each marked where it opens or closes a graph, a subject or a predicate."""
    opens_graph = g.ne_missing(g.shift())
    opens_subject = opens_graph | s.ne_missing(s.shift())
    opens = {"graph": opens_graph, "subject": opens_subject, "predicate": opens_subject | p.ne_missing(p.shift())}
    rows = rows.with_columns(**{f"opens_{name}": mark for name, mark in opens.items()})
    return rows.with_columns(**{f"closes_{name}": pl.col(f"opens_{name}").shift(-1, fill_value=True) for name in opens})


@dataclass
class Nesting:
    """Writes in place each blank node that is the object of just one triple, in the graph that describes it.

    `describe` makes the text of a node from its rows, and `collect` that of a list from the rows of its members.
    In both, a row's `nested` holds the text of its object where that is written in place too.
    """

    describe: Callable[[list[Row]], str]
    collect: Callable[[list[Row]], str]
    plain_lists: bool = False
    """Whether a list can hold neither a literal nor another list, as in RDF/XML."""
    _waiting: dict[Term, list[Row]] = field(default_factory=dict)
    _labelled: list[Term] = field(default_factory=list)
    _too_deep: list[tuple[Term, list[Row]]] = field(default_factory=list)
    _not_lists: set[Term] = field(default_factory=set)

    def apply(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows that stay at the top, with `nested`, and with `anonymous` where the subject needs no label."""
        uses = pl.concat(
            [
                rows.filter(is_blank(s)).select(node=s, g=g, references=pl.lit(0)),
                rows.filter(is_blank(o)).select(node=o, g=g, references=pl.lit(1)),
            ]
        )
        quoted = rows.filter(is_triple(o))["o"].str.extract_all(_LABEL).explode()
        free = uses.group_by("node").agg(g.n_unique(), pl.col("references").sum())
        free = free.filter(g == 1, ~pl.col("node").is_in(pl.concat([quoted, rows["g"].unique()]).implode()))
        single, unused = (free.filter(pl.col("references") == count)["node"].implode() for count in (1, 0))
        self._waiting = {node: [] for node in single.item()}
        for row in rows.filter(s.is_in(single)).iter_rows(named=True):
            self._waiting[row["s"]].append(row)
        texts = dict(self._texts(rows.filter(~s.is_in(single), o.is_in(single))["o"].to_list()))
        top = rows.filter(~s.is_in(single) | s.is_in(pl.Series(self._labelled, dtype=pl.String).implode()))
        nested = o.replace_strict(texts, default=None, return_dtype=pl.String)
        return top.with_columns(nested=nested, anonymous=s.is_in(unused))

    def _texts(self, nodes: list[Term]) -> Iterator[tuple[Term, str]]:
        """The text of each node that hangs on a row at the top."""
        leftovers = iter(sorted(self._waiting))
        while True:
            yield from ((node, self._text(node, 1)) for node in nodes if node in self._waiting)
            if self._too_deep:
                label, rows = self._too_deep.pop()
            elif cycle := next((node for node in leftovers if node in self._waiting), None):
                label, rows = cycle, self._waiting.pop(cycle)
            else:
                return
            self._labelled.append(label)
            nodes = [row["o"] for row in rows]

    def _text(self, node: Term, depth: int, in_list: bool = False) -> str:
        members = [] if in_list and self.plain_lists else self._members(node)
        rows = members or self._waiting.pop(node)
        for row in rows:
            row["nested"] = None
            if row["o"] in self._waiting and depth < MAX_NESTING:
                row["nested"] = self._text(row["o"], depth + 1, bool(members))
            elif row["o"] in self._waiting:
                self._too_deep.append((row["o"], self._waiting.pop(row["o"])))
        return self.collect(rows) if members else self.describe(rows)

    def _members(self, node: Term) -> list[Row]:
        """The rdf:first rows of the list that starts here, if no cell of it is shared or has any other triple."""
        members: dict[Term, Row] = {}
        while node != RDF.nil:
            cell = self._waiting.get(node, [])
            if node in members or [row["p"] for row in cell] != [RDF.first, RDF.rest] or node in self._not_lists:
                self._not_lists.update(members)
                return []
            if cell[0]["o"].startswith('"') and self.plain_lists:
                self._not_lists.update(members)
                return []
            members[node], node = cell[0], cell[1]["o"]
        for member in members:
            del self._waiting[member]
        return list(members.values())
