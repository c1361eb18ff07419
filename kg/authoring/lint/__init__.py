"""Lint: rules that are each a query with a level and a fix, and what they find."""

from kg.authoring.lint.findings import Finding, LintReport, lint
from kg.authoring.lint.rulebook import Rule, rules_for

__all__ = ["Finding", "LintReport", "Rule", "lint", "rules_for"]
