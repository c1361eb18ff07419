"""The tables of the label index: building them, and patching them after small writes."""

from contextlib import suppress

import numpy as np
import polars as pl

from kg.explore.arrays import Array, offsets, spans
from kg.explore.cache import Tables, touched
from kg.explore.names import NAMING, name_table, renamed
from kg.store.snapshot import Snapshot
from kg.text.folding import stem_column, words_column
from kg.text.tokens import word_set

SMALL_WORDS = word_set(
    "a an and are as at by for from has in is of on or the to was with "
    "con de del el en la las los por y das der die und von des du et le les"
)
"""Words that rank a match but are never required, unless a query has no others."""


def build(snapshot: Snapshot) -> Tables:
    """The ranked `names`, their sorted `words`, the rows that hold each word, and the words' `stems`."""
    names, words, postings = _indexed(snapshot, name_table(snapshot))
    starts = offsets(postings["at"].to_numpy(), len(words))
    return _tables(names, words, starts, postings, _stems(names, words, postings))


def patch(old: Tables, before: Snapshot, after: Snapshot) -> Tables:
    """What `build` gives for `after`. Only the resources that the writes touched are read again."""
    resources = renamed(before, after, touched(after))
    if resources is None:
        return build(after)
    fresh, fresh_words, added = _indexed(after, name_table(after, resources))
    stays = ~old["names"]["resource"].is_in(resources.implode())
    names, rows, fresh_rows = _merged(old["names"], stays, fresh, "rank")

    old_rows, old_words = old["postings"]["row"].to_numpy(), old["words"]["word"]
    at = np.repeat(np.arange(len(old_words), dtype=np.uint32), np.diff(old["starts"]["start"].to_numpy()))
    held = stays.to_numpy()[old_rows]
    again = old_words.is_in(fresh_words.implode())
    in_use = pl.Series(np.bincount(at[held], minlength=len(old_words)) > 0) & ~again
    vocabulary, places, fresh_places = _merged(old["words"], in_use, fresh_words.to_frame(), "word")
    words = vocabulary["word"]
    places[again.to_numpy()] = words.search_sorted(old_words.filter(again)).to_numpy()

    # A word and a row are packed into one number, so that the new postings can be slipped in among the old.
    keys = places[at[held]].astype(np.int64) << 32 | rows[old_rows[held]]
    new = fresh_places[added["at"].to_numpy()].astype(np.int64) << 32 | fresh_rows[added["row"].to_numpy()]
    gaps = np.searchsorted(keys, new)
    keys = np.insert(keys, gaps, new)
    counts = np.insert(old["postings"]["count"].to_numpy()[held], gaps, added["count"].to_numpy())
    postings = pl.DataFrame({"at": (keys >> 32).astype(np.uint32), "row": keys.astype(np.uint32), "count": counts})
    starts = np.searchsorted(keys, np.arange(len(words) + 1) << 32)

    surviving = (in_use | again).to_numpy()
    lost = at[~held]
    stirred = np.union1d(places[lost[surviving[lost]]], fresh_places)
    stems = old["stems"].filter(surviving[old["stems"]["word"].to_numpy()])
    stems = stems.with_columns(word=places[stems["word"].to_numpy()]).filter(~pl.col("word").is_in(stirred))
    stems = pl.concat([stems, _stems(names, words, postings[spans(starts, stirred)[0]])])
    return _tables(names, words, starts, postings, stems)


def _merged(old: pl.DataFrame, stays: pl.Series, new: pl.DataFrame, key: str) -> tuple[pl.DataFrame, Array, Array]:
    """Two sorted tables with no key in common as one, and where each row of each has gone."""
    staying = stays.arg_true().to_numpy()
    gaps = old[key].filter(stays).search_sorted(new[key]).to_numpy().astype(np.int64)
    order = np.insert(staying, gaps, np.arange(new.height) + old.height)
    places = np.zeros(old.height + new.height, dtype=np.uint32)
    places[order] = np.arange(len(order))
    return pl.concat([old, new], rechunk=True)[order], places[: old.height], places[old.height :]


def _indexed(snapshot: Snapshot, names: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series, pl.DataFrame]:
    """The names in order, their sorted words, and how often the word `at` each place occurs in each `row`."""
    texts = names.select(pl.col("text").unique()).with_row_index("text_id")
    occurrences = pl.concat(
        part.select("text_id", word=words_column(pl.col("text"))).explode("word").drop_nulls()
        for part in (list(texts.iter_slices(200_000)) or [texts])
    )
    vocabulary = occurrences.select(pl.col("word").unique().sort()).with_row_index("at")
    tenths = pl.when(pl.col("word").is_in(list(SMALL_WORDS))).then(1).otherwise(10)
    lengths = occurrences.group_by("text_id").agg(length=(tenths.sum() / 10).cast(pl.Float32))
    counts = occurrences.join(vocabulary, on="word").group_by("text_id", "at").len("count")
    counts = counts.with_columns(pl.col("count").clip(upper_bound=255).cast(pl.UInt8))
    names = _ranked(snapshot, names.join(texts.join(lengths, on="text_id"), on="text"))
    postings = names.select("text_id").with_row_index("row").join(counts, on="text_id").sort("at", "row")
    return names.drop("text_id"), vocabulary["word"], postings


def _ranked(snapshot: Snapshot, names: pl.DataFrame) -> pl.DataFrame:
    """Names before other text, and short names of well-known resources first, so that a row's number is its rank."""
    quads, resources = snapshot.quads(), names["resource"].to_numpy()
    counts = sum(np.bincount(quads[side].to_numpy(), minlength=len(snapshot.terms)) for side in "spo")
    mentions = np.asarray(counts)[resources].astype(np.uint32)
    demerit = (np.sqrt(names["length"].to_numpy() + 1) / np.log(mentions + 2.0)).astype(np.float32)
    other_text = names["kind"].to_physical().to_numpy() >= len(NAMING)
    # The bits of positive floats sort as the floats do.
    rank = other_text.astype(np.uint64) << 63 | demerit.view(np.uint32).astype(np.uint64) << 32 | resources
    return names.with_columns(mentions=mentions, rank=rank).sort("rank", "value", "predicate", "text")


def _stems(names: pl.DataFrame, words: pl.Series, postings: pl.DataFrame) -> pl.DataFrame:
    """Each word's stem in each language that it occurs in; untagged text is taken to be English."""
    spoken = postings.select("at", language=names["language"].gather(postings["row"])).unique()
    primary = pl.col("language").str.extract("^([a-z]+)").fill_null("en")
    spoken = spoken.with_columns(word=words.gather(spoken["at"]), language=primary)
    parts = [pl.DataFrame(schema={"stem": pl.String, "word": pl.UInt32, "language": pl.String})]
    for (language,), part in spoken.filter(~pl.col("word").str.contains(r"\d")).unique().group_by("language"):
        with suppress(KeyError):  # no stemmer for this language
            stems = f"{language} " + stem_column(part["word"], str(language))
            parts.append(part.select(stem=stems, word="at", language="language"))
    return pl.concat(parts)


def _tables(
    names: pl.DataFrame, words: pl.Series, starts: Array, postings: pl.DataFrame, stems: pl.DataFrame
) -> Tables:
    tables = {
        "names": names,
        "words": words.to_frame(),
        "starts": pl.DataFrame({"start": starts}),
        "postings": postings.select("row", "count"),
        "stems": stems.sort("stem", "word"),
        "languages": stems.select(pl.col("language").unique().sort()),
    }
    return {name: table.rechunk() for name, table in tables.items()}
