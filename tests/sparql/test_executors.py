"""Seeded random queries on random graphs give the same answers on the columns as in Oxigraph."""

import io
import json
import os
import random
import re
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from kg.errors import TooLargeError
from kg.sparql import Engine, parse_query
from kg.sparql.columnar import calculator, constructing, selection, steps
from kg.sparql.columnar.readings import Readings
from kg.store import joins, tables
from kg.store.columns import quad_frame
from kg.store.snapshot import Snapshot
from kg.store.terms import XSD, literal
from tests.sparql.test_properties import Writer, bag, expected, random_quads

ROUNDS = int(os.environ.get("SPARQL_ROUNDS", "40"))
SEEDS = range(FIRST := int(os.environ.get("SPARQL_SEED", "0")), FIRST + ROUNDS)


def typed(name, texts):
    return [literal(text, XSD[name]) for text in texts.split()]


FAMILIES = {
    "integer": typed("integer", "0 1 2 3 -7 10 1000003 99999999"),
    "decimal": typed("decimal", "0.1 0.2 0.3 -2.5 2.5 19.99 0.001 12345.678"),
    "respelled": [*typed("int", "01 +2 -0"), *typed("decimal", "1.0 2.50 .5 3."), *typed("unsignedByte", "3 255")],
    "long": [
        *typed("integer", "9007199254740992 9007199254740993 999999999999999"),
        *typed("decimal", "0.333333333333333333 0.333333333333333334 0.100000000000000001 1234567.123456789"),
    ],
    "huge": typed("integer", "9223372036854775807 100000000000000000000000000001"),
    "double": typed("double", "0 -0.0 1 0.1 2.5E0 -1e3 1e300 1e-7"),
    "float": typed("float", "0 1 0.1 2.5 -0.3 16777217 3e38"),
    "unusual": [*typed("double", "NaN INF -INF"), *typed("integer", "x 1.5"), *typed("byte", "300")],
    "string": [literal(text) for text in ("", "a", "A", "a b", "ab", "b", "12", "1.50", "en", "ΟΔΟΣ", "ß", "é😀")],
    "reserved": [literal(text) for text in ("50%", "%41", "é /%é~", "a+b*'(c)_-.")],
    "escaped": [literal(text) for text in ('a"b', "a\\", "a\nb", "\t", '"^^<x>', '"@en', "\x7f")],
    "tagged": [literal(text, language=tag) for text in ("a", "Ab", "") for tag in ("en", "en-gb", "de")],
    "boolean": typed("boolean", "true false 1 0"),
    "date": typed("date", "2020-01-01 2020-02-29 1969-12-31 1815-12-10"),
    "local": typed("dateTime", "2020-01-01T00:00:00 2020-01-01T10:30:00.5 1901-06-30T23:59:59"),
    "zoned": typed("dateTime", "2020-01-01T00:00:00Z 2020-01-01T01:00:00+01:00 2019-12-31T23:00:00.250-05:00"),
    "days": typed("string", "2020-01-01 2020-02-29 1815-12-10"),
    "times": typed("string", "2020-01-01T00:00:00 2020-01-01T00:00:00Z 1901-06-30T23:59:59Z"),
    "no time": typed("string", "2021-02-29 2020-01-01T24:00:00 2020-01-01T23:59:60 2020-1-1"),
    "other": [
        *typed("date", "2020-01-01Z 2021-02-29 0099-01-01"),
        *typed("gYear", "2020 1999"),
        *typed("dayTimeDuration", "PT1H P1D"),
        *typed("token", "a"),
        *typed("anyURI", "e:a"),
        '"a"@ar--rtl',
        f'<<( <e:a> <e:p> "01"^^{XSD.int} )>>',
    ],
    "foreign": [literal("1.50", "<e:usd>"), literal("a", "<e:usd>"), literal("a", "<e:eur>")],
    "node": ["<e:a>", "<e:a/b>", "<e:b>", "_:n", "_:m"],
}
NUMERIC = ["integer", "decimal", "respelled", "long", "huge", "double", "float"]
TEXTUAL = ["string", "reserved", "escaped", "tagged", "foreign", "node"]
MOMENTS = ["date", "local", "zoned", "days", "times", "no time"]
LOGIC = [
    *(f"({{}} {sign} {{}})" for sign in ("=", "=", "!=", "<", ">", "<=", ">=", "&&", "||")),
    *("(!{})", "IF({}, {}, {})", "COALESCE({}, {})", "sameTerm({}, {})", "({} IN ({}, {}, {}))", "({} NOT IN ({}))"),
    *(f"{name}({{}})" for name in ("isIRI", "isBlank", "isLiteral", "isNumeric", "DATATYPE", "STR")),
    "BOUND(?y)",
]
ON_NUMBERS = [
    *(f"({{}} {sign} {{}})" for sign in "+-*/+-*/"),
    *(f"{name}({{}})" for name in ("-", "+", "ABS", "ROUND", "CEIL", "FLOOR")),
    *(f"{XSD[name]}({{}})" for name in ("integer", "decimal", "float", "double")),
    *(f"{name}({{}} / {{}})" for name in ("ROUND", "CEIL", "FLOOR", XSD.integer)),
]
ON_TEXT = [
    *(f"{name}({{}})" for name in ("ENCODE_FOR_URI", "MD5", "SHA1", "SHA256", "SHA384", "SHA512")),
    *(f"{name}({{}})" for name in ("STR", "LANG", "LCASE", "UCASE", "STRLEN", XSD.string, XSD.double, XSD.integer)),
    *(f"{name}({{}}, {{}})" for name in ("CONTAINS", "STRSTARTS", "STRENDS", "CONCAT", "STRBEFORE", "STRAFTER")),
    *(f'{name}({{}}, "a")' for name in ("CONTAINS", "STRBEFORE", "STRAFTER", "CONCAT")),
    *('REGEX({}, "^a")', 'REGEX({}, "A.b$", "is")', 'REGEX({}, "(")', "SUBSTR({}, 2)", "SUBSTR({}, 1, 2)"),
    *('LANGMATCHES(LANG({}), "EN")', 'LANGMATCHES({}, "*")', '(LANG({}) = "en-GB")', 'REPLACE({}, "a", "b")'),
    f"{XSD.float}(STR({{}}))",
    *('REGEX({}, "^\\\\w{{1,2}}$")', 'REGEX({}, "{{2}}", "i")', "REGEX({}, {})", 'REGEX({}, STR({}), "i")'),
    *("SUBSTR({}, STRLEN({}) - 2)", "SUBSTR({}, 0, STRLEN({}))", "SUBSTR({}, STRLEN({}) - 1, 2 - STRLEN({}))"),
    *(
        'REPLACE({}, "(A)(.?)", "$2-$1x", "i")',
        'REPLACE({}, "a*", "-")',
        'REPLACE({}, "a", "$0")',
        'REPLACE({}, " ", "")',
    ),
    *("IRI({})", 'IRI(CONCAT("http://e.org/", STR({})))', 'STRLANG({}, "en-GB")', "STRDT({}, <e:usd>)"),
    *(f"STRDT(STR({{}}), {XSD[name]})" for name in ("decimal", "string", "int")),
]
ON_MOMENTS = [*(f"{name}({{}})" for name in ("YEAR", "MONTH", "DAY", "HOURS", "MINUTES", "SECONDS")), "({} - {})"]
ON_MOMENTS += [f"{XSD[name]}({inner})" for name in ("date", "dateTime") for inner in ("{}", "{}", "STR({})")]
THEMES = [(NUMERIC, ON_NUMBERS), (TEXTUAL, ON_TEXT), (MOMENTS, ON_MOMENTS), ([*FAMILIES], ON_NUMBERS + ON_TEXT)]
WHERE = "?s <e:k> ?k OPTIONAL { ?s <e:x> ?x } OPTIONAL { ?s <e:y> ?y }"


