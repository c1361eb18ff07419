"""Rewording a sentence, word for word, into one that the parser reads well.

The parser learnt from newspapers. It takes the verbs of "to email, zip and archive files" for nouns, and finds no
clause in "Ability for the user to reply". So each such word is shown to it as a stand-in that cannot be mistaken.
"""

from collections.abc import Container
from dataclasses import dataclass

from kg.domains.messaging.ontology import Ontology, Position
from kg.domains.messaging.spelling import plural
from kg.text.tokens import word_set

MODALS = word_set("shall must should can could may might will would ca wo 'll 'd cannot")
DETERMINERS = word_set("a an the my your his her its our their this these those all any each every some another")
OBJECT_PRONOUNS = word_set("me you him her us them it myself yourself themselves")
COORDINATORS = word_set("and or , / & and/or nor then but")
_BEFORE_VERB = MODALS | word_set("please plz wanna i we they do does did")
_BEFORE_INFINITIVE = word_set(
    "want wants need needs like love able unable ability capability possible possibility option how wish prefer "
    "have has order used allowed required permitted permission way try"
)
_ADVERBS = word_set("not n't never also always just only then still first now either both neither")
_OPENERS = {
    ("ability", "for"): ("We", "want"),
    ("capability", "for"): ("We", "want"),
    ("ability", "to"): ("Need", "to"),
    ("capability", "to"): ("Need", "to"),
    ("the", "ability", "to"): ("We", "want", "to"),
    ("the", "ability", "for"): ("So", "we", "want"),
}
_CONTROLS = word_set("button buttons key keys icon icons menu option function feature command dialog")
_FUNCTION_VERBS = word_set(
    "be have do get let make want need know see like use allow enable permit require help keep ensure"
)


@dataclass(slots=True)
class Rewording:
    """The words to show the parser, where a verb was replaced, and how many opening words are not the writer's."""

    shown: list[str]
    verbs: list[int]
    opening: int = 0


