"""Answering "why does this triple hold?" for a closure: by rules, by sameness, by a pattern or by classification."""

from collections.abc import Iterator
from itertools import product

import polars as pl

from kg.reason.classification import classify
from kg.reason.constructs import Constructs, instances
from kg.reason.derivations import Deriver, Fact
from kg.reason.engine import Engine
from kg.reason.expansion import has_aliases
from kg.reason.facts import Facts
from kg.reason.inferences import Closure, size_limit
from kg.reason.names import WORK, Names
from kg.reason.patterns import Pattern, patterns
from kg.reason.proofs import Proof, Prover
from kg.reason.routes import Triple, route
from kg.reason.tables import OBJECT, SUBJECT, pairs
from kg.reason.views import Viewer
from kg.reason.wording import Wording
from kg.sparql import tree
from kg.store.paths import Alternative, Path, predicates
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDFS, Term


class Explainer:
    """Proves triples of a closure."""

    def __init__(self, closure: Closure, wording: Wording | None = None) -> None:
        self.closure = closure
        self.names = Names(closure.snapshot.terms, closure.facts.names.own)
        self.facts = closure.facts.fork(self.names)
        self.wording = wording or Wording(closure.snapshot)
        program = closure.program
        rules = [*closure.rules(), *program.section("spread"), *program.section("shortcuts")]
        self.deriver = Deriver(self.facts, rules, self._construct_premises)
        self.prover = Prover(self.deriver, closure.snapshot, self.wording)

    def why(self, triple: Triple) -> Proof | None:
        """A proof of a triple of terms, or None if it does not follow."""
        return (
            self._in_closure(triple) or self._by_pattern(triple, patterns(self.closure.snapshot)) or self._by_el(triple)
        )

    def _in_closure(self, triple: Triple) -> Proof | None:
        s, p, o = (self.names.find(term) or 0 for term in triple)
        if triple[1] in WORK:
            return None
        if self.facts.origin(s, p, o):
            return self.prover.proof(Fact(s, p, o))
        for leader_s, leader_o in product((s, *self._leaders(s)), (o, *self._leaders(o))):
            if self.facts.origin(leader_s, p, leader_o):
                return self._shared(Fact(leader_s, p, leader_o), s, o)
        return None

    def _leaders(self, member: int) -> list[int]:
        sides = pairs(self.facts.table(self.names.id(WORK.crowd)))
        leaders: list[int] = sides[SUBJECT][sides[OBJECT] == member].tolist()
        return leaders

    def _shared(self, fact: Fact, s: int, o: int) -> Proof:
        """The proof that members of a crowd share a triple with their representative."""
        proof = self.prover.proof(fact)
        for rule, gloss, moved in (
            ("eq-rep-s", "same subject", fact._replace(s=s)),
            ("eq-rep-o", "same object", fact._replace(s=s, o=o)),
        ):
            if moved != fact:
                old, new = (fact.s, s) if moved.s != fact.s else (fact.o, o)
                same = self.prover.proof(Fact(old, self.deriver.same_as, new, self.facts.step + 1))
                triple = self.names.term(moved.s), self.names.term(moved.p), self.names.term(moved.o)
                proof, fact = Proof(triple, rule, gloss, (same, proof), (), self.wording), moved
        return proof

    def _by_pattern(self, triple: Triple, declared: tuple[Pattern, ...]) -> Proof | None:
        s, p, o = triple
        others = tuple(pattern for pattern in declared if pattern.property != p)
        for pattern in declared:
            alias = OWL.sameAs not in predicates(pattern.path) and has_aliases(self.closure.view())
            if pattern.property == p and s != o and not (alias and self._in_closure((s, OWL.sameAs, o))):
                steps = route(self.closure.view().visible(), _unfolded(pattern.path, others), s, o)
                if steps is not None:
                    premises = tuple(filter(None, map(self._in_closure, dict.fromkeys(steps))))
                    return Proof(triple, "pattern", pattern.shown(self.wording.short), premises, (), self.wording)
        return None

    def _by_el(self, triple: Triple) -> Proof | None:
        s, p, o = triple
        if p != RDFS.subClassOf or not self.closure.program.is_owl:
            return None
        return classify(self.closure.snapshot).why(s, o, self.wording)

    def _construct_premises(self, fact: Fact, label: str, step: int) -> list[Fact]:
        """Run a user's rule again on what was known before a step, and see which triples its solution matched."""
        program, earlier = self.closure.program, self.facts.before(step)
        (rule,) = (rule for rule in program.rules if rule.label == label)
        viewer = Viewer(self.closure.snapshot, earlier, program.trivial)
        constructs = Constructs([], program.patterns, Engine(earlier, size_limit(self.closure.snapshot)), viewer.view)
        s, p, o = map(self.names.term, fact[:3])
        wanted = (pl.col("s") == s) & (pl.col("p") == p) & (pl.col("o") == o)
        for solutions in constructs.solutions(rule, giving=(s, p, o)):
            for triples in instances(rule, solutions):
                if len(rows := triples.select(wanted).to_series().arg_true()):
                    solution = solutions.row(rows[0], named=True) if solutions.width else {}
                    return list(self._matched(rule.query.where, solution, earlier, viewer))
        return []

    def _matched(self, where: tree.Group, solution: dict[str, Term], facts: Facts, viewer: Viewer) -> Iterator[Fact]:
        """The triples of a solution. A variable that it leaves open, as under an aggregate, gives none."""
        view: Snapshot | None = None
        for node in tree.walk(where, skip=(tree.Filter, tree.Bind, tree.Minus, tree.Triple)):
            if not isinstance(node, tree.Triple):
                continue
            s, p, o = (solution.get(part, part) if isinstance(part, str) else part for part in _parts(node))
            if not (isinstance(s, str) and isinstance(o, str)) or p is None or tree.variables((s, p, o)):
                continue
            path = _unfolded(p, self.closure.program.patterns)  # type: ignore[arg-type]
            if not isinstance(path, str):
                view = view or viewer.view().visible()
            for step in [(s, path, o)] if isinstance(path, str) else (view and route(view, path, s, o)) or []:
                fact = Fact(*(self.names.find(term) or 0 for term in step))
                if facts.origin(*fact[:3]):
                    yield fact


def _parts(triple: tree.Triple) -> tuple[object, object, object]:
    return triple.subject, triple.predicate, triple.object


def _unfolded(path: Path, declared: tuple[Pattern, ...]) -> Path:
    """A path in which each property that has patterns may also take their paths."""

    def unfold(node: Path) -> Path:
        own = [pattern.path for pattern in declared if pattern.property == node]
        others = tuple(pattern for pattern in declared if pattern.property != node)
        return Alternative((node, *(_unfolded(one, others) for one in own))) if own else node

    return tree.transform(path, unfold)
