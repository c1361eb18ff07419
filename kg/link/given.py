"""The mentions that a document brings along: spans to link, or gold links to learn from and score against."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from kg.errors import InputError
from kg.text.documents import Document


class Given(NamedTuple):
    start: int
    end: int
    iri: str | None


def given_mentions(document: Document) -> list[Given]:
    """The document's `mentions`: objects with `start`, `end` and perhaps `iri`, or `[start, end]` pairs."""
    listed = document.fields.get("mentions")
    if not isinstance(listed, list | tuple):
        raise InputError(f'{document.id}: expected a list under "mentions", each with "start" and "end"')
    found = []
    for number, item in enumerate(listed, 1):
        if isinstance(item, list | tuple):
            item = dict(zip(Given._fields, item, strict=False))
        start, end, iri = (item.get(name) if isinstance(item, Mapping) else None for name in Given._fields)
        start, end = _offset(start), _offset(end)
        if not 0 <= start < end <= len(document.text):
            raise InputError(
                f'{document.id}: mention {number} needs whole numbers "start" and "end" with '
                f"0 <= start < end <= {len(document.text)}, the length of the text in characters"
            )
        if not isinstance(iri, str | None):
            raise InputError(f'{document.id}: the "iri" of mention {number} must be a string or null')
        found.append(Given(start, end, iri if iri and iri != "NIL" else None))
    return found


def _offset(value: object) -> int:
    """12, 12.0 or "12", as tables export them; -1 for anything else."""
    whole = re.fullmatch(r"\s*([0-9]{1,12})(\.0*)?\s*", str(value))
    return int(whole[1]) if whole else -1
