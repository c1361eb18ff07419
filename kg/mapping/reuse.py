"""The classes, properties and entities that a store already has, found by name."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from kg.store import columns, terms
from kg.store.labels import label_properties
from kg.store.snapshot import Snapshot
from kg.store.terms import DCTERMS, OWL, RDF, RDFS, SH, SKOS, XSD, Term

_PROPERTY_TYPES = (RDF.Property, OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty)
_CODES = (SKOS.altLabel, SKOS.notation, DCTERMS.identifier)


def words(name: str) -> list[str]:
    """The lower-case words of a name in any convention.

    >>> words("birthDate (ISO)")
    ['birth', 'date', 'iso']
    """
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", unicodedata.normalize("NFC", name))
    return re.findall(r"[^\W_]+", spaced.lower())


def squashed(name: str) -> str:
    """What spellings of one name share."""
    return "".join(words(name))


def singulars(name: str) -> set[str]:
    """A squashed name, and whatever it may be the English plural of."""
    name = squashed(name)
    endings = {"s": "", "es": "", "ies": "y", "people": "person", "children": "child"}
    return {name, *(name.removesuffix(end) + stem for end, stem in endings.items() if name.endswith(end))} - {""}


@dataclass(frozen=True)
class Property:
    """A property of the store. `links` is None where nothing shows whether its values are resources or literals."""

    term: Term
    links: bool | None
    range: Term | None


class Known:
    """Names in a snapshot. Entities whose IRIs start as in `own` were made from the same source, and are ignored."""

    def __init__(self, snapshot: Snapshot, own: tuple[str, ...] = ()) -> None:
        self._snapshot, self._own = snapshot, own

    def kind(self, name: str) -> Term | None:
        """The class that a table or column is named after; the one with most instances, if there are several."""
        return next(
            (term for form in sorted(singulars(name), reverse=True) for term in self._classes.get(form, ())), None
        )

    def properties(self, name: str, subject_class: Term | None = None) -> list[Property]:
        """The properties of that name: first those that a class uses, then the most used."""
        found = self._properties.get(squashed(name), [])
        if subject_class and len(found) > 1:
            snapshot = self._snapshot
            instances = snapshot.match(None, RDF.type, subject_class)["s"]
            declared = snapshot.subjects(RDFS.domain, subject_class)
            found = sorted(found, key=lambda term: term not in declared and snapshot.match(instances, term).is_empty())
        return [self._property(term) for term in found]

    def is_declared(self, term: Term) -> bool:
        """Whether the store gives a term a type, and so a meaning that a new property must not take over."""
        return not self._snapshot.match(term, RDF.type).is_empty()

    def entities(self, names: pl.Series, of_class: Term) -> pl.Series:
        """For each name, the one instance of a class that bears it; null where there is none, or there are several."""
        named = self._unambiguous(self._entities.filter(pl.col("kind") == of_class))
        found = _keys(names).to_frame("key").join(named, on="key", how="left", maintain_order="left")
        return self._snapshot.terms.decode(found["s"])

    def shares(self, names: pl.Series) -> dict[Term, float]:
        """For each class, the share of the distinct names that one of its instances bears; the greatest first."""
        if self._entities.is_empty():
            return {}
        keys = _keys(names.drop_nulls().unique()).unique().to_frame("key")
        counts = self._unambiguous(self._entities.join(keys, on="key", how="semi")).group_by("kind").len()
        sizes = self._entities.join(counts, on="kind", how="semi").group_by("kind").agg(size=pl.len())
        ranked = counts.join(sizes, on="kind").sort("len", "size", "kind", descending=[True, True, False])
        return {kind: count / keys.height for kind, count, _ in ranked.rows()}

    @staticmethod
    def _unambiguous(named: pl.DataFrame) -> pl.DataFrame:
        return named.unique(["kind", "key"], keep="none")

    @cached_property
    def _entities(self) -> pl.DataFrame:
        """Each entity `s` with each `kind` it has and each `key` it goes by. One with no type is an rdfs:Resource."""
        snapshot = self._snapshot
        naming = pl.concat([pl.Series(label_properties(snapshot), dtype=pl.UInt32), snapshot.terms.ids(_CODES)])
        labelled = snapshot.decode(snapshot.triples(p=naming), ["o"]).filter(columns.is_literal(pl.col("o")))
        typed = snapshot.decode(snapshot.pairs(RDF.type), ["o"]).rename({"o": "kind"})
        everything = pl.concat([labelled["s"], typed["s"]]).unique().to_frame("s")
        everything = everything.with_columns(term=snapshot.terms.decode(everything["s"]))
        term = pl.col("term")
        everything = everything.filter(
            columns.is_iri(term), *(~term.str.starts_with(f"<{start}") for start in self._own)
        )
        properties = snapshot.match(None, RDF.type, snapshot.terms.ids(_PROPERTY_TYPES))
        everything = everything.join(properties, on="s", how="anti")
        names = pl.concat(
            [
                labelled.join(everything, on="s", how="semi").select("s", name=columns.lexical(pl.col("o"))),
                everything.select("s", name=columns.local_name(term)),
            ]
        )
        names = names.select("s", key=_keys(names["name"])).drop_nulls().unique()
        untyped = names.join(typed, on="s", how="anti").with_columns(kind=pl.lit(RDFS.Resource))
        return pl.concat([names.join(typed, on="s"), untyped])

    @cached_property
    def _classes(self) -> dict[str, list[Term]]:
        snapshot = self._snapshot
        counts = dict(snapshot.decode(snapshot.pairs(RDF.type).group_by("o").len(), ["o"]).rows())
        declared = [term for kind in (OWL.Class, RDFS.Class) for term in snapshot.subjects(RDF.type, kind)]
        named = self._by_name(dict.fromkeys(declared, 0) | counts)
        return {form: found for name, found in sorted(named.items()) for form in singulars(name)} | named

    @cached_property
    def _properties(self) -> dict[str, list[Term]]:
        snapshot = self._snapshot
        declared = [term for kind in _PROPERTY_TYPES for term in snapshot.subjects(RDF.type, kind)]
        declared += snapshot.objects(None, SH.path)
        used = {snapshot.terms.term(id): count for id, count in snapshot.predicates().items()}
        return self._by_name(dict.fromkeys(declared, 0) | used)

    def _by_name(self, uses: dict[Term, int]) -> dict[str, list[Term]]:
        """Terms under their local names and labels, the most used first. RDF's own words are too general to match."""
        snapshot = self._snapshot
        builtin = (RDF, RDFS, OWL, SH, XSD)
        usable = [term for term in uses if terms.is_iri(term) and not any(term in space for space in builtin)]
        usable += [term for term in (RDFS.label, RDFS.comment) if term in uses]
        labels = snapshot.triples(snapshot.terms.ids(usable), pl.Series(label_properties(snapshot), dtype=pl.UInt32))
        names = [(term, terms.local_name(term)) for term in usable]
        names += [(term, terms.lexical(label)) for term, _, label in snapshot.decode(labels).rows()]
        found: dict[str, list[Term]] = {}
        for term, name in sorted(names, key=lambda pair: (-uses[pair[0]], pair[0])):
            found.setdefault(squashed(name), []).append(term)
        return {name: list(dict.fromkeys(named)) for name, named in found.items() if name}

    def _property(self, term: Term) -> Property:
        snapshot = self._snapshot
        shapes = snapshot.match(None, SH.path, term)["s"]
        ranges = snapshot.objects(term, RDFS.range) + snapshot.objects(shapes, SH.datatype)
        ranges += snapshot.objects(shapes, SH["class"])
        stated = next((one for one in ranges if terms.is_iri(one)), None)
        kinds, values = snapshot.objects(term, RDF.type), snapshot.terms.decode(snapshot.match(p=term)["o"].head(1000))
        links = None
        if OWL.ObjectProperty in kinds or OWL.DatatypeProperty in kinds:
            links = OWL.ObjectProperty in kinds
        elif stated:
            links = stated not in XSD and stated not in (RDFS.Literal, RDF.langString)
        elif 0 < (literals := values.str.starts_with('"').sum()) < len(values):
            links = None
        elif len(values):
            links = not literals
        return Property(term, links, stated)


def _keys(names: pl.Series) -> pl.Series:
    return names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"(?:[\s_]|%20)+", " ").str.strip_chars()
