"""Daily work on an ontology."""

from kg.facade.core import Core


class Authoring(Core):
    pass
