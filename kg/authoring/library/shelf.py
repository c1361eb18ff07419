"""The library at one moment: its records, its contents, and whose term each IRI is."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property

import polars as pl

from kg.authoring.library import namespaces
from kg.authoring.library.contents import TERM, Contents
from kg.authoring.library.records import Holding, holdings
from kg.errors import NotFoundError
from kg.store import columns
from kg.store.snapshot import Snapshot
from kg.store.terms import OBO, Namespace, lexical

VANN = Namespace("http://purl.org/vocab/vann/")


class Shelf(Contents):
    """`holdings` has the records by the id of their graph, which is what column `g` holds."""

    def __init__(self, snapshot: Snapshot, records: Iterable[Holding]) -> None:
        ids = ((snapshot.terms.id(record.graph), record) for record in records)
        self.holdings = {id: record for id, record in ids if id is not None}
        super().__init__(snapshot, snapshot.match(g=pl.Series(list(self.holdings), dtype=pl.UInt32)))

    @classmethod
    def of(cls, snapshot: Snapshot) -> Shelf:
        return snapshot.cached("library", lambda: cls(snapshot, holdings(snapshot).values()))

    def only(self, ids: Iterable[int]) -> Shelf:
        """Some of the ontologies, so that work on them does not pay for the rest."""
        return Shelf(self.snapshot, [self.holdings[id] for id in ids])

    def lookup(self, name: str) -> int | None:
        """The ontology with this short name or IRI."""
        wanted = name.strip().strip("<>")
        exact = (id for id, one in self.holdings.items() if wanted.lower() == one.name or wanted == one.iri)
        known = (id for id, one in self.holdings.items() if f"<{wanted}>" in one.aliases)
        return next((id for ids in (exact, known) for id in ids), None)

    def find(self, name: str) -> int:
        if (id := self.lookup(name)) is None:
            near = get_close_matches(name.lower(), [one.name for one in self.holdings.values()], n=3, cutoff=0.5)
            hint = f"did you mean {' or '.join(near)}?" if near else "`kg onto list` shows what it holds"
            raise NotFoundError(f"the library has no ontology {name!r}; {hint}")
        return id

    @cached_property
    def claims(self) -> pl.DataFrame:
        """g, `namespace`: the keys of the namespaces that go with each ontology's IRI, or that it names as its own."""
        iris = [(id, lexical(iri)) for id, one in self.holdings.items() for iri in (one.graph, *one.aliases)]
        preferred = self.spelt(self.stated(VANN.preferredNamespaceUri).filter(pl.col("s") == pl.col("g")), "o")
        iris += [(id, lexical(term)) for id, term in preferred.select("g", "term").rows()]
        rows = {(id, key) for id, iri in iris for key in namespaces.claimed_keys(iri)}
        return pl.DataFrame(list(rows), schema={"g": pl.UInt32, "namespace": pl.String}, orient="row")

    def in_namespaces(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A frame with the key of the namespace of each `s`."""
        distinct = self.spelt(frame.select("s").unique(), "s")
        return frame.join(distinct.select("s", namespace=namespaces.namespace_keys(distinct["term"])), on="s")

    @cached_property
    def adopted(self) -> pl.DataFrame:
        """g, s: the terms of ontologies whose IRI says nothing of their namespace.

        Such an ontology owns what it declares in its commonest unclaimed namespace, unless another labels the term
        and it does not.
        """
        free = self.in_namespaces(self.declared.join(self._claimed, on="g", how="anti")).join(
            self.claims, on="namespace", how="anti"
        )
        size = pl.len().over("g", "namespace")
        free = free.with_columns(size=size).filter(pl.col("size") == pl.col("size").max().over("g"))
        labelled = pl.col("label").is_not_null()
        return free.join(self.labels, on=TERM, how="left").filter(labelled | ~labelled.any().over("s")).select(TERM)

    def owners(self, terms: pl.DataFrame) -> pl.DataFrame:
        """s, `owner`: the ontologies that each `s` belongs to. Subsets of one ontology share their terms."""
        distinct = terms.select("s").unique()
        claimed = self.in_namespaces(distinct).join(self.claims, on="namespace").select(TERM)
        return pl.concat([claimed, self.adopted.join(distinct, on="s", how="semi")]).unique().rename({"g": "owner"})

    @cached_property
    def own(self) -> pl.DataFrame:
        """The declared terms that belong to the ontology that declares them: g, s."""
        return pl.concat([self._claimed, self.adopted])

    @cached_property
    def _claimed(self) -> pl.DataFrame:
        return self.in_namespaces(self.declared).join(self.claims, on=["g", "namespace"], how="semi").select(TERM)

    @cached_property
    def retired(self) -> pl.Series:
        """The terms that their owner has made obsolete, whatever an older copy elsewhere says."""
        return self.obsolete.join(self.own, on=TERM, how="semi")["s"].unique()

    @cached_property
    def references(self) -> pl.DataFrame:
        """g, s, p, `target`: the cross-references, each as the IRI term that it stands for."""
        found = self.spelt(self.cross_references, "o").with_columns(text=columns.lexical(pl.col("term")))
        text = pl.col("text")
        code = text.str.extract_groups(r"^([A-Za-z]\w*):([^\s_/#.<>]+)(?:\s|$)").struct
        spelt_out = str(OBO) + code.field("1") + "_" + code.field("2")
        target = pl.when(text.str.contains(r"^(https?|urn):[^\s<>]+$")).then(text).otherwise(spelt_out)
        return found.select(*TERM, "p", target=columns.make_iri(target)).drop_nulls()
