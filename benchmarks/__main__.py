"""Run benchmarks, and with --write put their rows into docs/performance.md."""

import argparse
import compileall
import re
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.data import ROOT
from benchmarks.harness import Bench

PAGE = ROOT / "docs" / "performance.md"


def areas() -> list[str]:
    return sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py") if "\ndef run(bench" in path.read_text())


def write(area: str, bench: Bench) -> None:
    """Replace an area's rows of the table that ends the page. Their first cell holds the arguments that made them."""
    lines = PAGE.read_text().splitlines()
    table = next(at for at, line in enumerate(lines) if line.startswith("| Area |"))
    old = [at for at in range(table, len(lines)) if re.match(rf"\| `{area}[ `]", lines[at])] or [len(lines)]
    arguments = f"`{area}{' --large' if bench.large else ''}`"
    lines[old[0] : old[-1] + 1] = ["| " + " | ".join((arguments, *row)) + " |" for row in bench.rows]
    PAGE.write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("area", nargs="*", help=f"any of {', '.join(areas())}; by default all")
    parser.add_argument("--large", action="store_true", help="also the ten-times sizes and the slowest peers")
    parser.add_argument("--write", action="store_true", help="replace the rows in docs/performance.md")
    options = parser.parse_args()
    for folder in ("kg", "api"):
        compileall.compile_dir(ROOT / folder, quiet=1)  # as installing would
    for area in options.area or areas():
        print(f"== {area}", flush=True)
        with tempfile.TemporaryDirectory(prefix="ontoloom-benchmark-") as scratch:
            bench = Bench(Path(scratch), options.large)
            import_module(f"benchmarks.{area}").run(bench)
        if options.write:
            write(area, bench)


if __name__ == "__main__":
    main()
