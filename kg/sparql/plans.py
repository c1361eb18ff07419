"""How a query was answered: which executor took it, and its steps with their real sizes."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from kg.sparql import tree
from kg.sparql.columnar.tracing import Entry
from kg.sparql.printer import to_sparql
from kg.store.prefixes import Prefixes

_TERM = re.compile(r'"(?:[^"\\]|\\.)*"(?:\^\^<[^<>\s]*>|@[\w-]+)?|<[^<>\s]+>')


@dataclass(frozen=True)
class PlanStep:
    """A step, how deeply it is nested in others, and the number of solutions that came out of it."""

    step: str
    depth: int
    rows: int


@dataclass(frozen=True)
class Plan:
    """The steps, in the order in which they ran; or the `reason` why the query goes to Oxigraph."""

    executor: Literal["columns", "oxigraph"]
    steps: tuple[PlanStep, ...] = ()
    reason: str | None = None
    delegated: int = 0
    """How many values the columns had Oxigraph compute."""

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "steps": [asdict(step) for step in self.steps]}

    def __str__(self) -> str:
        if self.executor == "oxigraph":
            return f"Runs in Oxigraph, because the columns do not cover {self.reason}."
        width = max(len("rows"), *(len(f"{step.rows:,}") for step in self.steps))
        lines = [f"{step.rows:>{width},}  {'  ' * step.depth}{step.step}" for step in self.steps]
        helped = [f"Oxigraph computed {self.delegated:,} of the values."] if self.delegated else []
        return "\n".join(["Runs on the columns.", f"{'rows':>{width}}  step", *lines, *helped])


def plan_steps(entries: Iterable[Entry], prefixes: Prefixes | None) -> tuple[PlanStep, ...]:
    def described(label: Any) -> str:
        if isinstance(label, str):
            return label
        text = to_sparql(tree.Query("ASK", tree.Group((label,))))
        text = " ".join(text[text.index("{") + 1 : text.rindex("}")].split()).removesuffix(" .")
        text = text.replace(tree.HIDDEN, "?_")
        return text if prefixes is None else _TERM.sub(lambda term: prefixes.shorten(term[0]), text)

    return tuple(PlanStep(described(entry.label), entry.depth, entry.rows) for entry in entries)
