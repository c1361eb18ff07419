"""RDF/XML: lxml reads the XML and knows the lines, and pyoxigraph makes the triples."""

import re
from collections.abc import Iterator
from copy import deepcopy

import polars as pl
import pyoxigraph as ox
from lxml import etree

from kg.store.formats.document import Document
from kg.store.formats.oxigraph import MAX_TERM_DEPTH, cause_of, frame_of, frame_of_lines
from kg.store.formats.sidecar import Parsed, Piece, is_large, parse_aside
from kg.store.formats.xmltree import Element, batches, shell_of

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_ROOT = f"{{{_RDF}}}RDF"
_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_QUOTED = re.compile(r"'(.*)':", re.S)
_TOO_DEEP = etree.XPath(
    f"boolean(//*[@r:parseType='Triple'][count(ancestor::*[@r:parseType='Triple']) >= {MAX_TERM_DEPTH}])",
    namespaces={"r": _RDF},
)


def read_rdfxml(document: Document) -> Iterator[pl.DataFrame]:
    """The triples of an RDF/XML document."""
    pieces = (_piece(root, document) for root in batches(document, _ROOT))
    if not is_large(document):
        yield from (_frame(piece, document) for piece in pieces)
        return
    for piece, result in parse_aside(pieces, ox.RdfFormat.RDF_XML, document):
        yield frame_of_lines(result.lines, graphs=False) if isinstance(result, Parsed) else _frame(piece, document)


def _piece(root: Element, document: Document) -> Piece[Element]:
    """A tree as XML that pyoxigraph reads."""
    if root.tag != _ROOT:
        root = _wrapped(root, document)
    document.prefixes.update({name or "": iri for name, iri in root.nsmap.items()})
    data = etree.tostring(root, encoding="utf-8")
    if b'xml:lang=""' in data:
        _spell_out_languages(root)
        data = etree.tostring(root, encoding="utf-8")
    if b'parseType="Triple"' in data and _TOO_DEEP(root):
        raise document.too_deep("triple terms", MAX_TERM_DEPTH)
    return Piece(data, root)


def _frame(piece: Piece[Element], document: Document) -> pl.DataFrame:
    try:
        return frame_of(ox.parse(piece.data, ox.RdfFormat.RDF_XML, base_iri=document.base), graphs=False)
    except SyntaxError:
        root = piece.origin
        _qualify_old_attributes(root)
        return frame_of([quad for node in root for quad in _sound_quads(root, node, document)], graphs=False)


def _wrapped(root: Element, document: Document) -> Element:
    """A lone description may stand without rdf:RDF, but other XML would be read as nonsense."""
    if _RDF not in root.nsmap.values() or etree.QName(root).localname.lower() in ("html", "svg"):
        raise document.error(root.sourceline, f"this XML is not RDF: its root is <{etree.QName(root).localname}>")
    wrapper = etree.Element(_ROOT, nsmap=root.nsmap)
    wrapper.append(root)
    return wrapper


def _spell_out_languages(root: Element) -> None:
    """Do without `xml:lang=""`, which pyoxigraph rejects, by handing inherited languages down to the other branches."""
    for element in root.xpath("descendant-or-self::*[@xml:lang='']"):
        for ancestor in reversed(list(element.iterancestors())):
            if language := ancestor.attrib.pop(_LANG, None):
                for name in list(ancestor.attrib):
                    if name.startswith("{") and not name.startswith((f"{{{_RDF}}}", _LANG.removesuffix("lang"))):
                        etree.SubElement(ancestor, name).text = ancestor.attrib.pop(name)
                for child in ancestor:
                    child.set(_LANG, child.get(_LANG, language))
        del element.attrib[_LANG]


def _qualify_old_attributes(root: Element) -> None:
    """RDF/XML accepts five of its attributes without a namespace, as documents of 1999 wrote them."""
    for name in ("ID", "about", "resource", "parseType", "type"):
        for element in root.xpath(f"//*[@{name}][not(ancestor::*[@*[local-name()='parseType']='Literal'])]"):
            element.set(f"{{{_RDF}}}{name}", element.attrib.pop(name))


def _sound_quads(root: Element, node: Element, document: Document) -> list[ox.Quad]:
    """The triples of one top-level description, without the properties that hold a fault."""
    quads, error = _parse_alone(root, node, document)
    if error is None:
        return quads
    bare = shell_of(node)
    bare.text = node.text
    if (own_error := _parse_alone(root, bare, document)[1]) is not None:
        document.bad(node.sourceline, cause_of(own_error))
        return []
    for statement in list(node):
        trial = shell_of(node)
        trial.append(deepcopy(statement))
        if (fault := _parse_alone(root, trial, document)[1]) is not None:
            document.bad(_line_of(fault, statement), cause_of(fault))
            node.remove(statement)
    quads, error = _parse_alone(root, node, document)
    if error is not None:
        document.bad(node.sourceline, cause_of(error))
    return quads


def _parse_alone(root: Element, node: Element, document: Document) -> tuple[list[ox.Quad], SyntaxError | None]:
    shell = shell_of(root)
    shell.append(deepcopy(node))
    try:
        return list(ox.parse(etree.tostring(shell), ox.RdfFormat.RDF_XML, base_iri=document.base)), None
    except SyntaxError as error:
        return [], error


def _line_of(error: SyntaxError, statement: Element) -> int | None:
    """The line of the attribute value that the parser quotes, or else of the property."""
    quoted = _QUOTED.search(error.msg)
    holders = (element for element in statement.iter() if quoted and quoted[1] in element.attrib.values())
    line: int | None = next(holders, statement).sourceline
    return line
