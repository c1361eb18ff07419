"""What literals mean, a column at a time: whether they are well-formed, how they are ordered, which are equal.

The store keeps terms exactly, so ``"1"^^xsd:int``, ``"01"^^xsd:integer`` and ``"1.0"^^xsd:decimal`` are three terms.
This module reads their values by XML Schema 1.1. Every function takes String series of terms, of any kind.

    >>> well_formed(pl.Series(['"300"^^<http://www.w3.org/2001/XMLSchema#byte>', '"300"'])).to_list()
    [False, True]
"""

from collections.abc import Iterator

import polars as pl

from kg.store import columns
from kg.store.lexical import DATATYPES, VALUE_SCHEMA, Datatype
from kg.store.terms import RDF, XSD

_TERM = pl.col("term")
_ZONE_REACH = 14 * 3600  # a time without a zone may lie this far either side of the same time in UTC
_ORDERED = ("decimal", "float", "double", "string", "boolean", "yearMonthDuration", "dayTimeDuration")
_TEMPORAL = ("dateTime", "date", "time", "gYear", "gYearMonth", "gMonth", "gMonthDay", "gDay")
_NUMERIC = ("decimal", "float", "double")


def _by_datatype(terms: pl.Series) -> Iterator[tuple[Datatype, pl.DataFrame]]:
    """The ``row`` and ``text`` of the literals of each known datatype."""
    frame = terms.cast(pl.String).to_frame("term").with_row_index("row")
    frame = frame.select("row", text=columns.lexical(_TERM), datatype=columns.datatype(_TERM))
    for (name,), part in frame.partition_by("datatype", as_dict=True, include_key=False).items():
        if name in DATATYPES:
            yield DATATYPES[name], part


def has_datatype(term: pl.Expr, datatype: str) -> pl.Expr:
    """Whether a term is a well-formed literal of one datatype, given as an IRI term."""
    if datatype in (RDF.langString, RDF.dirLangString):
        return (columns.datatype(term) == datatype).fill_null(False)
    suffix = '"' if datatype == XSD.string else f'"^^{datatype}'
    matches, known = term.str.ends_with(suffix), DATATYPES.get(datatype)
    if known is None or known.pattern is None:
        return matches
    # Only the string types allow a character that N-Triples escapes.
    text = columns.lexical(term) if known.space == "string" else term.str.strip_suffix(suffix).str.strip_prefix('"')
    return matches & known.accepts(text)


def well_formed(terms: pl.Series) -> pl.Series:
    """False for a literal whose text its datatype does not allow. Other terms and unknown datatypes are true."""
    verdicts = pl.repeat(True, len(terms), eager=True)
    for datatype, part in _by_datatype(terms):
        verdicts.scatter(part.filter(~datatype.accepts(pl.col("text")))["row"], False)
    return verdicts.alias(terms.name)


def values(terms: pl.Series) -> pl.DataFrame:
    """The value of each term; a row of nulls for anything but a well-formed literal of a known datatype.

    ``space`` names the value space (``decimal`` for all integer types too, ``float``, ``double``, ``string``,
    ``boolean``, ``dateTime``, ``date``…). Within a space, values sort by ``number`` and then by ``digits``, which
    holds what a double cannot; of two negative decimals, the greater ``digits`` is the lesser.
    ``zoned`` says whether a date or time has a time zone.
    """
    parts = [pl.DataFrame(schema={"row": pl.UInt32, **VALUE_SCHEMA})]
    parts += [kind.read(part.filter(kind.accepts(pl.col("text")))) for kind, part in _by_datatype(terms)]
    rows = pl.int_range(len(terms), dtype=pl.UInt32, eager=True).to_frame("row")
    return rows.join(pl.concat(parts), on="row", how="left", maintain_order="left").drop("row")


def value_keys(terms: pl.Series) -> pl.Series:
    """A string that two literals share exactly when they are the same value, as OWL sees it; null if unknown.

    Decimals, floats and doubles are separate value spaces here, unlike in :func:`compare`.
    """
    parts = [pl.col(name).cast(pl.String).fill_null("") for name in ("number", "zoned", "digits")]
    return values(terms).select(pl.concat_str(pl.col("space"), *parts, separator=" ").alias(terms.name)).to_series()


def compare(left: pl.Series, right: pl.Series) -> pl.Series:
    """-1, 0 or 1 for each pair, as SPARQL's ``<``, ``=`` and ``>`` decide; null where the two have no order.

    ``right`` may hold a single term, which is then compared with all of ``left``.
    """
    return compare_values(values(left), values(right))


def compare_values(left: pl.DataFrame, right: pl.DataFrame) -> pl.Series:
    """Like :func:`compare`, for frames that :func:`values` has already read."""
    if left.is_empty():
        return pl.Series("order", [], pl.Int8)
    both = left.with_columns(pl.lit(column).alias(f"other_{column.name}") for column in _spread(right, left.height))
    space, other_space = pl.col("space"), pl.col("other_space")
    number, other_number = pl.col("number"), pl.col("other_number")
    by_digits = _sign(pl.col("digits"), pl.col("other_digits"))
    by_digits = pl.when((space == "decimal") & (number < 0)).then(-by_digits).otherwise(by_digits)
    exact = pl.when(number != other_number).then(_sign(number, other_number)).otherwise(by_digits.fill_null(0))
    numeric = space.is_in(_NUMERIC) & other_space.is_in(_NUMERIC)
    durations = space.str.ends_with("Duration") & other_space.str.ends_with("Duration")
    undecided = (pl.col("zoned") != pl.col("other_zoned")) & ((number - other_number).abs() <= _ZONE_REACH)
    order = (
        pl.when(number.is_nan() | other_number.is_nan() | undecided)
        .then(None)
        .when((space == other_space) & space.is_in(_ORDERED + _TEMPORAL))
        .then(exact)
        .when(durations & ((number == 0) | (other_number == 0)))
        .then(exact)
        .when(numeric & ((space == "double") | (other_space == "double")))
        .then(_sign(number, other_number))
        .when(numeric)
        .then(_sign(number.cast(pl.Float32), other_number.cast(pl.Float32)))
    )
    return both.select(order.cast(pl.Int8).alias("order")).to_series()


def _spread(frame: pl.DataFrame, height: int) -> list[pl.Series]:
    return [column if len(column) == height else column.new_from_index(0, height) for column in frame]


def _sign(left: pl.Expr, right: pl.Expr) -> pl.Expr:
    return (left > right).cast(pl.Int8) - (left < right).cast(pl.Int8)
