"""A verification as a table, CSV, Turtle or a page with plots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from kg.domains.weather.names import PREFIXES
from kg.domains.weather.rdf import score_triples
from kg.domains.weather.verification import Score, Verification
from kg.errors import InputError
from kg.mapping.sheets import write_csv
from kg.pages import render
from kg.store import columns, formats

WIDTH, HEIGHT = 300, 160
_TITLES = {"mae": "MAE", "rmse": "RMSE", "brier": "Brier"}

type Points = list[tuple[float, float]]


@dataclass(frozen=True)
class Plot:
    """Lines and ticks in the coordinates of the drawing."""

    title: str
    x_label: str
    lines: dict[str, Points]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def table(scores: Sequence[Score]) -> tuple[list[str], list[list[object]]]:
    """Headers and rounded rows, without the columns that no score fills."""
    rows = [score.to_json() for score in scores]
    names = [name for name in Score.__slots__ if any(row[name] is not None for row in rows)]
    cells = [[round(row[name], 3) if isinstance(row[name], float) else row[name] for name in names] for row in rows]
    return [_TITLES.get(name, name.replace("_", " ")) for name in names], cells


def by_kind(scores: Sequence[Score]) -> list[list[Score]]:
    """The scores of quantities, then those of events: the two fill different columns."""
    kinds = [[score for score in scores if (score.brier is None) == wanted] for wanted in (True, False)]
    return [kind for kind in kinds if kind]


def written(verification: Verification, format: str) -> str:
    """The verification as `csv`, `turtle` or `html`."""
    if format == "csv":
        return write_csv(verification.frame())
    if format == "html":
        return _page(verification)
    if format not in ("turtle", "ttl", "rdf"):
        raise InputError(f"a verification cannot be written as {format!r}; use csv, turtle or html")
    frame = columns.quad_frame(score_triples(verification))
    return b"".join(formats.serialize(frame, "ttl", PREFIXES)).decode()


def _name(score: Score) -> tuple[str, str, str | None]:
    return score.variable, score.attribute, score.unit


def _page(verification: Verification) -> str:
    leads = {name: list(scores) for name, scores in groupby(verification.by_lead, _name)}
    sections = []
    for (variable, attribute, unit), scores in groupby(verification.scores, _name):
        by_lead = leads[variable, attribute, unit]
        plots = [
            _by_lead(f"Error ({unit})", by_lead, "mae", "rmse", "bias"),
            _by_lead("Hits", by_lead, "hit_rate", "detection", "false_alarms"),
            _by_lead("Skill against persistence", by_lead, "skill", "brier"),
        ]
        if unit is None:
            observed = [(one.forecast, one.observed) for one in verification.reliability if one.variable == variable]
            plots.append(
                _plot("Reliability", "forecast probability", {"observed": observed, "perfect": [(0, 0), (1, 1)]})
            )
        headers, rows = table(list(scores))
        sections.append(
            {
                "title": f"{variable.capitalize()}: {attribute.replace('_', ' ')}",
                "plots": [plot for plot in plots if plot],
                "headers": headers[2:],
                "rows": [row[2:] for row in rows],
            }
        )
    values = {"verification": verification, "sections": sections, "width": WIDTH, "height": HEIGHT}
    return render("domains/weather/report.html", title="Forecast verification", **values)


def _by_lead(title: str, scores: list[Score], *measures: str) -> Plot | None:
    lines = {
        _TITLES.get(name, name.replace("_", " ")): [
            (float(score.lead_days or 0), value) for score in scores if (value := getattr(score, name)) is not None
        ]
        for name in measures
    }
    return _plot(title, "lead time in days", lines)


def _plot(title: str, x_label: str, lines: dict[str, Points]) -> Plot | None:
    lines = {name: points for name, points in lines.items() if points}
    if not lines:
        return None
    xs, ys = (_ticks([0, *(point[axis] for points in lines.values() for point in points)]) for axis in (0, 1))

    def across(x: float) -> float:
        return round(WIDTH * (x - xs[0]) / (xs[-1] - xs[0]), 1)

    def up(y: float) -> float:
        return round(HEIGHT * (ys[-1] - y) / (ys[-1] - ys[0]), 1)

    drawn = {name: [(across(x), up(y)) for x, y in points] for name, points in lines.items()}
    return Plot(title, x_label, drawn, [(across(x), f"{x:g}") for x in xs], [(up(y), f"{y:g}") for y in ys])


def _ticks(values: list[float]) -> list[float]:
    """Round numbers that span the values."""
    low, high = min(values), max(max(values), min(values) + 1e-3 if any(values) else 1)
    power = 10 ** math.floor(math.log10((high - low) / 7))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 7)
    return [round(n * step, 9) for n in range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1)]
