"""What a SPARQL constraint reads, as paths from the focus node.

That tells the guard which focus nodes a change can affect, and lets a query run on the few triples that it needs.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from kg.shacl.data import DataGraph
from kg.shacl.delta import Delta
from kg.shacl.nodes import union
from kg.shacl.routes import is_nullable, single_steps
from kg.sparql import tree
from kg.store import paths
from kg.store.paths import Path
from kg.store.quads import NO_QUADS, Ids

type Route = tuple[Path, ...]
"""The paths that lead, one after another, from the focus node to the value of a variable."""


@dataclass(frozen=True)
class Read:
    """A path that a query walks, from the ends of a route or, without one, from anywhere."""

    route: Route | None
    path: Path


class Footprint:
    def __init__(self, query: tree.Query, anchors: Mapping[str, Route]) -> None:
        """`anchors` has a route for each pre-bound variable that varies with the focus node."""
        self._anchors = dict(anchors)
        self.reads = tuple(dict.fromkeys(self._of_query(query)))

    def affected(self, delta: Delta) -> Ids | None:
        """The focus nodes for which the query can answer differently after a change; None for any."""
        for read in self.reads:
            if read.route is None and (is_nullable(read.path) or delta.touches(read.path)):
                return None
        return union(
            delta.after.origins(_joined(read.route), delta.starts(read.path))
            for read in self.reads
            if read.route is not None
        )

    def quads(self, data: DataGraph, focus: Ids) -> pl.DataFrame | None:
        """Quads that are enough to answer the query for some focus nodes; None if it may need all."""
        match = data.snapshot.match
        found = [NO_QUADS]
        for read in self.reads:
            steps = tuple(dict.fromkeys(single_steps(read.path)))
            starts: pl.Series | None = None
            if read.route is not None:
                ends = data.reach(_joined(read.route), focus)
                if steps != (read.path,):
                    ends = data.reach(paths.ZeroOrMore(paths.Alternative(steps)), ends)
                starts = pl.Series(ends)
                if is_nullable(read.path):  # a path of no length starts only at nodes of the graph
                    found += [match(s=starts).unique("s"), match(o=starts).unique("o")]
            elif is_nullable(read.path):
                return None
            for step in steps:
                link = step.path if isinstance(step, paths.Inverse) else step
                predicate = link if isinstance(link, str) else None
                if predicate is None and starts is None:
                    return None
                found.append(match(starts, predicate) if link is step else match(None, predicate, starts))
        return pl.concat(found)

    def _of_query(self, query: tree.Query) -> Iterator[Read]:
        yield from self._of_group(query.where, self._anchors)
        yield from self._of_part((query.projection, query.group_by, query.having, query.order_by), self._anchors)

    def _of_group(self, group: tree.Group, inherited: Mapping[str, Route]) -> Iterator[Read]:
        routes = dict(inherited)
        pending = [part for part in group.parts if isinstance(part, tree.Triple)]
        while triple := next((each for each in pending if each.subject in routes or each.object in routes), None):
            pending.remove(triple)
            forwards = triple.subject in routes
            start, end = (triple.subject, triple.object) if forwards else (triple.object, triple.subject)
            path = _path(triple) if forwards else paths.inverted(_path(triple))
            yield Read(routes[str(start)], path)
            if tree.is_variable(end):
                routes.setdefault(str(end), (*routes[str(start)], path))
        yield from (Read(None, _path(triple)) for triple in pending)

        # An inner pattern may rely only on variables that are certainly bound when it is evaluated.
        bound = dict(self._anchors)
        for part in sorted(group.parts, key=lambda part: isinstance(part, tree.Filter)):
            if isinstance(part, tree.Triple):
                bound |= {name: routes[name] for name in tree.variables(part) if name in routes}
            else:
                yield from self._of_part(part, bound)

    def _of_part(self, part: object, routes: Mapping[str, Route]) -> Iterator[Read]:
        for node in tree.walk(part, skip=(tree.Group, tree.Query)):
            if isinstance(node, tree.Query):
                yield from self._of_query(node)
            elif isinstance(node, tree.Group):
                yield from self._of_group(node, routes)


def _path(triple: tree.Triple) -> Path:
    return paths.Negated(()) if tree.is_variable(triple.predicate) else triple.predicate


def _joined(route: Route) -> Path | None:
    return paths.Sequence(route) if route else None
