"""Keyword search: the cheapest small trees that join one match for each keyword.

Each reading of the query sends paths out from the matches of its phrases. Wherever they all meet, having crossed the
properties that the query names, there is an answer. Its cost is that of its matches and its links.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from kg.explore.arrays import Array, id_series
from kg.explore.atlas import Atlas
from kg.explore.keywords import Origins, Phrase, Query, Reading, Way
from kg.explore.links import IdTriple
from kg.explore.reach import Reach, Shortcut, Terrain, meetings
from kg.reason.patterns import patterns
from kg.store import paths
from kg.store.snapshot import Snapshot
from kg.store.terms import OL

_LINK, _PART_LINK, _ASKED_LINK = 1.0, 0.3, 0.4
_TOLL = 0.15
_WINDOW = 2.0  # an answer that costs this much more than the best one is noise
_ORIGIN_WINDOW = 3.5
_BUDGETS = (60_000, 20_000, 20_000, 20_000)  # links crossed from one phrase's matches, round by round
_TIE = 0.02


@dataclass(frozen=True)
class Match:
    """The resource at which a phrase is covered, and how."""

    phrase: Phrase
    node: int
    way: Way
    detail: int


@dataclass(frozen=True)
class Tree:
    """An answer, as ids."""

    cost: float
    root: int
    links: tuple[IdTriple, ...]
    matches: tuple[Match, ...]
    reading: Reading

    @property
    def nodes(self) -> set[int]:
        return {self.root, *(node for s, _, o in self.links for node in (s, o))}


def best_trees(atlas: Atlas, query: Query, limit: int, allowed: Array | None = None) -> list[Tree]:
    """The best answers among those that cover the most keywords. `allowed` marks the resources they may use."""
    search, found = _Search(atlas, allowed, limit), list[Tree]()
    readings = query.readings()
    for missing in sorted({len(reading.missing) for reading in readings}):
        alike = [reading for reading in readings if len(reading.missing) == missing]
        for rounds in (2, 4):
            for reading in alike:
                found = search.distinct(found + search.trees(reading, rounds, _ceiling(found, limit)))[:limit]
            if found:
                return [tree for tree in found if tree.cost <= found[0].cost + _WINDOW]
    return []


def _ceiling(found: list[Tree], limit: int) -> float:
    """The cost above which a further answer would not be shown."""
    if not found:
        return np.inf
    return min(found[0].cost + _WINDOW, found[-1].cost if len(found) == limit else np.inf)


class _Search:
    """The paths from each phrase, shared between the readings of one query."""

    def __init__(self, atlas: Atlas, allowed: Array | None, limit: int) -> None:
        self._atlas, self._allowed, self._limit = atlas, allowed, limit
        self._owners = atlas.owners
        self._reaches: dict[tuple[Phrase, tuple[Phrase, ...]], tuple[Origins, Reach]] = {}

    def trees(self, reading: Reading, rounds: int, ceiling: float) -> list[Tree]:
        """One reading's best answers, with no match more than `rounds` links from the root."""
        if reading.least > ceiling:
            return []
        parts = [self._reach(phrase, reading.properties) for phrase in reading.things]
        reaches = [reach for _, reach in parts]
        if not all(reach.origins for reach in reaches):
            return []
        slack = ceiling - reading.overhead - sum(float(reach.costs[: reach.origins].min()) for reach in reaches)
        while (len(reaches) > 1 or reading.properties) and (behind := [r for r in reaches if r.rounds < rounds]):
            if slack < min(reach.rounds for reach in behind) * _PART_LINK:
                break
            for reach in behind:
                reach.widen(max(_BUDGETS[reach.rounds], 20 * self._limit))
        states, costs = meetings(reaches, (1 << len(reading.properties)) - 1)
        trees: dict[tuple[object, ...], Tree] = {}
        for at in _in_order(costs + reading.overhead, ceiling, 20 * self._limit + 100):
            if tree := self._tree(reading, parts, [int(column[at]) for column in states], costs[at] + reading.overhead):
                trees.setdefault((frozenset(tree.links), tree.root if not tree.links else 0), tree)
            if len(trees) > self._limit and len(trees) % self._limit == 1 and self._enough(list(trees.values())):
                break
        return list(trees.values())

    def _enough(self, trees: list[Tree]) -> bool:
        return len(self.distinct(trees)) >= self._limit

    def distinct(self, trees: list[Tree]) -> list[Tree]:
        """The trees by cost, without those that only say again, at more length, what a better one says."""
        kept: list[Tree] = []
        seen: set[frozenset[int]] = set()
        cores: dict[frozenset[int], float] = {}
        for tree in sorted(trees, key=lambda tree: tree.cost):
            nodes = frozenset(tree.nodes)
            core = frozenset(map(self._whole, nodes))
            if nodes not in seen and tree.cost <= cores.setdefault(core, tree.cost) + _TIE:
                seen.add(nodes)
                kept.append(tree)
        return kept

    def _whole(self, node: int) -> int:
        for _ in range(4):
            node = int(self._owners[node]) or node
        return node

    def _reach(self, phrase: Phrase, properties: tuple[Phrase, ...]) -> tuple[Origins, Reach]:
        if (phrase, properties) not in self._reaches:
            origins = phrase.origins
            if self._allowed is not None:
                origins = origins[self._allowed[origins.nodes]]
            origins = origins[origins.costs <= origins.costs.min(initial=np.inf) + _ORIGIN_WINDOW]
            # "year 2004" is covered by the very triple that holds the text.
            marks, textual = np.zeros(len(origins.nodes), dtype=np.uint8), origins.ways == Way.TEXT
            marks[textual] = _marks(properties, self._atlas.index.predicates[origins.details[textual]])
            reach = Reach(self._terrain(properties), origins.nodes, origins.costs, marks)
            self._reaches[phrase, properties] = origins, reach
        return self._reaches[phrase, properties]

    def _terrain(self, properties: tuple[Phrase, ...]) -> Terrain:
        links, owners = self._atlas.links, self._owners

        def price(nodes: Array, slots: Array, marks: Array) -> tuple[Array, Array]:
            targets = links.targets[slots]
            prices = np.where((owners[targets] == nodes) | (owners[nodes] == targets), _PART_LINK, _LINK)
            if not properties:
                return prices, marks
            predicates = links.predicates[slots]
            for phrase in properties:
                for id, cost in phrase.properties.items():
                    prices[predicates == id] = _ASKED_LINK + cost - min(phrase.properties.values())
            return prices, marks | _marks(properties, predicates)

        return Terrain(links, price, _TOLL, allowed=self._allowed, shortcuts=tuple(self._shortcuts(properties)))

    def _shortcuts(self, properties: tuple[Phrase, ...]) -> Iterator[Shortcut]:
        snapshot = self._atlas.snapshot
        for pattern in patterns(snapshot):
            id = snapshot.terms.id(pattern.property) or 0
            marks = int(_marks(properties, np.array([id]))[0])
            if marks or pattern.property not in OL:  # Ontoloom's own are preferences for themes
                for forward, path in ((True, pattern.path), (False, paths.inverted(pattern.path))):
                    follow = partial(_follow, snapshot, path)
                    yield Shortcut(id, forward, follow, _ASKED_LINK if marks else _LINK, marks)

    def _tree(
        self, reading: Reading, parts: list[tuple[Origins, Reach]], states: list[int], cost: float
    ) -> Tree | None:
        """The answer at one meeting, unless it has a cycle or a branch that covers nothing."""
        links: dict[IdTriple, None] = {}
        matches, stated = [], []
        for phrase, (origins, reach), state in zip(reading.things, parts, states, strict=True):
            origin, path = reach.path(state)
            links |= dict.fromkeys(path)
            way, detail = Way(origins.ways[origin]), int(origins.details[origin])
            matches.append(Match(phrase, int(origins.nodes[origin]), way, detail))
            stated += [int(self._atlas.index.predicates[detail])] if way is Way.TEXT else []
        root = int(parts[0][1].nodes[states[0]])
        ends = Counter(node for s, _, o in links for node in (s, o))
        if links and len(ends) != len(links) + 1:
            return None
        if ends[root] == 1 and all(match.node != root for match in matches):
            others = {*stated, *(p for s, p, o in links if root not in (s, o))}
            if not any(others.isdisjoint(phrase.properties) for phrase in reading.properties):
                return None
        return Tree(float(cost), root, tuple(links), tuple(matches), reading)


def _follow(snapshot: Snapshot, path: paths.Path, nodes: Array) -> tuple[Array, Array]:
    pairs = paths.evaluate(snapshot.visible(), path, id_series(np.unique(nodes))).filter(pl.col("s") != pl.col("o"))
    pairs = pairs.sort("s", "o")
    return pairs["s"].to_numpy(), pairs["o"].to_numpy()


def _marks(properties: tuple[Phrase, ...], predicates: Array) -> Array:
    marks = np.zeros(len(predicates), dtype=np.uint8)
    for bit, phrase in enumerate(properties):
        for id in phrase.properties:
            marks[predicates == id] |= 1 << bit
    return marks


def _in_order(costs: Array, ceiling: float, most: int) -> Iterator[int]:
    """The indices of the `most` least costs up to `ceiling`, in order."""
    if len(costs) > most:
        ceiling = min(ceiling, np.partition(costs, most)[most])
    within = np.flatnonzero(costs <= ceiling)
    return map(int, within[np.argsort(costs[within], kind="stable")][:most])
