import random

import pyoxigraph as ox
import pytest

from kg import InputError, KnowledgeGraph
from kg.store.columns import quad_frame
from kg.store.terms import OL, Namespace

EX = Namespace("http://example.org/")
PAPERS = """
:ann :wrote :p1, :p2 ; :land :fr . :bob :wrote :p1, :p2 ; :land :fr . :cy :wrote :p3 ; :land :de ; :with :di .
:ann :with :bob ; :advisor :cy . :p1 :about :db . :db owl:sameAs :database . :dbms owl:sameAs :database .
"""


def pairs(graph, where, **options):
    rows = graph.query(f"SELECT * {{ {where} }}", **options)
    return sorted(" ".join(str(cell).removeprefix(str(EX)) for cell in row) for row in rows)


def test_the_four_kinds_of_the_paper(graph):
    knowledge = graph(PAPERS)
    knowledge.pattern_add(":with", ":wrote/^:wrote")
    knowledge.pattern_add("related", "(owl:sameAs|^owl:sameAs)+")
    knowledge.pattern_add("related", ":advisor")
    knowledge.pattern_add("sameValue", ":land")
    knowledge.pattern_add(":about", ":about/(owl:sameAs|^owl:sameAs)+")
    assert pairs(knowledge, "?a :with ?b") == ["ann bob", "bob ann", "cy di"]
    assert pairs(knowledge, ":db ol:related ?b") == ["database", "dbms"]
    assert pairs(knowledge, ":ann ol:related ?b") == ["cy"]
    assert pairs(knowledge, "?a ol:sameValue.land ?b") == ["ann bob", "bob ann"]
    assert pairs(knowledge, ":p1 :about ?b") == ["database", "db", "dbms"]
    assert pairs(knowledge, "?a :with ?b", inferred=False) == ["ann bob", "cy di"]
    assert {leaf.triple[1] for leaf in knowledge.why(":bob", ":with", ":ann").asserted()} == {EX.wrote}
    assert len(knowledge.why(":p1", ":about", ":dbms").premises) == 3
    assert knowledge.why(":ann", ":with", ":ann") is None
    assert [one.property for one in knowledge.pattern_remove("sameValue", ":land")] == [OL["sameValue.land"]]


def test_no_one_is_their_own_co_author_under_another_name(graph):
    knowledge = graph(":ann :wrote :p ; owl:sameAs :anne . :bob :wrote :p .")
    knowledge.pattern_add(":with", ":wrote/^:wrote")
    knowledge.reason()
    assert pairs(knowledge, ":anne :with ?b") == ["bob"]
    assert knowledge.why(":anne", ":with", ":ann") is None


def test_patterns_have_history_and_feed_rules(graph):
    knowledge = graph(PAPERS)
    knowledge.pattern_add(":with", ":wrote/^:wrote")
    knowledge.rule_add("social", "CONSTRUCT { ?a a :Social } { ?a :with ?b }")
    assert pairs(knowledge, "?a a :Social") == ["ann", "bob", "cy"]
    assert {leaf.triple[1] for leaf in knowledge.why(":bob", "a", ":Social").asserted()} == {EX.wrote}
    assert pairs(knowledge, ":bob :with ?b", at=1) == []
    knowledge.revert(2)
    assert knowledge.pattern_list() == []
    assert pairs(knowledge, "?a a :Social") == ["ann", "cy"]


def test_a_widely_shared_value_builds_no_clique(graph):
    knowledge = graph(':x5 :name "five" .')
    with knowledge.transaction() as transaction:
        transaction.add(quad_frame((EX[f"x{at}"], EX.land, EX.fr) for at in range(100_000)))
    knowledge.pattern_add("sameValue", ":land")
    assert len(knowledge.view()) == 100_002
    assert len(knowledge.query('SELECT * { ?a :name "five" OPTIONAL { ?a ol:sameValue.land ?b } }')) == 99_999


