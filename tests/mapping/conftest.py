import pytest

from kg import KnowledgeGraph

PREFIXES = """
@prefix rr: <http://www.w3.org/ns/r2rml#> . @prefix rml: <http://w3id.org/rml/> .
@prefix old: <http://semweb.mmlab.be/ns/rml#> . @prefix ql: <http://semweb.mmlab.be/ns/ql#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix : <http://example.org/> .
"""


@pytest.fixture
def prefixes():
    return PREFIXES


@pytest.fixture
def facts():
    """A graph's quads as short lines, with example.org and XML Schema left out of the IRIs."""

    def lines(knowledge):
        rows = knowledge.snapshot().decode(knowledge.snapshot().quads()).rows()
        text = (" ".join(row).strip().replace("http://example.org/", "") for row in rows)
        short = (line.replace("<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>", "a") for line in text)
        return {line.replace("http://www.w3.org/2001/XMLSchema#", "") for line in short}

    return lines


@pytest.fixture
def mapped(facts):
    """The facts that some sources give, by a mapping or else a draft. Text stands for a file's bytes."""

    def run(sources, mapping=None, into=None, **options):
        knowledge = into or KnowledgeGraph()
        if isinstance(sources, dict):
            sources = {name: one.encode() if isinstance(one, str) else one for name, one in sources.items()}
        before = facts(knowledge)
        knowledge.map(sources, mapping_text=mapping and PREFIXES + mapping, base="http://example.org/", **options)
        return facts(knowledge) - before

    return run
