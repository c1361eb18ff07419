"""`kg ultrasound` on the real and the invented reports, repeated: rate after start-up, and memory."""

import json
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness import Bench, Run


def reports(bench: Bench) -> list[str]:
    files = (
        bench.data / "ultrasound" / "reports.jsonl",
        Path(__file__).parent / "accuracy" / "ultrasound-labels.jsonl",
    )
    records = (json.loads(line) for file in files for line in file.read_text("utf-8").splitlines())
    return [record["text"] for record in records if "text" in record]


def timed(bench: Bench, texts: list[str], count: int) -> Run:
    path = bench.scratch / f"reports-{count}.jsonl"
    lines = (json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(islice(cycle(texts), count)))
    path.write_text("".join(lines), encoding="utf-8")
    return bench.kg("ultrasound", path, "--json")


def run(bench: Bench) -> None:
    texts = reports(bench)
    large = 50_000 if bench.large else 5_000
    start, few, many = (timed(bench, texts, count) for count in (1, 500, large))
    rate = (large - 1) / (many.seconds - start.seconds)
    length = sum(map(len, texts)) / len(texts)
    bench.row("Read one report, with start-up", start)
    job = f"Read {large:,} reports of {length:.0f} characters on average"
    bench.row(job, f"{rate:,.0f} a second", target="200 a second", met=rate >= 200)
    growth = (many.megabytes or 0) / (few.megabytes or 1)
    memory = f"{many.megabytes or 0:.0f} MB, {growth:.2f}x"
    bench.row(f"Peak memory, {large:,} reports over 500", memory, target="constant", met=growth < 1.25)
