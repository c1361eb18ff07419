"""The label index: the table of names, searchable by word, stem, prefix and near spelling."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from kg.errors import TooLargeError
from kg.explore.arrays import Array, cheapest, locate, spans
from kg.explore.cache import Tables, patched, shared
from kg.explore.names import NAMING, Kind
from kg.explore.postings import SMALL_WORDS, build, patch
from kg.store.snapshot import Snapshot
from kg.text.folding import fold, stem, words_column
from kg.text.tokens import words

K1, B = 1.2, 0.75
"""BM25's saturation and length normalisation."""
MOST_WORDS = 32

KIND_WEIGHTS = {
    Kind.LABEL: 1.0,
    Kind.SYNONYM: 0.85,
    Kind.LOCAL: 0.9,
    Kind.RELATED: 0.6,
    Kind.CODE: 0.55,
    Kind.TEXT: 0.4,
    Kind.VALUE: 0.5,
}
_WEIGHTS = np.array([KIND_WEIGHTS[kind] for kind in Kind])
STEM, PREFIX, TYPO = 0.9, 0.45, 0.6  # the quality of each inexact match; an exact one has 1
_MOST_LONGER_WORDS = 30
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u3040-\u9fff]"
)  # Thai, Lao, Japanese and Chinese: a word may be anywhere in a run
_COMPLETION_POOL = 400


@dataclass(frozen=True)
class Hits:
    """The rows of the name table that match one word, in order, with the quality and count of each match."""

    rows: Array
    quality: Array
    counts: Array


