"""An OBO document as OWL triples."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

import polars as pl

from kg.errors import InputError
from kg.store.columns import is_iri, make_literal, quad_frame
from kg.store.formats.document import Document
from kg.store.formats.obo import vocabulary as obo
from kg.store.formats.obo.annotations import Statements, mapped
from kg.store.formats.obo.clauses import keep_sound, read_clauses, read_qualifiers, unescape
from kg.store.formats.obo.logic import HEADER_TAGS, LOGICAL_TAGS, Clause, Logic
from kg.store.terms import OBO, OBO_IN_OWL, OWL, RDF, RDFS, Term, literal

_STATEMENT_SCHEMA = {"line": pl.UInt32, "s": pl.String, "p": pl.String, "o": pl.String}
_BUILT_IN = rf"^<(?:{OWL}|{RDFS}|{RDF}|http://www.w3.org/2001/XMLSchema#)"

kind, tag, value = pl.col("kind"), pl.col("tag"), pl.col("value")


def read_obo(document: Document) -> Iterator[pl.DataFrame]:
    """The triples of an OBO document."""
    clauses = read_clauses(document)
    if clauses.is_empty():
        return
    identifiers = _identifiers(clauses, document)
    try:
        ontology = identifiers.ontology()
    except InputError as error:
        raise document.error(None, str(error)) from None
    subjects = mapped(clauses["id"], identifiers.term)
    clauses = clauses.with_columns(s=pl.when(kind == obo.HEADER).then(pl.lit(ontology)).otherwise(subjects))
    clauses = keep_sound(clauses, pl.col("s").is_not_null(), "the stanza's id makes no valid IRI", document)
    qualifiers = read_qualifiers(clauses)
    is_logical_qualifier = pl.col("key").is_in(obo.LOGICAL_QUALIFIERS)
    logical_qualifiers = qualifiers.filter(is_logical_qualifier)

    links = {f"{stanza} {name}": predicate for (stanza, name), predicate in obo.LINK_TAGS.items()}
    clauses = clauses.with_columns(p=(kind + " " + tag).replace_strict(links, default=None))
    is_link = pl.col("p").is_not_null()
    is_logical = pl.when(kind == obo.HEADER).then(tag.is_in(HEADER_TAGS)).otherwise(tag.is_in(LOGICAL_TAGS))
    is_logical |= is_link & (kind == "Term") & pl.col("line").is_in(logical_qualifiers["line"].implode())

    logic = Logic(identifiers, document, _flagged(clauses, "is_metadata_tag"), _flagged(clauses, "is_class_level"))
    for clause in _each(clauses.filter(is_logical), logical_qualifiers):
        logic.add(clause)
    logic.finish()
    simple = Statements(identifiers, document)
    simple.add_links(clauses.filter(is_link, ~is_logical))
    simple.add_annotations(clauses.filter(~is_link, ~is_logical))
    annotation_properties = pl.concat(frame["p"] for frame in simple.statements[1:])
    simple.add_qualifiers(
        qualifiers.filter(~is_logical_qualifier).with_columns(pl.col("line").replace(logic.merged_lines))
    )

    statements = pl.concat([*simple.statements, pl.DataFrame(logic.statements, _STATEMENT_SCHEMA, orient="row")])
    notes = pl.concat(simple.notes).join(statements, "line", "semi", maintain_order="left")
    body = pl.concat([statements.drop("line"), logic.mapper.frame().drop("g"), *_reified(statements, notes)])
    stanzas = _stanzas(clauses, identifiers, logic.metadata_relations)
    body = pl.concat([quad_frame([(ontology, RDF.type, OWL.Ontology)]).drop("g"), stanzas, body])
    used = pl.concat([annotation_properties, notes["p"], stanzas["p"]])
    document.problems.sort(key=lambda problem: problem.line or 0)
    yield pl.concat([body, _undeclared(body, used)]).with_columns(g=pl.lit(""))


def _values(clauses: pl.DataFrame, name: str) -> list[str]:
    return clauses.filter(kind == obo.HEADER, tag == name).select(unescape(value)).to_series().to_list()


def _flagged(clauses: pl.DataFrame, name: str) -> set[Term]:
    return set(clauses.filter(tag == name, value == "true")["s"])


def _identifiers(clauses: pl.DataFrame, document: Document) -> obo.Identifiers:
    """The document's naming rules. Its idspaces and the prefixes of its terms are remembered as prefixes."""
    idspaces = {words[0]: words[1] for words in map(str.split, _values(clauses, "idspace")) if len(words) > 1}
    names = _values(clauses, "ontology") or [PurePath(document.source.base).stem]
    identifiers = obo.Identifiers(names[0], idspaces)
    xrefs = clauses.filter(kind == "Typedef", tag == "xref", ~pl.col("id").str.contains(":"))
    xrefs = xrefs.select("id", xref=unescape(value.str.extract(r"^\S+", 0))).filter(pl.col("xref").str.contains(":"))
    preferred = xrefs.sort(~pl.col("xref").str.contains("^(?:BFO|RO):"), maintain_order=True)
    identifiers.shorthands = dict(preferred.unique("id", keep="first", maintain_order=True).rows())
    own = clauses["id"].unique(maintain_order=True).str.extract(r"^([A-Za-z][A-Za-z0-9_]*):\d+$").drop_nulls()
    document.prefixes |= {"obo": str(OBO), "oboInOwl": str(OBO_IN_OWL)}
    document.prefixes |= {prefix: f"{OBO}{prefix}_" for prefix in own.unique(maintain_order=True)} | idspaces
    return identifiers


