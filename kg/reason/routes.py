"""The triples along which a property path leads from one resource to another."""

from collections.abc import Callable

import polars as pl

from kg.store import paths
from kg.store.paths import Alternative, Inverse, Negated, OneOrMore, Path, Sequence, ZeroOrMore, ZeroOrOne
from kg.store.snapshot import Snapshot
from kg.store.terms import Term

type Triple = tuple[Term, Term, Term]


def route(snapshot: Snapshot, path: Path, start: Term, end: Term) -> list[Triple] | None:
    """The triples of one short match of a path, or None if it does not connect the two."""
    s, o = snapshot.terms.id(start), snapshot.terms.id(end)
    if s is None or o is None or o not in _ends(snapshot, path, s):
        return None
    return _route(snapshot, path, s, o)


def _ends(snapshot: Snapshot, path: Path, start: int) -> pl.Series:
    return paths.evaluate(snapshot, path, pl.Series([start], dtype=pl.UInt32))["o"]


def _route(snapshot: Snapshot, path: Path, s: int, o: int) -> list[Triple]:
    term: Callable[[int], Term] = snapshot.terms.term
    match path:
        case str():
            return [(term(s), path, term(o))]
        case Negated(excluded):
            return [(term(s), min(set(map(term, snapshot.triples(s, None, o)["p"])) - set(excluded)), term(o))]
        case Inverse(inner):
            return _route(snapshot, inner, o, s)[::-1]
        case Alternative(branches):
            return min((_route(snapshot, one, s, o) for one in branches if o in _ends(snapshot, one, s)), key=len)
        case Sequence((first, *others)):
            rest = Sequence(tuple(others)) if len(others) > 1 else others[0]
            stop = min(set(_ends(snapshot, first, s)).intersection(_ends(snapshot, Inverse(rest), o)))
            return _route(snapshot, first, s, stop) + _route(snapshot, rest, stop, o)
        case ZeroOrMore() | ZeroOrOne() if s == o:
            return []
        case ZeroOrMore(inner) | ZeroOrOne(inner) | OneOrMore(inner):
            return [triple for step in _shortest(snapshot, inner, s, o) for triple in _route(snapshot, inner, *step)]
    return []


def _shortest(snapshot: Snapshot, step: Path, s: int, o: int) -> list[tuple[int, int]]:
    """The fewest steps, at least one, from `s` to `o`."""
    previous: dict[int, int] = {}
    frontier = [s]
    while o not in previous:
        found = paths.evaluate(snapshot, step, pl.Series(frontier, dtype=pl.UInt32)).sort("s", "o")
        reached = {end: start for start, end in found.select("s", "o").iter_rows() if end not in previous}
        previous |= reached
        frontier = list(reached)
    steps = [(previous[o], o)]
    while steps[-1][0] != s:
        steps.append((previous[steps[-1][0]], steps[-1][0]))
    return steps[::-1]
