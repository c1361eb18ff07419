"""Reading CSV and workbooks into a `Sheet`."""

from __future__ import annotations

import csv
import gzip
import io
import re
import zipfile
import zlib
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from kg.errors import InputError, NotFoundError, TooLargeError
from kg.mapping.sheets import layout
from kg.mapping.sheets.layout import SAMPLE_ROWS, HeaderTest
from kg.mapping.sheets.sheet import Sheet

if TYPE_CHECKING:
    import fastexcel

#: The most that a compressed table or a workbook may unpack to.
MAX_BYTES = 2 << 30
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SAMPLE_CHARACTERS = 1 << 17  # also the longest cell that the csv module reads by default


def is_sheet(name: str | Path) -> bool:
    """Whether a file's name is that of a table that `read_sheet` reads."""
    return str(name).lower().removesuffix(".gz").endswith((".csv", ".tsv", ".tab", ".txt", *_WORKBOOKS))


def read_sheet(
    source: str | Path | bytes,
    *,
    name: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
    separator: str | None = None,
    is_header: HeaderTest | None = None,
    strip: bool = True,
) -> Sheet:
    """Read a file, or the bytes of one called `name`, finding its separator and header.

    Title rows, empty rows, empty columns and repeats of the header are left out. A workbook gives its first sheet with
    anything in it unless `sheet` names one. `is_header` lets a caller that knows its columns pick the header row.
    """
    name = name or ("the table" if isinstance(source, bytes) else Path(source).name)
    content = read_bytes(source, name)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        cells, separator = _workbook_cells(content, name, sheet), None
        sample = [list(row) for row in cells.head(SAMPLE_ROWS).rows()]
        header = _header(sample, name, is_header)
        cells = cells.slice(header + 1)
    else:
        text = _decode(content, name, encoding)
        del content
        if declared := re.match(r'"?sep=(.)"?[;,]*\r?\n', text):
            separator, text = declared[1], "\n" + text[declared.end() :]
        separator = separator or layout.find_separator(text[:_SAMPLE_CHARACTERS])
        sample = list(islice(layout.records(text[:_SAMPLE_CHARACTERS], separator), SAMPLE_ROWS))
        header = _header(sample, name, is_header)
        cells = _delimited_cells(text, name, separator, header, len(sample[header]))
    headers = [" ".join((cell or "").split()) for cell in sample[header]]
    title = tuple(" ".join(layout.filled(row)) for row in sample[:header] if layout.filled(row))
    cells = cells.select(
        pl.when(pl.col(old).str.strip_chars() != "")
        .then(pl.col(old).str.strip_chars() if strip else pl.col(old))
        .alias(new)
        for old, new in zip(cells.columns, layout.column_names(headers), strict=True)
    )
    used = {
        column: header_text
        for column, header_text in zip(cells.columns, headers, strict=True)
        if header_text or cells[column].null_count() < cells.height
    }
    cells = cells.select(cells[column] for column in used)
    rows = pl.int_range(header + 2, header + 2 + cells.height, dtype=pl.UInt32, eager=True).alias("row")
    table = Sheet(name, cells, rows, tuple(used.values()), title, separator)
    empty = pl.all_horizontal(pl.all().is_null())
    repeat = pl.all_horizontal(pl.nth(at).eq_missing(text or None) for at, text in enumerate(used.values()))
    keep = cells.select(~(empty | repeat) if len(used) > 1 else ~empty).to_series()
    return table if keep.all() else table.filter(keep)


def sheet_names(source: str | Path | bytes) -> list[str]:
    """The names of a workbook's sheets."""
    name = "the workbook" if isinstance(source, bytes) else Path(source).name
    return _workbook(read_bytes(source, name), name).sheet_names


def has_cells(content: bytes, sheet: str) -> bool:
    """Whether a workbook's sheet is shown and holds anything."""
    loaded = _workbook(content, "the workbook").load_sheet(sheet, header_row=None, dtypes="string")
    return loaded.width > 0 and loaded.visible == "visible"


def read_bytes(source: str | Path | bytes, name: str) -> bytes:
    """A file's bytes, unpacked if they are gzip."""
    try:
        content = source if isinstance(source, bytes) else Path(source).read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
            _check_size(len(content), name)
    except FileNotFoundError:
        raise NotFoundError(f"There is no file {source!s}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} cannot be read: {error}") from None
    return content


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise TooLargeError(f"{name} unpacks to more than {MAX_BYTES >> 30} GiB; split it")


