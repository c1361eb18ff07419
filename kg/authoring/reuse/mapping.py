"""Terms to concepts, through the sources in rank order (Zulkarnain, Meziane and Crofts, NLDB 2016)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from kg.authoring.library.contents import TERM
from kg.authoring.library.shelf import Shelf
from kg.authoring.reuse.matches import LOOK_ALIKE, best_spans
from kg.explore.names import Kind
from kg.store import columns

_MOST_CANDIDATES = 8
_WORD_WORTH = 1000.0


@dataclass(frozen=True)
class Concept:
    """A class that a term, or the `words` of it, may mean. `match` is the kind of name that they met."""

    iri: str
    label: str
    source: str
    match: str
    words: str
    definition: str | None = None

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Decision:
    """An expert's word on a term.

    `choice` is one or more IRIs, `accept`, `new` or `skip`; `parent` is the class that a new one goes under.
    """

    term: str
    choice: str = ""
    parent: str = ""
    note: str = ""
    place: str = field(default="", compare=False)
    """The file and row that it came from, for messages."""

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "place"}


@dataclass(frozen=True)
class Mapped:
    """A term with the `concepts` that are reused for it, and the `candidates` that an expert might prefer.

    `match` is label, synonym, partial or none, or after a decision chosen, new or skipped. `status` says why it needs
    review (ambiguous, loose, partial, unmatched) or that it does not (matched, decided).
    """

    term: str
    match: str
    status: str
    concepts: tuple[Concept, ...] = ()
    candidates: tuple[Concept, ...] = ()
    decision: Decision | None = None

    def to_json(self) -> dict[str, Any]:
        lists = {name: [one.to_json() for one in getattr(self, name)] for name in ("concepts", "candidates")}
        return {**vars(self), **lists, "decision": self.decision and self.decision.to_json()}


def map_terms(shelf: Shelf, terms: pl.DataFrame, matches: pl.DataFrame, sources: Sequence[int]) -> list[Mapped]:
    """The first source that has a term as a label or an exact synonym gives its concept.

    Failing that come the looser synonyms, and then two or more concepts for parts of the term.
    """
    ranked = _ranked(shelf, matches, sources)
    whole = ranked.filter("whole").rows_by_key("term", named=True)
    pieces = _pieces(ranked, "term").sort("first").rows_by_key("term", named=True)
    alike = _alike(shelf, ranked)
    found = []
    for number, written in terms.select("term", "written").rows():
        options = list({row["iri"]: row for row in reversed(whole.get(number, []))}.values())
        options.sort(key=lambda row: row["order"])
        parts = tuple(map(_concept, pieces.get(number, [])))
        offered = tuple(map(_concept, options[:_MOST_CANDIDATES]))
        if options and (best := options[0])["kind"] != LOOK_ALIKE:
            match = "label" if best["kind"] == Kind.LABEL else "synonym"
            status = "loose" if best["kind"] == Kind.RELATED else "matched"
            if any(_rivals(best, other, alike) for other in options[1:]):
                status = "ambiguous"
            found.append(Mapped(written, match, status, offered[:1], offered))
        elif len(parts) > 1:
            found.append(Mapped(written, "partial", "partial", parts, offered))
        else:
            found.append(Mapped(written, "none", "unmatched", (), offered + parts))
    return found


def coverage_alone(matches: pl.DataFrame) -> dict[int, Counter[str]]:
    """For each ontology by itself, how many terms it matches by label, by synonym and in parts."""
    taken = matches.filter(pl.col("kind") != LOOK_ALIKE)
    by_label = (pl.col("kind") == Kind.LABEL.value).any()
    whole = taken.filter("whole").group_by("g", "term")
    named = whole.agg(match=pl.when(by_label).then(pl.lit("label")).otherwise(pl.lit("synonym")))
    parts = _pieces(taken.with_columns(order=0), "g", "term").group_by("g", "term").len().filter(pl.col("len") > 1)
    partial = parts.join(named, on=["g", "term"], how="anti").select("g", "term", match=pl.lit("partial"))
    return {id: Counter(kinds) for id, kinds in pl.concat([named, partial]).group_by("g").agg("match").rows()}


def _ranked(shelf: Shelf, matches: pl.DataFrame, sources: Sequence[int]) -> pl.DataFrame:
    """The sources' matches, with what a reader needs to tell them apart, and their `order` of preference."""
    rows = [(id, rank, shelf.holdings[id].name) for rank, id in enumerate(sources)]
    ranks = pl.DataFrame(rows, schema={"g": pl.UInt32, "rank": pl.UInt32, "source": pl.String}, orient="row")
    found = shelf.spelt(matches.join(ranks, on="g").rename({"term": "number"}), "s")
    found = found.rename({"term": "iri"}).rename({"number": "term"})
    defined = shelf.snapshot.decode(shelf.definitions.join(found, on=TERM, how="semi"), ["o"])
    defined = defined.group_by(TERM).agg(definition=columns.lexical(pl.col("o").min()))
    found = found.join(shelf.labels, on=TERM, how="left").join(defined, on=TERM, how="left")
    found = found.with_columns(label=pl.coalesce("label", columns.local_name(pl.col("iri"))))
    looseness = pl.col("closeness").clip(lower_bound=1)
    return found.sort(
        looseness, "rank", "closeness", "inflected", pl.col("definition").is_null(), "iri"
    ).with_row_index("order")


def _pieces(ranked: pl.DataFrame, *by: str) -> pl.DataFrame:
    """The parts that cover the most words in the fewest pieces, and two or more wherever two can be had."""
    parts = ranked.filter(~pl.col("whole"), pl.col("kind") != LOOK_ALIKE).sort("order")
    two_fit = pl.col("last").min().over(by) <= pl.col("first").max().over(by)
    has_partner = (pl.col("last").min().over(by) <= pl.col("first")) | (
        pl.col("first").max().over(by) >= pl.col("last")
    )
    parts = parts.filter(has_partner | ~two_fit).with_columns(
        worth=(pl.col("last") - pl.col("first")) * _WORD_WORTH - 1
    )
    return best_spans(parts, *by, value="worth")


def _alike(shelf: Shelf, ranked: pl.DataFrame) -> dict[str, set[str]]:
    """For each matched class, itself and what it cross-references."""
    references = shelf.references.filter(pl.col("s").is_in(ranked["s"].implode()))
    return {iri: {iri, *targets} for iri, targets in shelf.spelt(references, "s").group_by("term").agg("target").rows()}


def _rivals(best: dict[str, Any], other: dict[str, Any], alike: dict[str, set[str]]) -> bool:
    """Whether another class fits as well, and is not just another ontology's copy of the same concept."""
    if (other["closeness"], other["inflected"]) > (best["closeness"], best["inflected"]):
        return False
    ours, theirs = (alike.get(row["iri"], {row["iri"]}) for row in (best, other))
    return other["g"] == best["g"] or ours.isdisjoint(theirs)


def _concept(row: dict[str, Any]) -> Concept:
    return Concept(row["iri"][1:-1], row["label"], row["source"], row["kind"], row["said"], row["definition"])
