"""Which ontologies, and which sets of them, suit a list of terms. The scores follow BioPortal's Recommender 2.0."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from kg.authoring.library.contents import TERM
from kg.authoring.library.quality import Weighting, assess
from kg.authoring.library.shelf import Shelf
from kg.authoring.reuse.matches import LOOK_ALIKE, best_spans
from kg.errors import InputError
from kg.explore.names import Kind
from kg.store.terms import RDF

CRITERIA = ("coverage", "acceptance", "detail", "specialisation")
MAX_SET_SIZE = 8
_ENOUGH_SYNONYMS, _ENOUGH_PROPERTIES = 3, 17
_SET_MEMBERS, _SETS_KEPT = 25, 10
_ROWS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Criteria(Weighting):
    coverage: float = 0.55
    acceptance: float = 0.15
    detail: float = 0.15
    specialisation: float = 0.15


@dataclass(frozen=True)
class Recommendation:
    """One ontology, or a set. Scores run from 0 to 1.

    `terms` counts the terms that it names whole, and `wins` those for which it scores best of all single ontologies.
    """

    ontologies: tuple[str, ...]
    names: tuple[str, ...]
    score: float
    coverage: float
    acceptance: float
    detail: float
    specialisation: float
    terms: int
    wins: int

    @property
    def name(self) -> str:
        return " + ".join(self.names)

    def to_json(self) -> dict[str, Any]:
        return {"ontology": self.ontologies[0] if len(self.names) == 1 else None, "name": self.name, **vars(self)}


class Recommender:
    """`stated` gives the scores, other than coverage, of ontologies of which the shelf holds only the matches."""

    def __init__(
        self,
        shelf: Shelf,
        matches: pl.DataFrame,
        criteria: Criteria | None = None,
        stated: Mapping[int, Mapping[str, float]] | None = None,
    ) -> None:
        self._shelf, self._stated = shelf, stated or {}
        shares = (criteria or Criteria()).shares(*CRITERIA)
        self._total = pl.sum_horizontal(pl.col(name) * share for name, share in zip(CRITERIA, shares, strict=True))
        self._matches = self._described(matches.filter(pl.col("kind") != LOOK_ALIKE))
        self._chosen = best_spans(self._matches, "g", "term")
        self._possible = best_spans(self._matches, "term").group_by("term").agg(possible=pl.col("score").sum())
        each = self._scores("term").sort("score", "acceptance", "name", descending=[True, True, False])
        self._wins = dict(each.unique("term", keep="first")["g"].value_counts().rows())
        self._singles = self._scores().sort("score", "name", descending=[True, False])

    def ranking(self) -> list[int]:
        """The ontologies in the order in which to reuse them: by the terms that each wins, then by score."""
        return sorted(self._singles["g"], key=lambda id: -self._wins.get(id, 0))

    def ontologies(self) -> list[Recommendation]:
        """Every ontology that matches anything, by score."""
        return [self._recommendation([row["g"]], row) for row in self._singles.rows(named=True)]

    def sets(self, size: int) -> list[Recommendation]:
        """The best sets of two to `size` ontologies in which each member adds coverage, by a beam search."""
        if not 2 <= size <= MAX_SET_SIZE:
            raise InputError(f"a set has from 2 to {MAX_SET_SIZE} ontologies, not {size}")
        members = self._singles["g"].head(_SET_MEMBERS).to_list()
        beam: list[tuple[int, ...]] = [(id,) for id in members[:_SETS_KEPT]]
        found: list[Recommendation] = []
        for _ in range(size - 1):
            grown = (sorted({*one, id}, key=members.index) for one in beam for id in members if id not in one)
            candidates = list(dict.fromkeys(map(tuple, grown)))
            rows = self._set_scores(candidates).head(_SETS_KEPT).rows(named=True) if candidates else []
            beam = [candidates[row["set"]] for row in rows]
            found += [self._recommendation(one, row) for one, row in zip(beam, rows, strict=True)]
        return sorted(found, key=lambda one: (-one.score, len(one.names), one.names))

    def _described(self, matches: pl.DataFrame) -> pl.DataFrame:
        """The matches, each with its class's `detail` and `depth`."""
        shelf, classes = self._shelf, matches.select(TERM).unique()
        naming = pl.concat([shelf.names.select(*TERM, "p"), shelf.definitions.select(*TERM, "p")])
        other = shelf.quads.join(classes, on=TERM, how="semi").filter(~shelf.among("p", [RDF.type]))
        for name, rows, enough in (
            ("definitions", shelf.definitions, 1),
            ("synonyms", shelf.names.filter(pl.col("kind") != Kind.LABEL.value), _ENOUGH_SYNONYMS),
            ("properties", other.join(naming, on=[*TERM, "p"], how="anti"), _ENOUGH_PROPERTIES),
        ):
            counts = rows.group_by(TERM).agg((pl.len() / enough).clip(upper_bound=1).alias(name))
            classes = classes.join(counts, on=TERM, how="left")
        classes = classes.select(*TERM, detail=pl.sum_horizontal("definitions", "synonyms", "properties") / 3)
        described = matches.join(classes.join(shelf.depths, on=TERM), on=TERM)
        return described.sort("detail", "g", "s", descending=[True, False, False])

    def _scores(self, *by: str) -> pl.DataFrame:
        """The scores of each ontology, for all the terms or `by` term."""
        shelf, keys = self._shelf, ["g", *by]
        facts = pl.DataFrame(
            [(id, one.name, one.social / 100) for id, one in assess(shelf).items()],
            schema={"g": pl.UInt32, "name": pl.String, "acceptance": pl.Float64},
            orient="row",
        ).join(shelf.classes.group_by("g").agg(size=pl.len()), on="g")
        depth = self._matches.group_by(keys).agg(special=(pl.col("score") + 2 * pl.col("depth")).sum())
        found = self._chosen.group_by(keys).agg(pl.col("detail").mean(), covered=pl.col("score").sum())
        whole = self._matches.filter("whole").group_by(keys).agg(terms=pl.col("term").n_unique())
        found = found.join(whole, on=keys, how="left").join(depth, on=keys).join(facts, on="g")
        possible = pl.col("possible") if by else pl.lit(self._possible["possible"].sum())
        # An ontology of under ten classes would be rewarded without bound for being small.
        special = pl.col("special") / pl.col("size").clip(lower_bound=10).log10()
        best = special.filter(~pl.col("g").is_in(list(self._stated))).max()
        found = (found.join(self._possible, on="term") if by else found).with_columns(
            pl.col("terms").fill_null(0),
            coverage=pl.col("covered") / possible,
            specialisation=special / (best.over(by) if by else best),
        )
        for name in CRITERIA[1:] if self._stated else ():
            given = {id: scores[name] for id, scores in self._stated.items()}
            found = found.with_columns(pl.col("g").replace_strict(given, default=pl.col(name)).alias(name))
        return found.with_columns(score=self._total.round(6))

    def _set_scores(self, candidates: list[tuple[int, ...]]) -> pl.DataFrame:
        """The sets in which every member is used, best first. A few at a time, so that memory stays bounded."""
        rows = [(number, id, rank) for number, one in enumerate(candidates) for rank, id in enumerate(one)]
        members = pl.DataFrame(rows, schema={"set": pl.UInt32, "g": pl.UInt32, "rank": pl.UInt32}, orient="row")
        spans = self._matches.group_by("g", "term", "first", "last", "whole").agg(pl.col("score").max())
        step = max(_ROWS_AT_ONCE // max(spans.height, 1), 1) * len(candidates[0])
        found = pl.concat(self._scored(some.join(spans, on="g").sort("rank")) for some in members.iter_slices(step))
        return found.filter(pl.col("used") == len(candidates[0])).sort("score", "set", descending=[True, False])

    def _scored(self, offered: pl.DataFrame) -> pl.DataFrame:
        """A member's other scores count in proportion to the coverage that it brings."""
        chosen = best_spans(offered, "set", "term").join(self._singles.select("g", *CRITERIA[1:]), on="g")
        whole = offered.filter("whole").group_by("set").agg(terms=pl.col("term").n_unique())
        worth = pl.col("score")
        found = chosen.group_by("set").agg(
            *(((pl.col(name) * worth).sum() / worth.sum()).alias(name) for name in CRITERIA[1:]),
            coverage=worth.sum() / self._possible["possible"].sum(),
            used=pl.col("g").n_unique(),
        )
        return found.join(whole, on="set", how="left").fill_null(0).with_columns(score=self._total.round(6))

    def _recommendation(self, ids: Sequence[int], row: Mapping[str, Any]) -> Recommendation:
        records = [self._shelf.holdings[id] for id in ids]
        return Recommendation(
            tuple(one.iri for one in records),
            tuple(one.name for one in records),
            **{name: round(row[name], 4) for name in ("score", *CRITERIA)},
            terms=row["terms"],
            wins=sum(self._wins.get(id, 0) for id in ids),
        )
