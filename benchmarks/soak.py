"""Sixteen clients read while one writes and one sends runaway queries: for half a minute, or five with --large.

Answers about the university graph must equal those of Oxigraph's server, taken beforehand. The writer moves money
between accounts, so a reader must see the same total each time, and every move acknowledged before it asked.
The server starts its workers one at a time, so on a busy machine only the long run shows whether its memory is level.
"""

import json
import random
import statistics
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, IncompleteRead
from urllib.parse import urlencode

from benchmarks import engines
from benchmarks.harness import TOKEN, Bench, Run
from benchmarks.memory import servers_megabytes
from benchmarks.mixes import Mix
from benchmarks.sparql import Server

_READERS, _RESOURCES, _ACCOUNTS, _OPENING = 16, 300, 50, 1000
_RUNAWAY_SECONDS = 5
_LEVEL = 1.15
_HEADERS = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/x-www-form-urlencoded"}
_MOVE = """DELETE { ?from <urn:balance> ?a . ?to <urn:balance> ?b . <urn:bank> <urn:moves> ?n }
INSERT { ?from <urn:balance> ?less . ?to <urn:balance> ?more . <urn:bank> <urn:moves> ?next }
WHERE { ?from <urn:balance> ?a . ?to <urn:balance> ?b . <urn:bank> <urn:moves> ?n
  BIND(?a - 7 AS ?less) BIND(?b + 7 AS ?more) BIND(?n + 1 AS ?next) }"""
_AUDIT = """SELECT ?moves (SUM(?balance) AS ?total) (COUNT(*) AS ?accounts)
{ <urn:bank> <urn:moves> ?moves . ?account <urn:balance> ?balance %s } GROUP BY ?moves"""
_FOR_OXIGRAPH = "FILTER(RAND() < 2)"  # which the columns do not cover
_RUNAWAYS = (
    "SELECT ?a { ?a a ?b . ?c a ?d . ?e a ?f FILTER(STRLEN(CONCAT(STR(?a), STR(?c), STR(?e))) < 0) }",
    "SELECT * { ?a ?b ?c . ?d ?e ?f } ORDER BY ?c ?f",
    "SELECT * { ?a ?b ?c . ?d ?e ?f }",
    f"SELECT (COUNT(*) AS ?n) {{ {' '.join(f'?a{at} <urn:balance> ?b{at} .' for at in range(8))} {_FOR_OXIGRAPH} }}",
)

Answer = Counter[frozenset[tuple[str, str, str]]]


@dataclass
class _Soak:
    """What the clients share. Each of their methods is one request, and raises if the answer is wrong."""

    server: Server
    lookups: dict[str, Answer]
    heavy: dict[str, Answer]
    moves: int = 0
    times: dict[str, list[float]] = field(default_factory=lambda: {"lookup": [], "heavy": [], "write": [], "stop": []})
    faults: list[str] = field(default_factory=list)
    checked: set[int] = field(default_factory=set)

    def read(self, connection: HTTPConnection, rng: random.Random) -> None:
        if (draw := rng.random()) < 0.2:
            return self._audit(connection, _FOR_OXIGRAPH if draw < 0.02 else "")
        kind, known = ("heavy", self.heavy) if draw > 0.9 else ("lookup", self.lookups)
        query = rng.choice(list(known))
        seconds, body = self.server.ask(connection, query)
        if (seen := hash((query, body))) not in self.checked and _answer(body) != known[query]:
            raise RuntimeError(f"a wrong answer to {query}")
        self.checked.add(seen)
        return self.times[kind].append(seconds)

    def write(self, connection: HTTPConnection, rng: random.Random) -> None:
        source, target = (f"<urn:account:{at}>" for at in rng.sample(range(_ACCOUNTS), 2))
        start = time.perf_counter()
        _update(connection, {"update": _MOVE, "$from": source, "$to": target})
        self.times["write"].append(time.perf_counter() - start)
        self.moves += 1

    def run_away(self, connection: HTTPConnection, _: random.Random) -> None:
        query, start = _RUNAWAYS[len(self.times["stop"]) % len(_RUNAWAYS)], time.perf_counter()
        connection.request("GET", f"/sparql?{urlencode({'query': query, 'timeout': _RUNAWAY_SECONDS})}")
        with closing(connection), suppress(IncompleteRead):
            response = connection.getresponse()
            while response.read(1 << 20):
                pass
            if response.status != 503:
                self.faults.append(f"status {response.status} for {query}")
        self.times["stop"].append(time.perf_counter() - start)

    def repeat(self, request: Callable[[HTTPConnection, random.Random], None], seed: int, until: float) -> None:
        rng = random.Random(seed)
        with closing(self.server.connect()) as connection:
            while time.monotonic() < until:
                try:
                    request(connection, rng)
                except (RuntimeError, ValueError, OSError, HTTPException) as error:
                    self.faults.append(repr(error))
                    connection.close()

    def _audit(self, connection: HTTPConnection, condition: str) -> None:
        least = self.moves
        seconds, body = self.server.ask(connection, _AUDIT % condition)
        (row,) = json.loads(body)["results"]["bindings"]
        moves, total, accounts = (int(row[name]["value"]) for name in ("moves", "total", "accounts"))
        if (total, accounts) != (_ACCOUNTS * _OPENING, _ACCOUNTS) or not least <= moves <= self.moves + 1:
            raise RuntimeError(f"{total} in {accounts} accounts after {moves} moves, of at least {least}")
        self.times["lookup"].append(seconds)


