"""Competency questions: a query in NAME.rq, and its expected answer in NAME.csv or in an `# expect:` line."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import polars as pl

from kg.authoring.queries import QueryFile
from kg.authoring.world import World
from kg.errors import InputError
from kg.files import replacing
from kg.mapping.sheets import read_sheet, write_csv
from kg.shacl.names import counted
from kg.sparql import evaluate
from kg.store import terms
from kg.store.prefixes import Prefixes
from kg.store.terms import Term

Row = tuple[str, ...]

_EXPECTATION = re.compile(r"true|false|none|some|(?:at least )?\d+(?: rows?)?")
_ANSWER_SUFFIXES = (".csv", ".tsv", ".xlsx")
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
        if not answer.columns or (not path and "expect" in self.file.fields):
            return None
        with suppress(InputError):
            if path and not any(_row_faults(path, answer, prefixes)):
                return None
        path = path if path and path.suffix != ".xlsx" else self.file.path.with_suffix(".csv")
        cells = [[cell or None for cell in row] for row in answer.rows]
        frame = pl.DataFrame(cells, dict.fromkeys(answer.columns, pl.String), orient="row")
        with replacing(path) as draft:
            draft.write_bytes(write_csv(frame, separator="\t" if path.suffix == ".tsv" else ",").encode())
        return path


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
    def is_header(cells: list[str]) -> bool:
        return {cell.strip().lstrip("?") for cell in cells} == set(answer.columns)

    separator = "," if len(answer.columns) == 1 and b'"' in path.read_bytes() and path.suffix == ".csv" else None
    sheet = read_sheet(path, name=str(path), is_header=is_header, separator=separator)
    frame = sheet.frame.rename(lambda name: name.lstrip("?"))
    if set(frame.columns) != set(answer.columns):
        raise InputError(
            f"{path} has the columns {', '.join(frame.columns)}, but its query gives {', '.join(answer.columns)}"
        )
    expected = frame.select(answer.columns).fill_null("").rows()
    for word, ours, theirs in (("missing", expected, answer.rows), ("unexpected", answer.rows, expected)):
        spare = Counter(tuple(_meaning(cell, prefixes) for cell in row) for row in theirs)
        for row in ours:
            spare[key := tuple(_meaning(cell, prefixes) for cell in row)] -= 1
            if spare[key] < 0:
                yield f"{word}: {answer.shown(row)}"


def _meaning(cell: str, prefixes: Prefixes) -> object:
    """What a cell stands for, however a person or a spreadsheet spelt it."""
    cell = re.sub(r"^'(?=\s*[-=+@]|[\t\r])", "", cell).replace("\r\n", "\n").strip()
    prefix, colon, local = cell.partition(":")
    if _NUMBER.fullmatch(cell) and not re.match(r"0\d", cell):
        return Decimal(cell.replace(",", "."))
    if colon and prefix in prefixes and " " not in cell:
        return prefixes[prefix] + local
    return cell.lower() if cell in ("TRUE", "FALSE") else cell[1:-1] if re.fullmatch(r"<\S+>", cell) else cell
