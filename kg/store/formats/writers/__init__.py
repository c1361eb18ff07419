"""Readable, stable writers for the RDF syntaxes that group triples by subject."""
