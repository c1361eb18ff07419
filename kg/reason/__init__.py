"""Inference: one rule engine for RDFS, OWL 2 RL, OWL 2 EL and users' rules, with proofs, checks and patterns.

`closure`, `classify` and `check` work on any snapshot. They are imported when first used, so that reading a store's
patterns does not load the engine.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kg.reason.checking import check
    from kg.reason.classification import classify
    from kg.reason.inferences import closure

__all__ = ["check", "classify", "closure"]

_HOMES = {"check": "checking", "classify": "classification", "closure": "inferences"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
