"""SPARQL: the parse tree, evaluation on a snapshot, and updates as changesets."""

from kg.sparql.engine import Engine, evaluate
from kg.sparql.lexer import SparqlSyntaxError
from kg.sparql.parser import parse_path, parse_query, parse_update
from kg.sparql.printer import to_sparql
from kg.sparql.results import Result

__all__ = [
    "Engine",
    "Result",
    "SparqlSyntaxError",
    "evaluate",
    "parse_path",
    "parse_query",
    "parse_update",
    "to_sparql",
]
