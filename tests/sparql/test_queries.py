"""Answers that Oxigraph alone gets wrong, datasets, and parameters."""

from decimal import Decimal

import pytest

from kg.errors import InputError, LimitError
from kg.sparql import evaluate, parse_query, tree
from kg.store.terms import XSD, literal

EX = "http://example.org/"
ODD = ['"01"^^xsd:int', "1.50", "+3", "4E0", '"5"^^xsd:nonNegativeInteger']


def column(result):
    return [row[0] for row in result]


@pytest.fixture
def numbers(graph):
    return graph(f":a :n {', '.join(ODD)} . :b :n 1 . :c :n '300'^^xsd:byte .")


def test_literals_come_back_as_written_but_count_by_value(numbers):
    exact = [literal("01", XSD.int), literal("1.50", XSD.decimal), literal("+3", XSD.integer)]
    assert numbers.query("SELECT ?n { :a :n ?n FILTER(?n < 4) } ORDER BY ?n").terms["n"].to_list() == exact
    assert column(numbers.query("SELECT (SUM(?n) AS ?sum) { :a :n ?n }")) == [14.5]
    assert sorted(column(numbers.query("SELECT ?s { ?s :n ?n FILTER(?n = 1) }"))) == [f"{EX}a", f"{EX}b"]
    assert column(numbers.query("SELECT ?s { ?s :n 1 }")) == [f"{EX}b"]
    assert column(numbers.query("SELECT ?s { VALUES ?n { '01'^^xsd:int } ?s :n ?n }")) == [f"{EX}a"]
    assert column(numbers.query("SELECT ?s { BIND(STRDT('01', xsd:int) AS ?n) ?s :n ?n }")) == [f"{EX}a"]


def test_functions_that_keep_the_term(numbers):
    result = numbers.query("SELECT (MIN(?n) AS ?least) (STR(MAX(?n)) AS ?text) (DATATYPE(MAX(?n)) AS ?t) { :a :n ?n }")
    assert result.terms.row(0) == (literal("01", XSD.int), '"5"', XSD.nonNegativeInteger)
    kept = numbers.query("SELECT (COALESCE(?none, IF(true, ?n, 0)) AS ?m) { :a :n ?n FILTER(DATATYPE(?n) = xsd:int) }")
    assert kept.terms["m"].to_list() == [literal("01", XSD.int)]


def test_an_ill_formed_number_is_no_number(numbers):
    assert not numbers.query("ASK { :c :n ?n FILTER(isNumeric(?n) || ?n > 0) }")
    assert numbers.query("SELECT ?n { :c :n ?n }").terms["n"][0] == literal("300", XSD.byte)


def test_numbers_too_wide_for_oxigraph_still_compare(graph):
    sun, close = 1989 * 10**27, 1989 * 10**27 + 1
    knowledge = graph(f":sun :n {sun} . :close :n {close} . :pi :n 3.14159265358979323846264 . :id :n {2**63} .")
    assert len(knowledge.query("SELECT * { ?s :n ?n FILTER(?n > 3) }")) == 4
    assert column(knowledge.query(f"SELECT ?n {{ ?s :n ?n FILTER(?n = {close}) }}")) == [close]


def test_a_triple_term_keeps_its_literal(graph):
    knowledge = graph(":r :says <<( :a :n '01'^^xsd:int )>> .")
    assert knowledge.query("SELECT ?n { :r :says <<( :a :n ?n )>> FILTER(?n = 1) }").terms["n"][0].startswith('"01"')
    assert not knowledge.query("ASK { :r :says <<( :a :n 1 )>> }")


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0 / 1.8", 0),
        ("0.0 * 2.5", 0),
        ("(70.5 - 32) * (5 / 9)", Decimal("21.388888888888888867")),
        ("ROUND((70.5 - 32) * (5 / 9)) * 0.5", Decimal("10.5")),
        ("10 - 3 - 2", 5),
        ("8 / 4 / 2", 1),
        ("4294967296 * 4294967296", 2**64),
        ("1 / 0", None),
        ("'1' + 1", None),
        (":a NOT IN ()", True),
        ("xsd:int('007')", 7),
    ],
)
def test_expressions(graph, expression, value):
    assert column(graph().query(f"PREFIX : <e:> SELECT ({expression} AS ?v) {{ }}")) == [value]


