"""From some words to the entities that they may name."""

from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, JaroWinkler

from kg.explore.arrays import Array
from kg.explore.atlas import Atlas
from kg.explore.index import MOST_WORDS
from kg.explore.names import NAMING
from kg.link.abbreviations import dotted_fit
from kg.link.fit import SURE, Fit, fits, phrase
from kg.link.lessons import Lessons
from kg.link.lexicon import Lexicon
from kg.text.folding import fold

_MEMO = 100_000
_MOST_SIMILAR = 30


class Candidates:
    """Looks words up among the entities that `scope` marks. Answers are remembered, as texts repeat themselves."""

    def __init__(self, atlas: Atlas, lexicon: Lexicon, entities: dict[str, Array], scope: Array, lessons: Lessons):
        self.lexicon, self.language, self.lessons = lexicon, lexicon.language, lessons
        self._atlas, self._entities, self._scope = atlas, entities, scope
        self.exact = lru_cache(_MEMO)(self._exact)
        self.dotted = lru_cache(_MEMO)(self._dotted)
        self.misspelt = lru_cache(_MEMO)(self._misspelt)
        self.given = lru_cache(_MEMO)(self._given)

    def _exact(self, text: str, caseless: bool = False) -> tuple[Fit, ...]:
        """By name, allowing for inflection, derivation and word order."""
        names = [name for name in self.lexicon.named(self.language.key(text)) if self._scope[name.entity]]
        found = fits(text, names, self.language, caseless=caseless) if names else []
        if found and len(phrase(text).words) == 1:
            general = self._entities["general"]
            found = [fit._replace(quality=0.3) if general[fit.entity] else fit for fit in found]
        if self.lessons.meanings:
            found = self.lessons.widened(text, found, self._entities["proper"])
        return tuple(sorted((fit for fit in found if self._scope[fit.entity]), key=lambda fit: -fit.quality))

    def _dotted(self, text: str) -> tuple[Fit, ...]:
        """For "Calif.", "W.Va." or "U.S.": well-known names that it abridges, best where its letters are a code."""
        parts = list(phrase(text).words)
        coded = {fit.entity: fit for fit in self.exact("".join(parts).upper())}
        initials = all(len(part) == 1 for part in parts)
        found = {entity: fit._replace(quality=max(fit.quality, 0.7) * 0.9) for entity, fit in coded.items() if initials}
        for name in self.lexicon.prominent.get(text[0], ()):
            if self._scope[name.entity] and (quality := dotted_fit(parts, name.text, self.language)):
                quality = 0.95 if name.entity in coded and "initials" not in coded[name.entity].match else 0.7 * quality
                found[name.entity] = Fit(name.entity, quality, name.text, "dotted short form", True)
        return tuple(sorted(found.values(), key=lambda fit: -fit.quality))

    def _misspelt(self, text: str) -> tuple[Fit, ...]:
        """Well-known proper names one slip of the keyboard away from a long name that the graph lacks."""
        names = self.lexicon.prominent.get(text[0], []) if len(text) >= 8 else []
        near = process.extract(text, [name.text for name in names], scorer=OSA.distance, score_cutoff=1)
        return tuple(
            Fit(names[at].entity, SURE, name, "near spelling", True)
            for name, _, at in near
            if self._scope[names[at].entity] and name[-1] == text[-1]
        )

    def _given(self, text: str) -> tuple[Fit, ...]:
        """For words that the caller says are a mention: the first of ever looser look-ups that finds anything."""
        text = text.strip()
        if not phrase(text).words:
            return ()
        found = self.exact(text) or self.exact(text, True)
        if "." in text and (not found or found[0].quality < 1 or len(text) < 7):
            found = self.dotted(text) or found
        return found or self._similar(text)

    def _similar(self, text: str) -> tuple[Fit, ...]:
        """From the label index: names that hold all the words, or nearly."""
        words = phrase(text).words
        if len(words) > MOST_WORDS or len(text) > 200:
            return ()
        hits = self._atlas.index.search(text, limit=10 * _MOST_SIMILAR, kinds=NAMING, every_word=True)
        found = []
        for entity, name in hits.select("resource", "text").iter_rows():
            if self._scope[entity] and self._entities["named"][entity]:
                theirs = phrase(name).words
                close = all(any(OSA.normalized_similarity(a, b) >= 0.86 for b in theirs) for a in words)
                if close and len(theirs) <= len(words) + 2:
                    quality = 0.7 * JaroWinkler.similarity(fold(text), fold(name)) ** 0.5 * 0.9 ** (len(theirs) - 1)
                    match = "part of a name" if set(words) <= set(theirs) else "near spelling"
                    found.append(Fit(entity, quality, name, match, bool(self._entities["proper"][entity])))
        return tuple(sorted(found, key=lambda fit: -fit.quality)[:_MOST_SIMILAR])
