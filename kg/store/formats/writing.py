"""Writing quad frames in any syntax."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

import polars as pl
import pyoxigraph as ox

from kg.store.formats.syntaxes import syntax_named

Quads = pl.DataFrame | Iterable[pl.DataFrame]


def serialize(quads: Quads, format: str, prefixes: Mapping[str, str] | None = None) -> Iterator[bytes]:
    """The document in pieces."""
    syntax = syntax_named(format)
    frame = quads if isinstance(quads, pl.DataFrame) else pl.concat(quads)
    columns = "spog" if syntax.graphs and "g" in frame.columns else "spo"
    text = "".join(frame.select(pl.concat_str(*columns, pl.lit(".\n"), separator=" ")).to_series())
    kind = ox.RdfFormat.from_extension(syntax.name)
    yield ox.serialize(ox.parse(text, ox.RdfFormat.N_QUADS), format=kind, prefixes=dict(prefixes or {})) or b""


def write(
    quads: Quads, out: str | os.PathLike[str] | IO[bytes], format: str, prefixes: Mapping[str, str] | None = None
) -> None:
    """Write to a path or a binary file."""
    if isinstance(out, str | os.PathLike):
        Path(out).write_bytes(b"".join(serialize(quads, format, prefixes)))
    else:
        out.writelines(serialize(quads, format, prefixes))
