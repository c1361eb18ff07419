"""What every reader is given: the bytes of one document, the options, and a place to report to."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from kg.errors import TooLargeError
from kg.settings import Settings
from kg.store.formats.problems import ParseError, Problem
from kg.store.formats.sources import Source


@dataclass
class Document:
    """A source while it is being read."""

    source: Source
    base: str
    skip_bad: bool = False
    settings: Settings = field(default_factory=Settings)
    advance: Callable[[int], None] | None = None
    prefixes: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def chunks(self) -> Iterator[bytes]:
        """The bytes, without a UTF-8 byte-order mark."""
        chunks = self.source.chunks(self.advance)
        first = next(chunks, b"")
        if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise self.error(1, "the file is in UTF-16; save it as UTF-8")
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks

    def text(self) -> str:
        """The whole document as text."""
        data = b"".join(self.chunks())
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            raise self.error(data.count(b"\n", 0, error.start) + 1, "not valid UTF-8; save the file as UTF-8") from None

    def error(self, line: int | None, cause: str) -> ParseError:
        """An error after which nothing more of the document can be trusted."""
        return ParseError(Problem(self.source.name, line, cause))

    def too_deep(self, what: str, limit: int) -> TooLargeError:
        return TooLargeError(f"{self.source.name}: {what} are nested deeper than the limit of {limit} levels.")

    def bad(self, line: int | None, cause: str) -> None:
        """Report a part that is wrong. This stops the reading unless bad parts are to be skipped."""
        if not self.skip_bad:
            raise self.error(line, cause)
        self.note(line, cause)

    def note(self, line: int | None, cause: str) -> None:
        """Report a part that gives no triples."""
        self.problems.append(Problem(self.source.name, line, cause))
