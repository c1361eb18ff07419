"""Accuracy of `kg negation`: python -m benchmarks.accuracy.negation

The rules were adjusted on half of the NegEx sentences, and the Spanish cue list drew on the first five NUBes samples
and on the SFU training split. The taggers were tuned on a quarter of the training split.
"""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import replace

from benchmarks import data
from kg.text.annotation import Status
from kg.text.measures import Counts, f1_interval
from kg.text.negation import Negation, detector, status_of
from kg.text.negation.corpus import Example, read_corpus
from kg.text.negation.crf import CrfDetector
from kg.text.negation.scoring import score
from kg.text.tokens import Span


def negex() -> None:
    cases = [json.loads(line) for line in (data.REAL / "negation" / "negex.jsonl").read_text("utf-8").splitlines()]
    held_out = [case for case in cases if zlib.crc32(case["text"].encode()) % 2]
    for name, chosen in (("all", cases), ("held-out half", held_out)):
        counts = []
        for case in chosen:
            found = status_of(detector("en").find(case["text"]), case["start"], case["end"]) is Status.ABSENT
            counts.append(Counts.of([1] * case["negated"], [1] * found))
        low, high = f1_interval(counts)
        print(f"NegEx, {name}: {sum(counts, Counts())}  95% interval {low:.3f} to {high:.3f}")


def bioscope() -> Iterator[Example]:
    """The file repeats a sentence for each of its cues, with a label for each space-separated word."""
    lines = gzip.decompress((data.REAL / "negation" / "bioscope.txt.gz").read_bytes()).decode().split("\n")
    by_sentence: dict[str, list[Negation]] = {}
    for first in range(0, len(lines) - 3, 7):
        words = lines[first + 1].split()
        starts = [sum(len(word) + 1 for word in words[:position]) for position in range(len(words))]
        spans = [Span(start, start + len(word)) for start, word in zip(starts, words, strict=True)]
        cue = [span for span, label in zip(spans, json.loads(lines[first + 2]), strict=True) if label != 3]
        scope = [span for span, label in zip(spans, json.loads(lines[first + 3]), strict=True) if label] or cue
        if cue:
            negation = Negation(tuple(cue), Span(scope[0].start, scope[-1].end), "negated")
            by_sentence.setdefault(" ".join(words), []).append(negation)
    return (Example(text, tuple(dict.fromkeys(negations))) for text, negations in by_sentence.items())


def main() -> None:
    negex()
    print("BioScope, rules:", score(detector("en"), bioscope()).to_json())
    samples = sorted((data.unpack("negation/nubes.tar.gz") / "NUBes").iterdir())[5:]
    nubes = [replace(example, group="") for example in read_corpus(samples)]
    for status in ("negated", "uncertain"):
        print(f"NUBes samples 6 to 10, rules, {status}:", score(detector("es"), nubes, status).to_json())
    sfu = data.unpack("negation/sfu-review-sp-neg.tar.gz")
    development = read_corpus([sfu / "dev"])
    print("SFU dev, rules:", score(detector("es"), development).to_json())
    print("SFU dev, CRF:", score(CrfDetector.train(read_corpus([sfu / "train"])), development).to_json())


if __name__ == "__main__":
    main()
