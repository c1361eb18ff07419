"""`kg requirements` beside spaCy alone, on real user stories and specifications."""

import json
import sys
from pathlib import Path

from benchmarks.harness import Bench

# Like for like: the entity finder, which the analysis does not need, is left out of the peer too.
SPACY_ALONE = """
import sys, spacy
nlp = spacy.load("en_core_web_sm", exclude=["ner"])
lines = filter(None, map(str.strip, open(sys.argv[1], encoding="utf-8")))
print(sum(len(doc) for doc in nlp.pipe(lines, batch_size=128)))
"""


def real_requirements(bench: Bench) -> list[str]:
    """The user stories and the PROMISE requirements, one a line."""
    backlogs = sorted(bench.unpack("requirements/user-stories.tar.gz").rglob("*.jsonl"))
    stories = [json.loads(line)["text"] for path in backlogs for line in path.read_text("utf-8").splitlines()]
    table = (bench.data / "requirements" / "promise-nfr.arff").read_text("utf-8", "replace").splitlines()
    return stories + [line[line.index("'") + 1 : line.rindex("'")] for line in table if line[:1].isdigit()]


def written(bench: Bench, lines: list[str]) -> Path:
    path = bench.scratch / f"requirements-{len(lines)}.txt"
    path.write_text("".join(" ".join(line.split()) + "\n" for line in lines), encoding="utf-8")
    return path


def run(bench: Bench) -> None:
    lines = real_requirements(bench)
    peaks = []
    for copies in (1, 5, 50) if bench.large else (1, 5):
        path = written(bench, lines * copies)
        repeat = 3 if copies == 1 else 1
        ours = bench.kg("requirements", path, "--json", "--fail-on", "never", repeat=repeat)
        alone = bench.process(sys.executable, "-c", SPACY_ALONE, path, repeat=repeat)
        job = f"Analyse {len(lines) * copies:,} requirements"
        met = ours.seconds <= 1.5 * alone.seconds
        bench.row(job, ours, "spaCy alone, parsing only", alone, target="within 1.5x", met=met)
        peaks.append(ours.megabytes or 0)
    growth = peaks[-1] / peaks[0]
    bench.row("Peak memory, longest text over shortest", f"{growth:.2f}x", target="constant", met=growth < 1.25)
