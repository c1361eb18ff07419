"""Which resources of two graphs are the same: filter, weigh the evidence, and give each at most one partner."""

from kg.link.matching.matcher import Matcher
from kg.link.matching.results import Match, Matches

__all__ = ["Match", "Matcher", "Matches"]
