"""The guard: it rejects any write that would add a violation."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from kg.errors import RejectedError
from kg.shacl import rendering
from kg.shacl.incremental import added_results, subtract
from kg.shacl.model import ShapeError, Shapes
from kg.shacl.names import Names, counted
from kg.shacl.reader import read_shapes
from kg.shacl.report import Group, Level, Report, fails
from kg.shacl.sources import from_store, with_fallbacks
from kg.shacl.validation import in_order, runs_all_rules, validate
from kg.store.columns import quad_frame
from kg.store.prefixes import Prefixes
from kg.store.snapshot import Snapshot
from kg.store.terms import SH, Term
from kg.store.transaction import Change

RESULTS_IN_AN_ERROR = 1000


class ViolationError(RejectedError):
    """A write that the guard refused. `report` holds the results that it would have added."""

    __slots__ = ("report",)  # it holds the whole graph, so it stays behind when the error leaves a worker

    def __init__(self, report: Report) -> None:
        found = " and ".join(counted(count, level) for level, count in report.counts.items() if count)
        lines = [f"the write was rejected, and nothing changed: it would add {found}", ""]
        super().__init__("\n".join([*lines, *rendering.findings(report, report.groups, 3)]).rstrip())
        self.report = report
        whole = report.to_json(RESULTS_IN_AN_ERROR)
        self._details = {name: whole[name] for name in ("conforms", "counts", "results")}

    def details(self) -> dict[str, Any]:
        return self._details


@dataclass(frozen=True)
class Policy:
    """What a store remembers of its guard, as JSON.

    `triples` is a copy of shapes that came from files, a line each. Without it the shapes are those that the store
    holds at each write: in `graphs`, or anywhere.
    """

    triples: str | None = None
    graphs: tuple[Term, ...] = ()
    fail_on: Level = "violation"
    skip_bad: bool = False
    prefixes: dict[str, str] = field(default_factory=dict)
    """Those of the files, for naming things in a rejection."""

    def __str__(self) -> str:
        source = f"the shapes in {' and '.join(self.graphs) or 'the store'}"
        source = source if self.triples is None else "its own copy of the shapes it was given"
        return f"rejecting any write that would add a result of level {self.fail_on} or above, by {source}"

    def copying(self, shapes: Shapes, prefixes: Prefixes) -> Policy:
        return replace(self, triples="\n".join(map(" ".join, shapes.graph)), prefixes=prefixes.remembered)


class Guard:
    """Vets changes under one policy. It keeps the shapes that it has read for as long as they hold."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self._last: tuple[str, Shapes] | None = None

    def vet(self, change: Change, prefixes: Prefixes, language: str = "en", timeout: float | None = None) -> None:
        """Raise `ViolationError` if a change adds a result as severe as the policy's."""
        prefixes = self.prefixes(prefixes)
        before, after = change.before.visible(), change.after.visible()
        changed = _visible_difference(change)
        old = new = self.shapes(change.before, prefixes)
        if self.policy.triples is None and _reshapes(old, after, changed):
            try:
                new = self._read(change.after, prefixes)
            except ShapeError as error:
                raise RejectedError(f"the write was rejected, and nothing changed: it would leave {error}") from None
            new = old if set(new.graph) == set(old.graph) else new
        names = Names(new, prefixes, language)
        if new is old and not runs_all_rules(new, inferred=False):
            groups = added_results(new, before, after, changed, names, timeout)
        else:
            now, then = (
                by_name(validate(data, shapes, language=language, prefixes=prefixes, timeout=timeout))
                for data, shapes in ((after, new), (before, old))
            )
            groups = subtract(now, then, before, after)
        self._reject(groups, names, after)
        self._last = change.after.key, new

    def prefixes(self, known: Prefixes) -> Prefixes:
        return with_fallbacks(known, self.policy.prefixes)

    def shapes(self, snapshot: Snapshot, prefixes: Prefixes) -> Shapes:
        """The shapes in force for a snapshot."""
        if self.policy.triples is not None:
            return self._copied
        last = self._last
        if last is None or last[0] != snapshot.key:
            last = self._last = snapshot.key, self._read(snapshot, prefixes)
        return last[1]

    @cached_property
    def _copied(self) -> Shapes:
        lines = (self.policy.triples or "").split("\n")
        return read_shapes(Snapshot.of(quad_frame(line.split(" ", 2) for line in lines)), skip_bad=True)

    def _read(self, snapshot: Snapshot, prefixes: Prefixes) -> Shapes:
        return from_store(snapshot, self.policy.graphs, prefixes, skip_bad=self.policy.skip_bad)

    def _reject(self, groups: list[Group], names: Names, after: Snapshot) -> None:
        if severe := [group for group in groups if fails(group.severity, self.policy.fail_on)]:
            raise ViolationError(Report(in_order(severe), (), (), (), self.policy.fail_on, names, after))


def by_name(report: Report) -> list[Group]:
    """Groups that can be compared between two versions of the shapes, whose blank nodes differ."""
    return [replace(group, key=(group.name, group.component, group.severity)) for group in report.groups]


def _visible_difference(change: Change) -> pl.DataFrame:
    """The changed quads, with those of any library graph that the change brings into view or takes out of it."""
    shifted = pl.Series(list(change.before.aside ^ change.after.aside), dtype=pl.UInt32)
    return pl.concat([change.added, change.removed, change.after.match(g=shifted)])


def _reshapes(shapes: Shapes, after: Snapshot, changed: pl.DataFrame) -> bool:
    """Whether a change may alter the shapes: it uses SHACL's terms, or says more of something in the shapes."""
    subjects, predicates, objects = (after.terms.decode(changed[name].unique()) for name in "spo")
    return bool(
        pl.concat([predicates.alias("o"), objects]).str.starts_with(f"<{SH}").any()
        or shapes.graph.parameters.intersection(predicates)
        or subjects.is_in(shapes.graph.nodes.implode()).any()
    )
