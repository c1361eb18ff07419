"""`kg link`: from an ontology file to annotations beside oaklib, readiness on a large graph, and a whole book."""

import gzip
import json
from pathlib import Path

from benchmarks.data import unzipped
from benchmarks.harness import Bench, Run

# oaklib's offsets start at 1 and include the end.
_OAKLIB = """
import json, sys
from oaklib import get_adapter
adapter = get_adapter("simpleobo:" + sys.argv[1])
for line in open(sys.argv[2]):
    found = adapter.annotate_text(json.loads(line)["text"])
    iris = ((a, "http://purl.obolibrary.org/obo/" + a.object_id.replace(":", "_")) for a in found)
    print(json.dumps(sorted({(a.subject_start - 1, a.subject_end, iri) for a, iri in iris})))
"""


def oaklib_command(bench: Bench, ontology: Path, texts: Path) -> list[str]:
    """A command that prints, for each JSON line of `texts`, oaklib's `[start, end, iri]` for a zipped OBO file."""
    return [str(bench.peer("oaklib")), "-c", _OAKLIB, str(unzipped(ontology)), str(texts)]


def run(bench: Bench) -> None:
    linking = bench.data / "linking"
    for name in ("cl", "uberon"):
        ontology, articles = linking / f"craft-{name}.obo.gz", unzipped(linking / f"craft-{name}.jsonl.gz")
        theirs = bench.process(*oaklib_command(bench, ontology, articles), timeout=900 if bench.large else 45)
        ours = bench.kg("link", articles, "--data", unzipped(ontology), "--json", repeat=3)
        bench.row(f"Link 67 CRAFT articles, from the {name.upper()} file", ours, "oaklib", theirs, target=10)
    _places(bench, linking)


def _places(bench: Bench, linking: Path) -> None:
    def link(path: Path, *options: str) -> Run:
        return bench.kg("link", path, "--store", "places", "--json", *options)

    bench.kg("load", "--store", "places", linking / "places.ttl.gz")
    sentence = bench.scratch / "sentence.txt"
    sentence.write_text("She flew from Paris, Texas to Springfield, Ill.")
    first, ready = link(sentence), link(sentence)
    bench.row("Link a sentence to 284k places, first time", first, target="under 2 GB", met=_fits(first))
    bench.row("The same, cached", ready, target="seconds, under 2 GB", met=ready.seconds < 5 and _fits(ready))

    with gzip.open(linking / "lgl.jsonl.gz", "rt") as lines:
        articles = [json.loads(line)["text"] for line in lines]
    news, book = "\n\n".join(articles), bench.scratch / "book.txt"
    times = []
    for text in (news[: len(news) // 10], news):
        book.write_text(text)
        times.append(link(book))
    bench.row(f"Link one document of {len(news) // 10_000:,} kB to the places", times[0])
    linear = times[1].seconds <= 11 * times[0].seconds
    bench.row(f"Link one document of {len(news) // 1000:,} kB to the places", times[1], target="linear", met=linear)

    batch, copies = bench.scratch / "batch.jsonl", 20 if bench.large else 4
    batch.write_text("".join(json.dumps({"text": text}) + "\n" for text in articles) * copies)
    job = f"Link {copies * len(articles):,} news articles to the places"
    bench.row(job, link(batch), "one process", link(batch, "--processes", "1"))


def _fits(run: Run) -> bool:
    return (run.megabytes or 0) < 2000
