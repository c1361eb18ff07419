"""The official client calls every tool, over standard input and over HTTP."""

import asyncio
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from kg import KnowledgeGraph

DATA = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
:Band rdfs:subClassOf :Artist . :Q1 a :Band ; rdfs:label "The Beatles" ; :member :Q2 .
:Q2 a :Person ; rdfs:label "John Lennon" .
"""
INSERT = "INSERT DATA { :a :b :c }"
SHAPES = ":S sh:targetClass :Person ; sh:property [ sh:path :born ; sh:minCount 1 ] ."
SLOW = "SELECT (COUNT(*) AS ?n) { " + " ".join(f"?s{at} ?p{at} ?o{at} ." for at in range(16)) + " FILTER(RAND() < 2) }"
CALLS = {
    "profile": ({}, ":Band :member :Person 1"),
    "search": ({"words": "lennon"}, ":Q2 (John Lennon)"),
    "describe": ({"iri": ":Q2"}, "is :member of: :Q1 (The Beatles)"),
    "query": ({"query": "SELECT ?who { ?band :member ?who }"}, "?who\n:Q2 (John Lennon)\n1 row"),
    "named_query": ({"name": "members", "params": {"band": ":Q1"}}, "John Lennon"),
    "members": ({"band": ":Q1"}, "John Lennon"),
    "validate": ({"shapes": SHAPES}, "John Lennon"),
    "why": ({"subject": ":Q1", "predicate": "a", "object": ":Artist"}, "cax-sco"),
    "link": ({"text": "We saw John Lennon."}, '7-18 "John Lennon": :Q2'),
}


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.ttl").write_text(DATA)
    Path("queries").mkdir()
    Path("queries/members.rq").write_text(
        "# Who is in a band.\n# param: band - the band\nSELECT ?who { ?band :member ?who }"
    )
    with KnowledgeGraph(".kg") as knowledge:
        knowledge.load("data.ttl")
        yield knowledge


def command(*arguments):
    kept = {name: value for name, value in os.environ.items() if name == "PYTHONPATH"}
    return StdioServerParameters(command=sys.executable, args=["-m", "kg", "mcp", *arguments], env=kept)


@contextmanager
def serving(*arguments, **environment):
    line = [sys.executable, "-m", "kg", "serve", "--port", "0", *arguments]
    variables = os.environ | {"KG_TOKEN": "secret"} | environment
    with subprocess.Popen(line, env=variables, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr if "http://" in line).split()[-1] + "mcp"
        finally:
            server.terminate()


def with_token(url):
    return streamable_http_client(
        url, http_client=httpx2.AsyncClient(headers={"Authorization": "Bearer secret"}, timeout=60)
    )


def session(server, *calls, **options):
    """The names of the tools, and each call's text, which starts with `error: ` where it failed."""

    async def run():
        async with Client(server, **options) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            results = [await client.call_tool(*call) for call in calls]
        return names, ["error: " * result.is_error + result.content[0].text for result in results]

    return asyncio.run(run())


def check_every_tool(server, **options):
    writes = [("update", {"update": INSERT}), ("query", {"query": INSERT})]
    names, texts = session(server, *writes, *((name, arguments) for name, (arguments, _) in CALLS.items()), **options)
    assert names == set(CALLS)
    assert [text.startswith("error: ") and "read-only" in text for text in texts[:2]] == [True, True]
    for text, (_, expected) in zip(texts[2:], CALLS.values(), strict=True):
        assert expected in text
        assert not text.startswith("error: ")


def test_every_tool_over_standard_input(store):
    check_every_tool(command())
    assert store.store.revision == 1


def test_every_tool_over_http_where_even_the_token_cannot_write(store):
    with serving("--reads", "token") as url:
        assert httpx2.post(url, json={}).status_code == 401
        check_every_tool(with_token(url))
        assert session(with_token(url), ("profile", {}), mode="legacy")[1][0].startswith("6 triples")
    assert store.store.revision == 1


def test_files_are_served_and_a_slow_query_is_stopped(store):
    server = command("--data", "data.ttl", "--timeout", "2")
    _, texts = session(server, ("query", {"query": SLOW}), ("query", {"query": "ASK { :Q1 a :Band }"}), mode="legacy")
    assert texts[0].startswith("error: stopped at the time limit of 2 s")
    assert texts[1] == "true"


def test_the_operator_may_allow_writes_over_standard_input(store):
    names, texts = session(command("--allow-writes"), ("update", {"update": INSERT}))
    assert "update" in names
    assert texts == ["Revision 2: 1 added, 0 removed."]


def test_allowed_writes_over_http_still_need_the_token(store):
    with serving(KG_MCP_WRITES="true") as url:
        names, texts = session(url, ("update", {"update": INSERT}))
        assert "update" not in names
        assert "token" in texts[0]
        assert store.store.revision == 1
        session(with_token(url), ("update", {"update": INSERT}))
    assert store.query("ASK { :a :b :c }")
