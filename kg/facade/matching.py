"""Which resources of two graphs are the same."""

from kg.facade.core import Core


class Matching(Core):
    pass
