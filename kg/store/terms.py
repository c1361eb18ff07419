"""RDF terms, one at a time. A term is a string in canonical N-Triples syntax."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

import pyoxigraph as ox

from kg.errors import InputError

type Term = str
type Parsed = ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple

UNNAMED: Term = ""
"""What stands in a quad's graph column for the unnamed graph."""


class Namespace:
    """Makes IRI terms from local names.

    >>> RDF.type
    '<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>'
    >>> SH["in"]
    '<http://www.w3.org/ns/shacl#in>'
    """

    def __init__(self, base: str) -> None:
        self._base = base

    def __getitem__(self, name: str) -> Term:
        return f"<{self._base}{name}>"

    def __getattr__(self, name: str) -> Term:
        if name.startswith("_"):
            raise AttributeError(name)
        term = self.__dict__[name] = self[name]
        return term

    def __contains__(self, term: Term) -> bool:
        return term.startswith("<" + self._base)

    def __str__(self) -> str:
        return self._base


RDF = Namespace("http://www.w3.org/1999/02/22-rdf-syntax-ns#")
RDFS = Namespace("http://www.w3.org/2000/01/rdf-schema#")
OWL = Namespace("http://www.w3.org/2002/07/owl#")
XSD = Namespace("http://www.w3.org/2001/XMLSchema#")
SH = Namespace("http://www.w3.org/ns/shacl#")
SKOS = Namespace("http://www.w3.org/2004/02/skos/core#")
SKOSXL = Namespace("http://www.w3.org/2008/05/skos-xl#")
DC = Namespace("http://purl.org/dc/elements/1.1/")
DCTERMS = Namespace("http://purl.org/dc/terms/")
FOAF = Namespace("http://xmlns.com/foaf/0.1/")
PROV = Namespace("http://www.w3.org/ns/prov#")
SCHEMA = Namespace("https://schema.org/")
OBO = Namespace("http://purl.obolibrary.org/obo/")
OBO_IN_OWL = Namespace("http://www.geneontology.org/formats/oboInOwl#")
OL = Namespace("https://w3id.org/ontoloom/core#")
SYSTEM = Namespace("urn:ontoloom:")
"""Graphs that Ontoloom keeps for itself. They are set aside from the default graph."""

INFERRED: Term = SYSTEM.inferred
"""The graph that holds inferences in a view. It is never stored."""


def iri(value: str) -> Term:
    """The term for an absolute IRI."""
    try:
        return str(ox.NamedNode(value))
    except ValueError as error:
        raise InputError(f"{value!r} is not a valid IRI: {error}") from None


def literal(text: str, datatype: Term | None = None, language: str | None = None) -> Term:
    """The term for a literal; `datatype` is an IRI term."""
    try:
        return str(ox.Literal(text, datatype=ox.NamedNode(datatype[1:-1]) if datatype else None, language=language))
    except ValueError as error:
        raise InputError(f"{text!r} cannot be made a literal: {error}") from None


def is_iri(term: Term) -> bool:
    return term.startswith("<") and not term.startswith("<<")


def is_blank(term: Term) -> bool:
    return term.startswith("_:")


def is_literal(term: Term) -> bool:
    return term.startswith('"')


def is_triple(term: Term) -> bool:
    return term.startswith("<<")


def parse(term: Term) -> Parsed:
    """The pyoxigraph object for a term in N-Triples syntax."""
    try:
        if is_iri(term) and term.endswith(">") and "\\" not in term:
            return ox.NamedNode(term[1:-1])
        (quad,) = ox.parse(f"<urn:s> <urn:p> {term} .".encode(), ox.RdfFormat.N_TRIPLES)
    except SyntaxError, ValueError:
        raise InputError(f"{term!r} is not an RDF term") from None
    parsed: Parsed = quad.object
    return parsed


def unparse(node: Parsed | ox.DefaultGraph) -> Term:
    """The term for a pyoxigraph object."""
    if isinstance(node, ox.Triple):
        return f"<<( {node} )>>"
    return UNNAMED if isinstance(node, ox.DefaultGraph) else str(node)