class Sample:
    """A random table of values as a graph, and random expressions that suit it."""

    def __init__(self, seed, themes=THEMES, sizes=(12, 12, 70, 260)):
        self.rng = rng = random.Random(seed)
        families, self.shapes = rng.choice(themes)
        pools = [
            [t for name in rng.choices(families, k=rng.choice([1, 1, 2, 4])) for t in FAMILIES[name]] for _ in "xy"
        ]
        self.constants = [term for pool in pools for term in pool if not term.startswith("_:")]
        rows, gaps = [], rng.choice([0, 0.1])
        for number in range(rng.choice(sizes)):
            rows.append((f"<e:s{number}>", "<e:k>", f"<e:k{rng.randrange(5)}>"))
            cells = zip(("<e:x>", "<e:y>"), map(rng.choice, pools), strict=True)
            rows += [(f"<e:s{number}>", *cell) for cell in cells if rng.random() >= gaps]
        self.snapshot = Snapshot.of(quad_frame(rows))
        self.oxigraph = Engine(executor="oxigraph")

    def expression(self, depth):
        if depth == 0:
            return self.rng.choice(["?x", "?x", "?y", "?y", self.rng.choice(self.constants)])
        shape = self.rng.choice(self.rng.choice([LOGIC, self.shapes]))
        return shape.format(*(self.expression(self.rng.randrange(depth)) for _ in range(4)))

    def answers(self, text):
        query = parse_query(text)
        assert Engine().explain(query, self.snapshot).executor == "columns"
        return [engine.run(query, self.snapshot).terms.rows() for engine in (Engine(), self.oxigraph)]

    def difference(self, text):
        found, wanted = map(Counter, self.answers(text))
        return [] if found == wanted else [f"{text}\n   {[*(found - wanted)][:2]}\n   {[*(wanted - found)][:2]}"]


