"""The one reader of DOCS: text files, folders, standard input and JSON Lines, a document at a time.

Messages name the file and the line but never quote the text, which may be confidential.
"""

import bz2
import gzip
import json
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from io import BufferedIOBase
from itertools import chain
from pathlib import Path
from typing import IO, Any

from kg.errors import InputError, KgError, NotFoundError, TooLargeError

MAX_DOCUMENT_BYTES = 20_000_000
_JSON_LINES = {".jsonl", ".ndjson"}
_IN_FOLDERS = _JSON_LINES | {".txt", ".text", ".md", ".rpt", ""}
_OPENERS: dict[str, Callable[[Path], BufferedIOBase]] = {
    ".gz": gzip.GzipFile,
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
}


@dataclass(frozen=True, slots=True)
class Document:
    """A text and its id. `fields` holds the other keys of a JSON Lines record, such as given mentions."""

    id: str
    text: str = field(repr=False)
    fields: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)


type Source = str | os.PathLike[str] | Document | Mapping[str, Any]
type Documents = Source | Iterable[Source]
type OnError = Callable[[KgError], None]


def read_documents(sources: Documents, on_error: OnError | None = None) -> Iterator[Document]:
    """Stream the documents of `sources`.

    A `Path` is a file, a folder or `-`. A `str` is always the text itself, so nothing that a remote caller sends can
    name a file. A mapping has `text` and perhaps `id`. A bad document raises, or goes to `on_error` and is passed over.

    >>> [document.id for document in read_documents(["No rain.", {"id": "b", "text": "Snow."}])]
    ['1', 'b']
    """
    several = [sources] if isinstance(sources, str | os.PathLike | Document | Mapping) else sources
    for number, source in enumerate(several, 1):
        for item in _from_source(source, str(number)):
            if isinstance(item, Document):
                yield item
            elif on_error is None:
                raise item
            else:
                on_error(item)


def _from_source(source: Source, default_id: str) -> Iterable[Document | KgError]:
    if isinstance(source, Document):
        return [source]
    if isinstance(source, os.PathLike):
        return _from_path(Path(source))
    record = {"text": source} if isinstance(source, str) else source
    return [_from_record(record, default_id, f"document {default_id}")]


def _from_path(path: Path) -> Iterator[Document | KgError]:
    if str(path) == "-":
        yield from _from_stream(sys.stdin.buffer, "stdin", json_lines=False)
    elif os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a name that is too long
        yield from _from_folder(path)
    elif os.path.exists(path):  # noqa: PTH110
        yield from _from_file(path, str(path))
    elif " " in str(path) and not path.suffix[1:].isalnum():
        yield NotFoundError("an argument looks like text, not a file name: pipe the text in and give - instead")
    else:
        yield NotFoundError(f"{path}: no such file or folder")


def _from_folder(folder: Path) -> Iterator[Document | KgError]:
    found = False
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not hidden and _suffix(path) in _IN_FOLDERS and path.is_file():
            found = True
            yield from _from_file(path, str(path))
    if not found:
        yield InputError(f"{folder}: no .txt, .md or .jsonl file in this folder")


def _suffix(path: Path) -> str:
    """The suffix that tells the format, looking through that of a compression."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def _from_file(path: Path, name: str) -> Iterator[Document | KgError]:
    opener = _OPENERS.get(path.suffix.lower())
    try:
        with opener(path) if opener else path.open("rb") as stream:
            yield from _from_stream(stream, name, json_lines=_suffix(path) in _JSON_LINES)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        yield InputError(f"{name}: cannot be read: {getattr(error, 'strerror', None) or 'damaged compressed data'}")


def _from_stream(stream: IO[bytes] | BufferedIOBase, name: str, json_lines: bool) -> Iterator[Document | KgError]:
    lines = iter(partial(stream.readline, MAX_DOCUMENT_BYTES + 1), b"")
    first = next(lines, b"")
    opening = first.removeprefix(b"\xef\xbb\xbf").replace(b" ", b"")
    if opening.startswith(b'{"') or json_lines:
        for number, line in enumerate(chain([first], lines), 1):
            if line.strip():
                yield _from_line(line, f"{name}:{number}")
            if len(line) > MAX_DOCUMENT_BYTES:
                yield TooLargeError(f"{name}: nothing after line {number} was read")
                return
    else:
        text = _decode(first + stream.read(MAX_DOCUMENT_BYTES + 1), name)
        yield text if isinstance(text, KgError) else Document(name, text)


def _decode(raw: bytes, where: str) -> str | KgError:
    if len(raw) > MAX_DOCUMENT_BYTES:
        return TooLargeError(f"{where}: a document may hold at most {MAX_DOCUMENT_BYTES // 1_000_000} MB")
    if b"\0" in raw:
        return InputError(f"{where}: binary or UTF-16 data; save it as plain text in UTF-8")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        return InputError(f"{where}: byte {error.start} is not UTF-8; save it as plain text in UTF-8")


def _from_line(line: bytes, where: str) -> Document | KgError:
    text = _decode(line, where)
    if isinstance(text, KgError):
        return text
    try:
        return _from_record(json.loads(text, strict=False), where, where)
    except ValueError, RecursionError:
        return InputError(f"{where}: not valid JSON; JSON Lines has one whole object on each line")


def _from_record(record: object, default_id: str, where: str) -> Document | KgError:
    if not isinstance(record, Mapping) or not isinstance(record.get("text"), str):
        return InputError(f'{where}: expected an object with a string under "text"')
    identifier = default_id if record.get("id") is None else str(record["id"])
    try:
        (identifier + record["text"]).encode()
    except UnicodeEncodeError:
        return InputError(f"{where}: the text holds half of a surrogate pair")
    return Document(identifier, record["text"], {key: record[key] for key in record if key not in ("id", "text")})
