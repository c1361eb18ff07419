"""`kg onto`: the group, and the commands of the library."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from kg import KgError
from kg.cli import onto_authoring, onto_reuse
from kg.cli.onto_options import WeightOption, library, pairs, weights
from kg.cli.options import AllowHostOption, DataOption, JsonOption, MessageOption, StoreOption, reading, writing
from kg.cli.output import json_lines, note, report_write, table

app = typer.Typer()
onto = typer.Typer(help="Choose, reuse, edit, check and release ontologies.", no_args_is_help=True)
app.add_typer(onto, name="onto")
onto.add_typer(onto_reuse.commands)
onto.add_typer(onto_authoring.commands)

_MOST_NOTED = 10


@onto.command()
def add(
    files: Annotated[list[Path] | None, typer.Argument(metavar="FILE…", help="Ontology files, or folders.")] = None,
    released: Annotated[str | None, typer.Option(metavar="DATE", help="The release date. Default: the file's.")] = None,
    releases: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="CSV or xlsx with the columns ontology and date.")
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Only these rows of the table. Repeatable.")
    ] = None,
    date_order: Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How the table means 01/02/2024.")] = None,
    name: Annotated[str | None, typer.Option(help="The short name. Default: the OBO prefix or the file's.")] = None,
    graph: Annotated[str | None, typer.Option(metavar="IRI", help="The graph. Default: the ontology's IRI.")] = None,
    licence: Annotated[str | None, typer.Option("--licence", "--license", help="Where the file states none.")] = None,
    catalogue: Annotated[
        Path | None,
        typer.Option("--catalogue", "--catalog", metavar="FILE", help="Default: catalog-v001.xml beside each file."),
    ] = None,
    skip_bad: Annotated[bool, typer.Option("--skip-bad", help="Take the sound statements of a faulty file.")] = False,
    allow_host: AllowHostOption = None,
    message: MessageOption = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Put ontologies into the library, or add their release dates.

    Library graphs stay out of the default graph, reasoning and validation until a graph imports them. A file that
    cannot be read is named, the others are added, and the exit code is 2.
    """
    errors: list[KgError] = []
    done = writing(store, allow_hosts=allow_host).onto_add(
        *files or (),
        released=released,
        releases=releases,
        where=pairs(where, "--where"),
        date_order=date_order,
        name=name,
        graph=graph,
        licence=licence,
        catalogue=catalogue,
        skip_bad=skip_bad,
        message=message,
        on_error=errors.append,
    )
    if json:
        json_lines(done.ontologies)
    elif done.ontologies:
        rows = [(one.name, one.status, one.released or "unknown", one.ontology) for one in done.ontologies]
        table(("name", "status", "released", "ontology"), rows)
    for problem in done.problems[:_MOST_NOTED]:
        note(f"left out: {problem}")
    if len(done.problems) > _MOST_NOTED:
        note(f"left out: {len(done.problems) - _MOST_NOTED:,} more")
    for missing in done.missing_imports:
        note(f"warning: {missing}")
    if releases:
        unknown = ", ".join(done.unknown[:_MOST_NOTED]) + ("…" if len(done.unknown) > _MOST_NOTED else "")
        note(f"{done.releases:,} releases added" + (f"; not in the library: {unknown}" if unknown else ""))
    for error in errors:
        hint = " (the file was not added; --skip-bad takes what is sound)" if "line" in error.details() else ""
        note(f"error: {error}{hint}")
    if errors:
        raise typer.Exit(max(error.exit_code for error in errors))


@onto.command()
def remove(
    ontologies: Annotated[list[str], typer.Argument(metavar="ONTOLOGY…", help="Short names or IRIs.")],
    message: MessageOption = None,
    store: StoreOption = None,
) -> None:
    """Take ontologies out of the library."""
    report_write(reading(store).onto_remove(*ontologies, message=message))


@onto.command("list")
def list_ontologies(store: StoreOption = None, data: DataOption = None, json: JsonOption = False) -> None:
    """List the library."""
    found = library(store, data).onto_list()
    if json:
        json_lines(found)
    elif found:
        rows = [
            (one.name, one.triples, one.released or "unknown", _whole(one.revisions), one.ontology) for one in found
        ]
        table(("name", "triples", "released", "revisions", "ontology"), rows)
    else:
        note("the library is empty; fill it with `kg onto add`")


@onto.command()
def tree(
    ontology: Annotated[str | None, typer.Argument(help="A short name or IRI. Default: the default graph.")] = None,
    under: Annotated[str | None, typer.Option(metavar="IRI", help="The class to look under. Default: roots.")] = None,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Show one level of a class hierarchy."""
    graph = (library if ontology else reading)(store, data)
    found = graph.onto_tree(ontology, under)
    if json:
        json_lines(found)
    else:
        rows = [(one.label, one.children, graph.prefixes.shorten(f"<{one.iri}>")) for one in found]
        table(("class", "children", "IRI"), rows)


@onto.command()
def quality(
    keywords: Annotated[list[str] | None, typer.Argument(metavar="[KEYWORD]…", help="All must occur.")] = None,
    weight: WeightOption = None,
    balanced: Annotated[bool, typer.Option("--balanced", help="Scale each count before it is weighted.")] = False,
    today: Annotated[str | None, typer.Option(metavar="DATE", help="The day up to which years are counted.")] = None,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Rank the library by authority and history, with each ontology's size, depth and documentation.

    The weights come in pairs, each 0.5 unless given: authority and history, linking_ontologies and links, years and
    revisions.
    """
    found = library(store, data).onto_quality(*keywords or (), weights=weights(weight), balanced=balanced, today=today)
    if json:
        json_lines(found)
        return
    if not found:
        note("no ontology has all the keywords" if keywords else "the library is empty; fill it with `kg onto add`")
        return
    columns: dict[str, list[object]] = {
        "name": [one.name for one in found],
        **{name: [_whole(getattr(one, name)) for one in found] for name in ("social", "authority", "history")},
        "linking": [one.linking_ontologies for one in found],
        "links": [one.links for one in found],
        **{name: [_whole(getattr(one, name)) for one in found] for name in ("years", "revisions")},
        "classes": [one.structure.classes for one in found],
        "depth": [one.structure.depth for one in found],
        **{
            title: [_share(getattr(one.structure, name)) for one in found]
            for title, name in (("labels", "labelled"), ("definitions", "defined"), ("synonyms", "with_synonyms"))
        },
        **({"matches": [one.matches for one in found]} if keywords else {}),
    }
    table(list(columns), zip(*columns.values(), strict=True))


def _whole(value: float | None) -> int | str:
    return "unknown" if value is None else round(value)


def _share(value: float | None) -> str:
    return "" if value is None else f"{value:>4.0%}"
