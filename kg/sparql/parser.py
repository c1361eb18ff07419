"""SPARQL text to a parse tree, with faults explained in plain words."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any, cast

from lark import UnexpectedToken
from lark.parsers.lalr_parser_state import ParseConf, ParserState

from kg.errors import KgError, TooLargeError
from kg.sparql import checks, stencils, tables
from kg.sparql.builder import Builder
from kg.sparql.explaining import explain
from kg.sparql.lexer import Lexer, SparqlSyntaxError
from kg.sparql.tree import Modify, Query, Update
from kg.store.paths import Path

_SHORT = checks.MAX_CHAIN  # characters, too few for a chain that is too long


@dataclass(slots=True)
class _Token:
    type: str
    value: str


def parse_query(text: str, *, base: str | None = None, prefixes: Mapping[str, str] | None = None) -> Query:
    """Parse a query. `prefixes` may be used in it without being declared.

    >>> parse_query("SELECT * { ?s a ex:Cat }", prefixes={"ex": "http://example.org/"}).variables
    ('?s',)
    """
    if len(text) <= _SHORT:
        with suppress(ValueError, KgError, UnexpectedToken, RecursionError):  # then it is parsed in full
            lexer = _lexer(text, base, prefixes)
            tokens, iris = stencils.with_gaps(list(lexer))
            return cast(Query, _stencil(tokens, lexer.base, lexer.has_blank_nodes)(iris))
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


@lru_cache(maxsize=256)
def _stencil(tokens: stencils.Tokens, base: str | None, has_blank_nodes: bool) -> stencils.Stencil:
    state = ParserState(_grammar()[0]["query"], cast(Any, None))
    for name, value in tokens:
        result = state.feed_token(cast(Any, _Token(name, value)), name == "$END")
    return stencils.stencil(_finish(result, base, has_blank_nodes))


def _lexer(text: str, base: str | None, prefixes: Mapping[str, str] | None) -> Lexer:
    def expand(prefix: str) -> str:
        try:
            return (prefixes if prefixes is not None else {})[prefix]
        except KeyError:
            raise ValueError(f"the prefix {prefix}: is not declared; add PREFIX {prefix}: <...>") from None

    return Lexer(text.removeprefix("\ufeff"), base, expand, _grammar()[1])


def _parse(start: str, text: str, base: str | None, prefixes: Mapping[str, str] | None) -> Any:
    configurations, terminals = _grammar()
    lexer = _lexer(text, base, prefixes)
    state = ParserState(configurations[start], cast(Any, None))
    building = False
    try:
        for name, value in lexer:
            building = True
            result = state.feed_token(cast(Any, _Token(name, value)), name == "$END")
            building = False
        if len(lexer.text) > checks.MAX_CHAIN:
            checks.chain_length(result)
        return _finish(result, lexer.base, lexer.has_blank_nodes)
    except UnexpectedToken as error:
        expected = {terminal for terminal in error.expected if _accepts(state, terminal)}
        spellings = {name: spelling for spelling, name in terminals.items()}
        cause = explain(lexer, expected, spellings, start if len(state.state_stack) == 1 else None)
        raise SparqlSyntaxError(cause, lexer.text, lexer.position) from None
    except KgError:
        raise
    except ValueError as error:
        raise SparqlSyntaxError(str(error), lexer.text, lexer.previous if building else lexer.position) from None
    except RecursionError:
        raise TooLargeError("The SPARQL text is nested too deeply.") from None


def _finish(result: Any, base: str | None, has_blank_nodes: bool) -> Any:
    if not isinstance(result, Query | Update):
        return result
    if has_blank_nodes and isinstance(result, Query):
        result = checks.hide_blank_nodes(result)
    elif has_blank_nodes and isinstance(result, Update):
        operations = (
            replace(step, where=checks.hide_blank_nodes(step.where)) if isinstance(step, Modify) else step
            for step in result.operations
        )
        result = Update(tuple(operations))
    return replace(result, base=base) if base else result


def _accepts(state: ParserState[int], terminal: str) -> bool:
    """Whether a terminal could really come next. The LALR tables alone also list those of similar places."""
    trial = ParseConf(state.parse_conf.parse_table, {}, state.parse_conf.start)
    try:
        ParserState(trial, cast(Any, None), state.state_stack[:], state.value_stack[:]).feed_token(
            cast(Any, _Token(terminal, "")), terminal == "$END"
        )
    except UnexpectedToken:
        return False
    return True
