import random
from collections import Counter

import networkx
import pyoxigraph as ox
import pytest

from kg import InputError, KnowledgeGraph

OBO = "http://purl.obolibrary.org/obo/"
PREFIXES = {
    "owl": "http://www.w3.org/2002/07/owl#",
    "oio": "http://www.geneontology.org/formats/oboInOwl#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
}
REFERENCES = "oio:hasDbXref, skos:exactMatch, skos:closeMatch, skos:broadMatch, skos:narrowMatch, skos:relatedMatch"
# Each gives the linking graph and the OBO prefix of what it links to.
ORACLE = {
    "imports": """SELECT DISTINCT ?g ?to { GRAPH ?g { ?s owl:imports ?o } GRAPH ?to { ?o a owl:Ontology } }""",
    "reused_terms": f"""SELECT ?g ?to {{
        {{ SELECT DISTINCT ?g ?t {{ GRAPH ?g {{
            {{ ?t ?p ?o }} UNION {{ ?s ?t ?o }} UNION {{ ?s ?p ?t FILTER(isBlank(?s) || ?p NOT IN ({REFERENCES})) }}
            FILTER(isIRI(?t)) }} }} }}
        FILTER(REGEX(STR(?t), "^https?://purl.obolibrary.org/obo/([A-Za-z]+_[^_/#.]+$|[^#]+#.)"))
        BIND(IRI(CONCAT("urn:", LCASE(REPLACE(STRAFTER(STR(?t), "/obo/"), "[_/#.].*", "")))) AS ?to) }}""",
    "cross_references": f"""SELECT ?g ?to {{
        {{ SELECT DISTINCT ?g ?t {{ GRAPH ?g {{ ?s ?p ?o FILTER(isIRI(?s) && ?p IN ({REFERENCES})) }}
            BIND(REPLACE(REPLACE(STR(?o), "^{OBO}([A-Za-z]+)_", "$1:"), " .*", "") AS ?t) }} }}
        FILTER(REGEX(?t, "^[A-Za-z]+:[^_/#.]+$"))
        BIND(IRI(CONCAT("urn:", LCASE(STRBEFORE(?t, ":")))) AS ?to) }}""",
}


def test_the_counts_of_the_27_ontologies_equal_those_of_plain_sparql(unpack, data):
    paths = sorted(unpack("ontologies/obo-27.tar.gz").glob("*.owl"))
    knowledge, oracle = KnowledgeGraph(), ox.Store()
    knowledge.onto_add(*paths, skip_bad=True, releases=data / "ontologies/obo-release-dates.tsv", where={"kind": "tag"})
    for path in paths:
        oracle.load(path=path, format=ox.RdfFormat.RDF_XML, to_graph=ox.NamedNode(f"urn:{path.stem}"), lenient=True)
    expected = {path.stem: {kind: Counter() for kind in ORACLE} for path in paths}
    for kind, query in ORACLE.items():
        for user, target in oracle.query(query, prefixes=PREFIXES):
            if target and user != target and target.value[4:] in expected:
                expected[target.value[4:]][kind][user.value[4:]] += 1
    ranking = knowledge.onto_quality()
    assert len(ranking) == 27 and [one.name for one in ranking[:2]] in (["ro", "iao"], ["iao", "ro"])
    for one in ranking:
        total = sum(expected[one.name].values(), Counter())
        assert one.linked_from == total, one.name
        assert (one.linking_ontologies, one.links) == (len(total), total.total())
        assert {kind: getattr(one, kind) for kind in ORACLE} == {k: n.total() for k, n in expected[one.name].items()}
        assert 1 <= one.social <= 100


@pytest.fixture
def linked(shelve):
    return shelve(
        """<http://a.org/onto> a owl:Ontology ; dcterms:issued "2010-01-01" .
        <http://a.org/onto#Liver> a owl:Class . <http://a.org/onto#BileDuct> a owl:Class .""",
        """<http://b.org/b.owl> a owl:Ontology ; owl:imports <http://a.org/onto> ; dcterms:issued "2015-01-01" .
        <http://b.org/b.owl#X> rdfs:subClassOf <http://a.org/onto#Liver>, <http://a.org/onto#BileDuct> .""",
        """<http://c.org/published/here> a owl:Ontology . <urn:c:1> a owl:Class ; rdfs:label "fatty livers" ;
        skos:exactMatch <http://a.org/onto#Liver> ; rdfs:subClassOf <http://b.org/b.owl#X> .""",
    )


def test_scores_follow_the_formulas(linked):
    a, b, c = linked.onto_quality(today="2020-01-01")
    assert (a.linking_ontologies, a.links, a.imports, a.reused_terms, a.cross_references) == (2, 4, 1, 2, 1)
    assert (a.authority, a.history, a.social, a.years, a.revisions) == (100, 100, 100, 10, 1)
    assert (b.authority, b.history, b.social) == (1 + 99 * 2 / 6, 50.5, 42.25)
    assert (c.authority, c.history, c.years, c.revisions, c.social) == (1, None, None, None, 1)
    assert linked.onto_quality(weights={"links": 0})[1].authority == 50.5
    assert linked.onto_quality(balanced=True)[1].authority == pytest.approx(1 + 99 * (1 / 2 + 1 / 4) / 2, abs=0.01)


def test_an_ontology_whose_iri_is_unlike_its_namespace_still_owns_its_terms(linked):
    linked.onto_add(data="<urn:d> a <http://www.w3.org/2002/07/owl#Ontology> . <urn:d:x> a <urn:c:1> .")
    assert next(one for one in linked.onto_quality() if one.name == "here").linked_from == {"d": 1}


def test_keywords_filter_without_rescaling(linked):
    assert [(one.name, one.matches, one.authority) for one in linked.onto_quality("Liver")] == [
        ("onto", 1, 100),
        ("here", 1, 1),
    ]
    assert [one.name for one in linked.onto_quality("liver", "bile ducts")] == ["onto"]
    assert linked.onto_quality("live") == []


@pytest.mark.parametrize("weights", [{"fame": 1}, {"links": -1}, {"links": float("nan")}, {"years": 0, "revisions": 0}])
def test_bad_weights_are_refused(linked, weights):
    with pytest.raises(InputError):
        linked.onto_quality(weights=weights)


def test_structure_and_unknown_history_on_the_command_line(cli, files):
    given = [part for path in files for part in ("--data", path)]
    body, ill = cli("onto", "quality", "--json", *given).rows
    assert [body[name] for name in ("classes", "obsolete", "depth", "labelled")] == [6, 1, 3, 1]
    assert (body["defined"], body["with_synonyms"], ill["history"]) == (0.1667, 0.3333, None)
    assert "unknown" in cli("onto", "quality", *given).stdout


@pytest.mark.parametrize("seed", range(4))
def test_depth_is_that_of_networkx(shelve, seed):
    chance = random.Random(seed)
    edges = {(chance.randrange(1, 30), chance.randrange(30)) for _ in range(45)} | {(1, 0)}
    links = networkx.DiGraph((parent, child) for child, parent in edges if child != parent)
    text = "".join(f":c{node} a owl:Class . " for node in links)
    text += "".join(f":c{child} rdfs:subClassOf :c{parent} . " for child, parent in edges)
    roots = {node for node, degree in links.in_degree() if not degree}
    expected = max(networkx.multi_source_dijkstra_path_length(links, roots).values()) + 1
    assert shelve(f":a a owl:Ontology . {text}").onto_quality()[0].structure.depth == expected
