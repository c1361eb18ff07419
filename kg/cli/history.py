"""Commands on a store's history and prefixes."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg import InputError
from kg.cli.options import DataOption, JsonOption, MessageOption, StoreOption, reading, store_path, writing
from kg.cli.output import json_lines, note, printable, report_write, table

if TYPE_CHECKING:
    import polars as pl

app = typer.Typer()


@app.command()
def log(
    revision: Annotated[int | None, typer.Argument(metavar="[REV]", help="Show this revision's quads.")] = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=1, help="Only the newest N.")] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """List the revisions, newest first, or show what one changed."""
    graph = reading(store)
    if revision is not None:
        changes = graph.changes(revision)
        for sign, side, quads in (("-", "removed", changes.removed), ("+", "added", changes.added)):
            if json:
                json_lines({"change": side, "triple": row[:3], "graph": row[3][1:-1] or None} for row in quads.rows())
            else:
                _print_quads(quads, f"{sign} ")
    elif json:
        json_lines(graph.log(limit))
    else:
        rows = [(one.revision, one.time, one.author, one.added, one.removed, one.message) for one in graph.log(limit)]
        table(("revision", "time", "author", "added", "removed", "message"), rows)


@app.command()
def revert(
    revision: Annotated[int, typer.Argument(metavar="REV", help="The revision to undo.")],
    message: MessageOption = None,
    store: StoreOption = None,
) -> None:
    """Undo one revision, as a new revision."""
    report_write(reading(store).revert(revision, message))


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="The file to write.")], store: StoreOption = None) -> None:
    """Write the store and its history to one file."""
    if file == Path("-"):
        raise InputError("a backup cannot go to standard output; name a file")
    graph = reading(store)
    graph.backup(file)
    note(f"backed up to {file}")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A file that `kg backup` wrote.")],
    force: Annotated[bool, typer.Option("--force", help="Replace a store that has a history of its own.")] = False,
    store: StoreOption = None,
) -> None:
    """Make the store what a backup holds."""
    from kg.store.journal import DamagedError
    from kg.store.store import set_aside_damaged

    try:
        (graph := writing(store)).restore(file, force=force)
    except DamagedError:
        if not force:
            raise
        note(f"the damaged journal is kept in {set_aside_damaged(store_path(store), file)}")
        (graph := writing(store)).restore(file, force=force)
    note(f"restored revision {graph.store.revision}")


@app.command()
def purge(
    subject: Annotated[str | None, typer.Option("--subject", "-s", metavar="TERM", help="With this subject.")] = None,
    predicate: Annotated[str | None, typer.Option("--predicate", "-p", metavar="IRI", help="With this one.")] = None,
    object: Annotated[str | None, typer.Option("--object", "-o", metavar="TERM", help="With this object.")] = None,
    graph: Annotated[str | None, typer.Option(metavar="IRI", help="In this graph.")] = None,
    about: Annotated[str | None, typer.Option(metavar="IRI", help="With this resource in any position.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Erase without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list the quads.")] = False,
    store: StoreOption = None,
) -> None:
    """Erase matching quads from the store and all its history. This cannot be undone."""
    knowledge = reading(store)
    if dry_run or not yes:
        found = knowledge.purge(subject, predicate, object, graph=graph, about=about, dry_run=True)
        _print_quads(found if dry_run else found.head(20))
        if dry_run or found.is_empty():
            note(f"matching quads: {found.height:,}")
            return
        if not sys.stdin.isatty():
            raise InputError(f"nothing was erased; add --yes to erase these {found.height:,} quads for good")
        typer.confirm(f"Erase {found.height:,} quads for good?", abort=True, err=True)
    erased = knowledge.purge(subject, predicate, object, graph=graph, about=about)
    note(f"quads erased: {erased.height:,}; earlier backups are unchanged")


@app.command()
def prefix(
    name: Annotated[str | None, typer.Argument(help="A prefix to show, bind or forget.")] = None,
    namespace: Annotated[str | None, typer.Argument(help="The IRI to bind it to.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Drop what is remembered of the prefix.")] = False,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """List the remembered prefixes, or bind one."""
    if name is not None and (namespace or forget):
        writing(store).prefix(name, None if forget else namespace)
        return
    prefixes = reading(store, data).prefixes
    shown = prefixes.remembered if name is None else {name: prefixes.expand(name.removesuffix(":") + ":")}
    if json:
        json_lines({"prefix": key, "namespace": value} for key, value in sorted(shown.items()))
    else:
        table(("prefix", "namespace"), sorted(shown.items()))


def _print_quads(quads: pl.DataFrame, lead: str = "") -> None:
    for row in quads.iter_rows():
        print(printable(f"{lead}{' '.join(row).rstrip()} ."))
