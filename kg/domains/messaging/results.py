"""What the analysis of a document gives."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import chain
from typing import Any

from kg.domains.messaging.ontology import Concept, Sense
from kg.text.documents import Document


@dataclass(frozen=True, slots=True)
class Argument:
    """The words that fill a role. `head` is the base form of the main one; `refers_to` resolves a pronoun."""

    text: str
    start: int
    end: int
    head: str
    number: str
    concept: Concept | None = None
    refers_to: str | None = None
    reusable: bool = False
    """Whether the words would make sense in another requirement, as a name or a pronoun would not."""

    def to_json(self) -> dict[str, Any]:
        concept = self.concept
        known = {"concept": concept and concept.term[1:-1], "type": concept and concept.type}
        return {name: getattr(self, name) for name in ("text", "start", "end", "head", "number", "refers_to")} | known


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A filler for a gap. `source` is `corpus`, `starter` (invented) or `ontology`; `example` is where it was seen."""

    text: str
    type: str
    number: str
    score: float
    source: str
    example: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("text", "type", "number", "score", "source", "example")}


@dataclass(frozen=True, slots=True)
class Gap:
    """A role that the requirement should state and does not, with suggestions, best first."""

    role: str
    name: str
    question: str
    suggestions: tuple[Suggestion, ...]
    related: tuple[str, ...] = ()

    @property
    def groups(self) -> dict[str, list[Suggestion]]:
        """The suggestions by semantic type, the type of the best one first."""
        groups: dict[str, list[Suggestion]] = {}
        for suggestion in self.suggestions:
            groups.setdefault(suggestion.type, []).append(suggestion)
        return groups

    def to_json(self) -> dict[str, Any]:
        return {
            "role": self.role,
            "name": self.name,
            "question": self.question,
            "suggestions": [suggestion.text for suggestion in self.suggestions],
            "groups": {kind: [member.to_json() for member in members] for kind, members in self.groups.items()},
            "related": list(self.related),
        }


@dataclass(frozen=True, slots=True)
class Places:
    """The offsets at which words can be added to a clause: before its "to", as its object, and at its end."""

    infinitive: int | None
    object: int
    end: int


@dataclass(frozen=True, slots=True)
class Predicate:
    """One use of a verb. A verb outside the ontology has no `sense`, and only an actor and an object."""

    lemma: str
    start: int
    end: int
    sense: Sense | None
    arguments: dict[str, Argument]
    places: Places = field(repr=False)
    objects: tuple[Argument, ...] = ()
    priority: str | None = None
    negated: bool = False
    passive: bool = False
    demanded: bool = False
    needs: tuple[str, ...] = ()
    """The roles that this use must state to be complete."""
    missing: tuple[Gap, ...] = ()

    @property
    def roles(self) -> dict[str, str]:
        """`ARG0`, `ARG1`… to text."""
        return {role: argument.text for role, argument in self.arguments.items()}

    def to_json(self) -> dict[str, Any]:
        return {
            "lemma": self.lemma,
            "sense": self.sense and self.sense.name,
            "roles": self.roles,
            "missing": [gap.to_json() for gap in self.missing],
            **{name: getattr(self, name) for name in ("start", "end", "priority", "negated", "passive", "demanded")},
            "arguments": {role: argument.to_json() for role, argument in self.arguments.items()},
            "objects": [thing.text for thing in self.objects],
        }


@dataclass(frozen=True, slots=True)
class Vague:
    """A vague quantity. Where the ontology has no interval for it, `low`, `high` and `unit` are None."""

    text: str
    start: int
    end: int
    about: str | None
    low: float | None
    high: float | None
    unit: str | None
    insert_at: int = field(repr=False)
    """Where a number for it would be written."""

    @property
    def interval(self) -> str | None:
        return None if self.unit is None else f"{self.low} to {self.high} {self.unit}"

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("text", "start", "end", "about", "low", "high", "unit")}


@dataclass(frozen=True, slots=True)
class Problem:
    """A validation result other than a gap. `severity` is `violation`, `warning` or `info`."""

    text: str
    message: str
    severity: str


@dataclass(frozen=True, slots=True)
class Statement:
    """A sentence: a requirement, or one that was set aside as off topic."""

    text: str
    start: int
    end: int
    line: int
    is_requirement: bool
    priority: str | None = None
    persona: str | None = None
    predicates: tuple[Predicate, ...] = ()
    vague: tuple[Vague, ...] = ()
    problems: tuple[Problem, ...] = ()
    keywords: tuple[str, ...] = field(default=(), repr=False)
    """The lemmas and classes by which similar requirements are found."""

    @property
    def gaps(self) -> list[tuple[Predicate, Gap]]:
        return [(predicate, gap) for predicate in self.predicates for gap in predicate.missing]

    def to_json(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in ("text", "start", "end", "line")}
        if not self.is_requirement:
            return found
        problems = [asdict(problem) for problem in self.problems]
        return found | {
            "priority": self.priority,
            "persona": self.persona,
            "gaps": len(self.gaps),
            "problems": problems,
        }


@dataclass(frozen=True, slots=True)
class Analysis:
    """All that was read from one document, or one part of it where more is `continued` in the next analysis."""

    document: Document
    statements: tuple[Statement, ...]
    continued: bool = False

    @property
    def id(self) -> str:
        return self.document.id

    @property
    def requirements(self) -> list[Statement]:
        return [statement for statement in self.statements if statement.is_requirement]

    @property
    def off_topic(self) -> list[Statement]:
        return [statement for statement in self.statements if not statement.is_requirement]

    @property
    def predicates(self) -> list[Predicate]:
        return list(chain.from_iterable(statement.predicates for statement in self.statements))

    @property
    def vague(self) -> list[Vague]:
        return list(chain.from_iterable(statement.vague for statement in self.statements))

    @property
    def gaps(self) -> list[Gap]:
        return [gap for predicate in self.predicates for gap in predicate.missing]

    @property
    def problems(self) -> list[Problem]:
        return list(chain.from_iterable(statement.problems for statement in self.statements))

    @property
    def complete(self) -> bool:
        """Whether no role is missing and no other shape is violated."""
        return not self.gaps and all(problem.severity != "violation" for problem in self.problems)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "complete": self.complete,
            "predicates": [predicate.to_json() for predicate in self.predicates],
            "vague": [vague.to_json() for vague in self.vague],
            "requirements": [statement.to_json() for statement in self.requirements],
            "off_topic": [statement.to_json() for statement in self.off_topic],
        }


def joined(parts: Iterable[Analysis]) -> Iterator[Analysis]:
    """One analysis for each document, from the analyses of its parts."""
    statements: list[Statement] = []
    for part in parts:
        statements += part.statements
        if not part.continued:
            yield Analysis(part.document, tuple(statements))
            statements = []
