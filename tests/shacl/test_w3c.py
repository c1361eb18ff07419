"""The W3C SHACL test suite, comparing every result and not only `sh:conforms`."""

from collections import Counter

import pytest

from kg.shacl import ShapeError, validate
from kg.shacl.graph import ShapesGraph
from kg.store.formats import read_snapshot
from kg.store.terms import RDF, SH, Namespace, is_blank, local_name

MF = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
SHT = Namespace("http://www.w3.org/ns/shacl-test#")
FIELDS = (SH.focusNode, SH.value, SH.resultSeverity, SH.sourceShape, SH.sourceConstraintComponent, SH.sourceConstraint)
COUNTS = {
    "core/complex": 2,
    "core/misc": 5,
    "core/node": 32,
    "core/path": 13,
    "core/property": 38,
    "core/targets": 7,
    "core/validation-reports": 1,
    "sparql/component": 4,
    "sparql/node": 4,
    "sparql/pre-binding": 14,
    "sparql/property": 1,
}


def results(snapshot, report, messages):
    """A report graph's results, with blank nodes unnamed and paths spelt out."""
    graph = ShapesGraph(snapshot)
    return graph.objects(report, SH.conforms), Counter(
        (
            *(tuple("_" if is_blank(term) else term for term in graph.objects(result, field)) for field in FIELDS),
            tuple(map(graph.path, graph.objects(result, SH.resultPath))),
            tuple(graph.objects(result, SH.resultMessage)) if messages else (),
        )
        for result in graph.objects(report, SH.result)
    )


@pytest.mark.parametrize("folder", COUNTS)
def test_suite(unpack, folder):
    ran = 0
    for path in sorted((unpack("conformance/shacl.tar.gz") / "tests" / folder).glob("*.ttl")):
        manifest = read_snapshot(path)
        for test in manifest.subjects(RDF.type, SHT.Validate):
            ran += 1
            (action,), (expected,) = manifest.objects(test, MF.action), manifest.objects(test, MF.result)
            data, shapes = (
                read_snapshot(path.with_name(local_name(*manifest.objects(action, role))))
                for role in (SHT.dataGraph, SHT.shapesGraph)
            )
            if expected == SHT.Failure:
                with pytest.raises(ShapeError):
                    validate(data, shapes)
                continue
            report = validate(data, shapes)
            assert not any("pySHACL" in note for note in report.notes)
            assert report.render("text")
            ours = read_snapshot(data=report.render("turtle"), format="ttl")
            messages = not manifest.match(p=SH.resultMessage).is_empty()
            assert results(ours, *ours.subjects(SH.conforms), messages) == results(manifest, expected, messages), path
    assert ran == COUNTS[folder]
