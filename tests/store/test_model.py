"""Random writes against a plain set of quads."""

import random
import shutil
from contextlib import suppress
from itertools import pairwise, product

import polars as pl
import pytest

from kg import KnowledgeGraph
from kg.store.columns import quad_frame
from kg.store.quads import id_frame, ordered
from kg.store.snapshot import Snapshot

GRAPHS = ["", "<urn:g:1>", "<urn:g:2>"]
ODD = ['"01"^^<http://www.w3.org/2001/XMLSchema#int>', '"é\\n"@fr', "_:b", '<<( <urn:a> <urn:b> "c" )>>', '""']


def random_quads(rng, count, spread):
    def node():
        return f"<urn:n:{rng.randrange(spread)}>"

    return [
        (node(), f"<urn:p:{rng.randrange(3)}>", rng.choice(ODD) if rng.random() < 0.2 else node(), rng.choice(GRAPHS))
        for _ in range(count)
    ]


def content(snapshot):
    rows = snapshot.decode(snapshot.quads()).rows()
    assert len(rows) == len(set(rows)) == len(snapshot)
    return set(rows)


def write(rng, knowledge, model):
    with knowledge.transaction() as transaction:
        for _ in range(rng.randint(1, 3)):
            size, spread = rng.choice([(3, 4), (20, 6), (20, 3000), (9000, 3000)])
            quads = random_quads(rng, size, spread)
            if rng.random() < 0.6:
                assert transaction.add(quad_frame(quads)) == len(set(quads) - model)
                model = model | set(quads)
            else:
                quads += rng.sample(sorted(model), min(size // 2, len(model)))
                assert transaction.remove(quad_frame(quads)) == len(set(quads) & model)
                model = model - set(quads)
        with suppress(KeyError), knowledge.transaction():
            transaction.add(quad_frame(random_quads(rng, 5, 10**6)))
            raise KeyError
        assert content(transaction.snapshot) == model
    return model


@pytest.mark.parametrize("seed", range(4))
def test_random_writes_reopen_and_revert(seed, tmp_path):
    rng = random.Random(seed)
    knowledge, watcher = KnowledgeGraph(tmp_path), KnowledgeGraph(tmp_path)
    states, model = [set()], set()
    for _ in range(12):
        before = knowledge.snapshot()
        if len(states) > 1 and rng.random() < 0.25:
            undone = rng.randrange(1, len(states))
            knowledge.revert(undone)
            model = model - (states[undone] - states[undone - 1]) | (states[undone - 1] - states[undone])
        else:
            model = write(rng, knowledge, model)
        change = knowledge.snapshot().since(before)
        assert (set(change.added.rows()), set(change.removed.rows())) == (model - states[-1], states[-1] - model)
        if model != states[-1]:
            states.append(model)
        assert knowledge.store.revision == len(states) - 1
        assert content(knowledge.snapshot()) == content(watcher.snapshot()) == model
        assert watcher.snapshot().terms.all.equals(knowledge.snapshot().terms.all)
        if rng.random() < 0.3:
            if rng.random() < 0.5:
                shutil.rmtree(tmp_path / "cache", ignore_errors=True)
            knowledge = KnowledgeGraph(tmp_path)
    first, last = sorted(rng.choices(range(len(states)), k=2))
    assert content(knowledge.snapshot(first)) == states[first]
    assert set(knowledge.store.changes(first, last).added.rows()) == states[last] - states[first]
    assert [(one.added, one.removed) for one in reversed(knowledge.log())] == [
        (len(new - old), len(old - new)) for old, new in pairwise(states)
    ]


@pytest.mark.parametrize("seed", range(2))
def test_match_agrees_with_a_scan(seed):
    rng = random.Random(seed)
    knowledge = KnowledgeGraph()
    model = set(random_quads(rng, 4000, 300))
    with knowledge.transaction() as transaction:
        transaction.add(quad_frame(model))
    with knowledge.transaction() as transaction:
        gone = set(rng.sample(sorted(model), 200))
        new = {(s, p, o, "<urn:g:3>") for s, p, o, _ in rng.sample(sorted(model), 200)}
        transaction.remove(quad_frame(gone))
        transaction.add(quad_frame(new))
    model, snapshot = model - gone | new, knowledge.snapshot()
    for sizes in product((0, 1, 3), repeat=4):
        samples = [rng.choice(sorted(gone)), *rng.sample(sorted(new), 2)]
        wanted = [{quad[at] for quad in samples[:size]} for at, size in enumerate(sizes)]
        expected = {quad for quad in model if all(not some or quad[at] in some for at, some in enumerate(wanted))}
        selectors = [snapshot.terms.ids(some) if some else None for some in wanted]
        assert sorted(snapshot.decode(snapshot.match(*selectors)).rows()) == sorted(expected)
        if not wanted[3]:
            assert sorted(snapshot.decode(snapshot.triples(*selectors[:3])).rows()) == sorted({q[:3] for q in expected})


@pytest.mark.parametrize("graphs", [1, 2])
def test_all_about_a_subject_agrees_with_a_scan(graphs):
    rng = random.Random(graphs)
    quads = {(s, p, o, rng.choice(GRAPHS[:graphs])) for s, p, o, _ in random_quads(rng, 3000, 60)}
    gone, new = set(rng.sample(sorted(quads), 10)), {(f"<urn:n:{at}>", "<urn:p:new>", '"new"', "") for at in range(5)}
    before = Snapshot.of(quad_frame(quads))
    terms, added = before.terms.encode([quad_frame(new)])
    snapshot = before.changed(added, before.encode(quad_frame(gone)), terms)
    for subject in sorted({quad[0] for quad in quads}, reverse=True):
        found = zip(*(terms.decode(pl.Series(ids)) for ids in snapshot.about(terms.id(subject))), strict=True)
        assert sorted(found) == sorted({quad[1:3] for quad in quads - gone | new if quad[0] == subject})


def test_own_graphs_and_unimported_library_graphs_are_set_aside():
    imports, kind = "<http://www.w3.org/2002/07/owl#imports>", "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
    shelf = [
        (f"<urn:{n}>", kind, "<https://w3id.org/ontoloom/core#LibraryGraph>", "<urn:ontoloom:library>") for n in "abc"
    ]
    quads = [("<urn:mine>", imports, "<urn:a>", ""), ("<urn:a>", imports, "<urn:b>", "<urn:a>")]
    quads += [("<urn:x>", kind, "<urn:y>", graph) for graph in ("<urn:b>", "<urn:c>", "<urn:ontoloom:inferred>")]
    visible = Snapshot.of(quad_frame(shelf + quads)).visible()
    graphs = visible.terms.decode(pl.Series(list(visible.graphs()), dtype=pl.UInt32))
    assert set(graphs) == {"", "<urn:a>", "<urn:b>", "<urn:ontoloom:inferred>"}


@pytest.mark.parametrize("largest", [3, 2**20, 2**32 - 1])
def test_ordering_quads_of_any_width(largest):
    rng = random.Random(largest)
    rows = [tuple(rng.choice([0, 1, largest, rng.randrange(largest)]) for _ in range(4)) for _ in range(500)]
    found = ordered(id_frame(zip(*rows, strict=True))).rows()
    assert found == sorted(set(rows), key=lambda quad: (quad[1], quad[0], *quad[2:]))
