"""Rewriting queries so that they find what is never materialised: patterns' matches, and a crowd's shared triples.

A triple pattern becomes a DISTINCT subquery over its alternatives, so it still matches each pair once. The subquery
repeats the conditions around it, so that no engine has to list every pair before narrowing them down. The result is
plain SPARQL 1.1. No path can say that two ends differ, so a repeated sequence of patterns is followed beforehand.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import polars as pl

from kg.errors import InputError
from kg.reason.patterns import Pattern, patterns
from kg.reason.repeats import Solve, repetitions
from kg.sparql import evaluate, to_sparql, tree
from kg.sparql.engine import Engine
from kg.store import paths
from kg.store.paths import Alternative, Inverse, OneOrMore, Path, Sequence, ZeroOrMore, ZeroOrOne
from kg.store.prefixes import Prefixes
from kg.store.snapshot import Snapshot
from kg.store.terms import INFERRED, OL, OWL, SYSTEM, Term, is_iri

CROWDS: Term = SYSTEM.crowds
"""A graph of a view that links each member of an owl:sameAs group too large to spell out to its representative."""

type Parts = tuple[tree.Pattern, ...]


_NO_STEP = ZeroOrOne(SYSTEM.nothing)


class _InexpressibleError(InputError):
    """A path that SPARQL cannot spell out."""

    def __init__(self) -> None:
        super().__init__(
            "plain SPARQL cannot repeat, with * or +, a sequence that holds a property with a pattern, so this works "
            "neither inside GRAPH nor on another endpoint; make the pattern a rule"
        )


def expanded(query: tree.Query, view: Snapshot, engine: Engine | None = None) -> tree.Query:
    """The query that gives the full answer on a view, or the same query where nothing needs expanding."""
    solve = partial(_solutions, view, engine, query.dataset)
    return _with_crowds(with_patterns(query, patterns(view), has_aliases(view), solve), view)


def _with_crowds(query: tree.Query, view: Snapshot) -> tree.Query:
    return _Crowds(view).query(query) if query.dataset is None and view.terms.id(CROWDS) in view.graphs() else query


def _solutions(view: Snapshot, engine: Engine | None, dataset: tree.Dataset | None, query: tree.Query) -> pl.DataFrame:
    return evaluate(_with_crowds(replace(query, dataset=dataset), view), view, engine=engine).terms


def has_aliases(view: Snapshot) -> bool:
    """Whether reasoning has made several names one resource."""
    return view.cached("has aliases", lambda: not view.match(p=OWL.sameAs, g=INFERRED).is_empty())


def with_patterns(
    query: tree.Query, declared: tuple[Pattern, ...], aliases: bool = False, solve: Solve | None = None
) -> tree.Query:
    """A query with each property that has a pattern expanded to its path.

    With `aliases`, a resource is not paired with itself under another name either. With `solve`, which answers a
    query, the matches that SPARQL cannot spell out are listed instead.
    """
    if not declared or {pattern.property for pattern in declared}.isdisjoint(_strings(query)):
        return query
    return _Patterns(declared, _fresh(query, "step"), aliases, solve).query(query)


def portable(query: tree.Query, prefixes: Prefixes) -> str:
    """A query's text, with prefixed names and their declarations."""
    used: set[str] = set()

    def shorten(term: Term) -> str:
        short = prefixes.shorten(term) if is_iri(term) else term
        if short != term and ":" in short:
            used.add(short.partition(":")[0])
        return short if ":" in short else term

    text = to_sparql(query, shorten=shorten)
    return "".join(f"PREFIX {prefix}: <{prefixes[prefix]}>\n" for prefix in sorted(used)) + text


