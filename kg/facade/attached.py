"""The verbs of a graph whose data is at another engine's endpoint. Any other verb says that it needs a store."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NoReturn

from kg.errors import InputError, NotFoundError
from kg.facade.exploring import MOST_RESULTS, Exploring, _within
from kg.facade.files import Files, Loaded
from kg.facade.history import History
from kg.facade.querying import _base
from kg.facade.remote import Remote
from kg.facade.validation import ShapeFiles, Validation

if TYPE_CHECKING:
    import polars as pl

    from kg.explore.describe import Description, Direction
    from kg.explore.hierarchy import Hierarchy
    from kg.explore.profile import Profile
    from kg.explore.remote import Explorer
    from kg.explore.vocabulary import Vocabulary
    from kg.shacl import Report
    from kg.sparql import Result
    from kg.sparql.remote.queries import RemoteQuery
    from kg.store.formats import Problem
    from kg.store.snapshot import Snapshot
    from kg.store.terms import Term

_NO_HISTORY = "an endpoint has no revisions to read"
_NO_CHOICE = "an endpoint's inferences cannot be turned on or off from here; it shows those that it holds or draws"


@dataclass(frozen=True)
class Sent:
    """An update that an engine has accepted. Engines do not tell what it changed."""

    endpoint: str

    def to_json(self) -> dict[str, Any]:
        return vars(self).copy()

    def __str__(self) -> str:
        return f"{self.endpoint} applied the update"


@dataclass(frozen=True)
class Uploaded(Loaded):
    """A load that an engine has accepted. `added` counts the quads sent, whether or not they were new."""

    endpoint: str = field(kw_only=True)

    def to_json(self) -> dict[str, Any]:
        return {"endpoint": self.endpoint, "sent": self.added, "problems": super().to_json()["problems"]}


class _Own(History, Remote):
    """The store beside an endpoint."""

    def __init__(self, graph: Attached) -> None:
        self.settings, self.store = graph.settings, graph.store


def _on_own_store(name: str) -> Any:
    def verb(self: Attached, *arguments: Any, **options: Any) -> Any:
        return getattr(_Own(self), name)(*arguments, **options)

    return verb


class Attached(Exploring, Files, History, Remote, Validation):
    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        endpoint: str,
        update_endpoint: str | None = None,
        **options: Any,
    ) -> None:
        """The store in `path`, or one in memory, holds the patterns and prefixes that queries may use."""
        from kg.sparql.remote.endpoint import Endpoint

        super().__init__(path, **options)
        self.endpoint = Endpoint(endpoint, self.settings, update_endpoint)
        self.attachment = {"endpoint": endpoint, "update_endpoint": update_endpoint}

    def __len__(self) -> int:
        return int(self.query("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }")["n"][0])

    def __repr__(self) -> str:
        return f"<KnowledgeGraph at {self.endpoint.name}>"

    def _needs_a_store(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(f"this needs a store, and cannot work on {self.endpoint.name}; `kg pull` copies data into one")

    # Every verb that is not rewritten below starts from one of these.
    snapshot = transaction = log = changes = backup = restore = purge = origins = _needs_a_store
    pull = push = guard_off = reason = _needs_a_store

    prefix, pattern_add, pattern_remove, pattern_list, pattern_expand = map(
        _on_own_store, ("prefix", "pattern_add", "pattern_remove", "pattern_list", "pattern_expand")
    )

    def query(self, query: str | os.PathLike[str], *, timeout: float | None = None, **options: Any) -> Result:
        """`timeout` is how long the engine may stay silent."""
        prepared = self.prepare_query(self.query_text(query), **options)
        return replace(prepared, endpoint=self.endpoint.within(timeout)).run()

    def prepare_query(  # type: ignore[override]
        self,
        text: str,
        *,
        params: Mapping[str, object] | None = None,
        at: int | None = None,
        inferred: bool = True,
        base: str | None = None,
        default_graphs: Sequence[str] = (),
        named_graphs: Sequence[str] = (),
    ) -> RemoteQuery:
        _refuse(at, not inferred)
        return self._prepare_for(self.endpoint, text, params, base, self._dataset(default_graphs, named_graphs))

    def apply_update(  # type: ignore[override]
        self,
        text: str,
        *,
        params: Mapping[str, object] | None = None,
        message: str | None = None,
        author: str | None = None,
        base: str | None = None,
        default_graphs: Sequence[str] = (),
        named_graphs: Sequence[str] = (),
    ) -> Sent:
        """An engine keeps no log, so `message` and `author` go nowhere."""
        from kg.sparql import parameters, parse_update
        from kg.sparql.remote.updates import RemoteUpdater

        update = parse_update(self._sized(text), base=_base(base, self.prefixes), prefixes=self.prefixes)
        parameters.check_names(update, params or ())
        updater = RemoteUpdater(self.endpoint, self._with_patterns, self._terms(params))
        updater.apply(update, self._dataset(default_graphs, named_graphs))
        return Sent(self.endpoint.name)

    def load(
        self,
        *sources: Any,
        graph: str | None = None,
        replace: bool = False,
        message: str | None = None,
        progress: Callable[[str, int, int], None] | None = None,
        report: Callable[[Problem], None] | None = None,
        **options: Any,
    ) -> Uploaded:
        """The files are read whole before anything is sent."""
        from kg.sparql.remote import writing

        files = Files(history=False, **vars(self.settings))
        name = graph and self._graph_term(graph)
        options |= {"graph": name, "replace": replace, "progress": progress, "report": report}
        problems = files.load(*sources, **options).problems
        quads = files.snapshot().decode(files.snapshot().quads())
        writing.load(self.endpoint, quads, name if replace else None, progress)
        return Uploaded(0, quads.height, 0, problems, endpoint=self.endpoint.name)

    def _chosen(
        self, graph: str | None, at: int | None, inferred: bool, *, graphs: bool
    ) -> tuple[Snapshot, pl.DataFrame]:
        from kg.sparql.remote import reading
        from kg.store.formats.selection import exported
        from kg.store.snapshot import Snapshot

        _refuse(at, inferred)
        names = [] if graph is None else [self._graph_term(graph)]
        quads = reading.quads(self.endpoint, *names)
        if names and quads.is_empty():
            raise NotFoundError(f"there is no graph {names[0]}")
        return exported(Snapshot.of(quads), next(iter(names), None), graphs=graphs)

    def validate(
        self,
        shapes: ShapeFiles = None,
        *,
        shapes_text: str | None = None,
        shapes_graphs: Iterable[str] = (),
        inferred: bool = False,
        skip_bad: bool = False,
        language: str | None = None,
        at: int | None = None,
        **options: Any,
    ) -> Report:
        """Only the triples of the properties that the shapes use are fetched."""
        from kg.shacl import remote, validate

        _refuse(at, inferred)
        graphs = [shapes_graphs] if isinstance(shapes_graphs, str) else list(shapes_graphs)
        holder = self.store.snapshot()
        if not (shapes or shapes_text):
            holder = remote.shapes_graph(self.endpoint, [self.term(graph) for graph in graphs])
        found, prefixes = self._shapes(holder, shapes, shapes_text, graphs, skip_bad)
        data = remote.data_graph(self.endpoint, found)
        return validate(data, found, language=language or self.settings.language, prefixes=prefixes, **options)

    def describe(
        self,
        iri: object,
        *,
        limit: int | None = None,
        offset: int = 0,
        property: object = None,
        direction: Direction | None = None,
        language: str = "en",
    ) -> Description:
        if direction not in (None, "out", "in"):
            raise InputError(f"the direction is 'out' or 'in', not {direction!r}")
        return self._explorer(language).describe(
            self.term(iri),
            limit=None if limit is None else _within("limit", limit, 1, MOST_RESULTS),
            offset=_within("offset", offset, 0, 2**31),
            property=None if property is None else self.term(property),
            direction=direction,
        )

    def profile(self, *, inferred: bool = False, language: str = "en") -> Profile:
        _refuse(None, inferred)
        return self._explorer(language).profile(self.prefixes)

    def labels(self, terms: Iterable[Term], *, language: str = "en") -> dict[Term, str]:
        return self._explorer(language).labels(terms)

    def hierarchy(self, iri: object = None, *, limit: int = 100, offset: int = 0, language: str = "en") -> Hierarchy:
        if iri is None:
            self._needs_a_store()
        page = _within("limit", limit, 1, MOST_RESULTS), _within("offset", offset, 0, 2**31)
        return self._explorer(language).hierarchy(self.term(iri), *page)

    def vocabulary(self, *, limit: int = 5000, language: str = "en") -> Vocabulary:
        return self._explorer(language).vocabulary(_within("limit", limit, 1, MOST_RESULTS))

    def graph_sizes(self) -> dict[str, int]:
        return self._explorer("en").graph_sizes()

    def document(self, iri: object, format: str = "ttl") -> str:
        from kg.sparql.remote.reading import described
        from kg.store.formats import serialize

        if (triples := described(self.endpoint, [self.term(iri)])).is_empty():
            self.describe(iri, limit=1)  # an error, unless it is an object or a property
        return b"".join(serialize(triples, format, self.prefixes)).decode()

    def _explorer(self, language: str) -> Explorer:
        from kg.explore.remote import Explorer

        return Explorer(self.endpoint, language)


def _refuse(at: int | None, chooses_inferences: bool) -> None:
    if at is not None or chooses_inferences:
        raise InputError(_NO_CHOICE if at is None else _NO_HISTORY)
