"""The values of an expression over many solutions, each kept in the form in which it was computed.

A column of one row stands for a constant. The kind `ERROR` is SPARQL's type error, and also an unbound variable.
"""

from functools import cached_property
from typing import cast

import numpy as np
import polars as pl

from kg.sparql.columnar import readings
from kg.sparql.columnar.readings import (
    BOOLEAN,
    DECIMAL,
    DOUBLE,
    ERROR,
    FLOAT,
    INTEGER,
    IRI,
    STRING,
    Doubles,
    Kinds,
    Places,
)
from kg.sparql.columnar.vocabulary import Vocabulary
from kg.sparql.marks import DECIMAL_PLACES
from kg.store import columns, terms
from kg.store.quads import Ids, Mask
from kg.store.tables import UNBOUND, Keys, Rows, grouping
from kg.store.terms import XSD, Term

_DATATYPES = {INTEGER: XSD.integer, DECIMAL: XSD.decimal, FLOAT: XSD.float, DOUBLE: XSD.double}
_ESCAPABLE = readings.TEXT | readings.FOREIGN
_TRUE, _FALSE = terms.from_python(True), terms.from_python(False)


class Operand:
    """Terms, by id. Subclasses hold computed values, and find their ids only if those are asked for."""

    def __init__(self, vocabulary: Vocabulary, ids: Ids) -> None:
        self.vocabulary, self.ids = vocabulary, ids

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Rows) -> Operand:
        return Operand(self.vocabulary, self.ids.take(rows))

    def encode(self) -> Ids:
        return self.ids

    def spread(self, height: int) -> Operand:
        """A constant repeated; anything else as it is."""
        return self if len(self) == height else self.take(np.zeros(height, np.intp))

    @cached_property
    def bound(self) -> Mask:
        return self.ids != UNBOUND

    @cached_property
    def kinds(self) -> Kinds:
        return self.vocabulary.read(self.ids, "kinds")

    @cached_property
    def present(self) -> int:
        """The kinds that occur, apart from `ERROR`."""
        return int(np.bitwise_or.reduce(self.kinds)) & ~ERROR

    def only(self, kinds: int) -> bool:
        """Whether every value is of these kinds, or an error."""
        return not self.present & ~kinds

    def of(self, kinds: int) -> Mask:
        return self.kinds & np.uint16(kinds) != 0

    @cached_property
    def numbers(self) -> Doubles:
        return self.vocabulary.read(self.ids, "numbers") if self.present else np.zeros(len(self))

    @cached_property
    def places(self) -> Places:
        return self.vocabulary.read(self.ids, "places") if self.present else np.zeros(len(self), np.uint8)

    @cached_property
    def text(self) -> pl.Series:
        """What STR gives for an IRI or a literal; null for an error."""
        if len(self) <= 48:
            found = self.vocabulary.term_list(self.ids)
            return pl.Series([term and terms.lexical(term) for term in found], dtype=pl.String)
        column = self.vocabulary.terms(self.ids)
        if self.only(IRI):
            return column.str.strip_chars("<>")
        term = pl.col("term")
        if not (suffix := self._suffix(column)):
            return column.to_frame("term").select(columns.lexical(term)).to_series()
        text = column.to_frame("term").select(term.str.strip_suffix(suffix).str.strip_prefix('"')).to_series()
        escaped = (self.of(readings.OTHER) | (self.of(_ESCAPABLE) & (self.places > 0))).nonzero()[0]
        if len(escaped):
            text = text.scatter(
                escaped, column.gather(escaped).to_frame("term").select(columns.lexical(term)).to_series()
            )
        return text

    @cached_property
    def tags(self) -> pl.Series:
        """The language tag of each string, which is empty for a plain one."""
        if len(self) <= 48:
            found = self.vocabulary.term_list(self.ids)
            return pl.Series([(term and terms.language(term)) or "" for term in found], dtype=pl.String)
        if not self.present & (readings.TAGGED | readings.OTHER):
            return pl.repeat("", len(self), eager=True)
        column = self.vocabulary.terms(self.ids).to_frame("term")
        return column.select(columns.language(pl.col("term")).fill_null("")).to_series()

    def _suffix(self, column: pl.Series) -> str | None:
        """What follows the text of every term, if they are literals that agree in that."""
        if not self.only(readings.LITERAL):
            return None
        first: str = column[int(self.bound.argmax())]
        suffix = first[first.rindex('"') :]
        return suffix if self.only(STRING) or column.str.ends_with(suffix).all() else None


