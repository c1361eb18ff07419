"""Counting the axioms that classification cannot use in full."""

from dataclasses import dataclass, field

import polars as pl

from kg.store import columns
from kg.store.formats.owl.structure import SWRL
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, Term, lexical, local_name

# A class expression is needed on the left of a subclass axiom (False), on the right (True), or on both.
_SIDES: dict[Term, tuple[tuple[bool, ...], tuple[bool, ...]]] = {
    RDFS.subClassOf: ((False,), (True,)),
    OWL.equivalentClass: ((False, True), (False, True)),
    OWL.disjointWith: ((False,), (False,)),
    OWL.members: ((), (False,)),
    RDFS.domain: ((), (True,)),
    RDFS.range: ((), (True,)),
    RDF.type: ((), (True,)),
}
_BOTH = (False, True)
_BEYOND: dict[Term, tuple[bool, ...]] = {
    OWL.unionOf: (True,),
    OWL.complementOf: (False,),
    OWL.minQualifiedCardinality: _BOTH,
    **dict.fromkeys((OWL.allValuesFrom, OWL.oneOf, OWL.withRestrictions, OWL.datatypeComplementOf), _BOTH),
    **dict.fromkeys((OWL.minCardinality, OWL.maxCardinality, OWL.cardinality), _BOTH),
    **dict.fromkeys((OWL.maxQualifiedCardinality, OWL.qualifiedCardinality), _BOTH),
}
_WITHIN = (OWL.intersectionOf, OWL.unionOf, OWL.someValuesFrom, RDF.first, RDF.rest)
_AXIOMS = (OWL.inverseOf, OWL.propertyDisjointWith, OWL.hasKey, OWL.disjointUnionOf)
_KINDS = (
    *(OWL.FunctionalProperty, OWL.InverseFunctionalProperty, OWL.SymmetricProperty, OWL.AsymmetricProperty),
    *(OWL.IrreflexiveProperty, OWL.AllDisjointProperties, SWRL.Imp),
)


@dataclass(frozen=True)
class Unused:
    """What a check could not take into account."""

    axioms: dict[str, int] = field(default_factory=dict)
    """The number of axioms outside OWL 2 EL, by the construct that puts them there."""
    imports: tuple[str, ...] = ()
    """Imported ontologies that are not loaded."""

    @property
    def count(self) -> int:
        return sum(self.axioms.values())


def unused(snapshot: Snapshot) -> Unused:
    """The axioms of a snapshot that lie outside OWL 2 EL, and its missing imports."""
    snapshot = snapshot.visible()
    counts = _class_axioms(snapshot)
    counts |= {local_name(predicate): snapshot.pairs(predicate).height for predicate in _AXIOMS}
    counts |= {local_name(kind): snapshot.triples(None, RDF.type, kind).height for kind in _KINDS}
    counts["SWRL rule"] = counts.pop("Imp")
    ranked = sorted(((name, count) for name, count in counts.items() if count), key=lambda item: (-item[1], item[0]))
    loaded = {*snapshot.subjects(RDF.type, OWL.Ontology), *snapshot.objects(None, OWL.versionIRI)}
    loaded.update(map(snapshot.terms.term, snapshot.graphs()))
    return Unused(
        dict(ranked), tuple(lexical(name) for name in snapshot.objects(None, OWL.imports) if name not in loaded)
    )


def _class_axioms(snapshot: Snapshot) -> dict[str, int]:
    """Follow each axiom down its blank nodes, all at once, until a construct is met that EL lacks on that side."""
    beyond = pl.concat(
        snapshot.pairs(predicate).select(node="s").with_columns(right=side, construct=pl.lit(local_name(predicate)))
        for predicate, sides in _BEYOND.items()
        for side in sides
    )
    if beyond.is_empty():
        return {}
    within = pl.concat(snapshot.pairs(predicate) for predicate in _WITHIN).select(node="s", inner="o")
    described = pl.concat([beyond["node"], within["node"]]).unique()
    blank = described.filter(snapshot.terms.decode(described).str.starts_with("_:")).implode()
    starts = [
        snapshot.triples(p=predicate).filter(pl.col(end).is_in(blank)).with_columns(node=end, right=side)
        for predicate, ends in _SIDES.items()
        for end, sides in zip("so", ends, strict=True)
        for side in sides
    ]
    named = described.to_frame("s").filter(~columns.is_blank(pl.lit(snapshot.terms.decode(described))))
    starts += [named.with_columns(p="s", o="s", node="s", right=side) for side in _BOTH]
    seen = frontier = pl.concat(starts)
    while frontier.height:
        frontier = frontier.join(within, on="node").with_columns(node="inner").drop("inner")
        frontier = frontier.filter(pl.col("node").is_in(blank)).unique().join(seen, on=seen.columns, how="anti")
        seen = pl.concat([seen, frontier])
    axioms = seen.join(beyond, on=["node", "right"]).group_by("s", "p", "o").agg(pl.col("construct").min())
    return dict(axioms["construct"].value_counts().rows())
