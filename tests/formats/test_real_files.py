"""Real files load, or are refused for a true error, and come back term for term."""

import gzip
from itertools import cycle, islice

import polars as pl
import pyoxigraph as ox
import pytest

from kg import KnowledgeGraph
from kg.store.formats import ParseError, find_sources, read, serialize
from kg.store.formats.oxigraph import frame_of

ARCHIVES = [
    *("ontologies/obo-27", "ontologies/vocabularies", "ontologies/doid", "ontologies/mmo-cmo"),
    *("ontologies/uberon-modules", "shacl/dcat-ap-shapes", "shacl/dcat-catalogues", "shacl/brick"),
    *("matching/oaei-conference", "matching/oaei-multifarm", "conformance/shacl", "conformance/rdf-mt"),
    *("conformance/sparql", "conformance/owl2rl-rules"),
]


def fingerprint(quads):
    """Equal for isomorphic frames: each blank node is named by a hash of what surrounds it."""
    quads = quads.unique()
    blank = pl.col("s").str.starts_with("_:")
    edges = pl.concat([quads, quads.with_columns(s="o", o="s", p="^" + pl.col("p"))]).filter(blank)
    masked = pl.col("s", "o", "g").str.replace_all(r"_:\w+", "_")
    names = edges.group_by("s").agg(name=pl.struct("p", pl.col("o").str.replace_all(r"_:\w+", "_")).hash().sum())
    named = quads.with_columns(pl.col("s", "o").replace(names["s"], names["name"].cast(pl.String)))
    return sorted(named.with_columns(masked).hash_rows())


def refused_by_others(source):
    """Whether pyoxigraph, on its own, also finds a syntax error."""
    syntax = ox.RdfFormat.from_extension(source.syntax().name)
    try:
        frame_of(ox.parse(path=source.content, format=syntax, base_iri=source.base), graphs=True)
    except SyntaxError:
        return True
    return False


@pytest.mark.parametrize(("archive", "format"), list(zip(ARCHIVES, cycle(["trig", "nq", "jsonld"]))))
def test_archives(archive, format, unpack):
    frames = []
    for source in find_sources([unpack(f"{archive}.tar.gz")]):
        try:
            frames.append(read(source).frame())
        except ParseError as error:
            assert error.problem.line
            assert refused_by_others(source), error
    quads = pl.concat(frames).head(40_000)
    format = "trig" if quads["o"].str.starts_with("<<").any() else format
    knowledge = KnowledgeGraph()
    with knowledge.transaction() as transaction:
        transaction.add(quads)
    assert fingerprint(read(data=knowledge.export(format=format), format=format).frame()) == fingerprint(quads)


@pytest.mark.parametrize(
    ("name", "count"),
    [("graphs/aifb.n3.gz", 29_226), ("graphs/music.ttl.gz", 41_099), ("graphs/npg.nt.gz", 1_309_912)],
)
def test_graphs_have_their_published_size(name, count, data):
    assert sum(frame.height for frame in read(data / name)) == count


def test_npg_terms_are_pyoxigraphs(data):
    with gzip.open(data / "graphs/npg.nt.gz") as file:
        text = b"".join(islice(file, 0, 400_000, 10))
    expected = {str(quad) + " ." for quad in ox.parse(text, ox.RdfFormat.N_TRIPLES)}
    assert set(b"".join(serialize(read(data=text, format="nt"), "nt")).decode().split("\n")[:-1]) == expected


def test_single_quoted_entities(data):
    assert read(data / "conformance/owl2-all.rdf.gz").frame().height > 10_000


@pytest.mark.parametrize("format", ["obo", "ofn", "rdf"])
def test_an_obo_ontology_is_written_exactly_and_stably(format, unpack):
    reading = read(next(unpack("ontologies/uberon-modules.tar.gz").rglob("*immune-minimal.obo")))
    quads = reading.frame()
    text = b"".join(serialize(quads, format, reading.prefixes))
    back = read(data=text).frame()
    assert fingerprint(back) == fingerprint(quads)
    assert b"".join(serialize(back, format, reading.prefixes)) == text
