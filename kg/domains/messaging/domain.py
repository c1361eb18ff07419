"""Loading the shipped ontology and shapes, with any that the user adds."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from kg.domains.messaging.ontology import Ontology
from kg.errors import InputError
from kg.resources import shipped
from kg.shacl import Shapes, read_shapes, validate
from kg.store.formats import read_snapshot
from kg.store.terms import lexical


def _shipped_files() -> list[Path]:
    return sorted(shipped("ontologies", "messaging").glob("*.ttl"))


@cache
def messaging() -> Ontology:
    """The shipped ontology alone."""
    return Ontology.of(read_snapshot(_shipped_files()))


def load_ontology(files: Sequence[Path]) -> Ontology:
    """The shipped ontology with the domains that these files describe. A faulty description is refused."""
    if not files:
        return messaging()
    graph = read_snapshot([*_shipped_files(), *files])
    report = validate(graph, read_shapes(read_snapshot(shipped("shapes", "messaging", "domain.ttl"))))
    names = ", ".join(map(str, files))
    if faults := sorted({f"  {lexical(result.focus)}: {result.message}" for result in report.results}):
        raise InputError("\n".join([f"{names}: the domain is not well described:", *faults]))
    return Ontology.of(graph)


@cache
def _completeness() -> Shapes:
    return read_shapes(read_snapshot(shipped("shapes", "messaging", "completeness.ttl")))


def load_shapes(files: Sequence[Path]) -> Shapes:
    """The shapes of completeness, with those in these files."""
    if not files:
        return _completeness()
    return read_shapes(read_snapshot([shipped("shapes", "messaging", "completeness.ttl"), *files]))
