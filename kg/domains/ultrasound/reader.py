"""Reading a report: sections, then statements, then findings, with the topic carried from one to the next."""

from collections.abc import Iterator
from dataclasses import replace

from kg.domains.ultrasound.answers import answer, question
from kg.domains.ultrasound.breaks import Restored
from kg.domains.ultrasound.claims import find_heads
from kg.domains.ultrasound.head import ANAPHORS, Head
from kg.domains.ultrasound.locating import Context, is_landmark, locate
from kg.domains.ultrasound.measuring import measure
from kg.domains.ultrasound.model import Finding, Report, Section, Term
from kg.domains.ultrasound.places import Layout, Place, drop_comparisons, lay_out, merged, settle_short_names
from kg.domains.ultrasound.sections import EXAMINED, find_sections
from kg.domains.ultrasound.shorthand import Signs
from kg.domains.ultrasound.spelling import is_known
from kg.domains.ultrasound.statements import Statement, find_statements
from kg.domains.ultrasound.units import HEADS, VERBS, Unit
from kg.domains.ultrasound.vocabulary import Concept, Kind, vocabulary
from kg.domains.ultrasound.wording import find_remarks
from kg.text.annotation import Status
from kg.text.documents import Document
from kg.text.negation import RuleDetector, detector
from kg.text.tokens import tokenize


def read_report(document: Document, rules: RuleDetector | None = None) -> Report:
    """The findings of one report. `rules` is for a negation lexicon other than the shipped one.

    >>> report = read_report(Document("a", "Left kidney: 4 mm stone. No hydronephrosis."))
    >>> [(it.concept.label, it.status.value, it.side, it.sizes_mm) for it in report.findings]
    [('nephrolithiasis', 'present', 'left', (4.0,)), ('hydronephrosis', 'absent', 'left', ())]
    """
    restored = Restored(document.text)
    text, rules = restored.text, rules or detector("en")
    tokens, signs = tokenize(text), Signs.of(text)
    sections = find_sections(text, tokens)
    findings: list[Finding] = []
    subject: list[Place] = []
    for section in sections:
        if section.name == "examination":
            subject = _subject_of_examination(text, section, rules, signs) or subject
        elif section.name in EXAMINED:
            findings += _read_section(text, section, subject, rules, signs)
    return Report(
        document,
        tuple(restored.in_original(section) for section in sections),
        tuple(restored.in_original(finding) for finding in findings),
        tuple(restored.in_original(remark) for remark in find_remarks(text, tokens, sections)),
    )


def _subject_of_examination(text: str, section: Section, rules: RuleDetector, signs: Signs) -> list[Place]:
    """The organ that a title such as "Renal ultrasound" names, if it names just one."""
    phrases = [
        phrase
        for statement in find_statements(text, section, rules, signs)
        for phrase in lay_out(statement.units, []).phrases
    ]
    places = merged([place for phrase in phrases for place in phrase.places])
    return places if len(places) == 1 and not places[0].site.is_region else []


def _read_section(
    text: str, section: Section, subject: list[Place], rules: RuleDetector, signs: Signs
) -> list[Finding]:
    context = Context([subject] if subject else [])
    read: list[list[Head]] = []
    for statement in find_statements(text, section, rules, signs):
        if section.name == "impression" and _starts_afresh(statement, read):
            context = Context([subject] if subject else [])
        read.append(_read_statement(statement, context))
        if _measures_both_sides(read[-2:]):
            context.both_sides = context.recent[0].site
    return [finding for heads in read for finding in _findings(heads, section)]


def _starts_afresh(statement: Statement, read: list[list[Head]]) -> bool:
    """The items of an impression stand alone, unless a sentence points back or adds a bare denial."""
    points_back = any(
        unit.norm in ANAPHORS or unit.norm.startswith(("differential", "associated")) for unit in statement.units[:4]
    )
    names_site = any(unit.kind is Kind.SITE and not unit.names[0].short for unit in statement.units)
    return not points_back and (statement.opens_item or names_site or not read)


def _read_statement(statement: Statement, context: Context) -> list[Head]:
    units = statement.units
    settle_short_names(units, context.recent)
    drop_comparisons(units)
    if asked := question(units):
        context.asked = asked
        return []
    answered = context.asked and answer(units, context.asked)
    context.asked = context.asked if answered else None
    heads = [answered] if answered else find_heads(statement, context.lesion)
    layout = lay_out(units, context.recent)
    _follow_heading(statement, layout, context)
    locate(units, heads, layout, context)
    measure(units, heads, layout, context)
    heads.sort(key=lambda head: head.position)
    _move_on(units, heads, layout, context)
    return heads


