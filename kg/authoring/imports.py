"""The import closure of an ontology: from a Protégé catalogue, the library, or a host that is allowed."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

import polars as pl
from lxml import etree

from kg.errors import InputError, NotAllowedError, NotFoundError, TooLargeError
from kg.settings import MEGABYTE, Settings
from kg.store import formats
from kg.store.columns import is_iri, quad_frame
from kg.store.formats import ParseError, Problem, Source
from kg.store.snapshot import LIBRARY, Snapshot
from kg.store.terms import OL, OWL, RDF, Term, lexical

CATALOGUE_NAME = "catalog-v001.xml"
MAX_IMPORTS = 2000


@dataclass(frozen=True)
class Catalogue:
    """Where the files of imported IRIs lie, as an OASIS XML catalogue says."""

    exact: dict[str, str] = field(default_factory=dict)
    rewrites: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Catalogue:
        """The entries of a catalogue and of those that it chains to. The first entry for an IRI wins."""
        catalogue, files = cls(), [path.resolve()]
        for file in files:
            for entry in _entries(file):
                kind, base = etree.QName(entry).localname, entry.base or file.as_uri()
                if kind == "uri":
                    catalogue.exact.setdefault(entry.get("name", ""), urljoin(base, entry.get("uri", "")))
                elif kind == "rewriteURI" and (start := entry.get("uriStartString")):
                    catalogue.rewrites.setdefault(start, urljoin(base, entry.get("rewritePrefix", "")))
                elif kind == "nextCatalog":
                    following = _local(urljoin(base, entry.get("catalog", "")))
                    if following and following.is_file() and following.resolve() not in files:
                        files.append(following.resolve())
        return catalogue

    @classmethod
    def beside(cls, folder: Path | None) -> Catalogue:
        """The catalogue that Protégé keeps in a folder; an empty one if there is none."""
        return cls.read(folder / CATALOGUE_NAME) if folder and (folder / CATALOGUE_NAME).is_file() else cls()

    def location(self, iri: str) -> str | None:
        """The URL that stands for an IRI."""
        if iri in self.exact:
            return self.exact[iri]
        start = max((start for start in self.rewrites if iri.startswith(start)), key=len, default=None)
        if start is None or ".." in PurePosixPath(unquote(iri[len(start) :])).parts:
            return None
        return self.rewrites[start] + iri[len(start) :]


def _entries(file: Path) -> list[etree._Element]:
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    try:
        return list(etree.fromstring(file.read_bytes(), parser, base_url=file.as_uri()).iter(etree.Element))
    except etree.XMLSyntaxError as error:
        raise ParseError(Problem(str(file), error.lineno, error.msg)) from None


def _local(url: str) -> Path | None:
    return Path(url2pathname(urlsplit(url).path)) if url.startswith("file:") else None


@dataclass(frozen=True, eq=False)
class Imported:
    """One imported ontology. Its quads are in the graph `iri`; `source` is None for one from the library."""

    iri: Term
    quads: pl.DataFrame
    source: Source | None = None
    prefixes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Imports:
    """Everything that an ontology imports, directly or not. `missing` says why each of the rest was not found."""

    found: tuple[Imported, ...] = ()
    missing: dict[Term, str] = field(default_factory=dict)

    def frame(self) -> pl.DataFrame:
        """The quads of all that were found."""
        return pl.concat([quad_frame(), *(one.quads for one in self.found)])

    def complete(self, importer: str) -> Imports:
        """These imports, or an error that names the importing file and what is missing."""
        if self.missing:
            raise NotFoundError("\n".join(f"{importer} imports {iri}, but {why}" for iri, why in self.missing.items()))
        return self


def imported_iris(quads: pl.DataFrame) -> list[Term]:
    """What a quad frame imports directly."""
    return sorted(set(quads.filter(pl.col("p") == OWL.imports, is_iri(pl.col("o")))["o"]))


def own_iris(quads: pl.DataFrame) -> set[Term]:
    """The ontology and version IRIs by which a document can be imported."""
    declared = quads.filter(pl.col("p") == RDF.type, pl.col("o") == OWL.Ontology)["s"]
    return {*declared, *quads.filter(pl.col("p") == OWL.versionIRI)["o"]} - set(imported_iris(quads))


def library_graph(library: Snapshot, iri: Term) -> Term | None:
    """The graph of the library's ontology that has this IRI, or is known by it."""
    if library.match(iri, RDF.type, OL.LibraryGraph, LIBRARY).height:
        return iri
    return min(library.terms.decode(library.match(None, OL.knownAs, iri, LIBRARY)["s"]), default=None)


