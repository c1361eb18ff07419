"""`kg weather`."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kg import InputError
from kg.cli.documents import DocsArgument, SaveOption, documents, optional_graph
from kg.cli.options import DataOption, JsonOption, StoreOption
from kg.cli.output import json_lines, note, table

if TYPE_CHECKING:
    from kg.domains.weather.results import Bulletin, Statement
    from kg.domains.weather.verification import Verification

app = typer.Typer()
weather = typer.Typer(help="Turn worded forecasts into numbers, and verify them.", no_args_is_help=True)
app.add_typer(weather, name="weather")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    TURTLE = "turtle"
    RDF = "rdf"
    HTML = "html"


class Order(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


class Mark(StrEnum):
    POINT = "point"
    COMMA = "comma"


_SUFFIXES = {".csv": Format.CSV, ".ttl": Format.TURTLE, ".html": Format.HTML, ".htm": Format.HTML}

Guide = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The style guide: aemet, aemet-en, nws or your own. Default: by wording."),
]
Ontology = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="More variables, phrases, guides or areas. Repeatable.")
]
Units = Annotated[list[str] | None, typer.Option(metavar="COLUMN=UNIT", help="A column's unit. Repeatable.")]
DateOrder = Annotated[Order | None, typer.Option(help="Whether the day or the month comes first in 01/02/2024.")]
Decimal = Annotated[Mark | None, typer.Option(help="The decimal mark, where a table leaves it open.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="A table's encoding, if it is not UTF-8.")]
SheetName = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook. Default: the first.")]
Station = Annotated[
    str | None, typer.Option(metavar="ID", help="The station of a table that names none. Default: the file's name.")
]


@weather.command()
def extract(
    docs: DocsArgument,
    guide: Guide = None,
    ontology: Ontology = None,
    save: SaveOption = False,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Read each bulletin's header and statements."""
    with optional_graph(store, data, save) as graph, documents(docs) as batch:
        bulletins: Iterable[Bulletin] = graph.iter_weather(
            batch, guide=guide, ontology=ontology or (), on_error=batch.report
        )
        if save:
            graph.save_weather(bulletins := list(bulletins))
        if json:
            json_lines(bulletins)
        else:
            for bulletin in bulletins:
                _show(bulletin)


