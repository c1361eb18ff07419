"""Files in and out."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeGuard, overload

from kg.errors import InputError, NotFoundError
from kg.facade.core import Core

if TYPE_CHECKING:
    import networkx
    import polars as pl
    import rdflib

    from kg.store.formats import Problem, SourceLike
    from kg.store.formats.reading import Progress
    from kg.store.formats.writing import OnLoss
    from kg.store.snapshot import Snapshot


@dataclass(frozen=True)
class Loaded:
    """What a load did. `problems` lists the parts of the files that gave no triples."""

    revision: int
    added: int
    removed: int
    problems: tuple[Problem, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "problems": [problem.to_json() for problem in self.problems]}


def _is_rdflib(source: object) -> TypeGuard[rdflib.Graph]:
    return "rdflib" in sys.modules and isinstance(source, sys.modules["rdflib"].Graph)


class Files(Core):
    def load(
        self,
        *sources: SourceLike | rdflib.Graph,
        data: str | bytes | None = None,
        format: str | None = None,
        graph: str | None = None,
        base: str | None = None,
        replace: bool = False,
        skip_bad: bool = False,
        message: str | None = None,
        progress: Progress | None = None,
        report: Callable[[Problem], None] | None = None,
    ) -> Loaded:
        """Load files, folders, `-`, open files, rdflib graphs and the text in `data`, as one revision or not at all.

        `graph` takes the triples that name no graph, and `replace` empties it first. `skip_bad` leaves out what is
        wrong in place of failing. Whatever is left out goes to `report`, or else to the log as a warning.
        """
        from kg.store import formats
        from kg.store.formats import objects
        from kg.store.formats.problems import report_problems

        if replace and graph is None:
            raise InputError("--replace needs --graph, the graph to replace")
        if not sources and data is None:
            raise InputError("nothing to load: give a file, a folder or data")
        target = "" if graph is None else self._graph_term(graph)
        files: list[Any] = [source for source in sources if not _is_rdflib(source)]
        reading = formats.read(
            *files,
            data=data,
            format=format,
            graph=target or None,
            base=base,
            skip_bad=skip_bad,
            settings=self.settings,
            progress=progress,
        )
        names = [Path(source.name).name for source in reading.sources] or ["an rdflib graph"]
        summary = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
        with self.transaction(message or f"load {summary}") as transaction:
            before = transaction.result
            if replace:
                transaction.remove(transaction.snapshot.match(g=target))
            transaction.add(reading)
            report_problems(reading.problems, report)
            if reading.problems and not reading.count:
                raise InputError(f"nothing could be loaded: {reading.problems[0]}")
            for name, prefixes in reading.bindings.items():
                transaction.bind(prefixes, Path(name).name)
            for given in filter(_is_rdflib, sources):
                transaction.add(objects.frames_of_rdflib(given, target))
                transaction.bind(objects.declared_prefixes(given), "an rdflib graph")
        after = transaction.result
        added, removed = max(after.added - before.added, 0), max(after.removed - before.removed, 0)
        return Loaded(after.revision, added, removed, tuple(reading.problems))

    @overload
    def export(self, out: None = None, **options: Any) -> str: ...

    @overload
    def export(self, out: str | os.PathLike[str] | IO[Any], **options: Any) -> None: ...

    def export(  # type: ignore[misc]
        self,
        out: str | os.PathLike[str] | IO[Any] | None = None,
        *,
        format: str | None = None,
        graph: str | None = None,
        at: int | None = None,
        inferred: bool = False,
        on_loss: OnLoss | None = None,
        progress: Progress | None = None,
    ) -> str | None:
        """Write the store to a path or an open file, or return it as text.

        The format is the one named, else the path's, else N-Quads. N-Quads, TriG and JSON-LD keep every graph; the
        others get the default graph's triples. Inferences are written as triples of the unnamed graph.
        """
        from kg.store import formats

        syntax = formats.output_syntax(format, out)
        snapshot, quads = self._chosen(graph, at, inferred, graphs=syntax.graphs)

        def frames() -> Iterator[pl.DataFrame]:
            done = 0
            for frame in snapshot.frames(quads):
                yield frame
                done += frame.height
                if progress:
                    progress(syntax.title, done, quads.height)

        text = io.BytesIO()
        formats.write(frames(), text if out is None else out, syntax.name, self.prefixes, on_loss=on_loss)
        return text.getvalue().decode() if out is None else None

    def to_rdflib(self, *, graph: str | None = None, at: int | None = None, inferred: bool = False) -> rdflib.Graph:
        """The default graph, or one named graph, as an rdflib graph with every literal as it was written."""
        import rdflib

        return self._filled(rdflib.Graph(), *self._chosen(graph, at, inferred, graphs=False))

    def to_rdflib_dataset(self, *, at: int | None = None, inferred: bool = False) -> rdflib.Dataset:
        """Every graph, as an rdflib dataset."""
        import rdflib

        dataset = rdflib.Dataset()
        self._filled(dataset, *self._chosen(None, at, inferred, graphs=True))
        return dataset

    def to_networkx(
        self, *, graph: str | None = None, at: int | None = None, inferred: bool = False
    ) -> networkx.MultiDiGraph:
        """Resources as nodes named by their IRIs, and links as edges keyed by predicate.

        A node's types and literals are its attributes, as lists of Python values under the predicate's IRI.
        """
        from kg.store.formats.objects import to_networkx

        snapshot, triples = self._chosen(graph, at, inferred, graphs=False)
        return to_networkx(snapshot.decode(triples))

    def _filled(self, graph: rdflib.Graph, snapshot: Snapshot, quads: pl.DataFrame) -> rdflib.Graph:
        from kg.store.formats.objects import to_rdflib

        to_rdflib(snapshot.decode(quads), self.prefixes.remembered, graph)
        return graph

    def _graph_term(self, graph: str) -> str:
        return f"<{self.prefixes.expand(graph)}>"

    def _chosen(
        self, graph: str | None, at: int | None, inferred: bool, *, graphs: bool
    ) -> tuple[Snapshot, pl.DataFrame]:
        """A snapshot, and the id frame of what to export from it: quads with `graphs`, else triples."""
        from kg.store.formats.selection import exported

        snapshot = self._spelt_out(self.view(at, inferred), or_linked=True)
        name = None if graph is None else self._graph_term(graph)
        if name and snapshot.terms.id(name) not in snapshot.graphs():
            raise NotFoundError(f"there is no graph {name}")
        return exported(snapshot, name, graphs=graphs)
