"""Semi-naive evaluation: each rule is matched only against what has arrived since it last ran."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from kg.errors import LimitError
from kg.reason.builtins import Builtins
from kg.reason.facts import Facts
from kg.reason.matching import Goal, Matcher, Rows
from kg.reason.names import WORK
from kg.reason.rules import Rule
from kg.reason.tables import Ids, Mask, firsts
from kg.store.terms import OWL


class Engine:
    """Runs rules on facts that are complete up to the step `since`, and stops when they hold `limit` inferences."""

    def __init__(self, facts: Facts, limit: int, since: int = -1) -> None:
        self.facts = facts
        self.builtins = Builtins(facts)
        self.matcher = Matcher(facts, self.builtins)
        self.limit = limit
        self.since = since
        self._seen: dict[Rule, int] = {}
        self._goals: dict[Rule, list[Goal]] = {}

    def saturate(self, stages: Iterable[Sequence[Rule]]) -> bool:
        """Run each stage in turn until it gives no more. Says whether anything was added."""
        before = self.facts.inferred
        for stage in stages:
            while sum([self.run(rule) for rule in stage]):
                pass
        return self.facts.inferred > before

    def run(self, rule: Rule) -> bool:
        """Run one rule until it gives no more. Says whether it added anything."""
        before = self.facts.inferred
        while self.fire(rule):
            pass
        return self.facts.inferred > before

    def fire(self, rule: Rule) -> bool:
        """Match a rule once against what is new to it. Says whether it added anything."""
        facts = self.facts
        seen, before = self._seen.get(rule, self.since), facts.inferred
        if seen == facts.step:
            return False
        self._seen[rule] = facts.step
        if rule.same:
            self._merge(rule, seen)
        else:
            for rows in self.solutions(rule, seen):
                self.conclude(rule.name, [Goal.of(atom, facts) for atom in rule.head], rows)
        return facts.inferred > before

    def skip(self, rules: Iterable[Rule]) -> None:
        """Mark rules as having seen every fact so far."""
        self._seen.update(dict.fromkeys(rules, self.facts.step))

    def solutions(
        self, rule: Rule, after: int = -1, wanted: frozenset[str] | None = None, seed: Rows | None = None
    ) -> Iterator[Rows]:
        """The matches of a rule's body that use a triple from after a step."""
        goals = self._goals.get(rule)
        if goals is None:
            goals = self._goals[rule] = [Goal.of(atom, self.facts) for atom in rule.body]
        changed, wanted = self.facts.changed, rule.concluded if wanted is None else wanted
        if any(not isinstance(goal.p, str) and goal.p not in changed for goal in goals):
            return
        if after < 0:
            yield from self.matcher.solve(goals, rule.calls, wanted, seed)
            return
        for at, goal in enumerate(goals):
            if isinstance(goal.p, str) or changed[goal.p] > after:
                recent = [goal._replace(after=after), *goals[:at], *goals[at + 1 :]]
                yield from self.matcher.solve(recent, rule.calls, wanted, seed)
                if not isinstance(goal.p, str) and self.facts.batches(goal.p)[0].step > after:
                    return  # all of this predicate is new, so every match has been found

    def conclude(self, name: str, head: Sequence[Goal], rows: Rows) -> None:
        """Add a head's triples for some solutions, as a step of their own."""
        facts = self.facts
        before = facts.inferred
        facts.step += 1
        for s, p, o, *_ in head:
            if isinstance(p, str):
                facts.add_triples(rows.column(s), rows.column(p), rows.column(o), name)
            else:
                facts.add(p, rows.column(s), rows.column(o), name)
        facts.step -= facts.inferred == before
        self.check_size(name)

    def check_size(self, name: str, size: int = 0) -> None:
        """Stop if the inferences, or some other `size`, have passed the limit."""
        if max(self.facts.inferred, size) > self.limit:
            raise LimitError(
                f"reasoning stopped: the rule {name.removeprefix('rule:')} took it past the limit of {self.limit:,} "
                "inferred triples. Nothing was changed. Narrow the rule or the axioms, or raise KG_MAX_INFERRED"
            )

    def _merge(self, rule: Rule, seen: int) -> None:
        """Link all that share a key to the least of them. A key with a new match is matched afresh."""
        member, *key = rule.same
        rows = Rows.of(list(self.solutions(rule, seen)), rule.same)
        if rows.size and seen >= 0:
            order, first = _grouped([rows.columns[name] for name in key])
            seed = Rows({name: rows.columns[name][order[first]] for name in key}, int(first.sum()))
            rows = Rows.of(list(self.solutions(rule, seed=seed)), rule.same)
        if rows.size < 2:
            return
        order, first = _grouped([rows.columns[name] for name in key], rows.columns[member])
        members = rows.columns[member][order]
        leaders = members[first][first.cumsum() - 1]
        links = Rows({"?x": leaders, "?y": members}, len(members)).taken(leaders != members)
        if links.size:
            # Literals are not merged: `kg check` looks at whether their values differ.
            values = self.builtins.literal(links.columns["?x"]) & self.builtins.literal(links.columns["?y"])
            for predicate, part in ((OWL.sameAs, links.taken(~values)), (WORK.rival, links.taken(values))):
                self.conclude(rule.name, [Goal("?x", self.facts.names.id(predicate), "?y", frozenset())], part)


def _grouped(key: list[Ids], *within: Ids) -> tuple[Ids, Mask]:
    """An order of the rows that brings equal keys together, and where each key begins in it."""
    order = np.lexsort((*within, *key))
    return order, np.logical_or.reduce([firsts(column[order]) for column in key])
