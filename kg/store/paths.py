"""Property paths, and their evaluation on columns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from kg.errors import LimitError
from kg.store import quads as sets
from kg.store.quads import Ids
from kg.store.relations import Direction, relation
from kg.store.tables import PIECE, Keys, Lookup, expansions, packed, unpacked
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


type Path = Term | Inverse | Sequence | Alternative | ZeroOrMore | OneOrMore | ZeroOrOne | Negated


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


def evaluate(
    snapshot: Snapshot,
    path: Path,
    start: pl.Series | None = None,
    *,
    distinct: bool = True,
    max_rows: int | None = None,
) -> pl.DataFrame:
    """The ids s, o that a path connects in the union of all graphs, from the `start` ids or from anywhere.

    A start need not be in the graph to match a path of length zero. Without `distinct`, sequences and alternatives
    repeat a pair once for each route, as in SPARQL. Passing `max_rows` on the way raises `LimitError`.
    """
    walk = partial(evaluate, snapshot, distinct=distinct, max_rows=max_rows)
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
            return walk(inverted(inner), start)
        case Alternative(branches):
            found = pl.concat(walk(branch, start) for branch in branches)
        case Sequence(steps):
            pairs = _pairs(walk(steps[0], start))
            for step in steps[1:]:
                edges = _direction(walk(step, pl.Series(unpacked(pairs)[1])))
                pairs = _then(pairs, edges, max_rows, distinct=distinct)
            return _frame(pairs)
        case _:
            return _frame(repeated(snapshot, path, None if start is None else _ids(start), max_rows))
    return _frame(sets.distinct(_pairs(found))) if distinct else found


def repeated(snapshot: Snapshot, path: Path, origins: Ids | None, max_rows: int | None) -> Keys:
    """`evaluate` for a path under `*`, `+` or `?`, as sorted and packed pairs."""
    assert isinstance(path, ZeroOrMore | OneOrMore | ZeroOrOne)
    if isinstance(path, ZeroOrOne):
        further = _pairs(
            evaluate(snapshot, path.path, None if origins is None else pl.Series(origins), max_rows=max_rows)
        )
    else:
        further = _closure(snapshot, path.path, origins, max_rows)
    if isinstance(path, OneOrMore):
        return further
    here = _ids(nodes(snapshot)) if origins is None else origins
    return sets.distinct(np.concatenate([packed(here, here), further]))


def nodes(snapshot: Snapshot) -> pl.Series:
    """The ids that are a subject or an object."""

    def find() -> pl.Series:
        is_node = np.zeros(len(snapshot.terms), bool)
        for position in "so":
            is_node[snapshot.quads()[position].to_numpy()] = True
        return pl.Series("s", is_node.nonzero()[0].astype(np.uint32))

    return snapshot.cached("nodes", find)


def _except(snapshot: Snapshot, triples: pl.DataFrame, excluded: tuple[Term, ...]) -> pl.DataFrame:
    return triples.filter(~pl.col("p").is_in(snapshot.terms.ids(excluded).drop_nulls().to_list()))


# On the way, a pair of ids is packed into one number.


def _ids(column: pl.Series) -> Ids:
    return (column.drop_nulls() if column.has_nulls() else column).to_numpy().astype(np.uint32, copy=False)


def _pairs(frame: pl.DataFrame) -> Keys:
    return packed(frame["s"].to_numpy(), frame["o"].to_numpy())


def _frame(pairs: Keys) -> pl.DataFrame:
    return pl.DataFrame([pl.Series(name, ids) for name, ids in zip("so", unpacked(pairs), strict=True)])


def _direction(frame: pl.DataFrame) -> Direction:
    return Direction(*unpacked(np.sort(_pairs(frame))))


def _check(rows: int, max_rows: int | None) -> None:
    if max_rows is not None and rows > max_rows:
        raise LimitError(f"a path would give more than the limit of {max_rows:,} rows")


def _then(pairs: Keys, edges: Direction, max_rows: int | None, *, distinct: bool = True) -> Keys:
    """Each pair taken one step further."""
    origins, ends = unpacked(pairs)
    pieces, size = [pairs[:0]], 0
    for rows, at in expansions(*edges.ranges(ends), PIECE):
        further = packed(origins.take(rows), edges.values.take(at))
        pieces.append(sets.distinct(further) if distinct else further)
        _check(size := size + len(pieces[-1]), max_rows)
    return sets.distinct(np.concatenate(pieces)) if distinct else np.concatenate(pieces)


def _links(snapshot: Snapshot, step: Path) -> list[Direction] | None:
    """The stored pairs of each branch of a step that is one link long and names its predicates."""
    if isinstance(step, Alternative):
        branches = [_links(snapshot, branch) for branch in step.paths]
        return None if None in branches else [one for branch in branches for one in branch or ()]
    if not isinstance(predicate := step.path if isinstance(step, Inverse) else step, str):
        return None
    links = relation(snapshot, snapshot.terms.id(predicate) or len(snapshot.terms))
    return [links.backward if isinstance(step, Inverse) else links.forward]


def _edges(snapshot: Snapshot, step: Path, origins: Ids | None, max_rows: int | None) -> Direction:
    """The single steps from some nodes at least."""
    if not isinstance(step, Alternative) and (links := _links(snapshot, step)):
        return links[0]
    return _direction(evaluate(snapshot, step, None if origins is None else pl.Series(origins), max_rows=max_rows))


def _few_reached(links: list[Direction], origin: int) -> Ids | None:
    """What one node reaches, if that is little. A round on columns costs as much as twenty nodes do here."""
    seen: set[int] = set()
    pending = [origin]
    while pending:
        node = pending.pop()
        for found in (direction.of(node) for direction in links):
            if len(seen) + len(found) > sets.FEW:
                return None
            pending += (new := set(found.tolist()) - seen)
            seen |= new
    return np.array(sorted(seen), np.uint32)


def _closure(snapshot: Snapshot, step: Path, origins: Ids | None, max_rows: int | None) -> Keys:
    if origins is not None and len(origins) == 1:
        links = _links(snapshot, step)
        if links and (reached := _few_reached(links, int(origins[0]))) is not None:
            _check(len(reached), max_rows)
            return packed(origins.repeat(len(reached)), reached)
    edges = _edges(snapshot, step, origins, max_rows)
    pairs = packed(edges.keys, edges.values) if origins is None else _then(packed(origins, origins), edges, max_rows)
    seen = frontier = pairs
    for _ in range(_DEEP):
        if not len(frontier):
            return seen
        edges = edges if origins is None else _edges(snapshot, step, unpacked(frontier)[1], max_rows)
        frontier = _then(frontier, edges, max_rows)
        frontier = frontier[~Lookup(seen).holds(frontier)]
        seen = np.sort(np.concatenate([seen, frontier]))
        _check(len(seen), max_rows)
    reach = _reachable(_edges(snapshot, step, None, max_rows), sets.distinct(unpacked(frontier)[1]), max_rows)
    return sets.distinct(np.concatenate([seen, _then(frontier, reach, max_rows)]))


def _reachable(edges: Direction, origins: Ids, max_rows: int | None) -> Direction:
    """What each origin reaches, itself included, by one search from each."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    ids = sets.distinct(np.concatenate([edges.keys, edges.values, origins]))
    places = ids.searchsorted(edges.keys).astype(np.int32), ids.searchsorted(edges.values).astype(np.int32)
    matrix = csr_array((np.ones(len(edges.keys)), places), shape=(len(ids), len(ids)))
    reached, size = [], 0
    for at in ids.searchsorted(origins):
        reached.append(ids[breadth_first_order(matrix, at, return_predecessors=False)])
        _check(size := size + len(reached[-1]), max_rows)
    return Direction(np.repeat(origins, [len(found) for found in reached]), np.concatenate([origins[:0], *reached]))
