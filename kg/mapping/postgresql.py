"""PostgreSQL's values that Python's types cannot hold: intervals of months, and dates such as `infinity`."""

import re
from typing import Any

import psycopg
from psycopg import abc
from psycopg.adapt import Loader
from psycopg.pq import Format

from kg.mapping.columns import Spelled
from kg.store.terms import XSD


def read_exactly(connection: Any) -> None:
    """Make a connection give such values as the database writes them."""
    connection.adapters.register_loader("interval", _Interval)
    for name in ("date", "timestamp", "timestamptz"):
        usual = connection.adapters.get_loader(connection.adapters.types[name].oid, Format.TEXT)
        assert usual
        connection.adapters.register_loader(name, _or_text(usual))


def _or_text(usual: type[abc.Loader]) -> type[Loader]:
    class OrText(Loader):
        def __init__(self, oid: int, context: abc.AdaptContext | None = None) -> None:
            super().__init__(oid, context)
            self._usual = usual(oid, context)

        def load(self, data: abc.Buffer) -> object:
            try:
                return self._usual.load(data)
            except psycopg.DataError:
                return bytes(data).decode()

    return OrText


class _Interval(Loader):
    """Needs `intervalstyle` to be `iso_8601`. One whose parts differ in sign is no `xsd:duration`, and stays text."""

    def load(self, data: abc.Buffer) -> object:
        text = bytes(data).decode()
        signs = set(re.findall(r"(-?)[0-9.]+", text))
        if len(signs) != 1:
            return text
        return Spelled((signs.pop() + text.replace("-", ""), XSD.duration))
