import pytest

from kg import InputError, KnowledgeGraph, LimitError, NotFoundError
from kg.store.columns import quad_frame
from kg.store.terms import OWL, RDF, Namespace

EX = Namespace("http://example.org/")
PETS = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:schema { :Cat a owl:Class ; rdfs:subClassOf :Animal ; rdfs:label "house cat" . :owns owl:inverseOf :ownedBy . }
:tom a :Cat . :ann :owns :tom .
"""


def names(graph, query, **options):
    return sorted(" ".join(str(cell).removeprefix(str(EX)) for cell in row) for row in graph.query(query, **options))


@pytest.fixture
def pets(cli, tmp_path):
    (tmp_path / "pets.trig").write_text(PETS)
    cli("load", "pets.trig")
    return cli


def test_inferences_follow_writes_and_stay_apart(pets):
    def animals(*options):
        return [row["x"] for row in pets("query", "SELECT ?x { ?x a :Animal } ORDER BY ?x", "--json", *options).rows]

    assert animals() == []
    assert pets("reason", "--json").rows == [{"profile": "owl-rl", "trivial": False, "rules": 0, "inferred": 2}]
    assert len(animals()) == 1
    assert animals("--no-inferred") == []
    pets("update", "INSERT DATA { :kit a :Cat }")
    assert len(animals()) == 2
    pets("update", "DELETE DATA { :tom a :Cat }")
    assert len(animals()) == 1
    assert len(animals("--at", "2")) == 2
    inferred = f"{EX.kit} {RDF.type} {EX.Animal}"
    assert inferred not in pets("export").stdout
    assert inferred in pets("export", "--inferred").stdout
    pets("reason", "--profile", "rdfs")
    assert pets("reason", "--json").rows[0] | {"trivial": 0} == {
        "profile": "rdfs",
        "trivial": 0,
        "rules": 0,
        "inferred": 1,
    }
    pets("reason", "--profile", "off")
    assert animals() == []
    assert pets("reason", "--profile", "owl-dl").exit_code == 2


def test_search_sees_inferences(graph):
    knowledge = graph(':owns owl:inverseOf :keeper . :ann :owns :tom . :tom rdfs:label "Tom" .')
    knowledge.reason()
    found = [list(triple) for answer in knowledge.search("tom keeper") for triple in answer.to_json()["triples"]]
    assert [EX.tom, EX.keeper, EX.ann] in found


def test_trivial_triples_are_shown_only_on_request(graph):
    knowledge = graph(":Cat a owl:Class . :tom a :Cat .")
    assert knowledge.reason().inferred == 0
    knowledge.reason(trivial=True)
    assert knowledge.query("ASK { :tom owl:sameAs :tom ; a owl:Thing . :Cat rdfs:subClassOf :Cat }")


def test_a_later_alias_of_a_class_is_equivalent_to_it(graph):
    knowledge = graph(":A owl:equivalentClass :B . :x owl:sameAs :y .")
    knowledge.reason()
    knowledge.update("INSERT DATA { :C owl:sameAs :A }")
    assert knowledge.query("ASK { :A owl:equivalentClass :C . :C owl:equivalentClass :A }")


def test_why(pets):
    pets("reason")
    (proof,) = pets("why", ":tom", "a", ":Animal", "--json").rows
    assert (proof["triple"], proof["rule"]) == ([EX.tom, RDF.type, EX.Animal], "cax-sco")
    assert [(one["rule"], one["graphs"], one["premises"]) for one in proof["premises"]] == [
        ("asserted", [f"{EX}schema"], []),
        ("asserted", [None], []),
    ]
    assert (
        "'house cat' (:Cat) rdfs:subClassOf :Animal  [asserted in :schema]"
        in pets("why", ":tom", "a", ":Animal").stdout
    )
    missing = pets("why", ":tom", "a", ":Dgo")
    assert (missing.exit_code, missing.stdout) == (1, "")
    assert "no triple mentions :Dgo" in missing.stderr
    assert pets("why", ":tom", ":ownedBy", ":ann", "--data", "pets.trig").exit_code == 0


def test_a_proof_through_a_long_chain_is_shallow(graph):
    knowledge = graph(":next a owl:TransitiveProperty . " + "".join(f":n{at} :next :n{at + 1} . " for at in range(64)))

    def depth(proof):
        return 1 + max(map(depth, proof.premises), default=0)

    assert depth(knowledge.why(":n0", ":next", ":n64")) <= 8


def test_values_are_matched_by_value(graph):
    knowledge = graph("""
        :One rdfs:subClassOf [ owl:onProperty :p ; owl:maxCardinality "01"^^xsd:int ] . :a a :One ; :p :b, :c .
        :Person owl:hasKey (:code :land) . :d a :Person ; :code 7 ; :land "fr" .
        :e a :Person ; :code 7.0 ; :land "fr"^^xsd:token .
        :f a :Person ; :code 7 ; :land "de" .
        :Seven owl:equivalentClass [ owl:onProperty :code ; owl:hasValue "07"^^xsd:byte ] .
        :age a owl:FunctionalProperty . :g :age 30, 31 . :h :age 30 .
    """)
    knowledge.reason()
    assert names(knowledge, "SELECT * { ?x owl:sameAs ?y }") == ["b c", "c b", "d e", "e d"]
    assert names(knowledge, "SELECT * { ?x a :Seven }") == ["d", "e", "f"]
    assert names(knowledge, "SELECT * { :h :age ?n }") == ["30"]


def test_a_large_same_as_group_stays_small(graph):
    knowledge = graph(":mail a owl:InverseFunctionalProperty . :x7 a :Robot .")
    with knowledge.transaction() as transaction:
        rows = [(EX[f"x{at}"], p, o) for at in range(3000) for p, o in ((EX.mail, '"none"'), (EX.n, f'"{at}"'))]
        transaction.add(quad_frame(rows))
    assert knowledge.reason().inferred < 15_000
    assert knowledge.query('ASK { :x99 owl:sameAs :x2999 ; :n "5" ; a :Robot }')
    assert len(knowledge.query("SELECT * { :x99 owl:sameAs ?other }")) == 2999
    assert len(knowledge.why(":x99", OWL.sameAs, ":x2999").asserted()) <= 5


def test_malformed_lists_end(graph):
    knowledge = graph("""
        :p owl:propertyChainAxiom _:ring . _:ring rdf:first :q ; rdf:rest _:ring .
        :C owl:intersectionOf _:ring , () . :D owl:hasKey _:ring . :a :q :a .
    """)
    knowledge.reason()
    assert not knowledge.query("ASK { :a :p :a }")
    assert knowledge.check().ok


def test_the_saved_closure_is_used_and_may_be_damaged(pets, tmp_path, monkeypatch):
    pets("reason")
    pets("update", "INSERT DATA { :kit a :Cat }")
    with monkeypatch.context() as patch:
        patch.setattr("kg.reason.inferences.Closure.of", None)
        assert KnowledgeGraph(".kg").query("ASK { :kit a :Animal }")
    (saved,) = (tmp_path / ".kg/cache/reason").iterdir()
    saved.write_bytes(saved.read_bytes()[:200])
    assert KnowledgeGraph(".kg").query("ASK { :kit a :Animal }")


def test_a_purge_reaches_the_inferences_of_an_open_graph(pets):
    pets("reason")
    knowledge = KnowledgeGraph(".kg")
    assert knowledge.query("ASK { :tom a :Animal }")
    assert pets("purge", "--about", ":tom", "--yes").exit_code == 0
    assert not knowledge.query("ASK { ?x a :Animal }")
    assert not knowledge.query("ASK { ?x a :Animal }", at=1)


def test_a_failed_transaction_leaves_no_inference(graph):
    knowledge = graph(":Cat rdfs:subClassOf :Animal . :tom a :Cat .")
    knowledge.reason()
    with pytest.raises(ZeroDivisionError), knowledge.transaction():
        knowledge.update("INSERT DATA { :ghost a :Cat }")
        assert names(knowledge, "SELECT * { ?x a :Animal }") == ["ghost", "tom"]
        raise ZeroDivisionError
    knowledge.update("INSERT DATA { :kit a :Dog }")
    assert names(knowledge, "SELECT * { ?x a :Animal }") == ["tom"]


FAMILY = ':ann :parent :bob ; :age 12 . :bob :parent :cy ; :age 40 . :cy :age 70 ; :name "Cy" .'
FAMILY += " :Minor rdfs:subClassOf :Ward ."


@pytest.mark.parametrize(
    ("rule", "query", "expected"),
    [
        ("CONSTRUCT { ?a :gran ?c } { ?a :parent ?b . ?b :parent ?c }", "?x :gran ?y", ["ann cy"]),
        ("CONSTRUCT { ?a a :Minor } { ?a :age ?n FILTER(?n < 18) }", "?x a :Ward", ["ann"]),
        ("CONSTRUCT { ?a :months ?m } { ?a :age ?n ; :name [] BIND(?n * 12 AS ?m) }", "?x :months ?y", ["cy 840"]),
        ("CONSTRUCT { ?a :elder ?b } { ?a :parent+ ?b }", ":ann :elder ?y", ["bob", "cy"]),
        ("CONSTRUCT { ?a a :Root } { ?a :age ?n FILTER NOT EXISTS { ?a :parent ?b } }", "?x a :Root", ["cy"]),
        ("CONSTRUCT { ?a :card [ :shows ?n ] } { ?a :name ?n }", "?x :card/:shows ?y", ["cy Cy"]),
        ("CONSTRUCT { ?a :peer ?b } { ?a :parent [] . ?b :parent [] FILTER(?a != ?b) }", ":ann :peer ?y", ["bob"]),
        ("CONSTRUCT { :all :size ?n } { SELECT (COUNT(*) AS ?n) { ?a :age ?b } }", ":all :size ?y", ["3"]),
        ("CONSTRUCT { :sky :is :blue } { FILTER(1 < 2) }", ":sky :is ?y", ["blue"]),
    ],
)
def test_rules(graph, rule, query, expected):
    knowledge = graph(FAMILY)
    knowledge.reason()
    knowledge.rule_add("mine", rule)
    assert names(knowledge, f"SELECT * {{ {query} }}") == expected
    for triple in knowledge.query("SELECT * { GRAPH <urn:ontoloom:inferred> { ?s ?p ?o } }").terms.rows():
        proof = knowledge.why(*triple)
        assert "rule:mine" in {step.rule for step in proof.steps()}
        assert proof.asserted() or "blue" in rule
    knowledge.rule_remove("mine")
    assert names(knowledge, f"SELECT * {{ {query} }}") == []


def test_absence_is_tested_after_other_rules_and_follows_inserts(graph):
    knowledge = graph(FAMILY)
    knowledge.rule_add("a", "CONSTRUCT { ?x a :Child } { ?x :age [] FILTER NOT EXISTS { ?x a :Root } }")
    knowledge.rule_add("b", "CONSTRUCT { ?x a :Root } { ?x :age [] FILTER NOT EXISTS { ?x :parent [] } }")
    assert names(knowledge, "SELECT * { ?x a :Child }") == ["ann", "bob"]
    knowledge.update("INSERT DATA { :cy :parent :di }")
    assert names(knowledge, "SELECT * { ?x a :Root }") == []


@pytest.mark.parametrize(
    ("rule", "error", "words"),
    [
        ("SELECT * { ?a ?b ?c }", InputError, "CONSTRUCT"),
        ("CONSTRUCT { ?a :p ?typo } { ?a :age ?n }", InputError, "never binds"),
        ("CONSTRUCT { ?a :p ?n } { ?a :age [] BIND(RAND() AS ?n) }", InputError, "RAND"),
        ("CONSTRUCT { ?a :p ?b } FROM :g { ?a :q ?b }", InputError, "FROM or SERVICE"),
        ("CONSTRUCT { ?a a :T } { ?a :age [] FILTER NOT EXISTS { ?a a :T } }", InputError, "no settled result"),
        ("CONSTRUCT { ?a :age ?m } { ?a :age ?n BIND(?n + 1 AS ?m) }", LimitError, "does not seem to end"),
        ("CONSTRUCT { ?b :parent [] } { ?a :parent ?b }", LimitError, "does not seem to end"),
        ("CONSTRUCT { ?a :name ?m } { ?a :name ?n BIND(CONCAT(?n, ?n) AS ?m) }", LimitError, "1,000,000 bytes"),
    ],
)
def test_a_bad_rule_changes_nothing(graph, rule, error, words):
    knowledge = graph(FAMILY)
    with pytest.raises(error, match=words):
        knowledge.rule_add("bad", rule)
    assert (knowledge.store.revision, knowledge.rule_list()) == (1, [])
    with pytest.raises(NotFoundError):
        knowledge.rule_remove("bad")


def test_the_size_limit_refuses_reasoning_and_writes(pets, monkeypatch):
    monkeypatch.setenv("KG_MAX_INFERRED", "3")
    refused = pets("reason")
    assert refused.exit_code == 3
    assert "limit of 3 inferred triples" in refused.stderr
    assert pets("reason", "--status").stdout == "reasoning is off\n"
    monkeypatch.setenv("KG_MAX_INFERRED", "100")
    assert pets("reason").exit_code == 0
    many = "".join(f":cat{at} a :Cat . " for at in range(100))
    assert pets("update", f"INSERT DATA {{ {many} }}").exit_code == 3
    assert len(pets("log", "--json").rows) == 1
    assert len(pets("query", "SELECT * { ?x a :Animal }", "--json").rows) == 1


def test_routes(client, tmp_path):
    knowledge = KnowledgeGraph(tmp_path)
    knowledge.load(data=PETS, format="trig")
    http = client(knowledge)
    assert http.post("/api/reason", headers={"Authorization": ""}).status_code == 401
    assert http.post("/api/reason").json() == http.get("/api/reason").json()
    assert http.get("/api/why", params={"s": ":tom", "p": "a", "o": ":Animal"}).json()["rule"] == "cax-sco"
    assert http.get("/api/why", params={"s": ":tom", "p": "a", "o": ":Dog"}).status_code == 404
    assert http.get("/api/check").json()["verdict"] == "no problem found"
    rule = {"name": "owner", "query": "CONSTRUCT { ?x a :Owner } { ?x :owns [] }"}
    assert http.post("/api/rule", json=rule).status_code == 200
    assert knowledge.query("ASK { :ann a :Owner }")
    assert [one["name"] for one in http.get("/api/rule").json()] == ["owner"]
    assert http.delete("/api/rule", params={"name": "owner"}).status_code == 204
    added = http.post("/api/pattern", json={"property": ":keeps", "path": ":owns/a"}).json()
    assert http.get("/api/pattern").json() == [added]
    assert "UNION" in http.post("/api/pattern/expand", json={"query": "ASK { ?a :keeps ?b }"}).json()["query"]
    assert http.delete("/api/pattern", params={"property": ":keeps"}).json() == [added]


def test_a_rule_that_does_not_end_is_stopped_by_any_route(client, tmp_path):
    endless = "CONSTRUCT { ?x a :Odd } { ?x a :Slow . [] :v ?a . [] :v ?b . [] :v ?c . [] :v ?d FILTER (%s) }"
    knowledge = KnowledgeGraph(tmp_path / "store", timeout=2)
    prefix = "@prefix : <http://example.org/> ."
    knowledge.load(data=prefix + "".join(f":n{n} :v {n} ." for n in range(500)))
    knowledge.rule_add("endless", endless % "?a + ?b + ?c + ?d = -1")
    http, turtle, revision = client(knowledge), {"Content-Type": "text/turtle"}, knowledge.store.revision
    for stopped in (
        http.post("/store?default", content=prefix + ":x a :Slow .", headers=turtle),
        http.post("/sparql", data={"update": "INSERT DATA { :x a :Slow }"}),
    ):
        assert (stopped.status_code, knowledge.store.revision) == (LimitError.status, revision)
    assert http.post("/store?default", content=prefix + ":x a :Quick .", headers=turtle).is_success


def test_a_large_same_as_group_is_whole_in_validation_or_refused(tmp_path, caplog):
    shapes = "[] sh:targetSubjectsOf owl:sameAs ; sh:property [ sh:path :name ; sh:minCount 1 ] ."
    header = f"@prefix : <{EX}> . @prefix owl: <{OWL}> . @prefix sh: <http://www.w3.org/ns/shacl#> ."
    data = header + ':x9 :name "nine" .' + "".join(f":x{at} owl:sameAs :x{at + 1} ." for at in range(599))
    roomy, tight = KnowledgeGraph(), KnowledgeGraph(max_inferred=100_000)
    for knowledge in (roomy, tight):
        knowledge.load(data=data)
        knowledge.reason()
    assert roomy.validate(shapes_text=header + shapes, inferred=True).conforms
    with pytest.raises(LimitError, match="600 resources"):
        tight.validate(shapes_text=header + shapes, inferred=True)
    assert "urn:ontoloom" not in tight.export(format="nq", inferred=True)
    assert "600 resources" in caplog.text


def test_files_give_inferences_when_asked_and_classification_explains_a_member(cli, tmp_path):
    (tmp_path / "a.ttl").write_text(f"""
        @prefix : <{EX}> . @prefix owl: <{OWL}> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        :Hepatitis rdfs:subClassOf :Disease, [ owl:onProperty :in ; owl:someValuesFrom :Lobe ] .
        :Lobe rdfs:subClassOf :Liver . :case a :Hepatitis . :in rdfs:domain :Located .
    """)
    files = ("--data", "a.ttl")
    for options, seen in ((files, False), ((*files, "--inferred"), True)):
        assert cli("query", "ASK { :case a :Disease }", *options).stdout.split() == [str(seen).lower()]
        assert (f"{EX.case} {RDF.type} {EX.Disease}" in cli("export", "--format", "nt", *options).stdout) == seen
    proof = cli("why", ":case", "a", ":Located", "--json", *files)
    assert (proof.rows[0]["premises"][0]["rule"], "--save" in proof.stderr) == ("el-domain", True)
