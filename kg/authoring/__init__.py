"""Ontology authoring: a library to choose from, reuse, and the daily work from first edit to release."""
