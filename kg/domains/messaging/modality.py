"""Whether a sentence asks for something, how strongly, and which of its verbs are the things asked for."""

from kg.domains.messaging.clauses import ABILITIES, RELATIVES, Clause
from kg.domains.messaging.ontology import Ontology
from kg.domains.messaging.tree import Sentence, Word, form_at
from kg.text.tokens import word_set

WISHES = word_set("want need like love wish prefer require expect hope")
_PASSING_ON = WISHES | word_set("allow enable let permit ensure have make be help support prevent prohibit forbid")
_FORBIDDING = word_set("prevent prohibit forbid disallow stop avoid unable impossible block restrict")
_OFFERING = ABILITIES | word_set("capable support allow allows function functionality feature responsible used")
_FORMAL = word_set("shall must")
_NEGATIVE = word_set("no nobody none neither nothing")
_EVERYDAY_TYPES = ("human", "time")


def reason_start(sentence: Sentence) -> int:
    """Where "so that …" begins, which gives a reason and asks for nothing; else the end of the sentence."""
    for word in sentence[3:]:
        following = form_at(sentence, word.index + 1)
        if word.form == "because" or (word.form == "so" and following in ("that", "i", "we", "they")):
            return word.index
    return len(sentence)


def persona(sentence: Sentence) -> Word | None:
    """The main word for who speaks in a user story: "As a manager, I …"."""
    if form_at(sentence, 0) == "as" and any(word.form in ("i", "we") for word in sentence[2:]):
        return sentence[0].child("pobj") if sentence[0].relation == "prep" else None
    return None


def priority_cue(sentence: Sentence, ontology: Ontology) -> tuple[Word, str] | None:
    """The first word of the main clause that shows a priority, and that priority."""
    for word in sentence[: reason_start(sentence)]:
        forms = [form_at(sentence, word.index + offset) for offset in range(3)]
        keys = [" ".join(forms), " ".join(forms[:2]), word.form]
        if word.tag == "VBZ" or (word.form in ("required", "expected") and word.child("auxpass")):
            keys.append(word.lemma)
        priority = next((ontology.priorities[key] for key in keys if key in ontology.priorities), None)
        named = word.tag.startswith("NN") and word.form not in ABILITIES
        quoted = word.index > 1 and sentence[word.index - 1].form in ("“", '"')
        if priority and not named and not quoted and word.relation != "amod" and not _in_condition(word):
            return word, priority
    return None


def _in_condition(word: Word) -> bool:
    return any(above.relation == "advcl" and _subordinated(above) for above in (word, *word.ancestors()))


def _subordinated(verb: Word) -> bool:
    return any(
        (child.relation == "mark" and child.form != "for") or (child.tag == "WRB" and child.form != "how")
        for child in verb.children
    )


def is_requirement(sentence: Sentence, cue: Word | None, ontology: Ontology) -> bool:
    """Whether a sentence is on topic: it asks for something, and is formal or speaks of the domain."""
    root = next((word for word in sentence if word.head is None), None)
    if root is None or sentence[-1].form == "?":
        return False
    if sentence[0].form == "(" and ")" in (form_at(sentence, len(sentence) - 2), sentence[-1].form):
        return cue is not None and cue.form in _FORMAL  # an aside
    subject = root.child("nsubj", "nsubjpass")
    things = any(word.concept and word.concept.type not in _EVERYDAY_TYPES for word in sentence)
    if cue is None:
        impersonal = subject is None or subject.tag != "PRP"
        tense = root.child("aux", "auxpass") or root
        present = tense.tag in ("VB", "VBP", "VBZ") and not any(child.lemma == "have" for child in root.children)
        verbs = [word.lemma for word in (root, *root.children) if word.is_verb and word.relation in ("ROOT", "conj")]
        acts = any(verb in ontology.verbs or verb in ("allow", "enable", "let", "support") for verb in verbs)
        things = things or (root.tag == "VB" and any(_in_condition(child) for child in root.children))
        return acts and present and impersonal and things and len(sentence) > 1
    if (root.child("aux", "auxpass") or root).tag == "VBD" and cue.form != "shall" and not persona(sentence):
        return False
    if cue.form in _FORMAL or cue.form in ABILITIES or persona(sentence):
        return True
    specified = (
        subject is not None and subject.form not in ("i", "we", "you") and (cue.form == "should" or subject.concept)
    )
    return things or bool(specified) or any(w.is_verb and w.lemma in ontology.verbs for w in sentence)


