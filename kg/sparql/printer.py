"""A parse tree as SPARQL text that any endpoint reads."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from kg.sparql import tree
from kg.store import paths

_INFIX = frozenset({"||", "&&", "=", "!=", "<", ">", "<=", ">=", "+", "-", "*", "/"})
_REPEATS = {paths.ZeroOrMore: "*", paths.OneOrMore: "+", paths.ZeroOrOne: "?"}


def to_sparql(node: object, *, shorten: Callable[[str], str] = str) -> str:
    """The text of a query, update, pattern, expression or path. `shorten` may respell each term, as with a prefix.

    >>> to_sparql(tree.Filter(tree.Call("BOUND", ("?x",))))
    'FILTER(BOUND(?x))'
    """
    return _Printer(shorten).text(node)


class _Printer:
    def __init__(self, shorten: Callable[[str], str]) -> None:
        self.shorten = shorten
        self.margin = "\n"

    def text(self, node: Any) -> str:
        if isinstance(node, str):
            return node if node[0] in "?_" else self.shorten(node)
        return _WRITERS[type(node)](self, node)

    def joined(self, nodes: Iterable[Any], separator: str = " ") -> str:
        return separator.join(map(self.text, nodes))

    def block(self, nodes: Iterable[Any], write: Callable[[Any], str]) -> str:
        outer, self.margin = self.margin, self.margin + "  "
        lines = "".join([self.margin + write(node) for node in nodes])
        self.margin = outer
        return f"{{{lines}{outer}}}" if lines else "{ }"

    def group(self, node: tree.Group) -> str:
        if len(node.parts) == 1 and isinstance(node.parts[0], tree.Query):
            return self.block(node.parts, self.text)
        return self.block(node.parts, self.part)

    def part(self, node: tree.Pattern) -> str:
        if isinstance(node, tree.Query):
            return self.group(tree.Group((node,)))
        return f"BIND{self.text(node)}" if isinstance(node, tree.Bind) else self.text(node)

    def triple(self, node: tree.Triple | tree.Quad) -> str:
        line = f"{self.text(node.subject)} {self.text(node.predicate)} {self.text(node.object)} ."
        return f"GRAPH {self.text(node.graph)} {{ {line} }}" if isinstance(node, tree.Quad) and node.graph else line

    def values(self, node: tree.Values) -> str:
        def row(cells: tuple[str | None, ...]) -> str:
            return f"({' '.join([self.shorten(cell) if cell else 'UNDEF' for cell in cells])})"

        return f"VALUES ({' '.join(node.variables)}) {self.block(node.rows, row)}"

    def call(self, node: tree.Call) -> str:
        name, arguments = node.name, node.arguments
        if name in _INFIX and len(arguments) > 1:
            return f"({self.joined(arguments, f' {name} ')})"
        if name in ("&&", "||"):
            return f"({self.text(arguments[0])})"
        if name in ("!", "+", "-"):
            return f"({name}({self.text(arguments[0])}))"
        if name in ("IN", "NOT IN"):
            return f"({self.text(arguments[0])} {name} ({self.joined(arguments[1:], ', ')}))"
        return f"{self.text(name) if name[0] == '<' else name}({self.joined(arguments, ', ')})"

    def aggregate(self, node: tree.Aggregate) -> str:
        argument = "*" if node.argument is None else self.text(node.argument)
        separator = f"; SEPARATOR={node.separator}" if node.separator else ""
        return f"{node.name}({'DISTINCT ' * node.distinct}{argument}{separator})"

    def exists(self, node: tree.Exists) -> str:
        return f"({'NOT ' * node.negated}EXISTS {self.group(node.pattern)})"

    def step(self, path: paths.Path) -> str:
        return self.text(path) if isinstance(path, str) else f"({self.text(path)})"

    def steps(self, members: Iterable[paths.Path], separator: str) -> str:
        compound = (paths.Sequence, paths.Alternative)
        return separator.join(self.step(path) if isinstance(path, compound) else self.text(path) for path in members)

    def negated(self, node: paths.Negated) -> str:
        return f"!({self.joined(node.predicates, '|')})"

    def dataset(self, node: tree.Dataset | None, word: str) -> list[str]:
        if node is None:
            return []
        default = [f"{word} {self.text(graph)}" for graph in node.default]
        return default + [f"{word} NAMED {self.text(graph)}" for graph in node.named]

    def head(self, node: tree.Query) -> str:
        if node.form == "CONSTRUCT":
            return f"CONSTRUCT {self.block(node.template, self.text)}"
        if node.form == "ASK":
            return "ASK"
        uniqueness = "DISTINCT " if node.distinct else "REDUCED " if node.reduced else ""
        # With nothing to project, `*` would expose the hidden variables.
        nothing = "*" if node.projection or not tree.in_scope(node.where) else f"{tree.HIDDEN}nothing"
        return f"{node.form} {uniqueness}{self.joined(node.projection) or nothing}"

    def query(self, node: tree.Query) -> str:
        lines = [f"BASE <{node.base}>"] if node.base else []
        lines += [self.head(node), *self.dataset(node.dataset, "FROM"), f"WHERE {self.group(node.where)}"]
        if node.group_by:
            keys = (
                self.text(key) if isinstance(key, tree.Bind) or tree.is_variable(key) else f"({self.text(key)})"
                for key in node.group_by
            )
            lines.append(f"GROUP BY {' '.join(keys)}")
        if node.having:
            lines.append(f"HAVING ({self.joined(node.having, ') (')})")
        if node.order_by:
            lines.append(f"ORDER BY {self.joined(node.order_by)}")
        if node.limit is not None:
            lines.append(f"LIMIT {node.limit}")
        if node.offset:
            lines.append(f"OFFSET {node.offset}")
        if node.values:
            lines.append(self.values(node.values))
        return self.margin.join(lines)

    def template(self, quads: tuple[tree.Quad, ...]) -> str:
        """Neighbouring quads of one graph share a block: Virtuoso mishandles a template that has several."""
        parts: list[tree.Pattern] = []
        for graph, run in groupby(quads, lambda quad: quad.graph):
            triples = tuple(tree.Triple(quad.subject, quad.predicate, quad.object) for quad in run)
            parts += [tree.Graph(graph, tree.Group(triples))] if graph else triples
        return self.block(parts, self.text)

    def modify(self, node: tree.Modify) -> str:
        if node.where is None:
            return f"{'DELETE' if node.delete else 'INSERT'} DATA {self.template(node.delete or node.insert)}"
        lines = [f"WITH {self.text(node.graph)}"] if node.graph else []
        if node.delete:
            lines.append(f"DELETE {self.template(node.delete)}")
        if node.insert or not node.delete:
            lines.append(f"INSERT {self.template(node.insert)}")
        return "\n".join([*lines, *self.dataset(node.dataset, "USING"), f"WHERE {self.group(node.where)}"])

    def target(self, graph: str) -> str:
        return f"GRAPH {self.text(graph)}" if graph[0] == "<" else graph

    def load(self, node: tree.Load) -> str:
        into = f" INTO {self.target(node.graph)}" if node.graph else ""
        return f"LOAD {'SILENT ' * node.silent}{self.text(node.source)}{into}"

    def transfer(self, node: tree.Transfer) -> str:
        return f"{node.verb} {'SILENT ' * node.silent}{self.target(node.source)} TO {self.target(node.target)}"

    def update(self, node: tree.Update) -> str:
        return (f"BASE <{node.base}>\n" if node.base else "") + self.joined(node.operations, " ;\n")


_WRITERS: dict[type, Callable[[_Printer, Any], str]] = {
    tree.Group: _Printer.group,
    tree.Triple: _Printer.triple,
    tree.Quad: _Printer.triple,
    tree.Values: _Printer.values,
    tree.Call: _Printer.call,
    tree.Aggregate: _Printer.aggregate,
    tree.Exists: _Printer.exists,
    tree.Query: _Printer.query,
    tree.Modify: _Printer.modify,
    tree.Load: _Printer.load,
    tree.Transfer: _Printer.transfer,
    tree.Update: _Printer.update,
    tree.Manage: lambda out, node: f"{node.verb} {'SILENT ' * node.silent}{out.target(node.target)}",
    tree.TripleTerm: lambda out, node: f"<<( {out.joined((node.subject, node.predicate, node.object))} )>>",
    tree.Optional: lambda out, node: f"OPTIONAL {out.group(node.pattern)}",
    tree.Minus: lambda out, node: f"MINUS {out.group(node.pattern)}",
    tree.Union: lambda out, node: out.joined(node.branches, " UNION "),
    tree.Graph: lambda out, node: f"GRAPH {out.joined((node.name, node.pattern))}",
    tree.Service: lambda out, node: f"SERVICE {'SILENT ' * node.silent}{out.joined((node.endpoint, node.pattern))}",
    tree.Filter: lambda out, node: f"FILTER({out.text(node.expression)})",
    tree.Bind: lambda out, node: f"({out.text(node.expression)} AS {node.variable})",
    tree.Order: lambda out, node: f"{'DESC' if node.descending else 'ASC'}({out.text(node.expression)})",
    paths.Negated: _Printer.negated,
    paths.Inverse: lambda out, node: f"^{out.step(node.path)}",
    paths.Sequence: lambda out, node: out.steps(node.paths, "/"),
    paths.Alternative: lambda out, node: out.steps(node.paths, "|"),
    **dict.fromkeys(_REPEATS, lambda out, node: out.step(node.path) + _REPEATS[type(node)]),
}
