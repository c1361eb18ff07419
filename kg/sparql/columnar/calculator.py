"""Evaluates expressions on tables. An operator whose values the columns cannot compute with goes to Oxigraph."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cached_property, reduce

import numpy as np

from kg.sparql import tree
from kg.sparql.columnar import comparisons, numbers, readings, strings
from kg.sparql.columnar.delegation import Delegate
from kg.sparql.columnar.operands import Numbers, Operand, Truths
from kg.sparql.columnar.vocabulary import Vocabulary
from kg.sparql.expressions import COMPARE_LANGUAGES, Languages, call
from kg.sparql.tree import Aggregate, Call, Exists, Expression, is_variable
from kg.store import terms
from kg.store.quads import Ids, Mask
from kg.store.tables import UNBOUND, Lookup, Table, grouping

SHUFFLE = Call("RAND", ())
"""Covered only as a whole key of ORDER BY, where nothing sees its value."""

_FUNCTIONS = numbers.FUNCTIONS | strings.FUNCTIONS
_KIND_TESTS = {
    "ISIRI": readings.IRI,
    "ISURI": readings.IRI,
    "ISBLANK": readings.BLANK,
    "ISLITERAL": readings.LITERAL,
    "ISTRIPLE": readings.TRIPLE,
    "ISNUMERIC": readings.NUMERIC,
}
_REPEATS_FROM = 2048  # rows, from which it pays to look for repeated strings
_TRUE, _FALSE = terms.from_python(True), terms.from_python(False)


def column_name(aggregate: Aggregate) -> str:
    """Where a grouped table holds an aggregate's values."""
    return repr(aggregate)


