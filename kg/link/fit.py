"""How well some words of a text fit a name that has the same key."""

import re
from functools import lru_cache
from typing import NamedTuple

from kg.link.language import WORD, Language
from kg.link.lexicon import Name
from kg.text.folding import fold

KINDS = {
    "label": 1.0,
    "other name": 1.0,
    "unqualified": 0.95,
    "synonym": 0.9,
    "adjective": 0.9,
    "former": 0.85,
    "short": 0.7,
    "initials": 0.7,
    "related": 0.7,
    "broad": 0.65,
    "headless": 0.55,
    "surname": 0.55,
}
"""How much each kind of name counts."""
FORMS = {"exact": 1.0, "inflected": 0.97, "demonym": 0.95, "adjectival": 0.8, "reworded": 0.8}
SURE = 0.6
"""A fit below this is a mention only where the caller, annotated documents or related mentions say so."""
_WEAK = 0.55
_TECHNICAL = 10  # letters; a word so long has seldom a second meaning
_SIGNS = re.compile(r"[^\w\s'\-]|\n\s*\n|\t|\s-+\s|--")
_INNER_CAPITAL = re.compile("[a-z][A-Z]")
_SHORT_FORM_DOT = re.compile(r"\b([A-Z][a-z]?)\.")


class Fit(NamedTuple):
    """A candidate entity, by the name that fits best."""

    entity: int
    quality: float
    name: str
    match: str
    proper: bool
    prominent: bool = False

    @property
    def is_surname(self) -> bool:
        return self.match.startswith("surname")


class Phrase(NamedTuple):
    """Words as written and folded, and the punctuation that parts them."""

    text: str
    written: tuple[str, ...]
    words: tuple[str, ...]
    signs: frozenset[str]
    is_acronym: bool


@lru_cache(maxsize=50_000)
def phrase(text: str) -> Phrase:
    written = tuple(WORD.findall(text))
    signs = frozenset(_SIGNS.findall(fold(_SHORT_FORM_DOT.sub(r"\1 ", text).rstrip(".!?"))))
    letters = "".join(written).removesuffix("s")
    acronym = (
        len(written) == 1 and 2 <= len(letters) <= 6 and (letters.isupper() or sum(map(str.isupper, letters[1:])) > 1)
    )
    return Phrase(text, written, tuple(map(fold, written)), signs, acronym)


def fits(text: str, names: list[Name], language: Language, *, caseless: bool = False) -> list[Fit]:
    """The entities that `text` may name, best fit first. With `caseless`, a lack of capitals is no evidence."""
    said = phrase(text)
    lower = text.islower() and not caseless
    best: dict[int, Fit] = {}
    for name in names:
        if lower and name.proper and language.capital_demonyms and len(said.words) == 1 and not name.text.islower():
            continue
        if (found := fit(said, name, language, caseless)) and (
            name.entity not in best or found.quality > best[name.entity].quality
        ):
            best[name.entity] = found
    return sorted(best.values(), key=lambda found: -found.quality)


def fit(said: Phrase, name: Name, language: Language, caseless: bool) -> Fit | None:
    known = phrase(name.text)
    if not said.signs <= known.signs or ("+" in known.signs and "+" not in said.signs and name.text[-1] != "+"):
        return None
    if len(known.text) < 5 and not name.proper and "ñ" in said.text.lower() and "ñ" not in known.text.lower():
        return None  # "año" is not "ano"
    form = "exact" if said.words == known.words else None
    form = form or (_proper_form if name.proper else _common_form)(said, known, name, language)
    if form is None or (name.foreign and form not in ("exact", "inflected")):
        return None
    quality = KINDS[name.kind] * FORMS[form] * (0.9 if name.foreign else 1)
    quality *= _case(said, known, name, form, language, caseless)
    if len(said.words) == 1 and quality:
        quality = min(quality, _ceiling(said, known, name, form, language))
    if name.kind == "headless" and name.text.endswith(language.agent_endings) and len(known.words[-1]) >= _TECHNICAL:
        quality *= 0.8 / KINDS["headless"]
    match = name.kind if form == "exact" else f"{name.kind}, {form}"
    return Fit(name.entity, quality, name.text, match, name.proper, name.prominent) if quality else None


def _inflected(word: str, other: str, language: Language) -> bool:
    return word == other or not language.singulars(word).isdisjoint(language.singulars(other))


def _proper_form(said: Phrase, known: Phrase, name: Name, language: Language) -> str | None:
    """A proper name keeps its words and their order, but for an article, a short form or a people's ending."""
    ours, theirs = said.words, known.words
    if len(theirs) == len(ours) + 1 and theirs[0] in language.fillers:
        theirs = theirs[1:]
        if ours == theirs:
            return "inflected"
    if len(ours) != len(theirs):
        return None
    if len(ours) > 1 and all(
        a == b or (min(len(a), len(b)) < 4 and max(len(a), len(b)) > 3 and language.root(a) == language.root(b))
        for a, b in zip(ours, theirs, strict=True)
    ):
        return "inflected"
    if ours[:-1] != theirs[:-1]:
        return None
    if name.kind == "other name" and not language.capital_demonyms and language.is_demonym_of(ours[-1], theirs[-1]):
        return "demonym"
    if name.kind in ("other name", "adjective") or known.is_acronym or name.text.islower():
        return "inflected" if theirs[-1] in language.singulars(ours[-1]) else None
    if name.prominent and name.kind == "label" and language.is_demonym_of(ours[-1], theirs[-1]):
        return "demonym"
    return None


