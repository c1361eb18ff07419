"""SHACL validation on columns: Core and SPARQL, reports, the write guard, and shapes drafted from data."""

from kg.shacl.model import ShapeError, Shapes
from kg.shacl.reader import read_shapes
from kg.shacl.report import Report, Result
from kg.shacl.validation import validate

__all__ = ["Report", "Result", "ShapeError", "Shapes", "read_shapes", "validate"]
