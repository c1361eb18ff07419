"""Quads as requests of a size that an engine takes, and loading them all or not at all."""

import os
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from kg.errors import KgError
from kg.sparql.remote.dialects import Dialect
from kg.sparql.remote.endpoint import Endpoint
from kg.store import columns
from kg.store.columns import POSITIONS
from kg.store.terms import SYSTEM, UNNAMED, Term

type Progress = Callable[[str, int, int], None]

TYPED = pl.col("o").str.contains(r'^".*>$')
"""Whether a quad's object is a literal with a datatype."""

_BYTES_A_REQUEST = 1_500_000
_MOST_MOVED_AT_ONCE = 200_000  # on an engine that limits the size of a transaction


def spelled(dialect: Dialect, quads: pl.DataFrame, *, keep_blank: bool = False) -> pl.DataFrame:
    """A quad frame in the engine's terms."""

    def respelled(column: pl.Series) -> pl.Series:
        old = dialect.unusual(column)
        if not keep_blank or column.name == "g":
            old = pl.concat([old, column.filter(column.str.contains("^(_:|<<)")).unique()])
        return column.replace(old, pl.Series(list(map(dialect.spelled, old)), dtype=pl.String))

    return pl.DataFrame(list(map(respelled, quads))).with_columns(pl.col("g").replace(UNNAMED, dialect.unnamed))


def batches(dialect: Dialect, quads: pl.DataFrame, together: pl.Series | None = None) -> Iterator[pl.DataFrame]:
    """A quad frame in parts, each for one request. Neighbouring rows that agree in `together` are not parted."""
    size = quads.select(pl.sum_horizontal(pl.all().str.len_bytes())).to_series().to_numpy()
    spent = np.cumsum(np.maximum(size, _BYTES_A_REQUEST // dialect.rows_a_request), dtype=np.int64)
    groups = np.arange(quads.height) if together is None else together.rle_id().to_numpy()
    start = 0
    while start < quads.height:
        last = max(
            int(np.searchsorted(spent, (spent[start - 1] if start else 0) + _BYTES_A_REQUEST, "right")) - 1, start
        )
        end = int(np.searchsorted(groups, groups[last], "right"))
        yield quads[start:end]
        start = end


def data(verb: str, quads: pl.DataFrame) -> str:
    """`INSERT DATA` or `DELETE DATA` for quads in the engine's terms."""
    lines = quads.group_by("g", maintain_order=True).agg(pl.concat_str("s", "p", "o", separator=" ").str.join(" .\n"))
    blocks = (f"GRAPH {graph} {{\n{text} .\n}}" if graph else f"{text} ." for graph, text in lines.iter_rows())
    # From a DELETE DATA of several graphs, Virtuoso omits the literals with a language or an unknown datatype.
    between = "\n} ;\nDELETE DATA {\n" if verb == "DELETE" else "\n"
    return f"{verb} DATA {{\n" + between.join(blocks) + "\n}"


def target(graph: Term) -> str:
    return f"GRAPH {graph}" if graph else "DEFAULT"


def load(endpoint: Endpoint, quads: pl.DataFrame, replaced: Term | None, progress: Progress | None = None) -> None:
    """Add quads, after emptying the graph `replaced`.

    What takes several requests is gathered in graphs of its own, and moved into place by the last.
    """
    dialect, together = endpoint.dialect, None
    if not dialect.names_blank_nodes:  # a label then means the same node only within one request
        together = _components(quads)
        quads, together = quads[together.arg_sort()], together.sort()
    quads = spelled(dialect, quads, keep_blank=not dialect.names_blank_nodes)
    opening = [f"DROP SILENT GRAPH {replaced}"] if replaced else []
    parts = list(batches(dialect, quads, together))
    is_risky = parts and replaced and not dialect.updates_soundly  # a refused INSERT would not undo the DROP
    if len(parts) < 2 and not is_risky:
        if operations := [*opening, *(data("INSERT", part) for part in parts)]:
            endpoint.update(" ;\n".join(operations))
        return
    stem = f"staging:{os.urandom(8).hex()}"
    staging = {graph: SYSTEM[f"{stem}:{at}"] for at, graph in enumerate(quads["g"].unique(maintain_order=True))}
    cleaning = [f"DROP SILENT GRAPH {graph}" for graph in staging.values()]
    done = 0
    try:
        for part in parts:
            endpoint.update(data("INSERT", part.with_columns(pl.col("g").replace(staging))))
            done += part.height
            if progress:
                progress("sending", done, quads.height)
        moves = [f"ADD GRAPH {staged} TO {target(graph)}" for graph, staged in staging.items()]
        endpoint.manage([*opening, *moves, *cleaning], large=quads.height > _MOST_MOVED_AT_ONCE)
    except BaseException as error:
        try:
            endpoint.manage(cleaning)
        except KgError:
            if done and isinstance(error, KgError):
                error.args = (f"{error}; drop the graphs named {SYSTEM}{stem}:… that were left there",)
        raise


def exchange(endpoint: Endpoint, removed: pl.DataFrame, added: pl.DataFrame) -> None:
    """Remove some quads and add others. Additions go first, so that a failure on the way loses nothing."""
    dialect = endpoint.dialect
    removed, added = (spelled(dialect, quads.select(POSITIONS)).unique() for quads in (removed, added))
    removed = removed.join(added, on=POSITIONS, how="anti")
    # An engine may hold `1` and `1.0` as one term, so that removing the one takes the other.
    alike = added.filter(TYPED).join(removed.filter(TYPED), on=["s", "p", "g"], how="semi")
    steps = ("INSERT", added), ("DELETE", removed), ("INSERT", alike)
    requests = [data(verb, part) for verb, quads in steps for part in batches(dialect, quads.sort("g"))]
    if requests and added.height + removed.height <= dialect.rows_a_request:
        requests = [" ;\n".join(requests)]
    for done, request in enumerate(requests):
        try:
            endpoint.update(request)
        except KgError as error:
            if done:
                error.args = (f"{error}; part of the update was applied ({done:,} of {len(requests):,} requests)",)
            raise


def _components(quads: pl.DataFrame) -> pl.Series:
    """A number for each quad, shared by those that blank nodes connect."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    nested = pl.when(columns.is_triple(pl.col("o"))).then(pl.col("o").str.extract_all(r"_:\w+"))
    rows = quads.with_row_index("row")
    uses = pl.concat(
        [
            *(rows.filter(columns.is_blank(pl.col(name))).select("row", node=name) for name in "so"),
            rows.select("row", node=nested).drop_nulls().explode("node").drop_nulls(),
        ]
    )
    nodes = uses["node"].rank("dense").to_numpy().astype(np.int64) + quads.height - 1
    size = int(nodes.max(initial=quads.height - 1)) + 1
    links = coo_array((np.ones(len(nodes), np.int8), (uses["row"].to_numpy(), nodes)), shape=(size, size))
    return pl.Series(connected_components(links, directed=False)[1][: quads.height])
