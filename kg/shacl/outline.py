"""A report as a reader goes through it: a constraint at a time, or a resource at a time."""

from dataclasses import asdict, replace
from typing import Any

import polars as pl

from kg.shacl.report import Group, Report
from kg.store.terms import Term, local_name


def outline(report: Report) -> dict[str, Any]:
    """The report with each constraint's number of results in place of the results."""
    return report.to_json(0) | {"groups": [_heading(group) for group in report.groups]}


def page(report: Report, group: Group, offset: int, limit: int) -> list[dict[str, Any]]:
    """Some results of one constraint, each with its root causes."""
    part = replace(group, rows=group.rows.slice(offset, limit))
    rows = part.rows.select("focus", "path", "value", "message").to_dicts()
    return [
        row | {"level": group.level, "shape": group.name, "causes": [asdict(cause) for cause in example.causes]}
        for row, example in zip(rows, report.examples(part, limit), strict=True)
    ]


def about(report: Report, node: Term, limit: int) -> list[dict[str, Any]]:
    """The first results whose focus is a node."""
    found: list[dict[str, Any]] = []
    for group in report.groups:
        if (rows := group.rows.filter(pl.col("focus") == node)).height and len(found) < limit:
            found += page(report, replace(group, rows=rows), 0, limit - len(found))
    return found


def _heading(group: Group) -> dict[str, Any]:
    return {
        "shape": group.name,
        "constraint": local_name(group.component).removesuffix("ConstraintComponent"),
        "level": group.level,
        "path": group.path_text,
        "message": group.message,
        "count": len(group),
    }
