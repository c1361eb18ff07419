"""The lexical spaces of the XML Schema datatypes, and the mapping of each to values. Use :mod:`kg.store.values`."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from kg.store.terms import XSD

VALUE_SCHEMA = pl.Schema({"space": pl.String, "number": pl.Float64, "digits": pl.String, "zoned": pl.Boolean})
NAME_START = (
    "A-Z_a-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f"
    "\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff"
)
NAME_REST = NAME_START + "\\-.0-9\u00b7\u0300-\u036f\u203f\u2040"

_TEXT = pl.col("text")
_DECIMAL = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_FLOATING = rf"{_DECIMAL}(?:[eE][+-]?[0-9]+)?|[+-]?INF|NaN"
_YEAR = r"(?P<year>-?(?:[1-9][0-9]{3,}|0[0-9]{3}))"
_MONTH = r"(?P<month>0[1-9]|1[0-2])"
_DAY = r"(?P<day>0[1-9]|[12][0-9]|3[01])"
_CLOCK = r"(?P<clock>(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?|24:00:00(?:\.0+)?)"
_ZONE = r"(?P<zone>Z|[+-](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
_MONTHS = r"(?:(?P<years>[0-9]+)Y)?(?:(?P<months>[0-9]+)M)?"
_SECONDS = (
    r"(?:(?P<days>[0-9]+)D)?"
    r"(?:T(?:(?P<hours>[0-9]+)H)?(?:(?P<minutes>[0-9]+)M)?(?:(?P<seconds>[0-9]+(?:\.[0-9]+)?)S)?)?"
)
_BASE64 = "[A-Za-z0-9+/] ?"
_LEAP_YEAR = r"^-?[0-9]*(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-"


@dataclass(frozen=True)
class Datatype:
    """One datatype: the texts it allows and how they become the columns of ``VALUE_SCHEMA``."""

    space: str
    pattern: str | None
    reader: Callable[[Datatype, pl.DataFrame], pl.DataFrame]
    condition: Callable[[pl.Expr], pl.Expr] | None = None

    def accepts(self, text: pl.Expr) -> pl.Expr:
        """Whether a text is in the lexical space."""
        if self.pattern is None:
            return text.is_not_null()
        matches = text.str.contains(f"^(?:{self.pattern})$")
        return (matches if self.condition is None else matches & self.condition(text)).fill_null(False)

    def read(self, texts: pl.DataFrame) -> pl.DataFrame:
        """The values of a frame of ``row`` and accepted ``text``."""
        found = self.reader(self, texts.with_columns(space=pl.lit(self.space)))
        present = {name: pl.col(name) if name in found.columns else pl.lit(None) for name in VALUE_SCHEMA}
        return found.select("row", *(present[name].cast(kind).alias(name) for name, kind in VALUE_SCHEMA.items()))

    def fields(self, texts: pl.DataFrame, names: tuple[str, ...]) -> pl.DataFrame:
        """Add the pattern's named groups as columns, null for those of ``names`` that it lacks."""
        found = texts.with_columns(groups=_TEXT.str.extract_groups(f"^{self.pattern}$")).unnest("groups")
        return found.with_columns(pl.lit(None, pl.String).alias(name) for name in names if name not in found.columns)


def _read_text(_: Datatype, texts: pl.DataFrame) -> pl.DataFrame:
    return texts.with_columns(digits=_TEXT)


def _read_binary(datatype: Datatype, texts: pl.DataFrame) -> pl.DataFrame:
    digits = _TEXT.str.to_uppercase() if datatype.space == "hexBinary" else _TEXT.str.replace_all(" ", "")
    return texts.with_columns(digits=digits)


def _read_boolean(_: Datatype, texts: pl.DataFrame) -> pl.DataFrame:
    return texts.with_columns(number=_TEXT.is_in(["true", "1"]))


