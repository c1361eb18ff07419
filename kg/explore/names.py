"""The table of names: every text by which a resource can be found, with its kind and language."""

import re
from enum import StrEnum
from urllib.parse import unquote

import numpy as np
import polars as pl

from kg.explore.arrays import id_series
from kg.explore.schema import about_things, changes_axioms, used_properties
from kg.store import columns, terms
from kg.store.labels import label_properties
from kg.store.snapshot import Snapshot
from kg.store.terms import OBO, OL, OWL, RDF, RDFS, SKOSXL, XSD, Term


class Kind(StrEnum):
    """How a text belongs to its resource, from the closest tie to the loosest."""

    LABEL = "label"
    SYNONYM = "synonym"
    LOCAL = "local"
    """The end of the IRI in words, for classes, properties and whatever has no label."""
    RELATED = "related"
    """A broader, narrower or merely related synonym."""
    CODE = "code"
    """A notation or identifier, or the end of a labelled resource's IRI."""
    TEXT = "text"
    VALUE = "value"
    """A number, date or other short typed value."""


KINDS = pl.Enum([kind.value for kind in Kind])
NAMING = (Kind.LABEL, Kind.SYNONYM, Kind.LOCAL, Kind.RELATED)
"""The kinds that people would call a name."""

# By the property's local name in lower case, so that each vocabulary's variants and look-alikes are covered.
_BY_LOCAL_NAME = {
    Kind.LABEL: "preflabel|preferred_?(name|label|term)|(full|display)_?name|officialname",
    Kind.SYNONYM: "(alt|hidden|alternative)_?label|(has)?(exact)?_?synonym|alternat(e|ive)_?name|alternative|alias"
    "|nick(name)?|(short|legal|birth|colloquial|historical|common)_?name|acronym|abbreviation",
    Kind.RELATED: "has(related|broad|narrow)synonym",
    Kind.CODE: "notation|identifier|id|hasalternativeid|code",
}
_BY_TERM = {OBO.IAO_0000111: Kind.SYNONYM, OBO.IAO_0000118: Kind.SYNONYM}
_LEADS_TO_NAME = re.compile(r".*(identified_by|has_title|appellation)|has_?(name|title|label)")
_HOLDS_NAME = ("literalform", "value", "p190_has_symbolic_content")
_STRINGS = (XSD.string, XSD.normalizedString, XSD.token, RDF.langString, RDF.dirLangString, RDF.HTML, RDF.PlainLiteral)
_DECLARATIONS = (
    *(OWL.Class, RDFS.Class, RDF.Property),
    *(OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty),
)
_LONGEST_VALUE = 60  # a longer typed value is a geometry or a blob
_MOST_NAMESAKES = 5  # a local name that more IRIs share, such as `…/42/address`, is a role and names none of them

_SCHEMA = pl.Schema(
    [
        ("resource", pl.UInt32()),
        ("kind", KINDS),
        ("language", pl.String()),
        ("text", pl.String()),
        *((name, pl.UInt32()) for name in ("predicate", "value", "link", "holder")),
    ]
)


def name_table(snapshot: Snapshot, only: pl.Series | None = None) -> pl.DataFrame:
    """One row for each text of a resource: `resource` (an id), `kind`, `language` (null if untagged) and `text`.

    The other columns are the ids that state it: `resource predicate value`, or, where the name hangs on a node of its
    own as in SKOS-XL and CIDOC CRM, `resource link holder` and `holder predicate value`. A local name has none.
    `only` limits it to some resources, as `renamed` gives them.
    """
    triples = about_things(snapshot) if only is None else _naming_triples(snapshot, only)
    literal = snapshot.terms.decode(triples["o"]).str.starts_with('"')
    kinds = property_kinds(snapshot)
    kind = pl.col("predicate").replace_strict(kinds, default=None, return_dtype=KINDS)
    stated = (
        triples.filter(literal)
        .filter(pl.col("p").ne_missing(snapshot.terms.id(OL.equivalentPath)))
        .select(resource="s", predicate="p", value="o")
        .join(_texts(snapshot, triples["o"].filter(literal).unique()), on="value")
        .with_columns(kind=pl.coalesce(kind, "fallback"))
    )
    stated, holders = _credit_owners(snapshot, stated, triples.filter(~literal), kinds)
    table = pl.concat([pl.DataFrame(schema=_SCHEMA), stated], how="diagonal").select(_SCHEMA.names())
    used = np.zeros(len(snapshot.terms), dtype=bool)
    for position in triples if only is None else (about_things(snapshot, **{side: only})[side] for side in "spo"):
        used[position.to_numpy()] = True
    used[holders.to_numpy()] = False
    table = pl.concat([table, _local_names(snapshot, pl.Series(used).arg_true(), table)], how="diagonal")
    return table if only is None else table.filter(pl.col("resource").is_in(only.implode()))


