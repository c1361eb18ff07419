"""Keeps literals exact inside Oxigraph, which would store `"01"^^xsd:int` as `"1"^^xsd:integer`.

Such a literal is indexed under a marked datatype, `urn:ontoloom:as:TYPE:ORIGINAL`, where TYPE is the XML Schema type
that gives its value. Queries read the value where they need it, and results have the mark taken off.
"""

import re
from collections.abc import Collection
from decimal import Decimal
from functools import lru_cache
from typing import IO

import polars as pl
import pyoxigraph as ox

from kg.store import terms
from kg.store.lexical import DATATYPES
from kg.store.terms import XSD, Term

MARK = "urn:ontoloom:as:"
INTEGER_LIMIT = 2**63
DECIMAL_LIMIT = 170_141_183_460_469_231_731
DECIMAL_PLACES = 18

# What may need a mark, and what plainly does not. Python and Polars both read these.
_CANDIDATE = rf'"\^\^<(?:{re.escape(str(XSD))}|{MARK})[^"]*>$'
_CANONICAL = (
    r'^"(?:(?:0|-?[1-9][0-9]{0,17})"\^\^<XSDinteger|(?:true|false)"\^\^<XSDboolean'
    r'|-?(?:0|[1-9][0-9]{0,17})\.[0-9]{0,17}[1-9]"\^\^<XSDdecimal|[1-9][0-9]{3}"\^\^<XSDgYear'
    r'|[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}(?:"\^\^<XSDdate|T(?:[01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2}Z?"\^\^<XSDdateTime)'
    r'|[^"]*"\^\^<XSDanyURI)>$'
).replace("XSD", re.escape(str(XSD)))
_LITERAL = re.compile(r'"(?:[^"\\]++|\\.)*+"(?:\^\^<[^>]*>)?')
BOUNDS: dict[Term, tuple[float, float]] = {
    XSD.nonNegativeInteger: (0, float("inf")),
    XSD.positiveInteger: (1, float("inf")),
    XSD.nonPositiveInteger: (float("-inf"), 0),
    XSD.negativeInteger: (float("-inf"), -1),
}
for _name, _bits in (("Byte", 8), ("Short", 16), ("Int", 32), ("Long", 64)):
    BOUNDS[XSD[_name.lower()]] = -(2 ** (_bits - 1)), 2 ** (_bits - 1) - 1
    BOUNDS[XSD[f"unsigned{_name}"]] = 0, 2**_bits - 1


def marked(term: Term) -> Term:
    """A term as the index holds it."""
    return _marked_typed(term) if '"^^<' in term else term


@lru_cache(maxsize=4096)
def _marked_typed(term: Term) -> Term:
    if terms.is_triple(term):
        return _LITERAL.sub(lambda literal: marked(literal[0]), term)
    if re.match(_CANONICAL, term) or not re.search(_CANDIDATE, term):
        return term
    return _marks([term]).get(term, term)


def marked_column(column: pl.Series) -> pl.Series:
    """A column of terms as the index holds them."""
    if len(column) <= 100:  # Python is quicker than compiling the patterns for Polars
        found = [term and marked(term) for term in column]
        return column if found == column.to_list() else pl.Series(column.name, found, pl.String)
    typed = column.filter(column.str.contains(_CANDIDATE))
    doubtful = typed.filter(~typed.str.contains(_CANONICAL)).unique().to_list()
    changes = _marks([term for term in doubtful if terms.is_literal(term)])
    changes |= {term: marked(term) for term in doubtful if terms.is_triple(term)}
    return column.replace(changes) if changes else column


def value_of(term: Term) -> Term:
    """A term whose value in Oxigraph is the one that a marked term stands for."""

    def literal_value(literal: re.Match[str]) -> str:
        text, _, datatype = literal[0].rpartition('"')
        if not datatype.startswith(f"^^<{MARK}"):
            return literal[0]
        return f'{text}"^^{XSD[datatype[len(MARK) + 3 :].partition(":")[0]]}'

    return _LITERAL.sub(literal_value, term) if MARK in term else term


def _marks(literals: Collection[Term]) -> dict[Term, Term]:
    """The marked form of those literals that need one. Oxigraph itself tells which ones it would rewrite."""
    if not literals:
        return {}
    store = ox.Store()
    lines = "".join(f"_:n{row} <a:p> {literal} .\n" for row, literal in enumerate(literals))
    store.extend(ox.parse(lines, ox.RdfFormat.N_TRIPLES, lenient=True))
    stored = {str(quad.subject): str(quad.object) for quad in store}
    found = {}
    for row, literal in enumerate(literals):
        text, _, datatype = literal.rpartition('"^^')
        if kind := _value_type(text[1:], datatype, rewritten=stored[f"_:n{row}"] != literal):
            found[literal] = f'{text}"^^<{MARK}{kind}:{datatype[1:]}'
    return found


def _value_type(text: str, datatype: Term, *, rewritten: bool) -> str | None:
    """The TYPE of a literal's mark, or None if it needs no mark."""
    known = DATATYPES.get(datatype)
    if known is None or known.pattern is None or not re.fullmatch(known.pattern, text):
        return "invalid" if rewritten or datatype.startswith(f"<{MARK}") else None
    if known.space == "decimal":
        number = Decimal(text)
        least, most = BOUNDS.get(datatype, (number, number))
        if not least <= number <= most:
            return "invalid"
        if number.copy_abs() >= DECIMAL_LIMIT or len(text.partition(".")[2].rstrip("0")) > DECIMAL_PLACES:
            return "double"  # the nearest that Oxigraph can compare
        if datatype != XSD.decimal and not -INTEGER_LIMIT <= number < INTEGER_LIMIT:
            return "decimal"
    return terms.local_name(datatype) if rewritten else None


_KIND = MARK.encode() + rb"[A-Za-z]+:"
# For each result format: a byte that no mark holds, and a pattern whose first group is what stays.
_UNMARKING = {
    "tsv": (b"\n", re.compile(rb'("(?:[^"\\]++|\\.)*+"(?:\^\^<)?)(?:' + _KIND + rb")?")),
    "json": (b"}", re.compile(rb'("datatype":")' + _KIND)),
    "xml": (b">", re.compile(rb'(<literal datatype=")' + _KIND)),
}


def unmarked(data: bytes, format: str = "tsv") -> bytes:
    """Results, or any text of N-Triples terms, without marks."""
    return _UNMARKING[format][1].sub(rb"\1", data) if MARK.encode() in data else data


class UnmarkingWriter:
    """A binary file that passes serialised results on without marks. Call `finish` at the end."""

    def __init__(self, out: IO[bytes], format: str) -> None:
        self._out, self._format = out, format
        self._held = bytearray()

    def write(self, data: bytes) -> int:
        whole, boundary, rest = data.rpartition(_UNMARKING[self._format][0])
        if boundary:
            self._held += whole + boundary
            self.finish()
        self._held += rest
        return len(data)

    def flush(self) -> None:
        """Nothing to do: half a term cannot be passed on."""

    def finish(self) -> None:
        self._out.write(unmarked(bytes(self._held), self._format))
        self._held.clear()