def _each(clauses: pl.DataFrame, qualifiers: pl.DataFrame) -> Iterator[Clause]:
    by_line: dict[int, dict[str, str]] = defaultdict(dict)
    for line, key, text in qualifiers.iter_rows():
        by_line[line][key] = text
    for row in clauses.select("line", "kind", "s", "tag", unescape(value)).iter_rows():
        yield Clause(*row, qualifiers=by_line.get(row[0], {}))  # type: ignore[misc]


def _triples(frame: pl.DataFrame, s: pl.Expr, p: Term, o: pl.Expr) -> pl.DataFrame:
    return frame.with_columns(s=s, p=pl.lit(p), o=o).select("s", "p", "o")


def _stanzas(clauses: pl.DataFrame, identifiers: obo.Identifiers, metadata_relations: set[Term]) -> pl.DataFrame:
    """What each stanza states by being there: its type, its shorthand and the default namespace."""
    heads, s = clauses.filter(tag == "id", kind != obo.HEADER), pl.col("s")
    is_metadata = s.is_in(list(metadata_relations))
    declared = pl.when(is_metadata).then(pl.lit(OWL.AnnotationProperty)).otherwise(kind.replace(obo.STANZA_TYPES))
    short = heads.filter(pl.col("id").is_in(list(identifiers.shorthands)))
    placed = clauses.filter(tag == "namespace")["s"].implode()
    return pl.concat(
        [
            _triples(heads, s, RDF.type, declared),
            _triples(short, s, OBO_IN_OWL.shorthand, make_literal(pl.col("id"))),
            *(
                _triples(heads.filter(~s.is_in(placed)), s, OBO_IN_OWL.hasOBONamespace, pl.lit(literal(default)))
                for default in _values(clauses, "default-namespace")[:1]
            ),
        ]
    )


def _reified(statements: pl.DataFrame, notes: pl.DataFrame) -> list[pl.DataFrame]:
    node = "_:l" + pl.col("line").cast(pl.String)
    annotated = statements.join(notes, "line", "semi", maintain_order="left")
    return [
        _triples(annotated, node, RDF.type, pl.lit(OWL.Axiom)),
        _triples(annotated, node, OWL.annotatedSource, pl.col("s")),
        _triples(annotated, node, OWL.annotatedProperty, pl.col("p")),
        _triples(annotated, node, OWL.annotatedTarget, pl.col("o")),
        notes.select(node.alias("s"), "p", "o"),
    ]


def _undeclared(triples: pl.DataFrame, annotation_properties: pl.Series) -> pl.DataFrame:
    """Declarations for what is used without a stanza, since OWL tools cannot read the triples without them."""

    def objects(*predicates: Term) -> pl.Series:
        return triples.filter(pl.col("p").is_in(predicates))["o"]

    classes = objects(RDFS.subClassOf, OWL.someValuesFrom, OWL.onClass, OWL.disjointWith, OWL.equivalentClass)
    uses = {
        OWL.Class: classes,
        OWL.ObjectProperty: objects(OWL.onProperty),
        OWL.AnnotationProperty: annotation_properties,
    }
    s = pl.col("s")
    wanted = pl.concat(
        _triples(terms.unique(maintain_order=True).to_frame("s"), s, RDF.type, pl.lit(type_term))
        for type_term, terms in uses.items()
    )
    wanted = wanted.filter(is_iri(s), ~s.str.contains(_BUILT_IN), s.is_first_distinct())
    return wanted.join(triples.filter(pl.col("p") == RDF.type), "s", "anti", maintain_order="left")
