"""Applies an update to a transaction: each WHERE is a query, and its templates become additions and removals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from kg.errors import InputError, KgError, NotFoundError, RejectedError
from kg.sparql import parameters, tree
from kg.sparql.engine import Engine, as_select
from kg.sparql.scope import Scope
from kg.sparql.templates import SOLUTION, instantiate
from kg.store.columns import POSITIONS
from kg.store.dictionary import UNNAMED_ID
from kg.store.snapshot import Snapshot
from kg.store.terms import INFERRED, UNNAMED, Term
from kg.store.transaction import Transaction

_TRIPLE = ["s", "p", "o"]


@dataclass(frozen=True)
class Updater:
    """`view` gives what a WHERE clause sees of a snapshot, and `rewrite` the query to run in place of its own."""

    engine: Engine
    transaction: Transaction
    view: Callable[[Snapshot], Snapshot]
    rewrite: Callable[[tree.Query, Snapshot], tree.Query]
    params: Mapping[str, Term] = field(default_factory=dict)

    def apply(self, update: tree.Update, dataset: tree.Dataset | None = None) -> None:
        """Stage every operation in order. `dataset` stands for a USING clause on each."""
        for operation in update.operations:
            if isinstance(operation, tree.Modify):
                if dataset and (operation.dataset or operation.graph):
                    raise InputError("the graphs are given twice: by USING or WITH, and beside the update")
                has_dataset = dataset and operation.where is not None
                self._modify(replace(operation, dataset=dataset) if has_dataset else operation, update.base)
                continue
            try:
                with self.transaction.step():
                    self._manage(operation)
            except KgError:
                if not operation.silent:
                    raise

    def _modify(self, operation: tree.Modify, base: str | None) -> None:
        solutions = self._solutions(operation, base)
        snapshot = self.transaction.snapshot
        removed, added = (instantiate(template, solutions) for template in (operation.delete, operation.insert))
        has_no_graph = pl.col("g") == UNNAMED
        if operation.graph:
            removed, added = (
                part.with_columns(pl.col("g").replace(UNNAMED, operation.graph)) for part in (removed, added)
            )
        elif self.engine.settings.union_default_graph and removed.height and snapshot.graphs().keys() != {UNNAMED_ID}:
            lost = _located(removed.filter(has_no_graph), Scope(snapshot, operation.dataset))
            removed = pl.concat([removed.filter(~has_no_graph), lost])
            added = pl.concat([added.filter(~has_no_graph), _placed(added.filter(has_no_graph), lost)])
        if any(tree.is_variable(quad.graph) for quad in operation.insert):
            added = added.filter(pl.col("g") != INFERRED)  # inferences follow by themselves
        if removed.height:
            self.transaction.remove(removed.select(POSITIONS))
        if added.height:
            self.transaction.add(added.select(POSITIONS))

    def _solutions(self, operation: tree.Modify, base: str | None) -> pl.DataFrame:
        if operation.where is None:
            return pl.DataFrame(height=1)
        where = operation.where
        view = self.view(self.transaction.snapshot)
        dataset = operation.dataset
        if operation.graph and not dataset:
            if Scope(view).has_graph(operation.graph):
                where = tree.Group((tree.Graph(operation.graph, where),))
            else:
                dataset = tree.Dataset((), tuple(Scope(view.visible()).graph_names))
        query = tree.Query("SELECT", where, dataset=dataset, base=base)
        query = as_select(query, tree.variables((operation.delete, operation.insert)))
        query = self.rewrite(parameters.bind(query, self.params), view)
        return self.engine.solve(query, self.engine.scope(view, dataset))

    def _manage(self, operation: tree.Load | tree.Manage | tree.Transfer) -> None:
        if isinstance(operation, tree.Load):
            from kg.sparql.service import load

            self.transaction.add(load(operation.source, operation.graph or UNNAMED, self.engine.settings))
        elif isinstance(operation, tree.Transfer):
            self._transfer(operation)
        elif operation.verb != "CREATE":
            self.transaction.remove(self._quads(operation.target))
        elif self._quads(operation.target).height:
            raise InputError(f"the graph {operation.target} already exists")

    def _transfer(self, operation: tree.Transfer) -> None:
        if operation.source == operation.target:
            return
        snapshot, source = self.transaction.snapshot, self._quads(operation.source)
        if source.is_empty() and operation.source != "DEFAULT":
            raise NotFoundError(f"there is no graph {operation.source} to {operation.verb.lower()}")
        if operation.verb != "ADD":
            self.transaction.remove(self._quads(operation.target))
        if operation.verb == "MOVE":
            self.transaction.remove(source)
        target = pl.lit(UNNAMED if operation.target == "DEFAULT" else operation.target)
        self.transaction.add(frame.with_columns(g=target) for frame in snapshot.frames(source))

    def _quads(self, target: str) -> pl.DataFrame:
        """The id frame of a graph, or of `NAMED` or `ALL`, which leave out the graphs set aside."""
        snapshot = self.transaction.snapshot
        if target == "ALL":
            return snapshot.visible().quads()
        if target == "NAMED":
            return snapshot.visible().quads().filter(pl.col("g") != UNNAMED_ID)
        return snapshot.match(g=UNNAMED if target == "DEFAULT" else target)


def _located(triples: pl.DataFrame, scope: Scope) -> pl.DataFrame:
    """Each triple once for every graph of the default graph that holds it."""
    ids = scope.snapshot.encode(triples.select(_TRIPLE))
    held = scope.snapshot.decode(scope.match(ids["s"], ids["p"], ids["o"]))
    return triples.drop("g").join(held, on=_TRIPLE).select(triples.columns)


def _placed(triples: pl.DataFrame, lost: pl.DataFrame) -> pl.DataFrame:
    """Each triple in the graph that lost a triple to the same solution, or else in the unnamed graph."""
    homes = lost.join(triples, on=SOLUTION, how="semi").unique([SOLUTION, "g"], maintain_order=True)
    if (torn := homes.filter(pl.col(SOLUTION).is_duplicated())).height:
        torn = torn.filter(pl.col(SOLUTION) == torn[SOLUTION][0])
        names = " and ".join(sorted(name or "the unnamed graph" for name in torn["g"]))
        raise RejectedError(
            f"the update deletes from several graphs at once ({names}; for one, {' '.join(torn.row(0)[:3])}), so it is "
            "unclear which should get the inserted triples. Name the graph with GRAPH or WITH. Nothing was changed."
        )
    placed = triples.drop("g").join(homes.select(SOLUTION, "g"), on=SOLUTION, how="left")
    return placed.with_columns(pl.col("g").fill_null(UNNAMED)).select(triples.columns)
