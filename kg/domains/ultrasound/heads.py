"""The findings that a statement names, with their status and qualities, before they are given a place."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from kg.domains.ultrasound.places import POSITIONS, Phrase, Place
from kg.domains.ultrasound.sizes import Size
from kg.domains.ultrasound.statements import Statement
from kg.domains.ultrasound.units import ARTICLES, HEADS, JOINERS, PREPOSITIONS, SEEN, VERBS, Unit, at
from kg.domains.ultrasound.vocabulary import Concept, Kind, vocabulary
from kg.text.annotation import Status
from kg.text.negation import Negation, RuleDetector, status_of
from kg.text.tokens import Span, word_set

ANAPHORS = word_set("this these it they which largest larger smallest biggest dominant each another one second")
_MODIFIER_KINDS = (Kind.QUALITY, Kind.SIZE, Kind.SIDE, Kind.SITE)
_BETWEEN_MODIFIERS = POSITIONS | word_set(", and or / to appearing looking non mostly predominantly partially partly")
_AFTER_PREDICATE = (
    JOINERS
    | PREPOSITIONS
    | word_set(
        ". ; ( ) - with without but appearance appearing measuring consistent compatible "
        "suggesting suggestive likely which as c "
        "bilaterally relative compared when but due secondary"
    )
)
_HISTORY = word_set("history hx complains complaining presents presenting referred")
_ADVICE = word_set("recommend recommends recommended advise advised correlate correlation consider if")
_EARLIER = word_set("prior previous earlier outside recent last")
_EXPECTED = ("blood flow", "fetal cardiac activity", "ureteral jet", "intrauterine pregnancy")
_RESUMES = word_set("but however now today currently current")


@dataclass(eq=False, slots=True)
class Head:
    """A finding as it is being read. `position` is its unit's; `span` may cover more words."""

    position: int
    span: Span
    concept: Concept
    status: Status = Status.PRESENT
    qualities: list[Concept] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    phrase: Phrase | None = None
    sizes: dict[Place | None, list[Size]] = field(default_factory=dict)


def find_heads(statement: Statement, previous: Head | None, rules: RuleDetector) -> list[Head]:
    """The findings of a statement. Qualities in a statement that only goes on about `previous` are added to that."""
    units = statement.units
    _settle_modifiers(units)
    names = [Span(unit.start, unit.end) for unit in units if unit.concept and " " in unit.norm]
    negations = rules.in_sentence(statement.tokens, "en", names=names)
    heads = [
        Head(position, Span(unit.start, unit.end), unit.concept)
        for position, unit in enumerate(units)
        if unit.kind in HEADS and unit.concept
    ]
    loose = _attach_qualities(units, heads, negations, previous)
    heads += [head for position in loose if (head := _stated_by_quality(units, position))]
    for head in heads:
        unit = units[head.position]
        head.status = Status.ABSENT if unit.negated else status_of(negations, unit.start, unit.end)
    heads += _implicit(units, heads) + _gapped(units, heads)
    heads.sort(key=lambda head: head.position)
    _doubt_unseen(units, heads)
    _read_what_absence_means(units, heads)
    _attach_aspects(units, heads)
    return [
        head for head in heads if _is_about_this_examination(units, head) and not _refers_back(units, head, previous)
    ]


def _refers_back(units: list[Unit], head: Head, previous: Head | None) -> bool:
    """Whether a lesion is named again only to say more of it: "no flow within the mass"."""
    definite = (
        at(units, head.position - 1).norm in ("the", "this") and at(units, head.position - 2).norm in PREPOSITIONS
    )
    return definite and previous is not None and previous.concept.is_under(head.concept)


def _settle_modifiers(units: list[Unit]) -> None:
    """Some finding words only describe another: "abnormal thickening", "normal follicles", "no increased flow"."""
    for position, unit in enumerate(units):
        if unit.is_a("blood flow"):
            near = [*units[max(0, position - 4) : position], *_predicate(units, position)]
            if any(
                other.is_a("normal finding", "increased", "decreased") or other.norm == "abnormal" for other in near
            ):
                unit.kind = Kind.ASPECT
    for position, unit in enumerate(units):
        if unit.norm in ("abnormal", "normal", "borderline", "fatty", "malignant", "prominent"):
            following = position + 1
            while at(units, following).kind in (Kind.SITE, Kind.QUALITY) and unit.norm != "normal":
                following += 1
            later = at(units, following)
            if later.kind is Kind.ENTITY or (later.kind is Kind.STATE and unit.norm in ("abnormal", "borderline")):
                unit.read_as(None)
        # A reference range, "(normal < 6 mm)", judges nothing.
        if unit.norm == "normal" and at(units, position + 1).norm in ("<", "≤", "range", "less", "up", "value"):
            unit.read_as(None if at(units, position - 1).norm in ("(", ",", "") else unit.concept)


