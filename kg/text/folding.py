"""Case and accent folding, and stems: the same for one string and for a Polars column."""

from __future__ import annotations

import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING

import Stemmer

if TYPE_CHECKING:
    import polars as pl

# Letters and signs that Unicode does not decompose. Final sigma goes too, as lower-casing it depends on its neighbours.
_PLAIN = {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th"} | dict(zip("øłđðıς’‘“”‐–—−", "olddiσ''\"\"----", strict=True))
_TRANSLATION = str.maketrans(_PLAIN) | dict.fromkeys([0xAD, *range(0x300, 0x370)])


def fold(text: str) -> str:
    """Lower case without accents or soft hyphens. The length may change, so take offsets from tokens.

    >>> fold("Ningún Œdema")
    'ningun oedema'
    """
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKD", text).lower().translate(_TRANSLATION)


def fold_column(column: pl.Expr) -> pl.Expr:
    """`fold` as a Polars expression."""
    lowered = column.str.normalize("NFKD").str.to_lowercase()
    return lowered.str.replace_all("[\u00ad\u0300-\u036f]", "").str.replace_many(_PLAIN)


@lru_cache(maxsize=50_000)
def stem(word: str, language: str = "en") -> str:
    """The Snowball stem of a folded word; `language` is an ISO 639-1 code."""
    # A stemmer holds state, so threads must not share one; making one costs a microsecond.
    return str(Stemmer.Stemmer(language, 0).stemWord(word))


def stem_column(words: pl.Series, language: str = "en") -> pl.Series:
    """`stem` for a column of single folded words. Each distinct word is stemmed once."""
    distinct = words.drop_nulls().unique()
    if distinct.is_empty():
        return words
    return words.replace(distinct, Stemmer.Stemmer(language, 0).stemWords(distinct.to_list()))


def words_column(column: pl.Expr) -> pl.Expr:
    """Each string as the list of its folded runs of letters and digits, as `tokens.words` gives them."""
    return fold_column(column).str.extract_all(r"[\p{L}\p{N}]+")
