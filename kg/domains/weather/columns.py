"""Which column of a table of observations holds what, and in which unit."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

from kg.domains.weather.concepts import Observable, Unit
from kg.domains.weather.knowledge import Knowledge
from kg.domains.weather.names import KIND, UNIT
from kg.errors import InputError
from kg.mapping.sheets import DateOrder, DecimalMark, Sheet
from kg.text.folding import fold

# For each role, its headers from the most to the least telling.
_HEADERS = {
    "date": "date fecha datetime timestamp obsdate observationdate day dia time",
    "year": "year ano",
    "month": "month mes",
    "day": "day dia",
    "station": "stationid indicativo idema station estacion location site codigo code icao id area name nombre",
    "name": "stationname name nombre estacion station",
    "province": "provincia province",
    "longitude": "longitude longitud lon long lng",
    "latitude": "latitude latitud lat",
}
_SPANISH_HEADERS = ("fecha", "dia")
_METRIC = (UNIT.DEG_C, UNIT.MilliM)
_US = (UNIT.DEG_F, UNIT.IN)
# How far below the highest possible temperature an unmarked column's top and median must stay to pass as Celsius.
_TOP_MARGIN, _MEDIAN_MARGIN = 10, 20
_LEAST_MISSING_CODE = 999


@dataclass(frozen=True)
class TableOptions:
    """What a table may leave open. `units` maps a column, or a property such as `precipitation`, to a unit."""

    units: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    #: The station of a table without a station column; otherwise the file's name.
    station: str | None = None


@dataclass(frozen=True)
class Column:
    name: str
    observable: Observable
    unit: Unit
    #: The unit as typed after each number, if it is.
    suffix: str = ""


def _key(header: str) -> str:
    """A header without case, accents, spaces or signs, so that `Temp. máx (°C)` and `temp_max_c` are alike."""
    return re.sub(r"[^a-z0-9%]", "", fold(header.replace("º", "°")))


def is_label(header: str) -> bool:
    """Whether a column says where or when, not what was observed."""
    return any(_key(header) in listing.split() for listing in _HEADERS.values())


class Layout:
    """The roles of one table's columns."""

    def __init__(self, sheet: Sheet, known: Knowledge, options: TableOptions) -> None:
        self._sheet, self._known, self._options = sheet, known, options
        self._keys = {_key(name): name for name in reversed(sheet.frame.columns)}
        self._spellings = [(_key(spelling), unit) for spelling, unit in known.unit_spellings()]
        self._spellings += [("degrees", known.units[UNIT.DEG]), ("deg", known.units[UNIT.DEG])]
        self.notes: list[str] = []
        self.station, self.name, self.longitude, self.latitude = map(
            self._role, ("station", "name", "longitude", "latitude")
        )
        self.province = self._role("province")
        parts = [name for role in ("year", "month", "day") if (name := self._role(role))]
        self.station = self.station or self.name
        self.date = parts if len(parts) == 3 else [name for name in [self._role("date")] if name]
        listing = f"its columns are {', '.join(sheet.frame.columns)}"
        if not self.date:
            raise InputError(f"{sheet.name} has no column named date or fecha; {listing}")
        self.columns = self._columns()
        if not self.columns:
            raise InputError(
                f"{sheet.name} has no column of known observations, such as tmax_c or precip_mm; {listing}"
            )
        used = {self.station, self.name, self.province, self.longitude, self.latitude, *self.date}
        used.update(one.name for one in self.columns)
        if (ignored := [name for name in sheet.frame.columns if name not in used]) and "indicativo" not in self._keys:
            self.notes.append(f"{sheet.name}: did not use the columns {', '.join(ignored)}")

    @staticmethod
    def header_test(known: Knowledge) -> Callable[[list[str]], bool]:
        """Tells the header from the titles above it: it names a date and something observed."""
        names = tuple(_key(name) for one in known.observables.values() for _, name in one.columns)
        dates = set(_HEADERS["date"].split())
        return lambda row: (
            any(_key(cell) in dates for cell in row) and any(_key(cell).startswith(names) for cell in row)
        )

    def _role(self, role: str) -> str | None:
        return next((self._keys[key] for key in _HEADERS[role].split() if key in self._keys), None)

    def _columns(self) -> list[Column]:
        found = [(name, *match) for name in self._sheet.frame.columns if (match := self._observed(name))]
        stated = [
            unit
            for name, observable, titled in found
            if (unit := self._given_unit(name, observable) or self._typed_unit(name, observable)[1] or titled)
        ]
        columns: dict[Observable, Column] = {}
        for name, observable, unit in found:
            if self._sheet.frame[name].null_count() == self._sheet.frame.height:
                continue
            if observable in columns:
                raise InputError(
                    f"{self._sheet.name}: both {columns[observable].name!r} and {name!r} hold the {observable.name}"
                )
            suffix, typed = self._typed_unit(name, observable)
            unit = self._given_unit(name, observable) or typed or unit or self._usual_unit(name, observable, stated)
            columns[observable] = Column(name, observable, unit, suffix)
        return list(columns.values())

    def _unit(self, key: str, observable: Observable) -> Unit | None:
        fitting = (unit for spelling, unit in self._spellings if spelling == key and unit.kinds & observable.unit.kinds)
        return next(fitting, None) if key else None

    def _observed(self, header: str) -> tuple[Observable, Unit | None] | None:
        """The property that a header names, and the unit that ends it."""
        key = _key(header)
        for observable in self._known.observables.values():
            for name in sorted({_key(name) for _, name in observable.columns}, key=len, reverse=True):
                if key.startswith(name):
                    rest = key[len(name) :]
                    unit = self._unit(rest, observable) or self._unit(
                        rest.removeprefix("in").removeprefix("en"), observable
                    )
                    unit = unit or self._repeated_unit(rest, observable)
                    if unit or not rest:
                        return observable, unit
        return None

    def _repeated_unit(self, key: str, observable: Observable) -> Unit | None:
        """The unit that both a header and the row of units below it name."""
        halves = (
            (self._unit(key[:at], observable), self._unit(key[at:], observable)) for at in range(min(len(key), 12))
        )
        return next((first for first, second in halves if first and first is second), None)

    def _typed_unit(self, name: str, observable: Observable) -> tuple[str, Unit | None]:
        suffix = self._sheet.frame[name].head(1000).str.extract(r"^[-−]?[\d.,]+\s*([^\d\s.,].*)$").drop_nulls().first()
        unit = self._unit(_key(str(suffix)), observable) if suffix else None
        return (str(suffix), unit) if unit else ("", None)

    def _given_unit(self, name: str, observable: Observable) -> Unit | None:
        given = {_key(column): unit for column, unit in self._options.units.items()}
        group = (
            "temperature"
            if KIND.Temperature in observable.unit.kinds
            else "wind"
            if KIND.Speed in observable.unit.kinds
            else ""
        )
        text = given.get(_key(name)) or given.get(_key(observable.name)) or given.get(group)
        if text and not self._unit(_key(text), observable):
            raise InputError(f"{text!r} is not a unit of {observable.name}; use one of {self._symbols(observable)}")
        return self._unit(_key(text), observable) if text else None

    def _usual_unit(self, name: str, observable: Observable, stated: list[Unit]) -> Unit:
        """The unit of a column that states none, where the table leaves no doubt of it."""
        options = [unit for unit in self._known.units.values() if unit.kinds & observable.unit.kinds]
        if len(options) == 1 or ("indicativo" in self._keys and _key(name) == observable.aemet_field):
            return observable.unit
        fitting, why = [unit for unit in options if unit in stated], "as in another column"
        if not fitting:
            terms, why = {term for unit in stated for term in unit.usual}, "by the other columns and its decimals"
            if any(key in self._keys for key in _SPANISH_HEADERS) and not any(unit.term in _US for unit in stated):
                terms, why = set(_METRIC), "as is usual in Spanish"
            fitting = [unit for unit in options if unit.term in terms and self._is_recorded_in(name, unit)]
        doubt = self._doubt_of_celsius(name, observable) if [unit.term for unit in fitting] == [UNIT.DEG_C] else ""
        if doubt or len(fitting) != 1:
            raise InputError(
                f"{self._sheet.name}: the unit of the column {name!r} is ambiguous ({self._symbols(observable)})"
                f"{doubt}; add it to the header, or give it as in --unit '{name}={observable.unit.symbol}'"
            )
        self.notes.append(f"{self._sheet.name}: {name!r} states no unit; took {fitting[0].symbol!r}, {why}")
        return fitting[0]

    def _doubt_of_celsius(self, name: str, observable: Observable) -> str:
        """What suggests Fahrenheit, or tenths of a degree, in a column that would be taken as Celsius."""
        cells = self._sheet.frame[name].str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        values = sorted(cells.filter(cells < _LEAST_MISSING_CODE).to_list())
        if not values or observable.high is None:
            return ""
        high = observable.unit.convert(observable.high, self._known.units[UNIT.DEG_C])
        if values[-1] > high - _TOP_MARGIN:
            return f": it reaches {values[-1]:g}, which is unlikely in °C"
        if (median := values[len(values) // 2]) > high - _MEDIAN_MARGIN:
            return f": half its values are {median:g} or more, which is unlikely in °C"
        return ""

    def _is_recorded_in(self, name: str, unit: Unit) -> bool:
        """Whether a column's decimals are those of a unit: rain is read to tenths of a mm, or hundredths of an inch."""
        cells = self._sheet.frame[name]
        decimals = cells.str.extract(r"[.,](\d*[1-9])").str.len_chars().fill_null(0).max()
        return not unit.decimals or decimals in unit.decimals or not cells.str.contains("[1-9]").any()

    def _symbols(self, observable: Observable) -> str:
        return ", ".join(unit.symbol for unit in self._known.units.values() if unit.kinds & observable.unit.kinds)
