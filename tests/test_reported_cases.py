"""Faults that users of other tools have reported, each run as its report gives it."""

import json
from pathlib import Path


def test_reported_cases(cli, data, tmp_path, monkeypatch, subtests):
    cases = json.loads((data.parent / "cases.json").read_bytes())
    assert cases
    for number, case in enumerate(cases):
        with subtests.test(case["origin"]):
            (folder := tmp_path / str(number)).mkdir()
            monkeypatch.chdir(folder)
            for name, text in case["files"].items():
                Path(name).write_text(text, "utf-8")
            *earlier, last = (cli(*step) for step in case["steps"])
            assert [outcome.stderr for outcome in earlier if outcome.exit_code] == []
            assert last.exit_code == case["exit"], last.stderr
            assert [text for text in case["stdout_has"] if text not in last.stdout] == [], last.stdout
            assert [text for text in case["stdout_lacks"] if text in last.stdout] == [], last.stdout
