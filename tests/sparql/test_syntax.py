import json

import pytest

from kg.errors import InputError, TooLargeError
from kg.sparql import SparqlSyntaxError, parse_path, parse_query, parse_update, tables, to_sparql, tree
from kg.store import paths

EX = {"": "http://example.org/"}


def test_the_shipped_tables_are_those_of_the_grammar():
    assert json.loads(tables.TABLES.read_text())["fingerprint"] == tables.fingerprint()


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("SELCT * {}", 1, 1, "did you mean SELECT?"),
        ("SELECT * {\r\n  ?a :p ?b\r\n  ?b :p ?c }", 3, 3, "found '?b' but expected '.', ';' or '}'"),
        ("SELECT * { ?a :p ?b", 1, 20, "ends before the '}'"),
        ('SELECT * { ?a :p "b }', 1, 18, "never closed"),
        ("SELECT * { ?a foo:p ?b }", 1, 15, "the prefix foo: is not declared"),
        ("SELECT * { ?a :p <a b> }", 1, 18, "cannot hold spaces"),
        ("SELECT * { ?a :p <b> }", 1, 18, "relative IRI"),
        ("SELECT COUNT(*) { }", 1, 8, "(COUNT(...) AS ?name)"),
        ("ASK { FILTER(1 == 1) }", 1, 17, "write = for =="),
        ("ASK { FILTER(?a AND ?b) }", 1, 17, "write && for AND"),
        ("ASK { FILTER(STRLEN(1, 2)) }", 1, 25, "STRLEN takes 1 argument, not 2"),
        (r'ASK { FILTER(REGEX(?a, "\d")) }', 1, 24, r"write a backslash as \\"),
        ("ASK { } ;", 1, 9, "but expected the end of the text"),
        ("SELECT ?a (COUNT(*) AS ?n) { ?a :p ?b }", 1, 39, "?a is selected, but is neither in GROUP BY"),
        ("INSERT DATA { :a :p 1 }", 1, 1, "starts an update, not a query"),
    ],
)
def test_a_fault_is_placed_and_explained(text, line, column, cause):
    with pytest.raises(SparqlSyntaxError) as caught:
        parse_query(text, prefixes=EX)
    assert cause in str(caught.value)
    assert caught.value.details() == {"line": line, "column": column}


def test_spellings_that_mean_the_same():
    plain = parse_query('SELECT * { ?a :p true FILTER(CONCAT("é", ?a)) }', prefixes=EX)
    loose = "\ufeffselect * # all\r\nwhere\u00a0{ $a :p TRUE . filter (concat ('\\u00e9', $a)) }"
    assert parse_query(loose, prefixes=EX) == plain


def test_blank_nodes_are_hidden_variables():
    query = parse_query("SELECT * { ?a :p [ :q _:b1 ] . _:b1 :r (1) }", prefixes=EX)
    assert query.variables == ("?a",)
    assert len(tree.variables(query)) == 4
    assert "_:" not in to_sparql(query)


def test_paths_follow_precedence():
    p, q = "<http://example.org/p>", "<http://example.org/q>"
    expected = paths.Alternative((paths.Sequence((p, paths.Inverse(paths.ZeroOrMore(q)))), q))
    assert parse_path(":p/^:q*|:q", prefixes=EX) == expected == parse_path(to_sparql(expected))


def test_transform_reaches_every_level():
    query = parse_query("ASK { ?a :p+ ?b FILTER EXISTS { { SELECT ?a { ?a :p 1 } } } }", prefixes=EX)
    renamed = tree.transform(query, lambda node: "?z" if node == "?a" else node)
    assert to_sparql(renamed) == to_sparql(query).replace("?a", "?z")


@pytest.mark.parametrize(
    "text",
    [
        "ASK " + "{" * 100 + "}" * 100,
        "ASK {" + "?s :p ?o . " * 1001 + "}",
        "ASK " + ("{" + "?s :p ?o . " * 600) * 2 + "}}",
        "ASK { ?s (" + "/".join([":p"] * 1001) + ")+ ?o }",
        "SELECT " + "".join(f"(1 AS ?v{number})" for number in range(1001)) + "{}",
        "ASK { FILTER(" + "!" * 5000 + "true) }",
    ],
    ids=range(6),
)
def test_what_would_overflow_the_stack_is_refused(text, graph):
    with pytest.raises(TooLargeError):
        graph().query(f"PREFIX : <e:> {text}")


def test_long_flat_lists_are_no_problem(graph):
    assert graph().query("ASK { FILTER(" + " || ".join(["false"] * 10_000) + " || true) }")
    assert len(parse_update("INSERT DATA {" + ":a :p 1 . " * 2000 + "}", prefixes=EX).operations[0].insert) == 2000


def test_a_prefix_that_two_files_bind_differently_must_be_declared(graph):
    knowledge = graph(":a :p 1 .")
    knowledge.load(data="@prefix : <http://other.example/> . :a :p 2 .", format="ttl")
    with pytest.raises(InputError, match=r"example\.org.*other\.example"):
        knowledge.query("ASK { :a :p 1 }")
    assert knowledge.query("PREFIX : <http://example.org/> ASK { :a :p 1 }")
