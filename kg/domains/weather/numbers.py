"""Numbers, ranges, bounds and clock times, each gathered into one item."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from kg.domains.weather.concepts import Concept, Guide, Unit
from kg.domains.weather.descriptions import whole
from kg.domains.weather.lexicon import EDGE, Item, beside, roles
from kg.domains.weather.names import KIND
from kg.store.terms import Term

_DASHES = ("-", "–", "—", "−")
_BEFORE_NUMBER = roles("article, of, to, filler")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,]\d{3})+")
_PLAIN = re.compile(r"\d{0,9}[.,]?\d{1,9}")


@dataclass(slots=True)
class Quantity:
    """A number or range as written. `kinds` are the kinds of quantity that its unit allows, if it has one."""

    low: float
    high: float
    unit: Unit | None = None
    kinds: frozenset[Term] = frozenset()
    comparator: Concept | None = None


class NumberReader:
    """Rewrites one sentence's items."""

    def __init__(self, items: list[Item], guide: Guide, units: Mapping[Term, Unit]) -> None:
        self._items, self._guide, self._units = items, guide, units

    def read(self) -> list[Item]:
        found: list[Item] = []
        done = 0
        openers = [
            at
            for at, item in enumerate(self._items)
            if item.role == "digits" or item.text in _DASHES or not _OPENERS.isdisjoint(item.senses)
        ]
        for at in openers:
            if at >= done:
                found += self._items[done:at]
                done = self._clock(at, found) or self._quantity(at, found) or at
        return found + self._items[done:]

    def _at(self, at: int) -> Item:
        return self._items[at] if at < len(self._items) else EDGE

    def _clock_end(self, at: int) -> int:
        if "noon" in self._at(at).senses:
            return at + 1
        if self._at(at).role != "digits":
            return 0
        if self._at(at + 1).text == ":" and self._at(at + 2).role == "digits":
            return at + 3 + ("clock" in self._at(at + 3).senses)
        return at + 2 if "clock" in self._at(at + 1).senses else 0

    def _clock(self, at: int, found: list[Item]) -> int:
        """`after 1pm`, `between noon and 4pm`, `a partir de las 18 horas`."""
        after = self._clock_end(at)
        if self._at(after or at + 1).role in ("and", "to"):
            second = (after or at + 1) + 1
            after = self._clock_end(second + (self._at(second).role == "article")) or after
        if after:
            start = self._items[at].start
            while found and not _BEFORE_CLOCK.isdisjoint(found[-1].senses):
                start = found.pop().start
            found.append(Item("time", start, self._items[after - 1].end, {}))
        return after

    def _value(self, at: int) -> tuple[float, float, int] | None:
        """One number or decade: its bounds and the position after it."""
        parts: list[Concept] = []
        while "decade part" in self._at(at).senses:
            parts.append(self._at(at).senses["decade part"][-1])
            at += 2 if self._at(at + 1).role == "to" or self._at(at + 1).text in _DASHES else 1
        item, sign = self._at(at), 1
        if item.text in _DASHES and self._at(at + 1).start == item.end:
            at, item, sign = at + 1, self._at(at + 1), -1
        if "numeral" in item.senses:
            numeral = item.senses["numeral"][-1]
            number, is_decade = numeral.number, numeral.high is not None
            at += "unit" not in item.senses  # "an inch" is its own unit
        elif item.role == "digits" and (_GROUPED.fullmatch(item.text) or _PLAIN.fullmatch(item.text)):
            digits = re.sub("[.,]", "", item.text) if _GROUPED.fullmatch(item.text) else item.text.replace(",", ".")
            number = whole(sign * float(digits))
            is_decade = "decade" in self._at(at + 1).senses and self._at(at + 1).start == item.end
            at += 1 + is_decade
        else:
            return None
        if not is_decade:
            return None if parts else (number, number, at)
        spans = [span for part in parts if (span := self._guide.interval(part.term))]
        return (number + (spans[0].low or 0), number + (spans[-1].high or 0), at) if spans else (number, number + 9, at)

    def _unit(self, at: int, quantity: Quantity) -> int:
        """Read any unit and `below zero` at a position into the quantity."""
        item = self._at(at)
        if "unit" in item.senses:
            quantity.unit = self._units[item.senses["unit"][-1].term]
            quantity.kinds, at = quantity.unit.kinds, at + 1
        elif "degrees" in item.senses and (item.role != "or" or item.start == self._at(at - 1).end):  # º folds to o
            quantity.kinds, at = frozenset([KIND.Temperature]), at + 1
        return at

    def _quantity(self, at: int, found: list[Item]) -> int:
        first = self._value(at)
        if first is None:
            return 0
        quantity = Quantity(first[0], first[1])
        start = self._items[at].start
        lead = len(found) - 1
        while lead >= 0 and found[lead].role in _BEFORE_NUMBER:
            lead -= 1
        opener = found[lead] if lead >= 0 else EDGE
        after = self._range(self._unit(first[2], quantity), quantity, "between" in opener.senses)
        if "comparator" in opener.senses or "between" in opener.senses:
            quantity.comparator = opener.senses.get("comparator", (None,))[-1]
            start = opener.start
            del found[lead:]
        # "superar puntualmente los 38", "above about 30": a bound may stand a word or two further back.
        bound = beside(found, len(found), -1, _BEFORE_NUMBER | {"qualifier", "time", "but"})
        if bound.role == "comparator" and bound.concept.number:
            quantity.comparator = bound.concept
        if "trailing bound" in self._at(after).senses:
            quantity.comparator, after = self._at(after).concept, after + 1
        found.append(Item("number", start, self._items[after - 1].end, {}, quantity=quantity))
        return after

    def _range(self, at: int, quantity: Quantity, between: bool) -> int:
        """Extend a quantity with the rest of its range, if it has one."""
        first_negative = self._is_negative(at)
        if first_negative:
            quantity.low, quantity.high, at = -quantity.high, -quantity.low, at + 1
        link = self._at(at)
        if not (link.role in ("to", "or") or link.text in (*_DASHES, "/") or (between and link.role == "and")):
            return at
        begin = at + 1
        while self._at(begin).role == "article" or "comparator" in self._at(begin).senses:
            begin += 1
        second = self._value(begin)
        if second is None:
            return at
        low, high, at = second
        at = self._unit(at, quantity)
        if link.text == "/" and quantity.low < high <= 8 and quantity.kinds & {KIND.Length, KIND.Distance}:
            quantity.low = quantity.high = quantity.low / high
            return at
        if self._is_negative(at):
            low, high, at = -high, -low, at + 1
            if not first_negative:
                quantity.low, quantity.high = -quantity.high, -quantity.low
        elif first_negative and "comparator" in self._at(at).senses:
            at += 1  # "5 below to 5 above"
        quantity.low, quantity.high = min(quantity.low, low), max(quantity.high, high)
        return at

    def _is_negative(self, at: int) -> bool:
        return "negative" in self._at(at).senses and self._at(at + 1).role != "digits"


_OPENERS = roles("numeral, decade part, noon")
_BEFORE_CLOCK = roles("limit, between, article, in, to, of, comparator")
