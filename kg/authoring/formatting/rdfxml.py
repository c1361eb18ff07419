"""Formatting RDF/XML."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import escape, quoteattr

import pyoxigraph as ox
from lxml import etree

from kg.authoring.formatting.blocks import Block, Comment, Spellings, arranged, is_generated, refuse_relative
from kg.authoring.outline import xml_reference, xml_root
from kg.store import formats
from kg.store.formats import LossError, Source
from kg.store.formats.document import Document
from kg.store.formats.xmltree import Element
from kg.store.terms import OWL, RDF, XSD

_XML = "{http://www.w3.org/XML/1998/namespace}"
_OUTSIDE_LITERALS = "//*[@{}][not(ancestor::*[@r:parseType='Literal'])]"
_NAMESPACES = {"r": str(RDF)}
_TOP_LEVEL = re.compile(r"\n(?=    <[^/])")  # the writer escapes `<` in text


def format_rdfxml(document: Document) -> str:
    root, spellings = xml_root(b"".join(document.source.chunks()), document.base), Spellings()
    if lost := root.xpath("//*[@r:parseType='Literal']//comment()", namespaces=_NAMESPACES):
        place = f"{document.source.name}, line {lost[0].sourceline}"
        raise LossError(f"{place}: a comment inside an XML literal cannot be kept, so the file is unchanged")
    original = list(_commented(root))
    before = [_markup(node) for node in reversed(list(root.itersiblings(preceding=True)))]
    after = [_markup(node) for node in root.itersiblings() if not is_generated(node.text or "")]
    _mark(root, spellings)
    marked = Source(document.source.name, etree.tostring(root, encoding="utf-8"))
    reading = formats.read(marked, format="rdf", base=document.base)
    quads = reading.frame()
    body = spellings.restored(b"".join(formats.serialize(quads, "rdf", reading.prefixes)).decode())
    refuse_relative(document, body)

    head, _, rest = body.removesuffix("\n</rdf:RDF>\n").partition(">\n")[2].partition(">\n")
    elements = list(xml_root(body.encode()).iterchildren(etree.Element))
    texts = [text.strip() for text in _TOP_LEVEL.split(rest) if text.strip()]
    written = [_block(element, text) for element, text in zip(elements, texts, strict=True)]
    parts = [
        "    " + "\n    ".join([*(one.text + "\n" * one.is_heading for one in block.comments), block.text]).strip()
        for block in arranged(written, original, quads)
    ]
    opening = "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *before, _root_tag(head, root)])
    return "\n\n".join([opening, *parts, "\n".join(["</rdf:RDF>", *after])]) + "\n"


def _markup(node: Element) -> str:
    return str(etree.tostring(node, encoding="unicode", with_tail=False))


def _root_tag(head: str, root: Element) -> str:
    """The writer's namespaces, with those that it did not need and the base."""
    attributes = {line.partition("=")[0]: line for line in map(str.strip, head.split("\n")[1:])}
    for name, namespace in root.nsmap.items():
        attribute = f"xmlns:{name}" if name else "xmlns"
        attributes.setdefault(attribute, f"{attribute}={quoteattr(namespace)}")
    if base := root.get(f"{_XML}base"):
        attributes["xml:base"] = f"xml:base={quoteattr(base)}"
    return "\n    ".join(["<rdf:RDF", *(attributes[name] for name in sorted(attributes))]) + ">"


def _block(element: Element, text: str = "") -> Block:
    subject = xml_reference(element)
    inner = [element] if subject and not text else element.iter(etree.Element)
    mentions = [term for one in inner for role in ("about", "resource") if (term := xml_reference(one, role))]
    source = element.find(f"{{{OWL}}}annotatedSource")
    return Block(subject, mentions, text, None if source is None else xml_reference(source, "resource"))


def _commented(root: Element) -> Iterator[Block]:
    waiting: list[Comment] = []
    for node in root if root.tag == f"{{{RDF}}}RDF" else [root]:
        if not isinstance(node.tag, str):
            if not is_generated(node.text or ""):
                waiting.append(Comment(_markup(node), node.sourceline, (node.tail or "").count("\n") > 1))
            continue
        block = _block(node)
        own_name = f"<!-- {escape((block.subject or '')[1:-1])} -->"  # the OWL API writes one above each term
        inside = [Comment(_markup(one), one.sourceline) for one in node.iter(etree.Comment, etree.PI)]
        block.comments = [one for one in (*waiting, *inside) if one.text.replace("&#45;", "-") != own_name]
        waiting = []
        yield block
    yield Block.of_comments(waiting)


def _mark(root: Element, spellings: Spellings) -> None:
    for element in root.xpath(_OUTSIDE_LITERALS.format(f"r:datatype='{XSD}string'"), namespaces=_NAMESPACES):
        element.set(f"{{{RDF}}}datatype", spellings.string_type())
    for element in root.xpath(_OUTSIDE_LITERALS.format("xml:lang"), namespaces=_NAMESPACES):
        element.set(f"{_XML}lang", spellings.language(element.get(f"{_XML}lang")))
    for role in ("about", "resource"):
        for element in root.xpath(_OUTSIDE_LITERALS.format(f"r:{role}"), namespaces=_NAMESPACES):
            try:
                ox.NamedNode((xml_reference(element, role) or "")[1:-1])
            except ValueError:
                written = escape(element.get(f"{{{RDF}}}{role}"), {'"': "&quot;"})
                element.set(f"{{{RDF}}}{role}", spellings.bad_iri(written))
