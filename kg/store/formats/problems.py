"""What can be wrong with a file, and where."""

import logging
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from kg.errors import InputError

_LOGGED_PROBLEMS = 20


@dataclass(frozen=True)
class Problem:
    """A part of a file that gave no triples, and why."""

    source: str
    line: int | None
    cause: str

    def __str__(self) -> str:
        place = self.source if self.line is None else f"{self.source}, line {self.line}"
        return f"{place}: {self.cause}"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def report_problems(problems: list[Problem], report: Callable[[Problem], None] | None = None) -> None:
    """Give each problem to `report`, or else the first few to the log."""
    log = logging.getLogger("kg")
    for problem in problems if report else problems[:_LOGGED_PROBLEMS]:
        (report or log.warning)(problem)
    if not report and len(problems) > _LOGGED_PROBLEMS:
        log.warning("and %d more problems", len(problems) - _LOGGED_PROBLEMS)


class ParseError(InputError):
    """A file that breaks the rules of its syntax."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(str(problem))
        self.problem = problem

    def details(self) -> dict[str, Any]:
        return self.problem.to_json()


class LossError(InputError):
    """Data that the chosen format cannot hold."""

    status = 406
