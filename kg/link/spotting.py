"""Finding the stretches of a text that match a name, in time linear in its length."""

import re
from bisect import bisect_right
from collections.abc import Iterator

import numpy as np

from kg.explore.arrays import Array, locate
from kg.link.candidates import Candidates
from kg.link.fit import SURE, Fit
from kg.link.language import WORD
from kg.link.lexicon import LONGEST_NAME
from kg.link.page import Page, Spot

_WEAKEST = 0.45
_LONGEST_LIST, _LONGEST_MEMBER, _AROUND = 6, 3, 5
_CLOSING_SIGNS = ".!?+#)'’"
_TELLING_SIGNS = re.compile(r"[+#]+(?!\w)")
_SLIP = 0.8


class Spotter:
    def __init__(self, candidates: Candidates) -> None:
        self._candidates, self._language = candidates, candidates.language
        self._taught = np.array(sorted(map(self._language.key, candidates.lessons.names)), dtype=np.uint64)
        words = {word for name in candidates.lessons.names for word in WORD.findall(name)}
        self._taught_words = np.array(sorted(map(self._language.code, words)), dtype=np.uint64)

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
        codes = np.fromiter(map(self._language.code, page.vocabulary), np.uint64, len(page.vocabulary))
        used = (codes == 0) | self._candidates.lexicon.uses(codes) | locate(self._taught_words, codes)[1]
        slips = self._candidates.lexicon.slips(page.vocabulary)
        for word, meant in slips.items():
            if not used[number := page.vocabulary[word]]:
                codes[number], used[number] = self._language.code(meant), True
        for first, last in self._probe(page, codes, used):
            name, found = self._look_up(page, first, last, slips)
            if found and not _inside_token(page, first, last):
                yield Spot(*_with_signs(page.text, page.starts[first], page.ends[last], found[0]), name, found)

    def _look_up(self, page: Page, first: int, last: int, slips: dict[str, str]) -> tuple[str, tuple[Fit, ...]]:
        """A run of words in the first of its readings that is a name, and its candidates."""
        exact, end = self._candidates.exact, page.ends[last]
        name = words = page.text[page.starts[first] : end]
        if signs := _TELLING_SIGNS.match(page.text, end):  # "C#" is not "C++"
            signed = exact(words + signs[0], page.caseless)
            if found := tuple(fit for fit in signed if fit.name[len(fit.name.rstrip("+#")) :] == signs[0]):
                return words + signs[0], found
        if page.long_forms and not page.long_forms.keys().isdisjoint(page.words[first : last + 1]):
            if words.count("(") != words.count(")"):
                return name, ()
            name = page.spelt_out(words)
        found = exact(name, page.caseless)
        if not found and name != words and first < last:
            name, found = words, exact(words, page.caseless)
        if not found and "-" in name:
            name = self._language.joined(name)
            found = exact(name, page.caseless)
        if not found and slips and not slips.keys().isdisjoint(page.words[first : last + 1]):
            meant = exact(WORD.sub(lambda word: slips.get(word[0], word[0]), name), page.caseless)
            found = tuple(fit._replace(quality=fit.quality * _SLIP, match="near spelling") for fit in meant)
        return name, found

    def coordinated(self, page: Page, spots: list[Spot]) -> Iterator[Spot]:
        """The other names in a list that shares words: palmar pits in "palmar and plantar pits"."""
        for spot in spots:
            first = page.word_at(spot.start)
            parts = spot.name.split(" ")
            last = first + len(parts) - 1
            if len(parts) < 2 or last >= len(page.words) or page.ends[last] != spot.end:
                continue
            members = [
                [
                    (begin, last, [*page.words[begin : at + 1], *parts[kept:]])
                    for kept in range(1, len(parts))
                    for begin in range(max(0, at - _LONGEST_MEMBER + 1), at + 1)
                    if all(gap in (" ", "-") for gap in page.gaps[begin + 1 : at + 1])
                ]
                for at in _listed(page, first, -1)
            ]
            members += [
                [(first, at, [*parts[:-1], page.words[at]])]
                for at in _listed(page, last, 1)
                if not self._language.is_adjective(page.words[at])
            ]
            for guesses in members:
                for begin, stop, guess in sorted(guesses, key=lambda guess: -len(guess[2])):
                    found = self._candidates.exact(" ".join(guess), page.caseless)
                    if found and found[0].quality >= SURE and not found[0].proper and found != spot.fits:
                        yield Spot(page.starts[begin], page.ends[stop], " ".join(guess), found)
                        break

    def _probe(self, page: Page, codes: Array, used: Array) -> list[tuple[int, int]]:
        """The first and last word of each run whose key is a name's. The arrays run parallel to the vocabulary."""
        plain = codes[page.numbers]
        found = self._runs(plain, used[page.numbers])
        for at in page.hyphenated:
            found += self._joined(page, plain, at)
        if page.long_forms:
            short = np.zeros(len(codes), dtype=bool)
            for word in page.long_forms.keys() & page.vocabulary.keys():
                codes[page.vocabulary[word]], short[page.vocabulary[word]] = (
                    self._language.key(page.long_forms[word]),
                    True,
                )
            spelt, usable = codes[page.numbers], (used | short)[page.numbers]
            near = (
                np.convolve(short[page.numbers], np.ones(2 * _AROUND + 1), "full")[_AROUND : _AROUND + len(spelt)] > 0
            )
            found += self._runs(spelt, usable & near)
            spelt[[page.word_at(at.start) for at in page.definitions]] = 0
            found += self._runs(spelt, usable & near)
        return sorted(set(found))

    def _joined(self, page: Page, codes: Array, at: int) -> list[tuple[int, int]]:
        """The runs around a word such as "pre-auricular" that match once it is written as one."""
        first = max(0, at - _AROUND)
        near = codes[first : at + 2 + _AROUND].copy()
        near[at - first : at - first + 2] = self._language.code(page.words[at] + page.words[at + 1]), np.uint64(0)
        sums = _sums(near)
        held = self._candidates.lexicon.holds(sums[at - first + 2 :] - sums[: at - first + 1, None])
        return [(first + int(row), at + 1 + int(column)) for row, column in np.argwhere(held)]

    def _runs(self, codes: Array, usable: Array) -> list[tuple[int, int]]:
        """Runs grow a word at a time, all at once, and end at the first word that no name has."""
        sums, usable = _sums(codes), np.append(usable, False)
        firsts, found = np.flatnonzero(usable), list[tuple[int, int]]()
        for size in range(1, LONGEST_NAME + 1):
            keys = sums[firsts + size] - sums[firsts]
            held = self._candidates.lexicon.holds(keys) | locate(self._taught, keys)[1]
            hits = firsts[held & (keys != 0)]
            found += zip(hits.tolist(), (hits + size - 1).tolist(), strict=True)
            firsts = firsts[usable[firsts + size]]
            if not len(firsts):
                break
        return found


