"""Which place each claim is about. A place closes the claims before it, or opens those after it."""

from copy import copy

from kg.domains.weather.claims import Claim, Paragraph
from kg.domains.weather.concepts import Attribute
from kg.domains.weather.lexicon import Item, beside, roles
from kg.domains.weather.names import WX
from kg.domains.weather.places import Place

_SOFT = roles("filler, article, qualifier, time, in, to, of, sign, hedge, also")
_HANGING = roles("with, that, where, then, veer, hedge")
_BEFORE_PLACE = roles("filler, article, time, in, comma")
_ACTING = roles("break, except, subject, focus, comparative, hedge, then, there, latter")
_ELLIPSIS = roles("hedge, also, focus")


class Locator:
    """Walks one sentence. Claims that are repeated for a further place are added as copies."""

    def __init__(self, items: list[Item], claims: list[Claim], paragraph: Paragraph) -> None:
        self._items, self._claims, self._paragraph = items, claims, paragraph
        self._at: dict[int, list[Claim]] = {}
        for claim in claims:
            self._at.setdefault(claim.at, []).append(claim)
        self._pending: list[Claim] = []
        self._closed: list[Claim] = []
        self._lead: Place | None = None
        self._previous: Place | None = None
        #: The roles met since the last claim or place, and those between the last place and the pending claims.
        self._gap: list[str] = []
        self._opener: list[str] = []
        self._excepted: list[Claim] = []

    def locate(self) -> None:
        for at, item in enumerate(self._items):
            if item.place is not None:
                self._place(at, item.place)
                self._gap = []
            elif at in self._at:
                self._claim(at, self._at[at])
                self._gap = []
            elif item.role in _ACTING:
                self._link(at, item)
            else:
                self._gap.append(item.role)
        self._close(self._fallback())
        self._claims.sort(key=lambda claim: claim.at)

    def _link(self, at: int, item: Item) -> None:
        self._gap.append(item.role)
        if item.role == "break":
            self._close(self._fallback())
            self._previous = None
        elif item.role == "except":
            self._close(self._fallback())
            self._excepted = self._closed or self._last_said()
        elif item.role == "subject" and self._excepted:  # "salvo las mínimas en el norte"
            self._excepted = [
                one for one in self._excepted if one.attribute in item.concept.attributes
            ] or self._excepted
        elif self._singles_out(at, item) or (item.role == "then" and "comma" in self._gap and self._fallback()):
            self._close(self._fallback())
        elif item.role in ("there", "latter"):
            place = self._previous or next((one.place for one in reversed(self._paragraph.claims) if one.place), None)
            if place is not None and item.role == "latter":
                place = _last_listed(place)
            self._previous = place
            self._close(place)

    def _singles_out(self, at: int, item: Item) -> bool:
        """`sobre todo en el norte`, `less likely in the south`: what was said holds beyond the next place."""
        cue = item.role in ("focus", "comparative") or (item.role == "hedge" and "comma" in self._gap)
        return cue and beside(self._items, at, 1, _SOFT).place is not None

    def _last_said(self) -> list[Claim]:
        """The closing claims of the sentence before."""
        said = self._paragraph.claims
        return [claim for claim in said[-8:] if claim.place is said[-1].place]

    def _fallback(self) -> Place | None:
        """The place of claims that have none of their own."""
        fresh = "and" in self._opener and _HANGING.isdisjoint(self._opener) and "subject" in self._opener
        changes = any(WX.ByChange in claim.attribute.methods for claim in self._pending)
        if changes and (fresh or ("and" in self._opener and self._lead is not None)):
            return self._lead
        return self._previous or self._lead

    def _claim(self, at: int, claims: list[Claim]) -> None:
        if self._pending and self._starts_anew(at, claims[0]):
            self._close(self._fallback())
        if not self._pending:
            self._opener = self._gap
            self._share_strength(at, claims[0])
        self._pending += claims

    def _starts_anew(self, at: int, claim: Claim) -> bool:
        """Whether the next place is for this claim but not for the pending ones."""
        gap, attribute = self._gap, claim.attribute
        if "then" in gap or "veer" in gap or "or" in gap or not ("comma" in gap or "and" in gap or "but" in gap):
            return False
        if "comma" in gap and "and" in gap and (self._previous or self._lead):
            return True
        if (
            "comma" in gap
            and "with" in gap
            and not _is_wet(claim)
            and self._pending[-1].attribute.variable == attribute.variable
        ):
            return True  # "viento moderado, con rachas fuertes en la costa"
        if "comma" in gap and "with" in gap and self._previous and {"comma", "and"}.isdisjoint(self._opener):
            return True  # "nieve en el norte a 900 m, con acumulados en el Pirineo"
        if "comma" in gap and "that" in gap and not attribute.is_occurrence:
            return True  # "lluvias, que podrán ser fuertes en el oeste"
        if "comma" in gap and self._varies_by_place(claim):
            return True
        if self._returns_to(attribute):
            return True
        if "and" in gap and "comma" not in gap and "but" not in gap:
            return False
        if beside(self._items, at, 1, _SOFT).role == "comma":
            return False  # an aside: "fuertes, incluso muy fuertes, en Galicia"
        if attribute.is_occurrence or WX.ByCompass in attribute.methods:
            return False
        return any(one.attribute is attribute for one in self._pending)

    def _returns_to(self, attribute: Attribute) -> bool:
        """`nuboso en el norte con lluvias y despejado en el sur`: the rain hangs on the place before."""
        if _HANGING.isdisjoint(self._opener) or self._previous is None:
            return False
        listed = "comma" not in self._gap and any(one.attribute is attribute for one in self._pending)
        return not listed and any(one.attribute is attribute for one in self._closed)

    def _varies_by_place(self, claim: Claim) -> bool:
        """`viento del oeste, moderado en la costa y flojo en el interior`: the direction holds for both."""
        if claim.attribute.term != WX.WindSpeed or any(one.attribute.term != WX.WindDirection for one in self._pending):
            return False
        later = [one for one in self._claims if one.at > claim.at and one.subject is claim.subject]
        return bool(later) and all(one.attribute is claim.attribute for one in later)

    def _share_strength(self, at: int, claim: Claim) -> None:
        """`fuerte de poniente en el Estrecho y de cierzo en el Ebro`: the strength holds for both."""
        if WX.ByCompass in claim.attribute.methods and set(self._gap) - {"time"} in _OF_AFTER_LIST:
            strengths = [one for one in self._closed if one.attribute.term in (WX.WindSpeed, WX.WindGust)]
            self._pending += [self._repeat(one, at) for one in strengths]

    def _place(self, at: int, place: Place) -> None:
        gap = self._gap
        for claim in self._excepted:
            claim.excluding += (place,)
        if self._excepted and not self._pending:
            self._excepted, self._previous = [], place
            return
        self._excepted = []
        follows = self._claim_follows(at)
        opens = place.leads or (follows and self._opens(at))
        if self._pending and not opens:
            self._close(place)
        elif not opens and ("comparative" in gap or ("situation" in gap and "hedge" not in gap)):
            pass  # nothing is claimed of it, but what follows may hang on it
        elif not opens and (not follows or (self._closed and not _ELLIPSIS.isdisjoint(gap))):
            continues = not _ELLIPSIS.isdisjoint(gap)
            linked = "unknown" not in gap and not {"and", "comma", "that"}.isdisjoint(gap)
            source = self._closed if continues or linked else []
            source = source or (self._last_said() if continues else [])
            if not source and all(item.role != "situation" for item in self._items):
                self._items[at].unread = True
            self._pending = [self._repeat(claim, at) for claim in _main(source)]
            self._close(place)
        else:
            self._close(self._fallback())
            self._lead, self._previous, self._opener = place, None, []
            return
        self._previous = place

    def _opens(self, at: int) -> bool:
        before = beside(self._items, at, -1, _BEFORE_PLACE)
        return before.role in ("and", "that") and _ELLIPSIS.isdisjoint(self._gap)

    def _claim_follows(self, at: int) -> bool:
        for later in range(at + 1, len(self._items)):
            if later in self._at:
                return True
            if self._items[later].role == "break":
                break
        return False

    def _repeat(self, claim: Claim, at: int) -> Claim:
        repeated = copy(claim)
        repeated.at, repeated.origin, repeated.excluding, repeated.time = at, claim, (), None
        self._claims.append(repeated)
        return repeated

    def _close(self, place: Place | None) -> None:
        if place is None and self._pending and self._refers_back():
            place = self._paragraph.claims[-1].place
        for claim in self._pending:
            claim.place = place
            claim.within = self._lead if place is not self._lead else None
        if self._pending:
            self._closed, self._pending = self._pending, []

    def _refers_back(self) -> bool:
        """`Serán en forma de nieve.`: a sentence on rain with no place of its own goes on about the one before."""
        said, items = self._paragraph.claims, self._items
        if not said or not _is_wet(said[-1]) or not _is_wet(self._pending[0]) or any(item.place for item in items):
            return False
        return any("continuation" in item.senses for item in items[: self._claims[0].at])


def _is_wet(claim: Claim) -> bool:
    return claim.attribute.variable in ("precipitation", "storms")


_OF_AFTER_LIST = ({"of", "and"}, {"of", "comma"}, {"of", "and", "comma"}, {"and", "article"})


def _main(claims: list[Claim]) -> list[Claim]:
    """What `sin descartarlas en Cataluña` repeats: the first things that happen, without their strength."""
    happening = [claim for claim in claims if claim.attribute.is_occurrence]
    return [claim for claim in happening if claim.at <= happening[0].at + 2] or claims


def _last_listed(place: Place) -> Place:
    words = place.words
    first = max((at + 1 for at, word in enumerate(words) if word.role in ("and", "comma")), default=0)
    while words[first].role in ("of", "article", "in"):
        first += 1
    return Place(words[first].start, place.end, words[first:])