def report(wrong):
    assert not wrong, "\n".join([str(len(wrong)), *sorted(wrong, key=len)[:25]]).replace(str(XSD), "")


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes small graphs take the paths of large ones."""
    for module, name, size in [
        (tables, "PIECE", 5),
        (steps, "PIECE", 5),
        (steps, "FEW", 2),
        (steps, "_FIRST_STARTS", 1),
        (selection, "FIRST_PIECE", 2),
        (joins, "_SAMPLED_FROM", 3),
        (calculator, "_REPEATS_FROM", 3),
    ]:
        monkeypatch.setattr(module, name, size)


def test_expressions(monkeypatch):
    monkeypatch.setattr(calculator, "_REPEATS_FROM", 50)
    wrong = []
    for seed in SEEDS:
        sample = Sample(seed)
        for _ in range(6):
            expression = sample.expression(sample.rng.choice([1, 1, 2, 3]))
            wrong += sample.difference(f"SELECT ?x ?y ({expression} AS ?v) {{ {WHERE} }}")
        wrong += sample.difference(f"SELECT ?x ?y {{ {WHERE} FILTER({expression}) }}")
    report(wrong)


@pytest.mark.parametrize("executor", ["columns", "oxigraph"])
@pytest.mark.parametrize("made", [f"STRDT(?x, {XSD.byte})", f"{XSD.byte}(?x)"])
def test_a_made_number_has_a_value_only_within_its_bounds(executor, made):
    query = parse_query(f"SELECT ({made} > 1 AS ?v) {{ VALUES ?x {{ '030' '300' }} }} ORDER BY ?x")
    assert Engine(executor=executor).run(query, Snapshot())["v"] == [True, None]


def test_a_large_regular_expression_is_never_taken_for_no_match():
    text = f'ASK {{ VALUES ?x {{ "{"é" * 32}" }} FILTER REGEX(?x, "^\\\\w{{%d,}}$") }}'
    assert Engine().run(parse_query(text % 32), Snapshot()).terms.height == 1
    for executor, count in (("oxigraph", 32), ("columns", 5000)):
        with pytest.raises(TooLargeError, match="regular expression"):
            Engine(executor=executor).run(parse_query(text % count), Snapshot())


def test_one_odd_value_does_not_send_its_column_to_oxigraph():
    values = [*typed("integer", " ".join(map(str, range(3000)))), literal("n/a", XSD.integer)]
    snapshot = Snapshot.of(quad_frame([("<e:s>", "<e:p>", value) for value in values]))
    query = parse_query("SELECT (SUM(COALESCE(?x * 2, 0)) AS ?sum) { ?s <e:p> ?x }")
    assert Engine().run(query, snapshot)["sum"] == [2999 * 3000]
    assert Engine().explain(query, snapshot).delegated == 1


def test_terms_are_read_alike_by_the_column_and_one_by_one():
    rng = random.Random(0)
    texts = {"".join(rng.choices("00123456789" * 3 + "..-+eE", k=rng.randrange(1, 19))) for _ in range(3000)}
    terms = [term for family in FAMILIES.values() for term in family]
    terms += [term for name in ("integer", "decimal", "double") for term in typed(name, " ".join(sorted(texts)))]
    ids, together, singly = np.arange(len(terms), dtype=np.uint32), Readings(len(terms)), Readings(len(terms))
    together.learn(ids, pl.Series(terms))
    singly.learn(ids, terms)
    for name, column in vars(singly).items():
        assert [terms[at] for at in (getattr(together, name) != column).nonzero()[0] if column[at] == column[at]] == []


def test_aggregates():
    """Leaves out what depends on the order of rows: sums that round, and the choice between equal extremes."""
    wrong = []
    exact = ["integer", "decimal", "respelled"]
    for seed in SEEDS:
        sample = Sample(seed, [(exact, ["({} + {})", "({} * {})"]), ([*exact, "long", "string", "node"], ["ABS({})"])])
        for name in ("SUM(", "AVG(", sample.rng.choice(["COUNT(", "COUNT(DISTINCT ", "SUM(DISTINCT "])):
            value = f"{name}{sample.expression(sample.rng.choice([0, 0, 1]))})"
            if sample.rng.random() < 0.3:
                value = f"({value} > 2)"
            wrong += sample.difference(f"SELECT ?k ({value} AS ?v) {{ {WHERE} }} GROUP BY ?k")
        sample = Sample(seed, [([name], LOGIC) for name in ("integer", "decimal", "float", "date", "string", "node")])
        for value in ("MIN(?x)", "MAX(?y)", "STRLEN(GROUP_CONCAT(DISTINCT ?x; SEPARATOR=', '))", "COUNT(DISTINCT *)"):
            grouping = sample.rng.choice(
                ["", "GROUP BY ?k", "GROUP BY ?y ?k", "GROUP BY (STR(?y)) HAVING (COUNT(*) > 2)"]
            )
            wrong += sample.difference(f"SELECT ({value} AS ?v) (COUNT(*) AS ?n) {{ {WHERE} }} {grouping}")
    report(wrong)


def test_ordering():
    """On values that have a total order."""
    ordered = [
        ["integer", "decimal", "respelled"],
        ["integer", "double"],
        ["long"],
        ["float"],
        ["string", "escaped", "tagged", "node"],
    ]
    ordered += [["date", "node"], ["zoned"], ["local"], ["boolean"], ["foreign", "string"]]
    ordered += [["date", "string", "tagged", "foreign", "node"], ["decimal", "node"], ["long", "node"]]
    ordered += [["date", "string"], ["integer", "local", "tagged", "node"], ["other", "boolean", "date", "string"]]
    wrong = []
    for seed in SEEDS:
        sample = Sample(seed, [(families, LOGIC) for families in ordered])
        for _ in range(3):
            keys = sample.rng.sample(["?x", "DESC(?x)", "?y", "DESC(?y)", "?k", "STR(?x)", "(?x / 3)"], 2)
            cut = sample.rng.choice(["", "LIMIT 3", "OFFSET 2 LIMIT 5"])
            head = sample.rng.choice(["?s", "DISTINCT ?k", "DISTINCT ?s ?x ?y"])
            found, wanted = sample.answers(text := f"SELECT {head} {{ {WHERE} }} ORDER BY {' '.join(keys)} ?s {cut}")
            wrong += [f"seed {seed}: {text}"] * (found != wanted)
    report(wrong)


@pytest.mark.parametrize("executor", ["columns", "oxigraph"])
def test_nodes_come_before_numbers_then_dates_then_texts(executor):
    values = ["<e:a>", *typed("integer", "9 10"), *typed("date", "2020-01-01"), '""', '"1"', '"a"@en']
    query = parse_query(f"SELECT ?x {{ VALUES ?x {{ {' '.join(values[::-1])} }} }} ORDER BY ?x")
    assert Engine(executor=executor).run(query, Snapshot()).terms["x"].to_list() == values


@pytest.mark.usefixtures("small_pieces")
def test_patterns_in_small_pieces_and_after_writes():
    wrong, covered = [], 0
    for seed in SEEDS:
        rng = random.Random(seed)
        quads = sorted(random_quads(rng, 50))
        before = Snapshot.of(quad_frame(quads))
        terms, added = before.terms.encode([quad_frame(sorted(random_quads(rng, 6)))])
        snapshot = before.changed(added, before.encode(quad_frame(quads[::4])), terms)
        oxigraph = Engine(executor="oxigraph")
        for _ in range(10):
            query = parse_query(text := Writer(rng).query())
            Engine().run(query, before)
            covered += Engine().explain(query, snapshot).executor == "columns"
            found, wanted = (engine.run(query, snapshot).terms for engine in (Engine(), oxigraph))
            is_same = found.height == wanted.height and Counter(found.rows()) == Counter(wanted.rows())
            wrong += [f"seed {seed}: {text}"] * (not is_same)
    report(wrong)
    assert covered > 7 * ROUNDS


def test_joins_that_are_written_as_a_filter():
    left, right, wrong = "?s <e:k> <e:k0> ; <e:x> ?x", "?t <e:k> ?k ; <e:y> ?y FILTER(?k != <e:k1>)", []
    shapes = ["{} . {} {}", "{} OPTIONAL {{ {} {} }}", "{} FILTER NOT EXISTS {{ {} {} }}", "{} {{ {} {} }}"]
    shapes += ["{} OPTIONAL {{ ?s <e:y> ?z }} {} {}", "OPTIONAL {{ {} }} {} {}"]
    for seed in SEEDS:
        sample = Sample(seed, sizes=[12, 30])
        for shape in sample.rng.sample(shapes, 3):
            sides = (
                sample.rng.choice(["{}", "{}", "{}", "STR({})", "LCASE({})", "({} / 1)", "LANG({})"]) for _ in "xy"
            )
            test = sample.rng.choice(["FILTER({} = {})"] * 3 + ["FILTER sameTerm({}, {})"]).format(*sides)
            wrong += sample.difference(f"SELECT * {{ {shape.format(left, right, test.format('?x', '?y'))} }}")
    report(wrong)


def test_a_join_by_a_filter_pairs_only_the_rows_that_may_agree():
    rows = [(f"<e:{name}{at}>", f"<e:{name}>", literal(f"{name}{at}")) for name in "aA" for at in range(300)]
    query = parse_query("SELECT * { ?s <e:a> ?x . ?t <e:A> ?y FILTER(?x = LCASE(?y)) }")
    assert {step.rows for step in Engine().explain(query, Snapshot.of(quad_frame(rows))).steps} == {300}


def test_a_path_is_walked_no_further_than_a_limit_needs():
    rows = [(f"<e:{at}>", "<e:top>", "<e:yes>") for at in range(200)]
    rows += [(f"<e:{at}-{child}>", "<e:in>", f"<e:{at}>") for at in range(200) for child in range(5)]
    query = parse_query("SELECT * { ?top <e:top> <e:yes> . ?x <e:in>+ ?top } LIMIT 3")
    assert [step.rows for step in Engine().explain(query, Snapshot.of(quad_frame(rows))).steps] == [200, 40, 3]


def test_exists_around_optional_bind_and_nested_filters():
    wrong, covered = [], 0
    for seed in SEEDS:
        rng = random.Random(seed)
        snapshot, writer = Snapshot.of(quad_frame(sorted(quads := random_quads(rng, 50)))), Writer(rng)
        for _ in range(8):
            first, second = (writer.triple(simple=True) for _ in range(2))
            rest = rng.choice(["OPTIONAL {{ {} }} {}", "OPTIONAL {{ {} {} }}", "{{ {} {} }}", "{} BIND(?y AS ?w) {}"])
            inner = f"{first} {rest.format(second, f'FILTER({writer.condition()})')}"
            text = f"SELECT * {{ {writer.triple(simple=True)} FILTER {rng.choice(['', 'NOT'])} EXISTS {{ {inner} }} }}"
            if Engine().explain(query := parse_query(text), snapshot).executor == "columns":
                covered += 1
                found = bag(Engine().run(query, snapshot).terms.rows(named=True))
                wrong += [f"seed {seed}: {text}"] * (found != expected(query, quads))
    report(wrong)
    assert covered > 2 * ROUNDS


def test_constructed_triples(monkeypatch):
    monkeypatch.setattr(constructing, "_ROWS", 40)
    nodes = ["?s", "?k", "?x", "?y", "?nothing", "<e:new>", "<e:k0>"]
    for seed in SEEDS[::2]:
        sample = Sample(seed, THEMES[1:2])
        lines = [" ".join(sample.rng.choices(nodes, k=3)) for _ in range(seed % 5)]
        lines += ["_:made <e:of> ?x", "_:made <e:of> ?y"] * (seed % 3)
        query, found = parse_query(f"CONSTRUCT {{ {' . '.join(lines)} }} {{ {WHERE} }}"), []
        for engine in (Engine(), sample.oxigraph):
            engine.write(query, sample.snapshot, out := io.BytesIO(), "nt")
            found.append(sorted(re.sub(r"_:n\w+", "_:", out.getvalue().decode()).split("\n")))
        assert found[0] == found[1]


def test_the_clock_and_shuffling_run_on_the_columns():
    snapshot = Snapshot.of(
        quad_frame([(f"<e:s{at}>", "<e:p>", literal("2020-01-01T00:00:00Z", XSD.dateTime)) for at in range(100)])
    )
    query = parse_query("SELECT ?s (NOW() AS ?now) { ?s ?p ?o FILTER(?o < NOW()) } ORDER BY RAND() LIMIT 50")
    assert Engine().explain(query, snapshot).executor == "columns"
    first, second = (Engine().run(query, snapshot) for _ in range(2))
    assert len(set(first["s"])) == 50
    assert set(first["s"]) != set(second["s"])
    (now,) = set(first["now"])
    assert abs(datetime.now(UTC) - now) < timedelta(hours=1)


@pytest.mark.parametrize("format", ["json", "xml", "csv", "tsv"])
def test_written_answers(format):
    for seed in SEEDS[::4]:
        sample = Sample(seed, THEMES[1:])
        query = parse_query(f"SELECT ?y ?s ?nothing ?x {{ {WHERE} }}" if seed % 8 else "SELECT * { ?s ?p ?o }")
        Engine().write(query, sample.snapshot, out := io.BytesIO(), format)
        read = json.loads if format == "json" else str
        assert read(out.getvalue().decode()) == read(Engine().run(query, sample.snapshot).serialize(format))


@pytest.mark.parametrize(("start", "count"), [("?w", 3), ("<e:w1>", 1)])
def test_equality_filter_comes_before_a_join_that_multiplies_rows(start, count, monkeypatch):
    size, made, join = 3000, [], tables.Joinable.join
    rows = [(f"<e:w{n}>", "<e:want>", f'"N{n}"') for n in range(3)]
    rows += [(f"<e:s{n}>", *cell) for n in range(size) for cell in (("<e:name>", f'"n{n}"'), ("<e:in>", "<e:c>"))]
    extend = joins.Link.extend

    def counted(method):
        return lambda *arguments: (made.append(piece.height) or piece for piece in method(*arguments))

    monkeypatch.setattr(tables.Joinable, "join", counted(join))
    monkeypatch.setattr(joins.Link, "extend", counted(extend))
    where = f"{start} <e:want> ?n . ?a <e:name> ?m ; <e:in> ?c . ?b <e:in> ?c FILTER(LCASE(?n) = ?m)"
    found = Engine().run(parse_query(f"SELECT ?a ?b {{ {where} }}"), Snapshot.of(quad_frame(rows))).terms
    assert found.height == found.n_unique() == count * size
    assert sum(made) < size * size / 4
