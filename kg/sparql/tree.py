"""The parse tree of SPARQL queries and updates, and generic ways to walk and rebuild it.

A term is a string in N-Triples syntax and a variable is a string such as ``"?x"``. Prefixed names, relative IRIs,
collections, annotations and ``SELECT *`` are already expanded. A blank node in a pattern is a hidden variable, so any
`Triple` may be replaced by any other pattern without changing what it joins with.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from typing import Any, Literal

from kg.store.paths import Path

HIDDEN = "?_ol_"
"""The start of the names of variables that no user wrote, which `SELECT *` leaves out."""


def is_variable(node: object) -> bool:
    """Whether a node of the tree is a variable."""
    return isinstance(node, str) and node[0] == "?"


@dataclass(frozen=True)
class TripleTerm:
    """An RDF 1.2 triple term with a variable or blank node in it. One without is a plain term."""

    subject: Term
    predicate: Term
    object: Term


type Term = str | TripleTerm


@dataclass(frozen=True)
class Call:
    """An operator (`+`, `&&`, `NOT IN`), a built-in function in capitals, or a function named by an IRI term.

    `&&` and `||` take any number of arguments; `+` and `-` take one or two; the first argument of `IN` is its subject.
    """

    name: str
    arguments: tuple[Expression, ...] = ()


@dataclass(frozen=True)
class Aggregate:
    """An aggregate. The argument of `COUNT(*)` is None, and the separator is a literal term."""

    name: str
    argument: Expression | None
    distinct: bool = False
    separator: str | None = None


@dataclass(frozen=True)
class Exists:
    """`EXISTS`, or `NOT EXISTS` when negated."""

    pattern: Group
    negated: bool = False


type Expression = str | Call | Aggregate | Exists


@dataclass(frozen=True)
class Triple:
    """A triple pattern, whose predicate is an IRI, a variable or a property path."""

    subject: Term
    predicate: Path
    object: Term


@dataclass(frozen=True)
class Group:
    """The parts between two braces, in their written order."""

    parts: tuple[Pattern, ...] = ()


@dataclass(frozen=True)
class Optional:
    """A left join with the parts before it in its group."""

    pattern: Group


@dataclass(frozen=True)
class Minus:
    """A subtraction from the parts before it in its group."""

    pattern: Group


@dataclass(frozen=True)
class Union:
    """The solutions of every branch."""

    branches: tuple[Group, ...]


@dataclass(frozen=True)
class Graph:
    """A pattern matched in the named graph that an IRI or a variable gives."""

    name: str
    pattern: Group


@dataclass(frozen=True)
class Service:
    """A pattern sent to another endpoint."""

    endpoint: str
    pattern: Group
    silent: bool = False


@dataclass(frozen=True)
class Filter:
    """A condition on the whole group that holds it."""

    expression: Expression


@dataclass(frozen=True)
class Bind:
    """`expression AS ?variable`, in a group, a projection or `GROUP BY`."""

    expression: Expression
    variable: str


@dataclass(frozen=True)
class Values:
    """Inline solutions, with None for `UNDEF`."""

    variables: tuple[str, ...]
    rows: tuple[tuple[str | None, ...], ...]


@dataclass(frozen=True)
class Order:
    """One key of `ORDER BY`."""

    expression: Expression
    descending: bool = False


@dataclass(frozen=True)
class Dataset:
    """The graphs of `FROM` and `FROM NAMED`, or of `USING` and `USING NAMED`, as IRI terms."""

    default: tuple[str, ...] = ()
    named: tuple[str, ...] = ()


@dataclass(frozen=True)
class Query:
    """A query of any form; as a part of a group, a subquery. DESCRIBE keeps its resources in `projection`."""

    form: Literal["SELECT", "ASK", "CONSTRUCT", "DESCRIBE"]
    where: Group
    projection: tuple[str | Bind, ...] = ()
    distinct: bool = False
    reduced: bool = False
    template: tuple[Triple, ...] = ()
    dataset: Dataset | None = None
    group_by: tuple[Expression | Bind, ...] = ()
    having: tuple[Expression, ...] = ()
    order_by: tuple[Order, ...] = ()
    limit: int | None = None
    offset: int = 0
    values: Values | None = None
    base: str | None = None

    @property
    def variables(self) -> tuple[str, ...]:
        """The projected variables, in order."""
        return tuple(item if isinstance(item, str) else item.variable for item in self.projection)


type Pattern = Triple | Group | Optional | Minus | Union | Graph | Service | Filter | Bind | Values | Query


@dataclass(frozen=True)
class Quad:
    """A line of an update's template; the graph is None where the update names none."""

    subject: Term
    predicate: str
    object: Term
    graph: str | None = None


