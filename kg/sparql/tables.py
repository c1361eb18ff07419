"""The LALR tables of the grammar, kept beside it as JSON because computing them would slow every start.

`python -m kg.sparql.tables` writes them again.
"""

import json
import zlib
from pathlib import Path
from typing import Any

import lark
from lark.grammar import Rule
from lark.lexer import TerminalDef

GRAMMAR = Path(__file__).with_name("grammar.lark")
TABLES = Path(__file__).with_name("tables.json")
START = ["query", "update", "whole_path"]


def fingerprint() -> str:
    """What the tables depend on: the grammar, and Lark's minor version."""
    return f"{zlib.crc32(GRAMMAR.read_text('utf-8').encode()):08x} {lark.__version__.rpartition('.')[0]}"


def compute() -> dict[str, Any]:
    """The tables in Lark's own serialised form."""
    parser = lark.Lark(GRAMMAR.read_text("utf-8"), parser="lalr", lexer="basic", start=START)
    data, memo = parser.memo_serialize([TerminalDef, Rule])
    return {"fingerprint": fingerprint(), "data": data, "memo": memo}


def load(builder: object) -> lark.Lark:
    """A parser that calls the builder's method of each rule's name as it goes."""
    tables = json.loads(TABLES.read_bytes(), object_hook=_with_number_keys)
    if tables["fingerprint"] != fingerprint():
        tables = compute()
    parser: lark.Lark = lark.Lark._load_from_dict(tables["data"], tables["memo"], transformer=builder)  # type: ignore[no-untyped-call]
    return parser


def _with_number_keys(mapping: dict[str, Any]) -> dict[Any, Any]:
    """Undo JSON's turning of integer keys into strings."""
    if next(iter(mapping), "").isdigit():
        return dict(zip(map(int, mapping), mapping.values(), strict=True))
    return mapping


if __name__ == "__main__":
    TABLES.write_text(json.dumps(compute(), separators=(",", ":")) + "\n", "utf-8")
