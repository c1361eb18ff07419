"""Proper names in running text: what capitals say, names that the graph lacks, and short repeats of a full name."""

import re
from collections.abc import Iterator
from dataclasses import replace

from kg.explore.arrays import Array
from kg.link.candidates import Candidates
from kg.link.fit import SURE, Fit, phrase
from kg.link.page import OPENING, Page, Spot
from kg.text.folding import fold

_DOTTED = re.compile(r"(?<![\w.])(?:(?:[A-Z]\. ?)?[A-Z][a-z]{1,4}\.|(?:[A-Z]\.){2,4})(?!\w)")
_LONGEST_RUN = 8


def dotted_spots(page: Page, candidates: Candidates) -> Iterator[Spot]:
    """Initials such as "U.S.", and clipped names such as "Calif." after a comma."""
    for found in _DOTTED.finditer(page.text):
        words, start = found[0], found.start()
        initials = words.isupper()
        if not initials:
            if page.text[max(0, start - 2) : start] != ", " or fold(words[:-1]) in page.language.titles:
                continue
            if len(words) > 4 and any(fit.match == "label" for fit in candidates.exact(words[:-1])):
                continue
        if fits := candidates.dotted(words):
            yield Spot(start, found.end(), words, fits, doubtful=fits[0].quality < 0.85)


def doubt_everyday_words(page: Page, spots: list[Spot]) -> None:
    """A capital says little of a word that is also an everyday one: "Reading" needs support from other mentions."""
    for spot in spots:
        said = phrase(spot.name)
        if (
            spot.fits[0].proper
            and all(fit.proper for fit in spot.fits if fit.quality >= SURE)
            and not spot.doubtful
            and not _is_people(spot)
            and not (said.is_acronym and len(spot.name) < 4)
        ):
            telling = [word for word in said.words if word not in page.language.grammar]
            if len(telling) <= 1 and (len(said.words) == 1 or page.opens_sentence(spot.start) or page.caseless):
                spot.doubtful = all(_is_everyday(page, word) for word in telling)
        if spot.doubtful and page.opens_sentence(spot.start) and not spot.fits[0].is_surname:
            spot.cue = OPENING


def part_namesakes(page: Page, spots: list[Spot]) -> None:
    """Where a concept and a proper name share a word: "Apple" is the company, unless it opens a sentence."""
    for spot in spots:
        if spot.name.istitle() and len({fit.proper for fit in spot.fits if fit.quality >= SURE}) == 2:
            opening = page.opens_sentence(spot.start)
            if not opening or _is_everyday(page, fold(spot.name)):
                spot.fits = tuple(fit for fit in spot.fits if not (fit.proper if opening else _is_plain(fit)))


def _is_plain(fit: Fit) -> bool:
    return not fit.proper and fit.name.islower()


def with_surnames_judged(page: Page, spots: list[Spot]) -> list[Spot]:
    """A surname is sure after a title, and no candidate as an everyday word or beside another capitalised word."""
    for spot in spots:
        if surnames := tuple(fit for fit in spot.fits if fit.is_surname):
            at = page.word_at(spot.start)
            before = at > 0 and page.words[at - 1][0].isupper() and _joins(page, at - 1, at)
            after = at + 1 < len(page.words) and page.words[at + 1][0].isupper() and _joins(page, at, at + 1)
            if before and not after and fold(page.words[at - 1]) in page.language.titles:
                spot.fits, spot.doubtful = surnames, False
            elif before or after or page.caseless or _is_everyday(page, fold(spot.name)):
                spot.fits = tuple(fit for fit in spot.fits if not fit.is_surname)
    return [spot for spot in spots if spot.fits]


def _is_people(spot: Spot) -> bool:
    return "demonym" in spot.fits[0].match or "other name" in spot.fits[0].match


def _is_everyday(page: Page, word: str) -> bool:
    return page.language.is_common(word) or (not page.caseless and word in page.vocabulary)


