"""JSON and JSON Lines as tables: a JSONPath picks the rows, and others pick each row's values."""

import json
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

from kg.errors import InputError
from kg.mapping.columns import Column, Spelled, from_values
from kg.mapping.tables import Table
from kg.store.terms import RDF, XSD

OBJECT = RDF.JSON
"""The datatype of a value that is a whole JSON object, from which only a blank node can be made."""

type Step = Callable[[list[Any]], list[Any]]
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_STEP = re.compile(
    rf"(?P<deep>\.(?=\.))?(?:\.(?P<name>[^.\[\]()]+)|\.?\[\s*(?:(?P<quoted>{_QUOTED})|(?P<index>-?\d+|\*)|"
    rf"\?\s*\(?\s*@(?P<tested>[\w.]*)\s*(?:(?P<sign>[=!<>]=|[<>])\s*(?P<value>{_QUOTED}|[-+.\w]+))?\s*\)?)\s*\])"
)
_SIGNS = {"==": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Document:
    """Parsed JSON whose numbers keep their spelling. JSON Lines is the array of its lines."""

    def __init__(self, name: str, content: bytes, *, lines: bool, encoding: str | None = None) -> None:
        self.name, self._lines = name, lines
        self._identities: dict[int, Spelled] = {}
        self._seen: Counter[str] = Counter()
        decoder = json.JSONDecoder(parse_float=lambda text: Spelled((text, XSD.double)), parse_constant=lambda _: None)
        before = 0
        try:
            text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
            self.root: Any = [] if lines else decoder.decode(text)
            if lines and not text.strip():
                raise InputError("it is empty")
            for line in re.split("\r\n?|\n", text) if lines else ():
                if line.strip():
                    self.root.append(decoder.decode(line))
                before += 1
        except json.JSONDecodeError as error:
            hint = "; if it is JSON Lines, name it .jsonl" if error.msg == "Extra data" and not lines else ""
            hint = "; if it is one JSON document, name it .json" if lines and not before else hint
            raise InputError(f"{name}, line {before + error.lineno}: not JSON ({error.msg}){hint}") from None
        except UnicodeError:
            raise InputError(f"{name} is not {encoding or 'UTF-8'} text; give its encoding, such as cp1252") from None
        except (ValueError, LookupError, RecursionError) as error:
            raise InputError(f"{name} cannot be read as JSON: {error}") from None

    def table(self, iterator: str | None, *, typed: bool = True) -> Table:
        """The rows that a JSONPath picks; an array stands for its members."""
        iterator = iterator or "$"
        each_line = self._lines and not re.match(r"\$\.?(\[\*\]|\[\?|\*)", iterator)
        rows = _members(_follow(iterator, self.root if each_line else [self.root]))
        if (
            not rows
            and self.root
            and not _follow(re.sub(r"(\.?\[[*?].*|\.\*)$", "", iterator), [self.root])
            and not each_line
        ):
            raise InputError(f"{self.name} has nothing at {iterator}")
        names = cache(lambda: list(dict.fromkeys(_references(rows, ""))))
        return Table(self.name, len(rows), names, partial(self._column, rows, typed), open_ended=True)

    def _column(self, rows: list[Any], typed: bool, reference: str) -> Column:
        if re.fullmatch(r"[^$@.\[\]*]+", reference) or (rows and isinstance(rows[0], dict) and reference in rows[0]):
            values = [row.get(reference) if isinstance(row, dict) else None for row in rows]
        else:
            steps = _steps(reference)
            values = [found[0] if len(found := _apply(steps, [row])) == 1 else found or None for row in rows]
        if {dict, list} & set(map(type, values)):
            values = [self._plain(value) for value in values]
        try:
            column = from_values(values)
        except UnicodeError:
            raise InputError(f"{self.name}: a value of {reference} holds half of a surrogate pair") from None
        return column if typed or OBJECT in column.datatypes() else replace(column, datatype=XSD.string)

    def _plain(self, value: Any) -> Any:
        """A value with each object replaced by its content and a count, which tells it from every other object."""
        if isinstance(value, list):
            return [self._plain(member) for member in _members(value)]
        if not isinstance(value, dict):
            return value
        if id(value) not in self._identities:
            content = json.dumps(value, sort_keys=True)
            self._seen[content] += 1
            self._identities[id(value)] = Spelled((f"{content} {self._seen[content]}", OBJECT))
        return self._identities[id(value)]


def joined(path: str, key: str) -> str:
    """A JSONPath, one member deeper."""
    if re.fullmatch(r"\w[\w-]*", key):
        return f"{path}.{key}" if path else key
    return f"{path or '$'}[{json.dumps(key, ensure_ascii=False)}]"


def _references(values: list[Any], path: str, depth: int = 0) -> Iterator[str]:
    """The paths to every value of these rows that is not inside an array's object."""
    if depth > 50:
        raise InputError("the JSON is nested more than 50 deep")
    objects = [value for value in values if isinstance(value, dict)]
    if any(isinstance(value, list) for value in values):
        yield f"{path}[*]" if all(isinstance(value, list | None) for value in values) else path
        return
    if any(not isinstance(value, dict | None) for value in values):
        yield path or "$"
        if path:
            return
    members: dict[str, list[Any]] = {}
    for one in objects:
        for key, value in one.items():
            members.setdefault(key, []).append(value)
    for key, inner in members.items():
        yield from _references(inner, joined(path, key), depth + 1)


def _members(values: list[Any]) -> list[Any]:
    while any(isinstance(value, list) for value in values):
        values = [member for value in values for member in (value if isinstance(value, list) else [value])]
    return values


def _follow(path: str, nodes: list[Any]) -> list[Any]:
    return _apply(_steps(path), nodes)


def _apply(steps: list[Step], nodes: list[Any]) -> list[Any]:
    for step in steps:
        nodes = step(nodes)
    return nodes


def _steps(path: str) -> list[Step]:
    rest = path[1:] if re.match(r"[$@]($|[.\[])", path) else path if path.startswith("[") else f".{path}"
    steps: list[Step] = []
    while rest:
        if not (step := _STEP.match(rest)):
            raise InputError(
                f"the JSONPath {path!r} is not supported from {rest!r} on: slices, unions, functions and filters with "
                "more than one comparison are not"
            )
        steps += [_descendants, _step(step)] if step["deep"] else [_step(step)]
        rest = rest[step.end() :]
    return steps


def _step(step: re.Match[str]) -> Step:
    if "*" in (step["name"], step["index"]):
        return _children
    if step["index"]:
        at = int(step["index"])
        return lambda nodes: [node[at] for node in nodes if isinstance(node, list) and -len(node) <= at < len(node)]
    if step["tested"] is not None:
        passes = partial(_passes, _steps(f"@{step['tested']}"), step["sign"], _value(step["value"] or "null"))
        return lambda nodes: list(filter(passes, _children(nodes)))
    key = step["name"] or _value(step["quoted"])
    return lambda nodes: [node[key] for node in nodes if isinstance(node, dict) and key in node]


def _value(text: str) -> Any:
    try:
        return re.sub(r"\\(.)", r"\1", text[1:-1]) if text.startswith("'") else json.loads(text)
    except ValueError:
        raise InputError(f"{text} is not a value that a JSONPath can hold") from None


def _passes(path: list[Step], sign: str | None, wanted: Any, node: Any) -> bool:
    found = [float(value[0]) if isinstance(value, Spelled) else value for value in _apply(path, [node])]
    if sign is None or sign == "!=":
        return bool(found) if sign is None else not _passes(path, "==", wanted, node)
    alike = [value for value in found if type(value) is type(wanted) or {type(value), type(wanted)} == {int, float}]
    return any(_SIGNS[sign](value, wanted) for value in alike if sign == "==" or value is not None)


def _children(nodes: list[Any]) -> list[Any]:
    containers = (node for node in nodes if isinstance(node, dict | list))
    return [child for node in containers for child in (node.values() if isinstance(node, dict) else node)]


def _descendants(nodes: list[Any]) -> list[Any]:
    found = list(nodes)
    while nodes := _children(nodes):
        found += nodes
    return found
