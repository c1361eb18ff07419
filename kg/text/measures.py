"""Evaluation measures: precision, recall, F1, ranking quality, and intervals around them."""

import math
import random
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist


@dataclass(frozen=True, slots=True)
class Counts:
    """True positives, false positives and false negatives. Counts add up, which gives the micro average.

    >>> Counts.of(gold="abc", found="abd").precision
    0.6666666666666666
    """

    correct: int = 0
    spurious: int = 0
    missed: int = 0

    @classmethod
    def of(cls, gold: Iterable[Hashable], found: Iterable[Hashable]) -> Counts:
        """Compare two collections, counting repeats."""
        wanted, given = Counter(iter(gold)), Counter(iter(found))
        return cls((wanted & given).total(), (given - wanted).total(), (wanted - given).total())

    def __add__(self, other: Counts) -> Counts:
        return Counts(self.correct + other.correct, self.spurious + other.spurious, self.missed + other.missed)

    @property
    def precision(self) -> float:
        return self.correct / (self.correct + self.spurious) if self.correct else 0.0

    @property
    def recall(self) -> float:
        return self.correct / (self.correct + self.missed) if self.correct else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (2 * self.correct + self.spurious + self.missed) if self.correct else 0.0

    def __str__(self) -> str:
        return f"P {self.precision:.3f}  R {self.recall:.3f}  F1 {self.f1:.3f}  (n={self.correct + self.missed})"


def ndcg[T](ranking: Sequence[T], gains: Mapping[T, float], depth: int = 10) -> float:
    """Normalised discounted cumulative gain of the first `depth` results; an item without a gain counts as 0."""

    def discounted(values: Sequence[float]) -> float:
        return sum(value / math.log2(rank + 1) for rank, value in enumerate(values[:depth], 1))

    best = discounted(sorted(gains.values(), reverse=True))
    return discounted([gains.get(item, 0.0) for item in ranking]) / best if best else 0.0


def reciprocal_rank[T](ranking: Iterable[T], relevant: Collection[T]) -> float:
    """One over the rank of the first relevant result, or 0."""
    return next((1 / rank for rank, item in enumerate(ranking, 1) if item in relevant), 0.0)


def wilson_interval(successes: int, trials: int, confidence: float = 0.95) -> tuple[float, float]:
    """The Wilson score interval of a proportion, such as an accuracy."""
    if not trials:
        return 0.0, 1.0
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = successes + z * z / 2
    spread = z * math.sqrt(successes * (trials - successes) / trials + z * z / 4)
    return max(0.0, (centre - spread) / (trials + z * z)), min(1.0, (centre + spread) / (trials + z * z))


def bootstrap_interval[T](
    items: Sequence[T], statistic: Callable[[Sequence[T]], float], confidence: float = 0.95, rounds: int = 1000
) -> tuple[float, float]:
    """A seeded percentile interval of `statistic`, resampling `items` (one for each document or query)."""
    generator = random.Random(0)
    values = sorted(statistic(generator.choices(items, k=len(items))) for _ in range(rounds))
    tail = int(rounds * (1 - confidence) / 2)
    return values[tail], values[-1 - tail]


def f1_interval(per_document: Sequence[Counts]) -> tuple[float, float]:
    """The 95% bootstrap interval of micro-averaged F1."""
    return bootstrap_interval(per_document, lambda sample: sum(sample, Counts()).f1)
