"""Proof trees, down to asserted triples and their graphs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from kg.reason.derivations import Derivation, Deriver, Fact
from kg.reason.facts import ASSERTED
from kg.reason.names import WORK
from kg.reason.routes import Triple
from kg.reason.wording import Wording
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDFS, UNNAMED, Term, lexical

DEEPEST = 100
"""A proof is shown to this depth, and to `LARGEST` steps. Ask about a step marked as cut to see more."""
LARGEST = 20_000

# What these say only steers the search; no conclusion rests on it.
_STEERING = {WORK.value, WORK.takes, WORK.wanted, WORK.matters, WORK.context, WORK.nominal}


@dataclass(frozen=True, eq=False)
class Proof:
    """Why a triple holds: it is asserted in `graphs`, or `rule` gives it from the `premises`."""

    triple: Triple
    rule: str
    gloss: str = ""
    premises: tuple[Proof, ...] = field(default=(), repr=False)
    graphs: tuple[Term, ...] = ()
    wording: Wording | None = field(default=None, repr=False)

    def steps(self) -> Iterator[Proof]:
        """This proof and each one within it, once, conclusions first."""
        pending, seen = [self], set()
        while pending:
            if (proof := pending.pop()) not in seen:
                seen.add(proof)
                yield proof
                pending.extend(reversed(proof.premises))

    def asserted(self) -> list[Proof]:
        """The asserted triples on which this rests."""
        return [proof for proof in self.steps() if proof.rule == ASSERTED]

    @property
    def text(self) -> str:
        """The triple in words, with labels."""
        return self.wording.statement(self.triple) if self.wording else " ".join(self.triple)

    def to_json(self) -> dict[str, Any]:
        room = [LARGEST]

        def fields(proof: Proof, depth: int) -> dict[str, Any]:
            room[0] -= 1
            found: dict[str, Any] = {"triple": list(proof.triple), "rule": proof.rule, "text": proof.text}
            if proof.rule == ASSERTED:
                found["graphs"] = [lexical(graph) or None for graph in proof.graphs]
            elif proof.premises and (depth >= DEEPEST or room[0] < 0):
                return found | {"premises": [], "cut": True}
            return found | {"premises": [fields(premise, depth + 1) for premise in proof.premises]}

        return fields(self, 0)

    def __str__(self) -> str:
        lines: list[str] = []
        seen: set[Proof] = set()

        def write(proof: Proof, branch: str, margin: str, depth: int) -> None:
            premises, reason = proof._telling_premises(), proof._reason()
            if premises and (proof in seen or depth >= DEEPEST):
                premises, reason = [], "as above" if proof in seen else f"{reason}; ask about this triple for more"
            seen.add(proof)
            lines.append(f"{branch}{proof.text}  [{reason}]")
            for premise in premises:
                last = premise is premises[-1]
                write(premise, margin + ("└─ " if last else "├─ "), margin + ("   " if last else "│  "), depth + 1)

        write(self, "", "", 0)
        return "\n".join(lines)

    def _telling_premises(self) -> list[Proof]:
        """The premises without those that only spell out a class expression or a list, which is shown whole."""
        return [premise for premise in self.premises if not (self.wording and self.wording.is_syntax(premise.triple))]

    def _reason(self) -> str:
        if self.rule != ASSERTED:
            return f"{self.rule}: {self.gloss}" if self.gloss else self.rule
        names = [self.wording.short(graph) if self.wording and graph else graph for graph in self.graphs]
        return "asserted in " + ", ".join(name if name != UNNAMED else "the unnamed graph" for name in names)


class Prover:
    """Builds proofs for the facts of a deriver. Intermediate results of rules give way to their own premises."""

    def __init__(self, deriver: Deriver, snapshot: Snapshot, wording: Wording) -> None:
        self.deriver = deriver
        self.names = deriver.facts.names
        self.snapshot = snapshot.visible()
        self.wording = wording
        self._proofs: dict[Fact, Proof] = {}
        self._derivations: dict[Fact, Derivation] = {}

    def proof(self, fact: Fact) -> Proof:
        """The proof of a fact that holds. It is built from the leaves up, as it may be thousands of steps deep."""
        fact = self.deriver.normalised(fact)
        pending = [fact]
        while pending:
            current = pending[-1]
            if current not in self._proofs:
                derivation = self._derivation(current)
                premises = self._shown(derivation)
                if missing := [premise for premise in premises if premise not in self._proofs]:
                    pending += missing
                    continue
                self._proofs[current] = self._step(current, derivation, premises)
            pending.pop()
        return self._proofs[fact]

    def premises(self, derivation: Derivation) -> tuple[Proof, ...]:
        """The proofs of a derivation's premises."""
        return tuple(map(self.proof, self._shown(derivation)))

    def _graphs(self, fact: Fact) -> tuple[Term, ...]:
        if max(fact[:3]) >= len(self.snapshot.terms):
            return ()
        return tuple(sorted(self.snapshot.terms.decode(self.snapshot.match(*fact[:3])["g"])))

    def _derivation(self, fact: Fact) -> Derivation:
        if fact not in self._derivations:
            self._derivations[fact] = Derivation(ASSERTED) if self._graphs(fact) else self.deriver.derivation(fact)
        return self._derivations[fact]

    def _step(self, fact: Fact, derivation: Derivation, premises: list[Fact]) -> Proof:
        s, p, o = map(self.names.term, fact[:3])
        return Proof(
            (s, {WORK.under: RDFS.subClassOf, WORK.rival: OWL.sameAs}.get(p, p), o),
            derivation.rule,
            derivation.gloss,
            tuple(self._proofs[premise] for premise in premises),
            self._graphs(fact) if derivation.rule == ASSERTED else (),
            self.wording,
        )

    def _shown(self, derivation: Derivation) -> list[Fact]:
        """A derivation's premises, with each intermediate result replaced by what it rests on."""
        shown, seen, pending = [], set(), list(reversed(derivation.premises))
        while pending:
            fact = self.deriver.normalised(pending.pop())
            if fact in seen:
                continue
            seen.add(fact)
            predicate = self.names.term(fact.p)
            if self._is_worth_a_step(fact, predicate):
                shown.append(fact)
            elif predicate not in _STEERING:
                pending.extend(reversed(self._derivation(fact).premises))
        return shown

    def _is_worth_a_step(self, fact: Fact, predicate: Term) -> bool:
        """Whether a fact is about terms that users know, and says more than an axiom does."""
        if predicate in WORK and predicate != WORK.under:
            return False
        if self.names.is_context(fact.s) or self.names.is_context(fact.o):
            return False
        derivation = self._derivation(fact)
        if predicate != WORK.under:
            return derivation.rule != "el-self-link"
        restates = any(premise.s == premise.o == fact.s for premise in derivation.premises)
        return fact.s != fact.o and self.names.term(fact.o) != OWL.Thing and not restates