class LabelIndex:
    """`names` is the name table, best known first, with each text's `length` in words and its resource's `mentions`."""

    def __init__(self, tables: Tables) -> None:
        self.names = tables["names"]
        self.words = tables["words"]["word"]
        self._stems = tables["stems"]["stem"], tables["stems"]["word"].to_numpy()
        self._stem_languages = tables["languages"]["language"].to_list()
        self._starts = tables["starts"]["start"].to_numpy()
        self._rows = tables["postings"]["row"].to_numpy()
        self._counts = tables["postings"]["count"].to_numpy()
        self.resources = self.names["resource"].to_numpy()
        self.kinds = self.names["kind"].to_physical().to_numpy()
        self.mentions = self.names["mentions"].to_numpy()
        self.predicates = self.names["predicate"].fill_null(0).to_numpy()
        self.lengths = self.names["length"].to_numpy()

    def weights(self, rows: Array) -> Array:
        """How much each row's kind counts, a label being 1."""
        weights: Array = _WEIGHTS[self.kinds[rows]]
        return weights

    def variants(self, word: str, *, exact: bool = False) -> dict[int, float]:
        """The indexed words that a folded word may mean, by position in `words`, each with its quality."""
        first, last = self._starting(word)
        same = {first: 1.0} if first < last and self.words[first] == word else {}
        if exact or word.isdigit():
            return same
        inflected = dict.fromkeys(self._inflections(word), STEM)
        if _UNSPACED.match(word):
            within = self.words.str.contains(word, literal=True).arg_true().to_numpy()
        else:
            within = np.arange(first, last if len(word) >= (4 if same or inflected else 3) else first)
        frequent = np.argsort(self._starts[within] - self._starts[within + 1], kind="stable")[:_MOST_LONGER_WORDS]
        longer = dict.fromkeys(within[frequent].tolist(), PREFIX)
        if same or inflected:
            return longer | inflected | same
        edits = 0 if len(word) < 4 or not word.isalpha() else 1 if len(word) < 8 else 2
        return longer | {at: TYPO**distance for at, distance in self._near(word, edits)}

    def hits(self, variants: dict[int, float]) -> Hits:
        """The names that hold any of a word's `variants`."""
        positions, owners = spans(self._starts, np.array(list(variants), dtype=np.int64))
        quality = np.array(list(variants.values()))[owners]
        if len(variants) > 1:
            best = cheapest(self._rows[positions], -quality)
            positions, quality = positions[best], quality[best]
        return Hits(self._rows[positions], quality, self._counts[positions])

    def search(
        self,
        text: str,
        *,
        limit: int | None = 10,
        kinds: Collection[Kind] = tuple(Kind),
        language: str | None = None,
        every_word: bool = False,
    ) -> pl.DataFrame:
        """Resources by BM25, best first: each one's best row of `names`, with its `score`."""
        asked = query_words(text)
        required = [word for word in asked if word not in SMALL_WORDS] or asked
        parts = [pl.DataFrame(schema={"row": pl.UInt32, "score": pl.Float64, "required": pl.Boolean})]
        for word in asked:
            hits = self.hits(self.variants(word, exact=word not in required))
            rarity = np.log(1 + (len(self.lengths) - len(hits.rows) + 0.5) / (len(hits.rows) + 0.5))
            score = rarity * hits.quality * saturation(hits.counts, self.lengths[hits.rows] / self._mean_length)
            parts.append(pl.DataFrame({"row": hits.rows, "score": score}).with_columns(required=word in required))
        scored = (
            pl.concat(parts).group_by("row").sum().filter(pl.col("required") >= (len(required) if every_word else 1))
        )
        scored = scored.filter(self.admits(scored["row"].to_numpy(), kinds, language)).sort("row")
        rows = scored["row"].to_numpy()
        return self._best(rows, scored["score"].to_numpy() * self.weights(rows), limit)

    def complete(self, text: str, *, limit: int = 10, language: str | None = None) -> pl.DataFrame:
        """Resources whose names have words starting with each word typed so far, as `search` gives them."""
        typed = query_words(text)
        ranges = sorted(
            (self._starts[list(self._starting(word))] for word in typed), key=lambda ends: ends[1] - ends[0]
        )
        rows = self._rows[slice(*ranges[0])] if ranges else self._rows[:0]
        rows = rows[rows < self._naming_rows] if (rows < self._naming_rows).any() else rows
        for first, last in ranges[1:]:
            marked = np.zeros(len(self.lengths), dtype=bool)
            marked[self._rows[first:last]] = True
            rows = rows[marked[rows]]
        if language:
            rows = rows[self.admits(rows, tuple(Kind), language)]
        pool = _COMPLETION_POOL + 4 * limit
        if len(rows) > pool:
            whole = self.hits(self.variants(typed[-1], exact=True)).rows
            rows = np.concatenate([np.partition(rows, pool)[:pool], rows[locate(whole, rows)[1]][:pool]])
        rows = np.unique(rows)
        if not len(rows):
            return self.search(text, limit=limit, kinds=NAMING, language=language, every_word=True)
        found, start = self.names[rows], " ".join(words(text))
        plain = found.select(words_column(pl.col("text")).list.join(" ")).to_series()
        fit = 1 + plain.str.starts_with(start).to_numpy() * 0.5 + (plain == start).to_numpy() * 2.0
        renown = np.log(2 + self.mentions[rows])
        return self._best(rows, fit * renown * self.weights(rows) / np.sqrt(self.lengths[rows] + 1), limit)

    def suggestions(self, word: str, limit: int = 3) -> list[str]:
        """Indexed words spelled nearly like one that matches nothing, the nearest and commonest first."""
        near = self._near(fold(word), min(3, (len(word) + 1) // 3 + (len(word) > 3)))
        near.sort(key=lambda pair: (pair[1], self._starts[pair[0]] - self._starts[pair[0] + 1]))
        return [self.words[at] for at, _ in near[:limit]]

    def admits(self, rows: Array, kinds: Collection[Kind], language: str | None) -> Array:
        """Which rows are of these kinds, and untagged or in a variety of `language`."""
        admitted: Array = np.array([kind in kinds for kind in Kind])[self.kinds[rows]]
        if language:
            primary = self.names["language"].gather(rows).str.extract("^([a-z]+)")
            admitted &= (primary == language.lower().partition("-")[0]).fill_null(True).to_numpy()
        return admitted

    def _best(self, rows: Array, scores: Array, limit: int | None) -> pl.DataFrame:
        best = np.sort(cheapest(self.resources[rows], -scores))
        best = best[np.argsort(-scores[best], kind="stable")[:limit]]
        found: pl.DataFrame = self.names[rows[best]]
        return found.with_columns(score=pl.Series(scores[best], dtype=pl.Float64))

    def _starting(self, prefix: str) -> tuple[int, int]:
        first = bisect_left(self.words, prefix)
        return first, bisect_left(self.words, prefix + "\U0010ffff", first)

    def _inflections(self, word: str) -> Iterator[int]:
        stems, words = self._stems
        for language in self._stem_languages:
            key = f"{language} {stem(word, language)}"
            first = bisect_left(stems, key)
            yield from words[first : bisect_right(stems, key, first)].tolist()

    def _near(self, word: str, edits: int) -> list[tuple[int, int]]:
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        if not edits:
            return []
        alike = self._spellings.filter(pl.col("size").is_between(len(word) - edits, len(word) + edits))
        near = process.extract(word, alike["word"].to_list(), scorer=OSA.distance, score_cutoff=edits, limit=20)
        return [(alike["at"][at], int(distance)) for _, distance, at in near]

    @cached_property
    def _spellings(self) -> pl.DataFrame:
        spelled = self.words.to_frame().with_row_index("at").filter(~pl.col("word").str.contains(r"\d"))
        return spelled.with_columns(size=pl.col("word").str.len_chars())

    @cached_property
    def _mean_length(self) -> float:
        return float(self.lengths.mean()) if len(self.lengths) else 1.0

    @cached_property
    def _naming_rows(self) -> int:
        return int(np.count_nonzero(self.kinds < len(NAMING)))


def saturation(counts: Array | float, relative_length: Array) -> Array:
    """BM25's weight for a word that occurs `counts` times in a text so many times the usual length."""
    return counts * (K1 + 1.0) / (counts + K1 * (1 - B + B * relative_length))


def query_words(text: str) -> list[str]:
    """The distinct folded words of a query."""
    found = list(dict.fromkeys(words(text)))
    if len(found) > MOST_WORDS or any(len(word) > 200 for word in found):
        raise TooLargeError(f"a search takes at most {MOST_WORDS} words of up to 200 letters each")
    return found


def label_index(snapshot: Snapshot, cache_dir: Path | None = None) -> LabelIndex:
    """The index of a snapshot: built once, and kept under `cache_dir` for other processes."""
    return shared(snapshot, "label index", lambda: LabelIndex(patched(snapshot, cache_dir, "index", build, patch)))
