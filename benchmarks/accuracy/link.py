"""The accuracy of `kg link` on public corpora: `python -m benchmarks.accuracy.link [--oaklib]`.

Each larger corpus is split by position. The first, third, fifth… documents were used for tuning, and train the linker
in the rows that say so; the figures are for the others. The GSC+ file is too small to split.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.data import REAL
from benchmarks.harness import Bench
from benchmarks.link import oaklib_command
from kg import KnowledgeGraph
from kg.link.evaluation import Scores, score
from kg.link.options import Measure
from kg.link.results import LinkedDocument, Mention
from kg.text.documents import Document, read_documents

LINKING = REAL / "linking"
PHENOTYPES = "http://purl.obolibrary.org/obo/HP_0000118"


def graph_of(name: str) -> KnowledgeGraph:
    graph = KnowledgeGraph(history=False)
    graph.load(LINKING / name)
    return graph


def halves(name: str) -> tuple[list[Document], list[Document]]:
    """The documents for tuning, and those for reporting."""
    documents = list(read_documents(LINKING / name))
    return documents[::2], documents[1::2]


def places() -> None:
    graph = graph_of("places.ttl.gz")
    corpora = [halves(name)[1] for name in ("lgl.jsonl.gz", "tr-news.jsonl.gz")]
    print("| Method | Relatedness | LGL | TR-News |\n|---|---|---|---|")
    runs = [("local", "combined"), *(("pagerank", measure) for measure in reversed(Measure)), ("naive", "combined")]
    for method, measure in runs:
        linker = graph.linker(given_spans=True, method=method, relatedness=measure)
        cells = [f"{100 * score(map(linker.link, documents)).accuracy:.1f}" for documents in corpora]
        print(f"| {method} | {'none' if method == 'local' else measure} | {' | '.join(cells)} |", flush=True)
    print("\n| Corpus | Linker | Precision | Recall | F1 (95% interval) |\n|---|---|---|---|---|")
    for name, documents in zip(("LGL", "TR-News"), corpora, strict=True):
        row(name, "default", graph.evaluate_link(documents))


def row(corpus: str, linker: str, scores: Scores) -> None:
    links, (low, high) = scores.links, scores.to_json()["f1_interval"]
    figures = f"{links.precision:.3f} | {links.recall:.3f} | {links.f1:.3f} ({low:.2f} to {high:.2f})"
    print(f"| {corpus} | {linker} | {figures} |", flush=True)


def oaklib(corpus: str, ontology: str, documents: list[Document], allowed: set[str] | None = None) -> None:
    """oaklib gives only a name's first occurrence in a text, so a second row credits it with the others."""
    with tempfile.TemporaryDirectory() as scratch:
        texts = Path(scratch, "texts.jsonl")
        texts.write_text("".join(json.dumps({"text": document.text}) + "\n" for document in documents))
        command = oaklib_command(Bench(Path(scratch)), LINKING / ontology, texts)
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    given, spread = [], []
    for document, line in zip(documents, lines, strict=True):
        links = {(start, end, iri) for start, end, iri in json.loads(line) if allowed is None or iri in allowed}
        names = {(re.escape(document.text[start:end]), iri) for start, end, iri in links}
        every = {(*at.span(), iri) for name, iri in names for at in re.finditer(rf"(?i)\b{name}\b", document.text)}
        given.append(linked(document, links))
        spread.append(linked(document, every))
    row(corpus, "oaklib", score(given))
    row(corpus, "oaklib, every occurrence", score(spread))


def linked(document: Document, links: set[tuple[int, int, str]]) -> LinkedDocument:
    return LinkedDocument(document, tuple(Mention(start, end, "", iri, None, 1.0) for start, end, iri in links))


def phenotypes(with_peer: bool) -> None:
    graph, documents = graph_of("hp.obo.gz"), list(read_documents(LINKING / "gsc-dev.jsonl"))
    row("GSC+", "default", graph.evaluate_link(documents, under=PHENOTYPES))
    row("GSC+", "`--overlaps`", graph.evaluate_link(documents, under=PHENOTYPES, overlaps=True))
    if with_peer:
        below = graph.query(f"SELECT ?term {{ ?term rdfs:subClassOf* <{PHENOTYPES}> }}").terms["term"]
        oaklib("GSC+", "hp.obo.gz", documents, {term[1:-1] for term in below})


def craft(name: str, with_peer: bool) -> None:
    graph, (tuning, reported) = graph_of(f"craft-{name}.obo.gz"), halves(f"craft-{name}.jsonl.gz")
    corpus = f"CRAFT {name.upper()}"
    row(corpus, "default", graph.evaluate_link(reported))
    row(corpus, "`--train`", graph.evaluate_link(reported, train=tuning))
    if with_peer:
        oaklib(corpus, f"craft-{name}.obo.gz", reported)


if __name__ == "__main__":
    places()
    phenotypes("--oaklib" in sys.argv)
    for ontology in ("cl", "uberon"):
        craft(ontology, "--oaklib" in sys.argv)