class _Expander(ABC):
    """Walks a query, and replaces the triple patterns for which a subclass has alternatives."""

    def __init__(self, fresh: Iterator[str]) -> None:
        self.fresh = fresh

    @abstractmethod
    def affects(self, predicate: str) -> bool:
        """Whether a predicate, or a variable in its place, has more matches than its triples."""

    @abstractmethod
    def alternatives(self, triple: tree.Triple, around: Parts) -> list[Parts]:
        """The other ways to match a triple pattern, each with the conditions `around` it."""

    @abstractmethod
    def repeated(self, path: Path) -> Path:
        """A path that gives the same as this one under `*` or `?`."""

    def query(self, query: tree.Query) -> tree.Query:
        around = (query.values,) if query.values and not tree.is_grouped(query) and _is_condition(query.values) else ()
        clauses: tree.Query = self.expressions(replace(query, where=tree.Group()))
        return replace(clauses, where=self.group(query.where, around))

    def expressions(self, node: Any) -> Any:
        """A node with the patterns of its EXISTS expanded."""
        if isinstance(node, tree.Exists):
            return replace(node, pattern=self.group(node.pattern, ()))
        return tree.map_children(node, self.expressions)

    def group(self, group: tree.Group, around: Parts) -> tree.Group:
        """`around` holds conditions that every solution of the group will have to meet."""
        written = [part for one in group.parts for part in (self.steps(one) if isinstance(one, tree.Triple) else [one])]
        own = [_as_condition(part) for part in written if not self.is_affected(part)]
        around = (*around, *filter(None, own))
        parts: list[tree.Pattern] = []
        latest: Parts = ()
        for part in written:
            if isinstance(part, tree.Triple) and self.is_affected(part):
                latest = (self.triple(part, _connected(part, (*around, *latest))),)
                parts += latest
            else:
                parts.append(self.part(part, (*around, *latest), parts))
        return tree.Group(tuple(parts))

    def part(self, part: tree.Pattern, around: Parts, before: list[tree.Pattern]) -> tree.Pattern:
        match part:
            case tree.Group():
                return self.group(part, around)
            case tree.Union(branches):
                return tree.Union(tuple(self.group(branch, around) for branch in branches))
            case tree.Optional(inner) | tree.Minus(inner):
                left = (_as_condition(one) for one in before if not isinstance(one, tree.Filter))
                return type(part)(self.group(inner, tuple(filter(None, left))))
            case tree.Graph(name, inner):
                return tree.Graph(name, self.group(inner, ()))
            case tree.Query():
                return self.query(part)
            case tree.Filter() | tree.Bind():
                rewritten: tree.Pattern = self.expressions(part)
                return rewritten
        return part

    def is_affected(self, part: tree.Pattern) -> bool:
        return isinstance(part, tree.Triple) and any(map(self.affects, _links(part.predicate)))

    def steps(self, triple: tree.Triple) -> list[tree.Pattern]:
        """A triple pattern with the sequences, inverses and alternatives around an affected property taken apart."""
        s, o = triple.subject, triple.object
        match triple.predicate if self.is_affected(triple) else None:
            case Inverse(inner):
                return self.steps(tree.Triple(o, inner, s))
            case Sequence(links):
                stops = [s, *(next(self.fresh) for _ in links[1:]), o]
                triples = (tree.Triple(stops[at], link, stops[at + 1]) for at, link in enumerate(links))
                return [part for one in triples for part in self.steps(one)]
            case Alternative(links):
                return [tree.Union(tuple(tree.Group((tree.Triple(s, link, o),)) for link in links))]
        return [triple]

    def triple(self, triple: tree.Triple, around: Parts) -> tree.Pattern:
        s, o = triple.subject, triple.object
        match triple.predicate:
            case ZeroOrMore(inner) | ZeroOrOne(inner) as closure:
                return tree.Triple(s, type(closure)(self.repeated(inner)), o)
            case OneOrMore(inner):
                stop = next(self.fresh)
                steps = tree.Triple(s, inner, stop), tree.Triple(stop, ZeroOrMore(inner), o)
                where = self.group(tree.Group(steps), around)
            case _:
                branches = [(*around, triple), *self.alternatives(triple, around)]
                where = tree.Group((tree.Union(tuple(map(tree.Group, branches))),))
        return _once(triple, where)


