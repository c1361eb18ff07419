"""What extraction gives: a bulletin and its statements."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kg.domains.weather.areas import Scope
from kg.domains.weather.concepts import Attribute, Guide, Interval
from kg.domains.weather.header import Header, Period
from kg.text.annotation import Status
from kg.text.documents import Document
from kg.text.tokens import Span


class Statement(NamedTuple):
    """One value forecast for one attribute in one area. `start` and `end` locate `text`, its source words."""

    start: int
    end: int
    text: str
    about: Attribute
    value: str | None
    interval: Interval
    #: The number as written, where the interval comes from one: 67 for "near 67".
    stated: float | None
    status: Status
    probability: Interval | None
    time: str | None
    hours: tuple[float, float] | None
    period: Period | None
    region: str | None
    #: The text's words for the place; the bulletin's region where it has none.
    area: str | None
    area_span: Span | None
    within: str | None
    excluding: tuple[str, ...]
    scope: Scope
    qualifiers: tuple[str, ...]
    #: True of what follows from the text without being worded, such as the speed of a wind with no adjective.
    implied: bool
    #: Why daily observations cannot check it; None if they can.
    reason: str | None

    @property
    def variable(self) -> str:
        return self.about.variable

    @property
    def attribute(self) -> str:
        return self.about.name

    @property
    def low(self) -> float | None:
        return self.interval.low

    @property
    def high(self) -> float | None:
        return self.interval.high

    @property
    def unit(self) -> str | None:
        return self.interval.unit.symbol if self.interval.unit else None

    def to_json(self) -> dict[str, Any]:
        chance = self.probability
        return {
            "start": self.start,
            "end": self.end,
            "text": self.text,
            "variable": self.about.variable,
            "attribute": self.about.name,
            "low": self.interval.low,
            "high": self.interval.high,
            "unit": self.unit,
            "value": self.value,
            "stated": self.stated,
            "assumed": self.interval.assumed or bool(chance and chance.assumed),
            "implied": self.implied,
            "status": self.status.value,
            "probability": [chance.low, chance.high] if chance else None,
            "qualifiers": list(self.qualifiers),
            "time": self.time,
            "hours": list(self.hours) if self.hours else None,
            "day": self.period.day(self.about.ends_night).isoformat() if self.period else None,
            "area": self.area,
            "within": self.within,
            "excluding": list(self.excluding),
            "verifiable": self.reason is None,
            "reason": self.reason,
        }


@dataclass(frozen=True, slots=True)
class Bulletin:
    """A forecast as read. `unread` holds the wording that was not understood."""

    document: Document
    guide: Guide = field(repr=False)
    header: Header
    statements: tuple[Statement, ...]
    unread: tuple[Span, ...]

    @property
    def id(self) -> str:
        return self.document.id

    def to_json(self) -> dict[str, Any]:
        header, text = self.header, self.document.text
        return {
            "id": self.id,
            "guide": self.guide.name,
            "issued": header.issued.isoformat() if header.issued else None,
            "valid_from": header.validity.start.isoformat() if header.validity else None,
            "valid_to": header.validity.end.isoformat() if header.validity else None,
            "region": header.region,
            "type": header.type,
            "statements": [statement.to_json() for statement in self.statements],
            "unread": [{"start": span.start, "end": span.end, "text": span.of(text)} for span in self.unread],
        }