def _read_decimal(_: Datatype, texts: pl.DataFrame) -> pl.DataFrame:
    halves = _TEXT.str.strip_chars_start("+-0").str.split_exact(".", 1)
    whole, fraction = halves.struct[0], halves.struct[1].fill_null("").str.strip_chars_end("0")
    digits = pl.concat_str(whole.str.len_bytes().cast(pl.String).str.zfill(9), whole, fraction)
    number = _TEXT.cast(pl.Float64)
    return texts.with_columns(number=pl.when(number == 0).then(0.0).otherwise(number), digits=digits)


def _read_floating(datatype: Datatype, texts: pl.DataFrame) -> pl.DataFrame:
    return texts.with_columns(number=_TEXT.cast(pl.Float32 if datatype.space == "float" else pl.Float64))


def _read_moment(datatype: Datatype, texts: pl.DataFrame) -> pl.DataFrame:
    """Whole seconds on the time line; the fields that a datatype lacks are those of 1 January 1972, a leap year."""

    def two_digits(field: str, start: int) -> pl.Expr:
        return pl.col(field).str.slice(start, 2).cast(pl.Int64, strict=False).fill_null(0)

    month = pl.col("month").cast(pl.Int64).fill_null(1)
    year = pl.col("year").cast(pl.Float64).fill_null(1972) - (month <= 2)  # years start in March: leap days come last
    days = 365 * year + year // 4 - year // 100 + year // 400 + (153 * ((month + 9) % 12) + 2) // 5
    days += pl.col("day").cast(pl.Int64).fill_null(1) - 719469
    hour = two_digits("clock", 0) % 24 if datatype.space == "time" else two_digits("clock", 0)
    offset = two_digits("zone", 1) * 60 + two_digits("zone", 4)
    offset = pl.when(pl.col("zone").str.starts_with("-")).then(-offset).otherwise(offset)
    return datatype.fields(texts, ("year", "month", "day", "clock")).with_columns(
        number=((days * 24 + hour) * 60 + two_digits("clock", 3) - offset) * 60 + two_digits("clock", 6),
        digits=pl.col("clock").str.slice(9).str.strip_chars_end("0"),
        zoned=pl.col("zone").fill_null("") != "",
    )


def _read_duration(datatype: Datatype, texts: pl.DataFrame) -> pl.DataFrame:
    """Durations of months alone are ordered, as are those of seconds alone. A mixture has an identity but no order."""
    names = ("years", "months", "days", "hours", "minutes", "seconds")
    years, months, days, hours, minutes, seconds = (pl.col(name).cast(pl.Float64).fill_null(0) for name in names)
    months, seconds = years * 12 + months, ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    size = pl.when(months == 0).then(seconds).otherwise(months)
    space = pl.when(months == 0).then(pl.lit("dayTimeDuration")).when(seconds == 0).then(pl.lit("yearMonthDuration"))
    return datatype.fields(texts, names).with_columns(
        space=space.otherwise(pl.lit("duration")),
        number=pl.when(_TEXT.str.starts_with("-") & (size != 0)).then(-size).otherwise(size),
        digits=pl.when((months != 0) & (seconds != 0)).then(seconds.cast(pl.String)),
    )


def _day_exists(text: pl.Expr) -> pl.Expr:
    missing = text.str.contains(r"^(?:-?[0-9]+|-)-(?:02-3|(?:04|06|09|11)-31)")
    return ~missing & (~text.str.contains(r"^-?[0-9]+-02-29") | text.str.contains(_LEAP_YEAR))


def _integer(least: int | None = None, most: int | None = None) -> Datatype:
    def in_range(text: pl.Expr) -> pl.Expr:
        number, negative = text.cast(pl.Int128, strict=False), text.str.starts_with("-")
        above = pl.lit(True) if least is None else (number >= pl.lit(least, pl.Int128)).fill_null(~negative)
        below = pl.lit(True) if most is None else (number <= pl.lit(most, pl.Int128)).fill_null(negative)
        return above & below

    return Datatype("decimal", "[+-]?[0-9]+", _read_decimal, None if least is None and most is None else in_range)


