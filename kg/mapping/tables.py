"""Rows and columns from any source, and their cells read as the datatype that a mapping asks for."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal

import polars as pl

from kg.errors import InputError
from kg.mapping import sheets
from kg.mapping.columns import Column, from_series
from kg.mapping.sheets import DateOrder, DecimalMark, Sheet
from kg.store import terms
from kg.store.lexical import DATATYPES
from kg.store.terms import INTEGER_TYPES, XSD, Term

NUMBER_TYPES = frozenset((*INTEGER_TYPES, XSD.decimal, XSD.double, XSD.float))
_TRUTHS = {"yes": "true", "no": "false", "t": "true", "f": "false", "y": "true", "n": "false"}
_LONGEST_EXPONENT = r"^[-+]?[0-9.]+[eE][-+]?[0-9]{1,3}$"


@dataclass(frozen=True)
class Spelling:
    """What a person says of a sheet where it cannot be told from the sheet itself."""

    encoding: str | None = None
    separator: str | None = None
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    #: What stands for an empty cell, such as NA.
    nulls: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark is . or , and not {self.decimal!r}")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"the date order is dmy or mdy, not {self.date_order!r}")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise InputError(f"the separator is one plain character, not {self.separator!r}")


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    table: str
    parent_columns: tuple[str, ...]


@dataclass(eq=False)
class Table:
    """Columns that are read when first asked for.

    `read` gives the column of one of `names`, or with `open_ended` that of any reference, as for JSON.
    """

    name: str
    height: int
    names: Callable[[], list[str]]
    read: Callable[[str], Column]
    open_ended: bool = False
    #: Set where people typed the cells, which are then all text.
    sheet: Sheet | None = None
    spelling: Spelling = field(default_factory=Spelling)
    _columns: dict[tuple[str, Term | None], Column] = field(default_factory=dict, init=False)

    @classmethod
    def of_columns(cls, name: str, height: int, columns: Mapping[str, Column]) -> Table:
        return cls(name, height, lambda: list(columns), columns.__getitem__)

    @classmethod
    def of_frame(cls, name: str, frame: pl.DataFrame) -> Table:
        """A data frame, where the field of a struct is the column `struct.field`."""
        columns = {series.name: series for series in _flattened(frame)}
        return cls(name, frame.height, lambda: list(columns), lambda column: from_series(columns[column]))

    @classmethod
    def of_sheet(cls, sheet: Sheet) -> Table:
        return replace(cls.of_frame(sheet.name, sheet.frame), sheet=sheet)

    def resolve(self, reference: str) -> str:
        """The column that a mapping means: SQL's quotes are dropped, and case counts only where it has to."""
        if self.open_ended or reference in (names := self.names()):
            return reference
        bare = reference[1:-1].replace('""', '"') if reference[:1] + reference[-1:] in ('""', "``", "[]") else reference
        alike = [name for name in names if name.casefold() == " ".join(bare.split()).casefold()]
        if bare in names or len(alike) == 1:
            return bare if bare in names else alike[0]
        raise InputError(f"{self.name} has no column {reference!r}; its columns are {', '.join(names)}")

    def column(self, reference: str, datatype: Term | None = None) -> Column:
        """A column as it stands, or spelled as a datatype demands. A cell that cannot be is an error."""
        key = self.resolve(reference), datatype
        if key not in self._columns:
            if datatype is None:
                self._columns[key] = self.read(key[0]).without(("", *self.spelling.nulls))
            else:
                column = self.column(reference)
                text = self._spelled(self.cells(key[0]), key[0], datatype) if datatype in DATATYPES else column.text
                self._columns[key] = Column(text, datatype, column.rows)
        return self._columns[key]

    def cells(self, reference: str) -> Sheet:
        """A column as a sheet, which can read its spellings and point at a cell."""
        name, column = self.resolve(reference), self.column(reference)
        if self.sheet:
            return self.sheet.with_columns(column.text.alias(name))
        rows = pl.int_range(self.height, eager=True) if column.rows is None else column.rows
        return Sheet(self.name, column.text.to_frame(name), rows + 1)

    def row_number(self, row: int) -> int:
        """A row's number as its owner would count it."""
        return int(self.sheet.rows[row]) if self.sheet else row + 1

    def _spelled(self, cells: Sheet, name: str, datatype: Term) -> pl.Series:
        text = cells.frame[name]
        # Beside decimal commas, 1.234 is well-formed and yet means another number.
        doubtful = self.sheet is not None and datatype in NUMBER_TYPES and _may_group(text, self.spelling.decimal)
        if not doubtful and not ill_formed(text, datatype).any():
            return text
        if datatype in NUMBER_TYPES:
            text = _number(cells, name, datatype, self.spelling.decimal if self.sheet else ".")
        elif datatype == XSD.date:
            text = sheets.dates(cells, name, self.spelling.date_order).cast(pl.String)
        elif datatype in (XSD.dateTime, XSD.dateTimeStamp):
            text = sheets.timestamps(cells, name, self.spelling.date_order)
        elif datatype == XSD.boolean:
            text = text.str.to_lowercase().replace(_TRUTHS)
        elif datatype == XSD.time:
            text = text.str.replace(r"^(\d:)", "0$1").str.replace(r"^(\d\d:\d\d)$", "$1:00")
        if (wrong := ill_formed(text, datatype)).any():
            raise cells.error(name, wrong, f"is not an xsd:{terms.local_name(datatype)}")
        return text


def ill_formed(text: pl.Series, datatype: Term) -> pl.Series:
    """Where a text is outside the lexical space of a known datatype."""
    value = pl.col("text")
    distinct = text.drop_nulls().unique().to_frame("text")
    return text.is_in(distinct.filter(~DATATYPES[datatype].accepts(value))["text"].implode()).fill_null(False)


def _may_group(text: pl.Series, mark: DecimalMark | None) -> bool:
    """Whether every point in a column might set off thousands."""
    pointed = text.filter(text.str.contains(".", literal=True))
    return len(pointed) > 0 and (mark == "," or pointed.str.contains(r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$").all())


def _number(cells: Sheet, name: str, datatype: Term, mark: DecimalMark | None) -> pl.Series:
    text = sheets.decimals(cells, name, mark)
    if datatype in (XSD.double, XSD.float):
        return text
    if len(scientific := text.filter(text.str.contains(_LONGEST_EXPONENT)).unique()):
        text = text.replace(scientific, [format(Decimal(number), "f") for number in scientific])
    return text if datatype == XSD.decimal else text.str.replace(r"\.0*$", "")


def _flattened(columns: Iterable[pl.Series]) -> Iterable[pl.Series]:
    for series in columns:
        if isinstance(series.dtype, pl.Struct):
            yield from _flattened(part.alias(f"{series.name}.{part.name}") for part in series.struct.unnest())
        else:
            yield series
