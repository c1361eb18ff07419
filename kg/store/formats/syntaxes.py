"""The syntaxes, the names they go by, and how to tell one from the start of a file."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from kg.errors import InputError


@dataclass(frozen=True)
class Syntax:
    """A file format. `graphs` says whether it can hold named graphs."""

    name: str
    title: str
    media_type: str
    aliases: tuple[str, ...] = ()
    graphs: bool = False


SYNTAXES = {
    syntax.name: syntax
    for syntax in (
        Syntax("ttl", "Turtle", "text/turtle", ("turtle", "n3", "text/n3", "application/x-turtle")),
        Syntax("nt", "N-Triples", "application/n-triples", ("ntriples", "n-triples", "text/plain")),
        Syntax("nq", "N-Quads", "application/n-quads", ("nquads", "n-quads", "text/x-nquads"), graphs=True),
        Syntax("trig", "TriG", "application/trig", ("application/x-trig",), graphs=True),
        Syntax(
            "rdf",
            "RDF/XML",
            "application/rdf+xml",
            ("owl", "xml", "rdfs", "rdfxml", "rdf/xml", "application/xml", "text/xml"),
        ),
        Syntax("jsonld", "JSON-LD", "application/ld+json", ("json-ld", "json", "application/json"), graphs=True),
        Syntax("obo", "OBO", "text/obo"),
        Syntax("ofn", "OWL functional syntax", "text/owl-functional", ("functional",)),
        Syntax("owx", "OWL/XML", "application/owl+xml", ("owlxml", "owl/xml")),
    )
}
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd")

_BY_NAME = {name: syntax for syntax in SYNTAXES.values() for name in (syntax.name, syntax.media_type, *syntax.aliases)}
_VAGUE_SUFFIXES = (".owl", ".n3", ".xml", ".rdf", ".rdfs")

_COMMENTS = r"(?:\s|#[^\r\n]*)*+"
_XML_START = re.compile(r"\s*<(?:\?xml|!--|!DOCTYPE|[\w.:-]+\s+[\w.:-]+\s*=|(?:rdf:RDF|Ontology|html)\s*>)", re.I)
_XML_ROOT = re.compile(r"<!--.*?-->|<(?:[\w.-]+:)?([\w.-]+)([^>]*)", re.S)
_SIGNS = (
    ("jsonld", re.compile(r'\s*(?:\{\s*(?:"|\}\s*$)|\[\s*\{|\[\s*\]\s*$)')),
    ("ofn", re.compile(_COMMENTS + r"(?:Prefix|Ontology)\s*\(")),
    ("obo", re.compile(r"(?:\s|![^\r\n]*)*+(?:(?:format-version|data-version|ontology):\s|\[(?:Term|Typedef)\])")),
)
_MANCHESTER = re.compile(_COMMENTS + r"(?:Prefix|Ontology):\s")
_DIRECTIVE = re.compile(_COMMENTS + r"@?(?:prefix|base)\s", re.I)
_FAILED_DOWNLOADS = (
    (re.compile(r"\s*<!DOCTYPE html", re.I), "a web page"),
    (re.compile(r"version https://git-lfs\."), "a Git LFS pointer"),
)
_NODE = r"(?:<[^<>\s]*>|_:\S+)"
_QUAD_LINE = re.compile(rf'^{_NODE}\s+{_NODE}\s+(?:{_NODE}|"(?:[^"\\\n]|\\.)*"\S*)[ \t]+{_NODE}[ \t]*\.\s*$', re.M)


def syntax_named(name: str) -> Syntax:
    """The syntax with this name, file extension or media type."""
    syntax = _BY_NAME.get(name.partition(";")[0].strip().lower().lstrip("."))
    if syntax is None:
        raise InputError(f"Unknown format {name!r}. The formats are {', '.join(SYNTAXES)}.")
    return syntax


def plain_name(file_name: str) -> str:
    """A file's name without its folder and its compression suffix."""
    path = PurePath(file_name)
    return path.stem if path.suffix.lower() in COMPRESSION_SUFFIXES else path.name


def syntax_of_name(file_name: str) -> Syntax | None:
    """The syntax that a file's extension suggests, if any."""
    return _BY_NAME.get(PurePath(plain_name(file_name)).suffix.lower().lstrip("."))


def sniff(file_name: str, head: str) -> Syntax:
    """The syntax of a file, from its first characters and, where they leave it open, its extension."""
    for sign, what in _FAILED_DOWNLOADS:
        if sign.match(head):
            raise InputError(f"{file_name} is {what}, not RDF. Download the file itself.")
    if _XML_START.match(head):
        root = next((match for match in _XML_ROOT.finditer(head) if match[1]), None)
        return SYNTAXES["owx" if root and root[1] == "Ontology" and "rdf:about" not in root[2] else "rdf"]
    for name, sign in _SIGNS:
        if sign.match(head):
            return SYNTAXES[name]
    if _MANCHESTER.match(head):
        raise InputError(f"{file_name} is in Manchester syntax. Save it as Turtle, RDF/XML or OWL functional syntax.")
    named = syntax_of_name(file_name)
    if named and named.name in ("nt", "nq") and _DIRECTIVE.match(head):
        return SYNTAXES["trig" if named.graphs else "ttl"]
    if named and not plain_name(file_name).lower().endswith(_VAGUE_SUFFIXES):
        return named
    return SYNTAXES["nq" if _QUAD_LINE.search(head) else "trig"]  # TriG includes Turtle and N-Triples
