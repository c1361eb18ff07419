"""Writes solutions in the standard formats, a bounded piece at a time."""

import io
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import IO, Any, NamedTuple, cast

import numpy as np
import polars as pl
import pyoxigraph as ox

from kg.sparql.columnar.vocabulary import Vocabulary
from kg.sparql.results import write_answer
from kg.store import columns
from kg.store.tables import Table, stacked
from kg.store.terms import Term

_ROWS = 65_536
_BYTES = 1_500_000  # of terms in one part; much larger ones get fresh memory each time, which is slow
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
    parts = (part for table in _gathered(pieces) for part in _cut(table, vocabulary))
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


def _gathered(pieces: Iterable[Table]) -> Iterator[Table]:
    """The same rows, with small pieces put together."""
    held: list[Table] = []
    rows = 0
    for piece in pieces:
        held.append(piece)
        if (rows := rows + piece.height) >= _ROWS:
            table, held, rows = stacked(held), [], 0
            yield table
    if held:
        yield stacked(held)


def _cut(table: Table, vocabulary: Vocabulary) -> Iterable[Table]:
    """Equal parts, whose size is judged from a few of the rows."""
    if table.height < 4096:
        return (table,)
    few = table.take(np.arange(0, table.height, table.height // 16))
    length = sum(len(term or "") for name in few.columns for term in vocabulary.term_list(few[name]))
    count = max(1, table.height // _ROWS, length * table.height // few.height // _BYTES)
    size = -(-table.height // count)
    return (table.slice(start, start + size) for start in range(0, table.height, size))


def _few_rows(table: Table, vocabulary: Vocabulary) -> bytes:
    """Each row as a JSON object, after a comma."""
    cells = [
        [term and f'"{name[1:]}":{_cell(term)}' for term in vocabulary.term_list(table[name])] for name in table.columns
    ]
    rows = zip(*cells, strict=True) if cells else [()] * table.height
    return "".join([f",{{{','.join(filter(None, row))}}}" for row in rows]).encode()


def _many_rows(table: Table, vocabulary: Vocabulary) -> memoryview:
    frame = pl.DataFrame([vocabulary.terms(table[name], name) for name in table.columns])
    cells = [_cells(column) for column in frame]
    if not cells:
        row = pl.repeat(",{", table.height)
    elif any(column.has_nulls() for column in frame):
        members = (pl.concat_str(pl.lit(f",{head}"), *rest) for head, *rest in cells)
        row = ",{" + pl.concat_str(members, ignore_nulls=True).str.strip_prefix(",")
    else:
        heads = [pl.lit(f"{',' if at else ',{'}{cell[0]}") for at, cell in enumerate(cells)]
        row = pl.concat_str(part for head, cell in zip(heads, cells, strict=True) for part in (head, *cell[1:]))
    buffer = io.BytesIO()
    frame.select(row).write_csv(buffer, include_header=False, quote_style="never", line_terminator="}")
    return buffer.getbuffer()


def _cells(terms: pl.Series) -> tuple[str, *tuple[pl.Expr, ...]]:
    """The constant start of each term's JSON member, and the parts that follow it. One is null where the term is."""
    key, term, cells = f'"{terms.name[1:]}":', pl.col(terms.name), pl.lit(None, pl.String)
    rest = terms.drop_nulls() if terms.has_nulls() else terms
    for number in range(_SHAPES):
        if rest.is_empty() or (shape := _shape(rest[0])) is None:
            break
        text, fits = term.str.strip_prefix(shape.prefix).str.strip_suffix(shape.suffix), _has_shape(term, shape)
        rest = rest.to_frame().filter(~fits).to_series()
        if rest.is_empty() and not number:
            return key + shape.head, text, pl.lit(shape.tail)
        cells = pl.when(fits).then(pl.concat_str(pl.lit(shape.head), text, pl.lit(shape.tail))).otherwise(cells)
    written = {term: _cell(term) for term in rest.unique().to_list()}
    return key, term.replace_strict(written, default=cells, return_dtype=pl.String) if written else cells


def _has_shape(term: pl.Expr, shape: _Shape) -> pl.Expr:
    if shape is _IRI:
        return columns.is_iri(term)
    return columns.is_blank(term) if shape is _BLANK else term.str.ends_with(shape.suffix)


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
