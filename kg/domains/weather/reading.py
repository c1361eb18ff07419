"""What a sentence claims: each term, number and change is given to a subject and read by its attribute's method."""

from kg.domains.weather.claims import UNBOUNDED, Claim, Paragraph, join_alternatives
from kg.domains.weather.concepts import Attribute, Concept, Guide, Interval, Unit
from kg.domains.weather.knowledge import Knowledge
from kg.domains.weather.lexicon import EDGE, Item, beside, roles
from kg.domains.weather.names import WX
from kg.domains.weather.numbers import Quantity

_SOFT = roles("filler, article, qualifier, hedge, time, comparator, sign, also")
_IN_PHRASE = _SOFT | roles("term, degree, compass, of, or, to")
_IN_RUN = roles("and, or, comma, article, qualifier, term")
_AROUND_CHANGE = _SOFT | roles("of, in, or, to, degree, term, between")
_SUBJECTS_OF_CHANGE = _AROUND_CHANGE | roles("where at")


class ClaimReader:
    """Reads one sentence. Items that it can make nothing of get the role `unknown`."""

    def __init__(self, items: list[Item], paragraph: Paragraph, guide: Guide, known: Knowledge) -> None:
        self._items, self._paragraph, self._guide, self._known = items, paragraph, guide, known
        self._claims: list[Claim] = []
        #: Runs of coordinated subjects, such as "chubascos y tormentas", each with whether a "with" brought it in.
        self._runs: list[tuple[list[Item], bool]] = []
        self._change: tuple[int, Concept, list[Attribute]] | None = None
        self._bound: tuple[Attribute, Concept | None] | None = None

    def read(self) -> list[Claim]:
        for at, item in enumerate(self._items):
            reader = _READERS.get(item.role)
            if reader is not None and not reader(self, at):
                item.role = "unknown"
        subjects = [subject for run, _ in self._runs for subject in run]
        self._finish_subjects(subjects)
        if subjects:
            self._paragraph.subjects = self._runs[-1][0]
        return join_alternatives(sorted(self._claims, key=lambda claim: claim.at), self._items)

    def _add(self, attribute: Attribute, at: int, subject: Item, value: str | None, interval: Interval | None) -> Claim:
        item = self._items[at]
        near = subject in self._items[max(0, at - 4) : at + 4]
        start, end = (min(item.start, subject.start), max(item.end, subject.end)) if near else (item.start, item.end)
        self._claims.append(claim := Claim(attribute, at, start, end, value, interval or UNBOUNDED, subject))
        return claim

    def _worded(self, attribute: Attribute, at: int, subject: Item, concept: Concept) -> None:
        if concept.means in self._known.concepts:
            concept = self._known.concepts[concept.means]
        self._add(attribute, at, subject, concept.name, self._guide.interval(concept.term, attribute.term))

    def _subject(self, at: int) -> bool:
        item = self._items[at]
        concept = item.concept
        if (
            self._runs
            and not concept.states
            and beside(self._items, at, -1, roles("in, article")).role == "comparative"
        ):
            return True  # "en descenso, más acusado en las mínimas" is still about both
        joined = self._runs and beside(self._items, at, -1, _IN_RUN) is self._runs[-1][0][-1]
        if joined and not any(
            claim.subject is self._runs[-1][0][-1] and not _is_noun(claim, self._items) for claim in self._claims
        ):
            self._runs[-1][0].append(item)
        else:
            self._runs.append(([item], beside(self._items, at, -1, _SOFT | {"of"}).role == "with"))
        if concept.states is not None and not concept.unless_qualified:
            self._worded(concept.states, at, item, concept)
        return True

    def _finish_subjects(self, subjects: list[Item]) -> None:
        """Let a subject that nothing was given to speak for itself."""
        spoken = {claim.subject for claim in self._claims}
        variables = {claim.attribute.variable for claim in self._claims}
        for subject in subjects:
            concept, at = subject.concept, self._items.index(subject)
            if subject in spoken and not (concept.unless_qualified and self._is_placed_first(at)):
                continue
            if concept.states is not None:
                self._worded(concept.states, at, subject, concept)
            elif concept.attributes and beside(self._items, at, -1, _SOFT).role == "negation":
                self._add(concept.attributes[0], at, subject, None, None)
            elif WX.WindGust in (attribute.term for attribute in concept.attributes):
                self._add(self._known.attributes[WX.WindGust], at, subject, None, None)
            elif concept.variable not in variables and not (concept.term == WX.SomeStorms and variables):
                subject.unread = True

    def _is_placed_first(self, at: int) -> bool:
        """`heladas en el interior, fuertes en Pirineos`: a place comes before any term."""
        own = [claim.at for claim in self._claims if claim.subject is self._items[at]]
        return any(item.place for item in self._items[at : min(own)])

    def _candidates(self, at: int) -> list[list[Item]]:
        """The subjects that a word may be about, the likeliest run first."""
        items = self._items
        before = beside(items, at, -1, _IN_PHRASE)
        after = beside(
            items,
            at,
            1,
            roles(
                "term, compass, qualifier, or, to, sign"
                if before.role == "subject"
                else "term, compass, qualifier, or, to, sign, and"
            ),
        )
        if after.role == "subject" and before.role != "subject" and beside(items, at, 1).role == "and":
            after = after if self._guide.language == "en" else EDGE
        ahead = [[after]] if after.role == "subject" else []
        runs = [run for run, _ in reversed(self._runs)]
        if before.role != "subject" and len(runs) > 1:
            # "viento con rachas fuertes en la costa, flojo en el resto": a detached word is about the main subject.
            spoken = {claim.subject for claim in self._claims if not _is_noun(claim, items)}
            main = [run for run, accompanies in reversed(self._runs) if not accompanies and not _is_gust(run[0])]
            waiting = [run for run in runs[:1] if _is_gust(run[0]) and run[0] not in spoken]
            runs = waiting + main + runs
        later = [[item] for item in items[at + 1 :] if item.role == "subject"]
        nearest = runs[:1] + ahead if before.role == "subject" and self._guide.language != "en" else ahead
        return [*nearest, *runs, self._paragraph.subjects, *later]

    def _term(self, at: int) -> bool:
        item = self._items[at]
        if "degree" in item.senses and self._degree(at):
            return True
        unknown_noun = "unknown" in (beside(self._items, at, -1).role, beside(self._items, at, 1).role)
        if unknown_noun and all(other.role not in ("subject", "compass") for other in self._items):
            return False  # "Fuerte marejada" is not about the wind of the sentence before
        concepts = item.senses["term"]
        for run in self._candidates(at):
            fitting = [
                (attribute, subject, concept)
                for subject in run
                for concept in concepts
                for attribute in concept.attributes
                if attribute in subject.concept.attributes and WX.ByTerm in attribute.methods
            ]
            for attribute, subject, concept in {entry[0]: entry for entry in fitting}.values():
                self._worded(attribute, at, subject, concept)
            if fitting:
                return True
        return self._unattached(at, concepts[-1])

    def _unattached(self, at: int, concept: Concept) -> bool:
        """A term without a subject counts if it can mean one thing only, or if it follows a wind's direction."""
        options = concept.attributes
        if any(claim.attribute.variable == "wind" for claim in self._claims):
            options = tuple(attribute for attribute in options if attribute.term == WX.WindSpeed) or options
        elif any(run for run, _ in self._runs) or beside(self._items, at, 1).role == "subject":
            return False
        if len(options) == 1:
            self._worded(options[0], at, EDGE, concept)
        return len(options) == 1

    def _compass(self, at: int) -> bool:
        for run in [*self._candidates(at), [EDGE]]:
            attributes = self._known.attributes.values() if run == [EDGE] else run[-1].concept.attributes if run else ()
            for attribute in attributes:
                if WX.ByCompass in attribute.methods:
                    self._worded(attribute, at, run[-1], self._items[at].concept)
                    return True
        return False

    def _changing(self, at: int) -> list[Attribute]:
        """The attributes that a change word is about: `descenso de las máximas`, or those last named."""
        items = self._items
        if variable := items[at].concept.variable:  # "breezy and cooler" is not about the wind
            named = [one for run, _ in self._runs[-1:] for one in _changes(run) if one.variable == variable]
            known = self._known.attributes.values()
            return named or [one for one in known if one.variable == variable and WX.ByChange in one.methods]
        following = beside(items, at, 1, _SUBJECTS_OF_CHANGE)
        if following.role == "change" and self._is_alternative(at, items.index(following)):
            return self._changing(items.index(following))
        # "máximas en descenso y mínimas en ascenso" has no second subject for its first change.
        run = self._runs[-1][0] if self._runs else []
        if following.role == "subject":
            own = [following]
            while (more := beside(items, items.index(own[-1]), 1, roles("and, article, of"))).role == "subject":
                if beside(items, items.index(more), 1, _AROUND_CHANGE).role == "change":
                    break
                own.append(more)
            direct = beside(items, at, 1, _AROUND_CHANGE) is following
            run = own if _changes(own) or (direct and not run) or (direct and self._guide.language != "en") else run
        found = _changes(run)
        if found or (run and run[-1].concept.variable != "temperature"):
            return found
        if not run and self._paragraph.topic not in (None, "temperature"):
            return _changes(self._paragraph.subjects)
        unnamed = list(self._paragraph.changing) or _changes(self._paragraph.subjects)
        return unnamed or [self._known.attributes[term] for term in (WX.MaximumChange, WX.MinimumChange)]

    def _is_alternative(self, first: int, second: int) -> bool:
        return any(item.role == "or" for item in self._items[first:second])

    def _change_word(self, at: int) -> bool:
        items = self._items
        if beside(items, at, 1, _SOFT | {"of"}).role == "situation":
            return True
        attributes = self._changing(at)
        if not attributes:
            items[at].role = "filler" if any(item.role == "subject" for item in items) else "unknown"
            return True
        if beside(items, at, 1).role == "number" and beside(items, at, -1).role == "subject":
            quantity = items[at + 1].quantity
            if quantity and quantity.comparator:
                return True  # "temperatures falling below 30" gives a value, not a change
        self._change = (at, items[at].concept, attributes)
        self._paragraph.changing.update(dict.fromkeys(attributes))
        self._add_change(at, None)
        for before in range(at - 1, max(-1, at - 5), -1):
            if items[before].role == "change":
                break
            if "degree" in items[before].senses and self._leads_change(before):
                self._add_change(before, items[before].senses["degree"][-1], replaces=True)
        return True

    def _leads_change(self, at: int) -> bool:
        following = beside(self._items, at, 1, roles("or, to, degree, term"))
        return following.role == "change" and beside(self._items, at, -1).role != "change"

    def _add_change(self, at: int, degree: Concept | None, replaces: bool = False) -> None:
        assert self._change is not None
        word, change, attributes = self._change
        if replaces:
            self._claims = [claim for claim in self._claims if claim.at != word or claim.attribute not in attributes]
        interval = self._guide.interval(WX.Rise if change.number else change.term, degree.term if degree else None)
        name = f"{degree.name} {change.name}" if degree and change.number else change.name
        subject = self._runs[-1][0][-1] if self._runs else EDGE
        for attribute in attributes:
            claim = self._add(attribute, at, subject, name, _mirrored(interval) if change.number < 0 else interval)
            if replaces:
                claim.start, claim.end = (
                    min(claim.start, self._items[word].start),
                    max(claim.end, self._items[word].end),
                )

    def _degree(self, at: int) -> bool:
        items = self._items
        if self._leads_change(at):
            items[at].role = "degree"
            return True
        if self._change is None or not self._change[1].number:
            return False
        if self._runs and not _changes(self._runs[-1][0]):
            return False
        items[at].role = "degree"
        between = {item.role for item in items[self._change[0] + 1 : at]}
        local = any(item.role == "qualifier" and item.concept.is_partial for item in items[self._change[0] : at])
        local = local and beside(items, at, 1, _SOFT | {"in"}).place is None
        adjacent = between <= _AROUND_CHANGE | {"subject", "and"} and not local
        following = beside(items, at, 1, roles("in, article"))
        if not adjacent and (narrower := _changes([following])):  # "notables para las máximas"
            self._change = (*self._change[:2], narrower)
        self._add_change(at, items[at].senses["degree"][-1], replaces=adjacent)
        return True

    def _number(self, at: int) -> bool:
        quantity = self._items[at].quantity
        assert quantity is not None
        if self._change_amount(at, quantity):
            return True
        found = self._numbered(at, quantity)
        if found is None:
            return False
        attribute, subject = found
        comparator = quantity.comparator
        continues = comparator is None and self._bound and self._bound[0] is attribute and not self._follows_subject(at)
        earlier = self._claims[-1] if continues else None
        if continues and self._bound:
            comparator = self._bound[1]  # "superar los 35 en el sur y los 38 en el valle"
        self._bound = (attribute, comparator if comparator and comparator.number else None)
        unit = quantity.unit or self._guide.default_unit(attribute.kind)
        if unit is None and WX.ByLevel in attribute.methods:
            unit = next((claim.interval.unit for claim in self._claims if claim.attribute is attribute), None)
        if unit and not quantity.unit and not _is_possible(attribute, quantity.high, unit):
            return False  # "high near 75" is not in the guide's °C
        interval = Interval(quantity.low, quantity.high, unit)
        if comparator is not None and WX.ByLevel not in attribute.methods:
            interval = self._bounded(interval, comparator)
        claim = self._add(attribute, at, subject, None, interval)
        claim.origin = earlier
        claim.stated = quantity.low if quantity.low == quantity.high else None
        return True

    def _follows_subject(self, at: int) -> bool:
        return beside(self._items, at, -1, _SOFT | {"of"}).role == "subject"

    def _bounded(self, interval: Interval, comparator: Concept) -> Interval:
        if comparator.number > 0:
            return interval._replace(high=None)
        if comparator.number < 0:
            is_depth = interval.unit is not None and not interval.unit.offset and (interval.high or 0) > 0
            return interval._replace(low=0 if is_depth else None)
        margin = self._guide.interval(comparator.term)
        if margin and margin.unit is interval.unit and interval.low is not None and interval.low == interval.high:
            low, high = interval.low + (margin.low or 0), interval.low + (margin.high or 0)
            return Interval(low, high, interval.unit, margin.assumed)
        return interval

    def _change_amount(self, at: int, quantity: Quantity) -> bool:
        """`descenso de 3 a 5 grados`, `ascenso notable (más de 6 grados)`: the number is the size of the change."""
        if self._change is None or not self._change[1].number or abs(quantity.high) >= 20:
            return False
        word, change, attributes = self._change
        between = self._items[word + 1 : at]
        sized = beside(self._items, at, -1, roles("sign, comma, of")).role == "degree"
        if not sized and any(
            item.role not in _AROUND_CHANGE | {"subject", "limit"} or item.role == "to" for item in between
        ):
            return False
        unit = quantity.unit or self._guide.default_unit(attributes[0].kind)
        if unit is None or attributes[0].kind not in (quantity.kinds or unit.kinds):
            return False
        size = Interval(quantity.low, quantity.high, unit)
        if quantity.comparator and quantity.comparator.number:
            size = size._replace(high=None) if quantity.comparator.number > 0 else size._replace(low=0)
        elif quantity.comparator and quantity.comparator.term == WX.UpTo:
            size = size._replace(low=0)
        for claim in self._claims[-len(attributes) :]:
            if claim.attribute in attributes:
                claim.interval = (_mirrored(size) if change.number < 0 else size) or size
                claim.end = self._items[at].end
        return True

    def _numbered(self, at: int, quantity: Quantity) -> tuple[Attribute, Item] | None:
        """The attribute that a number fills, by its subject, its unit and its comparator."""
        suggested = quantity.comparator.attributes if quantity.comparator else ()
        following = beside(self._items, at, 1, roles("hedge, of, filler"))
        ahead = [[following]] if following.role == "subject" and quantity.unit else []
        runs = [run for run, _ in reversed(self._runs)]
        if (
            len(runs) > 1
            and _is_gust(runs[0][0])
            and any(claim.subject is runs[0][0] and claim.value is None for claim in self._claims)
        ):
            runs = runs[1:]
        for run in [*ahead, *runs, [EDGE], self._paragraph.subjects]:
            for subject in reversed(run):
                options = subject.concept.attributes if subject is not EDGE else self._unnamed(quantity, suggested)
                for attribute in options:
                    if not attribute.methods.isdisjoint((WX.ByNumber, WX.ByLevel)) and self._fits(quantity, attribute):
                        if attribute.term == WX.PassingTemperature:
                            attribute = next(iter(self._unnamed(quantity, suggested)), attribute)
                        return attribute, subject
        return None

    def _unnamed(self, quantity: Quantity, suggested: tuple[Attribute, ...]) -> tuple[Attribute, ...]:
        """What a number without a subject may be about."""
        if self._bound and not suggested and self._bound[1]:
            return (self._bound[0],)
        if any(claim.attribute.term == WX.WindDirection for claim in self._claims):
            return (self._known.attributes[WX.WindSpeed],)
        return suggested if quantity.kinds or _changes(self._paragraph.subjects) else ()

    def _fits(self, quantity: Quantity, attribute: Attribute) -> bool:
        if quantity.kinds:
            return attribute.kind in quantity.kinds
        return self._guide.default_unit(attribute.kind) is not None or (
            WX.ByLevel in attribute.methods and quantity.high >= 100
        )