def lexical(term: Term) -> str:
    """A literal's text or an IRI without its brackets; any other term unchanged."""
    if is_literal(term):
        text = term[1 : term.rindex('"')]
        return text if "\\" not in text else parse(term).value  # type: ignore[union-attr]
    return term[1:-1] if is_iri(term) else term


def datatype(term: Term) -> Term | None:
    """A literal's datatype as an IRI term; None for any other term."""
    if not is_literal(term):
        return None
    suffix = term[term.rindex('"') + 1 :]
    if suffix.startswith("@"):
        return RDF.dirLangString if "--" in suffix else RDF.langString
    return suffix[2:] or XSD.string


def language(term: Term) -> str | None:
    """A literal's language tag, in lower case."""
    suffix = term[term.rindex('"') + 1 :] if is_literal(term) else ""
    return suffix[1:].partition("--")[0] if suffix.startswith("@") else None


def local_name(term: Term) -> str:
    """What follows an IRI's last `#`, `/` or `:`."""
    text = lexical(term)
    return re.split("[#/:]", text.rstrip("#/"))[-1] if is_iri(term) else text


INTEGER_TYPES = tuple(
    XSD[name]
    for name in (
        *("integer", "long", "int", "short", "byte", "unsignedLong", "unsignedInt", "unsignedShort", "unsignedByte"),
        *("nonNegativeInteger", "positiveInteger", "nonPositiveInteger", "negativeInteger"),
    )
)
_DECIMAL = r"[+-]?(\d+\.?\d*|\.\d+)"
_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"\d\d:\d\d:\d\d(\.\d{1,6}0*)?(Z|[+-]\d\d:\d\d)?"
# The spellings that both XSD and Python read, without loss.
_READERS: dict[Term | None, tuple[str, Callable[[str], Any]]] = {
    **dict.fromkeys(INTEGER_TYPES, (r"[+-]?\d+", int)),
    **dict.fromkeys((XSD.double, XSD.float), (rf"{_DECIMAL}([eE][+-]?\d+)?|[+-]?INF|NaN", float)),
    **dict.fromkeys((XSD.dateTime, XSD.dateTimeStamp), (f"{_DATE}T{_TIME}", datetime.fromisoformat)),
    XSD.decimal: (_DECIMAL, Decimal),
    XSD.boolean: ("true|false|1|0", ("true", "1").__contains__),
    XSD.date: (_DATE, date.fromisoformat),
    XSD.time: (_TIME, time.fromisoformat),
}


def to_python(term: Term) -> Any:
    """A number, truth value, date or time where the term is one that Python can hold; else its `lexical` text."""
    text = lexical(term)
    if (reader := _READERS.get(datatype(term))) and re.fullmatch(reader[0], text, re.ASCII):
        with suppress(ValueError):
            return reader[1](text)
    return text


def from_python(value: object) -> Term:
    """The term for a Python value, or for a pyoxigraph or rdflib term. A plain string becomes a literal."""
    if isinstance(value, ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple):
        return unparse(value)
    if isinstance(value, str):
        return _from_rdflib(value) if hasattr(value, "n3") else literal(value)
    if isinstance(value, bool | float):
        return str(ox.Literal(value))
    if isinstance(value, int):
        return literal(str(value), XSD.integer)
    if isinstance(value, Decimal):
        return literal(format(value, "f"), XSD.decimal)
    for kind, name in ((datetime, XSD.dateTime), (date, XSD.date), (time, XSD.time)):
        if isinstance(value, kind):
            return literal(value.isoformat(), name)
    raise InputError(f"a {type(value).__name__} cannot be made an RDF term")


def _from_rdflib(node: Any) -> Term:
    if hasattr(node, "language"):
        return literal(str(node), node.datatype and iri(str(node.datatype)), node.language)
    return unparse(parse(node.n3()))
