"""Analyses as totals, table rows, JSON Lines and an HTML page."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from itertools import chain
from tempfile import TemporaryFile
from typing import TextIO

from kg.domains.messaging.results import Analysis, Gap, Statement, joined

HEADERS = ("where", "priority", "words", "finding", "detail")
_LISTS = ("predicates", "vague", "requirements", "off_topic")
type Row = tuple[str, str | None, str, str, str]


@dataclass(slots=True)
class Totals:
    """Running counts over any number of documents."""

    requirements: int = 0
    off_topic: int = 0
    gaps: int = 0
    vague: int = 0
    violations: int = 0
    warnings: int = 0

    def add(self, analysis: Analysis) -> Analysis:
        """Count an analysis, and pass it on."""
        self.requirements += len(analysis.requirements)
        self.off_topic += len(analysis.off_topic)
        self.gaps += len(analysis.gaps)
        self.vague += len(analysis.vague)
        self.violations += sum(problem.severity == "violation" for problem in analysis.problems)
        self.warnings += sum(problem.severity == "warning" for problem in analysis.problems)
        return analysis

    def __str__(self) -> str:
        return ", ".join(f"{name.replace('_', ' ')}: {getattr(self, name):,}" for name in asdict(self))


def rows(analysis: Analysis) -> Iterator[Row]:
    """A row for each demanded predicate, each of its gaps, each interval and each other validation result."""
    for statement in analysis.requirements:
        yield from _rows(statement, f"{analysis.id}:{statement.line}")


def _rows(statement: Statement, line: str) -> Iterator[Row]:
    for predicate in statement.predicates:
        if predicate.sense and (predicate.demanded or predicate.missing):
            verb = "not " * predicate.negated + predicate.lemma
            stated = "; ".join(f"{predicate.sense.roles[role].name}: {text}" for role, text in predicate.roles.items())
            yield line, predicate.priority, verb, predicate.sense.name, stated
            for gap in predicate.missing:
                yield line, predicate.priority, verb, f"missing {gap.name}", grouped(gap)
    for vague in statement.vague:
        if vague.interval:
            yield line, statement.priority, vague.text, "vague", vague.interval
    for problem in statement.problems:
        yield line, statement.priority, problem.text, problem.severity, problem.message


def grouped(gap: Gap) -> str:
    """The suggestions on one line, by semantic type."""
    return "; ".join(f"{kind}: {', '.join(one.text for one in members)}" for kind, members in gap.groups.items())


def write_json_lines(parts: Iterable[Analysis], out: TextIO) -> None:
    """One object for each document. The lists of a long one wait in temporary files, not in memory."""
    parts = iter(parts)
    for first in parts:
        if first.continued:
            _write_long(chain([first], parts), out)
        else:
            out.write(json.dumps(first.to_json(), ensure_ascii=False) + "\n")


def _write_long(parts: Iterator[Analysis], out: TextIO) -> None:
    with ExitStack() as stack:
        lists = {name: stack.enter_context(TemporaryFile("w+", encoding="utf-8")) for name in _LISTS}
        complete = True
        for part in parts:
            found = part.to_json()
            complete &= part.complete
            for name, spool in lists.items():
                if found[name]:
                    spool.write(", " * bool(spool.tell()) + json.dumps(found[name], ensure_ascii=False)[1:-1])
            if not part.continued:
                break
        out.write(json.dumps({"id": part.id, "complete": complete}, ensure_ascii=False)[:-1])
        for name, spool in lists.items():
            out.write(f', "{name}": [')
            spool.seek(0)
            shutil.copyfileobj(spool, out)
            out.write("]")
        out.write("}\n")


def html(analyses: Iterable[Analysis]) -> str:
    """A self-contained page."""
    from kg.pages import render

    totals = Totals()
    counted = [totals.add(analysis) for analysis in joined(analyses)]
    return render("domains/messaging/report.html", title="Requirements report", analyses=counted, totals=totals)
