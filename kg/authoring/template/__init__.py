"""Sheets to OWL, with the column templates of ROBOT."""

from kg.authoring.template.axioms import Templated, from_sheets
from kg.authoring.template.columns import read_table

__all__ = ["Templated", "from_sheets", "read_table"]
