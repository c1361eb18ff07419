"""Other SPARQL servers, each started on loopback in a folder of its own and stopped afterwards."""

import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

VIRTUOSO_GRAPH = "urn:example:loaded"
"""Where Virtuoso, which has no unnamed graph, holds the file that it was started with."""

_STARTING = 120  # seconds


@dataclass(frozen=True)
class Endpoint:
    """A running server's addresses for queries, updates and the Graph Store Protocol."""

    query: str
    update: str
    store: str
    pid: int


def program(name: str) -> str | None:
    """The path of `oxigraph` (from PyPI) or `virtuoso-t` (from Debian's virtuoso-opensource-7-bin), if installed."""
    packaged = (file for package in distributions(name=name) for file in package.files or () if file.stem == name)
    return next((str(Path(file.locate()).resolve()) for file in packaged), None) or shutil.which(name)


@contextmanager
def oxigraph(folder: Path, data: Path | None = None, *options: str) -> Iterator[Endpoint]:
    """Oxigraph's server on a store in `folder`, after loading `data`. `options` go to `oxigraph serve`."""
    command, (port,) = _required("oxigraph"), _free_ports(1)
    folder.mkdir(parents=True, exist_ok=True)
    location = "--location", str(folder / "store")
    if data:
        subprocess.run([command, "load", *location, "--file", data], check=True, capture_output=True)
        subprocess.run([command, "optimize", *location], check=True, capture_output=True)
    with _running([command, "serve", *location, "--bind", f"127.0.0.1:{port}", *options], folder, port) as pid:
        url = f"http://127.0.0.1:{port}"
        yield Endpoint(f"{url}/query", f"{url}/update", f"{url}/store", pid)


@contextmanager
def virtuoso(
    folder: Path,
    data: Path | None = None,
    *,
    megabytes: int = 200,
    sparql: Mapping[str, object] | None = None,
    sql: str = "",
) -> Iterator[Endpoint]:
    """Virtuoso on a database in `folder`, with `data` in `VIRTUOSO_GRAPH`. Anyone on this machine may update it.

    `sparql` holds settings of its [SPARQL] section, such as ResultSetMaxRows. `sql` is run once it has started.
    """
    command, (sql_port, port) = _required("virtuoso-t"), _free_ports(2)
    folder.mkdir(parents=True, exist_ok=True)
    buffers = megabytes * 1000 // 9
    sections: dict[str, Mapping[str, object]] = {
        "Database": {"DatabaseFile": "virtuoso.db", "TransactionFile": "virtuoso.trx", "ErrorLogFile": "virtuoso.log"},
        "Parameters": {
            "ServerPort": f"127.0.0.1:{sql_port}",
            "DisableUnixSocket": 1,
            "NumberOfBuffers": buffers,
            "MaxDirtyBuffers": buffers * 3 // 4,
            "MaxQueryMem": "2G",
            "ThreadsPerQuery": 4,
            "CheckpointInterval": 0,
            "DirsAllowed": f"., {data.resolve().parent}" if data else ".",
        },
        "HTTPServer": {
            "ServerPort": f"127.0.0.1:{port}",
            "ServerThreads": 10,
            "MaxKeepAlives": 10,
            "KeepAliveTimeout": 600,
        },
        "SPARQL": sparql or {},
    }
    lines = (
        line
        for name, settings in sections.items()
        for line in (f"[{name}]", *(f"{key} = {value}" for key, value in settings.items()))
    )
    (folder / "virtuoso.ini").write_text("\n".join(lines) + "\n")
    script = "GRANT SPARQL_UPDATE TO \"SPARQL\"; DB.DBA.RDF_DEFAULT_USER_PERMS_SET('nobody', 7);"
    if data:
        path = str(data.resolve()).replace("'", "''")
        script += f" ld_add('{path}', '{VIRTUOSO_GRAPH}'); rdf_loader_run(); checkpoint;"
    with _running([command, "+foreground", "+configfile", "virtuoso.ini"], folder, port) as pid:
        client = [_required("isql-vt"), f"127.0.0.1:{sql_port}", "dba", "dba", f"exec={script} {sql}"]
        done = subprocess.run(client, check=True, capture_output=True, text=True)
        if "*** Error" in done.stderr + done.stdout:
            raise RuntimeError(f"Virtuoso could not be set up:\n{done.stderr}{done.stdout}")
        url = f"http://127.0.0.1:{port}"
        yield Endpoint(f"{url}/sparql", f"{url}/sparql", f"{url}/sparql-graph-crud", pid)


def _required(name: str) -> str:
    if path := program(name):
        return path
    raise FileNotFoundError(f"{name} is not installed")


def _free_ports(count: int) -> list[int]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


@contextmanager
def _running(command: list[str], folder: Path, port: int) -> Iterator[int]:
    """A server's process id, once it listens on its port."""
    log, deadline = folder / "server.log", time.monotonic() + _STARTING
    with log.open("wb") as out, subprocess.Popen(command, cwd=folder, stdout=out, stderr=out) as server:
        try:
            while not _listens(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.05)
            yield server.pid
        finally:
            server.kill()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
