"""Finding the separator and the header in the first rows of a table."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

type Row = Sequence[str | None]
type HeaderTest = Callable[[list[str]], bool]

SAMPLE_ROWS = 200
# In order of preference: commas also turn up inside the cells of files that use the others.
_SEPARATORS = "\t;,|"
_VALUE = re.compile(r"[-+]?\d[\d.,:/ T-]*")


def filled(row: Row) -> list[str]:
    """The cells that hold something, trimmed."""
    return [cell.strip() for cell in row if cell and cell.strip()]


def records(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    """The rows of delimited text."""
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def find_separator(sample: str) -> str:
    """The separator under which most rows have as many cells as the header."""

    def agreement(separator: str) -> int:
        rows = [row for row in islice(records(sample, separator), SAMPLE_ROWS) if filled(row)]
        if not rows:
            return 0
        header = rows[find_header(rows)]
        # A lone column of decimal commas, or of lists, splits in every row but the first.
        lone_column = len(rows[0]) == 1 and not _is_words(header) and len(header) == 2
        if len(header) < 2 or lone_column:
            return 0
        return sum(2 if len(row) == len(header) else 1 for row in rows if len(row) > 1)

    best = max(_SEPARATORS, key=agreement)
    return best if agreement(best) else "\t"


def find_header(rows: Sequence[Row], is_header: HeaderTest | None = None) -> int:
    """The index of the header: the first row that is not a title, a note or empty."""
    used = [(index, row) for index, row in enumerate(rows) if filled(row)]
    if is_header is not None:
        for index, row in used:
            if is_header(filled(row)):
                return index
    widths = Counter(_extent(row) for _, row in used)
    several = {width: count for width, count in widths.items() if width > 1}
    # Rows with one cell may be titles, unless they are most of the table and no header follows them closely.
    if not several or (widths[1] > 2 * sum(several.values()) and widths[1] > 6):
        usual = max((_extent(row) for _, row in used[:4] if _is_words(row)), default=1)
    else:
        usual = max(several, key=lambda width: (several[width], width))
    if usual == 1:
        return used[0][0]
    for position, (index, row) in enumerate(used):
        if len(filled(row)) < 2 and (_extent(row) < usual or usual > 2):
            continue
        later = [below for _, below in used[position + 1 : position + 8]]
        if _extent(row) >= usual or not any(_is_words(below) and _extent(below) >= usual for below in later):
            return index
    return used[0][0]


def column_names(headers: Sequence[str]) -> list[str]:
    """A distinct name for each column."""
    names: dict[str, None] = {}
    for position, header in enumerate(headers, 1):
        name = base = header or f"column_{position}"
        repeat = 1
        while name in names or (name != header and name in headers):
            repeat += 1
            name = f"{base}_{repeat}"
        names[name] = None
    return list(names)


def _extent(row: Row) -> int:
    return max((position for position, cell in enumerate(row, 1) if cell and cell.strip()), default=0)


def _is_words(row: Row) -> bool:
    return not any(_VALUE.fullmatch(cell) for cell in filled(row))
