import json

import pyshacl
import pytest
import rdflib

from kg import KnowledgeGraph
from kg.domains.ultrasound.vocabulary import Kind, vocabulary
from kg.resources import shipped

REPORTS = [
    {"id": "stones", "text": "A 14 mm gallstone. The CBD is 5 mm and holds a 9 mm stone. Possible pancreatitis."},
    {"id": "clear", "text": "History: gallstones. Findings: No gallstones. The CBD is not dilated."},
    {"id": "wide", "text": 'The "common duct" is dilated to 1,1 cm. Left renal cyst.'},
]
LINES = "\n".join(map(json.dumps, REPORTS))


def ontology(*names):
    graph = rdflib.Graph()
    for name in names:
        graph.parse(shipped("ontologies", "ultrasound", name))
    return graph


def test_json_has_the_fixed_fields_and_leaves_nothing_behind(cli, tmp_path):
    outcome = cli("ultrasound", "-", "--json", input=LINES)
    assert [row["id"] for row in outcome.rows] == ["stones", "clear", "wide"]
    expected = {
        "start": 8,
        "end": 17,
        "concept": "http://purl.obolibrary.org/obo/DOID_10211",
        "label": "cholelithiasis",
        "status": "present",
        "site": "http://purl.obolibrary.org/obo/UBERON_0002110",
        "site_label": "gallbladder",
        "side": None,
        "sizes_mm": [14],
    }
    assert {name: outcome.rows[0]["findings"][0][name] for name in expected} == expected
    assert (outcome.stderr, list(tmp_path.iterdir())) == ("", [])


def test_a_bad_report_is_named_and_the_others_are_saved(cli):
    outcome = cli("ultrasound", "-", "--json", "--save", input=LINES + '\n{"text": "secret')
    assert (outcome.exit_code, len(outcome.rows)) == (2, 3)
    assert "stdin:4" in outcome.stderr
    assert "secret" not in outcome.stderr
    assert [row["message"] for row in cli("log", "--json").rows] == ["Save ultrasound findings"]


@pytest.mark.parametrize("format", ["turtle", "ntriples"])
def test_rdf_of_the_real_reports_meets_the_shapes_by_pyshacl(cli, data, format):
    lines = (data / "ultrasound" / "reports.jsonl").read_text().splitlines()[12:16]
    graph = rdflib.Graph().parse(data=cli("ultrasound", "-", "--format", format, input="\n".join(lines)).stdout)
    conforms, _, text = pyshacl.validate(graph, shacl_graph=str(shipped("shapes", "ultrasound", "reports.ttl")))
    assert conforms, text
    assert len(set(graph.subjects(rdflib.RDF.type, rdflib.URIRef("https://w3id.org/ontoloom/ultrasound#Finding")))) > 30


def test_the_shapes_reject_a_finding_with_two_statuses():
    graph = KnowledgeGraph()
    graph.install("ultrasound", samples=True)
    assert graph.validate().conforms
    graph.update("INSERT { ?finding olt:status olt:Absent } WHERE { ?finding olt:status olt:Uncertain }")
    assert not graph.validate().conforms


def test_named_queries_use_the_hierarchy_and_heed_the_status(cli):
    def rows(name, *options):
        return cli("query", f"ultrasound/{name}", "--format", "csv", *options).stdout.splitlines()[1:]

    cli("ultrasound", "-", "--save", input=LINES)
    assert "nothing new" in cli("ultrasound", "-", "--save", input=LINES).stderr
    assert rows("biliary-findings") == [
        "stones,choledocholithiasis,common bile duct",
        "stones,cholelithiasis,gallbladder",
        "wide,bile duct dilatation,common bile duct",
    ]
    assert rows("wide-ducts") == ["wide,common bile duct,11.0"]
    assert len(rows("wide-ducts", "--param", "over=4")) == 2
    assert rows("follow-up") == ["stones,pancreatitis,pancreas,,pancreatitis"]
    assert rows("findings-of-kind", "--param", "kind=us:FocalLesion") == ["wide,renal cyst,kidney,left,"]


def test_the_standardised_report_orders_organs_and_keeps_the_status(cli):
    text = "Lt kidney: ? cyst. No gallstones. Liver NAD."
    lines = cli("ultrasound", "-", "--format", "report", input=text).stdout.splitlines()
    assert lines[3:6] == [
        "  Liver: Normal.",
        "  Gallbladder: No cholelithiasis.",
        "  Kidney, left: Possible renal cyst.",
    ]


def test_routes_store_nothing_unless_asked_with_the_token(client, tmp_path):
    graph = KnowledgeGraph(tmp_path / "store")
    http = client(graph)
    assert http.post("/api/ultrasound", json={"documents": REPORTS}).json()[1]["findings"][0]["status"] == "absent"
    assert http.post("/api/negation", json={"documents": REPORTS}).json()[0]["negations"][0]["status"] == "uncertain"
    saving = {"documents": REPORTS, "save": True}
    assert http.post("/api/ultrasound", json=saving, headers={"Authorization": ""}).status_code == 401
    assert len(graph) == 0
    assert http.post("/api/negation", json=saving).status_code == 200
    assert len(graph) > 0


def test_our_classes_have_definitions_and_the_reused_ones_have_none():
    own, reused = ontology("ultrasound.ttl", "wording.ttl"), ontology("reused.ttl")
    classes = set(own.subjects(rdflib.RDF.type, rdflib.OWL.Class))
    assert classes == {term for term in classes if (term, rdflib.SKOS.definition, None) in own}
    assert not any("IAO_0000115" in predicate or predicate == rdflib.SKOS.definition for _, predicate, _ in reused)
    declared = {str(term) for term in (own + reused).subjects(rdflib.RDF.type, rdflib.OWL.Class)}
    assert {concept.iri for concept in vocabulary().concepts.values()} <= declared


def test_no_full_name_belongs_to_two_concepts():
    owners = {}
    for concept in vocabulary().concepts.values():
        if concept.kind not in (Kind.SECTION, Kind.GENERAL):
            for name in {name.lower() for name in (concept.label, *concept.synonyms)}:
                assert owners.setdefault(name, concept) is concept, name
