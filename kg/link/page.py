"""A text as arrays of words, and a stretch of it that may name something."""

import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from itertools import count

import numpy as np

from kg.link.abbreviations import definitions
from kg.link.fit import Fit
from kg.link.language import BROKEN, WORD, Language

OPENING = "."
"""The cue of an everyday word that opens a sentence, where its capital says nothing."""
_OPENS_SENTENCE = re.compile(r"""(?:^|[.!?:\n|•]|\s[-–—]+)[\s"'“‘(\[¿¡*#>-]*$""")


@dataclass(slots=True)
class Spot:
    """A possible mention. With no `fits` it is a name that the graph lacks."""

    start: int
    end: int
    name: str
    """The words, with the text's own abbreviations spelt out. Spots with one name mean one entity."""
    fits: tuple[Fit, ...]
    doubtful: bool = False
    """It stands only if other mentions support it."""
    cue: str = ""
    """What sets it apart from other spots with its name: a word for its class, or `OPENING`."""


class Page:
    """`words[i]` lies at `starts[i]:ends[i]`; `gaps[i]` is what comes before it."""

    def __init__(self, text: str, language: Language) -> None:
        self.text, self.language = text, language
        pieces = WORD.split(text)
        self.words: list[str] = pieces[1::2]
        self.gaps: list[str] = pieces[::2]
        offsets = np.cumsum(np.fromiter(map(len, pieces), np.int64, len(pieces)))
        self.starts: list[int] = offsets[:-1:2].tolist()
        self.ends: list[int] = offsets[1::2].tolist()
        self.vocabulary: dict[str, int] = defaultdict(count().__next__)
        """Each distinct word's number."""
        self.numbers = np.fromiter(map(self.vocabulary.__getitem__, self.words), np.int64, len(self.words))
        self.caseless = text.islower() or (text.isupper() and len(self.words) > 2)
        self.definitions = list(definitions(text))
        self.long_forms: dict[str, str] = {}
        for found in reversed(self.definitions):
            self.long_forms[found.short] = self.long_forms[found.short + "s"] = found.long

    def spelt_out(self, words: str) -> str:
        """Words with each short form that this text defines replaced by its long form, or dropped beside it."""
        if not self.long_forms:
            return words
        if "(" in words:
            words = re.sub(r" ?\((\w+)\)", lambda found: "" if found[1] in self.long_forms else found[0], words)
        return WORD.sub(lambda found: self.long_forms.get(found[0], found[0]), words)

    def opens_sentence(self, start: int) -> bool:
        before = self.text[max(0, start - 8) : start]
        return bool(_OPENS_SENTENCE.search(before if start <= 8 else "x" + before))

    @property
    def hyphenated(self) -> list[int]:
        """The words that may be one with the next: a prefix with a hyphen, or a word broken at the end of a line."""
        spellings = (spelling for prefix in self.language.prefixes for spelling in (prefix, prefix.title()))
        numbers = [self.vocabulary[word] for word in spellings if word in self.vocabulary]
        places = np.flatnonzero(np.isin(self.numbers[:-1], numbers)).tolist() if numbers else []
        broken = (self.word_at(found.start()) for found in BROKEN.finditer(self.text))
        return [
            *(at for at in places if self.gaps[at + 1] == "-"),
            *(at for at in broken if 0 <= at < len(self.words) - 1 and BROKEN.match(self.text, self.ends[at])),
        ]

    def word_at(self, offset: int) -> int:
        """The index of the word that holds an offset."""
        return bisect_right(self.starts, offset) - 1
