"""What a graph says of its own classes."""

import numpy as np
import polars as pl

from kg.explore.arrays import Array
from kg.store import paths
from kg.store.snapshot import Selector, Snapshot
from kg.store.terms import OL, OWL, RDF, RDFS

TOP_CLASSES = (OWL.Thing, RDFS.Resource, OWL.NamedIndividual)
"""Classes that say nothing about their members."""


def about_things(snapshot: Snapshot, s: Selector = None, p: Selector = None, o: Selector = None) -> pl.DataFrame:
    """The matching triples, without OWL's annotated axioms, which only repeat a triple to say where it came from."""
    axioms = snapshot.match(p=OWL.annotatedSource)["s"]
    triples = snapshot.triples(s, p, o)
    return triples.filter(~pl.col("s").is_in(axioms.implode())) if len(axioms) else triples


def changes_axioms(snapshot: Snapshot, changed: pl.DataFrame) -> bool:
    """Whether changing these quads makes or unmakes an annotated axiom, and so hides or shows other triples."""
    return bool(changed["p"].eq_missing(snapshot.terms.id(OWL.annotatedSource)).any())


def below(snapshot: Snapshot, classes: pl.Series) -> pl.DataFrame:
    """Each class (s) beside itself and every class under it (o)."""
    return paths.evaluate(snapshot, paths.ZeroOrMore(paths.Inverse(RDFS.subClassOf)), classes)


def instances(snapshot: Snapshot, classes: pl.Series) -> pl.Series:
    """The resources of these classes or of any class under them."""
    return snapshot.match(p=RDF.type, o=below(snapshot, classes)["o"])["s"].unique()


def with_value(snapshot: Snapshot, property: int) -> Array:
    """The resources that have a literal for a property."""

    def build() -> Array:
        uses = snapshot.match(p=property)
        return uses["s"].filter(snapshot.terms.decode(uses["o"]).str.starts_with('"')).to_numpy()

    return snapshot.cached(("with a value", property), build)


def used_properties(snapshot: Snapshot) -> Array:
    """The sorted ids of the properties that some triple uses or some pattern defines."""

    def build() -> Array:
        return np.array(sorted({*snapshot.predicates(), *snapshot.pairs(OL.equivalentPath)["s"]}), dtype=np.uint32)

    return snapshot.cached("used properties", build)


def used_classes(snapshot: Snapshot) -> Array:
    """The sorted ids of the classes that have instances, directly or through a class under them."""

    def build() -> Array:
        direct = snapshot.match(p=RDF.type)["o"].unique()
        return np.unique(paths.evaluate(snapshot, paths.ZeroOrMore(RDFS.subClassOf), direct)["o"].to_numpy())

    return snapshot.cached("used classes", build)


def specific_types(snapshot: Snapshot, resources: pl.Series | None = None) -> pl.DataFrame:
    """Each resource (s) beside those of its named classes (o) that none of its other classes lies under."""
    types = snapshot.triples(resources, RDF.type).drop("p")
    classes = types["o"].unique()
    names = snapshot.terms.decode(classes)
    classes = classes.filter(names.str.starts_with("<") & ~names.is_in(TOP_CLASSES))
    types = types.filter(pl.col("o").is_in(classes.implode()))
    if types["s"].is_unique().all():
        return types
    over = paths.evaluate(snapshot, paths.OneOrMore(RDFS.subClassOf), classes).select(o="s", general="o")
    strictly = over.join(over.select(general="o", o="general"), on=["general", "o"], how="anti")
    return types.join(types.join(strictly, on="o").select("s", o="general"), on=["s", "o"], how="anti")
