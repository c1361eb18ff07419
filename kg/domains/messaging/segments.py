"""Cutting a specification into sentences: without numbering, and with list items joined to their lead-in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from kg.text.sentences import sentences
from kg.text.tokens import Span

LONGEST_SENTENCE = 1500
_BULLET = r"(?:[-*+•·–>]\s+(?:\[[ x]\]\s+)?|\(?(?:\d{1,3}|[a-z])[.)]\s+)"
_IDENTIFIER = (
    r"(?:\#\w+\#\s*|\#+\s+|\d+(?:\.\d+)+\.?\s+(?=[A-Z])"
    r"|[\[*]{0,2}[A-Z]{1,6}[-_]?\d+(?:[.-]\d+)*[\]*:.)]{0,3}(?:\s+[-–]|(?<=[\]*:.)])|(?=\s+[A-Z]))\s+)"
)
_NUMBERING = re.compile(rf"\s*(?:{_BULLET}|{_IDENTIFIER})+")
_ITEM = re.compile(rf"[ \t]*{_BULLET}")
# Lines that open a requirement, however the line before them ended.
_OPENING = re.compile(
    rf"""(?<=[\n\r])[ \t]*(?!So\ )(?: {_BULLET} | {_IDENTIFIER} | (?i:(?:i|we)\ (?:want|need|would|must|should)\b)
        | As\ an?\  | Ability\  | [A-Z][\w-]*(?:\ [\w-]+){{0,3}}\ (?:shall|must|should|can|may|will)\ )
        | (?<=[a-z]\ )Ability\ (?:for|to)\   # after another cell of a table row
    """,
    re.VERBOSE,
)
_UNFINISHED = re.compile(r"(?:,|\b(?:the|an?|of|and|or|that|to|for|by|with|when|if|which|The))[ \t]*\r?\n?\Z")
_OPEN_LINE = re.compile(r"(?=.{45})(?:Ability|.{0,60}\b(?:shall|must|should))\b.{0,200}[\w\"”]", re.DOTALL)
# A user story runs on over its lines and stops: "As a clerk", "I want to …", "So that …".
_PERSONA = re.compile(r"\bAs an? (?:(?!\b(?:I|we)\b)[^.\n]){1,80}\s*\Z")
_REASON = re.compile(r"so (?:that|I|we)\b", re.IGNORECASE)
# The edge of a cell, in a Markdown table or around a quoted sentence in CSV.
_CELL = re.compile(r"""(?<!\S)\|(?!\S)|[,;]"(?=[A-Z]\w* )|(?<=\S)"[,;](?=\S)""")
_LEAD_IN = re.compile(r"\b(?:shall|must|should|will|can|may|to|not)(?=\s*:\Z)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Segment:
    """A sentence. A list item has the `lead_in` that it continues, such as "The system shall"."""

    span: Span
    line: int
    lead_in: Span | None = None


def segments(text: str) -> Iterator[Segment]:
    """The sentences of a text, in order.

    >>> text = "R1: The app shall:\\n- zip files\\n- send them"
    >>> [(part.lead_in.of(text), part.span.of(text)) for part in segments(text)]
    [('The app shall', 'zip files'), ('The app shall', 'send them')]
    """
    lead_in: Span | None = None
    line, counted = 1, 0
    for start, end in pairwise(_cuts(text)):
        lead_in = lead_in if _ITEM.match(text, start) else None
        numbering = _NUMBERING.match(text, start, end)
        for number, (first, last) in enumerate(_unwrapped(text, numbering.end() if numbering else start, end)):
            continues = None if number else lead_in
            line, counted = line + text.count("\n", counted, first), first
            if (opens := _LEAD_IN.search(text, first, last)) and _ITEM.match(text, end) and not text[last:end].strip():
                lead_in = Span(first, opens.end())
            else:
                yield from (Segment(piece, line, continues) for piece in _pieces(text, first, last))


def _unwrapped(text: str, start: int, end: int) -> list[Span]:
    """The sentences of a stretch. A narrow column wraps a requirement even before a capital, so those are rejoined."""
    found: list[Span] = []
    edges = [start, *(edge for cell in _CELL.finditer(text, start, end) for edge in cell.span()), end]
    cells = zip(edges[::2], edges[1::2], strict=True)
    for span in (span for cell in cells for span in sentences(text, *cell)):
        last = found[-1] if found else None
        wrapped = last and _OPEN_LINE.fullmatch(text, *last) and text.count("\n", last.end, span.start) == 1
        story = last and (_REASON.match(text, span.start) or _PERSONA.fullmatch(text, *last))
        if last and (story or (wrapped and text[span.end - 1] == ".")):
            found[-1] = Span(last.start, span.end)
        else:
            found.append(span)
    return found


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    """A sentence, or the pieces of a run of words too long to be one."""
    while end - start > LONGEST_SENTENCE:
        limit = start + LONGEST_SENTENCE
        cut = text.rfind(" ", start + LONGEST_SENTENCE // 2, limit) + 1 or limit
        yield Span(start, cut)
        start = cut
    yield Span(start, end)


def _cuts(text: str) -> Iterator[int]:
    yield 0
    for opening in _OPENING.finditer(text):
        start = opening.start()
        runs_on = _UNFINISHED.search(text, max(0, start - 20), start) or (
            opening[0].lstrip().lower().startswith(("i ", "we ")) and _PERSONA.search(text, max(0, start - 90), start)
        )
        if _ITEM.match(text, start) or not runs_on:
            yield start
    yield len(text)
