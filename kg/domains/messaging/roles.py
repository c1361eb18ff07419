"""Choosing a verb's sense from its context, and giving each of its roles a phrase."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import takewhile

from kg.domains.messaging.clauses import ABILITIES, ACTORS, Clause
from kg.domains.messaging.ontology import Position, Role, Sense
from kg.domains.messaging.tree import Sentence, Word, form_at
from kg.text.tokens import word_set

_MEANS = word_set("by via as over through")
_CHANNEL_WEIGHT, _OBJECT_WEIGHT, _COMPOUND_WEIGHT, _CLAUSE_WEIGHT, _SENTENCE_WEIGHT = 16, 8, 4, 2, 1
_PLURAL = word_set("we us they them people everyone everybody all both")


@dataclass(frozen=True, slots=True)
class Phrase:
    """The words `first` to `last`, both included, around their main word."""

    head: Word
    first: Word
    last: Word

    @property
    def number(self) -> str:
        """`singular`, `plural`, or `collective` for one name that stands for many."""
        head = self.head
        listed = any(child.form == "and" for word in head.conjuncts() for child in word.children)
        if head.tag in ("NNS", "NNPS") or head.form in _PLURAL or (listed and len(head.conjuncts()) > 1):
            return "plural"
        return "collective" if head.concept and head.concept.collective else "singular"


def choose_sense(clause: Clause, senses: list[Sense], antecedent: Word | None) -> Sense:
    """The sense whose cues stand closest to the verb; without any, the most general one.

    A named channel ("by fax") outweighs the object, which outweighs the rest of the clause and of the sentence.
    """
    general = min(senses, key=lambda sense: bool(sense.cues))
    if len(senses) == 1:
        return general
    main = antecedent or clause.object(by_order=True)
    objects = main.conjuncts() if main else []
    near = [noun for _, noun in clause.prepositions()]

    def weight(word: Word) -> int:
        if word in near and word.head and word.head.form in _MEANS:
            return _CHANNEL_WEIGHT
        if word in objects:
            return _OBJECT_WEIGHT
        if word.head in objects:
            return _COMPOUND_WEIGHT
        return _CLAUSE_WEIGHT if word in near else _SENTENCE_WEIGHT

    def support(sense: Sense) -> int:
        cues = (word for word in clause.sentence if word.concept and word.concept.among(sense.cues))
        return max((weight(word) for word in cues if not _inside_label(word)), default=0)

    scores = {sense: support(sense) for sense in senses}
    best = [sense for sense in senses if scores[sense] == max(scores.values())]
    return best[0] if len(best) == 1 else general


def _inside_label(word: Word) -> bool:
    """Whether a word only opens a longer name, as "text" does in "text file"."""
    head = word.head
    return bool(word.relation == "compound" and head and head.concept and head.concept.type not in ("message", "other"))


def sense_roles(clause: Clause, sense: Sense) -> dict[str, Word]:
    """The main word of each role that the clause fills."""
    found: dict[str, Word] = {}

    def put(position: Position, word: Word | None) -> None:
        role = sense.role_at(position)
        if role and word and word not in found.values():
            found.setdefault(role.argument, word)

    acted_on = clause.object(by_order=True)
    object_role, indirect_role = sense.role_at(Position.OBJECT), sense.role_at(Position.INDIRECT_OBJECT)
    if acted_on is None and object_role and not clause.passive:
        acted_on = _delayed_object(clause, object_role)
    marked = _marked_roles(clause, sense, acted_on)
    if acted_on and clause.stranded:
        found |= {role.argument: acted_on for role in sense.roles.values() if clause.stranded in role.prepositions}
    if clause.passive and indirect_role and clause.stated_object and clause.stated_object is not acted_on:
        put(Position.INDIRECT_OBJECT, acted_on)  # "users are sent a link"
        acted_on = clause.stated_object
    elif indirect_role:
        put(Position.INDIRECT_OBJECT, clause.indirect_object)
        if indirect_role.argument not in (*marked, *found) and _is_recipient(acted_on, indirect_role, object_role):
            put(Position.INDIRECT_OBJECT, acted_on)  # "email the customer"
    put(Position.OBJECT if object_role else Position.CLAUSE, acted_on)
    acts = clause.agent is not None and clause.agent.concept is not None and clause.agent.concept.type in ACTORS
    if acted_on is None and not (acts or clause.infinitive or clause.complement):
        put(Position.INTRANSITIVE_SUBJECT, clause.agent)
    put(Position.SUBJECT, clause.agent)
    for argument, noun in marked.items():
        if noun not in found.values():
            found.setdefault(argument, noun)
    put(Position.CLAUSE, clause.complement or clause.infinitive_after(acted_on))
    if acted_on and not object_role and not found.keys() - {"ARG0"} and "ARG1" in sense.roles:
        found["ARG1"] = acted_on
    return dict(sorted(found.items()))


def _delayed_object(clause: Clause, role: Role) -> Word | None:
    """An object that fits but stands apart: "send and reply to messages", "delete, or flag for review, messages"."""
    if clause.last_partner is clause.verb and clause.leader is None:
        return None
    if clause.last_partner is not clause.verb:
        for _, noun in clause.prepositions():
            if role.fits(noun.concept):
                return noun
    rest = takewhile(
        lambda word: not word.is_verb and word.form != "(", clause.sentence[clause.last_partner.index + 1 :]
    )
    nouns = (clause.noun_from(word.index + 1) for word in rest if word.form == ",")
    return next((noun for noun in nouns if noun and role.fits(noun.concept)), None)


def _is_recipient(word: Word | None, recipient: Role, thing: Role | None) -> bool:
    """Whether a lone object is the one addressed rather than the thing sent."""
    if word is None or (thing and thing.fits(word.concept)) or not (recipient.required or word.tag == "PRP"):
        return False
    doer = word.concept is None and word.lemma.endswith(("er", "or", "ist", "ant", "ee", "ian"))
    named = doer or word.tag == "NNP" or word.form == "them" or "@" in word.form
    return recipient.fits(word.concept) or bool(named and thing and not thing.required)


def _marked_roles(clause: Clause, sense: Sense, acted_on: Word | None) -> dict[str, Word]:
    """The roles that a preposition marks."""
    found: dict[str, Word] = {}
    thing = sense.role_at(Position.OBJECT)
    for preposition, noun in clause.prepositions():
        on_verb = preposition.head in (clause.verb, clause.last_partner)
        for role in sense.roles.values():
            if preposition.form not in role.prepositions or (role is thing and acted_on):
                continue
            describes_thing = thing is not None and role is not thing and thing.fits(noun.concept) and acted_on
            if role.fits(noun.concept) or (
                (on_verb or role.required or preposition.form == "to")
                and not (describes_thing and preposition.form == "with")
                and not (noun.concept and noun.concept.type == "time")
            ):
                found.setdefault(role.argument, noun)
                break
    for preposition, noun in clause.distant_prepositions():
        for role in sense.roles.values():
            if (
                role.required
                and role is not thing
                and preposition.form in role.prepositions
                and role.fits(noun.concept)
            ):
                found.setdefault(role.argument, noun)
    return found


def plain_roles(clause: Clause) -> dict[str, Word]:
    """Actor and object of a verb that the ontology does not describe."""
    found = {"ARG0": clause.agent, "ARG1": clause.object()}
    return {argument: word for argument, word in found.items() if word}


def implied(clause: Clause, role: Role) -> bool:
    """Whether the clause makes a role needless, as "when a fax arrives" does for what a notification is about."""
    words = clause.sentence
    if role.implied_by and clause.leader and Position.CLAUSE in role.positions:
        return True  # "delete spam and notify the user" tells of the deletion
    comma = next((word.index for word in words[: clause.verb.index] if word.form == ","), 0)
    fronted = words[: comma + 1] if Position.CLAUSE in role.positions else words[:1]
    return any(word.form in role.implied_by for word in (*fronted, *words[clause.verb.index :]))


def phrases(clause: Clause, heads: dict[str, Word]) -> dict[str, Phrase]:
    """The phrase around each main word, cut off where the verb or another role begins."""
    sentence = clause.sentence
    stops = {clause.verb.index, clause.last_partner.index}
    for head in heads.values():
        stops.add(head.index)
        if head.head and head.relation in ("pobj", "pcomp"):
            stops.add(head.head.index)
    return {argument: _phrase(sentence, head, stops - {head.index}) for argument, head in heads.items()}


def _phrase(sentence: Sentence, head: Word, stops: Collection[int]) -> Phrase:
    inside = {word.index for word in _own_words(head)}
    first = last = head.index
    while first - 1 in inside and first - 1 not in stops:
        first -= 1
    while last + 1 in inside and last + 1 not in stops:
        last += 1
    if last + 1 in stops and not head.is_verb:
        last = min(
            (word.index - 1 for word in sentence[head.index + 1 : last + 1] if _opens_clause(word)), default=last
        )
    while last > head.index and _is_loose(sentence, last):
        last -= 1
    marks = [word.form for word in sentence[first : last + 1]]
    unclosed = marks.count("(") > marks.count(")") or marks.count('"') % 2
    last += bool(unclosed and form_at(sentence, last + 1) in (")", '"'))
    while first < head.index and (sentence[first].relation in ("punct", "cc", "mark") or sentence[first].form == "of"):
        first += 1
    return Phrase(head, sentence[first], sentence[last])


def _own_words(head: Word) -> Iterable[Word]:
    """A word's subtree, without the verbs that the parser has wrongly listed with it."""
    found = [head]
    for word in found:
        found += [child for child in word.children if not (child.is_verb and _is_apart(child))]
    return found


def _is_apart(verb: Word) -> bool:
    purpose = verb.head is not None and verb.head.form not in ABILITIES and any(w.tag == "TO" for w in verb.children)
    return purpose or verb.relation in ("conj", "advcl")


def _opens_clause(word: Word) -> bool:
    return bool(word.head and word.head.relation in ("relcl", "acl") and word.index < word.head.index)


def _is_loose(sentence: Sentence, index: int) -> bool:
    word = sentence[index]
    closes = word.form in (")", '"', "”", "'")
    return not closes and (word.relation in ("punct", "cc") or form_at(sentence, index) == "to")
