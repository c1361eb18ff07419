"""SHACL validation beside pySHACL, `shacl`, pyshifty and pyrudof, and the cost of the guard."""

from itertools import count
from pathlib import Path

from benchmarks.harness import Bench, Run
from kg import KnowledgeGraph
from kg.store.columns import quad_frame
from kg.store.terms import RDF, is_iri

UNIVERSITY_SHAPES = """
@prefix : <http://example.org/> .
@prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix ub: <http://www.lehigh.edu/~zhp2/2004/0401/univ-bench.owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

:Student a sh:NodeShape ; sh:targetClass ub:UndergraduateStudent, ub:GraduateStudent ;
    sh:property [ sh:path ub:name ; sh:minCount 1 ; sh:maxCount 1 ; sh:datatype xsd:string ] ,
        [ sh:path ub:emailAddress ; sh:minCount 1 ; sh:pattern "^[^@]+@[^@]+[.]edu$" ] ,
        [ sh:path ub:memberOf ; sh:class ub:Department ] ,
        [ sh:path ub:takesCourse ; sh:minCount 1 ; sh:or ( [ sh:class ub:Course ] [ sh:class ub:GraduateCourse ] ) ] .
:Professor a sh:NodeShape ; sh:targetClass ub:FullProfessor, ub:AssociateProfessor, ub:AssistantProfessor ;
    sh:property [ sh:path ub:teacherOf ; sh:minCount 2 ; sh:maxCount 3 ] ,
        [ sh:path ( ub:worksFor ub:subOrganizationOf ) ; sh:minCount 1 ; sh:class ub:University ] .
:Course a sh:NodeShape ; sh:targetClass ub:Course, ub:GraduateCourse ;
    sh:property [ sh:path [ sh:inversePath ub:teacherOf ] ; sh:minCount 1 ; sh:maxCount 1 ] .
:Publication a sh:NodeShape ; sh:targetClass ub:Publication ;
    sh:property [ sh:path ub:publicationAuthor ; sh:minCount 1 ; sh:nodeKind sh:IRI ] .
:Advised a sh:NodeShape ; sh:targetSubjectsOf ub:advisor ;
    sh:property [ sh:path ub:advisor ; sh:node [ sh:property [ sh:path ub:worksFor ; sh:minCount 1 ] ] ] .
"""

# Each prints its number of results, given the data and the shapes.
PEERS = {
    "shacl": "import shacl; print(len(shacl.Shapes.from_file(shapes).validate_file(data)))",
    "pyshifty": (
        "import pathlib, shifty; "
        "found = shifty.validate_algebra(pathlib.Path(data), pathlib.Path(shapes), infer=False); "
        "print(sum(len(violation.reasons) for violation in found.violations))"
    ),
    "pyrudof": (
        "import pyrudof as p; r = p.Rudof(p.RudofConfig()); r.read_data(data, p.RDFFormat.NTriples); "
        "r.read_shacl(shapes); print(len(r.validate_shacl()))"
    ),
    "pyshacl": (
        "import pyshacl, rdflib; report = pyshacl.validate(data, shacl_graph=shapes, inplace=True)[1]; "
        "print(len(list(report.objects(None, rdflib.SH.result))))"
    ),
}
TARGETS = {"pyshacl": 30.0}
FASTEST = "shacl"