_READERS = {
    "subject": ClaimReader._subject,
    "term": ClaimReader._term,
    "compass": ClaimReader._compass,
    "change": ClaimReader._change_word,
    "degree": ClaimReader._degree,
    "number": ClaimReader._number,
}


def _is_possible(attribute: Attribute, amount: float, unit: Unit) -> bool:
    measured = attribute.observable
    if measured is None or measured.high is None or not unit.kinds & measured.unit.kinds:
        return True
    return unit.convert(amount, measured.unit) <= measured.high


def _is_noun(claim: Claim, items: list[Item]) -> bool:
    return items[claim.at] is claim.subject


def _is_gust(subject: Item) -> bool:
    return subject.concept.term == WX.Gust


def _changes(subjects: list[Item]) -> list[Attribute]:
    """The attributes read by change; `temperaturas, sobre todo máximas` and `temperaturas máximas` give only one."""
    found = [
        [attribute for attribute in subject.concept.attributes if WX.ByChange in attribute.methods]
        for subject in subjects
        if subject.role == "subject"
    ]
    specific = [attributes for attributes in found if len(attributes) == 1] or found
    return list(dict.fromkeys(attribute for attributes in specific for attribute in attributes))


def _mirrored(interval: Interval | None) -> Interval | None:
    if interval is None:
        return None
    low, high = (None if bound is None else -bound for bound in (interval.high, interval.low))
    return interval._replace(low=low, high=high)
