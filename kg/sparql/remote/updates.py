"""A user's update, rewritten to mean on an engine what it means on a store."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import polars as pl

from kg.errors import InputError, KgError, NotFoundError, RejectedError
from kg.sparql import parameters, to_sparql, tree
from kg.sparql.remote import writing
from kg.sparql.remote.endpoint import Endpoint
from kg.sparql.templates import instantiate
from kg.sparql.tree import Group, Modify, Quad, Query
from kg.store import terms
from kg.store.terms import Term

_GRAPH = f"{tree.HIDDEN}graph"
_ASKED_AT_ONCE = 50
_UNCHANGED = " Nothing was changed."


@dataclass(frozen=True)
class RemoteUpdater:
    """`rewrite` gives the query to run in place of a WHERE clause."""

    endpoint: Endpoint
    rewrite: Callable[[Query], Query]
    params: Mapping[str, Term]

    def apply(self, update: tree.Update, dataset: tree.Dataset | None = None) -> None:
        """Send the operations in one request, or in turn. `dataset` stands for a USING clause on each."""
        self.endpoint.check(update)
        bound = [self._bound(one, dataset) if isinstance(one, Modify) else one for one in update.operations]
        if self.endpoint.dialect.updates_soundly:
            self._send(self._rewritten(bound, update.base), update.base)
            return
        for done, operation in enumerate(bound):
            try:
                for one in self._rewritten([operation], update.base):
                    if isinstance(one, Modify) and not _is_plain(one):
                        self._fill_in(one, update.base)
                    else:
                        self._send([one], update.base)
            except KgError as error:
                if done:
                    reason = str(error).removesuffix(_UNCHANGED)
                    error.args = (f"operation {done + 1} failed, and those before it stay applied: {reason}",)
                raise

    def _rewritten(self, bound: list[tree.Operation], base: str | None) -> list[tree.Operation]:
        operations: list[tree.Operation] = []
        for one in bound:
            if isinstance(one, Modify):
                operations += self._modify(one, operations, base)
            elif not isinstance(one, tree.Transfer) or self._has_source(one, operations):
                operations += self._manage(one)
            elif not one.silent:
                raise NotFoundError(f"there is no graph {one.source} to {one.verb.lower()}")
        return operations

    def _has_source(self, operation: tree.Transfer, earlier: list[tree.Operation]) -> bool:
        """Engines take a missing graph for an empty one, so a mistyped source would empty the target."""
        if operation.source in ("DEFAULT", operation.target, *_written(earlier)):
            return True
        if any(tree.is_variable(quad.graph) for one in earlier if isinstance(one, Modify) for quad in one.insert):
            return True
        return self.endpoint.select(f"ASK {{ GRAPH {operation.source} {{ ?s ?p ?o }} }}").height > 0

    def _fill_in(self, operation: Modify, base: str | None) -> None:
        """Ask for the solutions, and send the quads that the templates make of them."""
        solutions, dataset = pl.DataFrame(height=1), operation.dataset
        if operation.where and operation.where.parts:
            if operation.graph and not dataset:
                names_graphs = any(isinstance(node, tree.Graph) for node in tree.walk(operation.where))
                dataset = tree.Dataset((operation.graph,), tuple(self._graphs()) if names_graphs else ())
            names = tuple(tree.variables((operation.delete, operation.insert)))
            solutions = self.endpoint.solve(Query("SELECT", operation.where, names, dataset=dataset, base=base))
        removed, added = (
            instantiate([replace(quad, graph=quad.graph or operation.graph) for quad in template], solutions)
            for template in (operation.delete, operation.insert)
        )
        writing.exchange(self.endpoint, removed, added)

    def _send(self, operations: list[tree.Operation], base: str | None) -> None:
        reading = [one for one in operations if isinstance(one, Modify) and one.where and one.where.parts]
        is_open = [not (one.dataset or one.graph) for one in reading]
        if any(is_open) and not all(is_open) and self.endpoint.dialect.parameters(update=True):
            raise InputError(f"{self.endpoint.name} needs WITH or USING on all of a request's operations or on none")
        if operations:
            update, union = tree.Update(tuple(operations), base), any(is_open)
            prologue = self.endpoint.dialect.prologue(update) if union and all(is_open) else ""
            self.endpoint.update(prologue + to_sparql(update), union=union)

    def _bound(self, operation: Modify, dataset: tree.Dataset | None) -> Modify:
        """The operation with its parameters, its patterns and the engine's spellings."""
        if dataset and (operation.dataset or operation.graph):
            raise InputError("the graphs are given twice: by USING or WITH, and beside the update")
        dialect = self.endpoint.dialect
        values = {f"?{name.lstrip('?$')}": dialect.named(term) for name, term in self.params.items()}

        def filled(node: object) -> object:
            if not isinstance(node, str):
                return node
            return dialect.spelled(node) if terms.is_literal(node) else values.get(node, node)

        templates = tree.transform(replace(operation, where=None), filled)
        if operation.where is None:
            return templates
        query = self.rewrite(parameters.bind(Query("ASK", operation.where), self.params))
        query, dataset = self.endpoint.named_graphs_only(query), dataset or operation.dataset
        if operation.insert and not operation.graph:
            query = self.endpoint.matching_once(Query("SELECT", query.where, dataset=dataset))
        return replace(templates, where=dialect.adapted(query.where), dataset=dataset and dialect.adapted(dataset))

    def _modify(self, operation: Modify, earlier: list[tree.Operation], base: str | None) -> Iterator[Modify]:
        dialect = self.endpoint.dialect
        home = unnamed = dialect.unnamed
        loose = [quad for quad in operation.delete if not quad.graph]
        graphs = {unnamed}
        if loose and not (operation.graph or dialect.deletes_everywhere) and self.endpoint.settings.union_default_graph:
            losing = self._losing(operation, loose, base)
            if any(not quad.graph for quad in operation.insert):
                is_hidden = len(losing) == 1 and not (unnamed or operation.dataset)
                also = {unnamed} if is_hidden and self._unnamed_loses(operation, loose, base) else set()
                home = _only(losing | also, unnamed)
            graphs = losing | {unnamed, *_written(earlier)} if operation.dataset is None else losing
        if not operation.graph:
            delete = tuple(one for quad in operation.delete for one in _placed(quad, sorted(graphs)))
            insert = tuple(one for quad in operation.insert for one in _placed(quad, [home]))
            operation = replace(operation, delete=delete, insert=insert)
        if operation.delete or operation.insert:
            yield operation

    def _losing(self, operation: Modify, loose: list[Quad], base: str | None) -> set[Term]:
        """The named graphs that hold a triple that is to be deleted."""
        lines = [tree.Triple(quad.subject, quad.predicate, quad.object) for quad in loose]
        dataset = operation.dataset and tree.Dataset(operation.dataset.default, operation.dataset.default)
        found: set[Term] = set()
        fixed = [line for line in lines if not tree.variables(line)]
        where = operation.where or Group()
        if fixed and (
            not where.parts or self.endpoint.solve(Query("ASK", where, dataset=operation.dataset, base=base)).height
        ):
            for start in range(0, len(fixed), _ASKED_AT_ONCE):
                held = (Group((tree.Graph(_GRAPH, Group((line,))),)) for line in fixed[start : start + _ASKED_AT_ONCE])
                query = Query("SELECT", Group((tree.Union(tuple(held)),)), (_GRAPH,), distinct=True, dataset=dataset)
                found.update(self.endpoint.solve(query).to_series())
        for line in filter(tree.variables, lines):
            bound = (tree.Filter(tree.Call("BOUND", (name,))) for name in tree.variables(line))
            holding = Group((Group((*where.parts, *bound)), tree.Graph(_GRAPH, Group((line,)))))
            query = Query("SELECT", holding, (_GRAPH,), distinct=True, dataset=dataset, base=base)
            found.update(self.endpoint.solve(query).to_series().drop_nulls())
        return found

    def _unnamed_loses(self, operation: Modify, loose: list[Quad], base: str | None) -> bool:
        """Whether the unnamed graph, which no pattern can name in the union, holds a triple that is to be deleted."""
        for quad in loose:
            line = tree.Triple(quad.subject, quad.predicate, quad.object)
            names = tuple(tree.variables(line))
            query = Query("SELECT", operation.where or Group(), names, distinct=True, base=base)
            found = self.endpoint.solve(query).drop_nulls()
            rows = found.rows() if names else [()] * found.height
            if nameable := [row for row in rows if all(map(self.endpoint.dialect.can_name, row))]:
                listed = (tree.Values(names, tuple(nameable)),) if names else ()
                if self.endpoint.solve(Query("ASK", Group((*listed, line))), union=False).height:
                    return True
        return False

    def _graphs(self) -> list[Term]:
        return self.endpoint.select("SELECT DISTINCT ?g { GRAPH ?g { ?s ?p ?o } }")["g"].to_list()

    def _manage(self, operation: tree.Load | tree.Manage | tree.Transfer) -> list[tree.Operation]:
        if not (unnamed := self.endpoint.dialect.unnamed):
            return [operation]
        if isinstance(operation, tree.Load):
            return [replace(operation, graph=operation.graph or unnamed)]
        named = tree.transform(operation, lambda node: unnamed if node == "DEFAULT" else node)
        if not isinstance(named, tree.Manage) or named.verb == "CREATE":
            return [named]
        # Virtuoso has graphs of its own among ALL, and will DROP only a graph that CREATE made.
        every = [named.target] if terms.is_iri(named.target) else self._graphs()
        kept = unnamed if named.target == "NAMED" else None
        return [tree.Manage(named.verb, graph, silent=True) for graph in every if graph != kept]


