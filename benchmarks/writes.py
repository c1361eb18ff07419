"""A small write over HTTP, then reading it back, on stores of different sizes."""

import http.client
import itertools
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.harness import TOKEN, Bench, Run

_HEADERS = {
    "Authorization": f"Bearer {TOKEN}",
    "Content-Type": "application/x-www-form-urlencoded",
    "Accept": "text/csv",
}


def _write_and_read(bench: Bench, source: Path) -> Run:
    """The mean of 200, so that the occasional checkpoint counts."""
    store = bench.scratch / source.stem
    bench.kg("load", source, "--store", store)
    numbers = itertools.count()
    with bench.server("--store", store) as port:
        connection = http.client.HTTPConnection("127.0.0.1", port)

        def post(**fields: str) -> bytes:
            connection.request("POST", "/sparql", urlencode(fields).encode(), _HEADERS)
            return connection.getresponse().read()

        def once() -> None:
            subject = f"<urn:written:{next(numbers)}>"
            post(update=f"INSERT DATA {{ {subject} rdfs:comment {', '.join(map(str, range(10)))} }}")
            answer = post(query=f"SELECT ?o {{ {subject} ?p ?o }}")
            assert len(answer.split()) == 11, answer

        once()
        return Run(bench.clock(lambda: [once() for _ in range(200)], repeat=1).seconds / 200)


def run(bench: Bench) -> None:
    job = "Write ten triples and read them back over HTTP"
    small = _write_and_read(bench, bench.university(10_000))
    bench.row(f"{job}, 10k store", small)
    larger = {"NPG": bench.npg()} | ({"13M store": bench.university(13_000_000)} if bench.large else {})
    for name, source in larger.items():
        large = _write_and_read(bench, source)
        bench.row(f"{job}, {name}", large, target="within 3x of the 10k store", met=large.seconds <= 3 * small.seconds)
