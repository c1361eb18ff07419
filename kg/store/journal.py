"""The record: one SQLite file that holds every revision's quads as Parquet."""

from __future__ import annotations

import io
import json
import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from kg.errors import InputError, StoreError
from kg.files import replacing
from kg.limits import untimed

if TYPE_CHECKING:
    import polars as pl

JOURNAL_NAME = "journal.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = 0x4F4E544F  # "ONTO"
_WAIT_SECONDS = 3600  # for another writer's turn to end

_TABLES = (
    """CREATE TABLE revisions (revision INTEGER PRIMARY KEY, time TEXT NOT NULL, author TEXT NOT NULL,
       message TEXT NOT NULL, added INTEGER NOT NULL, removed INTEGER NOT NULL, key TEXT NOT NULL)""",
    """CREATE TABLE chunks (id INTEGER PRIMARY KEY, revision INTEGER NOT NULL REFERENCES revisions,
       change TEXT NOT NULL CHECK (change IN ('added', 'removed')), parquet BLOB NOT NULL)""",
    "CREATE INDEX chunks_by_revision ON chunks (revision, change)",
    "CREATE TABLE prefixes (prefix TEXT, namespace TEXT, source TEXT NOT NULL, UNIQUE (prefix, namespace))",
    "CREATE TABLE state (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
)

type Side = Literal["added", "removed"]


@dataclass(frozen=True, slots=True)
class Revision:
    """One write: when, by whom, why, and how many quads it added and removed."""

    revision: int
    time: str
    author: str
    message: str
    added: int
    removed: int

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class DamagedError(StoreError):
    """A journal that SQLite finds corrupt."""


class Header(NamedTuple):
    """What a reader needs to know of the journal's present state."""

    revision: int
    key: str
    bindings: list[tuple[str, str, str]]
    state: dict[str, Any]
    digest: str


class _Glance(threading.local):
    header: Header | None = None


