"""Property paths as plain patterns. Outside `*`, `+` and `?`, a path counts each route, as joins and unions do."""

from collections.abc import Callable

from kg.sparql.tree import Call, Filter, Group, Pattern, Triple, Union
from kg.store import paths


def spelt_out(triple: Triple, fresh: Callable[[], str]) -> list[Pattern]:
    """Patterns in which only repeated paths are left. `fresh` gives the hidden variables that tell routes apart."""
    start, end = triple.subject, triple.object
    match triple.predicate:
        case paths.Inverse(inner):
            return spelt_out(Triple(end, inner, start), fresh)
        case paths.Sequence(links):
            nodes = [start, *(fresh() for _ in links[1:]), end]
            return [
                part for link in map(Triple, nodes, links, nodes[1:], strict=False) for part in spelt_out(link, fresh)
            ]
        case paths.Alternative(branches):
            return [Union(tuple(Group(tuple(spelt_out(Triple(start, one, end), fresh))) for one in branches))]
        case paths.Negated(excluded):
            link = fresh()
            return [Group((Triple(start, link, end), Filter(Call("NOT IN", (link, *excluded)))))]
    return [triple]
