"""Drafting a mapping from keys, column types and the names that the store already has."""

from collections.abc import Iterator
from dataclasses import replace

from kg.mapping.keys import KEY_WORDS, NAME_WORDS, Relation, relations, remarks, subject_of
from kg.mapping.model import Join, PredicateObjects, Reuse, Template, TermMap, TriplesMap
from kg.mapping.reuse import Known, Property, singulars, squashed, words
from kg.mapping.sources import Sources
from kg.mapping.tables import ForeignKey, ill_formed
from kg.mapping.terms import invalid_iris
from kg.store import terms
from kg.store.lexical import DATATYPES
from kg.store.snapshot import Snapshot
from kg.store.terms import XSD, Term

_MOST = 0.5  # the share of a column's distinct values that must name entities, where only the values suggest it


def draft(sources: Sources, snapshot: Snapshot, base: str) -> tuple[list[TriplesMap], list[str]]:
    """A triples map for each table of the sources, with new IRIs under `base`, and notes on what deserves a look."""
    found = relations(sources)
    known = Known(snapshot, tuple(_stem(relation, base) for relation in found))
    maps = [_Drafter(relation, found, known, base).triples_map() for relation in found]
    return maps, [note for relation in found for note in remarks(relation)]


def _stem(relation: Relation, base: str) -> str:
    return f"{base}{_local(relation.name)}/"


def _local(name: str) -> str:
    """A name fit for an IRI and a query: as it is written if it is so already, else its words."""
    return name if name.isidentifier() and name[0].islower() else "_".join(words(name)) or "value"


def _map_name(relation: Relation) -> Term:
    return f"<#{_local(relation.name)}>"


def _reference(column: str) -> TermMap:
    return TermMap("Literal", reference=column)


