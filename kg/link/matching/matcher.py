"""Two rounds: texts find the sure pairs, which then show which values and neighbours go together."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy.special import expit, logit

from kg.errors import InputError, NotFoundError
from kg.link.matching import deciding
from kg.link.matching.evidence import Comparison
from kg.link.matching.records import THING, Records, records
from kg.link.matching.results import Match, Matches
from kg.link.matching.vectors import Rows, incidence
from kg.store.snapshot import Snapshot
from kg.store.terms import Term

THRESHOLD = 0.4
"""Scores are probabilities fitted to the two graphs; F1 is best a little below one half."""

_SURE = 1.0
_CERTAIN = 30.0
_PAIRS = {"left": pl.Int32, "right": pl.Int32}


class Matcher:
    """Scores for the likely pairs of two graphs. `labelled` pairs train a forest; `asked` is scored whatever it is."""

    def __init__(
        self,
        left: Snapshot,
        right: Snapshot,
        labelled: Mapping[tuple[Term, Term], bool] | None = None,
        asked: tuple[Term, Term] | None = None,
    ) -> None:
        self._sides = _records(left, "left"), _records(right, "right")
        comparison = Comparison(*self._sides)
        given = self._given(labelled or {})
        wanted = pl.DataFrame([self._rows(*asked)] if asked else [], _PAIRS, orient="row")
        pairs = pl.concat([comparison.candidates(), given.drop("label"), wanted]).unique()

        rows, labels = _columns(pairs, given)
        odds = deciding.self_taught(*rows, comparison.by_text(*rows))
        odds = np.where(np.isnan(labels), odds, (labels - 0.5) * 2 * _CERTAIN)
        chosen = deciding.mutual_best(*rows, odds) & (odds > _SURE)
        sure = rows[0][chosen], rows[1][chosen]
        matched = incidence(pl.Series(sure[0]), pl.Series(sure[1]), (len(self._sides[0]), len(self._sides[1])))

        rows, labels = _columns(pl.concat([pairs, comparison.neighbouring(matched)]).unique(), given)
        evidence = (
            comparison.by_text(*rows) | comparison.by_values(*rows, sure) | comparison.by_neighbours(*rows, matched)
        )
        odds = deciding.forest(*rows, evidence, labels) if labelled else deciding.self_taught(*rows, evidence)
        self._odds = np.where(np.isnan(labels), odds.clip(max=_CERTAIN / 2), (labels - 0.5) * 2 * _CERTAIN)
        self._pairs, self._evidence, self._trained = rows, evidence, bool(labelled)

    def matches(self, threshold: float = THRESHOLD) -> Matches:
        """The pairs taken, best first, without those that are one IRI anyway."""
        taken = np.flatnonzero(self._taken(threshold))
        found = self._described(taken[np.argsort(-self._odds[taken], kind="stable")], same=True)
        sizes = len(self._sides[0]), len(self._sides[1])
        return Matches([one for one in found if one.left != one.right], sizes, len(self._odds), self._trained)

    def pair(self, left: Term, right: Term, threshold: float = THRESHOLD) -> Match:
        """The verdict on the pair that was asked about. A rival can make it no match, whatever its score."""
        rows = self._rows(left, right)
        at = np.flatnonzero((self._pairs[0] == rows[0]) & (self._pairs[1] == rows[1]))
        return self._described(at, same=bool(self._taken(threshold)[at[0]]))[0]

    def _taken(self, threshold: float) -> np.ndarray:
        if not 0 < threshold < 1:
            raise InputError(f"the threshold must be between 0 and 1, not {threshold}")
        return deciding.assigned(*self._pairs, self._odds, float(logit(threshold)))

    def _described(self, at: Rows, *, same: bool) -> list[Match]:
        left, right = (rows[at] for rows in self._pairs)
        mine, theirs = self._sides
        evidence = pl.DataFrame({name: values[at].astype(float).round(2) for name, values in self._evidence.items()})
        columns = mine.iris.gather(left), theirs.iris.gather(right), mine.labels(left), theirs.labels(right)
        scores, things = expit(self._odds[at]).round(4).tolist(), (mine.sorts[left] == THING).tolist()
        return [
            Match(a[1:-1], b[1:-1], score, same, label, other, thing, {k: v for k, v in shown.items() if v})
            for a, b, label, other, score, thing, shown in zip(
                *columns, scores, things, evidence.iter_rows(named=True), strict=True
            )
        ]

    def _rows(self, left: Term, right: Term) -> tuple[int, int]:
        found = self._sides[0].iris.index_of(left), self._sides[1].iris.index_of(right)
        if found[0] is None or found[1] is None:
            side, term = ("left", left) if found[0] is None else ("right", right)
            raise NotFoundError(f"the {side} graph says nothing about {term}")
        return found[0], found[1]

    def _given(self, labelled: Mapping[tuple[Term, Term], bool]) -> pl.DataFrame:
        """The pairs whose answer is known: those labelled, in either order, and those that are one IRI."""
        mine, theirs = (
            pl.DataFrame({end: side.iris}).with_row_index(name)
            for side, end, name in zip(self._sides, "ab", _PAIRS, strict=True)
        )
        schema = {"a": pl.String, "b": pl.String, "label": pl.Float64}
        told = pl.DataFrame([(*pair, float(same)) for pair, same in labelled.items()], schema, orient="row")
        told = pl.concat([told, told.select(a="b", b="a", label="label")]).join(mine, on="a").join(theirs, on="b")
        if labelled and told.is_empty():
            raise InputError(
                f"no labelled pair is in the two graphs; the first is {' and '.join(next(iter(labelled)))}"
            )
        identical = mine.join(theirs, left_on="a", right_on="b").select(*_PAIRS, label=pl.lit(1.0))
        return (
            pl.concat([identical, told.select(identical.columns)])
            .cast(pl.Schema(_PAIRS))
            .unique(list(_PAIRS), keep="first")
        )


def _records(snapshot: Snapshot, side: str) -> Records:
    if not len(found := records(snapshot)):
        raise InputError(f"the {side} graph describes no resource that has an IRI")
    return found


def _columns(pairs: pl.DataFrame, given: pl.DataFrame) -> tuple[tuple[Rows, Rows], np.ndarray]:
    pairs = pairs.join(given, on=list(_PAIRS), how="left").sort(*_PAIRS)
    return (pairs["left"].to_numpy(), pairs["right"].to_numpy()), pairs["label"].to_numpy()
