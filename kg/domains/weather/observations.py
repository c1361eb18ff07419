"""Daily observations as columns, from tables, AEMET's JSON and GHCN daily files."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from kg.domains.weather.areas import Point
from kg.domains.weather.columns import Column, Layout, TableOptions, is_label
from kg.domains.weather.concepts import Observable
from kg.domains.weather.knowledge import Knowledge
from kg.errors import InputError
from kg.mapping import sheets
from kg.mapping.sheets import Sheet
from kg.store.terms import Term

#: `value` is in `unit`, as the source gave it. A trace has no value, and what is missing has no row.
SCHEMA = pl.Schema(
    {
        "station": pl.String,
        "day": pl.Date,
        "property": pl.String,
        "value": pl.Float64,
        "unit": pl.String,
        "trace": pl.Boolean,
    }
)
_TRACE = r"(?i)^(t|tr|trace|ip|inap|inapreciable|traza)\.?$"
_MISSING = (
    r"(?i)^(|n/?a|#n/?[ad]|nan|null|none|m+|missing|[ns]/?d|sin datos?|acum|varias"
    r"|[-–—*?.]+|-?999+([.,][09]+)?|-99([.,][09]+)?)$"
)
_SUMMARY = r"(?i)^((grand |sub)?total(s|es)?|suma?|mean|average|media|promedio):?$"
_GHCN_DAYS = 31

type Source = Path | tuple[str, bytes]


@dataclass(frozen=True)
class Observations:
    """Observations, with the names and positions of their stations where the sources gave them."""

    frame: pl.DataFrame
    names: Mapping[str, str] = field(default_factory=dict)
    positions: Mapping[str, Point] = field(default_factory=dict)
    #: What was assumed or left out while reading.
    notes: tuple[str, ...] = ()
    #: The defined area that a column such as `provincia` puts each station in.
    homes: Mapping[str, Term] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.frame.height

    def named(self, known: Knowledge) -> pl.DataFrame:
        """The frame with the names of properties and the symbols of units in place of their IRIs."""
        return self.frame.with_columns(
            pl.col("property").replace({term: one.name for term, one in known.observables.items()}),
            pl.col("unit").replace({term: unit.symbol for term, unit in known.units.items()}),
        )

    def summary(self, known: Knowledge) -> pl.DataFrame:
        """One row for each station and property."""
        day, value = pl.col("day"), pl.col("value")
        groups = self.named(known).group_by("station", "property", "unit")
        spread = {"first": day.min(), "last": day.max(), "lowest": value.min(), "highest": value.max()}
        return groups.agg(days=pl.len(), traces=pl.col("trace").sum(), **spread).sort("station", "property", "unit")


def read_observations(sources: Iterable[Source], known: Knowledge, options: TableOptions) -> Observations:
    """Read files, folders, or names with their bytes. A value given twice counts once; two that differ are an error."""
    parts = [_read(name, content, known, options) for name, content in _contents(sources)]
    if not parts:
        raise InputError("no files of observations were found")
    return Observations(
        distinct(pl.concat(part.frame for part in parts), known),
        {station: name for part in parts for station, name in part.names.items()},
        {station: point for part in parts for station, point in part.positions.items()},
        tuple(note for part in parts for note in part.notes),
        {station: home for part in parts for station, home in part.homes.items()},
    )


def distinct(frame: pl.DataFrame, known: Knowledge) -> pl.DataFrame:
    """One row for each station, day and property."""
    key = ["station", "day", "property"]
    if frame.select(pl.struct(key).hash().n_unique()).item() == frame.height:
        return frame
    frame = frame.unique(maintain_order=True)
    for station, day, term in frame.filter(pl.struct(key).is_duplicated()).select(key).head(1).rows():
        raise InputError(f"station {station} has two different values of {known.observables[term].name} for {day}")
    return frame


def _contents(sources: Iterable[Source]) -> Iterator[tuple[str, bytes]]:
    for source in sources:
        if isinstance(source, tuple):
            yield source
        elif source.is_dir():
            files = sorted(path for path in source.rglob("[!.~]*") if path.is_file())
            yield from _contents(
                path for path in files if sheets.is_sheet(path) or {".json", ".dly"} & set(path.suffixes)
            )
        else:
            yield source.name, sheets.read_bytes(source, source.name)


def _read(name: str, content: bytes, known: Knowledge, options: TableOptions) -> Observations:
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if suffix == ".dly":
        return _ghcn(name, content, known)
    if suffix == ".json":
        sheet = _aemet_sheet(name, content)
    else:
        is_header = Layout.header_test(known)
        sheet = sheets.read_sheet(
            content, name=name, encoding=options.encoding, sheet=options.sheet, is_header=is_header
        )
    sheet = _without_margins(sheet)
    return _table(sheet, known, options)


def _without_margins(sheet: Sheet) -> Sheet:
    """Move a row of units below the header into it, and drop rows of totals and means."""
    first = sheet.frame.head(1).to_dicts()
    if first and not any(re.search(r"\d\d", cell or "") for cell in first[0].values()):
        units = {name: f"{name} ({cell})" for name, cell in first[0].items() if cell and not is_label(name)}
        sheet = replace(sheet, frame=sheet.frame.slice(1).rename(units), rows=sheet.rows.slice(1))
    if sheet.frame.is_empty():
        raise InputError(f"{sheet.name} has no rows of observations")
    leading = sheet.frame.columns[:2]
    summary = pl.any_horizontal(pl.col(name).str.contains(_SUMMARY).fill_null(False) for name in leading)
    is_summary = sheet.frame.select(summary).to_series()
    return sheet.filter(~is_summary) if is_summary.any() else sheet


def _aemet_sheet(name: str, content: bytes) -> Sheet:
    # AEMET serves ISO 8859-15, and a copy saved by another program is UTF-8. Only station names differ.
    text = content.decode("utf-8-sig", "replace")
    try:
        records = json.loads(content.decode("iso8859-15") if "\ufffd" in text else text, parse_float=str, parse_int=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}") from None
    if not isinstance(records, list) or not records or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{name} is not a list of daily records, as AEMET's JSON is")
    keys = dict.fromkeys(key for record in records for key in record)
    cells = {key: [None if (cell := one.get(key)) is None else str(cell).strip() for one in records] for key in keys}
    frame = pl.DataFrame(cells, schema=dict.fromkeys(keys, pl.String))
    # Copies mix numbers with the API's decimal-comma strings; neither groups thousands.
    frame = frame.with_columns(pl.all().str.replace(r"^(-?\d+),(\d+)$", "$1.$2"))
    return Sheet(name, frame, pl.int_range(1, frame.height + 1, eager=True), tuple(keys))


def _table(sheet: Sheet, known: Knowledge, options: TableOptions) -> Observations:
    layout = Layout(sheet, known, options)
    filled = sheet.frame.select(pl.any_horizontal(pl.col(column.name).is_not_null() for column in layout.columns))
    sheet = sheet.filter(filled.to_series())  # notes and sources under a table fill only its first cell
    if len(layout.date) == 3:
        parts = pl.concat_str([pl.col(name) for name in layout.date], separator="-")
        sheet = sheet.with_columns(parts.alias(layout.date[0]))
    for required in (layout.date[0], layout.station):
        if required and sheet.frame[required].has_nulls():
            raise sheet.error(required, sheet.frame[required].is_null(), "must be filled, since the row has values")
    days = sheets.dates(sheet, layout.date[0], options.date_order)
    default = options.station or sheet.name.split(".")[0]
    stations = sheet.frame[layout.station] if layout.station else pl.repeat(default, len(days), eager=True)
    traces = {column.name: sheet.frame[column.name].str.contains(_TRACE).fill_null(False) for column in layout.columns}
    sheet = sheet.with_columns(*(_numeric(column) for column in layout.columns))
    frames = [
        pl.DataFrame({"station": stations, "day": days, "value": _values(sheet, column, options)})
        .with_columns(
            property=pl.lit(column.observable.term),
            unit=pl.lit(column.unit.term),
            trace=traces[column.name] & _has_traces(column.observable),
        )
        .filter(pl.col("value").is_not_null() | pl.col("trace"))
        .select(SCHEMA.names())
        for column in layout.columns
    ]
    places = sheet.with_columns(stations.alias("\0station")).filter(stations.is_first_distinct())
    ids = places.frame["\0station"]
    names = {one: name for one, name in zip(ids, places.frame[layout.name], strict=True) if name} if layout.name else {}
    listed = zip(ids, places.frame[layout.province], strict=True) if layout.province else ()
    homes = {one: home for one, name in listed if (home := known.atlas.named(name))}
    return Observations(pl.concat(frames), names, _positions(places, ids, layout), tuple(layout.notes), homes)


def _has_traces(observable: Observable) -> bool:
    return observable.low == 0


def _numeric(column: Column) -> pl.Expr:
    """A column without its codes for missing values and traces, and without a unit typed after each number."""
    cells = pl.col(column.name)
    coded = cells.str.contains(_MISSING) | (cells.str.contains(_TRACE) & _has_traces(column.observable))
    return pl.when(~coded).then(cells.str.strip_suffix(column.suffix).str.strip_chars_end() if column.suffix else cells)


def _values(sheet: Sheet, column: Column, options: TableOptions) -> pl.Series:
    observable = column.observable
    values = sheets.numbers(sheet, column.name, options.decimal)
    standard = column.unit.convert(values, observable.unit)
    low = -float("inf") if observable.low is None else observable.low
    high = float("inf") if observable.high is None else observable.high
    if (wrong := (standard < low - 1e-9) | (standard > high + 1e-9)).any():
        raise sheet.error(column.name, wrong, f"is not a possible {observable.name} in {column.unit.symbol}")
    return values


def _positions(places: Sheet, ids: pl.Series, layout: Layout) -> dict[str, Point]:
    if layout.longitude is None or layout.latitude is None:
        return {}
    # No coordinate reaches a thousand, so any mark in one is a decimal mark.
    places = places.with_columns(pl.col(layout.longitude, layout.latitude).str.replace(",", ".", literal=True))
    east, north = (sheets.numbers(places, name, ".") for name in (layout.longitude, layout.latitude))
    for name, degrees, limit in ((layout.longitude, east, 180), (layout.latitude, north, 90)):
        if (degrees.abs() > limit).any():
            raise places.error(name, degrees.abs() > limit, "is not in degrees")
    return {one: (x, y) for one, x, y in zip(ids, east, north, strict=True) if x is not None and y is not None}


def _ghcn(name: str, content: bytes, known: Knowledge) -> Observations:
    """Fixed-width lines of one month each: per day, tenths of a unit and flags for measurement, quality and source."""
    lines = pl.Series("line", content.decode("utf-8-sig", "replace").splitlines())
    wrong = ~lines.str.contains(r"^\w{11}\d{4}(0[1-9]|1[0-2])[\w*]{4}([ \d-]{4}\d.{3}){30}[ \d-]{4}\d|^\s*$")
    if wrong.any() or lines.is_empty():
        raise InputError(f"{name}, line {(wrong.arg_max() or 0) + 1}: not a line of a GHCN daily file")
    elements = {code: one for one in known.observables.values() for code in one.ghcn_elements}
    line, cell = pl.col("line"), pl.col("cell")
    months = (
        lines.to_frame().with_columns(element=line.str.slice(17, 4)).filter(pl.col("element").is_in(list(elements)))
    )
    days = months.join(pl.DataFrame({"number": range(_GHCN_DAYS)}), how="cross").select(
        "element",
        station=line.str.slice(0, 11),
        day=(line.str.slice(11, 6) + (pl.col("number") + 1).cast(pl.String).str.zfill(2)).str.to_date(
            "%Y%m%d", strict=False
        ),
        cell=line.str.slice(21 + 8 * pl.col("number"), 8).str.pad_end(8),
    )
    # The flag P marks a value that is missing and only presumed to be zero.
    days = days.filter(pl.col("day").is_not_null(), ~cell.str.starts_with("-9999"), cell.str.slice(5, 1) != "P")
    sound = days.filter(cell.str.slice(6, 1) == " ")
    trace = cell.str.slice(5, 1) == "T"
    frame = sound.select(
        "station",
        "day",
        property=pl.col("element").replace({code: one.term for code, one in elements.items()}),
        value=pl.when(~trace).then((cell.str.slice(0, 5).str.strip_chars() + "e-1").cast(pl.Float64, strict=False)),
        unit=pl.col("element").replace({code: one.unit.term for code, one in elements.items()}),
        trace=trace,
    ).unique(["station", "day", "property"], keep="first", maintain_order=True)
    failed = days.height - sound.height
    return Observations(
        frame, notes=(f"{name}: left out {failed:,} values that failed quality control",) * bool(failed)
    )
