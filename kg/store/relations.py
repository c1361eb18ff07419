"""The subjects and objects of each predicate, indexed in both directions as they come to be needed."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from kg.store.quads import Block, Ids, Mask, distinct
from kg.store.snapshot import Snapshot
from kg.store.tables import Keys, Lookup, expansions, packed, unpacked

_OF_BLOCK: WeakKeyDictionary[Block, dict[int, Relation]] = WeakKeyDictionary()


class Direction(Lookup):
    """Distinct pairs, sorted by key and then by value."""

    def __init__(self, keys: Ids, values: Ids) -> None:
        super().__init__(keys)
        self.values = values
        self._only_values: Ids | None = None

    @property
    def fan_out(self) -> float:
        """The mean number of values of a key."""
        return len(self.keys) / (self.distinct or 1)

    def of(self, key: int) -> Ids:
        """The sorted values of one key."""
        start, stop = self.keys.searchsorted(np.array([key, key + 1], np.uint32)).tolist()
        return self.values[start:stop]

    def only_values(self, keys: Ids) -> Ids | None:
        """The value of each key or zero, if no key has several."""
        if self.distinct < len(self.keys) or not len(self.keys):
            return None
        table = self._only_values
        if len(keys) < 32 or (table is None and not self.pays(len(keys))):
            at = self.keys.searchsorted(keys)
            found: Ids = self.values.take(at, mode="clip") * (self.keys.take(at, mode="clip") == keys)
            return found
        if table is None:
            table = self.by_place(self.values)
            self._only_values = table if self.is_compact else None
        return table.take(self.places(keys), mode="clip")

    def links(self, keys: Ids, values: Ids) -> Mask:
        """Whether each key has the value beside it."""
        if (only := self.only_values(keys)) is not None:
            same: Mask = only == values
            return same
        starts, sizes = self.ranges(keys)
        if sizes.sum() > 8 * len(keys) + 4096:
            return self._pairs.holds(packed(keys, values))
        found = np.zeros(len(keys), bool)
        for rows, at in expansions(starts, sizes, 4096):
            found[rows[self.values.take(at) == values.take(rows)]] = True
        return found

    def changed(self, added: Keys, removed: Keys) -> Direction:
        """With and without some pairs, which are packed, sorted and distinct. The removed ones are all here."""
        pairs = packed(self.keys, self.values)
        added = added[~Lookup(pairs).holds(added)]
        pairs = np.delete(pairs, pairs.searchsorted(removed))
        return Direction(*unpacked(np.insert(pairs, pairs.searchsorted(added), added)))

    @cached_property
    def _pairs(self) -> Lookup:
        return Lookup(packed(self.keys, self.values))


class Relation:
    """The distinct triples of one predicate in the union of all graphs."""

    def __init__(self, forward: Direction) -> None:
        self.forward = forward

    def __len__(self) -> int:
        return len(self.forward.keys)

    @cached_property
    def backward(self) -> Direction:
        pairs = packed(self.forward.values, self.forward.keys)
        pairs.sort()
        return Direction(*unpacked(pairs))


def relation(snapshot: Snapshot, predicate: int) -> Relation:
    """A predicate's relation. Snapshots a few writes apart share those of the predicates that were not written."""
    known: dict[int, Relation] = snapshot.cached("relations", dict)
    if predicate not in known:
        block, added, removed = snapshot.layers
        shared = _OF_BLOCK.setdefault(block, {})
        if predicate not in shared:
            shared[predicate] = _stored(block, predicate)
        written = snapshot.cached("written", lambda: {*added["p"].to_list(), *removed["p"].to_list()})
        found = shared[predicate]
        if predicate in written:
            new, gone = (frame.filter(frame["p"] == predicate) for frame in (added, removed))
            kept = snapshot.match(gone["s"], predicate, gone["o"])  # in another graph
            pairs = [distinct(packed(frame["s"].to_numpy(), frame["o"].to_numpy())) for frame in (new, gone, kept)]
            found = Relation(found.forward.changed(pairs[0], np.setdiff1d(pairs[1], pairs[2], assume_unique=True)))
        known[predicate] = found
    return known[predicate]


def _stored(block: Block, predicate: int) -> Relation:
    quads = block.match({"p": np.array([predicate], np.uint32)})
    subjects, objects = quads["s"].to_numpy(), quads["o"].to_numpy()
    repeats = ((subjects[1:] == subjects[:-1]) & (objects[1:] == objects[:-1])).nonzero()[0]
    if len(repeats):
        subjects, objects = np.delete(subjects, repeats), np.delete(objects, repeats)
    return Relation(Direction(subjects, objects))
