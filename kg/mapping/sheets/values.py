"""Numbers and dates as people spell them. A column is read as a whole, and what it leaves open is an error."""

from typing import Literal

import polars as pl

from kg.mapping.sheets.sheet import Sheet

type DecimalMark = Literal[".", ","]
type DateOrder = Literal["dmy", "mdy"]
type Kind = Literal["integer", "decimal", "double", "boolean", "date", "datetime", "text"]

_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_NUMBER: dict[DecimalMark, str] = {
    ".": rf"^[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[, '][0-9]{{3}})+)(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}$",
    ",": rf"^[-+]?(?:(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[. '][0-9]{{3}})+)(?:,[0-9]+)?|,[0-9]+){_EXPONENT}$",
}
_CURRENCIES = "$€£¥₹"
_MONTH_NAMES = (
    "january enero",
    "february febrero",
    "march marzo",
    "april abril",
    "may mayo",
    "june junio",
    "july julio",
    "august agosto",
    "september septiembre sept",
    "october octubre",
    "november noviembre",
    "december diciembre",
)
_MONTHS = {
    spelling: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:3])
}
_TIME = (
    r"(?:(?:t|,? +)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?<fraction>[.,][0-9]+)?)?"
    r" ?(?<half>[ap]m)? ?(?<zone>z|utc|[-+][0-9]{2}(?::?[0-9]{2})?)?)?"
)
_SERIAL, _SERIAL_OF_1970 = r"^[1-6][0-9]{4}$", 25569
_GAP = r"(?:\.? de |[-/. ,]+)"
_DATE = (
    r"^(?:[a-záé]{3,9}, )?(?<first>[0-9]{1,4}|[a-z]{3,10})(?:st|nd|rd|th)?"
    rf"(?<gap>{_GAP})(?<middle>[0-9]{{1,2}}|[a-z]{{3,10}})(?:st|nd|rd|th)?{_GAP}(?<last>[0-9]{{1,4}}){_TIME}$"
)


def decimals(sheet: Sheet, column: str, mark: DecimalMark | None = None) -> pl.Series:
    """A column's numbers as exact text with a decimal point and no grouping: `1.234,50` gives `1234.50`."""
    cells = _plain_signs(sheet.column(column))
    mark = mark or _decimal_mark(sheet, column, cells)
    wrong = ~cells.str.contains(_NUMBER[mark])
    if wrong.any():
        raise sheet.error(column, wrong, f"is not a number with {mark!r} as its decimal mark")
    if not cells.str.contains("[, ']" if mark == "." else "[,. ']").any():
        return cells
    return cells.str.replace_all("[, ']" if mark == "." else "[. ']", "").str.replace(",", ".", literal=True)


def numbers(sheet: Sheet, column: str, mark: DecimalMark | None = None) -> pl.Series:
    """A column's numbers as floats; empty cells stay null."""
    return decimals(sheet, column, mark).cast(pl.Float64)


def dates(sheet: Sheet, column: str, order: DateOrder | None = None) -> pl.Series:
    """A column's dates, without any time of day. `order` settles columns that hold only dates like 01/02/2024."""
    return _moments(sheet, column, order)["date"].alias(column)


def timestamps(sheet: Sheet, column: str, order: DateOrder | None = None) -> pl.Series:
    """A column's moments as `xsd:dateTime` text, with their offset where they state one."""
    return _moments(sheet, column, order)["moment"].alias(column)


def kind(sheet: Sheet, column: str, mark: DecimalMark | None = None) -> Kind:
    """What every cell of a column looks like. Codes with leading zeros and telephone numbers are text."""
    found = shape(sheet.column(column).drop_nulls())
    if found == "decimal" and not decimals(sheet, column, mark).str.contains(".", literal=True).any():
        return "integer"
    return found


def shape(cells: pl.Series) -> Kind:
    """`kind` for cells with no gaps, before any doubt about the decimal mark is settled."""
    return "text" if cells.is_empty() or _kind(cells.head(100)) == "text" else _kind(cells)


