"""Mapping as a write: from the command line and over HTTP, with history and the guard."""

import sqlite3
from pathlib import Path

import pytest

from kg import KnowledgeGraph

MAPPING = """:M rml:logicalSource [ rml:source "t.csv" ] ; rml:subjectMap [ rml:template "urn:p:{id}" %s ] ;
    rml:predicateObjectMap [ rml:predicate :v ; rml:objectMap [ rml:reference "x" ] ] ."""


def test_a_saved_draft_gives_the_same_triples_and_is_never_overwritten(cli):
    Path("t.csv").write_text("id,x\n1,a\n")
    assert cli("map", "t.csv", "--draft", "d.ttl", "--json").rows[0]["added"] == 3
    assert "nothing changed" in cli("map", "t.csv", "--mapping", "d.ttl").stderr
    assert "nothing changed" in cli("map", "--mapping", "d.ttl").stderr
    edited = Path("d.ttl").read_text().replace("my:x", "my:y")
    Path("d.ttl").write_text(edited)
    assert cli("map", "t.csv", "--draft", "d.ttl").exit_code == 2
    assert Path("d.ttl").read_text() == edited


def test_replacing_is_one_revision_of_the_differences(cli):
    Path("t.csv").write_text("id,x\n1,a\n2,b\n3,c\n")
    cli("map", "t.csv", "--graph", "urn:t")
    cli("update", "INSERT DATA { <urn:a> <urn:b> 1 }")
    Path("t.csv").write_text("id,x\n2,B\n1,a\n")
    assert "needs --graph" in cli("map", "t.csv", "--replace").stderr
    assert "dry run: 1 added, 4 removed" in cli("map", "t.csv", "--graph", "urn:t", "--replace", "--dry-run").stderr
    cli("map", "t.csv", "--graph", "urn:t", "--replace")
    log = [(row["message"], row["added"], row["removed"]) for row in cli("log", "--json").rows]
    assert sorted(log) == [("SPARQL update", 1, 0), ("map t.csv", 1, 4), ("map t.csv", 9, 0)]


def test_replacing_follows_the_graphs_that_a_mapping_names(prefixes, facts):
    knowledge, mapping = KnowledgeGraph(), prefixes + MAPPING % '; rml:graphMap [ rml:template "urn:g:{x}" ]'
    knowledge.map({"other.csv": b"id,x\n9,z\n"}, mapping_text=mapping)
    knowledge.map({"t.csv": b"id,x\n1,a\n2,b\n"}, mapping_text=mapping)
    knowledge.map({"t.csv": b"id,x\n3,a\n"}, mapping_text=mapping, replace=True)
    assert facts(knowledge) == {'<urn:p:9> <v> "z" <urn:g:z>', '<urn:p:3> <v> "a" <urn:g:a>'}


def test_the_guard_rejects_a_mapping_whole(cli, prefixes):
    Path("t.csv").write_text("id,x\n1,a\n1,b\n")
    Path("m.ttl").write_text(prefixes + MAPPING % "")
    Path("s.ttl").write_text(
        f"{prefixes} @prefix sh: <http://www.w3.org/ns/shacl#> ."
        "[] sh:targetSubjectsOf :v ; sh:path :v ; sh:maxCount 1 ."
    )
    assert cli("guard", "on", "--shapes", "s.ttl").exit_code == 0
    assert cli("map", "t.csv", "--mapping", "m.ttl", "--dry-run").exit_code == 1
    assert cli("map", "t.csv", "--mapping", "m.ttl").exit_code == 1
    assert cli("export", "--format", "nt").stdout.count("urn:p:1") == 0


def test_sources_by_folder_pipe_and_another_name(cli, prefixes):
    Path("in").mkdir()
    Path("in/t.csv").write_text("id,x\n1,a\n")
    Path("m.ttl").write_text(prefixes + MAPPING % "")
    Path("march.csv").write_text("id,x\n2,NA\n3,c\n")
    assert cli("map", "in", "--mapping", "m.ttl").exit_code == 0
    assert cli("map", "march.csv", "--mapping", "m.ttl", "--null", "NA").exit_code == 0
    assert cli("map", "-", "--mapping", "m.ttl", input='{"id": 4, "x": "d"}\n{"id": 5}\n').exit_code == 0
    assert cli("query", "SELECT ?x { ?s ?p ?x } ORDER BY ?x", "--format", "csv").stdout.split() == ["x", "a", "c", "d"]
    assert "does not read march.csv" in cli("map", "in/t.csv", "march.csv", "--mapping", "m.ttl").stderr


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b'[{"a": 1},\n}', "line 2"),
        ("a.jsonl", b'{"a": 1}\n\n{"a": }', "line 3"),
        ("a.json", b"[" * 100_000, "JSON"),
        ("a.parquet", b"PAR1 no", "Parquet"),
        ("a.db", b"SQLite format 3\0" + b"x" * 200, "database"),
        ("a.xlsx", b"PK\3\4 no", "workbook"),
        ("a.xml", b"<a/>", "XML is not supported"),
        ("a.csv", b"", "empty"),
        ("a.jsonl", b"", "empty"),
        ("missing.csv", None, "no file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_leaves_nothing_behind(cli, name, content, message):
    if content is not None:
        Path(name).write_bytes(content)
    done = cli("map", name)
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr
    assert not Path(".kg").exists()


def test_the_route_reads_only_what_it_is_sent(client, tmp_path, prefixes, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("private.csv").write_text("id,x\n1,secret\n")
    with sqlite3.connect("private.db") as database:
        database.executescript("create table t (id, x); insert into t values (1, 'secret')")
    with sqlite3.connect("sent.db") as database:
        database.executescript("pragma journal_mode=wal; create table t (id, x); insert into t values (2, 'sent')")
    database.close()
    http, table = client(knowledge := KnowledgeGraph("store")), ("t.csv", b"id,x\n1,a\n")

    def send(mapping, upload=table):
        return http.post("/api/map", files={"file": upload, "mapping": prefixes + mapping})

    assert http.post("/api/map", content=table[1], headers={"Authorization": ""}).status_code == 401
    drafted = http.post("/api/map", content=table[1], params={"name": "t.csv", "dry_run": True}).json()
    assert (drafted["added"], drafted["revision"], "rml:template" in drafted["draft"]) == (3, 0, True)
    assert send(MAPPING % "").json()["added"] == 1
    second = (MAPPING % "").replace(":M", ":N")
    for name in ("private.csv", str(tmp_path / "private.csv"), "sqlite:///private.db"):
        assert send(MAPPING % "" + second.replace("t.csv", name)).status_code in (403, 404)
    assert http.post("/api/map", files={"mapping": "x"}, data={"file": "private.csv"}).status_code == 400
    sent = ("sent.db", Path("sent.db").read_bytes())
    for query, status in (("attach 'private.db' as p", 400), ("vacuum into 'copy.db'", 400), ("select * from t", 200)):
        assert send(second.replace('rml:source "t.csv"', f'rr:sqlQuery "{query}"'), sent).status_code == status
    assert sorted(knowledge.query("SELECT ?x { ?s ?p ?x }")["x"]) == ["a", "sent"]
    assert not Path("copy.db").exists()
