"""An immutable set of quads, as columns of ids."""

import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
import polars as pl

from kg.store import quads as sets
from kg.store.columns import ID_SCHEMA, POSITIONS, Changeset
from kg.store.dictionary import Dictionary
from kg.store.quads import NO_QUADS, Block, Ids, Mask
from kg.store.terms import INFERRED, OL, OWL, RDF, SYSTEM, Term

type Selector = Term | int | pl.Series | None
"""What may stand in a position: a term, an id, any of a Series of ids, or anything."""

LIBRARY: Term = SYSTEM.library
"""A graph that this graph types as `ol:LibraryGraph` is set aside until a visible graph imports it."""


class Snapshot:
    """Quads at one moment: a sorted block shared with neighbouring snapshots, and a few differences from it.

    `key` names these quads under these ids. Where `lasting` is true, it does so in every process, and can key a
    cache on disk. Rows come in no promised order.
    """

    def __init__(
        self,
        terms: Dictionary | None = None,
        block: Block | None = None,
        added: pl.DataFrame = NO_QUADS,
        removed: pl.DataFrame = NO_QUADS,
        *,
        revision: int = 0,
        key: str | None = None,
    ) -> None:
        self.terms = terms or Dictionary()
        self.revision = revision
        self.key = key or os.urandom(12).hex()
        self.lasting = key is not None
        self._block = block or Block()
        self._added = added
        self._removed = removed
        self._memo: dict[Hashable, Any] = {}

    @classmethod
    def of(cls, frames: pl.DataFrame | Iterable[pl.DataFrame], terms: Dictionary | None = None) -> Snapshot:
        """A snapshot of quad frames. Given `terms`, it keeps those ids."""
        terms, ids = (terms or Dictionary()).encode([frames] if isinstance(frames, pl.DataFrame) else frames)
        return cls(terms, Block(sets.ordered(ids)))

    def __len__(self) -> int:
        """The number of quads."""
        return self._block.quads.height + self._added.height - self._removed.height

    def __bool__(self) -> bool:
        return True

    def cached[T](self, name: Hashable, build: Callable[[], T]) -> T:
        """What `build` gives, computed once for this snapshot."""
        if name not in self._memo:
            self._memo[name] = build()
        value: T = self._memo[name]
        return value

    @property
    def layers(self) -> tuple[Block, pl.DataFrame, pl.DataFrame]:
        """The shared block, the quads added to it and those removed from it: for indexes that outlive small writes."""
        return self._block, self._added, self._removed

    # Reading

    def match(self, s: Selector = None, p: Selector = None, o: Selector = None, g: Selector = None) -> pl.DataFrame:
        """The id frame of the matching quads. A few subjects or objects are found by index."""
        wanted = {name: self._ids(x) for name, x in zip(POSITIONS, (s, p, o, g), strict=True) if x is not None}
        if any(len(ids) == 0 for ids in wanted.values()):
            return NO_QUADS
        found = sets.minus(self._block.match(wanted), sets.keep(self._removed, wanted))
        return sets.plus(found, sets.keep(self._added, wanted))

    def quads(self) -> pl.DataFrame:
        """Every quad: s, p, o, g."""
        return self.cached("quads", self.match)

    def triples(self, s: Selector = None, p: Selector = None, o: Selector = None) -> pl.DataFrame:
        """The distinct matching triples of all graphs: s, p, o."""
        found = self.match(s, p, o).drop("g")
        return found.unique(maintain_order=True) if found.height > 1 and self._repeats_triples else found

    def about(self, subject: int) -> tuple[Ids, Ids]:
        """The predicates and objects of `triples(subject)`. The commonest lookup is spared a frame where it can be."""
        written = self.cached("subjects written", lambda: {*self._added["s"].to_list(), *self._removed["s"].to_list()})
        if subject not in written and not self._repeats_triples and (found := self._block.about(subject)):
            return found
        triples = self.triples(subject)
        return triples["p"].to_numpy(), triples["o"].to_numpy()

    def pairs(self, predicate: Term | int) -> pl.DataFrame:
        """The distinct subjects and objects of a predicate: s, o."""
        return self.cached(("pairs", predicate), lambda: self.triples(p=predicate).drop("p"))

    def objects(self, s: Selector, p: Selector) -> list[Term]:
        """The distinct objects, as sorted terms."""
        return sorted(set(self.terms.decode(self.match(s, p)["o"])))

    def subjects(self, p: Selector, o: Selector = None) -> list[Term]:
        """The distinct subjects, as sorted terms."""
        return sorted(set(self.terms.decode(self.match(None, p, o)["s"])))

    def holds(self, quads: pl.DataFrame) -> pl.Series:
        """For each row of an id frame, whether that quad is here."""
        return pl.Series(self._holds(quads))

    def predicates(self) -> Counter[int]:
        """The number of quads of each predicate id."""
        return self.cached("predicates", lambda: self._counts("p", self._block.predicates))

    def graphs(self) -> Counter[int]:
        """The number of quads of each graph id."""
        return self.cached("graphs", lambda: self._counts("g", self._block.graphs))

    def decode(self, frame: pl.DataFrame, columns: Iterable[str] | None = None) -> pl.DataFrame:
        """A frame with ids turned into terms, in all columns or the named ones."""
        chosen = set(columns or frame.columns)
        return (
            pl.DataFrame([self.terms.decode(one) if one.name in chosen else one for one in frame]) if chosen else frame
        )

    def frames(self, quads: pl.DataFrame | None = None, rows: int = 250_000) -> Iterator[pl.DataFrame]:
        """An id frame, by default of every quad, as quad frames of bounded size."""
        return map(self.decode, (self.quads() if quads is None else quads).iter_slices(rows))

    def encode(self, quads: pl.DataFrame) -> pl.DataFrame:
        """A frame of terms as an id frame, without the rows that have a term unknown here."""
        return pl.DataFrame([self.terms.ids(column) for column in quads]).drop_nulls()

    # Deriving

    def changed(
        self,
        added: pl.DataFrame = NO_QUADS,
        removed: pl.DataFrame = NO_QUADS,
        terms: Dictionary | None = None,
        *,
        key: str | None = None,
    ) -> Snapshot:
        """This snapshot without the id frame `removed`, then with `added`. `terms` must extend its dictionary."""
        added, removed = self.effective(added, removed)
        return self.shifted(added, removed, terms or self.terms, revision=self.revision, key=key)

    def effective(self, added: pl.DataFrame, removed: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Of two id frames, the distinct quads that would really be added, and those really removed."""
        added, removed = (
            sets.ordered(frame if frame.schema == ID_SCHEMA else frame.select(POSITIONS).cast(pl.UInt32))
            for frame in (added, removed)
        )
        removed = sets.minus(removed, added)
        return (
            sets.where(added, ~self._holds(added)) if added.height and len(self) else added,
            sets.where(removed, self._holds(removed)) if removed.height else removed,
        )

    def shifted(
        self, added: pl.DataFrame, removed: pl.DataFrame, terms: Dictionary, *, revision: int, key: str | None = None
    ) -> Snapshot:
        """`changed`, for a change already known to be `effective`."""
        block = self._block
        added, removed = sets.compose(self._added, self._removed, added, removed)
        if added.height + removed.height > max(2048, block.quads.height // 128):
            block = Block(sets.ordered(sets.plus(sets.minus(block.quads, removed), added)))
            added = removed = NO_QUADS
        return Snapshot(terms, block, added, removed, revision=revision, key=key)

    def since(self, older: Snapshot) -> Changeset:
        """What differs from another snapshot, as terms. Quick where few writes lie between the two."""
        if self._block is older._block:
            gained = pl.concat([self.decode(self._added), older.decode(older._removed)])
            lost = pl.concat([older.decode(older._added), self.decode(self._removed)])
            return Changeset(gained.join(lost, on=POSITIONS, how="anti"), lost.join(gained, on=POSITIONS, how="anti"))
        terms = self.terms.extended(older.terms.all)
        renumber = terms.ids(older.terms.all)
        before = pl.DataFrame({name: renumber.gather(older.quads()[name]) for name in POSITIONS})
        return Changeset(
            self.decode(sets.minus(self.quads(), before)), older.decode(older.quads().filter(~self.holds(before)))
        )

    def without(self, graphs: Iterable[Term | int]) -> Snapshot:
        """This snapshot without some graphs, under the same ids."""
        gone = frozenset(int(id) for graph in graphs for id in self._ids(graph)).intersection(self.graphs())
        if not gone:
            return self

        def build() -> Snapshot:
            stays = ~pl.col("g").is_in(list(gone))
            key = f"{self.key}-{blake2b(repr(sorted(gone)).encode(), digest_size=6).hexdigest()}"
            parts = self._block.without(gone), self._added.filter(stays), self._removed.filter(stays)
            return Snapshot(self.terms, *parts, revision=self.revision, key=key if self.lasting else None)

        return self.cached(("without", gone), build)

    def only(self, graphs: Iterable[Term | int]) -> Snapshot:
        """Some graphs of this snapshot, under the same ids."""
        return self.without(self.graphs().keys() - {int(id) for graph in graphs for id in self._ids(graph)})

    def visible(self) -> Snapshot:
        """The graphs whose union is the default graph: all but those set aside."""
        return self.without(self.aside)

    @cached_property
    def aside(self) -> frozenset[int]:
        """The ids of Ontoloom's own graphs, and of the library's graphs that no visible graph imports."""
        ids = pl.Series(list(self.graphs()), dtype=pl.UInt32)
        names = self.terms.decode(ids)
        own = set(ids.filter(names.str.starts_with(f"<{SYSTEM}") & (names != INFERRED)))
        if not own:
            return frozenset()
        shelved = set(self.match(None, RDF.type, OL.LibraryGraph, LIBRARY)["s"])
        imports = self.match(p=OWL.imports).select("g", "o").rows() if shelved else []
        aliases = dict(self.match(p=OL.knownAs, g=LIBRARY).select("o", "s").sort("s").rows()) if imports else {}
        imports = [(graph, target if target in shelved else aliases.get(target, target)) for graph, target in imports]
        while imported := {target for graph, target in imports if graph not in own | shelved} & shelved:
            shelved -= imported
        return frozenset(own | shelved)

    def _holds(self, quads: pl.DataFrame) -> Mask:
        return (self._block.holds(quads) & ~sets.among(quads, self._removed)) | sets.among(quads, self._added)

    def _ids(self, selector: Selector) -> Ids:
        if isinstance(selector, pl.Series):
            return sets.distinct(selector.drop_nulls().cast(pl.UInt32).to_numpy())
        id = self.terms.id(selector) if isinstance(selector, str) else selector
        return np.array([] if id is None else [id], dtype=np.uint32)

    def _counts(self, name: str, in_block: Counter[int]) -> Counter[int]:
        return in_block + sets.counts(self._added[name]) - sets.counts(self._removed[name])

    @cached_property
    def _repeats_triples(self) -> bool:
        if len(self.graphs()) < 2:
            return False
        if self._block.repeats_triples or self._added.is_empty():
            return self._block.repeats_triples
        if len(self.graphs()) > 8:
            return True  # not worth finding out
        copies = pl.concat(self._added.with_columns(g=pl.lit(graph, pl.UInt32)) for graph in self.graphs())
        return self.holds(copies).sum() > self._added.height
