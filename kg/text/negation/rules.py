"""The default detector: cues from the lexicon, scopes from punctuation and function words. It needs no model."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from kg.text.annotation import Triple
from kg.text.language import checked_language, guess_language
from kg.text.negation.lexicon import Cue, Lexicon, lexicons
from kg.text.negation.lists import dash_bullets, statements_with_lists
from kg.text.negation.model import Negation
from kg.text.negation.scopes import Sentence
from kg.text.phrases import Match
from kg.text.tokens import Span, Token, word_set

_CONTEXT = 120
_FILLERS = word_set("well yet quite even altogether")


@dataclass(slots=True)
class _Found:
    """A cue or a false one, with the further parts of a discontinuous cue."""

    match: Match[Cue | str]
    cue: Cue | None
    parts: list[Span] = field(default_factory=list)
    #: The position up to which its scope is known to reach.
    reached: int = 0


class RuleDetector:
    """Finds negation and uncertainty by rule. Without a language, each text's is guessed."""

    def __init__(self, language: str | None = None, lexicon: Iterable[Triple] = ()) -> None:
        self._language = language and checked_language(language)
        self._lexicons = lexicons(lexicon)

    def find(self, text: str) -> list[Negation]:
        """The negations of a text, in order."""
        language, bullets, found = self._language or guess_language(text), dash_bullets(text), []
        for tokens in statements_with_lists(text):
            found += self.in_sentence(
                tokens, language, [Span(it.start, it.end) for it in tokens if it.start in bullets]
            )
        return found

    def cues(self, tokens: Sequence[Token], language: str) -> list[Match[Cue | str]]:
        """The cues of one sentence, false ones included, for a caller whose own grammar decides their scopes."""
        matches = _matches(tokens, self._lexicons[language], ())
        return [match for match in matches if isinstance(match.value, Cue) or match.value == "FalseCue"]

    def in_sentence(
        self, tokens: Sequence[Token], language: str | None = None, names: Sequence[Span] = ()
    ) -> list[Negation]:
        """The negations of one sentence. Words inside `names`, the caller's own terms, are never cues."""
        lexicon = self._lexicons[language or self._language or "en"]
        matches = _matches(tokens, lexicon, names)
        if not any(isinstance(match.value, Cue) or "Continuation" in match.values for match in matches):
            return []
        ends = {at for match in matches if match.value == "ScopeEnd" for at in range(match.first, match.last)}
        sentence = Sentence(tokens, lexicon, ends, {match.first for match in matches})
        found = _cues(sentence, matches)
        negations = []
        for index, item in enumerate(found):
            before = found[index - 1].match.last if index else 0
            after = found[index + 1].match.first if index + 1 < len(found) else len(tokens)
            if item.cue:
                first, last = _scope(sentence, item.match, item.cue, before, after)
                if first < last:
                    negations.append(_negation(sentence, item, first, last))
        return negations


@cache
def detector(language: str | None = None) -> RuleDetector:
    """The shared detector with the shipped lexicon."""
    return RuleDetector(language)


def _matches(tokens: Sequence[Token], lexicon: Lexicon, names: Sequence[Span]) -> list[Match[Cue | str]]:
    """The longest phrases of the lexicon, read through adverbs: "cannot be entirely excluded"."""
    candidates = list(lexicon.cues.find_all(tokens))
    kept = [
        at for at, token in enumerate(tokens) if not (token.norm.endswith(("ly", "mente")) or token.norm in _FILLERS)
    ]
    if len(kept) < len(tokens):
        for match in lexicon.cues.find_all([tokens[at] for at in kept]):
            candidates.append(Match(kept[match.first], kept[match.last - 1] + 1, match.start, match.end, match.values))
    known = [*names, *(Span(match.start, match.end) for match in candidates if match.value == "Name")]
    starts = [token.start for token in tokens]
    named = {at for name in known for at in range(bisect_left(starts, name.start), bisect_left(starts, name.end))}
    candidates = [match for match in candidates if named.isdisjoint(range(match.first, match.last))]
    chosen: list[Match[Cue | str]] = []
    for match in sorted(candidates, key=lambda match: (match.first, -match.last)):
        if not chosen or match.first >= chosen[-1].last:
            chosen.append(match)
        elif match.last > chosen[-1].last and match.last - match.first > chosen[-1].last - chosen[-1].first:
            chosen[-1] = match
    signs = any(match.last - match.first == 1 and tokens[match.first].norm == "-" for match in chosen)
    signs = signs and _uses_signs(tokens)
    return [match for match in chosen if not _is_accident(tokens, match, signs)]


def _uses_signs(tokens: Sequence[Token]) -> bool:
    """Whether a dash before a word is a minus, not a bullet: "+fever -cough", or in a list with commas."""
    return any(
        before.end < sign.start
        and sign.end == word.start
        and word.is_word
        and (sign.norm == "+" or (sign.norm == "-" and before.norm == ","))
        for before, sign, word in zip([Token(-1, -1, " ", " "), *tokens], tokens, tokens[1:], strict=False)
    )


