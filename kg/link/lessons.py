"""What annotated documents teach: new names, which entity a name usually means, and when it is no mention at all."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import sqrt

from kg.explore.arrays import Array
from kg.link.fit import SURE, Fit, phrase

_TAUGHT = 0.85
_FROM_DOCUMENTS = "annotated documents"
_LEAST_CHANCE = 0.42  # F1 gains from any link that is right more often than about half its own value


def form_of(text: str) -> str:
    """What counts as the same words: case and a final s are ignored, but an acronym keeps its capitals."""
    said = phrase(text)
    words = said.written if said.is_acronym else said.words
    return " ".join([*(word.removesuffix("s") or word for word in words), *sorted(said.signs)])


@dataclass
class Lessons:
    """Counts by form. A document's uses of a form weigh as their square root, since they tend to agree."""

    meanings: dict[str, Counter[int]] = field(default_factory=lambda: defaultdict(Counter))
    names: set[str] = field(default_factory=set)
    seen: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    marked: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    cases: dict[str, bool] = field(default_factory=dict)
    """Whether a form was ever marked in lower case."""

    def add_meaning(self, text: str, entity: int) -> None:
        form = form_of(text)
        self.meanings[form][entity] += 1
        self.names.add(text)
        self.cases[form] = self.cases.get(form, False) or text.islower()

    def add_uses(self, uses: Iterable[tuple[str, Fit, bool]]) -> None:
        """Count one document's occurrences of names, each with its best fit and whether it was marked."""
        outcomes: dict[tuple[str, Fit], list[bool]] = defaultdict(list)
        for text, fit, marked in uses:
            outcomes[form_of(text), fit].append(marked)
        for (form, fit), marks in outcomes.items():
            share, weight = sum(marks) / len(marks), sqrt(len(marks))
            # What is new to the training documents is most like what was new to the earlier ones.
            kinds = [] if form in self.seen or fit.match == _FROM_DOCUMENTS else _kinds(form, fit)
            for key, counted in [(form, weight), *((kind, 1.0) for kind in kinds)]:
                self.seen[key] += counted
                self.marked[key] += counted * share

    def widened(self, text: str, fits: list[Fit], proper: Array) -> list[Fit]:
        """The fits, with the entities that these words were marked as."""
        form = form_of(text)
        if form not in self.meanings or (text.islower() and not self.cases[form] and proper[min(self.meanings[form])]):
            return fits
        known = {found.entity for found in fits}
        new = (entity for entity in self.meanings[form] if entity not in known)
        return [*fits, *(Fit(entity, _TAUGHT, text, _FROM_DOCUMENTS, bool(proper[entity])) for entity in new)]

    def knows(self, text: str) -> bool:
        return bool(self.seen) and form_of(text) in self.seen

    def is_mention(self, text: str, fit: Fit) -> bool:
        """Whether such words were mostly marked. Little evidence leans on the entity's, and that on the match's."""
        form, chance = form_of(text), 0.75 if fit.quality >= SURE else 0.2
        match, entity = _kinds(form, fit)
        chance = min(chance, self._estimate(match, chance, 10))
        if not fit.match.startswith("headless"):  # without its last word, a name may well be another thing's
            chance = self._estimate(entity, chance, 1.5)
        return self._estimate(form, chance, 0.5) >= _LEAST_CHANCE

    def _estimate(self, key: str, expected: float, worth: float) -> float:
        """The share of uses that were marked, with the `expected` share counting as `worth` observations."""
        return (self.marked.get(key, 0) + worth * expected) / (self.seen.get(key, 0) + worth)


def _kinds(form: str, fit: Fit) -> list[str]:
    """Keys for the kind of match and for the entity."""
    return [f"match:{fit.match} {fit.quality >= SURE} {' ' in form}", f"entity:{fit.entity}"]
