"""Whatever is written reads back as the same graph."""

import random

import pyoxigraph as ox
import pytest
import rdflib

from kg.store.columns import quad_frame
from kg.store.formats import LossError, read, serialize, write
from kg.store.formats.writers import few
from kg.store.terms import OWL, RDF, XSD, literal

PREFIXES = {
    "": "http://e.org/",
    "e": "http://e.org/a",
    "geo": "http://geo.org/",
    "xsd": str(XSD),
    "_": "urn:",
    "ns1": "x:",
}
IRIS = [f"<http://e.org/{name}>" for name in ("a", "a.", "b/../c", "é", "a_1", "1", "", "a?x=1&y='2'", "-a", "a%20b")]
IRIS += ["<geo:1,2>", "<http://geo.org/x>", "<http://geo.org///x>", RDF.nil, OWL.Class]
PREDICATES = ["<http://e.org/p>", "<http://e.org/a%2Cb>", "<urn:x:q>", RDF.type, RDF.first, RDF.rest]
TEXTS = [
    "",
    " ",
    " a\n\tb\r\n",
    '"',
    "\\",
    "<b>&amp;</b>]]>",
    "_:b1",
    "😀\u2028\x85",
    "{}",
    "a--ltr",
    "1",
    "01",
    "+1",
    "1.",
    "1.50",
]
TEXTS += ["true", "1e0", '{"b": 1,"a":2}']
DATATYPES = [None, XSD.integer, XSD.decimal, XSD.double, XSD.boolean, RDF.XMLLiteral, RDF.JSON, "<http://e.org/t?a&b>"]
LITERALS = [literal(text, datatype) for text in TEXTS for datatype in DATATYPES]
LITERALS += [literal(text, language="en-gb") for text in TEXTS]


def random_quads(rng, format):
    blanks = [f"_:{number}" for number in range(rng.choice([3, 12, 40]))]
    graphs = ["", "", "", IRIS[0], blanks[0]] if format in ("nq", "trig", "jsonld") else [""]
    special = ['"x"@ar--rtl'] if format != "rdf" else []
    special += [f'<<( {blanks[1]} <urn:p> "_:2" )>>'] if format not in ("rdf", "jsonld") and rng.random() < 0.3 else []

    def node():
        return rng.choice(blanks if rng.random() < 0.6 else IRIS)

    def value():
        return node() if rng.random() < 0.6 else rng.choice(LITERALS + special * 20)

    rows = {(node(), rng.choice(PREDICATES), value(), rng.choice(graphs)) for _ in range(rng.randrange(30))}
    for name in "lm":
        cells, graph = [f"_:{name}{number}" for number in range(rng.randrange(4))], rng.choice(graphs)
        ends = [*cells[1:], rng.choice([RDF.nil, RDF.nil, "_:l1", node()])]
        rows |= {(cell, RDF.first, rng.choice([value(), "_:m0"]), graph) for cell in cells}
        rows |= {(cell, RDF.rest, end, graph) for cell, end in zip(cells, ends, strict=False)}
        rows |= {(node(), PREDICATES[0], cell, graph) for cell in cells[: rng.randrange(2)]}
    return quad_frame(sorted(rows))


def text_of(quads, format, prefixes=PREFIXES):
    return b"".join(serialize(quads, format, prefixes))


@pytest.mark.parametrize("format", ["nq", "nt", "ttl", "trig", "rdf", "jsonld"])
def test_random_graphs_come_back_term_for_term(format, canonical):
    for seed in range(40):
        quads = random_quads(random.Random(seed), format)
        text = text_of(quads, format)
        reading = read(data=text, format=format)
        assert canonical(reading.frame()) == canonical(quads), text.decode()
        assert not reading.problems


@pytest.mark.parametrize("format", ["trig", "rdf", "jsonld"])
def test_order_and_blank_labels_do_not_change_the_text(format):
    for seed in range(10):
        quads = random_quads(random.Random(seed), "rdf")
        shuffled = read(data=text_of(quads.sample(fraction=1, shuffle=True, seed=seed), "nq"), format="nq").frame()
        assert text_of(shuffled, format) == text_of(quads, format)


