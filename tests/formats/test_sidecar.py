"""A large document is parsed in another process. The oracle is the reading of the same document in this one."""

import json
import random

import pytest

from kg.errors import KgError
from kg.store.formats import jsonld, read, sidecar, sources

RDF = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="http://e.org/">\n{}\n</rdf:RDF>'
PARTS = {
    "ttl": (
        [':a :p "x", 1.50, [ :q ( 1 2 ) ] .', '<rel> :p """two\nlines"""@en-GB .', "_:b :p <<( :a :p _:b )>> ."],
        [":a :p x:y .", ':a :p "open .'],
    ),
    "trig": ([':g { :a :p "x y" }', "_:g { :a :p [] }", ":a :p :b ."], [":g { :a }"]),
    "rdf": (
        ['<e:T rdf:about="rel"><e:p xml:lang="en-GB">a\nb</e:p></e:T>', '<e:T><e:p rdf:nodeID="n"/></e:T>'],
        ['<e:T><e:p rdf:resource="a b"/><e:p>1</e:p></e:T>', "<e:T></e:U>", '<e:T about="old"/>'],
    ),
    "jsonld": (
        [
            {"@id": "rel", "p": [1.5, "tab\t", {"@value": "x", "@language": "zh-Hant-TW"}, {"p": {"@id": "_:n"}}]},
            {"@id": "urn:g", "@graph": [{"@id": "_:n", "e:q": {"@list": [1, "é"]}}]},
            {"@context": {"z": "urn:z"}, "z": True},
        ],
        [
            {"@id": "urn:a", "unknown": 1, "p": 2},
            {"p": {"@id": "http://a b"}},
            {"p": {"@value": "x", "@language": "not a tag"}},
            {"@id": 1},
        ],
    ),
}


def document(format, parts):
    if format == "jsonld":
        return json.dumps({"@context": {"e": "http://e.org/", "p": "e:p"}, "@graph": parts}, indent=1)
    return RDF.format("\n".join(parts)) if format == "rdf" else "\n".join(["@prefix : <http://e.org/> .", *parts])


def outcome(text, format, skip_bad):
    reading = read(data=text, format=format, skip_bad=skip_bad)
    try:
        return reading.frame().rows(), reading.prefixes, reading.problems
    except KgError as error:
        return str(error)


@pytest.mark.parametrize("format", PARTS)
def test_another_process_reads_the_same(format, monkeypatch):
    sound, faulty = PARTS[format]
    monkeypatch.setattr(sources, "CHUNK_BYTES", 300)
    monkeypatch.setattr(jsonld, "_BATCH_NODES", 7)
    rng = random.Random(1)
    for fault, skip_bad in [(None, False), *((fault, skip) for fault in faulty for skip in (False, True))]:
        parts = rng.choices(sound, k=40 if fault else 300)
        if fault:
            parts.insert(rng.randrange(20, 40), fault)
        text = document(format, parts)
        monkeypatch.setattr(sidecar, "WORTH_A_PROCESS", len(text) * 4)
        expected = outcome(text, format, skip_bad)
        assert fault or len(expected[0]) >= 300
        monkeypatch.setattr(sidecar, "WORTH_A_PROCESS", 0)
        assert outcome(text, format, skip_bad) == expected, fault
