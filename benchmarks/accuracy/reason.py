"""Conformance, and agreement with owlrl and HermiT: python -m benchmarks.accuracy.reason [--peers]"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import data
from kg.errors import KgError
from kg.reason import classify, closure
from kg.reason.checking import clashes
from kg.reason.engine import Engine
from kg.reason.hermit import Hermit
from kg.reason.inferences import Closure
from kg.reason.rules import Atom, Call, Rule
from kg.store.formats import read_snapshot
from kg.store.formats.owl.writer import Printer
from kg.store.joins import solve, variables
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, Namespace, Term, is_blank, is_literal, lexical, local_name

MF = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")

_BEYOND_EL = re.compile(
    r"(AllValuesFrom|Cardinality|Union(Of)?|ComplementOf|Inverse\w*|Functional\w*|[sS]ymmetric\w*|Irreflexive\w*"
    r"|Disjoint\w+Properties|DatatypeRestriction|DLSafeRule)\(|OneOf\(\S+ "
)
_ROUNDED = "XML Schema 1.1 rounds such a number to infinity or zero; the test follows 1.0, which refused it"
RL_FAILURES = {
    "rdfbased-dat-dtype-anyuri-illtyped": "XML Schema 1.1 allows any text as an anyURI; the test follows 1.0",
    "rdfbased-dat-dtype-double-illtyped-hi": _ROUNDED,
    "rdfbased-dat-dtype-double-illtyped-lo": _ROUNDED,
    "rdfbased-dat-dtype-float-illtyped-hi": _ROUNDED,
    "rdfbased-dat-dtype-float-illtyped-lo": _ROUNDED,
}
RDFS_FAILURES = {
    "datatypes-non-well-formed-literal-1": "it needs xsd:integer to go unrecognised; we recognise every XSD datatype",
}


def rule_tests(folder: Path, suite: str) -> Iterator[tuple[str, bool]]:
    """Each test of the FZI collection, and whether the triples that a query would see pass it."""
    for test in sorted((folder / "subsuites" / suite).iterdir()):
        conclusion = test / f"{test.name}.conclusiongraph.ttl"
        premise = test / f"{test.name}.{'premisegraph' if conclusion.exists() else 'graph'}.ttl"
        found = closure(read_snapshot(premise), "owl-rl", trivial=True)
        if conclusion.exists():
            yield test.name, _is_shown(found.view(), _patterns(conclusion))
        else:
            yield test.name, any(clashes(found))


def entailment_tests(folder: Path) -> Iterator[tuple[str, bool]]:
    """Each W3C RDF 1.1 entailment test, and whether it passes. Simple entailment uses no rules."""
    base = folder / "rdf/rdf11/rdf-mt"
    manifest = read_snapshot(base / "manifest.ttl", base="file:///")
    for entry in manifest.objects(None, RDF.first):
        if not (kinds := manifest.objects(entry, RDF.type)):
            continue
        action, result, regime = (
            lexical(manifest.objects(entry, p)[0]) for p in (MF.action, MF.result, MF.entailmentRegime)
        )
        premise = read_snapshot(base / action.removeprefix("file:///"))
        found = closure(premise, "rules" if regime == "simple" else "rdfs", trivial=True)
        entailed = any(clashes(found)) or (result != "false" and _holds(found, base / result.removeprefix("file:///")))
        yield local_name(entry), entailed == (kinds[0] == MF.PositiveEntailmentTest)


def _patterns(file: Path) -> list[tuple[Term, Term, Term]]:
    graph = read_snapshot(file)
    rows = graph.decode(graph.triples()).rows()
    return [(_open(s), p, _open(o)) for s, p, o in rows]


def _is_shown(view: Snapshot, patterns: list[tuple[Term, Term, Term]]) -> bool:
    joined = [pattern for pattern in patterns if variables(pattern)]
    plain = (view.triples(*pattern).height for pattern in patterns if pattern not in joined)
    return all(plain) and solve(view, joined).height > 0


def _open(term: Term) -> Term:
    return f"?{term[2:]}" if is_blank(term) else term


def _holds(found: Closure, conclusion: Path) -> bool:
    """Whether a graph matches the engine's facts, where a literal may be a subject, and is compared by value."""
    atoms, calls = [], []
    for at, (s, p, o) in enumerate(_patterns(conclusion)):
        atoms.append(Atom((s, p, f"?value{at}" if is_literal(o) else o)))
        calls += [Call("equal", (f"?value{at}", o))] if is_literal(o) else []
    return any(Engine(found.facts, 0).solutions(Rule("goal", "", tuple(atoms), calls=tuple(calls))))


