"""`kg serve` and `kg install`."""

from enum import StrEnum
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any

import typer

from kg import InputError
from kg.cli.options import AllowHostOption, EndpointOption, StoreOption, UpdateEndpointOption, reading, writing
from kg.cli.output import report_write
from kg.resources import DOMAINS, shipped

app = typer.Typer()


class Reads(StrEnum):
    public = "public"
    token = "token"


@app.command()
def serve(
    context: typer.Context,
    files: Annotated[list[Path] | None, typer.Argument(help="Serve these files, read-only, with no store.")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Host the three ontologies and samples, in ./.kg-demo.")] = False,
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The port; 0 picks a free one.")] = 8000,
    timeout: Annotated[float | None, typer.Option(metavar="S", help="Seconds a query may take. Default: 30")] = None,
    reads: Annotated[Reads | None, typer.Option(help="Who may read. It must be chosen beyond loopback.")] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="ORIGIN", help="A web origin whose pages may call. Repeatable.")
    ] = None,
    allow_host: AllowHostOption = None,
    store: StoreOption = None,
    endpoint: EndpointOption = None,
    update_endpoint: UpdateEndpointOption = None,
) -> None:
    """Serve a store over HTTP: SPARQL, the Graph Store Protocol and the API."""
    settings: dict[str, Any] = {"timeout": timeout, "allow_hosts": allow_host, "allow_origins": allow_origin}
    settings |= {"endpoint": endpoint, "update_endpoint": update_endpoint}
    store = store or context.find_root().params["store"]
    if files and demo:
        raise InputError("give files or --demo, not both")
    if endpoint and demo:
        raise InputError("give --endpoint or --demo, not both")
    if files:
        graph = reading(store, files, **settings)
    else:
        graph = writing(Path(store or ".kg-demo") if demo else store, **settings)
    if demo and graph.store.state.get("demo") != (edition := _demo_edition()):
        with graph.transaction("install the demo") as transaction:
            graph.install(*DOMAINS, samples=True)
            transaction.set_state("demo", edition)
    graph.serve(host, port, public_reads=None if reads is None else reads is Reads.public)


def _demo_edition() -> str:
    """A digest of the shipped files, so that the demo's store follows an upgrade and otherwise keeps its edits."""
    files = sorted(file for kind in ("ontologies", "shapes") for file in shipped(kind).rglob("*.ttl"))
    return blake2b(b"".join(map(Path.read_bytes, files)), digest_size=12).hexdigest()


@app.command()
def install(
    domains: Annotated[list[str], typer.Argument(help=f"Any of {', '.join(DOMAINS)}.")],
    samples: Annotated[bool, typer.Option("--samples", help="Also load the invented sample data.")] = False,
    store: StoreOption = None,
) -> None:
    """Load shipped ontologies and their shapes into the store."""
    report_write(writing(store).install(*domains, samples=samples))
