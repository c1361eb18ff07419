"""Tick boxes and rows of answers, rewritten as plain lines of the same length, so that offsets stay true."""

import re

_BOX = re.compile(r"\[[ xX✓✔_]?\]|[☐☒☑□■]")
_TICKED = re.compile("[xX✓✔☒☑■]")
_LINE_WITH_BOX = re.compile(rf"^(?=.*?(?:{_BOX.pattern})).+", re.MULTILINE)
_ANSWER = re.compile(r"\s*(?:yes|no|none|absent|present|mild|moderate|severe|positive|negative)\s*\Z", re.IGNORECASE)
_PROSE = re.compile(r"\.\s+\w|\S.{60}\S|\b(?:is|are|was|were|has)\b", re.IGNORECASE)
# "Hydronephrosis   R: none   L: mild"
_ROW = re.compile(
    r"^([^\W\d][\w ]{1,30}?\w)[ \t](\s*(?:r|rt|right)\s?[:=].{1,30}?\w)[ \t](?=\s*(?:l|lt|left)\s?[:=])",
    re.IGNORECASE | re.MULTILINE,
)


def in_words(text: str) -> str:
    """The text without the choices that were not ticked.

    >>> in_words("Stones: [ ] Yes [x] No").split()
    ['Stones:', 'No']
    """
    text = _ROW.sub(r"\1:\2,", text)
    return _LINE_WITH_BOX.sub(lambda line: _ticked(line[0]), text) if _BOX.search(text) else text


def _ticked(line: str) -> str:
    boxes, labels = _BOX.findall(line), _BOX.split(line)
    # A line that ends in a box has each label before its box, and after any question.
    if trailing := not labels[-1].strip(" \t\r.,;"):
        question, colon, labels[0] = labels[0].rpartition(":")
        opening, closing = question + colon, labels.pop()
    else:
        opening, closing = labels.pop(0), ""
    if opening.rstrip()[-1:] not in ("", ":", "?", "-", "*") or any(_PROSE.search(label) for label in labels):
        return line  # brackets in running text, such as a name that was blanked out
    parts = []
    for box, label in zip(boxes, labels, strict=True):
        mark = ("" if _ANSWER.match(label) else ";").ljust(len(box))
        kept = label + mark if trailing else mark + label
        parts.append(kept if _TICKED.search(box) else " " * len(kept))
    return opening + "".join(parts) + closing