class Computed(Operand):
    """Values of known kinds."""

    def __init__(self, vocabulary: Vocabulary, kinds: Kinds) -> None:
        self.vocabulary, self.kinds = vocabulary, kinds

    def __len__(self) -> int:
        return len(self.kinds)

    @cached_property
    def bound(self) -> Mask:
        return self.kinds != ERROR

    @cached_property
    def ids(self) -> Ids:  # type: ignore[override]
        return self._encoded()

    def _encoded(self) -> Ids:
        raise NotImplementedError


def kinds_where(valid: Mask, kinds: int | Kinds) -> Kinds:
    return np.where(valid, np.asarray(kinds, np.uint16), np.uint16(ERROR))


class Truths(Computed):
    """True, false, or an error where it is neither."""

    def __init__(self, vocabulary: Vocabulary, true: Mask, false: Mask) -> None:
        self.vocabulary, self.true, self.false = vocabulary, true, false

    @classmethod
    def where(cls, vocabulary: Vocabulary, holds: Mask, valid: Mask) -> Truths:
        return cls(vocabulary, holds & valid, ~holds & valid)

    def __len__(self) -> int:
        return len(self.true)

    def __invert__(self) -> Truths:
        return Truths(self.vocabulary, self.false, self.true)

    def take(self, rows: Rows) -> Truths:
        return Truths(self.vocabulary, self.true.take(rows), self.false.take(rows))

    @cached_property
    def kinds(self) -> Kinds:
        return kinds_where(self.true | self.false, BOOLEAN)

    @cached_property
    def numbers(self) -> Doubles:
        return self.true.astype(np.float64)

    @cached_property
    def places(self) -> Places:
        return np.zeros(len(self), np.uint8)

    def _encoded(self) -> Ids:
        true, false = np.uint32(self.vocabulary.id(_TRUE)), np.uint32(self.vocabulary.id(_FALSE))
        return cast(Ids, self.true * true + self.false * false)


class Numbers(Computed):
    """Finite numbers. An integer or decimal has no more than `readings.DIGITS` digits."""

    def __init__(self, vocabulary: Vocabulary, kinds: Kinds, numbers: Doubles, places: Places | None = None) -> None:
        super().__init__(vocabulary, kinds)
        self.numbers, self.places = numbers, np.zeros(len(kinds), np.uint8) if places is None else places

    @classmethod
    def integers(cls, vocabulary: Vocabulary, numbers: Keys, valid: Mask | None = None) -> Numbers:
        kinds = np.full(len(numbers), INTEGER, np.uint16) if valid is None else kinds_where(valid, INTEGER)
        return cls(vocabulary, kinds, numbers.astype(np.float64))

    def take(self, rows: Rows) -> Numbers:
        return Numbers(self.vocabulary, self.kinds.take(rows), self.numbers.take(rows), self.places.take(rows))

    def _encoded(self) -> Ids:
        if len(self) <= 16:
            return self.vocabulary.ids(list(map(_spelled, self.kinds.tolist(), self.numbers.tolist(), strict=True)))
        halves = np.ascontiguousarray(self.numbers).view(np.uint32)
        numbers, firsts = grouping([self.kinds, halves[::2], halves[1::2]], len(self))
        spelled = map(_spelled, self.kinds.take(firsts).tolist(), self.numbers.take(firsts).tolist(), strict=True)
        return self.vocabulary.ids(list(spelled)).take(numbers)


def _spelled(kind: int, number: float) -> Term | None:
    if kind == ERROR:
        return None
    if kind == INTEGER:
        return f'"{int(number)}"^^{XSD.integer}'
    text = np.format_float_positional(np.float32(number) if kind == FLOAT else number, trim="-")
    return f'"{"0" if kind == DECIMAL and not number else text}"^^{_DATATYPES[kind]}'


