"""A mapping, in the words that R2RML and RML share."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from kg.errors import InputError
from kg.store.terms import Term

RR = "http://www.w3.org/ns/r2rml#"
RML = "http://w3id.org/rml/"
OLD_RML = "http://semweb.mmlab.be/ns/rml#"

type TermType = Literal["IRI", "URI", "BlankNode", "Literal"]
type Format = Literal["sheet", "json", "jsonl", "parquet", "sql"]


@dataclass(frozen=True)
class Template:
    """Fixed pieces with a reference between each two.

    >>> Template.parse("people/{id}")
    Template(pieces=('people/', ''), references=('id',))
    """

    pieces: tuple[str, ...]
    references: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Template:
        parts = [""]
        for token in re.findall(r"\\[{}\\]|.", text, re.DOTALL):
            if token not in ("{", "}"):
                parts[-1] += token[-1]
            elif (token == "{") == (len(parts) % 2 == 1):
                parts.append("")
            else:
                raise InputError(f"the template {text!r} has a stray {token}; write \\{token} for the sign itself")
        if len(parts) % 2 == 0 or "" in parts[1::2]:
            raise InputError(f"the template {text!r} has a {{ that is not followed by a column's name and }}")
        return cls(tuple(parts[::2]), tuple(parts[1::2]))

    def __str__(self) -> str:
        pieces, references = ([re.sub(r"[{}\\]", r"\\\g<0>", part) for part in side] for side in vars(self).values())
        return pieces[0] + "".join(f"{{{name}}}{piece}" for name, piece in zip(references, pieces[1:], strict=True))


@dataclass(frozen=True)
class Reuse:
    """Prefer the store's own instance of a class, where just one has the name in a column."""

    reference: str
    of_class: Term


@dataclass(frozen=True)
class TermMap:
    """How a term comes from a row. A blank node with no constant, reference or template stands for the row itself."""

    term_type: TermType
    constant: Term | None = None
    reference: str | None = None
    template: Template | None = None
    datatype: TermMap | None = None
    language: TermMap | None = None
    reuse: Reuse | None = None

    @property
    def references(self) -> tuple[str, ...]:
        return self.template.references if self.template else () if self.reference is None else (self.reference,)


@dataclass(frozen=True)
class Join:
    """The subjects of another triples map, from the rows where each child value equals its parent value."""

    parent: Term
    conditions: tuple[tuple[TermMap, TermMap], ...] = ()


@dataclass(frozen=True)
class PredicateObjects:
    predicates: tuple[TermMap, ...]
    objects: tuple[TermMap | Join, ...]
    graphs: tuple[TermMap, ...] = ()


@dataclass(frozen=True)
class LogicalSource:
    """Rows: a file with a JSONPath or a sheet's name as its `iterator`, or a database's table or query."""

    file: str | None = None
    iterator: str | None = None
    table: str | None = None
    query: str | None = None
    format: Format | None = None
    nulls: tuple[str, ...] = ()
    #: The older RML vocabulary reads every JSON value as text.
    typed_json: bool = True


@dataclass(frozen=True)
class TriplesMap:
    name: Term
    source: LogicalSource
    subject: TermMap
    classes: tuple[Term, ...] = ()
    graphs: tuple[TermMap, ...] = ()
    properties: tuple[PredicateObjects, ...] = ()
    base: str | None = None

    def join_columns(self) -> Iterator[tuple[Term, str, str]]:
        """For each join condition between two plain columns: the parent map, the child's column and the parent's."""
        for join in (one for group in self.properties for one in group.objects if isinstance(one, Join)):
            for child, parent in join.conditions:
                if child.reference is not None and parent.reference is not None:
                    yield join.parent, child.reference, parent.reference

    def object_maps(self) -> Iterator[TermMap]:
        """The object maps that are not joins."""
        return (one for group in self.properties for one in group.objects if isinstance(one, TermMap))


@dataclass(frozen=True)
class Rules:
    """A whole mapping, with the prefixes that its document declares."""

    maps: dict[Term, TriplesMap]
    prefixes: dict[str, str]
