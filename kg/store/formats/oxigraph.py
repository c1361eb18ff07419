"""From pyoxigraph's parsers to quad frames, without a Python step for each quad."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import polars as pl
import pyoxigraph as ox

from kg.store.columns import quad_frame
from kg.store.formats.document import Document

FRAME_ROWS = 100_000
MAX_TERM_DEPTH = 64

_GRAPH_AT_END = r' (?:<[^ "<>]*>|_:[^ "]+)$'
_TERM_ENDS = re.compile(rb"\)>>(?:\s|#[^\r\n]*|\)>>)*+")
_POSITION = re.compile(r"^Parser error (?:at|between) line \d+[^:]*: ")


def split_lines(lines: pl.LazyFrame, *, graphs: bool) -> pl.LazyFrame:
    """The terms in a `line` column of canonical N-Triples or, with `graphs`, N-Quads."""
    parts = pl.col("line").str.splitn(" ", 3).struct.rename_fields(["s", "p", "o"])
    terms = lines.select(parts).unnest("line").with_columns(pl.col("o").str.strip_suffix(" ."))
    if not graphs:
        return terms.with_columns(g=pl.lit(""))
    ending = pl.col("o").str.extract(_GRAPH_AT_END, 0).fill_null("")
    return terms.with_columns(g=ending).with_columns(
        pl.col("o").str.strip_suffix(pl.col("g")), pl.col("g").str.strip_prefix(" ")
    )


def frame_of(quads: Iterable[ox.Quad], *, graphs: bool) -> pl.DataFrame:
    """Parsed quads as one frame."""
    return frame_of_lines(ox.serialize(quads, format=ox.RdfFormat.N_QUADS), graphs=graphs)


def frame_of_lines(text: bytes | None, *, graphs: bool) -> pl.DataFrame:
    """N-Quads that pyoxigraph wrote, as one frame."""
    if not text:
        return quad_frame()
    return split_lines(pl.read_lines(text).lazy(), graphs=graphs).collect()


def frames_of(quads: Iterator[ox.Quad], *, graphs: bool) -> Iterator[pl.DataFrame]:
    """Parsed quads as frames of bounded size."""
    while (frame := frame_of(islice(quads, FRAME_ROWS), graphs=graphs)).height:
        yield frame


def check_term_depth(data: bytes, document: Document) -> bytes:
    """Refuse triple terms nested so deeply that the parser, which recurses on them, could overflow its stack."""
    if any(ends[0].count(b")>>") > MAX_TERM_DEPTH for ends in _TERM_ENDS.finditer(data)):
        raise document.too_deep("triple terms", MAX_TERM_DEPTH)
    return data


def cause_of(error: SyntaxError) -> str:
    """The parser's message without its position, which is reported on its own."""
    cause = _POSITION.sub("", error.msg)
    if "UTF-8" in cause:
        cause += "; save the file as UTF-8"
    return cause if len(cause) < 400 else f"{cause[:250]} … {cause[-100:]}"
