"""Ontoloom: a knowledge graph platform. `KnowledgeGraph` is the way in."""

from kg.errors import InputError, KgError, LimitError, NotAllowedError, NotFoundError, RejectedError, StoreError
from kg.graph import KnowledgeGraph

__all__ = [
    "InputError",
    "KgError",
    "KnowledgeGraph",
    "LimitError",
    "NotAllowedError",
    "NotFoundError",
    "RejectedError",
    "StoreError",
]
