"""Context similarity: whether the words around a mention are those that describe a candidate."""

from collections import Counter
from functools import lru_cache
from math import log, sqrt

import numpy as np
import polars as pl

from kg.explore.arrays import Array, id_series, offsets
from kg.explore.names import in_words
from kg.link.language import WORD, Language
from kg.store import columns
from kg.store.labels import labels
from kg.store.snapshot import Snapshot
from kg.text.folding import fold

WINDOW = 60
"""Characters on each side of a mention."""
_LONGEST_DESCRIPTION = 1500


class Contexts:
    """An entity is described by the name of its class and by its texts, such as a definition or an abstract."""

    def __init__(self, snapshot: Snapshot, texts: pl.DataFrame, types: Array, language: Language) -> None:
        self._snapshot, self._types, self._language = snapshot, types, language
        self._texts, self._starts = texts["text"], offsets(texts["entity"].to_numpy(), len(types))
        self._described = lru_cache(20_000)(self._describe)
        self._class_words = lru_cache(20_000)(self._name_class)

    def similarity(self, surroundings: str, name: str, entities: list[int]) -> Array:
        """TF-IDF overlap from 0 to 1. A word weighs by how few of the rivals it describes."""
        around = self._roots(surroundings) - self._roots(name)
        described = [self._described(entity) for entity in entities]
        shared = [around & words for words in described]
        if not any(shared):
            return np.zeros(len(entities))
        spread = Counter(word for words in shared for word in words)
        weight = {word: log((len(entities) + 1) / (count + 1)) for word, count in spread.items()}
        sums = [
            sum(map(weight.__getitem__, both)) / sqrt(1 + len(own) / 10)
            for both, own in zip(shared, described, strict=True)
        ]
        return np.tanh(sums)

    def _describe(self, entity: int) -> frozenset[str]:
        words = self._class_words(int(self._types[entity]))
        first, last = self._starts[entity : entity + 2]
        if first == last:
            return words
        return words | self._roots(" ".join(self._texts[int(first) : int(last)])[:_LONGEST_DESCRIPTION])

    def _name_class(self, kind: int) -> frozenset[str]:
        if not kind:
            return frozenset()
        term = pl.lit(self._snapshot.terms.term(kind))
        label = labels(self._snapshot, id_series([kind]), self._language.tag)[0]
        return self._roots(label or pl.select(in_words(columns.local_name(term))).item() or "")

    def _roots(self, text: str) -> frozenset[str]:
        language = self._language
        return frozenset(language.root(word) for word in WORD.findall(fold(text)) if word not in language.grammar)
