"""SPARQL: the parse tree, evaluation on a snapshot, and updates as changesets."""

from kg.sparql.lexer import SparqlSyntaxError
from kg.sparql.parser import parse_path, parse_query, parse_update
from kg.sparql.printer import to_sparql

__all__ = ["SparqlSyntaxError", "parse_path", "parse_query", "parse_update", "to_sparql"]
