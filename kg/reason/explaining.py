"""Answering "why does this triple hold?" for a closure: by rules, by sameness, by a pattern or by classification."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import product

import polars as pl

from kg.reason.classification import classify
from kg.reason.constructs import Constructs
from kg.reason.derivations import Deriver, Fact
from kg.reason.engine import Engine
from kg.reason.expansion import expanded, has_aliases
from kg.reason.inferences import Closure, size_limit
from kg.reason.names import WORK, Names
from kg.reason.patterns import Pattern, patterns
from kg.reason.proofs import Proof, Prover
from kg.reason.routes import Triple, route
from kg.reason.tables import OBJECT, SUBJECT, pairs
from kg.reason.views import Viewer
from kg.reason.wording import Wording
from kg.sparql import evaluate, tree
from kg.store.paths import Alternative, Path, predicates
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, Term

_ROWS = 20  # how many of the rows behind an aggregate a proof shows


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
        for pattern in (pattern for pattern in declared if pattern.property == p and s != o):
            view = self.closure.view()
            alias = OWL.sameAs not in predicates(pattern.path) and has_aliases(view)
            if not (alias and self._in_closure((s, OWL.sameAs, o))) and _connects(view, s, p, o):
                steps = route(view.visible(), _unfolded(pattern.path, others), s, o)
                if steps is not None:
                    premises = tuple(filter(None, map(self._in_closure, dict.fromkeys(steps))))
                    return Proof(triple, "pattern", pattern.shown(self.wording.short), premises, (), self.wording)
        return None

    def _by_el(self, triple: Triple) -> Proof | None:
        s, p, o = triple
        if p not in (RDFS.subClassOf, RDF.type) or not self.closure.program.is_owl:
            return None
        hierarchy = classify(self.closure.snapshot)
        if p == RDFS.subClassOf:
            return hierarchy.why(s, o, self.wording)
        asserted = self.closure.snapshot.visible().objects(s, p)
        for kind in dict.fromkeys([*asserted, *self.closure.view().visible().objects(s, p)]):
            if (under := hierarchy.why(kind, o, self.wording)) and (member := self._in_closure((s, p, kind))):
                return Proof(triple, "cax-sco", "member of a subclass", (under, member), (), self.wording)
        return None

    def _construct_premises(self, fact: Fact, label: str, step: int) -> list[Fact]:
        """Run a user's rule again on what was known before a step, and see which triples its solution matched."""
        program, earlier = self.closure.program, self.facts.before(step)
        (rule,) = (rule for rule in program.rules if rule.label == label)
        viewer = Viewer(self.closure.snapshot, earlier, program.trivial)
        constructs = Constructs([], program.patterns, Engine(earlier, size_limit(self.closure.snapshot)), viewer.view)
        s, p, o = map(self.names.term, fact[:3])
        wanted = (pl.col("s") == fact.s) & (pl.col("p") == fact.p) & (pl.col("o") == fact.o)
        for solutions in constructs.solutions(rule, giving=(s, p, o)):
            for triples in constructs.instances(rule, solutions):
                if len(rows := triples.select(wanted).to_series().arg_true()):
                    ids = {column.name: column[rows[0]] for column in solutions}
                    solution = {name: self.names.term(id) for name, id in ids.items() if id is not None}
                    query, view = rule.query, cache(viewer.view)
                    sources = _behind(query, solution, view()) if tree.is_grouped(query) else [solution]
                    matched = (triple for source in sources for triple in self._matched(query, source, view))
                    facts = (Fact(*(self.names.find(term) or 0 for term in triple)) for triple in matched)
                    return [premise for premise in facts if earlier.origin(*premise[:3])]
        return []

    def _matched(self, query: tree.Query, solution: dict[str, Term], view: Callable[[], Snapshot]) -> Iterator[Triple]:
        """The triples that a solution stands for, if they are there. Under an aggregate, those of its first rows."""
        for node in tree.walk(query.where, skip=(tree.Filter, tree.Bind, tree.Minus, tree.Triple, tree.Query)):
            if isinstance(node, tree.Query):
                for inner in _behind(
                    node, {name: solution[name] for name in node.variables if name in solution}, view()
                ):
                    yield from self._matched(node, inner, view)
            elif isinstance(node, tree.Triple):
                bound = tree.transform(node, lambda part: solution.get(part, part) if isinstance(part, str) else part)
                s, path, o = bound.subject, _unfolded(bound.predicate, self.closure.program.patterns), bound.object
                if isinstance(s, str) and isinstance(o, str) and not tree.variables(bound):
                    yield from [(s, path, o)] if isinstance(path, str) else route(view().visible(), path, s, o) or []


def _connects(view: Snapshot, s: Term, property: Term, o: Term) -> bool:
    """Whether a query finds a pair. A route alone may pair a resource with itself within a pattern that it uses."""
    where = tree.Group((tree.Values(("?s", "?o"), ((s, o),)), tree.Triple("?s", property, "?o")))
    return not evaluate(expanded(tree.Query("SELECT", where, ("?s",), limit=1), view), view).terms.is_empty()


def _behind(query: tree.Query, solution: dict[str, Term], view: Snapshot) -> Iterator[dict[str, Term]]:
    """The first solutions of a query's WHERE that agree with one of its results."""
    names = tuple(tree.in_scope(query.where))
    known = {name: term for name, term in solution.items() if name in names}
    where = tree.Group((query.where, tree.Values(tuple(known), (tuple(known.values()),))))
    found = evaluate(expanded(tree.Query("SELECT", where, names, limit=_ROWS), view), view).terms
    return ({f"?{name}": term for name, term in row.items() if term} for row in found.iter_rows(named=True))


def _unfolded(path: Path, declared: tuple[Pattern, ...]) -> Path:
    """A path in which each property that has patterns may also take their paths."""

    def unfold(node: Path) -> Path:
        own = [pattern.path for pattern in declared if pattern.property == node]
        others = tuple(pattern for pattern in declared if pattern.property != node)
        return Alternative((node, *(_unfolded(one, others) for one in own))) if own else node

    return tree.transform(path, unfold)
