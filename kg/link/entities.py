"""What can be linked to in a graph: each entity's names, popularity and links, as tables."""

import re

import numpy as np
import polars as pl

from kg.errors import InputError, NotFoundError
from kg.explore.arrays import Array, id_series
from kg.explore.atlas import Atlas
from kg.explore.cache import Tables
from kg.explore.names import NAMING, Kind, name_table
from kg.explore.schema import used_properties
from kg.store import columns, paths, terms
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, SKOS, Term

_POPULARITY = "population(total)?|p1082|popularity|pagerank|sitelinks|(page)?views|followers?(count)?|citation_?count"
_REPLACED_BY = "iao_0100001|(is|term)?_?replaced_?by|superseded_?by"
_ADJECTIVE = "(has_relational_)?adjective|ubprop_0000007|demonym|p1549"
_WITHIN = "broader(transitive)?|parentfeature|(is)?_?part_?of|containedinplace"
_GIVEN_NAME, _FAMILY_NAME = "(given|first)[_-]?name|forename", "(family|last)[_-]?name|surname"
_PERSON = r"[/#_](?i:person|human)>$|/entity/Q5>$"
_CONCEPTS = (OWL.Class, RDFS.Class, SKOS.Concept)
_MACHINERY = (
    *(OWL.Ontology, RDF.Property, OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty),
    SKOS.ConceptScheme,
)
_RECORDS = ("<https://w3id.org/ontoloom/document/", "<https://w3id.org/ontoloom/extractor/")
_INHERITED_SHARE = 0.3
_PROMINENT = 6000
_LARGE_VOCABULARY = 200


def entity_tables(atlas: Atlas, popularity: Term | None) -> Tables:
    """`entities`, with a row for each term id; `names`; `texts` that describe entities; and directed `links`."""
    snapshot = atlas.snapshot
    table = name_table(snapshot)
    linkable = _linkable(snapshot)
    full_names = _full_names(snapshot, linkable)
    names = _current(snapshot, pl.concat([_names(snapshot, table, linkable), full_names]))
    links = _links(atlas)
    renown, stated = _popularity(snapshot, links, popularity)
    named = _marks(snapshot, names["entity"])
    least = np.sort(renown[named])[-_PROMINENT:][:1].sum()
    types = snapshot.pairs(RDF.type).sort("o").unique("s", keep="last")
    classes = np.zeros(len(named), dtype=np.uint32)
    classes[types["s"].to_numpy()] = types["o"].to_numpy()
    entities = pl.DataFrame(
        {
            "named": named,
            "popularity": renown.astype(np.float32),
            "fame": _fame(renown, named),
            "measured": named & stated,
            "prominent": named & (renown >= least if (renown[named] == least).sum() < _PROMINENT else renown > least),
            "proper": named & _proper(snapshot, names, classes),
            "person": _people(snapshot) | _marks(snapshot, full_names["entity"]),
            "general": _general(snapshot),
            "type": classes,
        }
    )
    texts = table.filter(pl.col("kind") == Kind.TEXT.value).select(entity="resource", text="text")
    return {"entities": entities, "names": names, "links": links, "texts": texts.sort("entity", "text").rechunk()}


def members(snapshot: Snapshot, roots: tuple[Term, ...]) -> Array:
    """Marks the roots, whatever is a kind or a part of one, and the instances of those."""
    for root in roots:
        if snapshot.terms.id(root) is None:
            raise NotFoundError(f"{root} is not in the graph, so nothing is under it")
    upward = [RDFS.subClassOf, *map(snapshot.terms.term, _properties(snapshot, _WITHIN))]
    steps: list[paths.Path] = [SKOS.narrower, *map(paths.Inverse, upward)]
    below = paths.evaluate(snapshot, paths.ZeroOrMore(paths.Alternative(tuple(steps))), snapshot.terms.ids(roots))["o"]
    return _marks(snapshot, pl.concat([below, snapshot.match(p=RDF.type, o=below)["s"]]))


def _marks(snapshot: Snapshot, ids: pl.Series) -> Array:
    marked = np.zeros(len(snapshot.terms), dtype=bool)
    marked[ids.to_numpy()] = True
    return marked


def _fame(renown: Array, named: Array) -> Array:
    """From 0 below the best-known fiftieth of the entities to 1 in the best-known thousandth."""
    ordered = np.sort(renown[named])
    share = (len(ordered) - np.searchsorted(ordered, renown) + 1) / (len(ordered) + 1)
    fame: Array = np.clip(np.log(0.02 / share) / np.log(20), 0, 1).astype(np.float32)
    return fame


def _properties(snapshot: Snapshot, pattern: str) -> list[int]:
    """The properties whose local name matches, whichever vocabulary they are from."""
    local = {id: terms.local_name(snapshot.terms.term(id)).lower() for id in snapshot.predicates()}
    return [id for id, name in local.items() if re.fullmatch(pattern, name)]


def _typed(snapshot: Snapshot, classes: tuple[Term, ...]) -> pl.Series:
    return snapshot.match(p=RDF.type, o=snapshot.terms.ids(classes))["s"]


