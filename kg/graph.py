"""The library's front door."""

import pkgutil
from importlib import import_module

import kg.facade
from kg.facade.core import Core

for _module in pkgutil.iter_modules(kg.facade.__path__):
    import_module(f"kg.facade.{_module.name}")


class KnowledgeGraph(*Core.__subclasses__()):  # type: ignore[misc]
    """An RDF store with its history, and everything that Ontoloom does with one. Each command is a method."""
