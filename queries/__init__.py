"""The shipped named queries, a folder per domain."""
