"""N-Triples and N-Quads, read straight into columns.

A line that one regular expression proves valid and canonical is only split at its spaces. Every other line goes to
pyoxigraph, so the terms and the errors are that parser's.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl
import pyoxigraph as ox

from kg.errors import TooLargeError
from kg.store.formats.ahead import ahead
from kg.store.formats.document import Document
from kg.store.formats.oxigraph import cause_of, check_term_depth, frame_of, split_lines

BLOCK_BYTES = 8 << 20
MAX_LINE_BYTES = 64 << 20

_SAFE = r"A-Za-z0-9._~!$&'()*+,;=\x{A0}-\x{D7FF}\-"
_ESCAPED = "%[0-9A-Fa-f]{2}"
_TAIL = rf"(?:[{_SAFE}:@/?]|{_ESCAPED})*"
_IRI = rf"<[A-Za-z][A-Za-z0-9+.\-]*:(?://[{_SAFE}]*(?::[0-9]+)?(?:[/?]{_TAIL})?|[{_SAFE}]{_TAIL})(?:#{_TAIL})?>"
_NODE = rf"(?:{_IRI}|_:[A-Za-z0-9_][A-Za-z0-9_\-]*)"
_STRING = r'"(?:[^\x00-\x1F"\\\x7F\x{FFFE}\x{FFFF}]|\\["\\nrtbf])*"'
_LITERAL = rf"{_STRING}(?:@[a-z]{{2,3}}(?:-[a-z]{{2}})?|\^\^{_IRI})?"
_TRIPLE = rf"^{_NODE} {_IRI} (?:{_NODE}|{_LITERAL})"
_PLAIN_LINE = {False: rf"{_TRIPLE} \.$", True: rf"{_TRIPLE}(?: {_NODE})? \.$"}
_IMPLIED_DATATYPE = r"#(?:string|langString|dirLangString)>"


@dataclass(frozen=True)
class _Block:
    """Whole lines of a file: the quads of the plain ones, and the others with their offsets."""

    line_count: int
    plain: pl.DataFrame | None
    others: list[tuple[int, bytes]]


def read_lines(document: Document, *, graphs: bool) -> Iterator[pl.DataFrame]:
    """The quads of an N-Triples or, with `graphs`, an N-Quads document."""
    first_line = 1
    for data in ahead(_blocks(document)):
        block = _split(data, graphs)
        if block.plain is not None:
            yield block.plain
        if block.others:
            yield _parse_others(block.others, first_line, document, graphs)
        first_line += block.line_count


def valid_frame(data: bytes) -> pl.DataFrame | None:
    """The quads of N-Quads lines in their order, or nothing if any line is not valid."""
    block = _split(data, graphs=True)
    if not block.others:
        return block.plain
    try:
        others = frame_of(ox.parse(b"\n".join(line for _, line in block.others), ox.RdfFormat.N_QUADS), graphs=True)
    except SyntaxError:
        return None
    if block.plain is None or others.height != len(block.others):
        return None
    is_other = pl.int_range(block.line_count, eager=True).is_in([offset for offset, _ in block.others])
    return pl.concat([block.plain, others])[pl.concat([(~is_other).arg_true(), is_other.arg_true()]).arg_sort()]


def _blocks(document: Document) -> Iterator[bytes]:
    """The document in pieces that end where a line ends."""
    held: list[bytes] = []
    size = 0
    for chunk in document.chunks():
        size += len(chunk)
        end = (chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1) if size >= BLOCK_BYTES else 0
        if end:
            yield b"".join([*held, chunk[:end]])
            held, size = [chunk[end:]], len(chunk) - end
        elif size > MAX_LINE_BYTES:
            raise TooLargeError(f"{document.source.name} has a line over the limit of {MAX_LINE_BYTES >> 20} MB.")
        else:
            held.append(chunk)
    if size:
        yield b"".join(held)


def _split(data: bytes, graphs: bool) -> _Block:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        lines = _as_column(data)
    except pl.exceptions.ComputeError:  # not UTF-8
        undecoded = data.splitlines()
        return _Block(len(undecoded), None, list(enumerate(undecoded)))
    line = pl.col("line")
    is_plain = lines.select(line.str.contains(_PLAIN_LINE[graphs]) & ~line.str.contains(_IMPLIED_DATATYPE)).to_series()
    if is_plain.all():
        return _Block(lines.height, split_lines(lines.lazy(), graphs=graphs).collect(), [])
    others = lines.select(line.cast(pl.Binary)).with_row_index().filter(~is_plain).rows()
    plain = split_lines(lines.filter(is_plain).lazy(), graphs=graphs).collect()
    return _Block(lines.height, plain, others)


def _as_column(data: bytes) -> pl.DataFrame:
    if data.startswith((b"<", b"_")):
        return pl.read_lines(data)
    return pl.read_lines(b"#\n" + data).slice(1)  # Polars would decompress bytes that start like an archive


def _parse_others(lines: list[tuple[int, bytes]], first_line: int, document: Document, graphs: bool) -> pl.DataFrame:
    syntax = ox.RdfFormat.N_QUADS if graphs else ox.RdfFormat.N_TRIPLES
    data = check_term_depth(b"\n".join(line for _, line in lines) + b"\n", document)
    try:
        return frame_of(ox.parse(data, syntax), graphs=graphs)
    except SyntaxError:
        pass  # after an error the parser makes quads of what is left of the line, so each line is judged alone
    quads: list[ox.Quad] = []
    for offset, line in lines:
        try:
            quads.extend(list(ox.parse(line + b"\n", syntax)))
        except SyntaxError as error:
            document.bad(first_line + offset, cause_of(error))
    return frame_of(quads, graphs=graphs)
