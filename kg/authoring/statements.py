"""A graph as statements that mean the same whatever the blank node labels, and whatever order has no meaning.

Each blank node is named by a hash of what it says, from the leaves up. A list becomes one node with its members, an
axiom's annotations move onto the axiom, and a symmetric relation points one way.
"""

from dataclasses import dataclass

import polars as pl

from kg.store.columns import is_blank, is_triple
from kg.store.formats.owl.structure import CARDINALITIES, SWRL
from kg.store.terms import OWL, RDF, RDFS, SH, SYSTEM, XSD, Term

MEMBER: Term = SYSTEM.member
"""Leads from a list to a member. Where the order matters, a position follows it, as in `<…member>000002`."""
NOTE: Term = SYSTEM.note
"""Leads from an axiom's annotations to the annotations of one of them."""
SHARED: Term = SYSTEM.sharedBy
STANDS: Term = ""
"""The predicate and object of a statement that is one blank node, such as a rule or a set of disjoint classes."""
KEY = ("s", "p", "o")
ROLES = (OWL.annotatedSource, OWL.annotatedProperty, OWL.annotatedTarget)
SYMMETRIC = (
    *(OWL.equivalentClass, OWL.equivalentProperty, OWL.disjointWith, OWL.propertyDisjointWith),
    *(OWL.sameAs, OWL.differentFrom, OWL.inverseOf),
)
AXIOM_PREDICATES = (
    *(predicate for predicate in SYMMETRIC if predicate != OWL.inverseOf),
    *(RDFS.subClassOf, RDFS.subPropertyOf, RDFS.domain, RDFS.range, OWL.hasKey, OWL.propertyChainAxiom),
)
"""On a blank node, these state something about an expression and are no part of it."""

_UNORDERED = {
    *(OWL.intersectionOf, OWL.unionOf, OWL.oneOf, OWL.disjointUnionOf, OWL.members),
    *(OWL.hasKey, OWL.withRestrictions, SWRL.body, SWRL.head),
    *(SH[name] for name in ("in", "and", "or", "xone", "languageIn", "ignoredProperties", "alternativePath")),
}
_COUNTS = [predicate for pair in CARDINALITIES.values() for predicate in pair]
_STRUCTURE = rf"^<(?:{OWL}|{SH}|{SWRL}|{XSD}|{RDF}(?:first|rest))"
_EMPTY = "_:0"
_DEEPEST = 300
_CYCLE_ROUNDS = 12

s, p, o, note = pl.col("s"), pl.col("p"), pl.col("o"), pl.col("note")


@dataclass(frozen=True, eq=False)
class Statements:
    """`rows` has s, p, o, `notes` (the nodes that annotate it, joined by spaces) and `stated` (false where only an
    annotation speaks of it). `parts` has s, p, o for what each blank node says."""

    rows: pl.DataFrame
    parts: pl.DataFrame


def statements(quads: pl.DataFrame) -> Statements:
    """The statements of a quad frame's triples, whichever graphs they are in."""
    triples, annotated = _split_annotations(_normalised(quads))
    links, members = _flattened(pl.concat([triples.with_columns(note=None), annotated], how="vertical_relaxed"))
    is_part = is_blank(s) & note.is_null() & ~p.is_in(AXIOM_PREDICATES)
    parts = pl.concat([links.filter(is_part).drop("note"), members, _sharing(triples)])
    names, unsettled = _fingerprints(parts)
    rows = links.filter(~is_part)

    mentioned = pl.concat([parts["o"], rows.filter(note.is_null())["o"], rows["note"]]).drop_nulls()
    roots = pl.concat([names.filter(~pl.col("node").is_in(mentioned.implode()))["name"], unsettled]).unique()
    rows = _renamed(rows, names, "s", "o", "note")
    explained = pl.concat([rows.filter(p.is_in(AXIOM_PREDICATES))["s"], rows["o"]]).implode()
    alone = roots.to_frame("s").filter(~s.is_in(explained) | s.is_in(unsettled.implode()))
    standing = alone.with_columns(p=pl.lit(STANDS), o=pl.lit(STANDS), note=pl.lit(None, pl.String))

    turned = p.is_in(SYMMETRIC) & (o < s) & ~o.str.starts_with('"')
    rows = pl.concat([rows, standing]).with_columns(
        s=pl.when(turned).then(o).otherwise(s), o=pl.when(turned).then(s).otherwise(o)
    )
    notes = rows.drop_nulls("note").unique().sort("note").group_by(KEY).agg(notes=note.str.join(" "))
    stated = rows.filter(note.is_null()).drop("note").unique().with_columns(stated=True)
    rows = stated.join(notes, KEY, "full", coalesce=True)
    rows = rows.select(*KEY, pl.col("notes").fill_null(""), pl.col("stated").fill_null(is_blank(s)))
    return Statements(rows, _renamed(parts, names, "s", "o").unique())


