"""Ontoloom: a knowledge graph platform. `KnowledgeGraph` is the way in."""

from kg.errors import InputError, KgError, LimitError, NotAllowedError, NotFoundError, RejectedError, StoreError

__all__ = ["InputError", "KgError", "LimitError", "NotAllowedError", "NotFoundError", "RejectedError", "StoreError"]
