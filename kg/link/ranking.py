"""Collective ranking: the candidates of a passage's mentions vouch for one another.

After Nooralahzadeh et al. (NLDB 2016). The naive method adds to each candidate's local score its relatedness to the
other mentions' candidates. The PageRank-like one iterates V = (1 - λ) M V + λ S, where M holds the relatedness of
candidates and S gives each mention's weight to its candidates. After each round, S is dealt again by the product of a
candidate's local score and the rank that reached it.
"""

from dataclasses import dataclass

import numpy as np

from kg.explore.arrays import Array
from kg.link.options import Method

_RESTART = 0.8  # the published λ: how much of each step returns to the mentions
_STEPS, _ROUNDS = 3, 6
_COHERENCE, _NO_SUPPORT = 2.0, 0.01
_NAIVE_COHERENCE = 6.0


@dataclass(frozen=True)
class Problem:
    """The candidates of all mentions, in one row of arrays, grouped by mention."""

    mention: Array
    """For each candidate, the number of its mention."""
    local: Array
    """Its compatibility with the mention, as a logarithm."""
    related: Array
    """Relatedness of each two candidates."""
    qualified: Array
    """Extra support between a candidate and a candidate of the name that qualifies it."""
    closeness: Array
    """How much each mention (column) counts as evidence for another (row); 0 on the diagonal."""


@dataclass(frozen=True)
class Ranking:
    shares: Array
    """Each candidate's share of its mention."""
    votes: Array
    """What each candidate (row) received from each mention (column)."""


def rank(problem: Problem, method: Method) -> Ranking:
    mention = problem.mention
    firsts = np.flatnonzero(np.diff(mention, prepend=-1))

    def shares_of(scores: Array) -> Array:
        odds = np.exp(scores - np.maximum.reduceat(scores, firsts)[mention])
        shares: Array = (odds / np.add.reduceat(odds, firsts)[mention]).astype(np.float32)
        return shares

    shares = shares_of(problem.local)
    # Squared, so that one close tie outweighs many loose ones.
    edges = problem.related**2 * problem.closeness[np.ix_(mention, mention)] + problem.qualified
    if method is Method.NAIVE:
        shares = shares_of(problem.local + _NAIVE_COHERENCE * (edges @ shares))
    elif method is Method.PAGERANK:
        # A candidate with only faint links passes on little: scaling each column to 1 would make them strong.
        moves = edges / np.maximum(edges.sum(axis=0), 1)
        for _ in range(_ROUNDS):
            visits = shares
            for _ in range(_STEPS):
                visits = (1 - _RESTART) * (moves @ visits) + _RESTART * shares
            shares = shares_of(problem.local + _COHERENCE * np.log(_NO_SUPPORT * np.sqrt(len(firsts)) + edges @ visits))
    return Ranking(shares, np.add.reduceat(edges * shares, firsts, axis=1))
