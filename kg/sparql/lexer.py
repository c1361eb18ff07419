"""SPARQL text to tokens whose values are already terms: prefixes, the base IRI and escapes end here."""

import re
from collections.abc import Callable, Iterator, Mapping

import pyoxigraph as ox

from kg.errors import InputError, TooLargeError
from kg.store.terms import XSD

MAX_NESTING = 64
"""How deep brackets of any kind may nest."""

# The fewest and the most arguments of each built-in function.
FUNCTIONS: dict[str, tuple[int, int | None]] = {
    name: bounds
    for names, bounds in {
        "RAND NOW UUID STRUUID": (0, 0),
        "BNODE": (0, 1),
        "CONCAT COALESCE": (0, None),
        "STR LANG LANGDIR DATATYPE BOUND IRI URI ABS CEIL FLOOR ROUND STRLEN UCASE LCASE ENCODE_FOR_URI": (1, 1),
        "YEAR MONTH DAY HOURS MINUTES SECONDS TIMEZONE TZ MD5 SHA1 SHA256 SHA384 SHA512": (1, 1),
        "ISIRI ISURI ISBLANK ISLITERAL ISNUMERIC ISTRIPLE HASLANG HASLANGDIR SUBJECT PREDICATE OBJECT": (1, 1),
        "LANGMATCHES CONTAINS STRSTARTS STRENDS STRBEFORE STRAFTER STRLANG STRDT SAMETERM ADJUST": (2, 2),
        "SUBSTR REGEX": (2, 3),
        "IF TRIPLE STRLANGDIR": (3, 3),
        "REPLACE": (3, 4),
    }.items()
    for name in names.split()
}
AGGREGATES = frozenset({"COUNT", "SUM", "MIN", "MAX", "AVG", "SAMPLE", "GROUP_CONCAT"})