def currency(cells: pl.Series) -> str | None:
    """The currency sign that every cell bears, as a spreadsheet writes a column of that format."""
    sign = next((sign for sign in _CURRENCIES if sign in "".join(cells.drop_nulls().head(1))), None)
    return sign if sign and cells.str.contains(sign, literal=True).all() else None


def _kind(cells: pl.Series) -> Kind:
    signed = _plain_signs(cells)
    if any(signed.str.contains(pattern).all() for pattern in _NUMBER.values()):
        if signed.str.contains(r"^[-+]?0[0-9]|^\+[0-9 ]{7,}$").any():
            return "text"
        if signed.str.contains("[eE]").any():
            return "double"
        return "decimal" if signed.str.contains("[., ']").any() else "integer"
    lowered = cells.unique().str.to_lowercase()
    if lowered.is_in(["true", "false"]).all():
        return "boolean"
    parts = _date_parts(lowered)
    # Dotted or dashed short numbers are more often versions and codes than dates.
    coded = lowered.str.contains(r"^[0-9]{1,3}[-. ,][0-9]+[-. ,][0-9]{1,3}$").any()
    if coded or parts.select((_date("dmy").is_null() & _date("mdy").is_null()).any()).item():
        return "text"
    return "date" if parts["hour"].null_count() == parts.height else "datetime"


def _plain_signs(cells: pl.Series) -> pl.Series:
    signs = {"\u2212": "-", "\u2013": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "\u2019": "'"}
    signs |= {chr(ord(plain) + 0xFEE0): plain for plain in "0123456789+-.,"}  # full-width forms
    if cells.str.contains("[^ -~]").any():
        cells = cells.str.replace_many(list(signs), list(signs.values()))
    if sign := currency(cells):
        cells = cells.str.replace(rf"^([-+(]?)[{sign}] *| *[{sign}](\)?)$", "$1$2")
    # Accountants' negatives. With no decimals or currency, (1) is as likely a footnote, and 1990- an open range.
    amount = r"[0-9][0-9., ']*" if sign else r"[0-9][0-9., ']*[.,][0-9]+"
    return cells.str.replace(rf"^(?:\(({amount})\)|({amount})-)$", "-$1$2")


def _evidence(cells: pl.Series) -> set[DecimalMark]:
    """The marks that some cell can only be read with."""
    point, comma = cells.str.contains(_NUMBER["."]), cells.str.contains(_NUMBER[","])
    only: dict[DecimalMark, pl.Series] = {".": point & ~comma, ",": comma & ~point}
    return {mark for mark, where in only.items() if where.any()}


def _decimal_mark(sheet: Sheet, column: str, cells: pl.Series) -> DecimalMark:
    marks = _evidence(cells)
    if len(marks) == 2:
        comma = cells.str.contains(_NUMBER[","]) & ~cells.str.contains(_NUMBER["."])
        raise sheet.error(column, comma, "has a decimal comma, but other cells of the column have a decimal point")
    if marks:
        return marks.pop()
    open_cells = cells.str.contains(r"^[-+]?[0-9]{1,3}[.,][0-9]{3}$")
    if not open_cells.any():
        return "."
    has_comma = cells.str.contains(",", literal=True).any()
    if not has_comma and sheet.separator is None:
        return "."
    for other in sheet.frame.head(10_000):
        if (other.str.contains(_NUMBER["."]) | other.str.contains(_NUMBER[","])).all():
            marks |= _evidence(other)
    if len(marks) == 1:
        return marks.pop()
    if not marks and not has_comma and sheet.separator != ";":
        return "."
    raise sheet.error(
        column, open_cells, "is ambiguous: its mark may set off decimals or thousands; say which is the decimal mark"
    )


def _date_parts(spellings: pl.Series) -> pl.DataFrame:
    """Each lower-case spelling split into its fields; all null where it is no date."""
    spaced = spellings.str.replace(r"^([0-9]{4})([0-9]{2})([0-9]{2})$", "$1-$2-$3")
    return spaced.str.extract_groups(_DATE).struct.unnest()


