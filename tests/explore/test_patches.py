"""After small writes the indexes are patched, and must be just what building them again gives."""

import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from kg import KnowledgeGraph
from kg.explore import links, postings
from kg.explore.cache import KEPT_SNAPSHOTS
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, SKOS, SKOSXL, UNNAMED, Namespace

EX = Namespace("http://example.org/")
NODES = [*(f"<http://example.org/{n}/{name}>" for n in range(7) for name in ("address", f"bigThing{n}")), "_:a", "_:b"]
TEXTS = ['"running dogs"', '"running"@en', '"running"@de', '"the dog"', '"perros"@es', '"A7"', '"!"', '"address"']
NAMES = [RDFS.label, SKOS.altLabel, SKOSXL.literalForm, RDF.value, RDFS.comment, EX.called]
LINKS = [RDF.type, SKOSXL.prefLabel, EX.hasName, EX.knows, EX.knows, OWL.sameAs]
RARE = [
    (EX.called, RDFS.subPropertyOf, RDFS.label),
    ("_:a", OWL.annotatedSource, NODES[1]),
    (NODES[0], RDF.type, OWL.Class),
    (NODES[2], EX.hasName, TEXTS[0]),
]


def drawn(pick, count):
    def triple():
        if pick.random() < 0.04:
            return pick.choice(RARE)
        properties, values = pick.choice([(NAMES, TEXTS), (LINKS, NODES)])
        return pick.choice(NODES), pick.choice(properties), pick.choice(values)

    rows = [(*triple(), pick.choice([UNNAMED, EX.graph])) for _ in range(count)]
    return pl.DataFrame(rows, schema=dict.fromkeys("spog", pl.String), orient="row")


@pytest.mark.parametrize("seed", range(40))
def test_a_patch_is_a_rebuild(seed):
    pick = random.Random(seed)
    first = Snapshot.of(drawn(pick, pick.choice([8, 20, 60])))
    terms, added = first.terms.encode([drawn(pick, pick.randint(1, 4))])
    after = first.changed(added, first.quads().sample(pick.randint(0, 4), seed=seed), terms)
    before = Snapshot(terms, after.layers[0])
    for module in (postings, links):
        patched, built = module.patch(module.build(first), before, after), module.build(after)
        assert patched.keys() == built.keys()
        for name, table in built.items():
            assert_frame_equal(patched[name], table, check_exact=True)


def test_another_process_patches_the_kept_indexes(tmp_path, monkeypatch):
    source = tmp_path / "many.nt"
    source.write_text("".join(f'<urn:n:{n}> {RDFS.label} "thing {n}" .\n' for n in range(21_000)))
    with KnowledgeGraph(tmp_path / "store") as graph:
        graph.load(source)
        assert not graph.search("zebra")
        for number in range(KEPT_SNAPSHOTS):
            graph.update(f'INSERT DATA {{ <urn:yak:{number}> rdfs:label "Yak" }}')
            assert len(graph.search("yak")) == number + 1
        graph.update('INSERT DATA { <urn:z> rdfs:label "Zebra" ; <urn:likes> <urn:n:7> }')
        graph.update('DELETE DATA { <urn:n:8> rdfs:label "thing 8" }')
    for name in ("index.build", "postings.build", "links.build"):
        monkeypatch.setattr(f"kg.explore.{name}", None)
    with KnowledgeGraph(tmp_path / "store") as graph:
        assert ("<urn:z>", "<urn:likes>", "<urn:n:7>") in graph.search("zebra 7")[0].triples
        assert not graph.search("8")
