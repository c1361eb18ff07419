"""Other people's ontologies, kept in the store with their history, and ranked by quality."""
