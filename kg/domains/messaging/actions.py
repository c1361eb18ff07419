"""Actions and their objects, for any verb: what a backlog says is done to what."""

from kg.domains.messaging.clauses import ABILITIES, Clause
from kg.domains.messaging.modality import WISHES
from kg.domains.messaging.tree import Word
from kg.text.tokens import word_set

_ANAPHORS = {"it": ("NN", "NNP"), "them": ("NNS", "NNPS"), "they": ("NNS", "NNPS")}
_PARTS = word_set("one some all any each many most part lot lots track")
_ASSURING = word_set("ensure confirm verify guarantee make")
_CIRCUMSTANCES = word_set("without before after during by as at in within via than of like per while")


def is_action(clause: Clause) -> bool:
    """Whether a verb outside the ontology names something done, and does not merely lead to another verb."""
    verb = clause.verb
    if verb.lemma in ("be", "become") or verb.relation == "prep" or not verb.form[:1].isalpha():
        return False
    if verb.lemma in WISHES:
        wanted = clause.stated_object or _embedded(clause)
        return wanted is not None and wanted.tag != "PRP" and verb.form not in ABILITIES and verb.form != "for"
    return not describes(clause) and (clause.stated_object is not None or not verb.child("xcomp"))


def describes(clause: Clause) -> bool:
    """Whether the verb only tells which thing is meant: "data stored by the agency", "tools that use it"."""
    verb = clause.verb
    if verb.relation == "relcl":
        return not clause.infinitive and (clause.subject is verb.head or clause.object() is verb.head)
    participle = verb.tag == "VBN" or (verb.tag == "VBG" and not verb.child("dobj"))
    return verb.relation == "acl" and participle and not clause.infinitive


def antecedent(clause: Clause, pronoun: Word) -> Word:
    """The noun that "it" or "them" stands for: the first earlier object that agrees with it. Other words stay."""
    tags = _ANAPHORS.get(pronoun.form)
    if tags is None:
        return pronoun
    earlier = [word for word in clause.sentence[: pronoun.index] if word.tag.startswith("NN")]
    for relations in (("dobj", "nsubjpass"), ("nsubj",), ("pobj",)):
        for word in earlier:
            agrees = word.tag in tags or (pronoun.form != "it" and len(word.conjuncts()) > 1)
            if word.relation in relations and agrees and not (word.head and word.head.form == "as"):
                return word
    return next((word for word in earlier if word.relation == "dobj"), pronoun)


def objects(clause: Clause, acted_on: Word | None) -> list[Word]:
    """The main word of each thing that the action is aimed at, pronouns resolved."""
    target = acted_on or _oblique(clause) or _embedded(clause)
    if target is not None and target.tag == "PRP" and target.form not in _ANAPHORS:
        retained = clause.stated_object if clause.passive else None  # "I am sent a reminder"
        target = retained or _oblique(clause)  # "help me with the forms"
    if target is None or target.is_verb or describes(clause):
        return []
    target = antecedent(clause, _whole(target))
    return [
        word for word in target.conjuncts() if word.tag not in ("PRP", "WDT", "WP", "DT", "IN") and word.form != "etc"
    ]


def _whole(word: Word) -> Word:
    """The noun of "one of my courses" or "keep track of costs"."""
    partitive = word.child("prep") if word.form in _PARTS else None
    return (partitive.child("pobj") if partitive and partitive.form == "of" else None) or word


def _oblique(clause: Clause) -> Word | None:
    """The noun of "click on the address"."""
    verb = clause.last_partner
    for child in verb.children:
        adjoins = child.form in ("in", "at", "of") and child.index == verb.index + 1
        follows = child.relation in ("prep", "dative") and child.index > verb.index
        if follows and (adjoins or child.form not in _CIRCUMSTANCES):
            return child.child("pobj")
    return None


def _embedded(clause: Clause) -> Word | None:
    """The subject of "know where the meeting is"."""
    inner = clause.complement
    if inner is None or inner.relation != "ccomp" or clause.verb.lemma in _ASSURING:
        return None
    asks_how = clause.sentence[clause.verb.index + 1].form in ("how", "why")
    return None if asks_how else inner.child("nsubj", "nsubjpass")