def _predicate(units: list[Unit], position: int) -> list[Unit]:
    """What is said of a unit after "is" or a colon."""
    for following in range(position + 1, min(position + 8, len(units))):
        if units[following].norm in (",", "with", "and"):
            break
        if units[following].norm in VERBS or units[following].norm == ":":
            return units[following + 1 : following + 3]
    return units[position + 1 : position + 2]


def _attach_qualities(
    units: list[Unit], heads: list[Head], negations: Sequence[Negation], previous: Head | None
) -> list[int]:
    """Give each quality to the finding that it describes, and return the positions of those that describe a site."""
    loose = []
    by_position = {head.position: head for head in heads}
    goes_on = previous if any(unit.norm in ANAPHORS for unit in units[:3]) else None
    for position, unit in enumerate(units):
        if unit.kind is not Kind.QUALITY or not unit.concept:
            continue
        owner = _described_ahead(units, position, by_position)
        combines = owner is None and _aspect_for(units, position) is not None
        if owner is None and not (combines and unit.is_a("increased", "decreased")):
            owner = _described_behind(units, position, by_position) or goes_on
        if owner is None:
            loose.append(position)
            continue
        denied = status_of(negations, unit.start, unit.end) is not Status.PRESENT
        together = denied and any(it.affects(unit.start, unit.end) and it.affects(*owner.span) for it in negations)
        if (not denied or together) and at(units, position - 2).norm != "non" and unit.concept not in owner.qualities:
            owner.qualities.append(unit.concept)
    return loose


def _described_ahead(units: list[Unit], position: int, heads: dict[int, Head]) -> Head | None:
    predicate = any(unit.norm in ("is", "are", "appears", "appear") for unit in units[max(0, position - 2) : position])
    predicate = predicate and not any(unit.norm == "there" for unit in units[:position])
    for following in range(position + 1, len(units)):
        unit = units[following]
        if head := heads.get(following):
            joined = any(other.norm in JOINERS for other in units[position:following])
            if head.concept.kind is Kind.STATE:
                return None if joined or _states_something(units[position]) else head
            return head if not (joined and (predicate or not head.concept.is_measurable)) else None
        if (
            unit.kind not in _MODIFIER_KINDS
            and unit.norm not in _BETWEEN_MODIFIERS
            and unit.norm not in ("amount", "of")
        ):
            return None
        if unit.norm in JOINERS and units[following - 1].kind is Kind.SITE and unit.norm not in ("or", "/"):
            return None
    return None


def _states_something(unit: Unit) -> bool:
    return frozenset([unit.concept]) in vocabulary().stated_as


def _described_behind(units: list[Unit], position: int, heads: dict[int, Head]) -> Head | None:
    """The lesion named before a quality, unless a site has become the subject since."""
    if at(units, position + 1).kind is Kind.SITE and _states_something(units[position]):
        return None
    for before in range(position - 1, -1, -1):
        head = heads.get(before)
        if head and head.concept.kind is Kind.ENTITY and head.concept.is_measurable:
            denied = at(units, before - 1).norm in ("no", "without") or at(units, before - 2).norm in ("no", "without")
            return None if denied and units[before + 1].norm == "," else head
        if head and not _states_something(units[position]) and not units[position].is_a("increased", "decreased"):
            return head
        if units[before].kind is Kind.SITE and not any(
            it.norm in PREPOSITIONS for it in units[max(0, before - 4) : before]
        ):
            return None
    return None


def _aspect_for(units: list[Unit], position: int) -> int | None:
    """The nearest aspect that makes a finding together with the quality at `position`."""
    for step in (1, -1):
        for other in range(position + step, position + 7 * step, step):
            unit = at(units, other)
            if (
                unit.kind is Kind.ASPECT
                and frozenset([unit.concept, units[position].concept]) in vocabulary().stated_as
            ):
                return other
            if unit.kind in HEADS or (unit.norm in (",", "with", "") and unit.kind is not Kind.SIZE):
                break
    return None


