"""Diagrams as boxes and curves, laid out from left to right."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from textwrap import shorten

from kg.authoring.site.catalogue import Entry, tree

_WIDTH, _HEIGHT, _ROW, _MARGIN = 190, 28, 38, 6
_LETTERS = 26
_MOST_NEIGHBOURS, _MOST_IN_OVERVIEW, _OVERVIEW_DEPTH = 10, 40, 4


@dataclass(frozen=True)
class Box:
    """`entry` is None for the box that counts what was left out."""

    x: float
    y: float
    text: str
    entry: Entry | None
    is_focus: bool = False
    width: int = _WIDTH
    height: int = _HEIGHT


@dataclass(frozen=True)
class Arrow:
    """`style` is parent, inferred or relation. A relation's text ends at `x`, `y`."""

    path: str
    style: str
    text: str
    x: float
    y: float


@dataclass
class Diagram:
    boxes: list[Box] = field(default_factory=list)
    arrows: list[Arrow] = field(default_factory=list)

    @property
    def width(self) -> float:
        return max(box.x for box in self.boxes) + _WIDTH + _MARGIN

    @property
    def height(self) -> float:
        return max(box.y for box in self.boxes) + _HEIGHT + _MARGIN

    def box(self, x: float, row: float, entry: Entry | str, is_focus: bool = False) -> Box:
        text = entry if isinstance(entry, str) else entry.label
        text = text if len(text) <= _LETTERS else text[: _LETTERS - 1].rstrip() + "…"
        self.boxes.append(
            Box(x + _MARGIN, row * _ROW + _MARGIN, text, None if isinstance(entry, str) else entry, is_focus)
        )
        return self.boxes[-1]

    def arrow(self, start: Box, end: Box, style: str, text: str = "") -> None:
        """From the side of one box to the facing side of another."""
        x1, x2 = (start.x + _WIDTH, end.x) if start.x < end.x else (start.x, end.x + _WIDTH)
        y1, y2 = start.y + _HEIGHT / 2, end.y + _HEIGHT / 2
        bend, level = (x1 + 25, x1 + 50) if text else ((x1 + x2) / 2, x2 + (10 if x2 < x1 else -10))
        path = f"M{x1:g} {y1:g}C{bend:g} {y1:g} {bend:g} {y2:g} {level:g} {y2:g}H{x2:g}"
        self.arrows.append(Arrow(path, style, shorten(text, 24, placeholder="…"), x2 - 12, y2 - 5))


def _style(child: Entry, parent: Entry) -> str:
    return "inferred" if parent.term in child.inferred_parents else "parent"


def _some(items: Sequence[tuple[str, Entry]]) -> list[tuple[str, Entry | str]]:
    if len(items) <= _MOST_NEIGHBOURS:
        return list(items)
    return [*items[: _MOST_NEIGHBOURS - 1], ("", f"and {len(items) - _MOST_NEIGHBOURS + 1:,} more")]


def neighbourhood(entry: Entry) -> Diagram | None:
    """Parents on the left; children, then related terms, on the right."""
    left = _some([("", parent) for parent in entry.parents])
    right = _some([("", child) for child in entry.children]) + _some(entry.links)
    if not left and not right:
        return None
    diagram, rows = Diagram(), max(len(left), len(right))
    middle = _WIDTH + 60 if left else 0
    focus = diagram.box(middle, (rows - 1) / 2, entry, is_focus=True)
    for row, (_, parent) in enumerate(left):
        box = diagram.box(0, row + (rows - len(left)) / 2, parent)
        diagram.arrow(focus, box, _style(entry, parent) if isinstance(parent, Entry) else "parent")
    for row, (relation, other) in enumerate(right):
        box = diagram.box(middle + _WIDTH + (190 if entry.links else 60), row + (rows - len(right)) / 2, other)
        if relation:
            diagram.arrow(focus, box, "relation", relation)
        elif isinstance(other, Entry):
            diagram.arrow(box, focus, _style(other, entry))
    return diagram


def overview(classes: list[Entry]) -> Diagram | None:
    """As many of the hierarchy's top levels as fit, with each class level with the first one under it."""
    steps = [step for step in tree(classes) if step.depth or step.opens]
    levels = range(_OVERVIEW_DEPTH, 0, -1)
    depth = next((one for one in levels if sum(step.depth < one for step in steps) <= _MOST_IN_OVERVIEW), 1)
    steps = [step for step in steps if step.depth < max(depth, 2)]
    diagram, path, row = Diagram(), list[Box](), -1
    for step in steps[:_MOST_IN_OVERVIEW]:
        row += step.depth < len(path) or not path
        del path[step.depth :]
        box = diagram.box(step.depth * (_WIDTH + 50), row, step.entry)
        if path and (parent := path[-1].entry):
            diagram.arrow(box, path[-1], _style(step.entry, parent))
        path.append(box)
    if len(steps) > _MOST_IN_OVERVIEW:
        diagram.box(0, row + 1, f"and {len(steps) - _MOST_IN_OVERVIEW:,} more")
    return diagram if steps else None