class _Drafter:
    def __init__(self, relation: Relation, others: list[Relation], known: Known, base: str) -> None:
        self._relation, self._known, self._base = relation, known, base
        self._others = {other.name: other for other in others}
        self._class = known.kind(relation.name)
        self._taken: set[Term] = set()

    def triples_map(self) -> TriplesMap:
        relation = self._relation
        kind = self._class or terms.iri(self._base + "".join(word.capitalize() for word in words(relation.name)))
        return TriplesMap(_map_name(relation), relation.source, self._subject(), (kind,), (), tuple(self._properties()))

    def _subject(self) -> TermMap:
        relation = self._relation
        if not relation.key:
            return TermMap("BlankNode", reference="$" if relation.inner else None)
        if len(relation.key) == 1 and self._holds_iris(relation.key[0]):
            return TermMap("IRI", reference=relation.key[0])
        pieces = (_stem(relation, self._base), *["/"] * (len(relation.key) - 1), "")
        subject = TermMap("IRI", template=Template(pieces, relation.key))
        for column in relation.columns if self._class else ():
            named = column in self._name_columns() and relation.is_unique(column)
            if named and self._class in self._known.shares(relation.text(column)):
                return replace(subject, reuse=Reuse(column, self._class))
        return subject

    def _name_columns(self) -> list[str]:
        relation = self._relation
        names = {start + word for start in ("", *singulars(relation.name)) for word in NAME_WORDS}
        return [column for column in relation.columns if squashed(column) in names]

    def _properties(self) -> Iterator[PredicateObjects]:
        relation = self._relation
        foreign = [key for key in relation.foreign if key.table in self._others]
        linked = {key.columns[0] for key in foreign if len(key.columns) == 1 and self._always_found(key)}
        for column in relation.columns:
            if column not in linked or relation.key == (column,):
                yield self._column(column, reuse=not any(column in key.columns for key in foreign))
        for key in foreign:
            pairs = zip(key.columns, key.parent_columns or self._others[key.table].key, strict=True)
            conditions = tuple((_reference(child), _reference(parent)) for child, parent in pairs)
            name = subject_of(key.columns[0]) if len(key.columns) == 1 else key.table
            name = key.table if name in KEY_WORDS else name
            yield self._link(name, Join(_map_name(self._others[key.table]), conditions))
        for reference, child in relation.nested.items():
            if child.key:
                (own,) = child.key
                path = reference if reference.endswith("[*]") else f"{reference}[*]"
                condition = _reference(path + (own[1:] if own.startswith("$") else f".{own}")), _reference(own)
                yield self._link(reference, Join(_map_name(child), (condition,)))
            else:
                yield self._link(reference, TermMap("BlankNode", reference=reference))

    def _always_found(self, key: ForeignKey) -> bool:
        """Whether a link says all that its column does. If not, the column is kept beside it."""
        parent = self._others[key.table]
        column, target = key.columns[0], (key.parent_columns or parent.key)[0]
        values = self._relation.table.column(column).text
        if self._relation.datatypes.get(column) == parent.datatypes.get(target):
            values = self._relation.text(column)
        return values.drop_nulls().is_in(parent.text(target).implode()).all()

    def _link(self, name: str, target: TermMap | Join, *also: str) -> PredicateObjects:
        return PredicateObjects((self._predicate(self._existing(True, name, *also), name),), (target,))

    def _column(self, column: str, *, reuse: bool) -> PredicateObjects:
        relation = self._relation
        datatype = relation.datatypes.get(column)
        if self._holds_iris(column):
            return self._link(column, TermMap("IRI", reference=column))
        existing = self._existing(False, column)
        if existing and existing.range in DATATYPES and not ill_formed(relation.text(column), existing.range).any():
            datatype = existing.range
        value = replace(_reference(column), datatype=TermMap("IRI", datatype) if datatype else None)
        if reuse and (kind := self._class_named_in(column, existing)):
            return self._link(subject_of(column), replace(value, reuse=Reuse(column, kind)), column)
        return PredicateObjects((self._predicate(existing, column),), (value,))

    def _class_named_in(self, column: str, as_literal: Property | None) -> Term | None:
        """The class of the store's entities that a column's values name, if they do."""
        relation, stem = self._relation, subject_of(column)
        link, namesake = self._existing(True, stem, column), self._known.kind(stem)
        if column in self._name_columns() or relation.key == (column,) or relation.is_count(column):
            return None
        if as_literal and as_literal.links is False and not link and not as_literal.term.startswith(f"<{self._base}"):
            return None
        words_only = column not in relation.datatypes and relation.table.column(column).datatypes() == {XSD.string}
        if not words_only and not namesake:
            return None
        shares = self._known.shares(relation.text(column))
        if expected := next((kind for kind in (link and link.range, namesake) if kind in shares), None):
            return expected
        best, share = next(iter(shares.items()), (None, 0))
        if not words_only or relation.text(column).str.contains(r"^[\d\W]+$").all():
            return None
        return best if share > _MOST or (link and link.links) else None

    def _holds_iris(self, column: str) -> bool:
        text = self._relation.text(column).drop_nulls()
        looks = len(text) > 0 and all(part.str.contains("^(https?://|urn:)").all() for part in (text.head(10), text))
        return looks and not invalid_iris(text).any()

    def _existing(self, links: bool, *names: str) -> Property | None:
        spellings = [*names, *(f"has {name}" for name in names)]
        found = (one for name in spellings for one in self._known.properties(name, self._class))
        return next((one for one in found if one.links in (links, None) and one.term not in self._taken), None)

    def _predicate(self, existing: Property | None, name: str) -> TermMap:
        """The store's property, or a new one that no other column of this table has."""
        term, repeat = existing.term if existing else terms.iri(self._base + _local(name)), 1
        while term in self._taken or (not existing and self._known.is_declared(term)):
            term = terms.iri(f"{self._base}{_local(name)}_{(repeat := repeat + 1)}")
        self._taken.add(term)
        return TermMap("IRI", term)
