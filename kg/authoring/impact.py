"""What an edit would do before it is accepted: to inferences, to the validity of instances, and to answers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import polars as pl

from kg.authoring.diff import Diff, escaped
from kg.authoring.phrasing import Names
from kg.authoring.questions import Question
from kg.authoring.world import World
from kg.shacl.guard import by_name
from kg.shacl.incremental import subtract
from kg.shacl.model import Shapes
from kg.shacl.names import counted
from kg.shacl.report import Group
from kg.store import terms
from kg.store.columns import is_blank, is_iri
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, Term

_TRIPLE = ["s", "p", "o"]
_HIERARCHY = (RDFS.subClassOf, OWL.equivalentClass, RDFS.subPropertyOf, OWL.equivalentProperty)


@dataclass(frozen=True)
class Inference:
    """A triple that follows on one side of the edit only, and is stated on neither."""

    change: Literal["gained", "lost"]
    triple: tuple[Term, Term, Term]
    text: str


@dataclass(frozen=True)
class Problem:
    """A resource that breaks a shape or contradicts the ontology, or a class that can have no member."""

    change: Literal["new", "resolved"]
    cause: Literal["shape", "inconsistency", "unsatisfiable"]
    focus: Term
    name: str
    severity: str
    message: str
    because: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}: {self.message}" + ("" if self.severity == "violation" else f" ({self.severity})")


@dataclass(frozen=True)
class ChangedAnswer:
    """A competency question that is answered differently. `passed` and `passes` are None without an expectation."""

    name: str
    question: str
    gained: tuple[str, ...]
    lost: tuple[str, ...]
    passed: bool | None
    passes: bool | None


@dataclass(frozen=True, eq=False)
class Impact:
    """`gained` and `lost` are frames of terms s, p, o, with changes to the hierarchy first."""

    edit: Diff
    gained: pl.DataFrame
    lost: pl.DataFrame
    problems: tuple[Problem, ...]
    answers: tuple[ChangedAnswer, ...]
    world: World

    @property
    def ok(self) -> bool:
        """Whether the edit breaks nothing. Inferences may come and go, but no question may stop passing."""
        broken = any(one.change == "new" and one.severity == "violation" for one in self.problems)
        return not broken and not any(one.passed and not one.passes for one in self.answers)

    def inferences(self, limit: int | None = None) -> list[Inference]:
        """The first `limit` of those gained and of those lost."""
        sides: dict[Literal["gained", "lost"], pl.DataFrame] = {
            "gained": self.gained[:limit],
            "lost": self.lost[:limit],
        }
        names = _names(self.world, {term for side in sides.values() for column in side for term in column.unique()})
        return [
            Inference(
                change, (s, p, o), f"{names.full(s)} {'is a' if p == RDF.type else names.aspect(p)} {names.full(o)}"
            )
            for change, side in sides.items()
            for s, p, o in side.iter_rows()
        ]

    def summary(self) -> str:
        invalid = {one.focus for one in self.problems if one.change == "new" and one.cause != "unsatisfiable"}
        empty = sum(one.change == "new" and one.cause == "unsatisfiable" for one in self.problems)
        parts = [
            f"{counted(len(self.gained), 'inference')} gained and {len(self.lost):,} lost",
            f"{counted(len(invalid), 'instance')} would turn invalid",
            *([f"{empty:,} {'class' if empty == 1 else 'classes'} would turn unsatisfiable"] if empty else []),
            f"{counted(len(self.answers), 'answer')} would change",
        ]
        return f"{counted(len(self.edit), 'change')}: {'; '.join(parts)}"

    def records(self, limit: int | None = None) -> Iterator[dict[str, Any]]:
        """Everything as flat objects, each with its `part`."""
        yield from ({"part": "edit", **change.to_json()} for change in self.edit.changes[:limit])
        yield from ({"part": "inference", **asdict(one)} for one in self.inferences(limit))
        yield from ({"part": "problem", **asdict(one)} for one in self.problems[:limit])
        yield from ({"part": "question", **asdict(one)} for one in self.answers)

    def to_json(self, limit: int | None = None) -> dict[str, Any]:
        counts = {"edit": len(self.edit), "gained": len(self.gained), "lost": len(self.lost)}
        counts |= {change: sum(one.change == change for one in self.problems) for change in ("new", "resolved")}
        return {
            "ok": self.ok,
            "summary": self.summary(),
            "counts": counts,
            "edit": [change.to_json() for change in self.edit.changes[:limit]],
            "inferences": list(map(asdict, self.inferences(limit))),
            "problems": list(map(asdict, self.problems[:limit])),
            "questions": list(map(asdict, self.answers)),
        }

    def text(self, limit: int | None = 10, *, markdown: bool = False) -> str:
        lines = []
        for title, count, items in self._sections(limit):
            if count:
                items += [[f"and {count - len(items):,} more"]] if count > len(items) else []
                lines.append(f"### {title} ({count:,})\n" if markdown else f"{title} ({count:,})")
                for first, *inner in items:
                    rows = [("  ", first), *(("      ", line) for line in inner)]
                    lines += [f"{gap[2::2]}- {escaped(line)}" if markdown else gap + line for gap, line in rows]
                lines.append("")
        return "\n".join([*lines, self.summary()])

    __str__ = text

    def _sections(self, limit: int | None) -> Iterator[tuple[str, int, list[list[str]]]]:
        yield "The edit", len(self.edit), [[f"{one.name}: {one.change} {one}"] for one in self.edit.changes[:limit]]
        inferences = self.inferences(limit)
        for change, frame in (("gained", self.gained), ("lost", self.lost)):
            yield f"Inferences {change}", len(frame), [[one.text] for one in inferences if one.change == change]
        new = [one for one in self.problems if one.change == "new"]
        for title, found in {
            "Classes that would have no member": [one for one in new if one.cause == "unsatisfiable"],
            "Instances that would turn invalid": [one for one in new if one.cause != "unsatisfiable"],
            "Problems that would be resolved": [one for one in self.problems if one.change == "resolved"],
        }.items():
            yield title, len(found), [[str(one), *one.because] for one in found[:limit]]
        verdicts = {True: " (passes)", False: " (fails)", None: ""}
        yield (
            "Questions whose answers change",
            len(self.answers),
            [
                [
                    f"{one.name}: {one.question}{verdicts[one.passes]}",
                    *_rows("gains", one.gained, limit),
                    *_rows("loses", one.lost, limit),
                ]
                for one in self.answers
            ],
        )


def _rows(verb: str, rows: Sequence[str], limit: int | None) -> list[str]:
    more = [f"{verb} {len(rows) - limit:,} more"] if limit is not None and len(rows) > limit else []
    return [*(f"{verb} {row}" for row in rows[:limit]), *more]


def impact(
    before: World,
    snapshot: Snapshot,
    edit: Diff,
    shapes: tuple[Shapes, Shapes],
    questions: Sequence[Question] = (),
) -> Impact:
    """Compare a world with the snapshot that an edit would leave, whose dictionary must extend the world's."""
    after = replace(before, snapshot=snapshot, earlier=before)
    gained, lost = _inferences(before, after)
    problems = [*_contradictions(before, after), *_violations(before, after, shapes)]
    problems.sort(key=lambda one: (one.change, one.severity != "violation", not one.because, one.name, one.message))
    answers = filter(None, (_changed_answer(question, before, after) for question in questions))
    return Impact(edit, gained, lost, tuple(problems), tuple(answers), after)


