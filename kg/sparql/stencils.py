"""Programs ask the same short query about one resource after another, so its tree is built once, with gaps for IRIs."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

type Tokens = tuple[tuple[str, str], ...]
type Stencil = Callable[[Sequence[str]], Any]
"""Makes a parse tree, given the IRIs for its gaps."""

_GAP = "<gap "  # which no IRI can start with


def with_gaps(tokens: Sequence[tuple[str, str]]) -> tuple[Tokens, list[str]]:
    """The tokens with a numbered gap for each IRI other than a datatype, and those IRIs."""
    blanked = list(tokens)
    iris: list[str] = []
    for at, (name, value) in enumerate(tokens):
        if name == "IRI" and tokens[at - 1][1] != "^^":
            blanked[at] = name, f"{_GAP}{len(iris)}>"
            iris.append(value)
    return tuple(blanked), iris


def stencil(node: Any) -> Stencil:
    """The stencil of a tree that was parsed with gaps. ValueError if one lies inside a term, as in a triple term."""
    return _filler(node) or (lambda _: node)


def _filler(node: Any) -> Stencil | None:
    """None for a part that has no gap, and so is shared by every tree."""
    if isinstance(node, str):
        if node.find(_GAP) > 0:
            raise ValueError(node)
        return itemgetter(int(node[len(_GAP) : -1])) if node.startswith(_GAP) else None
    is_tuple = isinstance(node, tuple)
    children = node if is_tuple else [getattr(node, name) for name in getattr(node, "__dataclass_fields__", ())]
    fillers = [(at, filler) for at, child in enumerate(children) if (filler := _filler(child))]

    def fill(iris: Sequence[str]) -> Any:
        filled = list(children)
        for at, filler in fillers:
            filled[at] = filler(iris)
        return tuple(filled) if is_tuple else type(node)(*filled)

    return fill if fillers else None