def _is_accident(tokens: Sequence[Token], match: Match[Cue | str], signs: bool) -> bool:
    """Whether the words only look like a cue: "No. 5", "May 12", and the dash in "pelvis - free air"."""
    first, second, third = ([token.norm for token in tokens[match.first : match.first + 3]] + ["", ""])[:3]
    if first == "o" and match.last - match.first == 1:  # "ø" folds to the letter of "O-RADS" and of a bullet
        return isinstance(match.value, Cue) and tokens[match.first].text in "oO"
    if first == "(":  # "CD5(-) cells" denies no cells
        joined = match.first > 0 and tokens[match.first - 1].end == match.start
        return match.end - match.start > 3 or (joined and match.last < len(tokens) and tokens[match.last].is_word)
    if first == "-" and match.last - match.first == 1:
        joined = match.first > 0 and tokens[match.first - 1].end == match.start
        return joined or not (signs and second.isalpha() and tokens[match.last].start == match.end)
    if first == "-":
        return tokens[match.first].end < tokens[match.first + 1].start if second else False
    return (first == "no" and second in (".", "#") and third.isdecimal()) or (first == "may" and second.isdecimal())


def _cues(sentence: Sentence, matches: list[Match[Cue | str]]) -> list[_Found]:
    """The cues that open a scope. One that merely continues an open negation is folded into it."""
    found: list[_Found] = []
    for match in matches:
        cue = match.value if isinstance(match.value, Cue) else None
        cue = cue or next(
            (value for value in match.values if isinstance(value, Cue) and match.value != "FalseCue"), None
        )
        if found and _is_open(sentence, found[-1], match):
            if "Continuation" in match.values and found[-1].cue and found[-1].cue.status == "Absent":
                found[-1].parts.append(Span(match.start, match.end))
                continue
            # "No mass suspicious for cancer" doubts nothing, and "non-mobile" does not end "no non-mobile stone".
            joined = sentence.is_joint(match.first - 1) or sentence.norms[match.first - 1] == "("
            if (
                cue
                and not joined
                and (cue.reach == "Word" or (cue.status == "Uncertain" and cue.direction != "Backward"))
            ):
                continue
        if cue or match.value == "FalseCue":
            found.append(_Found(match, cue))
    return found


def _is_open(sentence: Sentence, earlier: _Found, match: Match[Cue | str]) -> bool:
    """Whether the scope of the earlier cue reaches the match."""
    cue = earlier.cue
    if not cue or cue.reach == "Word" or not _looks_forward(sentence, earlier.match, cue):
        return False
    first = earlier.match.last
    if match.first - first > _CONTEXT:  # a long list is not read from its start for every item
        first = max(first, earlier.reached)
    limit = min(len(sentence.tokens), match.last + _CONTEXT)
    reaches = sentence.forward(first, limit, cue.reach == "List")[1] > match.first
    earlier.reached = match.last if reaches else earlier.reached
    return reaches


def _answers(sentence: Sentence, match: Match[Cue | str]) -> bool:
    """Whether the cue answers a label, as on a form: "Fever: no", or in a table just "Fever no"."""
    if not match.first or sentence.norms[match.first : match.last] == ["-"]:
        return False
    in_table = match.first <= 4 and sentence.norms[match.first :] in (["no"], ["no", "."], ["nil"], ["nil", "."])
    return sentence.norms[match.first - 1] in (":", "-", "?", "=", "|") or (
        in_table and not sentence.has("Opener", match.first - 1)
    )


def _looks_forward(sentence: Sentence, match: Match[Cue | str], cue: Cue) -> bool:
    if cue.direction == "Backward" or match.last == len(sentence.tokens):
        return cue.reach != "Word" and sentence.has("Object", match.last) and not _answers(sentence, match)
    following = sentence.norms[match.last]
    if not following[:1].isalnum() and (_answers(sentence, match) or following in ",.;)"):
        return False
    if cue.direction != "Either":
        return True
    if match.first == 0 or sentence.norms[match.first - 1] in (",", "("):
        return True
    return not sentence.has("Adjunct", match.last) and (following[:1].isalnum() or following in "?:")


def _scope(sentence: Sentence, match: Match[Cue | str], cue: Cue, before: int, after: int) -> tuple[int, int]:
    if cue.reach == "Word":
        if cue.direction == "Backward":
            return max(0, match.first - 1), match.first
        first = match.last + (sentence.norms[match.last : match.last + 1] == ["-"])
        return first, min(first + 1, len(sentence.tokens))
    if not _looks_forward(sentence, match, cue):
        answers = _answers(sentence, match)
        return sentence.backward(match.first, before) if answers or cue.direction != "Forward" else (0, 0)
    first, last = sentence.forward(match.last, after, cue.reach == "List")
    if cue.direction == "Around":
        start, end = sentence.backward(match.first, max(before, match.first - 4))
        return (start if start < end else first), last
    return first, last


def _negation(sentence: Sentence, item: _Found, first: int, last: int) -> Negation:
    def span(start: int, end: int) -> Span:
        return Span(sentence.tokens[start].start, sentence.tokens[end - 1].end)

    return Negation(
        (Span(item.match.start, item.match.end), *item.parts),
        span(first, last),
        "negated" if item.cue and item.cue.status == "Absent" else "uncertain",
        tuple(span(*part) for part in sentence.presupposed(first, last)),
    )
