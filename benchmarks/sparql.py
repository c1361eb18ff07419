"""SPARQL over HTTP, beside Oxigraph's server and Virtuoso in the same run.

One client asks each server in turn for JSON results. None of them keeps answers. A heavy query's time is the median of
up to five runs after a first; a lookup's is the median over resources that are each asked about once. A first run of
over ten seconds is not repeated. Where Oxigraph is stopped then, those count as its time, which understates the lead.
"""

import json
import random
import shutil
import statistics
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from itertools import batched, product
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from benchmarks import data, engines
from benchmarks.harness import Bench, Run
from benchmarks.mixes import Mix
from benchmarks.mixes.shop import shop
from kg.files import replacing

_RUNS, _LOOKUPS = 5, 600
_TURN = 50  # lookups that one server answers before the other, so that a busy moment slows both
_ACCEPT = "application/sparql-results+json, text/turtle;q=0.9"
_LIMIT = 10  # seconds, at which Oxigraph is stopped and which then count as its time
_PATIENCE = 2.0  # seconds, after which a query is not repeated further


@dataclass(frozen=True)
class Server:
    name: str
    url: str
    default_graph: str | None = None

    def connect(self) -> HTTPConnection:
        return HTTPConnection(urlsplit(self.url).netloc, timeout=900)

    def ask(self, connection: HTTPConnection, query: str) -> tuple[float, bytes]:
        """The seconds until the whole answer had come, and that answer."""
        fields = {"query": query} | ({"default-graph-uri": self.default_graph} if self.default_graph else {})
        target, start = f"{urlsplit(self.url).path}?{urlencode(fields)}", time.perf_counter()
        connection.request("GET", target, headers={"Accept": _ACCEPT})
        response = connection.getresponse()
        body = response.read()
        seconds = time.perf_counter() - start
        if response.status != 200:
            raise RuntimeError(f"{self.name} answered {response.status}: {body[:300]!r}")
        return seconds, body


def run(bench: Bench) -> None:
    compare(bench, "Places", data.places(), Mix.named("places"))
    for size in (1_000_000, 10_000_000) if bench.large else (1_000_000,):
        millions = f"{size // 1_000_000}M"
        compare(bench, f"LUBM-style {millions}", bench.university(size), Mix.named("university"))
        compare(bench, f"BSBM-style {millions}", shop(size), Mix.named("shop"))
        npg = bench.npg() if size == 1_000_000 else _copies(bench.npg(), 8)
        compare(bench, "NPG" if size == 1_000_000 else "NPG, 8 copies", npg, Mix.named("npg"))


def compare(bench: Bench, title: str, file: Path, mix: Mix) -> None:
    with _servers(bench, file) as servers:
        _heavy(bench, title, mix, servers)
        _lookups(bench, title, mix, servers[:2])


@contextmanager
def _servers(bench: Bench, file: Path) -> Iterator[list[Server]]:
    folder = bench.scratch / "servers"
    bench.kg("load", file, "--store", folder / "ontoloom")
    with (
        bench.server("--store", folder / "ontoloom") as port,
        engines.oxigraph(folder / "oxigraph", file, "--timeout-s", str(_LIMIT)) as oxigraph,
        engines.virtuoso(folder / "virtuoso", file, megabytes=4000 if bench.large else 1000) as virtuoso,
    ):
        yield [
            Server("Ontoloom", f"http://127.0.0.1:{port}/sparql"),
            Server("Oxigraph", oxigraph.query),
            Server("Virtuoso", virtuoso.query, engines.VIRTUOSO_GRAPH),
        ]
    shutil.rmtree(folder)


