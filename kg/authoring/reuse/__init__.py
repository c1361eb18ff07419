"""From a corpus to a module: terms, recommended ontologies, reused concepts."""