# Classes are written by what they leave out, which compiles far faster than the specification's wide ranges.
_NOT_NAME = r"\x00-,./:-@\[-^`{-\xb6\xb8-\xbf\xd7\xf7\u2000-\u200b\u200e-\u203e\u2041-\u206f\u3000"
_NAME = rf"[^{_NOT_NAME}]"
_LOCAL = rf"(?:{_NAME}|:|%[0-9A-Fa-f]{{2}}|\\[-_~.!$&'()*+,;=/?\#@%])"
_TOKEN = re.compile(
    rf"""(?:\s++|\#[^\n\r]*+)*+(?:
      (?P<VAR>[?$][^{_NOT_NAME}\-]++)
    | (?P<IRI><(?:[^<>"{{}}|^`\\\x00-\x20]++|\\[uU])*+>)
    | (?P<NUMBER>[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)[eE][+-]?[0-9]+|[0-9]*\.[0-9]+|[0-9]+))
    | (?P<MARK><<\(|\)>>|<<|>>|\{{\||\|\}}|\|\||&&|\^\^|[!<>]=|[-{{}}()\[\].,;*+/|^?!=<>~])
    | (?P<BLANK>_:(?!-){_NAME}(?:\.*+{_NAME})*+)
    | (?P<NAME>(?:(?!_){_NAME}(?:\.*+{_NAME})*+)?:(?:(?!-){_LOCAL}(?:\.*+{_LOCAL})*+)?)
    | (?P<WORD>\w++)
    | (?P<LONG>\"\"\"(?:"{{0,2}}(?:[^"\\]++|\\.))*+\"\"\"|'''(?:'{{0,2}}(?:[^'\\]++|\\.))*+''')
    | (?P<STRING>"(?:[^"\\\n\r]++|\\.)*+"|'(?:[^'\\\n\r]++|\\.)*+')
    | (?P<LANGUAGE>@[A-Za-z]+(?:-[A-Za-z0-9]+)*(?:--[A-Za-z]+)?)
    | (?P<END>\Z)
    | (?P<OTHER>.))""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|.)", re.DOTALL)
_ESCAPED = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f", '"': '"', "'": "'", "\\": "\\"}
_OPENING = frozenset({"{", "(", "[", "<<", "<<(", "{|"})
_CLOSING = frozenset({"}", ")", "]", ">>", ")>>", "|}"})
_MAKES_BLANK = frozenset({"[", "(", "<<", "{|", "~"})


class SparqlSyntaxError(InputError):
    """Text that is not SPARQL, with the line and column (from 1) of the cause."""

    def __init__(self, cause: str, text: str, position: int) -> None:
        start = text.rfind("\n", 0, position) + 1
        self.line, self.column = text.count("\n", 0, position) + 1, position - start + 1
        before = text[max(start, position - 60) : position].replace("\t", " ")
        after = text[position : position + 40].partition("\n")[0].rstrip()
        excerpt = f"\n  {before}{after}\n  {' ' * len(before)}^" if (before + after).strip() else ""
        super().__init__(f"SPARQL syntax error at line {self.line}, column {self.column}: {cause}{excerpt}")

    def details(self) -> dict[str, int]:
        return {"line": self.line, "column": self.column}


class Lexer:
    """The tokens of one text, as (terminal name, value). Faults are ValueErrors, and `position` says where.

    A bracket that can stand for a blank node carries a label for it as its value.
    """

    def __init__(self, text: str, base: str | None, expand: Callable[[str], str], terminals: Mapping[str, str]) -> None:
        self.text, self.base, self._expand, self._terminals = text, base, expand, terminals
        self.position = self.previous = 0
        self.written = ""
        self.has_blank_nodes = False
        self.open_brackets: list[str] = []
        self._declared: dict[str, str] = {}
        self._matches = _TOKEN.finditer(text)
        self._blank_count = 0
        self._blank_stem = "_:b"
        while self._blank_stem in text:
            self._blank_stem += f"{len(self._blank_stem)}x"

    def __iter__(self) -> Iterator[tuple[str, str]]:
        in_prologue = True
        while (kind := self._advance()) != "END":
            written = self.written
            if in_prologue and kind == "WORD" and self._declaration(written.upper()):
                continue
            in_prologue = written == ";" and not self.open_brackets
            if kind == "VAR":
                yield kind, "?" + written[1:]
            elif kind == "MARK":
                yield self._terminals[written], self._mark(written)
            elif kind == "WORD":
                yield self._word(written)
            else:
                yield self._term(kind, written)
        yield "$END", ""

    def _advance(self) -> str:
        match = next(self._matches)
        kind = match.lastgroup or "END"
        self.previous, self.position, self.written = self.position, match.start(kind), match[kind]
        return kind

    def _declaration(self, word: str) -> bool:
        """Read the declaration that `word` starts, if it starts one."""
        if word == "PREFIX":
            prefix, _, local = self._take("NAME", "a prefix and a colon, as in PREFIX ex: <...>").partition(":")
            if local:
                raise ValueError("a prefix ends at its colon")
            self._declared[prefix] = self._resolve(self._take("IRI", "an IRI in angle brackets"))
        elif word == "BASE":
            self.base = self._resolve(self._take("IRI", "an IRI in angle brackets"))
        elif word == "VERSION":
            self._take("STRING", "a version in quotes")
        return word in ("PREFIX", "BASE", "VERSION")

    def _take(self, kind: str, described: str) -> str:
        if self._advance() != kind:
            raise ValueError(f"expected {described}")
        return self.written

    def _mark(self, mark: str) -> str:
        if mark in _OPENING:
            self.open_brackets.append(mark)
            if len(self.open_brackets) > MAX_NESTING:
                raise TooLargeError(f"The SPARQL text nests brackets more than {MAX_NESTING} deep.")
        elif mark in _CLOSING and self.open_brackets:
            self.open_brackets.pop()
        if mark in _MAKES_BLANK:
            self.has_blank_nodes = True
            self._blank_count += 1
            return f"{self._blank_stem}{self._blank_count}"
        return mark

    def _word(self, written: str) -> tuple[str, str]:
        word = written if written == "a" else written.upper()
        if word in self._terminals:
            return self._terminals[word], word
        if word in FUNCTIONS:
            return "FUNCTION", word
        if word in AGGREGATES:
            return "AGGREGATE", word
        if word in ("TRUE", "FALSE"):
            return "BOOLEAN", f'"{word.lower()}"^^{XSD.boolean}'
        return "WORD", word

    def _term(self, kind: str, written: str) -> tuple[str, str]:
        if kind == "IRI":
            return kind, f"<{self._resolve(written)}>"
        if kind == "NAME":
            prefix, _, local = written.replace("\\", "").partition(":")
            namespace = self._declared[prefix] if prefix in self._declared else self._expand(prefix)
            return "IRI", f"<{_checked(namespace + local)}>"
        if kind == "NUMBER":
            datatype = "double" if "e" in written.lower() else "decimal" if "." in written else "integer"
            terminal = "SIGNED" if written[0] in "+-" else "INTEGER" if datatype == "integer" else kind
            return terminal, f'"{written}"^^{XSD[datatype]}'
        if kind in ("STRING", "LONG"):
            quotes = 3 if kind == "LONG" else 1
            return "STRING", str(ox.Literal(_unescape(written[quotes:-quotes])))
        if kind == "OTHER":
            raise ValueError("this string is never closed" if written in "\"'" else f"unexpected character {written!r}")
        self.has_blank_nodes |= kind == "BLANK"
        return kind, written

    def _resolve(self, written: str) -> str:
        iri = _unescape(written[1:-1])
        if re.match(r"[A-Za-z][A-Za-z0-9+.-]*:", iri):
            return _checked(iri)
        if self.base is None:
            raise ValueError(f"{written} is a relative IRI, and no BASE is given")
        try:
            (quad,) = ox.parse(f"<a:s> <a:p> {written} .", ox.RdfFormat.TURTLE, base_iri=self.base)
        except SyntaxError:
            raise ValueError(f"{written} is not a valid IRI") from None
        return str(quad.object)[1:-1]


def _checked(iri: str) -> str:
    try:
        return ox.NamedNode(iri).value
    except ValueError as error:
        raise ValueError(f"<{iri}> is not a valid IRI ({error})") from None


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        escape = match[1]
        if escape in _ESCAPED:
            return _ESCAPED[escape]
        if len(escape) == 1:
            raise ValueError(f"\\{escape} is not an escape; write a backslash as \\\\")
        point = int(escape[1:], 16)
        if 0xD800 <= point <= 0xDFFF or point > 0x10FFFF:
            raise ValueError(f"\\{escape} is not a Unicode character")
        return chr(point)

    return _ESCAPE.sub(character, text) if "\\" in text else text
