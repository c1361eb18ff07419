"""CSV results that a spreadsheet opens without running any of them."""

import re
from typing import IO

_SUSPECT = re.compile(rb'[-=+@\t\r](?<![^\s,"].)(?:(?<!\r)|(?<="\r)(?<![^,\n]"\r))')  # at the start of a cell
_CELL = re.compile(rb'"(?:[^"]++|"")*+"|[^,\r\n]++')
_NUMBER = rb"[-+](?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|INF)"
_DATE = rb"-\d{4,}-[01]\d-[0-3]\d(?:T\d\d:\d\d:\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?"
_DURATION = rb"-P(?=T?\d)(?:\d+[YMD])*(?:T(?:[\d.]+[HMS])+)?"
_FORMULA = re.compile(rb"(?!(?:%b|%b|%b)\Z)\s*[-=+@]|[\t\r]" % (_NUMBER, _DATE, _DURATION))


class SheetOutput:
    """Passes CSV on, with an apostrophe before each cell that would be taken for a formula, but no number or date."""

    def __init__(self, out: IO[bytes]) -> None:
        self._out, self.flush = out, out.flush
        self._held = bytearray()  # the start of a row
        self._quotes = 0

    def write(self, data: bytes) -> int:
        self._quotes += data.count(b'"')
        end = data.rfind(b"\n") + 1
        if not end or (self._quotes - data.count(b'"', end)) % 2:
            self._held += data
        else:
            rows, self._held = bytes(self._held) + data[:end], bytearray(data[end:])
            self._out.write(_CELL.sub(_as_text, rows) if _SUSPECT.search(rows) else rows)
        return len(data)


def _as_text(match: re.Match[bytes]) -> bytes:
    cell = match[0]
    start = cell.startswith(b'"')
    return cell[:start] + b"'" + cell[start:] if _FORMULA.match(cell, start) else cell
