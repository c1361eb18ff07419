"""What the site shows of each term, and the hierarchy that they form."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import blake2b

import polars as pl

from kg.authoring.edition import Edition
from kg.authoring.phrasing import Mention, Names, Phrase, Phrasing, kinds_of, spelt
from kg.authoring.statements import STANDS, SYMMETRIC, statements
from kg.authoring.vocabulary import BUILT_IN, DEFINITIONS, KINDS, PARENTS, SYNONYMS
from kg.reason import classify
from kg.store import terms
from kg.store.labels import LABEL_PROPERTIES
from kg.store.terms import OWL, RDF, RDFS, Term

_FILLERS = (OWL.someValuesFrom, OWL.allValuesFrom, OWL.onClass, OWL.hasValue)
_LOGICAL = (
    *(RDF.type, OWL.equivalentClass, OWL.equivalentProperty, *PARENTS, RDFS.domain, RDFS.range, OWL.inverseOf),
    *(OWL.disjointWith, OWL.propertyDisjointWith, OWL.disjointUnionOf, OWL.propertyChainAxiom, OWL.hasKey, STANDS),
)


@dataclass(frozen=True)
class Value:
    phrase: Phrase
    notes: Phrase = field(default_factory=list)
    language: str | None = None
    is_inferred: bool = False


@dataclass(eq=False)
class Entry:
    """One term's page. `links` are its relations to other terms, for diagrams: a property and a target."""

    term: Term
    kind: str
    label: str
    short: str
    page: str
    is_own: bool
    is_obsolete: bool = False
    definition: str = ""
    synonyms: list[str] = field(default_factory=list)
    values: dict[Term, list[Value]] = field(default_factory=lambda: defaultdict(list))
    parents: list[Entry] = field(default_factory=list)
    children: list[Entry] = field(default_factory=list)
    inferred_parents: set[Term] = field(default_factory=set)
    links: list[tuple[str, Entry]] = field(default_factory=list)
    uses: list[tuple[Entry, str]] = field(default_factory=list)

    @property
    def iri(self) -> str:
        return terms.lexical(self.term)

    @property
    def order(self) -> tuple[str, str]:
        return self.label.casefold(), self.term

    def lineage(self) -> list[Entry]:
        """One path of ancestors, from the top."""
        path = {self: None}
        while parent := next((one for one in next(reversed(path)).parents if one not in path), None):
            path[parent] = None
        return list(path)[:0:-1]


@dataclass(frozen=True)
class Step:
    """One row of a tree. `opens` if its children follow; `closes` counts the branches that end after it."""

    entry: Entry
    depth: int
    opens: bool
    closes: int


