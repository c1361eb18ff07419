"""What every cache on disk must do so that a purge is final."""

import shutil
from contextlib import closing
from pathlib import Path

from kg.store.journal import JOURNAL_NAME, Journal
from kg.store.snapshot import Snapshot


def drop_if_purged(cache_dir: Path, snapshot: Snapshot) -> bool:
    """Call this after saving anything that holds a snapshot's terms. Returns whether the caches had to go.

    A purge empties the caches, but cannot stop one that another process is building from being saved afterwards.
    """
    path = cache_dir.parent / JOURNAL_NAME
    if not (snapshot.lasting and path.is_file()):
        return False
    with closing(Journal(path)) as journal:
        key = journal.key(snapshot.revision)
    purged = key is not None and not snapshot.key.startswith(key)
    if purged:
        shutil.rmtree(cache_dir, ignore_errors=True)
    return purged
