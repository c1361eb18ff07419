"""What the linker knows of a language's words. The knowledge itself is in `languages/*.toml`."""

import re
import tomllib
from functools import cache, lru_cache
from hashlib import blake2b
from importlib.resources import files

from kg.text.folding import fold
from kg.text.tokens import word_set

WORD = re.compile(r"([^\W_]+(?:[\u00ad\u0300-\u036f]+[^\W_]*)*)")
"""A run of letters and digits. It is a group, so that splitting a text keeps the words."""
BROKEN = re.compile(r"-\r?\n[ \t]*(?=\w)")
"""A hyphen at the end of a line, which may stand inside a word."""
_SHORTEST_ROOT = 4
_MEMO = 200_000

type Rules = dict[str, list[str]]


class _Rewriter:
    """Patterns with their replacements, applied in turn. One search spares the words that none matches."""

    def __init__(self, rules: list[list[str]]) -> None:
        self._rules = [(re.compile(pattern), plain) for pattern, plain in rules]
        self._any = re.compile("|".join(pattern for pattern, _ in rules) or "(?!)")

    def __call__(self, word: str) -> str:
        if self._any.search(word):
            for pattern, plain in self._rules:
                word = pattern.sub(plain, word)
        return word


class Language:
    """Inflection, derivation and word lists. Every method but `code` takes folded words."""

    def __init__(self, tag: str) -> None:
        source = files("kg.link").joinpath("languages", f"{tag}.toml").read_text(encoding="utf-8")
        data = tomllib.loads(source)
        self.tag = tag
        self.version = blake2b(source.encode(), digest_size=8).hexdigest()
        self.fillers = word_set(data["fillers"])
        """Words that a name may gain or lose: "atrophy of the muscle" is "muscle atrophy"."""
        self.grammar = word_set(data["grammar"]) | self.fillers
        self.common = word_set(data["common"]) | self.grammar
        self.vague = word_set(data["vague"])
        self.titles = word_set(data["titles"])
        self.conjunctions = word_set(data["conjunctions"])
        self.conjunction: str = data["conjunctions"].split()[0]
        """What an ampersand stands for."""
        self.particles = word_set(data["particles"])
        self.prefixes = word_set(data["prefixes"])
        self._hyphenated = re.compile(rf"(?i)\b({'|'.join(sorted(self.prefixes))})-")
        self.optional_heads: list[str] = data["optional_heads"].split()
        self.legal_forms: list[list[str]] = data["legal_forms"]
        self.agent_endings = tuple(data["agent_endings"].split())
        self.process_endings = tuple(data["process_endings"].split())
        self.capital_demonyms: bool = data["capital_demonyms"]
        self.other_names: dict[str, list[str]] = data["other_names"]
        for foreign, own in data["exonyms"].items():
            self.other_names[foreign] = [own, *self.other_names.get(own, ())]
        self._plurals: Rules = data["plurals"]
        self._irregular: dict[str, str] = data["irregular_plurals"]
        self._adjectives: Rules = data["adjectives"]
        self._demonyms: Rules = data["demonyms"]
        self._nouns = {word: noun for noun, listed in data["irregular_adjectives"].items() for word in listed.split()}
        self._spellings = _Rewriter(data["spellings"])
        self._endings = re.compile(f"(.{{{_SHORTEST_ROOT},}}?)(?:{'|'.join(data['endings'].split())})+")
        self._alternations = _Rewriter(data["alternations"])
        self._equivalents = {
            self._strip(self.spelling(word)): self._strip(self.spelling(group.split()[0]))
            for group in data["equivalents"]
            for word in group.split()
        }
        self.code = lru_cache(_MEMO)(self._code)
        self.root = lru_cache(_MEMO)(self._root)
        self.singulars = lru_cache(_MEMO)(self._singulars)

    def spelling(self, word: str) -> str:
        """One spelling for regional variants: "oedema" and "edema", "tumour" and "tumor"."""
        return self._spellings(word)

    def joined(self, text: str) -> str:
        """A text, as written, without the hyphens that follow prefixes or end lines."""
        return self._hyphenated.sub(r"\1", BROKEN.sub("", text))

    def is_common(self, word: str) -> bool:
        return not self.common.isdisjoint(self.singulars(word))

    def is_adjective_of(self, word: str, noun: str) -> bool:
        """Whether `word` is to `noun` as "retinal" is to "retina", or "renal" to "kidney"."""
        nouns = self.singulars(noun)
        return any(
            self._nouns.get(form) in nouns or not nouns.isdisjoint(_rewritten(form, self._adjectives))
            for form in self.singulars(word)
        )

    def is_adjective(self, word: str) -> bool:
        return word in self._nouns or word.endswith(tuple(self._adjectives))

    def is_demonym_of(self, word: str, place: str) -> bool:
        return any(place in _rewritten(form, self._demonyms) for form in self.singulars(word))

    def _singulars(self, word: str) -> frozenset[str]:
        """The word, and whatever it might be the plural of."""
        plain = self.spelling(word)
        return frozenset({word, plain, self._irregular.get(plain, plain), *_rewritten(plain, self._plurals)})

    def _root(self, word: str) -> str:
        """What all forms of a word share. It joins too much on purpose: `fit` judges each match afterwards."""
        root = self._strip(self.spelling(word))
        return self._equivalents.get(root, root)

    def _strip(self, word: str) -> str:
        word = self._irregular.get(word, word)
        word = self._nouns.get(word) or self._nouns.get(word.removesuffix("s").removesuffix("e"), word)
        word = self._nouns.get(word.removesuffix("s"), word)
        word = self._alternations(word)
        stripped = self._endings.fullmatch(word) if len(word) < 40 else None
        return stripped[1] if stripped else word

    def _code(self, written: str) -> int:
        """A 64-bit hash of a word's root, 0 for a filler. A phrase's key is the sum, which ignores word order."""
        word = fold(written)
        if word in self.fillers:
            return 0
        return int.from_bytes(blake2b(self._root(word).encode(), digest_size=8).digest())

    def key(self, phrase: str) -> int:
        return sum(map(self.code, WORD.findall(phrase))) % 2**64


def _rewritten(word: str, rules: Rules) -> list[str]:
    """The word with each ending that the rules know replaced in each way that they allow."""
    return [
        word[:-size] + ending
        for size in range(1, min(len(word) - 1, 7))
        for ending in rules.get(word[-size:], ())
        if len(word) - size + len(ending) > 2
    ]


@cache
def language(tag: str) -> Language:
    return Language(tag)
