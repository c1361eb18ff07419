"""What the workers run for the workbench's routes. It imports no web framework, so that a worker starts quickly."""

from typing import Any

from kg import InputError, KnowledgeGraph, NotFoundError


def outline(graph: KnowledgeGraph, shapes: str | None, inferred: bool, language: str) -> dict[str, Any] | None:
    report = graph.standing_report(shapes, inferred=inferred, language=language)
    if report is None:
        return None
    from kg.shacl.outline import outline

    return outline(report)


def results(
    graph: KnowledgeGraph, shapes: str | None, inferred: bool, language: str, group: int, offset: int, limit: int
) -> list[dict[str, Any]]:
    from kg.shacl.outline import page

    report = graph.standing_report(shapes, inferred=inferred, language=language)
    if report is None or group >= len(report.groups):
        raise NotFoundError(f"the report has no group {group}; the store may have changed")
    return page(report, report.groups[group], offset, limit)


def violations(graph: KnowledgeGraph, iri: str, language: str, limit: int) -> list[dict[str, Any]]:
    node, report = graph.term(iri), graph.standing_report(language=language)
    if report is None:
        return []
    from kg.shacl.outline import about

    return about(report, node, limit)


def syntax(graph: KnowledgeGraph, text: str) -> dict[str, Any]:
    """A text that is neither a query nor an update gets the error of the reading that went further."""
    from kg.sparql import parse_query, parse_update
    from kg.sparql.tree import Query

    faults = []
    for parse in (parse_query, parse_update):
        try:
            tree = parse(text, base="http://localhost/sparql", prefixes=graph.prefixes)
        except InputError as error:
            faults.append({"kind": None, "error": str(error), **error.details()})
        else:
            return {"kind": tree.form.lower() if isinstance(tree, Query) else "update"}
    return max(faults, key=lambda fault: (fault.get("line", len(text) + 1), fault.get("column", 0)))
