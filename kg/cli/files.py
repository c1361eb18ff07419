"""`kg load` and `kg export`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg.cli.options import (
    AllowHostOption,
    AtOption,
    DataOption,
    EndpointOption,
    JsonOption,
    MessageOption,
    StoreOption,
    UpdateEndpointOption,
    ask_for_inferences,
    reading,
    writing,
)
from kg.cli.output import json_lines, note, printable

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer()


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Callable[[str, int, int], None] | None]:
    """A function that shows a name, the work done and the work in all; None where no one is watching."""
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)

        def show(name: str, done: int, total: int) -> None:
            bar.update(task, description=escape(printable(Path(name).name)), completed=done, total=total)

        yield show


@app.command()
def load(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders, or - for standard input.")],
    graph: Annotated[str | None, typer.Option(metavar="IRI", help="The graph for triples that name none.")] = None,
    base: Annotated[str | None, typer.Option(metavar="IRI", help="What relative IRIs resolve against.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Empty --graph first, in the same revision.")] = False,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Load what is sound and list the rest.")] = False,
    format: Annotated[
        str | None, typer.Option(help="ttl, nt, nq, trig, rdf, jsonld, obo, ofn or owx. Default: found from the file.")
    ] = None,
    message: MessageOption = None,
    allow_host: AllowHostOption = None,
    store: StoreOption = None,
    endpoint: EndpointOption = None,
    update_endpoint: UpdateEndpointOption = None,
    as_json: JsonOption = False,
) -> None:
    """Load RDF, OWL and OBO files into the store, all of them or none."""
    from kg.store.formats import find_sources

    sources = find_sources(files)  # before the store is made, so that a mistyped name leaves nothing behind
    with (
        writing(store, allow_hosts=allow_host or None, endpoint=endpoint, update_endpoint=update_endpoint) as knowledge,
        progress_bar() as progress,
    ):
        loaded = knowledge.load(
            *sources,
            format=format,
            graph=graph,
            base=base,
            replace=replace,
            skip_bad=skip_bad,
            message=message,
            progress=progress,
            report=lambda problem: note(f"skipped: {problem}"),
        )
    if as_json:
        json_lines([loaded])
    changed = f"revision {loaded.revision}: {loaded.added:,} added, {loaded.removed:,} removed"
    changed = f"{loaded.added:,} triples sent" if endpoint else changed
    skipped = f"; {len(loaded.problems):,} skipped" if loaded.problems else ""
    note((changed if loaded.added or loaded.removed else "nothing changed") + skipped)


@app.command()
def export(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The file to write. Default: standard output.")
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(help="nq, nt, ttl, trig, rdf, jsonld, ofn or obo. Default: the file's extension, else nq."),
    ] = None,
    graph: Annotated[str | None, typer.Option(metavar="IRI", help="Export this graph only.")] = None,
    at: AtOption = None,
    inferred: Annotated[bool, typer.Option("--inferred", help="Include the inferences.")] = False,
    allow_loss: Annotated[
        bool, typer.Option("--allow-loss", help="With ofn or obo, list and leave out the triples that OWL cannot hold.")
    ] = False,
    store: StoreOption = None,
    data: DataOption = None,
    endpoint: EndpointOption = None,
) -> None:
    """Write the store's triples, every term as it was loaded."""

    def list_lost(triples: pl.DataFrame) -> None:
        for row in triples.select("s", "p", "o").iter_rows():
            note(f"left out: {' '.join(row)}")

    path = None if output == Path("-") else output
    with (
        reading(store, data, endpoint=endpoint) as knowledge,
        progress_bar(bool(path) or not sys.stdout.isatty()) as progress,
    ):
        if inferred:
            ask_for_inferences(knowledge, data)
        knowledge.export(
            path or sys.stdout.buffer,
            format=format,
            graph=graph,
            at=at,
            inferred=inferred,
            on_loss=list_lost if allow_loss else None,
            progress=progress,
        )
