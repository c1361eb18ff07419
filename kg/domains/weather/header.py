"""A bulletin's header and headings, found by its style guide's patterns."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple

from kg.domains.weather.concepts import Guide
from kg.domains.weather.knowledge import Knowledge
from kg.errors import InputError
from kg.text.documents import Document
from kg.text.folding import fold

_HEADER_LENGTH = 600
_DAY = timedelta(days=1)


class Period(NamedTuple):
    """When statements hold, in the bulletin's local time."""

    start: datetime
    end: datetime

    @property
    def is_night(self) -> bool:
        return self.end - self.start <= timedelta(hours=15) and (self.start.hour >= 18 or 0 < self.end.hour <= 7)

    @property
    def is_whole_day(self) -> bool:
        return self.end - self.start >= timedelta(hours=23)

    def day(self, ends_night: bool) -> date:
        """The day whose observations check it. A night's minimum falls on the morning that ends it."""
        return (self.end - timedelta(seconds=1) if ends_night and self.is_night else self.start).date()


@dataclass(frozen=True, slots=True)
class Header:
    issued: datetime | None = None
    validity: Period | None = None
    region: str | None = None
    type: str | None = None


class Section(NamedTuple):
    """A stretch of forecast text between headings."""

    start: int
    end: int
    period: Period | None
    region: str | None


def read_header(document: Document, guide: Guide, known: Knowledge) -> tuple[Header, list[Section]]:
    """The header, from the text or from a record's `issued`, `valid_from`, `valid_to` and `area`, and the body."""
    text = document.text
    matches = [found for pattern in guide.headers if (found := pattern.search(text, 0, _HEADER_LENGTH))]
    # A header opens the text: "forecast for the coast" further down is not one.
    opening, reach = [], 0
    for found in sorted(matches, key=lambda found: found.start()):
        if found.re.groupindex.keys() != {"region", "type"} or found.start() - reach < 80:
            opening.append(found)
            reach = found.end()
    fields: dict[str, str] = {}
    for found in opening:
        fields = {name: value for name, value in found.groupdict().items() if value} | fields
    try:
        header = _with_record(_header(fields, known), document.fields)
        headings = [found for pattern in guide.headings for found in pattern.finditer(text)]
        sections = list(_sections(text, opening, headings, header, known))
    except (ValueError, OverflowError) as error:
        raise InputError(f"the bulletin {document.id} has a date that cannot be read: {error}") from None
    if header.validity is None and (periods := [section.period for section in sections if section.period]):
        header = replace(header, validity=Period(periods[0].start, max(period.end for period in periods)))
    return header, sections


def _sections(
    text: str, opening: list[re.Match[str]], headings: list[re.Match[str]], header: Header, known: Knowledge
) -> Iterator[Section]:
    """What the header and headings leave. A heading may start another period, or another zone of the product."""
    first_day = header.issued.date() if header.issued else None
    start, period, region, day = 0, header.validity, header.region, first_day
    for found in sorted([*opening, *headings], key=lambda found: found.start()):
        if text[start : found.start()].strip():
            yield Section(start, found.start(), period, region)
        if found not in opening and found.end() > start:
            if zone := found.groupdict().get("region"):
                region, day = zone, first_day
            elif later := _heading_period(found.groupdict(), header, day, known):
                period, day = later, later.start.date()
        start = max(start, found.end())
    if text[start:].strip():
        yield Section(start, len(text), period, region)


def _month(name: str, known: Knowledge) -> int:
    if not name.isdigit() and fold(name) not in known.months:
        raise ValueError(f"{name!r} is not a month")
    return int(name) if name.isdigit() else known.months[fold(name)]


def _header(fields: Mapping[str, str], known: Knowledge) -> Header:
    issued = None
    if {"year", "month", "day"} <= fields.keys():
        hour = int(fields.get("hour", 0))
        if "half" in fields:
            hour = hour % 12 + 12 * (fields["half"].lower() == "pm")
        day = date(int(fields["year"]), _month(fields["month"], known), int(fields["day"]))
        issued = datetime.combine(day, time(hour, int(fields.get("minute", 0))))
    region = " ".join(fields.get("region", "").split())
    if region.isupper() and known.atlas.named(region):
        region = region.title()
    kind = fields.get("type", "") + fields.get("number", "")
    return Header(issued, _validity(fields, issued, known), region or None, kind or None)


def _validity(fields: Mapping[str, str | None], issued: datetime | None, known: Knowledge) -> Period | None:
    number, month, year = (fields.get(name) for name in ("valid_day", "valid_month", "valid_year"))
    if number and month and year:
        day = date(int(year), _month(month, known), int(number))
    elif number and issued:
        # Only the day of the month is given: it is the first such day from the issue on.
        days = [issued.date() + ahead * _DAY for ahead in range(31)]
        day = next((day for day in days if day.day == int(number)), None) or days[0].replace(day=int(number))
    else:
        return None
    midnight = datetime.combine(day, time())
    first, last = int(fields.get("from_hour") or 0), int(fields.get("to_hour") or 24)
    return Period(midnight + timedelta(hours=first), midnight + timedelta(hours=last if last > first else last + 24))


def _heading_period(
    fields: Mapping[str, str | None], header: Header, last: date | None, known: Knowledge
) -> Period | None:
    """`.TONIGHT...` and `Monday:` name half days, from six to six, counted on from the heading before."""
    if "period" not in fields or last is None:
        return _validity(fields, header.issued, known)
    weekday = known.weekdays.get(fold(fields.get("weekday") or ""))
    day = last + (weekday - last.isoweekday()) % 7 * _DAY if weekday else last
    start = datetime.combine(day, time(18 if fields.get("night") or fields.get("weeknight") else 6))
    return Period(start, start + timedelta(hours=12))


def _with_record(header: Header, record: Mapping[str, Any]) -> Header:
    if not record:
        return header
    issued, start, end = (
        datetime.fromisoformat(str(record[name])) if record.get(name) else None
        for name in ("issued", "valid_from", "valid_to")
    )
    validity = header.validity
    if start is not None:
        if end is None or len(str(record["valid_to"])) <= len("YYYY-MM-DD"):
            end = (end or start) + _DAY  # a date alone includes its day
        if (start.tzinfo is None) != (end.tzinfo is None):
            end = end.replace(tzinfo=start.tzinfo)
        if end <= start:
            raise ValueError("valid_to is not after valid_from")
        validity = Period(start, end)
    region = record.get("area") or record.get("region") or header.region
    return Header(issued or header.issued, validity, None if region is None else str(region), header.type)
