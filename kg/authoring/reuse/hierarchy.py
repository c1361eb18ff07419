"""The ancestors of reused classes, merged from several sources into one hierarchy."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from kg.authoring.library.contents import TERM
from kg.authoring.library.shelf import Shelf
from kg.explore.names import Kind
from kg.store.terms import RDFS, SKOS


@dataclass
class Hierarchy:
    """Terms by id: the source that each is taken from, its parents, and the ancestors that others stand in for."""

    homes: dict[int, int] = field(default_factory=dict)
    parents: dict[int, set[int]] = field(default_factory=dict)
    merged: dict[int, int] = field(default_factory=dict)

    def ancestors(self, term: int) -> set[int]:
        found: set[int] = set()
        waiting = [term]
        while waiting:
            fresh = self.parents[waiting.pop()] - found
            found |= fresh
            waiting += fresh
        return found

    def between(self, kept: set[int]) -> Hierarchy:
        """Only these terms, each under its nearest ancestors among them."""
        above = {term: self.ancestors(term) & kept - {term} for term in kept}
        parents = {
            term: {one for one in ours if not any(one in above[other] and other not in above[one] for other in ours)}
            for term, ours in above.items()
        }
        return Hierarchy({term: self.homes[term] for term in kept}, parents)


def homes_of(shelf: Shelf, sources: Sequence[int]) -> pl.DataFrame:
    """g, s, `rank`: each term's first source, passing over those that declare it without a label."""
    ranks = pl.DataFrame({"g": pl.Series(sources, dtype=pl.UInt32)}).with_row_index("rank")
    live = shelf.live.filter(~pl.col("s").is_in(shelf.retired.implode())).join(ranks, on="g")
    found = live.join(shelf.labels, on=TERM, how="left").sort(pl.col("label").is_null(), "rank")
    return found.unique("s", keep="first").select(*TERM, "rank")


def climb(shelf: Shelf, seeds: Iterable[int], sources: Sequence[int], *, merge: bool) -> Hierarchy:
    """The seeds and all above them.

    With `merge`, the climb through a later source ends at the first ancestor that an earlier source also has, under
    the same IRI, by a cross-reference or by a label of its own, and goes on from there.
    """
    homes = homes_of(shelf, sources)
    # A subset names parents that it does not hold, and that another source may.
    stated = shelf.stated(RDFS.subClassOf, RDFS.subPropertyOf).select(*TERM, "o")
    edges = pl.concat([shelf.parents, stated]).join(homes, on=TERM, how="semi")
    edges = edges.filter(pl.col("o").is_in(homes["s"].implode()))
    above: dict[int, list[int]] = defaultdict(list, edges.group_by("s").agg("o").rows())
    home = dict(homes.select("s", "g").rows())
    counterparts = _counterparts(shelf, homes) if merge else {}
    found, waiting = Hierarchy(), list(seeds)
    while waiting:
        if (term := waiting.pop()) in found.homes:
            continue
        found.homes[term], found.parents[term] = home[term], set()
        for parent in above[term]:
            standing = parent
            while standing in counterparts:
                standing = counterparts[standing]
            if standing != parent:
                found.merged[parent] = standing
            found.parents[term].add(standing)
        found.parents[term].discard(term)
        waiting += found.parents[term]
    return found


def _counterparts(shelf: Shelf, homes: pl.DataFrame) -> dict[int, int]:
    """For a class of a later source, the one class of the earliest source that is the same concept."""
    homes = homes.join(shelf.classes, on=TERM, how="semi")
    stated = shelf.references.filter(~shelf.among("p", (SKOS.broadMatch, SKOS.narrowMatch, SKOS.relatedMatch)))
    stated = stated.select("s", other=shelf.snapshot.terms.ids(stated["target"])).drop_nulls()
    labels = shelf.keys.filter(pl.col("kind") == Kind.LABEL.value).join(homes, on=TERM, how="semi").select("s", "key")
    pairs = pl.concat(
        [
            stated.with_columns(evidence=0),
            stated.select(s="other", other="s").with_columns(evidence=0),
            labels.join(labels.rename({"s": "other"}), on="key").select("s", "other", evidence=1),
        ]
    )
    pairs = pairs.join(homes, on="s").join(homes.select(other="s", earlier="rank"), on="other")
    preference = pl.col("earlier") * 2 + pl.col("evidence")
    pairs = pairs.filter(pl.col("earlier") < pl.col("rank")).filter(preference == preference.min().over("s"))
    return dict(pairs.filter(pl.col("other").n_unique().over("s") == 1).select("s", "other").rows())
