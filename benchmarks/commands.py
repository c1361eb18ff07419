"""Every kind of command, through the command line, the library and HTTP, on a small and a large input.

Each way has a store of its own and runs the jobs once, in order, so a job pays for any cache that it is first to need.
"""

import gzip
import json
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import polars as pl

from benchmarks.harness import TOKEN, Bench, Run
from kg import KnowledgeGraph

MUSIC, PLACE = "http://stardog.com/tutorial/", "https://sws.geonames.org/"
CLASSES = "SELECT ?class (COUNT(*) AS ?n) { ?s a ?class } GROUP BY ?class ORDER BY DESC(?n)"
INSERT = "INSERT DATA { <urn:example:a> <urn:example:b> 1 }"


@dataclass(frozen=True)
class Inputs:
    graph: Path
    start: str
    end: str
    words: str
    ontology: Path
    documents: int
    rows: int


@dataclass(frozen=True)
class Job:
    """One job three ways. `request` is the method and path, then httpx's keywords."""

    name: str
    arguments: tuple[object, ...]
    call: Callable[[KnowledgeGraph], object]
    request: tuple[str, dict[str, Any]] | None = None


def _get(path: str, **parameters: object) -> tuple[str, dict[str, Any]]:
    return f"GET {path}", {"params": parameters}


def _post(path: str, **body: object) -> tuple[str, dict[str, Any]]:
    return f"POST {path}", {"json": body}


def _upload(path: str, file: Path, **parameters: object) -> tuple[str, dict[str, Any]]:
    return f"POST {path}", {"files": {"file": (file.name, file.read_bytes())}, "params": parameters}


def _store_jobs(bench: Bench, given: Inputs) -> Iterator[Job]:
    start, end, out = given.start, given.end, bench.scratch / "out.nt"
    point = f"SELECT * {{ <{start}> ?p ?o }}"
    yield Job("load", (given.graph,), lambda kg: kg.load(given.graph), _upload("/api/load", given.graph))
    yield Job("query, one resource", (point,), lambda kg: list(kg.query(point)), _get("/sparql", query=point))
    yield Job("query, grouped", (CLASSES,), lambda kg: list(kg.query(CLASSES)), _get("/sparql", query=CLASSES))
    yield Job("update", (INSERT,), lambda kg: kg.update(INSERT), _post("/api/update", update=INSERT))
    yield Job("log", (), lambda kg: kg.log(), _get("/api/log"))
    yield Job("revert", (2,), lambda kg: kg.revert(2), _post("/api/revert", revision=2))
    yield Job("export", ("-o", out), lambda kg: kg.export(out), _get("/api/export", format="nt"))
    backup = bench.scratch / "out.backup"
    yield Job("backup", (backup,), lambda kg: kg.backup(backup), _get("/api/backup"))
    yield Job("profile", (), lambda kg: kg.profile(), _get("/api/profile"))
    yield Job("describe", (start,), lambda kg: kg.describe(start), _get("/api/describe", iri=start))
    yield Job("search", (given.words,), lambda kg: kg.search(given.words), _get("/api/search", words=given.words))
    yield Job("related", (start,), lambda kg: kg.related(start), _get("/api/related", iri=start))
    yield Job("connect", (start, end), lambda kg: kg.connect(start, end), _get("/api/connect", start=start, end=end))
    yield Job("themes", (), lambda kg: kg.themes(), _get("/api/themes"))
    yield Job("shapes infer", (), lambda kg: kg.shapes_infer(), _get("/api/shapes/infer"))
    shapes = bench.scratch / "shapes.ttl"
    shapes.write_text(bench.kg("shapes", "infer", "--data", given.graph).stdout)
    asked = {"shapes": shapes.read_text()}
    yield Job("validate", ("--shapes", shapes), lambda kg: kg.validate(shapes), _post("/api/validate", **asked))
    yield Job("guard on", ("--shapes", shapes), lambda kg: kg.guard_on(shapes), _post("/api/guard", **asked))
    yield Job("guard off", (), lambda kg: kg.guard_off(), _post("/api/guard", on=False))
    yield _text_job(bench, "link", "linking/tr-news.jsonl.gz", given)
    yield Job("reason", (), lambda kg: kg.reason(), _post("/api/reason"))
    yield Job("check", (), lambda kg: kg.check(), _get("/api/check"))
    yield Job(
        "purge",
        ("--about", end, "--yes"),
        lambda kg: kg.purge(about=end),
        _post("/api/purge", about=end, dry_run=False),
    )
    table, base = bench.scratch / "days.csv", "http://example.org/"
    days = pl.read_csv(bench.data / "weather/nws-actuals.csv")
    days.sample(given.rows, with_replacement=True, seed=0).with_row_index("id").write_csv(table)
    yield Job(
        "map", (table, "--base", base), lambda kg: kg.map(table, base=base), _upload("/api/map", table, base=base)
    )


