"""Running lint rules on an edition, and the report."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any

import polars as pl

from kg.authoring.edition import Edition
from kg.authoring.lint.rulebook import LEVELS, Rule, check_level
from kg.authoring.outline import term_lines
from kg.authoring.ownership import own_terms
from kg.authoring.phrasing import Names
from kg.authoring.project import Project
from kg.errors import InputError
from kg.settings import Settings
from kg.shacl.names import counted
from kg.sparql import Engine, evaluate
from kg.store import terms
from kg.store.terms import Term

_LONGEST_VALUE = 90


@dataclass(frozen=True)
class Finding:
    """One fault of one term. `term` is None for a fault of the whole file."""

    rule: str
    level: str
    term: str | None
    name: str
    message: str
    fix: str
    file: str | None
    line: int | None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return ": ".join(filter(None, (place, f"{self.name} {self.message}".strip())))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class LintReport:
    """The findings, the gravest first, and the rules that ran."""

    findings: tuple[Finding, ...]
    rules: tuple[Rule, ...]
    fail_on: str = "error"
    notes: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)

    @property
    def failures(self) -> list[Finding]:
        return [one for one in self if LEVELS.index(one.level) <= LEVELS.index(self.fail_on)]

    @property
    def ok(self) -> bool:
        """Whether no finding is as grave as `fail_on`."""
        return not self.failures

    def summary(self) -> str:
        counts = Counter(finding.level for finding in self)
        found = ", ".join(counted(counts[level], "hint" if level == "info" else level) for level in LEVELS)
        return f"{found} from {counted(len(self.rules), 'rule')}"

    def details(self, examples: int | None = 10, *, failures_only: bool = False) -> list[str]:
        """Each rule that found something, with its fix and so many of its findings."""
        lines = []
        for (rule, level, fix), group in groupby(
            self.failures if failures_only else self, lambda one: (one.rule, one.level, one.fix)
        ):
            found = list(group)
            lines += [f"{level} {rule} ({len(found):,})", *(f"  {one}" for one in found[:examples])]
            if examples is not None and len(found) > examples:
                lines.append(f"  and {len(found) - examples:,} more; `kg onto lint --all` lists them")
            lines += [f"  fix: {fix}", ""] if fix else [""]
        return lines

    def text(self, examples: int | None = 10) -> str:
        return "\n".join([*self.details(examples), *self.notes, self.summary()])

    __str__ = text


def lint(edition: Edition, project: Project, rules: Sequence[Rule], settings: Settings) -> LintReport:
    """Rules see the ontology with its imports, and report only what its own files can mend."""
    check_level(project.fail_on, LEVELS, "fail_on")
    quads = edition.quads
    scopes = {
        "own": own_terms(edition, project.namespaces),
        "stated": quads["s"].unique(),
        "any": pl.concat([quads[name].unique().alias("s") for name in "spo"]),
    }
    if edition.missing:  # what is not declared here may well be declared there
        rules = [rule for rule in rules if not rule.name.startswith("undeclared")]
    engine = Engine(settings)
    solved = []
    for rule in rules:
        query = rule.file.parsed(edition.prefixes)
        if query.form != "SELECT" or not query.projection:
            raise InputError(f"{rule.file.path}: a lint rule is a SELECT query whose ?term has the fault")
        rows = evaluate(query, edition.snapshot, engine=engine).terms
        term = pl.col("term" if "term" in rows.columns else rows.columns[0])
        exempt = pl.Series(list(map(edition.prefixes.term, project.ignore.get(rule.name, ()))), dtype=pl.String)
        counts = term.is_in(scopes[rule.scope].implode()) & ~term.is_in(exempt.implode())
        rows = rows.filter(counts | term.is_null()).select(term, pl.exclude(term.meta.output_name())).unique()
        solved.append((rule, rows.sort(rows.columns)))
    mentioned = {term for _, rows in solved for column in rows for term in column.drop_nulls().unique()}
    names = Names.of(edition.merged, mentioned, edition.prefixes, settings.language)
    places = _places(edition) if mentioned else {}
    findings = [
        _finding(rule, row, names, places, edition) for rule, rows in solved for row in rows.iter_rows(named=True)
    ]
    notes = [
        f"The import {iri} was not found, so nothing was checked against it and undeclared terms were not looked for."
        for iri in edition.missing
    ]
    return LintReport(tuple(findings), tuple(rules), project.fail_on, tuple(notes))


def _places(edition: Edition) -> dict[Term, tuple[str, int]]:
    return {term: (one.name, line) for one in reversed(edition.sources) for term, line in term_lines(one).items()}


def _finding(
    rule: Rule, row: dict[str, Term | None], names: Names, places: dict[Term, tuple[str, int]], edition: Edition
) -> Finding:
    (_, term), *others = row.items()
    values = {variable: _shown(value, names) for variable, value in others}
    only_file = edition.sources[0].name if len(edition.sources) == 1 else None
    file, line = next((places[one] for one in row.values() if one in places), (only_file, None))
    iri = terms.lexical(term) if term and terms.is_iri(term) else None
    return Finding(rule.name, rule.level, iri, _shown(term, names), rule.worded(values), rule.fix, file, line)


def _shown(term: Term | None, names: Names) -> str:
    if term is None:
        return ""
    if terms.is_blank(term):
        return "an unnamed node"
    text = names.full(term)
    is_long = terms.is_literal(term) and len(text) > _LONGEST_VALUE
    return f"{text[: _LONGEST_VALUE // 2]}…{text[-_LONGEST_VALUE // 2 :]}" if is_long else text
