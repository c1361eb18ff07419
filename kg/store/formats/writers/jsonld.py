"""JSON-LD: flattened, with prefixes as its context and every literal as a string, so that none is rewritten."""

import json
from collections.abc import Iterator, Mapping

import polars as pl

from kg.store import columns
from kg.store.formats.writers.layout import in_order, with_edges
from kg.store.formats.writers.text import Abbreviations, datatype_of, pieces, refuse
from kg.store.terms import RDF


def document(quads: pl.DataFrame, prefixes: Mapping[str, str]) -> Iterator[bytes]:
    """One node object a subject, inside a graph object for each named graph."""
    p, o = pl.col("p"), pl.col("o")
    refuse(quads, columns.is_triple(o), "JSON-LD cannot hold triple terms")
    rows = in_order(quads).with_columns(datatype=datatype_of(o), is_type=(p == RDF.type) & columns.is_iri(o))
    rows = rows.with_columns(p=pl.when("is_type").then(pl.lit("@type")).otherwise(p))
    rows = rows.sort("g", "s", ~pl.col("is_type"), maintain_order=True)
    terms = pl.concat(rows[name].unique() for name in ("s", "p", "o", "g", "datatype"))
    schemes = set(terms.str.extract(r"^<([^:]*):").unique())  # such a prefix would change the meaning of full IRIs
    usable = {name: space for name, space in prefixes.items() if name and name not in schemes and space[-1:] in "#/"}
    short = Abbreviations(terms, usable)

    def name(column: str) -> pl.Expr:
        return '"' + short.apply(pl.col(column)).str.strip_chars("<>") + '"'

    string = o.str.extract(r'^".*"', 0)  # the escapes of N-Triples are JSON's
    direction = pl.format(', "@direction": "{}"', o.str.extract("--(ltr|rtl)$")).fill_null("")
    rows = with_edges(rows).with_columns(
        subject=name("s"),
        key=name("p"),
        graph=name("g"),
        value=pl.when("is_type")
        .then(name("o"))
        .when(~columns.is_literal(o))
        .then('{"@id": ' + name("o") + "}")
        .when(o.str.ends_with('"'))
        .then(o)
        .when(o.str.ends_with(">"))
        .then('{"@value": ' + string + ', "@type": ' + name("datatype") + "}")
        .otherwise('{"@value": ' + string + ', "@language": "' + columns.language(o) + '"' + direction + "}"),
        last=pl.int_range(pl.len()) == pl.len() - 1,
    )
    context = json.dumps(short.used, indent=2, ensure_ascii=False).replace("\n", "\n  ")
    yield f'{{\n  "@context": {context},\n  "@graph": ['.encode()
    yield from pieces(rows, _statement())
    yield b"\n  ]\n}\n"


def _statement() -> pl.Expr:
    in_graph, opens, closes = pl.col("g") != "", pl.col("opens_predicate"), pl.col("closes_predicate")
    return pl.concat_str(
        pl.when(in_graph, "opens_graph").then('\n    {"@id": ' + pl.col("graph") + ', "@graph": ['),
        pl.when("opens_subject").then('\n    {\n      "@id": ' + pl.col("subject")),
        pl.when(opens).then(",\n      " + pl.col("key") + ": ").otherwise(pl.lit(",\n        ")),
        pl.when(opens, ~closes).then(pl.lit("[\n        ")),
        "value",
        pl.when(~opens, closes).then(pl.lit("\n      ]")),
        pl.when("closes_subject").then(pl.lit("\n    }")),
        pl.when(in_graph, "closes_graph").then(pl.lit("\n    ]}")),
        pl.when("closes_subject", ~pl.col("last")).then(pl.lit(",")),
        ignore_nulls=True,
    )