def _records(snapshot: Snapshot) -> Array:
    """Marks saved documents and annotations, which must not sway later linking."""
    return np.logical_or.reduce([snapshot.terms.all.str.starts_with(start).fill_null(False) for start in _RECORDS])


def _linkable(snapshot: Snapshot) -> Array:
    """Marks the IRIs of things and concepts, as against properties, headers and vocabulary that is merely used."""
    described = _marks(snapshot, snapshot.triples()["s"])
    borrowed = _marks(snapshot, snapshot.pairs(RDF.type)["o"])
    borrowed |= snapshot.terms.all.str.starts_with("<http://www.w3.org/").fill_null(False).to_numpy()
    borrowed |= snapshot.terms.all.str.starts_with("<https://w3id.org/ontoloom/text#").fill_null(False).to_numpy()
    machinery = _marks(snapshot, pl.concat([_typed(snapshot, _MACHINERY), id_series(used_properties(snapshot))]))
    iris = snapshot.terms.all.str.starts_with("<").fill_null(False).to_numpy()
    linkable: Array = iris & (described | ~borrowed) & ~machinery & ~_records(snapshot)
    return linkable


def _names(snapshot: Snapshot, table: pl.DataFrame, linkable: Array) -> pl.DataFrame:
    adjective = pl.col("predicate").is_in(_properties(snapshot, _ADJECTIVE)).fill_null(False)
    broad = pl.col("predicate").is_in(_properties(snapshot, "hasbroadsynonym")).fill_null(False)
    kind = pl.col("kind").cast(pl.String)
    # The end of an IRI is a name only if it reads like one.
    opaque = (kind == Kind.LOCAL.value) & pl.col("text").str.contains(r"\d{5}|^\S*\d\S*$|^\P{L}*$|\.\w{2,4}$")
    # Nor does it add to a label, unless that is in a language which few IRIs are written in.
    labelled = (kind == Kind.LABEL.value) & pl.col("language").fill_null("en").str.starts_with("en")
    opaque |= (kind == Kind.LOCAL.value) & labelled.any().over("resource")
    return (
        table.filter(pl.Series(linkable[table["resource"].to_numpy()]))
        .filter(adjective | kind.is_in([kind.value for kind in NAMING]), ~opaque, pl.col("text").str.len_chars() < 300)
        .select(
            entity="resource",
            text=pl.col("text").str.strip_chars(),
            kind=pl.when(adjective)
            .then(pl.lit("adjective"))
            .when(broad)
            .then(pl.lit("broad"))
            .otherwise(kind.replace("local", "label")),
            language=pl.col("language").str.extract("^([a-z]+)"),
        )
    )


def _full_names(snapshot: Snapshot, linkable: Array) -> pl.DataFrame:
    """A given name and a family name make a name together."""

    def values(pattern: str) -> pl.DataFrame:
        stated = snapshot.decode(snapshot.match(p=id_series(_properties(snapshot, pattern))), ["o"])
        stated = stated.filter(pl.Series(linkable[stated["s"].to_numpy()]), pl.col("o").str.starts_with('"'))
        return stated.group_by(entity="s").agg(text=columns.lexical(pl.col("o")).min())

    both = values(_GIVEN_NAME).join(values(_FAMILY_NAME), on="entity")
    text = pl.concat_str("text", "text_right", separator=" ")
    return both.select("entity", text, kind=pl.lit("label"), language=pl.lit(None, pl.String))


def _people(snapshot: Snapshot) -> Array:
    """Marks the instances of a class that is called Person, or of a kind of one."""
    classes = pl.concat([snapshot.pairs(predicate)["o"].unique() for predicate in (RDF.type, RDFS.subClassOf)])
    classes = snapshot.terms.decode(classes)
    return members(snapshot, tuple(classes.filter(classes.str.contains(_PERSON))))


def _current(snapshot: Snapshot, names: pl.DataFrame) -> pl.DataFrame:
    """The names of obsolete terms go to their replacements, or are dropped where there is none."""
    flags = snapshot.decode(snapshot.pairs(OWL.deprecated), ["o"])
    obsolete = flags.filter(columns.lexical(pl.col("o")).is_in(["true", "1"]))["s"]
    successors = _successors(snapshot)
    retired = pl.concat([obsolete, _typed(snapshot, (OWL.DeprecatedClass,)), id_series(list(successors))])
    is_retired = pl.col("entity").is_in(retired.implode())
    moved = names.filter(pl.col("entity").is_in(list(successors))).with_columns(
        pl.col("entity").replace(successors),
        pl.col("text").str.replace(r"(?i)^obsolete[ _:]+", ""),
        pl.col("kind").replace({"label": "former", "synonym": "former"}),
    )
    # A replacement that has no name here belongs to another vocabulary.
    moved = moved.filter(pl.col("entity").is_in(names["entity"].implode()))
    return pl.concat([names, moved]).filter(~is_retired)


