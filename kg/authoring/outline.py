"""Where in a file's text each term is described."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urljoin

from lxml import etree

from kg.errors import InputError
from kg.store import terms
from kg.store.formats import Source
from kg.store.formats.document import Document
from kg.store.formats.obo.vocabulary import Identifiers
from kg.store.formats.owl.functional import FunctionalParser
from kg.store.formats.owl.writer import subject_of
from kg.store.formats.xmltree import Element
from kg.store.terms import RDF, Term

TURTLE_LIKE = ("ttl", "trig", "nt", "nq")

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\r\n]*) | (?P<newline>\r\n?|\n)
    | (?P<string>\"\"\"(?:[^"\\]|\\.|"(?!""))*+\"\"\" | '''(?:[^'\\]|\\.|'(?!''))*+'''
        | "(?:[^"\\\r\n]|\\.)*+" | '(?:[^'\\\r\n]|\\.)*+')
    | (?P<iri><[^<>"\r\n]*>)
    | (?P<word>(?:\.(?=\d))?(?:[^\s<>"'\#;,.()\[\]{}^\\|~]|\\.)(?:[^\s<>"'\#;,.()\[\]{}^\\|~]|\\.|\.++(?=[\w:%\\-]))*+)
    | (?P<mark>\^\^|<<|>>|\{\||\|\}|\S)""",
    re.X | re.S,
)
_DIRECTIVES = {"prefix": 3, "base": 2, "version": 2}
"""How many tokens each has, without the full stop that follows its `@` form."""


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokens(text: str) -> list[Token]:
    """The tokens of Turtle and its relatives, with comments and line ends."""
    return [Token(match.lastgroup or "", match[0], match.start()) for match in _TOKEN.finditer(text)]


@dataclass(frozen=True)
class Statement:
    """A Turtle statement or directive, with the comments and line ends before and inside it."""

    tokens: list[Token]
    code: list[Token]
    iris: dict[str, Term]
    """The term for each IRI and prefixed name in it, in order."""

    @property
    def is_directive(self) -> bool:
        return bool(self.code) and self.code[0].text.lower().removeprefix("@") in _DIRECTIVES

    @property
    def subject(self) -> Term | None:
        return self.iris.get(self.code[0].text) if self.code else None


def turtle_statements(text: str, base: str) -> Iterator[Statement]:
    """Each statement up to the end of its line. The last may hold only comments."""
    prefixes: dict[str, str] = {}
    held: list[Token] = []
    code: list[Token] = []
    ended = False
    for token in [*tokens(text), Token("end", "", len(text))]:
        if (ended and token.kind != "comment") or token.kind == "end":
            statement = Statement(held, code, _resolved(code, prefixes, base))
            if statement.is_directive and len(code) > 1:
                if code[1].kind == "iri":
                    base = _absolute(code[1].text, base)
                elif code[1].kind == "word" and len(code) > 2:
                    prefixes[code[1].text[:-1]] = _absolute(code[2].text, base)
            yield statement
            held, code, ended = [], [], False
        held.append(token)
        if token.kind not in ("comment", "newline"):
            code.append(token)
            ended = token.text in (".", "{", "}") or len(code) == _DIRECTIVES.get(code[0].text.lower())
    if len(held) > 1:
        yield Statement(held[:-1], [], {})


def _absolute(bracketed: str, base: str) -> str:
    reference = bracketed[1:-1]
    if re.match("[^/?#]*:", reference):
        return reference
    return base.partition("#")[0] + reference if reference[:1] in ("", "#") else urljoin(base, reference)


def _resolved(code: list[Token], prefixes: Mapping[str, str], base: str) -> dict[str, Term]:
    found = {}
    for kind, text, _ in code:
        if kind == "iri":
            found[text] = f"<{_absolute(text, base)}>"
        elif kind == "word" and (parts := text.partition(":"))[1] and parts[0] in prefixes:
            found[text] = "<" + prefixes[parts[0]] + parts[2].replace("\\", "") + ">"
    return found


def xml_root(data: bytes, base: str | None = None) -> Element:
    """A whole XML document, with its comments. External entities are never read."""
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, huge_tree=True)  # type: ignore[arg-type]
    return etree.fromstring(data, parser, base_url=base or "")


def xml_reference(element: Element, attribute: str = "about") -> Term | None:
    """The IRI that an RDF/XML element is about, or points to."""
    reference = element.get(f"{{{RDF}}}{attribute}")
    if reference is None and attribute == "about" and (name := element.get(f"{{{RDF}}}ID")):
        reference = f"#{name}"
    return None if reference is None else f"<{_absolute(f'<{reference}>', element.base or '')}>"


def term_lines(source: Source) -> dict[Term, int]:
    """The line on which each term's description starts; nothing for a syntax that gives no such place."""
    document, syntax = Document(source, source.base, skip_bad=True), source.syntax().name
    places: list[tuple[object, int | None]] = []
    with suppress(InputError, etree.XMLSyntaxError):
        if syntax == "rdf":
            root = xml_root(b"".join(source.chunks()), source.base)
            elements = [*root.iterchildren(etree.Element), *root.iter(etree.Element)]
            places = [(xml_reference(element), element.sourceline) for element in elements]
        elif syntax == "ofn":
            axioms = sorted(
                FunctionalParser(document, {}).axioms(document.text()), key=lambda one: one.name == "Declaration"
            )
            places = [(subject_of(axiom), axiom.line) for axiom in axioms]
        elif syntax in (*TURTLE_LIKE, "obo"):
            text = document.text()
            ends = [match.end() for match in re.finditer(r"\r\n?|\n", text)]
            starts = _obo_starts(text) if syntax == "obo" else _turtle_starts(text, source.base)
            places = [(term, bisect_right(ends, start) + 1) for term, start in starts]
    return {term: line for term, line in reversed(places) if isinstance(term, str) and line}


def _turtle_starts(text: str, base: str) -> Iterator[tuple[Term | None, int]]:
    return ((one.subject, one.code[0].start) for one in turtle_statements(text, base) if one.code)


def _obo_starts(text: str) -> Iterator[tuple[Term | None, int]]:
    name = re.search(r"^ontology: *(\S+)", text, re.M)
    identifiers = Identifiers(name[1] if name else "", dict(re.findall(r"^idspace: *(\S+) +(\S+)", text, re.M)))
    if name:
        yield identifiers.ontology(), name.start()
    for match in re.finditer(r"^id: *(\S+)", text, re.M):
        term = identifiers.term(match[1])
        yield term if terms.is_iri(term) else None, match.start()
