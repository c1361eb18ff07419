"""A module: reused terms as triples, each with its source and licence."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from kg.authoring.library.contents import CLASSES, PROPERTIES, TERM
from kg.authoring.library.header import LICENCE_SEPARATOR
from kg.authoring.library.shelf import Shelf
from kg.authoring.reuse.hierarchy import Hierarchy
from kg.errors import InputError
from kg.explore.names import Kind
from kg.store import formats, terms
from kg.store.columns import is_iri, quad_frame
from kg.store.terms import DCTERMS, OWL, RDF, RDFS, Term

type Annotations = Literal["labels", "names", "all"]
"""What a term brings along: its labels; its synonyms too; or its definitions as well."""
type Triple = tuple[Term, Term, Term]

DEFAULT_IRI = "https://example.org/module"


@dataclass(frozen=True, eq=False)
class Module:
    """An ontology made of other ontologies' terms. `unlicensed` names the sources that state no licence."""

    iri: str
    quads: pl.DataFrame = field(repr=False)
    classes: int
    unlicensed: tuple[str, ...]
    prefixes: Mapping[str, str] = field(repr=False)

    def serialize(self, format: str = "ttl") -> str:
        return b"".join(formats.serialize(self.quads, format, self.prefixes)).decode()

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the file, whole or not at all, in the format that is named or that its extension means."""
        formats.write(self.quads, path, format, self.prefixes)

    def to_json(self) -> dict[str, Any]:
        return {"iri": self.iri, "classes": self.classes, "triples": self.quads.height, "unlicensed": self.unlicensed}


def described(shelf: Shelf, hierarchy: Hierarchy, annotations: Annotations) -> pl.DataFrame:
    """The declarations, names and parents of a hierarchy's terms, as a quad frame. A SKOS concept becomes a class."""
    if annotations not in ("labels", "names", "all"):
        raise InputError(f"the annotations to keep are labels, names or all, not {annotations!r}")
    homes = _frame(hierarchy.homes.items(), "s", "g")
    names = shelf.names.filter((pl.col("kind") == Kind.LABEL.value) | (annotations != "labels"))
    texts = [names.select(*TERM, "p", "o"), *([shelf.definitions.select(*TERM, "p", "o")] * (annotations == "all"))]
    kinds = shelf.stated(RDF.type).filter(shelf.among("o", (*PROPERTIES, OWL.AnnotationProperty)))
    copied = pl.concat([*texts, kinds.select(*TERM, "p", "o")]).join(homes, on=TERM, how="semi")
    copied = shelf.snapshot.decode(copied.drop("g"))
    copied = copied.with_columns(pl.col("p").str.replace("/2008/05/skos-xl#", "/2004/02/skos/core#", literal=True))
    classes = set(shelf.classes.join(homes, on=TERM, how="semi")["s"])
    term = shelf.snapshot.terms.term
    triples = [(term(id), RDF.type, OWL.Class) for id in classes]
    triples += [
        (term(id), RDFS.subClassOf if id in classes else RDFS.subPropertyOf, term(parent))
        for id, parents in hierarchy.parents.items()
        for parent in parents
    ]
    return pl.concat([copied.with_columns(g=pl.lit("")), quad_frame(triples)])


def assemble(
    shelf: Shelf,
    quads: pl.DataFrame,
    homes: Mapping[int, int],
    sources: Sequence[int],
    iri: str,
    prefixes: Mapping[str, str],
) -> Module:
    """The module of some triples, with a header and the credit for each term.

    A term is credited to its owner where the library has that, and otherwise to the source that it was taken from.
    """
    ontology, taken = terms.iri(iri), _frame(homes.items(), "s", "home")
    ranks = {id: rank for rank, id in enumerate(sources)}
    owners = shelf.own.join(taken, on="s").sort(
        pl.col("g") != pl.col("home"), pl.col("g").replace_strict(ranks, default=len(ranks)), "g"
    )
    credited = {**homes, **dict(owners.unique("s", keep="first").select("s", "g").rows())}
    records = [shelf.holdings[id] for id in {*credited.values(), *homes.values()}]
    triples = [(ontology, RDF.type, OWL.Ontology), *((ontology, DCTERMS.source, one.graph) for one in records)]
    for id, source in credited.items():
        term, record = shelf.snapshot.terms.term(id), shelf.holdings[source]
        triples.append((term, DCTERMS.source, record.graph))
        licences = record.licence.split(LICENCE_SEPARATOR) if record.licence else []
        triples += [(term, DCTERMS.license, _iri_or_text(licence)) for licence in licences]
    quads = pl.concat([quads, quad_frame(triples)]).unique()
    classes = quads.filter(pl.col("p") == RDF.type, pl.col("o").is_in(CLASSES), is_iri(pl.col("s")))["s"].n_unique()
    quads = pl.concat([quads, quad_frame(_undeclared(quads))]).sort("s", "p", "o")
    return Module(iri, quads, classes, tuple(sorted(one.name for one in records if not one.licence)), prefixes)


def _undeclared(quads: pl.DataFrame) -> list[Triple]:
    """OWL 2 DL wants every annotation property declared."""
    predicates = set(quads["p"]) - set(quads.filter(pl.col("p") == RDF.type)["s"])
    foreign = (one for one in predicates if not any(one in built_in for built_in in (RDF, RDFS, OWL, terms.XSD)))
    return [(one, RDF.type, OWL.AnnotationProperty) for one in foreign if "/2003/11/swrl#" not in one]


def _iri_or_text(licence: str) -> Term:
    try:
        return terms.iri(licence) if re.match("https?://", licence) else terms.literal(licence)
    except InputError:
        return terms.literal(licence)


def _frame(pairs: Iterable[tuple[int, int]], *names: str) -> pl.DataFrame:
    return pl.DataFrame(list(pairs), schema=dict.fromkeys(names, pl.UInt32), orient="row")
