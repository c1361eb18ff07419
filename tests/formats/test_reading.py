"""Files as people have them, and files that are wrong."""

import bz2
import gzip
import json
import lzma
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kg.errors import InputError, NotAllowedError, TooLargeError
from kg.settings import Settings
from kg.store.formats import ParseError, read, sources

RDF_XML = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e.org/">\n{}\n</rdf:RDF>\n'
SAMPLES = {
    "nt": '<http://e.org/a> <http://e.org/p> "café" .\n',
    "ttl": '# note\n@prefix : <http://e.org/> .\n:a :p "café" .\n',
    "trig": 'PREFIX : <http://e.org/>\n{ :a :p "café" }\n',
    "rdf": RDF_XML.format('<rdf:Description rdf:about="http://e.org/a"><e:p>café</e:p></rdf:Description>'),
    "jsonld": '{\n"@id": "http://e.org/a", "http://e.org/p": "café"}\n',
    "ofn": 'Prefix(:=<http://e.org/>)\nOntology(<urn:o>\nAnnotationAssertion(:p :a "café"))\n',
    "obo": 'format-version: 1.4\n\n[Term]\nid: http://e.org/a\nproperty_value: http://e.org/p "café" xsd:string\n',
    "owx": """<?xml version="1.0"?>\n<!-- <rdf:RDF> --><Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="http://e.org/">
        <AnnotationAssertion><AnnotationProperty IRI="p"/><IRI>a</IRI><Literal>café</Literal>
        </AnnotationAssertion></Ontology>""",
}
QUAD = ("<http://e.org/a>", "<http://e.org/p>", '"café"', "")
WAYS = {
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "gzip": gzip.compress,
    "gzip members": lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:]),
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zstd": sources.zstd.compress,
}


def rows(*given, **options):
    return read(*given, **options).frame().rows()


@pytest.mark.parametrize("format", SAMPLES)
def test_every_way_of_saving_gives_the_same_triples(format, tmp_path):
    clean = rows(data=SAMPLES[format], format=format)
    assert QUAD in clean
    for name in (f"x.{format}", "x.owl", "x.n3", "x"):
        for way in WAYS.values() if name == "x.owl" else [bytes]:
            (tmp_path / name).write_bytes(way(SAMPLES[format].encode()))
            found = rows(tmp_path / name)
            assert QUAD in found
            assert len(found) == len(clean)


@pytest.mark.parametrize("way", ["gzip", "bz2", "xz", "zstd"])
def test_a_cut_off_archive_is_an_error(way):
    data = "".join(f'<urn:a> <urn:p> "{number}" .\n' for number in range(20_000)).encode()
    for format in ("nt", "ttl"):
        with pytest.raises(InputError, match="Cannot read"):
            rows(data=WAYS[way](data)[:-12], format=format, skip_bad=True)


