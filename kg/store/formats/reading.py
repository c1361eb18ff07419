"""Reading documents of any syntax as quad frames."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import cast

import polars as pl
import pyoxigraph as ox

from kg.errors import InputError, TooLargeError
from kg.settings import Settings
from kg.store.columns import quad_frame
from kg.store.formats.ahead import ahead
from kg.store.formats.blanks import BlankLabels
from kg.store.formats.document import Document
from kg.store.formats.problems import ParseError, Problem, report_problems
from kg.store.formats.sources import Source, SourceLike, find_sources
from kg.store.formats.syntaxes import Syntax, syntax_named
from kg.store.snapshot import Snapshot

type Progress = Callable[[str, int, int], None]
"""Called with the name of the current file, the bytes read so far and the bytes in all."""

_WORTH_A_THREAD = 1 << 18

# A reader's module is imported on first use, since several bring libraries of their own.
_READERS: dict[str, tuple[str, str, dict[str, bool]]] = {
    "nt": ("lines", "read_lines", {"graphs": False}),
    "nq": ("lines", "read_lines", {"graphs": True}),
    "ttl": ("turtle", "read_turtle", {"graphs": False}),
    "trig": ("turtle", "read_turtle", {"graphs": True}),
    "rdf": ("rdfxml", "read_rdfxml", {}),
    "jsonld": ("jsonld", "read_jsonld", {}),
    "obo": ("obo.reader", "read_obo", {}),
    "ofn": ("owl.functional", "read_functional", {}),
    "owx": ("owl.owlxml", "read_owlxml", {}),
}


@dataclass
class Reading:
    """Quad frames of bounded size, parsed as they are iterated.

    `prefixes`, `bindings` (the prefixes of each file), `problems` and `count` are complete after the last frame.
    """

    sources: list[Source]
    syntax: Syntax | None = None
    graph: str | None = None
    base: str | None = None
    skip_bad: bool = False
    settings: Settings = field(default_factory=Settings)
    progress: Progress | None = None
    bindings: dict[str, dict[str, str]] = field(default_factory=dict, init=False)
    problems: list[Problem] = field(default_factory=list, init=False)
    count: int = field(default=0, init=False)

    @property
    def prefixes(self) -> dict[str, str]:
        """Prefix names with their namespaces. Where files differ, the first one wins."""
        return {name: iri for binding in reversed(self.bindings.values()) for name, iri in binding.items()}

    def frame(self) -> pl.DataFrame:
        """All the quads as one frame. A quad that is stated twice appears twice."""
        return pl.concat([quad_frame(), *self])

    def __iter__(self) -> Iterator[pl.DataFrame]:
        self.bindings, self.problems, self.count = {}, [], 0
        done, total = 0, sum(source.size for source in self.sources)
        for source in self.sources:
            advance = partial(self._advance, source.name, done, total)
            document = Document(source, self.base or source.base, self.skip_bad, self.settings, advance)
            for frame in self._frames(document):
                self.count += frame.height
                yield frame if self.graph is None else frame.with_columns(pl.col("g").replace("", self.graph))
            self.bindings[source.name] = document.prefixes
            self.problems += document.problems
            done += source.size

    def _advance(self, name: str, done: int, total: int, position: int) -> None:
        if self.progress:
            self.progress(name, done + position, total)

    def _frames(self, document: Document) -> Iterator[pl.DataFrame]:
        module, function, options = _READERS[(self.syntax or document.source.syntax()).name]
        labels = BlankLabels(document)
        before = self.count
        try:
            frames = getattr(import_module(f"{__package__}.{module}"), function)(document, **options)
            frames = (labels.apply(frame) for frame in frames if frame.height)
            yield from ahead(frames) if document.source.size > _WORTH_A_THREAD else frames
        except ParseError as error:
            if not self.skip_bad:
                raise
            extent = "the rest of the file" if self.count > before else "the whole file"
            document.note(error.problem.line, f"{error.problem.cause} ({extent} is left out)")
        except MemoryError as error:
            if "buffer" not in str(error):
                raise
            raise TooLargeError(f"{document.source.name} holds a term longer than the limit of 16 MB.") from None


def read(
    *sources: SourceLike,
    data: str | bytes | None = None,
    format: str | None = None,
    graph: str | None = None,
    base: str | None = None,
    skip_bad: bool = False,
    settings: Settings | None = None,
    progress: Progress | None = None,
) -> Reading:
    """Read files, folders, `-` or open files, and `data` as the text of one more document.

    `format` is a name or media type; without it, each document's content and extension decide. `graph` is the term
    of the graph that takes the triples that name none. `data` can refer to no local file.

    >>> read(data="<urn:a> <urn:b> 1.50 .").frame()["o"][0]
    '"1.50"^^<http://www.w3.org/2001/XMLSchema#decimal>'
    """
    if base is not None:
        try:
            ox.NamedNode(base)
        except ValueError as error:
            raise InputError(f"The base {base!r} is not an absolute IRI: {error}") from None
    settings = settings or Settings.from_environment()
    documents = find_sources(sources) + ([] if data is None else [Source.of_data(data)])
    return Reading(documents, syntax_named(format) if format else None, graph, base, skip_bad, settings, progress)


def read_snapshot(
    sources: SourceLike | Iterable[SourceLike] = (),
    *,
    data: str | bytes | None = None,
    format: str | None = None,
    base: str | None = None,
) -> Snapshot:
    """One or more files, or the text in `data`, as a snapshot that belongs to no store."""
    several = isinstance(sources, Iterable) and not isinstance(sources, str | io.IOBase)
    given = cast(Iterable[SourceLike], sources if several else [sources])
    reading = read(*given, data=data, format=format, base=base)
    snapshot = Snapshot.of(reading)
    report_problems(reading.problems)
    return snapshot
