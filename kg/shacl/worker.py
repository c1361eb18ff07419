"""Runs pySHACL, as a child process so that it can be stopped and its global settings touch nothing else.

It reads one JSON object, with `task`, `timeout`, `shapes` and `data`, and writes one, with `triples` or `error`.
"""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import pyshacl
import rdflib
from pyshacl.errors import ReportableRuntimeError

from kg.errors import KgError
from kg.limits import Watchdog
from kg.store.columns import quad_frame
from kg.store.formats.objects import to_rdflib
from kg.store.terms import Term, from_python


def _graph(triples: Iterable[Sequence[Term]]) -> rdflib.Graph:
    graph = rdflib.Graph()
    to_rdflib(quad_frame(triples), {}, graph)
    return graph


def answer(request: dict[str, Any]) -> dict[str, Any]:
    """The triples of the validation report, or those that the rules add."""
    found: Any
    try:
        data, shapes = _graph(request["data"]), _graph(request["shapes"])
        if request["task"] == "rules":
            stated = set(data)
            pyshacl.shacl_rules(data, shacl_graph=shapes, inplace=True, iterate_rules=True)
            found = set(data) - stated
        else:
            found = pyshacl.validate(data, shacl_graph=shapes, advanced=True, inplace=True, iterate_rules=True)[1]
    except (ReportableRuntimeError, KgError) as error:
        found = error
    if isinstance(found, Exception):
        return {"error": str(found)}
    return {"triples": [list(map(from_python, triple)) for triple in found]}


def main() -> None:
    request = json.load(sys.stdin)
    # The parent keeps the time. The watchdog is for a parent that is itself stopped first.
    with Watchdog(lambda _: None, worker=True).watching(2 * (request["timeout"] or math.inf), sys.maxsize):
        json.dump(answer(request), sys.stdout)


if __name__ == "__main__":
    main()