def run(bench: Bench) -> None:
    university = bench.scratch / "university.ttl"
    university.write_text(UNIVERSITY_SHAPES)
    small = _compare(
        bench, "1.3M generated triples, five shapes", bench.university(1_300_000), university, targets=True
    )
    bench.row("Validate 1.3M triples: memory", small, target="under 1 GB", met=(small.megabytes or 0) < 1000)

    tenth = bench.university(100_000)
    _compare(bench, "100k generated triples, five shapes", tenth, university, targets=False, every_peer=True)

    drafted = bench.scratch / "npg.ttl"
    bench.row(
        "Draft shapes for NPG", bench.kg("shapes", "infer", "--data", bench.npg(), "--min-support", 0.99, "-o", drafted)
    )
    _compare(bench, "NPG, drafted shapes", bench.npg(), drafted, targets=True)
    _guard(bench, bench.scratch / f"store-{bench.npg().stem}", drafted)

    brick = bench.unpack("shacl/brick.tar.gz")
    building = bench.scratch / "building.nt"
    with KnowledgeGraph() as graph:
        graph.load(brick / "Brick.ttl", brick / "models" / "bldg37.ttl")
        graph.export(building)
    with KnowledgeGraph() as graph:  # `shacl` does not take a shape that is an owl:Class for its own target
        graph.load(brick / "Brick.ttl")
        graph.update("INSERT { ?shape a rdfs:Class } WHERE { ?shape a owl:Class, sh:NodeShape }")
        graph.export(shapes := bench.scratch / "brick.ttl")
    _compare(bench, "Brick and its largest building", building, shapes, targets=False)

    if bench.large:
        large = _ours(bench, university, "--data", bench.university(13_000_000))
        growth = large.seconds / small.seconds
        bench.row(
            f"Validate 13M triples: {growth:.1f} times the time of 1.3M", large, target="linear", met=growth <= 11
        )


def _ours(bench: Bench, shapes: Path, *source: object, repeat: int = 1) -> Run:
    return bench.kg("validate", *source, "--shapes", shapes, "--json", exits=(0, 1), repeat=repeat)


def _compare(bench: Bench, job: str, data: Path, shapes: Path, *, targets: bool, every_peer: bool = False) -> Run:
    """Whole processes from the file, and ours from a store. On large files the slow peers need a large benchmark."""
    ours = _ours(bench, shapes, "--data", data, repeat=3)
    store = bench.scratch / f"store-{data.stem}"
    bench.kg("load", data, "--store", store)
    stored = _ours(bench, shapes, "--store", store, repeat=3)
    job = f"{job} ({len(ours.stdout.splitlines()):,} results)"
    for name in PEERS if bench.large or every_peer else [FASTEST]:
        script = f"import sys; data, shapes = sys.argv[1:]; {PEERS[name]}"
        patience = max(15, 1.2 * TARGETS.get(name, 1) * ours.seconds if targets else 0)
        try:
            theirs = bench.process(
                bench.peer(name), "-c", script, data, shapes, timeout=patience, repeat=3 if name == FASTEST else 1
            )
        except RuntimeError as error:
            bench.row(
                f"Validate from the file: {job}", ours, name, f"fails: {str(error).strip().splitlines()[-1][:80]}"
            )
            continue
        peer = name if theirs.stopped else f"{name} ({int(theirs.stdout):,} results)"
        bench.row(
            f"Validate from the file: {job}", ours, peer, theirs, target=TARGETS.get(name, 1.0) if targets else ""
        )
        if name == FASTEST:
            bench.row(f"Validate from a store: {job}", stored, peer, theirs, target=4 if targets else "")
    return ours


def _guard(bench: Bench, store: Path, shapes: Path) -> None:
    """Each write, commit included, adds a copy of a conforming resource that has ten triples."""
    with KnowledgeGraph(store) as graph:
        report = graph.guard(True, shapes)
        snapshot = graph.snapshot()
        sizes = snapshot.triples(snapshot.pairs(RDF.type)["s"])["s"].value_counts()
        broken = set() if report is None else {result.focus for result in report}
        candidates = snapshot.terms.decode(sizes.filter(count=10)["s"]).sort()
        original = next(node for node in candidates if is_iri(node) and node not in broken)
        statements = snapshot.decode(snapshot.triples(original)).select("p", "o").rows()
        numbers = count()

        def write() -> None:
            copy = f"<urn:copy:{next(numbers)}>"
            with graph.transaction() as transaction:
                transaction.add(quad_frame((copy, *statement) for statement in statements))

        guarded, full = bench.clock(write, repeat=21), bench.clock(graph.validate)
        bench.row("A guarded write of ten triples on NPG, in process", guarded, "full validation", full, target=10)
