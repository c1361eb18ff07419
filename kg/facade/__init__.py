"""The verbs of `KnowledgeGraph`, a module for each area. They tie the parts together and hold no algorithm."""