class Quotients(Computed):
    """Decimals that are one whole number divided by another, and cut to 18 places. A zero divisor is an error."""

    def __init__(self, vocabulary: Vocabulary, dividends: Doubles, divisors: Doubles) -> None:
        super().__init__(vocabulary, kinds_where(divisors != 0, DECIMAL))
        self._dividends, self._divisors = dividends, divisors
        self.numbers = dividends / np.where(divisors == 0, 1, divisors)
        self.places = np.full(len(divisors), readings.ROUNDED, np.uint8)

    def take(self, rows: Rows) -> Quotients:
        return Quotients(self.vocabulary, self._dividends.take(rows), self._divisors.take(rows))

    @property
    def is_faithful(self) -> bool:
        """Whether unequal quotients are sure to differ both as doubles and within 18 places."""
        dividend, divisor = (np.abs(part).max(initial=0) for part in (self._dividends, self._divisors))
        return bool(divisor < 1e8 and dividend * divisor < 2**50)

    def fraction(self) -> tuple[Keys, Keys]:
        """The numerators and the positive denominators, as integers."""
        signs = np.sign(self._divisors)
        return (self._dividends * signs).astype(np.int64), np.maximum(self._divisors * signs, 1).astype(np.int64)

    def _encoded(self) -> Ids:
        pairs = list(zip(self._dividends.tolist(), self._divisors.tolist(), strict=True))
        numbers = {pair: number for number, pair in enumerate(dict.fromkeys(pairs))}
        ids = self.vocabulary.ids([_quotient(int(dividend), int(divisor)) for dividend, divisor in numbers])
        return ids.take(np.array([numbers[pair] for pair in pairs], np.intp))


def _quotient(dividend: int, divisor: int) -> Term | None:
    if not divisor:
        return None
    whole, fraction = divmod(abs(dividend) * 10**DECIMAL_PLACES // abs(divisor), 10**DECIMAL_PLACES)
    text = f"{whole}.{fraction:0{DECIMAL_PLACES}}".rstrip("0").rstrip(".")
    return f'"{"-" if dividend * divisor < 0 and text != "0" else ""}{text}"^^{XSD.decimal}'


class Moments(Computed):
    """Dates or times of one datatype, each with its canonical text."""

    def __init__(self, vocabulary: Vocabulary, datatype: Term, kinds: Kinds, numbers: Doubles, text: pl.Series) -> None:
        super().__init__(vocabulary, kinds)
        self._datatype, self.numbers, self.text = datatype, numbers, text
        self.places = np.zeros(len(kinds), np.uint8)

    def take(self, rows: Rows) -> Moments:
        parts = self.kinds.take(rows), self.numbers.take(rows), self.text.gather(rows)
        return Moments(self.vocabulary, self._datatype, *parts)

    def _encoded(self) -> Ids:
        return self.vocabulary.ids(pl.select(columns.make_literal(pl.lit(self.text), self._datatype)).to_series())


class Strings(Computed):
    """Plain strings, or strings with the language tags of another operand."""

    def __init__(self, vocabulary: Vocabulary, text: pl.Series, valid: Mask, like: Operand | None = None) -> None:
        self._like = like if like is not None and like.present & readings.TAGGED else None
        super().__init__(vocabulary, kinds_where(valid, STRING if self._like is None else self._like.kinds))
        self.text = text
        self.numbers, self.places = np.zeros(len(valid)), np.zeros(len(valid), np.uint8)

    def take(self, rows: Rows) -> Strings:
        like = None if self._like is None else self._like.take(rows)
        return Strings(self.vocabulary, self.text.gather(rows), self.bound.take(rows), like)

    @cached_property
    def tags(self) -> pl.Series:
        return pl.repeat("", len(self), eager=True) if self._like is None else self._like.tags

    def _encoded(self) -> Ids:
        term = columns.make_literal(pl.lit(self.text))
        if self._like is not None:
            term += pl.when(pl.lit(self.tags) != "").then("@" + pl.lit(self.tags)).otherwise(pl.lit(""))
        found = pl.select(pl.when(pl.lit(pl.Series(self.bound))).then(term).otherwise(pl.lit(""))).to_series()
        distinct = found.unique()
        ids = pl.Series(self.vocabulary.ids(distinct))
        return found.replace_strict(distinct, ids, return_dtype=pl.UInt32).to_numpy()
