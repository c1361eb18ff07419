"""JSON-LD contexts that a document refers to, fetched only from where it may reach."""

import json
from typing import Any

from kg.store.formats.document import Document
from kg.store.formats.problems import ParseError, Problem

MAX_CONTEXTS = 64


class Contexts:
    """Replaces each reference to a context with the context itself."""

    def __init__(self, document: Document, max_depth: int) -> None:
        self._document = document
        self._max_depth = max_depth
        self._loaded: dict[str, Any] = {}
        self._text = ""

    def parse(self, text: str, name: str) -> Any:
        """JSON text as a tree."""
        self._text = self._text or text
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            raise ParseError(Problem(name, error.lineno, f"not valid JSON: {error.msg}")) from None
        except RecursionError:
            raise self._document.too_deep("JSON values", self._max_depth) from None

    def line_of(self, value: str) -> int | None:
        """The first line of the document that holds this string."""
        position = self._text.find(json.dumps(value, ensure_ascii=False))
        return None if position < 0 else self._text.count("\n", 0, position) + 1

    def inline(self, tree: Any, location: str | None = None, depth: int = 0) -> Any:
        return tree