class Catalogue:
    """The terms that an ontology describes, with those of its imports that they refer to or lie under."""

    def __init__(self, edition: Edition, own: set[Term], language: str, *, reasoned: bool) -> None:
        said, self._language = statements(edition.merged), language
        rows = said.rows.filter("stated").sort("s", "p", "o")
        hierarchy = rows.filter(pl.col("p").is_in(PARENTS), pl.col("o").str.starts_with("<")).select("s", "o")
        inferred = classify(edition.snapshot).direct() if reasoned else hierarchy.clear()
        inferred = inferred.join(hierarchy, ["s", "o"], "anti")
        shown = _shown(edition, pl.concat([hierarchy, inferred]))
        mentioned = pl.concat([edition.merged[name].unique().alias("s") for name in "spo"])
        self.names = Names.of(
            edition.merged, mentioned.filter(mentioned.str.starts_with("<")), edition.prefixes, language
        )
        self._phrasing = Phrasing(said.parts, self.names, brief=True)
        kinds, pages = kinds_of(rows), _pages(shown)
        self.entries = {
            term: Entry(term, kinds.get(term, "term"), self._label(term), self._short(term), pages[term], term in own)
            for term in shown
        }
        for s, p, o, notes, _ in rows.iter_rows():
            self._add(s, p, o, notes)
            if p in SYMMETRIC and s != o and terms.is_iri(o):
                self._add(o, p, s, notes)
        for s, o in inferred.iter_rows():
            if (entry := self.entries.get(s)) and o in self.entries:
                entry.values[RDFS.subClassOf].append(Value(self._phrasing.phrase(o), is_inferred=True))
                entry.inferred_parents.add(o)
                self._link(entry, RDFS.subClassOf, o)
        for entry in self.entries.values():
            self._finish(entry)

    def sections(self, entry: Entry, logical: bool) -> list[tuple[str, list[Value]]]:
        """A term's values by property: its axioms, or else its annotations."""
        chosen = [p for p in _LOGICAL if p in entry.values] if logical else entry.values.keys() - set(_LOGICAL)
        named = [(self.names.aspect(p), entry.values[p]) for p in chosen]
        return named if logical else sorted(named, key=lambda pair: (pair[0].casefold(), spelt(pair[1][0].phrase)))

    def _label(self, term: Term) -> str:
        return self.names.labels.get(term) or terms.local_name(term) or terms.lexical(term)

    def _short(self, term: Term) -> str:
        return terms.lexical(self.names.prefixes.shorten(term))

    def _add(self, s: Term, p: Term, o: Term, notes: str) -> None:
        if terms.is_blank(s):
            if not terms.is_iri(o) or p not in SYMMETRIC:
                self._add_axiom(s, p, o, notes)
            return
        if not (entry := self.entries.get(s)) or (p == RDF.type and o in KINDS):
            return
        phrase: Phrase = [terms.lexical(o)] if terms.is_literal(o) else self._phrasing.phrase(o)
        entry.values[p].append(Value(phrase, self._phrasing.notes(notes), terms.language(o)))
        entry.is_obsolete |= p == OWL.deprecated and terms.lexical(o) in ("true", "1")
        self._link(entry, p, o)
        for piece in phrase if p not in (*PARENTS, *SYMMETRIC) or terms.is_blank(o) else ():
            if isinstance(piece, Mention) and (used := self.entries.get(piece.term)) and used is not entry:
                used.uses.append((entry, f"{self.names.aspect(p)} {spelt(phrase)}"))

    def _add_axiom(self, s: Term, p: Term, o: Term, notes: str) -> None:
        """An axiom without a subject is shown on the page of every term in it."""
        tail: Phrase = [f" {self.names.aspect(p)} ", *self._phrasing.phrase(o)] if p != STANDS else []
        value = Value([*self._phrasing.phrase(s), *tail], self._phrasing.notes(notes))
        for term in {piece.term for piece in value.phrase if isinstance(piece, Mention)} & self.entries.keys():
            self.entries[term].values[STANDS].append(value)

    def _link(self, entry: Entry, p: Term, o: Term) -> None:
        target = self.entries.get(o)
        if target and target is not entry and p in PARENTS:
            entry.parents.append(target)
            target.children.append(entry)
        elif target and p in (RDFS.domain, RDFS.range, RDF.type, OWL.inverseOf):
            entry.links.append((self.names.aspect(p), target))
        elif target and p in self.entries and self.entries[p].kind == "object property":
            entry.links.append((self._label(p), target))
        elif terms.is_blank(o) and p in (RDFS.subClassOf, OWL.equivalentClass):
            said = dict(self._phrasing.said(o))
            members = [
                dict(self._phrasing.said(one)) for _, one in self._phrasing.said(said.get(OWL.intersectionOf, ""))
            ]
            for part in (said, *members):
                fillers = [self.entries[part[role]] for role in _FILLERS if part.get(role) in self.entries]
                if terms.is_iri(relation := part.get(OWL.onProperty, "")):
                    entry.links += [(self._label(relation), filler) for filler in fillers]

    def _finish(self, entry: Entry) -> None:
        for values in entry.values.values():
            values.sort(key=lambda value: (value.is_inferred, len(value.phrase) > 1, spelt(value.phrase).casefold()))
        texts = [value for p in DEFINITIONS for value in entry.values.get(p, ()) if isinstance(value.phrase[0], str)]
        best = min(texts, key=lambda value: value.language not in (self._language, None), default=None)
        entry.definition = spelt(best.phrase) if best else ""
        entry.synonyms = [spelt(value.phrase) for p in SYNONYMS for value in entry.values.get(p, ())]
        for p, values in list(entry.values.items()):  # the heading already shows these
            shown = entry.definition if p in DEFINITIONS else entry.label if p in LABEL_PROPERTIES else None
            if len(values) == 1 and not values[0].notes and spelt(values[0].phrase) == shown:
                del entry.values[p]
        entry.parents = sorted(set(entry.parents), key=lambda one: (one.term in entry.inferred_parents, one.order))
        entry.children = sorted(set(entry.children), key=lambda one: one.order)
        entry.links = sorted(set(entry.links), key=lambda link: (link[0], link[1].order))
        entry.uses = sorted(set(entry.uses), key=lambda use: (use[0].order, use[1]))


def _shown(edition: Edition, hierarchy: pl.DataFrame) -> list[Term]:
    s = pl.col("s")
    described = edition.merged["s"].unique().implode()
    quads = edition.quads.filter(pl.col("p") != OWL.imports)
    named = pl.concat([quads[name].unique().alias("s") for name in "so"]).to_frame()
    shown = frontier = named.filter(s.str.starts_with("<"), s.is_in(described))["s"].unique()
    while len(frontier):
        above = hierarchy.filter(s.is_in(frontier.implode()))["o"].unique().alias("s")
        frontier = above.filter(~above.is_in(shown.implode()))
        shown = pl.concat([shown, frontier])
    return sorted(shown.filter(~shown.str.contains(BUILT_IN)))


def _pages(shown: list[Term]) -> dict[Term, str]:
    """File names that differ even where capitals do not, and that depend on no other term."""

    def page(term: Term) -> str:
        stem = re.sub(r"[^A-Za-z0-9_-]+", "-", terms.local_name(term))[:60]
        return f"{stem}-{blake2b(term.encode(), digest_size=4).hexdigest()}.html".lstrip("-")

    return {term: page(term) for term in shown}


def tree(entries: list[Entry]) -> Iterator[Step]:
    """The entries in hierarchy order. One with several parents shows its children under the first only."""
    members, expanded = set(entries), set[Entry]()
    ordered = sorted(entries, key=lambda one: (not members.isdisjoint(one.parents), one.order))
    for root in ordered:  # after the true roots come any that only a cycle leads to
        waiting = [] if root in expanded else [(root, 0)]
        while waiting:
            entry, depth = waiting.pop()
            children = [] if entry in expanded else [one for one in entry.children if one in members]
            expanded.add(entry)
            waiting += [(child, depth + 1) for child in reversed(children)]
            yield Step(entry, depth, bool(children), 0 if children else depth - (waiting[-1][1] if waiting else 0))
