"""The SPARQL algebra written out naively from the specification, as an oracle. Solutions are dictionaries."""

from collections import Counter
from decimal import Decimal

from kg.sparql import tree
from kg.store import paths, terms
from kg.store.terms import XSD


class Unknown(Exception):
    """SPARQL's type error."""


def compatible(left, right):
    return all(right.get(name, term) == term for name, term in left.items())


def join(left, right):
    return [one | other for one in left for other in right if compatible(one, other)]


def reach(path, start, triples):
    """The ends of a path from one start, once for each route that counts."""
    match path:
        case str():
            return [o for s, p, o in triples if (s, p) == (start, path)]
        case paths.Negated(excluded):
            return [o for s, p, o in triples if s == start and p not in excluded]
        case paths.Inverse(inner):
            return [node for node in nodes(triples) | {start} for end in reach(inner, node, triples) if end == start]
        case paths.Alternative(branches):
            return [end for branch in branches for end in reach(branch, start, triples)]
        case paths.Sequence((first, second)):
            middles = [node for node in reach(first, start, triples) if node in nodes(triples)]
            return [end for middle in middles for end in reach(second, middle, triples)]
        case paths.ZeroOrOne(inner):
            return list({start, *reach(inner, start, triples)})
    found = set(reach(path.path, start, triples))
    while more := {end for node in found for end in reach(path.path, node, triples)} - found:
        found |= more
    return list(found | {start} if isinstance(path, paths.ZeroOrMore) else found)


def nodes(triples):
    return {node for s, _, o in triples for node in (s, o)}


def unify(pattern, row):
    solution = {}
    for node, term in zip(pattern, row, strict=True):
        if (solution.setdefault(node, term) if tree.is_variable(node) else node) != term:
            return []
    return [solution]


def substituted(node, row):
    if isinstance(node, str):
        return row.get(node) or node
    return tree.map_children(node, lambda child: substituted(child, row))


class Reference:
    def __init__(self, default, named):
        self.default, self.named = default, named

    def select(self, query, triples=None):
        rows = self.pattern(query.where, self.default if triples is None else triples)
        if tree.is_grouped(query):  # only COUNT(*), as the last column
            counts = Counter(tuple((key, row[key]) for key in query.group_by if key in row) for row in rows)
            counts = counts if query.group_by else {(): len(rows)}
            rows = [dict(key) | {query.variables[-1]: terms.from_python(n)} for key, n in counts.items()]
        rows = [{name: row[name] for name in query.variables if name in row} for row in rows]
        return list({tuple(row.items()): row for row in rows}.values()) if query.distinct else rows

    def pattern(self, node, triples):
        match node:
            case tree.Triple(s, str(p), o):
                return [solution for triple in triples for solution in unify((s, p, o), triple)]
            case tree.Triple(s, path, o):
                starts = nodes(triples) | {end for end in (s, o) if not tree.is_variable(end)}
                pairs = [(start, end) for start in starts for end in reach(path, start, triples)]
                return [solution for pair in pairs for solution in unify((s, o), pair)]
            case tree.Union(branches):
                return [row for branch in branches for row in self.pattern(branch, triples)]
            case tree.Values(names, rows):
                return [{name: term for name, term in zip(names, row, strict=True) if term} for row in rows]
            case tree.Graph(name, inner):
                found = (join(unify([name], [g]), self.pattern(inner, held)) for g, held in self.named.items())
                return [row for rows in found for row in rows]
            case tree.Query():
                return self.select(node, triples)
        rows, conditions = self.group(node, triples)
        return [row for row in rows if self.holds(conditions, row, triples)]

    def group(self, group, triples):
        rows = [{}]
        for part in group.parts:
            if isinstance(part, tree.Optional):
                right, conditions = self.group(part.pattern, triples)
                extended = (
                    [r for r in join([row], right) if self.holds(conditions, r, triples)] or [row] for row in rows
                )
                rows = [row for some in extended for row in some]
            elif isinstance(part, tree.Minus):
                right = self.pattern(part.pattern, triples)
                rows = [row for row in rows if not any(row.keys() & r.keys() and compatible(row, r) for r in right)]
            elif isinstance(part, tree.Bind):
                rows = [row | unify_if_bound(part.variable, row.get(part.expression)) for row in rows]
            elif not isinstance(part, tree.Filter):
                rows = join(rows, self.pattern(part, triples))
        return rows, [part.expression for part in group.parts if isinstance(part, tree.Filter)]

    def holds(self, conditions, row, triples):
        try:
            return all(self.truth(condition, row, triples) for condition in conditions)
        except Unknown:
            return False

    def truth(self, condition, row, triples):
        if isinstance(condition, tree.Exists):
            return bool(self.pattern(substituted(condition.pattern, row), triples)) != condition.negated
        if condition.name == "!":
            return not self.truth(condition.arguments[0], row, triples)
        found = [row.get(item) if tree.is_variable(item) else item for item in condition.arguments]
        if condition.name == "BOUND":
            return found[0] is not None
        if None in found:
            raise Unknown
        if condition.name == "SAMETERM":
            return found[0] == found[1]
        numbers = [Decimal(terms.lexical(t)) for t in found if terms.datatype(t) in (XSD.decimal, *terms.INTEGER_TYPES)]
        if condition.name == "=":
            return numbers[0] == numbers[1] if len(numbers) == 2 else found[0] == found[1]
        if len(numbers) < 2:
            raise Unknown
        return numbers[0] < numbers[1]


def unify_if_bound(variable, term):
    return {variable: term} if term else {}
