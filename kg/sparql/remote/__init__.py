"""Other SPARQL engines: asking them, writing to them, and copying between them and a store."""
