"""Slips at the keyboard, damaged files, and a store that changes under its users."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kg import InputError, KnowledgeGraph, StoreError
from kg.explore.atlas import Atlas
from kg.sparql.indexes import Indexes

TRIPLE = '<urn:a> <urn:p> "one" .\n'


@pytest.fixture
def loaded(cli):
    assert cli("load", "-", input=TRIPLE).exit_code == 0
    return cli


@pytest.mark.parametrize(
    "command",
    [
        ["load", "-", "--graph", "", "--replace"],
        ["export", "--graph", ""],
        ["export", "-o", ".kg/journal.sqlite", "--format", "nq"],
        ["backup", "-"],
        ["backup", "."],
        ["update", 'INSERT DATA { <urn:a> <urn:p> "caf\udce9" }'],
    ],
)
def test_a_slip_is_refused_and_loses_nothing(loaded, command):
    assert loaded(*command, input="<urn:b> <urn:p> 2 .").exit_code == 2
    assert loaded("export").stdout == TRIPLE


def test_names_and_messages_need_not_be_utf8(cli):
    name = os.fsdecode(b"caf\xe9")
    Path(f"{name}.ttl").write_text("@prefix : <urn:x:> . :a :b 1 .")
    assert cli("load", f"{name}.ttl").exit_code == 0
    assert [row["message"] for row in cli("log", "--json", "-n", 10**30).rows] == ["load caf?.ttl"]
    KnowledgeGraph(".kg").backup(name)
    assert cli("restore", name, "--store", "copy").exit_code == 0


@pytest.mark.parametrize("kept", [0, 4096])
def test_a_backup_replaces_a_damaged_store(cli, kept):
    with KnowledgeGraph(".kg") as knowledge:
        knowledge.load(data=TRIPLE)
        knowledge.backup("saved")
    journal = Path(".kg/journal.sqlite")
    damaged = journal.read_bytes()[:kept].ljust(journal.stat().st_size, b"x")
    journal.write_bytes(damaged)
    Path("junk").write_text("junk")
    assert "kg restore" in cli("export").stderr
    assert cli("restore", "saved").exit_code == cli("restore", "junk", "--force").exit_code == 2
    assert cli("restore", "saved", "--force").exit_code == 0
    assert cli("export").stdout == TRIPLE


def test_no_write_goes_to_a_deleted_store(tmp_path):
    old = KnowledgeGraph(tmp_path / "store")
    old.add(("urn:a", "urn:p", 1))
    shutil.rmtree(tmp_path / "store")
    with pytest.raises(StoreError, match="gone"):
        old.add(("urn:a", "urn:p", 2))
    new = KnowledgeGraph(tmp_path / "store")
    new.add(("urn:a", "urn:p", 3))
    old.add(("urn:a", "urn:p", 4))
    for knowledge in (old, new, KnowledgeGraph(tmp_path / "store")):
        assert list(knowledge.query("SELECT ?o { ?s ?p ?o } ORDER BY ?o")["o"]) == [3, 4]
    with pytest.raises(StoreError, match="replaced"), old.transaction():
        old.add(("urn:a", "urn:p", 5))
        shutil.rmtree(tmp_path / "store")
        KnowledgeGraph(tmp_path / "store")


@pytest.mark.parametrize(
    "chosen",
    [
        {"subject": ":ada"},
        {"subject": ":ada", "predicate": ":phone"},
        {"object": '"555 (0100)"'},
        {"about": ":ada"},
    ],
)
def test_a_purge_reaches_quoted_triples(graph, chosen):
    knowledge = graph("""
        :ada :phone "555 (0100)" {| :source :book |} .
        :bob :said <<( :cy :said <<( :ada :phone "555 (0100)" )>> )>>, <<( :bob :phone "1" )>> .
        :bob :wrote <<( :bob :text "<<( <http://example.org/ada> <http://example.org/phone> 1 )>>" )>> .
    """)
    assert knowledge.purge(**chosen).height == 3
    assert "555" not in knowledge.export()
    assert len(knowledge) == 3


@pytest.mark.parametrize("profile", ["off", "rdfs"])
def test_a_cache_begun_before_a_purge_does_not_outlive_it(tmp_path, profile):
    reader = KnowledgeGraph(tmp_path)
    reader.add(("urn:a", "rdfs:label", '"Zq8xW1vK"'), ("urn:a", "a", "urn:B"), ("urn:B", "rdfs:subClassOf", "urn:C"))
    reader.reason(profile)
    cache = reader.store.cache_dir

    def build(view):
        assert Atlas.of(view, cache).index
        label_index = list(cache.glob("explore/*"))
        Indexes(cache / "sparql", disk_from=0).prepare(reader.sparql.scope(view))
        return bool(label_index), bool(list(cache.glob("sparql/*/about.json")))

    assert build(reader.view()) == (True, True)
    before = KnowledgeGraph(tmp_path).view()
    KnowledgeGraph(tmp_path).purge("urn:a")
    assert build(before) == (False, False)
    assert not any(b"Zq8xW1vK" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_addresses_may_be_pasted():
    settings = KnowledgeGraph(allow_hosts=["https://example.org/sparql"], allow_origins="https://App.example/").settings
    assert (settings.allow_hosts, settings.allow_origins) == (("example.org",), ("https://app.example",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<!DOCTYPE html>\n<html><head><meta charset=utf-8>", "a web page"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\n", "a Git LFS pointer"),
    ],
)
def test_a_failed_download_is_named(cli, text, cause):
    Path("a.owl").write_text(text)
    outcome = cli("load", "a.owl")
    assert (outcome.exit_code, f"a.owl is {cause}" in outcome.stderr) == (2, True)


def test_turtle_under_the_name_of_n_triples(cli):
    Path("a.nt").write_text('# saved so\n@prefix u: <urn:> . u:a u:p "one" .')
    assert cli("export", "--data", "a.nt").stdout == TRIPLE


def test_files_as_python_users_give_them(graph, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    knowledge = graph(TRIPLE)
    knowledge.export("~/a.nt")
    with (tmp_path / "b.nt").open("w") as text_file:
        knowledge.export(text_file)
    assert (tmp_path / "a.nt").read_text() == (tmp_path / "b.nt").read_text() == TRIPLE
    for wrong in (["a.nt"], TRIPLE.encode()):
        with pytest.raises(InputError, match="data="):
            knowledge.load(wrong)
    with pytest.raises(InputError):
        knowledge.add(("urn:a", "urn:p", '"\ud800"'))


def test_a_closed_pipe_is_not_a_finding(tmp_path):
    KnowledgeGraph(tmp_path).add(*(("urn:a", "urn:p", number) for number in range(5000)))
    command = [sys.executable, "-m", "kg", "export", "--store", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
