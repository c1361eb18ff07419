"""From evidence to decisions.

No labelled pairs are needed. A record that has a partner shows, in its runner-up, what the best candidate of a record
without one looks like. So the likely pairs and their runners-up are examples of both kinds, and a logistic model is
fitted to them in rounds.
"""

import numpy as np
import numpy.typing as npt
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.special import expit, logit

from kg.errors import InputError
from kg.link.matching.evidence import Evidence
from kg.link.matching.vectors import Rows, Scores

# The model before any example has been seen; small inputs stay close to it.
_PRIOR = {
    "same name": 2.0,
    "same name in context": 2.0,
    "few edits": 1.0,
    "another word": -6.0,
    "name words": 3.0,
    "name spelling": 5.0,
    "name within name": 1.5,
    "code in text": 1.5,
    "rare words": 2.0,
    "same code": 1.5,
    "similar code": 1.5,
    "different code": -1.0,
    "different number": -1.0,
    "matched neighbours": 5.0,
    "different domain and range": -8.0,
    "different neighbours": -0.1,
}
_PRIOR_BIAS = -7.0
_PRIOR_FOR_VALUES = {"similar": 1.5, "different": -1.0}
_TRUST_IN_PRIOR = 1.0
_FEWEST_EXAMPLES = 10
_MOST_EXAMPLES = 10_000
_EXCLUSION = 0.7
_ROUNDS = 8
_FAINTEST = -6.0


def assigned(left: Rows, right: Rows, odds: Scores, least: float) -> npt.NDArray[np.bool_]:
    """The pairs that give each record at most one partner, with the greatest sum of log-odds above `least`."""
    taken = np.zeros(len(odds), dtype=bool)
    open = np.flatnonzero(odds > least)
    # A pair worth more than its two best rivals together is in the best assignment. The solver, which is quadratic,
    # gets only what is left.
    while len(open):
        gains = odds[open] - least
        best = mutual_best(left[open], right[open], gains)
        margins = gains * best
        for side in (left, right):
            winners, rivals = runners_up(side[open], gains, best)
            margins[winners] -= gains[rivals]
        sure = open[margins > 0]
        taken[sure] = True
        open = open[~(np.isin(left[open], left[sure]) | np.isin(right[open], right[sure]))]
        if len(sure) * 50 < len(open):
            taken[open[_solved(left[open], right[open], odds[open] - least)]] = True
            break
    return taken


def _solved(left: Rows, right: Rows, gains: Scores) -> npt.NDArray[np.bool_]:
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in (left, right))
    weights = sparse.csr_array((np.round(gains * 1000) + 1, (rows, columns)), dtype=np.float64)
    # Each row also gets a column of its own, which stands for having no partner.
    choices = sparse.hstack([weights, sparse.eye_array(weights.shape[0])], format="csr")
    taken: npt.NDArray[np.bool_] = min_weight_full_bipartite_matching(choices, maximize=True)[1][rows] == columns
    return taken


def mutual_best(left: Rows, right: Rows, odds: Scores) -> npt.NDArray[np.bool_]:
    """The pairs in which each record is the other's best."""
    order = np.argsort(-odds, kind="stable")
    best = np.zeros(len(odds), dtype=bool)
    mine, theirs = (np.unique(side[order], return_index=True)[1] for side in (left, right))
    best[order[np.intersect1d(mine, theirs)]] = True
    return best


def runners_up(side: Rows, scores: Scores, taken: npt.NDArray[np.bool_]) -> tuple[Rows, Rows]:
    """Taken pairs, beside the best other pair of the same record on one side."""
    pairs = pl.DataFrame({"record": side, "score": scores}).with_row_index("pair")
    others = pairs.filter(~taken).sort("score", "pair").unique("record", keep="last")
    found = pairs.filter(taken).join(others, on="record", maintain_order="left")
    return found["pair"].to_numpy(), found["pair_right"].to_numpy()


def self_taught(left: Rows, right: Rows, evidence: Evidence) -> Scores:
    """The log-odds that each pair is one thing."""
    table = np.column_stack([np.ones(len(left), np.float32), *evidence.values()])
    prior = np.array([_PRIOR_BIAS, *(_PRIOR.get(name) or _PRIOR_FOR_VALUES[name.split()[0]] for name in evidence)])
    weights: Scores = prior
    shift = 0.0
    records = min(len(np.unique(left)), len(np.unique(right)))
    for _ in range(_ROUNDS):
        odds = table @ weights
        taken = mutual_best(left, right, odds)
        belief = expit(odds + shift)
        winners, losers = map(
            np.concatenate, zip(*(runners_up(side, odds, taken) for side in (left, right)), strict=True)
        )
        winners, losers = (pairs[:: len(pairs) // _MOST_EXAMPLES + 1] for pairs in (winners, losers))
        examples = np.concatenate([winners, losers])
        weights = _fitted(
            table[examples], np.arange(len(examples)) < len(winners), np.tile(belief[winners], 2) / 2, prior
        )
        shift = _shift((table @ weights)[taken], records)
    final: Scores = table @ weights
    return final + _shift(final[assigned(left, right, final, _FAINTEST)], records)


def forest(left: Rows, right: Rows, evidence: Evidence, labels: Scores) -> Scores:
    """The log-odds by a random forest and `self_taught`. `labels` are 1, 0 or NaN; the rivals of a 1 count as 0."""
    from sklearn.ensemble import RandomForestClassifier

    same = labels == 1
    known = ~np.isnan(labels) | np.isin(left, left[same]) | np.isin(right, right[same])
    if same.sum() < _FEWEST_EXAMPLES or (known & ~same).sum() < _FEWEST_EXAMPLES:
        raise InputError(
            f"training needs {_FEWEST_EXAMPLES} matching pairs and as many rivals or pairs labelled as different; "
            f"there are {same.sum()} and {(known & ~same).sum()}"
        )
    table = np.column_stack([self_taught(left, right, evidence), *evidence.values()])
    model = RandomForestClassifier(100, min_samples_leaf=3, class_weight="balanced", random_state=0, n_jobs=-1)
    odds: Scores = logit(model.fit(table[known], same[known]).predict_proba(table)[:, 1].clip(0.002, 0.998))
    # Labelled pairs do not show how many records have no partner, which the other model has estimated.
    unaided: Scores = table[:, 0]
    return (odds + unaided) / 2


def _fitted(table: Scores, truth: npt.NDArray[np.bool_], importance: Scores, prior: Scores) -> Scores:
    """Logistic regression drawn towards `prior`, by damped Newton steps."""
    weights = prior.copy()
    for _ in range(25):
        predicted = expit(table @ weights)
        slope = table.T @ (importance * (predicted - truth)) + _TRUST_IN_PRIOR * (weights - prior)
        curve = (table.T * (importance * predicted * (1 - predicted))) @ table + _TRUST_IN_PRIOR * np.eye(len(prior))
        step = np.linalg.solve(curve, slope)
        weights -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < 0.01:
            break
    return weights


def _shift(odds: Scores, records: int) -> float:
    """The log-odds that a record has a partner at all, by expectation-maximisation.

    A record without one can only take another such record, so where few are left over, a faint pair is likelier true.
    """
    shift = 0.0
    for _ in range(20):
        share = (expit(odds + shift).sum() + 1) / (records + 2)
        shift = float(logit(share) - _EXCLUSION * np.log(1 - share))
    return shift
