"""The dependency parser: the one module that uses spaCy."""

import re
import sys
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

from kg.domains.messaging.ontology import Ontology
from kg.domains.messaging.segments import Segment
from kg.domains.messaging.spelling import Speller
from kg.domains.messaging.tree import Sentence, Word
from kg.domains.messaging.wording import Reworder, Rewording
from kg.errors import KgError

MODEL = "en_core_web_sm"
_BROKEN_HYPHEN = re.compile(r"(?<=\b[eE]) ?- ?\s*(?=[mM]ail)|(?<=[a-z])-[ \t]*\r?\n[ \t]*(?=[a-z])")
_GAP = "\u2060"  # a word joiner, which holds the place of white space inside a word so that offsets stay true
_CONTRACTIONS = {
    "n't": "not",
    "nt": "not",
    "ca": "can",
    "wo": "will",
    "sha": "shall",
    "'ll": "will",
    "'d": "would",
    "d": "would",
    "w/": "with",
}
_AUXILIARIES = {"'s": "be", "'re": "be", "'m": "be", "are": "be", "am": "be", "'ve": "have", "does": "do"}
_INFLECTED = ("NNS", "NNPS", "VBD", "VBG", "VBN", "VBZ")
_TELLING = ("notify", "inform", "alert", "remind", "tell", "warn")
_lock = threading.Lock()  # a spaCy pipeline serves one thread at a time


class ParserMissingError(KgError):
    """spaCy or its English model is not installed."""

    status = 503


@cache
def pipeline() -> Any:
    """The tagger and parser of spaCy's small English pipeline, keeping hyphenated words whole."""
    if not (find_spec("spacy") and find_spec(MODEL)):
        steps = [] if find_spec("spacy") else [f"{sys.executable} -m pip install 'ontoloom[requirements]'"]
        steps.append(f"{sys.executable} -m spacy download {MODEL}")
        raise ParserMissingError(
            "Reading requirements needs spaCy and its English model. Run:\n  " + "\n  ".join(steps) + "\n"
            f"With conda, this does the same: conda install -c conda-forge spacy-model-{MODEL}"
        )
    import spacy

    nlp = spacy.load(MODEL, exclude=["ner", "senter", "attribute_ruler"], disable=["lemmatizer"])
    infixes = nlp.tokenizer.infix_finditer
    nlp.tokenizer.infix_finditer = lambda text: (found for found in infixes(text) if found[0] != "-")
    return nlp


