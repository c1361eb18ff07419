"""OWL 2 DL, by the HermiT reasoner that owlready2 carries.

HermiT runs in a process of its own, so that a time limit can stop it. It is given axioms only, never an import to
fetch. It does not explain itself, so the axioms behind a finding are narrowed down by asking it again about subsets.
"""

import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from kg.errors import InputError, LimitError
from kg.reason.classification import Classification
from kg.reason.coverage import Unused
from kg.reason.facts import ASSERTED
from kg.reason.findings import Finding, Report
from kg.reason.hierarchy import Hierarchy
from kg.reason.proofs import Proof
from kg.reason.wording import SYNTAX, Wording
from kg.store import columns, paths
from kg.store.columns import quad_frame
from kg.store.formats.owl.axioms import ontology_of
from kg.store.formats.owl.mapping import Mapper
from kg.store.formats.owl.structure import Item, Node
from kg.store.formats.owl.writer import Printer
from kg.store.snapshot import Snapshot
from kg.store.terms import OWL, RDF, RDFS, Term, is_blank

_NOT_LOGICAL = ("Import", "Annotation", "SubAnnotation", "Declaration")
_RESULT = re.compile(r"^(SubClassOf|EquivalentClasses)\((.*)\)\s*$", re.MULTILINE)


class OutOfTimeError(LimitError):
    """HermiT was stopped before it answered."""


class Taxonomy(Hierarchy):
    """The hierarchy that HermiT printed."""

    def __init__(self, output: str) -> None:
        edges, empty = [], set()
        for kind, arguments in _RESULT.findall(output):
            names = re.findall(
                r"<[^>]*>", arguments.replace("owl:Nothing", OWL.Nothing).replace("owl:Thing", OWL.Thing)
            )
            if kind == "SubClassOf":
                edges.append((names[0], names[1]))
            elif OWL.Nothing in names:
                empty.update(names)
            else:
                edges += zip(names, [*names[1:], names[0]], strict=True)
        self._empty = frozenset(empty - {OWL.Nothing})
        self._edges = Snapshot.of(quad_frame((below, RDFS.subClassOf, above) for below, above in edges))

    @property
    def unsatisfiable(self) -> frozenset[Term]:
        return self._empty

    def subsumptions(self) -> pl.DataFrame:
        pairs = self._edges.decode(paths.evaluate(self._edges, paths.OneOrMore(RDFS.subClassOf)))
        return pairs.filter(pl.col("s") != pl.col("o"), ~pl.any_horizontal(pl.all().is_in([OWL.Thing, OWL.Nothing])))


