"""A release: the ontology's own axioms, merged with its imports, and reasoned, under a version, with what changed."""

import json
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import Any

import polars as pl

from kg.authoring.diff import Diff, diff, escaped
from kg.authoring.edition import Edition, Reader
from kg.authoring.folders import replacing_folder
from kg.authoring.phrasing import Names
from kg.authoring.project import Project
from kg.authoring.testing import Verdict, run_tests
from kg.errors import InputError, RejectedError
from kg.reason import check, classify
from kg.store import formats, terms
from kg.store.columns import quad_frame
from kg.store.formats.problems import LossError
from kg.store.terms import DCTERMS, OBO, OWL, RDF, RDFS, XSD, Term

MANIFEST = "release.json"
CHANGES = "CHANGES.md"

_VERSION = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,80}")
_STAMPS = (OWL.versionIRI, OWL.versionInfo, OWL.priorVersion, DCTERMS.issued)
_MOST_LISTED = 200
_RESTATING = (".obo", ".ofn")
"""Syntaxes that add ids or declarations to what is written in them."""

s, p, o = pl.col("s"), pl.col("p"), pl.col("o")


@dataclass(frozen=True)
class Release:
    """`inferred` counts the axioms that reasoning added. `changes` is None for a first release."""

    version: str
    version_iri: str
    folder: Path
    files: tuple[Path, ...]
    previous: str | None
    changes: Diff | None
    inferred: int
    notes: tuple[str, ...]
    tests: Verdict

    def to_json(self) -> dict[str, Any]:
        return {
            "version": self.version,
            "version_iri": self.version_iri,
            "files": list(map(str, self.files)),
            "previous": self.previous,
            "changes": None if self.changes is None else len(self.changes),
            "inferred": self.inferred,
            "notes": list(self.notes),
        }


@dataclass(frozen=True)
class _Previous:
    name: str
    edition: Edition


def release(
    project: Project,
    reader: Reader,
    version: str,
    root: Path,
    *,
    day: date,
    previous: Path | None = None,
    force: bool = False,
    dl: bool = False,
    skip: Iterable[str] = (),
) -> Release:
    """Write `root/version` whole, once the project's tests pass.

    Only `force` replaces a version that is there, and files that someone added to it stay.
    """
    folder = root / version
    _check_target(project, version, folder, force)
    edition = reader.of_project(project)
    if edition.iri is None:
        raise InputError(f"{edition.name} declares no owl:Ontology with an IRI, so there is nothing to version")
    tests = run_tests(project, edition, reader, dl=dl, skip=skip)
    if not tests.ok:
        failed = [one for one in tests if not one.ok]
        hint = ["To release in spite of a lint rule, give --skip RULE."] if failed[0].kind == "lint" else []
        raise RejectedError("\n".join(["nothing was released, since tests fail:", *map(str, failed), *hint]))

    last = _Previous(str(previous), reader.read([previous])) if previous else _latest(root, version, reader)
    version_iri = _version_iri(edition.iri, version)
    stamps = [(OWL.versionIRI, version_iri), (OWL.versionInfo, terms.literal(version))]
    stamps += [(DCTERMS.issued, terms.literal(day.isoformat(), XSD.date))]
    stamps += [
        (OWL.priorVersion, prior) for prior in (last.edition.quads.filter(p=OWL.versionIRI)["o"][:1] if last else ())
    ]
    stamp = quad_frame((edition.iri, *pair) for pair in stamps)
    base = _unstamped(_without_other_headers(edition.quads, edition.iri, keep_imports=True), edition.iri)
    merged = _unstamped(_without_other_headers(edition.merged, edition.iri, keep_imports=False), edition.iri)
    inferred = _inferred(edition, dl)
    products = {"-base": base, "-merged": merged, "": pl.concat([merged, inferred])}

    with replacing_folder(folder) as draft:
        for suffix, quads in products.items():
            for extension in dict.fromkeys(project.formats):
                _write(pl.concat([quads, stamp]), draft / f"{project.name}{suffix}.{extension}", edition)
        changes = _changes(last, base, draft / f"{project.name}-base", edition, reader) if last else None
        deleted = [group[0].name for group in changes.by_term() if group[0].status == "deleted"] if changes else []
        notes = [f"{name} was deleted, not made obsolete; data that uses it loses its meaning" for name in deleted]
        text = "\n".join(_change_list(project.name, version, day, last, changes, notes, edition, inferred))
        (draft / CHANGES).write_bytes(text.encode())
        sums = {file.name: sha256(file.read_bytes()).hexdigest() for file in sorted(draft.iterdir())}
        manifest = {"version": version, "date": day.isoformat(), "sequence": _sequence(root, folder), "sha256": sums}
        (draft / MANIFEST).write_bytes(json.dumps(manifest, indent=2).encode() + b"\n")
        if folder.exists():
            ours = shutil.ignore_patterns(MANIFEST, *sums, *_manifest(folder / MANIFEST)["sha256"])
            shutil.copytree(folder, draft, symlinks=True, ignore=ours, dirs_exist_ok=True)
    files = tuple(sorted(folder.iterdir()))
    return Release(
        version,
        version_iri[1:-1],
        folder,
        files,
        last.name if last else None,
        changes,
        len(inferred),
        tuple(notes),
        tests,
    )


def _check_target(project: Project, version: str, folder: Path, force: bool) -> None:
    if not _VERSION.fullmatch(version):
        raise InputError(f"a version is made of letters, digits, dots and dashes, such as 1.2.0; {version!r} is not")
    if not _VERSION.fullmatch(project.name) or not project.formats:
        raise InputError(f"the project needs a name that can be a file's, and a format; it is named {project.name!r}")
    for extension in project.formats:
        formats.output_syntax(extension)
    if folder.exists() and not (folder / MANIFEST).exists():
        raise InputError(f"{folder} exists and is no release; choose another version or folder")
    if folder.exists() and not force:
        raise InputError(f"{folder} is released already; choose a new version, or replace it with --force")


