"""Hedges, negation, qualifiers and times of day, each given to the claims that it governs."""

from kg.domains.weather.claims import Claim
from kg.domains.weather.concepts import Guide
from kg.domains.weather.lexicon import Item, beside, roles
from kg.text.annotation import Status

_CLAUSE_ENDS = roles("break, then, but, except, hedge, negation, where")
_BEFORE_CLAIM = roles("filler, article, of, that, with, qualifier, subject, also, in, to, degree, change, time, but")
_NEXT_TO = roles("filler, of, subject, degree, article")
_SEGMENT_ENDS = roles("comma, break, then, veer, but")


class Modifiers:
    """Applies one sentence's modifiers."""

    def __init__(self, items: list[Item], claims: list[Claim], guide: Guide) -> None:
        self._items, self._claims, self._guide = items, claims, guide
        self._at: dict[int, list[Claim]] = {}
        for claim in claims:
            self._at.setdefault(claim.at, []).append(claim)

    def apply(self) -> list[Claim]:
        """The claims that stand."""
        for at, item in enumerate(self._items):
            if item.role == "hedge" and not self._is_denied(at):
                for claim in self._governed(at):
                    claim.status, claim.probability = Status.UNCERTAIN, self._guide.interval(item.concept.term)
            elif item.role == "negation":
                governed = self._governed(at)
                item.unread = not governed and not self._continues_negation(at)
                self._negate(governed)
            elif item.role == "qualifier":
                self._qualify(at, item)
            elif item.role == "time":
                self._time(at, item)
        for claim in self._claims:
            if claim.origin is not None and claim.status is Status.PRESENT:
                claim.status, claim.probability = claim.origin.status, claim.origin.probability
                claim.qualifiers = claim.qualifiers or claim.origin.qualifiers
        return self._claims

    def _is_denied(self, at: int) -> bool:
        """`no chance of rain`, `sin riesgo de tormentas`: the hedge leaves nothing in doubt."""
        before = beside(self._items, at, -1, roles("filler, article"))
        return before.role == "negation" and not before.looks_back and beside(self._items, at, 1).role != "where at"

    def _continues_negation(self, at: int) -> bool:
        """Whether a cue that found nothing to govern is about the situation, or follows one that did."""
        return any(item.role == "situation" for item in self._items) or any(
            claim.status is Status.ABSENT and claim.at < at for claim in self._claims
        )

    def _next_claim(self, at: int, step: int, skipping: frozenset[str]) -> int | None:
        at += step
        while 0 <= at < len(self._items):
            if at in self._at:
                return at
            if self._items[at].role not in skipping:
                break
            at += step
        return None

    def _governed(self, at: int) -> list[Claim]:
        """The claims after a cue up to the end of their clause; for `rain likely`, those before it."""
        following = self._items[at + 1].role if at + 1 < len(self._items) else "edge"
        first = self._next_claim(at, 1, _BEFORE_CLAIM | {"hedge", "where at", "or", "term"})
        before = self._next_claim(at, -1, roles("filler, subject, qualifier"))
        if self._items[at].looks_back:
            before = self._next_claim(at, -1, _BEFORE_CLAIM | {"where at"})
        if before is not None and (first is None or following in ("in", "time", "with") or self._items[at].looks_back):
            return self._walk(before, -1)
        if first is None and beside(self._items, at, 1, roles("filler, that, of")).role == "qualifier":
            return []  # "nieblas que pueden ser persistentes" doubts only the qualifier
        if first is None:
            located = self._next_claim(at, -1, _BEFORE_CLAIM | {"where at", "comma"})
            return [] if located is None or self._items[at].role == "negation" else self._walk(located, -1)
        return self._walk(first, 1)

    def _walk(self, at: int, step: int) -> list[Claim]:
        governed: list[Claim] = []
        while 0 <= at < len(self._items):
            role = self._items[at].role
            claims = self._at.get(at, [])
            if governed and (role in _CLAUSE_ENDS or role == "where at" or (step < 0 and role == "with")):
                break
            if role == "comma" and (step < 0 or not self._continues_list(at)):
                break
            if governed and role == "and" and step > 0 and self._has_own_coverage(at + 1):
                break
            if governed and claims and _family(claims[0]) != _family(governed[0]):
                break
            governed += claims
            if role == "where at":
                break
            at += step
        return governed if step > 0 else [claim for claim in governed if claim.status is Status.PRESENT]

    def _has_own_coverage(self, at: int) -> bool:
        """`a chance of rain and patchy fog`: the fog is not in doubt."""
        return [item.role for item in self._items[at : at + 2]] == ["qualifier", "subject"]

    def _continues_list(self, comma: int) -> bool:
        return comma + 1 in self._at and self._items[comma + 1].role == "subject" and comma - 1 in self._at

    def _negate(self, claims: list[Claim]) -> None:
        """`sin lluvias fuertes` denies the strength, not the rain."""
        described = {claim.subject for claim in claims if self._items[claim.at].role == "term"}
        for claim in claims:
            if self._items[claim.at].role == "subject" and claim.subject in described:
                self._claims.remove(claim)
                self._at[claim.at].remove(claim)
            else:
                claim.status = Status.ABSENT

    def _qualify(self, at: int, item: Item) -> None:
        ahead = self._next_claim(at, 1, _NEXT_TO)
        behind = self._next_claim(at, -1, _BEFORE_CLAIM | {"and", "or", "comma", "hedge", "where at"})
        if ahead is not None:
            claims = self._at[ahead] + (self._at.get(ahead + 2, []) if self._is_joined(ahead + 1) else [])
        elif behind is not None and self._at[behind]:
            subject = self._at[behind][-1].subject
            claims = [one for one in self._claims if one.subject is subject and behind - 4 <= one.at <= behind]
        else:
            return
        chance = self._guide.interval(item.concept.term)
        for claim in claims:
            claim.qualifiers += (item.concept,)
            if chance is not None and claim.attribute.is_occurrence and claim.probability is None:
                claim.status, claim.probability = Status.UNCERTAIN, chance

    def _is_joined(self, at: int) -> bool:
        return at + 1 < len(self._items) and self._items[at].role == "and" and self._items[at + 1].role == "subject"

    def _time(self, at: int, item: Item) -> None:
        items = self._items
        first = last = at
        while first > 0 and items[first - 1].role not in _SEGMENT_ENDS and not self._ends_group(first - 1):
            first -= 1
        while last + 1 < len(items) and items[last + 1].role not in _SEGMENT_ENDS and not self._ends_group(last + 1):
            last += 1
        before = [claim for claim in self._claims if first <= claim.at < at and claim.time is None]
        after = [claim for claim in self._claims if at < claim.at]
        if not before and first > 0 and items[first - 1].role == "comma" and not after:
            # "cloudy with showers, mainly after 1pm" times the showers alone
            before = [one for one in self._claims if one.time is None and _family(one) == _family(self._claims[-1])]
        elif not before and at > 1 and items[at - 1].role == "focus":
            before = self._walk(
                self._next_claim(at, -1, _BEFORE_CLAIM | roles("focus, comparative, comma, hedge, where at")) or 0, -1
            )
        if not before and any(claim.at < at for claim in self._claims):
            after = [claim for claim in after if claim.at <= last] or [c for c in after if c.place is after[0].place]
        for claim in before or after:
            claim.time = item

    def _ends_group(self, at: int) -> bool:
        """An `and` right after a place or a time starts something new."""
        return self._items[at].role == "and" and at > 0 and self._items[at - 1].role in ("where at", "time")


def _family(claim: Claim) -> bool:
    """A hedge on rain reaches the storms and gusts beside it, but not the sky or the temperature."""
    return claim.attribute.variable in ("cloudiness", "temperature")
