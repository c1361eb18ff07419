"""An Oxigraph store that mirrors a snapshot, and follows it to another by their difference."""

from collections.abc import Iterable, Iterator

import polars as pl
import pyoxigraph as ox

from kg.sparql import marks, tree
from kg.sparql.rewrite import may_be_empty
from kg.sparql.scope import Scope
from kg.store import paths, terms
from kg.store.quads import NO_QUADS
from kg.store.snapshot import Snapshot
from kg.store.terms import UNNAMED, Term

_CHUNK = 200_000
_Selector = tuple[Term | None, ...]


class Index:
    """Its default graph holds the scope's set union once, and each named graph is there besides."""

    def __init__(self, scope: Scope, store: ox.Store, marked_predicates: Iterable[Term] = ()) -> None:
        self.scope = scope
        self.store = store
        self.marked_predicates = frozenset(marked_predicates)
        self.partial = False
        self.followed = 0
        """How many quads have been added or removed since it was filled."""

    def fill(self, default: pl.DataFrame | None = None, named: pl.DataFrame | None = None) -> Index:
        """Load the whole scope, or only the given id frames, which makes the index partial."""
        snapshot = self.scope.snapshot
        self.partial = default is not None
        if default is None or named is None:
            default, named = self.scope.match().drop("g"), self.scope.match_named()
        parts = (part for ids in (default, named) for part in ids.iter_slices(_CHUNK))
        quads = (quad for part in parts for quad in self._quads(snapshot.decode(part)))
        (self.store.bulk_extend if default.height + named.height > 1000 else self.store.extend)(quads)
        return self

    def follow(self, scope: Scope) -> bool:
        """Move to another scope, unless so much differs that filling a new index is quicker."""
        old, new = self.scope, scope
        most = 1000 + len(new.snapshot) // 4
        if abs(len(new.snapshot) - len(old.snapshot)) > most:
            return False
        change = default = new.snapshot.since(old.snapshot)
        if new.default is not new.snapshot or old.default is not old.snapshot:
            default = new.default.since(old.default)
        if max(len(change), len(default)) > most:
            return False
        is_named = pl.col("g") != UNNAMED
        lost = change.removed.filter(is_named)
        for frame in (lost, _gone(default.removed.drop("g"), new.default)):
            for quad in self._quads(frame):
                self.store.remove(quad)
        for name in set(lost["g"]):
            if not new.has_graph(name):
                self.store.remove_graph(graph_node(name))
        self.store.extend([*self._quads(change.added.filter(is_named)), *self._quads(default.added.drop("g"))])
        self.scope = scope
        self.followed += len(change)
        return True

    def _quads(self, frame: pl.DataFrame) -> Iterator[ox.Quad]:
        """Triples or quads of terms, as Oxigraph's. Its own loaders would rename the blank nodes."""
        if frame.is_empty():
            return iter(())
        objects = frame["o"]
        if (marked := marks.marked_column(objects)) is not objects:
            self.marked_predicates |= set(frame["p"].filter(marked != objects).unique())
            frame = frame.with_columns(marked)
        text = frame.write_csv(separator=" ", line_terminator=" .\n", quote_style="never", include_header=False)
        return ox.parse(text, ox.RdfFormat.N_QUADS, lenient=True)


def graph_node(name: Term) -> ox.NamedNode | ox.BlankNode:
    return ox.BlankNode(name[2:]) if terms.is_blank(name) else ox.NamedNode(name[1:-1])


def _gone(triples: pl.DataFrame, default: Snapshot) -> pl.DataFrame:
    """Those of the triples that no graph of the default graph holds any more."""
    if triples.is_empty():
        return triples
    ids = default.encode(triples)
    return triples.join(default.decode(default.triples(ids["s"], ids["p"], ids["o"])), on=["s", "p", "o"], how="anti")


def relevant(query: tree.Query, scope: Scope) -> tuple[pl.DataFrame, pl.DataFrame] | None:
    """The id frames of default and named quads that a query's patterns can match; None if it needs them all."""
    default: set[_Selector] = set()
    named: set[_Selector] = set()
    pending: list[tuple[object, str | None]] = [(query, None)]
    while pending:
        root, graph = pending.pop()
        for node in tree.walk(root, skip=(tree.Graph, tree.Triple, tree.Values)):
            if isinstance(node, tree.Graph):
                pending.append((node.pattern, node.name))
            elif isinstance(node, tree.Triple) and graph:
                named.update((*selector, _constant(graph)) for selector in _selectors(node))
            elif isinstance(node, tree.Triple):
                default.update(_selectors(node))
    most = _first_rows(query, scope)
    if most is None and scope.dataset is None and not all(map(any, default | named)):
        return None
    triples = pl.concat([scope.match(*selector) for selector in default] or [NO_QUADS]).drop("g")
    return triples.slice(0, most), pl.concat([scope.match_named(*selector) for selector in named] or [NO_QUADS])


def _constant(node: tree.Term) -> Term | None:
    return node if isinstance(node, str) and not tree.is_variable(node) else None


def _first_rows(query: tree.Query, scope: Scope) -> int | None:
    """How many matches settle a query that only asks for some rows of one triple pattern, as a first look does."""
    limit = 1 if query.form == "ASK" else query.limit
    if limit is None or len(query.where.parts) != 1 or query.distinct or query.reduced or query.values:
        return None
    (triple,) = query.where.parts
    if (
        not isinstance(triple, tree.Triple)
        or query.order_by
        or query.having
        or tree.Bind in map(type, query.projection)
    ):
        return None
    nodes = (triple.subject, triple.predicate, triple.object)
    if query.group_by or len(set(nodes)) < 3 or not all(isinstance(node, str) for node in nodes):
        return None
    return min((limit + query.offset) * len(scope.snapshot.graphs()), len(scope.snapshot))  # graphs may repeat a triple


def _selectors(triple: tree.Triple) -> list[_Selector]:
    subject, value = _constant(triple.subject), _constant(triple.object)
    path = triple.predicate
    if isinstance(path, str):
        return [(subject, _constant(path), value)]
    # An empty path between variables matches every node, and a negated set any predicate.
    is_anchored = (subject or value) and isinstance(path, paths.ZeroOrMore | paths.ZeroOrOne)
    if (may_be_empty(path) and not is_anchored) or paths.Negated in map(type, tree.walk(path)):
        return [(None, None, None)]
    return [(None, predicate, None) for predicate in paths.predicates(path)]
