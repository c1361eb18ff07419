"""Telling a misspelt term from a word that the ontology does not know."""

from functools import cache, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA
from spellchecker import SpellChecker

from kg.domains.ultrasound.vocabulary import vocabulary, word_key

_ENDINGS = ("ly", "ed", "d", "ing", "er", "est", "al", "ness")
# Words that differ only in these are different terms, however close their spelling.
_MEANINGFUL = (
    "hypo",
    "hyper",
    "intra",
    "extra",
    "peri",
    "para",
    "inter",
    "itis",
    "osis",
    "oma",
    "ectomy",
    "ostomy",
    "otomy",
)


@lru_cache(maxsize=20_000)
def is_known(word: str) -> bool:
    """Whether a folded word is part of a term or ordinary in reports, perhaps with a common prefix or ending."""
    known = vocabulary()
    plain = {word, word.removeprefix("non"), word.removeprefix("un"), word.removeprefix("re")}
    stems = {
        form.removesuffix(ending) + tail
        for form in plain
        for ending in _ENDINGS
        if form.endswith(ending)
        for tail in ("", "e")
    }
    keys = map(word_key, plain | {stem for stem in stems if len(stem) > 3})
    return len(word) < 3 or any(key in known.term_words or key in known.ordinary_words for key in keys)


@lru_cache(maxsize=20_000)
def correction(word: str) -> str | None:
    """The one term word that an unknown folded word is a slip for, if there is just one.

    >>> correction("hydronephrsis"), correction("thyroid")
    ('hydronephrosis', None)
    """
    key, words = word_key(word), vocabulary().term_words
    if not 5 <= len(word) <= 30 or is_known(word):
        return None
    near = process.extract(key, words.keys(), scorer=OSA.distance, score_cutoff=2 if len(key) >= 11 else 1, limit=6)
    likely = [(distance, other) for other, distance, _ in near if _is_slip(key, other)]
    best = [other for distance, other in likely if distance == likely[0][0]]
    unambiguous = len({other[:5] for other in best}) == 1
    return words[best[0]] if unambiguous and word not in _dictionary() else None


@cache
def _dictionary() -> SpellChecker:
    """General English, so that "injection" is not taken for "infection". It loads when first a word is in doubt."""
    return SpellChecker()


def _is_slip(word: str, other: str) -> bool:
    if word[0] != other[0] or len(other) < 4:
        return False
    parts = [{part for part in _MEANINGFUL if text.startswith(part) or text.endswith(part)} for text in (word, other)]
    if parts[0] - parts[1] and parts[1] - parts[0]:
        return False
    # One other letter in a short word more often makes another real word: "store" and "stone".
    return len(word) >= 7 or sorted(word) == sorted(other) or len(word) < len(other)
