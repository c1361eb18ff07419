"""SPARQL text to a parse tree, with faults explained in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from operator import attrgetter
from typing import Any, cast

from lark import UnexpectedToken
from lark.parsers.lalr_parser_state import ParseConf, ParserState

from kg.errors import KgError, TooLargeError
from kg.sparql import checks, tables
from kg.sparql.builder import Builder
from kg.sparql.lexer import AGGREGATES, FUNCTIONS, Lexer, SparqlSyntaxError
from kg.sparql.tree import Modify, Query, Update
from kg.store.paths import Path

_DESCRIPTIONS = {
    "VAR": "a variable",
    "IRI": "an IRI",
    "STRING": "a literal",
    "INTEGER": "a number",
    "FUNCTION": "a function",
    "$END": "the end of the text",
}
_CLOSERS = {"{": "}", "(": ")", "[": "]", "<<": ">>", "<<(": ")>>", "{|": "|}"}
_QUERY_WORDS = ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE")
_UPDATE_WORDS = ("INSERT", "DELETE", "WITH", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "COPY", "MOVE")


@dataclass(slots=True)
class _Token:
    type: str
    value: str


def parse_query(text: str, *, base: str | None = None, prefixes: Mapping[str, str] | None = None) -> Query:
    """Parse a query. `prefixes` may be used in it without being declared.

    >>> parse_query("SELECT * { ?s a ex:Cat }", prefixes={"ex": "http://example.org/"}).variables
    ('?s',)
    """
    return cast(Query, _parse("query", text, base, prefixes))


def parse_update(text: str, *, base: str | None = None, prefixes: Mapping[str, str] | None = None) -> Update:
    """Parse an update request."""
    return cast(Update, _parse("update", text, base, prefixes))


def parse_path(text: str, *, base: str | None = None, prefixes: Mapping[str, str] | None = None) -> Path:
    """Parse a property path such as `ex:wrote/^ex:wrote`."""
    return cast(Path, _parse("whole_path", text, base, prefixes))


@cache
def _grammar() -> tuple[dict[str, ParseConf[int]], dict[str, str]]:
    """Lark's parser for each start rule, and the terminal's name for each keyword and mark."""
    lark = tables.load(Builder())
    parser = lark.parser.parser.parser
    terminals = {terminal.pattern.value: terminal.name for terminal in lark.terminals}
    used = {symbol.name for rule in lark.rules for symbol in rule.expansion if symbol.is_term}
    callbacks = {**parser.callbacks, **dict.fromkeys(used, attrgetter("value"))}
    return {start: ParseConf(parser.parse_table, callbacks, start) for start in tables.START}, terminals


def _parse(start: str, text: str, base: str | None, prefixes: Mapping[str, str] | None) -> Any:
    def expand(prefix: str) -> str:
        try:
            return (prefixes if prefixes is not None else {})[prefix]
        except KeyError:
            raise ValueError(f"the prefix {prefix}: is not declared; add PREFIX {prefix}: <...>") from None

    configurations, terminals = _grammar()
    lexer = Lexer(text.removeprefix("\ufeff"), base, expand, terminals)
    state = ParserState(configurations[start], cast(Any, None))
    building = False
    try:
        for name, value in lexer:
            building = True
            result = state.feed_token(cast(Any, _Token(name, value)), name == "$END")
            building = False
        return _finish(result, lexer)
    except UnexpectedToken as error:
        cause = _explain(start, lexer, state, error.expected)
        raise SparqlSyntaxError(cause, lexer.text, lexer.position) from None
    except KgError:
        raise
    except ValueError as error:
        raise SparqlSyntaxError(str(error), lexer.text, lexer.previous if building else lexer.position) from None
    except RecursionError:
        raise TooLargeError("The SPARQL text is nested too deeply.") from None


def _finish(result: Any, lexer: Lexer) -> Any:
    if not isinstance(result, Query | Update):
        return result
    if lexer.has_blank_nodes and isinstance(result, Query):
        result = checks.hide_blank_nodes(result)
    elif lexer.has_blank_nodes:
        operations = (
            replace(step, where=checks.hide_blank_nodes(step.where)) if isinstance(step, Modify) else step
            for step in result.operations
        )
        result = Update(tuple(operations))
    return replace(result, base=lexer.base) if lexer.base else result


def _explain(start: str, lexer: Lexer, state: ParserState[int], expected: set[str]) -> str:
    """Say what was found, and what could have stood there."""
    written, word = lexer.written, lexer.written.upper()
    if len(state.state_stack) == 1 and start != "whole_path":
        if word in _QUERY_WORDS + _UPDATE_WORDS:
            return f"{word} starts {'a query, not an update' if word in _QUERY_WORDS else 'an update, not a query'}"
        expected = set(_QUERY_WORDS if start == "query" else _UPDATE_WORDS)
    if not written and lexer.open_brackets:
        opened = lexer.open_brackets[-1]
        return f"the text ends before the '{_CLOSERS[opened]}' that would close a '{opened}'"
    words = {name: spelling for spelling, name in _grammar()[1].items()}
    if written.isidentifier() and word not in (*words.values(), *FUNCTIONS, *AGGREGATES, "TRUE", "FALSE"):
        known = [words[name] for name in expected if name in words]
        known += [*FUNCTIONS, *AGGREGATES] if "FUNCTION" in expected else []
        if word in ("PREFIX", "BASE"):
            return f"{word} must come before the rest"
        if close := get_close_matches(word, [*known, "PREFIX"], 1, 0.75):
            return f"unknown word '{written}'; did you mean {close[0]}?"
        if written != "a":
            return f"unknown word '{written}'; a variable starts with ?, a name has a prefix and text is in quotes"
    expected = expected - {"$END"} if lexer.open_brackets else expected
    options = [_DESCRIPTIONS[name] for name in _DESCRIPTIONS if name in expected]
    marks = sorted((words[name] for name in expected if name in words), key=lambda mark: (mark not in ".;})", mark))
    options += [mark if mark.isupper() else f"'{mark}'" for mark in marks]
    if "DOT" in expected and lexer.open_brackets[-1:] == ["{"]:
        options = ["'.'", "';'", "'}'"]
    listed = ", ".join(options[:7]) + (" or the like" if len(options) > 7 else "")
    found = f"'{written[:40]}'" if written else "the end of the text"
    return f"found {found} but expected {' or '.join(listed.rsplit(', ', 1)) if len(options) <= 7 else listed}"
