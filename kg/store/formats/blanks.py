"""Blank node labels that depend on the document alone."""

import hashlib
import re
from functools import cached_property

import polars as pl

from kg.store.formats.document import Document

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|<[^<> ]*>|(_:\S+)')


class BlankLabels:
    """Labels blank nodes by the document's hash and their first appearance.

    Reading a document again therefore gives the same nodes, and two documents never share one.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self._numbers: dict[str, int] = {}

    @cached_property
    def _stem(self) -> str:
        """Hashing costs a pass over the document, so it waits for the first blank node."""
        source, base = self._document.source, self._document.base
        chosen_base = b"" if base == source.base else base.encode()
        return f"_:b{hashlib.sha256(source.digest() + chosen_base).hexdigest()[:16]}n"

    def apply(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The next frame of the document, relabelled."""
        s, o, g = (frame[name].str.starts_with("_") for name in "sog")
        if (has_blank := s | o | g).any():
            terms = frame.filter(has_blank).select(term=pl.concat_list("s", "o", "g").explode()).to_series()
            old = terms.filter(terms.str.starts_with("_:")).unique(maintain_order=True)
            numbers = self._numbers
            new = self._stem + pl.Series([numbers.setdefault(label, len(numbers)) for label in old]).cast(pl.String)
            frame = frame.with_columns(_replaced(frame[name], "_:", old, new) for name in "sog")
        objects = frame["o"]
        if (nested := objects.filter(objects.str.starts_with("<<(")).unique(maintain_order=True)).len():
            relabelled = pl.Series([_TOKEN.sub(self._relabel, term) for term in nested])
            frame = frame.with_columns(_replaced(objects, "<<(", nested, relabelled))
        return frame

    def _relabel(self, token: re.Match[str]) -> str:
        return f"{self._stem}{self._numbers.setdefault(token[1], len(self._numbers))}" if token[1] else token[0]


def _replaced(terms: pl.Series, start: str, old: pl.Series, new: pl.Series) -> pl.Series:
    return terms.replace(old, new) if terms.str.starts_with(start).any() else terms