@weather.command()
def observations(
    files: Annotated[list[Path], typer.Argument(metavar="FILE", help="CSV, xlsx, AEMET JSON, GHCN .dly or folders.")],
    unit: Units = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: SheetName = None,
    station: Station = None,
    ontology: Ontology = None,
    save: Annotated[bool, typer.Option("--save", help="Write them into the store as SOSA.")] = False,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Read daily observations, and sum up what was read."""
    with optional_graph(store, data, save) as graph:
        options = _table_options(unit, date_order, decimal, encoding, sheet, station)
        found = graph.weather_observations(files, ontology=ontology or (), save=save, **options)
        known = graph.weather_knowledge(ontology or ())
    if json:
        json_lines(found.named(known).iter_rows(named=True))
    else:
        summary = found.summary(known)
        table(summary.columns, summary.rows())
    for line in found.notes:
        note(line)


@weather.command()
def verify(
    docs: DocsArgument,
    observations: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="CSV, xlsx, AEMET JSON, GHCN .dly or a folder. Repeatable. Default: the store's."
        ),
    ] = None,
    by: Annotated[
        str, typer.Option(help="Group by any of area, station and lead, with commas; or none.")
    ] = "area,lead",
    format: Annotated[Format | None, typer.Option(help="What to write. Default: by --output, else a table.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")] = None,
    unit: Units = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: SheetName = None,
    station: Station = None,
    guide: Guide = None,
    ontology: Ontology = None,
    save: Annotated[
        bool, typer.Option("--save", help="Write bulletins, observations and scores into the store.")
    ] = False,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Score forecasts against what was observed."""
    shown = format or (_SUFFIXES.get(output.suffix.lower()) if output else Format.TABLE)
    if shown is None or (output and (json or shown is Format.TABLE)):
        raise InputError("--output writes csv, turtle or html: end its name in .csv, .ttl or .html, or give --format")
    if output and output.resolve() in map(
        Path.resolve, [*docs, *(observations or ()), *(ontology or ()), *(data or ())]
    ):
        raise InputError(f"{output} is one of the inputs; write to another file")
    groups = [name.strip() for name in by.split(",") if name.strip() not in ("", "none")]
    options = _table_options(unit, date_order, decimal, encoding, sheet, station)
    with optional_graph(store, data, save) as graph, documents(docs) as batch:
        with graph.transaction("Save a weather verification") if save else nullcontext():
            found = None
            if observations:
                found = graph.weather_observations(observations, ontology=ontology or (), save=save, **options)
            bulletins: Iterable[Bulletin] = graph.iter_weather(
                batch, guide=guide, ontology=ontology or (), on_error=batch.report
            )
            if save:
                graph.save_weather(bulletins := list(bulletins))
            result = graph.weather_verify(bulletins, found, by=groups, ontology=ontology or (), save=save)
        _write(result, None if json else shown, output)


def _table_options(
    unit: list[str] | None,
    order: Order | None,
    mark: Mark | None,
    encoding: str | None,
    sheet: str | None,
    station: str | None,
) -> dict[str, Any]:
    if any("=" not in pair for pair in unit or ()):
        raise InputError("--unit takes a column and its unit, as in --unit precip=mm")
    return {
        "units": dict(pair.rsplit("=", 1) for pair in unit or ()),
        "date_order": order and order.value,
        "decimal": mark and ("." if mark is Mark.POINT else ","),
        "encoding": encoding,
        "sheet": sheet,
        "station": station,
    }


def _show(bulletin: Bulletin) -> None:
    from kg.cli.output import printable

    header = bulletin.header
    issued = f"issued {header.issued:%Y-%m-%d %H:%M}" if header.issued else None
    valid = header.validity and f"valid {header.validity.start:%Y-%m-%d %H:%M} to {header.validity.end:%Y-%m-%d %H:%M}"
    print(
        printable(
            f"{bulletin.id}: "
            + ", ".join(filter(None, (header.region, header.type, issued, valid, bulletin.guide.name)))
        )
    )
    table(
        ("variable", "attribute", "value", "interval", "status", "time", "area", "verifiable"),
        map(_row, bulletin.statements),
    )
    for span in bulletin.unread:
        print(printable("not understood: " + " ".join(span.of(bulletin.document.text).split())))
    print()


def _row(statement: Statement) -> tuple[object, ...]:
    excluded = f" except {'; '.join(statement.excluding)}" if statement.excluding else ""
    status = f"{statement.status} {statement.probability}" if statement.probability else statement.status
    return (
        statement.variable,
        statement.attribute,
        statement.value,
        str(statement.interval),
        status,
        statement.time,
        (statement.area or "everywhere") + excluded,
        "no" if statement.reason else "yes",
    )


def _write(verification: Verification, shown: Format | None, output: Path | None) -> None:
    from kg.domains.weather import report
    from kg.files import replacing

    if shown is None:
        json_lines(verification.scores)
    elif shown is Format.TABLE:
        for scores in report.by_kind(verification.scores):
            table(*report.table(scores))
            print()
    elif output:
        with replacing(output) as scratch:
            scratch.write_text(report.written(verification, shown), encoding="utf-8")
    else:
        sys.stdout.write(report.written(verification, shown))
    for line in verification.notes:
        note(line)
    cases = sum(score.cases for score in verification.scores)
    note(f"{verification.bulletins:,} bulletins, {verification.statements:,} statements, {cases:,} cases scored")
    for reason, count in verification.skipped.items():
        note(f"  {count:,} not scored: {reason}")
    if verification.unread:
        note(f"  {verification.unread:,} phrases not understood: `kg weather extract` lists them")
