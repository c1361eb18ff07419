"""Search, completion, themes and related resources on NPG, and on ten copies of it that share its thesauri."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.harness import Bench, Run
from kg import KnowledgeGraph
from kg.explore.atlas import Atlas
from kg.explore.regions import Preferences
from kg.explore.themes import themes

KARSH = "<http://data.npg.si.edu/person-institution/77585>"
TYPED = ("a", "ab", "abra", "abraham li", "geo wash", "photo", "p")

_MAKER = "crm:P108i_was_produced_by/crm:P14_carried_out_by/rdfs:label"
_DEPICTS, _KIND = "crm:P62_depicts/rdfs:label", "crm:P2_has_type/rdfs:label"
# Each search, with the paths that someone who knew the schema would filter for its three words.
SEARCHES = {
    "karsh hemingway photograph": (_MAKER, _DEPICTS, _KIND),
    "chaliapin necktie painting": (_MAKER, _DEPICTS, _KIND),
    "brady lincoln photograph": (_MAKER, _DEPICTS, _KIND),
    "washington sword engraving": (_DEPICTS, _DEPICTS, "crm:P45_consists_of/skos:prefLabel"),
    "roosevelt eyeglasses print": (_DEPICTS, _DEPICTS, _KIND),
}

_OXIGRAPH = """
import json, statistics, sys, time, pyoxigraph as ox
store = ox.Store()
store.bulk_load(path=sys.argv[1])
store.optimize()
def seconds(query):
    start = time.perf_counter()
    list(store.query(query))
    return time.perf_counter() - start
for queries in json.loads(sys.argv[2]):
    seconds(queries[0])
    print(statistics.median(map(seconds, queries)))
"""
_NETWORKX = """
import os, signal, sys, time, networkx as nx, numpy as np
network = nx.Graph(np.load(sys.argv[1]).tolist())
signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
signal.alarm(int(sys.argv[2]))
start = time.perf_counter()
if len(sys.argv) > 3:
    nx.pagerank(network, personalization={int(sys.argv[3]): 1})
else:
    nx.community.louvain_communities(network, seed=1)
print(time.perf_counter() - start)
"""


def run(bench: Bench) -> None:
    _measure(bench, "NPG", bench.npg(), large=False)
    if bench.large:
        _measure(bench, "NPG x10", _tenfold(bench), large=True)


def _measure(bench: Bench, name: str, source: Path, *, large: bool) -> None:
    store = bench.scratch / name
    bench.kg("load", source, "--store", store)
    commands = {
        "`kg search`, building its indexes": ("search", next(iter(SEARCHES))),
        "`kg search`, indexes cached": ("search", next(iter(SEARCHES))),
        "`kg themes`": ("themes",),
        "`kg related`": ("related", KARSH),
    }
    for job, command in commands.items():
        ours = bench.kg(*command, "--store", store)
        small = None if large else (ours.megabytes or 0) < 2000
        bench.row(f"{name}: {job}, whole process", ours, target="" if large else "under 2 GB", met=small)

    with KnowledgeGraph(store) as graph:
        searches = [bench.clock(partial(graph.search, words)).seconds for words in SEARCHES]
        job = f"{name}: warm three-keyword search, slowest of five"
        bench.row(job, Run(max(searches)), target="under 100 ms", met=max(searches) < 0.1)
        slowest = Run(max(bench.clock(partial(graph.complete, typed)).seconds for typed in TYPED))
        bench.row(f"{name}: completion, slowest of seven", slowest, target="under 20 ms", met=slowest.seconds < 0.02)
        related = bench.clock(partial(graph.related, KARSH))
        if large:
            bench.row(f"{name}: warm related resources", related)
        else:
            _beside_peers(bench, source, graph.atlas(), Run(median(searches)), related)
    shutil.rmtree(store)


def _beside_peers(bench: Bench, source: Path, atlas: Atlas, search: Run, related: Run) -> None:
    queries = [list(map(_scan, SEARCHES)), [_filter_query(words, paths) for words, paths in SEARCHES.items()]]
    timed = bench.process(sys.executable, "-c", _OXIGRAPH, source, json.dumps(queries))
    blind, informed = (Run(float(line)) for line in timed.stdout.split())
    job = "NPG: warm three-keyword search, median of five"
    bench.row(job, search, "FILTER(CONTAINS) over all literals on Oxigraph", blind, target=10)
    bench.row(job, search, "the same filters on just the right property paths", informed)

    edges = bench.scratch / "edges.npy"
    left, right = atlas.links.matrix.nonzero()
    np.save(edges, np.column_stack([left, right])[left < right])
    theirs = _networkx(bench, edges, 300, atlas.id(KARSH))
    bench.row("NPG: warm related resources", related, "networkx personalised PageRank", theirs, target=20)
    ours = bench.clock(lambda: themes(Atlas(atlas.snapshot), Preferences(), limit=20), repeat=1)
    bench.row("NPG: themes, from the link graph", ours, "networkx Louvain", _networkx(bench, edges, 30), target=10)


def _networkx(bench: Bench, edges: Path, seconds: int, *origin: int) -> Run:
    """The time of networkx's job without its loading. It is stopped after `seconds`."""
    done = bench.process(sys.executable, "-c", _NETWORKX, edges, seconds, *origin)
    assert not done.stopped, "networkx did not finish loading"
    return Run(float(done.stdout)) if done.stdout else Run(seconds, stopped=True)


def _scan(words: str) -> str:
    """What someone who does not know the schema must run first. It finds the matches but does not connect them."""
    tests = " || ".join(f'CONTAINS(LCASE(STR(?o)), "{word}")' for word in words.split())
    return f"SELECT * {{ ?s ?p ?o FILTER(isLiteral(?o) && ({tests})) }}"


def _filter_query(words: str, paths: tuple[str, ...]) -> str:
    parts = (
        f'?work {path} ?text{at} . FILTER(CONTAINS(LCASE(STR(?text{at})), "{word}"))'
        for at, (word, path) in enumerate(zip(words.split(), paths, strict=True))
    )
    return (
        "PREFIX crm: <http://www.cidoc-crm.org/cidoc-crm/> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#> "
        f"PREFIX skos: <http://www.w3.org/2004/02/skos/core#> SELECT DISTINCT ?work {{ {' '.join(parts)} }}"
    )


def _tenfold(bench: Bench) -> Path:
    text, path = bench.npg().read_bytes(), bench.scratch / "npg-tenfold.nt"
    with path.open("wb") as out:
        out.write(text)
        for copy in range(1, 10):
            renamed = text
            for folder in (b"/object/", b"/person-institution/", b"/media/", b"/ulan/", b"dbpedia.org/resource/"):
                renamed = renamed.replace(folder, b"%s%d/" % (folder, copy))
            out.write(renamed)
    return path