def test_each_route_of_a_path_counts(graph):
    invoice = graph(":bill :net 7 ; :vat 7 ; :item :i, :j . :i :cost 9 . :j :cost 9 .")
    assert sorted(column(invoice.query("SELECT ?x { :bill :net|:vat|:item/:cost ?x }"))) == [7, 7, 9, 9]
    assert column(invoice.query("SELECT ?x { :bill (:net|:vat)+ ?x }")) == [7]
    assert len(invoice.query("SELECT DISTINCT * { :bill :item/:cost ?x }")) == 1
    assert column(invoice.query("SELECT (COUNT(DISTINCT *) AS ?n) { :bill :item [ :cost ?x ] }")) == [1]


def test_an_absent_node_reaches_itself(graph):
    assert column(graph(":a :p :b .").query("SELECT ?x { :absent :p* ?x }")) == [f"{EX}absent"]


def test_a_subquery_runs_in_each_graph(graph):
    depots = graph(":east { :a :has 1, 2, 3 } :west { :b :has 1 } :idle { :c :lacks 1 }")
    rows = depots.query("SELECT * { GRAPH ?g { SELECT (COUNT(*) AS ?n) { ?s :has ?o } } }")
    assert dict(map(tuple, rows)) == {f"{EX}east": 3, f"{EX}west": 1, f"{EX}idle": 0}


@pytest.mark.parametrize(
    "test", ["LANG(?x) = 'en-GB'", "'EN-gb' IN (LANG(?x))", "?l = 'en-GB'", "?x = 'colour'@EN-GB", "!(?l != 'en-GB')"]
)
def test_language_tags_compare_without_case(graph, test):
    assert graph(":a :p 'colour'@en-GB .").query(f"ASK {{ :a :p ?x BIND(LANG(?x) AS ?l) FILTER({test}) }}")


def test_having_may_name_a_column_and_any_term_can_be_joined(graph):
    result = graph(":a :p 1, :x . :b :p 2 .").query(
        "SELECT (COUNT(*) AS ?n) (GROUP_CONCAT(?o) AS ?all) { ?s :p ?o } GROUP BY ?s HAVING (?n > 1)"
    )
    assert [sorted(row.all.split()) for row in result] == [["1", f"{EX}x"]]


def test_the_default_graph_is_a_set_union_unless_a_dataset_says_otherwise(graph):
    text = ":a :p 0, 1 . :g { :a :p 1, 2 } :h { :a :p 2, 3 }"
    knowledge = graph(text)
    assert column(knowledge.query("SELECT ?o { ?s ?p ?o } ORDER BY ?o")) == [0, 1, 2, 3]
    assert column(knowledge.query("SELECT ?o FROM :g FROM :h { ?s ?p ?o } ORDER BY ?o")) == [1, 2, 3]
    assert column(knowledge.query("SELECT ?o FROM :g { ?s ?p ?o } ORDER BY ?o", default_graphs=[":h"])) == [2, 3]
    assert len(knowledge.query("SELECT * { ?s ?p ?o } LIMIT 3")) == 3
    assert column(graph(text, union_default_graph=False).query("SELECT ?o { ?s ?p ?o } ORDER BY ?o")) == [0, 1]


def test_a_graph_set_aside_shows_only_by_name(graph):
    knowledge = graph(":g { :a :p 1 } <urn:ontoloom:notes> { :a :p 2 }")
    for pattern in ("?s ?p ?o", "GRAPH ?g { ?s ?p ?o }", "GRAPH ?g { SELECT ?o { ?s ?p ?o } }"):
        assert column(knowledge.query(f"SELECT ?o {{ {pattern} }}")) == [1]
    assert column(knowledge.query("SELECT ?o { GRAPH <urn:ontoloom:notes> { ?s ?p ?o } }")) == [2]


