"""The terms, names and hierarchies of any number of ontologies, as id frames with the ontology in column `g`."""

from collections.abc import Iterable
from functools import cached_property

import polars as pl

from kg.authoring.library.keys import name_key, spelling
from kg.explore.names import Kind, in_words, property_kinds
from kg.store import columns
from kg.store.snapshot import Snapshot
from kg.store.terms import DCTERMS, OBO, OBO_IN_OWL, OWL, RDF, RDFS, SKOS, SKOSXL, Term

TERM = ["g", "s"]
CLASSES = (OWL.Class, RDFS.Class, SKOS.Concept)
PROPERTIES = (OWL.ObjectProperty, OWL.DatatypeProperty, RDF.Property)
DEFINITIONS = (
    *(OBO.IAO_0000115, SKOS.definition, OBO.IAO_0000600, "<http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#P97>"),
    *(DCTERMS.description, RDFS.comment),
)
"""In order of preference. The last two define only in an ontology that uses none of the others."""
_ADJECTIVES = ("/UBPROP_0000007>", "has_relational_adjective>")


class Contents:
    def __init__(self, snapshot: Snapshot, quads: pl.DataFrame) -> None:
        self.snapshot = snapshot
        self.quads = quads

    def among(self, column: str, terms: Iterable[Term]) -> pl.Expr:
        return pl.col(column).is_in(self.snapshot.terms.ids(list(terms)).drop_nulls().implode())

    def stated(self, *predicates: Term) -> pl.DataFrame:
        return self.quads.filter(self.among("p", predicates))

    def spelt(self, frame: pl.DataFrame, column: str) -> pl.DataFrame:
        """A frame with the terms of one column beside it, as `term`."""
        return frame.with_columns(term=self.snapshot.terms.decode(frame[column]))

    def named(self, frame: pl.DataFrame, *names: str) -> pl.DataFrame:
        """The rows that have IRIs in these columns."""
        for name in names:
            frame = self.spelt(frame, name).filter(columns.is_iri(pl.col("term"))).drop("term")
        return frame

    @cached_property
    def declared(self) -> pl.DataFrame:
        """Named classes and properties, obsolete or not: g, s, `is_class`."""
        typed = self.stated(RDF.type).filter(self.among("o", CLASSES + PROPERTIES))
        found = pl.concat(
            [
                typed.select("g", "s", is_class=self.among("o", CLASSES)),
                self.stated(RDFS.subClassOf).select("g", "s", is_class=pl.lit(True)),
            ]
        ).filter(~self.among("s", (OWL.Thing, OWL.Nothing, RDFS.Resource, OBO_IN_OWL.ObsoleteClass)))
        return self.named(found.group_by(TERM).agg(pl.col("is_class").any()), "s")

    @cached_property
    def obsolete(self) -> pl.DataFrame:
        """g, s."""
        flagged = self.spelt(self.stated(OWL.deprecated), "o").filter(pl.col("term").str.contains('(?i)^"(true|1)"'))
        filed = self.stated(RDFS.subClassOf, RDF.type).filter(
            self.among("o", (OBO_IN_OWL.ObsoleteClass, OWL.DeprecatedClass, OWL.DeprecatedProperty))
        )
        labelled = self.spelt(self.stated(RDFS.label), "o").filter(pl.col("term").str.contains('(?i)^"obsolete[ _:]'))
        marked = pl.concat(part.select(TERM) for part in (flagged, filed, labelled))
        return marked.unique().join(self.declared, on=TERM, how="semi")

    @cached_property
    def live(self) -> pl.DataFrame:
        """The declared terms that are not obsolete."""
        return self.declared.join(self.obsolete, on=TERM, how="anti")

    @cached_property
    def classes(self) -> pl.DataFrame:
        """The live classes and concepts: g, s."""
        return self.live.filter("is_class").select(TERM)

    @cached_property
    def parents(self) -> pl.DataFrame:
        """Each live class (s) under each live class (o) that it is stated, or defined, to be a kind of."""
        narrower = self.stated(SKOS.narrower).select("g", s="o", o="s")
        edges = pl.concat([self.stated(RDFS.subClassOf, SKOS.broader).select("g", "s", "o"), narrower, self._genera()])
        edges = edges.filter(pl.col("s") != pl.col("o")).unique().join(self.classes, on=TERM, how="semi")
        return edges.join(self.classes, left_on=["g", "o"], right_on=TERM, how="semi")

    def _genera(self) -> pl.DataFrame:
        """The members of the intersections that a class equals or lies under."""

        def step(frame: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
            return frame.join(links.select("g", o="s", next="o"), on=["g", "o"]).select("g", "s", o="next")

        defined = self.stated(OWL.equivalentClass, RDFS.subClassOf).select("g", "s", "o")
        cells = frontier = step(defined, self.stated(OWL.intersectionOf))
        rests = self.stated(RDF.rest)
        while frontier.height:
            frontier = step(frontier, rests).join(cells, on=["g", "s", "o"], how="anti")
            cells = pl.concat([cells, frontier])
        return step(cells, self.stated(RDF.first))

    @cached_property
    def depths(self) -> pl.DataFrame:
        """g, s, `depth`: the number of classes on the shortest way down from a root, which has depth 1."""
        frontier, waiting = self.classes.join(self.parents, on=TERM, how="anti"), self.parents
        levels = [frontier.with_columns(depth=pl.lit(1))]
        while frontier.height:
            frontier = waiting.join(frontier, left_on=["g", "o"], right_on=TERM, how="semi").select(TERM).unique()
            waiting = waiting.join(frontier, on=TERM, how="anti")
            levels.append(frontier.with_columns(depth=pl.lit(len(levels) + 1)))
        # What is left lies on or under a cycle that no root leads to.
        return pl.concat([*levels, waiting.select(TERM).unique().with_columns(depth=pl.lit(1))])

    @cached_property
    def names(self) -> pl.DataFrame:
        """The labels and synonyms of live terms: g, s, p, o (the literal), `kind`, `text`."""
        naming = (Kind.LABEL, Kind.SYNONYM, Kind.RELATED)
        kinds = {id: kind for id, kind in property_kinds(self.snapshot).items() if kind in naming}
        found = self.quads.filter(pl.col("p").is_in(list(kinds))).join(self.live, on=TERM, how="semi")
        forms = self.stated(SKOSXL.literalForm).select("g", o="s", form="o")
        found = found.join(forms, on=["g", "o"], how="left").select(*TERM, "p", o=pl.coalesce("form", "o"))
        found = self.spelt(found, "o").filter(columns.is_literal(pl.col("term")))
        kind = pl.col("p").replace_strict(kinds, default=None, return_dtype=pl.String)
        found = found.select(*TERM, "p", "o", kind=kind, text=columns.lexical(pl.col("term")))
        # Beside a standard label, any other kind of label is only a synonym.
        standard = self.among("p", (RDFS.label, SKOS.prefLabel, SKOSXL.prefLabel))
        is_label = (pl.col("kind") == Kind.LABEL.value) & (standard | ~standard.any().over(TERM))
        labels = found.filter(is_label)
        others = found.join(labels, on=[*TERM, pl.col("text").str.to_lowercase()], how="anti")
        return pl.concat([labels, others.with_columns(pl.col("kind").replace(Kind.LABEL.value, Kind.SYNONYM.value))])

    @cached_property
    def labels(self) -> pl.DataFrame:
        """g, s, `label`: one for each labelled term, untagged or English where it can be."""
        found = self.spelt(self.names.filter(pl.col("kind") == Kind.LABEL.value), "o")
        foreign = ~columns.language(pl.col("term")).fill_null("en").str.starts_with("en")
        found = found.sort(foreign, ~self.among("p", [SKOS.prefLabel]), "text").unique(TERM, keep="first")
        return found.select(*TERM, label="text")

    @cached_property
    def keys(self) -> pl.DataFrame:
        """g, s, `kind`, `text`, `spelling`, `key`. A term without a label goes by the words of its IRI.

        The adjectives that anatomies give their terms, as "renal" for the kidney, count as synonyms.
        """
        bare = self.spelt(self.live.join(self.labels, on=TERM, how="anti"), "s")
        bare = bare.select(*TERM, kind=pl.lit(Kind.LABEL.value), text=in_words(columns.local_name(pl.col("term"))))
        found = pl.concat([self.names.select(bare.columns), bare.filter(~pl.col("text").str.contains(r"\d{3}"))])
        used = map(self.snapshot.terms.term, self.snapshot.predicates())
        adjectives = self.spelt(self.stated(*(term for term in used if term.endswith(_ADJECTIVES))), "o")
        adjectives = adjectives.select(*TERM, kind=pl.lit(Kind.SYNONYM.value), text=columns.lexical(pl.col("term")))
        found = pl.concat([found, adjectives.join(self.live, on=TERM, how="semi")])
        texts = found.select("text").unique().with_columns(spelling=spelling(pl.col("text")))
        return found.join(texts.with_columns(key=name_key(pl.col("spelling"))), on="text")

    @cached_property
    def definitions(self) -> pl.DataFrame:
        """g, s, p, o."""
        found = self.stated(*DEFINITIONS).join(self.live, on=TERM, how="semi")
        proper = self.among("p", DEFINITIONS[:-2])
        return found.filter(proper | ~proper.any().over("g"))

    @cached_property
    def cross_references(self) -> pl.DataFrame:
        """The quads by which a named term points to its like elsewhere."""
        matches = (SKOS[f"{kind}Match"] for kind in ("exact", "close", "broad", "narrow", "related"))
        return self.named(self.stated(OBO_IN_OWL.hasDbXref, *matches), "s")