def _sums(codes: Array) -> Array:
    sums = np.zeros(len(codes) + 1, dtype=np.uint64)
    np.cumsum(codes, out=sums[1:])
    return sums


def _listed(page: Page, at: int, step: int) -> Iterator[int]:
    """The single words that are listed with word `at`, before it or after it, as in "a, b and c"."""
    found: list[int] = []
    joined = False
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
    """Whether the words are a piece of an address, a file name, a contraction or their own opposite."""
    before, after = page.gaps[first], page.gaps[last + 1]
    if first and before in ("-", " ") and page.words[first - 1].lower() == "non":
        return True  # "non-alcoholic fatty liver"
    if first and before in ("@", "_", "://", ".") and page.words[first].islower():
        return True
    following = page.words[last + 1] if last + 1 < len(page.words) else ""
    return after in ("@", "_") or (after == "." and following.islower()) or (after in ("'", "’") and following == "t")


def _with_signs(text: str, start: int, end: int, best: Fit) -> tuple[int, int]:
    """The span of a match, with the signs that open or close the name itself, as in ".NET", "Help!" or "C++"."""
    start -= best.name[0] in ".#@¡¿" and text.endswith(best.name[0], 0, start)
    signs = best.name[len(best.name.rstrip(_CLOSING_SIGNS)) :]
    return start, end + len(signs) if signs and text.startswith(signs, end) else end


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


def without_repeats(page: Page, outer: list[Spot], nested: list[Spot]) -> list[Spot]:
    """The nested spots that add something: not a piece of a word, nor the same entity as the spot around them."""
    pieces = {page.starts[at + 1] for at in page.hyphenated}
    starts = [spot.start for spot in outer]

    def repeats(spot: Spot) -> bool:
        around = outer[max(0, bisect_right(starts, spot.start) - 1)]
        same = spot.start in pieces or around.fits[0].entity == spot.fits[0].entity
        return around.end > spot.start and same

    return [spot for spot in nested if not repeats(spot)]
