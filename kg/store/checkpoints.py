"""A snapshot saved as columns, so that opening a store need not replay its journal. Only the newest is kept."""

import io
from contextlib import suppress
from pathlib import Path

import polars as pl

from kg.files import replacing
from kg.store.dictionary import Dictionary
from kg.store.quads import Block, ordered
from kg.store.snapshot import Snapshot


class Checkpoints:
    """A cache: any failure to write or read it only costs time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def saved(self) -> list[tuple[int, str]]:
        """The revision and key of each checkpoint, newest first."""
        keys = [path.name.removesuffix(".quads") for path in self._folder.glob("[0-9]*-*.quads")]
        return sorted(((int(key.partition("-")[0]), key) for key in keys), reverse=True)

    def read(self, revision: int, key: str) -> Snapshot | None:
        try:
            terms, quads = (pl.read_ipc(path.read_bytes()) for path in self._paths(key))
        except OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException:
            self.drop(key)
            return None
        return Snapshot(Dictionary.from_frame(terms), Block(quads), revision=revision, key=key)

    def write(self, snapshot: Snapshot) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            frames = snapshot.terms.to_frame(), ordered(snapshot.quads())
            for frame, path in zip(frames, self._paths(snapshot.key), strict=True):
                buffer = io.BytesIO()
                frame.write_ipc(buffer, compression="zstd")
                with replacing(path) as draft:
                    draft.write_bytes(buffer.getbuffer())
            for revision, key in self.saved():
                if revision <= snapshot.revision and key != snapshot.key:
                    self.drop(key)

    def drop(self, key: str) -> None:
        for path in reversed(self._paths(key)):
            with suppress(OSError):
                path.unlink()

    def _paths(self, key: str) -> tuple[Path, Path]:
        return self._folder / f"{key}.terms", self._folder / f"{key}.quads"