class Reworder:
    """Finds the places where only a verb can stand."""

    def __init__(self, ontology: Ontology, english: Container[str], english_verbs: Container[str]) -> None:
        self._ontology = ontology
        self._english_verbs = english_verbs
        # Short forms that the parser has never met, such as "admin", are shown as their concept's name.
        self._nouns = {
            inflect(noun): inflect(concept.label.split()[-1].replace("-", ""))
            for noun, concept in ontology.nouns.items()
            if " " not in noun and noun not in english and noun not in ontology.verbs and len(noun) > 3
            for inflect in (str.lower, plural)
        }

    def reword(self, written: list[str], forms: list[str]) -> Rewording:
        """Stand-ins for a sentence's words, given as written and as corrected lower-case forms."""
        shouted = sum(map(str.istitle, written)) + sum(map(str.isupper, written)) > 0.7 * len(written) > 2
        shown = [
            "I" if form == "i" else text if text.lower() == form and not shouted and form not in MODALS else form
            for text, form in zip(written, forms, strict=True)
        ]
        result = Rewording(shown, [])
        for opener, stand_ins in _OPENERS.items():
            if tuple(forms[: len(opener)]) == opener:
                shown[: len(opener)], result.opening = stand_ins, len(opener)
        padded = [*forms, "", ""]
        verbs: list[int] = []
        for index, form in enumerate(forms):
            in_domain = form in self._ontology.verbs
            if (in_domain or form in self._english_verbs) and self._must_be_verb(padded, index, verbs):
                verbs.append(index)
                misleading = written[index].istitle() or forms[index - 1] in COORDINATORS
                if in_domain or (misleading and form not in _FUNCTION_VERBS):
                    shown[index] = self._stand_in(form)
                    result.verbs.append(index)
            elif padded[index - 1] == "to" and padded[index + 1] in ("", ".", ",", ";") and self._is_noun(form):
                shown[index] = "correspondence"  # "add signatures to e-mail", "mail it to support"
            elif in_domain and not index and (end := self._control_name(padded)):
                shown[:end] = ["The", *["main"] * (end - 1)]  # "Send button", "Reply and Forward keys"
            elif form == "of" and (first := self._gerunds(forms, index)) < index:
                shown[index] = "all"  # "the sending and receiving of faxes"
                if first and forms[first - 1] == "the":
                    shown[first - 1] = "actually"
            elif form in self._nouns:
                shown[index] = self._nouns[form]
            elif form in ("/", "&") and padded[index - 1].isalpha() and padded[index + 1].isalpha():
                shown[index] = "and"
            elif form == "in" and f"in {padded[index + 1]}" in self._ontology.quantities:  # "restore in bulk items"
                shown[index : index + 2] = "very", "quickly"
        return result

    def _is_noun(self, form: str) -> bool:
        concept = self._ontology.concept_of((), form)
        return form in self._ontology.verbs or (concept is not None and concept.type in ("human", "organisation"))

    def _control_name(self, forms: list[str]) -> int:
        """How many opening words name a button or the like."""
        end = next((at for at, form in enumerate(forms[:5]) if form in _CONTROLS), 0)
        return end if all(form in self._ontology.verbs or form in COORDINATORS for form in forms[:end]) else 0

    def _gerunds(self, forms: list[str], end: int) -> int:
        """Where the gerunds of the ontology's verbs start that end at a position."""
        for at in range(end - 1, -1, -2):
            stem = forms[at].removesuffix("ing")
            if stem == forms[at] or self._ontology.verbs.keys().isdisjoint((stem, stem + "e", stem[:-1])):
                break
            if forms[at - 1] not in COORDINATORS:
                return at
        return end  # in a list of nouns, "review or copying of", it is one more

    def _stand_in(self, verb: str) -> str:
        sense = self._ontology.verbs[verb][0] if verb in self._ontology.verbs else None
        if sense is None:
            return "create"
        if sense.role_at(Position.INDIRECT_OBJECT):
            return "send"
        if not sense.role_at(Position.OBJECT):
            return "respond"
        return "invite" if sense.role_at(Position.CLAUSE) not in (None, sense.role_at(Position.OBJECT)) else "remove"

    def _must_be_verb(self, forms: list[str], index: int, verbs: list[int]) -> bool:
        form, following = forms[index], forms[index + 1]
        before = index - 1
        while before >= 0 and (forms[before] in _ADVERBS or forms[before].endswith("ly")) and before not in verbs:
            before -= 1
        before -= before > 0 and forms[before - 1 : before + 1] == ["please", ","]
        previous = forms[before] if before >= 0 else ""
        in_domain = form in self._ontology.verbs
        also_noun = self._ontology.concept_of((), form) is not None
        takes_object = following in DETERMINERS or following in OBJECT_PRONOUNS
        if previous in _BEFORE_VERB or (previous in OBJECT_PRONOUNS and forms[before - 1] in ("let", "help")):
            return following not in MODALS
        if previous == "to":
            after_opener = not verbs and forms[0] in _BEFORE_INFINITIVE  # "Ability for the user to add"
            urged = forms[before - 1] in OBJECT_PRONOUNS and forms[before - 1] not in (
                "it",
                "them",
            )  # "remind me to reply"
            if forms[before - 1] in _BEFORE_INFINITIVE or takes_object or after_opener or (urged and in_domain):
                return True
            return in_domain and (not also_noun or all(forms[verb] in _FUNCTION_VERBS for verb in verbs))
        names_object = self._ontology.concept_of((), following) is not None
        if not previous:
            if self._control_name(forms):
                return False
            finite = any(word in MODALS or word in ("is", "are", "was", "were") for word in forms[1:5])
            return in_domain and (takes_object or (not finite and (not also_noun or following.endswith("s"))))
        if previous not in COORDINATORS:
            return False
        if verbs and all(word in COORDINATORS or word in _ADVERBS for word in forms[verbs[-1] + 1 : before]):
            return True
        leads_on = names_object or following == "to" or (bool(verbs) and following in COORDINATORS)
        return in_domain and (takes_object or (leads_on and not also_noun))
