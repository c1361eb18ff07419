"""What a check finds, and its report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import polars as pl

from kg.errors import InputError
from kg.reason.coverage import Unused
from kg.reason.hierarchy import Hierarchy
from kg.reason.proofs import Proof
from kg.reason.wording import Wording
from kg.store.terms import UNNAMED, Term, lexical

type Verdict = Literal["inconsistent", "incoherent", "consistent", "no problem found", "unknown"]

_NAMED = 5  # how many resources a line of text names


@dataclass(frozen=True)
class Finding:
    """One root cause: a contradiction in the data, or a class that can have no member."""

    kind: Literal["inconsistency", "unsatisfiable"]
    rule: str
    problem: str
    subjects: tuple[Term, ...]
    """The resources that have this problem, or the class and any that it is bound up with."""
    consequences: tuple[Term, ...]
    """The classes that are unsatisfiable because of this one."""
    wording: Wording = field(repr=False)
    explain: Callable[[], list[Proof]] = field(repr=False)

    @cached_property
    def axioms(self) -> list[Proof]:
        """The asserted statements that give the problem for the first subject, each with its `text` and `graphs`."""
        leaves = {leaf.triple: leaf for proof in self.explain() for leaf in proof.asserted()}
        return [leaf for leaf in leaves.values() if not self.wording.is_syntax(leaf.triple)]

    @property
    def message(self) -> str:
        return f"{self._listed(self.subjects)}: {self.problem}"

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "rule": self.rule,
            "message": self.message,
            "subjects": list(self.subjects),
            "consequences": list(self.consequences),
            "axioms": [
                {"triple": list(axiom.triple), "text": axiom.text, "graphs": [lexical(g) or None for g in axiom.graphs]}
                for axiom in self.axioms
            ],
        }

    def __str__(self) -> str:
        lines = [f"{self.kind}: {self.message}"]
        for axiom in self.axioms:
            graphs = ", ".join(self.wording.short(graph) for graph in axiom.graphs if graph)
            lines.append(f"    {axiom.text}" + (f"  [in {graphs}]" if graphs else ""))
        if not self.axioms:
            lines.append("    (the axioms behind it were not found in time)")
        if count := len(self.consequences):
            classes = "1 more class" if count == 1 else f"{count:,} more classes"
            lines.append(f"  This makes {classes} unsatisfiable: {self._listed(self.consequences)}")
        return "\n".join(lines)

    def _listed(self, terms: tuple[Term, ...]) -> str:
        more = f" and {len(terms) - _NAMED:,} more" if len(terms) > _NAMED else ""
        return ", ".join(map(self.wording.name, terms[:_NAMED])) + more


@dataclass(frozen=True)
class Report:
    """The findings of a check, root causes only and the widest first."""

    findings: tuple[Finding, ...]
    unused: Unused
    hierarchy: Hierarchy = field(repr=False)
    dl: Literal["not run", "finished", "out of time"] = "not run"

    @property
    def verdict(self) -> Verdict:
        """Only a finished run of HermiT on the whole ontology can say `consistent`."""
        if self.findings:
            return "inconsistent" if any(one.kind == "inconsistency" for one in self.findings) else "incoherent"
        if self.dl == "out of time":
            return "unknown"
        return (
            "consistent"
            if self.dl == "finished" and not (self.unused.imports or self.unused.count)
            else "no problem found"
        )

    @property
    def ok(self) -> bool:
        return not self.findings and self.dl != "out of time"

    @property
    def is_classified(self) -> bool:
        """Whether the hierarchy is the one asked for. Under a contradiction, every class lies under every other."""
        return self.verdict != "inconsistent" and self.dl != "out of time"

    def classification(self, graph: Term = UNNAMED) -> pl.DataFrame:
        """The class hierarchy as a quad frame."""
        if not self.is_classified:
            raise InputError("there is no class hierarchy: the check found a contradiction, or ran out of time")
        return self.hierarchy.quads(graph)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def summary(self) -> str:
        """The verdict, and what it leaves out."""
        counts = []
        if clashes := sum(one.kind == "inconsistency" for one in self.findings):
            counts.append(_counted(clashes, "contradiction", "contradictions"))
        if causes := [one for one in self.findings if one.kind == "unsatisfiable"]:
            classes = len({name for one in causes for name in (*one.subjects, *one.consequences)})
            classes_text = _counted(classes, "unsatisfiable class", "unsatisfiable classes")
            counts.append(f"{classes_text} with {_counted(len(causes), 'root cause', 'root causes')}")
        if self.dl == "out of time":
            counts.append("HermiT ran out of time; raise --timeout")
        lines = [": ".join([self.verdict, "; ".join(counts)]) if counts else self.verdict]
        if self.unused.count:
            kinds = ", ".join(f"{count:,} {name}" for name, count in self.unused.axioms.items())
            axioms = _counted(self.unused.count, "axiom", "axioms")
            if self.dl == "finished":
                lines.append(f"{axioms} left unused by HermiT: {kinds}")
            else:
                lines.append(f"{axioms} outside OWL 2 EL left unused, wholly or in part, in testing classes: {kinds}")
        if self.unused.imports:
            lines.append(f"imported but not loaded, and so not checked: {', '.join(self.unused.imports)}")
        return "\n".join(lines)

    def to_json(self, limit: int | None = None) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "count": len(self.findings),
            "findings": [finding.to_json() for finding in self.findings[:limit]],
            "unused": self.unused.axioms,
            "missing_imports": list(self.unused.imports),
        }

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.findings), self.summary()])


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"
