"""The triples that belong to some terms: their own, with the expressions and annotated axioms that hang on them."""

from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from kg.authoring.statements import AXIOM_PREDICATES
from kg.store.columns import POSITIONS, is_blank, quad_frame
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, Term

s, p, o = pl.col("s"), pl.col("p"), pl.col("o")


@dataclass(frozen=True, eq=False)
class Description:
    """`own` may go when the terms do. `shared` spells out blank nodes that something else leads to as well."""

    own: pl.DataFrame
    shared: pl.DataFrame

    @property
    def quads(self) -> pl.DataFrame:
        return pl.concat([self.own, self.shared])


def description(snapshot: Snapshot, subjects: Iterable[Term], *, general_axioms: bool = False) -> Description:
    """With `general_axioms`, also those that have no subject and mention one of the terms."""
    ids = snapshot.terms.ids(list(subjects)).drop_nulls()
    direct = snapshot.decode(snapshot.match(ids))
    annotating = snapshot.decode(snapshot.match(None, OWL.annotatedSource, ids))["s"]
    roots = pl.concat([annotating, _general_axioms(snapshot, ids)]) if general_axioms else annotating
    below = _below(snapshot, pl.concat([direct["o"].alias("s"), roots]))
    nested = snapshot.match(None, OWL.annotatedSource, snapshot.terms.ids(below["s"].unique()))
    below = pl.concat([below, _below(snapshot, snapshot.terms.decode(nested["s"]))]).unique()
    whole = pl.concat([direct, below])
    incoming = snapshot.decode(snapshot.match(o=snapshot.terms.ids(below["s"].unique())))
    shared = _below(snapshot, incoming.join(whole, POSITIONS, "anti")["o"])
    return Description(whole.join(shared, POSITIONS, "anti"), shared)


def _below(snapshot: Snapshot, nodes: pl.Series) -> pl.DataFrame:
    """The quads of the blank nodes among `nodes`, and of those that they lead to."""
    seen = frontier = nodes.filter(nodes.str.starts_with("_:")).unique().alias("o")
    found = [quad_frame()]
    while len(frontier):
        found.append(snapshot.decode(snapshot.match(snapshot.terms.ids(frontier))))
        frontier = found[-1].filter(is_blank(o), ~o.is_in(seen.implode()))["o"].unique()
        seen = pl.concat([seen, frontier])
    return pl.concat(found)


def _general_axioms(snapshot: Snapshot, ids: pl.Series) -> pl.Series:
    """The blank nodes that stand for an axiom and lead to one of the terms."""
    seen, frontier = pl.Series("s", [], pl.String), ids
    while len(frontier):
        above = snapshot.decode(snapshot.match(o=frontier).select(s.unique()))
        fresh = above.filter(is_blank(s), ~s.is_in(seen.implode()))["s"]
        seen, frontier = pl.concat([seen, fresh]), snapshot.terms.ids(fresh)
    said = snapshot.decode(snapshot.match(snapshot.terms.ids(seen)))
    is_rule = (p == RDF.type) & o.str.ends_with("/swrl#Imp>")
    return said.filter(p.is_in([*AXIOM_PREDICATES, OWL.members, OWL.distinctMembers]) | is_rule)["s"].unique()
