"""What can be wrong with a file, and where."""

from dataclasses import asdict, dataclass
from typing import Any

from kg.errors import InputError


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