def run(bench: Bench) -> None:
    seconds, file, store = 300 if bench.large else 30, bench.university(1_000_000), bench.scratch / "store"
    with engines.oxigraph(bench.scratch / "oxigraph", file) as oxigraph:
        lookups, heavy = _expected(Server("Oxigraph", oxigraph.query), Mix.named("university"))
    bench.kg("load", file, "--store", store)
    with bench.server("--store", store) as port, ThreadPoolExecutor(_READERS + 2) as threads:
        soak = _Soak(Server("Ontoloom", f"http://127.0.0.1:{port}/sparql"), lookups, heavy)
        accounts = "".join(f"<urn:account:{at}> <urn:balance> {_OPENING} . " for at in range(_ACCOUNTS))
        with closing(soak.server.connect()) as connection:
            _update(connection, {"update": f"INSERT DATA {{ {accounts} <urn:bank> <urn:moves> 0 }}"})
        until, memory = time.monotonic() + seconds, []
        requests = [*[soak.read] * _READERS, soak.write, soak.run_away]
        clients = [threads.submit(soak.repeat, request, seed, until) for seed, request in enumerate(requests)]
        while time.monotonic() < until:
            memory.append(servers_megabytes())
            time.sleep(0.5)
        for client in clients:
            client.result()
    _report(bench, soak, seconds, memory)


def _report(bench: Bench, soak: _Soak, seconds: int, memory: list[float]) -> None:
    print(*(f"  {count} times: {fault[:400]}\n" for fault, count in Counter(soak.faults).most_common(10)), end="")
    times, job = soak.times, f"{_READERS} readers, a writer and a runaway client for {seconds} s on 1M triples"
    counts = (
        f"{len(times['lookup']) + len(times['heavy']):,} reads, {soak.moves:,} writes, {len(times['stop'])} stopped"
    )
    bench.row(job, f"{counts}; {len(soak.faults)} wrong or failed", target="none", met=not soak.faults)
    for kind, name in (("lookup", "a lookup"), ("heavy", "a heavy query"), ("write", "a write")):
        bench.row(f"Meanwhile, {name}", f"median {Run(statistics.median(times[kind]))}, worst {Run(max(times[kind]))}")
    third = len(memory) // 3
    middle, last = statistics.median(memory[third:-third]), statistics.median(memory[-third:])
    shown = f"{middle:,.0f} MB, then {last:,.0f} MB; peak {max(memory):,.0f} MB"
    target = f"within {_LEVEL - 1:.0%}"
    bench.row(
        "The server's memory, median of the middle and last thirds", shown, target=target, met=last <= _LEVEL * middle
    )


def _expected(server: Server, mix: Mix) -> tuple[dict[str, Answer], dict[str, Answer]]:
    with closing(server.connect()) as connection:
        resources = sorted(value for row in _answer(server.ask(connection, mix.resources)[1]) for _, _, value in row)
        chosen = random.Random(0).sample(resources, _RESOURCES)
        lookups = [template.replace("$this", f"<{iri}>") for iri in chosen for template in mix.lookups.values()]
        answers = {query: _answer(server.ask(connection, query)[1]) for query in (*lookups, *mix.heavy.values())}
    return {query: answers[query] for query in lookups}, {query: answers[query] for query in mix.heavy.values()}


def _answer(body: bytes) -> Answer:
    rows = json.loads(body)["results"]["bindings"]
    return Counter(frozenset((name, term["type"], term["value"]) for name, term in row.items()) for row in rows)


def _update(connection: HTTPConnection, fields: dict[str, str]) -> None:
    connection.request("POST", "/sparql", urlencode(fields).encode(), _HEADERS)
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise RuntimeError(f"an update was answered with {response.status}: {body[:300]!r}")
