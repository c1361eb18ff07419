"""`kg match`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kg import KnowledgeGraph
from kg.cli.options import DataOption, JsonOption, StoreOption, reading
from kg.cli.output import json_lines, note, printable, table
from kg.facade.matching import names_a_graph

app = typer.Typer()


class Format(StrEnum):
    table = "table"
    sssom = "sssom"
    turtle = "turtle"


@app.command()
def match(
    left: Annotated[str, typer.Argument(help="A file, or the IRI of a graph in the store.")],
    right: Annotated[str, typer.Argument(help="Another.")],
    train: Annotated[Path | None, typer.Option(metavar="PAIRS", help="Learn from a sheet of labelled pairs.")] = None,
    pair: Annotated[
        tuple[str, str] | None, typer.Option(metavar="IRI IRI", help="Ask about one pair; exit 1 if it is no match.")
    ] = None,
    threshold: Annotated[float | None, typer.Option(help="The least score to suggest. Default: 0.4")] = None,
    format: Annotated[Format, typer.Option(help="How to print the matches.")] = Format.table,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Suggest which resources or classes of two graphs are the same."""
    graph = reading(store, data) if names_a_graph(left) or names_a_graph(right) else KnowledgeGraph()
    if pair:
        verdict = graph.match_pair(left, right, *pair, train=train, threshold=threshold)
        if json:
            json_lines([verdict])
        else:
            print(
                printable(f"{'the same' if verdict.same else 'not the same'} (score {verdict.score:g}): {verdict.why}")
            )
        raise typer.Exit(0 if verdict.same else 1)
    found = graph.match(left, right, train=train, threshold=threshold)
    if json:
        json_lines(found)
    elif format is Format.table:
        short = graph.prefixes.shorten
        rows = [
            (round(m.score, 2), m.left_label, m.right_label, short(f"<{m.left}>"), short(f"<{m.right}>")) for m in found
        ]
        table(("score", "left", "right", "left IRI", "right IRI"), rows)
    else:
        print(found.to_sssom() if format is Format.sssom else found.to_turtle(), end="")
    sizes = " and ".join(f"{size:,}" for size in found.resources)
    note(f"{len(found):,} matches between {sizes} resources; {found.compared:,} pairs compared")
