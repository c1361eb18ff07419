"""Query files that describe themselves in their opening comments, as lint rules and competency questions do."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from kg.errors import InputError, NotFoundError
from kg.sparql import parse_query
from kg.sparql.catalog import read_text
from kg.sparql.tree import Query

_SUFFIXES = (".rq", ".sparql")
_FIELD = re.compile(r"(level|scope|message|fix|expect|param):\s*(.*)", re.I)


@dataclass(frozen=True)
class QueryFile:
    """`title` is the first comment, and `fields` are the `# name: value` lines, with the lines that continue them."""

    path: Path
    text: str
    title: str
    fields: Mapping[str, str]

    @classmethod
    def of(cls, path: Path, text: str) -> QueryFile:
        fields, name = {"title": ""}, "title"
        for line in takewhile(lambda line: line.startswith("#"), filter(None, map(str.strip, text.splitlines()))):
            if field := _FIELD.fullmatch(line := line.lstrip("# ")):
                fields[name := field[1].lower()] = field[2]
            else:
                fields[name] = f"{fields[name]} {line}".strip()
        return cls(path, text, fields.pop("title") or path.stem, fields)

    def parsed(self, prefixes: Mapping[str, str]) -> Query:
        try:
            return parse_query(self.text, prefixes=prefixes)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None


def query_files(paths: Iterable[Path]) -> list[QueryFile]:
    """The named files, and the query files in the named folders."""
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise NotFoundError(f"No such file or folder: {path}")
        files += sorted(one for one in path.rglob("[!.]*") if one.suffix in _SUFFIXES) if path.is_dir() else [path]
    return [QueryFile.of(file, read_text(file)) for file in dict.fromkeys(files)]
