"""The program of the process that `sidecar` starts. It imports nothing of Ontoloom, so it is ready at once.

Each request is a piece of a document, and whether it is the last. Each gets one reply: the N-Quads lines that are
complete so far, and after a last piece the document's prefixes; or else the parser's error.
"""

import io
import pickle
import signal
import sys
from contextlib import suppress

import pyoxigraph as ox


def _reply(reply: tuple[bytes, dict[str, str]] | Exception) -> None:
    pickle.dump(reply, sys.stdout.buffer)
    sys.stdout.buffer.flush()


class _Pieces(io.RawIOBase):
    """One document as a file. Running out of a piece is the moment to reply to it."""

    def __init__(self) -> None:
        self.lines = io.BytesIO()
        self._receive()

    def _receive(self) -> None:
        piece, self._is_last = pickle.load(sys.stdin.buffer)
        self._piece = io.BytesIO(piece)

    def read(self, size: int = -1, /) -> bytes:
        while not (data := self._piece.read(size)) and not self._is_last:
            written = self.lines.getvalue()
            end = written.rfind(b"\n") + 1
            self.lines.seek(0)
            self.lines.truncate(self.lines.write(written[end:]))
            _reply((written[:end], {}))
            self._receive()
        return data


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    media_type, base, lenient = pickle.load(sys.stdin.buffer)
    while True:
        pieces = _Pieces()
        try:
            parser = ox.parse(pieces, ox.RdfFormat.from_media_type(media_type), base_iri=base, lenient=lenient)  # type: ignore[arg-type]
            ox.serialize(parser, pieces.lines, ox.RdfFormat.N_QUADS)
        except (SyntaxError, MemoryError) as error:
            _reply(error)
        else:
            _reply((pieces.lines.getvalue(), parser.prefixes))


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # the reader has gone
        main()
