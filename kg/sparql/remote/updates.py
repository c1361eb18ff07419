"""A user's update, rewritten to mean on an engine what it means on a store."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from kg.errors import InputError, RejectedError
from kg.sparql import parameters, to_sparql, tree
from kg.sparql.remote.endpoint import Endpoint
from kg.sparql.tree import Group, Modify, Quad, Query
from kg.store import terms
from kg.store.terms import Term

_GRAPH = f"{tree.HIDDEN}graph"
_ASKED_AT_ONCE = 50


@dataclass(frozen=True)
class RemoteUpdater:
    """`rewrite` gives the query to run in place of a WHERE clause."""

    endpoint: Endpoint
    rewrite: Callable[[Query], Query]
    params: Mapping[str, Term]

    def apply(self, update: tree.Update, dataset: tree.Dataset | None = None) -> None:
        """Send all the operations in one request. `dataset` stands for a USING clause on each."""
        self.endpoint.check(update)
        operations: list[tree.Operation] = []
        for operation in update.operations:
            if isinstance(operation, Modify):
                operations += self._modify(self._bound(operation, dataset), operations, update.base)
            else:
                operations += self._manage(operation)
        reading = [one for one in operations if isinstance(one, Modify) and one.where and one.where.parts]
        is_open = [not (one.dataset or one.graph) for one in reading]
        if any(is_open) and not all(is_open) and self.endpoint.dialect.parameters(update=True):
            raise InputError(f"{self.endpoint.name} needs WITH or USING on all of a request's operations or on none")
        if operations:
            update, union = replace(update, operations=tuple(operations)), any(is_open)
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
        dataset = dataset or operation.dataset
        if operation.insert and not operation.graph:
            query = self.endpoint.matching_once(Query("SELECT", query.where, dataset=dataset))
        return replace(templates, where=dialect.adapted(query.where), dataset=dataset)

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
        has_blank = any(isinstance(node, str) and terms.is_blank(node) for node in tree.walk(operation.insert))
        if operation.where is None and has_blank and dialect.names_blank_nodes:  # Virtuoso takes none in DATA
            operation = replace(operation, where=Group())
        if operation.delete or operation.insert:
            yield operation

    def _losing(self, operation: Modify, loose: list[Quad], base: str | None) -> set[Term]:
        """The named graphs that hold a triple that is to be deleted."""
        lines = [tree.Triple(quad.subject, quad.predicate, quad.object) for quad in loose]
        dataset = operation.dataset and tree.Dataset(operation.dataset.default, operation.dataset.default)
        found: set[Term] = set()
        if operation.where is None:
            for start in range(0, len(lines), _ASKED_AT_ONCE):
                held = (Group((tree.Graph(_GRAPH, Group((line,))),)) for line in lines[start : start + _ASKED_AT_ONCE])
                query = Query("SELECT", Group((tree.Union(tuple(held)),)), (_GRAPH,), distinct=True)
                found.update(self.endpoint.solve(query).to_series())
            return found
        for line in lines:
            bound = (tree.Filter(tree.Call("BOUND", (name,))) for name in tree.variables(line))
            where = Group((Group((*operation.where.parts, *bound)), tree.Graph(_GRAPH, Group((line,)))))
            query = Query("SELECT", where, (_GRAPH,), distinct=True, dataset=dataset, base=base)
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
            "inserted triples. Name the graph with GRAPH or WITH. Nothing was changed."
        )
    return next(iter(graphs), otherwise)
