"""Choosing among the candidates of a document's spots, a passage at a time."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from kg.explore.arrays import Array
from kg.link.context import WINDOW, Contexts
from kg.link.fit import Fit
from kg.link.lessons import Lessons, form_of
from kg.link.options import Measure, Method, Options
from kg.link.page import OPENING, Spot
from kg.link.ranking import Problem, rank
from kg.link.relatedness import Relatedness

# Weights of name, popularity and fame. Proper names have many loose synonyms; a vocabulary's are deliberate.
_PROPER_NAME, _TERM = (6.0, 0.65, 2.0), (25.0, 0.3, 0.0)
_CONTEXT, _TAUGHT, _EPONYM = 2.0, 2.0, 7.0
# How much a mention counts for another, against 1 for any two in a passage.
_QUALIFIER, _NEIGHBOUR, _DOUBTFUL = 6.0, 2.0, 0.3
_NEAR = 100  # characters
_SUPPORT = 0.3  # the vote that a doubtful mention needs
_MOST_CANDIDATES = 40
_PASSAGE_NAMES, _PASSAGE_CANDIDATES, _PASSAGE_SPOTS = 60, 900, 400
_QUALIFIES = re.compile(r",? \(?|, ?")


@dataclass
class Choice:
    """The spots of a passage that share a name, and so an entity. The arrays run parallel to `fits`."""

    spots: list[Spot]
    fits: list[Fit] = field(default_factory=list)
    local: Array = field(default_factory=lambda: np.zeros(1))
    prior: Array = field(default_factory=lambda: np.ones(1))
    context: Array = field(default_factory=lambda: np.zeros(1))
    shares: Array = field(default_factory=lambda: np.ones(1))
    votes: Array = field(default_factory=lambda: np.zeros((1, 1)))
    """For each candidate, the support from each of `voters`."""
    voters: list[str] = field(default_factory=list)
    supported: bool = False

    @property
    def winner(self) -> int:
        return int(self.shares.argmax())

    @property
    def doubtful(self) -> bool:
        return all(spot.doubtful for spot in self.spots)

    @property
    def stands(self) -> bool:
        return self.supported or not self.doubtful


@dataclass(frozen=True)
class Chooser:
    options: Options
    entities: dict[str, Array]
    lessons: Lessons
    contexts: Contexts
    relatedness: Relatedness

    def choices(self, text: str, spots: list[Spot]) -> Iterator[Choice]:
        """A choice for each name in each passage. Passages are of bounded size, so a book takes linear time."""
        for passage in _passages(spots):
            choices = _grouped(text, [self.contexts.cued(text, spot) for spot in passage])
            for choice in choices:
                self._weigh(text, choice)
            undecided = any(len(choice.fits) > 1 or choice.doubtful for choice in choices)
            if undecided or self.options.rivals:
                self._rank(text, choices)
            yield from choices

    def _weigh(self, text: str, choice: Choice) -> None:
        """The local evidence: name, prior and context."""
        first = choice.spots[0]
        fits = choice.fits = list(first.fits)
        if len(fits) == 1:
            return
        entities = [fit.entity for fit in fits]
        popularity = self.entities["popularity"][entities]
        by_name, by_prior, by_fame = _PROPER_NAME if fits[0].proper else _TERM
        local = by_name * np.log([fit.quality for fit in fits]) + by_prior * np.log(popularity)
        local += by_fame * self.entities["fame"][entities]
        if fits[0].proper and not first.cue and not self.entities["measured"][entities[0]]:
            local += _EPONYM * self._eponyms(entities)
        prior = popularity / popularity.sum()
        if self.lessons.meanings and (counts := self.lessons.meanings.get(form_of(first.name))):
            uses = np.array([counts[entity] for entity in entities])
            prior = (uses + prior) / (uses.sum() + 1)
            local += _TAUGHT * np.log1p(3 * uses)
        best = np.argsort(-local, kind="stable")[:_MOST_CANDIDATES]
        choice.fits, choice.prior = [fits[at] for at in best], prior[best]
        around = " ".join(text[max(0, spot.start - WINDOW) : spot.end + WINDOW] for spot in choice.spots[:4])
        choice.context = self.contexts.similarity(around, first.name, [fit.entity for fit in choice.fits])
        choice.local = local[best] + _CONTEXT * choice.context

    def _eponyms(self, entities: list[int]) -> Array:
        """Marks the candidates that a rival of another class is named after: the sitter of a portrait."""
        distinct, at = np.unique(entities, return_inverse=True)
        sources, targets = self.relatedness.links_among(distinct)
        types = self.entities["type"][distinct]
        sources, targets = (ends[types[sources] != types[targets]] for ends in (sources, targets))
        size = len(distinct)
        return (np.bincount(targets, minlength=size) > np.bincount(sources, minlength=size))[at]

    def _rank(self, text: str, choices: list[Choice]) -> None:
        sizes = [len(choice.fits) for choice in choices]
        entities, at = np.unique([fit.entity for choice in choices for fit in choice.fits], return_inverse=True)
        alone = self.options.method is Method.LOCAL or len(choices) == 1
        mention = np.repeat(np.arange(len(choices)), sizes)
        closeness, qualifiers = _closeness(text, choices)
        related = qualified = np.zeros((len(at), len(at)), np.float32)
        if not alone:
            related = self.relatedness.between(entities, self.options.relatedness)[np.ix_(at, at)]
        if not alone and qualifiers.any():
            within = self.relatedness.leads(entities)[np.ix_(at, at)] * qualifiers[np.ix_(mention, mention)]
            qualified = _QUALIFIER * (within + within.T)
        problem = Problem(mention, np.concatenate([choice.local for choice in choices]), related, qualified, closeness)
        ranking = rank(problem, self.options.method)
        voters = [text[choice.spots[0].start : choice.spots[0].end] for choice in choices]
        for choice, end, size in zip(choices, np.cumsum(sizes), sizes, strict=True):
            choice.shares, choice.votes = ranking.shares[end - size : end], ranking.votes[end - size : end]
            choice.voters = voters
        self._confirm(choices, qualifiers)

    def _confirm(self, choices: list[Choice], qualifiers: Array) -> None:
        """A doubtful name stands if it is closely tied to a sure one; at a sentence's start, only to the next."""
        if not any(choice.doubtful for choice in choices):
            return
        winners, at = np.unique([choice.fits[choice.winner].entity for choice in choices], return_inverse=True)
        leads = self.relatedness.leads(winners)
        ties = self.relatedness.between(winners, Measure.DIRECT) - np.eye(len(winners))
        linked = (ties + leads + leads.T > 0)[np.ix_(at, at)]
        direct = ties[np.ix_(at, at)] > 0
        sure = np.array([not choice.doubtful for choice in choices])
        starts = sorted((spot.start, number) for number, choice in enumerate(choices) for spot in choice.spots)
        for number, choice in enumerate(choices):
            votes = choice.votes[choice.winner]
            paired = linked[number] & (qualifiers[number] + qualifiers[:, number] > 0)
            choice.supported = bool((paired | sure & (direct[number] | (votes >= _SUPPORT))).any())
            ties = paired | sure & direct[number]
            if choice.spots[0].cue == OPENING:
                following = starts[bisect_left(starts, (choice.spots[0].end, 0)) :][:1]
                choice.supported = any(
                    ties[other] and start - choice.spots[0].end < _NEAR / 2 for start, other in following
                )
        standing = np.array([choice.stands for choice in choices])
        for number, choice in enumerate(choices):
            choice.supported |= choice.fits[choice.winner].is_surname and bool((standing & direct[number]).any())


