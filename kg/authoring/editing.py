"""Editing one term of a store: what is said of it now, and a proposed change as staged writes."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from kg.authoring.description import description
from kg.authoring.diff import Diff, diff
from kg.authoring.phrasing import Names, Phrasing, kinds_of, spelt
from kg.authoring.statements import statements
from kg.errors import InputError
from kg.store import formats, terms
from kg.store.columns import POSITIONS, is_blank, is_iri
from kg.store.prefixes import Prefixes
from kg.store.snapshot import Snapshot
from kg.store.terms import Term
from kg.store.transaction import Transaction

_TRIPLE = ["s", "p", "o"]


@dataclass(frozen=True)
class Line:
    """One statement of a term. `value` is a term, or None for an expression."""

    property: str
    aspect: str
    value: Term | None
    text: str


@dataclass(frozen=True)
class TermSource:
    """What a store states of a term at a revision, in words and as Turtle to edit."""

    iri: str
    label: str
    kind: str | None
    revision: int
    statements: tuple[Line, ...]
    turtle: str

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Proposal:
    """`turtle` replaces everything that is said of `term`; `remove` and `add` are Turtle too."""

    term: Term | None = None
    turtle: str | None = None
    add: str | None = None
    remove: str | None = None

    def conflicts(self, read: Snapshot, now: Snapshot) -> bool:
        """Whether the term has changed since the snapshot in which it was read."""
        old, new = (description(side.visible(), filter(None, [self.term])).quads for side in (read, now))
        return set(old.rows()) != set(new.rows())

    def stage(self, transaction: Transaction, prefixes: Prefixes) -> None:
        """New triples go to the graph that says the most of their subject. What stays the same is not touched."""
        if (self.term is None) != (self.turtle is None):
            raise InputError("a term and its new Turtle go together")
        if self.term is not None and self.turtle is not None:
            _replace(transaction, self.term, _read(self.turtle, "the term's Turtle", prefixes))
        if self.remove:
            gone = _read(self.remove, "the triples to remove", prefixes)
            if gone.select((is_blank(pl.col("s")) | is_blank(pl.col("o"))).any()).item():
                raise InputError("a blank node cannot be named for removal; send the term's whole Turtle without it")
            visible = transaction.snapshot.visible()
            ids = visible.encode(gone.select(_TRIPLE))
            transaction.remove(visible.match(ids["s"], ids["p"]).join(ids, _TRIPLE, "semi"))
        if self.add:
            _add(transaction, _read(self.add, "the triples to add", prefixes), transaction.base)


def term_source(snapshot: Snapshot, term: Term, prefixes: Prefixes, language: str = "en") -> TermSource:
    """A term of which nothing is said has no statements, so that it can be made."""
    visible = snapshot.visible()
    quads = description(visible, [term]).quads
    mentioned = {term, *quads["p"], *quads["o"]}
    names = Names.of(visible.decode(visible.match(visible.terms.ids(list(mentioned)))), mentioned, prefixes, language)
    said = statements(quads)
    phrasing = Phrasing(said.parts, names, brief=True)
    lines = [
        Line(terms.lexical(p), names.aspect(p), None if terms.is_blank(value) else value, spelt(phrasing.phrase(value)))
        for s, p, o in said.rows.select(_TRIPLE).iter_rows()
        if term in (s, o)
        for value in [o if s == term else s]
    ]
    turtle = b"".join(formats.serialize(quads, "ttl", prefixes)).decode()
    lines.sort(key=lambda line: (line.aspect, line.text))
    return TermSource(
        terms.lexical(term), names.label(term), kinds_of(quads).get(term), snapshot.revision, tuple(lines), turtle
    )


def staged_diff(before: Snapshot, after: Snapshot, prefixes: Prefixes, language: str = "en") -> Diff:
    """A small change to a store in words. Only the terms that it touches are compared."""
    before, after = before.visible(), after.visible()
    change = after.since(before)
    touched = pl.concat([change.added, change.removed])
    subjects = {*touched["s"], *touched.filter(pl.col("p").str.ends_with("#annotatedSource>"))["o"]}
    sides = []
    for snapshot, own in ((before, change.removed), (after, change.added)):
        sides.append(pl.concat([description(snapshot, filter(terms.is_iri, subjects)).quads, own]))
    mentioned = after.terms.ids(pl.concat([side[name].alias("s") for side in sides for name in "po"]).unique())
    labels = after.decode(after.match(mentioned))
    return diff(sides[0], sides[1], prefixes, context=labels, language=language)


def _read(text: str, name: str, prefixes: Mapping[str, str]) -> pl.DataFrame:
    """Turtle that may use the store's prefixes. They are declared on its first line, so line numbers hold."""
    used = "".join(f"@prefix {prefix}: <{space}> . " for prefix, space in prefixes.items() if f"{prefix}:" in text)
    return formats.read(formats.Source.of_data(used + text.removeprefix("\ufeff"), name), format="ttl").frame()


def _replace(transaction: Transaction, term: Term, quads: pl.DataFrame) -> None:
    visible = transaction.snapshot.visible()
    present = description(visible, [term])
    has_blank = is_blank(pl.col("s")) | is_blank(pl.col("o"))
    old, new = (statements(side.filter(has_blank)).rows.sort(pl.all()) for side in (present.quads, quads))
    stale = present.own
    if old.equals(new):
        stale, quads = stale.filter(~has_blank), quads.filter(~has_blank)
    transaction.remove(stale.join(quads.filter(~has_blank), _TRIPLE, "anti"))
    _add(transaction, quads, visible)


def _add(transaction: Transaction, quads: pl.DataFrame, homes: Snapshot) -> None:
    visible, homes = transaction.snapshot.visible(), homes.visible()
    named = quads.filter(is_iri(pl.col("s")))["s"].unique()
    quads = quads.join(visible.decode(visible.match(visible.terms.ids(named))), _TRIPLE, "anti")
    counts = homes.decode(homes.match(homes.terms.ids(named))).group_by("s", "g").len().sort("len", "g")
    graphs = dict(counts.select("s", "g").rows())
    usual = counts["g"][-1] if counts.height else ""
    has_blank = is_blank(pl.col("s")) | is_blank(pl.col("o"))
    home = (
        pl.when(has_blank)
        .then(pl.lit(usual))
        .otherwise(pl.col("s").replace_strict(graphs, default=usual, return_dtype=pl.String))
    )
    transaction.add(quads.with_columns(g=home).select(POSITIONS))
