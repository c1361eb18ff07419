"""Lists with an item to a line: their bullets, and those that stand under one negation."""

import re
from collections.abc import Iterator

from kg.text.sentences import sentences
from kg.text.tokens import Token, tokenize, word_set

_BULLET = re.compile(r"[-*•·–]|\(?(?:\d{1,2}|[a-z])[.)](?!\d)")
_SIGNED_LINE = re.compile(r"^[ \t]*(?P<sign>[-+])(?P<rest>[^\W\d].*)", re.MULTILINE)
_SIGN = re.compile(r"(?: \+|, -)[^\W\d]")
_NEGATES = word_set("no not without negative denies denied absent absence sin niega ausencia")
_INTRODUCES = word_set("of for following no without denies denied seen identified absent de sin niega siguientes")
_VERBS = word_set("is are was were has have measures shows appears normal unremarkable no es son hay")
_ITEM_TOKENS = 6


def dash_bullets(text: str) -> frozenset[int]:
    """Where dashes that open a line are bullets: one such line has no other sign, and no line opens with a plus."""
    lines = list(_SIGNED_LINE.finditer(text))
    if any(line["sign"] == "+" for line in lines) or all(_SIGN.search(line["rest"]) for line in lines):
        return frozenset()
    return frozenset(line.start("sign") for line in lines)


def statements_with_lists(text: str, start: int = 0, end: int | None = None) -> Iterator[list[Token]]:
    """The tokens of each sentence, where "No evidence of:" and the lines under it count as one, joined by "or"."""
    held: list[Token] = []
    bulleted: bool | None = None
    marker = False
    for span in sentences(text, start, end):
        tokens = tokenize(text, *span)
        if held:
            bullet = _BULLET.match(text, *span)
            item = tokenize(text, bullet.end(), span.end) if bullet else tokens
            if not item:
                marker = True
                continue
            marked, marker = bool(bullet) or marker, False
            bulleted = marked if bulleted is None else bulleted
            gap = text[held[-1].end : span.start]
            if marked == bulleted and _is_item(item, marked) and (marked or gap.count("\n") == 1):
                joint = [] if held[-1].norm == ":" else [Token(held[-1].end, held[-1].end + 1, "or", "or")]
                held += joint + (item[:-1] if item[-1].norm in ".,;" and len(item) > 1 else item)
                continue
            yield held
            held = []
        if _introduces_list(tokens):
            held, bulleted = tokens, None
        else:
            yield tokens
    if held:
        yield held


def _introduces_list(tokens: list[Token]) -> bool:
    if len(tokens) < 2 or tokens[-1].norm != ":" or tokens[-2].norm not in _INTRODUCES:
        return False
    return any(token.norm in _NEGATES for token in tokens[-8:])


def _is_item(tokens: list[Token], marked: bool) -> bool:
    plain = all(token.norm not in _VERBS and token.norm != ":" for token in tokens)
    return plain and (marked or (len(tokens) <= _ITEM_TOKENS and not any(token.is_number for token in tokens)))
