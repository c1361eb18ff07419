"""Context similarity: whether the words around a mention are those that describe a candidate."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from math import log, sqrt

import numpy as np
import polars as pl

from kg.explore.arrays import Array, id_series, offsets
from kg.explore.names import in_words
from kg.link.language import WORD, Language
from kg.link.page import Spot
from kg.store import columns
from kg.store.labels import labels
from kg.store.snapshot import Snapshot
from kg.text.folding import fold

WINDOW = 60
"""Characters on each side of a mention."""
_BEFORE = re.compile(r"""\b([^\W\d_]{3,}) (?:of |de )?["“«]?$""")
_AFTER = re.compile(r"""["”»]? ([^\W\d_]{3,})""")
_UNCUED = 0.5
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

    def cued(self, text: str, spot: Spot) -> Spot:
        """The spot, favouring the candidates whose class is named right beside it, as in "the album Let It Be"."""
        if len(spot.fits) < 2 or not spot.fits[0].proper or spot.cue:
            return spot
        before = _BEFORE.search(text, max(0, spot.start - 30), spot.start)
        after = _AFTER.match(text, spot.end)
        for word in (self._language.root(fold(found[1])) for found in (before, after) if found):
            named = [word in self._class_words(int(self._types[fit.entity])) for fit in spot.fits]
            if any(named) and not all(named):
                fits = (
                    fit if of else fit._replace(quality=fit.quality * _UNCUED)
                    for fit, of in zip(spot.fits, named, strict=True)
                )
                return replace(spot, fits=tuple(fits), cue=word)
        return spot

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
