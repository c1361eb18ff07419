"""A source's values as text with their natural datatypes, whatever they were read from."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from itertools import chain

import polars as pl

from kg.store import terms
from kg.store.terms import XSD, Term

ROW = "row"


@dataclass(frozen=True)
class Column:
    """One value for each row, null where it is empty; or, with `rows`, any number of values and the row of each."""

    text: pl.Series
    #: One datatype, or one for each value.
    datatype: Term | pl.Series = XSD.string
    rows: pl.Series | None = None

    def frame(self, name: str) -> pl.DataFrame:
        """The values under a name, for `beside`."""
        values = self.text.to_frame(name)
        return values if self.rows is None else values.with_columns(self.rows.alias(ROW))

    def datatypes(self) -> set[Term]:
        if isinstance(self.datatype, str):
            return {self.datatype}
        return set(self.datatype.filter(self.text.is_not_null()).unique())

    def without(self, nulls: Sequence[str]) -> Column:
        """With the values that stand for nothing made null."""
        empty = self.text.is_in(list(nulls))
        return replace(self, text=self.text.set(empty, None)) if empty.any() else self


def beside(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """Each row's values on the left with each of its values on the right.

    A frame has either one line for each of the table's rows, or a `row` column.
    """
    if ROW not in left.columns and ROW not in right.columns:
        return left.hstack(right)
    left, right = (frame if ROW in frame.columns else frame.with_row_index(ROW) for frame in (left, right))
    return left.join(right, on=ROW)


def from_series(series: pl.Series) -> Column:
    """A column of a data frame. A list gives several values for its row."""
    kind = series.dtype
    if isinstance(kind, pl.List | pl.Array):
        flat = series.to_frame("value").with_row_index(ROW).explode("value")
        inner = from_series(flat["value"])
        return replace(inner, rows=flat[ROW] if inner.rows is None else flat[ROW].gather(inner.rows))
    if kind.is_float():
        text = series.fill_nan(None).cast(pl.String)
        return Column(text.str.replace("inf", "INF", literal=True), XSD.double)
    if isinstance(kind, pl.Datetime):
        text = series.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + ("%:z" if kind.time_zone else ""))
        return Column(text.str.replace(r"\+00:00$", "Z"), XSD.dateTime)
    if kind == pl.Time:
        return Column(series.dt.to_string("%H:%M:%S%.f"), XSD.time)
    if kind == pl.Binary:
        return Column(series.bin.encode("hex").str.to_uppercase(), XSD.hexBinary)
    if isinstance(kind, pl.Struct | pl.Object | pl.Duration):
        return from_values(series.to_list())
    if kind.is_numeric():
        return Column(series.cast(pl.String), XSD.integer if kind.is_integer() else XSD.decimal)
    natural = XSD.boolean if kind == pl.Boolean else XSD.date if kind == pl.Date else XSD.string
    return Column(series.cast(pl.String), natural)


def from_values(values: Sequence[object]) -> Column:
    """A column of Python values, which may be of several types. A list gives several values for its row."""
    kinds = set(map(type, values)) - {type(None)}
    if list in kinds:
        lists = [value if isinstance(value, list) else [value] for value in values]
        rows = pl.Series([row for row, members in enumerate(lists) for _ in members], dtype=pl.UInt32)
        inner = from_values(list(chain.from_iterable(lists)))
        return replace(inner, rows=rows if inner.rows is None else rows.gather(inner.rows))
    if kinds <= {str}:
        return Column(pl.Series(values, dtype=pl.String))
    if kinds == {int}:
        return Column(pl.Series([None if value is None else str(value) for value in values]), XSD.integer)
    return from_series(pl.Series(values)) if kinds in ({float}, {bool}) else _one_by_one(values)


def stacked(parts: Sequence[Column], height: int) -> Column:
    """Columns of `height` rows each (the last may have fewer), one below the other."""
    text = pl.concat(part.text.alias("text") for part in parts)
    kinds = {kind for part in parts if part.text.null_count() < len(part.text) for kind in part.datatypes()}
    datatype: Term | pl.Series = next(iter(kinds), XSD.string)
    if len(kinds) > 1:
        datatype = pl.concat(part.frame("text").with_columns(kind=pl.lit(part.datatype))["kind"] for part in parts)
    if all(part.rows is None for part in parts):
        return Column(text, datatype)
    own = [pl.int_range(len(p.text), dtype=pl.UInt32, eager=True) if p.rows is None else p.rows for p in parts]
    return Column(text, datatype, pl.concat(rows.alias(ROW) + at * height for at, rows in enumerate(own)))


def _one_by_one(values: Sequence[object]) -> Column:
    pairs = [(None, None) if value is None else _natural(value) for value in values]
    text, datatypes = (pl.Series([pair[side] for pair in pairs], dtype=pl.String) for side in (0, 1))
    kinds = datatypes.drop_nulls().unique()
    return Column(text, datatypes if len(kinds) > 1 else next(iter(kinds), XSD.string))


class Spelled(tuple[str, Term]):
    """A value that comes with its text and datatype, such as a JSON number as it was written."""

    __slots__ = ()


def _natural(value: object) -> tuple[str | None, Term]:
    if isinstance(value, Spelled):
        return value
    if isinstance(value, float) or (isinstance(value, Decimal) and not value.is_finite()):
        return None if value != value else repr(float(value)).replace("inf", "INF"), XSD.double
    if isinstance(value, bytes | memoryview):
        return value.hex().upper(), XSD.hexBinary
    if isinstance(value, timedelta):
        size = abs(value)
        fraction = f".{size.microseconds:06}".rstrip("0.")
        return f"{'-' if value.days < 0 else ''}P{size.days}DT{size.seconds}{fraction}S", XSD.duration
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str), XSD.string
    if isinstance(value, int | Decimal) or hasattr(value, "isoformat"):
        term = terms.from_python(value)
        text, _, datatype = term[1:].rpartition('"^^')
        return text.replace("+00:00", "Z"), datatype
    return str(value), XSD.string
