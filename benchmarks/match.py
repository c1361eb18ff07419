"""Time and memory of `kg match`, on real places beside a misspelt, relabelled copy of them."""

import json
from pathlib import Path

import polars as pl

from benchmarks.harness import Bench
from kg.store import columns
from kg.store.formats import read, write

COPY = "<https://copy.example/"


def _graphs(bench: Bench, places: pl.DataFrame, size: int) -> tuple[Path, Path, dict[str, str]]:
    chosen = places["s"].unique().sort().sample(size, seed=0, shuffle=True)
    left = places.filter(pl.col("s").is_in(chosen.implode()))
    renamed = {term: f"{COPY}{number:08x}>" for number, term in enumerate(chosen)}
    misspelt = pl.col("o").str.replace(r'^("\w{4})(\w)(\w)', "$1$3$2")
    right = left.with_columns(
        s=pl.col("s").replace(renamed),
        p=COPY + columns.local_name(pl.col("p")) + ">",
        o=pl.when(pl.int_range(pl.len()) % 3 == 0).then(misspelt).otherwise("o").replace(renamed),
    )
    paths = bench.scratch / "left.nt", bench.scratch / "right.nt"
    for quads, path in zip((left, right), paths, strict=True):
        write(quads, path)
    return *paths, renamed


def run(bench: Bench) -> None:
    places = read(bench.data / "linking" / "places.ttl.gz").frame()
    for size in (10_000, 100_000):
        left, right, renamed = _graphs(bench, places, size)
        ours = bench.kg("match", left, right, "--json")
        found = [json.loads(line) for line in ours.stdout.splitlines()]
        right_ones = sum(renamed.get(f"<{row['left']}>") == f"<{row['right']}>" for row in found)
        job = f"Match two graphs of {size:,} places ({right_ones:,} of {len(found):,} suggestions right)"
        bench.row(job, ours, target="under 2 GB", met=(ours.megabytes or 0) < 2000)
