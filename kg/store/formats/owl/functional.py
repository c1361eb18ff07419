"""OWL 2 functional syntax."""

import re
from collections.abc import Iterator

import polars as pl

from kg.errors import InputError
from kg.store.formats.document import Document
from kg.store.formats.owl.mapping import frames_of_axioms
from kg.store.formats.owl.names import Names
from kg.store.formats.owl.structure import MAX_DEPTH, Node
from kg.store.terms import Term

_WORD = r'[^\s()<>"=^@]+'
_TOKEN = re.compile(
    rf"""(?:\s|\#[^\n]*)*+(?:
      (?P<prefix>Prefix\s*\(\s*(?P<name>[^\s:]*):\s*=\s*<(?P<namespace>[^>]*)>\s*\))
    | (?P<open>(?:[A-Z][A-Za-z]*\s*)?\()
    | (?P<close>\))
    | (?P<word><[^<>\n]*>|{_WORD})
    | (?P<literal>"(?P<text>(?:[^"\\]+|\\.)*+)"(?:\s*@(?P<language>[\w-]+)|\s*\^\^\s*(?P<datatype><[^>]*>|{_WORD}))?)
    | (?P<stray>.) | \Z)""",
    re.X | re.S,
)
_ESCAPE = re.compile(r'\\(["\\])')


def read_functional(document: Document) -> Iterator[pl.DataFrame]:
    """The triples of an ontology in functional syntax."""
    return frames_of_axioms(FunctionalParser(document, document.prefixes).axioms(document.text()), document)


class FunctionalParser:
    """Reads functional syntax an axiom at a time."""

    def __init__(self, document: Document, prefixes: dict[str, str], fixed_line: int | None = None) -> None:
        self._document = document
        self._names = Names(document.base, prefixes)
        self._known: dict[str, Term] = {}
        self._fixed_line = fixed_line
        self._line = fixed_line or 1

    def axioms(self, text: str) -> Iterator[Node]:
        """An `Ontology` node with the ontology's names, then its imports, annotations and axioms."""
        stack: list[Node] = []
        announced = broken = False
        for kind, token in self._tokens(text):
            if kind == "open":
                if len(stack) == 1 and not announced:
                    announced = True
                    yield stack[0]
                self._open(stack, token[kind][:-1].rstrip())
            elif kind == "prefix" and not stack:
                self._names.prefixes[token["name"]] = token["namespace"]
            elif kind == "close" and stack:
                node = stack.pop()
                if len(stack) > 1:
                    (stack[-1].annotations if node.name == "Annotation" else stack[-1].arguments).append(node)
                elif not broken and (stack or not announced):
                    yield node
                broken = broken and len(stack) > 1
            elif kind in ("word", "literal") and len(stack) > int(announced):
                try:
                    stack[-1].arguments.append(self._word(token[kind]) if kind == "word" else self._literal(token))
                except InputError as error:
                    self._document.bad(self._line, str(error))
                    broken = len(stack) > 1
            else:
                raise self._document.error(self._line, f"unexpected {token[kind][:60]!r}")
        if stack:
            raise self._document.error(stack[-1].line, f"the bracket of {stack[-1].name}( is never closed")

    def _tokens(self, text: str) -> Iterator[tuple[str, re.Match[str]]]:
        counted = 0
        for token in _TOKEN.finditer(text):
            if kind := token.lastgroup:
                if not self._fixed_line:
                    self._line += text.count("\n", counted, counted := token.start(kind))
                yield kind, token

    def _open(self, stack: list[Node], name: str) -> None:
        if (name == "Ontology") == bool(stack):
            raise self._document.error(self._line, f"{name}( is out of place: axioms belong inside one Ontology(…)")
        if len(stack) > MAX_DEPTH:
            raise self._document.too_deep("expressions", MAX_DEPTH)
        stack.append(Node(name, line=self._line))

    def _word(self, word: str) -> Term:
        if word not in self._known:
            if word.isascii() and word.isdigit():
                return word
            if word.startswith("_:"):
                return self._names.individual(word)
            self._known[word] = self._names.iri(word[1:-1]) if word[0] == "<" else self._names.abbreviated(word)
        return self._known[word]

    def _literal(self, token: re.Match[str]) -> Term:
        text = _ESCAPE.sub(r"\1", token["text"]) if "\\" in token["text"] else token["text"]
        return self._names.literal(text, token["datatype"] and self._word(token["datatype"]), token["language"])
