"""Strongly connected components, which tell recursive shapes, and nodes that depend on each other, from the rest."""

from collections.abc import Callable, Hashable, Iterable, Iterator


def components[Vertex: Hashable](
    vertices: Iterable[Vertex], successors: Callable[[Vertex], Iterable[Vertex]]
) -> Iterator[list[Vertex]]:
    """The components reachable from `vertices`, each after all that it leads to. Tarjan's method, without recursion."""
    lowest: dict[Vertex, int] = {}
    finished: set[Vertex] = set()
    stack: list[Vertex] = []

    def enter(vertex: Vertex) -> tuple[Vertex, int, Iterator[Vertex]]:
        lowest[vertex] = len(stack)
        stack.append(vertex)
        return vertex, lowest[vertex], iter(successors(vertex))

    for root in vertices:
        trail = [] if root in lowest else [enter(root)]
        while trail:
            vertex, position, remaining = trail[-1]
            for successor in remaining:
                if successor not in lowest:
                    trail.append(enter(successor))
                    break
                if successor not in finished:
                    lowest[vertex] = min(lowest[vertex], lowest[successor])
            else:
                trail.pop()
                if lowest[vertex] == position:
                    component = stack[position:]
                    del stack[position:]
                    finished.update(component)
                    yield component
                else:
                    lowest[trail[-1][0]] = min(lowest[trail[-1][0]], lowest[vertex])
