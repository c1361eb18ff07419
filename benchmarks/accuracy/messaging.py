"""Accuracy of `kg requirements`: python -m benchmarks.accuracy.messaging [--half first] [--errors]

Each set is cut in two. docs/requirements.md says how much the rules have seen of each half.
"""

import argparse
import gzip
import json
import os
import re
import tarfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kg import KnowledgeGraph
from kg.domains.messaging.domain import messaging
from kg.domains.messaging.reader import Reader
from kg.domains.messaging.results import Predicate
from kg.domains.messaging.segments import segments
from kg.text.measures import Counts, f1_interval, wilson_interval

HALVES = ("first", "second")
GAP_LABELS = Path(__file__).with_name("messaging_gaps.tsv")
NINE = frozenset({"answer", "attach", "create", "delete", "encrypt", "reply", "send", "share", "zip"})


@dataclass(frozen=True)
class Proposition:
    """A PropBank predicate at an offset, with the core roles that it has."""

    start: int
    lemma: str
    is_verb: bool
    roles: frozenset[str]


def predicates_in(texts: Sequence[str]) -> list[list[Predicate]]:
    """What the product finds in each text."""
    cut = [[(text, segment) for segment in segments(text)] for text in texts]
    statements = iter(Reader(messaging()).read([piece for pieces in cut for piece in pieces]))
    return [[predicate for _ in pieces for predicate in next(statements).predicates] for pieces in cut]


def propositions(path: Path, half: str) -> Iterator[tuple[str, list[Proposition]]]:
    """The sentences of one half, which is chosen by a checksum of each document's id."""
    chosen = False
    for block in gzip.decompress(path.read_bytes()).decode().split("\n\n"):
        if document := re.search("# newdoc id = (.*)", block):
            chosen = HALVES[zlib.crc32(document[1].encode()) % 2] == half
        if not chosen or not (text := re.search("# text = (.*)", block)):
            continue
        rows = [line.split("\t") for line in block.splitlines() if re.match(r"\d+\t", line)]
        found: list[Proposition] = []
        position = 0
        for row in rows:
            start = text[1].find(row[1], position)
            position = start + len(row[1]) if start >= 0 else position
            if len(row) > 10 and row[10] not in ("_", ""):
                labels = (other[11 + len(found)] for other in rows)
                roles = frozenset(label for label in labels if re.fullmatch(r"ARG\d", label))
                found.append(Proposition(start, row[2].lower().replace("-", ""), row[3] == "VERB", roles))
        yield text[1], found


def role_counts(path: Path, half: str, verbs: Collection[str], errors: bool = False) -> tuple[list[Counts], int]:
    """Counts of (predicate, role) for each sentence, and the number of predicates.

    A predicate that is missed loses all its roles, and one that is invented has all of them counted as false.
    """
    sentences = list(propositions(path, half))
    counts, cases = [], 0
    for (text, gold), predicates in zip(sentences, predicates_in([text for text, _ in sentences]), strict=True):
        ours = {predicate.start: predicate for predicate in predicates if predicate.lemma in verbs}
        theirs = [known for known in gold if known.lemma in verbs and (known.is_verb or known.start in ours)]
        wanted = {(known.start, role) for known in theirs for role in known.roles}
        found = {(start, role) for start, predicate in ours.items() for role in predicate.roles}
        cases += len(theirs)
        if wanted or found:
            counts.append(Counts.of(wanted, found))
        for start, role in sorted(wanted ^ found) if errors else ():
            context = f"{text[max(0, start - 60) : start]}*{text[start : start + 70]}"
            print("  missed" if (start, role) in wanted else "  false ", role, context)
    return counts, cases


def stories(path: Path, half: str) -> list[dict[str, Any]]:
    """The stories of every second backlog."""
    with tarfile.open(path) as archive:
        names = sorted(name for name in archive.getnames() if name.endswith(".jsonl"))[HALVES.index(half) :: 2]
        return [json.loads(line) for name in names for line in archive.extractfile(name) or ()]


