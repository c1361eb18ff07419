"""The `kg` command. Its commands call `KnowledgeGraph` and only format."""

import sys


def main() -> None:
    from kg.cli.app import run

    sys.exit(run(sys.argv[1:]))
