"""The W3C SPARQL suites, through `KnowledgeGraph`. Stored terms must match exactly, and computed numbers by value.

A query runs on the columns wherever they cover it, and then on Oxigraph as well.
"""

import csv
import io
import re
from collections import Counter
from dataclasses import replace

import pyoxigraph as ox
import pytest

from kg import KnowledgeGraph
from kg.sparql import SparqlSyntaxError, parse_query, parse_update, to_sparql, tree
from kg.sparql.checks import MAX_CHAIN
from kg.store.columns import quad_frame
from kg.store.terms import RDFS, unparse
from tests import w3c
from tests.w3c import MF, QT, UT

MANIFESTS = [
    "sparql10/manifest-syntax.ttl",
    "sparql10/manifest-evaluation.ttl",
    "sparql11/manifest-sparql11-query.ttl",
    "sparql11/manifest-sparql11-update.ttl",
    "sparql11/manifest-sparql11-results.ttl",
    "sparql11/manifest-sparql11-fed.ttl",
    "sparql12/manifest.ttl",
]
EXCLUDED = {
    "sparql10/open-world/date-2": "expects a date with a zone to be incomparable by != to the same day without one",
    "sparql11/cast/cast-decimal": "expects the stored 0E1 and 1E0 back as 0.0 and 1.0, but terms stay as written",
    "sparql11/csv-tsv-res/tsv03": "expects the stored 1.0E6 back as 1.0e6, but terms stay as written",
}


@pytest.mark.parametrize("manifest", MANIFESTS)
def test_suite(manifest, unpack, site):
    failures, names, executors = {}, set(), Counter()
    for name, entry in w3c.entries(unpack("conformance/sparql.tar.gz") / "sparql" / manifest):
        names.add(name)
        try:
            if "Syntax" in entry.kind:
                check_syntax(entry)
            elif entry.kind == "UpdateEvaluationTest":
                check_update(entry)
            else:
                executors[check_query(entry, site)] += 1
        except Exception as error:
            failures[name] = f"{type(error).__name__}: {str(error)[:600]}"
    print(f"{len(names) - len(failures)} of {len(names)} pass; queries by executor: {dict(executors)}")
    assert names
    assert executors["columns"] >= executors["oxigraph"]
    if unexpected := [f"{name}: {cause!r}" for name, cause in failures.items() if name not in EXCLUDED]:
        pytest.fail("\n".join(unexpected), pytrace=False)
    assert names & EXCLUDED.keys() == failures.keys(), "an excluded test passes"


def check_syntax(entry):
    source = entry.one(MF.action)
    parse = parse_update if source.path.suffix == ".ru" else parse_query
    text = source.path.read_bytes().decode()
    if "Negative" in entry.kind:
        try:
            parse(text, base=source.text)
        except SparqlSyntaxError:
            return
        raise AssertionError("accepted")
    printed = to_sparql(parse(text, base=source.text))
    assert to_sparql(parse(printed)) == printed
    assert parse(text, base=source.text) == parse(text + " " * MAX_CHAIN, base=source.text), "a stencil changes it"


def quads_of(documents):
    """The quads of (file, graph name or None) pairs."""
    return [
        ox.Quad(*quad.triple, ox.NamedNode(name) if name else quad.graph_name)
        for path, name in dict.fromkeys(documents)
        for quad in w3c.parse(path)
    ]


def graph_of(quads, respell=str, **settings):
    graph = KnowledgeGraph(union_default_graph=False, history=False, **settings)
    with graph.transaction() as transaction:
        transaction.add(quad_frame([respell(unparse(term)) for term in quad] for quad in quads))
    return graph


def mock_endpoints(action, text, site):
    """Serve the test's endpoints on loopback. Gives the settings that allow only that, and a respelling of IRIs."""
    if not re.search(r"\bSERVICE\b", text):
        return {}, str
    server = site()
    settings = {"allow_hosts": [server.host]}

    def respell(text):
        return re.sub(r"<http://([\w.]+/sparql)>", rf"<{server.url}/\1>", text)

    for service in action.all(QT.serviceData):
        path = service.one(QT.endpoint).text.removeprefix("http:/")
        server.pages[path] = graph_of(quads_of((data.path, None) for data in service.all(QT.data)), **settings)
    return settings, respell