def _successors(snapshot: Snapshot) -> dict[int, int]:
    """Each replaced term's last replacement. OBO files may give it as text, such as "HP:0000118"."""
    stated = snapshot.decode(snapshot.match(p=id_series(_properties(snapshot, _REPLACED_BY))), ["o"]).sort("o")
    following = {}
    for old, new in stated.select("s", "o").iter_rows():
        if not terms.is_iri(new):
            text = terms.lexical(new)
            new = f"<{text}>" if "/" in text else f"<http://purl.obolibrary.org/obo/{text.replace(':', '_')}>"
        if (id := snapshot.terms.id(new)) is not None:
            following[old] = id
    for old, new in following.items():
        seen = {old}
        while new in following and new not in seen:
            seen.add(new)
            new = following[new]
        following[old] = new
    return following


def _links(atlas: Atlas) -> pl.DataFrame:
    """Directed links by source. A link's `weight` falls with the number of others like it, and of kinds of link."""
    graph = atlas.links
    links = pl.DataFrame({"source": graph.sources(), "target": graph.targets, "predicate": graph.predicates})
    links = links.filter(graph.forward & graph.topical & ~_records(atlas.snapshot)[links["source"].to_numpy()])
    weight = 1 / pl.len().over("source", "predicate") / pl.col("predicate").n_unique().over("source").sqrt()
    links = links.with_columns(weight=weight.cast(pl.Float32)).sort("source", "target", "weight")
    return links.unique(["source", "target"], keep="last", maintain_order=True).drop("predicate").rechunk()


def _popularity(snapshot: Snapshot, links: pl.DataFrame, chosen: Term | None) -> tuple[Array, bool]:
    """The popularity property's value plus the number of links, and whether there is such a property.

    What lacks a value, as a region may, has a share of the values of what links to it.
    """
    size = len(snapshot.terms)
    sources, targets = links["source"].to_numpy(), links["target"].to_numpy()
    degrees = np.bincount(targets, minlength=size) + 0.5 * np.bincount(sources, minlength=size)
    properties = snapshot.terms.ids([chosen]) if chosen else id_series(_properties(snapshot, _POPULARITY))
    stated = snapshot.decode(snapshot.match(p=properties.drop_nulls()), ["o"])
    stated = stated.with_columns(value=columns.lexical(pl.col("o")).cast(pl.Float64, strict=False))
    stated = stated.filter(pl.col("value") > 0, pl.col("value").is_finite())
    if stated.is_empty():
        if chosen:
            raise InputError(f"{chosen} has no positive numbers in this graph, so it cannot give popularity")
        return 1 + degrees, False
    stated = stated.filter(pl.col("p") == stated["p"].mode().min()).group_by("s").agg(pl.col("value").max())
    own = np.zeros(size)
    # Fractions such as PageRank are scaled up, so that they outweigh the count of links as whole numbers do.
    values = stated["value"].to_numpy()
    own[stated["s"].to_numpy()] = values * max(1.0, 100 / float(np.median(values)))
    total = own
    for _ in range(3):
        total = np.where(own > 0, own, np.bincount(targets, total[sources], minlength=size))
    return 1 + degrees + np.where(own > 0, own, _INHERITED_SHARE * total), True


def _proper(snapshot: Snapshot, names: pl.DataFrame, classes: Array) -> Array:
    """Marks what has a proper name: no concept, and of a class whose labels are written in title case."""
    labels = names.filter(pl.col("kind") == "label")
    text = pl.col("text")
    styles = (
        labels.with_columns(type=classes[labels["entity"].to_numpy()])
        .with_columns(titled=text.str.contains(r"\s\p{Lu}"), plain=text.str.contains(r"^\p{Ll}|\s\p{Ll}{4}"))
        .filter(pl.col("titled").sum().over("type") >= (pl.col("plain") & ~pl.col("titled")).sum().over("type"))
    )
    hierarchy = snapshot.pairs(RDFS.subClassOf)
    concepts = [_typed(snapshot, _CONCEPTS), hierarchy["s"], hierarchy["o"], snapshot.pairs(RDF.type)["o"]]
    proper: Array = _marks(snapshot, styles["entity"]) & ~_marks(snapshot, pl.concat(concepts))
    return proper


def _general(snapshot: Snapshot) -> Array:
    """Marks the classes that most of a large vocabulary falls under: "cell" says nothing in an ontology of cells."""
    hierarchy = snapshot.pairs(RDFS.subClassOf)
    hierarchy = hierarchy.filter(snapshot.terms.decode(hierarchy["o"]).str.starts_with("<"))
    classes = hierarchy["s"].unique().sort()
    if len(classes) < _LARGE_VOCABULARY:
        return _marks(snapshot, classes.clear())
    sample = classes.gather_every(len(classes) // _LARGE_VOCABULARY)
    above = paths.evaluate(snapshot, paths.OneOrMore(RDFS.subClassOf), sample)
    return _marks(snapshot, above.group_by("o").len().filter(pl.col("len") > 0.6 * len(sample))["o"])
