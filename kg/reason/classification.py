"""OWL 2 EL classification: which classes lie under which, and which can have no member."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import polars as pl

from kg.reason.derivations import Deriver, Fact
from kg.reason.engine import Engine
from kg.reason.facts import Facts, columns
from kg.reason.hierarchy import Hierarchy
from kg.reason.inferences import size_limit
from kg.reason.lists import list_rules
from kg.reason.names import WORK, Names
from kg.reason.proofs import Proof, Prover
from kg.reason.rules import Rule, rule_set
from kg.reason.tables import NO_IDS, Ids, among, distinct, pairs
from kg.reason.wording import Wording
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, XSD, Term

_BETWEEN_CLASSES = (RDFS.subClassOf, OWL.equivalentClass, OWL.disjointWith)
_DEFINING = (OWL.intersectionOf, OWL.unionOf, OWL.disjointUnionOf, OWL.complementOf, OWL.oneOf, OWL.onProperty)
_SEED = "start"


def classify(snapshot: Snapshot, *, limit: int | None = None) -> Classification:
    """Classify the ontology in a snapshot's visible graphs. Axioms outside OWL 2 EL are left unused."""
    return snapshot.cached("classification", lambda: Classification(snapshot, limit=limit))


class Classification(Hierarchy):
    """The class hierarchy that follows from a snapshot. Any `individuals` are classified by their asserted types."""

    def __init__(self, snapshot: Snapshot, individuals: Ids = NO_IDS, limit: int | None = None) -> None:
        self.snapshot = snapshot.visible()
        self.names = names = Names(snapshot.terms)
        sections = rule_set("owl-el")
        read = {
            term
            for rules in sections.values()
            for rule in rules
            for atom in (*rule.body, *rule.head)
            for term in atom.terms
        }
        # Triples between individuals are hidden, as the rules use the same properties for links between classes.
        self.facts = facts = Facts(self.snapshot, names, {names.id(term) for term in read if term[0] != "?"})
        engine = Engine(facts, size_limit(snapshot, limit))
        self.classes = self._classes()
        self.individuals, self.nominals = individuals, engine.builtins.nominal(individuals)
        contexts = np.concatenate([self.classes, self.nominals, [names.id(OWL.Thing)]])
        facts.step += 1
        facts.add(names.id(WORK.context), contexts, contexts, _SEED)
        facts.add(names.id(WORK.nominal), individuals, self.nominals, _SEED)
        stages = [sections["schema"], sections["told"]]
        stages += [(*sections["instances"], *list_rules(facts, classifying=True)), sections["consequences"]]
        self.rules: list[Rule] = [rule for stage in stages for rule in stage]
        while engine.saturate(stages):
            pass

    @cached_property
    def under(self) -> tuple[Ids, Ids]:
        """Every context, beside each class that it lies under."""
        return pairs(self.facts.table(self.names.id(WORK.under)))

    @cached_property
    def empty(self) -> Ids:
        """The contexts that can have no member."""
        below, above = self.under
        return np.sort(below[above == self.names.id(OWL.Nothing)])

    @cached_property
    def unsatisfiable(self) -> frozenset[Term]:
        return frozenset(self.names.decode(self.classes[among(self.classes, self.empty)]))

    @cached_property
    def _pairs(self) -> pl.DataFrame:
        below, above = self.under
        fine = self.classes[~among(self.classes, self.empty)]
        kept = (below != above) & among(below, fine) & among(above, fine)
        return pl.DataFrame({"s": self.names.decode(below[kept]), "o": self.names.decode(above[kept])})

    def subsumptions(self) -> pl.DataFrame:
        return self._pairs

    def root_causes(self, unsatisfiable: Iterable[Term] = ()) -> dict[tuple[Term, ...], list[Term]]:
        """The unsatisfiable classes that owe it to no other, each with those that are so because of it.

        Classes that depend on each other are one cause. `unsatisfiable` adds those that another reasoner found.
        """
        found = distinct(self.names.ids(pl.Series([*self.unsatisfiable, *unsatisfiable], dtype=pl.String)))
        if not len(found):
            return {}
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import breadth_first_order, connected_components

        below, above = self.under
        needing, needed = pairs(self.facts.table(self.names.id(WORK.needs)))
        kept = among(above, found)
        sources, targets = np.concatenate([below[kept], needing]), np.concatenate([above[kept], needed])
        nodes = distinct(np.concatenate([found, sources, targets]))
        edges = nodes.searchsorted(targets), nodes.searchsorted(sources)
        spreading = coo_array((np.ones(len(sources)), edges), shape=(len(nodes), len(nodes))).tocsr()
        cycles = connected_components(spreading, connection="strong")[1]
        named, owing = among(nodes, found), np.zeros(len(nodes), np.bool_)
        causes: dict[int, tuple[Ids, Ids]] = {}
        # The fewer classes one lies under, the sooner it is looked at, so a cause is met before most of its effects.
        for at in sorted(np.flatnonzero(named), key=np.bincount(edges[1], minlength=len(nodes)).__getitem__):
            if not owing[at] and cycles[at] not in causes:
                reached = breadth_first_order(spreading, at, return_predecessors=False)
                reached = reached[named[reached]]
                alike = cycles[reached] == cycles[at]
                owing[reached[~alike]] = True
                causes[cycles[at]] = reached[alike], reached[~alike]
        return {
            tuple(sorted(self.names.decode(nodes[cause]))): sorted(self.names.decode(nodes[effects]))
            for cause, effects in causes.values()
            if not owing[cause[0]]
        }

    def why(self, below: Term, above: Term, wording: Wording | None = None) -> Proof | None:
        """The proof that one class lies under another, or None if it does not."""
        fact = Fact(self.names.find(below) or 0, self.names.id(WORK.under), self.names.find(above) or 0)
        return self.prover(wording).proof(fact) if self.facts.origin(*fact[:3]) else None

    def prover(self, wording: Wording | None = None) -> Prover:
        return Prover(Deriver(self.facts, self.rules), self.snapshot, wording or Wording(self.snapshot))

    def _classes(self) -> Ids:
        """The named classes, apart from owl:Thing, owl:Nothing and datatypes."""
        snapshot = self.snapshot
        ids = [columns(snapshot.match(p=RDF.type, o=kind), "s")[0] for kind in (OWL.Class, RDFS.Class)]
        ids += [side for predicate in _BETWEEN_CLASSES for side in columns(snapshot.match(p=predicate), "s", "o")]
        ids += [columns(snapshot.match(p=predicate), "s")[0] for predicate in _DEFINING]
        found = distinct(np.concatenate(ids))
        found = found[self.names.starts_with(found, "<")]
        built_in = self.names.starts_with(found, "<<", f"<{XSD}", OWL.Thing, OWL.Nothing, RDFS.Literal)
        datatypes = distinct(columns(snapshot.match(p=RDF.type, o=RDFS.Datatype), "s")[0])
        return found[~built_in & ~among(found, datatypes)]
