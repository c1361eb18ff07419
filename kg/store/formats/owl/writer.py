"""Writing OWL functional syntax, with the axioms of each entity together."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

import polars as pl

from kg.store import terms
from kg.store.formats.owl.axioms import ontology_of
from kg.store.formats.owl.structure import Item, Node
from kg.store.formats.writers.text import Abbreviations, datatype_of
from kg.store.terms import Term

_HEADER = ("Import", "Annotation", "Declaration")


class Printer:
    """Spells constructs, with the prefixed names in `short`."""

    def __init__(self, short: Abbreviations | None = None) -> None:
        self._names = {term: name for term, name in short.as_dict().items() if not name.endswith(":")} if short else {}
        self._prefixes = short.used if short else {}

    def text(self, item: Item) -> str:
        if isinstance(item, Node):
            parts = [*sorted(map(self.text, item.annotations)), *map(self.text, item.arguments)]
            return f"{item.name}({' '.join(parts)})"
        if not terms.is_literal(item):
            return self._names.get(item, item)
        suffix = item[item.rindex('"') + 1 :]
        quoted = terms.lexical(item).replace("\\", "\\\\").replace('"', '\\"')
        return f'"{quoted}"' + (f"^^{self.text(suffix[2:])}" if suffix.startswith("^") else suffix)

    def lines(self, names: list[Term], axioms: Iterable[Node]) -> Iterator[str]:
        """A whole document."""
        yield from (f"Prefix({name}:=<{namespace}>)" for name, namespace in self._prefixes.items())
        yield "\nOntology(" + "\n".join(names)
        entries = {
            (*place_of(axiom), self.text(Node(axiom.name, axiom.arguments)), self.text(axiom)) for axiom in axioms
        }
        for _, group in groupby(sorted(entries), lambda entry: entry[:2]):
            yield ""
            yield from (entry[-1] for entry in group)
        yield ")"


def subject_of(axiom: Node) -> Item | None:
    """What an axiom is about."""
    match axiom.name, axiom.arguments:
        case "Declaration", [Node(_, [entity])]:
            return entity
        case "SubObjectPropertyOf", [Node("ObjectPropertyChain"), parent]:
            return parent
        case name, [_, subject, *_] if name.endswith("Assertion"):
            return subject
    return axiom.arguments[0] if axiom.arguments else None


def place_of(axiom: Node) -> tuple[int, str]:
    """Where an axiom stands in a document: the header first, then by what it is about."""
    if axiom.name in _HEADER:
        return _HEADER.index(axiom.name), ""
    subject = subject_of(axiom)
    return (len(_HEADER), subject) if isinstance(subject, str) else (len(_HEADER) + 1, "")


def document(quads: pl.DataFrame, prefixes: Mapping[str, str]) -> tuple[str, pl.DataFrame]:
    """The text, and the triples that are no part of any OWL axiom."""
    ontology = ontology_of(quads)
    datatypes = quads.select(datatype_of(pl.col("o"))).to_series()
    short = Abbreviations(pl.concat([quads["s"], quads["p"], quads["o"], datatypes]), prefixes)
    return "\n".join(Printer(short).lines(ontology.names, ontology.axioms)).lstrip() + "\n", ontology.lost
