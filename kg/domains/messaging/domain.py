"""Loading the shipped ontology, with any that the user adds."""

from functools import cache
from pathlib import Path

from kg.domains.messaging.ontology import Ontology
from kg.resources import shipped
from kg.store.formats import read_snapshot


def shipped_files() -> list[Path]:
    return sorted(shipped("ontologies", "messaging").glob("*.ttl"))


@cache
def messaging() -> Ontology:
    """The shipped ontology alone."""
    return Ontology.of(read_snapshot(shipped_files()))
