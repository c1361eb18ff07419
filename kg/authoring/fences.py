"""Lists and sheets that were copied out of Markdown with their code fences."""

import re

WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A quoted cell is matched whole, so that a fence inside it stays.
_FENCE = re.compile(
    rb'(?P<cell>(?<![^\n,;\t])"(?:[^"]|"")*+")|(?:^|\A\xef\xbb\xbf)[ \t]*(?:`{3,}|~{3,})[ \w+-]*[,;\t]*(?=\r?$)',
    re.MULTILINE,
)


def unfenced(content: bytes) -> bytes:
    """The content with its fence lines emptied, so that rows keep their numbers."""
    return content if content.startswith(WORKBOOKS) else _FENCE.sub(lambda match: match["cell"] or b"", content)
