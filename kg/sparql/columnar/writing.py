"""Writes solutions in the standard formats, a bounded piece at a time."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import IO, Any, NamedTuple, cast

import polars as pl
import pyoxigraph as ox

from kg.sparql.columnar.vocabulary import Vocabulary
from kg.sparql.results import write_answer
from kg.store.tables import Table
from kg.store.terms import Term

_ROWS = 32_768
_FEW_ROWS = 150
_SHAPES = 6  # in one column; the terms of any more are written one by one


class _Shape(NamedTuple):
    """What a term has around its text in N-Triples, and in JSON. The escapes of the one are valid in the other."""

    prefix: str
    suffix: str
    head: str
    tail: str


_IRI = _Shape("<", ">", '{"type":"uri","value":"', '"}')
_BLANK = _Shape("_:", "", '{"type":"bnode","value":"', '"}')


def write(
    pieces: Iterable[Table], variables: Sequence[str], vocabulary: Vocabulary, out: IO[bytes], format: str
) -> None:
    parts = (piece.slice(start, start + _ROWS) for piece in pieces for start in range(0, piece.height, _ROWS))
    if format != "json":
        source = cast(IO[bytes], _Source(_tsv(parts, variables, vocabulary)))
        write_answer(ox.parse_query_results(source, ox.QueryResultsFormat.TSV), out, format)
        return
    names = ",".join(f'"{name[1:]}"' for name in variables)
    out.write(f'{{"head":{{"vars":[{names}]}},"results":{{"bindings":['.encode())
    for number, part in enumerate(parts):
        rows = (_few_rows if part.height <= _FEW_ROWS else _many_rows)(part, vocabulary)
        out.write(rows if number else rows[1:])
    out.write(b"]}}")


def _few_rows(table: Table, vocabulary: Vocabulary) -> bytes:
    """Each row as a JSON object, after a comma."""
    columns = [
        [term and f'"{name[1:]}":{_cell(term)}' for term in vocabulary.term_list(table[name])] for name in table.columns
    ]
    rows = zip(*columns, strict=True) if columns else [()] * table.height
    return "".join([f",{{{','.join(filter(None, row))}}}" for row in rows]).encode()


def _many_rows(table: Table, vocabulary: Vocabulary) -> memoryview:
    cells = [_cells(vocabulary.terms(table[name]), f',"{name[1:]}":') for name in table.columns]
    if all(table[name].all() for name in table.columns) and cells:
        parts = [part for cell in cells for part in cell]
        parts[0] = f",{{{str(parts[0])[1:]}"
        row = pl.concat_str(*map(pl.lit, parts))
    else:
        present = [pl.concat_str(*map(pl.lit, cell)) for cell in cells] or [pl.repeat("", table.height)]
        row = ",{" + pl.concat_str(*present, ignore_nulls=True).str.strip_prefix(",")
    buffer = io.BytesIO()
    pl.select(row).write_csv(buffer, include_header=False, quote_style="never", line_terminator="}")
    return buffer.getbuffer()


def _cells(terms: pl.Series, key: str) -> list[str | pl.Series]:
    """Parts that make up each term's JSON member, the first being constant. One is null where the term is."""
    rest, cells = terms.drop_nulls(), pl.lit(None, pl.String)
    for _ in range(_SHAPES):
        if rest.is_empty() or (shape := _shape(rest[0])) is None:
            break
        others = rest.filter(~_has_shape(rest, shape))
        text = terms.str.strip_prefix(shape.prefix).str.strip_suffix(shape.suffix)
        if others.is_empty() and len(rest) == terms.count():
            return [key + shape.head, text, shape.tail]
        cell = pl.concat_str(pl.lit(shape.head), pl.lit(text), pl.lit(shape.tail))
        rest, cells = others, pl.when(pl.lit(_has_shape(terms, shape))).then(cell).otherwise(cells)
    written = {term: _cell(term) for term in rest.unique().to_list()}
    remainder = pl.lit(terms).replace_strict(written, default=None, return_dtype=pl.String)
    return [key, pl.select(pl.coalesce(remainder, cells)).to_series()]


def _has_shape(terms: pl.Series, shape: _Shape) -> pl.Series:
    if shape is _IRI:
        return terms.str.starts_with("<") & ~terms.str.starts_with("<<")
    return terms.str.starts_with(shape.prefix) if shape is _BLANK else terms.str.ends_with(shape.suffix)


def _shape(term: Term) -> _Shape | None:
    if term[0] == '"':
        return _literal_shape(term[term.rindex('"') :])
    return _BLANK if term[0] == "_" else None if term[1] == "<" else _IRI


@lru_cache(maxsize=1024)
def _literal_shape(suffix: str) -> _Shape:
    tail = '"'
    if suffix.startswith('"^^'):
        tail += f',"datatype":"{suffix[4:-1]}"'
    elif suffix != '"':
        tag, _, direction = suffix[2:].partition("--")
        tail += f',"xml:lang":"{tag}"' + (f',"its:dir":"{direction}"' if direction else "")
    return _Shape('"', suffix, '{"type":"literal","value":"', tail + "}")


def _cell(term: Term) -> str:
    if shape := _shape(term):
        return shape.head + term[len(shape.prefix) : len(term) - len(shape.suffix)] + shape.tail
    answer = ox.parse_query_results(f"?x\n{term}\n", ox.QueryResultsFormat.TSV)
    (row,) = json.loads(answer.serialize(format=ox.QueryResultsFormat.JSON) or b"")["results"]["bindings"]
    return json.dumps(row["x"], separators=(",", ":"), ensure_ascii=False)


def _tsv(tables: Iterable[Table], variables: Sequence[str], vocabulary: Vocabulary) -> Iterator[bytes]:
    yield ("\t".join(variables) + "\n").encode()
    for table in tables:
        if table.height <= _FEW_ROWS:
            rows = zip(*(vocabulary.term_list(table[name]) for name in variables), strict=True)
            yield "".join("\t".join(term or "" for term in row) + "\n" for row in rows).encode()
        else:
            frame, buffer = pl.DataFrame([vocabulary.terms(table[name], name) for name in variables]), io.BytesIO()
            frame.write_csv(buffer, separator="\t", quote_style="never", include_header=False)
            yield buffer.getvalue()


class _Source(io.RawIOBase):
    """Pieces of bytes as a file to read."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = pieces, io.BytesIO()

    def readinto(self, buffer: Any) -> int:
        while not (size := self._piece.readinto(buffer)) and (piece := next(self._pieces, None)) is not None:
            self._piece = io.BytesIO(piece)
        return size