def _stated_by_quality(units: list[Unit], position: int) -> Head | None:
    """The finding that a quality makes when said of a site: an "echogenic liver" has increased echogenicity."""
    unit, aspect = units[position], _aspect_for(units, position)
    parts = [unit] if aspect is None else [unit, units[aspect]]
    concept = vocabulary().stated_as.get(frozenset(part.concept for part in parts if part.concept))
    following = at(units, position + 1)
    if concept is None or (
        aspect is None and following.kind is Kind.WORD and following.norm and following.norm not in _AFTER_PREDICATE
    ):
        return None
    if unit.is_a("small", "large") and (
        unit.norm not in ("small", "large") or following.kind is Kind.QUALITY or following.norm == "to"
    ):
        return None
    span = Span(min(part.start for part in parts), max(part.end for part in parts))
    degree = at(units, position - 1)
    graded = degree.concept and degree.is_a("trace", "mild", "moderate", "severe", "diffuse", "significant")
    return Head(position, span, concept, qualities=[degree.concept] if graded and degree.concept else [])


def _implicit(units: list[Unit], heads: list[Head]) -> list[Head]:
    """What is said without a term: a site that is "not seen", or "negative"."""
    known, found = vocabulary(), []
    for position, unit in enumerate(units):
        if unit.is_a("voiding") and unit.norm.startswith("post") and _has_volume(units[position:]):
            if not any(head.concept.label == "post-void residual" for head in heads):
                unit.read_as(known["post-void residual"])
                found.append(Head(position, Span(unit.start, unit.end), known["post-void residual"]))
        elif unit.norm in ("negative", "clear") and not heads and at(units, position + 1).norm not in ("for", "of"):
            if unit.norm == "negative" or at(units, position + 1).norm in ("", "."):
                found.append(Head(position, Span(unit.start, unit.end), known["normal finding"]))
        elif unit.norm in ("not", "cannot", "absent", "longer") and not _has_entity_subject(units, position, heads):
            last = position + (unit.norm != "absent")
            while at(units, last).norm in ("be", "been", "well") or at(units, last).norm.endswith("ly"):
                last += 1
            if at(units, last).norm in SEEN | {"absent"} and at(units, last + 1).kind not in (*HEADS, Kind.QUALITY):
                concept = known["absent organ" if unit.norm == "absent" else "non-visualisation"]
                found.append(Head(position, Span(unit.start, units[last].end), concept))
    return found


def _gapped(units: list[Unit], heads: list[Head]) -> list[Head]:
    """The finding that a contrast leaves unsaid: "hydronephrosis on the left but not on the right"."""
    last = max(heads, key=lambda head: head.position, default=None)
    if last is None:
        return []
    turn = next(
        (it for it in range(last.position, len(units)) if units[it].norm in ("but", "whereas", "while")), len(units)
    )
    rest = units[turn:]
    if not any(unit.kind is Kind.SIDE or (unit.concept and unit.concept.implied_side) for unit in rest):
        return []
    for position, unit in enumerate(rest, turn):
        denies = unit.norm in ("not", "none")
        affirms = unit.is_a("trace", "mild", "moderate", "severe") or unit.norm in ("present", "one", "two", "three")
        if (denies or affirms) and at(units, position + 1).norm in ("in", "on", "", "."):
            grade = [unit.concept] if unit.concept else []
            unit.read_as(last.concept)
            return [
                Head(
                    position,
                    Span(unit.start, unit.end),
                    last.concept,
                    Status.ABSENT if denies else Status.PRESENT,
                    grade,
                )
            ]
    return []


def _has_volume(units: list[Unit]) -> bool:
    return any(unit.size and unit.size.volume is not None for unit in units)


def _has_entity_subject(units: list[Unit], position: int, heads: list[Head]) -> bool:
    """Whether the words at `position` are said of a finding, rather than of a site."""
    positions = {head.position for head in heads if head.concept.label != "non-visualisation"}
    for before in range(position - 1, -1, -1):
        unit = units[before]
        if before in positions or unit.is_a("acoustic shadowing", "septated", "internal echoes", "twinkle artefact"):
            return unit.kind is not Kind.STATE or not any(it.norm in JOINERS for it in units[before:position])
        if unit.kind is Kind.SITE:
            lead = before - 1
            while at(units, lead).norm in ARTICLES | POSITIONS or at(units, lead).kind in (Kind.SIDE, Kind.SITE):
                lead -= 1
            if at(units, lead).norm not in PREPOSITIONS:
                return False
    return False