def without_unchanged(old: pl.DataFrame, new: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Two quad frames without the terms that are plainly the same in both, which are most of any large ontology."""
    (before, old_homes), (after, new_homes) = _digests(old), _digests(new)
    same = before.join(after, ["home", "digest"], "semi")["home"].implode()
    return old.filter(~old_homes.is_in(same)), new.filter(~new_homes.is_in(same))


def _digests(quads: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """A digest of each term that leads to no blank node, with its annotated axioms, and the term of each quad."""
    rows = quads.select(
        node=s.hash(),
        edge=pl.struct(p, o).hash().cast(pl.Int128),
        target=o.hash(),
        is_blank=is_blank(s),
        is_source=is_blank(s) & (p == OWL.annotatedSource),
        is_link=is_blank(o),
        is_turned=p.is_in(SYMMETRIC) | ((p == OWL.annotatedProperty) & o.is_in(SYMMETRIC)),
    )
    node, target = pl.col("node"), pl.col("target")
    nodes = rows.group_by("node").agg(
        pl.col("edge").sum(),
        pl.col("is_blank", "is_link", "is_turned").any(),
        sources=pl.col("is_source").sum(),
        source=pl.when("is_source").then(target).max(),
    )
    is_tangled = pl.col("is_link") | pl.col("is_turned") | (pl.col("is_blank") & (pl.col("sources") != 1))
    is_tangled |= node.is_in(rows.filter("is_link")["target"].implode())
    nodes = nodes.with_columns(home=pl.coalesce("source", node), is_tangled=is_tangled)
    digests = nodes.group_by("home").agg(
        pl.col("is_tangled").any(), digest=pl.struct("edge", "is_blank").hash().cast(pl.Int128).sum()
    )
    homes = rows.select("node").join(nodes.select("node", "home"), "node", "left", maintain_order="left")["home"]
    return digests.filter(~pl.col("is_tangled")), homes


def _normalised(quads: pl.DataFrame) -> pl.DataFrame:
    """Distinct triples, with one spelling for a cardinality and for members, and no labels inside triple terms.

    An unnamed ontology of which nothing is said is dropped, since the OWL syntaxes cannot be written without one.
    """
    if (headers := quads.filter(is_blank(s), p=RDF.type, o=OWL.Ontology)["s"]).len():
        said = quads.filter((p != RDF.type) | (o != OWL.Ontology))
        quads = quads.filter(~s.is_in(headers.filter(~headers.is_in(said["s"].implode())).implode()))
    count = pl.when(p.is_in(_COUNTS)).then(o).str.replace(r'^"\+?0*(\d+)".*', f'"$1"^^{XSD.nonNegativeInteger}')
    quoted = pl.when(is_triple(o)).then(o).str.replace_all(r" _:[\w.-]+", " _:b")
    return quads.select("s", p.replace(OWL.distinctMembers, OWL.members), o=pl.coalesce(count, quoted, o)).unique()


def _split_annotations(triples: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The triples without the scaffolding of `owl:Axiom` nodes, and each annotated triple with its node."""
    source, property, target = (
        triples.filter(is_blank(s), p == role).filter(s.is_unique()).select(s.alias("note"), o.alias(name))
        for role, name in zip(ROLES, KEY, strict=True)
    )
    annotated = source.join(property, "note").join(target, "note").select(*KEY, "note")
    nested = annotated.filter(s.is_in(annotated["note"].implode()))
    annotated = annotated.join(nested, "note", "anti")
    is_type = (p == RDF.type) & o.is_in([OWL.Axiom, OWL.Annotation])
    scaffolding = s.is_in(annotated["note"].implode()) & (p.is_in(ROLES) | is_type)
    scaffolding |= s.is_in(nested["note"].implode()) & ((p == OWL.annotatedSource) | is_type)
    return pl.concat([triples.filter(~scaffolding), nested.select("s", p=pl.lit(NOTE), o="note")]), annotated


def _flattened(links: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The links with each well-formed list as one node, and the triples from those nodes to their members."""
    own = links.filter(s.is_in(links.filter(is_blank(s), p == RDF.first)["s"].implode()), note.is_null())
    own = own.filter(~((p == RDF.type) & o.is_in([RDF.List, SWRL.AtomList]))).filter(pl.len().over("s") == 2)
    paired = own.filter(p=RDF.first).join(own.filter(p=RDF.rest), "s").select("s", "o", "o_right")
    cells = {cell: (first, rest) for cell, first, rest in paired.iter_rows()}
    uses = links.filter(o.is_in(paired["s"].implode()), ~((p == RDF.rest) & s.is_in(paired["s"].implode())))
    lists: dict[tuple[Term, Term], tuple[Term, list[Term]]] = {}
    absorbed: set[Term] = set()
    for predicate, head in uses.select("p", "o").unique().iter_rows():
        chain: dict[Term, Term] = {}
        cell = head
        while cell in cells and cell not in chain:
            chain[cell], cell = cells[cell]
        if cell == RDF.nil:
            absorbed.update(chain)
            lists[predicate, head] = head + ("{}" if predicate in _UNORDERED else "()"), list(chain.values())
    members = [
        (node, MEMBER if node.endswith("}") else f"{MEMBER}{place:06}", lists.get((RDF.first, item), (item,))[0])
        for node, items in dict(lists.values()).items()
        for place, item in enumerate(items)
    ]
    heads = _frame([(*use, node) for use, (node, _) in lists.items()], "p", "o", "list")
    links = links.filter(~s.is_in(pl.Series(list(absorbed), dtype=pl.String).implode()))
    links = links.join(heads, ["p", "o"], "left").with_columns(o=pl.coalesce("list", "o")).drop("list")
    return links, _frame(members, *KEY)


def _frame(rows: list[tuple[str, str, str]], *names: str) -> pl.DataFrame:
    return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")


def _sharing(triples: pl.DataFrame) -> pl.DataFrame:
    """Two copies of an expression are as good as one, but two anonymous individuals are not one individual."""
    shared = triples.filter(is_blank(o)).filter(s.n_unique().over("o") > 1)
    structural = triples.filter(s.is_in(shared["o"].implode()), p.str.contains(_STRUCTURE))["s"]
    sharer = pl.when(is_blank(s)).then(pl.lit(_EMPTY)).otherwise(s)
    return shared.filter(~o.is_in(structural.implode())).select(s=o, p=pl.lit(SHARED), o=sharer)


def _fingerprints(parts: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """A `name` for each `node`, and the names of those that lead into a cycle and so see only some way ahead."""
    names = _frame([], "node", "name", "_").drop("_")
    waiting = parts
    for _ in range(_DEEPEST):
        blocked = waiting.filter(is_blank(o)).filter(o.is_in(waiting["s"].implode()))["s"].implode()
        ready, waiting = waiting.filter(~s.is_in(blocked)), waiting.filter(s.is_in(blocked))
        if ready.is_empty():
            break
        names = pl.concat([names, _hashed(_renamed(ready, names, "o"))])
    cyclic = names.clear()
    for _ in range(_CYCLE_ROUNDS if waiting.height else 0):
        cyclic = _hashed(_renamed(waiting, pl.concat([names, cyclic]), "o"))
    return pl.concat([names, cyclic]), cyclic["name"]


def _hashed(parts: pl.DataFrame) -> pl.DataFrame:
    """A sum of hashes does not depend on the order of its terms."""
    edges = parts.select(node=s, edge=(p + o).hash()).unique()
    return edges.group_by("node").agg(name="_:" + pl.col("edge").cast(pl.Int128).sum().cast(pl.String))


def _renamed(frame: pl.DataFrame, names: pl.DataFrame, *columns: str) -> pl.DataFrame:
    for column in columns:
        frame = frame.join(names, left_on=column, right_on="node", how="left")
        renamed = pl.when(is_blank(pl.col(column))).then(pl.col("name").fill_null(_EMPTY)).otherwise(column)
        frame = frame.with_columns(renamed.alias(column)).drop("name")
    return frame
