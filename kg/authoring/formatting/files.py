"""Formatting files: choose the layout for the syntax, prove that nothing was lost, and only then write."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from kg.authoring.diff import diff
from kg.authoring.formatting import reordering
from kg.authoring.formatting.rdfxml import format_rdfxml
from kg.authoring.formatting.turtle import format_turtle
from kg.authoring.outline import TURTLE_LIKE
from kg.authoring.project import PathLike
from kg.errors import InputError
from kg.settings import Settings
from kg.store import formats
from kg.store.formats import LossError, Source
from kg.store.formats.document import Document
from kg.store.formats.problems import report_problems
from kg.store.formats.writing import write_bytes

_LAYOUTS: dict[str, Callable[[Document], str]] = {
    **dict.fromkeys(TURTLE_LIKE, format_turtle),
    "rdf": format_rdfxml,
    "obo": reordering.format_obo,
    "ofn": reordering.format_functional,
    "owx": reordering.format_owlxml,
    "jsonld": reordering.format_jsonld,
}


@dataclass(frozen=True)
class Formatted:
    """A file's formatted text, and whether the file differed from it."""

    file: str
    changed: bool
    text: str = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return {"file": self.file, "changed": self.changed}


def formatted_text(source: Source, settings: Settings | None = None, *, skip_bad: bool = False) -> str:
    """The formatted text. It is read back, and refused unless it says what the source says.

    With `skip_bad`, a malformed IRI in RDF/XML stays as it is written; any other fault is still an error, since what
    cannot be read cannot be kept.
    """
    settings, syntax = settings or Settings(), source.syntax()
    reading = formats.read(source, settings=settings, skip_bad=skip_bad and syntax.name == "rdf")
    before = reading.frame()
    text = _LAYOUTS[syntax.name](Document(source, source.base, settings=settings))
    report_problems(reading.problems)
    if text.encode() == b"".join(source.chunks()):
        return text
    again = replace(reading, sources=[replace(source, content=text.encode())], base=source.base, syntax=syntax)
    try:
        changes = diff(before, again.frame())
    except InputError as error:
        raise LossError(f"{source.name} cannot be formatted without loss, so it is unchanged: {error}") from None
    if changes:
        first = changes.changes[0]
        raise LossError(f"{source.name} is unchanged, since formatting would alter {first.name}: {first}")
    return text


def format_files(
    sources: Iterable[Source],
    out: PathLike | None = None,
    *,
    write: bool = True,
    settings: Settings | None = None,
    skip_bad: bool = False,
) -> list[Formatted]:
    """Format files in place, or one into `out`. None is written until all have been formatted."""
    sources = list(sources)
    if out is not None:
        _check_output(sources, Path(out))
    texts = [formatted_text(source, settings, skip_bad=skip_bad) for source in sources]
    results = [
        Formatted(source.name, text.encode() != b"".join(source.chunks()), text)
        for source, text in zip(sources, texts, strict=True)
    ]
    for source, result in zip(sources, results, strict=True):
        target = out or (source.content if result.changed and isinstance(source.content, Path) else None)
        if write and target:
            write_bytes([result.text.encode()], target)
    return results


def _check_output(sources: list[Source], out: Path) -> None:
    if len(sources) != 1:
        raise InputError("an output file takes one input; without it, each file is formatted in place")
    named, own = formats.syntax_of_name(str(out)), sources[0].syntax()
    if named and out.suffix not in (".owl", ".xml") and named != own and {named.name, own.name} != {"ttl", "trig"}:
        raise InputError(
            f"formatting keeps the file's own syntax, {own.title}; "
            f"to convert, run `kg export --data {sources[0].name} -o {out}`"
        )
