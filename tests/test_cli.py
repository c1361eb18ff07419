import subprocess
import sys

import typer

from kg.cli.app import build


def test_help_lists_every_command(cli):
    listed = {line.split()[0] for line in cli("--help").stdout.splitlines() if line.startswith("  ")}
    assert set(typer.main.get_command(build()).commands) <= listed


def test_help_imports_nothing_heavy():
    program = "import sys, kg.cli.app as app; app.run(['--help']); print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stderr.split()
    assert not {"polars", "numpy", "pyoxigraph", "rdflib", "fastapi", "rich"} & set(loaded)


def test_a_failed_first_write_leaves_no_store(cli, tmp_path):
    (tmp_path / "bad.ttl").write_text("<urn:a> <urn:b> .")
    for command in (["load", "bad.ttl"], ["update", "INSERT {"], ["pull", "nonsense", "urn:a"]):
        assert cli(*command, "--store", "new/store").exit_code == 2
        assert not (tmp_path / "new").exists()
    cli("update", "INSERT DATA { <urn:a> <urn:b> 1 }")
    assert cli("load", "bad.ttl").exit_code == 2
    assert cli("query", "ASK { <urn:a> <urn:b> 1 }").stdout.strip() == "true"
