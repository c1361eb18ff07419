"""Turtle and TriG."""

from collections.abc import Iterator, Mapping
from itertools import groupby

import polars as pl

from kg.store.formats.writers.layout import Nesting, Row, in_order, with_edges
from kg.store.formats.writers.text import Abbreviations, datatype_of, pieces
from kg.store.terms import RDF, XSD

INDENT = "    "
_LINE_WIDTH = 100
BARE = "|".join(
    rf'^"(?:{pattern})"\^\^{XSD[name]}$'
    for name, pattern in {
        "integer": "0|-?[1-9][0-9]*",
        "decimal": r"-?(?:0|[1-9][0-9]*)\.[0-9]+",
        "boolean": "true|false",
    }.items()
)


def document(quads: pl.DataFrame, prefixes: Mapping[str, str]) -> Iterator[bytes]:
    """Turtle, with a TriG block for each named graph."""
    p, o, datatype = pl.col("p"), pl.col("o"), pl.col("datatype")
    rows = in_order(quads).with_columns(bare=o.str.contains(BARE))
    rows = rows.with_columns(datatype=pl.when(~pl.col("bare")).then(datatype_of(o)))
    named = [rows["s"], rows["p"].filter(rows["p"] != RDF.type), rows["o"], rows["g"], rows["datatype"]]
    short = Abbreviations(pl.concat(column.unique() for column in named), prefixes)
    rows = rows.with_columns(
        predicate=pl.when(p == RDF.type).then(pl.lit("a")).otherwise(short.apply(p)),
        object=pl.when("bare")
        .then(o.str.split('"').list.get(1, null_on_oob=True))
        .when(datatype.is_not_null())
        .then(o.str.strip_suffix(datatype) + short.apply(datatype))
        .otherwise(short.apply(o)),
    ).drop("bare", "datatype")
    rows = with_edges(Nesting(_describe, _collect).apply(rows)).with_columns(
        subject=pl.when("anonymous").then(pl.lit("[]")).otherwise(short.apply(pl.col("s"))),
        graph=short.apply(pl.col("g")),
    )
    yield "".join(f"@prefix {name}: <{namespace}> .\n" for name, namespace in short.used.items()).encode()
    yield from pieces(rows, _statement())


def _statement() -> pl.Expr:
    in_graph = pl.col("g") != ""
    nested = pl.col("nested").str.replace_all("\n", "\n" + INDENT, literal=True)
    text = pl.concat_str(
        pl.when("opens_subject")
        .then(pl.format("\n{} {} ", "subject", "predicate"))
        .when("opens_predicate")
        .then(pl.format(f" ;\n{INDENT}{{}} ", "predicate"))
        .when(pl.col("nested").is_null() & (pl.col("predicate") != "a"))
        .then(pl.lit(f",\n{INDENT * 2}"))
        .otherwise(pl.lit(", ")),
        pl.coalesce(nested, "object"),
        pl.when("closes_subject").then(pl.lit(" .")),
        ignore_nulls=True,
    )
    return pl.concat_str(
        pl.when(in_graph, "opens_graph").then("\n" + pl.col("graph") + " {"),
        pl.when(in_graph).then(text.str.replace_all("\n", "\n" + INDENT, literal=True)).otherwise(text),
        pl.when("closes_subject").then(pl.lit("\n")),
        pl.when(in_graph, "closes_graph").then(pl.lit("}\n")),
        ignore_nulls=True,
    )


def _object(row: Row) -> str:
    return str(row["nested"] or row["object"])


def _bracketed(brackets: str, parts: list[str], separator: str) -> str:
    line = f"{brackets[0]} {f'{separator} '.join(parts)} {brackets[1]}"
    if len(line) <= _LINE_WIDTH and "\n" not in line:
        return line
    body = ("\n" + f"{separator}\n".join(parts)).replace("\n", "\n" + INDENT)
    return f"{brackets[0]}{body}\n{brackets[1]}"


def _describe(rows: list[Row]) -> str:
    parts = [f"{name} {', '.join(map(_object, same))}" for name, same in groupby(rows, lambda row: row["predicate"])]
    return _bracketed("[]", parts, " ;") if parts else "[]"


def _collect(rows: list[Row]) -> str:
    return _bracketed("()", [_object(row) for row in rows], "")
