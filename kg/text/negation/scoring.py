"""Scoring cues and scopes as the *SEM 2012 shared task and Jiménez-Zafra's thesis do.

Punctuation is ignored. Every token must be right; a partial match is a miss but not also a false alarm. A scope counts
under a cue that overlaps the labelled one, and always includes it, so corpora that differ on this compare alike.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Protocol

from kg.text.measures import Counts
from kg.text.negation.corpus import Example
from kg.text.negation.model import Negation
from kg.text.tokens import Span, Token, tokenize


class SentenceDetector(Protocol):
    def in_sentence(self, tokens: Sequence[Token], /) -> list[Negation]:
        """The negations of one sentence."""


@dataclass(frozen=True, slots=True)
class Scores:
    """F1 in percent, averaged over the corpus's groups.

    `exact_cue_scopes` counts a scope only under an exact cue. The strict figures also take a partial match as spurious.
    """

    cues: float
    scopes: float
    exact_cue_scopes: float
    strict_cues: float
    strict_scopes: float
    labelled: int

    def to_json(self) -> dict[str, Any]:
        return {name: round(getattr(self, name), 2) for name in self.__slots__}


def score(detector: SentenceDetector, examples: Iterable[Example], status: str = "negated") -> Scores:
    """Compare what the detector finds of one status with the labels."""
    groups: dict[str, list[Counts]] = defaultdict(lambda: [Counts()] * 5)
    for example in examples:
        tokens = tokenize(example.text)
        words = [token for token in tokens if token.text[0].isalnum() or (token.text == "?" and status != "negated")]
        gold, found = (
            [_positions(words, item) for item in items if item.status == status]
            for items in (example.negations, detector.in_sentence(tokens))
        )
        cues = Counts.of((cue for cue, _ in gold), (cue for cue, _ in found))
        scopes = Counts.of(gold, found)
        spurious = sum(all(cue.isdisjoint(other) for other, _ in gold) for cue, _ in found)
        right = sum(any(scope == other and cue & part for part, other in found) for cue, scope in gold)
        lenient = [Counts(cues.correct, spurious, cues.missed), Counts(right, spurious, len(gold) - right)]
        lenient.append(Counts(scopes.correct, spurious, scopes.missed))
        groups[example.group] = [a + b for a, b in zip(groups[example.group], [*lenient, cues, scopes], strict=True)]
    used = [counts for counts in groups.values() if counts[0] != Counts()] or [[Counts()] * 5]
    means = [100 * fmean(counts[index].f1 for counts in used) for index in range(5)]
    return Scores(
        means[0], means[1], means[2], means[3], means[4], sum(counts[0].correct + counts[0].missed for counts in used)
    )


def _positions(words: list[Token], negation: Negation) -> tuple[frozenset[int], frozenset[int]]:
    def inside(*spans: Span) -> frozenset[int]:
        return frozenset(word.start for word in words if any(span.overlaps(word.start, word.end) for span in spans))

    return inside(*negation.cue), inside(*negation.cue, negation.scope)
