"""A real PostgreSQL, started here on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest

from kg import KnowledgeGraph

PASSWORD = "hunter2@s3cr3t/x"
SCHEMA = """
    create table "Teams" (id serial primary key, code text unique, name text);
    create table players (id uuid primary key, team text references "Teams" (code), fee numeric(8, 2), fit boolean,
        born date, seen timestamptz, weight float8, tags text[], extra jsonb, rest interval);
    insert into "Teams" (code, name) values ('r', '100% Reds');
    insert into players values ('00000000-0000-0000-0000-000000000001', 'r', 9.5, true, '2000-02-29',
        '2025-01-31 08:00+00', 70.5, '{a,b}', '{"k": 1}', '1 day 30 seconds');
    create table leases (id int primary key, term interval, until date) partition by range (id);
    create table first_leases partition of leases for values from (0) to (10);
    insert into leases values (1, '1 year 2 months', 'infinity'), (2, '-90 minutes', '2030-01-01');
"""
QUERY = """:M rr:logicalTable [ rr:sqlQuery \"\"\"%s\"\"\" ] ; rr:subjectMap [ rr:template "urn:team:{ID}" ] ;
    rr:predicateObjectMap [ rr:predicate :name ; rr:objectMap [ rr:column "\\"name\\"" ] ] ."""


@pytest.fixture(scope="module")
def address():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    if programs is None:
        pytest.skip("PostgreSQL is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(programs).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run(
            "initdb",
            "-U",
            "ada",
            "-A",
            "scram-sha-256",
            "--pwfile",
            "password",
            "--no-sync",
            "--locale=C",
            "-E",
            "UTF8",
        )
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F -c timezone=UTC")
        try:
            url = f"postgresql://ada:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
            with psycopg.connect(url) as connection:
                connection.execute(SCHEMA)
            yield url
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def test_postgresql(address, mapped, cli, prefixes, caplog):
    """One test, so that the server starts once however the tests are shared out."""
    player = "<players/00000000-0000-0000-0000-000000000001>"
    assert {line.removeprefix(f"{player} ") for line in mapped(address) if line.startswith(player)} == {
        "a <Players>",
        '<id> "00000000-0000-0000-0000-000000000001"',
        "<team> <teams/1>",
        '<fee> "9.50"^^<decimal>',
        '<fit> "true"^^<boolean>',
        '<born> "2000-02-29"^^<date>',
        '<seen> "2025-01-31T08:00:00Z"^^<dateTime>',
        '<weight> "70.5"^^<double>',
        '<tags> "a"',
        '<tags> "b"',
        r'<extra> "{\"k\": 1}"',
        '<rest> "P1DT30S"^^<duration>',
    }
    assert {line for line in mapped(address) if "leases" in line and " <id> " not in line} == {
        "<leases/1> a <Leases>",
        '<leases/1> <term> "P1Y2M"^^<duration>',
        '<leases/1> <until> "infinity"',
        "<leases/2> a <Leases>",
        '<leases/2> <term> "-PT1H30M"^^<duration>',
        '<leases/2> <until> "2030-01-01"^^<date>',
    }
    assert mapped(address, QUERY % "select * from \"Teams\" where name like '%Reds';") == {
        '<urn:team:1> <name> "100% Reds"'
    }

    caplog.set_level("DEBUG")
    Path("bad.ttl").write_text(prefixes + QUERY % "select * from nowhere")
    Path("writes.ttl").write_text(prefixes + QUERY % "select nextval('\"Teams_id_seq\"') as id, 1 as name")
    Path("later.ttl").write_text(prefixes + QUERY % "select 1; commit; delete from players")
    Path("commits.ttl").write_text(prefixes + QUERY % "commit; delete from players; select * from players")
    host = address.partition("@")[2]
    runs = {
        "added": cli("map", address, "--draft", "draft.ttl", "--json"),
        "nothing changed": cli("map", f"postgres://ada@{host}?password={quote(PASSWORD)}", "--mapping", "draft.ttl"),
        "does not exist": cli("map", address, "--mapping", "bad.ttl"),
        "cannot read the query": cli("map", address, "--mapping", "commits.ttl"),
        "read-only transaction": cli("map", address, "--mapping", "writes.ttl"),
        "multiple commands": cli("map", address, "--mapping", "later.ttl"),
        "authentication failed": cli("map", address.replace("hunter2", "hunter2x")),
        "%40": cli("map", f"postgresql://ada:{PASSWORD}@{host}"),
        "no file": cli("map", address.replace("://", ":/")),
        "known database": cli("map", address.replace("postgresql", "postgress")),
        "map postgres": cli("log"),
    }
    assert [wanted for wanted, done in runs.items() if wanted not in done.stdout + done.stderr] == []
    assert any(line.startswith(player) for line in mapped(address))
    written = [caplog.text, *(done.stdout + done.stderr for done in runs.values())]
    written += [path.read_bytes().decode("latin-1") for path in Path().rglob("*") if path.is_file()]
    written.append(KnowledgeGraph(".kg").export())
    assert [text[:200] for text in written if "hunter2" in text or "s3cr3t" in text] == []
