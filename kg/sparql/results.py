"""The answer to a query, as Python values, frames, tables and the standard formats."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from html import escape
from math import isfinite
from operator import itemgetter
from typing import IO, TYPE_CHECKING, Any, cast, overload

import polars as pl
import pyoxigraph as ox

from kg.errors import InputError
from kg.sparql.sheets import SheetOutput
from kg.store import columns, terms
from kg.store.prefixes import Prefixes
from kg.store.terms import XSD, Term

if TYPE_CHECKING:
    import pandas

RESULT_FORMATS = {
    "json": ox.QueryResultsFormat.JSON,
    "xml": ox.QueryResultsFormat.XML,
    "csv": ox.QueryResultsFormat.CSV,
    "tsv": ox.QueryResultsFormat.TSV,
    "text/csv": ox.QueryResultsFormat.CSV,
}
"""`csv` is for spreadsheets, and marks what they would run as text. `text/csv` leaves every value as it is."""
GRAPH_FORMS = ("CONSTRUCT", "DESCRIBE")
_ANY_FORM = ("table", "csv", "tsv", "text/csv")

_PREVIEW_ROWS = 30
_BARE = (*terms.INTEGER_TYPES, XSD.decimal, XSD.double, XSD.float, XSD.boolean, XSD.date, XSD.dateTime, XSD.gYear)
_VISIBLE = {code: repr(chr(code))[1:-1] for code in (*range(0x20), *range(0x7F, 0xA0))}
_SUSPECT = bytes([*range(9), 11, 12, *range(14, 32), 0x7F, 0xEF])
_UNESCAPED = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\xef\xbf[\xbe\xbf]")  # in TSV, but not in a term


def _escape(character: re.Match[bytes]) -> bytes:
    return terms.literal(character[0].decode())[1:-1].encode()


def solutions_from_tsv(text: bytes, names: Sequence[str]) -> pl.DataFrame:
    """The named columns of SPARQL's TSV results, as a frame of terms."""
    if len(text.translate(None, _SUSPECT)) < len(text):  # many times quicker than the search
        text = _UNESCAPED.sub(_escape, text)
    header, _, body = text.partition(b"\n")
    if not names or not body:
        return pl.DataFrame(schema=dict.fromkeys(names, pl.String)) if names else pl.DataFrame(height=body.count(b"\n"))
    present = [name[1:] for name in header.decode().split("\t")]
    if len(body) < 50_000:  # Python is quicker than starting Polars' reader
        cells = zip(*(line.split("\t") for line in body.decode().split("\n")[:-1]), strict=True)
        found = {name: [_spelled_out(cell) for cell in column] for name, column in zip(present, cells, strict=True)}
        return pl.DataFrame([pl.Series(name, found[name], pl.String) for name in names])
    schema = dict.fromkeys(present, pl.String)
    frame = pl.read_csv(body, separator="\t", quote_char=None, has_header=False, schema=schema)
    short = pl.concat([column.filter(~column.str.contains('^[<"_]')) for column in frame]).unique()
    return frame.select(pl.col(names).replace({cell: _spelled_out(cell) for cell in short}))


def _spelled_out(cell: str) -> Term | None:
    """A TSV cell in N-Triples syntax, which has no short forms for numbers and truth values."""
    if not cell:
        return None
    if cell[0] in '<"_':
        if not cell.startswith("<<"):
            return cell
        (quad,) = ox.parse(f"<a:s> <a:p> {cell} .", ox.RdfFormat.TURTLE, lenient=True)
        return terms.unparse(quad.object)
    kind = (
        "boolean" if cell[0] in "tf" else "double" if "e" in cell.lower() else "decimal" if "." in cell else "integer"
    )
    return f'"{cell}"^^{XSD[kind]}'


class Row(tuple[Any, ...]):
    """One result: a tuple whose values can also be read as `row["name"]` and `row.name`."""

    _names: Mapping[str, int] = {}

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self._names[key.lstrip("?")] if isinstance(key, str) else key)

    def keys(self) -> list[str]:
        return list(self._names)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...


