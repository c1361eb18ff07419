"""The linker: spotting, candidates and ranking, put together for one graph and one set of options."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from kg.errors import InputError
from kg.explore.arrays import Array
from kg.explore.atlas import Atlas
from kg.explore.cache import Tables, kept, shared
from kg.link.candidates import Candidates
from kg.link.choosing import Chooser
from kg.link.context import Contexts
from kg.link.entities import entity_tables, members
from kg.link.given import given_mentions, gold_mentions
from kg.link.language import language
from kg.link.lessons import Lessons
from kg.link.lexicon import Lexicon, lexicon_tables
from kg.link.options import Options
from kg.link.page import Page, Spot
from kg.link.proper import (
    dotted_spots,
    doubt_everyday_words,
    part_namesakes,
    with_repeats,
    with_surnames_judged,
    with_unknown_names,
)
from kg.link.relatedness import Relatedness
from kg.link.reporting import Reporter, unknown_name, with_status
from kg.link.results import LinkedDocument
from kg.link.spotting import Spotter, without_overlaps, without_repeats
from kg.text.documents import Document
from kg.text.language import guess_language

FORMAT = 7
"""Raised whenever a change to the code alters the tables that are kept on disk."""
_SOME = 0.05  # a smaller share of proper names is an ontology's contributors and the like


@dataclass(frozen=True)
class _Reader:
    """The parts that depend on the text's language."""

    candidates: Candidates
    spotter: Spotter
    chooser: Chooser


