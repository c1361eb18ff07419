"""Vague quantities, and the intervals that the ontology gives them."""

from collections.abc import Iterator

from kg.domains.messaging.clauses import Clause
from kg.domains.messaging.ontology import Ontology, Quantity
from kg.domains.messaging.results import Vague
from kg.domains.messaging.tree import Sentence, Word, form_at
from kg.store.terms import Term
from kg.text.tokens import word_set

_LONGEST_PHRASE = 3
_NOT_VAGUE_AFTER = word_set("how as no")
_BOUNDS = word_set(
    "of up to over under above below than at least most more less within ( , i.e. e.g. max maximum : > <"
)
_AMOUNTS = word_set("number amount lot volume size")


class VagueFinder:
    """Finds the ontology's vague words where the sentence gives no number for them."""

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._openings = {phrase.split()[0] for phrase in ontology.quantities}

    def find(self, text: str, words: Sentence) -> Iterator[Vague]:
        """The vague quantities among the words, longest phrase first."""
        resume = 0
        for word in words:
            if word.index < resume or word.form not in self._openings:
                continue
            for length in range(_LONGEST_PHRASE, 0, -1):
                phrase = words[word.index : word.index + length]
                if quantities := self._ontology.quantities.get(" ".join(part.form for part in phrase)):
                    resume = phrase[-1].index + 1 + (form_at(words, phrase[-1].index + 1) == "enough")
                    if found := self._read(text, words, phrase, quantities):
                        yield found
                    break

    def _read(self, text: str, words: Sentence, phrase: Sentence, quantities: list[Quantity]) -> Vague | None:
        first, last = phrase[0], phrase[-1]
        about = _described(words, phrase)
        if form_at(words, first.index - 1) in _NOT_VAGUE_AFTER or (len(phrase) == 1 and first.tag.startswith("NNP")):
            return None
        if _has_number(words, last) or (about and about.index > last.index and _has_number(words, about)):
            return None
        meant = next((found for term in self._classes(about) for found in quantities if term in found.about), None)
        return Vague(
            text=text[first.start : last.end] if first.start < last.end else first.form,
            start=first.start,
            end=last.end,
            about=text[about.start : about.end] if about else None,
            low=meant.low if meant else None,
            high=meant.high if meant else None,
            unit=meant.unit if meant else None,
            insert_at=max(last.end, about.end if about and not about.is_verb else 0),
        )

    def _classes(self, word: Word | None) -> list[Term]:
        """What the word is, from the most specific class or sense upwards."""
        if word is None:
            return []
        if word.is_verb:
            return [sense.family for sense in self._ontology.verbs.get(word.lemma, ())]
        if word.form in _AMOUNTS and (kind := word.child("compound")):  # "a large attachment size"
            word = kind
        return list(word.concept.lineage) if word.concept else []


def _described(words: Sentence, phrase: Sentence) -> Word | None:
    """The noun or verb that the vague words are said of."""
    last = phrase[-1]
    if last.form == "of":
        return last.child("pobj")
    top = next((word for word in phrase if word.head not in phrase), last)
    while top.relation == "conj" and top.head:
        top = top.head
    head = top.head
    if head and top.relation in ("acomp", "attr", "oprd"):
        return Clause(words, head).subject
    while head and head.relation in ("compound", "amod", "nmod") and head.head:
        head = head.head
    return head


def _has_number(words: Sentence, word: Word) -> bool:
    """Whether a number follows at once, as in "large files (up to 50 MB)" or "older than 30 days"."""
    for following in words[word.index + 1 : word.index + 7]:
        if following.tag == "CD" or following.form[:1].isdigit():
            return form_at(words, following.index - 1) != "to" or form_at(words, following.index - 2) == "up"
        if following.form not in _BOUNDS:
            break
    return False
