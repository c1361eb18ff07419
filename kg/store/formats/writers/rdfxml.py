"""RDF/XML."""

import re
from collections.abc import Iterator, Mapping
from xml.sax.saxutils import quoteattr

import polars as pl

from kg.store import columns
from kg.store.formats.problems import LossError
from kg.store.formats.writers.layout import Nesting, Row, in_order, with_edges
from kg.store.formats.writers.text import by_namespace, datatype_of, pieces, refuse
from kg.store.terms import OWL, RDF, RDFS, SKOS, Term

_BREAK = "\0"
"""Stands for a line break that may be indented, unlike one inside a literal. XML cannot hold this character."""
_INDENTED = _BREAK + "    "
_START = "A-Za-z_À-ÖØ-öø-˿\u0370-\u037d\u037f-\u1fff\u3001-\ud7ff"
_NAME = re.compile(rf"[{_START}][{_START}0-9.·-]*$")
_RESERVED = {
    RDF[name]
    for name in (
        *("RDF", "Description", "ID", "about", "parseType", "resource", "nodeID", "datatype", "li"),
        *("aboutEach", "aboutEachPrefix", "bagID"),
    )
}
_NOT_IN_XML = r"[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]"


class _Names:
    """XML names for IRIs, and the namespaces that they need."""

    def __init__(self, prefixes: Mapping[str, str]) -> None:
        usable = {name: space for name, space in prefixes.items() if name and not name.lower().startswith("xml")}
        self._known = by_namespace(usable | {"rdf": str(RDF)}) | {str(RDF): "rdf"}
        self._taken = set(usable)
        self.used = {str(RDF): "rdf"}

    def of(self, term: Term) -> str:
        local = _NAME.search(term, 1, len(term) - 1)
        while local and "%" in term[max(local.start() - 2, 0) : local.start()]:  # not inside an escape
            local = _NAME.search(term, local.start() + 1, len(term) - 1)
        if local is None or term in _RESERVED or term.startswith("<http://www.w3.org/2000/xmlns/"):
            raise LossError(f"RDF/XML cannot hold the property {term}, which makes no XML name. Turtle can.")
        namespace = term[1 : local.start()]
        if namespace not in self.used:
            name = self._known.get(namespace) or f"ns{len(self.used)}"
            while namespace not in self._known and name in self._taken:
                name += "_"
            self.used[namespace] = name
        return f"{self.used[namespace]}:{local[0]}"


def document(quads: pl.DataFrame, prefixes: Mapping[str, str]) -> Iterator[bytes]:
    """RDF/XML, with blank nodes nested and the types of ontologies as element names."""
    s, p, o = pl.col("s"), pl.col("p"), pl.col("o")
    is_directed = columns.is_literal(o) & o.str.contains("--(?:ltr|rtl)$")
    refuse(quads, columns.is_triple(o) | is_directed, "RDF/XML cannot hold triple terms or text directions")
    rows = in_order(quads).with_columns(text=pl.when(columns.is_literal(o)).then(columns.lexical(o)))
    refuse(rows, pl.col("text").str.contains(_NOT_IN_XML), "XML cannot hold control characters")
    names = _Names(prefixes)
    tags = {term: names.of(term) for term in rows["p"].unique().sort()}
    is_schema = o.str.contains(rf"^<(?:{OWL}|{RDFS}|{SKOS})[A-Za-z]+>$")
    rows = rows.with_columns(names_node=(p == RDF.type) & is_schema & s.is_first_distinct())
    types = {term: names.of(term) for term in rows.filter("names_node")["o"].unique().sort()}
    node_tag = pl.when("names_node").then(o.replace_strict(types, default=None, return_dtype=pl.String))
    rows = rows.with_columns(
        tag=p.replace_strict(tags, return_dtype=pl.String),
        node_tag=node_tag.when(s.is_first_distinct()).then(pl.lit("rdf:Description")).forward_fill(),
    )
    rows = rows.with_columns(element=_element(), reference=_reference(o, "about")).drop("text")
    rows = with_edges(Nesting(_describe, _collect, plain_lists=True).apply(rows))
    spaces = "".join(f"\n    xmlns:{name}={quoteattr(space)}" for space, name in sorted(names.used.items()))
    yield f'<?xml version="1.0" encoding="utf-8"?>\n<rdf:RDF{spaces}>\n'.encode()
    yield from pieces(rows, _statement())
    yield b"\n</rdf:RDF>\n"


def _escaped(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(["&", "<", ">", "\r"], ["&amp;", "&lt;", "&gt;", "&#13;"])


def _reference(term: pl.Expr, attribute: str) -> pl.Expr:
    return (
        pl.when(columns.is_blank(term))
        .then(pl.format(' rdf:nodeID="{}"', term.str.strip_prefix("_:")))
        .otherwise(pl.format(f' rdf:{attribute}="{{}}"', _escaped(term.str.strip_chars("<>"))))
    )


def _element() -> pl.Expr:
    """The property element of a row whose object is not nested."""
    o = pl.col("o")
    attribute = pl.coalesce(
        pl.format(' xml:lang="{}"', columns.language(o)), _reference(datatype_of(o), "datatype"), pl.lit("")
    )
    return (
        pl.when(columns.is_literal(o))
        .then(pl.format("<{}{}>{}</{}>", "tag", attribute, _escaped(pl.col("text")), "tag"))
        .otherwise(pl.format("<{}{}/>", "tag", _reference(o, "resource")))
    )


def _statement() -> pl.Expr:
    about = pl.when("anonymous").then(pl.lit("")).otherwise(_reference(pl.col("s"), "about"))
    element = pl.coalesce(pl.format("<{}{}</{}>", "tag", "nested", "tag"), "element")
    text = pl.concat_str(
        pl.when("opens_subject").then(pl.format(_BREAK + "<{}{}>", "node_tag", about)),
        pl.when(~pl.col("names_node")).then((_BREAK + element).str.replace_all(_BREAK, _INDENTED, literal=True)),
        pl.when("closes_subject").then(pl.format(_BREAK + "</{}>\n", "node_tag")),
        ignore_nulls=True,
    )
    return text.str.replace_all(_BREAK, "\n    ", literal=True)


def _block(lines: list[str]) -> str:
    return "".join(_BREAK + line for line in lines).replace(_BREAK, _INDENTED) + _BREAK


def _describe(rows: list[Row]) -> str:
    """What follows the name of a property element, up to its end tag."""
    tag = rows[0]["node_tag"] if rows else "rdf:Description"
    elements = [
        f"<{row['tag']}{row['nested']}</{row['tag']}>" if row["nested"] else row["element"]
        for row in rows
        if not row["names_node"]
    ]
    return ">" + _block([f"<{tag}>{_block(elements)}</{tag}>"])


def _collect(rows: list[Row]) -> str:
    return ' rdf:parseType="Collection">' + _block([_member(row) for row in rows])


def _member(row: Row) -> str:
    if not row["nested"]:
        return f"<rdf:Description{row['reference']}/>"
    return str(row["nested"][1:].replace(_INDENTED, _BREAK).strip(_BREAK))
