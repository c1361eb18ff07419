"""What `kg serve --demo` hosts, and where it keeps it."""

from pathlib import Path

import pytest

from kg import KnowledgeGraph
from kg.resources import DOMAINS


@pytest.fixture
def demo(cli, monkeypatch):
    """Runs the command up to the point where it would listen."""
    monkeypatch.setattr(KnowledgeGraph, "serve", lambda *_, **__: None)
    return lambda *before: cli(*before, "serve", "--demo").exit_code


def test_the_demo_conforms_and_answers_every_domain_query(demo):
    assert demo() == 0
    knowledge = KnowledgeGraph(".kg-demo", create=False)
    assert knowledge.validate().conforms
    names = [query.name for query in knowledge.queries() if query.name.startswith(DOMAINS)]
    assert {name.partition("/")[0] for name in names} == set(DOMAINS)
    assert [name for name in names if not knowledge.query(name)] == []


def test_the_demo_keeps_edits_until_the_shipped_files_change(demo):
    assert demo("--store", "mine") == 0
    assert not Path(".kg-demo").exists()
    knowledge = KnowledgeGraph("mine", create=False)
    whole = len(knowledge)
    removed = knowledge.update("DROP GRAPH <https://w3id.org/ontoloom/weather/samples>").removed
    demo("--store", "mine")
    assert len(knowledge) == whole - removed < whole
    knowledge.store.set_state("demo", "an earlier edition")
    demo("--store", "mine")
    assert len(knowledge) == whole