class Journal:
    """Revisions, remembered prefixes and state, in a file or in memory. Threads and processes may share it."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self._reading = threading.RLock()
        self._turn = threading.Lock()
        self._exclusive = threading.RLock() if path else self._reading  # in memory, readers share the connection
        self._header: tuple[object, Header] | None = None
        self._glanced = _Glance()
        with self._explained("open"):
            self._reader = self._connect()
            self._writer = self._connect() if path else self._reader
            self._reader_file = self._writer_file = self._file()
            if not self._reader.execute("SELECT 1 FROM sqlite_master").fetchone():
                self._create()
            _check_format(self._reader, path)

    def close(self) -> None:
        self._writer.close()
        self._reader.close()

    # Reading

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Everything read inside comes from one moment."""
        with self._reading, self._explained("read"):
            outermost = not self._reader.in_transaction
            if outermost:
                self._follow_reader()
                self._reader.execute("BEGIN")
            try:
                yield
            finally:
                if outermost:
                    self._reader.rollback()

    @contextmanager
    def glance(self) -> Iterator[None]:
        """On this thread, one look at the header serves a whole block, other than within `reading`."""
        outer, self._glanced.header = self._glanced.header, self.header()
        try:
            yield
        finally:
            self._glanced.header = outer

    def header(self) -> Header:
        if self._glanced.header and not self._reader.in_transaction:
            return self._glanced.header
        with self._reading, self._explained("read"):
            self._follow_reader()
            version = self._reader.execute("PRAGMA data_version").fetchone(), self._reader.total_changes
            if self._header is None or self._header[0] != version:
                with self.reading():
                    head = self._rows("SELECT revision, key FROM revisions ORDER BY revision DESC LIMIT 1")
                    revision, key = head[0] if head else (0, "empty")
                    state = {name: json.loads(text) for name, text in self._rows("SELECT name, json FROM state")}
                    bindings = self._rows("SELECT prefix, namespace, source FROM prefixes ORDER BY rowid")
                digest = blake2b(repr((key, bindings, state)).encode(), digest_size=16).hexdigest()
                self._header = version, Header(revision, key, bindings, state, digest)
            return self._header[1]

    def key(self, revision: int) -> str | None:
        """A name for the history up to a revision, which changes if that history is ever rewritten."""
        found = self._rows("SELECT key FROM revisions WHERE revision = ?", revision)
        return found[0][0] if found else "empty" if revision == 0 else None

    def log(self, since: int = 0, until: int | None = None, limit: int | None = None) -> list[Revision]:
        """The revisions after `since` and up to `until`, newest first."""
        rows = self._rows(
            """SELECT revision, time, author, message, added, removed FROM revisions
               WHERE revision > ? AND revision <= coalesce(?, revision) ORDER BY revision DESC LIMIT coalesce(?, -1)""",
            since,
            until,
            limit and min(limit, 2**62),
        )
        return [Revision(*row) for row in rows]

    def quads(self, revision: int, side: Side) -> Iterator[pl.DataFrame]:
        """What a revision added or removed, as quad frames."""
        for (id,) in self._rows("SELECT id FROM chunks WHERE revision = ? AND change = ? ORDER BY id", revision, side):
            yield _from_parquet(self._rows("SELECT parquet FROM chunks WHERE id = ?", id)[0][0])

    # Writing

    @contextmanager
    def writing(self) -> Iterator[None]:
        """The one writer's turn. Whatever is not `recorded` by its end is dropped."""
        with self._turn:
            with untimed(), self._exclusive, self._explained("write"):
                self._follow_writer()
                self._writer.execute("BEGIN IMMEDIATE")
            try:
                yield
            finally:
                with self._exclusive:
                    self._writer.rollback()

    @contextmanager
    def recorded(self) -> Iterator[None]:
        """Ends a turn: what is written inside becomes durable, or is dropped whole."""
        with self._exclusive, self._explained("write"), self._writer:
            if self._file() != self._writer_file:
                raise sqlite3.OperationalError("it was replaced during the write")
            yield

    def append(
        self, revision: Revision, key: str, added: Iterable[pl.DataFrame], removed: Iterable[pl.DataFrame]
    ) -> None:
        row = _storable((*asdict(revision).values(), key))
        self._writer.execute("INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        for side, frames in (("added", added), ("removed", removed)):
            rows = ((revision.revision, side, _to_parquet(frame)) for frame in frames)
            self._writer.executemany("INSERT INTO chunks (revision, change, parquet) VALUES (?, ?, ?)", rows)

    def bind(self, bindings: Iterable[tuple[str, str, str]], forget: Iterable[str] = ()) -> None:
        self._writer.executemany("DELETE FROM prefixes WHERE prefix = ?", [(prefix,) for prefix in forget])
        self._writer.executemany("INSERT OR IGNORE INTO prefixes VALUES (?, ?, ?)", map(_storable, bindings))

    def set_state(self, name: str, value: object) -> None:
        self._writer.execute("DELETE FROM state WHERE name = ?", (name,))
        if value is not None:
            self._writer.execute("INSERT INTO state VALUES (?, ?)", (name, json.dumps(value)))

    def rewrite(self, keep: Callable[[pl.DataFrame], pl.DataFrame]) -> None:
        """Keep only what `keep` leaves of each stored frame, and give every revision a new key."""
        database = self._writer
        for id, revision, side in database.execute("SELECT id, revision, change FROM chunks").fetchall():
            before = _from_parquet(database.execute("SELECT parquet FROM chunks WHERE id = ?", (id,)).fetchone()[0])
            after = keep(before)
            if lost := before.height - after.height:
                database.execute("UPDATE chunks SET parquet = ? WHERE id = ?", (_to_parquet(after), id))
                database.execute(f"UPDATE revisions SET {side} = {side} - ? WHERE revision = ?", (lost, revision))
        database.execute("UPDATE revisions SET key = revision || '-' || lower(hex(randomblob(8)))")

    def scrub(self) -> None:
        """Leave no overwritten page in the file or its write-ahead log."""
        outcome = "the quads are erased but their bytes may remain, so purge again"
        with self._turn, self._exclusive, self._explained("rewrite", outcome):
            self._writer.execute("VACUUM")
            self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def backup(self, target: Path) -> None:
        if self.path and target.resolve().parent == self.path.resolve().parent:
            raise InputError(f"{target} is inside the store; keep a backup somewhere else")
        if target.is_dir():
            raise InputError(f"{target} is a folder; name the file to write")
        with replacing(target) as draft, self._explained("back up"):
            if self.path:
                with closing(self._reopened()) as database:  # of its own, so that no reader waits
                    database.execute("VACUUM INTO CAST(? AS TEXT)", (os.fsencode(draft),))
            else:
                self._rows("VACUUM INTO CAST(? AS TEXT)", os.fsencode(draft))

    def restore(self, source: Path) -> None:
        """Replace everything by the content of a backup, at one stroke."""
        with sound_backup(source) as backup, self._turn, self._exclusive, self._explained("write"):
            self._follow_writer()
            backup.backup(self._writer)
            if not self.path:
                self._header = None

    def _file(self) -> tuple[int, int] | None:
        """Which file the path names now. SQLite would go on writing to one that has been deleted."""
        if self.path is None:
            return None
        try:
            status = self.path.stat()
        except OSError as error:
            raise sqlite3.OperationalError(f"its {JOURNAL_NAME} is gone ({error.strerror})") from error
        return status.st_dev, status.st_ino

    def _reopened(self) -> sqlite3.Connection:
        self._file()
        database = self._connect()
        _check_format(database, self.path)
        return database

    def _follow_reader(self) -> None:
        if not self._reader.in_transaction and (file := self._file()) != self._reader_file:
            old, self._reader = self._reader, self._reopened()
            self._reader_file, self._header = file, None
            old.close()

    def _follow_writer(self) -> None:
        if (file := self._file()) != self._writer_file:
            old, self._writer = self._writer, self._reopened()
            self._writer_file = file
            old.close()

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        with self._reading, self._explained("read"):
            self._follow_reader()
            return self._reader.execute(sql, parameters).fetchall()

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(
            self.path or ":memory:", timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        for pragma in ("synchronous = FULL", "fullfsync = ON", "journal_size_limit = 4000000"):
            database.execute(f"PRAGMA {pragma}")
        return database

    def _create(self) -> None:
        self._writer.execute("PRAGMA journal_mode = WAL")
        with self.writing(), self.recorded():
            if not self._writer.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in _TABLES:
                    self._writer.execute(statement)
                self._writer.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self._writer.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def _explained(self, verb: str, outcome: str = "nothing was changed") -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            place = f"the store in {self.path.parent}" if self.path else "the store"
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                hint = "`kg restore FILE --force` replaces a damaged store by a backup"
                raise DamagedError(f"cannot {verb} {place}: {error}; {hint}") from error
            raise StoreError(f"cannot {verb} {place}: {error}; {outcome}") from error


@contextmanager
def sound_backup(source: Path) -> Iterator[sqlite3.Connection]:
    """A backup, opened after checking all of it."""
    if not source.is_file():
        raise InputError(f"{source}: no such file")
    with closing(sqlite3.connect(f"{source.resolve().as_uri()}?mode=ro", uri=True)) as backup:
        try:
            _check_format(backup, Path(source.name))
            if (verdict := backup.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)
            for (blob,) in backup.execute("SELECT parquet FROM chunks"):
                _from_parquet(blob)
        except (sqlite3.Error, StoreError) as error:
            raise InputError(f"{source.name} is not a sound Ontoloom backup: {error}") from None
        yield backup


def _storable(row: Iterable[object]) -> list[object]:
    """A file name or argument that is not UTF-8 reaches Python with lone surrogates, which SQLite refuses."""
    return [value.encode(errors="replace").decode() if isinstance(value, str) else value for value in row]


def new_key(revision: int) -> str:
    return f"{revision}-{os.urandom(8).hex()}"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _check_format(database: sqlite3.Connection, path: Path | None) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise StoreError(f"{path} is not an Ontoloom journal")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format version {version}, which is newer than this Ontoloom's ({FORMAT_VERSION}); "
            "upgrade Ontoloom to open it"
        )


def _to_parquet(quads: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    quads.write_parquet(buffer, compression="zstd", compression_level=1, statistics=False)
    return buffer.getvalue()


def _from_parquet(blob: bytes) -> pl.DataFrame:
    import polars as pl

    try:
        return pl.read_parquet(blob)
    except pl.exceptions.PolarsError as error:
        raise StoreError(f"the journal holds a damaged revision: {error}") from error
