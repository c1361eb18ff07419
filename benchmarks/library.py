"""The ontology library: 27 real ontologies, repeated under other prefixes to make libraries of 108 and 405."""

import json
import re
from pathlib import Path

from benchmarks.harness import Bench
from kg.store import formats

_PREFIX = re.compile(r'(purl\.obolibrary\.org/obo/|master/|hasDbXref> ")([A-Za-z]+)')


def write_copies(bench: Bench, copies: int) -> list[Path]:
    """A folder for each copy. Each has terms and links of its own, and all share the common vocabularies."""
    folders = [bench.scratch / f"copy-{copy}" for copy in range(copies)]
    for path in sorted(bench.unpack("ontologies/obo-27.tar.gz").glob("*.owl")):
        text = b"".join(formats.serialize(formats.read(path, skip_bad=True).frame(), "nt")).decode()
        marked = _PREFIX.sub("\\g<0>\0", text)
        for copy, folder in enumerate(folders):
            folder.mkdir(exist_ok=True)
            (folder / f"{path.stem}x{copy}.nt").write_text(marked.replace("\0", f"x{copy}"), encoding="utf-8")
    return folders


def run(bench: Bench) -> None:
    folders = write_copies(bench, 15)
    rates = []
    for copies in (4, 15):
        store = bench.scratch / f"store-{copies}"
        added = bench.kg("onto", "add", *folders[:copies], "--store", store)
        ranked = bench.kg("onto", "quality", "--json", "--store", store, repeat=3)
        rows = [json.loads(line) for line in ranked.stdout.splitlines()]
        triples = sum(row["triples"] for row in rows)
        rates.append(ranked.seconds / triples)
        bench.row(f"Add {len(rows)} ontologies, {triples:,} triples", added)
        bench.row(f"Rank them by quality, over {sum(row['links'] for row in rows):,} links", ranked)
    growth = rates[1] / rates[0]
    bench.row("Ranking time a triple, larger library over smaller", f"{growth:.2f}x", target="linear", met=growth < 1.2)

    terms = bench.scratch / "terms.tsv"
    found = bench.kg("onto", "terms", bench.data / "ultrasound" / "radiology.jsonl.gz")
    terms.write_text(found.stdout, encoding="utf-8")
    count = len(found.stdout.splitlines()) - 1
    bench.row(f"Extract {count:,} terms from 273 radiology reports", found)
    store = bench.scratch / "store-4"
    bench.row("Recommend for them among 108 ontologies", bench.kg("onto", "recommend", terms, "--store", store))
    bench.row("Reuse from the best 10", bench.kg("onto", "reuse", terms, "--top", 10, "--store", store))
