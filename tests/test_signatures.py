import inspect

from kg import KnowledgeGraph


def test_methods_can_be_inspected_although_their_types_are_imported_late():
    methods = inspect.getmembers(KnowledgeGraph, inspect.isfunction)
    signatures = {name: inspect.signature(method) for name, method in methods}
    assert "at" in signatures["query"].parameters