def _heavy(bench: Bench, title: str, mix: Mix, servers: list[Server]) -> None:
    times: list[list[float]] = []
    firsts = []
    for name, query in mix.heavy.items():
        medians, first, sizes = zip(*(_timed(server, query) for server in servers), strict=True)
        if sizes[1] not in (sizes[0], None):
            raise RuntimeError(f"{name}: {sizes[0]} rows, but Oxigraph gives {sizes[1]}")
        shown = ", ".join(f"{server.name} {Run(seconds)}" for server, seconds in zip(servers, medians, strict=True))
        print(f"  {name}: {sizes[0]:,} rows{'' if sizes[2] == sizes[0] else f' (Virtuoso {sizes[2]:,})'}; {shown}")
        times.append(list(medians))
        firsts.append(first)
    ours, oxigraph, virtuoso = (Run(statistics.geometric_mean(column)) for column in zip(*times, strict=True))
    job = f"{title}: {len(times)} heavy queries, geometric mean"
    bench.row(job, ours, "Oxigraph", oxigraph, target=10)
    bench.row(job, ours, "Virtuoso", virtuoso, target=2)
    name, worst = max(zip(mix.heavy, times, strict=True), key=lambda item: item[1][0] / item[1][1])
    bench.row(f"{title}: the least lead ({name})", Run(worst[0]), "Oxigraph", Run(worst[1]), target=1)
    ours, _, virtuoso = (Run(statistics.geometric_mean(column)) for column in zip(*firsts, strict=True))
    bench.row(f"{title}: the first run of each, geometric mean", ours, "Virtuoso", virtuoso)


def _timed(server: Server, query: str) -> tuple[float, float, int | None]:
    """The median time, the first time, and the number of rows unless the server gave up."""
    with closing(server.connect()) as connection:
        server.ask(connection, "ASK { }")
        times: list[float] = []
        try:
            while len(times) <= _RUNS and sum(times[1:]) < _PATIENCE and sum(times) < _LIMIT:
                start = time.perf_counter()
                seconds, body = server.ask(connection, query)
                rows = len(json.loads(body)["results"]["bindings"])
                times.append(seconds)
        except RuntimeError, ValueError, HTTPException:
            if server.name != "Oxigraph" or time.perf_counter() - start < _LIMIT:
                raise
            return _LIMIT, _LIMIT, None
    return statistics.median(times[1:] or times), times[0], rows


def _lookups(bench: Bench, title: str, mix: Mix, servers: list[Server]) -> None:
    with closing(servers[0].connect()) as connection:
        rows = json.loads(servers[0].ask(connection, mix.resources)[1])["results"]["bindings"]
    resources = sorted(f"<{row['this']['value']}>" for row in rows)
    random.Random(0).shuffle(resources)
    for kept_alive, within in ((False, 2), (True, 4)):
        medians = []
        for template in mix.lookups.values():
            queries = [template.replace("$this", resources.pop()) for _ in range(_LOOKUPS)]
            times: dict[Server, list[float]] = {server: [] for server in servers}
            for turn, server in product(batched(queries, _TURN, strict=True), servers):
                times[server] += _lookup_times(server, turn, kept_alive)
            medians.append(list(map(statistics.median, times.values())))
        ours, theirs = (Run(statistics.geometric_mean(column)) for column in zip(*medians, strict=True))
        job = f"{title}: {len(medians)} lookups, {'kept-alive connection' if kept_alive else 'new connections'}"
        met = ours.seconds <= within * theirs.seconds
        bench.row(job, ours, "Oxigraph", theirs, target=f"within {within}x", met=met)


def _lookup_times(server: Server, queries: Iterable[str], kept_alive: bool) -> Iterator[float]:
    with closing(server.connect()) as connection:
        for query in queries:
            yield server.ask(connection, query)[0]
            if not kept_alive:
                connection.close()


def _copies(npg: Path, count: int) -> Path:
    """NPG repeated, each copy's own resources under another host name."""
    path = data.CACHE / f"npg-{count}-hosts.nt"
    if not path.exists():
        text = npg.read_bytes()
        with replacing(path) as draft, draft.open("wb") as out:
            out.writelines(text.replace(b"//data.npg.", b"//data%d.npg." % copy) for copy in range(count))
    return path
