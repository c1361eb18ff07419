"""A large store at work: loading it, the first answer after a restart, heavy queries from four clients, and a write.

The store is a university graph of 2M triples, or 50M with --large. `python -m benchmarks.capacity N` takes any size.
Its N-Triples file needs 180 MB of disk for each million.
"""

import argparse
import json
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

from benchmarks.harness import Bench, Run, folder_megabytes
from benchmarks.memory import servers_megabytes
from benchmarks.mixes import Mix
from benchmarks.sparql import Server

_MEGABYTES, _CLIENTS = 24_000, 4
_FIRST = "SELECT ?p ?o { <http://www.Department0.University0.edu/FullProfessor0> ?p ?o }"


def run(bench: Bench) -> None:
    measure(bench, 50_000_000 if bench.large else 2_000_000)


def measure(bench: Bench, triples: int) -> None:
    store, mix, fits = bench.scratch / "store", Mix.named("university"), f"in {_MEGABYTES // 1000} GB"
    load = bench.kg("load", bench.university(triples), "--store", store)
    size = json.loads(bench.kg("log", "--json", "--store", store).stdout)["added"]
    title = f"{size / 1e6:.1f}M triples"
    job = f"{title}: load, to {folder_megabytes(store):,.0f} MB on disk"
    bench.row(job, load, target=fits, met=(load.megabytes or 0) < _MEGABYTES)
    bench.row(f"{title}: `kg query`, a lookup", bench.kg("query", _FIRST, "--store", store))
    start = time.perf_counter()
    with bench.server("--store", store) as port:
        server = Server("Ontoloom", f"http://127.0.0.1:{port}/sparql")
        if not _rows(server, _FIRST):
            raise RuntimeError("the first answer is empty")
        bench.row(
            f"{title}: from starting the server to its first answer",
            Run(time.perf_counter() - start, servers_megabytes()),
        )
        if (counted := int(_rows(server, "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")[0]["n"]["value"])) != size:
            raise RuntimeError(f"{size} triples were loaded, but {counted} are counted")
        for turn in ("first", "second"):
            times = _heavy(server, mix)
            shown = f"geometric mean {Run(statistics.geometric_mean(times))}, slowest {Run(max(times))}"
            bench.row(f"{title}: {len(times)} heavy queries, {turn} run", shown)
        peak = _peak_under_load(server, mix)
        job = f"{title}: the server's peak memory, with {_CLIENTS} clients asking those"
        bench.row(job, f"{peak:,.0f} MB", target=fits, met=peak < _MEGABYTES)
        written = bench.kg("update", "INSERT DATA { <urn:new> <urn:is> 1 }", "--store", store)
        if len(_rows(server, "SELECT * { <urn:new> ?p ?o }")) != 1:
            raise RuntimeError("the server does not see the write")
        bench.row(f"{title}: `kg update`, one triple", written)


def _rows(server: Server, query: str) -> list[dict[str, dict[str, str]]]:
    with closing(server.connect()) as connection:
        rows: list[dict[str, dict[str, str]]] = json.loads(server.ask(connection, query)[1])["results"]["bindings"]
    return rows


def _heavy(server: Server, mix: Mix) -> list[float]:
    with closing(server.connect()) as connection:
        return [server.ask(connection, query)[0] for query in mix.heavy.values()]


def _peak_under_load(server: Server, mix: Mix) -> float:
    with ThreadPoolExecutor(_CLIENTS) as threads:
        clients, peak = [threads.submit(_heavy, server, mix) for _ in range(3 * _CLIENTS)], servers_megabytes()
        while wait(clients, 0.25).not_done:
            peak = max(peak, servers_megabytes())
        for client in clients:
            client.result()
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.capacity", description=__doc__)
    parser.add_argument("triples", type=float, help="the store's size, such as 50e6")
    triples = int(parser.parse_args().triples)
    with tempfile.TemporaryDirectory(prefix="ontoloom-benchmark-") as scratch:
        measure(Bench(Path(scratch)), triples)


if __name__ == "__main__":
    main()
