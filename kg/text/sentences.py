"""Sentence boundaries for English and Spanish, in prose, lists, capitals and hard-wrapped text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from kg.text.tokens import Span, Token, tokenize, word_set

_BOUNDARY = re.compile(r"(?<![.!?…])(?P<stop>[.!?…]++[\"'”’»)\]]*+)|\r\n?|[\n\f\u2028\u2029]")
_WORD_BEFORE = re.compile(r"(?:[^\W\d_]+[./])*[^\W_]+$")
_AHEAD = re.compile(r"(\s{0,200})(\S{0,20})")
_ITEM = re.compile(r"[ \t]*(?:[-*•·–>]\s|\(?\d{1,2}[.)](?!\d)|[a-z][.)]\s|[^\W\d_][\w /&()'-]{0,40}:(?!\d)|[\r\n])")
_BULLET = re.compile(r"[ \t]*(?:[-*•·–>]\s|\(?\d{1,2}[.)]\s)")
_ANSWER = re.compile(r"\w(?:\s?[:\t=?-]|\s\s)\s*(?:no|not)$", re.IGNORECASE)

# Abbreviations that never end a sentence, and those that do so only before a capital.
_TITLES = word_set("mr mrs dr dra drs prof sr sra srta st sta mt ft gen gov sen rep rev lt rt sgt vs e.g i.e p.ej cf")
_SHORT = word_set(
    "approx aprox etc fig figs eq ref al inc ltd co corp jr ms dept max min máx mín temp no núm pág p pp vol ca abd "
    "bilat prox dist diam incl esp pt hx jan feb mar apr jun jul aug sep sept oct nov dec ud uds cm mm ml cc km"
)
# A line that ends in one of these was wrapped, whatever the case of the next.
_OPEN_ENDED = word_set(
    "a an the of or and nor no not with without in on at to for from by is are was were be any than as within "
    "de del el la los las un una y o ni en con sin por para que al se"
)
_WRAPPED_LINE = 58


def sentences(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    """The sentences of `text[start:end]`, without the white space around them.

    >>> text = "Dr. Ruiz saw 3.5 mm. No stones\\nLiver: normal"
    >>> [span.of(text) for span in sentences(text)]
    ['Dr. Ruiz saw 3.5 mm.', 'No stones', 'Liver: normal']
    """
    spans = []
    for cut in _cuts(text, start, len(text) if end is None else end):
        piece = text[start:cut]
        if stripped := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            spans.append(Span(first, first + len(stripped)))
        start = cut
    return spans


def tokenized_sentences(text: str) -> list[list[Token]]:
    """The tokens of each sentence."""
    return [tokenize(text, *span) for span in sentences(text)]


def _cuts(text: str, start: int, end: int) -> Iterator[int]:
    line_start, width = start, _wrap_width(text[max(0, start - 2000) : start + 6000])
    for match in _BOUNDARY.finditer(text, start, end):
        if match["stop"]:
            if _stop_ends_sentence(text, match):
                yield match.end()
        else:
            line = text[max(0, line_start - 200 * (line_start == start)) : match.start()].rpartition("\n")[2].rstrip()
            if not _is_wrapped(line, text, match.end(), width) and _break_ends_sentence(line, text, match.end()):
                yield match.end()
            line_start = match.end()
    yield end


def _wrap_width(sample: str) -> int | None:
    """The width that a text was wrapped at, if several of its lines break only because the next word would not fit."""
    lines = [line.rstrip() for line in sample.splitlines()]
    width = max(map(len, lines), default=0)
    if not 30 <= width <= 135:
        return None
    full = [
        (line, following.split()[0])
        for line, following in pairwise(lines)
        if following and len(line) + len(following.split()[0]) >= width and not line.endswith((".", ":"))
    ]
    # Lines of a list can be equally long by chance, but they do not end in "of" or go on in lower case.
    telling = sum(
        line.split()[-1].lower() in _OPEN_ENDED or (word.islower() and not line.islower())
        for line, word in full
        if line
    )
    prose = sum(". " in line for line, _ in full)
    return width if telling or prose >= 2 else None


def _is_wrapped(line: str, text: str, position: int, width: int | None) -> bool:
    gap, following = _ahead(text, position)
    if width is None or not following or "\n" in gap or _BULLET.match(text, position):
        return False
    return len(line) + len(following) >= width and not line.endswith(":") and not _ANSWER.search(line[-40:])


def _word_before(text: str, position: int) -> str:
    found = _WORD_BEFORE.search(text[max(0, position - 20) : position])
    return found[0] if found else ""


def _ahead(text: str, position: int) -> tuple[str, str]:
    """The white space at `position`, and the start of the word after it."""
    found = _AHEAD.match(text, position)
    return (found[1], found[2]) if found else ("", "")


def _stop_ends_sentence(text: str, match: re.Match[str]) -> bool:
    gap, following = _ahead(text, match.end())
    word = _word_before(text, match.start())
    if not following:
        return True
    if match[0][0] != ".":
        # A question mark that closes nothing is the clinician's "query": "? stone".
        query = match[0][0] == "?" and not word and "¿" not in text[max(0, match.start() - 300) : match.start()]
        return bool(gap) and not query
    if word.lower() in _TITLES:
        return False
    if not gap and following[0] != ",":
        # A lost line break: "seen.No stones", but not "3.5", "U.S." or "example.org".
        return (len(word) > 1 or text[match.start() - 1] == ")") and following[:2].isalpha() and following[0].isupper()
    if "." in word or (len(word) == 1 and word.isupper()):
        return following[0] == "," or following.lower() in ("no", "the", "there", "it")
    return word.lower() not in _SHORT or following[0].isupper() or following[0] == "," or following == "no"


def _break_ends_sentence(line: str, text: str, position: int) -> bool:
    """Whether a line break was meant, rather than made by wrapping."""
    if not line or _ITEM.match(text, position) or (len(line) < _WRAPPED_LINE and _ANSWER.search(line)):
        return True
    last = _word_before(line, len(line)).lower()
    if line[-1] == "," or last in _OPEN_ENDED:
        return False
    following = _ahead(text, position)[1]
    if following.lower() == "no":
        return True
    if following.lower() in _OPEN_ENDED and not following.istitle() and following.lower() != "the":
        return False
    if following.istitle():
        return len(line) < _WRAPPED_LINE or following.lower() in _OPEN_ENDED or ":" in line[:40]
    # Without a capital to go by, only a long line can have been wrapped.
    return len(line) < _WRAPPED_LINE and (not following.islower() or line.islower())