def _follow_heading(statement: Statement, layout: Layout, context: Context) -> None:
    """Take up the organ of a heading, or let go of the topic where the report turns to something unknown."""
    units = statement.units
    colon = next((position for position, unit in enumerate(units[:9]) if unit.norm == ":"), None)
    label = units[:colon] if colon is not None or (statement.line and len(units) < 6) else []
    if label and not any(unit.kind in (*HEADS, Kind.SIZE) for unit in label):
        places = merged([place for it in layout.phrases if it.first < len(label) for place in it.places])
        is_part = places and all(it.site is not it.site.organ and not it.side for it in places)
        if places and not (is_part and any(places[0].site.organ is it.site.organ for it in context.heading)):
            context.heading, context.topics, context.lesion = [it for it in places if not it.site.is_region], [], None
        elif colon is not None and (
            _is_foreign(label) or label[0].norm in ("other", "misc", "miscellaneous", "additional")
        ):
            context.heading, context.topics, context.lesion = [], [], None
    verb = next(
        (position for position, unit in enumerate(units[:5]) if unit.norm in VERBS or unit.kind is Kind.STATE), 0
    )
    if not layout.phrases and _is_foreign(units[:verb]):
        context.topics, context.lesion = [[]], None


def _is_foreign(units: list[Unit]) -> bool:
    """Whether the words name something that the ontology does not know, such as another organ."""
    unknown = any(unit.kind is Kind.WORD and unit.norm.isalpha() and not is_known(unit.norm) for unit in units)
    return unknown and all(unit.kind not in (Kind.SITE, Kind.ENTITY, Kind.ASPECT) for unit in units)


def _move_on(units: list[Unit], heads: list[Head], layout: Layout, context: Context) -> None:
    """Remember the statement's topic for the next one."""
    found = [place for head in heads for place in head.places]
    # A site inside a list of denials, "no mass or ductal dilatation", is no new topic.
    denial = next((position for position, unit in enumerate(units) if unit.norm in ("no", "without")), len(units))
    asides = {
        head.phrase
        for head in heads
        if head.concept.kind is Kind.ENTITY or (head.status is Status.ABSENT and head.position > denial)
    }
    subjects = [phrase for phrase in layout.phrases if phrase not in asides and not is_landmark(units, phrase)]
    named = [place for phrase in subjects for place in phrase.places]
    lesions = [it for it in heads if it.concept.kind is Kind.ENTITY and it.status is not Status.ABSENT]
    places = [place for place in named if not place.site.is_region]
    places = places or [place for head in lesions for place in head.places if not place.site.is_region][:1]
    places = places or [place for place in found if not place.site.is_region][:1]
    if places:
        last = places[-1].site.organ
        listed = subjects[-1].places if subjects else []
        places = [place for place in places if place.site.organ is last or place in listed]
        sided = [place for place in found if place.site.organ is last and place.side]
        # A statement that names no side of the organ under discussion leaves its side as it was.
        has_side = any(unit.kind is Kind.SIDE for unit in units) or any(
            it.side for phrase in layout.phrases for it in phrase.places
        )
        if has_side or len(places) > 1 or [it.site for topic in context.topics[:1] for it in topic] != [last]:
            context.turn_to([*places, *sided])
        if not any(it.site.is_related(last) for it in context.heading) and last.is_paired:
            context.heading = [it for it in context.heading if it.side]
    elif found and not context.heading:
        context.turn_to([])
    elif layout.side and not found:
        context.heading = [Place(it.site, layout.side) for it in context.recent[:1] if it.site.is_paired]
        context.topics = []
    measurable = [head for head in lesions if head.concept.is_measurable]
    if measurable or (heads and layout.phrases):
        context.lesion = measurable[0] if measurable else None


def _measures_both_sides(read: list[list[Head]]) -> bool:
    """Whether the last two statements only measure or clear one side each, so that what follows is said of both."""
    heads = [head for statement in read for head in statement]
    if (
        len(read) < 2
        or not all(read)
        or not all(head.concept.label in ("size measurement", "normal finding") for head in heads)
    ):
        return False
    places = [Place(place.site.organ, place.side) for head in heads for place in head.places]
    return {place.side for place in places} == {"left", "right"} and len(merged(places)) == 1


def _term(concept: Concept) -> Term:
    return Term(concept.iri, concept.label)


def _findings(heads: list[Head], section: Section) -> list[Finding]:
    """One finding for each head and place. What a statement says twice of one place is said once."""
    distinct: dict[tuple[object, ...], Finding] = {}
    for finding in (finding for head in heads for finding in _of_head(head, section)):
        size = None if finding.concept.label == "normal finding" else finding.size
        key = (finding.concept, finding.status, finding.site, finding.side, size)
        if earlier := distinct.get(key):
            finding = replace(
                earlier,
                qualities=tuple(dict.fromkeys(earlier.qualities + finding.qualities)),
                measurements=earlier.measurements + finding.measurements if size is None else earlier.measurements,
                volume_ml=earlier.volume_ml or finding.volume_ml,
            )
        distinct[key] = finding
    return list(distinct.values())


def _of_head(head: Head, section: Section) -> Iterator[Finding]:
    places: list[Place | None] = [*head.places] or [None]
    for place in places:
        sizes = head.sizes.get(place) or head.sizes.get(None, [])
        site = place.site if place else None
        yield Finding(
            *head.span,
            concept=_term(vocabulary().specialised(head.concept, site)),
            status=head.status,
            site=_term(site) if site else None,
            organ=_term(site.organ) if site else None,
            side=place.side if place else head.side,
            section=section.kind,
            measurements=tuple(size.lengths for size in sizes if size.lengths),
            volume_ml=next((size.volume for size in sizes if size.volume is not None), None),
            qualities=tuple(map(_term, head.qualities)),
        )
