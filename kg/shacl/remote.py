"""The part of another engine's data that some shapes read."""

import re
from collections.abc import Sequence

import polars as pl

from kg.shacl.model import Shapes
from kg.shacl.routes import single_steps
from kg.shacl.targets import ClassTarget, LinkTarget, NodeTarget
from kg.sparql.remote import reading
from kg.sparql.remote.endpoint import Endpoint
from kg.store.paths import Inverse, Path
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, SH, UNNAMED, Term

_AROUND_SHAPES = (RDF.first, RDF.rest, RDF.type, RDFS.subClassOf, OWL.imports)


def predicates(shapes: Shapes) -> set[Term] | None:
    """The predicates whose triples decide a validation; None if any may, as with a closed shape."""
    queries = (*shapes.graph.values_of(SH.select), *shapes.graph.values_of(SH.ask))
    if any(shape.rules for shape in shapes) or any(re.search(r"(?i)\bGRAPH\s*[?$<\w]", text) for text in queries):
        return None
    walked: list[Path] = [RDF.type, RDFS.subClassOf] if shapes.classes else []
    for shape in shapes.reachable(*(shape.node for shape in shapes.targeted)):
        if shape.foreign or not all(isinstance(one, ClassTarget | LinkTarget | NodeTarget) for one in shape.targets):
            return None
        walked += [target.predicate for target in shape.targets if isinstance(target, LinkTarget)]
        walked += [path for constraint in shape.constraints for path in constraint.reads]
        walked += [shape.path] if shape.path else []
    links = {step.path if isinstance(step, Inverse) else step for path in walked for step in single_steps(path)}
    named = {link for link in links if isinstance(link, str)}
    return named if named == links else None


def data_graph(endpoint: Endpoint, shapes: Shapes) -> Snapshot:
    used = predicates(shapes)
    return Snapshot.of(reading.quads(endpoint)) if used is None else _having(endpoint, used)


def shapes_graph(endpoint: Endpoint, graphs: Sequence[Term]) -> Snapshot:
    """The shapes that the engine holds, in some graphs or anywhere."""
    if graphs:
        return Snapshot.of(reading.quads(endpoint, *graphs))
    used = {term for term in endpoint.select("SELECT DISTINCT ?p { ?s ?p ?o }")["p"] if term in SH}
    if SH.parameter in used:  # a constraint component may take any predicate
        return Snapshot.of(reading.quads(endpoint))
    return _having(endpoint, used.union(_AROUND_SHAPES) if used else used)


def _having(endpoint: Endpoint, wanted: set[Term]) -> Snapshot:
    return Snapshot.of(reading.with_predicates(endpoint, wanted).with_columns(g=pl.lit(UNNAMED)))
