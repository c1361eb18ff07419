"""The ontology library, and reuse from it."""

from kg.facade.core import Core


class Library(Core):
    pass