class Calculator:
    """The expressions of one query."""

    def __init__(self, query: tree.Query, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.delegate = vocabulary, Delegate(vocabulary, query.base)
        self.tests: dict[int, Callable[[Table], Mask]] = {}
        """For each EXISTS, by the identity of its node, what finds the rows that have a match."""
        self.graphs: dict[int, str | None] = {}
        """For each EXISTS, the graph that it looks in."""
        self._query = query
        self._constants: dict[str, Operand] = {}

    def column(self, expression: Expression, table: Table) -> Operand:
        """A value for each row."""
        if not table.height:
            return Operand(self.vocabulary, np.zeros(0, np.uint32))
        if table.height >= _REPEATS_FROM and (name := self._text_variable(expression)):
            repeats, firsts = grouping([table[name]], table.height)
            if len(firsts) < 0.7 * table.height:
                found = self._value(expression, table.select([name]).take(firsts)).spread(len(firsts))
                return found.take(repeats)
        return self._value(expression, table).spread(table.height)

    def holds(self, expression: Expression, table: Table) -> Mask:
        """The rows that a filter keeps."""
        return self._truth(self.column(expression, table)).true

    def arguments(self, node: Call) -> tuple[Expression, ...]:
        """A call's arguments, made to ignore case where it compares a language tag."""
        if node.name in COMPARE_LANGUAGES and any(map(self._languages.gives_tag, node.arguments)):
            return tuple(map(_folded, node.arguments))
        return node.arguments

    def _text_variable(self, expression: Expression) -> str | None:
        """The variable of an expression that has only one, and works on text."""
        nodes = list(tree.walk(expression))
        names = set(filter(is_variable, nodes))
        if len(names) != 1 or any(isinstance(node, Exists | Aggregate) for node in nodes):
            return None
        return names.pop() if any(isinstance(node, Call) and node.name in strings.FUNCTIONS for node in nodes) else None

    def _value(self, expression: Expression, table: Table) -> Operand:
        if isinstance(expression, Call):
            return self._call(expression, table)
        if isinstance(expression, Exists):
            found = self.tests[id(expression)](table) != expression.negated
            return Truths(self.vocabulary, found, ~found)
        if isinstance(expression, Aggregate) or is_variable(expression):
            name = expression if isinstance(expression, str) else column_name(expression)
            held = table.columns.get(name)
            return held if isinstance(held, Operand) else Operand(self.vocabulary, table[name])
        if expression not in self._constants:
            self._constants[expression] = Operand(self.vocabulary, self.vocabulary.ids([expression]))
        return self._constants[expression]

    def _call(self, node: Call, table: Table) -> Operand:
        name, arguments = node.name, self.arguments(node)
        if name == "NOW":
            return self._value(self._now, table)
        if name == SHUFFLE.name:
            return Numbers.integers(self.vocabulary, np.random.default_rng().permutation(table.height))
        operands = [self._value(argument, table) for argument in arguments]
        if name in comparisons.OPERATORS or name == "!=":
            truths = self._compare("=" if name == "!=" else name, arguments, operands)
            return ~truths if name == "!=" else truths
        if name in ("IN", "NOT IN"):
            truths = self._among(arguments, operands)
            return ~truths if name == "NOT IN" else truths
        found = _FUNCTIONS[name](*operands) if name in _FUNCTIONS else self._logic(name, operands)
        if found is None and table.height >= _REPEATS_FROM:
            found = self._odd_rows_apart(node, operands, table)
        if found is None and _is_calculation(node) and any(one.present & readings.OTHER for one in operands):
            return self._calculated_whole(node, table)
        return self._delegated(name, arguments, operands) if found is None else found

    def _odd_rows_apart(self, node: Call, operands: list[Operand], table: Table) -> Operand | None:
        """So that a few values which only Oxigraph can read do not send the rest of their column there."""
        is_odd = reduce(np.logical_or, (one.of(readings.OTHER) for one in operands), np.zeros(table.height, bool))
        if is_odd.all() or not is_odd.any():
            return None
        ids = np.empty(table.height, np.uint32)
        for rows in (is_odd, ~is_odd):
            ids[rows] = self._call(node, table.where(rows)).ids
        return Operand(self.vocabulary, ids)

    def _calculated_whole(self, node: Call, table: Table) -> Operand:
        """Arithmetic in one piece, since a number too large for Oxigraph stays exact only within a calculation."""
        columns: dict[str, Ids] = {}

        def inlined(part: Expression) -> Expression:
            if isinstance(part, Call) and _is_calculation(part):
                return Call(part.name, tuple(map(inlined, part.arguments)))
            name = f"?x{len(columns)}"
            columns[name] = self._value(part, table).spread(table.height).ids
            return name

        return Operand(self.vocabulary, self.delegate.compute(inlined(node), columns, table.height))

    def _logic(self, name: str, operands: list[Operand]) -> Operand | None:
        vocabulary = self.vocabulary
        match name, operands:
            case "&&", _:
                return ~_any([~self._truth(operand) for operand in operands])
            case "||", _:
                return _any([self._truth(operand) for operand in operands])
            case "!", [operand]:
                return ~self._truth(operand)
            case "BOUND", [operand]:
                return Truths(vocabulary, operand.bound, ~operand.bound)
            case "SAMETERM", [left, right]:
                return Truths.where(vocabulary, left.ids == right.ids, left.bound & right.bound)
            case "IF", [condition, then, otherwise]:
                truths = self._truth(condition)
                return Operand(vocabulary, truths.true * then.ids + truths.false * otherwise.ids)
            case "COALESCE", [_, *_]:
                columns = (operand.ids for operand in operands)
                return Operand(vocabulary, reduce(lambda one, other: np.where(one != UNBOUND, one, other), columns))
            case _, [operand] if name in _KIND_TESTS and not (name == "ISNUMERIC" and operand.present & readings.OTHER):
                return Truths.where(vocabulary, operand.of(_KIND_TESTS[name]), operand.bound)
        return None

    def _truth(self, operand: Operand) -> Truths:
        """The effective boolean value."""
        if isinstance(operand, Truths):
            return operand
        if operand.present == readings.STRING:
            return Truths.where(self.vocabulary, strings.mask(operand.text != ""), operand.bound)
        if not operand.only(readings.BOOLEAN | readings.INTEGER):
            choice = call("IF", "?x", _TRUE, _FALSE)
            operand = Operand(self.vocabulary, self.delegate.compute(choice, {"?x": operand.ids}, len(operand)))
        return Truths.where(self.vocabulary, operand.numbers != 0, operand.bound)

    def _compare(self, sign: str, arguments: Sequence[Expression], operands: Sequence[Operand]) -> Truths:
        truths, unsettled = comparisons.compare(sign, *operands)
        if unsettled is not None and len(rows := unsettled.nonzero()[0]):
            some = [operand if len(operand) == 1 else operand.take(rows) for operand in operands]
            rest = self._truth(self._delegated(sign, arguments, some))
            truths.true[rows], truths.false[rows] = rest.true, rest.false
        return truths

    def _among(self, arguments: Sequence[Expression], operands: list[Operand]) -> Truths:
        subject, *members = operands
        if not members:
            return Truths(self.vocabulary, np.array([False]), np.array([True]))
        if len(members) > 2 and all(len(member) == 1 for member in members):
            listed = Operand(self.vocabulary, np.sort(np.concatenate([member.ids for member in members])))
            by_identity = readings.NODE | readings.TEXT
            if listed.bound.all() and (
                listed.only(readings.NODE) or (listed.only(by_identity) and subject.only(by_identity))
            ):
                return Truths.where(self.vocabulary, Lookup(listed.ids).holds(subject.ids), subject.bound)
        if any(operand.present & readings.OTHER for operand in operands):
            return self._truth(self._delegated("IN", arguments, operands))
        pairs = zip(arguments[1:], members, strict=True)
        return _any([self._compare("=", (arguments[0], argument), (subject, member)) for argument, member in pairs])

    def _delegated(self, name: str, arguments: Sequence[Expression], operands: Sequence[Operand]) -> Operand:
        height = max(map(len, operands), default=1)
        names = [
            argument if isinstance(argument, str) and not is_variable(argument) else f"?x{at}"
            for at, argument in enumerate(arguments)
        ]
        pairs = zip(names, operands, strict=True)
        columns = {name: operand.spread(height).ids for name, operand in pairs if is_variable(name)}
        return Operand(self.vocabulary, self.delegate.compute(call(name, *names), columns, height))

    @cached_property
    def _now(self) -> str:
        text = datetime.now(UTC).isoformat(timespec="milliseconds")
        return terms.literal(text.replace("+00:00", "Z"), terms.XSD.dateTime)

    @cached_property
    def _languages(self) -> Languages:
        return Languages(self._query)


def _is_calculation(node: Call) -> bool:
    return node.name in ("+", "-", "*", "/", "ABS", "ROUND", "CEIL", "FLOOR")


def _any(alternatives: list[Truths]) -> Truths:
    true = reduce(np.logical_or, (one.true for one in alternatives))
    return Truths(alternatives[0].vocabulary, true, reduce(np.logical_and, (one.false for one in alternatives)))


def _folded(argument: Expression) -> Expression:
    """An argument that is compared with a language tag, in lower case if it is a string."""
    if isinstance(argument, Call) and argument.name == "LANG":
        return argument
    if isinstance(argument, str) and argument.isascii() and argument[-1] == '"' and "\\" not in argument:
        return argument.lower()
    return call("COALESCE", call("LCASE", argument), argument)
