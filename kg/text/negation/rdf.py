"""Negations as RDF: an annotation on each scope, whose body points to the words of its cue."""

from collections.abc import Iterator

from kg.store.terms import RDF, literal
from kg.text.annotation import OLT, Annotation, Status, Triple, annotation_triples, document_node
from kg.text.documents import Document
from kg.text.negation.model import NegationResult


def negation_triples(result: NegationResult) -> Iterator[Triple]:
    """The document with its text, and its negations."""
    document, annotations = Document(result.id, result.text), []
    for negation in result.negations:
        node = document_node(document, "negation", *(offset for part in negation.cue for offset in part))
        status = Status.ABSENT if negation.status == "negated" else Status.UNCERTAIN
        annotations.append(Annotation(*negation.scope, node, status=status))
        yield node, RDF.type, OLT.Negation
        yield node, OLT.cue, literal(" … ".join(part.of(result.text) for part in negation.cue))
    yield from annotation_triples(document, annotations, "negation")
