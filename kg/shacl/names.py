"""How terms, paths and shapes are written for people. Blank node labels never appear as the name of a shape."""

from collections.abc import Sequence

from kg.shacl.model import Shapes
from kg.store import terms
from kg.store.paths import Path
from kg.store.prefixes import Prefixes
from kg.store.terms import RDF, SH, XSD, Term

_LISTED = 8
_LONGEST_LITERAL = 120
_DEEPEST = 3
_BARE = {XSD.integer: str.isdigit, XSD.boolean: ("true", "false").__contains__}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_language(messages: Sequence[Term], language: str) -> Term:
    """The message in a language, else in a variety of it, else untagged, else in English, else the first."""
    wanted = language.lower()

    def distance(message: Term) -> tuple[bool, ...]:
        tag = terms.language(message) or ""
        primary = tag.partition("-")[0]
        return tag != wanted, primary != wanted.partition("-")[0], tag != "", primary != "en"

    return min(messages, key=distance)


class Names:
    def __init__(self, shapes: Shapes, prefixes: Prefixes | None = None, language: str = "en") -> None:
        self.shapes = shapes
        self.prefixes = prefixes or Prefixes()
        self.language = language
        self._depth = 0

    def term(self, term: Term) -> str:
        if terms.is_blank(term):
            return "[]"
        if not terms.is_literal(term):
            return self.prefixes.shorten(term)
        text, _, suffix = term[1:].rpartition('"')
        if (is_bare := _BARE.get(suffix[2:])) and is_bare(text):
            return text
        text = text if len(text) <= _LONGEST_LITERAL else text[:_LONGEST_LITERAL] + "…"
        return f'"{text}"' + (f"^^{self.term(suffix[2:])}" if suffix.startswith("^^") else suffix)

    def several(self, members: Sequence[Term]) -> str:
        listed = ", ".join(map(self.term, members[:_LISTED])) or "nothing"
        return listed if len(members) <= _LISTED else f"{listed} and {len(members) - _LISTED:,} more"

    def path(self, path: Path, *, short: bool = True) -> str:
        """A path in SPARQL's syntax."""
        shorten = self.term if short else str
        if isinstance(path, str):
            return shorten(path)
        from kg.sparql import to_sparql

        return to_sparql(path, shorten=shorten)

    def shape(self, node: Term) -> str:
        """A shape's IRI, or for a blank node where it sits, followed by its path."""
        graph = self.shapes.graph
        shape, stated = self.shapes.by_node.get(node), graph.objects(node, SH.path)[:1]
        path = shape.path if shape and shape.path else next(filter(terms.is_iri, stated), None)
        holder = self._holder(node)
        name = self.term(holder)
        if terms.is_blank(holder):
            classes = graph.objects(holder, SH.targetClass)
            name = f"the shape for {self.term(classes[0])}" if classes else "an unnamed shape"
        return name if path is None else f"{name} › {self.path(path)}"

    def _holder(self, node: Term) -> Term:
        """The nearest named shape above a node, else the topmost."""
        owners, seen = self.shapes.graph.owners, {node}
        while node in owners and owners[node][0] not in seen and owners[node][1] != RDF.type:
            node = owners[node][0]
            seen.add(node)
        return node

    def demand(self, node: Term) -> str:
        """What conforms to a shape, as a noun phrase. An unnamed shape is spelt out."""
        shape = self.shapes[node]
        if not terms.is_blank(node):
            return f"a match for {self.term(node)}"
        if self._depth >= _DEEPEST:
            return "a match for a nested shape"
        self._depth += 1
        try:
            parts = " and ".join(constraint.describe(self) for constraint in shape.constraints) or "anything"
        finally:
            self._depth -= 1
        return parts if shape.path is None else f"({self.path(shape.path)}: {parts})"
