"""Seeded random shapes and graphs, and results in a form that can be compared with pySHACL's."""

import random
from collections import Counter

import pyshacl
import rdflib

from kg.store import terms
from kg.store.formats.objects import to_rdflib
from kg.store.terms import SH, is_blank, lexical

HEADER = """@prefix : <http://example.org/> . @prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
"""
NODES = [f":n{number}" for number in range(7)]
CLASSES = [":A", ":B", ":C"]
LINKS = [":p", ":q", ":r"]
NUMBERS = ["1", "2", "2.5", '"2"^^xsd:int', "3.0e0"]
LITERALS = [*NUMBERS, '"ab"', '"abc"@en', '"b"@en', '"c"@en-gb', '"ab"@de', '"x"^^xsd:integer']
QUERIES = [
    "SELECT $this ?value { $this :p ?value . FILTER NOT EXISTS { ?value :q ?other } }",
    "SELECT DISTINCT $this ?value { $this :q ?shared . ?value :q ?shared . FILTER (?value != $this) }",
    "SELECT DISTINCT $this { OPTIONAL { $this :r ?x . ?x a :A } FILTER (!BOUND(?x)) }",
    "SELECT $this { $this :p ?x } GROUP BY $this HAVING (COUNT(?x) > 1)",
    "SELECT DISTINCT $this ?value { { $this :p/:r+ ?value } UNION { ?value :q $this } ?value a :B }",
    "SELECT DISTINCT $this { $this :r ?x . FILTER EXISTS { :n0 :p ?anything } }",
    "SELECT DISTINCT $this ?value { $this ?any ?value . FILTER NOT EXISTS { ?value a/rdfs:subClassOf* :A } }",
]


class Generator(random.Random):
    def triple(self):
        kind = self.random()
        if kind < 0.25:
            return f"{self.choice(NODES)} a {self.choice(CLASSES)} ."
        if kind < 0.3:
            return f"{self.choice(CLASSES)} rdfs:subClassOf {self.choice(CLASSES)} ."
        if kind < 0.45:
            return f"{self.choice(NODES)} {self.choice([':low', ':high'])} {self.choice(NUMBERS)} ."
        return f"{self.choice(NODES)} {self.choice(LINKS)} {self.choice(NODES * 3 + LITERALS)} ."

    def path(self, depth=2):
        kind = self.randrange(12) if depth else 0
        if kind < 6:
            return self.choice(LINKS)
        if kind == 6:
            return f"[ sh:inversePath {self.choice(LINKS)} ]"
        if kind < 9:
            both = f"( {self.path(depth - 1)} {self.path(depth - 1)} )"
            return both if kind == 7 else f"[ sh:alternativePath {both} ]"
        return f"[ sh:{self.choice(['zeroOrMore', 'oneOrMore', 'zeroOrOne'])}Path {self.path(depth - 1)} ]"

    def shapes(self, count=6, recursive=False, sparql=False):
        """Node shapes :S0… and property shapes :P0…; unless recursive, each refers only to later ones."""
        lines = [HEADER]
        for number in range(count):
            others = range(count) if recursive else range(number + 1, count)
            targets = [
                f"sh:targetClass {self.choice(CLASSES)}",
                f"sh:targetNode {self.choice(NODES)}, :absent",
                f"sh:target{self.choice(['Subjects', 'Objects'])}Of {self.choice(LINKS)}",
            ]
            node = [*self.sample(targets, self.randrange(3)), f"sh:property :P{number}"]
            node += self.constraints(others, self.randrange(2), sparql, False)
            if self.random() < 0.15:
                lines.append(f":N{number} sh:path :low ; sh:lessThan{self.choice(['', 'OrEquals'])} :high .")
                lines.append(f":N{number} sh:{self.choice(['min', 'max'])}{self.choice(['In', 'Ex'])}clusive 2 .")
                node.append(f"sh:property :N{number}")
            lines.append(f":S{number} a sh:NodeShape ; {' ; '.join(node)} .")
            own = [f"sh:path {self.path()}", *self.constraints(others, self.randint(1, 2), sparql, True)]
            lines.append(f":P{number} a sh:PropertyShape ; {' ; '.join(own)} .")
        return "\n".join(lines)

    def constraints(self, others, count, sparql, on_property):
        options = [
            f"sh:class {self.choice(CLASSES)}",
            f"sh:datatype {self.choice(['xsd:integer', 'xsd:string', 'rdf:langString', 'xsd:int'])}",
            f"sh:nodeKind sh:{self.choice(['IRI', 'Literal', 'BlankNodeOrIRI'])}",
            f"sh:{self.choice(['min', 'max'])}Length {self.randrange(4)}",
            f'sh:pattern "{self.choice(["^a", "[0-3]$", "b|n1"])}"',
            'sh:languageIn ( "en" )',
            f"sh:in ( {' '.join(self.sample(NODES + LITERALS[5:9], 6))} )",
            f"sh:hasValue {self.choice(NODES)}",
            f"sh:closed true ; sh:ignoredProperties ( rdf:type :low :high {self.choice(LINKS)} )",
            "sh:severity sh:Warning",
        ]
        if on_property:
            options += [f"sh:minCount {self.randrange(3)}", f"sh:maxCount {self.randrange(3)}", "sh:uniqueLang true"]
            options += [f"sh:{self.choice(['equals', 'disjoint'])} {self.choice(LINKS)}"]
        if sparql and not on_property:
            prefixes = "PREFIX : <http://example.org/> PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>"
            options += [f'sh:sparql [ sh:select "{prefixes} {query}" ]' for query in QUERIES * 3]
        if others:
            one, two = (f":S{self.choice(others)}" for _ in range(2))
            options += [f"sh:node {one}", f"sh:node {two}", f"sh:not {one}", f"sh:property :P{self.choice(others)}"]
            options += [f"sh:{word} ( {one} {two} )" for word in ("and", "or", "xone")]
            if on_property:
                bound = f"sh:qualified{self.choice(['Min', 'Max'])}Count {self.randrange(2)}"
                options += [f"sh:qualifiedValueShape {one} ; {bound}"] * 2
        return list(dict.fromkeys(self.sample(options, count)))


def _named(term):
    return "_" if term and is_blank(term) else term


def ours(report):
    return Counter(
        (result.focus, result.value, _named(result.path), result.shape, result.component, result.severity)
        for result in report
    )


def as_rdflib(snapshot):
    """The same triples, with the same blank node labels and the exact literals."""
    graph = rdflib.Graph()
    to_rdflib(snapshot.decode(snapshot.triples()), {}, graph)
    return graph


def theirs(data, shapes, **options):
    graph = pyshacl.validate(data, shacl_graph=shapes, inplace=True, **options)[1]

    def field(result, predicate):
        value = graph.value(result, rdflib.URIRef(lexical(predicate)))
        return None if value is None else terms.from_python(value)

    return Counter(
        (
            field(result, SH.focusNode),
            field(result, SH.value),
            _named(field(result, SH.resultPath)),
            field(result, SH.sourceShape),
            lexical(field(result, SH.sourceConstraintComponent)),
            lexical(field(result, SH.resultSeverity)),
        )
        for result in graph.objects(None, rdflib.SH.result)
    )
