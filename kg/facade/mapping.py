"""Tables and databases as RDF."""

from kg.facade.core import Core


class Mapping(Core):
    pass
