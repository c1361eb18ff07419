"""Turtle and TriG, with a way past errors that never invents a triple."""

import io
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import polars as pl
import pyoxigraph as ox

from kg.store.formats.document import Document
from kg.store.formats.oxigraph import cause_of, check_term_depth, frame_of_lines, frames_of
from kg.store.formats.sidecar import Piece, is_large, parse_aside

_BAD_TERM = "ontoloom-bad-term:"
"""Stands in for a bad IRI. As a scheme, it also marks every IRI made from a bad prefix or base."""
_TERM_REPAIR_ROUNDS = 8
_TERM_FAULT = re.compile(r"IRI code point|IRI percent|has not been declared|Invalid (?:host|port|character)")
_ONE_TERM = re.compile(r'<[^<>"\r\n]*>|[\w.-]*:\S*')
_DIRECTIVE_WITHOUT_STOP = re.compile(r"@(?:prefix\s+[\w.-]*:|base)\s*<[^<>\s]*>(?=\s+$)")
_LINE_END = re.compile(r"\r\n?|\n")
_SPACE = re.compile(r"(?:\s|#[^\r\n]*)*+")
_TOKEN = re.compile(
    r"""
      (?P<brace>\{(?!\|)|(?<!\|)\})
    | (?P<end>\.(?=[\s\#<}]|\Z) | (?i:(?<![^\s.])(?:PREFIX\s+[\w.-]*:|BASE)\s*<[^<>\r\n]*>))
    | \"\"\"(?:[^"\\]|\\.|"(?!""))*+(?:\"\"\"|\Z) | '''(?:[^'\\]|\\.|'(?!''))*+(?:'''|\Z)
    | "(?:[^"\\\r\n]|\\.)*+" | '(?:[^'\\\r\n]|\\.)*+'
    | ["'][^\r\n]*?(?=\.?[ \t]*(?:[\r\n]|\Z))  # a string that is never closed ends with its line
    | <[^<>"\r\n]*> | \#[^\r\n]* | \\.
    """,
    re.X | re.S,
)


