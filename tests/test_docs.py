"""Every page's examples run, top to bottom, in an empty folder; every command and setting is on some page."""

import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
import typer

from kg.cli.app import build
from kg.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
END = "-- end of block --"


def steps(page):
    """The files to write and the blocks to run, each with the lines that its output must hold."""
    text = page.read_text()
    blocks = list(BLOCK.finditer(text))
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        language, options, body = block.groups()
        if title := re.search(r'title="([^"]+)"', options):
            yield "file", title[1], body, []
        elif language in ("sh", "python") and "no-run" not in options:
            shown = following and following[1] == "text" and not following[2].strip()
            shown = shown and not text[block.end() : following.start()].strip()
            yield language, options, body, following[3].splitlines() if shown else []


class Interpreter:
    """One Python process for a page, so that a block can use the names of earlier ones."""

    PROGRAM = f"""
import ast, sys
names = {{"__name__": "__main__"}}
for line in sys.stdin:
    exec(ast.literal_eval(line), names)
    print("\\n{END}", flush=True)
"""

    def __init__(self, folder, environment):
        self.arguments = {"cwd": folder, "env": environment, "text": True}
        self.process = None

    def run(self, code):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.process = self.process or subprocess.Popen([sys.executable, "-c", self.PROGRAM], **pipes, **self.arguments)
        print(repr(code), file=self.process.stdin, flush=True)
        output = ""
        for line in self.process.stdout:
            if line.strip() == END:
                return 0, output
            output += line
        return 1, output

    def close(self):
        if self.process:
            self.process.communicate()


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, request):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if any("KG_DATA" in body for _, _, body, _ in steps(page)):
        environment["KG_DATA"] = str(request.getfixturevalue("data"))
    python = Interpreter(tmp_path, environment)
    request.addfinalizer(python.close)
    for kind, options, body, expected in steps(page):
        if kind == "file":
            (tmp_path / options).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / options).write_text(body)
            continue
        if kind == "python":
            code, output = python.run(body)
        else:
            done = subprocess.run(
                ["bash", "-ec", body], cwd=tmp_path, env=environment, input="", capture_output=True, text=True
            )
            code, output = done.returncode, done.stdout + done.stderr
        wanted = re.search(r"exit=(\d+)", options)
        assert code == (int(wanted[1]) if wanted else 0), f"{body}\n{output}"
        for line in expected:
            assert "".join(line.split()) in "".join(output.split()), f"{body}\nlacks {line!r} in\n{output}"


def commands(group, path="kg"):
    for name, command in group.commands.items():
        yield from commands(command, f"{path} {name}") if hasattr(command, "commands") else [f"{path} {name}"]


def test_every_command_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    assert [command for command in commands(typer.main.get_command(build())) if command not in manual] == []


def test_every_setting_is_documented():
    table = (ROOT / "docs" / "settings.md").read_text()
    assert [setting.name for setting in fields(Settings) if f"KG_{setting.name.upper()}" not in table] == []


def test_links_between_pages_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\(([^):#]+)[)#]", BLOCK.sub("", page.read_text()))
    ]
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []
