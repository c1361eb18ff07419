"""Lists of terms as people keep them: one a line, a sheet with a `term` column, or what `kg onto terms` prints."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from kg.authoring.fences import WORKBOOKS, unfenced
from kg.authoring.reuse.terms import CorpusTerm
from kg.errors import InputError
from kg.mapping import sheets

type Terms = str | Path | CorpusTerm | Iterable[str | Path | CorpusTerm]
"""A `str` is always a term, so that a remote caller can name no file. A `Path` is a list, and `-` is standard input."""

_HEADERS = ("term", "terms", "keyword", "keywords", "iri", "id", "label")


def read_terms(given: Terms) -> list[str]:
    """The distinct terms, in order."""
    found: list[str] = []
    for item in [given] if isinstance(given, str | Path | CorpusTerm) else given:
        found += _listed(item) if isinstance(item, Path) else [item if isinstance(item, str) else item.term]
    distinct = list(dict.fromkeys(filter(None, (" ".join(term.split()) for term in found))))
    if not distinct:
        raise InputError("no terms were given")
    return distinct


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that kept a spreadsheet from running it."""
    return re.sub(r"^'(?=\s*[-=+@])", "", cell)


def _listed(path: Path) -> Iterable[str]:
    name = "standard input" if str(path) == "-" else str(path)
    content = unfenced(sheets.read_bytes(sys.stdin.buffer.read() if str(path) == "-" else path, name))
    if content.startswith(WORKBOOKS):
        return _column(content, name)
    try:
        lines = content.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not valid UTF-8; save the file as UTF-8") from None
    filled = [line for line in lines if line.strip()]
    if filled and filled[0].lstrip().startswith("{"):
        return _records(lines, name)
    opening = [re.split("[,;\t]", line.replace('"', "")) for line in filled[:5]]
    # Further down a plain list, "term" is a term.
    is_csv = path.suffix.lower() == ".csv"
    if any(_is_header(cells) for at, cells in enumerate(opening) if at == 0 or len(cells) > 1 or is_csv):
        return _column(content, name)
    plain = [kept for line in filled if (kept := re.sub(r"(^|\s)#.*", "", line).strip())]
    if len(plain) == 1 and "\t" not in plain[0]:
        return re.split(r";|,(?!\d)", plain[0])
    if is_csv:
        return _column(content, name)
    return [line.partition("\t")[0] for line in plain]


def _is_header(cells: Sequence[str]) -> bool:
    """Alone on a line, "id" and "label" are more likely terms than headers."""
    return any(cell.strip().lower() in (_HEADERS if len(cells) > 1 else _HEADERS[:-2]) for cell in cells)


def _column(content: bytes, name: str) -> list[str]:
    """The column with a known header; else the first, with its first row, since a bare list has no header."""
    sheet = sheets.read_sheet(content, name=name, is_header=_is_header)
    columns = {column.lower(): column for column in sheet.frame.columns}
    known = next((columns[header] for header in _HEADERS if header in columns), None)
    cells = sheet.column(known or sheet.frame.columns[0]).drop_nulls().to_list()
    return [unguarded(cell) for cell in (cells if known else [*sheet.headers[:1], *cells])]


def _records(lines: list[str], name: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        try:
            term = json.loads(line)["term"] if line.strip() else ""
        except ValueError, LookupError, TypeError, RecursionError:
            term = None
        if not isinstance(term, str):
            raise InputError(f'{name}, line {number}: expected a JSON object with the text "term"')
        yield term
