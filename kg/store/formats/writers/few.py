"""The same bytes as the other writers give, for a lookup's few triples. Polars calls would take ten times as long."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import polars as pl

from kg.store.formats.writers.text import LOCAL, by_namespace
from kg.store.formats.writers.turtle import BARE, INDENT
from kg.store.terms import RDF, Term

MOST = 1000
"""The number of triples up to which this is the quicker way."""

_is_bare, _is_local = re.compile(BARE).match, re.compile(LOCAL).match


def lines(quads: pl.DataFrame) -> bytes:
    """N-Triples."""
    return "".join([f"{s} {p} {o} .\n" for s, p, o in _triples(quads)]).encode()


def turtle(quads: pl.DataFrame, prefixes: Mapping[str, str]) -> bytes | None:
    """Turtle, unless blank nodes or triple terms need its own writer."""
    distinct = _triples(quads)
    if any(term.startswith(("_", "<<")) for triple in distinct for term in triple):
        return None
    names, statements = _Names(prefixes), []
    in_order = sorted(distinct, key=lambda triple: (triple[0], triple[1] != RDF.type, triple))
    for subject, about in groupby(in_order, itemgetter(0)):
        parts = []
        for predicate, same in groupby(about, itemgetter(1)):
            verb, comma = ("a", ", ") if predicate == RDF.type else (names.short(predicate), f",\n{INDENT * 2}")
            parts.append(f"{verb} {comma.join([names.short(triple[2]) for triple in same])}")
        statements.append(f"\n{names.short(subject)} {f' ;\n{INDENT}'.join(parts)} .\n")
    header = (f"@prefix {name}: <{namespace}> .\n" for name, namespace in sorted(names.used.items()))
    return "".join([*header, *statements]).encode()


def _triples(quads: pl.DataFrame) -> Collection[tuple[Term, ...]]:
    return dict.fromkeys(zip(*(quads.get_column(name).to_list() for name in "spo"), strict=True))


@lru_cache(maxsize=8)
def _longest_first(prefixes: tuple[tuple[str, str], ...]) -> dict[str, str]:
    return dict(sorted(by_namespace(dict(prefixes)).items(), key=lambda item: -len(item[0])))


class _Names:
    def __init__(self, prefixes: Mapping[str, str]) -> None:
        self._prefixes = _longest_first(tuple(prefixes.items()))
        self.used: dict[str, str] = {}

    def short(self, term: Term) -> str:
        if term[0] == '"':
            if _is_bare(term):
                return term[1 : term.rindex('"')]
            return term[: (at := term.rindex("<"))] + self.short(term[at:]) if term[-1] == ">" else term
        iri = term[1:-1]
        namespace = next(filter(iri.startswith, self._prefixes), "")
        if not namespace or not _is_local(local := iri[len(namespace) :]):
            return term
        self.used[prefix := self._prefixes[namespace]] = namespace
        return f"{prefix}:{local}"