def _names(world: World, wanted: set[Term]) -> Names:
    snapshot = world.snapshot
    quads = snapshot.decode(snapshot.match(snapshot.terms.ids(list(wanted))))
    names = Names.of(quads, wanted, world.prefixes, world.settings.language)
    if world.earlier:
        names.labels = _names(world.earlier, wanted - names.labels.keys()).labels | names.labels
    return names


def _inferences(before: World, after: World) -> tuple[pl.DataFrame, pl.DataFrame]:
    change = after.view.visible().since(before.view.visible())

    def only(quads: pl.DataFrame, own: World, other: World) -> pl.DataFrame:
        s, p, o = map(pl.col, _TRIPLE)
        found = quads.select(_TRIPLE).filter(is_iri(s), ~is_blank(o), o != OWL.Thing, (s != o) | ~p.is_in(_HIERARCHY))
        for snapshot in (own.snapshot.visible(), other.view.visible()):
            ids = snapshot.encode(found)
            held = ids.join(snapshot.triples(ids["s"], ids["p"]), _TRIPLE, "semi")
            found = found.join(snapshot.decode(held), _TRIPLE, "anti")
        return found.unique().sort(~p.is_in(_HIERARCHY), p != RDF.type, *_TRIPLE)

    return only(change.added, after, before), only(change.removed, before, after)


