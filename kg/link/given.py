"""The mentions that a document brings along: spans to link, or gold links to learn from and score against."""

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
        if type(start) is not int or type(end) is not int or not 0 <= start < end <= len(document.text):
            raise InputError(
                f'{document.id}: mention {number} needs whole numbers "start" and "end" with '
                f"0 <= start < end <= {len(document.text)}, the length of the text in characters"
            )
        if not isinstance(iri, str | None):
            raise InputError(f'{document.id}: the "iri" of mention {number} must be a string or null')
        found.append(Given(start, end, iri if iri and iri != "NIL" else None))
    return found
