"""Coverage of `kg onto reuse` on real reports: python -m benchmarks.accuracy.reuse

The word lists and matching rules were adjusted while reading the output for the 20 ultrasound reports.
"""

from pathlib import Path

from benchmarks import data
from kg import KnowledgeGraph

SOURCES = {
    "uberon-modules": ["uberon-from-maxo.obo"],
    "doid": ["doid-full-2016-03-04.obo"],
    "obo-27": ["pato.owl", "symp.owl", "mpath.owl", "ogms.owl"],
    "mmo-cmo": ["measurement_method.obo", "clinical_measurement.obo"],
}


def report(graph: KnowledgeGraph, corpus: Path, min_frequency: int) -> None:
    terms = graph.onto_terms(corpus, min_frequency=min_frequency)
    result = graph.onto_reuse(terms)
    print(f"\n{corpus.name}: {len(terms):,} terms that occur at least {min_frequency} times")
    print("| Source | Classes | Label | Synonym | Parts | None | Covered |")
    for one in (result.coverage, *result.sources):
        counts = (one.classes, one.label, one.synonym, one.partial, one.none)
        print(f"| {one.name} | {' | '.join(f'{count:,}' for count in counts)} | {one.share:.1%} |")
    print(f"the module is {result.module.classes / sum(one.classes or 0 for one in result.sources):.1%} of its sources")


def main() -> None:
    graph = KnowledgeGraph()
    graph.onto_add(*(data.unpack(f"ontologies/{name}.tar.gz") / file for name in SOURCES for file in SOURCES[name]))
    report(graph, data.REAL / "ultrasound" / "reports.jsonl", 1)
    report(graph, data.REAL / "ultrasound" / "radiology.jsonl.gz", 3)


if __name__ == "__main__":
    main()
