"""Databases, read in one read-only transaction. No message or name made here holds a password."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sql

from kg.errors import InputError, NotFoundError
from kg.mapping.columns import Column, from_values, stacked
from kg.mapping.sheets.layout import column_names
from kg.mapping.tables import ForeignKey, Table
from kg.store.terms import XSD

_BATCH = 50_000
_IDENTIFIER = r'(?:"(?:[^"]|"")+"|`[^`]+`|\[[^\]]+\]|\w+)'
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_SCHEMA_PRAGMAS = ("table_info", "table_xinfo", "foreign_key_list", "index_list", "index_info", "read_uncommitted")
_PARTITIONS = "SELECT relname FROM pg_class WHERE relispartition AND pg_table_is_visible(oid)"
# SQLite keeps these as numbers and text, whatever the table declares.
_DECLARED = {"BOOL": XSD.boolean, "DATETIME": XSD.dateTime, "TIMESTAMP": XSD.dateTime, "DATE": XSD.date}
_DECLARED |= {"DECIMAL": XSD.decimal, "NUMERIC": XSD.decimal}


@dataclass(frozen=True)
class Keys:
    """What a database declares of a table."""

    primary: tuple[str, ...]
    foreign: tuple[ForeignKey, ...]


class Database:
    """An open connection. `name` is fit for the log, and `address` tells this database from others."""

    def __init__(self, engine: sql.Engine, name: str, address: str, secrets: tuple[str, ...] = ()) -> None:
        self.name, self.address, self._secrets, self._engine = name, address, secrets, engine
        with self._explained("cannot be opened"):
            self._connection = engine.connect().execution_options(no_parameters=True)
            if engine.name == "postgresql":
                self._connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            if engine.driver == "psycopg":
                from kg.mapping.postgresql import read_exactly

                self._connection.exec_driver_sql("SET LOCAL intervalstyle = iso_8601")
                read_exactly(self._connection.connection.driver_connection)
            elif engine.name in ("mysql", "mariadb"):
                self._connection.exec_driver_sql("START TRANSACTION READ ONLY")

    @classmethod
    def at(cls, address: str) -> Database:
        """The database at a URL, as SQLAlchemy or JDBC writes it."""
        try:
            url = sql.make_url(re.sub(r"^postgres(?=[:+])", "postgresql", address.removeprefix("jdbc:")))
            if url.password and "@" in f"{url.host}{url.database}":
                raise ValueError
        except sql.exc.ArgumentError, ValueError:
            raise InputError(
                "a database URL looks like postgresql://user:password@host:5432/name; write an @ in a password as %40"
            ) from None
        if url.get_backend_name() == "sqlite":
            return cls.sqlite(Path(url.database or "").name, Path(url.database or ""))
        secrets = (url.password, *(value for values in url.normalized_query.values() for value in values))
        waiting = (
            {} if url.get_backend_name() != "postgresql" or "connect_timeout" in url.query else {"connect_timeout": 15}
        )
        try:
            engine = sql.create_engine(url, poolclass=sql.NullPool, connect_args=waiting)
        except ImportError as error:
            raise InputError(f"reading {url.drivername} needs a driver: pip install {error.name}") from None
        except sql.exc.ArgumentError, TypeError, ValueError:
            hint = "download the file first" if url.drivername in ("http", "https") else "check its scheme and options"
            raise InputError(f"this {url.drivername}:// address is not that of a known database; {hint}") from None
        name = re.sub(r"[;&].*", "", url.database or "") or url.get_backend_name()
        return cls(engine, name, f"{url.host}:{url.port}/{name}", tuple(filter(None, secrets)))

    @classmethod
    def sqlite(cls, name: str, content: Path | bytes) -> Database:
        """A SQLite file, or the bytes of one. Its queries can read that file and no other."""
        if isinstance(content, Path) and not content.is_file():
            raise NotFoundError(f"there is no file {content}")

        def connect() -> sqlite3.Connection:
            if isinstance(content, Path):
                connection = sqlite3.connect(f"{content.resolve().as_uri()}?mode=ro", uri=True)
            else:
                connection = sqlite3.connect(":memory:")
                connection.deserialize(content[:18] + b"\1\1" + content[20:])  # memory has no write-ahead log
            connection.execute("BEGIN")
            connection.set_authorizer(_authorize)
            return connection

        engine = sql.create_engine("sqlite://", creator=connect, poolclass=sql.NullPool)
        return cls(engine, name, str(content.resolve()) if isinstance(content, Path) else name)

    def close(self) -> None:
        with suppress(sql.exc.SQLAlchemyError):
            self._connection.close()
        self._engine.dispose()

    def tables(self) -> dict[str, Keys]:
        """The tables of the default schema, with their keys. A partition's rows are those of its parent."""
        with self._explained("cannot list its tables"):
            schema = sql.inspect(self._connection)
            is_postgresql = self._engine.name == "postgresql"
            parts = set(self._connection.exec_driver_sql(_PARTITIONS).scalars()) if is_postgresql else set()
            return {
                name: Keys(
                    tuple(schema.get_pk_constraint(name)["constrained_columns"]),
                    tuple(
                        ForeignKey(
                            tuple(key["constrained_columns"]), key["referred_table"], tuple(key["referred_columns"])
                        )
                        for key in schema.get_foreign_keys(name)
                        if key["referred_schema"] in (None, schema.default_schema_name)
                    ),
                )
                for name in schema.get_table_names()
                if name not in parts
            }

    def quoted(self, table: str) -> str:
        """A table's name as SQL writes it."""
        return self._engine.dialect.identifier_preparer.quote(table).replace("%%", "%")

    def table(self, name: str) -> Table:
        """A table or view, named as SQL would name it."""
        name = name if re.fullmatch(rf"{_IDENTIFIER}(\.{_IDENTIFIER})*", name) else self.quoted(name)
        table = self.query(f"SELECT * FROM {name}", f"the table {name}")
        if self._engine.name != "sqlite":
            return table
        columns = {column: table.column(column) for column in table.names()}
        with self._explained(f"cannot describe {name}"):
            described = self._connection.exec_driver_sql(f"PRAGMA table_xinfo({name.removeprefix('main.')})").all()
        for _, column, declared, *_ in described:
            if datatype := next((one for start, one in _DECLARED.items() if declared.upper().startswith(start)), None):
                with suppress(InputError):  # values that belie the declaration keep their own types
                    columns[column] = _as_declared(table, column, datatype)
        return Table.of_columns(table.name, table.height, columns)

    def query(self, text: str, title: str = "the query") -> Table:
        """The rows of a query."""
        with self._explained(f"cannot read {title}"):
            # A server-side cursor bounds memory, and takes a single query: no COMMIT can end the read-only transaction.
            result = self._connection.exec_driver_sql(text.strip().rstrip(";"), None, {"stream_results": True})
            names = list(result.keys())
            batches: list[list[Column]] = [[from_values([])] * len(names)]
            height = 0
            for rows in result.partitions(_BATCH):
                batches[height // _BATCH :] = [[from_values(values) for values in zip(*rows, strict=True)]]
                height += len(rows)
        stacks = (stacked(parts, _BATCH) for parts in zip(*batches, strict=True))
        columns = dict(zip(column_names(names), stacks, strict=True))

        def read(name: str) -> Column:
            if names.count(name) > 1:
                raise InputError(f"{title} has {names.count(name)} columns called {name!r}; tell them apart with AS")
            return columns[name]

        return Table(title, height, lambda: list(columns), read)

    @contextmanager
    def _explained(self, problem: str) -> Iterator[None]:
        try:
            yield
        except (sql.exc.SQLAlchemyError, sqlite3.Error, TypeError) as error:
            cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
            for secret in self._secrets:
                cause = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", cause)
            raise InputError(f"the database {self.name} {problem}: {cause}") from None


def _as_declared(table: Table, name: str, datatype: str) -> Column:
    if datatype != XSD.decimal and table.column(name).datatypes() - {XSD.string} and datatype != XSD.boolean:
        return table.column(name)  # a number could count from any day
    column = table.column(name, datatype)
    if datatype == XSD.date and (table.column(name).text.str.len_bytes() > 10).any():
        return table.column(name, XSD.dateTime)
    return Column(column.text.replace({"1": "true", "0": "false"}), datatype) if datatype == XSD.boolean else column


def _authorize(action: int, first: str | None, *_: object) -> int:
    describing = action == sqlite3.SQLITE_PRAGMA and first in _SCHEMA_PRAGMAS
    allowed = describing or action in (*_READING, sqlite3.SQLITE_TRANSACTION)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