def _decode(content: bytes, name: str, encoding: str) -> str:
    advice = "save it as UTF-8, or give its encoding (Excel's plain CSV is often cp1252, its Unicode text utf-16)"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not {encoding.removesuffix('-sig')} text; {advice}") from None
    except LookupError:
        raise InputError(f"{encoding!r} is not a known encoding") from None
    if "\0" in text:
        raise InputError(f"{name} holds NUL characters, so it is not {encoding.removesuffix('-sig')} text; {advice}")
    return text.removeprefix("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _header(sample: list[list[str]], name: str, is_header: HeaderTest | None) -> int:
    if not any(map(layout.filled, sample)):
        raise InputError(f"{name} is empty: no header in its first {SAMPLE_ROWS} rows")
    return layout.find_header(sample, is_header)


def _delimited_cells(text: str, name: str, separator: str, header: int, width: int) -> pl.DataFrame:
    """The rows below the header, empty ones included so that positions give row numbers."""
    schema = {f"column_{position}": pl.String for position in range(1, width + 1)}
    content = text.encode()
    cell = rf'(?:"(?:[^"]|"")*"|[^"\n{re.escape(separator)}]*)'
    regular = rf"\A{cell}(?:[\n{re.escape(separator)}]{cell})*\z"
    if '"' not in text or pl.Series([text]).str.contains(regular).item():
        try:
            cells = pl.read_csv(content, has_header=False, separator=separator, schema=schema, skip_rows=header)
        except pl.exceptions.PolarsError:
            pass  # rows of uneven length: read below, where the row at fault can be named
        else:
            return cells.slice(1)
    return pl.DataFrame(_uneven_rows(text, name, separator, header, width), schema=schema, orient="row")


def _uneven_rows(text: str, name: str, separator: str, header: int, width: int) -> list[list[str]]:
    """Typed by hand: quotes inside cells, spaces before quotes, rows that stop early or trail separators."""
    rows: list[list[str]] = []
    padded = re.sub(rf'(?<=[^"{re.escape(separator)}\n]") +(?=[\n{re.escape(separator)}])', "", text)
    try:
        for row in layout.records(padded, separator, strict=True):
            if len(rows) > header and layout.filled(row[width:]):
                raise InputError(
                    f"{name}, row {len(rows) + 1}: {len(row)} cells under a header of {width}; "
                    f"put quotes around a cell that holds {separator!r}"
                )
            rows.append(row[:width] + [""] * (width - len(row)))
    except csv.Error as error:
        raise InputError(f"{name}, row {len(rows) + 1}: a quote is not closed properly ({error})") from None
    return rows[header + 1 :]


def _workbook(content: bytes, name: str) -> fastexcel.ExcelReader:
    import fastexcel

    try:
        if content.startswith(b"PK"):
            _check_size(sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()), name)
        return fastexcel.read_excel(content)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} is not a readable workbook: {str(error).splitlines()[0]}") from None


def _workbook_cells(content: bytes, name: str, sheet: str | None) -> pl.DataFrame:
    book = _workbook(content, name)
    if sheet is not None and sheet not in book.sheet_names:
        raise NotFoundError(f"{name} has no sheet {sheet!r}; its sheets are {', '.join(book.sheet_names)}")
    for candidate in [sheet] if sheet else book.sheet_names:
        loaded = book.load_sheet(candidate, header_row=None, skip_rows=0, dtypes="string")
        if loaded.width and (sheet or loaded.visible == "visible"):
            exact = book.load_sheet(candidate, header_row=None, skip_rows=0, dtypes="float").to_polars()
            return pl.DataFrame([_cell_text(*pair) for pair in zip(loaded.to_polars(), exact, strict=True)])
    return pl.DataFrame()


def _cell_text(shown: pl.Series, exact: pl.Series) -> pl.Series:
    """Cells as text, with the 15 digits of a number that a spreadsheet keeps, and dates without an empty time."""
    rounded = (shown.cast(pl.Float64, strict=False) != exact).fill_null(False) & exact.is_finite().fill_null(False)
    if rounded.any():
        shown = shown.scatter(rounded.arg_true(), [f"{number:.15g}" for number in exact.filter(rounded)])
    if shown.str.contains(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d").sum() == shown.str.ends_with(" 00:00:00").sum():
        return shown.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    return shown
