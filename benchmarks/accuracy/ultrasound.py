"""Accuracy of `kg ultrasound`, and the ontology's coverage: python -m benchmarks.accuracy.ultrasound [--errors]

ultrasound-labels.jsonl holds model labels for the 20 real reports (by id) and for 30 invented ones. They were written
before the extractor, and only the errors of the tuning half were looked at. A label is a distinct concept, status,
side and organ in a report.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import spacy

from benchmarks import data
from kg.domains.ultrasound import read_report
from kg.domains.ultrasound.breaks import Restored
from kg.domains.ultrasound.vocabulary import vocabulary, word_key
from kg.text.documents import Document, read_documents
from kg.text.measures import Counts, f1_interval
from kg.text.phrases import PhraseMatcher
from kg.text.tokens import tokenize

Label = tuple[str | None, ...]
LABELS = Path(__file__).with_name("ultrasound-labels.jsonl")


def real_reports() -> dict[str, Document]:
    return {document.id: document for document in read_documents(data.REAL / "ultrasound" / "reports.jsonl")}


def labelled() -> Iterator[tuple[dict[str, Any], set[Label], set[Label]]]:
    """Each record with its labels and what the extractor finds."""
    real = real_reports()
    for record in map(json.loads, LABELS.read_text("utf-8").splitlines()):
        report = read_report(real.get(record["id"]) or Document(record["id"], record["text"]))
        found: set[Label] = {
            (it.concept.label, it.status.value, it.side, it.organ.label if it.organ else None) for it in report.findings
        }
        yield record, set(map(tuple, record["model_labels"])), found


def findings() -> None:
    results = list(labelled())
    for part in ("all", "tuning", "reported", "real", "invented"):
        chosen = [(gold, found) for record, gold, found in results if part in ("all", record["half"], record["origin"])]
        counts = [Counts.of((label[:3] for label in gold), (label[:3] for label in found)) for gold, found in chosen]
        with_organ = sum((Counts.of(gold, found) for gold, found in chosen), Counts())
        low, high = f1_interval(counts)
        print(f"{part}: {sum(counts, Counts())}  interval {low:.3f} to {high:.3f}; with the organ {with_organ.f1:.3f}")
    for record, gold, found in results if "--errors" in sys.argv else ():
        if record["half"] == "tuning" and gold != found:
            print(record["id"], "missed", gold - found, "spurious", found - gold)


def terms(texts: list[str]) -> set[str]:
    """Nouns and noun phrases by spaCy, which knows nothing of the ontology; no numbers, units or masked names."""
    found: set[str] = set()
    for parsed in spacy.load("en_core_web_sm", exclude=["ner"]).pipe(Restored(text).text.lower() for text in texts):
        tags = "".join(
            {"ADJ": "a", "NOUN": "n", "PROPN": "n"}.get(word.pos_, "-") if _is_term_word(word) else "-"
            for word in parsed
        )
        found.update(parsed[match.start() : match.end()].text for match in re.finditer("[an]*n", tags))
        found.update(word.text for word, tag in zip(parsed, tags, strict=True) if tag == "n")
    return found


def _is_term_word(word: Any) -> bool:
    masks = ("xxx", "dd", "yy", "yyyy", "month", "dr")
    return bool(
        word.is_alpha and not word.is_stop and len(word) > 1 and word.text not in (*masks, "cm", "mm", "cc", "ml")
    )


@cache
def names() -> PhraseMatcher[str]:
    concepts = vocabulary().concepts.values()
    labels = [(concept.label, "preferred label") for concept in concepts]
    return PhraseMatcher([*labels, *((name, "synonym") for it in concepts for name in it.synonyms)], key=word_key)


def kind_of_match(term: str) -> str:
    """As in the paper: the whole term is a preferred label or a synonym, or a part of it names a concept."""
    tokens = tokenize(term)
    matches = [(match.last - match.first, match.value) for match in names().find(tokens)]
    matches += [(match.last - match.first, "synonym") for match in vocabulary().terms.find(tokens)]
    return next((kind for length, kind in matches if length == len(tokens)), "partial" if matches else "none")


def coverage(titles: str) -> None:
    wanted = re.compile(titles, re.IGNORECASE)
    texts = [document.text for document in real_reports().values() if wanted.search(document.fields["title"])]
    kinds = {term: kind_of_match(term) for term in sorted(terms(texts))}
    counts = Counter(kinds.values())
    whole = counts["preferred label"] + counts["synonym"]
    print(f"{titles}: {len(kinds)} terms in {len(texts)} reports: {dict(counts)}")
    print(f"coverage {1 - counts['none'] / len(kinds):.1%}, whole terms {whole / len(kinds):.1%}")
    for kind in ("partial", "none") if "--errors" in sys.argv else ():
        print(kind, [term for term in kinds if kinds[term] == kind])


if __name__ == "__main__":
    findings()
    coverage("abdomen|renal|kidney")
    coverage("pelvis|transvaginal")
