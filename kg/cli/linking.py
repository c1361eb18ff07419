"""`kg link`."""

import sys
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg import InputError, KnowledgeGraph
from kg.cli.documents import SaveOption, documents
from kg.cli.options import DataOption, JsonOption, StoreOption, reading
from kg.cli.output import json_lines, note, printable, table
from kg.link.options import Measure, Method

if TYPE_CHECKING:
    from kg.link.results import LinkedDocument, Mention

app = typer.Typer()


class Format(StrEnum):
    TEXT = "text"
    TABLE = "table"
    JSON = "json"
    HTML = "html"
    NIF = "nif"
    ANNOTATION = "annotation"
    TURTLE = "turtle"


_SPELLINGS = {
    "jsonl": "json",
    "ttl": "turtle",
    "oa": "annotation",
    "jsonld": "annotation",
    "web-annotation": "annotation",
}
_DOCS = "Text files, folders, JSON Lines with id and text, NIF files, or - for standard input."


@app.command()
def link(
    docs: Annotated[list[Path], typer.Argument(metavar="DOCS", readable=False, help=_DOCS)],
    under: Annotated[
        list[str] | None, typer.Option(metavar="IRI", help="Link only to its kinds, parts and instances. Repeatable.")
    ] = None,
    given_spans: Annotated[
        bool, typer.Option("--given-spans", help='Link the spans under each document\'s "mentions".')
    ] = False,
    overlaps: Annotated[bool, typer.Option("--overlaps", help="Also give mentions inside or across others.")] = False,
    format: Annotated[
        str, typer.Option(metavar="NAME", help="text, table, json, html, nif, annotation (JSON-LD) or turtle.")
    ] = "text",
    explain: Annotated[bool, typer.Option("--explain", help="Show why each link won, and three rivals.")] = False,
    rivals: Annotated[int, typer.Option(metavar="N", min=0, help="As --explain, with up to N rivals.")] = 0,
    negation: Annotated[bool, typer.Option("--negation", help="Mark mentions present, absent or uncertain.")] = False,
    unknown: Annotated[
        bool | None,
        typer.Option(help="Give capitalised names that the graph lacks. Default: if 5% of its names are proper."),
    ] = None,
    min_score: Annotated[float, typer.Option(metavar="X", help="Treat a link that scores less as unknown.")] = 0.0,
    lang: Annotated[str | None, typer.Option(metavar="en|es", help="The language. Default: guessed.")] = None,
    train: Annotated[
        list[Path] | None, typer.Option(metavar="DOCS", help="Annotated documents to learn from. Repeatable.")
    ] = None,
    evaluate: Annotated[
        bool, typer.Option("--evaluate", help="Print only the scores against the documents' gold mentions.")
    ] = False,
    method: Annotated[Method, typer.Option(help="How candidates are ranked.")] = Method.PAGERANK,
    relatedness: Annotated[Measure, typer.Option(help="How entities support one another.")] = Measure.COMBINED,
    popularity: Annotated[
        str | None, typer.Option(metavar="IRI", help="The property that gives priors. Default: found by its name.")
    ] = None,
    processes: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="For long batches. Default: one a core, up to 4.")
    ] = None,
    save: SaveOption = False,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Find the graph's entities in text."""
    from kg.link.evaluation import score

    name = _SPELLINGS.get(format.lower(), format.lower())
    if name not in list(Format):
        raise InputError(f"no format is called {format!r}: choose from {', '.join(Format)}")
    if json and name not in (Format.TEXT, Format.JSON):
        raise InputError(f"give --json or --format {format}, not both")
    if save and data:
        raise InputError("--save writes to a store, and --data has none: load the files first")
    shown = Format.JSON if json else Format(name)
    with reading(store, data) as graph, documents(docs) as batch:
        results = graph.iter_link(
            docs,
            on_error=batch.report,
            processes=processes,
            under=under,
            given_spans=given_spans,
            overlaps=overlaps,
            lang=lang,
            method=method,
            relatedness=relatedness,
            popularity=popularity,
            unknown=unknown,
            negation=negation,
            rivals=rivals or 3 * explain,
            min_score=min_score,
            train=train or None,
        )
        if save:
            results = _saved(results, graph)
        if evaluate:
            scores = score(results)
            json_lines([scores]) if shown is Format.JSON else print(scores)
        else:
            _show(_scored(results), shown, lambda iri: graph.prefixes.shorten(f"<{iri}>"))


def _saved(results: Iterable[LinkedDocument], graph: KnowledgeGraph) -> Iterator[LinkedDocument]:
    """Save before printing, so that a closed pipe cannot lose the write."""
    kept, before = list(results), graph.store.revision
    graph.save_links(kept)
    note(f"saved as revision {graph.store.revision}" if graph.store.revision != before else "nothing new to save")
    return iter(kept)


def _scored(results: Iterable[LinkedDocument]) -> Iterator[LinkedDocument]:
    """Pass the results on, and afterwards tell the scores if the documents had gold links."""
    from kg.link.evaluation import Scorer

    scorer, problem, unscored = Scorer(), None, 0
    for linked in results:
        try:
            if isinstance(linked.document.fields.get("mentions"), list):
                scorer.add(linked)
        except InputError as error:
            problem, unscored = problem or error, unscored + 1
        yield linked
    if problem:
        note(f"not scored: {problem}" + (f" (and {unscored - 1:,} more)" if unscored > 1 else ""))
    if scorer.has_gold:
        note(str(scorer.scores()))


def _show(results: Iterable[LinkedDocument], format: Format, shorten: Callable[[str], str]) -> None:
    if format is Format.JSON:
        return json_lines(results)
    from kg.link import writing

    if format is Format.ANNOTATION:
        json_lines(map(writing.web_annotations, results))
    elif format is Format.HTML:
        print(writing.as_html(results, shorten))
    elif format in (Format.NIF, Format.TURTLE):
        sys.stdout.buffer.writelines(writing.as_rdf(results, as_nif=format is Format.NIF))
    else:
        for linked in results:
            typer.secho(printable(linked.id), bold=True)
            if format is Format.TEXT:
                typer.echo("".join(_marked(*piece) for piece in writing.pieces(linked)).rstrip() + "\n")
            _mention_table(linked, shorten)
            print()
    return None


def _marked(words: str, mention: Mention | None) -> str:
    """Brackets mark a mention, and on a terminal colour too."""
    words = "\n".join(map(printable, words.replace("\r\n", "\n").split("\n")))
    return typer.style(f"[{words}]", fg="green" if mention.iri else "yellow") if mention else words


def _mention_table(linked: LinkedDocument, shorten: Callable[[str], str]) -> None:
    if not linked.mentions:
        return print("no mentions")
    rows: list[list[object]] = []
    for found in linked:
        remark = "; ".join(filter(None, [found.status, found.evidence.why if found.evidence else None]))
        label = found.evidence.title if found.evidence else found.label or "(unknown)"
        words, iri = " ".join(found.text.split()), shorten(found.iri) if found.iri else "NIL"
        rows.append([found.start, words, label, iri, f"{found.score:.2f}", remark])
        rows += ([None, "  or", at.title, shorten(at.iri), f"{at.score:.2f}", at.why] for at in found.rivals)
    width = 6 if any(row[-1] for row in rows) else 5
    return table(("at", "words", "entity", "iri", "score", "notes")[:width], [row[:width] for row in rows])