def own_modal(clause: Clause) -> Word | None:
    """The modal that governs a verb: its own, or that of the verbs that it is listed with or completes."""
    for verb in _chain(clause):
        if modal := next((child for child in verb.children if child.tag == "MD"), None):
            return modal
    return None


def _chain(clause: Clause) -> list[Word]:
    """The verb, and the words above it up to the one that has a tense of its own."""
    chain = [clause.verb]
    for word in chain:
        here = clause.about(word)
        finite = word.is_verb and word.child("nsubj", "nsubjpass") and word.tag != "VBN" and not here.infinitive
        if (finite and word.relation != "ccomp") or any(child.tag == "MD" for child in word.children):
            break
        above = (here.leader if word.is_verb else None) or word.head
        if above and above not in chain:
            chain.append(above)
    return chain


def is_negated(clause: Clause) -> bool:
    """Whether the verb is ruled out: "shall not send", "I do not want to send", "prevent users from sending"."""
    if clause.verb.relation in ("amod", "acl") and not clause.infinitive:
        return False
    negated, previous = False, None
    for word in _chain(clause):
        listed = previous is not None and previous.is_verb and clause.about(previous).leader is word
        if listed and previous and any(w.form == "but" for w in clause.sentence[word.index : previous.index]):
            break
        forbids = previous is not None and not listed and (word.lemma in _FORBIDDING or word.form == "without")
        negated ^= forbids ^ _has_negation(clause.sentence, word)
        previous = word
    return negated


def _has_negation(sentence: Sentence, word: Word) -> bool:
    for child in word.children:
        if child.form in ("not", "never", "neither") and form_at(sentence, child.index + 1) not in ("only", "just"):
            return True
        if child.form == "longer" and form_at(sentence, child.index - 1) == "no":
            return True
        if child.relation in ("nsubj", "nsubjpass") and any(w.form in _NEGATIVE for w in (child, *child.children)):
            return True
    return False


def is_demanded(clause: Clause, reason: int) -> bool:
    """Whether a verb of a requirement is what it asks for, not a condition, a description or a reason."""
    verb = clause.verb
    if verb.index >= reason or form_at(clause.sentence, verb.index - 2) == "order":
        return False
    if verb.head is None or any(child.form in ("shall", "must", "should") for child in verb.children):
        return verb.head is None or verb.relation != "relcl"
    if clause.leader:
        return is_demanded(clause.about(clause.leader), reason)
    above = next((word for word in verb.ancestors() if word.is_verb and word.index < verb.index), None)
    if verb.relation == "advcl" and _subordinated(verb):
        return False
    if above is None:
        return clause.infinitive or verb.relation in ("conj", "ccomp", "dep", "csubj")
    return _completes(clause, above) and is_demanded(clause.about(above), reason)


def _completes(clause: Clause, above: Word) -> bool:
    verb = clause.verb
    if clause.infinitive or verb.relation == "xcomp":
        return True
    if verb.relation == "conj":
        return verb.tag != "VBZ"
    if verb.relation == "pcomp":
        before = [form_at(clause.sentence, verb.index - offset) for offset in (1, 2)]
        return before[0] == "from" or before[1] in _OFFERING
    if verb.relation == "relcl":  # "I want a tool that sends faxes"
        subject = verb.child("nsubj")
        return above.lemma in WISHES and verb.head in above.children and bool(subject and subject.form in RELATIVES)
    if verb.relation == "acl":  # "I want e-mails archived"
        return above.lemma in WISHES and verb.head in above.children
    return above.lemma in _PASSING_ON


def is_command(clause: Clause) -> bool:
    """Whether the verb is an imperative, whose actor is the system that is being specified."""
    top = _chain(clause)[-1]
    return (
        top.tag == "VB"
        and top.head is None
        and not top.child("nsubj", "nsubjpass", "csubj")
        and top.form not in ABILITIES
    )
