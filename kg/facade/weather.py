"""Reading worded forecasts, and verifying them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kg.facade.core import Core

if TYPE_CHECKING:
    from kg.domains.weather.knowledge import Knowledge, Triples
    from kg.domains.weather.observations import Observations
    from kg.domains.weather.results import Bulletin
    from kg.domains.weather.verification import Verification
    from kg.mapping.sheets import DateOrder, DecimalMark
    from kg.text.documents import Documents, OnError

type File = str | os.PathLike[str]
type Files = File | Iterable[File]


class Weather(Core):
    def weather_extract(
        self, docs: Documents, *, guide: str | None = None, ontology: Files = (), save: bool = False
    ) -> list[Bulletin]:
        """Each forecast's header and statements. In `docs` a string is text and a `Path` is a file or folder.

        `guide` names a style guide instead of letting the wording choose. Definitions in this graph, and then those
        in the `ontology` files, add to the shipped ones. With `save`, the bulletins are written into the graph.
        """
        found = list(self.iter_weather(docs, guide=guide, ontology=ontology))
        if save:
            self.save_weather(found)
        return found

    def iter_weather(
        self,
        docs: Documents,
        *,
        guide: str | None = None,
        ontology: Files = (),
        on_error: OnError | None = None,
        processes: int | None = None,
    ) -> Iterator[Bulletin]:
        """`weather_extract` in constant memory. A bad document raises, or goes to `on_error` and is passed over.

        A batch that takes more than a second is shared among `processes`, by default one for each core.
        """
        from kg.domains.weather.extraction import reader_of
        from kg.text.batches import read_all
        from kg.text.documents import read_documents

        reader = reader_of(self._weather_additions(ontology), guide)
        return read_all(reader, read_documents(docs, on_error), on_error, processes)

    def save_weather(self, bulletins: Iterable[Bulletin]) -> None:
        """Write bulletins and their statements into the graph as one revision."""
        from kg.domains.weather import names, rdf
        from kg.text import annotation

        with self.transaction("Save weather bulletins") as transaction:
            transaction.add(rdf.bulletin_frames(bulletins))
            transaction.bind(names.PREFIXES | annotation.PREFIXES)

    def weather_observations(
        self,
        files: File | Iterable[File | tuple[str, bytes]],
        *,
        units: Mapping[str, str] | None = None,
        date_order: DateOrder | None = None,
        decimal: DecimalMark | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        station: str | None = None,
        ontology: Files = (),
        save: bool = False,
    ) -> Observations:
        """Read daily observations from CSV, workbooks, AEMET's JSON and GHCN files: paths, or names with bytes.

        The keywords settle what a table leaves open. With `save`, the observations are written into the graph as
        SOSA, in place of any earlier values for the same stations, days and properties.
        """
        from kg.domains.weather import names, rdf
        from kg.domains.weather.columns import TableOptions
        from kg.domains.weather.observations import read_observations

        known = self.weather_knowledge(ontology)
        several = [files] if isinstance(files, str | os.PathLike) else files
        options = TableOptions(units or {}, date_order, decimal, encoding or "utf-8-sig", sheet, station)
        found = read_observations((one if isinstance(one, tuple) else Path(one) for one in several), known, options)
        if save:
            with self.transaction("Save weather observations") as transaction:
                transaction.remove(rdf.replaced_results(found, known, transaction.snapshot))
                transaction.add(rdf.observation_frames(found, known))
                transaction.bind(names.PREFIXES)
        return found

    def weather_verify(
        self,
        docs: Documents | Iterable[Bulletin],
        observations: Observations | Files | None = None,
        *,
        by: Sequence[str] = ("area", "lead"),
        guide: str | None = None,
        ontology: Files = (),
        save: bool = False,
    ) -> Verification:
        """Score forecasts against observations: files, a `weather_observations` result, or those in this graph.

        Scores are by variable and attribute, and by any of `area`, `station` and `lead`. With `save`, they are
        written into the graph.
        """
        from kg.domains.weather import names, rdf
        from kg.domains.weather.extraction import bulletins_of
        from kg.domains.weather.observations import Observations
        from kg.domains.weather.verification import verify
        from kg.store.columns import quad_frame

        known = self.weather_knowledge(ontology)
        if observations is None:
            observations = rdf.stored_observations(self.snapshot().visible(), known)
        elif not isinstance(observations, Observations):
            observations = self.weather_observations(observations, ontology=ontology)
        verification = verify(bulletins_of(docs, known, known.guide(guide) if guide else None), observations, known, by)
        if save:
            with self.transaction("Save weather scores") as transaction:
                transaction.add(quad_frame(rdf.score_triples(verification)))
                transaction.bind(names.PREFIXES)
        return verification

    def weather_knowledge(self, ontology: Files = ()) -> Knowledge:
        """The shipped weather ontology, with the definitions in this graph and in the `ontology` files."""
        from kg.domains.weather.knowledge import knowledge

        return knowledge(self._weather_additions(ontology))

    def _weather_additions(self, ontology: Files) -> Triples:
        from kg.domains.weather.descriptions import stored_definitions
        from kg.domains.weather.knowledge import read_triples, shipped_resources

        snapshot = self.snapshot().visible()
        stored = snapshot.cached(
            "weather definitions", lambda: tuple(stored_definitions(snapshot, shipped_resources()))
        )
        files = [ontology] if isinstance(ontology, str | os.PathLike) else ontology
        return stored + read_triples(map(Path, files))
