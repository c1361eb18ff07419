"""Competency questions: a query in NAME.rq, and its expected answer in NAME.csv or in an `# expect:` line."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path

import polars as pl

from kg.authoring.fences import unfenced
from kg.authoring.queries import QueryFile
from kg.authoring.world import World
from kg.errors import InputError
from kg.files import replacing
from kg.mapping import sheets
from kg.shacl.names import counted
from kg.sparql import evaluate
from kg.store import terms
from kg.store.prefixes import Prefixes
from kg.store.terms import Term

type Row = tuple[str, ...]

_EXPECTATION = re.compile(r"true|false|none|some|(?:at least )?\d+(?: rows?)?")
_ANSWER_SUFFIXES = (".csv", ".tsv", ".xlsx")
_NO_SEPARATOR = "\x1f"  # in a sheet of one column, commas and semicolons are text
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d{1,4})?")


@dataclass(frozen=True)
class Answer:
    """A query's rows as a sheet shows them, sorted. An ASK has no column, and one empty row if it is true."""

    columns: tuple[str, ...]
    rows: tuple[Row, ...]

    def shown(self, row: Row) -> str:
        return ", ".join(cell or "(empty)" for cell in row) if self.columns else "yes"


@dataclass(frozen=True)
class Question:
    """Rows are compared in any order, and a repeated row must be repeated as often."""

    file: QueryFile
    on_disk: bool = True

    @property
    def name(self) -> str:
        return self.file.path.stem

    @property
    def answer_file(self) -> Path | None:
        paths = map(self.file.path.with_suffix, _ANSWER_SUFFIXES if self.on_disk else ())
        return next(filter(Path.exists, paths), None)

    def ask(self, world: World) -> Answer:
        result = evaluate(self.file.parsed(world.prefixes), world.view, engine=world.engine)
        if result.form == "ASK":
            return Answer((), ((),) * bool(result))
        rows = (tuple(_cell(term, world.prefixes) for term in row) for row in result.terms.iter_rows())
        return Answer(tuple(result.variables), tuple(sorted(filter(any, rows))))

    def faults(self, answer: Answer, prefixes: Prefixes) -> list[str]:
        """How an answer differs from the expected one."""
        expect = self.file.fields.get("expect", "" if answer.columns else "true").lower()
        if expect and not _EXPECTATION.fullmatch(expect):
            raise InputError(
                f"{self.file.path}: expect true, false, none, some, `3 rows` or `at least 3`, not {expect!r}"
            )
        faults = list(_count_faults(expect, answer)) if expect else []
        if answer.columns and (path := self.answer_file):
            return faults + list(_row_faults(path, answer, prefixes))
        if not expect:
            found = counted(len(answer.rows), "row")
            return [f"it has no expected answer; if the {found} that it gives are right, `--accept` records them"]
        return faults

    def accept(self, answer: Answer, prefixes: Prefixes) -> Path | None:
        """Record an answer as the expected one, unless it is so already or an `# expect:` line stands for it."""
        path = self.answer_file
        if not answer.columns or not self.on_disk or (not path and "expect" in self.file.fields):
            return None
        with suppress(InputError):
            if path and not any(_row_faults(path, answer, prefixes)):
                return None
        path = path if path and path.suffix != ".xlsx" else self.file.path.with_suffix(".csv")
        cells = [[cell or None for cell in row] for row in answer.rows]
        frame = pl.DataFrame(cells, dict.fromkeys(answer.columns, pl.String), orient="row")
        with replacing(path) as draft:
            draft.write_bytes(sheets.write_csv(frame, separator="\t" if path.suffix == ".tsv" else ",").encode())
        return path


def given_questions(queries: Mapping[str, str]) -> list[Question]:
    """Questions that have no files, from their queries by name."""
    return [Question(QueryFile.of(Path(name), text), on_disk=False) for name, text in queries.items()]


def _cell(term: Term | None, prefixes: Prefixes) -> str:
    if term is None or terms.is_blank(term):
        return "[]" if term else ""
    return terms.lexical(term) if terms.is_literal(term) else terms.lexical(prefixes.shorten(term))