def _duration(fields: str) -> Datatype:
    return Datatype("duration", f"-?P{fields}", _read_duration, lambda text: ~text.str.contains("[PT]$"))


def _string(pattern: str | None) -> Datatype:
    return Datatype("string", pattern, _read_text)


_BY_NAME = {
    "string": _string(None),
    "normalizedString": _string(r"[^\t\n\r]*"),
    "token": _string(r"(?:[^\t\n\r ]+(?: [^\t\n\r ]+)*)?"),
    "language": _string("[a-zA-Z]{1,8}(?:-[a-zA-Z0-9]{1,8})*"),
    "NMTOKEN": _string(f"[:{NAME_REST}]+"),
    "Name": _string(f"[:{NAME_START}][:{NAME_REST}]*"),
    "NCName": _string(f"[{NAME_START}][{NAME_REST}]*"),
    "anyURI": Datatype("anyURI", None, _read_text),
    "hexBinary": Datatype("hexBinary", "(?:[0-9a-fA-F]{2})*", _read_binary),
    "base64Binary": Datatype(
        "base64Binary",
        f"(?:(?:(?:{_BASE64}){{4}})*"
        f"(?:(?:{_BASE64}){{3}}[A-Za-z0-9+/]|(?:{_BASE64}){{2}}[AEIMQUYcgkosw048] ?=|{_BASE64}[AQgw] ?= ?=))?",
        _read_binary,
    ),
    "boolean": Datatype("boolean", "true|false|1|0", _read_boolean),
    "decimal": Datatype("decimal", _DECIMAL, _read_decimal),
    "float": Datatype("float", _FLOATING, _read_floating),
    "double": Datatype("double", _FLOATING, _read_floating),
    "integer": _integer(),
    "nonNegativeInteger": _integer(least=0),
    "positiveInteger": _integer(least=1),
    "nonPositiveInteger": _integer(most=0),
    "negativeInteger": _integer(most=-1),
    "dateTime": Datatype("dateTime", f"{_YEAR}-{_MONTH}-{_DAY}T{_CLOCK}{_ZONE}?", _read_moment, _day_exists),
    "dateTimeStamp": Datatype("dateTime", f"{_YEAR}-{_MONTH}-{_DAY}T{_CLOCK}{_ZONE}", _read_moment, _day_exists),
    "date": Datatype("date", f"{_YEAR}-{_MONTH}-{_DAY}{_ZONE}?", _read_moment, _day_exists),
    "time": Datatype("time", f"{_CLOCK}{_ZONE}?", _read_moment),
    "gYear": Datatype("gYear", f"{_YEAR}{_ZONE}?", _read_moment),
    "gYearMonth": Datatype("gYearMonth", f"{_YEAR}-{_MONTH}{_ZONE}?", _read_moment),
    "gMonth": Datatype("gMonth", f"--{_MONTH}{_ZONE}?", _read_moment),
    "gMonthDay": Datatype("gMonthDay", f"--{_MONTH}-{_DAY}{_ZONE}?", _read_moment, _day_exists),
    "gDay": Datatype("gDay", f"---{_DAY}{_ZONE}?", _read_moment),
    "duration": _duration(_MONTHS + _SECONDS),
    "yearMonthDuration": _duration(_MONTHS),
    "dayTimeDuration": _duration(_SECONDS),
}
for _name, _bits in (("Byte", 8), ("Short", 16), ("Int", 32), ("Long", 64)):
    _BY_NAME[_name.lower()] = _integer(-(2 ** (_bits - 1)), 2 ** (_bits - 1) - 1)
    _BY_NAME[f"unsigned{_name}"] = _integer(0, 2**_bits - 1)

DATATYPES: dict[str, Datatype] = {XSD[name]: datatype for name, datatype in _BY_NAME.items()}
