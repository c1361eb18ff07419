import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import pytest

TOKEN = "secret"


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