def with_unknown_names(page: Page, spots: list[Spot], candidates: Candidates) -> list[Spot]:
    """The spots, and a spot without candidates for each capitalised name that no known name accounts for.

    "Henry" in "Raquel Henry" is part of an unknown name, but "Ohio" in "Ohio State Police" stays a mention.
    """
    covered = bytearray(len(page.text))
    for spot in spots:
        if not spot.doubtful:
            covered[spot.start : spot.end] = b"\1" * (spot.end - spot.start)
    starting: dict[int, list[Spot]] = {}
    for spot in spots:
        starting.setdefault(spot.start, []).append(spot)
    unknown, swallowed = [], set[int]()
    for run, titled in _capitalised_runs(page):
        start, end = page.starts[run[0]], page.ends[run[-1]]
        inside = [spot for at in run for spot in starting.get(page.starts[at], ())]
        whole = [spot for spot in inside if spot.start == start and spot.end >= end]
        if whole and not (titled and len(run) == 1 and _may_be_another(whole[0])):
            continue
        if not _is_one_name(page, run, inside, covered, titled):
            continue
        swallowed.update(id(spot) for spot in inside if spot.end <= end and spot.fits[0].proper)
        words = page.text[start:end]
        unknown.append(Spot(start, end, page.spelt_out(words), candidates.misspelt(words)))
    return [spot for spot in spots if id(spot) not in swallowed] + unknown


def _is_one_name(page: Page, run: list[int], inside: list[Spot], covered: bytearray, titled: bool) -> bool:
    """Whether a run of capitalised words is one name, rather than known names with everyday words around them."""
    sure = [spot for spot in inside if not spot.doubtful]
    if any(" " in spot.name or not spot.fits[0].proper or spot.name.isupper() for spot in sure):
        return False
    telling = [at for at in run if page.words[at][0].isupper() and not _is_everyday(page, fold(page.words[at]))]
    if any(not covered[page.starts[at]] for at in telling):
        return not any(map(_is_people, sure))
    return titled or (len(sure) > 1 and len(run) == len(sure))


def _capitalised_runs(page: Page) -> Iterator[tuple[list[int], bool]]:
    """The words of each run, without the titles and everyday words that open it, and whether a title did."""
    words, language = page.words, page.language
    runs: list[list[int]] = []
    for at in [at for at, word in enumerate(words) if word[0].isupper()]:
        if runs and _joins(page, runs[-1][-1], at):
            runs[-1] += range(runs[-1][-1] + 1, at + 1)
        else:
            runs.append([at])
    for run in runs:
        titled = False
        while run and ((word := fold(words[run[0]])) in language.titles or word in language.grammar):
            titled, run = word in language.titles, run[1:]
        if run and page.opens_sentence(page.starts[run[0]]) and not titled:
            # A lone word that opens a sentence has its capital for that reason.
            run = run[1:] if len(run) == 1 or _is_everyday(page, fold(words[run[0]])) else run
        if run and len(run) <= _LONGEST_RUN and words[run[0]][0].isupper() and any(len(words[at]) > 1 for at in run):
            yield run, titled


def _joins(page: Page, last: int, at: int) -> bool:
    if at == last + 1:
        initial = len(page.words[last]) == 1 and page.gaps[last].endswith(" ")
        short_title = len(page.words[last]) < 5 and fold(page.words[last]) in page.language.titles
        return page.gaps[at] == " " or (page.gaps[at] == ". " and (initial or short_title))
    between = page.words[last + 1 : at] if at - last < 4 else ["", ""]
    spaced = all(gap == " " for gap in page.gaps[last + 1 : at + 1])
    return spaced and all(word in page.language.particles and word not in page.language.fillers for word in between)


def with_repeats(page: Page, spots: list[Spot], entities: dict[str, Array]) -> list[Spot]:
    """After "John Lennon", "Lennon" means the same, whether or not the graph knows him.

    A name stays itself if it is better known, or if the longer one has an everyday word, as "West Virginia" has.
    """

    def greatest(spot: Spot, measure: str) -> float:
        named = [fit.entity for fit in spot.fits if fit.match == "label" and entities["measured"][fit.entity]]
        return float(entities[measure][named].max(initial=0))

    def stays(spot: Spot, longer: Spot) -> bool:
        if longer.fits:
            return greatest(spot, "popularity") > greatest(longer, "popularity")
        return greatest(spot, "fame") > 0

    full: dict[str, Spot] = {}
    repeated = []
    for spot in spots:
        words = spot.name.split(" ")
        if (earlier := full.get(spot.name)) and not stays(spot, earlier):
            spot = replace(earlier, start=spot.start, end=spot.end)
        elif 1 < len(words) < 5 and (not spot.fits or spot.fits[0].proper) and not spot.doubtful:
            telling = words if spot.fits else words[-1:]
            distinctive = all(word[:1].isupper() and not page.language.is_common(fold(word)) for word in telling)
            full.update({words[-1]: spot} if distinctive else {})
        repeated.append(spot)
    return repeated


def _may_be_another(spot: Spot) -> bool:
    """Whether a name after a title is likelier an unknown person's than the graph's."""
    known = any(fit.is_surname or (fit.prominent and fit.match == "label") for fit in spot.fits)
    return spot.fits[0].proper and not known