class _Patterns(_Expander):
    def __init__(self, declared: tuple[Pattern, ...], fresh: Iterator[str], aliases: bool, solve: Solve | None) -> None:
        super().__init__(fresh)
        self.aliases = aliases
        self.declared = declared
        self.solve = solve

    def part(self, part: tree.Pattern, around: Parts, before: list[tree.Pattern]) -> tree.Pattern:
        if isinstance(part, tree.Graph) and self.solve:
            return _Patterns(self.declared, self.fresh, self.aliases, None).part(part, around, before)
        return super().part(part, around, before)

    def triple(self, triple: tree.Triple, around: Parts) -> tree.Pattern:
        s, path, o = triple.subject, triple.predicate, triple.object
        if not isinstance(path, ZeroOrOne | ZeroOrMore | OneOrMore):
            return super().triple(triple, around)
        try:
            self.repeated(path)
        except _InexpressibleError:
            if isinstance(path, ZeroOrOne):
                further = self.group(tree.Group((tree.Triple(s, path.path, o),)), around)
            elif solve := self.solve:
                further = repetitions(s, path.path, o, lambda query: solve(self.query(query)), self.fresh)
            else:
                raise
            none = tree.Group((tree.Triple(s, _NO_STEP, o),))
            where = further if isinstance(path, OneOrMore) else tree.Group((tree.Union((none, further)),))
            return _once(triple, where)
        return super().triple(triple, around)

    def affects(self, predicate: str) -> bool:
        return any(pattern.property == predicate for pattern in self.declared)

    def alternatives(self, triple: tree.Triple, around: Parts) -> list[Parts]:
        s, o = triple.subject, triple.object
        inner, found = self._within(triple.predicate)
        apart = tree.Filter(tree.Call("!", (_same(s, o),)))
        unlike = tree.Filter(tree.Exists(tree.Group((tree.Triple(s, OWL.sameAs, o),)), negated=True))
        return [
            (*around, *inner.group(tree.Group((tree.Triple(s, path, o),)), around).parts, apart)
            + (unlike,) * (self.aliases and OWL.sameAs not in paths.predicates(path))
            for path in found
        ]

    def repeated(self, path: Path) -> Path:
        # The pairs of a resource with itself, which a path cannot leave out, do no harm as whole steps of a closure.
        if not any(map(self.affects, _links(path))):
            return path
        match path:
            case str():
                inner, found = self._within(path)
                return Alternative((path, *map(inner.repeated, found)))
            case Alternative(links):
                return Alternative(tuple(map(self.repeated, links)))
            case Inverse(link) | ZeroOrMore(link) | OneOrMore(link) | ZeroOrOne(link):
                return type(path)(self.repeated(link))
        raise _InexpressibleError

    def _within(self, property: Path) -> tuple[_Patterns, list[Path]]:
        """A property's paths, and the expander for them: inside its own path, a property means just its triples."""
        others = tuple(pattern for pattern in self.declared if pattern.property != property)
        own = [one.path for one in self.declared if one.property == property]
        return _Patterns(others, self.fresh, self.aliases, self.solve), own