def _date(order: DateOrder) -> pl.Expr:
    """The date that the fields give. `order` counts only where the spelling itself leaves it open."""
    first, middle, last = pl.col("first"), pl.col("middle"), pl.col("last")
    year_first = first.str.contains("^[0-9]{4}$")
    # Dotted dates are day-first wherever they are written.
    day_first = middle.str.contains("[a-z]") | (pl.col("gap") == ".") | pl.lit(order == "dmy")
    month_first = ~year_first & (first.str.contains("[a-z]") | ~day_first)
    year = pl.when(year_first).then(first).otherwise(last)
    century = pl.when(year.str.len_bytes() == 4).then(pl.lit("")).when(year < "69").then(pl.lit("20"))
    month = pl.when(month_first).then(first).otherwise(middle).replace({k: str(v) for k, v in _MONTHS.items()})
    day = pl.when(year_first).then(last).when(month_first).then(middle).otherwise(first)
    text = pl.concat_str(century.otherwise(pl.lit("19")) + year, month.str.zfill(2), day.str.zfill(2), separator="-")
    return pl.when(text.str.len_bytes() == 10).then(text).str.to_date("%Y-%m-%d", strict=False)


def _clock() -> pl.Expr:
    hour, half = pl.col("hour").fill_null("0").cast(pl.Int32), pl.col("half")
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm").cast(pl.Int32))
    minute, second = pl.col("minute").fill_null("00"), pl.col("second").fill_null("00")
    zone = pl.col("zone").str.replace("^(z|utc)$", "Z").str.replace(r"^(.\d\d)$", "$1:00")
    clock = pl.concat_str(hour.cast(pl.String).str.zfill(2), minute, second, separator=":")
    valid = ((hour < 24) & (minute < "60") & (second < "60")) | (clock == "24:00:00")
    fraction = pl.col("fraction").str.replace(",", ".").fill_null("")
    return pl.when(valid).then(clock + fraction + zone.str.replace(r"^(.\d\d)(\d\d)$", "$1:$2").fill_null(""))


def _moments(sheet: Sheet, column: str, order: DateOrder | None) -> pl.DataFrame:
    cells = sheet.column(column)
    if cells.head(100).str.contains(_SERIAL).any() and cells.str.contains(_SERIAL).all():
        # A spreadsheet's day numbers, saved without their date format.
        cells = (cells.cast(pl.Int32) - _SERIAL_OF_1970).cast(pl.Date).cast(pl.String)
    spellings = cells.drop_nulls().unique().alias("cell")
    read = _date_parts(spellings.str.to_lowercase()).select(
        spellings, dmy=_date("dmy"), mdy=_date("mdy"), clock=_clock()
    )

    def among(where: pl.Series) -> pl.Series:
        return cells.is_in(spellings.filter(where).implode())

    unreadable = (read["dmy"].is_null() & read["mdy"].is_null()) | read["clock"].is_null()
    if unreadable.any():
        raise sheet.error(column, among(unreadable), "is not a date")
    if order is None:
        order = "mdy" if read["dmy"].has_nulls() else "dmy"
        differs = read["dmy"] != read["mdy"]
        if not read["dmy"].has_nulls() and not read["mdy"].has_nulls() and differs.any():
            problem = "is ambiguous: the day or the month may come first; give the date order, or write YYYY-MM-DD"
            raise sheet.error(column, among(differs), problem)
    if read[order].has_nulls():
        leading = "day" if order == "dmy" else "month"
        raise sheet.error(column, among(read[order].is_null()), f"is not a {leading}-first date, as the column's are")
    read = read.select("cell", date=order, moment=pl.col(order).cast(pl.String) + "T" + pl.col("clock"))
    return cells.to_frame("cell").join(read, on="cell", how="left", maintain_order="left")
