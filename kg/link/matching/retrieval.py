"""The filter: each record's few likeliest partners, found through rare shared features and never from all pairs."""

import numpy as np
import polars as pl
from scipy import sparse

from kg.link.matching.vectors import Rows, Vectors

_KEPT = 5
_WORK_PER_RECORD = 150
_LEAST_WORK = 5_000_000
_WORK_AT_ONCE = 2_000_000


def retrieve(vectors: Vectors, sorts: tuple[Rows, Rows]) -> pl.DataFrame:
    """Pairs (left, right) in which either record is among the other's best by dot product.

    Columns are used from the rarest on, until the work would stop being linear in the number of records.
    """
    on_left, on_right = vectors.frequencies()
    cost = on_left.astype(np.int64) * on_right
    order = np.argsort(cost, kind="stable")
    budget = max(_LEAST_WORK, _WORK_PER_RECORD * (len(sorts[0]) + len(sorts[1])))
    used = order[(np.cumsum(cost[order]) <= budget) & (cost[order] > 0)]
    left, right = vectors.left[:, used], vectors.right[:, used]
    forth = _best(left, right, on_right[used], *sorts).rename({"row": "left", "partner": "right"})
    back = _best(right, left, on_left[used], *sorts[::-1]).select(left="partner", right="row")
    return pl.concat([forth, back]).unique()


def _best(
    queries: sparse.csr_array, records: sparse.csr_array, frequencies: Rows, query_sorts: Rows, record_sorts: Rows
) -> pl.DataFrame:
    index = records.T.tocsr()
    work = np.cumsum(queries.sign() @ frequencies)
    starts = np.unique(work // _WORK_AT_ONCE, return_index=True)[1]
    found = [pl.DataFrame(schema={"row": pl.Int32, "partner": pl.Int32})]
    for start, end in zip(starts, [*starts[1:], queries.shape[0]], strict=False):
        hits = (queries[start:end] @ index).tocoo()
        rows = (hits.row + start).astype(np.int32)
        frame = pl.DataFrame({"row": rows, "partner": hits.col.astype(np.int32), "score": hits.data})
        frame = frame.filter(query_sorts[rows] == record_sorts[hits.col])
        best = pl.col("partner").top_k_by(["score", "partner"], _KEPT)
        found.append(frame.group_by("row").agg(best).explode("partner"))
    return pl.concat(found)
