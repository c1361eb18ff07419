from importlib.util import find_spec

import pytest

from kg import KnowledgeGraph


@pytest.fixture(scope="session")
def model():
    if not (find_spec("spacy") and find_spec("en_core_web_sm")):
        pytest.skip("spaCy or en_core_web_sm is missing; run scripts/install_spacy_model.py")


@pytest.fixture(scope="session")
def analyse(model):
    """Analyses one text."""
    knowledge = KnowledgeGraph()
    return lambda text, **options: knowledge.requirements(text, **options)[0]
