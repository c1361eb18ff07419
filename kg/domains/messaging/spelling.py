"""Reading a misspelt word as the word of the ontology that was meant. Real English words are never changed."""

from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kg.domains.messaging.ontology import Ontology

_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"), ("ied", "y"), ("ing", ""), ("ing", "e"))
_LONG_WORD = 9  # from this length on, two slips are forgiven


def plural(noun: str) -> str:
    """The regular plural of a noun, which is also the third person of a verb.

    >>> plural("fax"), plural("reply"), plural("key")
    ('faxes', 'replies', 'keys')
    """
    if noun.endswith(("s", "x", "z", "ch", "sh")):
        return noun + "es"
    return noun[:-1] + "ies" if noun[-1:] == "y" and noun[-2:-1] not in "aeiou" else noun + "s"


def inflections(verb: str) -> set[str]:
    """The regular forms of a verb."""
    stem = verb.removesuffix("e")
    past = verb[:-1] + "ied" if plural(verb).endswith("ies") else stem + "ed"
    return {verb, plural(verb), past, stem + "ing"}


class Speller:
    """Corrects towards the ontology's words, given the base forms and irregular forms of English."""

    def __init__(self, ontology: Ontology, english: Iterable[str], irregular_verbs: dict[str, str]) -> None:
        self.verb_forms = {form: verb for verb in ontology.verbs for form in inflections(verb)}
        self.verb_forms |= {form: verb for form, verb in irregular_verbs.items() if verb in ontology.verbs}
        self.verb_forms |= {verb: verb for verb in ontology.verbs}
        nouns = {word for label in ontology.nouns for word in label.split()}
        others = {word for phrase in (*ontology.quantities, *ontology.priorities) for word in phrase.split()}
        # Ties go to the first: verbs matter most, and base forms before the rest.
        self._targets: dict[str, list[str]] = {}
        for word in (
            *sorted(ontology.verbs),
            *sorted(others),
            *sorted({*nouns, *map(plural, nouns), *self.verb_forms}),
        ):
            self._targets.setdefault(word[0], []).append(word)
        self._known = {*english, *irregular_verbs, *nouns, *others, *self.verb_forms}
        self.correct = lru_cache(maxsize=50_000)(self._correct)

    def _correct(self, word: str) -> str:
        """The word that was meant by a word in lower case."""
        if (unbroken := word.replace("-", "")) in self.verb_forms:
            return unbroken  # e-mail
        if len(word) < 3 or not word.isalpha() or self._is_known(word):
            return word
        slips = 2 if len(word) >= _LONG_WORD else 1
        found = process.extractOne(word, self._targets.get(word[0], ()), scorer=OSA.distance, score_cutoff=slips)
        return found[0] if found and len(found[0]) >= 4 else word

    def _is_known(self, word: str) -> bool:
        return word in self._known or any(
            word.endswith(ending) and len(base := word.removesuffix(ending) + rest) > 2 and base in self._known
            for ending, rest in _ENDINGS
        )
