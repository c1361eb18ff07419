"""Parsing a large document on another core. pyoxigraph hands over each quad under the interpreter's lock, so a
thread would gain nothing."""

import pickle
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pyoxigraph as ox

from kg.errors import KgError
from kg.store.formats.document import Document

WORTH_A_PROCESS = 4 << 20
"""Bytes, after decompression."""


@dataclass(frozen=True)
class Piece[T]:
    """Part of a document, or with `is_last` its end. `origin` is whatever the caller wants back with the result."""

    data: bytes
    origin: T
    is_last: bool = True


@dataclass(frozen=True)
class Parsed:
    lines: bytes
    prefixes: dict[str, str]


def is_large(document: Document) -> bool:
    size = 0
    return any((size := size + len(chunk)) > WORTH_A_PROCESS for chunk in document.source.chunks())


def parse_aside[T](
    pieces: Iterable[Piece[T]], syntax: ox.RdfFormat, document: Document, *, lenient: bool = False
) -> Iterator[tuple[Piece[T], Parsed | Exception]]:
    """Each piece with its N-Quads or the parser's error. One piece is parsed while the next is made."""
    command = [sys.executable, "-P", str(Path(__file__).with_name("parser_process.py"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, pipesize=1 << 20) as process:
        requests, replies = process.stdin, process.stdout
        assert requests and replies

        def send(request: object) -> None:
            pickle.dump(request, requests)
            requests.flush()

        def receive(piece: Piece[T]) -> tuple[Piece[T], Parsed | Exception]:
            reply = pickle.load(replies)
            return piece, reply if isinstance(reply, Exception) else Parsed(*reply)

        sent: list[Piece[T]] = []
        try:
            send((syntax.media_type, document.base, lenient))
            try:
                for piece in pieces:
                    done, sent = [receive(earlier) for earlier in sent], [piece]
                    send((piece.data, piece.is_last))
                    yield from done
            except KgError:
                yield from map(receive, sent)  # what stands before a fault may still be wanted
                raise
            yield from map(receive, sent)
        except EOFError, BrokenPipeError, pickle.UnpicklingError:
            raise KgError(f"The parser of {document.source.name} was ended, perhaps for lack of memory.") from None
        finally:
            process.kill()
            with suppress(BrokenPipeError):
                requests.close()
