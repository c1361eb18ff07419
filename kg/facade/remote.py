"""Other engines."""

from kg.facade.core import Core


class Remote(Core):
    pass
