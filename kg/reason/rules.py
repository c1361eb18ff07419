"""Rules as data, and the small notation in which the shipped rule sets are written.

    [instances]
    prp-dom "domain of a property":
        ?p rdfs:domain ?c ~scm-dom1, ?x ?p ?y -> ?x a ?c

`~name` lets an atom ignore the triples that another rule gave, where they could only repeat a result. `test(?a ?b)`
and `?c = function(?a)` call the built-ins of `kg.reason.builtins`. A head may also be `same ?x by ?k …`, which makes
all `?x` with one key equal without listing their pairs, or `false ?x by ?k …`: a contradiction about `?x`, of which
those with one key have one cause.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from kg.reason.names import WORK
from kg.store.joins import is_variable
from kg.store.terms import OWL, RDF, RDFS, XSD, Term, literal

_PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD, "": WORK}
_RULE = re.compile(r'(?P<name>[\w-]+) "(?P<gloss>[^"]*)":(?P<body>.*)->(?P<head>.*)', re.DOTALL)
_CALL = re.compile(r"(?:(\?\w+) = )?([\w-]+)\((.*)\)")


@dataclass(frozen=True)
class Atom:
    """A triple pattern of terms and variables."""

    terms: tuple[Term, Term, Term]
    ignoring: frozenset[str] = frozenset()

    def renamed(self, names: dict[str, Term]) -> Atom:
        s, p, o = (names.get(term, term) for term in self.terms)
        return Atom((s, p, o), self.ignoring)


@dataclass(frozen=True)
class Call:
    """A built-in test, or with a `result`, a built-in function."""

    name: str
    arguments: tuple[Term, ...]
    result: str | None = None

    def renamed(self, names: dict[str, Term]) -> Call:
        arguments = tuple(names.get(term, term) for term in self.arguments)
        return Call(self.name, arguments, self.result and names.get(self.result, self.result))


@dataclass(frozen=True, eq=False)
class Rule:
    """Wherever the body matches and the calls hold, the head holds."""

    name: str
    gloss: str
    body: tuple[Atom, ...]
    head: tuple[Atom, ...] = ()
    calls: tuple[Call, ...] = ()
    same: tuple[str, ...] = ()
    """For a `same` head: the variable whose values are made equal, then the variables of the key."""
    false: tuple[str, ...] = ()
    """For a `false` head: the variable that the contradiction is about, then the variables of the key."""

    @cached_property
    def variables(self) -> tuple[str, ...]:
        found = [term for atom in self.body for term in atom.terms] + [call.result or "" for call in self.calls]
        return tuple(dict.fromkeys(filter(is_variable, found)))

    @cached_property
    def concluded(self) -> frozenset[str]:
        """The variables that the head needs."""
        terms = [term for atom in self.head for term in atom.terms]
        return frozenset(filter(is_variable, [*terms, *self.same, *self.false]))

    @cached_property
    def pairwise(self) -> Rule:
        """This rule with a `same` head spelt out for two resources, as proofs show it."""
        if not self.same:
            return self
        second = {name: f"{name}_" for name in self.variables if name not in self.same[1:]}
        body = dict.fromkeys([*self.body, *(atom.renamed(second) for atom in self.body)])
        calls = dict.fromkeys([*self.calls, *(call.renamed(second) for call in self.calls)])
        head = Atom((self.same[0], OWL.sameAs, second[self.same[0]]))
        return replace(self, body=tuple(body), calls=tuple(calls), head=(head,), same=())


@cache
def rule_set(name: str) -> dict[str, tuple[Rule, ...]]:
    """The sections of a shipped rule set."""
    text = re.sub(r"(?m)^#.*", "", (Path(__file__).parent / "rulesets" / f"{name}.rules").read_text("utf-8"))
    _, *parts = re.split(r"(?m)^\[([\w-]+)\]$", text)
    return {section: tuple(parse_rules(rules)) for section, rules in zip(parts[::2], parts[1::2], strict=True)}


def parse_rules(text: str) -> Iterator[Rule]:
    """Rules in the notation above. Each begins on a line that is not indented."""
    for entry in re.split(r"\n(?=\S)", text.strip()):
        match = _RULE.fullmatch(entry)
        if match is None:
            raise ValueError(f"not a rule: {entry}")
        conditions = [part.strip() for part in match["body"].split(",") if part.strip()]
        rule = Rule(
            match["name"],
            match["gloss"],
            body=tuple(_atom(part) for part in conditions if "(" not in part),
            calls=tuple(_call(part) for part in conditions if "(" in part),
        )
        kind, *words = match["head"].split()
        if kind == "same":
            yield replace(rule, same=tuple(word for word in words if word != "by"))
        elif kind == "false":
            yield replace(rule, false=tuple(word for word in words if word != "by"))
        else:
            yield replace(rule, head=tuple(map(_atom, match["head"].split(","))))


def _atom(text: str) -> Atom:
    s, p, o, *ignoring = text.split()
    return Atom((_term(s), _term(p), _term(o)), frozenset(name.removeprefix("~") for name in ignoring))


def _call(text: str) -> Call:
    match = _CALL.fullmatch(text)
    if match is None:
        raise ValueError(f"not a call: {text}")
    return Call(match[2], tuple(map(_term, match[3].split())), match[1])


def _term(word: str) -> Term:
    if word.isdigit():
        return literal(word, XSD.integer)
    if word == "true":
        return literal(word, XSD.boolean)
    prefix, colon, name = word.partition(":")
    return _PREFIXES[prefix][name] if colon else RDF.type if word == "a" else word