class Linker:
    """Links documents to the entities of one revision of a graph. Threads may share it."""

    def __init__(
        self, atlas: Atlas, options: Options, lessons: Lessons | None = None, tables: dict[str, Tables] | None = None
    ) -> None:
        self.tables = tables or {}
        """What has been derived from the graph so far, by name. Given to another linker, it is not built again."""
        self.atlas, self.options, self.lessons = atlas, options, lessons or Lessons()
        self._key = f"linking {FORMAT} {options.popularity}"
        self._tables = self._kept("entities", lambda: entity_tables(atlas, options.popularity))
        self._entities: dict[str, Array] = shared(
            atlas.snapshot,
            f"{self._key} arrays",
            lambda: {column.name: column.to_numpy() for column in self._tables["entities"]},
        )
        self._scope = self._entities["named"]
        if options.under:
            self._scope = self._scope & members(atlas.snapshot, options.under)
        if not self._scope.any():
            where = "under that" if options.under else "of the graph"
            raise InputError(f"there is nothing to link to: no resource {where} has a name")
        proper_share = float(self._entities["proper"][self._scope].mean())
        self._has_proper_names = proper_share > 0
        self._reports_unknown = proper_share >= _SOME if options.unknown is None else options.unknown
        self._reader = lru_cache(None)(self._make_reader)
        self._reporter = Reporter(atlas, options, self._entities, self._relatedness)

    def learn(self, documents: Iterable[Document]) -> Linker:
        """A linker that also knows what these fully annotated documents teach."""
        lessons, terms = Lessons(), self.atlas.snapshot.terms
        marked = [(document, gold_mentions(document)) for document in documents]
        for document, mentions in marked:
            page = self._page(document)
            for start, end, iri in mentions:
                if iri and (entity := terms.id(f"<{iri}>")) is not None:
                    lessons.add_meaning(page.spelt_out(document.text[start:end]), entity)
        if not lessons.meanings:
            raise InputError("nothing to learn from: no mention of the training documents has an IRI of this graph")
        pupil = Linker(self.atlas, self.options, lessons, self.tables)
        for document, mentions in marked:
            page = self._page(document)
            spans = {(start, end) for start, end, iri in mentions if iri}
            reach = np.zeros(len(document.text), dtype=np.int64)  # how far the mentions begun by each offset go
            for start, end in sorted(spans):
                reach[start] = end
            reach = np.maximum.accumulate(reach)
            uses = []
            for spot in pupil._reader(page.language.tag).spotter.matches(page):
                is_marked = (spot.start, spot.end) in spans
                if is_marked or self.options.overlaps or reach[spot.start] < spot.end:
                    uses.append((spot.name, spot.fits[0], is_marked))
            lessons.add_uses(uses)
        return pupil

    def link(self, document: Document) -> LinkedDocument:
        page = self._page(document)
        reader = self._reader(page.language.tag)
        spots = self._given(document, page, reader) if self.options.given_spans else self._spotted(page, reader)
        choices = list(reader.chooser.choices(page.text, [spot for spot in spots if spot.fits]))
        unknown = [spot for spot in spots if not spot.fits]
        unknown += (spot for choice in choices if not choice.stands for spot in choice.spots if spot.fits[0].is_surname)
        mentions = [
            *self._reporter.mentions(page, [choice for choice in choices if choice.stands]),
            *(unknown_name(page, spot) for spot in unknown),
        ]
        if not (self.options.given_spans or self._reports_unknown):
            mentions = [mention for mention in mentions if mention.iri]
        mentions.sort(key=lambda mention: (mention.start, -mention.end))
        if self.options.negation:
            mentions = with_status(page, mentions)
        return LinkedDocument(document, tuple(mentions), page.language.tag)

    def _kept(self, name: str, build: Callable[[], Tables]) -> Tables:
        snapshot, key = self.atlas.snapshot, f"{self._key} {name}"
        if name not in self.tables:
            self.tables[name] = shared(snapshot, key, lambda: kept(snapshot, self.atlas.cache_dir, key, build))
        return self.tables[name]

    def _page(self, document: Document) -> Page:
        return Page(document.text, language(self.options.lang or guess_language(document.text)))

    def _make_reader(self, tag: str) -> _Reader:
        snapshot, spoken = self.atlas.snapshot, language(tag)
        tables = self._kept(f"names {spoken.version}", lambda: lexicon_tables(self._tables, spoken))
        lexicon = shared(snapshot, f"{self._key} lexicon {tag}", lambda: Lexicon(tables, spoken))
        contexts = shared(
            snapshot,
            f"{self._key} contexts {tag}",
            lambda: Contexts(snapshot, self._tables["texts"], self._entities["type"], spoken),
        )
        candidates = Candidates(self.atlas, lexicon, self._entities, self._scope, self.lessons)
        chooser = Chooser(self.options, self._entities, self.lessons, contexts, self._relatedness)
        return _Reader(candidates, Spotter(candidates), chooser)

    @cached_property
    def _relatedness(self) -> Relatedness:
        return shared(
            self.atlas.snapshot,
            "linking relatedness",
            lambda: Relatedness(self.atlas, self._tables["links"], len(self._scope)),
        )

    def _given(self, document: Document, page: Page, reader: _Reader) -> list[Spot]:
        spots = []
        for start, end in sorted({(start, end) for start, end, _ in given_mentions(document)}):
            words = page.text[start:end]
            dotted = len(words) < 7 and page.text.startswith(".", end) and "." in words
            name = page.spelt_out(words) + "." * dotted
            fits = reader.candidates.given(name)
            spots.append(Spot(start, end, name, fits or reader.candidates.exact(words)))
        return with_repeats(page, spots, self._entities)

    def _spotted(self, page: Page, reader: _Reader) -> list[Spot]:
        spots = reader.spotter.spots(page)
        if self._has_proper_names:
            spots = with_surnames_judged(page, spots)
            doubt_everyday_words(page, [spot for spot in spots if not self.lessons.knows(spot.name)])
            part_namesakes(page, spots)
            spots += dotted_spots(page, reader.candidates)
        outer = without_overlaps(spots, len(page.text))
        nested = []
        if self.options.overlaps:
            taken = set(map(id, outer))
            nested = [spot for spot in spots if id(spot) not in taken and not spot.doubtful]
            nested = without_repeats(page, outer, nested)
            nested += reader.spotter.coordinated(page, spots)
        if (self._has_proper_names or self.options.unknown) and not page.caseless:
            outer = without_overlaps(with_unknown_names(page, outer, reader.candidates), len(page.text))
            outer = with_repeats(page, outer, self._entities)
        distinct = {(spot.start, spot.end): spot for spot in nested + outer}
        return [distinct[span] for span in sorted(distinct)]
