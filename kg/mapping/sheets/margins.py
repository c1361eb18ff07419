"""The rows around a sheet's data that are no records: units below the header, and totals and footnotes at the end."""

import re
from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from kg.errors import InputError
from kg.mapping.sheets.sheet import Sheet
from kg.mapping.sheets.values import DecimalMark, numbers, shape

_TOTAL = re.compile(r"((grand|overall) )?(totals?|totale|totales|sum|suma|summe|gesamt)( general)?:?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"(sources?|notes?|fuente|notas?|quelle):|[*†#©]+ ?\w+ |```$", re.IGNORECASE)
_UNIT = re.compile(r"[^\d\s]\S{0,19}( \S{1,10})?")
_MOST_FOOTNOTES = 20
_FEWEST_RECORDS = 2


def without_margins(sheet: Sheet, mark: DecimalMark | None = None) -> tuple[Sheet, list[str]]:
    """The records alone, and a note on each row that was left out."""
    found = dict(_margins(sheet, mark)) if sheet.frame.width > 1 else {}
    notes = [f"{sheet.name}, row {row}: left out, as it holds {what}" for row, what in sorted(found.items())]
    return sheet.filter(~sheet.rows.is_in(list(found))) if found else sheet, notes


def _margins(sheet: Sheet, mark: DecimalMark | None) -> Iterator[tuple[int, str]]:
    end = _first_footnote(sheet)
    yield from ((row, "a footnote") for row in sheet.rows[end:])
    if end <= _FEWEST_RECORDS:
        return
    last = _filled(sheet, end - 1)
    label = next((name for name, cell in last.items() if _TOTAL.fullmatch(cell)), None)
    start = int(_are_units(_filled(sheet, 0), _part(sheet, 1, end - bool(label))))
    if start:
        yield sheet.rows[0], "units"
    if label and len(last) > 1 and all(_adds_up(_part(sheet, start, end), name, mark) for name in {*last} - {label}):
        yield sheet.rows[end - 1], "the totals of the rows above"


def _part(sheet: Sheet, start: int, end: int) -> Sheet:
    return Sheet(sheet.name, sheet.frame[start:end], sheet.rows[start:end], separator=sheet.separator)


def _filled(sheet: Sheet, at: int) -> dict[str, str]:
    return {name: cell for name, cell in sheet.frame.row(at, named=True).items() if cell is not None}


def _first_footnote(sheet: Sheet) -> int:
    """Footnotes fill only the first cell, and start as footnotes do, or are a sentence set apart from numbers."""
    first, height = sheet.frame.columns[0], sheet.frame.height
    lone = height
    while lone > max(1, height - _MOST_FOOTNOTES) and list(_filled(sheet, lone - 1)) == [first]:
        lone -= 1
    for at in range(lone, height):
        text, apart = sheet.frame[first][at], sheet.rows[at] > sheet.rows[at - 1] + 1
        above = sheet.frame[first][:at].drop_nulls()
        if _FOOTNOTE.match(text) and not above.str.contains(f"(?i)^({_FOOTNOTE.pattern})").any():
            return at
        if apart and re.search(r"[^\W\d]{2} \w", text) and shape(above) != "text":
            return at
    return height


def _are_units(cells: dict[str, str], below: Sheet) -> bool:
    """Whether a row has only short words, all above columns of numbers or dates. A lone first cell may be a key."""
    if list(cells) == below.frame.columns[:1] or below.frame.height < _FEWEST_RECORDS:
        return False
    return all(
        _UNIT.fullmatch(cell)
        and shape(pl.Series([cell])) == "text"
        and shape(below.frame[name].drop_nulls()) not in ("text", "boolean")
        for name, cell in cells.items()
    )


def _adds_up(sheet: Sheet, column: str, mark: DecimalMark | None) -> bool:
    """Whether a column's last cell is the sum of the others, give or take what showing fewer decimals does."""
    with suppress(InputError):
        values = numbers(sheet, column, mark)
        places = re.search(r"[.,](\d{1,2})\D*$", sheet.frame[column][-1])
        rounding = 10.0 ** -len(places[1]) * min(len(values), 10) / 2 if places else 0
        return bool(abs(values[:-1].sum() - values[-1]) <= rounding + abs(values[-1]) * 1e-9)
    return False
