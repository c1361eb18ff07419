"""Why a value fails `sh:node`, `sh:or` and their like: the failures of the shapes underneath."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from kg.shacl.engine import Engine
from kg.shacl.logic import Logical
from kg.shacl.model import Constraint, Shape
from kg.shacl.names import Names
from kg.shacl.nodes import as_ids, distinct
from kg.shacl.wording import message_of
from kg.store.quads import Ids
from kg.store.terms import SH, Term

_DEEPEST = 8
_SHOWN = 5


@dataclass(frozen=True)
class Cause:
    """A failure under a result, with what in turn lies under it."""

    text: str
    causes: tuple[Cause, ...] = ()


def informative(causes: Iterable[Cause], message: str) -> tuple[Cause, ...]:
    """The causes that say more than the message above them, which may have spelt out simple alternatives already."""
    return tuple(cause for cause in causes if cause.causes or cause.text.removeprefix("Expected ") not in message)


class Explainer:
    def __init__(self, engine: Engine, names: Names) -> None:
        self._engine, self._names = engine, names

    def explain(self, constraint: Constraint, values: list[Term]) -> dict[Term, tuple[Cause, ...]]:
        """For each value that fails a constraint, the causes."""
        data = self._engine.data
        found = self._under(constraint, data.known(values), _DEEPEST, set())
        return {data.terms.term(node): tuple(causes[:_SHOWN]) for node, causes in found.items()}

    def _under(
        self, constraint: Constraint, nodes: Ids, depth: int, open_claims: set[tuple[Term, int]]
    ) -> dict[int, list[Cause]]:
        found: dict[int, list[Cause]] = defaultdict(list)
        if not isinstance(constraint, Logical) or constraint.component == SH.NotConstraintComponent or not depth:
            return found
        failing = [(shape, self._engine.failing(shape, nodes).tolist()) for shape in constraint.shapes]
        for shape, failed in failing:
            fresh = [node for node in failed if (shape, node) not in open_claims]
            claims = open_claims | {(shape, node) for node in fresh}
            for node, causes in self._of_shape(self._engine.shapes[shape], as_ids(fresh), depth, claims).items():
                found[node] += causes
        if constraint.component == SH.XoneConstraintComponent:
            for node in nodes.tolist():
                if met := [self._names.demand(shape) for shape, failed in failing if node not in failed]:
                    found[node] = [Cause(f"it is both {' and '.join(met)}")]
        return found

    def _of_shape(
        self, shape: Shape, nodes: Ids, depth: int, open_claims: set[tuple[Term, int]]
    ) -> dict[int, list[Cause]]:
        data, names = self._engine.data, self._names
        found: dict[int, list[Cause]] = defaultdict(list)
        batch = data.batch(shape.path, nodes)
        for constraint in shape.constraints if len(nodes) else ():
            failures = constraint.check(self._engine, batch)
            rows: dict[int, list[int]] = defaultdict(list)
            for row, focus in enumerate(failures.focus.tolist()):
                rows[focus].append(row)
            shown = [row for each in rows.values() for row in each[:_SHOWN]]
            values = failures.values if failures.values is not None else failures.focus
            deeper = self._under(constraint, distinct(values[shown]), depth - 1, open_claims)
            for row in shown:
                focus, value = int(failures.focus[row]), int(values[row])
                causes = deeper.get(value, [])[:_SHOWN]
                if shape.path is None and causes and constraint.component == SH.PropertyConstraintComponent:
                    found[focus] += causes
                    continue
                details = failures.details.row(row, named=True) if failures.details is not None else {}
                path = details.get("path") or shape.path
                term = details.get("value") or (None if failures.values is None else data.terms.term(value))
                place = [names.path(path), *([names.term(term)] if term else [])] if path else []
                message = message_of(shape, constraint, names, details.get("messages"))
                found[focus].append(
                    Cause(f"{' '.join(place)}: {message}" if place else message, informative(causes, message))
                )
        return found
