"""A claim is a statement in the making: later passes give it a place, a status and a time."""

from dataclasses import dataclass, field

from kg.domains.weather.concepts import Attribute, Concept, Interval
from kg.domains.weather.lexicon import EDGE, Item
from kg.domains.weather.places import Place
from kg.text.annotation import Status

UNBOUNDED = Interval()


@dataclass(slots=True, eq=False)
class Claim:
    """One value of one attribute, with all that later passes learn about it. `at` is its item's position."""

    attribute: Attribute
    at: int
    start: int
    end: int
    value: str | None = None
    interval: Interval = UNBOUNDED
    subject: Item = EDGE
    stated: float | None = None
    implied: bool = False
    origin: Claim | None = None
    place: Place | None = None
    within: Place | None = None
    excluding: tuple[Place, ...] = ()
    status: Status = Status.PRESENT
    probability: Interval | None = None
    time: Item | None = None
    qualifiers: tuple[Concept, ...] = ()


@dataclass(slots=True)
class Paragraph:
    """What later sentences may leave unsaid."""

    subjects: list[Item] = field(default_factory=list)
    changing: dict[Attribute, None] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)

    @property
    def topic(self) -> str | None:
        return self.subjects[-1].concept.variable if self.subjects else None


def _offers_choice(between: list[Item]) -> bool:
    return any("or" in item.senses or "to" in item.senses for item in between)


def join_alternatives(claims: list[Claim], items: list[Item]) -> list[Claim]:
    """`flojo o moderado` is one claim, whose interval covers both."""
    joined: list[Claim] = []
    for claim in claims:
        earlier = next((one for one in reversed(joined[-3:]) if one.attribute is claim.attribute), None)
        if earlier is None or earlier.interval.unit is None or earlier.interval.unit is not claim.interval.unit:
            joined.append(claim)
            continue
        between = {item.role for item in items[earlier.at + 1 : claim.at]}
        if (
            claim.value is None
            or not _offers_choice(items[earlier.at + 1 : claim.at])
            or not between <= {"or", "to", "with", "in", "change", "subject", "filler"}
        ):
            joined.append(claim)
            continue
        pair = sorted((earlier, claim), key=lambda one: -1e9 if one.interval.low is None else one.interval.low)
        highs = [one.interval.high for one in pair]
        high = None if None in highs else max(bound for bound in highs if bound is not None)
        assumed = earlier.interval.assumed or claim.interval.assumed
        earlier.interval = Interval(pair[0].interval.low, high, claim.interval.unit, assumed)
        earlier.value = " or ".join(dict.fromkeys(one.value for one in pair if one.value)) or None
        for link in items[earlier.at + 1 : claim.at]:
            link.role = "filler" if link.role in ("or", "to", "with") else link.role
        earlier.at, earlier.end = claim.at, max(earlier.end, claim.end)
    return joined