@pytest.mark.parametrize("format", ["nq", "nt", "ttl", "trig", "rdf", "jsonld"])
def test_an_empty_graph(format):
    assert read(data=text_of(quad_frame(), format), format=format).frame().is_empty()


@pytest.mark.parametrize("format", ["ttl", "rdf"])
@pytest.mark.parametrize("end", [RDF.nil, "_:n0"])
@pytest.mark.parametrize("link", [RDF.rest, "<urn:x:next>"])
def test_long_chains_and_rings_of_blank_nodes(format, end, link):
    cells = [f"_:n{number}" for number in range(1500)]
    rows = [(cell, link, following) for cell, following in zip(cells, [*cells[1:], end], strict=True)]
    rows += [(cell, RDF.first, f"<urn:x:{cell}>") for cell in cells]
    back = read(data=text_of(quad_frame(rows), format)).frame()
    names = {s: o[7:-1] for s, p, o, _ in back.rows() if p == RDF.first}
    assert sorted((names[s], p, names.get(o, o)) for s, p, o, _ in back.rows()) == sorted(rows)


@pytest.mark.parametrize("format", ["nt", "ttl"])
def test_a_few_triples_are_written_as_many_are(format, monkeypatch):
    def sample(rng):
        triples = [(rng.choice(IRIS), rng.choice(PREDICATES), rng.choice(IRIS * 9 + LITERALS)) for _ in range(90)]
        return quad_frame([(*triple, rng.choice(["", IRIS[0]])) for triple in triples[: rng.randrange(90)] * 2])

    samples = [sample(random.Random(seed)) for seed in range(30)]
    quickly = [text_of(quads, format) for quads in samples]
    monkeypatch.setattr(few, "MOST", -1)
    assert quickly == [text_of(quads, format) for quads in samples]


def test_turtle_is_readable():
    source = "@prefix : <http://e.org/> .\n\n:a a :T ;\n    :list ( 1 :b ) ;\n    :node [ :p 1.50 ] .\n"
    assert text_of(read(data=source).frame(), "ttl", {"": "http://e.org/"}).decode() == source


@pytest.mark.parametrize(("format", "name"), [("ttl", "turtle"), ("rdf", "xml"), ("jsonld", "json-ld")])
def test_rdflib_reads_what_we_write(format, name):
    source = '@prefix : <http://e.org/> . :a a :T ; :p ( :b [ :q "x\\ny"@en ] ), [], 2, _:s . :b :p _:s .'
    theirs = rdflib.Graph().parse(data=text_of(read(data=source).frame(), format), format=name)
    assert theirs.isomorphic(rdflib.Graph().parse(data=source, format="turtle"))


@pytest.mark.parametrize(
    ("format", "triple", "complaint"),
    [
        ("rdf", '<urn:a> <http://e.org/1> "x"', "no XML name"),
        ("rdf", f'<urn:a> {RDF.li} "x"', "no XML name"),
        ("rdf", r'<urn:a> <urn:p> "\u0001"', "control characters"),
        ("rdf", "<urn:a> <urn:p> <<( <urn:a> <urn:p> <urn:b> )>>", "triple terms"),
        ("jsonld", "<urn:a> <urn:p> <<( <urn:a> <urn:p> <urn:b> )>>", "triple terms"),
    ],
)
def test_what_a_format_cannot_hold_is_refused_and_the_old_file_stays(format, triple, complaint, tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(LossError, match=complaint):
        write(read(data=triple + " .").frame(), path, format)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_the_extension_chooses_format_and_compression(suffix, tmp_path):
    quads = quad_frame([("<urn:a>", "<urn:p>", '"x"')])
    write(quads, path := tmp_path / f"out.ttl.{suffix}")
    with pytest.raises(SyntaxError):
        list(ox.parse(path.read_bytes(), ox.RdfFormat.TURTLE))
    assert read(path).frame().equals(quads)
