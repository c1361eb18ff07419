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
    for group, frame in cases.frames():
        if not frame.is_empty():
            scores += _scores(group, frame, [column for name, column in GROUPINGS.items() if name in by])
            by_lead += _scores(group, frame, ["lead_days"])
            reliability += _reliability(group, frame) if isinstance(group, Events) else []
    notes = list(observations.notes)
    if cases.network.assumed:
        notes.append(
            f"no station has a known place, so all were taken to be in {', '.join(sorted(cases.network.assumed))}"
        )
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


def _scores(group: Quantities | Events, frame: pl.DataFrame, keys: list[str]) -> list[Score]:
    if isinstance(group, Events):
        names, measures = {"variable": group.variable, "attribute": "probability"}, _event_measures()
    else:
        names = {"variable": group.attribute.variable, "attribute": group.attribute.name, "unit": group.unit.symbol}
        measures = _quantity_measures(group.attribute.is_rounded)
    table = frame.group_by(keys).agg(cases=pl.len(), **measures) if keys else frame.select(cases=pl.len(), **measures)
    return [Score(**{**names, **row}) for row in table.iter_rows(named=True)]


def _skill(loss: pl.Expr, reference: pl.Expr) -> dict[str, pl.Expr]:
    both = loss.is_not_null() & reference.is_not_null()
    total = reference.filter(both).sum()
    return {"skill_cases": both.sum(), "skill": pl.when(total > _TOLERANCE).then(1 - loss.filter(both).sum() / total)}


def _quantity_measures(rounded: bool) -> dict[str, pl.Expr]:
    """A hit lies in the interval. Errors are measured from its middle, which an open interval does not have."""
    observed, low, high = pl.col("observed"), pl.col("low"), pl.col("high")
    judged = observed.round(mode="half_away_from_zero") if rounded else observed
    hit = (judged >= low - _TOLERANCE).fill_null(True) & (judged <= high + _TOLERANCE).fill_null(True)
    error = (low + high) / 2 - observed
    return {
        "hit_rate": hit.mean(),
        "error_cases": error.count(),
        "bias": error.mean(),
        "mae": error.abs().mean(),
        "rmse": (error**2).mean().sqrt(),
        **_skill(error.abs(), (pl.col("persistence") - observed).abs()),
    }


def _event_measures() -> dict[str, pl.Expr]:
    """An event counts as forecast from a probability of one half."""
    chance, observed = pl.col("low"), pl.col("observed")
    warned, happened = chance >= 0.5, observed > 0
    return {
        "hit_rate": (warned == happened).mean(),
        "wet_cases": happened.sum(),
        "detection": warned.filter(happened).mean(),
        "warned_cases": warned.sum(),
        "false_alarms": (~happened).filter(warned).mean(),
        "brier": ((chance - observed) ** 2).mean(),
        **_skill((chance - observed) ** 2, (pl.col("persistence") - observed) ** 2),
    }


def _reliability(group: Events, frame: pl.DataFrame) -> list[Reliability]:
    bins = frame.group_by(tenth=(pl.col("low") * 10).round()).agg(pl.col("low", "observed").mean(), pl.len())
    return [Reliability(group.variable, *row[1:]) for row in bins.sort("tenth").rows()]
