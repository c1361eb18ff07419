"""Joins and paths on columns, against their definitions on Python sets."""

import random
from itertools import pairwise, product

import pytest

from kg import LimitError
from kg.store import paths
from kg.store.columns import quad_frame
from kg.store.joins import solve
from kg.store.snapshot import Snapshot

NODES = [f"<urn:n{n}>" for n in range(6)]
PREDICATES = ["<urn:p>", "<urn:q>", "<urn:r>"]


def random_graph(rng):
    triples = {(rng.choice(NODES), rng.choice(PREDICATES[:2]), rng.choice(NODES)) for _ in range(14)}
    quads = [(*triple, graph) for triple in sorted(triples) for graph in ("", "<urn:g>")[: rng.randint(1, 2)]]
    return triples, Snapshot.of(quad_frame(quads))


def random_path(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice([*PREDICATES, paths.Negated((PREDICATES[0],))])
    kind = rng.choice(["Inverse", "Sequence", "Alternative", "ZeroOrMore", "OneOrMore", "ZeroOrOne"])
    parts = random_path(rng, depth - 1), random_path(rng, depth - 1)
    return getattr(paths, kind)(parts if kind in ("Sequence", "Alternative") else parts[0])


def pairs(triples, path):
    def then(first, second):
        return {(a, d) for a, b in first for c, d in second if b == c}

    match path:
        case str():
            return {(s, o) for s, p, o in triples if p == path}
        case paths.Negated(excluded):
            return {(s, o) for s, p, o in triples if p not in excluded}
        case paths.Inverse(inner):
            return {(o, s) for s, o in pairs(triples, inner)}
        case paths.Sequence((first, second)):
            return then(pairs(triples, first), pairs(triples, second))
        case paths.Alternative((first, second)):
            return pairs(triples, first) | pairs(triples, second)
    found = pairs(triples, path.path)
    while not isinstance(path, paths.ZeroOrOne) and not then(found, found) <= found:
        found |= then(found, found)
    return found if isinstance(path, paths.OneOrMore) else found | {(n, n) for s, _, o in triples for n in (s, o)}


@pytest.mark.parametrize("seed", range(60))
def test_paths(seed):
    rng = random.Random(seed)
    triples, snapshot = random_graph(rng)
    path, start = random_path(rng, 3), min(triples)[0]
    expected = sorted(pairs(triples, path))
    assert sorted(snapshot.decode(paths.evaluate(snapshot, path)).rows()) == expected
    found = paths.evaluate(snapshot, path, snapshot.terms.ids([start]))
    assert sorted(snapshot.decode(found).rows()) == [pair for pair in expected if pair[0] == start]


def test_a_long_chain():
    links = [f"<urn:n{n}>" for n in range(5000)]
    snapshot = Snapshot.of(quad_frame((a, "<urn:p>", b) for a, b in pairwise(links)))
    assert paths.evaluate(snapshot, paths.OneOrMore("<urn:p>"), snapshot.terms.ids(links[:2])).height == 4999 + 4998


@pytest.mark.parametrize("seed", range(60))
def test_joins(seed):
    rng = random.Random(seed)
    triples, snapshot = random_graph(rng)
    ends = ["?a", "?b", "?c", "?a", "?b", NODES[0]]
    patterns = [(rng.choice(ends), rng.choice([*PREDICATES[:2], "?p"]), rng.choice(ends)) for _ in range(3)]
    names = sorted({part for pattern in patterns for part in pattern if part.startswith("?")})
    expected = [
        values
        for values in product(*(PREDICATES if name == "?p" else NODES for name in names))
        if all(tuple(dict(zip(names, values, strict=True)).get(x, x) for x in one) in triples for one in patterns)
    ]
    assert sorted(snapshot.decode(solve(snapshot, patterns).select(names)).rows()) == expected


def test_a_join_past_its_limit_is_not_built():
    snapshot = Snapshot.of(quad_frame((f"<urn:n{n}>", "<urn:p>", "<urn:hub>") for n in range(100)))
    with pytest.raises(LimitError, match="10,000 rows"):
        solve(snapshot, [("?a", "<urn:p>", "?x"), ("?b", "<urn:p>", "?x")], max_rows=5000)


def test_a_pattern_without_variables_holds_or_not():
    snapshot = Snapshot.of(quad_frame([("<urn:a>", "<urn:p>", "<urn:b>")]))
    assert solve(snapshot, [("<urn:a>", "<urn:p>", "<urn:b>")]).height == 1
    assert solve(snapshot, [("<urn:b>", "<urn:p>", "<urn:a>"), ("?s", "?p", "?o")]).height == 0
