"""Results go to standard output, messages to standard error."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kg.store.journal import Revision

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"}


def printable(text: object) -> str:
    """Text that cannot drive a terminal."""
    return str(text).translate(_CONTROLS)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


def json_lines(results: Iterable[Any]) -> None:
    """One line for each dictionary, or each object with a `to_json`."""
    for result in results:
        print(json.dumps(result if isinstance(result, dict) else result.to_json(), ensure_ascii=False, default=str))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, numbers to the right. Cells wrap on a terminal, and are never cut."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for at, header in enumerate(headers):
        numeric = all(isinstance(row[at], int | float | None) for row in rows)
        grid.add_column(Text(printable(header)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text("" if cell is None else printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 100_000).print(grid)


def report_write(revision: Revision) -> None:
    if revision.added or revision.removed:
        note(f"revision {revision.revision}: {revision.added:,} added, {revision.removed:,} removed")
    else:
        note("nothing changed")
