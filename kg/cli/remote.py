"""`kg pull` and `kg push`, and which commands take `--endpoint`."""

import re
import time
from collections.abc import Sequence
from typing import Annotated

import typer

from kg import InputError
from kg.cli.files import progress_bar
from kg.cli.options import JsonOption, MessageOption, StoreOption, UpdateEndpointOption, reading, writing
from kg.cli.output import json_lines, note, report_write
from kg.errors import EndpointError, LimitError

app = typer.Typer()

_ATTACHING = ("query", "update", "load", "export", "describe", "profile", "validate", "serve")
_WATCHING = 0.5  # seconds between looks at the journal
_RETRYING = 5

EngineOption = Annotated[str | None, typer.Option("--endpoint", metavar="URL", help="The engine's SPARQL endpoint.")]


def with_endpoint(arguments: Sequence[str]) -> list[str]:
    """A command line whose `--endpoint` follows the command. One that cannot work remotely is refused."""
    given = list(arguments)
    moved: list[str] = []
    while given and (option := re.fullmatch("--(?:store|endpoint|update-endpoint)(=.*)?", given[0])):
        taken = 1 if option[1] else 2
        moved, given = moved + given[:taken], given[taken:]
    if given and re.fullmatch("[a-z]+", given[0]) and given[0] not in (*_ATTACHING, "pull", "push"):
        raise InputError(
            f"`kg {given[0]}` needs a store, and cannot work on an endpoint; copy what it needs with `kg pull`. "
            f"These take --endpoint: {', '.join(_ATTACHING)}"
        )
    return given[:1] + moved + given[1:]


@app.command()
def pull(
    what: Annotated[
        list[str] | None,
        typer.Argument(metavar="[URL] IRI...", help="The endpoint, unless --endpoint gives it, and resources."),
    ] = None,
    endpoint: EngineOption = None,
    query: Annotated[
        str | None, typer.Option(metavar="TEXT|FILE|NAME", help="Copy the answer to this CONSTRUCT query.")
    ] = None,
    depth: Annotated[int, typer.Option(metavar="N", help="How many links to follow from the resources.")] = 1,
    incoming: Annotated[bool, typer.Option(help="Also follow links backwards.")] = True,
    graph: Annotated[str | None, typer.Option(metavar="IRI", help="The graph to copy into.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Empty --graph first, in the same revision.")] = False,
    message: MessageOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Copy a neighbourhood, or a CONSTRUCT result, from another engine into the store."""
    resources = list(what or ())
    if endpoint is None and not resources:
        raise InputError("give the engine's address, and the IRIs or the --query to pull")
    url = resources.pop(0) if endpoint is None else endpoint
    if query is None and len(resources) == 1 and re.search(r"(?i)\{|\bDESCRIBE\s|\.(rq|sparql)$", resources[0]):
        query = resources.pop()
    revision = writing(store).pull(
        url, *resources, query=query, depth=depth, incoming=incoming, graph=graph, replace=replace, message=message
    )
    json_lines([revision]) if json else report_write(revision)


@app.command()
def push(
    url: Annotated[str | None, typer.Argument(metavar="URL", help="The endpoint, unless --endpoint gives it.")] = None,
    endpoint: EngineOption = None,
    update_endpoint: UpdateEndpointOption = None,
    graph: Annotated[
        str | None, typer.Option(metavar="IRI", help="The engine's graph for the unnamed graph and the inferences.")
    ] = None,
    inferred: Annotated[bool, typer.Option(help="Send the inferences, where reasoning is on.")] = True,
    replace: Annotated[bool, typer.Option("--replace", help="Empty the pushed graphs there, and send all.")] = False,
    follow: Annotated[bool, typer.Option("--follow", help="Go on pushing each write, until interrupted.")] = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Bring another engine into step with the store."""
    if (url is None) == (endpoint is None):
        raise InputError("give the engine's address once: `kg push URL`")
    knowledge = reading(store)

    def watched() -> object:
        return knowledge.store.journal.header().key, knowledge.store.state.get("reasoning")

    while True:
        seen = watched()
        try:
            with progress_bar() as progress:
                pushed = knowledge.push(
                    url or endpoint or "",
                    update_endpoint=update_endpoint,
                    graph=graph,
                    inferred=inferred,
                    replace=replace,
                    progress=progress,
                )
        except (EndpointError, LimitError) as error:
            if not follow:
                raise
            note(f"error: {error}; trying again in {_RETRYING} s")
            time.sleep(_RETRYING)
            continue
        json_lines([pushed] * json)
        change = f"{pushed.added:,} added, {pushed.removed:,} removed" if pushed.added or pushed.removed else "in step"
        note("\n".join([*pushed.notes, f"{pushed.endpoint} has revision {pushed.revision}: {change}"]))
        if not follow:
            return
        replace = False
        while watched() == seen:
            time.sleep(_WATCHING)
