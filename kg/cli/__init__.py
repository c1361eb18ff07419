"""The `kg` command. Its commands call `KnowledgeGraph` and only format."""

import gc
import io
import os
import sys


def main() -> None:
    # Start-up is most of a short command. No command multiplies dense matrices, and imports make no garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 20, 100)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    from kg.cli.app import run

    code = run(sys.argv[1:])
    gc.freeze()  # spares the interpreter a last walk through every object
    sys.exit(code)
