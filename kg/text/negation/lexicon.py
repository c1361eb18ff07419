"""The cue lexicon, from RDF to phrase matchers."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, product

import pyoxigraph

from kg.errors import InputError
from kg.resources import shipped
from kg.text.annotation import TEXT, Triple
from kg.text.language import LANGUAGES
from kg.text.phrases import PhraseMatcher

MAX_VARIANTS = 10_000
_CHOICE = re.compile(r"\(([^()]*)\)")
_BRACKETS = str.maketrans("[]", "()")
_BOUNDING = {"FalseCue", "Name", "Continuation", "ScopeEnd"}
_GRAMMAR = {"Conjunction", "Disjunction", "Attachment", "Opener", "Auxiliary", "Verb", "Observation"}
_GRAMMAR |= {"Presupposition", "Evidence", "Adjunct", "Object"}


@dataclass(frozen=True, slots=True)
class Cue:
    """How a group of cues behaves. The values are local names in the text vocabulary."""

    status: str
    direction: str
    reach: str


@dataclass(frozen=True, slots=True)
class Lexicon:
    """One language's cues with the phrases that compete with them, and the words that shape a scope."""

    cues: PhraseMatcher[Cue | str]
    grammar: PhraseMatcher[str]


def lexicons(extra: Iterable[Triple] = ()) -> dict[str, Lexicon]:
    """The shipped lexicon of each language. Phrases in `extra` are added, and win over the same shipped phrase."""
    built_in = pyoxigraph.parse(path=shipped("ontologies", "text", "negation.ttl"))
    properties: dict[str, dict[str, str]] = defaultdict(dict)
    phrases = []
    for group, predicate, value in chain(extra, ((str(q.subject), str(q.predicate), str(q.object)) for q in built_in)):
        if _local(predicate) == "phrase":
            phrases.append((group, value))
        else:
            properties[group].setdefault(_local(predicate), _local(value))
    result = {language: Lexicon(PhraseMatcher(), PhraseMatcher()) for language in LANGUAGES}
    for group, value in phrases:
        pattern, _, tag = value[1:].rpartition('"')
        for language, lexicon in result.items():
            if not tag.startswith("@") or tag[1:].split("-")[0] == language:
                _add(lexicon, group, properties[group], pattern)
    return result


def variants(pattern: str) -> Iterator[str]:
    """Every phrase that a pattern stands for. Square brackets stand for round ones.

    >>> list(variants("(absence|lack) of"))
    ['absence of', 'lack of']
    """
    choices = [part.split("|") for part in _CHOICE.split(pattern)]
    if math.prod(map(len, choices)) > MAX_VARIANTS:
        raise InputError(f"the phrase {pattern!r} has more than {MAX_VARIANTS:,} variants: split it")
    return ("".join(parts).translate(_BRACKETS) for parts in product(*choices))


def _local(term: str) -> str:
    return term.removeprefix(f"<{TEXT}").removesuffix(">")


def _add(lexicon: Lexicon, group: str, properties: dict[str, str], pattern: str) -> None:
    name = _local(group)
    role = name if name in _BOUNDING | _GRAMMAR else _cue(group, properties)
    for phrase in variants(pattern):
        if name in _GRAMMAR:
            lexicon.grammar.add(phrase, name)
        else:
            lexicon.cues.add(phrase, role)


def _cue(group: str, properties: dict[str, str]) -> Cue:
    cue = Cue(properties.get("status", ""), properties.get("direction", "Forward"), properties.get("reach", "List"))
    for name, value, allowed in (
        ("status", cue.status, ("Absent", "Uncertain")),
        ("direction", cue.direction, ("Forward", "Backward", "Either", "Around")),
        ("reach", cue.reach, ("Word", "Clause", "List")),
    ):
        if value not in allowed:
            raise InputError(f"the phrase group {group} needs an olt:{name} of olt:{', olt:'.join(allowed)}")
    return cue
