"""Finding the stretches of a text that match a name, in time linear in its length."""

from collections.abc import Iterator

import numpy as np

from kg.explore.arrays import Array
from kg.link.candidates import Candidates
from kg.link.fit import SURE, Fit
from kg.link.lexicon import LONGEST_NAME
from kg.link.page import Page, Spot

_WEAKEST = 0.45
_CLOSING_SIGNS = ".!?+#)'’"


class Spotter:
    def __init__(self, candidates: Candidates) -> None:
        self._candidates, self._language = candidates, candidates.language
        self._taught = np.array(sorted(map(self._language.key, candidates.lessons.names)), dtype=np.uint64)

    def spots(self, page: Page) -> list[Spot]:
        """Every stretch that is sure or doubtful enough to be weighed, overlapping ones too."""
        lessons, kept = self._candidates.lessons, []
        for spot in self.matches(page):
            quality = spot.fits[0].quality
            verdict = lessons.is_mention(spot.name, quality) if lessons.seen else None
            if verdict is None:
                spot.doubtful = quality < SURE
                verdict = quality >= SURE or (quality >= _WEAKEST and spot.fits[0].proper)
            if verdict:
                kept.append(spot)
        return kept

    def matches(self, page: Page) -> Iterator[Spot]:
        """Every stretch that has a candidate, however poor."""
        text, exact = page.text, self._candidates.exact
        for first, last in self._probe(page):
            start, end = page.starts[first], page.ends[last]
            name = words = text[start:end]
            if page.long_forms and not page.long_forms.keys().isdisjoint(page.words[first : last + 1]):
                if words.count("(") != words.count(")"):
                    continue
                name = page.spelt_out(words)
            found = exact(name, page.caseless)
            if not found and name != words and first < last:
                name, found = words, exact(words, page.caseless)
            if found and not _inside_token(page, first, last):
                yield Spot(start, _closed(text, end, found[0]), name, found)

    def coordinated(self, page: Page, spots: list[Spot]) -> Iterator[Spot]:
        """ "Palmar and plantar pits" names palmar pits too, and "hypoplasia of the ulna and radius" the radius's."""
        conjunctions, words = self._language.conjunctions, page.words
        for spot in spots:
            first = page.word_at.get(spot.start, 0)
            parts = spot.name.split(" ")
            last = first + len(parts) - 1
            if len(parts) < 2 or last >= len(words) or page.ends[last] != spot.end:
                continue
            guesses = []
            if first >= 2 and words[first - 1] in conjunctions:
                guesses.append((first - 2, last, [words[first - 2], *parts[1:]]))
            if last + 2 < len(words) and words[last + 1] in conjunctions:
                guesses.append((first, last + 2, [*parts[:-1], words[last + 2]]))
            for begin, stop, guess in guesses:
                found = self._candidates.exact(" ".join(guess), page.caseless)
                if found and found[0].quality >= SURE and not found[0].proper and found != spot.fits:
                    yield Spot(page.starts[begin], page.ends[stop], " ".join(guess), found)

    def _probe(self, page: Page) -> list[tuple[int, int]]:
        """The first and last word of each run whose key is a name's."""
        codes = {word: self._language.code(word) for word in page.vocabulary}
        found = self._runs(self._coded(page, codes), 1)
        if page.long_forms:
            spelt = self._coded(
                page, codes | {short: self._language.key(long) for short, long in page.long_forms.items()}
            )
            found += self._runs(spelt, 1)
            spelt[[page.word_at[at.start] for at in page.definitions if at.start in page.word_at]] = 0
            found += self._runs(spelt, 3)
        return sorted(set(found))

    @staticmethod
    def _coded(page: Page, codes: dict[str, int]) -> Array:
        return np.fromiter(map(codes.__getitem__, page.words), np.uint64, len(page.words))

    def _runs(self, codes: Array, shortest: int) -> list[tuple[int, int]]:
        sums = np.zeros(len(codes) + 1, dtype=np.uint64)
        np.cumsum(codes, out=sums[1:])
        lexicon, found = self._candidates.lexicon, list[tuple[int, int]]()
        for size in range(shortest, min(len(codes), LONGEST_NAME if len(self._taught) else lexicon.longest) + 1):
            keys = sums[size:] - sums[:-size]
            held = lexicon.holds(keys)
            if len(self._taught):
                held |= self._taught[np.minimum(self._taught.searchsorted(keys), len(self._taught) - 1)] == keys
            firsts = np.flatnonzero(held & (keys != 0))
            found += zip(firsts.tolist(), (firsts + size - 1).tolist(), strict=True)
        return found


def _inside_token(page: Page, first: int, last: int) -> bool:
    """Whether the words are a piece of an address, a file name or a contraction."""
    before, after = page.gaps[first], page.gaps[last + 1]
    if first and before in ("@", "_", "://", ".") and page.words[first].islower():
        return True
    following = page.words[last + 1] if last + 1 < len(page.words) else ""
    return after in ("@", "_") or (after == "." and following.islower()) or (after in ("'", "’") and following == "t")


def _closed(text: str, end: int, best: Fit) -> int:
    """The end of a match, with the signs that close the name itself, as in "Help!" or "C++"."""
    signs = best.name[len(best.name.rstrip(_CLOSING_SIGNS)) :]
    return end + len(signs) if signs and text.startswith(signs, end) else end


def without_overlaps(spots: list[Spot], size: int) -> list[Spot]:
    """The longest spots, sure ones before doubtful ones, in the order of the text."""
    taken, kept = bytearray(size), []

    def merit(spot: Spot) -> tuple[bool, int, int]:
        return spot.doubtful and " " not in spot.name, spot.start - spot.end, -spot.start

    for spot in sorted(spots, key=merit):
        if taken.find(1, spot.start, spot.end) < 0:
            taken[spot.start : spot.end] = b"\1" * (spot.end - spot.start)
            kept.append(spot)
    return sorted(kept, key=lambda spot: spot.start)
