"""The columnar N-Triples and N-Quads reader against pyoxigraph's parser."""

import random

import pyoxigraph as ox
import pytest

from kg.store.formats import ParseError, Source, lines, read, sources
from kg.store.formats.document import Document
from kg.store.terms import unparse

XSD, RDF = "http://www.w3.org/2001/XMLSchema#", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
IRIS = [
    "<http://e.org/a>",
    "<urn:x:y>",
    "<http://e.org:80/é?q=%20#f>",
    "<http://u@[::1]/>",
    "<a:/b>",
    "<h://e>",
    "<a:>",
]
NODES = [*IRIS, "_:a", "_:1-b", "_:a.b"]
OBJECTS = [
    *NODES,
    *('""', '"a b ."', r'"\"\\\n\t"', r'"\u00e9\u0001"', '"x <urn:g>"', '"x _:g"@en', '"😀"@en-GB', '"x"@ar--rtl'),
    *(f'"01"^^<{XSD}int>', f'"s"^^<{XSD}string>', f'"s"^^<{RDF}langString>', '<<( _:a <urn:p> "x y" )>>'),
]
NOISE = [*" \t<>\"\\#%@^_:./?[]{}|-`'09aZ\x00\x0b\x7f\x85\xa0\u2028\ufeff\ufffe\ue000\U0001f600", "//", " .", "%4"]


def random_line(rng, graphs):
    terms = [rng.choice(NODES), rng.choice(IRIS), rng.choice(OBJECTS)]
    line = " ".join([*terms, *([rng.choice(NODES)] if rng.random() < (0.5 if graphs else 0.05) else []), "."])
    for _ in range(rng.choice([0, 1, 1, 1, 2])):
        at = rng.randrange(len(line) + 1)
        line = line[:at] + rng.choice([*NOISE, ""]) + line[at + rng.randrange(2) :]
    return rng.choice(["", "# note"]) if rng.random() < 0.02 else line


@pytest.mark.parametrize("graphs", [False, True])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_terms_and_errors_are_pyoxigraphs(graphs, ending, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK_BYTES", 4099)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 50_000)
    rng = random.Random(ending + str(graphs))
    text = ["# first", *(random_line(rng, graphs) for _ in range(12_000))]
    expected, bad = [], []
    for number, line in enumerate(text, 1):
        try:
            quads = list(ox.parse(line + "\n", ox.RdfFormat.N_QUADS if graphs else ox.RdfFormat.N_TRIPLES))
            expected += [tuple(map(unparse, quad)) for quad in quads]
        except SyntaxError:
            bad.append(number)
    document = Document(Source.of_data(ending.join(text)), "urn:base", skip_bad=True)
    found = [row for frame in lines.read_lines(document, graphs=graphs) for row in frame.rows()]
    assert min(len(expected), len(bad)) > 2000
    assert [problem.line for problem in document.problems] == bad
    assert sorted(found) == sorted(expected)


def test_a_line_in_another_encoding_is_named():
    data = b'<urn:a> <urn:p> "ok" .\n<urn:a> <urn:p> "caf\xe9" .\n'
    with pytest.raises(ParseError, match=r"line 2: .*UTF-8"):
        read(data=data, format="nt").frame()
    assert read(data=data, format="nt", skip_bad=True).frame()["o"].to_list() == ['"ok"']
