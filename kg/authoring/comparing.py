"""The two sides of an edit: a new edition of an ontology against the one in a project, in git or in a store."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from kg.authoring.description import description
from kg.authoring.diff import diff
from kg.authoring.edition import Edition, Reader, committed, has_commit, prefixes_of
from kg.authoring.impact import Impact, impact
from kg.authoring.library.namespaces import claimed_keys, namespace_keys
from kg.authoring.project import PathLike, Project
from kg.authoring.testing import questions_of, shapes_of, world_of
from kg.authoring.vocabulary import KINDS
from kg.authoring.world import World
from kg.errors import InputError, NotFoundError
from kg.store.columns import is_iri
from kg.store.formats import Source
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, SKOS, Term, lexical

_SCHEMA_KINDS = [kind for kind in KINDS if kind not in (OWL.NamedIndividual, SKOS.Concept)]


def impact_on_project(project: Project, new: PathLike | Source, old: Sequence[PathLike], reader: Reader) -> Impact:
    """`new` takes the place of `old`, or of the project's file that it edits; that file itself is compared with git."""
    edited = reader.read([new])
    own = list(reader.read(project.ontology).sources)
    if old:
        former = reader.read(old)
        replaced = [source for source in own if _is_among(source, [*edited.sources, *former.sources])]
        replaced = replaced or _counterparts(own, former, reader)
    elif replaced := [source for source in own if _is_among(source, edited.sources)]:
        former = reader.read(_last_committed(Path(source.name) for source in replaced))
    else:
        former = reader.read(replaced := _counterparts(own, edited, reader))
    beside = [*(Path(source.name) for source in own if source not in replaced), *project.imports]
    home = replaced[0].folder if replaced else None
    former, edited = (reader.with_imports(one, beside, home).complete() for one in (former, edited))
    before = world_of(project, replace(former, declared={**former.declared, **edited.declared}), reader)
    quads = pl.concat([edited.merged, reader.read(project.data).quads]).with_columns(g=pl.lit(""))
    return _compared(project, before, Snapshot.of(quads, before.snapshot.terms), former.quads, edited)


def _last_committed(paths: Iterable[Path]) -> list[Source]:
    """A file that the last commit lacks is new."""
    found = []
    for path in paths:
        if not has_commit(path.parent):
            raise NotFoundError(
                f"git has no commit to compare {path} with; make one, or name the present file with --old"
            )
        with suppress(NotFoundError):
            found.append(committed(path))
    return found


def _is_among(source: Source, others: Sequence[Source]) -> bool:
    return any(Path(source.name).resolve() == Path(other.name).resolve() for other in others)


def _counterparts(own: list[Source], edited: Edition, reader: Reader) -> list[Source]:
    """The project's files that an edition is a new version of: by name, or by the terms in them.

    An edition with no header, whose terms are mostly new, replaces none: it is a file to be added.
    """
    names = {Path(source.name).name for source in edited.sources}
    if (found := [source for source in own if Path(source.name).name in names]) or not own:
        return found
    subjects = set(edited.quads.filter(is_iri(pl.col("s")))["s"])
    described = [set(reader.read([source]).quads.filter(is_iri(pl.col("s")))["s"]) for source in own]
    if found := [source for source, its in zip(own, described, strict=True) if 2 * len(its & subjects) > len(its)]:
        return found
    if not edited.iri and 2 * len(subjects & set().union(*described)) < len(subjects):
        return []
    if len(own) == 1:
        return own
    raise InputError(f"{edited.name} is like none of the project's files; name the one that it replaces with --old")


def impact_on_graph(project: Project, world: World, edited: Edition, old: Edition | None, reader: Reader) -> Impact:
    """A new edition takes the place of what a graph says of the ontology's terms; the rest is the data."""
    data = reader.read(project.data)
    terms, beside = world.snapshot.terms.encode([pl.concat([data.quads, edited.imported]).with_columns(g=pl.lit(""))])
    prefixes = prefixes_of({**world.prefixes.remembered, **data.declared, **edited.declared})
    world = replace(world, snapshot=world.snapshot.changed(beside, terms=terms), prefixes=prefixes)
    after, former = with_edition(world.snapshot, edited, old)
    return _compared(project, world, after, former, edited)


def with_edition(snapshot: Snapshot, edited: Edition, old: Edition | None = None) -> tuple[Snapshot, pl.DataFrame]:
    """A snapshot with a new edition in place of the present one, and the quads of that."""
    visible = snapshot.visible()
    subjects = set((old or edited).quads.filter(is_iri(pl.col("s")))["s"])
    former = description(visible, subjects if old else subjects | _schema_terms(visible, edited), general_axioms=True)
    if former.quads.is_empty():
        raise InputError(f"the data says nothing of the terms in {edited.name}; name the present ontology with --old")
    terms, added = snapshot.terms.encode([edited.quads.with_columns(g=pl.lit(""))])
    return snapshot.changed(added, snapshot.encode(former.own), terms), former.quads


def _schema_terms(snapshot: Snapshot, edited: Edition) -> set[Term]:
    """The classes and properties in the namespaces that an edition declares terms in. It may have deleted some."""
    declared = edited.quads.filter(pl.col("o").is_in(_SCHEMA_KINDS), pl.col("o") != OWL.Ontology, p=RDF.type)["s"]
    spaces = namespace_keys(declared).drop_nulls()
    ids = snapshot.terms.ids
    typed = snapshot.match(None, RDF.type, ids(_SCHEMA_KINDS))["s"]
    placed = snapshot.match(None, ids([RDFS.subClassOf, RDFS.subPropertyOf, RDFS.domain, RDFS.range]))["s"]
    found = snapshot.terms.decode(pl.concat([typed, placed]).unique())
    own = set(spaces) & claimed_keys(lexical(edited.iri or "")) or set(spaces.mode())
    return set(found.filter(namespace_keys(found).is_in(pl.Series(list(own), dtype=pl.String).implode())))


def _compared(project: Project, before: World, snapshot: Snapshot, former: pl.DataFrame, edited: Edition) -> Impact:
    edit = diff(former, edited.quads, before.prefixes, context=edited.imported, language=before.settings.language)
    shapes = shapes_of(project, before), shapes_of(project, replace(before, snapshot=snapshot))
    return impact(before, snapshot, edit, shapes, questions_of(project))
