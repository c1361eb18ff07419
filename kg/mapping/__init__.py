"""Tables and databases to triples."""
