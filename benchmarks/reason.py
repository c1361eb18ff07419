"""The OWL 2 RL closure beside owlrl, reasonable and sparq-rdf, and the cost of keeping it up.

Every tool is timed from loaded triples to a closure that can be queried; the memory is that of its whole process.
reasonable gives its closure only as rdflib terms, so its time includes making those.
"""

import shutil
import sys
from pathlib import Path

from benchmarks.harness import Bench, Run
from kg import KnowledgeGraph
from kg.store.columns import quad_frame
from kg.store.formats import read, write
from kg.store.terms import RDF, Namespace

UB = Namespace("http://www.lehigh.edu/~zhp2/2004/0401/univ-bench.owl#")

_TIMED = """
import sys, time
file, repeat, times = sys.argv[1], int(sys.argv[2]), []
{imports}
for _ in range(repeat):
    {load}
    start = time.perf_counter()
    {reason}
    times.append(time.perf_counter() - start)
    del graph
print(sorted(times)[(repeat - 1) // 2], inferred)
"""
_OURS = _TIMED.format(
    imports="from pathlib import Path; from kg.reason import closure; from kg.store.formats import read_snapshot",
    load="graph = read_snapshot(Path(file), format='nt')",
    reason="inferred = len(closure(graph).view()) - len(graph)",
)
# For each peer: what to install, the least speed-up wanted, and its script.
_PEERS = {
    "sparq-rdf": (
        ("sparq-rdf",),
        2,
        _TIMED.format(
            imports="import sparq",
            load="graph = sparq.Graph.load(file, format='ntriples')",
            reason="inferred = graph.reason('owl')",
        ),
    ),
    "reasonable": (
        ("reasonable", "rdflib"),
        10,
        _TIMED.format(
            imports="import reasonable",
            load="graph = reasonable.PyReasoner(); graph.load_file(file); size = sum(1 for _ in open(file))",
            reason="inferred = len(graph.reason()) - size",
        ),
    ),
    "owlrl": (
        ("owlrl",),
        100,
        _TIMED.format(
            imports="import owlrl, rdflib",
            load="graph = rdflib.Graph().parse(file, format='nt'); size = len(graph)",
            reason="owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph); inferred = len(graph) - size",
        ),
    ),
}


def run(bench: Bench) -> None:
    _compare(bench, "university, 20k triples", _university(bench, 20_000), "owlrl")
    million = _university(bench, 1_000_000)
    ours = _compare(bench, "university, 1M triples", million, "sparq-rdf", "reasonable")
    _memory(bench, ours, 1)
    _upkeep(bench, million)
    obo = bench.unpack("ontologies/obo-27.tar.gz")
    _compare(bench, "OGMS, 2.5k triples", _as_triples(bench, obo / "ogms.owl"), "owlrl")
    for name, source in (
        ("STATO, 19k triples", obo / "stato.owl"),
        ("PATO, 35k triples", obo / "pato.owl"),
        ("HPO, 331k triples", bench.data / "linking/hp.obo.gz"),
    ):
        _compare(bench, name, _as_triples(bench, source), "sparq-rdf", "reasonable")
    if bench.large:
        _compare(bench, "STATO, 19k triples", _as_triples(bench, obo / "stato.owl"), "owlrl")
        large = _university(bench, 10_000_000)
        _memory(bench, _compare(bench, "university, 10M triples", large, "sparq-rdf", repeat=1), 10)


def _university(bench: Bench, triples: int) -> Path:
    path = _as_triples(bench, bench.unpack("graphs/lubm-queries-answers.tar.gz") / "ontology/univ-bench.ttl")
    path = path.rename(path.with_name(f"university-{triples}.ttl"))
    with path.open("ab") as out, bench.university(triples).open("rb") as instances:
        shutil.copyfileobj(instances, out)
    return path


def _as_triples(bench: Bench, source: Path) -> Path:
    path = bench.scratch / f"{source.name.partition('.')[0]}.ttl"  # N-Triples, under the name that reasonable accepts
    write(read(source), path, "nt")
    return path


def _timed(bench: Bench, python: Path | str, script: str, file: Path, repeat: int) -> tuple[Run, str]:
    """The time of the reasoning alone with the memory of the process, and how many triples were inferred."""
    process = bench.process(python, "-c", script, file, repeat, timeout=120)
    if process.stopped:
        return process, "stopped"
    seconds, inferred = process.stdout.split()[-2:]
    return Run(float(seconds), process.megabytes), f"{int(inferred):,}"


def _compare(bench: Bench, name: str, file: Path, *peers: str, repeat: int = 3) -> Run:
    ours, inferred = _timed(bench, sys.executable, _OURS, file, repeat)
    for peer in peers:
        requirements, target, script = _PEERS[peer]
        python = bench.peer(peer, *requirements)
        theirs, found = _timed(bench, python, script, file, repeat if peer == "sparq-rdf" else 1)
        bench.row(
            f"OWL 2 RL closure: {name} ({inferred} inferred; the peer {found})", ours, peer, theirs, target=target
        )
    return ours


def _memory(bench: Bench, closure: Run, millions: int) -> None:
    each = (closure.megabytes or 0) / millions
    job = f"Memory to read and close {millions}M triples"
    bench.row(job, f"{each:,.0f} MB a million", target="under 1 GB a million", met=each < 1000)


def _upkeep(bench: Bench, file: Path) -> None:
    """What reasoning adds to a write of ten triples, against computing the closure of the same store."""
    with KnowledgeGraph(bench.scratch / "store") as graph:
        graph.load(file, format="nt")
        students = (Namespace(f"http://example.org/student{number}/") for number in range(1000))

        def insert() -> None:
            student = next(students)
            courses = [(student.self, UB.takesCourse, student[f"course{at}"]) for at in range(7)]
            about = [(RDF.type, UB.GraduateStudent), (UB.advisor, student.advisor), (UB.memberOf, student.department)]
            with graph.transaction() as transaction:
                transaction.add(quad_frame([*courses, *((student.self, p, o) for p, o in about)]))
            graph.view()

        plain = bench.clock(insert, 15)
        full = bench.clock(graph.reason, 1)
        added = Run(bench.clock(insert, 15).seconds - plain.seconds)
        bench.row(
            f"Inferences for ten new triples in 1M (the write itself takes {plain})",
            added,
            "full closure",
            full,
            target=10,
        )
    bench.row(
        "`kg why` on that store, whole process",
        bench.kg("why", "--store", "store", "http://example.org/student20/self", "a", UB.Person),
    )
