"""The DCAT-AP catalogues and the Brick buildings, against pySHACL.

Brick runs on a few buildings; `SHACL_ALL_BUILDINGS=1` runs all 47, on which pySHACL takes minutes.
"""

import os

import pytest
import rdflib

from kg.shacl import ShapeError, read_shapes, validate
from kg.store.formats import ParseError, read, read_snapshot
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDFS, Namespace
from tests.shacl.generators import HEADER, as_rdflib, ours, theirs

BRICK = Namespace("https://brickschema.org/schema/Brick#")


@pytest.fixture(scope="module")
def catalogues(unpack):
    found = []
    for path in sorted(unpack("shacl/dcat-catalogues.tar.gz").rglob("*.*")):
        try:
            found.append(read(path).frame())
        except ParseError:
            assert path.name == "dcat-glam-catalog.ttl"
    assert len(found) == 17
    snapshot = Snapshot.of(found)
    return snapshot, as_rdflib(snapshot)


@pytest.mark.parametrize(("folder", "skipped"), [("2.1.1", 0), ("3.0.1/html/shacl", 0), ("3.0.1/shacl", 208)])
def test_dcat_ap(unpack, catalogues, folder, skipped):
    left_out = results = 0
    for path in sorted((unpack("shacl/dcat-ap-shapes.tar.gz") / folder).glob("*.ttl")):
        snapshot = read_snapshot(path)
        shapes, graph = read_shapes(snapshot, skip_bad=True), as_rdflib(snapshot)
        for node in shapes.ill_formed:  # pySHACL stops at these
            graph.remove((None, rdflib.SH.property, rdflib.URIRef(node[1:-1])))
        found = ours(validate(catalogues[0], shapes))
        assert found == theirs(catalogues[1], graph), path.name
        left_out, results = left_out + len(shapes.skipped), results + found.total()
    assert left_out == skipped
    assert results > 500


def test_official_dcat_ap_3_names_property_shapes_that_it_does_not_define(unpack):
    with pytest.raises(ShapeError, match="dc08f4dca4377fade57f89454e3fa06a8389d314"):
        read_shapes(read_snapshot(unpack("shacl/dcat-ap-shapes.tar.gz") / "3.0.1/shacl/dcat-ap-SHACL.ttl"))


@pytest.mark.timeout(3600)
def test_brick(unpack):
    folder = unpack("shacl/brick.tar.gz")
    brick = read_snapshot(folder / "Brick.ttl")
    shapes, graph = read_shapes(brick), as_rdflib(brick)
    graph.remove((None, rdflib.SH.rule, None))  # we validate asserted data; `advanced` is for the SPARQL targets
    read_by_shapes = [RDFS.subClassOf, OWL.deprecated, BRICK.deprecatedInVersion, BRICK.isReplacedBy]
    hierarchy = brick.decode(brick.match(p=brick.terms.ids(read_by_shapes)))
    batches = [[folder / "models" / f"bldg{number}.ttl" for number in (3, 17, 24, 31, 33, 38)]]
    if os.environ.get("SHACL_ALL_BUILDINGS"):
        batches = [[path] for path in sorted([*folder.glob("models/*.ttl"), *folder.glob("examples/*.ttl")])]
    results = 0
    for paths in batches:
        data = Snapshot.of([hierarchy, *read(*paths)])
        found = ours(validate(data, shapes))
        assert found == theirs(as_rdflib(data), graph, advanced=True), paths
        results += found.total()
    print(f"{results} results in {len(batches)} graphs")
    assert results > 10


@pytest.mark.parametrize(
    ("constraint", "value"),
    [
        # SHACL 4.1.2: an ill-typed literal does not match its datatype, and XML Schema defines the lexical spaces.
        (
            "sh:datatype xsd:dateTime",
            '"2020-01-01"^^xsd:dateTime',
        ),
        (
            "sh:datatype xsd:integer",
            '"1_000"^^xsd:integer',
        ),
        # SHACL 4.3: ranges use SPARQL's operators, for which comparing a language-tagged string is an error.
        (
            'sh:minInclusive "a"@en',
            '"b"@en',
        ),
        # SHACL 4.4.3 defers to XPath, where $ matches only at the very end without the m flag.
        (
            'sh:pattern "^a$"',
            '"a\\n"',
        ),
    ],
)
def test_where_pyshacl_differs_the_specification_decides(constraint, value):
    snapshot = read_snapshot(data=f"{HEADER} :S sh:targetObjectsOf :p ; {constraint} . :a :p {value} .", format="ttl")
    assert not validate(snapshot).conforms
    assert not theirs(as_rdflib(snapshot), as_rdflib(snapshot))
