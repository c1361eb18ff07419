"""Keeping an engine in step with a store.

The store's state records the revision that the engine has reached, and how far the way to the next has got. Every
request may be repeated, so a push that is cut off at any moment is finished by the next.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from hashlib import blake2b
from typing import Any

import polars as pl

from kg.errors import InputError, KgError, RejectedError
from kg.sparql.remote import writing
from kg.sparql.remote.endpoint import Endpoint
from kg.store.columns import POSITIONS, quad_frame
from kg.store.snapshot import Snapshot
from kg.store.store import Store
from kg.store.terms import INFERRED, UNNAMED, Term


@dataclass(frozen=True)
class Edition:
    """What is pushed: a revision, and the store's way of reasoning then, or None for no inferences."""

    revision: int = 0
    key: str | None = "empty"
    reasoning: dict[str, Any] | None = None


@dataclass(frozen=True)
class Pushed:
    """The revision that the engine now has, and how many quads were sent to be added and removed."""

    endpoint: str
    revision: int
    added: int = 0
    removed: int = 0
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class _Record:
    reached: Edition = Edition()
    heading: Edition | None = None
    plan: str = ""
    """A digest of the requests that lead to `heading`, of which `sent` have been answered."""
    sent: int = 0
    abandoned: tuple[Edition, ...] = ()
    """Editions that the engine refused part of, and may hold the rest of."""
    graphs: tuple[Term, ...] = ()
    """Every graph of the engine that has been written to."""
    held: int | None = None
    """How many quads the engine counted in them when `reached` was."""


