"""Finding the stretches of a text that match a name, in time linear in its length."""

from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from kg.explore.arrays import Array
from kg.link.candidates import Candidates
from kg.link.fit import SURE, Fit
from kg.link.lexicon import LONGEST_NAME
from kg.link.page import Page, Spot

_WEAKEST = 0.45
_LONGEST_LIST, _AROUND = 6, 4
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
            if lessons.seen:
                wanted = lessons.is_mention(spot.name, spot.fits[0])
            else:
                spot.doubtful = quality < SURE
                wanted = quality >= SURE or (quality >= _WEAKEST and spot.fits[0].proper)
            if wanted:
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
            if not found and "-" in name:
                found = exact(self._language.joined(name), page.caseless)
            if found and not _inside_token(page, first, last):
                yield Spot(start, _closed(text, end, found[0]), name, found)

    def coordinated(self, page: Page, spots: list[Spot]) -> Iterator[Spot]:
        """The other names in a list that shares words: palmar pits in "palmar and plantar pits"."""
        for spot in spots:
            first = page.word_at.get(spot.start, 0)
            parts = spot.name.split(" ")
            last = first + len(parts) - 1
            if len(parts) < 2 or last >= len(page.words) or page.ends[last] != spot.end:
                continue
            guesses = [
                (at, last, [page.words[at], *parts[kept:]])
                for at in _listed(page, first, -1)
                for kept in {1, len(parts) - 1}
            ]
            guesses += [
                (first, at, [*parts[:-1], page.words[at]])
                for at in _listed(page, last, 1)
                if not self._language.is_adjective(page.words[at])
            ]
            for begin, stop, guess in guesses:
                found = self._candidates.exact(" ".join(guess), page.caseless)
                if found and found[0].quality >= SURE and not found[0].proper and found != spot.fits:
                    yield Spot(page.starts[begin], page.ends[stop], " ".join(guess), found)

    def _probe(self, page: Page) -> list[tuple[int, int]]:
        """The first and last word of each run whose key is a name's."""
        codes = {word: self._language.code(word) for word in page.vocabulary}
        found = self._runs(self._coded(page, codes), 1)
        for at in page.prefixed:
            found += self._joined(page, codes, at)
        if page.long_forms:
            spelt = self._coded(
                page, codes | {short: self._language.key(long) for short, long in page.long_forms.items()}
            )
            found += self._runs(spelt, 1)
            spelt[[page.word_at[at.start] for at in page.definitions if at.start in page.word_at]] = 0
            found += self._runs(spelt, 3)
        return sorted(set(found))

    def _joined(self, page: Page, codes: dict[str, int], at: int) -> list[tuple[int, int]]:
        """The runs around a word such as "pre-auricular" that match once it is written as one."""
        first, words = max(0, at - _AROUND), page.words
        joined = self._language.code(words[at] + words[at + 1])
        near = [
            *map(codes.__getitem__, words[first:at]),
            joined,
            0,
            *map(codes.__getitem__, words[at + 2 : at + 2 + _AROUND]),
        ]
        sums = np.cumsum(np.array([0, *near], dtype=np.uint64))
        held = self._candidates.lexicon.holds(sums[at - first + 2 :] - sums[: at - first + 1, None])
        return [(first + int(row), at + 1 + int(column)) for row, column in np.argwhere(held)]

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


def _listed(page: Page, at: int, step: int) -> Iterator[int]:
    """The single words that are listed with word `at`, before it or after it, as in "a, b and c"."""
    found, joined = [], False
    while len(found) < _LONGEST_LIST:
        near = at + step
        conjunction = 0 <= near < len(page.words) and page.words[near] in page.language.conjunctions
        near += step * conjunction
        if not 0 <= near < len(page.words):
            return
        gaps = "".join(page.gaps[min(at, near) + 1 : max(at, near) + 1]).strip()
        if gaps not in (("", ",") if conjunction else (",",)) or (step < 0 and not (joined or conjunction)):
            return
        found.append(at := near)
        joined = joined or conjunction
        if joined:
            yield from found if step > 0 else [near]
        if joined and step > 0:
            return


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


def without_repeats(outer: list[Spot], nested: list[Spot]) -> list[Spot]:
    """The nested spots that add something: not those whose best candidate is that of the spot around them."""
    starts = [spot.start for spot in outer]

    def repeats(spot: Spot) -> bool:
        around = outer[max(0, bisect_right(starts, spot.start) - 1)]
        return around.end > spot.start and around.fits[0].entity == spot.fits[0].entity

    return [spot for spot in nested if not repeats(spot)]
