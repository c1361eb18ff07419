"""Property paths, and their evaluation on columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import polars as pl

from kg.store.terms import Term

if TYPE_CHECKING:
    from kg.store.snapshot import Snapshot

_DEEP = 32  # past this many rounds, a search from each start beats one join a round


@dataclass(frozen=True, slots=True)
class Inverse:
    path: Path


@dataclass(frozen=True, slots=True)
class Sequence:
    paths: tuple[Path, ...]


@dataclass(frozen=True, slots=True)
class Alternative:
    paths: tuple[Path, ...]


@dataclass(frozen=True, slots=True)
class ZeroOrMore:
    path: Path


@dataclass(frozen=True, slots=True)
class OneOrMore:
    path: Path


@dataclass(frozen=True, slots=True)
class ZeroOrOne:
    path: Path


@dataclass(frozen=True, slots=True)
class Negated:
    """One step forward by any predicate but these. `!(a|^b)` is an alternative of this and its inverse."""

    predicates: tuple[Term, ...]


Path: TypeAlias = Term | Inverse | Sequence | Alternative | ZeroOrMore | OneOrMore | ZeroOrOne | Negated


def inverted(path: Path) -> Path:
    """The same path walked backwards, with the inversion pushed down to single steps."""
    match path:
        case Inverse(inner):
            return inner
        case Sequence(steps):
            return Sequence(tuple(inverted(step) for step in reversed(steps)))
        case Alternative(branches):
            return Alternative(tuple(map(inverted, branches)))
        case ZeroOrMore(inner) | OneOrMore(inner) | ZeroOrOne(inner):
            return type(path)(inverted(inner))
    return Inverse(path)


def predicates(path: Path) -> set[Term]:
    """The predicates that a path names."""
    match path:
        case str():
            return {path}
        case Negated(excluded):
            return set(excluded)
        case Sequence(parts) | Alternative(parts):
            return set().union(*map(predicates, parts))
    return predicates(path.path)


def evaluate(snapshot: Snapshot, path: Path, start: pl.Series | None = None, *, distinct: bool = True) -> pl.DataFrame:
    """The ids s, o that a path connects in the union of all graphs, from the `start` ids or from anywhere.

    A start need not be in the graph to match a path of length zero. Without `distinct`, sequences and alternatives
    repeat a pair once for each route, as in SPARQL.
    """
    match path:
        case str():
            return snapshot.pairs(path) if start is None else snapshot.triples(start, path).drop("p")
        case Inverse(str() as predicate):
            found = snapshot.pairs(predicate) if start is None else snapshot.triples(None, predicate, start)
            return found.select(s="o", o="s")
        case Negated(excluded):
            found = _except(snapshot, snapshot.triples(s=start), excluded).select("s", "o")
        case Inverse(Negated(excluded)):
            found = _except(snapshot, snapshot.triples(o=start), excluded).select(s="o", o="s")
        case Inverse(inner):
            return evaluate(snapshot, inverted(inner), start, distinct=distinct)
        case Alternative(branches):
            found = pl.concat(evaluate(snapshot, branch, start, distinct=distinct) for branch in branches)
        case Sequence(steps):
            found = evaluate(snapshot, steps[0], start, distinct=distinct)
            for step in steps[1:]:
                found = _then(found, evaluate(snapshot, step, found["o"], distinct=distinct))
                found = found.unique() if distinct else found
            return found
        case OneOrMore(inner):
            return _closure(snapshot, inner, start)
        case ZeroOrMore(inner) | ZeroOrOne(inner):
            further = (_closure if isinstance(path, ZeroOrMore) else evaluate)(snapshot, inner, start)
            here = nodes(snapshot) if start is None else start.drop_nulls().cast(pl.UInt32)
            return pl.concat([pl.DataFrame({"s": here, "o": here}), further]).unique()
    return found.unique() if distinct else found


def nodes(snapshot: Snapshot) -> pl.Series:
    """The ids that are a subject or an object."""
    return snapshot.cached("nodes", lambda: pl.concat([snapshot.quads()["s"], snapshot.quads()["o"]]).unique())


def _except(snapshot: Snapshot, triples: pl.DataFrame, excluded: tuple[Term, ...]) -> pl.DataFrame:
    return triples.filter(~pl.col("p").is_in(snapshot.terms.ids(excluded).drop_nulls().to_list()))


def _then(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    return first.join(second.select(o="s", end="o"), on="o").select("s", o="end")


def _closure(snapshot: Snapshot, step: Path, start: pl.Series | None) -> pl.DataFrame:
    seen = frontier = evaluate(snapshot, step, start)
    for _ in range(_DEEP):
        if frontier.is_empty():
            return seen
        frontier = _then(frontier, evaluate(snapshot, step, frontier["o"])).unique()
        frontier = frontier.join(seen, on=["s", "o"], how="anti")
        seen = pl.concat([seen, frontier])
    return pl.concat([seen, _then(frontier, _reachable(evaluate(snapshot, step), frontier))]).unique()


def _reachable(edges: pl.DataFrame, frontier: pl.DataFrame) -> pl.DataFrame:
    """What each end of the frontier reaches, itself included, by one search from each."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    origins = frontier["o"].unique().to_numpy()
    sources, targets = edges["s"].to_numpy(), edges["o"].to_numpy()
    ids = np.unique(np.concatenate([sources, targets, origins]))
    places = ids.searchsorted(sources).astype(np.int32), ids.searchsorted(targets).astype(np.int32)
    matrix = csr_array((np.ones(edges.height), places), shape=(len(ids), len(ids)))
    reached = [ids[breadth_first_order(matrix, at, return_predecessors=False)] for at in ids.searchsorted(origins)]
    return pl.DataFrame(
        {"s": np.repeat(origins, [len(found) for found in reached]), "o": np.concatenate([origins[:0], *reached])}
    )
