"""The mentions that a document brings along: spans to link, or gold links to learn from and score against."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from kg.errors import InputError
from kg.store.prefixes import Prefixes
from kg.store.snapshot import Snapshot
from kg.text.documents import Document

_FULL = re.compile(r"[A-Za-z][\w+.-]*://")
_UNREADABLE = "mentions:unreadable"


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
    for number, item in enumerate(map(_as_mapping, listed), 1):
        start, end, iri = _offset(item.get("start")), _offset(item.get("end")), _iri(item)
        if not 0 <= start < end <= len(document.text):
            raise InputError(
                f'{document.id}: mention {number} needs whole numbers "start" and "end" with '
                f"0 <= start < end <= {len(document.text)}, the length of the text in characters"
            )
        if not isinstance(iri, str | None):
            raise InputError(f'{document.id}: the "iri" of mention {number} must be a string or null')
        found.append(Given(start, end, iri))
    return found


def gold_mentions(document: Document) -> list[Given]:
    """`given_mentions` for scoring or learning, which need every IRI to be one."""
    if problem := document.fields.get(_UNREADABLE):
        raise InputError(f"{document.id}: {problem}")
    return given_mentions(document)


def with_full_iris(document: Document, prefixes: Prefixes, snapshot: Snapshot) -> Document:
    """The document with its mentions' prefixed or bracketed IRIs written out, unless the graph spells them so.

    Linking needs no gold links, so one that cannot be read is only noted, for `gold_mentions` to refuse.
    """
    listed = document.fields.get("mentions")
    if not isinstance(listed, list | tuple):
        return document
    fields = {**document.fields, "mentions": list(listed)}
    for at, item in enumerate(map(_as_mapping, listed)):
        iri = _iri(item)
        if isinstance(iri, str) and not _FULL.match(iri) and snapshot.terms.id(f"<{iri}>") is None:
            try:
                fields["mentions"][at] = {**item, "iri": prefixes.expand(iri)}
            except InputError as error:
                fields.setdefault(_UNREADABLE, f"mention {at + 1}: {error}")
    return replace(document, fields=fields)


def _as_mapping(item: object) -> Mapping[str, object]:
    if isinstance(item, list | tuple):
        return dict(zip(Given._fields, item, strict=False))
    return item if isinstance(item, Mapping) else {}


def _iri(item: Mapping[str, object]) -> object:
    iri = item.get("iri")
    iri = iri.strip() if isinstance(iri, str) else iri
    return None if iri in ("", "NIL") else iri


def _offset(value: object) -> int:
    """12, 12.0 or "12", as tables export them; -1 for anything else."""
    whole = re.fullmatch(r"\s*([0-9]{1,12})(\.0*)?\s*", str(value))
    return int(whole[1]) if whole else -1
