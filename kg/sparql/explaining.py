"""Says in plain words why a token does not fit where it stands."""

from collections.abc import Mapping, Set
from difflib import get_close_matches

from kg.sparql.lexer import AGGREGATES, FUNCTIONS, Lexer

_DESCRIPTIONS = {
    "VAR": "a variable",
    "IRI": "an IRI",
    "STRING": "a literal",
    "INTEGER": "a number",
    "FUNCTION": "a function",
    "$END": "the end of the text",
}
_CLOSERS = {"{": "}", "(": ")", "[": "]", "<<": ">>", "<<(": ")>>", "{|": "|}"}
_FIRST_WORDS = {
    "query": ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE"),
    "update": ("INSERT", "DELETE", "WITH", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "COPY", "MOVE"),
}
_HABITS = {
    "AND": "write && for AND",
    "OR": "write || for OR",
    "@PREFIX": "write PREFIX ex: <...> without the @ and the final dot",
    "PREFIX": "PREFIX must come before the rest",
    "BASE": "BASE must come before the rest",
}
_MOST_LISTED = 7


def explain(lexer: Lexer, expected: Set[str], spellings: Mapping[str, str], starting: str | None) -> str:
    """The cause of a fault at the lexer's last token. `starting` is the start rule, if that token was the first."""
    written, word = lexer.written, lexer.written.upper()
    if starting == "query" and word in _FIRST_WORDS["update"]:
        return f"{word} starts an update, not a query"
    if starting == "update" and word in _FIRST_WORDS["query"]:
        return f"{word} starts a query, not an update"
    if not written and lexer.open_brackets:
        opened = lexer.open_brackets[-1]
        return f"the text ends before the '{_CLOSERS[opened]}' that would close a '{opened}'"
    if habit := _habit(lexer, expected):
        return habit
    keywords = sorted(spellings[name] for name in expected if name in spellings)
    if written.isidentifier() and word not in (*spellings.values(), *FUNCTIONS, *AGGREGATES, "TRUE", "FALSE", "A"):
        known = [*keywords, "PREFIX", *((*FUNCTIONS, *AGGREGATES) if "FUNCTION" in expected else ())]
        if close := get_close_matches(word, known, 1, 0.75):
            return f"unknown word '{written}'; did you mean {close[0]}?"
        return f"unknown word '{written}'; a variable starts with ?, a name has a prefix and text is in quotes"
    options = [description for name, description in _DESCRIPTIONS.items() if name in expected]
    options += [mark if mark.isupper() else f"'{mark}'" for mark in sorted(keywords, key=lambda mark: mark not in ")}")]
    if {"DOT", "SEMICOLON", "RBRACE"} <= expected:
        options = ["'.'", "';'", "'}'"]
    if len(options) > _MOST_LISTED:
        options[_MOST_LISTED - 1 :] = ["the like"]
    found = f"'{written[:40]}'" if written else "the end of the text"
    return f"found {found} but expected {' or '.join(', '.join(options).rsplit(', ', 1))}"


def _habit(lexer: Lexer, expected: Set[str]) -> str | None:
    """Advice for what people carry over from other languages."""
    written, word = lexer.written, lexer.written.upper()
    if written == "=" and lexer.text[lexer.position - 1] == "=":
        return "write = for =="
    if written == "<" and "IRI" in expected:
        return "an IRI must end with >, and cannot hold spaces, quotes, braces, |, ^ or `"
    if written.startswith("<") and written.endswith(">") and "LESSTHAN" in expected:
        return f"{written} reads as an IRI; put a space after the < of a comparison"
    if (word in AGGREGATES or word in FUNCTIONS) and {"VAR", "LPAR"} <= expected and not lexer.open_brackets:
        return f"a computed column needs brackets and a name, as in ({word}(...) AS ?name)"
    return _HABITS.get(word)
