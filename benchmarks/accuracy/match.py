"""Accuracy of `kg match`: python -m benchmarks.accuracy.match [tuning]

Whole graphs are matched. The score counts the pairs of every second left resource, or every second pair of
ontologies: the half kept apart, or with `tuning` the other.
"""

import random
import sys
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import polars as pl
from lxml import etree

from benchmarks import data
from kg import KnowledgeGraph
from kg.link.matching.records import records
from kg.store.formats import read_snapshot
from kg.store.snapshot import Snapshot
from kg.text.measures import Counts

HALF = int("tuning" not in sys.argv)
Pairs = set[tuple[str, str]]
snapshot = cache(read_snapshot)


def matched(left: Snapshot, right: Snapshot, train: Pairs | None = None) -> Pairs:
    return {(one.left, one.right) for one in KnowledgeGraph().match(left, right, train=train and sorted(train))}


def half(pairs: Pairs) -> Pairs:
    return {pair for pair in pairs if zlib.crc32(pair[0].encode()) % 2 == HALF}


def halved(graph: Snapshot, rng: random.Random) -> tuple[Snapshot, set[str]]:
    quads = graph.decode(graph.quads())
    subjects = sorted(set(quads["s"]))
    kept = rng.sample(subjects, len(subjects) // 2)
    return Snapshot.of(quads.filter(pl.col("s").is_in(kept))), {term[1:-1] for term in kept}


def show(name: str, counts: Iterable[Counts]) -> None:
    total = sum(counts, Counts())
    print(f"{name:52} precision {total.precision:.3f}  recall {total.recall:.3f}  F1 {total.f1:.3f}", flush=True)


def record_sets(name: str) -> None:
    folder = data.REAL / "matching" / name
    left, right = snapshot(folder / "left.nt.gz"), snapshot(folder / "right.nt.gz")
    gold = {(a, b) for a, b in map(str.split, (folder / "gold.tsv").read_text().splitlines())}
    show(name, [Counts.of(half(gold), half(matched(left, right)))])
    show(f"{name}, trained on the other half", [Counts.of(half(gold), half(matched(left, right, gold - half(gold))))])
    counts = []
    for rng in map(random.Random, range(5)):
        (some, mine), (others, theirs) = halved(left, rng), halved(right, rng)
        counts.append(
            Counts.of(half({(a, b) for a, b in gold if a in mine and b in theirs}), half(matched(some, others)))
        )
    show(f"{name}, half of each side dropped, five draws", counts)


def alignment(path: Path) -> Pairs:
    resource = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}resource"
    ends = ([end.get(resource, "") for end in etree.parse(path).iter(f"{{*}}entity{n}")] for n in (1, 2))
    return set(zip(*ends, strict=True))


def equal_names(left: Snapshot, right: Snapshot) -> Pairs:
    def named(graph: Snapshot) -> pl.DataFrame:
        found = records(graph)
        key = found.names["text"].str.to_lowercase().str.replace_all(r"\W", "")
        return pl.DataFrame({"key": key, "iri": found.iris.gather(found.names["row"]).str.strip_chars("<>")})

    return set(named(left).join(named(right), on="key").drop("key").rows())


def ontologies(name: str, tasks: list[tuple[Path, Path, Path]]) -> None:
    for title, method in ((name, matched), (f"{name}, equal names", equal_names)):
        show(title, [Counts.of(alignment(gold), method(snapshot(a), snapshot(b))) for gold, a, b in tasks])


def main() -> None:
    record_sets("abt-buy")
    record_sets("dblp-acm")
    folder = data.unpack("matching/oaei-conference.tar.gz")
    files = {path.stem.lower(): path for path in folder.glob("ont/*.owl")}
    references = sorted(folder.glob("ref/*.rdf"))
    tasks = [(path, files[path.stem.split("-")[0]], files[path.stem.split("-")[1]]) for path in references]
    ontologies("conference", tasks[HALF::2])
    ontologies("conference, all 21 pairs", tasks)
    folder = data.unpack("matching/oaei-multifarm.tar.gz")
    groups: dict[str, list[tuple[Path, Path, Path]]] = {}
    for path in sorted(folder.glob("ref/*/*.rdf")):
        a, b, first, second = path.stem.split("-")
        task = path, folder / "ont" / first / f"{a}-{first}.owl", folder / "ont" / second / f"{b}-{second}.owl"
        groups.setdefault(f"MultiFarm {path.parent.name}, {'one ontology' if a == b else 'two ontologies'}", []).append(
            task
        )
    for name, group in sorted(groups.items()):
        ontologies(name, group)


if __name__ == "__main__":
    main()
