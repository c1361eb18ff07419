"""One edition of an ontology, as read from its files or from git."""

import re
import subprocess
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from shutil import which

import polars as pl

from kg.authoring.imports import imported_iris, own_iris, resolve_imports
from kg.authoring.project import FILE_NAME, PathLike, Project, read_project
from kg.errors import InputError, NotFoundError
from kg.settings import Settings
from kg.store import formats
from kg.store.columns import is_iri, quad_frame
from kg.store.formats import Source
from kg.store.formats.problems import report_problems
from kg.store.prefixes import Binding, Prefixes
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, Term

_IN_GIT = re.compile(r"([^-:][^:]+):(.+)")


@dataclass(frozen=True, eq=False)
class Edition:
    """`quads` are the ontology's own; `imported` are those of its imports, once a `Reader` has resolved them."""

    sources: tuple[Source, ...]
    quads: pl.DataFrame
    declared: Mapping[str, str]
    imported: pl.DataFrame = field(default_factory=quad_frame)
    missing: Mapping[Term, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return ", ".join(source.name for source in self.sources) or "the stored ontology"

    @cached_property
    def prefixes(self) -> Prefixes:
        return prefixes_of(self.declared)

    @cached_property
    def iri(self) -> Term | None:
        """The ontology's IRI. Of several, the shortest that nothing imports."""
        headers = self.quads.filter(is_iri(pl.col("s")), p=RDF.type, o=OWL.Ontology)["s"]
        imported = set(self.quads.filter(p=OWL.imports)["o"])
        found: Term | None = min(headers, key=lambda name: (name in imported, len(name), name), default=None)
        return found

    @cached_property
    def merged(self) -> pl.DataFrame:
        """The quads of the ontology and of its imports."""
        return pl.concat([self.quads, self.imported])

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot.of(self.merged.with_columns(g=pl.lit("")))

    def complete(self) -> Edition:
        """This edition, or an error if an import was not found."""
        if self.missing:
            raise NotFoundError("\n".join(f"{self.name} imports {iri}, but {why}" for iri, why in self.missing.items()))
        return self


def prefixes_of(declared: Mapping[str, str]) -> Prefixes:
    return Prefixes(Binding(*pair, "") for pair in declared.items())


@dataclass(frozen=True)
class Reader:
    """Reads editions under some settings. `library` gives a store's snapshot, in which imports are looked up."""

    settings: Settings = field(default_factory=Settings)
    library: Callable[[], Snapshot] | None = None
    skip_bad: bool = False

    def read(self, given: Iterable[PathLike | Source]) -> Edition:
        """Files, folders, projects and `REVISION:FILE`, without their imports."""
        sources = [source for one in given for source in _sources(one)]
        reading = formats.read(*sources, settings=self.settings, skip_bad=self.skip_bad)
        quads = reading.frame()
        report_problems(reading.problems)
        return Edition(tuple(sources), quads, reading.prefixes)

    def with_imports(self, edition: Edition, beside: Iterable[Path] = (), folder: Path | None = None) -> Edition:
        """An edition with its import closure. The files `beside` it count as imported, whatever it says.

        The catalogue is the one in `folder`, by default that of the edition's first file.
        """
        local = self.read(beside)
        stated = pl.concat([edition.quads, local.quads])
        headers = local.quads.filter(pl.col("p") != OWL.imports), edition.quads.filter(pl.col("p") != OWL.imports)
        imports = resolve_imports(
            stated,
            folder or next((source.folder for source in edition.sources), None),
            library=self.library() if self.library and imported_iris(stated) else None,
            settings=self.settings,
            known=own_iris(pl.concat(headers)),
            skip_bad=self.skip_bad,
        )
        imported = pl.concat([local.quads, imports.frame()])
        declared = dict(edition.declared)
        for more in (local.declared, *(one.prefixes for one in imports.found)):
            declared |= {name: space for name, space in more.items() if name and name not in declared}
        return replace(edition, imported=imported, missing=imports.missing, declared=declared)

    def of_project(self, project: Project) -> Edition:
        return self.with_imports(self.read(project.ontology), project.imports)


def _sources(given: PathLike | Source) -> list[Source]:
    if isinstance(given, Source):
        return [given]
    path = Path(given)
    if not path.exists() and "://" not in str(given) and (parts := _IN_GIT.fullmatch(str(given))):
        return [committed(Path(parts[2]), parts[1])]
    if path.name == FILE_NAME or (path / FILE_NAME).is_file():
        return formats.find_sources(read_project(path / FILE_NAME if path.is_dir() else path).ontology)
    return formats.find_sources([given])


def has_commit(folder: Path) -> bool:
    command = ["git", "-C", str(folder), "rev-parse", "--verify", "HEAD"]
    return bool(which("git")) and not subprocess.run(command, capture_output=True, check=False).returncode


def committed(path: Path, revision: str = "HEAD") -> Source:
    """A file as git has it at a revision."""
    name = f"{revision}:{path}"
    if not which("git"):
        raise InputError(f"there is no file {name}, and git is not installed to look it up")
    command = ["git", "-C", str(path.parent), "cat-file", "blob", f"{revision}:./{path.name}"]
    shown = subprocess.run(command, capture_output=True, check=False)
    if shown.returncode:
        cause = shown.stderr.decode(errors="replace").strip().removeprefix("fatal: ").partition("\n")[0]
        raise NotFoundError(f"{name} is not a file, and git does not have it: {cause}")
    return _Committed(name, shown.stdout, path.parent, path)


@dataclass(frozen=True)
class _Committed(Source):
    """Its relative IRIs resolve as those of the file in the working tree do."""

    path: Path = Path()

    @property
    def base(self) -> str:
        return Source(str(self.path), self.path).base
