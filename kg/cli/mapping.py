"""`kg map` and `kg mcp`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from kg import KnowledgeGraph
from kg.cli import undoing
from kg.cli.options import (
    AllowHostOption,
    DataOption,
    JsonOption,
    MessageOption,
    StoreOption,
    reading,
    writing,
)
from kg.cli.output import json_lines, note
from kg.errors import InputError

app = typer.Typer()


@contextmanager
def _target(store: Path | None) -> Iterator[KnowledgeGraph]:
    """The graph to write to. A store that is made for a run which then writes nothing does not stay."""
    try:
        with writing(store) as knowledge:
            yield knowledge
    finally:
        undoing.finish(keep_empty=False)


@app.command("map")
def map_tables(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE...",
            help="CSV, xlsx, JSON, JSON Lines, Parquet or SQLite files, a folder, a database URL, or -.",
        ),
    ] = None,
    mapping: Annotated[Path | None, typer.Option(metavar="FILE", help="R2RML or RML. Default: draft one.")] = None,
    base: Annotated[str | None, typer.Option(metavar="IRI", help="What new and relative IRIs start with.")] = None,
    draft: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the drafted mapping, for editing.")] = None,
    graph: Annotated[str | None, typer.Option(metavar="IRI", help="The graph for triples that name none.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Make --graph and the mapping's graphs hold just these triples.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count the changes and write none.")] = False,
    encoding: Annotated[str | None, typer.Option(help="The files' encoding, such as cp1252. Default: UTF-8.")] = None,
    separator: Annotated[str | None, typer.Option(help="A sheet's separator. Default: found from the file.")] = None,
    decimal: Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark, where it is in doubt.")] = None,
    date_order: Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read 01/02/2024.")] = None,
    null: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="What stands for an empty cell, such as NA. Repeatable.")
    ] = None,
    message: MessageOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn tables and databases into triples, by a mapping that you give or one that is drafted."""
    with _target(store) as knowledge:
        mapped = knowledge.map(
            *sources or (),
            mapping=mapping,
            base=base,
            draft=draft,
            graph=graph,
            replace=replace,
            dry_run=dry_run,
            message=message,
            encoding=encoding,
            separator="\t" if separator in ("\\t", "tab") else separator,
            decimal=decimal,
            date_order=date_order,
            nulls=null or (),
        )
    if as_json:
        json_lines([mapped])
    for line in mapped.notes:
        note(f"note: {line}")
    if draft:
        note(f"the draft is in {draft}; edit it, and run it with --mapping")
    counts = f"{mapped.added:,} added, {mapped.removed:,} removed, from {mapped.rows:,} rows"
    if dry_run:
        note(f"dry run: {counts}")
    else:
        note(f"revision {mapped.revision}: {counts}" if mapped.added or mapped.removed else "nothing changed")


@app.command()
def mcp(
    allow_writes: Annotated[bool, typer.Option("--allow-writes", help="Also offer a tool for SPARQL Update.")] = False,
    timeout: Annotated[float | None, typer.Option(metavar="S", help="Seconds a tool may take. Default: 30")] = None,
    allow_host: AllowHostOption = None,
    store: StoreOption = None,
    data: DataOption = None,
) -> None:
    """Offer the graph to an AI assistant, by the Model Context Protocol over standard input and output."""
    if data and allow_writes:
        raise InputError("--allow-writes needs a store: a write to --data files would not last")
    settings = {"timeout": timeout, "allow_hosts": allow_host}
    with writing(store, **settings) if allow_writes else reading(store, data, **settings) as knowledge:
        knowledge.mcp(allow_writes=allow_writes)
