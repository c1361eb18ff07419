"""Where terms, and stretches of their words, are names of classes."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kg.authoring.library.contents import TERM
from kg.authoring.library.keys import name_key, spelling
from kg.authoring.library.shelf import Shelf
from kg.authoring.reuse.lexicon import is_ordinary
from kg.errors import InputError, TooLargeError
from kg.explore.names import Kind
from kg.explore.postings import SMALL_WORDS

MAX_WORDS = 30
LOOK_ALIKE = "look-alike"
"""A match that is offered but never taken, such as that of the word "mass" with the abbreviation MASS."""

_CLOSENESS = (Kind.LABEL.value, Kind.SYNONYM.value, Kind.RELATED.value, LOOK_ALIKE)
_LABEL_POINTS, _SYNONYM_POINTS, _PHRASE_POINTS = 10, 5, 6


def term_table(terms: Sequence[str]) -> pl.DataFrame:
    """`term` (a number), `written`, `words` and `key`. Spellings of one term, such as its plural, count once."""
    table = pl.DataFrame({"written": list(terms)}, schema={"written": pl.String})
    table = table.with_columns(words=spelling(pl.col("written"))).with_columns(key=name_key(pl.col("words")))
    table = table.filter(pl.col("key") != "").unique("key", keep="first", maintain_order=True)
    table = table.with_columns(pl.col("words").str.split(" ")).with_row_index("term")
    if table.is_empty():
        raise InputError("none of the terms holds a word")
    if (long := table.filter(pl.col("words").list.len() > MAX_WORDS)).height:
        raise TooLargeError(
            f"{long['written'][0][:60]!r}… has more than the limit of {MAX_WORDS} words; "
            "`kg onto terms` finds the terms of running text"
        )
    return table


def spans(terms: pl.DataFrame) -> pl.DataFrame:
    """Each term and each meaningful stretch of its words: `term`, `first`, `last`, `whole`, `said`, `key`."""
    size, first, last = pl.col("words").list.len(), pl.col("first"), pl.col("last")
    found = terms.with_columns(first=pl.int_ranges(0, size)).explode("first")
    found = found.with_columns(last=pl.int_ranges(first + 1, size + 1)).explode("last")
    words = pl.col("words").list.slice(first, last - first)
    said = pl.col("said")
    return (
        found.select("term", "written", "first", "last", whole=last - first == size, said=words.list.join(" "))
        .filter(pl.col("whole") | ~(said.is_in(list(SMALL_WORDS)) | said.str.contains(r"^(\w|[\d ]+)$")))
        .with_columns(key=name_key(said))
    )


def find_matches(shelf: Shelf, terms: pl.DataFrame) -> pl.DataFrame:
    """The closest name of each live class for each of the `spans`.

    Beside the span's columns: g, s, `kind`, `closeness` (0 is closest), `inflected`, and the recommender's `score`.
    """
    classes = shelf.classes.filter(~pl.col("s").is_in(shelf.retired.implode()))
    found = spans(terms).join(shelf.keys, on="key").join(classes, on=TERM, how="semi")
    text, length = pl.col("text"), pl.col("last") - pl.col("first")
    abbreviated = text.str.contains(r"^\p{Lu}{2,5}$") & (pl.col("kind") != Kind.LABEL.value)
    doubtful = abbreviated & ~pl.col("written").str.contains(text, literal=True)
    ordinary = [word for word in found.filter(doubtful)["said"].unique() if is_ordinary(word)]
    kind = pl.when(doubtful & pl.col("said").is_in(ordinary)).then(pl.lit(LOOK_ALIKE)).otherwise("kind")
    # A related synonym that is no part of the label, as "posterior" for "anal region", is too far off to stand for a
    # part or an abbreviation.
    labels = shelf.keys.filter(pl.col("kind") == Kind.LABEL.value).join(found, on=TERM, how="semi")
    found = found.join(labels.group_by(TERM).agg(labels=pl.col("key").str.join(" | ")), on=TERM, how="left")
    in_label = pl.format(" {} ", "labels").str.contains(pl.format(" {} ", "key"), literal=True).fill_null(False)
    far = (pl.col("kind") == Kind.RELATED.value) & ~in_label & (~pl.col("whole") | (text.str.len_chars() <= 2))
    kind = pl.when(far).then(pl.lit(LOOK_ALIKE)).otherwise(kind)
    points = pl.when(pl.col("kind") == Kind.LABEL.value).then(_LABEL_POINTS).otherwise(_SYNONYM_POINTS)
    return (
        found.with_columns(kind=kind, inflected=pl.col("said") != pl.col("spelling"))
        .with_columns(
            closeness=pl.col("kind").cast(pl.Enum(_CLOSENESS)).to_physical(),
            score=pl.when(length > 1).then((points + _PHRASE_POINTS) * length).otherwise(points),
        )
        .sort("term", "first", "last", "closeness", "inflected", "g", "s")
        .unique(["term", "first", "last", *TERM], keep="first", maintain_order=True)
        .select("term", "first", "last", "whole", "said", *TERM, "kind", "closeness", "inflected", "score")
    )


def best_spans(matches: pl.DataFrame, *by: str, value: str = "score") -> pl.DataFrame:
    """In each group, the rows that do not overlap and have the greatest sum. Of equals, an earlier row wins.

    This is weighted interval scheduling, run for all groups at once.
    """
    matches = matches.sort(value, descending=True, maintain_order=True)
    matches = matches.unique([*by, "first", "last"], keep="first", maintain_order=True)
    if matches.is_empty():
        return matches
    group = matches.select(pl.struct(by).rank("dense")).to_series().to_numpy().astype(np.int64) - 1
    first, last, worth = (matches[name].to_numpy() for name in ("first", "last", value))
    shape = int(group.max()) + 1, int(last.max()) + 1
    best, choice = np.zeros(shape), np.full(shape, -1)
    for end in range(1, shape[1]):
        best[:, end] = best[:, end - 1]
        ending = np.flatnonzero(last == end)
        for start in np.unique(first[ending]):
            rows = ending[first[ending] == start]
            rows = rows[best[group[rows], start] + worth[rows] > best[group[rows], end]]
            best[group[rows], end] = best[group[rows], start] + worth[rows]
            choice[group[rows], end] = rows
    taken, reach = np.zeros(matches.height, dtype=bool), np.full(shape[0], shape[1] - 1)
    for end in range(shape[1] - 1, 0, -1):
        rows = choice[(reach >= end) & (choice[:, end] >= 0), end]
        taken[rows] = True
        reach[group[rows]] = first[rows]
    return matches.filter(taken)
