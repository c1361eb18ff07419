"""What terms mean to an expression, as three arrays: kind, number, and decimal places.

Only values that a double holds faithfully are read. Any other is `OTHER`, and left to Oxigraph.
"""

import re
from datetime import UTC, datetime, timedelta

import numpy as np
import numpy.typing as npt
import polars as pl

from kg.sparql.marks import BOUNDS, DECIMAL_PLACES, MARK
from kg.store import columns
from kg.store.lexical import DATATYPES
from kg.store.terms import XSD, Term

# Kinds are bits, so that those of a column can be gathered in one number. Numbers are promoted to the greater kind.
ERROR, BLANK, IRI, STRING, TAGGED, INTEGER, DECIMAL, FLOAT, DOUBLE = (1 << bit for bit in range(9))
BOOLEAN, DATE, LOCAL_TIME, ZONED_TIME, FOREIGN, OTHER, TRIPLE = (1 << bit for bit in range(9, 16))
NODE, TEXT, EXACT = BLANK | IRI, STRING | TAGGED, INTEGER | DECIMAL
NUMERIC, MOMENT = EXACT | FLOAT | DOUBLE, DATE | LOCAL_TIME | ZONED_TIME
LITERAL = TEXT | NUMERIC | BOOLEAN | MOMENT | FOREIGN | OTHER

DIGITS = 15
"""Decimals of up to this many digits keep their identity and order as doubles."""

ROUNDED = 255
"""As `places`: the number is only the nearest double, or the moment is not written in UTC."""

type Kinds = npt.NDArray[np.uint16]
type Doubles = npt.NDArray[np.float64]
type Places = npt.NDArray[np.uint8]
type Reading = tuple[int, float, int]

_FLOATING = {XSD.double: DOUBLE, XSD.float: FLOAT}
_EXACT = {XSD.decimal: DECIMAL, XSD.integer: INTEGER, **dict.fromkeys(BOUNDS, INTEGER)}
DAY = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"T(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,3})?(?:Z|[+-](?:0[0-9]|1[0-3]):[0-5][0-9])?"
_SPELLINGS = {datatype: re.compile(DATATYPES[datatype].pattern or "") for datatype in (*_FLOATING, *_EXACT)}
_SPELLINGS |= {XSD.date: re.compile(DAY), XSD.dateTime: re.compile(DAY + _CLOCK)}
_SPELLINGS |= {XSD.boolean: re.compile("true|false|1|0")}
_WHOLE = "(?:0|-?[1-9][0-9]{0,%d})"
_COMMON = {
    r'"[^"\\]*"@[a-z]+(?:-[a-z0-9]+)*': TAGGED,
    rf'"{_WHOLE % 14}"\^\^{re.escape(XSD.integer)}': INTEGER,
    rf'"{_WHOLE % 8}(?:\.[0-9]{{1,6}})?"\^\^{re.escape(XSD.decimal)}': DECIMAL,
    rf'"-?[0-9]{{1,20}}(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{{1,2}})?"\^\^{re.escape(XSD.double)}': DOUBLE,
}
_OWN = f"<{XSD}", f"<{MARK}"
_EPOCH, _MILLISECOND = datetime(1970, 1, 1), timedelta(milliseconds=1)
_LARGEST = {FLOAT: float(np.finfo(np.float32).max), DOUBLE: float(np.finfo(np.float64).max)}
_ODD: Reading = OTHER, 0, 0


def read(term: Term) -> Reading:
    """The reading of one term. A moment's number is in milliseconds; a text has places if it holds an escape."""
    if term[:1] != '"':
        return TRIPLE if term.startswith("<<") else {"<": IRI, "_": BLANK, "": ERROR}[term[:1]], 0, 0
    text, _, suffix = term[1:].rpartition('"')
    if not suffix.startswith("^"):
        return _ODD if "--" in suffix else (TAGGED if suffix else STRING, 0, "\\" in text)
    datatype = suffix[2:]
    if (spelling := _SPELLINGS.get(datatype)) is None:
        return _ODD if datatype.startswith(_OWN) and datatype != XSD.anyURI else (FOREIGN, 0, "\\" in text)
    if not spelling.fullmatch(text):
        return _ODD
    if kind := _EXACT.get(datatype):
        return _exact(text, kind, datatype)
    if kind := _FLOATING.get(datatype):
        return _floating(text, kind)
    return (BOOLEAN, text in ("true", "1"), 0) if datatype == XSD.boolean else _moment(text)


