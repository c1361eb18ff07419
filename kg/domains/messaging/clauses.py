"""Who does what to what: a verb's subject, objects and prepositional phrases, whatever the verb."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from kg.domains.messaging.tree import Sentence, Word, form_at
from kg.domains.messaging.wording import COORDINATORS, DETERMINERS, OBJECT_PRONOUNS
from kg.text.tokens import word_set

RELATIVES = word_set("that which who whom")
ABILITIES = word_set("ability capability possibility option permission right way means facility chance opportunity")
ACTORS = ("human", "organisation", "software")
"""The semantic types of things that can act."""
_BETWEEN_VERBS = COORDINATORS | word_set("also not")
# Verbs whose object, not their subject, does what follows: "allow users to reply".
_OBJECT_CONTROL = word_set(
    "allow enable let permit ask want need like require invite help force tell expect prompt remind encourage "
    "prevent prohibit forbid stop keep get have authorize authorise instruct cause urge block restrict"
)
_HAVE_DONE = word_set("want need like have get keep")
_NOT_A_PLACE = word_set("up prior according due addition order regard respect relative subject next access link")
_BEFORE_NOUN = ("DT", "JJ", "PRP$", "CD", "NN", "POS", "VBN", "PDT")


@dataclass(frozen=True)
class Clause:
    """A verb in its sentence. Each part is the main word of a phrase."""

    sentence: Sentence
    verb: Word
    known: dict[Word, Clause] = field(default_factory=dict, repr=False, compare=False)

    def about(self, verb: Word) -> Clause:
        """The clause of another verb of the sentence. Each is worked out once."""
        if verb not in self.known:
            self.known[verb] = Clause(self.sentence, verb, self.known)
        return self.known[verb]

    @cached_property
    def last_partner(self) -> Word:
        """The last verb of a run such as "send, receive and delete", whose object they all share."""
        last = self.verb
        for word in self.sentence[last.index + 1 :]:
            if word.is_verb and word.index > last.index + 1 and (word.tag[:3] == last.tag[:3] or word.head is last):
                last = word
            elif word.form not in _BETWEEN_VERBS and not (word.index == last.index + 1 and self._strands(word)):
                break
        return last

    def _strands(self, word: Word) -> bool:
        """Whether a word is a preposition that waits for a later noun: "reply to, and delete, messages"."""
        return word.tag in ("IN", "TO", "RP") and form_at(self.sentence, word.index + 1) in COORDINATORS

    @property
    def stranded(self) -> str | None:
        """The preposition through which this verb takes the object that it shares with later ones."""
        shares = self.last_partner is not self.verb and self._strands(self.sentence[self.verb.index + 1])
        return self.sentence[self.verb.index + 1].form if shares else None

    @cached_property
    def leader(self) -> Word | None:
        """The verb that this one is coordinated with, and takes its subject and auxiliaries from."""
        verb = self.verb
        head = verb.head
        parsed = head if verb.relation == "conj" and head and head.is_verb and head.index < verb.index else None
        if form_at(self.sentence, verb.index - 1) not in COORDINATORS or verb.relation == "amod":
            return parsed
        if parsed and (verb.tag != "VB" or parsed.tag == "VB"):
            return parsed
        return next(
            (word for word in reversed(self.sentence[: verb.index]) if word.is_verb and word.tag == verb.tag), parsed
        )

    @cached_property
    def infinitive(self) -> bool:
        return any(child.tag == "TO" and child.index < self.verb.index for child in self.verb.children) or (
            form_at(self.sentence, self.verb.index - 1) == "to" and self.verb.tag == "VB"
        )

    @cached_property
    def passive(self) -> bool:
        verb = self.verb
        if (
            verb.form.endswith("ed")
            and form_at(self.sentence, verb.index + 1) in ("is", "are")
            and verb.relation != "acl"
        ):
            return True
        if verb.child("auxpass", "nsubjpass", "agent") and verb.tag in ("VBN", "VBD"):
            return True
        if verb.tag in ("VBN", "VBD") and verb.child("nsubj") and not verb.child("aux", "dobj", "ccomp", "xcomp"):
            # "I want the report mailed", "it shall be returned and the sender notified"
            wanted = verb.relation == "ccomp" and verb.head and verb.head.lemma in _HAVE_DONE and not verb.child("mark")
            gapped = self.leader and self.leader.child("auxpass") and any(w.tag == "MD" for w in self.leader.children)
            if wanted or gapped:
                return True
        if verb.tag == "VBD" and not verb.child("nsubj", "dobj"):
            return verb.relation == "acl" or bool(self.leader and self.about(self.leader).passive)
        if verb.tag != "VBN" or any(
            child.lemma in ("have", "'ve") for child in verb.children if child.relation == "aux"
        ):
            return False
        if self.leader and not verb.child("nsubj"):
            return self.about(self.leader).passive
        return not (verb.child("nsubj") and verb.child("dobj"))

    @cached_property
    def subject(self) -> Word | None:
        """The grammatical subject, be it stated here or understood from a verb or noun above."""
        verb, head = self.verb, self.verb.head
        if own := verb.child("nsubj", "nsubjpass"):
            return head if own.form in RELATIVES and verb.relation == "relcl" else own
        if self.passive and (inverted := self._inverted_subject()):
            return inverted
        if form_at(self.sentence, verb.index - 1) == "please":
            return None
        if self.leader:
            return self.about(self.leader).subject
        if self.infinitive and (stated := self._for_whom()):
            return stated
        if head is None:
            return None
        if verb.relation in ("acl", "relcl") and not self.infinitive:
            return head if head.is_nominal or head.tag == "DT" else None
        if self.infinitive and self.passive and head.is_nominal:
            return head
        circumstance = verb.relation == "pcomp" and head.form not in ("for", "from", "of")
        return None if verb.relation == "csubj" or circumstance else self._controller()

    def _inverted_subject(self) -> Word | None:
        """What is attached in "attached is a draft" or "please find attached a draft"."""
        verb = self.verb
        if form_at(self.sentence, verb.index + 1) in ("is", "are"):
            return self.noun_from(verb.index + 2)
        finding = next(
            (word for word in self.sentence[max(0, verb.index - 1) : verb.index + 5] if word.form == "find"), None
        )
        return self.noun_from(max(finding.index, verb.index) + 1) if finding else None

    def _for_whom(self) -> Word | None:
        """The noun of "for users to reply"."""
        for word in reversed(self.sentence[max(0, self.verb.index - 8) : self.verb.index]):
            if word.form == "for":
                opens = word.index < 3 or self.sentence[word.index - 1].form in ABILITIES | {"possible", "easy"}
                return self.noun_from(word.index + 1) if opens else None
            if word.is_verb:
                break
        return None

    def _controller(self) -> Word | None:
        """The understood subject of an infinitive or a gerund."""
        through_ability = False
        for above in self.verb.ancestors():
            if not above.is_verb:
                through_ability |= above.form in ABILITIES
                if (
                    above.is_nominal
                    and not through_ability
                    and not self.infinitive
                    and form_at(self.sentence, self.verb.index - 1) != "for"
                ):
                    return None
                continue
            if above.index > self.verb.index:  # "to reply, the user must log in"; looking only back rules out cycles
                subject = above.child("nsubj")
                return None if subject in list(self.verb.ancestors()) else subject  # "the time to reply is short"
            clause = self.about(above)
            if through_ability:
                given = above.child("dative") or above.child("dobj")
                given = given and (given.child("pobj") or given)
                if given and given.form not in ABILITIES and given.index < self.verb.index:
                    return given
            elif above.lemma in _OBJECT_CONTROL and (controller := above.child("dobj")):
                return controller if controller.index < self.verb.index else clause.subject
            if clause.passive and self.verb.relation == "advcl" and above.lemma not in _OBJECT_CONTROL:
                return None
            if above.lemma == "be" and (clause.subject is None or clause.subject.form in ("it", "all", "there")):
                return None  # "it must be possible to reply" names nobody
            return clause.subject
        return None

    def noun_from(self, index: int) -> Word | None:
        """The main noun of the phrase that starts at an index, by word order alone."""
        found = None
        for word in self.sentence[index:]:
            if word.tag == "PRP":
                return found or word
            if not word.tag.startswith(_BEFORE_NOUN) or (found and word.tag in ("DT", "PRP$", "VBN")):
                break
            found = word if word.is_nominal else found
        return found

    @cached_property
    def agent(self) -> Word | None:
        """Who acts: the subject of an active verb, or what follows "by"."""
        if not self.passive:
            return self.subject
        for preposition, noun in self.prepositions():
            can_act = noun.concept is not None and noun.concept.type in ACTORS
            if preposition.form == "by" and (
                can_act or (noun.concept is None and preposition.head is self.last_partner)
            ):
                return noun
        return None

    @cached_property
    def indirect_object(self) -> Word | None:
        """The first of two objects."""
        verb = self.last_partner
        dative = verb.child("dative")
        if dative and dative.is_nominal:
            return dative
        first = self.noun_from(verb.index + 1)
        if first is None or self.passive:
            return None
        following = form_at(self.sentence, first.index + 1)
        second = self.noun_from(first.index + 1)
        if second and second.relation != "npadvmod" and not (second.concept and second.concept.type == "time"):
            personal = first.form in OBJECT_PRONOUNS and first.form not in ("it", "them")
            return first if personal or following in DETERMINERS else None
        return None

    @cached_property
    def stated_object(self) -> Word | None:
        """The noun after the verb."""
        verb = self.last_partner
        if self.indirect_object:
            return self.noun_from(self.indirect_object.index + 1) or verb.child("dobj")
        return verb.child("dobj")

    def object(self, *, by_order: bool = False) -> Word | None:
        """What is acted on. With `by_order`, a noun right after the verb counts, whatever the parser made of it."""
        verb = self.verb
        if self.passive:
            return self.subject
        found = self.stated_object
        if found and found.form in RELATIVES and found.index < verb.index and verb.relation == "relcl":
            return verb.head
        if found is None and by_order and form_at(self.sentence, self.last_partner.index + 1) in ("what", "whatever"):
            return self.sentence[self.last_partner.index + 1]
        if found is None and by_order:
            found = self.noun_from(self.last_partner.index + 1)
            found = None if found and found.relation == "npadvmod" and found.concept is None else found
        if found is None and verb.relation == "relcl" and verb.head and verb.head.form not in ABILITIES:
            stranded = any(child.relation == "prep" and not child.children for child in verb.children)
            if self.subject is not verb.head and not stranded and not verb.child("ccomp", "xcomp", "advmod"):
                return verb.head
        return found

    @cached_property
    def complement(self) -> Word | None:
        """The verb of a clause that completes this one."""
        following = (child for child in self.last_partner.children if child.index > self.verb.index)
        return next((child for child in following if child.relation in ("ccomp", "xcomp")), None)

    def infinitive_after(self, noun: Word | None) -> Word | None:
        """The second verb of "invite guests to join", wherever the parser hung it."""
        following = self.sentence[noun.index + 1 : noun.index + 3] if noun and noun.index > self.verb.index else []
        return following[1] if len(following) == 2 and following[0].form == "to" and following[1].is_verb else None

    def prepositions(self) -> Iterator[tuple[Word, Word]]:
        """Each preposition that may belong to the verb, with its noun.

        The parser often hangs a phrase on the nearest noun, so all up to the next clause are candidates.
        """
        verb, in_reach, brackets = self.last_partner, True, 0
        for word in self.sentence[verb.index + 1 :]:
            brackets += (word.form == "(") - (word.form == ")")
            if brackets:
                continue
            if word.relation == "mark" or word.form == ";" or (word.is_verb and word.relation != "amod"):
                in_reach = False
            elif word.tag in ("IN", "TO") and word.relation != "aux" and (in_reach or word.head in (verb, self.verb)):
                noun = word.child("pobj", "pcomp") or self.noun_from(word.index + 1)
                before = self.sentence[word.index - 1]
                if noun and (
                    before is verb or word.form != "to" or before.lemma not in _NOT_A_PLACE or self._sent(before, noun)
                ):
                    yield word, noun

    def _sent(self, before: Word, noun: Word) -> bool:
        """Whether "a link to Ann" names a recipient, as "a link to the page" does not."""
        return before is self.stated_object and (
            noun.tag in ("PRP", "NNP") or bool(noun.concept and noun.concept.type == "human")
        )

    def distant_prepositions(self) -> Iterator[tuple[Word, Word]]:
        """The prepositions after a clause that describes the object: "send files that are large to Ann"."""
        described = self.stated_object
        for word in sorted(described.subtree(), key=lambda word: word.index) if described else ():
            if word.relation in ("prep", "dative") and (noun := word.child("pobj")) and word.index > self.verb.index:
                yield word, noun
