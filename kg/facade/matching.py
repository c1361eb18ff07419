"""Which resources of two graphs are the same."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kg.errors import InputError, NotFoundError
from kg.facade.core import Core

if TYPE_CHECKING:
    from kg.link.matching import Match, Matcher, Matches
    from kg.store.snapshot import Snapshot

    type Side = str | os.PathLike[str] | Core | Snapshot
    type Training = str | os.PathLike[str] | Iterable[Sequence[object]]


class Matching(Core):
    def match(
        self, left: Side, right: Side, *, train: Training | None = None, threshold: float | None = None
    ) -> Matches:
        """Suggest which resources are the same, giving each at most one partner. Nothing is written.

        A side is a file, the IRI of a graph in this store, or another `KnowledgeGraph`. `train` is a sheet of labelled
        pairs, or rows of two IRIs and perhaps True or False.
        """
        from kg.link.matching.matcher import THRESHOLD

        return self._matcher(left, right, train).matches(THRESHOLD if threshold is None else threshold)

    def match_pair(
        self,
        left: Side,
        right: Side,
        first: str,
        second: str,
        *,
        train: Training | None = None,
        threshold: float | None = None,
    ) -> Match:
        """Whether `first`, in the left graph, and `second`, in the right, are the same."""
        from kg.link.matching.matcher import THRESHOLD

        pair = self.term(first), self.term(second)
        return self._matcher(left, right, train, pair).pair(*pair, THRESHOLD if threshold is None else threshold)

    def named_graph(self, name: str) -> Snapshot:
        """The asserted triples of one graph of this store."""
        term = f"<{self.prefixes.expand(name)}>"
        if not len(found := self.snapshot().only([term])):
            raise NotFoundError(f"there is no graph {term}")
        return found

    def _matcher(
        self, left: Side, right: Side, train: Training | None, asked: tuple[str, str] | None = None
    ) -> Matcher:
        from kg.link.matching import Matcher
        from kg.link.matching.pairs import read_pairs

        if isinstance(train, str | os.PathLike):
            labelled = read_pairs(Path(train), self.prefixes)
        else:
            labelled = {(self.term(a), self.term(b)): all(same) for a, b, *same in train or ()}
        if train is not None and not labelled:
            raise InputError("there are no labelled pairs to train on")
        return Matcher(self._side(left), self._side(right), labelled, asked)

    def _side(self, side: Side) -> Snapshot:
        from kg.store.formats import read_snapshot

        if isinstance(side, str) and names_a_graph(side):
            return self.named_graph(side)
        if isinstance(side, str | os.PathLike):
            return read_snapshot(side)
        return side.snapshot().visible() if isinstance(side, Core) else side


def names_a_graph(side: str) -> bool:
    """Whether a side is an IRI, full or prefixed, and neither a file nor a path that starts with a drive."""
    return ":" in side and not re.match(r"[A-Za-z]:[\\/]", side) and not Path(side).exists()