@dataclass(frozen=True)
class Modify:
    """Any INSERT or DELETE. The DATA forms have no `where`; `graph` is that of `WITH`."""

    delete: tuple[Quad, ...] = ()
    insert: tuple[Quad, ...] = ()
    where: Group | None = None
    graph: str | None = None
    dataset: Dataset | None = None


@dataclass(frozen=True)
class Load:
    """`LOAD source INTO GRAPH graph`."""

    source: str
    graph: str | None = None
    silent: bool = False


@dataclass(frozen=True)
class Manage:
    """CLEAR, DROP or CREATE. The target is an IRI term, `DEFAULT`, `NAMED` or `ALL`."""

    verb: str
    target: str
    silent: bool = False


@dataclass(frozen=True)
class Transfer:
    """ADD, COPY or MOVE. Each graph is an IRI term or `DEFAULT`."""

    verb: str
    source: str
    target: str
    silent: bool = False


type Operation = Modify | Load | Manage | Transfer


@dataclass(frozen=True)
class Update:
    """The operations of one request, applied in order and all or nothing."""

    operations: tuple[Operation, ...]
    base: str | None = None


def walk(node: object, *, skip: type | tuple[type, ...] = ()) -> Iterator[Any]:
    """Every node and string from `node` down, parents first. Nodes of the `skip` types are given but not entered."""
    pending: list[Any] = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, str):
            yield current
        elif not current:
            continue
        elif isinstance(current, tuple):
            pending += current[::-1]
        elif children := _children(current.__class__):
            yield current
            if not isinstance(current, skip):
                pending.append(children(current))


@cache
def _children(kind: Any) -> Callable[[Any], Any] | None:
    """What gives a node's one field, or a tuple of its fields."""
    fields = getattr(kind, "__match_args__", None)
    return attrgetter(*fields) if fields else None


def map_children[Node](node: Node, change: Callable[[Any], Any]) -> Node:
    """A copy of `node` with `change` applied to each node and string directly under it, for top-down rewriting."""

    def apply(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(apply, value))
        return change(value) if isinstance(value, str) or hasattr(value, "__dataclass_fields__") else value

    fields = getattr(node, "__dataclass_fields__", None)
    return node if fields is None else type(node)(*(apply(getattr(node, name)) for name in fields))


def transform[Node](node: Node, change: Callable[[Any], Any]) -> Node:
    """Rebuild a tree from the leaves up, replacing each node and string by what `change` returns for it.

    >>> transform(Triple("?a", "?p", "?b"), lambda node: "?c" if node == "?a" else node).subject
    '?c'
    """

    def visit(current: Any) -> Any:
        return change(map_children(current, visit))

    result: Node = visit(node)
    return result


def variables(node: object) -> list[str]:
    """Every variable that occurs under a node, in order of first appearance."""
    return list(dict.fromkeys(filter(is_variable, walk(node))))


def in_scope(pattern: Pattern) -> list[str]:
    """The variables that a pattern can bind, hidden ones included, in order of first appearance."""
    found: list[str] = []
    match pattern:
        case Triple():
            found = variables(pattern)
        case Group(parts) | Union(parts):
            found = [variable for part in parts for variable in in_scope(part)]
        case Optional(inner) | Service(_, inner):
            found = in_scope(inner)
        case Graph(name, inner):
            found = variables(name) + in_scope(inner)
        case Bind(_, variable):
            found = [variable]
        case Values() | Query():
            found = list(pattern.variables)
    return list(dict.fromkeys(found))


def visible(pattern: Pattern) -> tuple[str, ...]:
    """The variables that `SELECT *` gives for a pattern."""
    return tuple(variable for variable in in_scope(pattern) if not variable.startswith(HIDDEN))


def is_grouped(query: Query) -> bool:
    """Whether a query groups its solutions, by `GROUP BY` or by using an aggregate."""
    clauses = (query.projection, query.having, query.order_by)
    return bool(query.group_by) or any(isinstance(node, Aggregate) for node in walk(clauses, skip=Exists))
