"""Looking through the library: its list, and an ontology's classes a level at a time."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from kg.authoring.library.contents import TERM, Contents
from kg.authoring.library.records import Submission
from kg.authoring.library.shelf import Shelf
from kg.errors import NotFoundError
from kg.store import columns
from kg.store.labels import labels
from kg.store.snapshot import Snapshot
from kg.store.terms import Term


@dataclass(frozen=True)
class Entry:
    """An ontology in the library. It is `imported` while a graph of the store imports it."""

    ontology: str
    name: str
    title: str | None
    licence: str | None
    released: str | None
    version: str | None
    triples: int
    imported: bool
    revisions: int | None
    submissions: tuple[Submission, ...]

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "submissions": [one.to_json() for one in self.submissions]}


@dataclass(frozen=True)
class TreeNode:
    """A class, with the number of classes directly under it."""

    iri: str
    label: str
    children: int
    definition: str | None

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def entries(shelf: Shelf) -> list[Entry]:
    sizes, aside = shelf.snapshot.graphs(), shelf.snapshot.aside
    return [
        Entry(
            one.iri,
            one.name,
            one.title,
            one.licence,
            triples=sizes[id],
            imported=id not in aside,
            revisions=one.revisions,
            submissions=one.submissions,
            **(one.current or Submission()).to_json(),
        )
        for id, one in shelf.holdings.items()
    ]


def contents_of(snapshot: Snapshot, graph: int | None) -> Contents:
    """One graph, or the default graph, as a single ontology."""

    def build() -> Contents:
        triples = snapshot.visible().triples() if graph is None else snapshot.match(g=graph)
        return Contents(snapshot, triples.with_columns(g=pl.lit(0, pl.UInt32)))

    return snapshot.cached(("contents", graph), build)


def level(contents: Contents, parent: Term | None, language: str) -> list[TreeNode]:
    """The classes directly under `parent`, or the roots, in order of label."""
    snapshot = contents.snapshot
    if parent is None:
        found = contents.depths.filter(pl.col("depth") == 1)
    elif contents.classes.filter(contents.among("s", [parent])).is_empty():
        raise NotFoundError(f"there is no class {parent} here")
    else:
        found = contents.parents.filter(contents.among("o", [parent]))
    found = contents.spelt(found.select(TERM), "s").with_columns(label=labels(snapshot, found["s"], language))
    below = contents.parents.group_by(s="o").agg(children=pl.len())
    defined = snapshot.decode(contents.definitions.join(found, on=TERM, how="semi"), ["o"])
    defined = defined.group_by("s").agg(definition=columns.lexical(pl.col("o").min()))
    rows = (
        found.join(below, on="s", how="left")
        .join(defined, on="s", how="left")
        .select(
            iri=columns.lexical(pl.col("term")),
            label=pl.coalesce("label", columns.local_name(pl.col("term"))),
            children=pl.col("children").fill_null(0),
            definition="definition",
        )
    )
    return [TreeNode(*row) for row in rows.sort(pl.col("label").str.to_lowercase(), "iri").rows()]
