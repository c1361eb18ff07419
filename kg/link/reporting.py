"""From choices to mentions: IRIs, labels, scores, evidence and status."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kg.explore.arrays import Array
from kg.explore.atlas import Atlas
from kg.link.choosing import Choice
from kg.link.options import Options
from kg.link.page import Page, Spot
from kg.link.relatedness import Relatedness
from kg.link.results import Candidate, Mention

_FEW_ENTITIES = 30_000


class Reporter:
    def __init__(self, atlas: Atlas, options: Options, entities: dict[str, Array], relatedness: Relatedness) -> None:
        self._atlas, self._options, self._entities, self._relatedness = atlas, options, entities, relatedness

    def mentions(self, page: Page, choices: list[Choice]) -> Iterator[Mention]:
        shown = [np.argsort(-choice.shares, kind="stable")[: self._options.rivals + 1].tolist() for choice in choices]
        entities = {choice.fits[at].entity for choice, places in zip(choices, shown, strict=True) for at in places}
        if self._options.rivals:
            entities |= {other for entity in entities for other in self._describers(entity)}
        names = self._named(entities, page.language.tag)
        for choice, places in zip(choices, shown, strict=True):
            best = choice.fits[places[0]]
            iri, label = names[best.entity]
            score = _score(choice, places[0])
            weighed = [self._candidate(choice, at, names) for at in places] if self._options.rivals else []
            for spot in choice.spots:
                if score < self._options.min_score:
                    yield unknown_name(page, spot)
                    continue
                words, evidence = page.text[spot.start : spot.end], weighed[0] if weighed else None
                yield Mention(spot.start, spot.end, words, iri, label, score, None, evidence, tuple(weighed[1:]))

    def _named(self, entities: set[int], tag: str) -> dict[int, tuple[str, str]]:
        """The IRI and label of each entity, looked up once."""
        known: dict[int, tuple[str, str]] = self._atlas.snapshot.cached(("linking labels", tag), dict)
        new = {entity for entity in entities if entity not in known}
        if new and known and self._entities["named"].sum() <= _FEW_ENTITIES:
            new.update(np.flatnonzero(self._entities["named"]).tolist())  # one look-up in place of one a document
        if wanted := list(new):
            resources = replace(self._atlas, language=tag).resources(wanted)
            known.update(zip(wanted, ((found.term[1:-1], found.label) for found in resources), strict=True))
        return known

    def _describers(self, entity: int) -> list[int]:
        """An entity's class if it is a thing, and the first two steps of what it leads to."""
        found = [int(self._entities["type"][entity])] if self._entities["proper"][entity] else []
        for _ in range(2):
            onward = [other for other in self._relatedness.outward(entity) if self._entities["named"][other]]
            if not onward:
                break
            entity = onward[0]
            found.append(entity)
        return [other for other in dict.fromkeys(found) if other]

    def _candidate(self, choice: Choice, at: int, names: dict[int, tuple[str, str]]) -> Candidate:
        fit, votes = choice.fits[at], choice.votes[at]
        strongest = [voter for voter in np.argsort(-votes, kind="stable")[:3] if votes[voter] >= 0.05]
        return Candidate(
            *names[fit.entity],
            score=_score(choice, at),
            name=fit.name,
            match=fit.match,
            similarity=round(fit.quality, 3),
            prior=round(float(choice.prior[at]), 3),
            context=round(float(choice.context[at]), 3),
            coherence=round(float(np.tanh(votes.sum())), 3),
            related=tuple(dict.fromkeys(choice.voters[voter] for voter in strongest)),
            description=", ".join(names[other][1] for other in self._describers(fit.entity)),
        )


def _score(choice: Choice, at: int) -> float:
    """A candidate's share of its mention, times how well the words fit its name."""
    return round(float(choice.shares[at]) * choice.fits[at].quality, 3)


def unknown_name(page: Page, spot: Spot) -> Mention:
    return Mention(spot.start, spot.end, page.text[spot.start : spot.end], None, None, 0.0)


def with_status(page: Page, mentions: list[Mention]) -> list[Mention]:
    from kg.text.negation import detector, status_of

    negations = sorted(detector(page.language.tag).find(page.text), key=lambda found: found.scope.start)
    starts = [found.scope.start for found in negations]
    longest = max((found.scope.end - found.scope.start for found in negations), default=0)

    def status(mention: Mention) -> Mention:
        near = negations[bisect_left(starts, mention.start - longest) : bisect_left(starts, mention.end)]
        return replace(mention, status=status_of(near, mention.start, mention.end))

    return list(map(status, mentions))
