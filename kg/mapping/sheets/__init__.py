"""CSV and xlsx as people save them: one reader, strict readers of their numbers and dates, and a safe writer."""

from kg.mapping.sheets.margins import without_margins
from kg.mapping.sheets.reading import has_cells, is_sheet, read_bytes, read_sheet, sheet_names
from kg.mapping.sheets.sheet import Sheet
from kg.mapping.sheets.values import (
    DateOrder,
    DecimalMark,
    Kind,
    currency,
    dates,
    decimals,
    kind,
    numbers,
    shape,
    timestamps,
)
from kg.mapping.sheets.writing import write_csv

__all__ = [
    "DateOrder",
    "DecimalMark",
    "Kind",
    "Sheet",
    "currency",
    "dates",
    "decimals",
    "has_cells",
    "is_sheet",
    "kind",
    "numbers",
    "read_bytes",
    "read_sheet",
    "shape",
    "sheet_names",
    "timestamps",
    "without_margins",
    "write_csv",
]
