"""From text to a graph's entities."""

from kg.facade.core import Core


class Linking(Core):
    pass
