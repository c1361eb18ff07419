"""Reading and writing RDF, OWL and OBO files as quad frames, with every term kept exactly."""

from kg.store.formats.problems import LossError, ParseError, Problem
from kg.store.formats.reading import Reading, read, read_snapshot
from kg.store.formats.sources import Source, SourceLike, find_sources
from kg.store.formats.syntaxes import SYNTAXES, Syntax, syntax_named, syntax_of_name
from kg.store.formats.writing import WRITABLE, output_syntax, serialize, write

__all__ = [
    "SYNTAXES",
    "WRITABLE",
    "LossError",
    "ParseError",
    "Problem",
    "Reading",
    "Source",
    "SourceLike",
    "Syntax",
    "find_sources",
    "output_syntax",
    "read",
    "read_snapshot",
    "serialize",
    "syntax_named",
    "syntax_of_name",
    "write",
]
