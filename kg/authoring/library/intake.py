"""Taking ontologies and their release dates into the library."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from kg.authoring.imports import imported_iris, resolve_imports
from kg.authoring.library import namespaces
from kg.authoring.library.header import read_header
from kg.authoring.library.records import Holding, Submission, holdings
from kg.authoring.library.releases import Release
from kg.errors import InputError
from kg.settings import Settings
from kg.store import formats
from kg.store.columns import quad_frame
from kg.store.formats import Problem, Source
from kg.store.formats.syntaxes import plain_name
from kg.store.snapshot import LIBRARY
from kg.store.terms import OBO, OWL, SYSTEM, Term, lexical
from kg.store.transaction import Transaction

_QUADS_A_STEP = 1_000_000


@dataclass(frozen=True)
class Added:
    """What became of a file: `status` is new, updated, unchanged, or history for a release before the one held."""

    ontology: str
    name: str
    file: str
    status: str
    released: date | None

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "released": self.released and self.released.isoformat()}


@dataclass(frozen=True)
class Additions:
    """What `onto_add` did. `releases` counts the submissions that the table added."""

    ontologies: tuple[Added, ...]
    releases: int
    unknown: tuple[str, ...]
    """The names in the table that fit no ontology of the library."""
    missing_imports: tuple[str, ...]
    problems: tuple[Problem, ...]

    def to_json(self) -> dict[str, Any]:
        problems = [str(problem) for problem in self.problems]
        return {**vars(self), "ontologies": [one.to_json() for one in self.ontologies], "problems": problems}


@dataclass(frozen=True)
class Overrides:
    """What the user says of a file, in place of what the file says."""

    released: date | None = None
    name: str | None = None
    graph: Term | None = None
    licence: str | None = None


@dataclass
class Intake:
    """Gathers files and dates, so that any number of them is staged in a few large steps."""

    transaction: Transaction
    settings: Settings
    skip_bad: bool = False
    catalogue: Path | None = None
    prefixes: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._base = self.transaction.snapshot
        self._before = holdings(self._base)
        self._records = dict(self._before)
        self._contents: dict[Term, pl.DataFrame] = {}
        self._added: list[Added] = []
        self._problems: list[Problem] = []
        self._importers: list[tuple[Source, pl.DataFrame]] = []
        self._missing: dict[Term, str] = {}
        self._unknown: set[str] = set()
        self._releases = 0

    def add_file(self, source: Source, overrides: Overrides, format: str | None = None) -> None:
        reading = formats.read(source, format=format, skip_bad=self.skip_bad, settings=self.settings)
        quads = reading.frame()
        if quads.is_empty():
            raise InputError(f"{source.name} holds no triples" + "".join(f": {one}" for one in reading.problems[:1]))
        self._submit(source, quads, overrides)
        self._problems += reading.problems
        self.prefixes = reading.prefixes | self.prefixes
        if imported_iris(quads):
            header = pl.col("p").is_in([OWL.imports, OWL.versionIRI]) | (pl.col("o") == OWL.Ontology)
            self._importers.append((source, pl.DataFrame(quads.filter(header).rows(), quads.schema, orient="row")))

    def add_imports(self) -> None:
        """Add what the files import and the library lacks, where a catalogue or an allowed host has it."""
        for source, quads in self._importers:
            known = [iri for one in self._records.values() for iri in (one.graph, *one.aliases)]
            imports = resolve_imports(
                quads,
                source.folder,
                catalogue=self.catalogue,
                settings=self.settings,
                known=known,
                skip_bad=self.skip_bad,
            )
            for one in imports.found:
                assert one.source
                self._submit(one.source, one.quads, Overrides(), one.iri)
            self._missing |= {iri: f"{source.name} imports {iri}, but {why}" for iri, why in imports.missing.items()}

    def add_releases(self, releases: Iterable[Release]) -> None:
        """A row dates the ontology that it names; an OBO prefix also dates that ontology's subsets and modules."""
        graphs: dict[str, set[Term]] = defaultdict(set)
        for one in self._records.values():
            for name in filter(None, (one.name, one.iri, namespaces.obo_id(one.iri), *map(lexical, one.aliases))):
                graphs[name.lower()].add(one.graph)
        for release in releases:
            if not (named := graphs.get(release.ontology.strip("<>").lower())):
                self._unknown.add(release.ontology)
            for graph in named or ():
                record = self._records[graph]
                if release.submission.released not in record.dates:
                    self._records[graph], _ = record.submitted(release.submission)
                    self._releases += 1

    def finish(self) -> Additions:
        changed = [graph for graph, record in self._records.items() if record != self._before.get(graph)]
        old = [triple for graph in changed if graph in self._before for triple in self._before[graph].triples()]
        new = [triple for graph in changed for triple in self._records[graph].triples()]
        self.transaction.remove(quad_frame(old, LIBRARY))
        self._stage(quad_frame(new, LIBRARY))
        known = {iri for one in self._records.values() for iri in (one.graph, *one.aliases)}
        missing = tuple(why for iri, why in self._missing.items() if iri not in known)
        return Additions(
            tuple(self._added), self._releases, tuple(sorted(self._unknown)), missing, tuple(self._problems)
        )

    def _stage(self, *more: pl.DataFrame) -> None:
        """Hand over the triples gathered so far, which the transaction holds far more compactly."""
        staged = self.transaction.snapshot
        self.transaction.remove(staged.match(g=staged.terms.ids(list(self._contents))))
        self.transaction.add([*more, *self._contents.values()])
        self._contents = {}

    def _submit(self, source: Source, quads: pl.DataFrame, given: Overrides, imported_as: Term | None = None) -> None:
        header = read_header(quads)
        graph = given.graph or header.iri or imported_as or self._unnamed(source)
        old = self._records.get(graph)
        if graph in SYSTEM or (old is None and self._base.terms.id(graph) in self._base.graphs()):
            raise InputError(f"{source.name}: the store already uses the graph {graph}; choose another with --graph")
        record = replace(old or Holding(graph, ""), name=self._name(graph, source, given.name))
        record, submission = record.submitted(
            Submission(given.released or header.released, header.version, source.digest().hex()[:32])
        )
        held = record.current and record.current.released
        is_older = bool(held and submission.released and submission.released < held)
        if not is_older:
            product = namespaces.obo_product(record.iri)
            aliases = {header.iri, header.version_iri, imported_as, product and OBO[f"{product}.owl"]} - {graph}
            record = replace(
                record,
                title=header.title,
                licence=given.licence or header.licence or record.licence,
                aliases=tuple(sorted(filter(None, aliases))),
                current=submission,
            )
            self._contents[graph] = quads.with_columns(g=pl.lit(graph))
        self._records[graph] = record
        if sum(map(len, self._contents.values())) > _QUADS_A_STEP:
            self._stage()
        status = "new" if old is None else "unchanged" if old == record else "history" if is_older else "updated"
        self._added.append(Added(record.iri, record.name, source.name, status, submission.released))

    @staticmethod
    def _unnamed(source: Source) -> Term:
        if not isinstance(source.content, Path):
            raise InputError(f"{source.name} declares no ontology IRI; give it one with --graph")
        # Two files called `schema.ttl` need not be releases of one ontology.
        return f"<{source.base}?{source.digest().hex()[:8]}>"

    def _name(self, graph: Term, source: Source, given: str | None) -> str:
        taken = {one.name for one in self._records.values() if one.graph != graph}
        if given:
            if given.lower() in taken or not re.fullmatch(r"\w[\w.-]*", given):
                raise InputError(f"the name {given!r} is taken, or holds more than letters, digits and . - _")
            return given.lower()
        if graph in self._records:
            return self._records[graph].name
        file = Path(plain_name(source.name)).stem.lower() if isinstance(source.content, Path) else None
        wishes = (namespaces.obo_product(lexical(graph)), file, namespaces.last_segment(lexical(graph)), "ontology")
        names = [re.sub(r"[^\w.-]+", "-", name) for name in wishes if name]
        numbered = (f"{names[0]}-{number}" for number in range(2, len(taken) + 3))
        return next(name for choices in (names[:-1], numbered) for name in choices if name not in taken)


def remove(transaction: Transaction, record: Holding) -> None:
    """Drop an ontology's graph and its record."""
    transaction.remove(transaction.snapshot.match(g=record.graph))
    transaction.remove(quad_frame(record.triples(), LIBRARY))
