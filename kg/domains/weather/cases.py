"""Statements paired with observations: one case for each station and day that a forecast covers."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

import polars as pl

from kg.domains.weather.areas import Network, Scope
from kg.domains.weather.concepts import Attribute, Guide, Observable, Unit
from kg.domains.weather.header import Period
from kg.domains.weather.knowledge import Knowledge
from kg.domains.weather.names import UNIT, WX
from kg.domains.weather.observations import Observations
from kg.domains.weather.results import Bulletin, Statement
from kg.text.annotation import Status

_ROW = pl.Schema(
    {
        "forecast": pl.UInt32(),
        "scope": pl.UInt32(),
        "area": pl.Categorical(),
        "day": pl.Date(),
        "lead_days": pl.Int32(),
        "low": pl.Float64(),
        "high": pl.Float64(),
    }
)
_CASES_AT_ONCE = 250_000
_TOLERANCE = 1e-6
_HALF_SECTOR = 22.5


class Quantities(NamedTuple):
    """Forecasts that are scored together: one attribute in one unit."""

    attribute: Attribute
    unit: Unit


class Events(NamedTuple):
    """Forecasts of yes or no: an observed property reaching a style guide's threshold."""

    variable: str
    observable: Observable
    threshold: float


class Cases:
    """Collects bulletins, keeping only a row for each statement, and then pairs them with the observations."""

    def __init__(self, observations: Observations, known: Knowledge) -> None:
        self._known = known
        self._stations = observations.frame["station"].unique().sort()
        self._observed = observations.frame
        names = {station: observations.names.get(station) for station in self._stations}
        self.network = Network(known.atlas, names, observations.positions, observations.homes)
        self._scopes: dict[tuple[Scope, str | None], int] = {}
        self._members: list[list[str]] = []
        self._rows: dict[Quantities | Events, list[tuple[Any, ...]]] = defaultdict(list)
        self._issues: dict[tuple[Any, ...], int] = {}
        self._daytime: set[int] = set()
        self._events = {
            one.observable: one.variable for one in known.attributes.values() if one.is_occurrence and one.observable
        }
        self._bearings = {one.name: one.number for one in known.concepts.values() if one.role == "compass"}
        self.bulletins = self.statements = self.unread = 0
        #: How many statements were not scored, by reason.
        self.skipped: Counter[str] = Counter()

    def add(self, bulletin: Bulletin) -> None:
        self.bulletins += 1
        self.statements += len(bulletin.statements)
        self.unread += len(bulletin.unread)
        by_period: dict[tuple[Period | None, str | None], list[Statement]] = defaultdict(list)
        for statement in bulletin.statements:
            by_period[statement.period, statement.region].append(statement)
            if reason := statement.reason or self._add_quantity(bulletin, statement):
                self.skipped[reason] += 1
        for (period, _), statements in by_period.items():
            for observable, variable in self._events.items() if period else ():
                self._add_event(
                    bulletin, statements, Events(variable, observable, _threshold(bulletin.guide, observable))
                )

    def _own(self, attribute: Attribute) -> Attribute:
        """This ontology's attribute for one of a bulletin that was read before the graph last changed."""
        return self._known.attributes.get(attribute.term, attribute)

    def _scope(self, scope: Scope, region: str | None) -> int:
        if (scope, region) not in self._scopes:
            self._scopes[scope, region] = len(self._members)
            self._members.append(sorted(self.network.in_scope(scope, region)))
        return self._scopes[scope, region]

    def _add_quantity(self, bulletin: Bulletin, statement: Statement) -> str | None:
        """Keep a statement for scoring, or say why it cannot be."""
        if statement.period is None:
            return "its bulletin does not say when it is valid"
        region = statement.region
        scope = self._scope(statement.scope, region)
        if not self._members[scope]:
            return "no observing station is known to be in its area"
        if statement.about.is_occurrence:
            return None
        low, high, unit, _ = statement.interval
        if unit is None:
            bearing = self._bearings[statement.value or ""]
            low, high, unit = bearing - _HALF_SECTOR, bearing + _HALF_SECTOR, self._known.units[UNIT.DEG]
        day = statement.period.day(statement.about.ends_night)
        area = statement.area if statement.area == region or region is None else f"{region}: {statement.area}"
        forecast = self._issues.setdefault((region, self.bulletins), len(self._issues))
        row = (forecast, scope, area, day, _lead(bulletin, day), low, high)
        self._rows[Quantities(self._own(statement.about), self._known.units.get(unit.term, unit))].append(row)
        return None

    def _add_event(self, bulletin: Bulletin, statements: list[Statement], events: Events) -> None:
        """A row for each statement of the event, and one of probability 0 for the stations that none covers.

        The periods of one issue that start on one day make one forecast. `low` holds the probability.
        """
        period, region = statements[0].period, statements[0].region
        assert period is not None
        day = period.day(ends_night=False)
        forecast = self._issues.setdefault((region, bulletin.header.issued or bulletin.id, day), len(self._issues))
        if not period.is_night:
            self._daytime.add(forecast)
        wet = events.observable.term == WX.DailyPrecipitation
        said = [
            one
            for one in statements
            if one.about.is_occurrence
            and (self._own(one.about).observable is events.observable or (wet and one.about.term == WX.StormOccurrence))
        ]
        # A stated number stands for the whole period, whatever the words beside it.
        numbered = {one.scope for one in said if WX.ByHedge in one.about.methods and not one.implied}
        said = [one for one in said if one.scope not in numbered or WX.ByHedge in one.about.methods]
        chances = [(one.scope, _chance(one, bulletin.guide)) for one in said]
        if all(scope.is_complete or not chance for scope, chance in chances):
            chances.append((Scope(), 0))
        self._rows[events] += [
            (forecast, self._scope(scope, region), region, day, _lead(bulletin, day), chance, None)
            for scope, chance in chances
        ]

    def _values(self, observable: Observable, unit: Unit) -> pl.DataFrame:
        """The observations of one property in one unit; a trace is null."""
        frame = self._observed.filter(pl.col("property") == observable.term)
        value = pl.lit(None, pl.Float64)
        for term in frame["unit"].unique():
            value = (
                pl.when(pl.col("unit") == term)
                .then(self._known.units[term].convert(pl.col("value"), unit))
                .otherwise(value)
            )
        return frame.select(pl.col("station").cast(pl.Enum(self._stations)), "day", observed=value)

    def groups(self) -> list[Quantities | Events]:
        return list(self._rows)

    def frames(self, group: Quantities | Events) -> Iterator[pl.DataFrame]:
        """A group's cases, a bounded number at a time: `low`, `high`, `observed` and what `persistence` said."""
        members = pl.DataFrame(
            {"scope": range(len(self._members)), "station": self._members},
            schema={"scope": pl.UInt32, "station": pl.List(pl.String)},
        ).with_columns(size=pl.col("station").list.len())
        members = members.filter(pl.col("size") > 0).explode("station").cast({"station": pl.Enum(self._stations)})
        values = self._event_values(group) if isinstance(group, Events) else self._quantity_values(group)
        forecasts = pl.DataFrame(self._rows[group], schema=_ROW, orient="row").with_row_index("statement")
        step = max(1, _CASES_AT_ONCE // max(1, *map(len, self._members)))
        for part in forecasts.with_columns(part=pl.col("forecast") // step).partition_by("part", include_key=False):
            near = values.filter(pl.col("day").is_between(part["day"].min(), part["day"].max()))
            cases = part.join(members, on="scope").join(near, on=["station", "day"])
            if isinstance(group, Events):
                yield _with_persistence(self._event_cases(cases), values)
                continue
            if unobserved := part.height - cases["statement"].n_unique():
                self.skipped["no observation is there to compare it with"] += unobserved
            is_change = WX.ByChange in group.attribute.methods
            cases = cases.with_columns(persistence=pl.lit(0.0)) if is_change else _with_persistence(cases, values)
            overlap = part.select(pl.struct("forecast", "day").is_duplicated().any()).item()
            yield _quantity_cases(cases, WX.ByCompass in group.attribute.methods, overlap)

    def _quantity_values(self, group: Quantities) -> pl.DataFrame:
        """What was observed; for a change, its difference from the day before."""
        assert group.attribute.observable is not None
        values = self._values(group.attribute.observable, group.unit).drop_nulls()
        if WX.ByChange not in group.attribute.methods:
            return values
        before = values.select("station", day=pl.col("day").dt.offset_by("1d"), before="observed")
        change = pl.col("observed") - pl.col("before")
        return values.join(before, on=["station", "day"]).select("station", "day", observed=change)

    def _event_values(self, group: Events) -> pl.DataFrame:
        happened = (pl.col("observed") >= group.threshold - _TOLERANCE).fill_null(False).cast(pl.Float64)
        return self._values(group.observable, group.observable.unit).with_columns(happened)

    def _event_cases(self, cases: pl.DataFrame) -> pl.DataFrame:
        """The highest probability given for each station's day. A night alone does not forecast a day."""
        days = cases.filter(pl.col("forecast").is_in(list(self._daytime))).group_by("forecast", "station")
        return days.agg(pl.col("area", "day", "lead_days", "observed").first(), pl.col("low").max())


def _quantity_cases(cases: pl.DataFrame, is_bearing: bool, overlap: bool) -> pl.DataFrame:
    """Where statements overlap, the one for the smaller area holds, and then the later one."""
    order = [pl.col("size"), -pl.col("statement").cast(pl.Int64)]
    if is_bearing:
        # Bearings are unwound to lie within half a turn of what was observed. Of two, the nearer counts.
        miss = pl.col("low") + _HALF_SECTOR - pl.col("observed")
        drift = pl.col("persistence") - pl.col("observed")
        cases = cases.with_columns(
            pl.col("low", "high") - (miss / 360).round() * 360, pl.col("persistence") - (drift / 360).round() * 360
        )
        order.insert(1, miss.abs())
    return cases.sort(order).unique(["forecast", "day", "station"], keep="first") if overlap else cases


def _with_persistence(cases: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """Add the last whole day's observation that the forecaster had: that of the day before the issue."""
    last = pl.col("day") - pl.duration(days=pl.col("lead_days").fill_null(0).clip(0) + 1)
    known = values.select("station", last="day", persistence="observed")
    return cases.with_columns(last=last).join(known, on=["station", "last"], how="left").drop("last")


def _lead(bulletin: Bulletin, day: date) -> int | None:
    return (day - bulletin.header.issued.date()).days if bulletin.header.issued else None


def _threshold(guide: Guide, observable: Observable) -> float:
    """The least amount that counts as the event, in the property's own unit."""
    mapping = guide.interval(observable.term)
    if mapping is None or mapping.low is None:
        return 2 * _TOLERANCE
    return (mapping.unit or observable.unit).convert(float(mapping.low), observable.unit)


def _chance(statement: Statement, guide: Guide) -> float:
    """The middle of a statement's probability, from 0 to 1."""
    if statement.status is Status.ABSENT:
        return 0
    interval = statement.interval if WX.ByHedge in statement.about.methods else statement.probability
    if interval is None and statement.status is Status.PRESENT:
        interval = guide.interval(statement.about.term) or guide.interval(WX.PrecipitationType)
    if interval is None:
        return 1 if statement.status is Status.PRESENT else 0.5
    return ((interval.low or 0) + (100 if interval.high is None else interval.high)) / 200
