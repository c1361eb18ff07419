"""The shipped SHACL shapes, a folder per domain."""
