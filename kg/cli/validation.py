"""`kg validate`, `kg guard` and `kg shapes`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kg.cli import output
from kg.cli.options import AtOption, DataOption, EndpointOption, JsonOption, StoreOption, reading, writing
from kg.errors import InputError
from kg.files import replacing

app = typer.Typer()
guard = typer.Typer(help="Reject writes that would add a SHACL violation.", no_args_is_help=True)
shapes = typer.Typer(help="Work with SHACL shapes.", no_args_is_help=True)
app.add_typer(guard, name="guard")
app.add_typer(shapes, name="shapes")


class Level(StrEnum):
    violation = "violation"
    warning = "warning"
    info = "info"


class Format(StrEnum):
    text = "text"
    turtle = "turtle"
    html = "html"
    junit = "junit"
    json = "json"


_BY_EXTENSION = {".ttl": Format.turtle, ".html": Format.html, ".htm": Format.html, ".xml": Format.junit}
_BY_EXTENSION |= {".json": Format.json, ".jsonl": Format.json}

ShapesOption = Annotated[
    list[Path] | None,
    typer.Option("--shapes", metavar="FILE", help="A file of shapes. Repeatable. Default: the store's shapes."),
]
ShapesGraphOption = Annotated[
    list[str] | None,
    typer.Option("--shapes-graph", metavar="IRI", help="Take the shapes from this graph of the store. Repeatable."),
]
FailOnOption = Annotated[Level, typer.Option(case_sensitive=False, help="The least severity that fails.")]
SkipBadOption = Annotated[bool, typer.Option("--skip-bad", help="List and skip ill-formed shapes.")]
OutputOption = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")]


def _emit(text: str, path: Path | None) -> None:
    if path is None:
        sys.stdout.write(text)
    else:
        with replacing(path) as draft:
            draft.write_text(text, encoding="utf-8")


@app.command()
def validate(
    shapes: ShapesOption = None,
    shapes_graph: ShapesGraphOption = None,
    inferred: Annotated[bool, typer.Option("--inferred", help="Also see what reasoning and rules derive.")] = False,
    fail_on: FailOnOption = Level.violation,
    skip_bad: SkipBadOption = False,
    format: Annotated[Format | None, typer.Option(help="Default: by the output's extension, else text.")] = None,
    out: OutputOption = None,
    examples: Annotated[int | None, typer.Option(min=0, help="How many results to show a constraint.")] = None,
    language: Annotated[str | None, typer.Option("--lang", help="The language of messages and labels.")] = None,
    at: AtOption = None,
    as_json: JsonOption = False,
    store: StoreOption = None,
    data: DataOption = None,
    endpoint: EndpointOption = None,
) -> None:
    """Validate the graph against SHACL shapes. Exits 1 if there is a violation."""
    from kg.shacl.rendering import remarks, verdict

    if as_json and format not in (None, Format.json):
        raise InputError("give --json or --format, not both")
    chosen = Format.json if as_json else format or _BY_EXTENSION.get(out.suffix.lower() if out else "", Format.text)
    graph = reading(store, data, endpoint=endpoint)
    if data and inferred:  # files carry no reasoning profile
        graph.reason()
    report = graph.validate(
        shapes,
        shapes_graphs=shapes_graph or (),
        inferred=inferred,
        fail_on=fail_on,
        skip_bad=skip_bad,
        language=language,
        at=at,
    )
    text = report.frame().write_ndjson() if chosen == Format.json else report.render(chosen, examples=examples)
    _emit(output.printable(text) if chosen == Format.text else text, out)
    if out or chosen != Format.text:
        output.note("\n".join([*remarks(report), verdict(report)]))
    raise typer.Exit(0 if report.ok else 1)


@guard.command("on")
def guard_on(
    shapes: ShapesOption = None,
    shapes_graph: ShapesGraphOption = None,
    fail_on: FailOnOption = Level.violation,
    skip_bad: SkipBadOption = False,
    store: StoreOption = None,
) -> None:
    """From now on, reject whole any write that would add a violation."""
    from kg.shacl.names import counted
    from kg.shacl.rendering import remarks

    graph = writing(store) if shapes else reading(store)
    report = graph.guard_on(shapes, shapes_graphs=shapes_graph or (), fail_on=fail_on, skip_bad=skip_bad)
    for remark in remarks(report, idle=len(graph) > 0):
        output.note(remark)
    if not report.conforms:
        output.note(f"Already there, and blocking nothing: {counted(len(report), 'result')}; see `kg validate`.")
    output.note(f"The guard is on, {graph.guard_status()}.")


@guard.command("off")
def guard_off(store: StoreOption = None) -> None:
    """Accept writes without validating them."""
    reading(store).guard_off()
    output.note("The guard is off.")


@guard.command("status")
def guard_status(as_json: JsonOption = False, store: StoreOption = None) -> None:
    """Say whether the guard is on, and what it enforces."""
    policy = reading(store).guard_status()
    if as_json:
        output.json_lines([{"on": policy is not None, "fail_on": policy and policy.fail_on}])
    else:
        print(f"The guard is on, {policy}." if policy else "The guard is off.")


@shapes.command()
def infer(
    classes: Annotated[
        list[str] | None, typer.Option("--class", metavar="IRI", help="Draft for this class only. Repeatable.")
    ] = None,
    min_support: Annotated[
        float, typer.Option(help="The share of the data that a constraint must hold for; below 1, outliers will fail.")
    ] = 1.0,
    out: OutputOption = None,
    at: AtOption = None,
    as_json: JsonOption = False,
    store: StoreOption = None,
    data: DataOption = None,
) -> None:
    """Draft shapes from the data as Turtle, each constraint with its support."""
    import json

    draft = reading(store, data).shapes_infer(classes or (), min_support=min_support, at=at)
    lines = (json.dumps(each.to_json(), ensure_ascii=False) + "\n" for each in draft)
    _emit("".join(lines) if as_json else draft.turtle(), out)
