"""What an extractor found and where: one model for all of them, written as Web Annotation and PROV."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from kg.store.terms import PROV, RDF, XSD, Namespace, from_python, literal
from kg.text.documents import Document

if TYPE_CHECKING:
    import polars as pl

type Triple = tuple[str, str, str]
TEXT = "https://w3id.org/ontoloom/text#"
OLT = Namespace(TEXT)
OA = Namespace("http://www.w3.org/ns/oa#")
PREFIXES = {"olt": TEXT, "oa": str(OA), "prov": str(PROV)}


class Status(StrEnum):
    """What a text claims about something that it names."""

    PRESENT = "present"
    ABSENT = "absent"
    UNCERTAIN = "uncertain"

    @property
    def term(self) -> str:
        """`olt:Present`, `olt:Absent` or `olt:Uncertain`."""
        return OLT[self.value.title()]


@dataclass(frozen=True, slots=True)
class Annotation:
    """The words at `start:end` are about `body`, a term: a linked entity, or a node that the extractor describes."""

    start: int
    end: int
    body: str
    score: float | None = None
    status: Status | None = None


@lru_cache(maxsize=1)
def _digest(identifier: str, text: str) -> str:
    return hashlib.sha256(f"{identifier}\0{text}".encode()).hexdigest()[:24]


def document_node(document: Document, *parts: object) -> str:
    """The IRI term of a document, or of something in it: `document_node(document, "finding", 3)`.

    It is a hash of id and text, so saving twice adds nothing, two texts never share a node, and no path is published.
    """
    fragment = "#" + "-".join(map(str, parts)) if parts else ""
    return f"<https://w3id.org/ontoloom/document/{_digest(document.id, document.text)}{fragment}>"


def annotation_triples(document: Document, annotations: Iterable[Annotation], extractor: str) -> Iterator[Triple]:
    """The document with its id and text, and each annotation with its span, its words and the `extractor`'s name."""
    source, agent = document_node(document), f"<https://w3id.org/ontoloom/extractor/{extractor}>"
    yield source, RDF.type, OLT.Document
    yield source, OLT.id, literal(document.id)
    yield source, OLT.text, literal(document.text)
    yield agent, RDF.type, PROV.SoftwareAgent
    for annotation in annotations:
        body = hashlib.sha256(annotation.body.encode()).hexdigest()[:8]
        span = f"{annotation.start}-{annotation.end}"
        node = document_node(document, extractor, span, body)
        target, position, quote = (document_node(document, kind, span) for kind in ("span", "position", "quote"))
        yield node, RDF.type, OA.Annotation
        yield node, OA.hasBody, annotation.body
        yield node, OA.hasTarget, target
        yield node, PROV.wasDerivedFrom, source
        yield node, PROV.wasAttributedTo, agent
        if annotation.score is not None:
            yield node, OLT.score, from_python(float(annotation.score))
        if annotation.status is not None:
            yield node, OLT.status, annotation.status.term
        yield target, RDF.type, OA.SpecificResource
        yield target, OA.hasSource, source
        yield target, OA.hasSelector, position
        yield target, OA.hasSelector, quote
        yield position, RDF.type, OA.TextPositionSelector
        for name, offset in (("start", annotation.start), ("end", annotation.end)):
            yield position, OA[name], literal(str(offset), XSD.nonNegativeInteger)
        yield quote, RDF.type, OA.TextQuoteSelector
        yield quote, OA.exact, literal(document.text[annotation.start : annotation.end])


def triple_frames(triples: Iterable[Triple]) -> Iterator[pl.DataFrame]:
    """Triples as quad frames of bounded size, for a transaction or a writer."""
    from kg.store.columns import quad_frame

    remaining = iter(triples)
    while chunk := list(islice(remaining, 20_000)):
        yield quad_frame(dict.fromkeys(chunk))