def _count_faults(expect: str, answer: Answer) -> Iterator[str]:
    count = len(answer.rows)
    if number := re.search(r"\d+", expect):
        holds = count >= int(number[0]) if expect.startswith("at least") else count == int(number[0])
    else:
        holds = bool(count) == (expect in ("true", "some"))
    if not holds:
        yield f"expected {expect}, but found {counted(count, 'row') if answer.columns else str(bool(count)).lower()}"
        yield from (f"unexpected: {answer.shown(row)}" for row in answer.rows if answer.columns and expect == "none")


def _row_faults(path: Path, answer: Answer, prefixes: Prefixes) -> Iterator[str]:
    expected = _expected(path, answer)
    for word, ours, theirs in (("missing", expected, answer.rows), ("unexpected", answer.rows, expected)):
        spare = Counter(tuple(_meaning(cell, prefixes) for cell in row) for row in theirs)
        for row in ours:
            spare[key := tuple(_meaning(cell, prefixes) for cell in row)] -= 1
            if spare[key] < 0:
                yield f"{word}: {answer.shown(row)}"


def _expected(path: Path, answer: Answer) -> list[Row]:
    """The sheet's rows, in the query's columns. Other columns, such as one of notes, are passed over."""

    def plain(header: str) -> str:
        return header.strip().lstrip("?").lower()

    wanted = set(map(plain, answer.columns))
    content = unfenced(sheets.read_bytes(path, str(path)))
    lines = {plain(line.strip('"')) for line in content.decode("utf-8-sig", "replace").splitlines()[:20]}
    separator = _NO_SEPARATOR if len(wanted) == 1 and wanted <= lines else None
    sheet = sheets.read_sheet(
        content, name=str(path), is_header=lambda cells: wanted <= set(map(plain, cells)), separator=separator
    )
    names = {key: name for spelt in (plain, str) for name in sheet.frame.columns for key in [spelt(name.lstrip("?"))]}
    if not wanted <= set(map(plain, names)):
        raise InputError(
            f"{path} has the columns {', '.join(sheet.frame.columns)}, but its query gives {', '.join(answer.columns)}"
        )
    columns = [
        _as_given(sheet, names.get(variable) or names[plain(variable)], {row[place] for row in answer.rows} - {""})
        for place, variable in enumerate(answer.columns)
    ]
    return list(filter(any, zip(*(column.fill_null("") for column in columns), strict=True)))


def _as_given(sheet: sheets.Sheet, column: str, given: set[str]) -> pl.Series:
    """Where the query gives dates or numbers, a spreadsheet may have saved them in a spelling of its own."""
    cells = sheet.column(column)
    if given and all(map(_DATE.fullmatch, given)):
        readings = [partial(sheets.dates, sheet, column, order) for order in ("dmy", "mdy")]
    elif given and all(map(_NUMBER.fullmatch, given)):
        readings = [partial(sheets.decimals, sheet, column, mark) for mark in (".", ",")]
    else:
        return cells
    found = [cells]
    for reading in readings:
        with suppress(InputError):
            found.append(reading().cast(pl.String))
    meant = {_meaning(value, {}) for value in given}
    return max(found, key=lambda one: sum(_meaning(cell, {}) in meant for cell in one.drop_nulls()))


def _meaning(cell: str, prefixes: Mapping[str, str]) -> object:
    """What a cell stands for, however a person or a spreadsheet spelt it."""
    cell = unicodedata.normalize("NFC", cell)
    cell = re.sub(r"^'(?=\s*[-=+@]|[\t\r])", "", cell).replace("\r\n", "\n").strip()
    prefix, colon, local = cell.partition(":")
    if _NUMBER.fullmatch(cell) and not re.match(r"0\d", cell):
        return Decimal(cell.replace(",", "."))
    if colon and prefix in prefixes and " " not in cell:
        return prefixes[prefix] + local
    return cell.lower() if cell in ("TRUE", "FALSE") else cell[1:-1] if re.fullmatch(r"<\S+>", cell) else cell
