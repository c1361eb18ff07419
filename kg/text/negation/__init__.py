"""Negation and uncertainty in English and Spanish: cues, their scopes, and the status they give to a mention.

>>> text = "No stones, but sludge cannot be excluded."
>>> [(found.scope.of(text), found.status) for found in detector().find(text)]
[('stones', 'negated'), ('sludge', 'uncertain')]
"""

from kg.text.negation.model import Detector, Negation, NegationResult, status_of
from kg.text.negation.rules import RuleDetector, detector

__all__ = ["Detector", "Negation", "NegationResult", "RuleDetector", "detector", "status_of"]