def test_describe_follows_blank_nodes_even_in_a_ring(graph):
    knowledge = graph(":a :p _:x ; :q :b . _:x :p _:y . _:y :p _:x . :b :p 1 .")
    assert len(knowledge.query("DESCRIBE :a")) == len(knowledge.query("DESCRIBE ?s { ?s :q :b }")) == 4


def test_a_parameter_is_a_term_and_never_text(graph):
    tricky = 'x" } ; DROP ALL #'
    knowledge = graph(f":a :name '{tricky}' ; :born '1815-12-10'^^xsd:date ; :age 36 . :b :name 'a' .")
    for value, subject in ((tricky, "a"), ("1815-12-10", "a"), (36, "a"), ("36", "a"), ("a", "b")):
        assert column(knowledge.query("SELECT ?s { ?s ?p $v }", params={"v": value})) == [EX + subject]
    with pytest.raises(InputError, match=r"no variable \?nmae"):
        knowledge.query("SELECT * { ?s :name ?name }", params={"nmae": "a"})
    with pytest.raises(InputError, match="prefix"):
        knowledge.query("SELECT * { ?s :name ?name }", params={"s": "exx:a"})


@pytest.mark.parametrize(
    "text",
    [
        "SELECT ?s ?o { ?s :p ?o }",
        "SELECT ?s (COUNT(*) AS ?n) { ?s :p ?o } GROUP BY ?s",
        "SELECT * { ?s :p ?o MINUS { ?s :q ?z } }",
        "SELECT * { { SELECT ?s ?o { ?s :p ?o } } OPTIONAL { ?s :q ?z } FILTER(BOUND(?s)) }",
        "SELECT * { VALUES (?s ?k) { (:a 1) (:b 2) } ?s :p ?o }",
    ],
)
@pytest.mark.parametrize("name", ["a", "b"])
def test_a_parameter_selects_its_rows(graph, text, name):
    knowledge = graph(":a :p 1, 2 ; :q 3 . :b :p 4 .")
    wanted = [row for row in knowledge.query(text) if row.s == EX + name]
    assert sorted(knowledge.query(text, params={"s": f":{name}"})) == sorted(wanted)


def test_a_blank_node_given_in_code_is_that_very_node(graph):
    knowledge = graph("[ :p 1 ] . [ :p 2 ] . :a :p 3 .")
    node = knowledge.query("SELECT ?s { ?s :p 1 }").terms["s"][0]
    query = parse_query("SELECT ?o ?s { ?s :p ?o } ORDER BY ?o", prefixes=knowledge.prefixes)
    assert evaluate(query, knowledge.snapshot(), params={"s": node}).terms["s"].to_list() == [node]
    seeded = tree.Group((tree.Values(("?s",), ((node,), (f"<{EX}a>",))), query.where))
    assert sorted(column(evaluate(tree.Query("SELECT", seeded, ("?o",)), knowledge.snapshot()))) == [1, 3]
    assert not knowledge.query(f"ASK {{ BIND(BNODE('{node[2:]}') AS ?s) ?s :p ?o }}")


def test_a_timeout_stops_the_query_and_not_the_graph(graph):
    knowledge = graph(" ".join(f":s{number} :p {number} ." for number in range(100)))
    with pytest.raises(LimitError, match="time limit"):
        knowledge.query("SELECT (COUNT(*) AS ?n) { ?a :p ?b . ?c :p ?d . ?e :p ?f . ?g :p ?h . ?i :p ?j }", timeout=0.2)
    assert column(knowledge.query("SELECT ?o { ?s :p ?o }", params={"s": ":s7"}, timeout=30)) == [7]
