import io
import json
import os
import subprocess
import sys
import tarfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import httpx
import pytest

from kg import KnowledgeGraph
from kg.cli.app import run

DATA = Path(os.environ.get("KG_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()
TOKEN = "secret"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def _default_settings(monkeypatch):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("KG_")}
    for name in os.environ.keys() - environment.keys() - {"KG_DATA"}:
        monkeypatch.delenv(name)
    yield
    os.environ.pop("KG_STORE", None)


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip(f"the real data is not in {DATA}; set KG_DATA")
    return DATA


@pytest.fixture(scope="session")
def unpack(data, tmp_path_factory):
    @cache
    def unpacked(name):
        folder = tmp_path_factory.mktemp("data")
        with tarfile.open(data / name) as archive:
            archive.extractall(folder, filter="data")
        return folder

    return unpacked


@dataclass
class Outcome:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.stdout.split("\n") if line]


@pytest.fixture
def cli(tmp_path, monkeypatch, capfd):
    """Runs `kg` in this process, in a temporary working folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, input=None):
        given = input.encode() if isinstance(input, str) else input or b""
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(given)), encoding="utf-8"))
        capfd.readouterr()
        code = run([str(argument) for argument in arguments])
        sys.stdout.flush()
        return Outcome(code, *capfd.readouterr())

    return invoke


@pytest.fixture
def client():
    """Makes an HTTP client, which holds the token, for a graph. One in memory is served read-only."""
    from kg.api.app import create_app
    from starlette.testclient import TestClient

    with ExitStack() as stack:

        def make(knowledge, **options):
            app = create_app(knowledge, "secret", **options)
            return stack.enter_context(TestClient(app, "http://localhost", headers={"Authorization": "Bearer secret"}))

        yield make


@pytest.fixture
def graph():
    """Makes a graph in memory from Turtle or TriG, with `:`, rdf, rdfs, owl, xsd, sh and skos declared."""

    def make(text="", **settings):
        knowledge = KnowledgeGraph(**settings)
        names = ("rdf", "rdfs", "owl", "xsd", "sh", "skos")
        header = "".join(f"@prefix {name}: <{knowledge.prefixes[name]}> . " for name in names)
        knowledge.load(data=f"@prefix : <http://example.org/> . {header}{text}", format="trig")
        return knowledge

    return make


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    public: httpx.Client
    owner: httpx.Client

    def ask(self, query, **parameters):
        return self.public.get("/sparql", params={"query": query, **parameters})

    def update(self, text):
        return self.owner.post("/sparql", data={"update": text})


@pytest.fixture(scope="session")
def serve():
    """Starts a real `kg serve` on a free loopback port."""

    @contextmanager
    def serving(folder, *arguments, **environment):
        command = [sys.executable, "-m", "kg", "serve", "--port", "0", *map(str, arguments)]
        environment = os.environ | {"KG_TOKEN": TOKEN} | environment
        with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True) as process:
            try:
                line = process.stderr.readline()
                assert "Ontoloom is at" in line, line + process.stderr.read()
                url = line.split()[-1].rstrip("/")
                options = {"base_url": url, "timeout": 120, "trust_env": False}
                with httpx.Client(**options) as public, httpx.Client(auth=("", TOKEN), **options) as owner:
                    yield Server(url, process, public, owner)
            finally:
                process.terminate()

    return serving
