"""Turns the parse tree into steps, or says why the query is one for Oxigraph."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count

from kg.sparql import tree
from kg.sparql.columnar import steps
from kg.sparql.columnar.calculator import SHUFFLE, Calculator
from kg.sparql.columnar.equalities import Equality, Keyed, equated
from kg.sparql.columnar.selection import Selection, UncoveredError, assigned
from kg.sparql.columnar.steps import Alternatives, Block, Chain, Given, Stage
from kg.sparql.columnar.tracing import Trace
from kg.sparql.columnar.vocabulary import Vocabulary
from kg.sparql.expressions import CASTS, call
from kg.sparql.rewrite import binds_graph_everywhere
from kg.sparql.routes import spelt_out
from kg.sparql.scope import Scope
from kg.sparql.tree import Bind, Call, Exists, Filter, Group, Pattern, Query, Triple, Values, is_variable
from kg.store import joins
from kg.store.joins import Condition, Slot, Step
from kg.store.tables import Table

_VARYING = frozenset({"RAND", "UUID", "STRUUID", "BNODE"})
_NONE: frozenset[str] = frozenset()


@dataclass(slots=True)
class Part:
    """A pattern's step, the variables that all its solutions bind, and all that it mentions."""

    step: Step
    certain: frozenset[str]
    mentioned: frozenset[str]


