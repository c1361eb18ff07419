"""What the text commands share: the DOCS argument, `--save`, and passing over a bad document."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kg import InputError, KgError, KnowledgeGraph
from kg.cli.options import reading, store_path, writing

if TYPE_CHECKING:
    from kg.text.documents import Document

DocsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="DOCS",
        readable=False,
        help="Text files, folders, JSON Lines with id and text, or - for standard input.",
    ),
]
SaveOption = Annotated[bool, typer.Option("--save", help="Write the documents and what was found into the store.")]


class Batch:
    """The sound documents of a command's arguments, streamed. Each bad one is named on standard error."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self.exit_code = 0

    def __iter__(self) -> Iterator[Document]:
        from kg.text.documents import read_documents

        return read_documents(self._paths, self.report)

    def report(self, error: KgError) -> None:
        """Tell of a document that is passed over, and make the command fail once the others are done."""
        typer.echo(f"error: {error}", err=True)
        self.exit_code = max(self.exit_code, error.exit_code)


@contextmanager
def documents(paths: list[Path]) -> Iterator[Batch]:
    """Give the documents to the block, and afterwards exit with an error code if any was bad."""
    batch = Batch(paths)
    yield batch
    if batch.exit_code:
        raise typer.Exit(batch.exit_code)


def optional_graph(store: Path | None, data: list[Path] | None, save: bool) -> KnowledgeGraph:
    """The graph of a text command that can use one: the store or the `--data` files, else an empty graph."""
    if save and data:
        raise InputError("--save writes to a store, which --data leaves out")
    if save:
        return writing(store)
    return reading(store, data) if store or data or store_path(None).is_dir() else KnowledgeGraph()
