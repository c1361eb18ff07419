"""Sheets to OWL, with the column templates of ROBOT."""

from kg.authoring.template.axioms import Templated, from_sheets
from kg.authoring.template.columns import read_table
from kg.authoring.template.saving import save

__all__ = ["Templated", "from_sheets", "read_table", "save"]
