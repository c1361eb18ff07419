import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from kg import InputError, KnowledgeGraph, StoreError

EX = "http://example.org/"
EVERYTHING = "SELECT ?o { ?s ?p ?o } ORDER BY ?o"


def write(name, text):
    Path(name).write_text(f"@prefix : <{EX}> .\n{text}")
    return name


def test_log_revert_and_reading_the_past(cli):
    cli("load", write("a.ttl", ':a :n "one" .'), "-m", "first")
    cli("load", write("b.ttl", ':a :n "two" .'))
    assert cli("revert", 1).exit_code == 0
    log = cli("log", "--json").rows
    assert [(row["revision"], row["added"], row["removed"]) for row in log] == [(3, 0, 1), (2, 1, 0), (1, 1, 0)]
    assert log[2]["message"] == "first"
    assert cli("query", EVERYTHING, "--format", "csv").stdout.split() == ["o", "two"]
    assert cli("query", EVERYTHING, "--format", "csv", "--at", 2).stdout.split() == ["o", "one", "two"]
    assert cli("export", "--format", "nt", "--at", 1).stdout == f'<{EX}a> <{EX}n> "one" .\n'
    assert cli("log", 3).stdout == f'- <{EX}a> <{EX}n> "one" .\n'
    missing = cli("revert", 9)
    assert (missing.exit_code, "no revision 9" in missing.stderr) == (2, True)


@pytest.mark.parametrize("command", [["log"], ["export"], ["query", "ASK {}"], ["backup", "b"], ["revert", "1"]])
def test_a_reading_command_makes_no_store(cli, tmp_path, command):
    outcome = cli(*command)
    assert (outcome.exit_code, "no store" in outcome.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_backup_and_restore(cli):
    cli("load", write("a.ttl", ':a :n "one" .'))
    cli("backup", "saved")
    watcher = KnowledgeGraph(".kg")
    cli("load", write("b.ttl", ':a :n "two" .'))
    assert len(watcher) == 2
    assert cli("restore", "saved").exit_code == 2
    assert cli("restore", "a.ttl", "--force").exit_code == 2
    assert cli("backup", ".kg/journal.sqlite").exit_code == 2
    assert len(watcher) == 2
    assert cli("restore", "saved", "--force").exit_code == cli("restore", "saved", "--store", "new").exit_code == 0
    assert len(watcher) == 1
    assert cli("log", "--json", "--store", "new").rows == cli("log", "--json").rows
    assert cli("query", "SELECT ?o { :a :n ?o }", "--format", "csv", "--store", "new").stdout.split() == ["o", "one"]


def test_purge_leaves_no_trace(cli):
    filler = "".join(f":s{n} :n {n} .\n" for n in range(25_000))
    cli("load", write("a.ttl", f':hush :n "SECRETVALUE" . :b :knows :hush . :b :said <<( :hush :n 1 )>> . {filler}'))
    cli("update", "DELETE WHERE { :hush ?p ?o }")
    watcher = KnowledgeGraph(".kg")
    assert len(watcher.snapshot(1)) == 25_003
    assert cli("purge", "--about", ":hush").exit_code == 2
    assert len(watcher.snapshot(1)) == 25_003
    assert cli("purge", "--about", ":hush", "--yes").exit_code == 0
    assert not list(Path(".kg").glob("cache/**/*.*"))
    assert len(watcher.snapshot(1)) == len(watcher) == 25_000
    assert watcher.snapshot().terms.id('"SECRETVALUE"') is None
    assert [(one.added, one.removed) for one in watcher.log()] == [(0, 0), (0, 0), (25_000, 0)]


def test_purge_overwrites_the_bytes(tmp_path):
    knowledge = KnowledgeGraph(tmp_path)
    knowledge.add(("<urn:a>", "<urn:p>", '"Zq8xW1vK"'))

    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    assert b"Zq8xW1vK" in on_disk()
    assert knowledge.purge("<urn:a>").height == 1
    assert b"Zq8xW1vK" not in on_disk()


def test_a_newer_format_is_refused(tmp_path):
    KnowledgeGraph(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match=r"version 99.*upgrade"):
        KnowledgeGraph(tmp_path)


def test_a_damaged_checkpoint_is_rebuilt(tmp_path):
    KnowledgeGraph(tmp_path).load(data="".join(f"<urn:s{n}> <urn:p> <urn:o> .\n" for n in range(25_000)), format="nt")
    (checkpoint,) = tmp_path.glob("cache/snapshot/*.quads")
    checkpoint.write_bytes(checkpoint.read_bytes()[:100])
    assert len(KnowledgeGraph(tmp_path)) == 25_000


def test_a_transaction_is_one_revision_or_none(tmp_path):
    knowledge, other = KnowledgeGraph(tmp_path), KnowledgeGraph(tmp_path)
    with knowledge.transaction("both"):
        knowledge.add(("<urn:a>", "<urn:n>", 1))
        knowledge.update("INSERT { ?s <urn:m> ?n } WHERE { ?s <urn:n> ?n }")
        with pytest.raises(InputError):
            knowledge.load(data="<urn:x> <urn:y> <urn:z> . broken", format="ttl")
        assert (len(knowledge), len(other)) == (2, 0)
    with pytest.raises(ZeroDivisionError), knowledge.transaction():
        knowledge.remove(("<urn:a>", "<urn:n>", 1))
        raise ZeroDivisionError
    assert [(one.message, one.added) for one in other.log()] == [("both", 2)]
    assert len(knowledge) == len(other) == 2


def test_an_ambiguous_prefix_can_be_settled(cli):
    cli("load", write("a.ttl", ":a :n 1 ."))
    Path("b.ttl").write_text("@prefix : <http://other.example/> . :a :n 2 .")
    cli("load", "b.ttl")
    outcome = cli("query", "ASK { :a :n 1 }")
    assert outcome.exit_code == 2
    assert "a.ttl" in outcome.stderr
    assert "b.ttl" in outcome.stderr
    cli("prefix", ":", EX)
    assert "true" in cli("query", "ASK { :a :n 1 }").stdout
