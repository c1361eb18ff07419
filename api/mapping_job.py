"""What a worker runs for the map route, since a mapping may hold SQL. It imports no web framework."""

from typing import Any

from kg import KnowledgeGraph


def map_uploads(graph: KnowledgeGraph, files: dict[str, bytes], options: dict[str, Any]) -> dict[str, Any]:
    return graph.map(files, **options).to_json()
