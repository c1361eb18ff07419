"""Extractors that turn one field's prose into statements of its ontology."""
