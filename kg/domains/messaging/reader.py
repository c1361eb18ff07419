"""From sentences to statements: predicates with their arguments, priorities and vague quantities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kg.domains.messaging import actions, modality, roles
from kg.domains.messaging.clauses import Clause
from kg.domains.messaging.ontology import Ontology, Position, Sense, label_key
from kg.domains.messaging.parser import Parser
from kg.domains.messaging.results import Argument, Places, Predicate, Statement
from kg.domains.messaging.segments import Segment
from kg.domains.messaging.tree import Sentence, Word, form_at
from kg.domains.messaging.vague import VagueFinder
from kg.domains.messaging.wording import DETERMINERS
from kg.text.tokens import word_set

_LONGEST_SUGGESTION = 6
_POINTING = word_set("this that these those such said same")


class Reader:
    """Reads what sentences state. What they leave unsaid is for the shapes to find."""

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._parser = Parser(ontology)
        self._vague = VagueFinder(ontology)

    def read(self, batch: Sequence[tuple[str, Segment]]) -> list[Statement]:
        """One statement for each segment, which is given with the text that it lies in."""
        return [
            _Reading(self._ontology, text, segment, sentence).statement(self._vague)
            for (text, segment), sentence in zip(batch, self._parser.parse(batch), strict=True)
        ]


@dataclass(slots=True)
class _Reading:
    """One sentence while it is read."""

    ontology: Ontology
    text: str
    segment: Segment
    sentence: Sentence

    def statement(self, vague: VagueFinder) -> Statement:
        sentence, segment = self.sentence, self.segment
        cue, priority = modality.priority_cue(sentence, self.ontology) or (None, None)
        wanted = modality.is_requirement(sentence, cue, self.ontology)
        reason = modality.reason_start(sentence) if wanted else 0
        predicates = []
        clauses: dict[Word, Clause] = {}
        for word in sentence:
            if word.is_verb and word.relation not in ("compound", "amod"):
                clause = Clause(sentence, word, clauses).about(word)
                if self._senses(word) or (wanted and actions.is_action(clause)):
                    predicates.append(self._predicate(clause, priority, reason))
        speaker = modality.persona(sentence)
        return Statement(
            text=" ".join(" ".join(span.of(self.text) for span in (segment.lead_in, segment.span) if span).split()),
            start=segment.span.start,
            end=segment.span.end,
            line=segment.line,
            is_requirement=wanted,
            priority=priority if wanted else None,
            persona=self._argument(roles.Phrase(speaker, sentence[1], speaker)).text if speaker else None,
            predicates=tuple(predicates),
            vague=tuple(vague.find(self.text, sentence[:reason])),
            keywords=self._keywords() if any(predicate.sense for predicate in predicates) else (),
        )

    def _senses(self, verb: Word) -> list[Sense]:
        """A verb's senses in the ontology. "Move on" is another verb, though "send out" is not."""
        particles = (child for child in verb.children if child.relation == "prt" and child.form in ("on", "off"))
        phrasal = any(form_at(self.sentence, word.index + 1) not in DETERMINERS for word in particles)
        return [] if phrasal and not verb.child("dobj") else self.ontology.verbs.get(verb.lemma, [])

    def _predicate(self, clause: Clause, priority: str | None, reason: int) -> Predicate:
        verb, sense = clause.verb, None
        if senses := self._senses(verb):
            acted_on = clause.object(by_order=True)
            sense = roles.choose_sense(clause, senses, acted_on and actions.antecedent(clause, acted_on))
        heads = roles.sense_roles(clause, sense) if sense else roles.plain_roles(clause)
        demanded, negated = modality.is_demanded(clause, reason), modality.is_negated(clause)
        if demanded and (modal := modality.own_modal(clause)):
            priority = self.ontology.priorities.get(modal.form, priority)
        spared = negated and verb.index >= reason  # "so that I need not retype it"
        things = [] if spared else actions.objects(clause, clause.object(by_order=bool(sense) or not clause.complement))
        phrases = roles.phrases(clause, heads)
        return Predicate(
            lemma=verb.lemma,
            start=verb.start,
            end=verb.end,
            sense=sense,
            arguments={role: self._argument(phrase, clause) for role, phrase in phrases.items()},
            places=_places(clause, phrases.values()),
            objects=tuple(self._argument(roles.Phrase(word, word, word)) for word in things),
            priority=priority if demanded else None,
            negated=negated,
            passive=clause.passive,
            demanded=demanded,
            # A prohibition is complete as it stands: "shall not send faxes" holds for every recipient.
            needs=_needs(clause, sense) if sense and demanded and not negated else (),
        )

    def _argument(self, phrase: roles.Phrase, clause: Clause | None = None) -> Argument:
        head = phrase.head
        words = self.sentence[phrase.first.index : phrase.last.index + 1]
        if (lead_in := self.segment.lead_in) and words[0].start < lead_in.end < words[-1].end:
            words = [word for word in words if (word.start < lead_in.end) == (head.start < lead_in.end)]
        start, end = words[0].start, words[-1].end
        meant = actions.antecedent(clause, head) if clause else head
        particular = any(word.form in _POINTING or (word.is_verb and word.relation != "amod") for word in words)
        common = head.tag in ("NN", "NNS") or (head.tag.startswith("NN") and head.concept is not None)
        return Argument(
            text=" ".join(self.text[start:end].split()),
            start=start,
            end=end,
            head=head.lemma,
            number=phrase.number,
            concept=meant.concept,
            refers_to=None if meant is head else self.text[meant.start : meant.end],
            reusable=common and not particular and len(words) <= _LONGEST_SUGGESTION and "@" not in head.form,
        )

    def _keywords(self) -> tuple[str, ...]:
        found = [label_key(word.lemma) for word in self.sentence if word.tag.startswith(("NN", "JJ", "VBN"))]
        found += [term for word in self.sentence if word.concept for term in word.concept.lineage[:2]]
        return tuple(dict.fromkeys(found))


def _places(clause: Clause, phrases: Iterable[roles.Phrase]) -> Places:
    verb, last = clause.verb, clause.last_partner
    before = clause.sentence[verb.index - 1]
    ends = [last.end, *(phrase.last.end for phrase in phrases)]
    if not clause.passive:  # "e-mails with attachments" stays together, wherever the parser hung "with"
        ends += [noun.end for mark, noun in clause.prepositions() if mark.form in ("with", "of") and not noun.is_verb]
    return Places(before.start if before.form == "to" else None, last.end, max(ends))


def _needs(clause: Clause, sense: Sense) -> tuple[str, ...]:
    """The required roles, less those that the clause implies."""
    # Who acts goes without saying in a command, and in "I want to be sent a reminder".
    served = clause.passive and any(word.lemma in modality.WISHES for word in clause.verb.ancestors())
    commanded = sense.role_at(Position.SUBJECT) if served or modality.is_command(clause) else None
    return tuple(
        argument
        for argument, role in sense.roles.items()
        if role.required and role is not commanded and not roles.implied(clause, role)
    )