def renamed(before: Snapshot, after: Snapshot, changed: pl.DataFrame) -> pl.Series | None:
    """The resources whose names a change of these quads may alter; None if it may alter any."""
    staying = before.predicates().keys() & after.predicates().keys()
    rules = [{id: (property_kinds(one).get(id), id in naming_links(one)) for id in staying} for one in (before, after)]
    if rules[0] != rules[1] or changes_axioms(after, changed):
        return None
    ids = pl.concat(changed.select("s", "p", "o").get_columns()).unique()
    ids = ids.filter(~after.terms.decode(ids).str.starts_with('"'))
    ids = pl.concat([ids, after.match(p=id_series(naming_links(after)), o=ids)["s"]])
    local = columns.local_name(pl.col("term"))
    names = after.terms.decode(ids).to_frame("term").select(local).to_series().drop_nulls().unique()
    alike = after.terms.all.to_frame("term").with_row_index("id")
    alike = alike.filter(pl.col("term").str.contains_any(names.filter(names != "").to_list()))
    return pl.concat([ids, alike.filter(local.is_in(names.implode()))["id"]]).unique()


def _naming_triples(snapshot: Snapshot, resources: pl.Series) -> pl.DataFrame:
    """The triples of these resources and of the nodes that hold their names, and the links that lead to either."""
    leading = id_series(naming_links(snapshot))
    nodes = pl.concat([resources, snapshot.match(resources, leading)["o"]])
    return pl.concat([about_things(snapshot, nodes), about_things(snapshot, p=leading, o=nodes)]).unique()


def naming_links(snapshot: Snapshot) -> list[int]:
    """The properties that lead to a name on a node of its own."""

    def leads(id: int) -> bool:
        name = terms.local_name(snapshot.terms.term(id)).lower()
        if id not in kinds and not _LEADS_TO_NAME.fullmatch(name):
            return False
        return not snapshot.terms.decode(snapshot.match(p=id)["o"]).str.starts_with('"').all()

    kinds = property_kinds(snapshot)
    return snapshot.cached("naming links", lambda: [id for id in snapshot.predicates() if leads(id)])


def property_kinds(snapshot: Snapshot) -> dict[int, str]:
    """The kind of name that each naming property gives; a subproperty gives its parent's."""
    return snapshot.cached("kinds of name", lambda: _property_kinds(snapshot))


def _property_kinds(snapshot: Snapshot) -> dict[int, str]:
    kinds = dict.fromkeys(label_properties(snapshot), Kind.LABEL.value)
    parents: dict[int, list[int]] = {}
    for child, parent in snapshot.pairs(RDFS.subPropertyOf).iter_rows():
        parents.setdefault(child, []).append(parent)
    labelling = set(kinds) | set(snapshot.terms.ids([RDFS.label]).drop_nulls())
    for predicate in snapshot.predicates().keys() - kinds.keys():
        lineage = [predicate]
        for id in lineage:
            if kind := _kind_of(snapshot.terms.term(id)) or (Kind.LABEL if id in labelling else None):
                kinds[predicate] = kind.value
                break
            lineage += [parent for parent in parents.get(id, []) if parent not in lineage]
    return kinds


def _kind_of(predicate: Term) -> Kind | None:
    name = terms.local_name(predicate).lower()
    alike = (kind for kind, pattern in _BY_LOCAL_NAME.items() if re.fullmatch(pattern, name))
    return _BY_TERM.get(predicate) or next(alike, None)


def _texts(snapshot: Snapshot, literals: pl.Series) -> pl.DataFrame:
    term = pl.col("term")
    prose = columns.datatype(term).is_in(_STRINGS)
    return (
        pl.LazyFrame({"value": literals, "term": snapshot.terms.decode(literals)})
        .select(
            "value",
            text=columns.lexical(term),
            language=columns.language(term),
            fallback=pl.when(prose).then(pl.lit(Kind.TEXT.value, KINDS)).otherwise(pl.lit(Kind.VALUE.value, KINDS)),
        )
        .filter(
            pl.col("text") != "",
            (pl.col("fallback") == Kind.TEXT.value) | (pl.col("text").str.len_bytes() <= _LONGEST_VALUE),
        )
        .collect()
    )


