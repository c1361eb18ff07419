"""What annotated documents teach: new names, which entity a name usually means, and when it is no mention at all."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import sqrt

from kg.explore.arrays import Array
from kg.link.fit import SURE, Fit, phrase

_TAUGHT = 0.85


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

    def add_uses(self, uses: Iterable[tuple[str, bool]]) -> None:
        """Count one document's occurrences of names, each with whether it was marked."""
        outcomes: dict[str, list[bool]] = defaultdict(list)
        for text, marked in uses:
            outcomes[form_of(text)].append(marked)
        for form, marks in outcomes.items():
            self.seen[form] += sqrt(len(marks))
            self.marked[form] += sum(marks) / sqrt(len(marks))

    def widened(self, text: str, fits: list[Fit], proper: Array) -> list[Fit]:
        """The fits, with the entities that these words were marked as."""
        form = form_of(text)
        if form not in self.meanings or (text.islower() and not self.cases[form] and proper[min(self.meanings[form])]):
            return fits
        known = {found.entity for found in fits}
        new = (entity for entity in self.meanings[form] if entity not in known)
        return [*fits, *(Fit(entity, _TAUGHT, text, "annotated documents", bool(proper[entity])) for entity in new)]

    def knows(self, text: str) -> bool:
        return bool(self.seen) and form_of(text) in self.seen

    def is_mention(self, text: str, quality: float) -> bool | None:
        """Whether such words were mostly marked, the fit counting as half a document; None if they never occurred."""
        form = form_of(text)
        if form not in self.seen:
            return None
        return (self.marked[form] + 0.5 * (quality >= SURE)) / (self.seen[form] + 0.5) >= 0.42
