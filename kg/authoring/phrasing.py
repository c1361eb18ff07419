"""Statements in words, with class expressions in Manchester syntax. Nothing is cut short, so two that differ read
differently."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import polars as pl

from kg.authoring.statements import MEMBER, NOTE, SHARED, STANDS
from kg.authoring.vocabulary import KINDS, WORDS
from kg.store import terms
from kg.store.columns import is_blank
from kg.store.formats.owl.structure import CARDINALITIES, SWRL
from kg.store.labels import labels_of
from kg.store.prefixes import Prefixes
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, XSD, Term


@dataclass(frozen=True)
class Mention:
    """A term inside a phrase, which a page can link."""

    term: Term
    text: str

    def __str__(self) -> str:
        return self.text


type Phrase = list[str | Mention]

_QUANTIFIERS = {OWL.someValuesFrom: "some", OWL.allValuesFrom: "only", OWL.hasValue: "value"}
_COUNTS = {
    predicate: word
    for word, predicates in zip(("min", "max", "exactly"), CARDINALITIES.values(), strict=True)
    for predicate in predicates
}
_LISTS = {OWL.intersectionOf: ("", " and ", ""), OWL.unionOf: ("", " or ", ""), OWL.oneOf: ("{", ", ", "}")}
_UNARY = {OWL.complementOf: "not ", OWL.datatypeComplementOf: "not ", OWL.inverseOf: "inverse "}
_GROUPS = {
    OWL.AllDisjointClasses: "disjoint classes",
    OWL.AllDisjointProperties: "disjoint properties",
    OWL.AllDifferent: "different individuals",
}
_FACETS = {XSD.minInclusive: ">=", XSD.minExclusive: ">", XSD.maxInclusive: "<=", XSD.maxExclusive: "<"}
_BARE = (XSD.integer, XSD.decimal, XSD.boolean)
_SYNTAX_TYPES = (OWL.Class, OWL.Restriction, RDFS.Datatype)
_DEEPEST, _MOST_NODES = 100, 20_000  # shared expressions are written out each time, which can grow exponentially


def spelt(phrase: Phrase) -> str:
    return "".join(map(str, phrase))


@dataclass
class Names:
    """Labels and prefixed names for terms."""

    prefixes: Prefixes
    labels: dict[Term, str] = field(default_factory=dict)

    @classmethod
    def of(cls, quads: pl.DataFrame, wanted: Iterable[Term], prefixes: Prefixes, language: str = "en") -> Names:
        """Names for some terms, from a quad frame."""
        chosen = pl.Series([term for term in set(wanted) if terms.is_iri(term)], dtype=pl.String)
        said = quads.filter(pl.col("s").is_in(chosen.implode()), pl.col("o").str.starts_with('"'))
        return cls(prefixes, labels_of(Snapshot.of(said), chosen, language))

    def label(self, term: Term) -> str:
        """The label, else the prefixed name."""
        return self.labels.get(term) or self.prefixes.shorten(term)

    def full(self, term: Term) -> str:
        """The label and the prefixed name, where the label adds something."""
        short, label = self.value(term), self.labels.get(term)
        if label is None or label.replace(" ", "").lower() == terms.local_name(term).replace("_", "").lower():
            return short
        return f"'{' '.join(label.split())}' ({short})"

    def value(self, term: Term) -> str:
        return terms.lexical(term) if terms.datatype(term) in _BARE else self.prefixes.shorten(term)

    def aspect(self, predicate: Term) -> str:
        """What a property is called at the start of a line."""
        return "axiom" if predicate == STANDS else WORDS.get(predicate) or self.label(predicate)


def kinds_of(triples: pl.DataFrame) -> dict[Term, str]:
    """What each typed subject is: a class, an object property and so on; else an individual."""
    typed = triples.filter(p=RDF.type).filter(~is_blank(pl.col("s")))
    rank = pl.col("o").replace_strict({kind: rank for rank, kind in enumerate(KINDS)}, default=len(KINDS) - 1)
    words = list(KINDS.values())
    return {term: words[best] for term, best in typed.group_by("s").agg(rank.min()).iter_rows()}


def reachable(parts: pl.DataFrame, nodes: Iterable[Term]) -> pl.DataFrame:
    """The parts that spell out some nodes."""
    seen = frontier = pl.Series(list(set(nodes)), dtype=pl.String)
    while len(frontier):
        below = parts.filter(pl.col("s").is_in(frontier.implode()), is_blank(pl.col("o")))["o"].unique()
        frontier = below.filter(~below.is_in(seen.implode()))
        seen = pl.concat([seen, frontier.alias(seen.name)])
    return parts.filter(pl.col("s").is_in(seen.implode()))


class Phrasing:
    """Phrases for the terms and nodes of some `Statements`. `brief` mentions a term by its label alone."""

    def __init__(self, parts: pl.DataFrame, names: Names, *, brief: bool = False) -> None:
        self.names = names
        self._name = names.label if brief else names.full
        self._parts: dict[Term, list[tuple[Term, Term]]] = defaultdict(list)
        for node, predicate, value in parts.sort("p", "o").iter_rows():
            self._parts[node].append((predicate, value))
        self._open: list[Term] = []
        self._visits = 0

    def said(self, node: Term) -> list[tuple[Term, Term]]:
        """The predicates and values of a blank node."""
        return self._parts.get(node, [])

    def phrase(self, term: Term) -> Phrase:
        if not terms.is_blank(term):
            return [Mention(term, self._name(term)) if terms.is_iri(term) else self.names.value(term)]
        self._visits = self._visits + 1 if self._open else 0
        if term in self._open or len(self._open) > _DEEPEST or self._visits > _MOST_NODES:
            return ["…"]
        self._open.append(term)
        try:
            return self._node(term)
        finally:
            self._open.pop()

    def notes(self, nodes: str) -> Phrase:
        """An axiom's annotations, in braces."""
        return _joined(sorted((["{", *self._pairs(self.said(node)), "}"] for node in nodes.split()), key=spelt), " ")

    def _node(self, node: Term) -> Phrase:
        said = self.said(node)
        if said and all(predicate.startswith(MEMBER) for predicate, _ in said):
            return ["(", *self._members(node, ", "), ")"]
        left = [pair for pair in said if pair[0] != RDF.type or pair[1] not in _SYNTAX_TYPES]
        values = dict(left)
        used, phrase = self._construct(values) or self._restriction(values) or ((), [])
        rest = [pair for pair in left if pair[0] not in used or values[pair[0]] != pair[1]]
        if not phrase:
            return ["[", *self._pairs(said), "]"]
        return [*phrase, " {", *self._pairs(rest), "}"] if rest else phrase

    def _construct(self, said: dict[Term, Term]) -> tuple[tuple[Term, ...], Phrase] | None:
        for predicate, (start, between, end) in _LISTS.items():
            if predicate in said:
                return (predicate,), [start, *self._members(said[predicate], between), end]
        for predicate, word in _UNARY.items():
            if predicate in said:
                return (predicate,), [word, *self._operand(said[predicate])]
        if OWL.members in said and (group := _GROUPS.get(said.get(RDF.type, ""))):
            return (OWL.members, RDF.type), [f"{group}: ", *self._members(said[OWL.members], ", ")]
        if said.keys() >= {OWL.onDatatype, OWL.withRestrictions}:
            limits = [pair for _, limit in self.said(said[OWL.withRestrictions]) for pair in self.said(limit)]
            facets = [[f"{_FACETS.get(facet, terms.local_name(facet))} ", *self.phrase(to)] for facet, to in limits]
            base = self.phrase(said[OWL.onDatatype])
            return (OWL.onDatatype, OWL.withRestrictions), [*base, "[", *_joined(sorted(facets, key=spelt), ", "), "]"]
        if said.keys() >= {SWRL.body, SWRL.head}:
            body, head = (self._members(said[side], ", ") for side in (SWRL.body, SWRL.head))
            return (SWRL.body, SWRL.head, RDF.type), ["if ", *body, " then ", *head]
        for predicate in said.keys() & {SWRL.classPredicate, SWRL.propertyPredicate}:
            roles = [role for role in (SWRL.argument1, SWRL.argument2) if role in said]
            arguments = _joined((self.phrase(said[role]) for role in roles), ", ")
            return (predicate, RDF.type, *roles), [*self._operand(said[predicate]), "(", *arguments, ")"]
        return None

    def _restriction(self, said: dict[Term, Term]) -> tuple[tuple[Term, ...], Phrase] | None:
        if OWL.onProperty not in said:
            return None
        for predicate, value in said.items():
            used: tuple[Term, ...] = (OWL.onProperty, predicate)
            if predicate in _QUANTIFIERS:
                tail = [f" {_QUANTIFIERS[predicate]} ", *self._operand(value)]
            elif predicate in _COUNTS:
                fillers = [role for role in (OWL.onClass, OWL.onDataRange) if role in said]
                tail = [f" {_COUNTS[predicate]} {terms.lexical(value)}"]
                tail += [piece for role in fillers for piece in (" ", *self._operand(said[role]))]
                used += tuple(fillers)
            elif predicate == OWL.hasSelf and terms.lexical(value) == "true":
                tail = [" Self"]
            else:
                continue
            return used, [*self._operand(said[OWL.onProperty]), *tail]
        return None

    def _operand(self, term: Term) -> Phrase:
        phrase = self.phrase(term)
        return ["(", *phrase, ")"] if terms.is_blank(term) and phrase[0] not in ("[", "{", "(") else phrase

    def _members(self, node: Term, between: str) -> Phrase:
        said = self.said(node)
        if not said or not all(predicate.startswith(MEMBER) for predicate, _ in said):
            return self.phrase(node)
        members = [
            (predicate, terms.is_blank(member), self.phrase(member) if between == ", " else self._operand(member))
            for predicate, member in said
        ]
        if len(members) == 1 and between != ", ":  # or `A and A` would read as the class A
            members *= 2
        return _joined((one[2] for one in sorted(members, key=lambda one: (*one[:2], spelt(one[2])))), between)

    def _pairs(self, said: Iterable[tuple[Term, Term]]) -> Phrase:
        words = {NOTE: "annotated", SHARED: "shared by"}
        pairs = (
            [f"{words.get(predicate) or self.names.aspect(predicate)} ", *self.phrase(value)]
            for predicate, value in said
        )
        return _joined(sorted(pairs, key=spelt), "; ")


def _joined(phrases: Iterable[Phrase], between: str) -> Phrase:
    def pieces() -> Iterator[str | Mention]:
        for place, phrase in enumerate(phrases):
            yield from [between, *phrase] if place else phrase

    return list(pieces())