QUERIES = [
    "?a :with ?b",
    "?a :with ?a",
    ":x1 :with :x2",
    "?a :with [] ; :q ?c",
    "?a :with ?b . ?b :with ?c FILTER(?c != :x1)",
    "?a :q ?c OPTIONAL { ?a :with ?b . ?b :q ?d }",
    "?a :q ?c OPTIONAL { ?c :q ?d OPTIONAL { ?a :with ?d } }",
    "?a :q ?c MINUS { ?a :with ?c }",
    "?a :q ?c FILTER NOT EXISTS { ?a :with ?c }",
    "VALUES ?a { :x1 :x1 :x2 } { ?a :with ?b } UNION { ?b :q/^:with ?a }",
    "BIND(:x3 AS ?a) ?a :with|:q ?b",
    "?a :with+ ?b",
    ":x1 (:with|:q)* ?b",
    "?a :wider ?b",
    "?a (:with/:q)? ?b",
    "{ SELECT ?a (COUNT(*) AS ?n) { ?a :with ?b } GROUP BY ?a } ?a :q ?c",
]
REPEATED = [
    "?a (:with/:q)* ?b",
    "?a (:q/:with)+ ?a",
    "?a :wider+ ?b . ?b :q ?c",
    ":x1 (:with/:with)+ ?b",
    "?a (:with/^:q)* :x2",
    "?a :q ?c FILTER EXISTS { :x1 (:with/:q)+ :x3 }",
    ":x1 ((:with/:q)*/:p)+ ?b",
]


@pytest.mark.parametrize("seed", range(3))
def test_queries_answer_as_if_the_matches_were_stored_here_and_elsewhere(graph, seed):
    draw = random.Random(seed)
    edges = {p: {(f"x{draw.randrange(8)}", f"x{draw.randrange(8)}") for _ in range(8)} for p in ("with", "p", "q")}

    def turtle(relations):
        return "".join(f":{s} :{p} :{o} . " for p, found in relations.items() for s, o in found)

    shared = edges["with"] | {(a, b) for a, m in edges["p"] for b, n in edges["p"] if m == n and a != b}
    wider = {(a, c) for a, m in shared for n, c in edges["q"] if m == n and a != c}
    stored, patterned = graph(turtle(edges | {"with": shared, "wider": wider})), graph(turtle(edges))
    elsewhere = ox.Store()
    elsewhere.load(patterned.export(format="nt"), ox.RdfFormat.N_TRIPLES)
    patterned.pattern_add(":with", ":p/^:p")
    patterned.pattern_add(":wider", ":with/:q")
    for where in QUERIES:
        expected = pairs(stored, where)
        assert pairs(patterned, where) == expected, where
        assert len(list(elsewhere.query(patterned.pattern_expand(f"SELECT * {{ {where} }}")))) == len(expected), where
    for where in REPEATED:
        assert pairs(patterned, where) == pairs(stored, where), where
    with pytest.raises(InputError, match="another endpoint"):
        patterned.pattern_expand(f"SELECT * {{ {REPEATED[0]} }}")


def test_a_repeated_sequence_passes_through_blank_nodes(graph):
    knowledge = graph(":ann :wrote :p . [] :wrote :p ; :advisor [ :wrote :q ] . :cy :wrote :q ; :advisor :di .")
    knowledge.pattern_add(":with", ":wrote/^:wrote")
    assert len(pairs(knowledge, ":ann (:with/:advisor)+ ?b")) == 2
    assert pairs(knowledge, "?a (:with/:advisor)+ [ :wrote :q ] FILTER isIRI(?a)") == ["ann"]


def test_no_proof_makes_someone_their_own_co_author(graph):
    knowledge = graph(":ann :wrote :p ; :advisor :cy . :bob :wrote :p .")
    knowledge.pattern_add(":with", ":wrote/^:wrote")
    knowledge.pattern_add(":knows", ":with/:advisor")
    assert knowledge.why(":bob", ":knows", ":cy")
    assert knowledge.why(":ann", ":knows", ":cy") is None


def test_commands(cli, tmp_path):
    (tmp_path / "a.ttl").write_text(f"@prefix : <{EX}> . :ann :wrote :p . :bob :wrote :p .")
    cli("load", "a.ttl")
    assert cli("pattern", "add", ":with", ":wrote/^:wrote").exit_code == 0
    assert cli("pattern", "list", "--json").rows == [{"property": f"{EX}with", "path": f"{EX.wrote}/^{EX.wrote}"}]
    assert ":wrote/^:wrote" in cli("pattern", "expand", ":with").stdout
    assert cli("pattern", "add", ":with", ":wrote//").exit_code == 2
    assert cli("pattern", "add", "sameValue", ":a/:b").exit_code == 2
    assert cli("pattern", "remove", ":with").exit_code == 0
    assert cli("pattern", "remove", ":with").exit_code == 2


def test_an_unreadable_pattern_is_not_stored():
    knowledge = KnowledgeGraph()
    with pytest.raises(InputError):
        knowledge.update('INSERT DATA { GRAPH <urn:ontoloom:patterns> { <urn:p> ol:equivalentPath "((" } }')
    assert knowledge.pattern_list() == []
