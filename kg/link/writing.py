"""Linked documents as RDF, as Web Annotation in JSON-LD, and as highlighted text."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from kg.link import nif
from kg.link.results import LinkedDocument, Mention
from kg.store.formats import serialize
from kg.store.terms import iri
from kg.text import annotation
from kg.text.annotation import Annotation, Triple, annotation_triples, document_node, triple_frames

EXTRACTOR = "link"
_QUOTED_CONTEXT = 32


def link_triples(linked: LinkedDocument) -> Iterator[Triple]:
    """The document and its links, as every extractor saves them. Unknown names have no body, so they are left out."""
    found = (Annotation(at.start, at.end, iri(at.iri), at.score, at.status) for at in linked if at.iri)
    return annotation_triples(linked.document, found, EXTRACTOR)


def as_rdf(results: Iterable[LinkedDocument], *, as_nif: bool) -> Iterator[bytes]:
    """Turtle, a document at a time so that a large batch streams."""
    prefixes = annotation.PREFIXES | nif.PREFIXES | {"xsd": "http://www.w3.org/2001/XMLSchema#"}
    for linked in results:
        triples = nif.nif_triples(linked) if as_nif else link_triples(linked)
        yield from serialize(triple_frames(triples), "ttl", prefixes)


def web_annotations(linked: LinkedDocument) -> dict[str, Any]:
    """An annotation page in the W3C's JSON-LD, with the IRIs that `link_triples` gives the document."""
    source, text = document_node(linked.document)[1:-1], linked.text

    def item(mention: Mention) -> dict[str, Any]:
        start, end = mention.start, mention.end
        quote = {"exact": mention.text, "prefix": text[max(0, start - _QUOTED_CONTEXT) : start]}
        selectors = [
            {"type": "TextPositionSelector", "start": start, "end": end},
            {"type": "TextQuoteSelector", **quote, "suffix": text[end : end + _QUOTED_CONTEXT]},
        ]
        return {
            "id": f"{source}#{EXTRACTOR}-{start}-{end}",
            "type": "Annotation",
            "motivation": "identifying",
            "body": {"id": mention.iri, "label": mention.label},
            "target": {"type": "SpecificResource", "source": source, "selector": selectors},
            f"{annotation.TEXT}score": mention.score,
            **({f"{annotation.TEXT}status": {"id": mention.status.term[1:-1]}} if mention.status else {}),
        }

    return {
        "@context": "http://www.w3.org/ns/anno.jsonld",
        "id": f"{source}#{EXTRACTOR}",
        "type": "AnnotationPage",
        "label": linked.id,
        "items": [item(mention) for mention in linked if mention.iri],
    }


def pieces(linked: LinkedDocument) -> Iterator[tuple[str, Mention | None]]:
    """The text in order, each piece with its mention if it is one. Of overlapping mentions the first shows."""
    position = 0
    for mention in linked:
        if mention.start >= position:
            yield linked.text[position : mention.start], None
            yield mention.text, mention
            position = mention.end
    yield linked.text[position:], None


def as_html(results: Iterable[LinkedDocument], shorten: Callable[[str], str]) -> str:
    """One self-contained page with each text highlighted."""
    from kg.pages import render

    return render("link/linked.html", title="Linked entities", results=list(results), pieces=pieces, shorten=shorten)
