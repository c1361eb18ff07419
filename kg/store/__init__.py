"""Terms, files, the journal, the snapshot, and joins and paths on columns."""