def owlrl_differences(snapshot: Snapshot) -> tuple[int, set[tuple[Term, ...]], set[tuple[Term, ...]]]:
    """How many telling triples owlrl infers, those of them that we miss, and those that only we infer."""
    import owlrl  # type: ignore[import-untyped]
    import rdflib

    nodes = {
        term: rdflib.BNode(term[2:]) if is_blank(term) else rdflib.util.from_n3(term) for term in snapshot.terms.all[1:]
    }
    graph, asserted = rdflib.Graph(), set(snapshot.decode(snapshot.triples()).rows())
    for s, p, o in asserted:
        graph.add((nodes[s], nodes[p], nodes[o]))  # type: ignore[arg-type]
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    terms = {node: term for term, node in nodes.items()}
    theirs = {tuple(terms.get(node) or node.n3() for node in triple) for triple in graph}
    ours = set(closure(snapshot, trivial=True).inferred().select("s", "p", "o").rows())
    theirs, ours = ({triple for triple in side - asserted if _is_telling(*triple)} for side in (theirs, ours))
    return len(theirs), theirs - ours, ours - theirs


def _is_telling(s: Term, p: Term, o: Term) -> bool:
    """Neither trivial, nor about literals, nor about the vocabulary itself."""
    built_in = is_literal(s) or s.startswith(("<http://www.w3.org/2001/XMLSchema#", f"<{OWL}", f"<{RDF}", f"<{RDFS}"))
    return not built_in and s != o and o != OWL.Thing and "agent-ont#" not in p + o and not is_blank(p)


def hermit_differences(snapshot: Snapshot, timeout: float = 120, *, only_el: bool = False) -> tuple[int, int, int]:
    """How many subsumptions HermiT finds, how many of them we miss, and how many only we find."""
    hermit = Hermit(snapshot, timeout)
    if only_el:
        hermit.axioms = [axiom for axiom in hermit.axioms if not _BEYOND_EL.search(Printer().text(axiom))]
    taxonomy = hermit.classify()
    assert taxonomy, "the ontology is inconsistent"
    found = classify(snapshot)
    ours, theirs = (
        {*side.subsumptions().rows(), *((name, OWL.Nothing) for name in side.unsatisfiable)}
        for side in (found, taxonomy)
    )
    return len(theirs), len(theirs - ours), len(ours - theirs)


def main() -> None:
    for title, outcomes, reasons in (
        ("OWL 2 RL", dict(rule_tests(data.unpack("conformance/owl2rl-rules.tar.gz"), "owl2rl")), RL_FAILURES),
        ("RDF and RDFS", dict(entailment_tests(data.unpack("conformance/rdf-mt.tar.gz"))), RDFS_FAILURES),
    ):
        print(f"{title}: {sum(outcomes.values())} of {len(outcomes)}")
        for name in (name for name, passed in outcomes.items() if not passed):
            print(f"  {name}: {reasons.get(name, 'UNEXPECTED')}")
    if "--peers" not in sys.argv:
        return
    for file in sorted(data.unpack("ontologies/obo-27.tar.gz").glob("*.owl"), key=lambda file: file.stat().st_size):
        try:
            snapshot = read_snapshot(file)
            print(
                f"{file.stem}: HermiT on the EL axioms (found, missed) {hermit_differences(snapshot, only_el=True)[:2]}"
            )
            print(f"{file.stem}: HermiT (found, missed, extra) {hermit_differences(snapshot)}", flush=True)
            if len(snapshot) < 3500:
                count, missed, extra = owlrl_differences(snapshot)
                print(f"{file.stem}: owlrl (found, missed, extra) {count, len(missed), len(extra)}", flush=True)
        except KgError as error:
            print(f"{file.stem}: {str(error)[:200]}")


if __name__ == "__main__":
    main()
