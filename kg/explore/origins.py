"""Where a triple is stated, and since when."""

from dataclasses import dataclass
from typing import Any

from kg.explore.results import Triple
from kg.store.journal import Revision
from kg.store.store import Store
from kg.store.terms import Term


@dataclass(frozen=True)
class Origin:
    """A graph that states a triple, and the last revision that added it there. The unnamed graph is empty text."""

    graph: Term
    revision: Revision

    def to_json(self) -> dict[str, Any]:
        return {"graph": self.graph[1:-1] or None, "revision": self.revision.to_json()}


def origins(store: Store, triple: Triple) -> list[Origin]:
    """The journal is read backwards. Its first additions, often the bulk of it, need no reading: they are last."""
    snapshot, (s, p, o) = store.snapshot(), triple
    graphs, found = set(snapshot.terms.decode(snapshot.match(s, p, o)["g"])), []
    additions = [revision for revision in store.journal.log(until=snapshot.revision) if revision.added]
    for revision in additions:
        if not graphs:
            break
        added = set(graphs)
        if revision is not additions[-1]:
            frames = store.journal.quads(revision.revision, "added")
            added &= {graph for frame in frames for graph in frame.filter(s=s, p=p, o=o)["g"]}
        found += [Origin(graph, revision) for graph in sorted(added)]
        graphs -= added
    return found