def _doubt_unseen(units: list[Unit], heads: list[Head]) -> None:
    """A lesion that is "not well seen" is left open; it is not the site that was missed."""
    for head in list(heads):
        if head.concept.label != "non-visualisation":
            continue
        head.status = Status.PRESENT
        index = heads.index(head)
        earlier = heads[index - 1] if index else None
        if earlier and earlier.concept.kind is Kind.ENTITY and _has_entity_subject(units, head.position, heads):
            between = units[earlier.position : head.position]
            if not any(unit.norm in (",", "but", "and") for unit in between) and earlier.status is Status.PRESENT:
                earlier.status = Status.UNCERTAIN
                heads.remove(head)


def _read_what_absence_means(units: list[Unit], heads: list[Head]) -> None:
    """Mend readings that the words alone mislead into.

    "No flow, consistent with torsion" does not deny torsion, and a stent "removed" or a cyst "enlarged" is no organ.
    """
    for earlier, head in list(pairwise(heads)):
        between = {unit.norm for unit in units[earlier.position : head.position]}
        if (
            earlier.concept.label in _EXPECTED
            and earlier.status is head.status is Status.ABSENT
            and "to" not in between
        ):
            if between & {"consistent", "compatible", "keeping", "indicating", "diagnostic"}:
                head.status = Status.PRESENT
            elif between & {"suspicious", "concerning", "worrisome", "suggesting", "suggestive"}:
                head.status = Status.UNCERTAIN
        elif head.concept.label in ("enlargement", "atrophy") and _is_said_of_lesion(units, earlier, head):
            heads.remove(head)
        elif head.concept.label == "surgical absence" and _has_entity_subject(units, head.position, heads):
            earlier.status = Status.ABSENT if head.status is Status.PRESENT else earlier.status
            heads.remove(head)


def _is_said_of_lesion(units: list[Unit], earlier: Head, head: Head) -> bool:
    between = {unit.norm for unit in units[earlier.position : head.position]}
    linked = (
        bool(between & VERBS)
        and between.isdisjoint(("and", "with"))
        and at(units, head.position + 1).kind is not Kind.SITE
    )
    return linked and earlier.concept.is_measurable and _has_entity_subject(units, head.position, [earlier])


def _attach_aspects(units: list[Unit], heads: list[Head]) -> None:
    """Note what was found normal: "normal in size and echotexture"."""
    for position, unit in enumerate(units):
        if unit.kind is Kind.ASPECT and unit.concept and heads:
            nearest = min(heads, key=lambda head: abs(head.position - position) + (head.position > position))
            if nearest.concept.label == "normal finding" and unit.concept not in nearest.qualities:
                nearest.qualities.append(unit.concept)


def _is_about_this_examination(units: list[Unit], head: Head) -> bool:
    """False for what is named as history, as an earlier study's result, or as the subject of advice."""
    clause_open = True
    for position in range(head.position - 1, -1, -1):
        unit, following = units[position], at(units, position + 1)
        if unit.norm in _RESUMES:
            return True
        if unit.is_a("computed tomography", "magnetic resonance imaging") and _reports_result(units, position):
            return False
        abbreviated = following.norm == "/" and at(units, position + 2).norm == "o" and unit.norm in ("h", "c")
        if clause_open and (unit.norm in _HISTORY or abbreviated):
            return False
        advises = unit.norm in _ADVICE or unit.is_a("follow-up examination", "further investigation")
        if clause_open and advises and head.status is Status.PRESENT:
            return False
        study = following.kind is Kind.CONTEXT or following.norm in ("study", "exam", "examination", "imaging")
        if unit.norm in _EARLIER and study and at(units, position - 1).norm in ("", "the", "a") and position < 2:
            return False
        clause_open = (
            clause_open
            and unit.norm not in (")", ":")
            and not (unit.norm == "," and following.norm in ("the", "there", "no", "a"))
            and not (unit.norm in VERBS and unit.norm not in ("is", "be"))
        )
    return True


def _reports_result(units: list[Unit], position: int) -> bool:
    return any(
        unit.norm in ("showed", "demonstrated", "revealed", "reported") for unit in units[position : position + 6]
    )