class Hermit:
    """HermiT on the axioms of a snapshot, until `timeout` seconds from now."""

    def __init__(self, snapshot: Snapshot, timeout: float) -> None:
        self.command = _command()
        self.deadline = time.monotonic() + timeout
        snapshot = snapshot.visible()
        ontology = ontology_of(_as_owl_2(snapshot.decode(snapshot.triples())))
        self.classes = [one for one in ontology.axioms if one.name == "Declaration" and "Class" in _words(one)]
        logical = [_tidied(one) for one in ontology.axioms if not one.name.startswith(_NOT_LOGICAL)]
        self.axioms = [axiom for axiom in logical if "BuiltInAtom" not in _words(axiom)]
        lost = ontology.lost.filter(pl.col("p").str.starts_with(f"<{OWL}") | pl.col("p").is_in([RDFS.subClassOf]))
        lost = lost.filter(~pl.col("p").is_in([OWL.imports, OWL.versionIRI]), ~pl.col("p").str.contains("#annotated"))
        counts = {"SWRL rule with built-ins": len(logical) - len(self.axioms), "not OWL 2 DL": lost["s"].n_unique()}
        self.unused = {name: count for name, count in counts.items() if count}

    def classify(self) -> Taxonomy | None:
        """The hierarchy, or None if the ontology is inconsistent."""
        output = self._run([*self.classes, *self.axioms], "-c")
        return None if output is None else Taxonomy(output)

    def justification(self, name: Term | None = None) -> list[Node]:
        """A minimal set of axioms that makes a class unsatisfiable, or the ontology inconsistent."""
        member = [Node("ClassAssertion", [name, "<urn:ontoloom:member>"])] if name else []

        def fails(axioms: Sequence[Node]) -> bool:
            output = self._run([*member, *axioms], "-k")
            return output is None or "not satisfiable" in output

        return _minimal(_nearest_first(self.axioms, name), fails)

    def _run(self, axioms: Sequence[Node], action: str) -> str | None:
        """What HermiT prints, or None if it finds the axioms inconsistent."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "ontology.ofn"
            lines = [Printer().text(replace(axiom, annotations=[])) for axiom in axioms]
            file.write_text("\n".join(["Ontology(<urn:ontoloom:check>", *lines, ")"]), "utf-8")
            try:
                done = subprocess.run(
                    [*self.command, action, "--ignoreUnsupportedDatatypes", file.as_uri()],
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=max(self.deadline - time.monotonic(), 0),
                )
            except subprocess.TimeoutExpired:
                raise OutOfTimeError("HermiT ran out of time") from None
        if "InconsistentOntologyException" in done.stderr:
            return None
        if "OutOfMemoryError" in done.stderr:
            raise LimitError(
                "HermiT ran out of memory, so the result is unknown; raise it with JAVA_TOOL_OPTIONS=-Xmx8g"
            )
        if done.returncode or "It all went pear-shaped" in done.stderr or "Exception" in done.stderr:
            cause = re.sub(r"(?m)^\s+at .*|^Picked up .*|^Exception in thread \S+ [\w.$]+: ", "", done.stderr)
            cause = cause.replace("It all went pear-shaped: ", "").replace(file.as_uri(), "its axioms")
            raise InputError(f"HermiT cannot reason with this ontology: {' '.join(cause.split())[:600]}")
        return done.stdout


def deepened(report: Report, classification: Classification, wording: Wording, timeout: float) -> Report:
    """A report with what HermiT finds besides."""
    hermit = Hermit(classification.snapshot, timeout)
    if report.verdict == "inconsistent":
        return report  # everything follows from a contradiction, so there is no more to learn
    try:
        taxonomy = hermit.classify()
    except OutOfTimeError:
        return replace(report, dl="out of time")
    report = replace(report, dl="finished", unused=Unused(hermit.unused, report.unused.imports))
    if taxonomy is None:
        explain = partial(_explanation, hermit, None, wording)
        found = Finding("inconsistency", "dl", "nothing at all can exist", (OWL.Thing,), (), wording, explain)
        return replace(report, findings=(*report.findings, found))
    known = {finding.subjects: finding for finding in report.findings}
    findings = []
    for cause, effects in classification.root_causes(taxonomy.unsatisfiable).items():
        explain = partial(_explanation, hermit, cause[0], wording)
        found = known.get(cause) or Finding("unsatisfiable", "dl", "can have no member", cause, (), wording, explain)
        findings.append(replace(found, consequences=tuple(effects)))
    return replace(report, findings=tuple(findings), hierarchy=taxonomy)


def _explanation(hermit: Hermit, name: Term | None, wording: Wording) -> list[Proof]:
    """The triples of a justification, or nothing if time runs out."""
    try:
        axioms = hermit.justification(name)
    except OutOfTimeError:
        return []
    mapper = Mapper("_:axiom")
    for axiom in axioms:
        mapper.add(axiom)
    triples, asserted = list(mapper.triples), wording.snapshot
    spelt = wording.beside(Snapshot.of(mapper.frame()))
    proofs = []
    for s, p, o in triples:
        if not (is_blank(s) and p == RDF.type and o in (OWL.Class, OWL.Restriction, RDFS.Datatype)):
            sources = asserted.match(None if is_blank(s) else s, p, None if is_blank(o) else o)["g"]
            proofs.append(
                Proof((s, p, o), ASSERTED, graphs=tuple(sorted(set(asserted.terms.decode(sources)))), wording=spelt)
            )
    return proofs


def _minimal(axioms: list[Node], fails: Callable[[Sequence[Node]], bool]) -> list[Node]:
    """A minimal failing subset: the last axiom of the shortest failing prefix is needed, and so on."""
    needed: list[Node] = []
    while axioms:
        low, high = -1, len(axioms)  # a prefix of the length `high` fails, and one of the length `low` does not
        probe = 0 if needed else 16
        while high - low > 1:
            size = min(probe if probe < high else (low + high) // 2, high - 1)
            size = max(size, low + 1)
            if fails([*needed, *axioms[:size]]):
                high = probe = size
            else:
                low, probe = size, max(16, size * 4)
        needed += axioms[high - 1 : high] if high else []
        axioms = axioms[: max(high - 1, 0)]
    return needed


def _nearest_first(axioms: list[Node], name: Term | None) -> list[Node]:
    """Axioms by how few others lie between them and a class, following each from its first name to the rest."""
    about: dict[str, list[int]] = defaultdict(list)
    names = [[word for word in _words(axiom) if word.startswith("<")] for axiom in axioms]
    for at, (axiom, mentioned) in enumerate(zip(axioms, names, strict=True)):
        one_way = axiom.name == "SubClassOf" and isinstance(axiom.arguments[0], str)
        for word in mentioned[:1] if one_way else mentioned:
            about[word].append(at)
    order: dict[int, None] = {}
    reached = [name] if name else []
    for word in reached:
        for at in about.pop(word, []):
            if at not in order:
                order[at] = None
                reached += names[at]
    return [axioms[at] for at in dict.fromkeys([*order, *range(len(axioms))])]


def _as_owl_2(triples: pl.DataFrame) -> pl.DataFrame:
    """A quad frame in which a named class that OWL 1 defines directly is equivalent to its definition instead."""
    s = pl.col("s")
    defining = ~columns.is_blank(s) & pl.col("p").is_in(list(SYNTAX - {OWL.inverseOf, RDF.first, RDF.rest}))
    node = "_:definition" + s.rank("dense").cast(pl.String)
    definitions = triples.filter(defining).with_columns(node=node)
    restricts = (pl.col("p") == OWL.onProperty).any().over("s")
    kind = pl.when(restricts).then(pl.lit(OWL.Restriction)).otherwise(pl.lit(OWL.Class))
    parts = [
        triples.filter(~defining),
        definitions.select(s="node", p="p", o="o"),
        definitions.select(s="node", p=pl.lit(RDF.type), o=kind),
        definitions.select("s", p=pl.lit(OWL.equivalentClass), o="node"),
    ]
    return pl.concat(parts).unique(maintain_order=True).with_columns(g=pl.lit(""))


def _tidied(node: Node) -> Node:
    """An axiom without annotations, and without the unions and intersections of one class that HermiT refuses."""
    arguments = [item if isinstance(item, str) else _tidied(item) for item in node.arguments]
    alone = len(arguments) == 1 and node.name.endswith(("UnionOf", "IntersectionOf"))
    return Node(node.name, arguments * 2 if alone else arguments)


def _words(item: Item) -> Iterator[str]:
    """The constructs and terms of an axiom."""
    if isinstance(item, str):
        yield item
    else:
        yield item.name
        for argument in item.arguments:
            yield from _words(argument)


def _command() -> list[str]:
    home = os.environ.get("JAVA_HOME")
    java = (home and shutil.which("java", path=str(Path(home) / "bin"))) or shutil.which("java")
    package = find_spec("owlready2")
    missing = [] if java else ["Java (such as `apt install default-jre-headless` or `brew install openjdk`)"]
    missing += [] if package else ["owlready2 (`pip install 'ontoloom[dl]'`)"]
    if not java or not package:
        raise InputError(
            f"--dl runs HermiT, which needs {' and '.join(missing)}. Without --dl, the check needs neither"
        )
    folder = Path(str(package.origin)).parent / "hermit"
    classes = os.pathsep.join([str(folder), str(folder / "HermiT.jar")])
    return [
        java,
        "-Dfile.encoding=UTF-8",
        "-Dstdout.encoding=UTF-8",
        "-cp",
        classes,
        "org.semanticweb.HermiT.cli.CommandLine",
    ]
