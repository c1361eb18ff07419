"""The executor that answers SELECT and ASK queries on the snapshot's own columns, with no index to wait for."""
