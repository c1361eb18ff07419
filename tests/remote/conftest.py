import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

from benchmarks import engines
from kg import KnowledgeGraph

ROW_CAP = 50
VIRTUOSO_USER = """
DB.DBA.USER_CREATE('writer', 'pa55/w0rd'); GRANT SPARQL_UPDATE TO "writer";
DB.DBA.RDF_DEFAULT_USER_PERMS_SET('writer', 7);
"""


@dataclass
class Engine:
    name: str
    url: str


@pytest.fixture(scope="session")
def started(tmp_path_factory, serve):
    """Starts each engine once, when a test first asks for it."""
    running = {}

    @contextmanager
    def start(name, folder):
        if name == "ontoloom":
            with serve(folder) as server:
                yield server.url.replace("//", "//me:secret@") + "/sparql"
            return
        if not engines.program({"virtuoso": "virtuoso-t"}.get(name, name)):
            pytest.skip(f"{name} is not installed")
        options = {"sparql": {"ResultSetMaxRows": ROW_CAP}, "sql": VIRTUOSO_USER} if name == "virtuoso" else {}
        with getattr(engines, name)(folder, **options) as endpoint:
            yield endpoint.query

    with ExitStack() as stack:

        def emptied(name):
            if name not in running:
                running[name] = stack.enter_context(start(name, tmp_path_factory.mktemp(name)))
            KnowledgeGraph(endpoint=running[name]).update("DROP ALL")
            return Engine(name, running[name])

        yield emptied


@pytest.fixture(params=["virtuoso", "oxigraph", "ontoloom"])
def engine(request, started):
    """Each back end in turn, empty."""
    return started(request.param)


@pytest.fixture
def remote(engine):
    graph = KnowledgeGraph(endpoint=engine.url)
    graph.prefix("", "http://example.org/")
    return graph


@dataclass
class Exchange:
    text: str
    is_update: bool
    headers: dict
    status: int = 200
    body: bytes = b""
    reply_headers: dict = field(default_factory=dict)


@pytest.fixture
def relay():
    """Makes a loopback relay to an engine. `change(exchange, forward)` sees each request."""

    def make(url, change=lambda exchange, forward: forward()):
        parts, log = urlsplit(url), []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                is_update = "update" in self.headers["content-type"]
                text = body.decode() if is_update else parse_qs(body.decode())["query"][0]
                exchange = Exchange(text, is_update, dict(self.headers))
                log.append(exchange)

                def forward():
                    headers = {name: self.headers[name] for name in ("content-type", "accept") if name in self.headers}
                    answer = client.post(f"{parts.scheme}://{parts.netloc}{self.path}", content=body, headers=headers)
                    kept = ("content-type", "server", "x-sparql-maxrows", "x-sql-state", "x-sql-message")
                    exchange.status, exchange.body = answer.status_code, answer.content
                    exchange.reply_headers = {name: answer.headers[name] for name in kept if name in answer.headers}

                change(exchange, forward)
                self.send_response_only(exchange.status)
                for name, value in {"content-length": len(exchange.body), **exchange.reply_headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(exchange.body)

        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}{parts.path}", log

    with ExitStack() as stack:
        client = stack.enter_context(httpx.Client(trust_env=False, timeout=120))
        yield make


@pytest.fixture
def canonical():
    """Gives a graph's quads with blank nodes labelled by their structure."""
    import pyoxigraph as ox

    def lines(text, format=ox.RdfFormat.N_QUADS):
        dataset = ox.Dataset(ox.parse(text, format))
        dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
        return sorted(map(str, dataset))

    return lines
