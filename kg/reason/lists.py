"""The rules whose bodies grow with a list: property chains and keys. One is written for each length in use."""

from functools import cache

import numpy as np

from kg.errors import TooLargeError
from kg.reason.facts import Facts
from kg.reason.rules import Rule, parse_rules
from kg.reason.tables import among, distinct, pairs
from kg.store.terms import OWL, RDF, Term

LONGEST = 64


def list_rules(facts: Facts, *, classifying: bool = False) -> list[Rule]:
    """The rules for the chains and keys among some facts."""
    rules = [_chain(length, classifying) for length in _lengths(facts, OWL.propertyChainAxiom)]
    if classifying:
        return rules
    keys = [(length, universal) for length in _lengths(facts, OWL.hasKey) for universal in (False, True)]
    return rules + [rule for key in keys for rule in _key(*key)]


def _lengths(facts: Facts, construct: Term) -> list[int]:
    """The lengths of a construct's lists. A list that never ends has none."""
    _, cells = pairs(facts.table(facts.names.id(construct)))
    if not len(cells):
        return []
    heads, rests = pairs(facts.table(facts.names.id(RDF.rest)))
    lengths, seen = [], distinct(cells)
    for length in range(1, LONGEST + 1):
        cells = distinct(rests[among(heads, distinct(cells))])
        if facts.names.id(RDF.nil) in cells:
            lengths.append(length)
        if not len(cells) or (length > len(seen) and among(cells, seen).all()):
            return lengths
        seen = np.union1d(seen, cells)
    raise TooLargeError(f"a list of {construct} has more than {LONGEST} properties")


def _cells(length: int) -> str:
    cells = [*(f"?l{at}" for at in range(length)), "rdf:nil"]
    return ", ".join(f"{cells[at]} rdf:first ?p{at}, {cells[at]} rdf:rest {cells[at + 1]}" for at in range(length))


@cache
def _chain(length: int, classifying: bool) -> Rule:
    links = ", ".join(f"?x{at} ?p{at} ?x{at + 1}" for at in range(length))
    guard = "?p :matters ?p, " if classifying else ""
    body = f"?p owl:propertyChainAxiom ?l0, {guard}{_cells(length)}, {links}"
    return next(parse_rules(f'prp-spo2 "property chain": {body} -> ?x0 ?p ?x{length}'))


@cache
def _key(length: int, universal: bool) -> tuple[Rule, ...]:
    """A `universal` key is one of owl:Thing, whose members need not be stated."""
    key = f"{'owl:Thing owl:hasKey ?l0' if universal else '?c owl:hasKey ?l0, ?x a ?c'}, {_cells(length)}"
    lines = [
        f'key-values "values that identify": {key}, ?x ?p{at} ?y, ?v = value(?y) -> ?y :value ?v'
        for at in range(length)
    ]
    values = ", ".join(f"?x ?p{at} ?y{at}, ?y{at} :value ?v{at}" for at in range(length))
    shared = ("" if universal else "?c ") + " ".join(f"?l{at} ?p{at} ?v{at}" for at in range(length))
    lines.append(f'prp-key "the same key": {key}, {values} -> same ?x by {shared}')
    return tuple(parse_rules("\n".join(lines)))