class Planner:
    """The planning of one query. `graph`, wherever it is passed, is the name or variable of the enclosing GRAPH."""

    def __init__(self, query: Query, scope: Scope, max_cells: int, trace: Trace) -> None:
        self._whole, self._scope, self._max_cells, self._trace = query, scope, max_cells, trace
        self._default = scope.default if scope.dataset is None else scope.snapshot.only(scope.dataset.default)
        self._numbers = count()
        self._private = _NONE  # of all the groups so far in the nearest EXISTS
        self.vocabulary = Vocabulary(scope.snapshot.terms)
        self.calculator = Calculator(query, self.vocabulary)

    def selection(self, query: Query, graph: str | None = None) -> Selection:
        has_clauses = query.group_by or query.having or query.order_by or Bind in map(type, query.projection)
        is_grouped = bool(has_clauses) and tree.is_grouped(query)
        if query.values if is_grouped else query.having:
            raise UncoveredError("VALUES after grouping" if is_grouped else "HAVING without grouping")
        where = self._group(Group((query.where, query.values)) if query.values else query.where, graph)
        needed = frozenset(query.variables)
        if has_clauses:
            keys = tuple(key for key in query.order_by if key.expression != SHUFFLE)
            needed = self._expression((query.projection, query.group_by, query.having, keys), graph)
        return Selection(query, where.step, needed, is_grouped, self.calculator, self._max_cells, self._trace)

    def _group(self, group: Group, graph: str | None, *, correlated: bool = False) -> Part:
        blocks, settled, filters = [Block()], [], []
        sure: dict[Step, frozenset[str]] = {}
        names = certain = mentioned = private = _NONE
        for pattern in self._flattened(group.parts):
            if isinstance(pattern, Filter):
                filters += _conjuncts(pattern.expression)
            elif isinstance(pattern, tree.Optional | tree.Minus | Bind):
                blocks[-1].then, bound, used = self._stage(pattern, graph)
                names, mentioned, private = names | bound, mentioned | used, private | (used - certain)
                blocks.append(Block())
                settled.append(certain)
            else:
                part = self._part(pattern, graph)
                blocks[-1].steps.append(part.step)
                sure[part.step] = part.certain
                names, certain, mentioned = names | part.step.names, certain | part.certain, mentioned | part.mentioned
        uses: dict[Condition, frozenset[str]] = {}
        for expression in filters:
            used = self._expression(expression, graph)
            mentioned, private = mentioned | used, private if correlated else private | (used - certain)
            block = next((block for block, bound in zip(blocks, settled) if used & names <= bound), blocks[-1])  # noqa: B905
            keep = self._trace.test(Filter(expression), partial(self._keep, expression))
            block.conditions.append(test := steps.Test(used & names, keep))
            uses[test] = used
        equalities = [
            Equality(own, other, steps.Test(own.names | other.names, partial(self._keep, expression)))
            for expression in filters
            for own, other in equated(expression, self.calculator)
        ]
        if equalities:
            for block in blocks:
                self._key(block, equalities, sure, uses)
        self._private |= private
        if len(blocks) == 1 and len(blocks[0].steps) == 1 and not filters:
            return Part(blocks[0].steps[0], certain, mentioned)
        return Part(Chain(blocks, names, private, correlated), certain, mentioned)

    def _key(
        self,
        block: Block,
        equalities: list[Equality],
        sure: dict[Step, frozenset[str]],
        uses: dict[Condition, frozenset[str]],
    ) -> None:
        """Make one step of each set of a block's steps that only an equality ties to the rest, with its own filters."""
        for names, members in joins.components(block.steps):
            certain = _NONE.union(*(sure[step] for step in members))
            ties = (one for one in equalities if one.own.names <= certain and not one.other.names & names)
            if tie := next(ties, None):
                tests = [test for test in block.conditions if uses[test] <= certain]
                givers = {next(step for step in members if name in sure[step]) for name in tie.own.names}
                core = [step for step in members if step in givers]
                core = core if len(joins.components(core)) == 1 else members
                keyed = Keyed(Block(members, tests), core, tie, self._alone, self.calculator)
                block.steps = [step for step in block.steps if step not in members]
                block.steps.append(self._trace.step("join on equal values", keyed))
                block.conditions = [test for test in block.conditions if test not in tests]

    def _alone(self, step: Step, limit: int | None = None) -> Table:
        return Selection.of(step, self.calculator, self._max_cells, limit).table(nested=True)

    def _flattened(self, patterns: Iterable[Pattern]) -> Iterator[Pattern]:
        """The parts, with plain groups opened, and paths outside `*`, `+` and `?` spelled as joins and unions."""
        for pattern in patterns:
            if isinstance(pattern, Triple) and not isinstance(pattern.predicate, str):
                yield from spelt_out(pattern, self._fresh)
            elif isinstance(pattern, Group) and not {Filter, Bind, tree.Optional, tree.Minus} & {
                *map(type, pattern.parts)
            }:
                yield from self._flattened(pattern.parts)
            else:
                yield pattern

    def _part(self, pattern: Pattern, graph: str | None) -> Part:
        match pattern:
            case Triple():
                step = self._trace.step(pattern, self._triple(pattern, graph))
                return Part(step, step.names, step.names)
            case Group():
                return self._group(pattern, graph)
            case tree.Union(branches):
                parts = [self._group(branch, graph) for branch in branches]
                names = _NONE.union(*(part.step.names for part in parts))
                step = self._trace.step("UNION", Alternatives([part.step for part in parts], names))
                certain = names.intersection(*(part.certain for part in parts))
                return Part(step, certain, _NONE.union(*(part.mentioned for part in parts)))
            case tree.Graph(name, inner):
                return self._graph(name, inner)
            case Values(variables):
                table, names = self._values(pattern), frozenset(variables)
                step = self._trace.step(f"VALUES {' '.join(variables)}", Given(lambda: table, names))
                return Part(step, names - table.loose, names)
            case Query():
                names = frozenset(pattern.variables)
                find = self._trace.apart("subquery", partial(self.selection(pattern, graph).table, nested=True))
                return Part(self._trace.step("join the subquery", Given(find, names)), _NONE, names)
        raise UncoveredError("SERVICE")

    def _triple(self, triple: Triple, graph: str | None) -> Step:
        subject, path, value = self._slot(triple.subject), triple.predicate, self._slot(triple.object)
        if not isinstance(path, str):
            if is_variable(graph):
                raise UncoveredError("a repeated path in GRAPH with a variable")
            snapshot = self._default if graph is None else self._scope.snapshot.only([graph])
            return steps.Reach(snapshot, subject, path, value, self._max_cells // 2)
        if graph is None:
            return joins.step_for(self._default, subject, self._slot(path), value)
        slots = {"s": subject, "p": self._slot(path), "o": value, "g": self._slot(graph)}
        return joins.Scan(self._scope.match_named, slots, len(self._scope.snapshot))

    def _graph(self, name: str, pattern: Group) -> Part:
        if not is_variable(name):
            part = self._group(pattern, name)
            return part if self._scope.has_graph(name) else Part(Alternatives((), part.step.names), _NONE, _NONE)
        if not binds_graph_everywhere(name, pattern):
            raise UncoveredError("GRAPH with a variable, around more than patterns that start from a triple")
        hidden = self._scope.aside and self._scope.aside.difference(tree.walk(self._whole))
        if not pattern.parts:
            listed = tuple((graph,) for graph in self._scope.graph_names if graph not in hidden)
            return self._part(Values((name,), listed), None)
        if hidden or self._scope.dataset:
            wanted = call("NOT IN", name, *hidden) if hidden else call("IN", name, *self._scope.graph_names)
            pattern = Group((pattern, Filter(wanted)))
        return self._group(pattern, name)

    def _values(self, values: Values) -> Table:
        cells = list(zip(*values.rows, strict=True)) or [() for _ in values.variables]
        columns = dict(zip(values.variables, map(self.vocabulary.ids, cells), strict=True))
        return Table(dict(columns), len(values.rows), frozenset(name for name in columns if not columns[name].all()))

    def _stage(
        self, pattern: tree.Optional | tree.Minus | Bind, graph: str | None
    ) -> tuple[Stage, frozenset[str], frozenset[str]]:
        """The stage, the variables that it can bind, and those that it mentions."""
        if isinstance(pattern, Bind):
            stage = self._trace.stage(pattern, lambda table, _: iter((assigned(table, pattern, self.calculator),)))
            return stage, frozenset([pattern.variable]), self._expression(pattern, graph)
        inner = self._group(pattern.pattern, graph, correlated=isinstance(pattern, tree.Optional))
        if isinstance(pattern, tree.Optional):
            stage = partial(steps.left_join, inner.step, inner.mentioned)
            return self._trace.stage("OPTIONAL", stage), inner.step.names, inner.mentioned
        given = Given(partial(self._alone, inner.step), inner.step.names)
        return self._trace.stage("MINUS", partial(_minus, inner, given)), _NONE, inner.mentioned

    def _expression(self, node: object, graph: str | None) -> frozenset[str]:
        """Makes an expression ready to run, and gives the variables that it mentions."""
        names: set[str] = set()
        for item in tree.walk(node, skip=Exists):
            if isinstance(item, Exists):
                names |= self._exists(item, graph)
            elif isinstance(item, Call):
                is_custom = item.name[0] == "<" and len(item.name) > 2
                if item.name in _VARYING or (is_custom and (item.name not in CASTS or len(item.arguments) != 1)):
                    raise UncoveredError(f"the function {item.name}")
            elif isinstance(item, str) and item.startswith("?"):
                names.add(item)
        return frozenset(names)

    def _exists(self, node: Exists, graph: str | None) -> frozenset[str]:
        """Starting from values is the same as putting them in, unless a part of the pattern must not see them."""
        nested = tuple(part for part in node.pattern.parts if not isinstance(part, Filter))
        if any(isinstance(item, Query | tree.Minus) for item in tree.walk(nested)):
            raise UncoveredError("EXISTS around MINUS or a subquery")
        outer, self._private = self._private, _NONE
        inner = self._group(node.pattern, graph, correlated=True)
        private, self._private = self._private, outer
        if private and not private.isdisjoint(_occurrences(self._whole) - _occurrences(node)):
            raise UncoveredError("an outer variable that EXISTS first uses in OPTIONAL, BIND or a nested filter")
        test = partial(steps.matched, self._trace.stage("EXISTS", inner.step.extend), inner.mentioned)
        if self.calculator.graphs.setdefault(id(node), graph) != graph:
            raise UncoveredError("one EXISTS in two graphs")
        self.calculator.tests[id(node)] = test
        return inner.mentioned

    def _keep(self, expression: tree.Expression, table: Table) -> Table:
        return table.where(self.calculator.holds(expression, table))

    def _slot(self, node: tree.Term) -> Slot:
        if not isinstance(node, str):
            raise UncoveredError("a triple term with a variable in it")
        return node if node[0] == "?" else self.vocabulary.id(node)

    def _fresh(self) -> str:
        return f"{tree.HIDDEN}c{next(self._numbers)}"


def _conjuncts(expression: tree.Expression) -> list[tree.Expression]:
    if isinstance(expression, Call) and expression.name == "&&":
        return [one for argument in expression.arguments for one in _conjuncts(argument)]
    return [expression]


def _occurrences(node: object) -> Counter[str]:
    return Counter(filter(is_variable, tree.walk(node)))


def _minus(inner: Part, alone: Given, table: Table, _: int) -> Iterator[Table]:
    """Only a solution that shares a bound variable is subtracted; where that is not sure, the pattern runs alone."""
    if any(map(table.binds, inner.certain)):
        table = table.where(~steps.matched(inner.step.extend, inner.mentioned, table))
    elif not alone.names.isdisjoint(table.columns):
        table = table.where(~steps.matched(partial(alone.solutions.join, overlapping=True), alone.names, table))
    if table.height:
        yield table
