"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kg.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block succeeds.

    A link is followed and a file's permissions are kept. A device or pipe is written to directly.
    """
    path = Path(path).expanduser()
    if path.exists() and not path.is_file():
        yield path
        return
    target = path.resolve()
    if target.name.startswith("journal.sqlite") and (target.parent / "journal.sqlite-wal").exists():
        raise InputError(f"{path} belongs to a store that is in use; write somewhere else")
    draft = target.with_name(f".{os.urandom(6).hex()}.{target.name[-100:]}")
    try:
        draft.touch(target.stat().st_mode & 0o777 | 0o600 if target.exists() else 0o666)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, str(path)) from None
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
