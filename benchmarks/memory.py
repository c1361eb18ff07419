"""The memory of the servers that a benchmark has started."""

from contextlib import suppress

import psutil


def servers_megabytes() -> float:
    """What the processes under this one hold together. Where the system can tell, a shared page counts once."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            held = process.memory_full_info()
            total += getattr(held, "pss", held.rss)
    return total / 1e6
