"""The closure of a snapshot under a program, and its upkeep."""

import numpy as np
import polars as pl

from kg.reason.constructs import Constructs, UnsettledError
from kg.reason.custom import UserRule
from kg.reason.engine import Engine
from kg.reason.equality import Groups
from kg.reason.facts import ASSERTED, Facts, columns
from kg.reason.lists import list_rules
from kg.reason.names import Names
from kg.reason.program import Program
from kg.reason.rules import Rule
from kg.reason.tables import Ids, distinct
from kg.reason.views import Viewer
from kg.store.columns import Changeset
from kg.store.snapshot import Snapshot
from kg.store.terms import INFERRED, OWL

_MOST_ADVANCES = 1000  # each leaves small batches behind, which slow the next


def size_limit(snapshot: Snapshot, limit: int | None = None) -> int:
    """The most inferences allowed: `limit`, else ten million and ten for each quad."""
    return limit or 10_000_000 + 10 * len(snapshot)


def is_small_change(quads: int, snapshot: Snapshot) -> bool:
    """Whether following a change costs less than starting again."""
    return quads <= max(2048, len(snapshot) // 128)


def closure(snapshot: Snapshot, profile: str = "owl-rl", *, trivial: bool = False, limit: int | None = None) -> Closure:
    """What a profile, and the rules that the snapshot holds, infer from its visible graphs."""
    return Closure.of(snapshot, Program.of(snapshot, profile, trivial), limit)


class Closure:
    """A snapshot with everything that follows from it. It does not change; `advanced` gives the next."""

    def __init__(
        self, snapshot: Snapshot, program: Program, facts: Facts, viewer: Viewer | None = None, advances: int = 0
    ) -> None:
        self.snapshot = snapshot
        self.program = program
        self.facts = facts
        self.advances = advances
        """How many changes have been followed since everything was last computed."""
        self._view: Snapshot | None = None
        self.viewer = viewer or Viewer(snapshot, facts, program.trivial)

    @classmethod
    def of(cls, snapshot: Snapshot, program: Program, limit: int | None = None) -> Closure:
        """The closure, computed from scratch."""
        order, tried = program.rules, set()
        while True:
            found = cls(snapshot, program, Facts(snapshot.visible(), Names(snapshot.terms)))
            try:
                found._complete(size_limit(snapshot, limit), -1, order)
                return found
            except UnsettledError as error:  # the rule may only have run too early
                tried.add(order)
                order = (*(rule for rule in order if rule != error.rule), error.rule)
                if order in tried or len(tried) > len(order) ** 2:
                    raise

    def advanced(self, snapshot: Snapshot, limit: int | None = None) -> Closure:
        """The closure of a later snapshot, whose dictionary extends this one's.

        Inserts are followed from where the rules left off. A delete computes everything again.
        """
        if snapshot.key == self.snapshot.key:
            return Closure(snapshot, self.program, self.facts, self.viewer, self.advances)
        before, after = self.snapshot.visible(), snapshot.visible()
        new_terms = snapshot.terms.all.slice(len(self.snapshot.terms))
        if (
            not is_small_change(abs(len(after) - len(before)), before)
            or self.advances >= _MOST_ADVANCES
            or not all(rule.is_monotonic for rule in self.program.rules)
            or self.facts.names.overtaken(new_terms)
        ):
            return Closure.of(snapshot, self.program, limit)
        change = after.since(before)
        if _loses_triples(after, change):
            return Closure.of(snapshot, self.program, limit)
        facts = self.facts.fork(Names(snapshot.terms, self.facts.names.own))
        added = after.encode(change.added)
        facts.step += 1
        s, p, o = columns(added, "s", "p", "o")
        facts.add_triples(s, p, o, ASSERTED)
        found = Closure(snapshot, self.program, facts, self.viewer.followed(snapshot, facts, added), self.advances + 1)
        found._complete(size_limit(snapshot, limit), self.facts.step, self.program.rules)
        return found

    def view(self) -> Snapshot:
        """The snapshot with its inferences in the graph `<urn:ontoloom:inferred>`."""
        if self._view is None:
            self._view = self.viewer.view(self.program.digest)
        return self._view

    @property
    def has_view(self) -> bool:
        return self._view is not None

    def inferred(self) -> pl.DataFrame:
        """The inferences, as a quad frame."""
        return self.view().decode(self.view().match(g=INFERRED))

    def rules(self) -> list[Rule]:
        """Every rule that may have given a triple, apart from those that run as SPARQL."""
        program = self.program
        native = filter(None, (rule.native(program.patterns) for rule in program.rules))
        shipped = [rule for name in ("schema", "consequences", "instances") for rule in program.section(name)]
        lists = list_rules(self.facts) if program.is_owl else []
        return [*shipped, *lists, *native, *program.section("equality"), *program.section("trivial")]

    def _complete(self, limit: int, since: int, order: tuple[UserRule, ...]) -> None:
        """Run the rules until none gives more."""
        facts, program = self.facts, self.program
        engine = Engine(facts, limit, since)
        queries = Constructs(order, program.patterns, engine, self.viewer.view)
        schema = program.section("schema")
        same_as, grouped, groups = facts.names.id(OWL.sameAs), since, Groups()
        while True:
            rules = self.rules()
            grew = engine.saturate([schema])
            grew |= any([engine.run(rule) for rule in rules[len(schema) :]])  # noqa: C419 (each must run)
            if program.is_owl and facts.changed.get(same_as, -1) > grouped:
                before, groups = facts.inferred, Groups.of(facts, engine.builtins)
                groups.anchor(facts, self._constants(rules))
                grouped, grew = facts.step, grew or facts.inferred > before
            if grew:
                continue
            groups.spread(facts)
            groups = Groups()
            for rule in program.section("spread"):
                engine.fire(rule)
            # What is spread only repeats, under other names, what the rules have already drawn conclusions from.
            engine.skip(rules)
            grouped = facts.step
            if not queries.run():
                return

    def _constants(self, rules: list[Rule]) -> Ids:
        rules = [*rules, *self.program.section("clashes")]
        terms = {term for rule in rules for atom in rule.body for term in atom.terms if term[0] != "?"}
        return distinct(np.array([self.facts.names.id(term) for term in sorted(terms)], np.int64))


def _loses_triples(after: Snapshot, change: Changeset) -> bool:
    """Whether a removed quad's triple is now in no graph."""
    if change.removed.is_empty():
        return False
    removed = after.encode(change.removed).select("s", "p", "o")
    return not removed.join(after.triples(removed["s"], removed["p"]), on=["s", "p", "o"], how="anti").is_empty()
