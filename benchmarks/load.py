"""Durable loads beside pyoxigraph's on-disk bulk load, as whole processes, and exports."""

import shutil
import sys
from pathlib import Path

from benchmarks.harness import KG, Bench, Run, folder_megabytes

NPG_TRIPLES = 1_309_912
MAX_BYTES_A_TRIPLE = 500

_BULK_LOAD = """
import sys, pyoxigraph
store = pyoxigraph.Store(sys.argv[1])
store.bulk_load(path=sys.argv[2])
store.flush()
"""
_QUERY = "SELECT ?class (COUNT(*) AS ?n) { ?s a ?class } GROUP BY ?class"
_FIRST_ANSWER = "import sys, pyoxigraph; list(pyoxigraph.Store.read_only(sys.argv[1]).query(sys.argv[2]))"


def run(bench: Bench) -> None:
    ours = _compare(bench, "Load NPG, N-Triples", bench.npg(), target=3, repeat=3)
    _memory(bench, "NPG", ours, NPG_TRIPLES)
    disk, their_disk = folder_megabytes(bench.scratch / "ours"), folder_megabytes(bench.scratch / "theirs")
    bench.row(
        "Disk for NPG",
        f"{disk:.0f} MB",
        "pyoxigraph",
        f"{their_disk:.0f} MB",
        target="a fifth",
        met=disk * 5 <= their_disk,
    )
    answer = bench.kg("query", _QUERY, "--store", "ours")
    theirs = bench.process(sys.executable, "-c", _FIRST_ANSWER, "theirs", _QUERY)
    bench.row("First answer after that load: instances by class", answer, "pyoxigraph on disk", theirs)
    formats = {"nq": "N-Quads", "ttl": "Turtle", "rdf": "RDF/XML", "jsonld": "JSON-LD"}
    for name, title in formats.items():
        bench.row(f"Export NPG, {title}", bench.kg("export", "--store", "ours", "-o", f"npg.{name}"))
    for name, title in formats.items():
        _compare(bench, f"Load NPG, {title}", bench.scratch / f"npg.{name}", target=3 if name == "nq" else 2)
    bench.row("Load the Human Phenotype Ontology, OBO", _load(bench, bench.data / "linking" / "hp.obo.gz"))
    _scale(bench)


def _scale(bench: Bench) -> None:
    sizes = [10_000, 130_000, 1_300_000, *([13_000_000] if bench.large else [])]
    runs = [
        _compare(
            bench, f"Load {size:,} generated triples", bench.university(size), target=3 if size > 1_000_000 else ""
        )
        for size in sizes
    ]
    _memory(bench, f"{sizes[-1]:,} triples", runs[-1], sizes[-1])
    growth = runs[-1].seconds / runs[-2].seconds
    bench.row("Load time at ten times the size", f"{growth:.1f}x", target="linear (12x at most)", met=growth <= 12)


def _load(bench: Bench, path: Path, repeat: int = 1) -> Run:
    store = bench.scratch / "ours"
    return bench.process(*KG, "load", path, "--store", store, repeat=repeat, before=lambda: shutil.rmtree(store, True))


def _compare(bench: Bench, job: str, path: Path, *, target: float | str, repeat: int = 1) -> Run:
    store = bench.scratch / "theirs"
    ours = _load(bench, path, repeat)
    theirs = bench.process(
        sys.executable, "-c", _BULK_LOAD, store, path, repeat=repeat, before=lambda: shutil.rmtree(store, True)
    )
    bench.row(job, ours, "pyoxigraph on disk", theirs, target=target)
    return ours


def _memory(bench: Bench, name: str, load: Run, triples: int) -> None:
    size = (load.megabytes or 0) * 1e6 / triples
    target = f"under {MAX_BYTES_A_TRIPLE}"
    bench.row(
        f"Peak memory, loading {name}", f"{size:.0f} bytes a triple", target=target, met=size < MAX_BYTES_A_TRIPLE
    )