def _is_plain(operation: Modify) -> bool:
    """Whether Virtuoso fills in an operation's templates rightly, so that the solutions need not come here.

    It drops an insert that resembles a delete or whose solution leaves a delete unbound, keeps some literals that are
    deleted from several graphs, and fails after inserting into several.
    """
    if not (operation.where and operation.where.parts) or (operation.delete and operation.insert):
        return False
    if operation.insert:
        graphs = {quad.graph for quad in operation.insert}
        return len(graphs) == 1 and not tree.is_variable(graphs.pop())
    return not any(isinstance(node, str) and terms.is_literal(node) for node in tree.walk(operation.delete))


def _placed(quad: Quad, graphs: list[Term]) -> list[Quad]:
    return [quad] if quad.graph else [replace(quad, graph=graph or None) for graph in graphs]


def _written(operations: list[tree.Operation]) -> Iterator[Term]:
    """The graphs that some operations name as their targets."""
    for node in tree.walk(tuple(operations), skip=Group):
        target = node.target if isinstance(node, tree.Transfer) else getattr(node, "graph", None)
        if target and terms.is_iri(target):
            yield target


def _only(graphs: set[Term], otherwise: Term) -> Term:
    if len(graphs) > 1:
        names = " and ".join(graph or "the unnamed graph" for graph in sorted(graphs)[:3])
        raise RejectedError(
            f"the update deletes from several graphs at once ({names}), so it is unclear which should get the "
            f"inserted triples. Name the graph with GRAPH or WITH.{_UNCHANGED}"
        )
    return next(iter(graphs), otherwise)
