"""Validating statements against the shapes of completeness. Every gap is a validation result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from kg.domains.messaging.ontology import MSG
from kg.domains.messaging.rdf import statement_triples
from kg.domains.messaging.results import Problem, Statement
from kg.shacl import Shapes, validate
from kg.shacl.report import level_of
from kg.store.columns import quad_frame
from kg.store.snapshot import Snapshot
from kg.store.terms import SH, iri, local_name

_STATEMENT = "<https://w3id.org/ontoloom/statement#"


@dataclass(slots=True)
class Verdict:
    """What the shapes found in one statement: the roles missing from each predicate, by its number, and the rest."""

    missing: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    problems: list[Problem] = field(default_factory=list)


def verdicts(statements: Sequence[Statement], shapes: Shapes, ontology: Snapshot) -> dict[int, Verdict]:
    """The verdict on each statement that has a validation result, by its number. Shapes see the ontology too."""
    triples = [
        triple
        for number, statement in enumerate(statements)
        if statement.is_requirement
        for triple in statement_triples(statement, f"{_STATEMENT}{number}>")
    ]
    found: dict[int, Verdict] = defaultdict(Verdict)
    if not triples:
        return found
    for result in validate(Snapshot.of([*ontology.frames(), quad_frame(triples)]), shapes).results:
        if not result.focus.startswith(_STATEMENT):
            continue
        number, *inside = result.focus[len(_STATEMENT) : -1].split("-")
        statement, verdict = statements[int(number)], found[int(number)]
        level = level_of(iri(result.severity))
        role = local_name(result.path) if result.path and result.path in MSG else ""
        absent = iri(result.component) == SH.MinCountConstraintComponent and level == "violation"
        if absent and len(inside) == 2 and inside[0] == "predication":
            sense = statement.predicates[int(inside[1])].sense
            if sense and role in sense.roles:
                verdict.missing[int(inside[1])].add(role)
                continue
        verdict.problems.append(Problem(_words(statement, inside), result.message, level))
    return found


def _words(statement: Statement, inside: list[str]) -> str:
    """The words of a focus node, from the steps in its name: `vague-0`, `predication-1` or `predication-1-ARG2`."""
    if not inside:
        return statement.text
    if inside[0] == "vague":
        return statement.vague[int(inside[1])].text
    predicate = statement.predicates[int(inside[1])]
    return predicate.roles[inside[2]] if len(inside) > 2 else predicate.lemma