def resolve_imports(
    quads: pl.DataFrame,
    folder: Path | None = None,
    *,
    library: Snapshot | None = None,
    catalogue: Path | None = None,
    settings: Settings | None = None,
    known: Iterable[Term] = (),
    skip_bad: bool = False,
) -> Imports:
    """The import closure of the ontology in a quad frame, each ontology once, nearest first.

    An IRI is looked up in the catalogue (the one named, else the one in `folder`), then in the library (a store's
    whole snapshot), and is fetched only if the settings allow its host. Without `folder` or `catalogue` no local file
    is read. IRIs in `known` are passed over.
    """
    settings = settings or Settings.from_environment()
    locations = Catalogue.read(catalogue) if catalogue else Catalogue.beside(folder)
    seen, waiting = own_iris(quads) | set(known), deque(imported_iris(quads))
    found: list[Imported] = []
    missing: dict[Term, str] = {}
    while waiting:
        iri = waiting.popleft()
        if iri in seen:
            continue
        seen.add(iri)
        if len(found) >= MAX_IMPORTS:
            raise TooLargeError(f"The imports lead to more than the limit of {MAX_IMPORTS:,} ontologies.")
        outcome = _resolve(iri, locations.location(lexical(iri)), library, settings, skip_bad)
        if isinstance(outcome, str):
            missing[iri] = outcome
        elif (names := own_iris(outcome.quads)).isdisjoint(seen - missing.keys() - {iri}):
            found.append(outcome)
            seen |= names
            waiting.extend(imported_iris(outcome.quads))
    declared = {name for one in found for name in own_iris(one.quads)}
    return Imports(tuple(found), {iri: why for iri, why in missing.items() if iri not in declared})


def _resolve(
    iri: Term, location: str | None, library: Snapshot | None, settings: Settings, skip_bad: bool
) -> Imported | str:
    """The ontology, or why it cannot be had."""
    file, url = _local(location or ""), location or lexical(iri)
    if file and file.is_file():
        source = Source(str(file), file, file.parent)
    elif library is not None and (graph := library_graph(library, iri)):
        return Imported(iri, library.decode(library.match(g=graph)).with_columns(g=pl.lit(iri)))
    elif file:
        return f"the catalogue places it at {file}, which does not exist"
    elif settings.allows(url):
        source = Source(url, _download(url, settings))
    else:
        return (
            f"it is neither in the library nor in {CATALOGUE_NAME}. Add its file with `kg onto add`, "
            "list it in the catalogue, or allow its host with KG_ALLOW_HOSTS."
        )
    reading = formats.read(source, settings=settings, skip_bad=skip_bad)
    return Imported(iri, reading.frame().with_columns(g=pl.lit(iri)), source, reading.prefixes)


def _download(url: str, settings: Settings) -> bytes:
    import httpx

    def check(request: httpx.Request) -> None:
        if not settings.allows(str(request.url)):
            raise NotAllowedError(f"The import {url} leads to {request.url.host}, which is not an allowed host.")

    accept = {"Accept": "application/rdf+xml, text/turtle, */*;q=0.1"}
    body = bytearray()
    try:
        with (
            httpx.Client(follow_redirects=True, timeout=settings.timeout, event_hooks={"request": [check]}) as client,
            client.stream("GET", url, headers=accept) as response,
        ):
            for chunk in response.raise_for_status().iter_bytes():
                body += chunk
                if len(body) > settings.max_request_mb * MEGABYTE:
                    raise TooLargeError(f"The import {url} is over the limit of {settings.max_request_mb} MB.")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"Cannot fetch the import {url}: {error}") from None
    return bytes(body)
