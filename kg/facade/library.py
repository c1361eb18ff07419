"""The ontology library, and reuse from it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from kg.errors import InputError, KgError
from kg.facade.core import Core

if TYPE_CHECKING:
    from kg.authoring.library.browsing import Entry, TreeNode
    from kg.authoring.library.intake import Additions
    from kg.authoring.library.quality import Quality
    from kg.authoring.library.shelf import Shelf
    from kg.authoring.reuse.extract import Method
    from kg.authoring.reuse.lists import Terms
    from kg.authoring.reuse.mapping import Decision
    from kg.authoring.reuse.method import Reuse, Search
    from kg.authoring.reuse.module import Annotations, Module
    from kg.authoring.reuse.recommend import Recommendation
    from kg.authoring.reuse.terms import CorpusTerm
    from kg.mapping.sheets import DateOrder
    from kg.store.formats import SourceLike
    from kg.store.journal import Revision
    from kg.text.documents import Documents


class Library(Core):
    def onto_add(
        self,
        *files: SourceLike,
        data: str | bytes | None = None,
        format: str | None = None,
        released: date | str | None = None,
        releases: str | os.PathLike[str] | bytes | None = None,
        where: Mapping[str, str] | None = None,
        date_order: DateOrder | None = None,
        name: str | None = None,
        graph: str | None = None,
        licence: str | None = None,
        catalogue: str | os.PathLike[str] | None = None,
        skip_bad: bool = False,
        message: str | None = None,
        on_error: Callable[[KgError], None] | None = None,
    ) -> Additions:
        """Put ontologies into the library, each in a graph of its own, with what they import, as one revision.

        A file of an ontology that is there already is a further submission, and the latest is the one held.
        `releases` is a table of ontologies and dates, of which `where` picks rows. A file that cannot be read raises,
        or goes to `on_error` and is passed over.
        """
        from kg.authoring.library.intake import Intake, Overrides
        from kg.authoring.library.releases import as_date, read_releases
        from kg.store.formats import Source, find_sources

        sources = find_sources(files) + ([] if data is None else [Source.of_data(data)])
        if not sources and releases is None:
            raise InputError("nothing to add: give ontology files, or a table of releases")
        if (name or graph) and len(sources) != 1:
            raise InputError("--name and --graph are for one file at a time")
        target = f"<{self.prefixes.expand(graph)}>" if graph else None
        given = Overrides(as_date(released) if released else None, name, target, licence)
        table = releases if releases is None or isinstance(releases, bytes) else Path(releases)
        dates = [] if table is None else read_releases(table, where, date_order)
        what = Path(sources[0].name).name if len(sources) == 1 else f"{len(sources)} files" if sources else "releases"
        with self.transaction(message or f"add {what} to the library") as transaction:
            intake = Intake(transaction, self.settings, skip_bad, Path(catalogue) if catalogue else None)
            for source in sources:
                try:
                    intake.add_file(source, given, format)
                except KgError as error:
                    if on_error is None:
                        raise
                    on_error(error)
            intake.add_imports()
            intake.add_releases(dates)
            # Other people's files must not change what a prefix means here, nor how a namespace is written.
            taken = {"", *self.prefixes, *self.prefixes.values()}
            transaction.bind(dict(pair for pair in intake.prefixes.items() if taken.isdisjoint(pair)), "the library")
            return intake.finish()

    def onto_remove(self, *ontologies: str, message: str | None = None) -> Revision:
        """Take ontologies out of the library, by short name or IRI."""
        from kg.authoring.library.intake import remove

        with self.transaction(message or "remove from the library") as transaction:
            shelf = self._shelf()
            for ontology in ontologies:
                remove(transaction, shelf.holdings[shelf.find(ontology)])
        return transaction.result

    def onto_list(self) -> list[Entry]:
        """The library's ontologies, with their submissions."""
        from kg.authoring.library.browsing import entries

        return entries(self._shelf())

    def onto_tree(self, ontology: str | None = None, parent: str | None = None) -> list[TreeNode]:
        """The classes directly under `parent`, or the roots: of a library ontology, or else of the default graph."""
        from kg.authoring.library.browsing import contents_of, level

        contents = contents_of(self.snapshot(), self._shelf().find(ontology) if ontology else None)
        return level(contents, f"<{self.prefixes.expand(parent)}>" if parent else None, self.settings.language)

    def onto_quality(
        self,
        *keywords: str,
        weights: Mapping[str, float] | None = None,
        balanced: bool = False,
        today: date | str | None = None,
    ) -> list[Quality]:
        """The ontologies that have all the keywords, by social quality. Scores are scaled over the whole library.

        `weights` may set authority and history, linking_ontologies and links, and years and revisions.
        """
        from dataclasses import replace

        from kg.authoring.library.quality import Weights, assess, containing
        from kg.authoring.library.releases import as_date

        shelf = self._shelf()
        ranking = assess(shelf, Weights.of(weights), balanced=balanced, today=as_date(today) if today else None)
        if not keywords:
            return list(ranking.values())
        matches = containing(shelf, keywords)
        return [replace(one, matches=matches[id]) for id, one in ranking.items() if id in matches]

    def onto_terms(
        self, documents: Documents, *, limit: int | None = None, min_frequency: int = 1, language: str | None = None
    ) -> list[CorpusTerm]:
        """The single- and multi-word terms of a corpus, best first."""
        from kg.authoring.reuse.terms import extract_terms
        from kg.text.documents import read_documents

        return extract_terms(read_documents(documents), language=language, min_frequency=min_frequency)[:limit]

    def onto_recommend(
        self,
        terms: Terms,
        *,
        sources: Sequence[str] = (),
        sets: int | None = None,
        by: Literal["score", "wins"] = "score",
        weights: Mapping[str, float] | None = None,
        limit: int | None = None,
        bioportal_key: str | None = None,
        bioportal_url: str | None = None,
    ) -> list[Recommendation]:
        """The ontologies that suit the terms, or with `sets` the sets of up to that many.

        `weights` may set coverage, acceptance, detail and specialisation. With a key, the terms are sent to BioPortal.
        """
        from kg.authoring.reuse.recommend import Criteria

        if by not in ("score", "wins"):
            raise InputError(f"recommendations are ranked by score or wins, not {by!r}")
        criteria = Criteria.of(weights)
        with self._search(terms, sources, bioportal_key, bioportal_url) as search:
            recommender = search.recommender(criteria)
        found = recommender.ontologies() if sets is None else recommender.sets(sets)
        return sorted(found, key=lambda one: -getattr(one, by))[:limit]

    def onto_reuse(
        self,
        terms: Terms,
        *,
        sources: Sequence[str] = (),
        top: int | None = None,
        review: str | os.PathLike[str] | None = None,
        decisions: Iterable[Decision] = (),
        iri: str | None = None,
        annotations: Annotations = "all",
        bioportal_key: str | None = None,
        bioportal_url: str | None = None,
    ) -> Reuse:
        """Map the terms through `sources`, or else the recommended ontologies or their `top` few, and build a module.

        The sheet at `review` is heeded if it exists, and is then written anew unless it is a workbook.
        """
        from kg.authoring.reuse.module import DEFAULT_IRI
        from kg.authoring.reuse.review import ReviewSheet

        sheet = ReviewSheet.read(Path(review)) if review else ReviewSheet()
        name = self.prefixes.expand(iri or DEFAULT_IRI)
        with self._search(terms, sources, bioportal_key, bioportal_url) as search:
            decided = [*sheet.decisions, *decisions]
            result = search.reuse(decided, top=top, iri=name, annotations=annotations, prefixes=self.prefixes)
        if review and sheet.separator:
            sheet.write(Path(review), result.terms, self.prefixes)
        return result

    def onto_extract(
        self,
        terms: Terms,
        *,
        sources: Sequence[str] = (),
        method: Method = "ancestors",
        intermediates: bool = True,
        annotations: Annotations = "all",
        iri: str | None = None,
        header: SourceLike | None = None,
    ) -> Module:
        """A module of terms, given as IRIs or labels: by their ancestors, or by bottom, top or star locality.

        Without `intermediates`, only the terms are kept, each under its nearest ancestors among them. `header` is a
        file whose triples are added, and whose ontology IRI the module takes.
        """
        from dataclasses import replace

        import polars as pl

        from kg.authoring.library.header import read_header
        from kg.authoring.reuse.extract import extract
        from kg.authoring.reuse.lists import read_terms
        from kg.authoring.reuse.module import DEFAULT_IRI
        from kg.store import formats

        own = formats.read(*([header] if header else []), settings=self.settings).frame()
        module = extract(
            self._shelf(),
            read_terms(terms),
            [sources] if isinstance(sources, str) else sources,
            method=method,
            intermediates=intermediates,
            annotations=annotations,
            iri=self.prefixes.expand(iri or read_header(own).iri or DEFAULT_IRI),
            prefixes=self.prefixes,
        )
        return replace(module, quads=pl.concat([own, module.quads]).unique(maintain_order=True))

    def _shelf(self) -> Shelf:
        from kg.authoring.library.shelf import Shelf

        return Shelf.of(self.snapshot())

    @contextmanager
    def _search(self, terms: Terms, sources: Sequence[str], key: str | None, url: str | None) -> Iterator[Search]:
        from kg.authoring.reuse.bioportal import BioPortal
        from kg.authoring.reuse.lists import read_terms
        from kg.authoring.reuse.method import Search
        from kg.authoring.reuse.remote import PREFIX

        named = [sources] if isinstance(sources, str) else sources
        if not key and any(name.lower().startswith(PREFIX) for name in named):
            raise InputError("BioPortal needs a key: give --bioportal-key, or set KG_BIOPORTAL_KEY")
        with closing(BioPortal(key, url, self.settings.timeout)) if key else nullcontext() as portal:
            yield Search(self._shelf(), read_terms(terms), named, portal)