class Result:
    """The whole answer to a query. It is true if it has a row, which for ASK is the answer.

    Iterating gives rows of Python values: an IRI or a string is a `str`, numbers, truth values and dates have their own
    types, and an unbound variable is None. `terms` has the exact terms; for CONSTRUCT and DESCRIBE, as s, p and o.
    """

    def __init__(self, form: str, terms: pl.DataFrame, prefixes: Prefixes | None = None) -> None:
        self.form = form
        self.terms = terms
        self._prefixes = prefixes

    @property
    def variables(self) -> list[str]:
        """The names of the columns."""
        return self.terms.columns

    def __len__(self) -> int:
        return self.terms.height

    def __iter__(self) -> Iterator[Row]:
        return self._rows(self.terms)

    @overload
    def __getitem__(self, key: int) -> Row: ...
    @overload
    def __getitem__(self, key: str | slice) -> list[Any]: ...
    def __getitem__(self, key: int | str | slice) -> Row | list[Any]:
        """A row, some rows, or the values of the column with this name."""
        if isinstance(key, str):
            if key.lstrip("?") not in self.variables:
                raise KeyError(key)
            return _values(self.terms[key.lstrip("?")])
        if isinstance(key, slice):
            return list(self._rows(self.terms[key]))
        return next(self._rows(self.terms.slice(range(len(self))[key], 1)))

    def to_dicts(self) -> list[dict[str, Any]]:
        """Each row as a dictionary of Python values."""
        return [dict(zip(self.variables, row, strict=True)) for row in self]

    def to_json(self) -> list[dict[str, Any]]:
        """Each row with JSON's own types: numbers and truth values where they fit exactly, and otherwise text."""
        return [dict(zip(self.variables, map(_json_value, row), strict=True)) for row in self.terms.iter_rows()]

    def to_polars(self) -> pl.DataFrame:
        """A frame in which a column of numbers, truth values or dates has that type, and any other is text."""
        return pl.DataFrame(list(map(_typed, self.terms))) if self.variables else self.terms

    def to_pandas(self) -> pandas.DataFrame:
        """`to_polars`, for pandas."""
        try:
            import pandas
        except ImportError:
            raise InputError("to_pandas needs pandas: pip install pandas") from None
        frame = self.to_polars()
        zones = {name: kind.time_zone for name, kind in frame.schema.items() if isinstance(kind, pl.Datetime)}
        data = {column.name: column.to_list() if zones.get(column.name) else column.to_numpy() for column in frame}
        return pandas.DataFrame(data, index=range(len(self)))

    def write(self, out: IO[bytes], format: str) -> None:
        """Write as `table`, `json`, `xml`, `csv` or `tsv`; CONSTRUCT and DESCRIBE as a table, CSV, TSV or any RDF."""
        check_format(self.form, format)
        if format == "table":
            out.writelines(f"{line}\n".encode() for line in self._table(self.terms))
        elif self.form in GRAPH_FORMS and format not in _ANY_FORM:
            from kg.store.formats import write

            declares_used = format in ("nt", "nq", "ttl", "trig")
            write(self.terms, out, format, self._prefixes if declares_used else self._used_prefixes())
        else:
            write_answer(ox.parse_query_results(self._tsv(), ox.QueryResultsFormat.TSV), out, format)

    def serialize(self, format: str = "table") -> str:
        """What `write` gives, as text."""
        out = io.BytesIO()
        self.write(out, format)
        return out.getvalue().decode()

    def __repr__(self) -> str:
        return "\n".join([*self._table(self.terms.head(_PREVIEW_ROWS)), *([] if self.form == "ASK" else [self._size])])

    def _repr_html_(self) -> str:
        if self.form == "ASK":
            return f"<p>{self!r}</p>"
        head = "".join(f"<th>{escape(name)}</th>" for name in self.variables)
        rows = self.terms.head(_PREVIEW_ROWS).iter_rows()
        body = "".join(f"<tr>{''.join(f'<td>{escape(self._shown(term))}</td>' for term in row)}</tr>" for row in rows)
        return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table><p>{self._size}</p>"

    @property
    def _size(self) -> str:
        shown = f", the first {_PREVIEW_ROWS} shown" if len(self) > _PREVIEW_ROWS else ""
        return f"({len(self):,} row{'' if len(self) == 1 else 's'}{shown})"

    @cached_property
    def _row_type(self) -> type[Row]:
        names = {name: at for at, name in enumerate(self.variables)}
        # Properties, so that a variable named `count` or `index` hides the tuple's method.
        fields = {name: property(itemgetter(at)) for name, at in names.items() if name[0] != "_" and name != "keys"}
        return type("Row", (Row,), {**fields, "_names": names})

    def _rows(self, frame: pl.DataFrame) -> Iterator[Row]:
        for part in frame.iter_slices(10_000):
            rows = zip(*map(_values, part), strict=True) if part.width else [()] * part.height
            yield from map(self._row_type, rows)

    def _tsv(self) -> bytes:
        if self.form == "ASK":
            return b"true" if self else b"false"
        header = "\t".join(f"?{name}" for name in self.variables) + "\n"
        if not self.variables:
            return (header + "\n" * len(self)).encode()
        return (header + self.terms.write_csv(separator="\t", quote_style="never", include_header=False)).encode()

    def _used_prefixes(self) -> dict[str, str]:
        iris = pl.concat(list(self.terms)).unique().str.extract(r"<([^<>]*)>$").drop_nulls()
        spaces = set(iris.str.extract(r"^(.*[#/:])").drop_nulls()) | set(iris.str.extract(r"^(.*_)").drop_nulls())
        return {name: space for name, space in (self._prefixes or {}).items() if space in spaces}

    def _shown(self, term: Term | None) -> str:
        """A term for people to read: prefixed, and without quotes where its text says enough."""
        if term is None:
            return ""
        if terms.datatype(term) in (*_BARE, XSD.string):
            term = terms.lexical(term)
        elif self._prefixes is not None:
            term = self._prefixes.shorten(term)
        return term.translate(_VISIBLE)

    def _table(self, frame: pl.DataFrame) -> Iterator[str]:
        if self.form == "ASK":
            yield "true" if self else "false"
            return
        cells = [[column.name, *map(self._shown, column)] for column in frame]
        widths = [min(max(map(len, column)), 80) for column in cells]
        for number, row in enumerate(zip(*cells, strict=True)):
            yield "  ".join(map(str.ljust, row, widths, strict=True)).rstrip()
            if number == 0:
                yield "  ".join("-" * width for width in widths)


