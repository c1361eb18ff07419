"""Finding contradictions with the OWL 2 RL rules, and unsatisfiable classes with OWL 2 EL."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from kg.reason.classification import Classification
from kg.reason.coverage import unused
from kg.reason.derivations import Fact
from kg.reason.engine import Engine
from kg.reason.equality import Groups
from kg.reason.explaining import Explainer
from kg.reason.facts import columns
from kg.reason.findings import Finding, Report
from kg.reason.inferences import Closure, closure, size_limit
from kg.reason.matching import Rows
from kg.reason.names import WORK
from kg.reason.proofs import Proof, Prover
from kg.reason.rules import Rule
from kg.reason.tables import among
from kg.reason.wording import Wording
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, Term


def check(
    source: Snapshot | Closure,
    *,
    wording: Wording | None = None,
    dl: bool = False,
    timeout: float = 300,
    limit: int | None = None,
) -> Report:
    """Check a snapshot, or its closure. With `dl`, HermiT has `timeout` seconds to look for more."""
    found = source if isinstance(source, Closure) else closure(source, limit=limit)
    snapshot = found.snapshot
    wording = wording or Wording(snapshot)
    contradictions = list(clashes(found, wording))
    kinds = _kinds_of_individual(snapshot.visible())
    classification = Classification(snapshot, columns(kinds.select(s=pl.col("members").list.first()), "s")[0], limit)
    prover = classification.prover(wording)
    causes = classification.root_causes()
    known = {subject for finding in contradictions for subject in finding.subjects}
    contradictions += _impossible_members(classification, kinds, causes, known, prover)
    unsatisfiable = [
        Finding(
            "unsatisfiable",
            "el",
            "can have no member",
            cause,
            tuple(effects),
            wording,
            partial(_emptiness, classification, prover, classification.names.id(cause[0])),
        )
        for cause, effects in causes.items()
    ]
    report = Report(ranked([*contradictions, *unsatisfiable]), unused(snapshot), classification)
    if dl:
        from kg.reason.hermit import deepened

        report = deepened(report, classification, wording, timeout)
    return replace(report, findings=ranked(list(report.findings)))


def ranked(findings: list[Finding]) -> tuple[Finding, ...]:
    """Faults of the ontology before those of the data that may follow from them, and the widest first."""
    return tuple(
        sorted(findings, key=lambda f: (f.kind != "unsatisfiable", -len(f.subjects) - len(f.consequences), f.subjects))
    )


def clashes(found: Closure, wording: Wording | None = None) -> Iterator[Finding]:
    """The contradictions in a closure. Resources that break the same axiom are one finding."""
    explainer = Explainer(found, wording)
    engine, names = Engine(explainer.facts, size_limit(found.snapshot)), explainer.names
    groups = Groups.of(explainer.facts, engine.builtins)
    aliases = groups.members[groups.members != groups.representatives]
    reported: set[tuple[str, int]] = set()
    for rule in found.program.section("clashes"):
        subject, *key = rule.false
        rows = Rows.of(list(engine.solutions(rule)), rule.false)
        if not rows.size:
            continue
        frame = pl.DataFrame(rows.columns).with_columns(alias=among(rows.columns[subject], aliases), all=0).unique()
        parts = frame.sort(*key, subject).partition_by("all", *key, include_key=True)
        for part in parts:
            # A resource under several names is listed once, and an axiom stated both ways round is one axiom.
            part = part if part["alias"].all() else part.filter(~pl.col("alias"))
            sign = repr(sorted(part.row(0, named=True)[name] for name in key)) + (
                rule.name[:8] if not key else rule.gloss
            )
            subjects = [id for id in part[subject] if (sign, id) not in reported]
            reported.update((sign, id) for id in subjects)
            if subjects:
                terms = tuple(sorted(names.decode(np.array(subjects))))
                seed = {name: part[name][0] for name in key} | {subject: names.id(terms[0])}
                explain = partial(_clash_premises, explainer, rule, seed)
                yield Finding("inconsistency", rule.name, rule.gloss, terms, (), explainer.wording, explain)


def _clash_premises(explainer: Explainer, rule: Rule, seed: dict[str, int]) -> list[Proof]:
    match = explainer.deriver.best_match(rule, seed, explainer.facts.step + 1)
    return list(explainer.prover.premises(match[1])) if match else []


def _emptiness(classification: Classification, prover: Prover, context: int) -> list[Proof]:
    names = classification.names
    return [prover.proof(Fact(context, names.id(WORK.under), names.id(OWL.Nothing)))]


def _kinds_of_individual(snapshot: Snapshot) -> pl.DataFrame:
    """Each distinct set of asserted `types`, with its `members`. One of them can be classified for all."""
    typed = snapshot.pairs(RDF.type).group_by("s").agg(types=pl.col("o").sort())
    return typed.group_by("types").agg(members=pl.col("s").sort())


def _impossible_members(
    classification: Classification,
    kinds: pl.DataFrame,
    causes: dict[tuple[Term, ...], list[Term]],
    known: set[Term],
    prover: Prover,
) -> Iterator[Finding]:
    """Individuals whose classes can have no common member, where the RL rules do not see it."""
    names = classification.names
    if names.id(OWL.Thing) in classification.empty:
        explain = partial(_emptiness, classification, prover, names.id(OWL.Thing))
        yield Finding("inconsistency", "el", "nothing at all can exist", (OWL.Thing,), (), prover.wording, explain)
        return
    cause_of = {names.id(name): cause for cause, effects in causes.items() for name in (*cause, *effects)}
    by_cause: dict[object, tuple[int, list[Term]]] = {}
    for at in np.flatnonzero(among(classification.nominals, classification.empty)).tolist():
        types, members = kinds.row(at)
        if terms := [term for term in names.decode(np.array(members)) if term not in known]:
            cause = next((cause_of[id] for id in types if id in cause_of), at)
            by_cause.setdefault(cause, (int(classification.nominals[at]), []))[1].extend(terms)
    for nominal, terms in by_cause.values():
        explain = partial(_emptiness, classification, prover, nominal)
        problem = "in classes that can have no such member"
        yield Finding("inconsistency", "el", problem, tuple(terms), (), prover.wording, explain)