class _Crowds(_Expander):
    def __init__(self, view: Snapshot) -> None:
        super().__init__(f"{tree.HIDDEN}crowd{number}" for number in count())

        def shared() -> frozenset[Term]:
            leaders, triples = view.match(g=CROWDS)["o"], view.visible()
            predicates = pl.concat([triples.match(s=leaders)["p"], triples.match(o=leaders)["p"]]).unique()
            return frozenset(view.terms.decode(predicates))

        self.shared = view.cached("predicates of crowds", shared)

    def affects(self, predicate: str) -> bool:
        return predicate in self.shared or tree.is_variable(predicate)

    def part(self, part: tree.Pattern, around: Parts, before: list[tree.Pattern]) -> tree.Pattern:
        return part if isinstance(part, tree.Graph) else super().part(part, around, before)

    def alternatives(self, triple: tree.Triple, around: Parts) -> list[Parts]:
        s, p, o = triple.subject, triple.predicate, triple.object
        left, right = next(self.fresh), next(self.fresh)
        to_left, to_right = (
            tree.Graph(CROWDS, tree.Group((tree.Triple(member, OL.representative, leader),)))
            for member, leader in ((s, left), (o, right))
        )
        trivial = tree.Call("&&", (_same(s, o), _same(str(p), OWL.sameAs)))
        telling = (tree.Filter(tree.Call("!", (trivial,))),) if p == OWL.sameAs or tree.is_variable(p) else ()
        return [
            (*around, to_left, tree.Triple(left, p, o), *telling),
            (*around, tree.Triple(s, p, right), to_right, *telling),
            (*around, to_left, tree.Triple(left, p, right), to_right, *telling),
        ]

    def repeated(self, path: Path) -> Path:
        def step(node: Any) -> Any:
            if node == OWL.sameAs or node not in self.shared:
                return node
            return Sequence((ZeroOrOne(OWL.sameAs), node, ZeroOrOne(OWL.sameAs)))

        def visit(node: Any) -> Any:
            if isinstance(node, paths.Negated):
                return node
            return step(node) if isinstance(node, str) else tree.map_children(node, visit)

        rewritten: Path = Sequence((path, ZeroOrOne(path))) if path == OWL.sameAs else visit(path)
        return rewritten


def _once(triple: tree.Triple, where: tree.Group) -> tree.Group:
    """The solutions of a group that stands for a triple pattern, each pair once."""
    names = tuple(tree.variables(triple))
    return tree.Group((tree.Query("SELECT", where, names, True) if names else tree.Filter(tree.Exists(where)),))


def _same(left: tree.Term, right: tree.Term) -> tree.Call:
    def expression(term: Any) -> tree.Expression:
        if isinstance(term, tree.TripleTerm):
            return tree.Call("TRIPLE", tuple(map(expression, (term.subject, term.predicate, term.object))))
        return str(term)

    return tree.Call("SAMETERM", (expression(left), expression(right)))


def _strings(node: object) -> Iterator[str]:
    return (found for found in tree.walk(node) if isinstance(found, str))


def _links(path: Path) -> Iterator[str]:
    """The predicates that a path follows."""
    return (found for found in tree.walk(path, skip=paths.Negated) if isinstance(found, str))


def _fresh(query: tree.Query, stem: str) -> Iterator[str]:
    taken = set(tree.variables(query))
    return (name for number in count(1) if (name := f"{tree.HIDDEN}{stem}{number}") not in taken)


def _is_condition(values: tree.Values) -> bool:
    return all(None not in row for row in values.rows)


def _as_condition(part: tree.Pattern) -> tree.Pattern | None:
    """What a part demands of every solution, in a form that may be repeated elsewhere; None if it has none."""
    match part:
        case tree.Triple():
            return part
        case tree.Values() if _is_condition(part):
            return part
        case tree.Bind(str() as term, variable) if not tree.is_variable(term):
            return tree.Values((variable,), ((term,),))
        case tree.Filter(expression):
            nodes = tree.walk(expression)
            fickle = (isinstance(node, tree.Exists) or getattr(node, "arguments", None) == () for node in nodes)
            return None if any(fickle) else part
    return None


def _connected(triple: tree.Triple, conditions: Parts) -> Parts:
    """The conditions that narrow a triple pattern's variables. One with a constant end needs none."""
    if not (tree.variables(triple.subject) and tree.variables(triple.object)):
        return ()
    reached, waiting = set(tree.variables(triple)), [part for part in conditions if not isinstance(part, tree.Filter)]
    found: list[tree.Pattern] = []
    while touching := [part for part in waiting if reached.intersection(tree.in_scope(part))]:
        found += touching
        reached.update(name for part in touching for name in tree.in_scope(part))
        waiting = [part for part in waiting if part not in touching]
    bound = {name for part in found for name in tree.in_scope(part)}
    filters = [part for part in conditions if isinstance(part, tree.Filter) and bound.issuperset(tree.variables(part))]
    return (*found, *filters) if found else ()
