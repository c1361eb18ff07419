"""The options that commands share, and the graph that they choose."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from kg import InputError, KnowledgeGraph
from kg.cli.output import note
from kg.cli.undoing import open_or_make

StoreOption = Annotated[
    Path | None, typer.Option("--store", metavar="DIR", help="The store. Default: $KG_STORE, else ./.kg")
]
DataOption = Annotated[
    list[Path] | None, typer.Option("--data", metavar="FILE", help="Work on this file, with no store. Repeatable.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
MessageOption = Annotated[str | None, typer.Option("--message", "-m", help="What the log says of this write.")]
AtOption = Annotated[int | None, typer.Option("--at", metavar="REV", help="Read the store as it was at a revision.")]
AllowHostOption = Annotated[
    list[str] | None, typer.Option("--allow-host", metavar="HOST", help="A host that may be fetched from. Repeatable.")
]
EndpointOption = Annotated[
    str | None, typer.Option("--endpoint", metavar="URL", help="Work on the data of another SPARQL engine.")
]
UpdateEndpointOption = Annotated[
    str | None, typer.Option("--update-endpoint", metavar="URL", help="Where that engine takes updates, if elsewhere.")
]


def store_path(store: Path | None, default: str = ".kg") -> Path:
    return store or Path(os.environ.get("KG_STORE") or default)


def reading(store: Path | None, data: list[Path] | None = None, **settings: Any) -> KnowledgeGraph:
    """The graph for a reading command: an endpoint, the `--data` files in memory, or a store that already exists."""
    if settings.get("endpoint") is not None or settings.get("update_endpoint"):
        if data:
            raise InputError("give --endpoint or files, not both")
        return _attached(store, **settings)
    if not data:
        return KnowledgeGraph(store_path(store), create=False, **settings)
    if store:
        raise InputError("give --store or --data, not both")
    graph = KnowledgeGraph(history=False, **settings)
    graph.load(*data)
    return graph


def ask_for_inferences(graph: KnowledgeGraph, data: list[Path] | None) -> None:
    """Honour `--inferred`. Files carry no reasoning profile, so they get the default one."""
    if data:
        graph.reason()
    elif not graph.attachment and graph.reasoning_profile == "off":
        note("reasoning is off, so there are no inferences; `kg reason` turns it on")


def writing(store: Path | None, **settings: Any) -> KnowledgeGraph:
    """The graph for a writing command; a missing store is made, and stays unless the command fails."""
    if settings.get("endpoint") is not None or settings.get("update_endpoint"):
        return _attached(store, **settings)
    return open_or_make(store_path(store), **settings)


def _attached(store: Path | None, **settings: Any) -> KnowledgeGraph:
    """The graph at an endpoint, with the patterns and prefixes of the store if there is one."""
    from kg.store.journal import JOURNAL_NAME

    if settings.get("endpoint") is None:
        raise InputError("--update-endpoint needs --endpoint, where that engine answers queries")
    path = store_path(store)
    return KnowledgeGraph(path if store or (path / JOURNAL_NAME).is_file() else None, create=False, **settings)
