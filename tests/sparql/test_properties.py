"""Seeded random queries, numbers and writes, each against a plain model."""

import os
import random
from collections import Counter
from fractions import Fraction

import pytest

from kg import KnowledgeGraph
from kg.sparql import Engine, parse_query, to_sparql
from kg.sparql.indexes import Indexes
from kg.store.columns import quad_frame
from kg.store.snapshot import Snapshot
from kg.store.terms import XSD, lexical, literal
from tests.sparql.reference import Reference

ROUNDS = int(os.environ.get("SPARQL_ROUNDS", "40"))
NODES = ["<e:a>", "<e:b>", "<e:c>"]
NUMBERS = [literal("1", XSD.integer), literal("01", XSD.int), literal("1.0", XSD.decimal), literal("2", XSD.integer)]
LINKS = ["<e:p>", "<e:q>"]
GRAPHS = ["<e:g>", "<e:h>"]
VARIABLES = ["?x", "?y", "?z"]


def random_quads(rng, most):
    pools = ([*NODES, "_:n"], LINKS, [*NODES, *NODES, "_:n", *NUMBERS], ["", *GRAPHS])
    return {tuple(map(rng.choice, pools)) for _ in range(rng.randint(0, most))}


class Writer:
    """Writes random SPARQL."""

    def __init__(self, rng):
        self.rng, self.assigned = rng, 0

    def path(self, depth):
        if depth == 0:
            return self.rng.choice(LINKS)
        shape = self.rng.choice(["({}|{})", "({}/{})", "(^{})", "({}*)", "({}+)", "({}?)", "(!<e:p>)", "{}"])
        return shape.format(self.path(depth - 1), self.path(depth - 1))

    def triple(self, simple=False):
        choice = self.rng.choice
        link = choice([*LINKS, *LINKS, "?p"]) if simple or self.rng.random() < 0.7 else self.path(choice([1, 1, 2]))
        subject = choice([*VARIABLES * 3, *NODES[:2], "<e:absent>"])
        return f"{subject} {link} {choice([*VARIABLES * 5, *NODES[:2], *NUMBERS[:2]])} ."

    def condition(self):
        left, right = self.rng.choice([*VARIABLES, "?g"]), self.rng.choice([*VARIABLES, *NUMBERS, NODES[0]])
        shapes = ["BOUND({})", "!BOUND({})", "{} = {}", "!({} = {})", "{} < {}", "sameTerm({}, {})"]
        exists = [f"{word} {{{{ {self.triple(simple=True)} }}}}" for word in ("EXISTS", "NOT EXISTS")]
        return self.rng.choice(shapes + exists).format(left, right)

    def part(self, depth):
        choice = self.rng.choice
        kind = choice(["triple"] * 4 + ["filter", "values", "bind"] + ["nested"] * 6 * bool(depth))
        if kind == "triple":
            return self.triple()
        if kind == "filter":
            return f"FILTER({self.condition()})"
        if kind == "values":
            return f"VALUES {choice(VARIABLES)} {{ {' '.join(self.rng.choices([*NODES, *NUMBERS, 'UNDEF'], k=2))} }}"
        if kind == "bind":
            self.assigned += 1
            return f"BIND({choice(VARIABLES)} AS ?v{self.assigned})"
        shapes = [
            *("OPTIONAL {}", "OPTIONAL {}", "MINUS {}", "{} UNION {}", "{}", "GRAPH ?g {}", "GRAPH ?g {}"),
            *("GRAPH <e:g> {}", "{{ SELECT ?x {} }}", "{{ SELECT DISTINCT ?x ?y {} }}"),
            *("{{ SELECT (COUNT(*) AS ?n) {} }}", "{{ SELECT ?x (COUNT(*) AS ?n) {} GROUP BY ?x }}"),
        ]
        return choice(shapes).format(self.group(depth - 1), self.group(depth - 1))

    def group(self, depth):
        return f"{{ {' '.join(self.part(depth) for _ in range(self.rng.choice([1, 1, 2, 2, 3])))} }}"

    def query(self):
        clauses = ["", "", "", "", "FROM <e:g> FROM <e:h> FROM NAMED <e:h>", "FROM <e:g>", "FROM NAMED <e:g>"]
        return f"SELECT * {self.rng.choice(clauses)} {self.group(2)}"


