"""A class hierarchy, whichever reasoner found it."""

from abc import ABC, abstractmethod

import polars as pl

from kg.store.columns import quad_frame
from kg.store.terms import OWL, RDFS, UNNAMED, Term


class Hierarchy(ABC):
    """Named classes in order. owl:Thing is left out, and unsatisfiable classes are listed apart."""

    @property
    @abstractmethod
    def unsatisfiable(self) -> frozenset[Term]:
        """The classes that can have no member."""

    @abstractmethod
    def subsumptions(self) -> pl.DataFrame:
        """Terms s, o: each class with every other that it lies under, however far above."""

    def equivalents(self) -> pl.DataFrame:
        """Terms s, o: different classes that lie under each other, in both orders."""
        pairs = self.subsumptions()
        return pairs.join(pairs.select(s="o", o="s"), on=["s", "o"], how="semi")

    def direct(self) -> pl.DataFrame:
        """Terms s, o: each class with its nearest superclasses, apart from its equivalents."""
        strict = self.subsumptions().join(self.equivalents(), on=["s", "o"], how="anti")
        coded = strict.cast(pl.Categorical(pl.Categories.random()))
        longer = coded.join(coded.select(o="s", far="o"), on="o").select("s", o="far")
        return coded.join(longer, on=["s", "o"], how="anti").cast(pl.String).sort("s", "o")

    def quads(self, graph: Term = UNNAMED) -> pl.DataFrame:
        """The hierarchy as a quad frame: direct superclasses, equivalents, and unsatisfiable classes."""
        parts = (
            (self.direct(), RDFS.subClassOf),
            (self.equivalents().filter(pl.col("s") < pl.col("o")), OWL.equivalentClass),
        )
        frames = [pairs.select("s", p=pl.lit(predicate), o="o", g=pl.lit(graph)) for pairs, predicate in parts]
        return pl.concat(
            [*frames, quad_frame([(name, RDFS.subClassOf, OWL.Nothing) for name in sorted(self.unsatisfiable)], graph)]
        )