def _contradictions(before: World, after: World) -> Iterator[Problem]:
    old, new = (
        {
            (finding.kind, term if terms.is_iri(term) else "[]"): finding
            for finding in reversed(world.check().findings)
            for term in (*finding.subjects, *finding.consequences)
        }
        for world in (before, after)
    )
    names = _names(after, {term for _, term in old.keys() ^ new.keys()})
    for kind, term in old.keys() ^ new.keys():
        finding = new.get((kind, term)) or old[kind, term]
        message = finding.problem if term not in finding.consequences else f"follows from {finding.message}"
        is_new = (kind, term) in new
        because = tuple(axiom.text for axiom in finding.axioms) if is_new and term == finding.subjects[0] else ()
        yield Problem("new" if is_new else "resolved", kind, term, names.full(term), "violation", message, because)


def _violations(before: World, after: World, shapes: tuple[Shapes, Shapes]) -> Iterator[Problem]:
    """Results as stated, then those that only show once the inferences are seen too."""
    seen: set[tuple[object, ...]] = set()
    for inferred in (False, True) if after.reasoning != "off" else (False,):
        old, new = (
            by_name(world.validate(own, inferred)) if own.by_node else []
            for world, own in zip((before, after), shapes, strict=True)
        )
        sides: dict[Literal["new", "resolved"], list[Group]] = {
            "new": subtract(new, old, before.snapshot, after.snapshot),
            "resolved": subtract(old, new, after.snapshot, before.snapshot),
        }
        rows = [
            (change, group, focus, value, message)
            for change, groups in sides.items()
            for group in groups
            for focus, value, message in group.rows.select("focus", "value", "message").iter_rows()
        ]
        names = _names(after, {term for row in rows for term in row[2:4] if term})
        for change, group, focus, value, message in rows:
            if (key := (group.key, focus, value)) not in seen:
                seen.add(key)
                found = f", found {names.full(value)}" if value and value != focus else ""
                text = f"{group.name}: {message.rstrip('.')}{found}" + (" (with inferences)" if inferred else "")
                yield Problem(change, "shape", focus, names.full(focus), group.level, text)


def _changed_answer(question: Question, before: World, after: World) -> ChangedAnswer | None:
    old, new = question.ask(before), question.ask(after)
    if old == new:
        return None
    gained, lost = (
        tuple(map(new.shown, (Counter(ours.rows) - Counter(theirs.rows)).elements()))
        for ours, theirs in ((new, old), (old, new))
    )
    is_expected = question.answer_file or "expect" in question.file.fields or (question.on_disk and not new.columns)
    passed, passes = (not question.faults(one, after.prefixes) if is_expected else None for one in (old, new))
    return ChangedAnswer(question.name, question.file.title, gained, lost, passed, passes)
