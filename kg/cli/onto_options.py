"""What the commands of the library and of reuse share."""

from pathlib import Path
from typing import Annotated

import typer

from kg import InputError, KnowledgeGraph
from kg.cli.options import reading

WeightOption = Annotated[list[str] | None, typer.Option("--weight", metavar="NAME=N", help="A weight. Repeatable.")]


def library(store: Path | None, data: list[Path] | None) -> KnowledgeGraph:
    """The store, or a library in memory of the `--data` files."""
    if store or not data:
        return reading(store, data)
    graph = KnowledgeGraph(history=False)
    graph.onto_add(*data)
    return graph


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    split = [text.partition("=") for text in given or ()]
    if wrong := [name for name, equals, _ in split if not equals]:
        raise InputError(f"{option} takes NAME=VALUE, not {wrong[0]!r}")
    return {name.strip(): value.strip() for name, _, value in split}


def weights(given: list[str] | None) -> dict[str, float]:
    try:
        return {name.replace("-", "_"): float(value) for name, value in pairs(given, "--weight").items()}
    except ValueError:
        raise InputError(f"--weight takes a name and a number, as in links=0.2, not {' '.join(given or ())}") from None
