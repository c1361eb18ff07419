"""Following a step one or more times, where only a query can take the step."""

from collections.abc import Callable, Iterator

import polars as pl

from kg.errors import LimitError
from kg.sparql import tree
from kg.store import paths
from kg.store.snapshot import Snapshot
from kg.store.terms import SYSTEM, UNNAMED

type Solve = Callable[[tree.Query], pl.DataFrame]
"""Gives the solutions of a SELECT query, as terms."""

MOST_PAIRS = 1_000_000


def repetitions(s: tree.Term, step: paths.Path, o: tree.Term, solve: Solve, fresh: Iterator[str]) -> tree.Group:
    """The solutions of `s step+ o`, listed. From a constant end, only what it reaches is looked at."""
    if tree.variables(s) and not tree.variables(o):
        return repetitions(o, paths.Inverse(step), s, solve, fresh)
    start, end = next(fresh), next(fresh)
    link = tree.Triple(start, step, end)

    def ask(projection: tuple[str, ...], *parts: tree.Pattern) -> pl.DataFrame:
        found = solve(tree.Query("SELECT", tree.Group((*parts, link)), projection, True, limit=MOST_PAIRS + 1))
        _check(found.height)
        return found

    if tree.variables(s):
        pairs = _closed(ask((start, end)))
    else:
        reached: set[str] = set()
        frontier = {str(s)}
        while frontier:
            starts = tree.Values((start,), tuple((term,) for term in sorted(frontier)))
            frontier = set(ask((end,), starts).to_series()) - reached
            reached |= frontier
            _check(len(reached))
        pairs = [(str(s), term) for term in sorted(reached)]
    if s == o or not tree.variables(o):
        ends = [last for first, last in pairs if last == (first if s == o else o)]
        names = tuple(tree.variables(o))
        return tree.Group((tree.Values(names, tuple((term,) * len(names) for term in ends)),))
    if tree.variables(s):
        return tree.Group((tree.Values((str(s), str(o)), tuple(pairs)),))
    return tree.Group((tree.Values((str(o),), tuple(pair[1:] for pair in pairs)),))


def _closed(steps: pl.DataFrame) -> list[tuple[str, str]]:
    """The transitive closure of some pairs of terms."""
    graph = Snapshot.of(steps.select(s=pl.nth(0), p=pl.lit(SYSTEM.step), o=pl.nth(1), g=pl.lit(UNNAMED)))
    return graph.decode(paths.evaluate(graph, paths.OneOrMore(SYSTEM.step), max_rows=MOST_PAIRS)).rows()


def _check(pairs: int) -> None:
    if pairs > MOST_PAIRS:
        raise LimitError(
            f"a repeated sequence that holds a pattern has more than {MOST_PAIRS:,} matches; "
            "give one end of the path as an IRI, or make the pattern a rule"
        )
