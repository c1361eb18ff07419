"""Putting back the line breaks that an export lost, while offsets still refer to the text as it was given."""

import re
from bisect import bisect_left
from dataclasses import replace

from kg.domains.ultrasound.forms import in_words
from kg.domains.ultrasound.model import Finding, Remark, Section

# A comma where a wrapped line ended ("no,stones", "for ,HYDRONEPHROSIS"), emphasis marks and inline HTML.
_NOISE = re.compile(
    r"(?:\b(?P<word>not|n?or|of|and|without|with|the|for|no(?!,[a-z /']{1,30}:))|(?<![.:,\s])[ \xa0]),(?=[^\W\d])"
    r"|[*#_~]{2,}|^#+(?= )"
    r"|\x1b\[[\d;]*m|&nbsp;|</?(?:b|i|u|em|strong|span|font)\b[^<>]{0,200}>",
    re.MULTILINE | re.IGNORECASE,
)
# A comma where a line really ended: "seen.,The", "Normal,Liver", "stones,2. Cyst".
_COMMA = re.compile(
    r"(?<=[.:]),|(?<=[.:]\s),|(?<=[.:]\s\s),|,(?=\d\.\s|[-*•]\s)"
    r"|(?<=\w),(?=[A-Z][a-z]|[A-Za-z][A-Za-z /]{1,30}(?::| - ))"
)
_BLOCK_TAG = re.compile(r"</?(?:br|p|div|li|[ou]l|tr|h[1-6])\b[^<>]{0,200}>", re.IGNORECASE)
# Nothing at all where a line ended: "no stonesLiver".
_GLUED = re.compile(
    r"(?<=[A-Za-z][a-z])(?=[A-Z][A-Za-z])(?!Hg)|(?<=[A-Z]{3})(?=[A-Z][a-z]{2})|(?<=\d)(?=[A-Z][a-z]{3})"
)


class Restored:
    """A report's text with its line breaks back.

    >>> Restored("Liver: normal.,Spleen: normalAorta: normal").text
    'Liver: normal.\\nSpleen: normal\\nAorta: normal'
    """

    def __init__(self, original: str) -> None:
        text = _BLOCK_TAG.sub(lambda match: "\n".rjust(len(match[0])), in_words(original))
        text = _COMMA.sub("\n", _NOISE.sub(lambda match: (match["word"] or "").ljust(len(match[0])), text))
        self._inserted = [match.start() + count for count, match in enumerate(_GLUED.finditer(text))]
        self.text = _GLUED.sub("\n", text) if self._inserted else text

    def in_original[Located: (Finding, Remark, Section)](self, item: Located) -> Located:
        """The same item with offsets into the original."""
        if not self._inserted:
            return item
        start, end = (offset - bisect_left(self._inserted, offset) for offset in (item.start, item.end))
        return replace(item, start=start, end=end)
