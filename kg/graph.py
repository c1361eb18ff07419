"""The library's front door."""

from kg.facade.history import History


class KnowledgeGraph(History):
    """An RDF store with its history, and everything that Ontoloom does with one. Each command is a method."""
