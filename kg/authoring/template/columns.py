"""A sheet's columns, and what the template of each asks for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kg.errors import InputError
from kg.mapping.sheets import Sheet, read_sheet

ANNOTATIONS = ("A", "AT", "AL", "AI")
ROW_SETTINGS = ("ID", "TYPE", "CLASS_TYPE", "PROPERTY_TYPE", "INDIVIDUAL_TYPE")

_BARE = (*ROW_SETTINGS, "LABEL", "DOMAIN", "RANGE", "CHARACTERISTIC")
_CODES = (*ANNOTATIONS, "SC", "EC", "DC", "C", "SP", "EP", "DP", "IP", "P", "TI", "SI", "DI", "I")
_TEMPLATE = re.compile(
    rf"(?P<depth>>*)(?:(?P<bare>{'|'.join(_BARE)})|(?P<code>{'|'.join(_CODES)}) (?P<argument>(?!SPLIT=).+?))"
    r"(?: SPLIT=(?P<split>.+))?"
)
_PLAIN_HEADERS = {
    name: template
    for names, template in {
        "id|iri|identifier|curie|term id": "ID",
        "label|name": "LABEL",
        "type|kind": "TYPE",
        "parent|parents|superclass|subclass of|is a": "C % SPLIT=|",
        "equivalent to|logical definition": "EC %",
        "disjoint with": "DC % SPLIT=|",
        "definition": "A skos:definition",
        "synonym|synonyms": "A skos:altLabel SPLIT=|",
        "comment|comments": "A rdfs:comment",
        "domain": "DOMAIN",
        "range": "RANGE",
    }.items()
    for name in names.split("|")
}


@dataclass(frozen=True)
class Column:
    """`depth` counts the `>` signs: such a column annotates what the nearest shallower one to its left states."""

    name: str
    title: str
    code: str
    argument: str
    split: str | None
    depth: int

    def values(self, cell: str | None) -> list[str]:
        parts = re.split(rf"(?<!\\){re.escape(self.split)}", cell or "") if self.split else [cell or ""]
        unescaped = (part.replace(f"\\{self.split}", self.split) if self.split else part for part in parts)
        return [value for value in map(str.strip, unescaped) if value]


@dataclass(frozen=True)
class Table:
    """A sheet with its templates. `unused` are the plain headers that mean nothing here."""

    sheet: Sheet
    columns: tuple[Column, ...]
    unused: tuple[str, ...] = ()


def read_table(
    source: Path | bytes, *, name: str | None = None, sheet: str | None = None, encoding: str = "utf-8-sig"
) -> Table:
    """The template row is the one with the most templates. A sheet without one is read by its headers."""
    rows: list[list[str]] = []

    def read(wanted: list[str] | None) -> Sheet:
        def is_wanted(row: Sequence[str]) -> bool:
            rows.append([" ".join(cell.split()) for cell in row])
            return rows[-1] == wanted

        return read_sheet(source, name=name, sheet=sheet, encoding=encoding, is_header=is_wanted)

    first = read(None)
    candidates = [row for row in rows if {"ID", "LABEL"}.intersection(row)]
    best = max(reversed(candidates), key=lambda row: sum(bool(_parts(cell)) for cell in row), default=[])
    others = [cell for cell in best if cell not in _BARE]
    if best and (any(map(_parts, others)) or not any(map(_plain, others))):
        table = read(best)
        pairs = zip(table.frame.columns, table.headers, strict=True)
        return Table(table, tuple(_column(table, name, header, header) for name, header in pairs if header))
    header = next((row for row in rows if {"ID", "LABEL"}.intersection(map(_plain, row))), None)
    if header is None:
        raise InputError(
            f"{first.name} has no row of templates. Give it a column ID or LABEL, and beside it such as `SC %` for a "
            "parent and `A rdfs:comment` for an annotation."
        )
    table = read(header)
    named = list(zip(table.frame.columns, table.headers, strict=True))
    columns = tuple(_column(table, name, title, _plain(title)) for name, title in named if _plain(title))
    return Table(table, columns, tuple(title or name for name, title in named if not _plain(title)))


def _parts(template: str) -> re.Match[str] | None:
    """ROBOT's older `CI` and `>C p` are `C %` and `>A p`."""
    return _TEMPLATE.fullmatch(re.sub(r"^(>+)C ", r"\1A ", re.sub(r"^CI(?= SPLIT=|$)", "C %", template)))


def _plain(header: str) -> str:
    return _PLAIN_HEADERS.get(header.lower().replace("_", " "), "")


def _column(sheet: Sheet, name: str, title: str, template: str) -> Column:
    parts, place = _parts(template), f"{sheet.name}, column {title!r}"
    if parts is None or (parts["depth"] and parts["code"] not in ANNOTATIONS):
        raise InputError(
            f"{place}: this is no template. One starts with {', '.join((*_BARE, *_CODES))}; "
            "leave it empty to pass over the column."
        )
    code, argument = parts["bare"] or parts["code"], parts["argument"] or "%"
    if code not in (*ANNOTATIONS, "I") and "%" not in argument:
        raise InputError(f"{place}: the template needs a % for the cell's value, as in `{code} %`")
    return Column(name, title, code, argument, parts["split"], len(parts["depth"]))