def _credit_owners(
    snapshot: Snapshot, stated: pl.DataFrame, links: pl.DataFrame, kinds: dict[int, str]
) -> tuple[pl.DataFrame, pl.Series]:
    """The table with names that hang on separate nodes moved to what they name, and those nodes."""
    local = {id: terms.local_name(snapshot.terms.term(id)).lower() for id in snapshot.predicates()}
    leading = naming_links(snapshot)
    holding = [id for id, name in local.items() if name in _HOLDS_NAME or kinds.get(id) == Kind.LABEL]
    # A node that several resources point to, such as the title "Professor", is a thing in itself.
    shareable = pl.col("p").is_in([id for id in leading if snapshot.terms.term(id) in SKOSXL])
    owners = links.filter(pl.col("p").is_in(leading)).filter((pl.col("s").n_unique().over("o") == 1) | shareable)
    if owners.is_empty():
        return stated, owners["o"]
    held = pl.col("resource").is_in(owners["o"].implode()) & pl.col("predicate").is_in(holding)
    direct = stated.filter(~held)
    labelled = direct.filter(pl.col("kind") == Kind.LABEL.value)
    kind = pl.coalesce(
        pl.col("link").replace_strict(kinds, default=None, return_dtype=pl.String),
        pl.when(pl.col("text").str.contains(r"^\S*\d\S*$"))
        .then(pl.lit(Kind.CODE.value))
        .when(pl.col("resource").is_in(labelled["resource"].implode()))
        .then(pl.lit(Kind.SYNONYM.value))
        .otherwise(pl.lit(Kind.LABEL.value)),
    )
    moved = (
        stated.filter(held)
        .rename({"resource": "holder"})
        .join(owners.select(resource="s", link="p", holder="o"), on="holder")
        .join(labelled, on=["resource", "value"], how="anti")
        .with_columns(kind=kind.cast(KINDS))
        .sort("kind", "holder", "predicate")
        .unique(["resource", "value"], keep="first")
    )
    return pl.concat([direct, moved], how="diagonal"), stated.filter(held)["resource"]


def _local_names(snapshot: Snapshot, used: pl.Series, table: pl.DataFrame) -> pl.DataFrame:
    ids = used.filter(snapshot.terms.decode(used).str.starts_with("<")).cast(pl.UInt32)
    declared = snapshot.match(p=RDF.type, o=snapshot.terms.ids(_DECLARATIONS))["s"]
    vocabulary = pl.concat([id_series(used_properties(snapshot)), snapshot.pairs(RDF.type)["o"].unique(), declared])
    named = table.filter(pl.col("kind").is_in([Kind.LABEL.value, Kind.SYNONYM.value]))
    resource, text = pl.col("resource"), pl.col("text")
    in_vocabulary = resource.is_in(vocabulary.implode())
    found = (
        pl.DataFrame({"resource": ids, "text": snapshot.terms.decode(ids)})
        .with_columns(text=columns.local_name(text))
        .filter(text != "", in_vocabulary | (pl.len().over("text") <= _MOST_NAMESAKES))
    )
    escaped = found["text"].filter(found["text"].str.contains("%", literal=True)).unique()
    if len(escaped):
        found = found.with_columns(text.replace(escaped, [unquote(name) for name in escaped]))
    # An opaque class such as HP_0000118 is known by its label; a property such as P62_depicts by its words.
    speaks = ~resource.is_in(named["resource"].implode()) | (in_vocabulary & ~text.str.contains(r"\d{3}"))
    found = found.with_columns(
        kind=pl.when(speaks).then(pl.lit(Kind.LOCAL.value, KINDS)).otherwise(pl.lit(Kind.CODE.value, KINDS))
    )
    # People who know a vocabulary type its terms as they are written.
    unsplit = found.filter(in_vocabulary, in_words(text) != text.str.replace_all("_", " "))
    found = pl.concat([found.with_columns(text=in_words(text)), unsplit])
    return found.join(named, on=["resource", "text"], how="anti")


def in_words(name: pl.Expr) -> pl.Expr:
    """Local names with their words apart: `worksAtProject` and `Abbey_Road` as `works At Project` and `Abbey Road`."""
    apart = name.str.replace_all(r"(\p{L})(\p{Lu}\p{Ll}{2})", "$1 $2").str.replace_all(r"(\p{Ll}{2})(\p{Lu})", "$1 $2")
    return apart.str.replace_all("_", " ", literal=True).str.strip_chars()
