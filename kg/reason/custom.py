"""Users' rules, written as SPARQL CONSTRUCT and kept as RDF in a graph of their own."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from kg.errors import InputError
from kg.reason.patterns import Pattern
from kg.reason.rules import Atom, Rule
from kg.sparql import parse_query, to_sparql, tree
from kg.store.snapshot import Snapshot
from kg.store.terms import SH, SYSTEM, Term, is_blank, is_iri, lexical, literal

RULES: Term = SYSTEM.rules

_NAME = re.compile(r"\w[\w.-]*")
_UNREPEATABLE = {"RAND", "NOW", "UUID", "STRUUID", "BNODE"}
_NODE = f"{SYSTEM}rule:"


@dataclass(frozen=True)
class UserRule:
    """A named CONSTRUCT query, with full IRIs, whose results are inferences."""

    name: str
    text: str

    @classmethod
    def checked(cls, name: str, query: tree.Query) -> UserRule:
        """A rule from a parsed query, or an error that says why the query cannot be one."""
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r} cannot name a rule; use letters, digits, dots and hyphens")
        _check(query)
        return cls(name, to_sparql(query))

    @cached_property
    def query(self) -> tree.Query:
        query = parse_query(self.text)
        _check(query)
        return query

    @property
    def label(self) -> str:
        """The name in proofs, which no shipped rule can have."""
        return f"rule:{self.name}"

    @cached_property
    def is_monotonic(self) -> bool:
        """Whether more triples can only give more results."""
        for node in tree.walk(self.query):
            sliced = isinstance(node, tree.Query) and (node.limit is not None or node.offset or tree.is_grouped(node))
            if sliced or isinstance(node, tree.Optional | tree.Minus | tree.Exists | tree.Graph):
                return False
        return True

    def body(self, patterns: tuple[Pattern, ...]) -> Rule | None:
        """The rule's triple patterns for the engine, if all else in it only filters and extends their solutions."""
        properties = {pattern.property for pattern in patterns}
        if self._body is None or any(atom.terms[1] in properties for atom in self._body.body):
            return None
        return self._body

    def native(self, patterns: tuple[Pattern, ...]) -> Rule | None:
        """The rule for the engine, if it needs nothing from SPARQL but triple patterns."""
        body = self.body(patterns)
        return body if body and body.head else None

    @cached_property
    def expressions(self) -> tuple[tree.Filter | tree.Bind, ...]:
        return tuple(part for part in self.query.where.parts if isinstance(part, tree.Filter | tree.Bind))

    @cached_property
    def _body(self) -> Rule | None:
        parts = [part for part in self.query.where.parts if not isinstance(part, tree.Filter)]
        while parts and isinstance(parts[-1], tree.Bind):
            parts.pop()
        atoms = [_atom(part) for part in parts]
        if not self.is_monotonic or self.query.values or not all(atoms):
            return None
        rule = Rule(self.label, "", tuple(filter(None, atoms)))
        head = tuple(filter(None, map(_atom, self.query.template)))
        invents = any(is_blank(term) for atom in head for term in atom.terms)
        return rule if self.expressions or invents else replace(rule, head=head)

    def shown(self, shorten: Callable[[Term], str]) -> str:
        """The query with prefixed names."""
        return to_sparql(self.query, shorten=shorten)

    def quad(self) -> tuple[Term, Term, Term, Term]:
        return f"<{_NODE}{self.name}>", SH.construct, literal(self.text), RULES

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "query": self.text}


def user_rules(snapshot: Snapshot) -> tuple[UserRule, ...]:
    """The rules of a snapshot that still has its set-aside graphs, by name."""

    def read() -> tuple[UserRule, ...]:
        rows = sorted(snapshot.decode(snapshot.match(p=SH.construct, g=RULES).select("s", "o")).rows())
        return tuple(_shared(lexical(node).removeprefix(_NODE), lexical(text)) for node, text in rows)

    return snapshot.cached("user rules", read)


@lru_cache(maxsize=1024)
def _shared(name: str, text: str) -> UserRule:
    """One object for a rule across revisions, so that it is parsed once."""
    return UserRule(name, text)


def _atom(part: tree.Pattern) -> Atom | None:
    match part:
        case tree.Triple(str() as s, str() as p, str() as o):
            return Atom((s, p, o))
    return None


def _check(query: tree.Query) -> None:
    if query.form != "CONSTRUCT" or not query.template:
        raise InputError("a rule is a CONSTRUCT query with at least one triple in its template")
    if query.dataset or any(isinstance(node, tree.Service) for node in tree.walk(query)):
        raise InputError("a rule reads the store's own triples, so it cannot have FROM or SERVICE")
    for node in tree.walk(query):
        if isinstance(node, tree.Call) and not is_iri(node.name) and node.name in _UNREPEATABLE:
            raise InputError(
                f"a rule must give the same triples each time, which {node.name}() does not; "
                "for a new resource, put a blank node in the template or build an IRI"
            )
    if not all(map(_atom, query.template)):
        raise InputError("a rule's template cannot build triple terms; BIND one to a variable instead")
    bound = {*tree.in_scope(query.where), *(query.values.variables if query.values else ())}
    bound.update(key.variable for key in query.group_by if isinstance(key, tree.Bind))
    if unbound := [name for name in tree.variables(query.template) if name not in bound]:
        raise InputError(f"the rule's template uses {', '.join(unbound)}, which its WHERE never binds")
