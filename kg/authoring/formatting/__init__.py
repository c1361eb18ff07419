"""One stable layout for an ontology file, in its own syntax, with its comments and every literal as written."""

from kg.authoring.formatting.files import Formatted, format_files, formatted_text

__all__ = ["Formatted", "format_files", "formatted_text"]