def _common_form(said: Phrase, known: Phrase, name: Name, language: Language) -> str | None:
    ours, theirs = said.words, known.words
    if _INNER_CAPITAL.search(name.text) and len(theirs) == 1 and not known.is_acronym:
        return None
    if len(ours) == len(theirs) and all(_inflected(a, b, language) for a, b in zip(ours, theirs, strict=True)):
        return "inflected"
    fillers = language.fillers
    if any((ours[end] in fillers or theirs[end] in fillers) and ours[end] != theirs[end] for end in (0, -1)):
        return None
    if len(ours) == 1:
        return "adjectival" if len(theirs) == 1 and language.is_adjective_of(ours[0], theirs[0]) else None
    if known.signs - {","} or _letters(said) != _letters(known):
        return None
    roots = [[language.root(word) for word in words if word not in fillers] for words in (ours, theirs)]
    # After a last word that has become an adjective the phrase goes on: "cells of the retinal layer".
    compound = roots[0] == roots[1] and ours[0] == theirs[0] and not language.is_adjective(ours[0])
    if language.is_adjective(ours[-1]) and ours[-1] != theirs[-1] and not compound:
        return None
    if roots[0] == roots[1]:
        # "Culturing cells" are no "cultured cells".
        return None if ours[0].endswith("ing") and ours[0] != theirs[0] and ours[1] not in fillers else "reworded"
    bare = fillers.isdisjoint(ours + theirs) and not known.signs and roots[0][-1] != roots[1][-1]
    if bare and (ours[-1].endswith(("ed", "ing")) or theirs[0].endswith(("ed", "ing"))):
        return None  # a "cell culture" is no "cultured cell"
    if bare and all(any(_inflected(a, b, language) for b in theirs) for a in ours):
        return None  # "cell body" is not "body cell"
    return "reworded"


def _letters(words: Phrase) -> list[str]:
    """Single capitals inside a name, as in "hepatitis A virus", which are no fillers."""
    return sorted(word for word in words.written[1:] if word in ("A", "S"))


def _case(said: Phrase, known: Phrase, name: Name, form: str, language: Language, caseless: bool) -> float:
    """What capitals say: an acronym must have them, and a proper name should."""
    if known.is_acronym:
        same = said.written[0].removesuffix("s") == known.written[0].removesuffix("s")
        return 1.0 if same else 0.8 if caseless and len(said.text) > 2 and not language.is_common(said.words[0]) else 0
    if said.is_acronym and len(said.text) < 4 and not caseless:
        return 0.5
    if not name.proper and said.written[0] in language.grammar and not known.written[0].islower():
        return 0.0 if said.words[0] not in language.fillers and len(said.words[0]) < 3 else 1.0
    if not name.proper or caseless or said.written == known.written:
        return 1.0
    if form == "demonym" and not language.capital_demonyms:
        return 1.0
    lost = [
        ours
        for ours, theirs in zip(reversed(said.written), reversed(known.written), strict=False)
        if ours.islower() and not theirs.islower()
    ]
    if not lost:
        return 1.0
    if said.written[0] in lost and said.words[0] in language.fillers and len(lost) == 1:
        return 1.0 if len(said.words) > 1 else 0.0
    if all(language.is_common(fold(word)) for word in said.written) or len(said.words) == 1:
        return 0.0
    return 0.7 if said.words[0] not in language.grammar and not said.text.islower() else 0.5


def _ceiling(said: Phrase, known: Phrase, name: Name, form: str, language: Language) -> float:
    """The most that a single word can be trusted. The larger the graph, the likelier a match is mere chance."""
    word = said.words[0]
    if word.isdigit() or (len(word) < 2 and not said.signs) or (word in language.grammar and not said.is_acronym):
        return 0.2
    everyday = language.is_common(word)
    if known.is_acronym:
        trusted = name.kind in ("label", "other name") or (
            name.kind == "synonym" and not everyday and (len(word) > 2 or not name.crowded)
        )
    elif name.proper:
        obscure = name.crowded and name.kind != "label" and not name.prominent
        # In a crowd, a well-known thing's rarer names collide with ordinary words.
        unlike = name.kind in ("synonym", "short") and said.written != known.written
        trusted = not obscure and not (unlike and name.crowded and not said.text.isupper())
    elif not language.vague.isdisjoint(language.singulars(word) | {known.words[0]}):
        trusted = not name.crowded and form != "adjectival" and name.kind in ("label", "synonym")
    elif name.kind == "synonym" and name.crowded and form == "exact" and language.is_adjective(word):
        trusted = False
    elif name.kind == "related":
        trusted = not (everyday or word.endswith(language.process_endings) or form == "adjectival")
    else:
        marked = name.kind == "label" and said.text == known.text and not said.text.islower()  # "C#", "Go", "pH"
        trusted = (len(word) > 2 or marked) and name.kind != "broad" and not (everyday and name.foreign)
        trusted = trusted and not (everyday and name.crowded and name.kind != "label")
    return 1.0 if trusted else _WEAK