def gold_pairs(story: dict[str, Any], parsed: Any) -> set[tuple[str, str]]:
    """The marked pairs by head word. Heads come from spaCy's plain parse: an action's last verb, an entity's root."""
    spans = {
        entity["id"]: parsed.char_span(entity["start_offset"], entity["end_offset"], alignment_mode="expand")
        for entity in story["entities"]
    }
    pairs = set()
    for relation in story["relations"]:
        action, entity = spans.get(relation["from_id"]), spans.get(relation["to_id"])
        if relation["type"] == "targets" and action and entity:
            verb = next((token for token in reversed(action) if token.pos_ == "VERB"), action.root)
            pairs.add((verb.lower_, entity.root.lower_))
    return pairs


def plain_pairs(parsed: Any) -> set[tuple[str, str]]:
    """The baseline: each verb with its direct objects and their conjuncts."""
    objects = (token for token in parsed if token.dep_ == "dobj" and token.pos_ != "PRON")
    return {(token.head.lower_, thing.lower_) for token in objects for thing in (token, *token.conjuncts)}


def pair_counts(path: Path, half: str, errors: bool = False) -> tuple[list[Counts], list[Counts]]:
    """Our counts and the baseline's, for each story."""
    import spacy

    marked = stories(path, half)
    texts = [story["text"] for story in marked]
    parses = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"]).pipe(texts)
    ours, plain = [], []
    for story, text, parsed, predicates in zip(marked, texts, parses, predicates_in(texts), strict=True):
        wanted = gold_pairs(story, parsed)
        found = {(text[p.start : p.end].lower(), thing.text.lower()) for p in predicates for thing in p.objects}
        ours.append(Counts.of(wanted, found))
        plain.append(Counts.of(wanted, plain_pairs(parsed)))
        if errors and wanted != found:
            print(f"  {text}\n      missed {sorted(wanted - found)} false {sorted(found - wanted)}")
    return ours, plain


def gap_verdicts(path: Path) -> dict[tuple[int, str, str], bool | None]:
    """For each gap reported in the e-mail specification, whether it is labelled true; None if it has no label."""
    rows = [line.split("\t") for line in GAP_LABELS.read_text("utf-8").splitlines() if line[:1].isdigit()]
    labels = {(int(line), verb, role): verdict == "true" for line, verb, role, verdict, _ in rows}
    (analysis,) = KnowledgeGraph().requirements(path)
    reported = [(each.line, use.lemma, gap.role) for each in analysis.requirements for use, gap in each.gaps]
    return {gap: labels.get(gap) for gap in reported}


def summary(counts: list[Counts]) -> str:
    low, high = f1_interval(counts)
    return f"{sum(counts, Counts())}  95% interval {low:.3f} to {high:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=HALVES, help="measure one half only")
    parser.add_argument("--errors", action="store_true", help="list the mistakes")
    options = parser.parse_args()
    data = Path(os.environ.get("KG_DATA", "../shared/data")) / "requirements"
    for half in [options.half] if options.half else HALVES:
        errors: bool = options.errors
        for name, verbs in (("all predicates", messaging().verbs.keys()), ("the paper's nine", NINE)):
            counts, cases = role_counts(data / "propositions-dev.conllu.gz", half, verbs, errors and verbs is not NINE)
            print(f"{half}: core roles, {name} ({cases} uses): {summary(counts)}")
        ours, plain = pair_counts(data / "user-stories.tar.gz", half, errors)
        print(f"{half}: action and object pairs ({len(ours)} stories): {summary(ours)}")
        print(f"{half}: the same, direct objects only: {summary(plain)}")
    verdicts = list(gap_verdicts(data / "email-specification.txt").values())
    low, high = wilson_interval(verdicts.count(True), len(verdicts))
    print(
        f"e-mail specification: {verdicts.count(True)} of {len(verdicts)} reported gaps are true (model-labelled), "
        f"{verdicts.count(None)} have no label; 95% interval {low:.2f} to {high:.2f}"
    )


if __name__ == "__main__":
    main()
