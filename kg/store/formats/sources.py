"""Where bytes come from: files, folders, standard input and text, compressed or not."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from kg.errors import InputError, NotFoundError, TooLargeError
from kg.store.formats.syntaxes import Syntax, plain_name, sniff, syntax_of_name

DEFAULT_BASE = "https://w3id.org/ontoloom/file/"
CHUNK_BYTES = 1 << 20
FREE_EXPANSION_BYTES = 64 << 20
"""Compressed input may always grow to this size; beyond it, `MAX_EXPANSION` applies."""
MAX_EXPANSION = 500

_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError)


@dataclass(frozen=True)
class Source:
    """One document, which can be read any number of times.

    Only a source with a `folder` may refer to local files, so text from a remote caller never can.
    """

    name: str
    content: Path | bytes = field(repr=False)
    folder: Path | None = None

    @classmethod
    def of_data(cls, data: str | bytes, name: str = "<data>") -> Source:
        """A document given as text or bytes."""
        if isinstance(data, str):
            # The text is decoded already, so the mark overrules any encoding that an XML declaration names.
            data = data.removeprefix("\ufeff").encode("utf-8-sig", "surrogatepass")
        return cls(name, data)

    @property
    def size(self) -> int:
        """Bytes as stored, before decompression."""
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size

    @property
    def base(self) -> str:
        """The default base IRI. It holds the file's name but not its folder, so it is the same on any machine."""
        return DEFAULT_BASE + (quote(os.fsencode(plain_name(self.name))) if isinstance(self.content, Path) else "")

    def syntax(self) -> Syntax:
        """The syntax that the document is written in."""
        head = next(self.chunks(), b"")[: 1 << 16]
        wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return sniff(self.name, head.decode("utf-16" if wide else "utf-8-sig", "replace"))

    def digest(self) -> bytes:
        """A hash of the decompressed content."""
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.digest()

    def chunks(self, advance: Callable[[int], None] | None = None) -> Iterator[bytes]:
        """The decompressed bytes. `advance` is told how many stored bytes have been read so far."""
        try:
            with io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb") as stored:
                expanded = 0
                for chunk in _decompressed(stored):
                    expanded += len(chunk)
                    if expanded > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * stored.tell()):
                        raise TooLargeError(
                            f"{self.name} expands to over {MAX_EXPANSION} times its size, the decompression limit. "
                            "If you trust it, decompress it first."
                        )
                    if advance:
                        advance(stored.tell())
                    yield chunk
        except _DAMAGE as error:
            raise InputError(f"Cannot read {self.name}: {getattr(error, 'strerror', None) or error}") from error


type SourceLike = str | os.PathLike[str] | Source | IO[Any]


def _decompressed(stored: IO[bytes]) -> Iterator[bytes]:
    magic = stored.read(10)
    stored.seek(0)
    stream: IO[bytes] | io.BufferedIOBase = stored
    if magic.startswith(b"\x1f\x8b"):
        stream = gzip.GzipFile(fileobj=stored)
    elif magic.startswith(b"BZh") and magic[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
        stream = bz2.BZ2File(stored)
    elif magic.startswith(b"\xfd7zXZ"):
        stream = lzma.LZMAFile(stored)  # noqa: SIM115 - the caller closes the file beneath
    elif magic.startswith(b"\x28\xb5\x2f\xfd"):
        stream = zstd.ZstdFile(stored)
    elif magic.startswith(b"PK\x03\x04"):
        raise OSError("it is a zip archive; unpack it and load the folder")
    chunk = stream.read(CHUNK_BYTES)
    if chunk[257:263] in (b"ustar\0", b"ustar ") and b"\0" in chunk[:257]:
        raise OSError("it is a tar archive; unpack it and load the folder")
    while chunk:
        yield chunk
        chunk = stream.read(CHUNK_BYTES)


def find_sources(given: Iterable[SourceLike]) -> list[Source]:
    """The documents behind paths, folders, `-` for standard input, and open files."""
    found: list[Source] = []
    for item in given:
        if isinstance(item, Source):
            found.append(item)
        elif not isinstance(item, str | os.PathLike):
            if not hasattr(item, "read"):
                raise InputError(
                    f"Cannot load a {type(item).__name__}: give each path or open file as an argument of its own, "
                    "and a document's text as data=."
                )
            found.append(Source.of_data(item.read(), str(getattr(item, "name", "<data>"))))
        elif str(item) == "-":
            found.append(Source("<stdin>", sys.stdin.buffer.read(), Path()))
        else:
            found.extend(_sources_at(Path(item).expanduser()))
    return found


def _sources_at(path: Path) -> list[Source]:
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on an overlong name
        hint = " Download it first." if str(path).startswith(("http:", "https:")) else ""
        raise NotFoundError(f"No such file or folder: {str(path)[:200]}.{hint}")
    if path.is_file():
        return [Source(str(path), path, path.parent)]
    if not path.is_dir():  # a pipe can be read only once
        return [Source(str(path), path.read_bytes(), Path())]
    files = [
        Source(str(file), file, file.parent)
        for file in sorted(path.rglob("*"))
        if syntax_of_name(file.name) and file.is_file()
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    documents = [source for source in files if _holds_rdf(source)]
    if not documents:
        raise InputError(f"The folder {path} holds no RDF, OWL or OBO file.")
    return documents


def _holds_rdf(source: Source) -> bool:
    """Folders also hold catalogues and settings, so `.xml` and `.json` files count only if they look like RDF."""
    if not plain_name(source.name).lower().endswith((".xml", ".json")):
        return True
    head = next(source.chunks(), b"")
    return any(sign in head for sign in (b"rdf-syntax-ns#", b"2002/07/owl#", b'"@context"', b'"@id"'))
