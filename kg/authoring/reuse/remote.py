"""BioPortal's ontologies as further sources. What matches the terms is set beside the library for one run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from urllib.parse import quote

import polars as pl

from kg.authoring.library.records import Holding
from kg.authoring.library.shelf import Shelf
from kg.authoring.reuse.bioportal import BioPortal, Record
from kg.authoring.reuse.decisions import iri_names
from kg.authoring.reuse.mapping import Decision
from kg.authoring.reuse.matches import spans
from kg.errors import InputError
from kg.store import terms
from kg.store.columns import quad_frame
from kg.store.prefixes import Prefixes
from kg.store.terms import OBO, OBO_IN_OWL, OWL, RDF, RDFS, Term, literal

PREFIX = "bioportal:"
ONTOLOGIES = 3
"""How many of BioPortal's recommendations are taken, unless ontologies are named."""

_WORDS_A_REQUEST = 400  # the recommender takes 500
_SCORES = {"acceptance": "acceptanceResult", "detail": "detailResult", "specialisation": "specializationResult"}
_ACRONYM = re.compile(r"[A-Za-z][\w-]*")


class Borrowed:
    def __init__(self, portal: BioPortal, shelf: Shelf, wanted: pl.DataFrame, named: Sequence[str]) -> None:
        self._portal, self._local = portal, shelf
        self._classes: dict[tuple[str, str], Record] = {}
        self._ancestors: dict[tuple[str, str], set[str]] = {}
        asked = [name[len(PREFIX) :].upper() for name in named if name.lower().startswith(PREFIX)]
        if bad := [acronym for acronym in asked if not _ACRONYM.fullmatch(acronym)]:
            raise InputError(f"{bad[0]!r} is not the acronym of an ontology")
        self._scores = self._recommended(wanted["words"].to_list(), asked) if asked or not named else {}
        self._records = {
            acronym: Holding(
                terms.iri(portal.ontology_url(acronym)), PREFIX + acronym.lower(), licence=portal.licence(acronym)
            )
            for acronym in self._scores
        }
        queries = [*wanted["written"], *spans(wanted).filter(~pl.col("whole"))["said"]] if self._records else []
        for words in dict.fromkeys(query.lower() for query in queries):
            for record in portal.search(words, list(self._records)):
                self._keep(_acronym((record.get("links") or {}).get("ontology")), record)

    def shelf(self) -> Shelf:
        """The library with the classes fetched so far. Ids stay the same from one call to the next."""
        snapshot = self._local.snapshot
        dictionary, added = snapshot.terms.encode([quad_frame(self._quads())])
        records = {one.graph: one for one in (*self._local.holdings.values(), *self._records.values())}
        self._local = Shelf(snapshot.changed(added, terms=dictionary), records.values())
        return self._local

    def scores(self, shelf: Shelf) -> dict[int, dict[str, float]]:
        """BioPortal's own acceptance, detail and specialisation of each ontology, by the id of its graph."""
        return {shelf.find(record.name): self._scores[acronym] for acronym, record in self._records.items()}

    def with_choices(self, decisions: Iterable[Decision], prefixes: Prefixes) -> Shelf:
        """The shelf with the classes that an expert names, where only BioPortal has them."""
        for name in {name for one in decisions for name in iri_names(f"{one.choice} {one.parent}")}:
            iri = ""
            with suppress(InputError):  # reported later, with its row
                iri = prefixes.expand(name)
            if iri and self._local.declared.filter(self._local.among("s", [f"<{iri}>"])).is_empty():
                for acronym in self._records:
                    self._keep(acronym, self._portal.find(acronym, quote(iri, safe="")) or {})
        return self.shelf()

    def with_ancestors(self, iris: Iterable[str]) -> Shelf:
        """The shelf with all that is above these classes. Only each ancestor's own list tells how they are stacked."""
        wanted = set(iris)
        waiting = [key for key in self._classes if key[1] in wanted]
        while waiting:
            acronym, iri = key = waiting.pop()
            if key not in self._ancestors:
                above = self._portal.ancestors(acronym, quote(iri, safe=""))
                self._ancestors[key] = {record["@id"] for record in above if self._keep(acronym, record)} - {iri}
                waiting += [(acronym, ancestor) for ancestor in self._ancestors[key]]
        return self.shelf()

    def _recommended(self, keywords: list[list[str]], asked: list[str]) -> dict[str, dict[str, float]]:
        """The best ontologies over all the batches that the terms need, with their mean scores."""
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for batch in _batches(keywords):
            for result in self._portal.recommend(batch, asked):
                ontology = (result.get("ontologies") or [{}])[0]
                if acronym := _acronym(ontology.get("acronym") or ontology.get("@id")):
                    parts = {name: (result.get(key) or {}).get("normalizedScore") for name, key in _SCORES.items()}
                    parts |= {"score": result.get("evaluationScore"), "terms": 1}
                    totals[acronym].update({name: (value or 0) * len(batch) for name, value in parts.items()})
        chosen = asked or sorted(totals, key=lambda acronym: (-totals[acronym]["score"], acronym))[:ONTOLOGIES]
        return {one: {name: totals[one][name] / (totals[one]["terms"] or 1) for name in _SCORES} for one in chosen}

    def _keep(self, acronym: str | None, record: Record) -> bool:
        try:
            usable = terms.iri(str(record.get("@id"))) != OWL.Thing
        except InputError:
            return False
        if usable and acronym in self._records:
            self._classes.setdefault((acronym, record["@id"]), record)
        return usable

    def _quads(self) -> Iterator[tuple[Term, Term, Term, Term]]:
        yield from ((one.graph, RDF.type, OWL.Ontology, one.graph) for one in self._records.values())
        for (acronym, iri), record in self._classes.items():
            term, graph = f"<{iri}>", self._records[acronym].graph
            yield term, RDF.type, OWL.Class, graph
            fields = {"prefLabel": RDFS.label, "synonym": OBO_IN_OWL.hasExactSynonym, "definition": OBO.IAO_0000115}
            for name, predicate in fields.items():
                texts = record.get(name) if isinstance(record.get(name), list) else [record.get(name)]
                yield from ((term, predicate, literal(text), graph) for text in texts or () if isinstance(text, str))
            if record.get("obsolete") in (True, "true"):
                yield term, OWL.deprecated, terms.from_python(True), graph
            above = self._ancestors.get((acronym, iri), set())
            higher = {far for near in above for far in self._ancestors.get((acronym, near), ())}
            yield from ((term, RDFS.subClassOf, f"<{parent}>", graph) for parent in above - higher)


def _acronym(link: object) -> str | None:
    name = str(link or "").rstrip("/").rpartition("/")[2]
    return name.upper() if _ACRONYM.fullmatch(name) else None


def _batches(keywords: list[list[str]]) -> Iterator[list[str]]:
    batch: list[str] = []
    count = 0
    for words in keywords:
        if count + len(words) > _WORDS_A_REQUEST:
            yield batch
            batch, count = [], 0
        batch.append(" ".join(words))
        count += len(words)
    yield batch
