"""An ontology with its data and everything that follows from them: what questions and shapes are put to."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from kg.reason import check, classify, closure
from kg.reason.findings import Report as CheckReport
from kg.reason.inferences import Closure
from kg.reason.wording import Wording
from kg.settings import Settings
from kg.shacl import Report, validate
from kg.shacl.model import Shapes
from kg.sparql import Engine
from kg.store.prefixes import Prefixes
from kg.store.snapshot import Snapshot
from kg.store.terms import INFERRED, RDF, RDFS


@dataclass(frozen=True, eq=False)
class World:
    """`earlier` is a world whose dictionary this one's extends, so that reasoning can start where that one's ended."""

    snapshot: Snapshot
    prefixes: Prefixes
    settings: Settings
    reasoning: str = "owl-rl"
    earlier: World | None = None

    @cached_property
    def closure(self) -> Closure:
        limit = self.settings.max_inferred
        if self.earlier:
            return self.earlier.closure.advanced(self.snapshot, limit)
        return closure(self.snapshot, "rdfs" if self.reasoning == "rdfs" else "owl-rl", limit=limit)

    @cached_property
    def view(self) -> Snapshot:
        """The snapshot with the rules' inferences and, under OWL, the class hierarchy that OWL 2 EL gives."""
        if self.reasoning != "owl-rl":
            return self.snapshot if self.reasoning == "off" else self.closure.view()
        view, pairs = self.closure.view(), classify(self.snapshot, limit=self.settings.max_inferred).subsumptions()
        terms, ids = view.terms.encode(
            [pairs.select("s", p=pl.lit(RDFS.subClassOf), o="o", g=pl.lit(INFERRED))[: len(pairs)]]
        )
        added = ids.join(view.visible().triples(p=RDFS.subClassOf), ["s", "o"], "anti")
        return view.changed(added, _about_expressions(view), terms)

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.settings)

    def check(self, dl: bool = False) -> CheckReport:
        wording = Wording(self.snapshot, self.prefixes.shorten, self.settings.language)
        source = self.snapshot if self.reasoning == "rdfs" else self.closure
        return check(source, wording=wording, dl=dl, limit=self.settings.max_inferred)

    def validate(self, shapes: Shapes, inferred: bool = False) -> Report:
        data = self.view if inferred else self.snapshot
        return validate(data, shapes, inferred=inferred, language=self.settings.language, prefixes=self.prefixes)


def _about_expressions(view: Snapshot) -> pl.DataFrame:
    """The inferences that would make an unnamed expression an answer to "which subclasses?" or "which types?"."""
    sides = (view.match(p=RDFS.subClassOf, g=INFERRED), "s"), (view.match(p=RDF.type, g=INFERRED), "o")
    return pl.concat(quads.filter(view.terms.decode(quads[side]).str.starts_with("_:")) for quads, side in sides)
