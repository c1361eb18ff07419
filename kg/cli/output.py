"""Results go to standard output, messages to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kg.store.journal import Revision

_MOST_WRAPPED = 2000  # rows; wrapping more takes seconds
_WIDEST = 100  # one long cell does not pad every other row
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"}


def printable(text: object) -> str:
    """Text that cannot drive a terminal."""
    return str(text).translate(_CONTROLS)


def without_passwords(message: str) -> str:
    """A message may repeat an argument, so the password of any address in it is hidden."""
    return re.sub(r"(https?:/+[^/\s:@]*:)[^/\s]+@", r"\1***@", message)


def note(message: str) -> None:
    print(printable(without_passwords(message)), file=sys.stderr)


def json_lines(results: Iterable[Any]) -> None:
    """One line for each dictionary, or each object with a `to_json`."""
    for result in results:
        print(json.dumps(result if isinstance(result, dict) else result.to_json(), ensure_ascii=False, default=str))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, numbers to the right. Cells wrap on a terminal, and are never cut."""
    rows = list(rows)
    right = [all(isinstance(row[at], int | float | None) for row in rows) for at in range(len(headers))]
    cells = [["" if cell is None else printable(cell) for cell in row] for row in (headers, *rows)]
    (_wrapped if sys.stdout.isatty() and len(rows) <= _MOST_WRAPPED else _plain)(cells, right)


def _plain(cells: list[list[str]], right: list[bool]) -> None:
    cells = [[" ".join(cell.splitlines()) for cell in row] for row in cells]
    widths = [min(max(map(len, column)), _WIDEST) for column in zip(*cells, strict=True)]
    cells.insert(1, ["─" * width for width in widths])
    line = "  ".join(f"{{:{'>' if flush else '<'}{width}}}" for flush, width in zip(right, widths, strict=True))
    print("\n".join(line.format(*row).rstrip() for row in cells))


def _wrapped(cells: list[list[str]], right: list[bool]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header, flush in zip(cells[0], right, strict=True):
        grid.add_column(Text(header), justify="right" if flush else "left", overflow="fold")
    for row in cells[1:]:
        grid.add_row(*map(Text, row))
    Console().print(grid)


def report_write(revision: Revision) -> None:
    if revision.added or revision.removed:
        note(f"revision {revision.revision}: {revision.added:,} added, {revision.removed:,} removed")
    else:
        note("nothing changed")
