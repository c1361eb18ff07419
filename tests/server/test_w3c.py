"""The W3C protocol, graph store and service description tests, against a running server."""

from http import HTTPStatus
from urllib.parse import quote

import pytest
import rdflib
from rdflib.collection import Collection
from rdflib.compare import isomorphic

MF = rdflib.Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
HT = rdflib.Namespace("http://www.w3.org/2011/http#")
CNT = rdflib.Namespace("http://www.w3.org/2011/content#")
UT = rdflib.Namespace("http://www.w3.org/2009/sparql/tests/test-update#")
SD = rdflib.Namespace("http://www.w3.org/ns/sparql-service-description#")
FORMATS = {"boolean": "sparql-results", "tabular": "sparql-results", "RDF": "text/turtle"}


@pytest.fixture(scope="module")
def server(serve, tmp_path_factory):
    folder = tmp_path_factory.mktemp("w3c")
    with serve(folder, KG_SERVER_NAMES="www.example", KG_UNION_DEFAULT_GRAPH="false") as running:
        yield running


def headers(manifest, message):
    fields = Collection(manifest, manifest.value(message, HT.headers) or rdflib.RDF.nil)
    return {str(manifest.value(one, HT.fieldName)): str(manifest.value(one, HT.fieldValue)) for one in fields}


def body(manifest, message):
    if (content := manifest.value(message, HT.body)) is not None:
        return str(manifest.value(content, CNT.chars)).encode(manifest.value(content, CNT.characterEncoding) or "utf-8")
    return None


def status_names(code):
    return {f"StatusCode{code // 100}xx", HTTPStatus(code).phrase.replace(" ", "")}


def exchange(server, manifest, test):
    location = ""
    for request in Collection(manifest, manifest.value(manifest.value(test, MF.action), HT.requests)):
        path = manifest.value(request, HT.absolutePath).replace("/sparql/", "/sparql", 1)
        path = ("/store" + path[4:] if path.startswith("/gsp") else path).replace("$LOCATION$", quote(location))
        sent = {"host": "www.example", **headers(manifest, request)}
        answer = server.owner.request(
            manifest.value(request, HT.methodName), path, headers=sent, content=body(manifest, request)
        )
        expected = manifest.value(request, HT.resp)
        statuses = {status.partition("#")[2] for status in manifest.objects(expected, MF.expectedStatus)}
        assert statuses & status_names(answer.status_code), f"{answer.status_code} {answer.text}"
        if manifest.value(expected, MF.expectedLocation):
            location = answer.headers["location"]
        if kind := manifest.value(expected, MF.expectedFormat):
            assert FORMATS[str(kind)] in answer.headers["content-type"]
        if (truth := manifest.value(expected, MF.expectedBoolean)) is not None:
            assert answer.json()["boolean"] is truth.toPython()
        assert headers(manifest, expected).items() <= answer.headers.items()
        if turtle := body(manifest, expected):
            assert isomorphic(rdflib.Graph().parse(data=turtle), rdflib.Graph().parse(data=answer.text))


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("protocol/manifest.ttl", 34),
        ("graph-store-protocol/manifest-direct.ttl", 5),
        ("graph-store-protocol/manifest-indirect.ttl", 9),
    ],
)
def test_manifest(server, unpack, name, count):
    path = unpack("conformance/sparql.tar.gz") / "sparql" / "sparql11" / name
    manifest = rdflib.Graph().parse(path)
    tests, failures = sorted(manifest.subjects(MF.action)), {}
    for test in tests:
        server.update("DROP ALL").raise_for_status()
        for data in manifest.objects(test, UT.graphData):
            triples = (path.parent / manifest.value(data, UT.graph).rpartition("/")[2]).read_bytes()
            graph = manifest.value(data, rdflib.RDFS.label)
            server.owner.put("/store", params={"graph": graph}, content=triples).raise_for_status()
        try:
            exchange(server, manifest, test)
        except AssertionError as error:
            failures[test.partition("#")[2]] = str(error)
    assert (len(tests), failures) == (count, {})


def test_service_description(server):
    description = rdflib.Graph().parse(data=server.public.get("/sparql").text, format="turtle")
    service = description.value(None, SD.endpoint, rdflib.URIRef(f"{server.url}/sparql"))
    assert (service, rdflib.RDF.type, SD.Service) in description
    assert set(description.objects(service, SD.supportedLanguage)) == {SD.SPARQL11Query, SD.SPARQL11Update}
    assert (service, SD.feature, SD.UnionDefaultGraph) not in description
