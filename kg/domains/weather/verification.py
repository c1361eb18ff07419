"""Scores of forecasts against observations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import polars as pl

from kg.domains.weather.cases import Cases, Events, Quantities
from kg.domains.weather.knowledge import Knowledge
from kg.domains.weather.observations import Observations
from kg.domains.weather.results import Bulletin
from kg.errors import InputError

GROUPINGS = {"area": "area", "station": "station", "lead": "lead_days"}
_TOLERANCE = 1e-6


@dataclass(frozen=True, slots=True)
class Score:
    """How one attribute did in one group of cases. A score that has no cases behind it is None."""

    variable: str
    attribute: str
    area: str | None = None
    station: str | None = None
    lead_days: int | None = None
    unit: str | None = None
    cases: int = 0
    hit_rate: float | None = None
    error_cases: int | None = None
    bias: float | None = None
    mae: float | None = None
    rmse: float | None = None
    wet_cases: int | None = None
    detection: float | None = None
    warned_cases: int | None = None
    false_alarms: float | None = None
    brier: float | None = None
    skill_cases: int | None = None
    skill: float | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Reliability:
    """How often an event came when it was given about this probability."""

    variable: str
    forecast: float
    observed: float
    cases: int


@dataclass(frozen=True)
class Verification:
    """The scores as grouped, the same by lead time alone, and an account of what was not scored."""

    scores: tuple[Score, ...]
    by_lead: tuple[Score, ...] = field(repr=False)
    reliability: tuple[Reliability, ...] = field(repr=False)
    bulletins: int
    statements: int
    unread: int
    skipped: Mapping[str, int]
    notes: tuple[str, ...]
    knowledge: Knowledge = field(repr=False, compare=False)

    def frame(self) -> pl.DataFrame:
        """The scores, one to a row."""
        rows = [score.to_json() for score in self.scores]
        return pl.DataFrame(rows, schema=None if rows else list(Score.__slots__), infer_schema_length=None)

    def to_json(self) -> dict[str, Any]:
        counts = {name: getattr(self, name) for name in ("bulletins", "statements", "unread")}
        scores = [score.to_json() for score in self.scores]
        return {**counts, "scores": scores, "skipped": dict(self.skipped), "notes": list(self.notes)}


def verify(
    bulletins: Iterable[Bulletin], observations: Observations, known: Knowledge, by: Sequence[str]
) -> Verification:
    """Score bulletins by variable and attribute, and by any of `area`, `station` and `lead`."""
    if unknown := set(by) - GROUPINGS.keys():
        raise InputError(f"scores cannot be grouped by {', '.join(sorted(unknown))}; use {', '.join(GROUPINGS)}")
    cases = Cases(observations, known)
    for bulletin in bulletins:
        cases.add(bulletin)
    scores: list[Score] = []
    by_lead: list[Score] = []
    reliability: list[Reliability] = []
    keys = [column for name, column in GROUPINGS.items() if name in by]
    for group in cases.groups():
        # Only sums are kept, so memory does not grow with the number of cases.
        is_event = isinstance(group, Events)
        sums = _event_sums() if isinstance(group, Events) else _quantity_sums(group.attribute.is_rounded)
        finest = [*{*keys, "lead_days"}, *([(pl.col("low") * 10).round().alias("tenth")] if is_event else [])]
        totals = pl.concat(frame.group_by(finest).agg(cases=pl.len(), **sums) for frame in cases.frames(group))
        if not totals.is_empty():
            scores += _scores(group, totals, keys)
            by_lead += _scores(group, totals, ["lead_days"])
            reliability += _reliability(group, totals) if isinstance(group, Events) else []
    notes = list(observations.notes)
    if cases.network.assumed:
        notes.append(
            f"no station has a known place, so all were taken to be in {', '.join(sorted(cases.network.assumed))}"
        )
    if left_out := sorted(cases.network.unused()):
        notes.append(f"{len(left_out):,} stations are in no bulletin's region, such as {', '.join(left_out[:3])}")
    return Verification(
        tuple(sorted(scores, key=_order)),
        tuple(sorted(by_lead, key=_order)),
        tuple(reliability),
        cases.bulletins,
        cases.statements,
        cases.unread,
        dict(cases.skipped.most_common()),
        tuple(notes),
        known,
    )


def _order(score: Score) -> tuple[object, ...]:
    place = (score.area or "", score.station or "")
    return score.variable, score.attribute, score.unit or "", place, score.lead_days is None, score.lead_days or 0


def _skill_sums(loss: pl.Expr, reference: pl.Expr) -> dict[str, pl.Expr]:
    both = loss.is_not_null() & reference.is_not_null()
    return {"skill_cases": both.sum(), "loss": loss.filter(both).sum(), "reference": reference.filter(both).sum()}


def _quantity_sums(rounded: bool) -> dict[str, pl.Expr]:
    """A hit lies in the interval. Errors are measured from its middle, which an open interval does not have."""
    observed, low, high = pl.col("observed"), pl.col("low"), pl.col("high")
    judged = observed.round(mode="half_away_from_zero") if rounded else observed
    hit = (judged >= low - _TOLERANCE).fill_null(True) & (judged <= high + _TOLERANCE).fill_null(True)
    error = (low + high) / 2 - observed
    return {
        "hits": hit.sum(),
        "error_cases": error.count(),
        "error": error.sum(),
        "absolute": error.abs().sum(),
        "square": (error**2).sum(),
        **_skill_sums(error.abs(), (pl.col("persistence") - observed).abs()),
    }


def _event_sums() -> dict[str, pl.Expr]:
    """An event counts as forecast from a probability of one half."""
    chance, observed = pl.col("low"), pl.col("observed")
    warned, happened = chance >= 0.5, observed > 0
    return {
        "hits": (warned == happened).sum(),
        "wet_cases": happened.sum(),
        "warned_cases": warned.sum(),
        "detected": (warned & happened).sum(),
        "chance": chance.sum(),
        "square": ((chance - observed) ** 2).sum(),
        **_skill_sums((chance - observed) ** 2, (pl.col("persistence") - observed) ** 2),
    }


def _ratio(part: str, whole: str) -> pl.Expr:
    total = pl.col(whole).sum()
    return pl.when(total > _TOLERANCE).then(pl.col(part).sum() / total)


def _scores(group: Quantities | Events, totals: pl.DataFrame, keys: list[str]) -> list[Score]:
    measures = {"hit_rate": _ratio("hits", "cases"), "skill": 1 - _ratio("loss", "reference")}
    if isinstance(group, Events):
        names = {"variable": group.variable, "attribute": "probability"}
        measures["detection"] = _ratio("detected", "wet_cases")
        measures["false_alarms"] = 1 - _ratio("detected", "warned_cases")
        measures["brier"] = _ratio("square", "cases")
    else:
        names = {"variable": group.attribute.variable, "attribute": group.attribute.name, "unit": group.unit.symbol}
        measures["bias"] = _ratio("error", "error_cases")
        measures["mae"] = _ratio("absolute", "error_cases")
        measures["rmse"] = _ratio("square", "error_cases").sqrt()
    # Rounding hides the order in which threads happened to add, so that the same input gives the same digits.
    columns = [pl.col("^.*cases$").sum(), *(measure.round(9).alias(name) + 0.0 for name, measure in measures.items())]
    table = totals.group_by(keys).agg(columns) if keys else totals.select(columns)
    return [Score(**{**names, **row}) for row in table.iter_rows(named=True)]


def _reliability(group: Events, totals: pl.DataFrame) -> list[Reliability]:
    bins = totals.group_by("tenth").agg(_ratio("chance", "cases"), _ratio("wet_cases", "cases"), pl.col("cases").sum())
    return [Reliability(group.variable, *row[1:]) for row in bins.sort("tenth").rows()]
