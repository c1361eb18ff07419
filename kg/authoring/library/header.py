"""What an ontology's file says of itself."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import polars as pl

from kg.authoring.imports import imported_iris
from kg.store import terms
from kg.store.terms import OWL, RDF, SKOS, Term

LICENCE_SEPARATOR = " | "

# By local name, since every vocabulary has its own `license`, `title` and `date`. The first that gives a value wins.
_DATES = ("versioniri", "versioninfo", "modified", "datemodified", "issued", "date", "created", "creation_date")
_LICENCES = ("license", "licence", "terms_license")
_TITLES = ("title", "terms_title", "label", "preflabel")
_COMMONS = r"https?://creativecommons\.org/(?:licenses|publicdomain)/[\w-]+/\d\.\d/?"  # OBO files have it in a remark
_DAYS = (
    r"(?<!\d)(?P<year>(?:19|20)\d\d)(?P<mark>[-/.]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)(?!\d)",
    r"(?<!\d)(?P<day>\d\d):(?P<month>\d\d):(?P<year>\d{4})",  # as OBO files write it
)


@dataclass(frozen=True)
class Header:
    iri: Term | None
    version_iri: Term | None
    version: str | None
    released: date | None
    title: str | None
    licence: str | None


def read_header(quads: pl.DataFrame) -> Header:
    """The header of the ontology, or SKOS concept scheme, that a document declares and does not import.

    A document that declares neither, but lies in one named graph, goes by that graph's name.
    """
    is_ontology = pl.col("o").str.ends_with("#Ontology>") | (pl.col("o") == SKOS.ConceptScheme)
    declared = quads.filter(pl.col("p") == RDF.type, is_ontology)
    imported = set(imported_iris(quads))
    ranked = sorted(declared.select("s", "o").rows(), key=lambda row: (row[0] in imported, row[1] != OWL.Ontology))
    subject = ranked[0][0] if ranked else quads["g"][0] if quads["g"].n_unique() == 1 else ""
    values: dict[str, list[Term]] = {}
    stated = quads.filter(pl.col("s") == subject).select("p", "o").rows()
    for predicate, value in sorted(stated, key=lambda row: (terms.language(row[1]) not in (None, "en"), row[1])):
        if not terms.is_blank(value):
            values.setdefault(terms.local_name(predicate).lower(), []).append(value)

    def texts(*names: str) -> list[str]:
        return [terms.lexical(value).strip() for name in names for value in values.get(name, [])]

    days = (max(filter(None, map(_day, texts(name))), default=None) for name in _DATES)
    licences = texts(*_LICENCES) or texts("rights") or re.findall(_COMMONS, " ".join(texts("comment")))
    return Header(
        subject if terms.is_iri(subject) else None,
        next(filter(terms.is_iri, values.get("versioniri", [])), None),
        next(iter(texts("versioniri", "versioninfo")), None),
        next(filter(None, days), None),
        next(iter(texts(*_TITLES)), None),
        LICENCE_SEPARATOR.join(dict.fromkeys(licences)) or None,
    )


def _day(text: str) -> date | None:
    for pattern in _DAYS:
        if found := re.search(pattern, text):
            with suppress(ValueError):
                return date(int(found["year"]), int(found["month"]), int(found["day"]))
    return None
