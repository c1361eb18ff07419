"""`kg requirements`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, redirect_stdout
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg import InputError
from kg.cli.documents import SaveOption, documents, optional_graph
from kg.cli.options import DataOption, JsonOption, StoreOption
from kg.cli.output import json_lines, note, table

if TYPE_CHECKING:
    from kg.domains.messaging.results import Analysis, Gap, Predicate, Statement, Vague

app = typer.Typer()


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    TURTLE = "turtle"
    HTML = "html"


class FailOn(StrEnum):
    GAP = "gap"
    WARNING = "warning"
    NEVER = "never"


_SUFFIXES = {".html": Format.HTML, ".ttl": Format.TURTLE, ".jsonl": Format.JSON, ".json": Format.JSON}


@app.command()
def requirements(
    docs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="DOCS",
            readable=False,
            help="Text files, folders, JSON Lines with id and text, or - for standard input.",
        ),
    ] = None,
    corpus: Annotated[
        list[Path] | None, typer.Option(metavar="DOCS", help="Requirements to learn suggestions from. Repeatable.")
    ] = None,
    ontology: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="The description of another domain. Repeatable.")
    ] = None,
    shapes: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="More shapes that requirements must meet. Repeatable.")
    ] = None,
    starter: Annotated[bool, typer.Option(help="Also suggest from the invented starter corpus.")] = True,
    format: Annotated[Format | None, typer.Option(help="What to print. Default: by --output, else a table.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")] = None,
    fail_on: Annotated[FailOn, typer.Option(help="What makes the exit code 1.")] = FailOn.GAP,
    interactive: Annotated[
        bool, typer.Option("--interactive", "-i", help="Ask about each gap, and write the refined text.")
    ] = False,
    expand: Annotated[str | None, typer.Option(metavar="WORD", help="List a concept's neighbours instead.")] = None,
    save: SaveOption = False,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Find what requirements leave unsaid, and suggest how to complete them."""
    from kg.domains.messaging.parser import pipeline
    from kg.domains.messaging.report import Totals

    if bool(docs) == (expand is not None):
        raise InputError("give either DOCS or --expand WORD")
    if interactive and (Path("-") in (*(docs or ()), *(corpus or ())) or json or format):
        raise InputError("--interactive reads answers from standard input and writes text: give files, and no format")
    pipeline()
    shown = Format.JSON if json else format or _SUFFIXES.get(output.suffix.lower() if output else "", Format.TABLE)
    totals = Totals()
    with optional_graph(store, data, save) as graph, documents(docs or []) as batch, ExitStack() as stack:
        _redirect(stack, output, chain(docs or (), corpus or (), ontology or (), shapes or (), data or ()))
        if expand is not None:
            found = graph.expand_concept(expand, corpus=corpus or (), ontology=ontology or (), starter=starter)
            rows = ((near.text, near.type, near.score, near.source) for near in found)
            json_lines(found) if shown is Format.JSON else table(("neighbour", "type", "score", "source"), rows)
            return
        analyses: Iterator[Analysis] = map(
            totals.add,
            graph.iter_requirements(
                batch, corpus=corpus or (), ontology=ontology or (), shapes=shapes or (), starter=starter
            ),
        )
        if save:
            analyses = iter(kept := list(analyses))
            graph.save_requirements(kept)
        _interview(analyses) if interactive else _show(analyses, shown)
    if not interactive:
        note(str(totals))
        failures = totals.gaps + totals.violations + (totals.warnings if fail_on is FailOn.WARNING else 0)
        if failures and fail_on is not FailOn.NEVER:
            raise typer.Exit(1)


def _redirect(stack: ExitStack, output: Path | None, inputs: Iterable[Path]) -> None:
    """Send standard output to a file, which appears only once it is whole."""
    from kg.files import replacing

    if output is None:
        return
    if output.resolve() in map(Path.resolve, inputs):
        raise InputError(f"{output} is one of the inputs; write to another file")
    scratch = stack.enter_context(replacing(output))
    stack.enter_context(redirect_stdout(stack.enter_context(scratch.open("w", encoding="utf-8", newline=""))))


def _show(analyses: Iterable[Analysis], shown: Format) -> None:
    from kg.domains.messaging import rdf, report
    from kg.store.formats import serialize

    if shown is Format.JSON:
        report.write_json_lines(analyses, sys.stdout)
    elif shown is Format.HTML:
        print(report.html(analyses), end="")
    elif shown is Format.TURTLE:
        sys.stdout.buffer.writelines(serialize(rdf.frames(analyses), "turtle", rdf.PREFIXES))
    else:
        _tables(analyses)


def _tables(analyses: Iterable[Analysis]) -> None:
    from kg.domains.messaging import report

    rows = chain.from_iterable(map(report.rows, analyses))
    while page := list(islice(rows, 2000)):
        table(report.HEADERS, page)


def _interview(analyses: Iterable[Analysis]) -> None:
    from kg.domains.messaging.refine import refine
    from kg.domains.messaging.results import joined

    found = list(joined(analyses))
    note("Answer with a number or your own words. Enter skips.")
    for analysis in found:
        text = refine(analysis, _ask_gap, _ask_vague)
        if len(found) == 1:
            print(text, end="")
        else:
            json_lines([{"id": analysis.id, **analysis.document.fields, "text": text}])


def _ask_gap(statement: Statement, predicate: Predicate, gap: Gap) -> str | None:
    note(f"\nLine {statement.line}: {statement.text}\n{predicate.lemma}: {gap.question}")
    choices = [(one.text, f"{one.type}, {one.number}") for one in gap.suggestions]
    if gap.related:
        note(f"  Related: {', '.join(gap.related)}")
    return _choose(choices)


def _ask_vague(statement: Statement, vague: Vague) -> str | None:
    note(f'\nLine {statement.line}: {statement.text}\nHow much is "{vague.text}"?')
    return _choose([(vague.interval, "the usual reading")] if vague.interval else [])


def _choose(choices: list[tuple[str, str]]) -> str | None:
    for number, (text, remark) in enumerate(choices, 1):
        note(f"  {number}. {text} ({remark})")
    while True:
        print("> ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline().strip()
        if not answer.isdecimal():
            return answer or None
        if len(answer) < 3 and 1 <= int(answer) <= len(choices):
            return choices[int(answer) - 1][0]
        note(f"There is no choice {answer}. A quantity needs its unit.")