def _manifests(root: Path) -> list[tuple[int, Path]]:
    """The folder of each release, in the order in which they were made."""
    return sorted((_manifest(file)["sequence"], file.parent) for file in root.glob(f"[!.]*/{MANIFEST}"))


def _manifest(file: Path) -> dict[str, Any]:
    try:
        found = json.loads(file.read_bytes())
        return {"sequence": int(found["sequence"]), "sha256": dict(found["sha256"])}
    except ValueError, KeyError, TypeError:
        raise InputError(f"{file} is damaged: it lacks its sequence number or its checksums") from None


def _sequence(root: Path, folder: Path) -> int:
    numbers = {place: number for number, place in _manifests(root)}
    return numbers.get(folder, max(numbers.values(), default=0) + 1)


def _latest(root: Path, version: str, reader: Reader) -> _Previous | None:
    own = _sequence(root, root / version)
    for number, folder in reversed(_manifests(root)):
        if number < own and (files := sorted(folder.glob("*-base.*"), key=lambda file: file.suffix in _RESTATING)):
            return _Previous(folder.name, reader.read(files[:1]))
    return None


def _changes(last: _Previous, base: pl.DataFrame, stem: Path, edition: Edition, reader: Reader) -> Diff:
    """What a syntax adds is no change, so a release in such a syntax is compared with this one's file in the same."""
    suffix = Path(last.edition.name).suffix
    if suffix in _RESTATING and (written := stem.with_name(stem.name + suffix)).exists():
        base = reader.read([written]).quads
    old, new = (_unstamped(quads, last.edition.iri or "", edition.iri or "") for quads in (last.edition.quads, base))
    return diff(old, new, edition.prefixes, context=edition.imported, language=reader.settings.language)


def _version_iri(ontology: Term, version: str) -> Term:
    """OBO ontologies follow the Foundry's pattern; any other gets the version after its IRI."""
    iri = terms.lexical(ontology)
    if short := re.fullmatch(rf"{re.escape(str(OBO))}(\w+)\.owl", iri):
        return terms.iri(f"{OBO}{short[1]}/releases/{version}/{short[1]}.owl")
    return terms.iri(f"{iri.rstrip('#/')}/{version}")


def _unstamped(quads: pl.DataFrame, *ontologies: Term) -> pl.DataFrame:
    return quads.filter(~(s.is_in(ontologies) & p.is_in(_STAMPS))).with_columns(g=pl.lit(""))


def _without_other_headers(quads: pl.DataFrame, ontology: Term, *, keep_imports: bool) -> pl.DataFrame:
    """One file is one ontology. What others say of themselves stays, as their credit and licence."""
    others = quads.filter(s != ontology, p=RDF.type, o=OWL.Ontology)["s"].unique()
    is_header = s.is_in(others.implode()) & (((p == RDF.type) & (o == OWL.Ontology)) | (p == OWL.versionIRI))
    inside = pl.concat([others, quads.filter(p=OWL.versionIRI)["o"].alias("s"), pl.Series("s", [ontology])])
    imports = quads.filter(p == OWL.imports, ~o.is_in(inside.implode()), keep_imports).with_columns(s=pl.lit(ontology))
    sources = quad_frame((ontology, DCTERMS.source, other) for other in others if terms.is_iri(other))
    return pl.concat([quads.filter(~is_header, p != OWL.imports), imports, sources])


def _inferred(edition: Edition, dl: bool) -> pl.DataFrame:
    """The direct superclasses and the equivalences that the ontology does not state."""
    found = check(edition.snapshot, dl=True).classification() if dl else classify(edition.snapshot).quads()
    stated = edition.merged.filter(p.is_in([RDFS.subClassOf, OWL.equivalentClass]))
    turned = stated.filter(p=OWL.equivalentClass).with_columns(s=o, o=s)
    return found.join(pl.concat([stated, turned]), ["s", "p", "o"], "anti").sort("s", "p", "o")


def _write(quads: pl.DataFrame, path: Path, edition: Edition) -> None:
    try:
        formats.write(quads, path, None, edition.prefixes)
    except LossError as error:
        raise LossError(f"nothing was released, since {path.name} cannot be written: {error}") from None


def _change_list(
    name: str,
    version: str,
    day: date,
    last: _Previous | None,
    changes: Diff | None,
    notes: list[str],
    edition: Edition,
    inferred: pl.DataFrame,
) -> Iterator[str]:
    yield f"# {escaped(name)} {escaped(version)}\n\nReleased on {day.isoformat()}.\n"
    if notes:
        yield "## Take care\n\n" + "".join(f"- {escaped(note)}\n" for note in notes)
    if last is None or changes is None:
        yield "This is the first release.\n"
    else:
        yield f"## Changes since {escaped(last.name)}\n\n{changes.markdown()}"
    if inferred.height:
        shown = inferred.head(_MOST_LISTED)
        names = Names.of(edition.merged, [*shown["s"], *shown["o"]], edition.prefixes)
        lines = [f"{names.full(row[0])} {names.aspect(row[1])} {names.full(row[2])}" for row in shown.iter_rows()]
        lines += [f"and {len(inferred) - len(shown):,} more"] if len(inferred) > len(shown) else []
        yield "## Added by reasoning\n\n" + "".join(f"- {escaped(line)}\n" for line in lines)