class _Stream(io.RawIOBase):
    """Chunks as the file object that the parser reads from."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._current = io.BytesIO()

    def read(self, size: int = -1, /) -> bytes:
        while not (data := self._current.read(size)) and (chunk := next(self._chunks, None)) is not None:
            self._current = io.BytesIO(chunk)
        return data


def read_turtle(document: Document, *, graphs: bool) -> Iterator[pl.DataFrame]:
    """The quads of a Turtle or, with `graphs`, a TriG document."""
    syntax = ox.RdfFormat.TRIG if graphs else ox.RdfFormat.TURTLE

    def parse(chunks: Iterator[bytes]) -> ox.QuadParser:
        stream = _Stream(check_term_depth(chunk, document) for chunk in chunks)
        return ox.parse(stream, syntax, base_iri=document.base)  # type: ignore[arg-type]

    repaired = document.skip_bad and next(_errors(parse(document.chunks())), None) is not None
    try:
        if not repaired and is_large(document):
            yield from _frames_aside(document, syntax, graphs)
            return
        parser = parse(iter([_repair(document, syntax)]) if repaired else document.chunks())
        for frame in frames_of(parser, graphs=graphs):
            if repaired:
                frame = frame.filter(~pl.any_horizontal(pl.all().str.contains(f"<{_BAD_TERM}", literal=True)))
            yield frame
    except SyntaxError as error:
        raise document.error(error.lineno, cause_of(error)) from None
    document.prefixes.update({name: iri for name, iri in parser.prefixes.items() if not iri.startswith(_BAD_TERM)})


def _frames_aside(document: Document, syntax: ox.RdfFormat, graphs: bool) -> Iterator[pl.DataFrame]:
    pieces = (Piece(check_term_depth(chunk, document), None, is_last=False) for chunk in document.chunks())
    for _, result in parse_aside(chain(pieces, [Piece(b"", None)]), syntax, document):
        if isinstance(result, Exception):
            raise result
        document.prefixes.update(result.prefixes)
        yield frame_of_lines(result.lines, graphs=graphs)


def _errors(parser: ox.QuadParser) -> Iterator[SyntaxError]:
    while True:
        try:
            for _ in parser:
                pass
            return
        except SyntaxError as error:
            yield error


def _repair(document: Document, syntax: ox.RdfFormat) -> bytes:
    """The document without its faults, each reported, and with every line still at its number.

    A bad IRI or unknown prefix costs only the triples that use it. Any other fault costs its whole statement,
    because the triples that the parser makes before it notices a fault may not be what the author meant.
    """

    def parse(text: str) -> ox.QuadParser:
        return ox.parse(
            check_term_depth(text.encode(errors="surrogateescape"), document), syntax, base_iri=document.base
        )

    def is_sound(header: str, statement: str) -> bool:
        return (
            next(_errors(parse(f"{header} {statement}" + ("" if statement.endswith((".", ">")) else "\n."))), None)
            is None
        )

    text = b"".join(document.chunks()).decode(errors="surrogateescape")
    rounds = 0
    while errors := list(_errors(parser := parse(text))):
        rounds += 1
        header = "".join(f"@prefix {name}: <{iri}> ." for name, iri in parser.prefixes.items())
        mended = _mend(
            text, errors, document, partial(is_sound, header), spare_statements=rounds <= _TERM_REPAIR_ROUNDS
        )
        if mended == text or rounds > 3 * _TERM_REPAIR_ROUNDS:
            raise document.error(errors[0].lineno, cause_of(errors[0]))
        text = mended
    document.problems.sort(key=lambda problem: problem.line or 0)
    return text.encode(errors="surrogateescape")


def _mend(
    text: str, errors: list[SyntaxError], document: Document, is_sound: Callable[[str], bool], *, spare_statements: bool
) -> str:
    """One round of repairs. An error can throw the parser off, so each later one must show in its statement alone."""
    line_starts = [0, *(match.end() for match in _LINE_END.finditer(text))]
    statements = list(_statements(text))
    starts = [start for start, _ in statements]
    is_open = [token[0] for token in _TOKEN.finditer(text) if token.lastgroup == "brace"][-1:] == ["{"]

    def position(line: int | None, column: int | None) -> int:
        return line_starts[min(line or 1, len(line_starts)) - 1] + (column or 1) - 1

    pieces: list[str] = []
    done = handled = 0
    for error in errors:
        start, end = position(error.lineno, error.offset), position(error.end_lineno, error.end_offset)
        first, last = statements[max(bisect_right(starts, start) - 1, 0)] if statements else (0, 0)
        if not handled and _after_space(text, start) == len(text) and is_open and text[first:last][-1:] in ".":
            document.note(error.lineno, "the file ends inside a graph")
            return text + "\n}"
        if first < handled or start > last or (handled and is_sound(text[first:last])):
            continue
        handled = last
        if directive := _DIRECTIVE_WITHOUT_STOP.match(text, first, start):
            document.note(
                bisect_right(line_starts, first), "a directive lacks its full stop; it was read as if it had one"
            )
            return "".join([*pieces, text[done : directive.end()], " .", text[directive.end() :]])
        if spare_statements and _TERM_FAULT.search(error.msg) and _ONE_TERM.fullmatch(text, start, end):
            document.note(error.lineno, f"{cause_of(error)} in {text[start:end]}")
            replacement = f"<{_BAD_TERM}//term/>"
        else:
            start, end = first, last
            top, bottom = bisect_right(line_starts, start), bisect_right(line_starts, end - 1)
            extent = f" (the statement on lines {top} to {bottom} is left out)" if bottom > top else ""
            document.note(error.lineno, cause_of(error) + extent)
            replacement = " " + "\n" * (bottom - top)
        pieces += [text[done:start], replacement]
        done = end
    return "".join([*pieces, text[done:]])


def _statements(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each statement, leaving out the names and braces of graphs."""
    start = 0
    for token in _TOKEN.finditer(text):
        if token.lastgroup:
            start = _after_space(text, start)
            if token.lastgroup == "end":
                yield start, token.end()
            elif token[0] == "}" and start < token.start():
                yield start, token.start()
            start = token.end()
    if (start := _after_space(text, start)) < len(text):
        yield start, len(text)


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
