"""`kg negation` and `kg ultrasound`."""

import sys
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg import InputError, KnowledgeGraph
from kg.cli.documents import DocsArgument, SaveOption, documents, optional_graph
from kg.cli.options import DataOption, JsonOption, StoreOption
from kg.cli.output import json_lines, note, printable, table

if TYPE_CHECKING:
    from kg.domains.ultrasound import Report
    from kg.text.negation import NegationResult

app = typer.Typer()

LexiconOption = Annotated[
    list[Path] | None, typer.Option("--lexicon", metavar="FILE", help="RDF with more negation cues. Repeatable.")
]


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    REPORT = "report"
    TURTLE = "turtle"
    NTRIPLES = "ntriples"


_SPELLINGS = {"jsonl": "json", "ttl": "turtle", "rdf": "turtle", "nt": "ntriples", "text": "report"}


@app.command()
def negation(
    docs: DocsArgument,
    lang: Annotated[str | None, typer.Option(metavar="en|es", help="The language. Default: guessed.")] = None,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="A trained model, instead of the rules.")] = None,
    lexicon: LexiconOption = None,
    train: Annotated[bool, typer.Option("--train", help="DOCS are a labelled corpus: train --model on it.")] = False,
    evaluate: Annotated[bool, typer.Option("--evaluate", help="DOCS are a labelled corpus: score against it.")] = False,
    save: SaveOption = False,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Find what English or Spanish text denies or doubts."""
    if train + evaluate + save > 1:
        raise InputError("give only one of --train, --evaluate and --save")
    if train:
        if model is None or lexicon:
            raise InputError("--train needs --model FILE to write to, and takes no --lexicon")
        note("training; this takes about a minute for 10,000 sentences")
        KnowledgeGraph().train_negation(docs, model, lang=lang)
        note(f"wrote {model}")
    elif evaluate:
        with optional_graph(store, data, save) as graph:
            scores = graph.evaluate_negation(docs, lang=lang, model=model, lexicon=lexicon or ()).to_json()
        json_lines([scores]) if json else table(list(scores), [list(scores.values())])
    else:
        with optional_graph(store, data, save) as graph, documents(docs) as batch:
            results = graph.iter_negation(batch, lang=lang, model=model, lexicon=lexicon or ())
            if save:
                results = _saved(results, graph, graph.save_negation)
            json_lines(results) if json else _negation_tables(results)


@app.command()
def ultrasound(
    docs: DocsArgument,
    format: Annotated[
        Format,
        typer.Option(
            metavar="table|json|report|turtle|ntriples",
            parser=lambda name: Format(_SPELLINGS.get(name.lower(), name.lower())),
            help="What to print; report is the standardised report.",
        ),
    ] = Format.TABLE,
    lexicon: LexiconOption = None,
    save: SaveOption = False,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Turn ultrasound reports into structured findings. Not a diagnostic device."""
    with optional_graph(store, data, save) as graph, documents(docs) as batch:
        reports = graph.iter_ultrasound(batch, lexicon=lexicon or ())
        _show(_saved(reports, graph, graph.save_ultrasound) if save else reports, Format.JSON if json else format)


def _saved[T](results: Iterable[T], graph: KnowledgeGraph, save: Callable[[Iterable[T]], None]) -> Iterator[T]:
    """Save before printing, so that a closed pipe cannot lose the write."""
    kept, before = list(results), graph.store.revision
    save(kept)
    note(f"saved as revision {graph.store.revision}" if graph.store.revision != before else "nothing new to save")
    return iter(kept)


def _negation_tables(results: Iterable[NegationResult]) -> None:
    for result in results:
        rows = [
            (found.status, " … ".join(part.of(result.text) for part in found.cue), _flat(found.scope.of(result.text)))
            for found in result.negations
        ]
        print(printable(result.id))
        table(("status", "cue", "scope"), rows) if rows else print("  no negation")
        print()


def _show(reports: Iterable[Report], format: Format) -> None:
    from kg.domains.ultrasound.rdf import PREFIXES, report_triples
    from kg.domains.ultrasound.standard import standard_report
    from kg.text.annotation import triple_frames

    if format is Format.JSON:
        json_lines(reports)
    elif format in (Format.TURTLE, Format.NTRIPLES):
        from kg.store.formats import serialize

        frames = triple_frames(triple for report in reports for triple in report_triples(report))
        sys.stdout.buffer.writelines(serialize(frames, format.value, PREFIXES))
    else:
        for report in reports:
            print(printable(standard_report(report))) if format is Format.REPORT else _findings_table(report)


def _findings_table(report: Report) -> None:
    rows = [
        (
            finding.section.label.removesuffix(" section"),
            finding.status.value,
            finding.concept.label,
            finding.site and finding.site.label,
            finding.side,
            finding.size,
            ", ".join(quality.label for quality in finding.qualities),
        )
        for finding in report.findings
    ]
    print(printable(report.id))
    table(("section", "status", "finding", "site", "side", "size", "qualities"), rows) if rows else print(
        "  no findings"
    )
    for kind in ("discouraged", "misspelling"):
        for text, suggestion in dict.fromkeys((it.text, it.suggestion) for it in report.remarks if it.kind == kind):
            print(printable(f'  {kind} "{_flat(text)}": {suggestion}'))
    if unknown := dict.fromkeys(remark.text for remark in report.remarks if remark.kind == "unknown"):
        print(printable(f"  unknown: {', '.join(unknown)}"))
    print()


def _flat(text: str) -> str:
    return " ".join(text.split())
