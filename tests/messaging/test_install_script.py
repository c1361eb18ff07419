"""The order in which the model's installer tries its routes. Nothing is downloaded."""

import pytest

from scripts import install_spacy_model as script


@pytest.mark.parametrize(
    ("installed", "working", "tried", "code"),
    [
        ({"spacy", script.MODEL}, None, [], 0),
        ({"spacy"}, "from_spacy", ["from_spacy"], 0),
        ({"spacy"}, "from_conda_forge", ["from_spacy", "from_conda_forge"], 0),
        ({"spacy"}, None, ["from_spacy", "from_conda_forge"], 1),
        (set(), None, [], 1),
    ],
)
def test_routes_are_tried_in_order(monkeypatch, installed, working, tried, code):
    calls = []
    for route in ("from_spacy", "from_conda_forge"):
        monkeypatch.setattr(script, route, lambda route=route: calls.append(route) or route == working)
    with monkeypatch.context() as patched:
        patched.setattr(script.importlib.util, "find_spec", lambda name: name in installed)
        assert (script.main(), calls) == (code, tried)