@pytest.mark.parametrize("format", ["nt", "ttl", "jsonld"])
def test_the_decompression_limit(format, monkeypatch):
    monkeypatch.setattr(sources, "FREE_EXPANSION_BYTES", 1 << 20)
    with pytest.raises(TooLargeError, match="decompression limit"):
        rows(data=bz2.compress(b"\n" * (3 << 20)), format=format)


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "windows-1252", "UTF-16"])
def test_xml_in_its_declared_encoding(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>\n' + SAMPLES["rdf"]
    assert rows(data=text.encode(encoding)) == rows(data=text) == [QUAD]


def test_xml_entities_are_internal_and_bounded(tmp_path):
    body = RDF_XML.format('<rdf:Description rdf:about="http://e.org/a"><e:p>&x;</e:p></rdf:Description>')
    assert rows(data=f"<!DOCTYPE rdf:RDF [<!ENTITY y 'é'><!ENTITY x 'caf&y;'>]>{body}") == [QUAD]
    (secret := tmp_path / "secret").write_text("hidden")
    with pytest.raises(ParseError, match="external entities"):
        rows(data=f'<!DOCTYPE rdf:RDF [<!ENTITY x SYSTEM "{secret.as_uri()}">]>{body}')
    laughs = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    with pytest.raises(TooLargeError):
        rows(data=f'<!DOCTYPE rdf:RDF [<!ENTITY e0 "ha">{laughs}<!ENTITY x "&e10;">]>{body}')


def test_xml_read_in_pieces_keeps_its_base_language_and_blank_nodes(monkeypatch, canonical):
    body = "\n".join(f'<e:T rdf:about="n{n}"><e:p rdf:nodeID="b{n % 3}"/><e:q>{n}</e:q></e:T>' for n in range(50))
    text = RDF_XML.format(body).replace("<rdf:RDF", '<rdf:RDF xml:base="http://b.org/" xml:lang="es"')
    whole = read(data=text).frame()
    monkeypatch.setattr(sources, "CHUNK_BYTES", 301)
    assert canonical(read(data=text).frame()) == canonical(whole)
    assert ("<http://b.org/n49>", "<http://e.org/q>", '"49"@es', "") in whole.rows()


def test_relative_iris_never_show_the_folder(tmp_path):
    (path := tmp_path / "my data.ttl.gz").write_bytes(gzip.compress(b"<#a> <p> <> ."))
    root = sources.DEFAULT_BASE
    assert rows(path) == [(f"<{root}my%20data.ttl#a>", f"<{root}p>", f"<{root}my%20data.ttl>", "")]
    assert rows(path, base="http://b.org/x")[0][:2] == ("<http://b.org/x#a>", "<http://b.org/p>")


def test_blank_nodes_belong_to_their_document():
    text = '_:a <urn:p> [ <urn:q> <<( _:a <urn:p> "_:a" )>> ] . _:a { _:a <urn:p> ( 1 ) }'
    first = rows(data=text)
    assert first == rows(data=text)
    node = first[-1][3]
    assert f'<<( {node} <urn:p> "_:a" )>>' in [row[2] for row in first]
    assert {row[0] for row in first}.isdisjoint(row[0] for row in rows(data=text + "\n"))


def test_a_folder_gives_its_rdf_files(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / ".git").mkdir()
    files = {"sub/a.TTL": SAMPLES["ttl"], "b.xml": SAMPLES["rdf"], "catalog.xml": "<catalog/>", "README.md": "x"}
    for name, text in {**files, "package.json": "{}", ".git/c.ttl": "junk"}.items():
        (tmp_path / name).write_text(text)
    assert rows(tmp_path) == [QUAD, QUAD]


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("ttl", "@prefix : <urn:> .\n:a :b x:c .", "line 2: The prefix x: has not been declared"),
        ("rdf", RDF_XML.format('<e:T>\n<e:p rdf:resource="a b"/></e:T>'), "line 3: .*'a b'"),
        ("rdf", RDF_XML.format("\n" * 70_000 + '<e:T>\n<e:p rdf:resource="a b"/></e:T>'), "line 7000[34]: "),
        ("rdf", SAMPLES["rdf"].replace("</rdf:RDF>", ""), "line [34]: Premature end"),
        ("rdf", "<html><body/></html>", "not RDF"),
        ("jsonld", '{\n"a": }', "line 2: not valid JSON"),
        ("jsonld", '{"name": "Ada"}', r"yields no triples.*name"),
        ("jsonld", '[1, "a"]', "yields no triples"),
        ("jsonld", '{"@id": "urn:a",\n"urn:p": [1, {"@id": "http://a b"}]}', "line 2: 'http://a b' is not a valid IRI"),
        ("jsonld", '{"@id": "urn:a", "x": 1, "urn:p": [1, {"@id": "http://a b"}]}', "not a valid IRI"),
        ("ofn", "Ontology(\nSubClassOf(<urn:a>))", "line 2: SubClassOf"),
        ("ofn", "Ontology(\nSubClassOf(<urn:a> <urn:b>)", "never closed"),
        ("obo", "[Term]\nid: X:1\ndef: no quotes", "line 3: expected"),
        ("obo", "[Term]\nname: nameless", "line 2: this stanza has no id"),
        ("obo", "[Term]\nid: X:1\n\nid: X:2", "line 4: a stanza has one id"),
    ],
    ids=lambda value: value[:30],
)
def test_an_error_names_the_line_and_cause(format, text, message):
    with pytest.raises(ParseError, match=message):
        rows(data=text, format=format)


