"""A report's findings as RDF, valid against shapes/ultrasound."""

import hashlib
from collections.abc import Iterator
from decimal import Decimal

from kg.domains.ultrasound.model import Finding, Report
from kg.domains.ultrasound.vocabulary import US, vocabulary
from kg.store.terms import OBO, RDF, RDFS, from_python, iri, literal
from kg.text import annotation
from kg.text.annotation import OLT, Annotation, Triple, annotation_triples, document_node

PREFIXES = annotation.PREFIXES | {"us": str(US), "obo": str(OBO), "rdfs": str(RDFS)}


def report_triples(report: Report) -> Iterator[Triple]:
    """The report with its text, its findings, and the annotation that ties each to its words."""
    source = document_node(report.document)
    yield source, RDF.type, US.Report
    annotations = []
    for finding in report.findings:
        # Named by content, so that findings read under two lexicons never merge into one node.
        node = document_node(report.document, "finding", hashlib.sha256(repr(finding).encode()).hexdigest()[:10])
        annotations.append(Annotation(finding.start, finding.end, node))
        yield source, US.finding, node
        yield from ((node, predicate, value) for predicate, value in _properties(finding))
    yield from annotation_triples(report.document, annotations, "ultrasound")


def _properties(finding: Finding) -> Iterator[tuple[str, str]]:
    yield RDF.type, US.Finding
    yield RDFS.label, literal(finding.concept.label, language="en")
    yield US.concept, iri(finding.concept.iri)
    yield OLT.status, finding.status.term
    yield US.section, iri(finding.section.iri)
    if finding.site:
        yield US.site, iri(finding.site.iri)
    if finding.side:
        yield US.side, iri(vocabulary()[finding.side].iri)
    for quality in finding.qualities:
        yield US.quality, iri(quality.iri)
    for size in finding.sizes_mm:
        yield US.sizeMm, _decimal(size)
    if finding.sizes_mm:
        yield US.dimensions, literal(finding.dimensions)
    if finding.volume_ml is not None:
        yield US.volumeMl, _decimal(finding.volume_ml)


def _decimal(number: float) -> str:
    return from_python(Decimal(str(number)))
