"""Functions on strings. Each gives None for values that it cannot compute exactly."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from urllib.parse import quote

import numpy as np
import polars as pl

from kg.sparql.columnar.operands import Numbers, Operand, Strings, Truths
from kg.sparql.columnar.readings import FOREIGN, INTEGER, IRI, LITERAL, OTHER, STRING, TAGGED, TEXT, TRIPLE
from kg.store import columns, terms
from kg.store.quads import Ids, Mask
from kg.store.tables import grouping
from kg.store.terms import RDF, XSD

_FEW = 48
_ESCAPES = {mark: escape for mark in map(chr, range(128)) if (escape := quote(mark, safe="")) != mark}
_IN_PATH = "(?:[A-Za-z0-9_~.,;:@!$&'()*+=/-]|%[0-9A-F]{2})*"
_PLAIN_IRI = f"^[a-z]+:(?://[A-Za-z0-9.-]+/|[A-Za-z0-9]){_IN_PATH}(?:#{_IN_PATH})?$"  # valid, and unchanged by any base


def mask(column: pl.Series) -> Mask:
    return (column.fill_null(False) if column.has_nulls() else column).to_numpy()


def _constant(operand: Operand) -> str | None:
    """The text of an operand that is one plain string."""
    return operand.text[0] if len(operand) == 1 and operand.present == STRING else None


def _str(operand: Operand) -> Operand | None:
    return None if operand.present & TRIPLE else Strings(operand.vocabulary, operand.text, operand.of(IRI | LITERAL))


def _to_string(operand: Operand) -> Operand | None:
    return _str(operand) if operand.only(STRING | IRI | FOREIGN) else None


def _lang(operand: Operand) -> Operand:
    vocabulary = operand.vocabulary
    ids: np.uint32 | Ids
    if not operand.present & (TAGGED | OTHER):
        ids = np.uint32(vocabulary.id('""'))
    elif len(operand) <= _FEW:
        ids = vocabulary.ids(
            [f'"{(term and terms.language(term)) or ""}"' for term in vocabulary.term_list(operand.ids)]
        )
    else:
        tags = operand.tags.unique()
        known = pl.Series(vocabulary.ids([f'"{tag}"' for tag in tags]))
        ids = operand.tags.replace_strict(tags, known, return_dtype=pl.UInt32).to_numpy()
    return Operand(vocabulary, operand.of(LITERAL) * ids)


def _datatype(operand: Operand) -> Operand:
    vocabulary = operand.vocabulary
    ids = operand.of(STRING) * np.uint32(vocabulary.id(XSD.string))
    ids += operand.of(TAGGED) * np.uint32(vocabulary.id(RDF.langString))
    if len(rows := operand.of(LITERAL & ~TEXT).nonzero()[0]):
        numbers, firsts = grouping([typed := operand.take(rows).ids], len(rows))
        found = vocabulary.terms(typed.take(firsts), "term").to_frame()
        names = found.select(columns.datatype(pl.col("term"))).to_series()
        distinct = names.unique()
        known = names.replace_strict(distinct, pl.Series(vocabulary.ids(distinct)), return_dtype=pl.UInt32)
        ids[rows] = known.to_numpy().take(numbers)
    return Operand(vocabulary, ids)


def _lang_matches(tags: Operand, wanted: Operand) -> Operand | None:
    if (pattern := _constant(wanted)) is None or not pattern.isascii() or not tags.only(STRING):
        return None
    numbers, firsts = grouping([tags.ids], len(tags))
    found = [terms.lexical(term or "") for term in tags.vocabulary.term_list(tags.ids.take(firsts))]
    if not all(map(str.isascii, found)):
        return None
    holds = [bool(tag) if pattern == "*" else f"{tag}-".lower().startswith(f"{pattern}-".lower()) for tag in found]
    return Truths.where(tags.vocabulary, np.array(holds).take(numbers), tags.bound)


def _on_text(function: Callable[..., Operand | None]) -> Callable[..., Operand | None]:
    """Leaves the function only operands in which no string can hide behind the kind `OTHER`."""
    return lambda operand, *others: None if operand.present & OTHER else function(operand, *others)


def _search(method: str, operand: Operand, part: Operand) -> Operand | None:
    if not part.only(STRING) or len(part) > len(operand):
        return None
    options = {"literal": True} if method == "contains" else {}
    sought = part.text[0] or "" if len(part) == 1 else part.text
    holds = mask(getattr(operand.text.str, method)(sought, **options))
    return Truths.where(operand.vocabulary, holds, operand.of(TEXT) & part.bound)


def _pattern(text: str | None, flags: Operand | None) -> str | None:
    """A pattern with its flags. Polars and Oxigraph use the same library for these, but Polars allows larger ones."""
    letters = "" if flags is None else _constant(flags)
    if text is None or letters is None or letters.strip("ism") or len(set(letters)) < len(letters):
        return None
    if text.startswith(("*", "+", "?", "{")):
        return None
    return f"(?{letters}){text}" if letters else text


def _regex(operand: Operand, pattern: Operand, flags: Operand | None = None) -> Operand | None:
    numbers, firsts = grouping([pattern.ids], len(pattern))
    texts = [_pattern(text or "", flags) for text in pattern.take(firsts).text]
    if pattern.only(STRING) and len(pattern) <= len(operand) and None not in texts:
        with suppress(pl.exceptions.PolarsError):
            each = pl.lit(pl.Series(texts).gather(numbers) if len(texts) > 1 else texts[0])
            holds = pl.select(pl.lit(operand.text).str.contains(each)).to_series()
            return Truths.where(operand.vocabulary, mask(holds), operand.of(TEXT) & pattern.bound)
    return None


def _replace(operand: Operand, pattern: Operand, replacement: Operand, flags: Operand | None = None) -> Operand | None:
    text, new = _pattern(_constant(pattern), flags), _constant(replacement)
    if text and new is not None and ("(" in text or "$" not in new):  # Polars takes a plain pattern's $1 as text
        with suppress(pl.exceptions.PolarsError):
            return Strings(operand.vocabulary, operand.text.str.replace_all(text, new), operand.of(TEXT), operand)
    return None


def _made(operand: Operand, term: pl.Expr, valid: Mask) -> Operand:
    """The terms that an expression makes of the column `text`."""
    found = operand.text.to_frame("text").select(term).to_series()
    return Operand(operand.vocabulary, operand.vocabulary.ids(found.set(pl.Series(~valid), None)))


def _iri(operand: Operand) -> Operand | None:
    text, valid = operand.text.str, operand.of(STRING | IRI)
    is_plain = mask(text.contains(_PLAIN_IRI) & ~text.contains("/.", literal=True))
    return _made(operand, columns.make_iri(pl.col("text")), valid) if (is_plain | ~valid).all() else None


def _tagged(operand: Operand, language: Operand) -> Operand | None:
    if not re.fullmatch("[a-z]{2}(-[a-zA-Z]{2})?", tag := _constant(language) or ""):
        return None
    return _made(operand, columns.make_literal(pl.col("text"), language=tag), operand.of(STRING))


def _typed(operand: Operand, datatype: Operand) -> Operand | None:
    if len(datatype) != 1 or datatype.present != IRI or (name := f"<{datatype.text[0]}>") in RDF:
        return None
    return _made(operand, columns.make_literal(pl.col("text"), name), operand.of(STRING))


def _case(method: str, operand: Operand) -> Operand:
    return Strings(operand.vocabulary, getattr(operand.text.str, method)(), operand.of(TEXT), operand)


def _encoded_for_uri(operand: Operand) -> Operand:
    text = operand.text.str.replace_many(_ESCAPES)
    rows = mask(text.str.len_bytes() > text.str.len_chars()).nonzero()[0]
    if len(rows):
        text = text.scatter(rows, [quote(one, safe="%") for one in text.gather(rows).to_list()])
    return Strings(operand.vocabulary, text, operand.of(TEXT))


def _digest(algorithm: str, operand: Operand) -> Operand:
    digest = getattr(hashlib, algorithm)
    found = [digest(text or b"", usedforsecurity=False).hexdigest() for text in operand.text.cast(pl.Binary).to_list()]
    return Strings(operand.vocabulary, pl.Series(found, dtype=pl.String), operand.of(STRING))


def _length(operand: Operand) -> Operand:
    return Numbers.integers(operand.vocabulary, operand.text.str.len_chars().fill_null(0).to_numpy(), operand.of(TEXT))


def _substring(operand: Operand, *bounds: Operand) -> Operand | None:
    if not all(len(one) <= len(operand) and one.only(INTEGER) and abs(one.numbers).max() < 1e9 for one in bounds):
        return None
    start, *length = (one.spread(len(operand)).numbers.astype(np.int64) for one in bounds)
    first = np.maximum(start, 1)
    count = pl.Series(np.maximum(start + length[0] - first, 0)) if length else None
    text = pl.select(pl.lit(operand.text).str.slice(pl.Series(first - 1), count)).to_series()
    valid = reduce(np.logical_and, (one.bound for one in bounds), operand.of(TEXT))
    return Strings(operand.vocabulary, text, valid, operand)


def _side(field: int, operand: Operand, part: Operand) -> Operand | None:
    if not (separator := _constant(part)) or operand.present & TAGGED:
        return None
    halves = operand.text.str.splitn(separator, 2).struct.unnest()
    text = halves.select(pl.when(pl.nth(1).is_not_null()).then(pl.nth(field)).otherwise(pl.lit(""))).to_series()
    return Strings(operand.vocabulary, text, operand.of(STRING))


def _concat(*operands: Operand) -> Operand | None:
    if not operands or any(operand.present & OTHER for operand in operands):
        return None
    if all(operand.present & TAGGED for operand in operands):
        return None
    text, valid = operands[0].text, operands[0].of(TEXT)
    for operand in operands[1:]:
        text, valid = text + operand.text, valid & operand.of(TEXT)
    return Strings(operands[0].vocabulary, text, valid)


FUNCTIONS: dict[str, Callable[..., Operand | None]] = {
    "STR": _str,
    XSD.string: _to_string,
    "LANG": _lang,
    "DATATYPE": _datatype,
    "LANGMATCHES": _lang_matches,
    "CONTAINS": _on_text(partial(_search, "contains")),
    "STRSTARTS": _on_text(partial(_search, "starts_with")),
    "STRENDS": _on_text(partial(_search, "ends_with")),
    "REGEX": _on_text(_regex),
    "REPLACE": _on_text(_replace),
    "IRI": _on_text(_iri),
    "URI": _on_text(_iri),
    "STRLANG": _on_text(_tagged),
    "STRDT": _on_text(_typed),
    "LCASE": _on_text(partial(_case, "to_lowercase")),
    "UCASE": _on_text(partial(_case, "to_uppercase")),
    "STRLEN": _on_text(_length),
    "SUBSTR": _on_text(_substring),
    "STRBEFORE": _on_text(partial(_side, 0)),
    "STRAFTER": _on_text(partial(_side, 1)),
    "CONCAT": _concat,
    "ENCODE_FOR_URI": _on_text(_encoded_for_uri),
    **{name.upper(): _on_text(partial(_digest, name)) for name in ("md5", "sha1", "sha256", "sha384", "sha512")},
}