def _passages(spots: list[Spot]) -> Iterator[list[Spot]]:
    passage: list[Spot] = []
    sizes: dict[str, int] = {}
    total = 0
    for spot in spots:
        full = len(sizes) >= _PASSAGE_NAMES or total >= _PASSAGE_CANDIDATES or len(passage) >= _PASSAGE_SPOTS
        if full and (
            spot.start - passage[-1].end > 3 or len(passage) >= 2 * _PASSAGE_SPOTS or total > 2 * _PASSAGE_CANDIDATES
        ):
            yield passage
            passage, sizes, total = [], {}, 0
        passage.append(spot)
        if spot.name not in sizes:
            sizes[spot.name] = min(len(spot.fits), _MOST_CANDIDATES)
            total += sizes[spot.name]
    if passage:
        yield passage


def _qualifies(text: str, spot: Spot, following: Spot) -> bool:
    """Whether the next name says which one is meant, as in "Paris, Texas"."""
    return following.fits[0].proper and bool(_QUALIFIES.fullmatch(text, spot.end, following.start))


def _grouped(text: str, spots: list[Spot]) -> list[Choice]:
    """One choice for each name, but "Paris, Texas" and "Paris, France" are two. A bare name joins the last one."""
    choices: list[Choice] = []
    latest: dict[str, Choice] = {}
    qualifiers: dict[str, dict[str, Choice]] = {}
    for spot, following in zip(spots, [*spots[1:], None], strict=True):
        name = spot.name.lower() if len(spot.name) > 4 and not any(fit.proper for fit in spot.fits) else spot.name
        name += f"|{spot.cue}"
        choice = latest.get(name)
        if following and len(spot.fits) > 1 and _qualifies(text, spot, following):
            known = qualifiers.setdefault(name, {})
            choice = known.get(following.name) if known else choice
            choice = known[following.name] = choice or Choice([])
        latest[name] = choice = choice or Choice([])
        if not choice.spots:
            choices.append(choice)
        choice.spots.append(spot)
    return choices


def _closeness(text: str, choices: list[Choice]) -> tuple[Array, Array]:
    """How much each name counts for another, near ones more; and which name (column) qualifies which (row)."""
    placed = [(spot, at) for at, choice in enumerate(choices) for spot in choice.spots]
    closeness = np.ones((len(choices), len(choices)), dtype=np.float32)
    qualifiers = np.zeros_like(closeness)
    for (spot, a), (following, b) in pairwise(sorted(placed, key=lambda pair: pair[0].start)):
        if following.start - spot.end < _NEAR:
            closeness[a, b] = closeness[b, a] = _NEIGHBOUR
            qualifiers[a, b] += a != b and not qualifiers[a, b] and _qualifies(text, spot, following)
    # One name in two spellings, such as a dateline in capitals, must not vouch for its own candidates.
    names = np.array([choice.spots[0].name.lower() for choice in choices])
    closeness[names[:, None] == names] = 0
    closeness[:, [choice.doubtful for choice in choices]] *= _DOUBTFUL
    return closeness, qualifiers
