"""OWL/XML."""

from collections.abc import Iterator

import polars as pl

from kg.errors import InputError
from kg.store.formats.document import Document
from kg.store.formats.owl.mapping import frames_of_axioms
from kg.store.formats.owl.names import Names
from kg.store.formats.owl.structure import ENTITIES, MAX_DEPTH, Item, Node
from kg.store.formats.xmltree import Element, batches
from kg.store.terms import OWL

_XML = "{http://www.w3.org/XML/1998/namespace}"


def read_owlxml(document: Document) -> Iterator[pl.DataFrame]:
    """The triples of an ontology in OWL/XML."""
    return frames_of_axioms(_axioms(document), document)


def _axioms(document: Document) -> Iterator[Node]:
    names = Names(document.base, document.prefixes)
    for number, root in enumerate(batches(document, f"{{{OWL}}}Ontology")):
        if _name(root) != "Ontology":
            raise document.error(root.sourceline, f"this XML is not OWL/XML: its root is <{_name(root)}>")
        names.base = root.get(_XML + "base") or root.get("ontologyIRI") or document.base
        for element in [root, *root] if number == 0 else root:
            if _name(element) == "Prefix":
                document.prefixes[element.get("name", "")] = element.get("IRI", "")
                continue
            try:
                item = _header(root, names) if element is root else _item(element, names, document, 0)
            except InputError as error:
                document.bad(element.sourceline, str(error))
            else:
                yield item if isinstance(item, Node) else Node(_name(element), line=element.sourceline)


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _header(root: Element, names: Names) -> Node:
    given = (root.get("ontologyIRI"), root.get("versionIRI"))
    return Node("Ontology", [names.iri(iri) for iri in given if iri], line=root.sourceline)


def _reference(element: Element, names: Names) -> str:
    if (full := element.get("IRI")) is not None:
        return names.iri(full)
    if (short := element.get("abbreviatedIRI")) is not None:
        return names.abbreviated(short)
    raise InputError(f"<{_name(element)}> has no IRI")


def _item(element: Element, names: Names, document: Document, depth: int) -> Item:
    name, text = _name(element), element.text or ""
    match name:
        case _ if name in ENTITIES:
            return _reference(element, names)
        case "IRI":
            return names.iri(text.strip())
        case "AbbreviatedIRI":
            return names.abbreviated(text.strip())
        case "AnonymousIndividual":
            return names.individual(element.get("nodeID", ""))
        case "Literal":
            datatype = element.get("datatypeIRI")
            return names.literal(text, datatype and names.iri(datatype), element.get(_XML + "lang"))
        case "Import":
            return Node(name, [names.iri(text.strip())], line=element.sourceline)
    if depth > MAX_DEPTH:
        raise document.too_deep("expressions", MAX_DEPTH)
    return _construct(element, names, document, depth)


def _construct(element: Element, names: Names, document: Document, depth: int) -> Node:
    """An element as functional syntax would have it, with its attributes among its arguments."""
    node = Node(_name(element), line=element.sourceline)
    if node.name in ("Variable", "BuiltInAtom"):
        node.arguments.append(_reference(element, names))
    if (cardinality := element.get("cardinality", "").strip()).isdecimal():
        node.arguments.append(cardinality)
    for child in element:
        item = _item(child, names, document, depth + 1)
        if isinstance(item, str):
            node.arguments.append(Node(_name(child), [item]) if node.name == "Declaration" else item)
        elif item.name == "FacetRestriction":
            node.arguments += [names.iri(child.get("facet", "")), *item.arguments]
        else:
            (node.annotations if item.name == "Annotation" else node.arguments).append(item)
    if node.name == "HasKey":
        node.arguments[1:] = [Node("", node.arguments[1:]), Node("")]
    return node
