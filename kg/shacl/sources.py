"""Where shapes come from: files, text, or graphs of a store."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from kg.errors import InputError
from kg.shacl.model import Shapes
from kg.shacl.reader import read_shapes
from kg.store.prefixes import Binding, Prefixes
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, Term


def from_files(
    paths: Sequence[str | os.PathLike[str]], text: str | None, known: Prefixes, *, skip_bad: bool
) -> tuple[Shapes, Prefixes]:
    """The shapes in some documents, with the `known` prefixes extended by theirs."""
    from kg.store.formats import read

    reading = read(*paths, data=text)
    snapshot = Snapshot.of(reading)
    prefixes = with_fallbacks(known, reading.prefixes)
    shapes = read_shapes(snapshot, skip_bad=skip_bad, prefixes=prefixes)
    present = {*snapshot.subjects(RDF.type, OWL.Ontology), *snapshot.objects(None, OWL.versionIRI)}
    if absent := [
        name for name in snapshot.objects(None, OWL.imports) if name not in present and name not in shapes.graph
    ]:
        note = f"The shapes import {', '.join(absent)}, but imports are not fetched; add copies with --shapes."
        shapes = replace(shapes, notes=(*shapes.notes, note))
    shapes = replace(shapes, subclasses=tuple(snapshot.subjects(RDFS.subClassOf)))
    where = " or ".join(source.name for source in reading.sources)
    return required(shapes, f"there are no SHACL shapes in {where}"), prefixes


def from_store(snapshot: Snapshot, graphs: Sequence[Term], prefixes: Prefixes, *, skip_bad: bool) -> Shapes:
    """The shapes in some graphs, by default in all that make up the default graph."""
    return read_shapes(snapshot.only(graphs) if graphs else snapshot.visible(), skip_bad=skip_bad, prefixes=prefixes)


def with_fallbacks(known: Prefixes, others: Mapping[str, str]) -> Prefixes:
    """Prefixes for naming things in a report: the store's, and those of the shapes that it does not use."""
    if others.keys() <= known.remembered.keys():
        return known
    return Prefixes(Binding(*pair, "") for pair in {**others, **known.remembered}.items())


def required(shapes: Shapes, complaint: str) -> Shapes:
    """Refuse to go on without shapes, as any data would pass."""
    if not shapes.by_node:
        raise InputError(complaint)
    return shapes
