"""What an extractor found and where: one model for all of them, written as Web Annotation and PROV."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from pyoxigraph import Literal, NamedNode

from kg.text.documents import Document

Triple = tuple[str, str, str]
TEXT = "https://w3id.org/ontoloom/text#"
_OA = "http://www.w3.org/ns/oa#"
_PROV = "http://www.w3.org/ns/prov#"
_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
_XSD = "http://www.w3.org/2001/XMLSchema#"
PREFIXES = {"olt": TEXT, "oa": _OA, "prov": _PROV}


class Status(StrEnum):
    """What a text claims about something that it names."""

    PRESENT = "present"
    ABSENT = "absent"
    UNCERTAIN = "uncertain"

    @property
    def term(self) -> str:
        """`olt:Present`, `olt:Absent` or `olt:Uncertain`."""
        return f"<{TEXT}{self.value.title()}>"


@dataclass(frozen=True, slots=True)
class Annotation:
    """The words at `start:end` are about `body`, a term: a linked entity, or a node that the extractor describes."""

    start: int
    end: int
    body: str
    score: float | None = None
    status: Status | None = None


def document_node(document: Document, *parts: object) -> str:
    """The IRI term of a document, or of something in it: `document_node(document, "finding", 3)`.

    It is a hash of id and text, so saving twice adds nothing, two texts never share a node, and no path is published.
    """
    digest = hashlib.sha256(f"{document.id}\0{document.text}".encode()).hexdigest()[:24]
    fragment = "#" + "-".join(map(str, parts)) if parts else ""
    return f"<https://w3id.org/ontoloom/document/{digest}{fragment}>"


def annotation_triples(document: Document, annotations: Iterable[Annotation], extractor: str) -> Iterator[Triple]:
    """The document with its id and text, and each annotation with its span, its words and the `extractor`'s name."""
    source, agent = document_node(document), f"<https://w3id.org/ontoloom/extractor/{extractor}>"
    yield source, _TYPE, f"<{TEXT}Document>"
    yield source, f"<{TEXT}id>", str(Literal(document.id))
    yield source, f"<{TEXT}text>", str(Literal(document.text))
    yield agent, _TYPE, f"<{_PROV}SoftwareAgent>"
    for annotation in annotations:
        body = hashlib.sha256(annotation.body.encode()).hexdigest()[:8]
        span = f"{annotation.start}-{annotation.end}"
        node = document_node(document, extractor, span, body)
        target, position, quote = (document_node(document, kind, span) for kind in ("span", "position", "quote"))
        yield node, _TYPE, f"<{_OA}Annotation>"
        yield node, f"<{_OA}hasBody>", annotation.body
        yield node, f"<{_OA}hasTarget>", target
        yield node, f"<{_PROV}wasDerivedFrom>", source
        yield node, f"<{_PROV}wasAttributedTo>", agent
        if annotation.score is not None:
            yield node, f"<{TEXT}score>", str(Literal(float(annotation.score)))
        if annotation.status is not None:
            yield node, f"<{TEXT}status>", annotation.status.term
        yield target, _TYPE, f"<{_OA}SpecificResource>"
        yield target, f"<{_OA}hasSource>", source
        yield target, f"<{_OA}hasSelector>", position
        yield target, f"<{_OA}hasSelector>", quote
        yield position, _TYPE, f"<{_OA}TextPositionSelector>"
        for name, offset in (("start", annotation.start), ("end", annotation.end)):
            yield position, f"<{_OA}{name}>", str(Literal(str(offset), datatype=NamedNode(_XSD + "nonNegativeInteger")))
        yield quote, _TYPE, f"<{_OA}TextQuoteSelector>"
        yield quote, f"<{_OA}exact>", str(Literal(document.text[annotation.start : annotation.end]))
