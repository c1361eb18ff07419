"""What was given to be mapped, and which part of it each logical source of a mapping means."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

import polars as pl

from kg.errors import InputError, NotAllowedError, NotFoundError
from kg.mapping import sheets
from kg.mapping.documents import Document
from kg.mapping.model import Format, LogicalSource
from kg.mapping.tables import Spelling, Table
from kg.store.formats import Source
from kg.store.formats.syntaxes import syntax_of_name

if TYPE_CHECKING:
    from kg.mapping.databases import Database

_URL = re.compile(r"(jdbc:)?[A-Za-z][\w+.-]+://")
_SUFFIXES: dict[str, Format] = {".json": "json", ".geojson": "json", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_SUFFIXES |= {".parquet": "parquet", ".pq": "parquet", ".sqlite": "sql", ".sqlite3": "sql", ".db": "sql"}
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(eq=False)
class Given:
    """One file, upload, data frame or database address."""

    name: str
    content: Path | bytes | pl.DataFrame | Database
    encoding: str | None = None

    @property
    def stem(self) -> str:
        return _stem(self.name)

    @cached_property
    def head(self) -> bytes:
        """The first bytes, decompressed."""
        stored = isinstance(self.content, Path | bytes) and Source(self.name, self.content)
        return next(stored.chunks(), b"")[:4096] if stored else b""

    @property
    def is_workbook(self) -> bool:
        if isinstance(self.content, Path):
            with self.content.open("rb") as file:
                return file.read(4) in _WORKBOOK
        return isinstance(self.content, bytes) and self.content.startswith(_WORKBOOK)

    @cached_property
    def format(self) -> Format:
        if not isinstance(self.content, Path | bytes):
            return "parquet" if isinstance(self.content, pl.DataFrame) else "sql"
        if self.is_workbook:
            return "sheet"
        if self.head.startswith((b"SQLite format 3", b"PAR1")):
            return "sql" if self.head.startswith(b"SQLite") else "parquet"
        if sheets.is_sheet(self.name):
            return "sheet"
        if named := _named_format(self.name):
            return named
        if syntax_of_name(self.name) or self.head.lstrip().startswith(b"<"):
            raise InputError(f"{self.name} is not a table: XML is not supported, and RDF is read by `kg load`")
        start = self.head.removeprefix(b"\xef\xbb\xbf").lstrip()
        return "jsonl" if re.match(rb"\{.*\}\s*\n\s*\{", start) else "json" if start[:1] in (b"{", b"[") else "sheet"

    @cached_property
    def document(self) -> Document:
        return Document(self.name, self.unpacked(), lines=self.format == "jsonl", encoding=self.encoding)

    @cached_property
    def database(self) -> Database:
        from kg.mapping.databases import Database

        assert not isinstance(self.content, pl.DataFrame)
        return self.content if isinstance(self.content, Database) else Database.sqlite(self.name, self.content)

    def unpacked(self) -> bytes:
        assert isinstance(self.content, Path | bytes)
        return sheets.read_bytes(self.content, self.name)

    def sheet_names(self) -> list[str]:
        return sheets.sheet_names(self.unpacked()) if self.is_workbook else []

    def identity(self, *, by_content: bool) -> str:
        """What tells this source from others. One that has no address has only its name, or its content."""
        if isinstance(self.content, Path):
            return str(self.content.resolve())
        if isinstance(self.content, pl.DataFrame):
            return f"{self.name} {self.content.select(pl.exclude(pl.Object)).hash_rows().sum() if by_content else ''}"
        if isinstance(self.content, bytes):
            return f"{self.name} {blake2b(self.content).hexdigest() if by_content else ''}"
        return self.content.address


class Sources:
    """The sources of one run. A mapping may name further files only where `folders` says where to look."""

    def __init__(self, sources: Iterable[object], spelling: Spelling, folders: Iterable[Path] | None = None) -> None:
        self.spelling = spelling
        self.given: list[Given] = []
        #: What was left out of the sources, in order and once each.
        self.notes: dict[str, None] = {}
        self._local = folders is not None
        self._folders = list(folders or ())
        self._tables: dict[LogicalSource, Table] = {}
        self._chosen: dict[LogicalSource, Given] = {}
        self._named: list[Given] = []
        for source in sources:
            self._add(source)

    def close(self) -> None:
        for one in self.given:
            if "database" in vars(one) or not isinstance(one.content, Path | bytes | pl.DataFrame):
                one.database.close()

    def assign(self, wanted: Iterable[LogicalSource]) -> None:
        """Decide what each logical source reads. A lone source stands in for a lone file of any name."""
        wanted = list(dict.fromkeys(wanted))
        names = {source.file or source.table or source.query for source in wanted}
        lone = self._named[0] if len(names) == len(self.given) == len(self._named) == 1 else None
        for source in wanted:
            self._chosen[source] = self._chosen.get(source) or self._find(source, lone)
        if unused := [one.name for one in self._named if one not in self._chosen.values()]:
            reads = ", ".join(sorted({source.file or source.table or "a query" for source in wanted}))
            raise InputError(f"the mapping does not read {', '.join(unused)}; it reads {reads}")

    @property
    def used(self) -> list[Given]:
        return list(dict.fromkeys(self._chosen.values()))

    def table(self, source: LogicalSource, given: Given | None = None) -> Table:
        """The rows of a logical source, read once."""
        if source not in self._tables:
            spelling = replace(self.spelling, nulls=(*self.spelling.nulls, *source.nulls))
            given = self._chosen.setdefault(source, given) if given else self._chosen[source]
            self._tables[source] = replace(self._read(given, source), spelling=spelling)
        return self._tables[source]

    def _add(self, source: object, name: str | None = None) -> None:
        if isinstance(source, Mapping):
            for key, value in source.items():
                self._add(value, str(key))
            return
        if isinstance(source, str | os.PathLike) and not _URL.match(str(source)) and os.path.isdir(source):  # noqa: PTH112
            self._folders.insert(0, Path(source))
            files = [file for file in sorted(Path(source).iterdir()) if file.is_file() and file.name[0] not in ".~"]
            tables = [file for file in files if sheets.is_sheet(file) or _named_format(file.name)]
            self.given += [
                Given(file.name, file, self.spelling.encoding) for file in tables if file.suffix.lower() != ".txt"
            ]
            return
        given = _given(source)
        given.name, given.encoding = name or given.name, self.spelling.encoding
        if any(other.name == given.name for other in self.given):
            raise InputError(f"two sources are called {given.name}; map them one at a time, or give them other names")
        if isinstance(given.content, Path):
            self._folders.insert(0, given.content.parent)
        self.given.append(given)
        self._named.append(given)

    def _find(self, source: LogicalSource, lone: Given | None) -> Given:
        if source.file is None:
            return self._find_table(source, lone)
        name = PurePosixPath(source.file.replace("\\", "/")).name
        # Files of one name in several folders are told apart by their paths.
        taken = {given for other, given in self._chosen.items() if other.file and other.file != source.file}
        folders = self._folders if self._local else []
        located = next((path for folder in folders if os.path.isfile(path := folder / source.file)), None)  # noqa: PTH113
        free = [one for one in self.given if one not in taken and (one in self._named or name == source.file)]
        exact = [
            one for one in self.given if located and isinstance(one.content, Path) and one.content.samefile(located)
        ]
        named = [one for one in free if name == one.name] or [
            o for o in free if o in self._named and o.stem == _stem(name)
        ]
        if found := ([lone] if lone else [one for one in exact if one in self._named] or named or exact):
            return found[0]
        if _URL.match(source.file):
            raise NotAllowedError("a mapping cannot name a URL as its source; download the file, or give the database")
        if not self._local:
            sent = ", ".join(one.name for one in self.given) or "nothing"
            raise NotFoundError(f"the mapping reads {source.file}, which is not among what was given: {sent}")
        if located is None:
            raise NotFoundError(f"the mapping reads {source.file}, which is neither given nor beside the mapping")
        self.given.append(Given(name, located, self.spelling.encoding))
        return self.given[-1]

    def _find_table(self, source: LogicalSource, lone: Given | None) -> Given:
        databases = [one for one in self.given if one.format == "sql"]
        if len(databases) > 1:
            raise InputError(f"a mapping reads one database, but there are {', '.join(one.name for one in databases)}")
        if databases:
            return databases[0]
        if source.table is None:
            raise InputError("the mapping has an SQL query, which needs a database as the source: a URL or SQLite file")
        name = source.table.strip('"`[]').casefold()
        for one in self.given:
            if name in (one.stem.casefold(), *map(str.casefold, one.sheet_names())):
                return one
        if lone is None:
            raise NotFoundError(
                f"the mapping reads the table {source.table}; give its database, or a file of that name"
            )
        return lone

    def _read(self, given: Given, source: LogicalSource) -> Table:
        if isinstance(given.content, pl.DataFrame):
            return Table.of_frame(given.name, given.content)
        if given.format == "sql":
            if source.query:
                return given.database.query(source.query)
            return given.database.table(source.table or source.iterator or _stem(source.file or ""))
        if given.format in ("json", "jsonl"):
            return given.document.table(source.iterator if source.format != "sheet" else None, typed=source.typed_json)
        if given.format == "parquet":
            try:
                return Table.of_frame(given.name, pl.read_parquet(io.BytesIO(given.unpacked())))
            except (pl.exceptions.PolarsError, OSError) as error:
                raise InputError(f"{given.name} is not readable Parquet: {str(error).splitlines()[0]}") from None
        table = (source.table or "").strip('"`[]').casefold()
        named = next((name for name in given.sheet_names() if name.casefold() == table), None) if table else None
        sheet = named or (source.iterator if given.is_workbook and source.format != "json" else None)
        assert isinstance(given.content, Path | bytes)
        cells = sheets.read_sheet(
            given.content,
            name=f"{given.name} ({sheet})" if sheet else given.name,
            sheet=sheet,
            encoding=self.spelling.encoding or "utf-8-sig",
            separator=self.spelling.separator,
        )
        cells, notes = sheets.without_margins(cells, self.spelling.decimal)
        self.notes |= dict.fromkeys(notes)
        return Table.of_sheet(cells)


def _stem(name: str) -> str:
    return PurePosixPath(name.removesuffix(".gz")).stem


def _named_format(name: str) -> Format | None:
    return _SUFFIXES.get(PurePosixPath(name.lower().removesuffix(".gz")).suffix)


def _given(source: Any) -> Given:
    if isinstance(source, str) and _URL.match(source):
        from kg.mapping.databases import Database

        database = Database.at(source)
        return Given(database.name, database)
    if isinstance(source, bytes):
        return Given("table", source)
    if isinstance(source, str | os.PathLike):
        if source == "-":
            return Given("table", sys.stdin.buffer.read())
        path = Path(source).expanduser()
        if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on an overlong name
            shown = "the source, and a database URL starts like postgresql://" if re.search("[@=]", str(path)) else path
            raise NotFoundError(f"there is no file for {shown}" if shown != path else f"there is no file {path}")
        return Given(path.name, path if path.is_file() else path.read_bytes())
    if hasattr(source, "read"):
        content = source.read()
        name = Path(str(getattr(source, "name", "table"))).name
        return Given(name, content.encode() if isinstance(content, str) else content)
    return Given("table", _frame(source))


def _frame(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    if hasattr(source, "iloc"):
        return _from_pandas(source if source.index.names == [None] else source.reset_index())
    if hasattr(source, "__arrow_c_stream__"):
        return pl.DataFrame(source)
    if isinstance(source, list) and all(isinstance(row, dict) for row in source):
        return pl.DataFrame(source, infer_schema_length=None, strict=False)
    raise InputError(f"a {type(source).__name__} cannot be mapped; give a path, a database URL or a data frame")


def _from_pandas(frame: Any) -> pl.DataFrame:
    columns = []
    for name, values in frame.items():
        if values.dtype == object:
            cells = values.where(values.notna(), None)
            column = pl.Series([one.tolist() if hasattr(one, "tolist") else one for one in cells], dtype=pl.Object)
        else:
            column = pl.Series(values)
        if (
            column.dtype.is_float()
            and column.has_nulls()
            and (column.cast(pl.Int64, strict=False) == column).sum() == column.count()
        ):
            column = column.cast(pl.Int64)  # pandas turns whole numbers into floats to make room for a gap
        columns.append(column.alias(str(name)))
    return pl.DataFrame(columns)
