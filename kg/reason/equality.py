"""owl:sameAs, by groups rather than by pairs.

Each group has a representative. Rules copy triples to it, and only at the end are they spread over the other members.
A group too large for that, a crowd, stays linked through its representative, and queries are rewritten to follow.
"""

from typing import Any, NamedTuple

import numpy as np

from kg.reason.builtins import Builtins
from kg.reason.facts import Facts, groups
from kg.reason.names import WORK
from kg.reason.tables import NO_IDS, Ids, among, distinct, firsts, pairs
from kg.store.terms import OWL

RULE = "eq-trans"
COPYING = (RULE, "eq-rep-s", "eq-rep-o")
"""The rules whose owl:sameAs triples only repeat what chains of others say."""

_SPARE_PAIRS = 250_000  # groups are spread, smallest first, while their pairs are within this plus eight a member


class Groups(NamedTuple):
    """Everything that is the same as something else, sorted, each beside its representative."""

    members: Ids = NO_IDS
    representatives: Ids = NO_IDS

    @classmethod
    def of(cls, facts: Facts, builtins: Builtins) -> Groups:
        left, right = links(facts, builtins)
        if not len(left):
            return cls()
        from scipy.sparse.csgraph import connected_components

        members, matrix = _graph(left, right)
        components = connected_components(matrix, directed=False)[1]
        order = np.lexsort((builtins.literal(members), components))  # the least id that is not a literal leads
        return cls(members, members[order[firsts(components[order])]][components])

    def anchor(self, facts: Facts, constants: Ids) -> None:
        """Say where triples must be copied: to the representative, and to any member that a rule names."""
        names, moved = facts.names, self.members != self.representatives
        members, representatives = self.members[moved], self.representatives[moved]
        facts.step += 1
        facts.add(names.id(OWL.sameAs), representatives, members, RULE)
        facts.add(names.id(WORK.anchor), members, representatives, RULE)
        named = among(members, constants)
        facts.add(names.id(WORK.anchor), representatives[named], members[named], RULE)

    def spread(self, facts: Facts) -> None:
        """Say which members get all of their representative's triples, and which are in a crowd."""
        representatives, sizes = np.unique(self.representatives, return_counts=True)
        order = sizes.argsort(kind="stable")
        fits = (sizes[order] * (sizes[order] - 8)).clip(0).cumsum() <= _SPARE_PAIRS
        small = among(self.representatives, np.sort(representatives[order[fits]]))
        moved = self.members != self.representatives
        facts.step += 1
        for predicate, rows in ((WORK.spread, small & moved), (WORK.crowd, ~small & moved)):
            facts.add(facts.names.id(predicate), self.representatives[rows], self.members[rows], RULE)
        facts.add(facts.names.id(OWL.sameAs), self.members[moved], self.representatives[moved], RULE)


def links(facts: Facts, builtins: Builtins, before: int | None = None) -> tuple[Ids, Ids]:
    """The pairs that make things the same: owl:sameAs, and literals among those that have one value."""
    batches = facts.batches(facts.names.id(OWL.sameAs))
    batches = [batch for batch in batches if batch.rule not in COPYING and (before is None or batch.step < before)]
    left, right = pairs(tuple(batch.run for batch in batches))
    left, right = left[left != right], right[left != right]
    if not len(left):
        return left, right
    # Two different values are a contradiction to report. Merging them would change every triple that has either.
    mixed = ~(builtins.literal(left) & builtins.literal(right))
    left, right = left[mixed], right[mixed]
    literals = distinct(np.concatenate([side[builtins.literal(side)] for side in (left, right)]))
    twins = [literals[rows] for _, rows in groups(builtins.value(literals))] if len(literals) else []
    return (
        np.concatenate([left, *(twin[:-1] for twin in twins)]),
        np.concatenate([right, *(twin[1:] for twin in twins)]),
    )


def chain(facts: Facts, builtins: Builtins, start: int, end: int, before: int) -> list[int]:
    """The shortest run of links, each in either direction and older than a step, from one thing to another."""
    from scipy.sparse.csgraph import breadth_first_order

    members, matrix = _graph(*links(facts, builtins, before))
    first, at = members.searchsorted([start, end]).tolist()
    previous = breadth_first_order(matrix, first, directed=False)[1]
    found = [end]
    while at != first:
        at = previous[at]
        found.append(int(members[at]))
    return found[::-1]


def _graph(left: Ids, right: Ids) -> tuple[Ids, Any]:
    """The ends of some links, sorted, and the links as a sparse matrix over their positions."""
    from scipy.sparse import coo_array

    members = distinct(np.concatenate([left, right]))
    places = members.searchsorted(left), members.searchsorted(right)
    return members, coo_array((np.ones(len(left)), places), shape=(len(members), len(members))).tocsr()