def _text_job(bench: Bench, name: str, corpus: str, given: Inputs) -> Job:
    lines = gzip.decompress((bench.data / corpus).read_bytes()).splitlines()
    texts = [json.loads(line)["text"] for line in lines[: given.documents]]
    return _job_on_texts(bench, name, texts)


def _job_on_texts(bench: Bench, name: str, texts: list[str]) -> Job:
    documents = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    file = bench.scratch / f"{name}.jsonl"
    file.write_text("".join(json.dumps(document) + "\n" for document in documents))
    method, path = name.replace(" ", "_"), "/api/" + name.replace(" ", "/")
    return Job(name, (file,), lambda kg: getattr(kg, method)(file), _post(path, documents=documents))


def _text_jobs(bench: Bench, given: Inputs) -> Iterator[Job]:
    yield _text_job(bench, "negation", "ultrasound/radiology.jsonl.gz", given)
    yield _text_job(bench, "ultrasound", "ultrasound/radiology.jsonl.gz", given)
    yield _text_job(bench, "weather extract", "weather/nws-forecasts.jsonl.gz", given)
    yield _text_job(bench, "onto terms", "ultrasound/radiology.jsonl.gz", given)
    stories = (bench.unpack("requirements/user-stories.tar.gz") / "g10_scrum_alliance.jsonl").read_text().splitlines()
    yield _job_on_texts(bench, "requirements", [json.loads(line)["text"] for line in stories[: given.documents]])


def _ontology_jobs(bench: Bench, given: Inputs) -> Iterator[Job]:
    file, words = Path(shutil.copy(given.ontology, bench.scratch)), ["disease", "syndrome"]
    terms, text, site = bench.scratch / "terms.txt", file.read_text(), bench.scratch / "site"
    terms.write_text("\n".join(words))
    yield Job("onto add", (file,), lambda kg: kg.onto_add(file), _upload("/api/onto/add", file))
    yield Job("onto quality", (), lambda kg: kg.onto_quality(), _get("/api/onto/quality"))
    yield Job(
        "onto recommend", (terms,), lambda kg: kg.onto_recommend(terms), _post("/api/onto/recommend", terms=words)
    )
    yield Job(
        "onto extract",
        ("disease",),
        lambda kg: kg.onto_extract(["disease"]),
        _post("/api/onto/extract", terms=["disease"]),
    )
    yield Job("onto lint", (file,), lambda kg: kg.onto_lint(file), _post("/api/onto/lint", text=text))
    yield Job(
        "onto diff", (file, file), lambda kg: kg.onto_diff(file, file), _post("/api/onto/diff", old=text, new=text)
    )
    yield Job("onto docs", (file, "-o", site), lambda kg: kg.onto_docs(file, out=site))


def _three_ways(bench: Bench, jobs: list[Job], store: Path) -> Iterator[tuple[str, str]]:
    """Each job's name and its times."""
    stores = [store / way for way in ("command", "library", "http")]
    with (
        KnowledgeGraph(stores[1]) as graph,
        bench.server("--store", stores[2], "--timeout", 300) as port,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", auth=("", TOKEN), timeout=300) as client,
    ):

        def send(line: str, options: dict[str, Any]) -> None:
            answer = client.request(*line.split(), **options)
            assert answer.is_success, f"{line}: {answer.text[:300]}"

        for job in jobs:
            verb = job.name.partition(",")[0].split()
            times = [Run(bench.kg("--store", stores[0], *verb, *job.arguments, exits=(0, 1)).seconds)]
            times.append(bench.clock(lambda job=job: job.call(graph), repeat=1))
            if job.request:
                times.append(bench.clock(lambda job=job: send(*job.request), repeat=1))
            yield job.name, " / ".join(map(str, times))


def run(bench: Bench) -> None:
    ontologies = bench.unpack("ontologies/obo-27.tar.gz"), bench.unpack("ontologies/doid.tar.gz")
    music, places = bench.data / "graphs/music.ttl.gz", bench.data / "linking/places.ttl.gz"
    sizes = {
        "small": Inputs(
            music, f"{MUSIC}David_Bowie", f"{MUSIC}Brian_Eno", "bowie eno", ontologies[0] / "ogms.owl", 1, 100
        ),
        "large": Inputs(
            places,
            f"{PLACE}2988507/",
            f"{PLACE}2996944/",
            "paris lyon",
            ontologies[1] / "doid-full-2016-03-04.obo",
            100,
            100_000,
        ),
    }
    bench.row("`kg --help`", bench.kg("--help", repeat=5))
    found: dict[str, list[str]] = {}
    for size, given in sizes.items():
        for group in (_store_jobs, _text_jobs, _ontology_jobs):
            for name, times in _three_ways(bench, list(group(bench, given)), bench.scratch / size / group.__name__):
                found.setdefault(name, []).append(f"{size}: {times}")
    for name, times in found.items():
        verb, comma, remark = name.partition(",")
        bench.row(f"`kg {verb}`{comma}{remark}", "<br>".join(times))
