"""From the engine's facts to a snapshot that queries can read."""

import numpy as np
import polars as pl

from kg.reason.expansion import CROWDS
from kg.reason.facts import Facts
from kg.reason.names import WORK
from kg.reason.tables import NO_IDS, Ids, Mask, joined, pairs
from kg.store.columns import POSITIONS
from kg.store.dictionary import INFERRED_ID, Dictionary
from kg.store.quads import NO_QUADS
from kg.store.snapshot import Snapshot
from kg.store.terms import OL, OWL, RDF, RDFS, Term, is_iri

_REFLEXIVE = (OWL.sameAs, RDFS.subClassOf, OWL.equivalentClass, RDFS.subPropertyOf, OWL.equivalentProperty)
_TOWARDS_CLASSES = (RDF.type, RDFS.subClassOf, RDFS.domain, RDFS.range)


class Viewer:
    """Builds a closure's view, from the view before it where there is one."""

    def __init__(self, snapshot: Snapshot, facts: Facts, trivial: bool) -> None:
        self.snapshot = snapshot
        self.facts = facts
        self.trivial = trivial
        self.promoted = NO_QUADS.drop("g")
        """Triples asserted since the closure was computed from scratch; some may have been inferred before that."""
        # An earlier snapshot, its view if that needs no terms beyond the snapshot's, and the last step in the view.
        self._earlier: tuple[Snapshot, Snapshot, int] | None = None

    def followed(self, snapshot: Snapshot, facts: Facts, added: pl.DataFrame) -> Viewer:
        """The viewer for a later snapshot, which has `added` and has lost no triple."""
        later = Viewer(snapshot, facts, self.trivial)
        later.promoted = pl.concat([self.promoted, added.drop("g")], rechunk=True)
        later._earlier = self._earlier
        return later

    def view(self, digest: str | None = None) -> Snapshot:
        """The view of the facts so far. Only a finished one is given the `digest` of its program, and a lasting key."""
        snapshot = self.snapshot
        start, after, added, removed = snapshot, 0, NO_QUADS, NO_QUADS
        if self._earlier:
            earlier, start, after = self._earlier
            change = snapshot.since(earlier)
            added = snapshot.encode(change.added)
            superseded = self.promoted.with_columns(g=pl.lit(INFERRED_ID, pl.UInt32))
            removed = pl.concat([snapshot.encode(change.removed), superseded.filter(start.holds(superseded))])
        terms, inferred = self._quads(after)
        added = pl.concat([added, inferred])
        # The same closure can be reached by several routes, and a crowd's triples depend on the route.
        key = (
            f"{snapshot.key}-{digest}-{len(start) + added.height - removed.height}"
            if snapshot.lasting and digest
            else None
        )
        view = start.shifted(added, removed, terms, revision=snapshot.revision, key=key)
        self._earlier = (snapshot, view, self.facts.step) if len(terms) == len(snapshot.terms) else None
        return view

    def _quads(self, after: int) -> tuple[Dictionary, pl.DataFrame]:
        """The id frame of the inferences after a step that are fit to show, and its dictionary."""
        names = self.facts.names
        parts: list[tuple[Ids, int, Ids]] = []
        for predicate, batch in self.facts.derived(after):
            if predicate not in names.work and is_iri(term := names.term(predicate)):
                s, o = batch.run.pairs()
                shown = slice(None) if self.trivial else self._telling(s, term, o)
                parts.append((s[shown], predicate, o[shown]))
        s, o = joined([part[0] for part in parts]), joined([part[2] for part in parts])
        p = np.repeat(np.array([part[1] for part in parts], np.int64), [len(part[0]) for part in parts])
        legal = ~names.starts_with(s, '"', "<<")
        s, p, o = s[legal], p[legal], o[legal]
        g = np.full(len(s), INFERRED_ID)
        if len((crowds := self._crowds(after))[0]):
            s, p, o, g = (np.concatenate(both) for both in zip((s, p, o, g), crowds, strict=True))
        terms, ids = names.exported(self.snapshot.terms, s, p, o, g)
        quads = pl.DataFrame([pl.Series(name, ids[at].astype(np.uint32)) for at, name in enumerate(POSITIONS)])
        return terms, quads.join(self.promoted, on=["s", "p", "o"], how="anti") if self.promoted.height else quads

    def _crowds(self, after: int) -> tuple[Ids, Ids, Ids, Ids]:
        """The quads that link each member of a crowd to its representative."""
        names = self.facts.names
        leaders, members = pairs(self.facts.table(names.find(WORK.crowd) or 0, after))
        if not len(members):
            return NO_IDS, NO_IDS, NO_IDS, NO_IDS
        return (
            members,
            np.full_like(members, names.id(OL.representative)),
            leaders,
            np.full_like(members, names.id(CROWDS)),
        )

    def _telling(self, s: Ids, predicate: Term, o: Ids) -> Mask | slice:
        """Which triples say more than what holds of everything."""
        if predicate not in _REFLEXIVE and predicate not in _TOWARDS_CLASSES:
            return slice(None)
        find = self.facts.names.find
        telling = s != o if predicate in _REFLEXIVE else np.ones(len(s), np.bool_)
        if predicate in _TOWARDS_CLASSES:
            telling &= (o != (find(OWL.Thing) or 0)) & (o != (find(RDFS.Resource) or 0))
        if predicate == RDFS.subClassOf:
            telling &= s != (find(OWL.Nothing) or 0)
        return telling
