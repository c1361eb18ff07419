"""What a validation found."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal, get_args

import polars as pl

from kg.errors import InputError
from kg.shacl.causes import Cause, informative
from kg.shacl.model import Skipped
from kg.shacl.names import Names
from kg.store.labels import labels_of
from kg.store.snapshot import Snapshot
from kg.store.terms import SH, Term, is_blank, lexical

type Level = Literal["violation", "warning", "info"]
LEVELS: tuple[Level, ...] = get_args(Level.__value__)
FORMATS = ("text", "turtle", "html", "junit")


def level_named(name: str) -> Level:
    for level in LEVELS:
        if level == name.lower():
            return level
    raise InputError(f"the level to fail on must be violation, warning or info, not {name!r}")


def level_of(severity: Term) -> Level:
    """A severity of the shapes' own invention ranks as a warning."""
    levels: dict[Term, Level] = {SH.Violation: "violation", SH.Info: "info", SH.Debug: "info", SH.Trace: "info"}
    return levels.get(severity, "warning")


def fails(severity: Term, fail_on: Level) -> bool:
    return LEVELS.index(level_of(severity)) <= LEVELS.index(fail_on)


@dataclass(frozen=True)
class Result:
    """One validation result. `component` and `severity` are bare IRIs; nodes are terms in N-Triples syntax.

    A complex `path` is a blank node of the shapes graph, and `path_text` spells it in SPARQL's syntax.
    """

    focus: Term
    value: Term | None
    path: Term | None
    component: str
    severity: str
    message: str
    shape: Term
    path_text: str | None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Example:
    """A result as people read it."""

    focus: str
    label: str | None
    path: str | None
    value: str | None
    value_label: str | None
    message: str | None
    causes: tuple[Cause, ...]


@dataclass(frozen=True, eq=False)
class Group:
    """The results of one constraint.

    `rows` has focus, value, path and message; also `messages` where they differ, and `excess` for a count.
    """

    shape: Term
    name: str
    component: Term
    severity: Term
    source: Term | None
    path: Term | None
    path_text: str | None
    message: str
    messages: tuple[Term, ...]
    rows: pl.DataFrame
    key: Hashable
    """What tells this constraint from the others, in any reading of the same shapes."""
    explain: Callable[[list[Term]], dict[Term, tuple[Cause, ...]]] = field(default=lambda _: {}, repr=False)

    def __len__(self) -> int:
        return self.rows.height

    @property
    def level(self) -> Level:
        return level_of(self.severity)

    def frame(self) -> pl.DataFrame:
        """The fields of `Result`, as columns."""
        is_own = pl.col("path").eq_missing(pl.lit(self.path, pl.String))
        return self.rows.select(
            "focus",
            "value",
            "path",
            component=pl.lit(lexical(self.component)),
            severity=pl.lit(lexical(self.severity)),
            message="message",
            shape=pl.lit(self.shape),
            path_text=pl.when(is_own).then(pl.lit(self.path_text, pl.String)).otherwise("path"),
        )


@dataclass(frozen=True)
class Checked:
    """How many focus nodes a shape had. `family` is the shape with those that it reaches by `sh:property`."""

    shape: Term
    name: str
    target: str | None
    nodes: int
    family: tuple[Term, ...] = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return {"shape": self.shape, "name": self.name, "target": self.target, "nodes": self.nodes}


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The results of a validation, with how much each shape checked and what was left out or done elsewhere."""

    groups: tuple[Group, ...]
    checked: tuple[Checked, ...]
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]
    fail_on: Level
    names: Names
    snapshot: Snapshot

    @property
    def conforms(self) -> bool:
        """`sh:conforms`: whether there is no result of any severity."""
        return not self.groups

    @property
    def ok(self) -> bool:
        """Whether no result is as severe as `fail_on`."""
        return not any(fails(group.severity, self.fail_on) for group in self.groups)

    def __bool__(self) -> bool:
        return self.ok

    def __len__(self) -> int:
        return sum(map(len, self.groups))

    def __iter__(self) -> Iterator[Result]:
        return (Result(*row) for group in self.groups for row in group.frame().iter_rows())

    def __repr__(self) -> str:
        return f"<Report {'passed' if self.ok else 'failed'}: {dict(self.counts)}>"

    def __str__(self) -> str:
        return self.render()

    @cached_property
    def results(self) -> list[Result]:
        return list(self)

    @property
    def counts(self) -> Counter[Level]:
        """The number of results at each level."""
        return Counter({level: sum(len(group) for group in self.groups if group.level == level) for level in LEVELS})

    def frame(self) -> pl.DataFrame:
        """The results as a Polars frame with the fields of `Result`."""
        empty = pl.DataFrame(schema=dict.fromkeys(Result.__dataclass_fields__, pl.String))
        return pl.concat([empty, *(group.frame() for group in self.groups)])

    def examples(self, group: Group, limit: int) -> list[Example]:
        """The first results of a group, with labels and root causes."""
        rows = group.rows.head(limit).select("focus", "value", "path", "message")
        values = rows["value"].drop_nulls().to_list()
        labels = labels_of(self.snapshot, [*rows["focus"], *values], self.names.language)
        causes, show = group.explain(values), self.names.term
        return [
            Example(
                show(focus),
                labels.get(focus) or self._whereabouts(focus),
                show(path) if path != group.path else None,
                show(value) if value and (path or value != focus) else None,
                labels.get(value),
                message if message != group.message else None,
                informative(causes.get(value, ()), message),
            )
            for focus, value, path, message in rows.iter_rows()
        ]

    def _whereabouts(self, node: Term) -> str | None:
        """How to find a blank node, whose label is in no file: by what links to it, or by something said of it."""
        if not is_blank(node):
            return None
        show = self.names.term
        for subject, predicate, _ in sorted(self.snapshot.decode(self.snapshot.triples(o=node).head(10)).rows()):
            return f"the {show(predicate)} of {show(subject)}"
        statements = sorted(self.snapshot.decode(self.snapshot.triples(node).head(10)).rows(), key=lambda row: row[2])
        return next((f"with {show(predicate)} {show(value)}" for _, predicate, value in statements), None)

    def render(self, format: str = "text", *, examples: int | None = None) -> str:
        """The report as `text`, `turtle` (the W3C graph), `html` or `junit`, with so many examples a constraint."""
        from kg.shacl import rendering

        if format not in FORMATS:
            raise InputError(f"a report's format is one of {', '.join(FORMATS)}, not {format!r}")
        if format == "turtle":
            return rendering.turtle(self)
        write, default = {"text": (rendering.text, 3), "html": (rendering.html, 100), "junit": (rendering.junit, 20)}[
            format
        ]
        return write(self, default if examples is None else examples)

    def to_json(self, limit: int | None = None) -> dict[str, Any]:
        """The whole report, with at most `limit` results."""
        frame = self.frame()
        return {
            "conforms": self.conforms,
            "ok": self.ok,
            "counts": dict(self.counts),
            "results": (frame if limit is None else frame.head(limit)).to_dicts(),
            "checked": [each.to_json() for each in self.checked],
            "skipped": [asdict(each) for each in self.skipped],
            "notes": list(self.notes),
        }