def check_query(entry, site):
    action, expected = entry.one(MF.action), entry.one(MF.result).path
    source = action.one(QT.query)
    text = source.path.read_bytes().decode()
    query = parse_query(text, base=source.text)
    named = action.all(QT.graphData) + [w3c.Node(iri, {}) for iri in tree.walk(query.dataset) if isinstance(iri, str)]
    quads = quads_of([(data.path, None) for data in action.all(QT.data)] + [(data.path, data.text) for data in named])
    settings, respell = mock_endpoints(action, text, site)
    graph = graph_of(quads, respell, **settings)
    prepared = graph.prepare_query(respell(text), base=source.text)
    on_oxigraph = replace(prepared, engine=replace(prepared.engine, executor="oxigraph"))

    def written(format, prepared=prepared):
        out = io.BytesIO()
        prepared.write(out, format)
        return out.getvalue()

    if query.form in ("CONSTRUCT", "DESCRIBE"):
        for document in (written("nt"), written("nt", on_oxigraph)):
            found = w3c.quad_rows(ox.parse(document, ox.RdfFormat.N_TRIPLES))
            assert w3c.same_rows(found, w3c.quad_rows(w3c.parse(expected))), found
    elif expected.suffix == ".csv":
        found, wanted = (list(csv.DictReader(io.StringIO(b.decode()))) for b in (written("csv"), expected.read_bytes()))
        assert re.sub(r"_:\w+", "_:", str(found)) == re.sub(r"_:\w+", "_:", str(wanted))
    else:
        format = {".srj": "json", ".tsv": "tsv"}.get(expected.suffix, "xml")
        kind = ox.QueryResultsFormat.from_extension(format)
        wanted = w3c.expected_solutions(expected)
        if settings:
            wanted = wanted[0], [{name: respell(term) for name, term in row.items()} for row in wanted[1]]
        is_lax = entry.one(MF.resultCardinality) is not None
        documents = [written(format), written(format, on_oxigraph)]
        graph.build_index()  # the other way to an answer: the whole index, and a result in memory
        for document in (*documents, on_oxigraph.run().serialize(format)):
            compare(query, w3c.solutions(ox.parse_query_results(document, kind)), wanted, is_lax)
    return prepared.explain().executor


def compare(query, found, wanted, is_lax):
    if isinstance(wanted, bool):
        assert found is wanted
        return
    assert found[0] == wanted[0]
    computed = {
        node.variable[1:]
        for node in tree.walk(query)
        if isinstance(node, tree.Bind) and not isinstance(node.expression, str)
    }
    found, wanted = (
        [{name: w3c.by_value(term) if name in computed else term for name, term in row.items()} for row in rows]
        for _, rows in (found, wanted)
    )
    if is_lax:
        found, wanted = (list({str(sorted(row.items())): row for row in rows}.values()) for rows in (found, wanted))
    assert w3c.same_rows(found, wanted), (
        f"{[r for r in found if r not in wanted]} {[r for r in wanted if r not in found]}"
    )
    keys = [key.expression[1:] for key in query.order_by if key.expression in query.variables]
    if query.order_by and not is_lax:
        found, wanted = (
            [{k: v for k, v in row.items() if k in keys or not keys} for row in r] for r in (found, wanted)
        )
        assert w3c.same_rows(found, wanted, ordered=True), f"out of order: {found}"


def check_update(entry):
    def state(node):
        named = [(data.one(UT.graph).path, data.one(RDFS.label).text) for data in node.all(UT.graphData)]
        return quads_of([(data.path, None) for data in node.all(UT.data)] + named)

    action = entry.one(MF.action)
    request = action.one(UT.request)
    text = request.path.read_bytes().decode()
    graph = graph_of(state(action))
    graph.update(text, base=request.text)
    snapshot = graph.snapshot()
    found = [{k: term for k, term in row.items() if term} for row in snapshot.decode(snapshot.quads()).to_dicts()]
    assert w3c.same_rows(found, w3c.quad_rows(state(entry.one(MF.result)))), found
