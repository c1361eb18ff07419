"""What the workers run for the SPARQL routes. It imports no web framework, so that a worker starts quickly."""

from collections.abc import Mapping
from typing import IO, TYPE_CHECKING, Any, cast

from kg import KgError, KnowledgeGraph

if TYPE_CHECKING:
    from kg.store.journal import Revision
    from kg.workers.child import Output


class NotAcceptableError(KgError):
    status = 406


def query(
    graph: KnowledgeGraph,
    output: Output,
    text: str,
    options: Mapping[str, Any],
    as_table: tuple[str, str] | None,
    as_graph: tuple[str, str] | None,
) -> None:
    """Answer in whichever of two negotiated media types and formats suits the query's form."""
    prepared = graph.prepare_query(text, **options)
    tabular = prepared.form.upper() in ("SELECT", "ASK")
    chosen = as_table if tabular else as_graph
    if chosen is None:
        offered = "SPARQL results in JSON, XML, CSV or TSV" if tabular else "Turtle, N-Triples, RDF/XML or JSON-LD"
        raise NotAcceptableError(f"this answer cannot be given in the format asked for, but as {offered}")
    output.note(chosen[0])
    prepared.write(cast("IO[bytes]", output), chosen[1])


def update(graph: KnowledgeGraph, text: str, options: Mapping[str, Any]) -> Revision:
    return graph.apply_update(text, **options)
