"""Diff, lint and format of the Human Phenotype Ontology, beside oaklib's diff."""

import gzip
import json
import random
import re
from pathlib import Path

from benchmarks.harness import Bench

EDITED_TERMS = 400


def editions(bench: Bench, copies: int = 1) -> tuple[Path, Path]:
    """The ontology, and one with new names, parents, synonyms and terms, about as many as a release brings."""
    header, *stanzas = re.split(r"\n(?=\[)", gzip.decompress((bench.data / "linking/hp.obo.gz").read_bytes()).decode())
    terms = [stanza for stanza in stanzas if stanza.startswith("[Term]")]
    others = stanzas[len(terms) :]
    terms = [
        re.sub(r'^(name: |def: "|synonym: ")', rf"\g<1>{copy} ", term.replace("HP:0", f"HP:{copy}0"), flags=re.M)
        if copy
        else term
        for copy in range(copies)
        for term in terms
    ]
    edited = list(terms)
    edits = (
        (r"^name: ", "name: Revised "),
        (r"^is_a: .*", "is_a: HP:0000118"),
        (r"^(name: (.*))", r'\1\nsynonym: "\2, variant" EXACT []'),
        (r"^id: HP:(\d+)\n((?s:.*))", r"id: HP:\1\n\2\n[Term]\nid: HP:99\1\nname: Kind of \1\nis_a: HP:\1\n"),
    )
    for number, place in enumerate(random.Random(0).sample(range(len(terms)), EDITED_TERMS * copies)):
        edited[place] = re.sub(*edits[number % len(edits)], terms[place], count=1, flags=re.M)
    paths = bench.scratch / "old.obo", bench.scratch / "new.obo"
    for path, body in zip(paths, (terms, edited), strict=True):
        path.write_text("\n".join([header, *body, *others]), encoding="utf-8")
    return paths


def run(bench: Bench) -> None:
    old, new = editions(bench)
    runoak = bench.peer("oaklib").with_name("runoak")
    oaklib = bench.process(runoak, "-i", f"simpleobo:{old}", "diff", "-X", f"simpleobo:{new}", repeat=3)
    diff = bench.kg("onto", "diff", old, new, "--json", exits=(1,), repeat=3)
    terms = {json.loads(line)["term"] for line in diff.stdout.splitlines()}
    bench.row(f"Diff of the Human Phenotype Ontology, {len(terms)} terms changed", diff, "oaklib", oaklib, target=2)
    lint = bench.kg("onto", "lint", old, "--json", exits=(0, 1), repeat=3)
    met = lint.seconds <= oaklib.seconds and (lint.megabytes or 0) < 1000
    bench.row("Lint it with every rule", lint, "oaklib's diff", oaklib, target="no slower, 1 GB", met=met)
    bench.row("Format it, and check that nothing is lost", bench.kg("onto", "format", new))
    if bench.large:
        bench.row("Write its site, a page a term", bench.kg("onto", "docs", old))
        old, new = editions(bench, 10)
        bench.row("Diff of ten copies", bench.kg("onto", "diff", old, new, "--json", exits=(1,)))
        bench.row("Lint ten copies", bench.kg("onto", "lint", old, "--json", exits=(0, 1)))
