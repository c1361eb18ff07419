import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pytest


class Site(ThreadingHTTPServer):
    """A web server on loopback. `pages` maps a path to a graph that answers SPARQL, or to (status, headers, body)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.pages = {}
        self.requests = []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        self.server.requests.append((self.path, form.get("query", [""])[0]))
        page = self.server.pages.get(self.path, (404, {}, ""))
        if not isinstance(page, tuple):
            answer = page.prepare_query(form["query"][0]).run().serialize("json")
            page = 200, {"Content-Type": "application/sparql-results+json"}, answer
        self.send_response(page[0])
        for name, value in page[1].items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(page[2].encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def site():
    """Starts a `Site` for each call."""
    started = []

    def start():
        started.append(Site())
        threading.Thread(target=started[-1].serve_forever, args=(0.01,), daemon=True).start()
        return started[-1]

    yield start
    for server in started:
        server.shutdown()
        server.server_close()
