"""Columns of text as IRIs, blank nodes and literals."""

import re
from hashlib import blake2b
from urllib.parse import quote

import polars as pl
import pyoxigraph as ox

from kg.mapping.model import Template
from kg.store.columns import make_iri, make_literal
from kg.store.terms import XSD

_UNRESERVED = r"A-Za-z0-9._~\-"
_PLANES = "".join(rf"\x{{{plane:X}0000}}-\x{{{plane:X}FFFD}}" for plane in range(1, 14))
_INTERNATIONAL = rf"\x{{A0}}-\x{{D7FF}}\x{{F900}}-\x{{FDCF}}\x{{FDF0}}-\x{{FFEF}}{_PLANES}\x{{E1000}}-\x{{EFFFD}}"
_SCHEME = r"^[A-Za-z][A-Za-z0-9+.-]*:"
_PATH = rf"(?:[{_UNRESERVED}!$&'()*+,;=:@/?]|%[0-9A-Fa-f]{{2}})*"
_SURELY_VALID = rf"{_SCHEME}(?://[{_UNRESERVED}]+(?::[0-9]+)?(?:/{_PATH})?|[A-Za-z0-9]{_PATH})(?:#{_PATH})?$"


def iri_safe(text: pl.Series, *, ascii_only: bool = False) -> pl.Series:
    """Text with everything but unreserved characters percent-encoded, as R2RML defines it."""
    unsafe = f"[^{_UNRESERVED}{'' if ascii_only else _INTERNATIONAL}]"
    affected = text.filter(text.str.contains(unsafe))
    if affected.is_empty():
        return text
    signs = affected.unique().str.extract_all(unsafe).explode().unique().to_list()
    return text.str.replace_many(signs, [quote(sign, safe="") for sign in signs])


def is_iri(text: str) -> bool:
    try:
        ox.NamedNode(text)
    except ValueError:
        return False
    return True


def always_valid(template: Template) -> bool:
    """Whether a template gives an IRI whatever safe values fill it: they all fall after its scheme and host."""
    fixed_start = re.match(rf"{_SCHEME}(?://[^/?#]*[/?#]|[^/])", template.pieces[0])
    return bool(fixed_start) and is_iri("x".join(template.pieces))


def absolute(text: pl.Series, base: str) -> pl.Series:
    """IRIs, with the base put before those that are relative."""
    relative = ~text.str.contains(_SCHEME)
    return (base + text).zip_with(relative, text) if relative.any() else text


def invalid_iris(text: pl.Series) -> pl.Series:
    doubtful = text.filter(~text.str.contains(_SURELY_VALID)).unique()
    return text.is_in([one for one in doubtful if not is_iri(one)]).fill_null(False)


def iris(text: pl.Series) -> pl.Series:
    return text.to_frame("text").select(make_iri(pl.col("text"))).to_series()


def blank_nodes(text: pl.Series, scope: str) -> pl.Series:
    """A node for each distinct text, which is the same on every run within a scope."""
    key = blake2b(scope.encode(errors="replace"), digest_size=16).digest()
    labels = (one and "_:m" + blake2b(one.encode(), digest_size=12, key=key).hexdigest() for one in text.to_list())
    return pl.Series(list(labels), dtype=pl.String)


def literals(text: pl.Series, datatype: str | pl.Series = XSD.string, language: pl.Series | None = None) -> pl.Series:
    """Literals of one datatype or of one each, or with a language each. No language or datatype gives plain text."""
    frame, plain = text.to_frame("text"), make_literal(pl.col("text"))
    if language is not None:
        return frame.select(plain + ("@" + language.str.to_lowercase()).fill_null("")).to_series()
    if isinstance(datatype, str):
        return frame.select(make_literal(pl.col("text"), datatype)).to_series()
    return frame.select(plain + ("^^" + datatype.replace(XSD.string, None)).fill_null("")).to_series()
