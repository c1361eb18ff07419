"""The message of a result."""

from collections.abc import Sequence

from kg.shacl.model import Constraint, Shape
from kg.shacl.names import Names, in_language
from kg.store.terms import Term, lexical


def message_of(shape: Shape, constraint: Constraint, names: Names, own: Sequence[Term] | None = None) -> str:
    """The result's own message or the shape's, in the reader's language, else what the constraint demands."""
    messages = own or constraint.messages or shape.messages
    return lexical(in_language(messages, names.language)) if messages else f"Expected {constraint.describe(names)}"