def _exact(text: str, kind: int, datatype: Term) -> Reading:
    whole, _, fraction = text.lstrip("+-0").partition(".")
    places, number = len(fraction.rstrip("0")), float(text) + 0.0
    if len(whole) > 18 or places > DECIMAL_PLACES:
        return _ODD
    if datatype in BOUNDS and not BOUNDS[datatype][0] <= number <= BOUNDS[datatype][1]:
        return _ODD
    return kind, number, places if len(whole) + places <= DIGITS else ROUNDED


def _floating(text: str, kind: int) -> Reading:
    number = float(text)
    if not abs(number) <= _LARGEST[kind]:
        return _ODD
    if kind == DOUBLE or (single := float(np.float32(number))) == number:
        return kind, number, 0
    is_tie = float(np.float32(2 * number - single)) == 2 * number - single  # rounding twice may then go astray
    return _ODD if is_tie else (kind, single, 0)


def _moment(text: str) -> Reading:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return _ODD
    if moment.tzinfo is None:
        return LOCAL_TIME if "T" in text else DATE, (moment - _EPOCH) // _MILLISECOND, 0
    return ZONED_TIME, (moment - _EPOCH.replace(tzinfo=UTC)) // _MILLISECOND, ROUNDED if moment.utcoffset() else 0


class Readings:
    """The readings of the terms of a numbering, each made when it is first needed. Threads may share it."""

    def __init__(self, size: int) -> None:
        self.kinds: Kinds = np.zeros(size, np.uint16)
        """Zero for a term that has not been read."""
        self.numbers: Doubles = np.zeros(size, np.float64)
        self.places: Places = np.zeros(size, np.uint8)

    def learn(self, ids: npt.NDArray[np.uint32], terms: pl.Series | list[Term]) -> None:
        if isinstance(terms, pl.Series):
            rest = self._learn_common(ids, terms)
            ids, terms = ids[rest], terms.filter(rest).to_list()
        if terms:
            kinds, self.numbers[ids], self.places[ids] = zip(*map(read, terms), strict=True)
            self.kinds[ids] = kinds  # last, since it tells other threads that the rest is there

    def _learn_common(self, ids: npt.NDArray[np.uint32], terms: pl.Series) -> npt.NDArray[np.bool_]:
        """Reads IRIs, texts without escapes and short numbers a column at a time, and gives the rows that are left."""
        term, kind = pl.col("term"), pl.lit(0)
        for pattern, common in _COMMON.items():
            kind = pl.when(term.str.contains(f"^{pattern}$")).then(common).otherwise(kind)
        is_string = term.str.ends_with('"') & ~term.str.contains("\\", literal=True)
        frame = terms.to_frame("term")
        kinds = frame.select(pl.when(columns.is_iri(term)).then(IRI).when(is_string).then(STRING).otherwise(0))
        found = kinds.to_series().to_numpy(writable=True)
        found[found == 0] = frame.filter(found == 0).select(kind).to_series().to_numpy()
        is_number = found & (EXACT | DOUBLE) != 0
        text = terms.filter(is_number).str.split_exact('"', 2).struct[1]
        places = text.str.split_exact(".", 1).struct[1].str.strip_chars_end("0").str.len_bytes().fill_null(0)
        self.numbers[ids[is_number]] = text.cast(pl.Float64).to_numpy()
        self.places[ids[is_number]] = places.to_numpy() * (found[is_number] != DOUBLE)
        self.kinds[ids[found != 0]] = found[found != 0]
        rest: npt.NDArray[np.bool_] = found == 0
        return rest
