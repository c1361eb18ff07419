"""Basic graph patterns, joined on columns in an order chosen from real cardinalities."""

from collections.abc import Iterable
from typing import TypeAlias

import polars as pl

from kg.errors import LimitError
from kg.store.snapshot import Selector, Snapshot
from kg.store.terms import Term

Pattern: TypeAlias = tuple[Term | int, Term | int, Term | int]
"""Subject, predicate and object: each a term, an id, or a variable written `?name`."""


def is_variable(part: object) -> bool:
    return isinstance(part, str) and part.startswith("?")


def variables(pattern: Pattern) -> dict[str, str]:
    """A pattern's variables, by position."""
    return {position: str(part) for position, part in zip("spo", pattern, strict=True) if is_variable(part)}


def bind(triples: pl.DataFrame, pattern: Pattern) -> pl.DataFrame:
    """Triples that have a pattern's constants, as a column for each of its variables."""
    first: dict[str, str] = {}
    for position, name in variables(pattern).items():
        if first.setdefault(name, position) != position:
            triples = triples.filter(pl.col(position) == pl.col(first[name]))
    bound = [triples[position].alias(name) for name, position in first.items()]
    return pl.DataFrame(bound) if bound else pl.DataFrame(height=triples.height)


def solve(
    snapshot: Snapshot, patterns: Iterable[Pattern], seed: pl.DataFrame | None = None, *, max_rows: int | None = None
) -> pl.DataFrame:
    """The solutions in the union of all graphs, as a column of ids for each variable, named with its `?`.

    `seed` holds solutions to extend; its other columns ride along. With no variables, the height says whether the
    patterns hold. A step that would pass `max_rows` raises `LimitError` before it is built.
    """
    waiting = list(patterns)
    names = list(dict.fromkeys(name for pattern in waiting for name in variables(pattern).values()))
    table = pl.DataFrame(height=1) if seed is None else seed
    while waiting and table.height:
        bound = set(table.columns)
        pattern = min(waiting, key=lambda one: _growth(snapshot, one, bound)) if len(waiting) > 1 else waiting[0]
        waiting.remove(pattern)
        table = _extend(snapshot, table, pattern, max_rows)
    if waiting:
        return pl.DataFrame(schema={**dict.fromkeys(names, pl.UInt32), **table.schema})
    return table


def _constants(pattern: Pattern) -> dict[str, Selector]:
    return {position: part for position, part in zip("spo", pattern, strict=True) if not is_variable(part)}


def _growth(snapshot: Snapshot, pattern: Pattern, bound: set[str]) -> float:
    """How many rows one solution is expected to become."""
    constants = _constants(pattern)
    matches = snapshot.pairs(pattern[1]) if constants.keys() == {"p"} else snapshot.match(**constants)
    joined = [position for position, name in variables(pattern).items() if name in bound]
    if not joined or matches.is_empty():
        return matches.height
    if len(joined) + len(constants) == 3:
        return 0.5
    if "s" in constants or "o" in constants:
        return matches.height / matches[joined[0]].n_unique()
    key = ("spread", constants.get("p"))
    return matches.height / max(snapshot.cached((key, at), matches[at].n_unique) for at in joined)


def _extend(snapshot: Snapshot, table: pl.DataFrame, pattern: Pattern, max_rows: int | None) -> pl.DataFrame:
    selectors = _constants(pattern)
    size = snapshot.pairs(pattern[1]).height if "p" in selectors else len(snapshot)
    if table.height * 8 < size:
        selectors |= {at: table[name] for at, name in variables(pattern).items() if name in table.columns}
    triples = snapshot.pairs(pattern[1]) if selectors.keys() == {"p"} and not is_variable(pattern[1]) else None
    matches = bind(snapshot.triples(**selectors) if triples is None else triples, pattern)
    if not matches.width:
        return table if matches.height else table.clear()
    if not table.width:
        return matches
    shared = [name for name in matches.columns if name in table.columns]
    if len(shared) == matches.width:
        return table.join(matches, on=shared, how="semi")
    if max_rows is not None and table.height * matches.height > max_rows:
        _check_size(table, matches, shared, max_rows)
    return table.join(matches, on=shared) if shared else table.join(matches, how="cross")


def _check_size(left: pl.DataFrame, right: pl.DataFrame, shared: list[str], max_rows: int) -> None:
    rows = left.height * right.height
    if shared:
        groups = left.group_by(shared).len().join(right.group_by(shared).len(), on=shared)
        rows = int((groups["len"].cast(pl.UInt64) * groups["len_right"]).sum())
    if rows > max_rows:
        raise LimitError(f"a join would give {rows:,} rows, past the limit of {max_rows:,}")