@pytest.mark.parametrize(
    ("bad", "kept"),
    [
        (':x :p "John "Johnny" Doe" .', []),
        (':x :p "never closed. :y :p :z .', []),
        (":x :p 1\n:y :p 2 ; :q 3 .", []),
        (":x :p [ :q 1 ; :r ] .", []),
        (':x :p <a b>, "kept" ; un:known 1 ; :q "2"^^un:known .', ['"kept"']),
        (':g { :x :p 1 2 . :x :p "kept" }', ['"kept"']),
    ],
)
def test_skipping_turtle_keeps_what_is_sound_and_invents_nothing(bad, kept):
    reading = read(data=f'PREFIX : <urn:>\n:a :p "before" .\n{bad}\n:a :p "after" .', skip_bad=True)
    assert reading.frame()["o"].to_list() == ['"before"', *kept, '"after"']
    assert {problem.line for problem in reading.problems} in ({3}, {4})


def test_skipping_xml_drops_only_the_faulty_property():
    body = '<e:T rdf:about="a b"><e:p>1</e:p></e:T>\n<e:T rdf:about="urn:a"><e:p rdf:resource="a b"/><e:p>2</e:p></e:T>'
    reading = read(data=RDF_XML.format(body), skip_bad=True)
    assert reading.frame().select("s", "o").rows() == [("<urn:a>", "<http://e.org/T>"), ("<urn:a>", '"2"')]
    assert [problem.line for problem in reading.problems] == [2, 3]


@pytest.mark.parametrize(
    ("format", "start", "opening", "middle", "closing", "end"),
    [
        ("nt", "<a:s> <a:p> ", "<<( <a:s> <a:p> ", "<a:o>", " )>>", " ."),
        ("ttl", "<a:s> <a:p> ", "<<( <a:s> <a:p> ", "<a:o>", " )>> # c\n", " ."),
        ("jsonld", "", '{"a:p":', "1", "}", ""),
        ("jsonld", '{"@context":', "[", "", "]", "}"),
        ("rdf", RDF_XML.partition("{}")[0], "<e:T><e:p>", "", "</e:p></e:T>", "</rdf:RDF>"),
        ("ofn", "Ontology(SubClassOf(<a:a> ", "ObjectComplementOf(", "<a:b>", ")", "))"),
        ("owx", '<Ontology xmlns="http://www.w3.org/2002/07/owl#">', "<A>", "", "</A>", "</Ontology>"),
    ],
)
def test_deep_nesting_is_refused(format, start, opening, middle, closing, end):
    for depth in (1100, 50_000):
        with pytest.raises(TooLargeError, match=r"nest"):
            rows(data=start + opening * depth + middle + closing * depth + end, format=format)


def test_deep_brackets_in_turtle_need_no_limit():
    assert len(rows(data="<a:s> <a:p> " + "[ <a:p> " * 50_000 + "1" + " ]" * 50_000 + " .")) == 50_001


def test_dropped_json_keys_are_reported():
    context = {"p": "http://e.org/p", "ignored": None}
    reading = read(data=json.dumps({"@context": context, "@id": "http://e.org/a", "p": "café", "age": 3, "ignored": 1}))
    assert reading.frame().rows() == [QUAD]
    assert [problem.cause.rpartition(": ")[2] for problem in reading.problems] == ["age"]


CONTEXT = json.dumps({"@context": {"p": "http://e.org/p"}})


def needing(context):
    return json.dumps({"@context": context, "@id": "http://e.org/a", "p": "café"})


