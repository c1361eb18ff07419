"""The key under which a term meets a name: blind to case, accents, punctuation, plurals and British spelling."""

import polars as pl

from kg.text.folding import words_column

# Both sides pass through the same rules, so a key need not be a word. A stemmer would join "organ" and "organic".
_ENDINGS = (
    (r"(\w{2})ies\b", "${1}y"),
    (r"(\w{3}s|\wst|lv)[ei]s\b", "${1}e"),
    (r"(ss|\wus|x|ch|sh)es?\b", "$1"),
    (r"(\w{2}[^\W\dsui])s\b", "$1"),
    (r"(\w{3}[^\Wi])i\b", "${1}us"),
    (r"(\w{3})ae\b", "${1}a"),
    (r"(\w{3})our\b", "${1}or"),
    (r"[ao]e(\w{3})", "e$1"),
)


def spelling(text: pl.Expr) -> pl.Expr:
    """The folded words with single spaces between them."""
    return words_column(text.str.replace_all(r"['’]s\b", "")).list.join(" ")


def name_key(spelt: pl.Expr) -> pl.Expr:
    """The key of a `spelling`. It has as many words."""
    for pattern, replacement in _ENDINGS:
        spelt = spelt.str.replace_all(pattern, replacement)
    return spelt
