"""A snapshot with its label index and link graph: what every way of exploring starts from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from kg.errors import NotFoundError
from kg.explore.arrays import Array, id_series
from kg.explore.cache import Tables, kept, shared
from kg.explore.index import LabelIndex, label_index
from kg.explore.links import IdTriple, LinkGraph, link_graph
from kg.explore.names import NAMING, Kind, in_words, naming_links
from kg.explore.results import Resource, Triple
from kg.reason.patterns import PATTERNS
from kg.store import columns, terms
from kg.store.labels import labels
from kg.store.snapshot import Snapshot
from kg.store.terms import Term
from kg.text.tokens import words


@dataclass(frozen=True)
class Atlas:
    """Cheap to make: the indexes are built on first use and belong to the snapshot."""

    snapshot: Snapshot
    cache_dir: Path | None = None
    language: str = "en"

    @classmethod
    def of(cls, view: Snapshot, cache_dir: Path | None = None, language: str = "en") -> Atlas:
        """The atlas of a store's view: its default graph, and its patterns."""
        return cls(view.without(view.aside - {view.terms.id(PATTERNS)}), cache_dir, language)

    @property
    def index(self) -> LabelIndex:
        return label_index(self.snapshot, self.cache_dir)

    @property
    def links(self) -> LinkGraph:
        return link_graph(self.snapshot, self.cache_dir)

    @property
    def owners(self) -> Array:
        """For each term id, the resource that it is merely a part of, or 0.

        A part has no name and one incoming link: an address, a production event, an OWL restriction.
        """

        def build() -> Tables:
            links, index = self.links, self.index
            part = links.incoming == 1
            part[index.resources[index.kinds < len(NAMING)]] = False
            sources = links.sources()
            upward = part[sources] & ~links.forward
            owners = np.zeros(links.size, dtype=np.uint32)
            owners[sources[upward]] = links.targets[upward]
            return {"owners": pl.DataFrame({"owner": owners})}

        return shared(
            self.snapshot,
            "owners",
            lambda: kept(self.snapshot, self.cache_dir, "owners", build)["owners"]["owner"].to_numpy(),
        )

    def id(self, term: Term) -> int:
        """The id of a resource that some triple mentions; for any other, an error that suggests what was meant."""
        snapshot, id = self.snapshot, self.snapshot.terms.id(term)
        if id is not None and (id in snapshot.predicates() or len(snapshot.match(id)) or len(snapshot.match(o=id))):
            return id
        name = pl.select(in_words(pl.lit(terms.local_name(term)[:100]))).item()
        raise NotFoundError(f"{term} is not in the graph. {self.namesakes(name)}")

    def namesakes(self, name: str) -> str:
        """A sentence that suggests resources of some such name."""
        alike = self.index.search(" ".join(words(name)[:8]), limit=3, kinds=(*NAMING, Kind.CODE), every_word=True)
        found = [f"{resource.term} ({resource.label})" for resource in self.resources(alike["resource"])]
        return f"Did you mean {' or '.join(found)}?" if found else "`kg search` finds resources by name."

    def resources(self, ids: Iterable[int]) -> list[Resource]:
        """Each id with its label: a stated one, else one on a separate node, else its rdf:value or local name."""
        wanted = id_series(list(ids))
        found = self.snapshot.terms.decode(wanted)
        stated = labels(self.snapshot, wanted, self.language)
        held = self._stand_ins(wanted.filter(stated.is_null() & ~found.str.starts_with('"')))
        return [
            Resource(term, label or held.get(id) or _plain_label(term))
            for id, term, label in zip(wanted, found, stated, strict=True)
        ]

    def labels(self, ids: pl.Series) -> pl.Series:
        """The labels of `resources` as a column, for sorting and filtering many."""
        stated = labels(self.snapshot, ids, self.language)
        held = ids.replace_strict(self._stand_ins(ids.filter(stated.is_null())), default=None, return_dtype=pl.String)
        term = pl.lit(self.snapshot.terms.decode(ids))
        return pl.select(label=pl.coalesce(stated, held, columns.local_name(term), term)).to_series()

    def decode(self, graphs: list[list[IdTriple]]) -> list[tuple[tuple[Triple, ...], dict[Term, str]]]:
        """Small graphs as terms, each with the labels of its terms."""
        ids = list({id for triples in graphs for triple in triples for id in triple})
        known = dict(zip(ids, self.resources(ids), strict=True))
        return [
            (
                tuple((known[s].term, known[p].term, known[o].term) for s, p, o in triples),
                {known[id].term: known[id].label for triple in triples for id in triple},
            )
            for triples in graphs
        ]

    def _stand_ins(self, ids: pl.Series) -> dict[int, str]:
        """What to show for resources that state no label."""
        held, value = self._held_labels(ids), self.snapshot.terms.id(terms.RDF.value)
        if value is None or ids.is_empty():
            return held
        found = self.snapshot.decode(self.snapshot.match(ids, value), ["o"]).filter(columns.is_literal(pl.col("o")))
        return dict(found.group_by("s").agg(columns.lexical(pl.col("o").min())).iter_rows()) | held

    def _held_labels(self, ids: pl.Series) -> dict[int, str]:
        if ids.is_empty() or not naming_links(self.snapshot):
            return {}
        held = self.snapshot.cached(
            "held labels",
            lambda: self.index.names.filter(pl.col("holder").is_not_null(), pl.col("kind") == Kind.LABEL.value),
        )
        tag = pl.col("language").fill_null("")
        found = held.filter(pl.col("resource").is_in(ids.implode()))
        found = found.sort(~tag.str.starts_with(self.language.lower()[:2]), tag != "", tag != "en", "holder")
        return dict(found.unique("resource", keep="first").select("resource", "text").iter_rows())


def _plain_label(term: Term) -> str:
    if not terms.is_iri(term):
        return terms.lexical(term)
    name = unquote(terms.local_name(term))
    # A version, as at the end of a licence's IRI, says nothing by itself.
    return terms.lexical(term).split("://")[-1].rstrip("/") if re.fullmatch(r"\d\.\d", name) else name
