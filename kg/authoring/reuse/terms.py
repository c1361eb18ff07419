"""Ranked single- and multi-word terms of a corpus.

Candidates are the stretches of up to four words between function words, numbers and punctuation. They are ranked by
C-value, which discounts a candidate for occurring inside longer ones, by the number of their documents, and by the
rarity of their words in general language.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Any

import polars as pl

from kg.authoring.library.keys import name_key, spelling
from kg.authoring.reuse import lexicon
from kg.text.documents import Document
from kg.text.language import checked_language, guess_language
from kg.text.tokens import Token, tokenize

MAX_WORDS = 4
_DOCUMENTS_A_BATCH = 200
_ADJECTIVE_WEIGHT = 0.4
_LONGEST_WORD = 60


@dataclass(frozen=True)
class CorpusTerm:
    """A term in its commonest spelling; the counts take in its plural and other spellings."""

    term: str
    score: float
    frequency: int
    documents: int
    words: int

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


def extract_terms(
    documents: Iterable[Document], *, language: str | None = None, min_frequency: int = 1
) -> list[CorpusTerm]:
    """The terms of the documents, best first. Memory grows with the vocabulary, not with the corpus."""
    language = language and checked_language(language)
    tally, batch = _Tally(), []
    for document in documents:
        batch.append(document.text)
        if len(batch) == _DOCUMENTS_A_BATCH:
            tally.add(batch, language)
            batch = []
    tally.add(batch, language)
    return sorted(
        (term for term in tally.terms() if term.frequency >= min_frequency), key=lambda term: (-term.score, term.term)
    )


class _Tally:
    def __init__(self) -> None:
        self._spellings: dict[str, Counter[str]] = defaultdict(Counter)
        self._documents: Counter[str] = Counter()
        self._alone: set[str] = set()
        self._languages: dict[str, str] = {}

    def add(self, texts: list[str], language: str | None) -> None:
        rows = []
        for number, text in enumerate(texts):
            spoken = language or guess_language(text)
            rows += [(number, spoken, *found) for found in _candidates(text, spoken)]
        schema = {"document": pl.Int64, "language": pl.String, "text": pl.String, "alone": pl.Boolean}
        found = pl.DataFrame(rows, schema=schema, orient="row")
        found = found.join(
            found.select("text").unique().with_columns(key=name_key(spelling(pl.col("text")))), on="text"
        )
        for key, text, count in found.group_by("key", "text").len().rows():
            self._spellings[key][text] += count
        self._documents.update(dict(found.group_by("key").agg(pl.col("document").n_unique()).rows()))
        self._alone.update(found.filter("alone")["key"])
        self._languages.update(found.group_by("key").agg(pl.col("language").min()).rows())

    def terms(self) -> Iterator[CorpusTerm]:
        frequency = {key: spellings.total() for key, spellings in self._spellings.items()}
        around: dict[str, list[int]] = defaultdict(list)
        rarity = cache(lexicon.rarity)
        for key, count in sorted(frequency.items(), key=lambda item: -item[0].count(" ")):
            longer = around.get(key, [])
            if key not in self._alone and len(longer) < 2:
                continue  # only ever a fragment of one longer term
            text, size = _usual(self._spellings[key], self._languages[key]), len(words := key.split())
            for inner in {" ".join(words[first:last]) for first, last in combinations(range(size + 1), 2)} - {key}:
                around[inner].append(count)
            independent = max(count - sum(longer) / max(len(longer), 1), 0.5)
            rarities = [rarity(word, self._languages[key]) for word in text.lower().replace("-", " ").split()]
            # The geometric mean with the number of documents keeps one wordy document from deciding.
            score = math.sqrt(math.log2(size + 1) * independent * self._documents[key])
            score *= _ADJECTIVE_WEIGHT if lexicon.is_adjective(text.lower(), self._languages[key]) else 1
            yield CorpusTerm(text, round(score * sum(rarities) / len(rarities), 3), count, self._documents[key], size)


def _usual(spellings: Counter[str], language: str) -> str:
    """The commonest spelling, in lower case but for abbreviations such as IVC."""
    folded: Counter[str] = Counter()
    for text, count in spellings.items():
        folded[text.lower()] += count
    usual = min(folded, key=lambda text: (-folded[text], len(text), text))
    variants = [text.split() for text in spellings if text.lower() == usual]

    def is_abbreviation(at: int, word: str) -> bool:
        always_upper = all(variant[at].isupper() for variant in variants)
        ordinary = word in lexicon.JOINERS[language] or (len(word) > 2 and lexicon.is_ordinary(word, language))
        return always_upper and len(word) <= 5 and not ordinary

    return " ".join(word.upper() if is_abbreviation(at, word) else word for at, word in enumerate(usual.split()))


def _candidates(text: str, language: str) -> Iterator[tuple[str, bool]]:
    """Each candidate, and whether it stands there as a whole phrase."""
    joiners = lexicon.JOINERS[language]
    for run in _runs(text, language):
        lower = [word.lower() for word in run]
        ends = [word not in joiners and not lexicon.is_participle(word, language) for word in lower]
        nouns = [fit and not lexicon.is_adjective(word, language) for fit, word in zip(ends, lower, strict=True)]
        for first in range(len(run)):
            if lower[first] in joiners:
                continue
            opens = first == 0 or not ends[first - 1]
            for last in range(first + 1, min(first + MAX_WORDS, len(run)) + 1):
                if not (ends if last == first + 1 else nouns)[last - 1]:
                    continue
                closes = last == len(run) or lower[last] in joiners or not any(nouns[last : last + MAX_WORDS])
                # English joins far more than terms with "of", so such a phrase must prove itself in longer ones.
                loose = language == "en" and not joiners.isdisjoint(lower[first:last])
                if not loose or (opens and closes):
                    yield " ".join(run[first:last]), opens and closes and not loose


def _runs(text: str, language: str) -> Iterator[list[str]]:
    """The stretches of content words and joiners on one line."""
    breaks = lexicon.BREAKS[language] - lexicon.JOINERS[language]
    for line in text.splitlines():
        run: list[str] = []
        for word, norm in _words(line, tokenize(line)):
            is_word = 1 < len(norm) <= _LONGEST_WORD and norm.count("-") < 4 and norm[0].isalpha() and "'" not in norm
            if is_word and norm not in breaks and not lexicon.is_adverb(norm, language):
                run.append(word)
            elif run:
                yield run
                run = []
        if run:
            yield run


def _words(line: str, tokens: Sequence[Token]) -> Iterator[tuple[str, str]]:
    """Tokens as written and folded, with "x-ray", "T2" and "22nd" as one."""
    at = 0
    while at < len(tokens):
        first = at
        at += 1
        while tokens[first].text[-1].isalnum() and at < len(tokens) and tokens[at].start == tokens[at - 1].end:
            following = tokens[at + 1] if at + 1 < len(tokens) else None
            if tokens[at].text == "-" and following and following.start == tokens[at].end and following.is_word:
                at += 2
            elif tokens[at].text.isalnum():
                at += 1
            else:
                break
        yield line[tokens[first].start : tokens[at - 1].end], "".join(token.norm for token in tokens[first:at])
