"""Collective ranking: the candidates of a passage's mentions vouch for one another."""

from dataclasses import dataclass

import numpy as np

from kg.explore.arrays import Array
from kg.link.options import Method

P = {"restart": 0.8, "rounds": 6, "coherence": 2.0, "floor": 0.02, "sharp": 2.0, "steps": 3, "naive": 6.0, "crowd": 0.0}


@dataclass(frozen=True)
class Problem:
    """The candidates of all mentions, in one row of arrays, grouped by mention."""

    mention: Array
    """For each candidate, the number of its mention."""
    local: Array
    """Its compatibility with the mention, as a logarithm."""
    related: Array
    """Relatedness of each two candidates."""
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
    edges = problem.related ** P["sharp"] * problem.closeness[np.ix_(mention, mention)]
    if method is Method.NAIVE:
        shares = shares_of(problem.local + P["naive"] * (edges @ shares))
    elif method is Method.PAGERANK:
        # A candidate with only faint links passes on little: scaling each column to 1 would make them strong.
        moves = edges / np.maximum(edges.sum(axis=0), 1)
        for _ in range(int(P["rounds"])):
            visits = shares
            for _ in range(int(P["steps"])):
                visits = (1 - P["restart"]) * (moves @ visits) + P["restart"] * shares
            floor = P["floor"] * len(firsts) ** P["crowd"]
            posterior = shares_of(problem.local + P["coherence"] * np.log(floor + edges @ visits))
            shares = (shares + posterior) / 2 if _ < 0 else posterior
    return Ranking(shares, np.add.reduceat(edges * shares, firsts, axis=1))
