"""Rewrites expressions so that Oxigraph computes what the specification says, on marked literals too.

An expression is wanted either as a *term*, which must stay exactly what was stored, or as a *value* to compute with.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl
import pyoxigraph as ox

from kg.errors import InputError, TooLargeError
from kg.sparql import marks, tree
from kg.sparql.functions import ARITHMETIC, FIELD, FUNCTION, RECORD
from kg.sparql.tree import Aggregate, Call, Exists, Expression, Group, is_variable
from kg.store import terms
from kg.store.terms import XSD, Term, literal

_TAKE_TERMS = frozenset(
    {
        *("STR", "SAMETERM", "BOUND", "ISIRI", "ISURI", "ISBLANK", "ISLITERAL", "ISTRIPLE", "LANG", "LANGDIR"),
        *("HASLANG", "HASLANGDIR", "LANGMATCHES", "REGEX", "REPLACE", "CONTAINS", "STRSTARTS", "STRENDS", "STRLEN"),
        *("STRBEFORE", "STRAFTER", "UCASE", "LCASE", "CONCAT", "IRI", "URI", "SUBJECT", "PREDICATE", "OBJECT"),
    }
)
COMPARE_LANGUAGES = frozenset({"=", "!=", "IN", "NOT IN", "SAMETERM", "STRSTARTS", "STRENDS", "CONTAINS"})
_NARROW_CASTS = frozenset(terms.INTEGER_TYPES) - {XSD.integer}
CASTS = frozenset(
    XSD[name]
    for name in (
        *("string", "boolean", "integer", "decimal", "float", "double", "dateTime", "date", "time", "duration"),
        *("yearMonthDuration", "dayTimeDuration", "gYear", "gYearMonth", "gMonth", "gMonthDay", "gDay"),
    )
)
_MARK, _COLON, _EMPTY = literal(marks.MARK), literal(":"), literal("")
_WIDTH = 16


def call(name: str, *arguments: Expression) -> Call:
    return Call(name, arguments)


def balanced[T](items: Sequence[T], join: Callable[[tuple[T, ...]], T]) -> T:
    """Many operands as a shallow tree: Oxigraph recurses once for each member of a flat list, and can overflow."""
    while len(items) > _WIDTH:
        items = [join(tuple(items[start : start + _WIDTH])) for start in range(0, len(items), _WIDTH)]
    return join(tuple(items))


def _is_too_large(pattern: Term) -> bool:
    """Whether a regular expression passes Oxigraph's limit on size, which it would take for no match."""
    if pattern[-1] != '"' or ox.Store().query(f'ASK {{ BIND(REGEX("", {pattern}) AS ?x) FILTER(BOUND(?x)) }}'):
        return False
    try:
        pl.Series([""]).str.contains(terms.lexical(pattern))
    except pl.exceptions.PolarsError as error:
        return "size limit" in str(error)
    return True


def has_blank(term: Term) -> bool:
    """Whether a term is a blank node or holds one."""
    if terms.is_triple(term):
        return " _:" in term
    return terms.is_blank(term)


def constant(term: Term) -> Expression:
    """An expression for a term as the index holds it."""
    term = marks.marked(term)
    return call(FUNCTION.constant, literal(term)) if has_blank(term) else term


def _datatype_text(term: Expression) -> Call:
    return call("STR", call("DATATYPE", term))


def _is_marked(term: Expression) -> Call:
    return call("STRSTARTS", _datatype_text(term), _MARK)


def _is_arithmetic(expression: Expression) -> bool:
    return isinstance(expression, Call) and expression.name in ARITHMETIC and len(expression.arguments) == 2


def _may_pass_bounds(expression: Call) -> bool:
    """Whether this can make a literal such as "300"^^xsd:byte, to which Oxigraph would give a value."""
    match expression:
        case Call("STRDT", (_, datatype)):
            return not isinstance(datatype, str) or is_variable(datatype) or datatype in _NARROW_CASTS
        case Call(name, (_,)):
            return name in _NARROW_CASTS
    return False


class Languages:
    """Knows which expressions of a query give language tags."""

    def __init__(self, query: tree.Query) -> None:
        self._query = query

    def gives_tag(self, expression: Expression) -> bool:
        """Whether this gives a language tag, which is stored in lower case and compares without regard to case."""
        if isinstance(expression, Call):
            return expression.name == "LANG" or (expression.name == "STR" and self.gives_tag(expression.arguments[0]))
        return isinstance(expression, str) and expression in self._variables

    @cached_property
    def _variables(self) -> set[str]:
        bindings = (
            node for node in tree.walk(self._query, skip=(tree.Triple, tree.Values)) if isinstance(node, tree.Bind)
        )
        return {
            node.variable for node in bindings if isinstance(node.expression, Call) and node.expression.name == "LANG"
        }