def bag(rows):
    return Counter(frozenset((name.lstrip("?"), term) for name, term in row.items() if term) for row in rows)


def expected(query, quads):
    graphs = {name: {quad[:3] for quad in quads if quad[3] == name} for name in {quad[3] for quad in quads}}
    default, named = (query.dataset.default, query.dataset.named) if query.dataset else (graphs, GRAPHS)
    union = set().union(*(graphs.get(name, ()) for name in default))
    return bag(Reference(union, {name: graphs[name] for name in named if name in graphs}).select(query))


def test_random_queries_follow_the_algebra():
    wrong = []
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        quads = random_quads(rng, 20)
        snapshot, whole = Snapshot.of(quad_frame(quads)), Engine(executor="oxigraph")
        whole.indexes.prepare(whole.scope(snapshot))
        for _ in range(15):
            text = Writer(rng).query()
            query = parse_query(text)
            assert parse_query(to_sparql(query)) == query
            right = expected(query, quads)
            partial = Engine(indexes=Indexes(whole_after=float("inf")), executor="oxigraph")
            for name, engine in {"whole": whole, "partial": partial, "columns": Engine()}.items():
                if (
                    bag(
                        engine.run(query, snapshot).terms.to_dicts()
                        if query.variables
                        else [{}] * len(engine.run(query, snapshot))
                    )
                    != right
                ):
                    wrong.append(f"seed {seed}, {name}: {text}")
    assert not wrong, "\n".join([str(len(wrong)), *sorted(wrong, key=len)[:30]])


@pytest.mark.parametrize("on_disk", [False, True])
def test_an_index_follows_writes_and_history(on_disk, tmp_path):
    rng = random.Random(1)
    graph, states = KnowledgeGraph(tmp_path / "store"), [set()]
    texts = ["SELECT * { ?s ?p ?o }", "SELECT * { GRAPH ?g { ?s ?p ?o } }", "SELECT * { GRAPH ?g { } }"]
    queries = [parse_query(text) for text in [*texts, "SELECT * { ?s <e:p> ?o FILTER(?o = 1) }"]]
    for step in range(16):
        if step % 6 == 0:  # as a new process would
            indexes = Indexes(tmp_path / "index" if on_disk else None, disk_from=0, whole_after=0)
            engine = Engine(indexes=indexes, executor="oxigraph")
        added, removed = random_quads(rng, 6), set(rng.sample(sorted(states[-1]), len(states[-1]) // 3))
        with graph.transaction() as transaction:
            transaction.remove(quad_frame(removed))
            transaction.add(quad_frame(added))
            staged = (states[-1] - removed) | added
            assert bag(engine.run(queries[0], graph.snapshot()).terms.to_dicts()) == expected(queries[0], staged)
        states += [staged] if staged != states[-1] else []
        for revision in (len(states) - 1, rng.randrange(len(states))):
            for query in queries:
                found = engine.run(query, graph.snapshot(revision)).terms.to_dicts()
                assert bag(found) == expected(query, states[revision])


def test_decimal_arithmetic_is_exact_to_eighteen_places():
    rng, graph = random.Random(2), KnowledgeGraph()
    numbers = ["0", "0.0", "1.8", "5", "9", "-3", "70.5", "0.333333333333333333", "1000000.25", "9223372036854775807"]

    def expression(depth):
        if depth == 0:
            return (text := rng.choice(numbers)), Fraction(text)
        (left, first), (right, second) = expression(depth - 1), expression(rng.randrange(depth))
        sign = rng.choice("+-*/" if second else "+-*")
        value = {"+": first + second, "-": first - second, "*": first * second, "/": first / (second or 1)}[sign]
        return f"({left} {sign} {right})", Fraction(int(value * 10**18), 10**18)

    for _ in range(600):
        text, value = expression(rng.randint(1, 3))
        result = graph.query(f"SELECT ?v ({text} > 0 AS ?positive) {{ BIND({text} AS ?v) }}")
        assert (Fraction(lexical(result.terms["v"][0])), result[0].positive) == (value, value > 0), text
