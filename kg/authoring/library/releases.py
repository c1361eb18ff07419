"""Release dates, typed or from a table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import polars as pl

from kg.authoring.library.records import Submission
from kg.errors import InputError
from kg.mapping import sheets

_ONTOLOGY = ("ontology", "ontology iri", "ontology id", "iri", "id", "acronym", "prefix", "name")
_DATE = ("released", "release date", "date", "issued")
_VERSION = ("version", "tag", "release", "name")


@dataclass(frozen=True)
class Release:
    """A row of a table of releases; `ontology` is an IRI, a short name or an OBO prefix."""

    ontology: str
    submission: Submission


def as_date(given: date | str) -> date:
    """A date that is typed in any spelling that a sheet may hold."""
    if isinstance(given, date):
        return given.date() if isinstance(given, datetime) else given
    try:
        sheet = sheets.Sheet("the date", pl.DataFrame({"date": [given.strip()]}), pl.Series([1]))
        found: date | None = sheets.dates(sheet, "date")[0]
    except InputError:
        found = None
    if found is None:
        raise InputError(f"{given!r} is not a date, or could be either of two; write it as YYYY-MM-DD")
    return found


def read_releases(
    table: Path | bytes, where: Mapping[str, str] | None = None, order: sheets.DateOrder | None = None
) -> list[Release]:
    """The dated rows of a CSV file or workbook whose cells equal those in `where`."""
    sheet = sheets.read_sheet(table, is_header=lambda cells: any(_plain(cell) in _DATE for cell in cells))
    columns = {_plain(name): name for name in sheet.frame.columns}
    ontology, day = (next((columns[name] for name in names if name in columns), None) for names in (_ONTOLOGY, _DATE))
    if ontology is None or day is None:
        raise InputError(f"{sheet.name} needs the columns ontology and date; it has {', '.join(sheet.frame.columns)}")
    version = next((columns[name] for name in _VERSION if columns.get(name, ontology) != ontology), None)
    for name, value in (where or {}).items():
        sheet = sheet.filter(sheet.column(columns.get(_plain(name), name)).eq_missing(value))
    sheet = sheet.filter(sheet.column(day).is_not_null())
    if (nameless := sheet.column(ontology).is_null()).any():
        raise sheet.error(ontology, nameless, "should name an ontology")
    versions = sheet.column(version).to_list() if version else [None] * sheet.frame.height
    rows = zip(sheet.column(ontology), sheets.dates(sheet, day, order), versions, strict=True)
    return [Release(name, Submission(released, tag)) for name, released, tag in rows]


def _plain(header: str) -> str:
    return re.sub(r"[\s_-]+", " ", header.strip().lower())
