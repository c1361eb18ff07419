"""Hands the shapes that use SHACL-AF rules, functions or expressions to pySHACL, and reads its answer."""

import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import polars as pl

from kg.errors import InputError, LimitError
from kg.shacl.components import components
from kg.shacl.graph import Triple
from kg.shacl.model import Shape, Shapes
from kg.shacl.routes import can_use
from kg.shacl.vocabulary import TARGETS
from kg.store.columns import quad_frame
from kg.store.paths import Path
from kg.store.snapshot import Snapshot
from kg.store.terms import INFERRED, RDF, RDFS, SH, Term, is_iri


def delegated(shapes: Shapes, *, rules: bool) -> dict[Term, str]:
    """The targeted shapes that pySHACL must evaluate, each with the reason. `rules` is false once they have run."""
    reasons = {}
    if any(shape.foreign or shape.rules for shape in shapes):
        for shape in shapes.targeted:
            family = shapes.reachable(shape.node)
            if feature := next((each.foreign for each in family if each.foreign), None):
                reasons[shape.node] = feature
            elif rules and any(_feeds(shapes, rule, family) for rule in shape.rules):
                reasons[shape.node] = "sh:rule"
    return reasons


def _feeds(shapes: Shapes, rule: Term, family: list[Shape]) -> bool:
    """Whether a rule can derive a triple that one of the shapes reads."""
    graph = shapes.graph
    outputs: list[Any] = graph.objects(rule, SH.predicate)
    if graph.objects(rule, SH.construct):
        from kg.shacl.sparql import SparqlReader

        outputs = [triple.predicate for triple in SparqlReader(graph).query(rule, SH.construct).template]
    reads: list[Path] = [shape.path for shape in family if shape.path]
    for constraint in (each for shape in family for each in shape.constraints):
        reads += [*constraint.reads, *((RDF.type, RDFS.subClassOf) if constraint.classes else ())]
    return any(not is_iri(output) or any(can_use(path, output) for path in reads) for output in outputs)


def derive(snapshot: Snapshot, shapes: Shapes, timeout: float | None) -> Snapshot:
    """A snapshot with what all the rules of the shapes derive."""
    active = {shape.node for shape in shapes if shape.rules}
    found = _run("rules", snapshot, shapes, active, active, timeout)
    dictionary, ids = snapshot.terms.encode([quad_frame(found, INFERRED)])
    return snapshot.changed(ids, terms=dictionary)


def results(
    snapshot: Snapshot, shapes: Shapes, active: Collection[Term], *, rules: bool, timeout: float | None
) -> pl.DataFrame:
    """pySHACL's results for some shapes: shape, component, source, focus, value, path and messages, as terms."""
    about: dict[Term, dict[Term, list[Term]]] = defaultdict(lambda: defaultdict(list))
    for subject, predicate, value in _run("validate", snapshot, shapes, active, active if rules else (), timeout):
        about[subject][predicate].append(value)
    (report,) = (fields for fields in about.values() if SH.conforms in fields)
    single = {
        "shape": SH.sourceShape,
        "component": SH.sourceConstraintComponent,
        "source": SH.sourceConstraint,
        "focus": SH.focusNode,
        "value": SH.value,
        "path": SH.resultPath,
    }
    rows = [
        (*(next(iter(about[result][term]), None) for term in single.values()), sorted(about[result][SH.resultMessage]))
        for result in report[SH.result]
    ]
    frame = pl.DataFrame(
        rows, schema={**dict.fromkeys(single, pl.String), "messages": pl.List(pl.String)}, orient="row"
    )
    return frame.with_columns(path=pl.when(pl.col("path").str.starts_with("<")).then("path"))


def _shape_triples(shapes: Shapes, active: Collection[Term], ruling: Collection[Term]) -> list[Triple]:
    """What pySHACL needs of the shapes graph for the active shapes. No other shape keeps a target or a rule."""
    from kg.shacl.sparql import SparqlReader

    graph, skipped = shapes.graph, shapes.ill_formed

    def statements(node: Term) -> Iterator[Triple]:
        is_passive = node in shapes.by_node and node not in active
        for predicate, values in graph.about(node).items() if node not in skipped else ():
            if is_passive and (predicate in TARGETS or predicate == RDF.type):
                continue
            if predicate != SH.rule or node in ruling:
                yield from (
                    (node, predicate, value) for value in values if predicate != SH.property or value not in skipped
                )

    declarations = graph.instances(SH.SPARQLFunction, SH.ConstraintComponent, SH.SPARQLTargetType)
    starts = [*active, *(node for node in declarations if node not in SH), *graph.subjects(SH.declare)]
    groups = components(starts, lambda node: [value for *_, value in statements(node)])
    triples = [triple for group in groups for node in group for triple in statements(node)]
    reader = SparqlReader(graph)
    for node, predicate, _ in triples:
        if predicate in (SH.select, SH.ask, SH.construct):
            reader.query(node, predicate)  # refuses SERVICE and FROM, which rdflib would follow to any host
    return triples


def _run(
    task: str,
    snapshot: Snapshot,
    shapes: Shapes,
    active: Collection[Term],
    ruling: Collection[Term],
    timeout: float | None,
) -> list[Triple]:
    data = snapshot.decode(snapshot.triples()).rows()
    triples = _shape_triples(shapes, active, ruling)
    request = json.dumps({"task": task, "timeout": timeout, "shapes": triples, "data": data})
    command = [sys.executable, "-P", "-m", "kg.shacl.worker"]
    try:
        done = subprocess.run(command, input=request, capture_output=True, text=True, timeout=timeout, check=False)
    except subprocess.TimeoutExpired:
        raise LimitError(f"pySHACL, which evaluates SHACL-AF, was stopped after {timeout:g} seconds") from None
    reply: dict[str, Any] = (
        json.loads(done.stdout) if done.returncode == 0 else {"error": done.stderr.strip().rpartition("\n")[2]}
    )
    if "error" in reply:
        raise InputError(f"pySHACL could not evaluate the shapes that use SHACL-AF: {reply['error']}")
    return [(subject, predicate, value) for subject, predicate, value in reply["triples"]]
