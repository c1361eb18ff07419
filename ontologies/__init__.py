"""The shipped ontologies and their sample data, a folder per domain."""