class Parser:
    """Parses sentences, after mending their spelling and rewording what would mislead the model."""

    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._nlp = pipeline()
        self._lemma = lru_cache(maxsize=50_000)(self._base_form)
        tables = self._nlp.get_pipe("lemmatizer").lookups
        bases, irregular = tables.get_table("lemma_index"), tables.get_table("lemma_exc")
        classes = ("noun", "verb", "adj", "adv")
        english = set(self._nlp.Defaults.stop_words).union(
            *(table[name] for name in classes for table in (bases, irregular))
        )
        irregular_verbs = {form: lemmas[0] for form, lemmas in irregular["verb"].items()}
        self._speller = Speller(ontology, english, irregular_verbs)
        self._reworder = Reworder(ontology, english, frozenset(bases["verb"]))

    def parse(self, batch: Sequence[tuple[str, Segment]]) -> list[Sentence]:
        """Parse segments, each given with the text that it lies in."""
        from spacy.tokens import Doc

        # Inside a memory zone spaCy forgets the words that it meets, so memory does not grow with the vocabulary.
        with _lock, self._nlp.memory_zone():
            tokenized = [self._tokenize(text, segment) for text, segment in batch]
            docs = (
                Doc(self._nlp.vocab, reworded.shown, sent_starts=[not word.index for word in sentence])
                for sentence, reworded in tokenized
            )
            for (sentence, reworded), doc in zip(tokenized, self._nlp.pipe(docs, batch_size=128), strict=True):
                self._fill(sentence, reworded, doc)
        return [sentence for sentence, _ in tokenized]

    def _base_form(self, form: str, tag: str) -> str:
        """Ask spaCy's lemmatizer once for each form. Run on every token, it costs a quarter of the parse."""
        from spacy.tokens import Doc

        lemmatizer = self._nlp.get_pipe("lemmatizer")
        lemmatizer.cache.clear()
        (token,) = Doc(self._nlp.vocab, [form or "-"], pos=["VERB" if tag.startswith("VB") else "NOUN"])
        return _AUXILIARIES.get(form) or str(lemmatizer.rule_lemmatize(token)[0])

    def _tokenize(self, text: str, segment: Segment) -> tuple[Sentence, Rewording]:
        sentence: Sentence = []
        written = []
        for span in filter(None, (segment.lead_in, segment.span)):
            joined = _BROKEN_HYPHEN.sub(lambda found: "-".ljust(len(found[0]), _GAP), span.of(text)).replace("’", "'")
            for token in self._nlp.tokenizer(joined):
                word = token.text
                if word.isspace() or word in ("*", "_", "`"):
                    continue
                start = span.start + token.idx
                end, word = start + len(word), word.replace(_GAP, "")
                form = word.lower()
                if word.islower() or not sentence or "-" in word:
                    form = _CONTRACTIONS.get(form) or self._speller.correct(form)
                sentence.append(Word(len(sentence), start, end, form))
                written.append(word or "-")
        return sentence, self._reworder.reword(written, [word.form or "-" for word in sentence])

    def _fill(self, sentence: Sentence, reworded: Rewording, doc: Any) -> None:
        """Copy the parse onto the words, and take the stand-ins back."""
        for word, token in zip(sentence, doc, strict=True):
            word.tag, word.relation = token.tag_, token.dep_
            word.lemma = (
                self._lemma(word.form, word.tag) if word.tag in _INFLECTED else _AUXILIARIES.get(word.form, word.form)
            )
            if (head := token.head.i) != word.index:
                word.head = sentence[head]
                word.head.children.append(word)
        for index in reworded.verbs:
            word = sentence[index]
            word.lemma, word.tag = word.form, word.tag if word.tag in ("VB", "VBP") else "VB"
        for word in sentence[: reworded.opening]:
            if word.tag == "PRP":
                word.tag, word.relation = "XX", "dep"
        for word in sentence:
            verb = self._speller.verb_forms.get(word.form)
            if verb and word.tag == "JJ" and word.form.endswith("ed"):
                word.tag = "VBN"
            if word.tag.startswith("VB"):
                word.lemma = verb or word.lemma
            elif word.is_nominal or word.relation in ("dobj", "pobj"):
                before = [other.form for other in sentence[max(0, word.index - 2) : word.index]]
                word.concept = self._ontology.concept_of(before, word.form)
        _mend(sentence)


def _has_subject(verb: Word) -> bool:
    return any(child.relation in ("nsubj", "nsubjpass") and child.form != "that" for child in verb.children)


def _mend(sentence: Sentence) -> None:
    """Undo habitual mistakes of the model."""
    for word, following in pairwise(sentence):
        if word.relation == "dative" and following.relation == "dobj" and word.head is following.head:
            if word.concept and word.concept.type != "human":  # "send SMS messages"
                word.attach(following, "compound")
        elif word.tag in ("VBN", "VBD") and word.index and sentence[word.index - 1].form in ("all", "the", "a", "any"):
            # "all sent and received mail"
            noun = next((later for later in sentence[word.index : word.index + 5] if later.is_nominal), None)
            if noun and word.relation != "amod" and word.head and following.tag.startswith(("NN", "CC", "JJ")):
                if word in noun.ancestors():
                    noun.attach(word.head, "dobj")
                word.attach(noun, "amod")
        elif word.tag == "VBZ" and word.head and word.index and sentence[word.index - 1].form == following.form == ",":
            word.tag = "NNS"  # "users, downloads, and errors"
        elif word.relation == "dobj" and following.form == "that" and word.head and word.head.lemma in _TELLING:
            # "notify the players that the game has ended"
            told = following.head
            if (
                told
                and told.head is word
                and following.relation in ("mark", "dobj", "nsubjpass")
                and _has_subject(told)
            ):
                told.attach(word.head, "ccomp")
        elif word.tag == "VBG" and not word.index and word.relation in ("amod", "compound"):
            # "Sending faxes must be possible"
            noun = word.head
            if noun and noun.head and noun.head.lemma == "be" and noun.relation == "nsubj":
                word.attach(noun.head, "csubj")
                noun.attach(word, "dobj")
