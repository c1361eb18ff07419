"""Random shapes and graphs: against pySHACL, and incremental against full validation."""

import os

import pytest

from kg.shacl import read_shapes, validate
from kg.shacl.incremental import added_results, subtract
from kg.shacl.names import Names
from kg.shacl.report import Result
from kg.store.formats import read, read_snapshot
from kg.store.quads import plus
from tests.shacl.generators import HEADER, Generator, as_rdflib, ours, theirs

SCALE = int(os.environ.get("SHACL_SEEDS", "1"))


def turtle(lines):
    return HEADER + "\n".join(lines)


@pytest.mark.parametrize(("sparql", "count"), [(False, 60), (True, 8)])
def test_random_shapes_agree_with_pyshacl(sparql, count):
    seen = set()
    for seed in range(count * SCALE):
        generator = Generator(seed)
        shapes = read_snapshot(data=generator.shapes(sparql=sparql), format="ttl")
        data = read_snapshot(data=turtle(generator.triple() for _ in range(30)), format="ttl")
        found = ours(validate(data, shapes))
        assert found == theirs(as_rdflib(data), as_rdflib(shapes), max_validation_depth=99), seed
        seen |= {component for *_, component, _ in found}
    assert any("SPARQL" in component for component in seen) if sparql else len(seen) >= 24


@pytest.mark.parametrize("options", [{}, {"recursive": True}, {"sparql": True}], ids=str)
def test_incremental_validation_finds_what_full_validation_adds(options):
    changes_that_added = 0
    for seed in range(8 * SCALE):
        generator = Generator(seed)
        shapes = read_shapes(read_snapshot(data=generator.shapes(4, **options), format="ttl"))
        before = read_snapshot(data=turtle(generator.triple() for _ in range(25)), format="ttl")
        old = ours(validate(before, shapes))
        for _ in range(4):
            text = turtle(generator.triple() for _ in range(generator.randrange(3)))
            terms, added = before.terms.encode(read(data=text, format="ttl"))
            removed = before.quads().sample(generator.randrange(2), seed=seed)
            after = before.changed(added, removed, terms)
            groups = added_results(shapes, before, after, plus(added, removed), Names(shapes))
            found = ours(Result(*row) for group in groups for row in group.frame().iter_rows())
            new = ours(validate(after, shapes))
            assert set(new) - set(old) <= set(found), seed
            worsened = found - (new - old)
            assert all("Count" in result[4] or "UniqueLang" in result[4] for result in worsened) or any(
                shapes[result[3]].node in shapes.cycles for result in found
            ), seed
            whole = subtract(validate(after, shapes).groups, validate(before, shapes).groups, before, after)
            assert sum(map(len, whole)) == found.total() or shapes.cycles, seed
            changes_that_added += bool(found)
            before, old = after, new
    assert changes_that_added >= 5