class Expressions:
    """The rewriting for one query. `marked_predicates` are those with a marked literal among their objects."""

    def __init__(self, query: tree.Query, marked_predicates: Collection[Term], group: Callable[[Group], Group]) -> None:
        self._query, self._marked_predicates, self._group = query, marked_predicates, group
        self._languages = Languages(query)
        self.solution: Expression = call("STRUUID")
        """An expression whose value differs from one solution to the next."""

    @cached_property
    def marked_variables(self) -> set[str]:
        """The variables that may hold a marked literal. The others cost nothing to read."""
        found: set[str] = set()
        bindings = []
        for node in tree.walk(self._query, skip=(tree.Triple, tree.Values)):
            if isinstance(node, tree.Bind):
                bindings.append(node)
            elif isinstance(node, tree.Values):
                columns = zip(node.variables, zip(*node.rows, strict=True), strict=False)
                found.update(name for name, cells in columns if any(c and marks.marked(c) != c for c in cells))
            elif isinstance(node, tree.Triple) and not isinstance(node.predicate, str):
                if self._marked_predicates or self._may_be_marked((node.subject, node.object), ()):
                    found.update(tree.variables(node))
            elif isinstance(node, tree.Triple) and self._marked_predicates:
                is_open = is_variable(node.predicate) or node.predicate in self._marked_predicates
                found.update(tree.variables(node.object) if is_open else ())
        while new := {b.variable for b in bindings if self._may_be_marked(b.expression, found)} - found:
            found |= new
        return found

    def _may_be_marked(self, node: object, variables: Collection[str]) -> bool:
        match node:
            case str():
                return node in variables or marks.marked(node) != node
            case tuple(parts) | Call("IF" | "COALESCE" | "TRIPLE" | "OBJECT", parts):
                return any(self._may_be_marked(part, variables) for part in parts)
            case Call(name):
                return name == "STRDT" or name in _NARROW_CASTS or _is_arithmetic(node)
            case Aggregate("MIN" | "MAX" | "SAMPLE", argument):
                return self._may_be_marked(argument, variables)
        return False

    def term(self, expression: Expression) -> Expression:
        """An expression that gives the exact term, marked where the index would mark it."""
        match expression:
            case str():
                return expression if is_variable(expression) else constant(expression)
            case Call("IF", (condition, *branches)):
                return call("IF", self.value(condition), *map(self.term, branches))
            case Call("COALESCE" | "TRIPLE" | "OBJECT" as name, arguments):
                return call(name, *map(self.term, arguments))
            case Call("STRDT", arguments):
                return call(FUNCTION.typed, *map(self.term, arguments))
            case Call(name, (argument,)) if name in _NARROW_CASTS:
                return call(FUNCTION.typed, call("STR", call(XSD.integer, self.value(argument))), name)
            case Call() if _is_arithmetic(expression):
                return call("COALESCE", self._native(expression), self._exact(expression))
            case Aggregate("SAMPLE", argument) if argument:
                return replace(expression, argument=self.term(argument))
            case Aggregate("MIN" | "MAX", argument) if argument and self._may_be_marked(
                argument, self.marked_variables
            ):
                return call(FUNCTION.original, self.value(expression), self._originals(argument))
        return self.value(expression)

    def value(self, expression: Expression) -> Expression:
        """An expression that gives a term with the right value."""
        if isinstance(expression, str):
            if is_variable(expression):
                return self._unmarked(expression) if expression in self.marked_variables else expression
            return constant(expression) if has_blank(expression) else marks.value_of(marks.marked(expression))
        if isinstance(expression, Exists):
            return Exists(self._group(expression.pattern), expression.negated)
        if isinstance(expression, Aggregate):
            return self._aggregate(expression)
        if _is_arithmetic(expression):
            return call("COALESCE", self._native(expression), call(FUNCTION.value, self._exact(expression)))
        if _may_pass_bounds(expression):
            return call(FUNCTION.value, self.term(expression))
        return self._call(expression.name, expression.arguments)

    def _call(self, name: str, arguments: tuple[Expression, ...]) -> Expression:
        if name[0] == "<" and len(name) > 2:
            if name not in CASTS | _NARROW_CASTS or len(arguments) != 1:
                raise InputError(f"there is no function {name} that takes {len(arguments)} argument(s)")
            return call(name if name in CASTS else XSD.integer, self.value(arguments[0]))
        if name in ("&&", "||"):
            return balanced([self.value(argument) for argument in arguments], lambda some: Call(name, some))
        if name in ("IN", "NOT IN") and len(arguments) == 1:  # Oxigraph would take the subject's truth value
            return terms.from_python(name == "NOT IN")
        if name in ("REGEX", "REPLACE") and isinstance(pattern := arguments[1], str) and _is_too_large(pattern):
            raise TooLargeError(
                f"the regular expression {pattern[:200]} is too large for this query; "
                "repeat less, or write a narrower class such as [A-Za-z0-9_] for \\w"
            )
        if name == "BNODE" and arguments:
            return call(name, call("MD5", call("CONCAT", self.solution, self.term(arguments[0]))))
        if name in ("DATATYPE", "OBJECT") and self._may_be_marked(arguments[0], self.marked_variables):
            return self._part(name, self.term(arguments[0]))
        if name in ("=", "!=") and any(map(_is_huge_integer, arguments)):
            same = call("SAMETERM", *(call("STR", self.term(argument)) for argument in arguments))
            equal = call("&&", call("=", *map(self.value, arguments)), same)
            return equal if name == "=" else call("!", equal)
        rewritten = tuple(map(self.term if name in _TAKE_TERMS else self.value, arguments))
        if name in COMPARE_LANGUAGES and any(map(self._languages.gives_tag, arguments)):
            rewritten = tuple(call("COALESCE", call("LCASE", argument), argument) for argument in rewritten)
        return Call(name, rewritten)

    @staticmethod
    def _part(name: str, term: Expression) -> Call:
        if name == "OBJECT":
            return call(FUNCTION.value, call(name, term))
        if not is_variable(term):
            return call(FUNCTION.datatype, term)
        original = call("STRAFTER", call("STRAFTER", _datatype_text(term), _MARK), _COLON)
        return call("IF", _is_marked(term), call("IRI", original), call("DATATYPE", term))

    @staticmethod
    def _unmarked(variable: str) -> Call:
        kind = call("STRBEFORE", call("STRAFTER", _datatype_text(variable), _MARK), _COLON)
        value = call("STRDT", call("STR", variable), call("IRI", call("CONCAT", literal(str(XSD)), kind)))
        other = call("IF", call("ISTRIPLE", variable), call(FUNCTION.value, variable), variable)
        return call("COALESCE", call("IF", _is_marked(variable), value, variable), other)

    def _native(self, expression: Expression) -> Expression:
        if isinstance(expression, Call) and _is_arithmetic(expression):
            return call(expression.name, *map(self._native, expression.arguments))
        return self.value(expression)

    def _exact(self, expression: Expression) -> Expression:
        """The same arithmetic in Python, for the solutions on which Oxigraph's overflows or fails on a zero."""
        if isinstance(expression, Call) and _is_arithmetic(expression):
            return call(ARITHMETIC[expression.name], *map(self._exact, expression.arguments))
        if isinstance(expression, Call) and expression.name in ("ABS", "ROUND", "CEIL", "FLOOR", "+", "-"):
            return call(expression.name, call(FUNCTION.value, self._exact(expression.arguments[0])))
        return self.term(expression)

    def _aggregate(self, aggregate: Aggregate) -> Expression:
        if aggregate.argument is None:
            return aggregate
        if aggregate.name == "GROUP_CONCAT":  # Oxigraph joins only strings
            term = self.term(aggregate.argument)
            return call("STR", replace(aggregate, argument=call("COALESCE", call("CONCAT", term), call("STR", term))))
        if aggregate.name == "COUNT" and not isinstance(aggregate.argument, str):  # Oxigraph fails on an error
            term = call("COALESCE", self.term(aggregate.argument), FUNCTION.error)
            errors = call("IF", call("SAMETERM", term, FUNCTION.error), terms.from_python(1), terms.from_python(0))
            return call("-", replace(aggregate, argument=term), Aggregate("SUM", errors, aggregate.distinct))
        return replace(aggregate, argument=(self.term if aggregate.name == "COUNT" else self.value)(aggregate.argument))

    def _originals(self, argument: Expression) -> Aggregate:
        """The marked terms of a group, each after its value, for `FUNCTION.original` to choose from."""
        term, value, field = self.term(argument), self.value(argument), literal(FIELD)
        fields = (call("STR", value), field, _datatype_text(value), field, call("STR", term), field)
        record = call("CONCAT", literal(RECORD), *fields, _datatype_text(term))
        chosen = call("COALESCE", call("IF", _is_marked(term), record, _EMPTY), _EMPTY)
        return Aggregate("GROUP_CONCAT", chosen, distinct=True, separator=_EMPTY)


def _is_huge_integer(expression: Expression) -> bool:
    """Whether this is an integer so long that only its digits tell it from its neighbours."""
    return (
        isinstance(expression, str)
        and terms.datatype(expression) == XSD.integer
        and f"{marks.MARK}double" in marks.marked(expression)
    )
