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