class Pusher:
    def __init__(
        self,
        store: Store,
        endpoint: Endpoint,
        view: Callable[[Edition], Snapshot],
        graph: Term = UNNAMED,
        progress: writing.Progress | None = None,
    ) -> None:
        """`view` gives an edition's quads. Those of the unnamed graph, and inferences, go to `graph`."""
        self._store, self._endpoint, self._view, self._graph, self._progress = store, endpoint, view, graph, progress
        self._name = f"push {endpoint.address.digest} {graph}".strip()
        self._record = _Record()

    def push(self, edition: Edition, *, afresh: bool = False) -> Pushed:
        """Bring the engine to an edition. `afresh` first empties the graphs that this push or an earlier one writes."""
        self._recall()
        outcome = Pushed(self._endpoint.name, edition.revision)
        if afresh:
            self._empty(edition)
        record = self._record
        if any(
            one and self._store.journal.key(one.revision) != one.key
            for one in (record.reached, record.heading, *record.abandoned)
        ):
            raise InputError(
                f"the store's history has been purged or restored since the last push to {self._endpoint.name}; "
                "`kg push --replace` empties the pushed graphs there and sends everything again"
            )
        if record.heading:
            try:
                outcome = self._advance(record.heading, outcome)
            except InputError, RejectedError:
                if record.heading == edition:
                    raise
                self._save(heading=None, abandoned=(*record.abandoned, record.heading))  # a later write may mend it
                return self._advance(edition, outcome)
        elif record.abandoned:
            return self._advance(edition, outcome)
        elif record.held is not None and (held := self._held()) != record.held:
            outcome = self._mended(record.held, held, outcome)
        return outcome if self._record.reached == edition else self._advance(edition, outcome)

    def _mended(self, expected: int, held: int, outcome: Pushed) -> Pushed:
        """After someone else has written to the engine's graphs: what they removed is sent again."""
        change = f"the pushed graphs have gone from {expected:,} to {held:,} triples since the last push"
        if held > expected:
            self._save(held=held)
            return replace(outcome, notes=(f"{change}; `kg push --replace` removes whatever the store lacks",))
        reached = self._record.reached
        self._save(reached=Edition(), heading=reached)
        return self._advance(reached, replace(outcome, notes=(f"{change}, so everything was sent again",)))

    def _empty(self, edition: Edition) -> None:
        view = self._view(edition)
        names = view.terms.decode(pl.Series(list(view.graphs()), dtype=pl.UInt32))
        now = writing.spelled(self._endpoint.dialect, self._placed(pl.DataFrame({"g": names})))["g"]
        graphs = tuple(sorted({*self._record.graphs, *now}))
        self._save(reached=Edition(key=None), heading=None, abandoned=(), graphs=graphs)  # no history has this key
        for graph in graphs:
            self._endpoint.manage([f"DROP SILENT {writing.target(graph)}"])
        self._save(reached=Edition(), held=None)

    def _advance(self, edition: Edition, outcome: Pushed) -> Pushed:
        dialect = self._endpoint.dialect
        differences = [self._difference(old, edition) for old in (self._record.reached, *self._record.abandoned)]
        removed, added, restated = (pl.concat(side).unique() for side in zip(*differences, strict=True))
        sides = {"DELETE": removed, "INSERT": pl.concat([restated, added]).unique()}
        sides = {verb: writing.spelled(dialect, quads.sort("g", "s", "p", "o")) for verb, quads in sides.items()}
        requests = [(verb, part) for verb, quads in sides.items() for part in writing.batches(dialect, quads)]
        ends = repr([(verb, part.height, part.row(-1)) for verb, part in requests])
        plan = blake2b(ends.encode(), digest_size=8).hexdigest()
        start = self._record.sent if (self._record.heading, self._record.plan) == (edition, plan) else 0
        graphs = tuple(sorted({*self._record.graphs, *sides["INSERT"]["g"].unique()}))
        self._save(heading=edition, plan=plan, sent=start, graphs=graphs)
        for at, (verb, part) in enumerate(requests[start:], start + 1):
            try:
                self._endpoint.update(writing.data(verb, part))
            except KgError as error:
                error.args = (f"{error}. Push again to go on from request {at:,} of {len(requests):,}",)
                raise
            self._save(sent=at)
            if self._progress:
                self._progress(f"revision {edition.revision}", at, len(requests))
        self._save(reached=edition, heading=None, plan="", sent=0, abandoned=(), held=self._held())
        return replace(outcome, added=outcome.added + added.height, removed=outcome.removed + removed.height)

    def _difference(self, old: Edition, new: Edition) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        """The quads to remove, those to add, and those that stay but that the removals may take with them.

        An engine may hold `1` and `1.0` as one term, or delete a triple that names no graph from every graph.
        """
        before = self._view(old) if old.revision else None
        view = self._view(new)
        if before is None:
            return quad_frame(), self._placed(view.decode(view.quads())), quad_frame()
        change = view.since(before)
        gained, lost = self._placed(change.added), self._placed(change.removed)
        near = self._placed(view.decode(view.match(view.terms.ids(lost["s"]), view.terms.ids(lost["p"]))))
        removed = lost.join(near, on=POSITIONS, how="anti")
        twins = near.join(removed.filter(g=UNNAMED), on=["s", "p", "o"], how="semi")
        alike = near.filter(writing.TYPED).join(removed.filter(writing.TYPED), on=["s", "p"], how="semi")
        return removed, gained.join(lost, on=POSITIONS, how="anti"), pl.concat([twins, alike])

    def _placed(self, quads: pl.DataFrame) -> pl.DataFrame:
        return quads.with_columns(pl.col("g").replace([UNNAMED, INFERRED], self._graph)).unique()

    def _held(self) -> int:
        graphs = self._record.graphs
        listed = self._endpoint.listed(filter(None, graphs))
        patterns = [f"VALUES ?g {{ {names} }} GRAPH ?g {{ ?s ?p ?o }}" for names in listed]
        patterns += ["?s ?p ?o"] * (UNNAMED in graphs)
        counts = (self._endpoint.counts(f"SELECT (COUNT(*) AS ?n) {{ {one} }}", union=False) for one in patterns)
        return sum(int(count["n"].sum()) for count in counts)

    def _recall(self) -> None:
        if saved := self._store.state.get(self._name):
            editions = {name: saved[name] and Edition(**saved[name]) for name in ("reached", "heading")}
            abandoned = tuple(Edition(**one) for one in saved["abandoned"])
            self._record = _Record(**{**saved, **editions, "abandoned": abandoned})

    def _save(self, **changes: Any) -> None:
        self._record = replace(self._record, **changes)
        self._store.set_state(self._name, asdict(self._record))