def write_answer(answer: ox.QuerySolutions | ox.QueryBoolean, out: IO[bytes], format: str) -> None:
    """Stream Oxigraph's answer in one of `RESULT_FORMATS`."""
    if format == "xml":
        out = cast(IO[bytes], _XmlOutput(out))
    elif format == "csv" and isinstance(answer, ox.QuerySolutions):
        out = cast(IO[bytes], SheetOutput(out))
    answer.serialize(out, RESULT_FORMATS[format])


class _XmlOutput:
    """Oxigraph writes control characters as they are, and an XML reader would change or reject them."""

    def __init__(self, out: IO[bytes]) -> None:
        self._out, self.flush = out, out.flush

    def write(self, data: bytes) -> int:
        if control := re.search(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", data):
            raise InputError(f"XML cannot hold the character U+{control[0][0]:04X} in this answer; ask for JSON or TSV")
        self._out.write(data.replace(b"\r", b"&#13;"))
        return len(data)


def check_format(form: str, format: str) -> None:
    """Refuse a format that cannot hold the answer to a query of this form."""
    if format in _ANY_FORM or (format in RESULT_FORMATS and form not in GRAPH_FORMS):
        return
    if form not in GRAPH_FORMS:
        raise InputError(f"the answer to {form} can be written as table, json, xml, csv or tsv; not {format!r}")
    from kg.store.formats import syntax_named

    syntax_named(format)


def _values(column: pl.Series) -> list[Any]:
    return [None if term is None else terms.to_python(term) for term in column.to_list()]


def _json_value(term: Term | None) -> object:
    if term is None:
        return None
    value = terms.to_python(term)
    if isinstance(value, Decimal) and Decimal(str(float(value))) == value:
        value = float(value)
    return value if isinstance(value, int) or (isinstance(value, float) and isfinite(value)) else terms.lexical(term)


def _typed(column: pl.Series) -> pl.Series:
    """A column of terms in the one type that holds all of its values, or else as text."""
    both = column.to_frame("term").select(text=columns.lexical(pl.col("term")), kind=columns.datatype(pl.col("term")))
    text, kinds = both["text"].alias(column.name), set(both["kind"].filter(column.is_not_null()).unique())
    if not kinds:
        return text
    if kinds <= set(terms.INTEGER_TYPES):
        typed = text.cast(pl.Int64, strict=False)
    elif kinds <= {*terms.INTEGER_TYPES, XSD.decimal, XSD.float, XSD.double}:
        typed = text.cast(pl.Float64, strict=False)
    elif kinds == {XSD.boolean}:
        typed = text.replace_strict({"true": True, "1": True, "false": False, "0": False}, default=None)
    elif kinds == {XSD.date}:
        typed = text.str.to_date("%Y-%m-%d", strict=False)
    elif kinds <= {XSD.dateTime, XSD.dateTimeStamp}:
        is_zoned = text.str.contains(r"(?:Z|[+-]\d\d:\d\d)$").any()
        typed = text.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f" + ("%#z" if is_zoned else ""), strict=False)
    else:
        return text
    return typed if typed.null_count() == text.null_count() else text
