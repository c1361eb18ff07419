"""A project's tests: lint, consistency, shapes and competency questions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import polars as pl
from lxml import etree

from kg.authoring.edition import Edition, Reader, prefixes_of
from kg.authoring.lint import lint, rules_for
from kg.authoring.project import Project
from kg.authoring.queries import query_files
from kg.authoring.questions import Question
from kg.authoring.world import World
from kg.shacl.model import Shapes
from kg.shacl.names import counted
from kg.shacl.reader import read_shapes
from kg.shacl.sources import from_files
from kg.store.snapshot import Snapshot

_MOST_LINES = 40


@dataclass(frozen=True)
class Outcome:
    """One test. `kind` is lint, consistency, shapes or question."""

    kind: str
    name: str
    ok: bool
    summary: str
    details: tuple[str, ...] = ()

    def __str__(self) -> str:
        title = self.kind if self.kind == self.name else f"{self.kind} {self.name}"
        lines = [line for detail in self.details for line in detail.split("\n") if line]
        more = [f"and {len(lines) - _MOST_LINES:,} more lines; --json has them"] if len(lines) > _MOST_LINES else []
        first = f"{'pass' if self.ok else 'FAIL'}  {title}: {self.summary}"
        return "\n        ".join([first, *lines[:_MOST_LINES], *more])

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Verdict:
    """The outcomes of a project's tests."""

    project: str
    outcomes: tuple[Outcome, ...]

    @property
    def ok(self) -> bool:
        return all(outcome.ok for outcome in self)

    def __bool__(self) -> bool:
        return self.ok

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self.outcomes)

    def __str__(self) -> str:
        failed = sum(not outcome.ok for outcome in self)
        return "\n".join([*map(str, self), "", f"{len(self.outcomes) - failed} passed, {failed} failed"])

    def junit(self) -> str:
        failed = sum(not outcome.ok for outcome in self)
        suite = etree.Element("testsuite", name=self.project, tests=str(len(self.outcomes)), failures=str(failed))
        for outcome in self:
            case = etree.SubElement(suite, "testcase", classname=f"{self.project}.{outcome.kind}", name=outcome.name)
            if not outcome.ok:
                text = "\n".join([outcome.summary, *outcome.details])
                etree.SubElement(case, "failure").text = "".join(c for c in text if c.isprintable() or c == "\n")
        return etree.tostring(suite, encoding="unicode", pretty_print=True)


def world_of(project: Project, edition: Edition, reader: Reader) -> World:
    """An edition with the project's data."""
    data = reader.read(project.data)
    quads = pl.concat([edition.merged, data.quads]).with_columns(g=pl.lit(""))
    prefixes = prefixes_of({**data.declared, **edition.declared})
    return World(Snapshot.of(quads), prefixes, reader.settings, project.reasoning)


def shapes_of(project: Project, world: World) -> Shapes:
    """The project's shapes; without any, those that the ontology and its data hold."""
    if project.shapes:
        return from_files(project.shapes, None, world.prefixes, skip_bad=False)[0]
    return read_shapes(world.snapshot.visible(), prefixes=world.prefixes)


def questions_of(project: Project) -> list[Question]:
    return [Question(file) for file in query_files(project.questions)]


def run_tests(
    project: Project,
    edition: Edition,
    reader: Reader,
    *,
    asked: Sequence[Question] = (),
    skip: Iterable[str] = (),
    accept: bool = False,
    dl: bool = False,
) -> Verdict:
    """`asked` are more questions, and `skip` lint rules. With `accept`, the present answers become the expected."""
    world, questions = world_of(project, edition.complete(), reader), [*questions_of(project), *asked]
    report = lint(edition, project, rules_for(project, skip=skip), reader.settings)
    outcomes = [Outcome("lint", "lint", report.ok, report.summary(), tuple(report.details(failures_only=True)))]

    checked = world.check(dl)
    verdict, *caveats = checked.summary().split("\n")
    outcomes.append(Outcome("consistency", "consistency", checked.ok, verdict, (*map(str, checked), *caveats)))

    if (shapes := shapes_of(project, world)).by_node:
        validated = world.validate(shapes, project.validate_inferred)
        found = ", ".join(counted(count, level) for level, count in validated.counts.items() if count) or "no results"
        summary = f"{found} from {counted(sum(one.nodes for one in validated.checked), 'focus node')}"
        outcomes.append(Outcome("shapes", "shapes", validated.ok, summary, () if validated.ok else (str(validated),)))

    answers = [question.ask(world) for question in questions]
    for question, answer in zip(questions, answers, strict=True):
        recorded = question.accept(answer, world.prefixes) if accept else None
        faults = question.faults(answer, world.prefixes)
        notes = [f"recorded {counted(len(answer.rows), 'row')} in {recorded}"] if recorded else []
        outcomes.append(Outcome("question", question.name, not faults, question.file.title, (*notes, *faults)))
    return Verdict(project.name, tuple(outcomes))