def test_only_a_file_may_use_a_local_context(tmp_path):
    (context := tmp_path / "context.jsonld").write_text(CONTEXT)
    for reference in ("context.jsonld", ["context.jsonld"], {"@import": "context.jsonld"}, context.as_uri()):
        (path := tmp_path / "a.jsonld").write_text(needing(reference))
        assert rows(path) == [QUAD]
        with pytest.raises(NotAllowedError):
            rows(data=needing(reference))
    context.write_text(json.dumps({"@context": "context.jsonld"}))
    with pytest.raises(ParseError, match="includes itself"):
        rows(path)


@pytest.fixture
def host(tmp_path):
    """A server of contexts, and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(302 if self.path == "/away" else 200)
            self.send_header("Location", f"http://localhost:{self.server.server_port}/elsewhere")
            self.end_headers()
            local = json.dumps({"@context": (tmp_path / "own.jsonld").as_uri()})
            self.wfile.write((local if self.path == "/local" else CONTEXT).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_contexts_come_from_allowed_hosts_only(host, tmp_path):
    url, asked = host
    allowed = Settings(allow_hosts=("127.0.0.1",))
    (tmp_path / "own.jsonld").write_text(CONTEXT)
    (path := tmp_path / "a.jsonld").write_text(needing(f"{url}/context"))
    with pytest.raises(NotAllowedError, match="not an allowed host"):
        rows(path)
    assert asked == []
    assert rows(path, settings=allowed) == [QUAD]
    for name in ("away", "local"):
        path.write_text(needing(f"{url}/{name}"))
        with pytest.raises(NotAllowedError):
            rows(path, settings=allowed)
    path.write_text(needing(f"{url}/own.jsonld"))
    assert rows(path) == [QUAD]  # from the copy beside the file
    assert asked == ["/context", "/away", "/local"]


@pytest.mark.parametrize(
    "text",
    [
        b'<a:a> <a:p> "caf\xe9" .\n<a:a> <a:p> "kept" .',
        b'<a:g> { <a:a> <a:p> "kept" .\n',
        b'<a:g> { <a:a> <a:p> "kept" .\n<a:a> <a:p',
        b'@prefix x: <a:>\n\nx:a x:p "kept" .',
        b'@base <http://a b/> .\n<a> <p> 1 .\n<a:a> <a:p> "kept" .',
        b'@prefix x: <http://a b/> .\nx:a x:p 1 .\n<a:a> <a:p> "kept" .',
    ],
)
def test_skipping_past_faults_that_reach_beyond_a_statement(text):
    reading = read(data=text, skip_bad=True)
    assert reading.frame()["o"].to_list() == ['"kept"']
    assert reading.problems


def test_an_empty_xml_language_undoes_the_inherited_one():
    body = '<rdf:Description rdf:about="urn:a" e:p="a"><e:p xml:lang="">b</e:p><e:p>c</e:p></rdf:Description>'
    text = RDF_XML.format(body).replace("<rdf:RDF", '<rdf:RDF xml:lang="es"')
    assert sorted(row[2] for row in rows(data=text)) == ['"a"@es', '"b"', '"c"@es']


def test_a_repeated_json_key_is_reported():
    reading = read(data='{"@id": "urn:a", "urn:p": "first", "urn:p": "last"}')
    assert reading.frame()["o"].to_list() == ['"last"']
    assert "'urn:p' twice" in reading.problems[0].cause


def test_obo_as_people_type_it():
    typed = '[Term]\n\nid:X:1! me\n name:  Hi!\nsynonym: "s" exact\nis_a: X:2!parent\n'
    clean = '[Term]\nid: X:1\nname: Hi\\!\nsynonym: "s" EXACT []\nis_a: X:2\n'
    assert rows(data=typed) == rows(data=clean)


def test_rdf_attributes_without_a_namespace():
    assert rows(data=SAMPLES["rdf"].replace("rdf:about", "about")) == [QUAD]
