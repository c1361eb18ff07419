"""Finding, for an inferred triple, a rule and premises that give it.

Nothing is recorded while inferring but the step at which each triple arrived. Premises from earlier steps are found by
matching rules backwards, so a proof can never run in a circle.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kg.reason import equality
from kg.reason.builtins import Builtins
from kg.reason.facts import ASSERTED, Facts, groups
from kg.reason.matching import Goal, Matcher, Rows
from kg.reason.names import WORK
from kg.reason.rules import Atom, Rule
from kg.reason.tables import Ids
from kg.store.terms import OWL

GLOSSES = {"eq-sym": "sameness holds both ways", "eq-trans": "the same as the same", "dt-eq": "the same value"}


class Fact(NamedTuple):
    """A triple of ids. With `before`, it says that `s` and `o` are joined by owl:sameAs triples older than that."""

    s: int
    p: int
    o: int
    before: int = 0


class Derivation(NamedTuple):
    rule: str
    gloss: str = ""
    premises: tuple[Fact, ...] = ()


class Deriver:
    """Finds one step of a proof. `custom` gives the premises for the rules that the engine does not run itself."""

    def __init__(
        self, facts: Facts, rules: Sequence[Rule], custom: Callable[[Fact, str, int], list[Fact]] | None = None
    ) -> None:
        self.facts = facts
        self.builtins = Builtins(facts)
        self.matcher = Matcher(facts, self.builtins)
        self.custom = custom
        self.same_as = facts.names.id(OWL.sameAs)
        self._heads = [(rule.pairwise, Goal.of(atom, facts)) for rule in rules for atom in rule.pairwise.head]
        self._links = {facts.names.id(name) for name in (WORK.anchor, WORK.spread, WORK.crowd)}
        self._rival = facts.names.id(WORK.rival)
        self._chains: dict[Fact, list[int]] = {}

    def normalised(self, fact: Fact) -> Fact:
        """The triple that a fact stands for in a proof."""
        if fact.before:
            origin = self.facts.origin(*fact[:3])
            direct = origin and origin.step < fact.before and origin.rule not in equality.COPYING
            return fact._replace(before=0) if direct else fact
        origin = self.facts.origin(*fact[:3]) if fact.p in self._links or fact.p == self.same_as else None
        if origin and origin.rule in equality.COPYING and fact.s != fact.o:
            return self.normalised(Fact(fact.s, self.same_as, fact.o, origin.step))
        return fact

    def derivation(self, fact: Fact) -> Derivation:
        if fact.before:
            return self._sameness(fact)
        origin = self.facts.origin(*fact[:3])
        assert origin, "only triples that hold are proved"
        if origin.rule == ASSERTED:
            return Derivation(ASSERTED)
        best: tuple[tuple[int, ...], Derivation] | None = None
        wanted = fact._replace(p=self.same_as) if fact.p == self._rival else fact
        for rule, seed in self._concluding(wanted):
            found = self.best_match(rule, seed, origin.step)
            if found and (best is None or found[0] < best[0]):
                best = found
        if best:
            return best[1]
        return Derivation(origin.rule, "", tuple(self.custom(fact, origin.rule, origin.step)) if self.custom else ())

    def best_match(self, rule: Rule, seed: dict[str, int], before: int) -> tuple[tuple[int, ...], Derivation] | None:
        """The match of a rule's body that extends `seed` with the earliest premises, and its cost."""
        goals = [Goal.of(Atom(atom.terms), self.facts) for atom in rule.body]
        if any(not isinstance(goal.p, str) and goal.p not in self.facts.changed for goal in goals):
            return None
        start = Rows({name: np.array([id]) for name, id in seed.items()})
        calls = [call for call in rule.calls if call.name != "no-detour"]  # a saving, which may not hold any longer
        for rows in self.matcher.solve(goals, calls, frozenset(rule.variables), start):
            steps = np.array([np.zeros(rows.size, np.int64), *(self._steps(goal, rows) for goal in goals)])
            latest, inferred = steps.max(axis=0), (steps > 0).sum(axis=0)
            at = np.lexsort((inferred, latest))[0]
            if latest[at] < before:
                premises = tuple(Fact(*(int(rows.column(slot)[at]) for slot in goal[:3])) for goal in goals)
                # The fewest inferred premises make the shortest proof, as a rule.
                return (int(inferred[at]), int(latest[at]), len(goals)), Derivation(rule.name, rule.gloss, premises)
        return None

    def _concluding(self, fact: Fact) -> Iterator[tuple[Rule, dict[str, int]]]:
        """The rules with a head that fits a triple, each with the bindings that make it fit."""
        for rule, head in self._heads:
            seed: dict[str, int] = {}
            slots = zip(head[:3], fact[:3], strict=True)
            if all((seed.setdefault(slot, id) if isinstance(slot, str) else slot) == id for slot, id in slots):
                yield rule, seed

    def _steps(self, goal: Goal, rows: Rows) -> Ids:
        s, o, steps = rows.column(goal.s), rows.column(goal.o), np.zeros(rows.size, np.int64)
        for predicate, where in groups(rows.column(goal.p)):
            steps[where] = self.facts.steps(predicate, s[where], o[where])
        return steps

    def _sameness(self, fact: Fact) -> Derivation:
        """Halve the shortest chain of links between two things, down to single links."""
        chain = self._chains.get(fact) or equality.chain(self.facts, self.builtins, fact.s, fact.o, fact.before)
        if len(chain) == 2:
            if self.builtins.literal(np.array(chain)).all():
                return Derivation("dt-eq", GLOSSES["dt-eq"])
            return Derivation("eq-sym", GLOSSES["eq-sym"], (fact._replace(s=fact.o, o=fact.s),))
        middle = len(chain) // 2
        halves = {fact._replace(s=half[0], o=half[-1]): half for half in (chain[: middle + 1], chain[middle:])}
        self._chains.update(halves)
        return Derivation("eq-trans", GLOSSES["eq-trans"], tuple(halves))
