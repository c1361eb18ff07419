"""Writing quad frames in any syntax."""

import bz2
import codecs
import gzip
import io
import lzma
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

from kg.errors import InputError
from kg.files import replacing
from kg.store.columns import quad_frame
from kg.store.formats.problems import LossError
from kg.store.formats.sources import zstd  # type: ignore[attr-defined]
from kg.store.formats.syntaxes import SYNTAXES, Syntax, syntax_named, syntax_of_name
from kg.store.formats.writers.text import pieces

type Quads = pl.DataFrame | Iterable[pl.DataFrame]
type OnLoss = Callable[[pl.DataFrame], None]
"""Is given the triples that an OWL or OBO document cannot hold, which are then left out."""

_WRITERS = {"ttl": "turtle", "trig": "turtle", "rdf": "rdfxml", "jsonld": "jsonld"}
_ONTOLOGY_WRITERS = {"ofn": "owl.writer", "obo": "obo.writer"}
_COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb", preset=2),  # noqa: SIM115
    ".zst": lambda file: zstd.ZstdFile(file, "wb"),
    ".zstd": lambda file: zstd.ZstdFile(file, "wb"),
}
WRITABLE = ("nq", "nt", *_WRITERS, *_ONTOLOGY_WRITERS)


def output_syntax(format: str | None, out: object = None) -> Syntax:
    """The syntax that is named, else the one that a path's extension means, else N-Quads, which holds anything."""
    if format:
        syntax = syntax_named(format)
    elif not isinstance(out, str | os.PathLike) or not Path(out).suffix:
        syntax = SYNTAXES["nq"]
    elif (named := syntax_of_name(str(out))) is not None:
        syntax = named
    else:
        raise InputError(f"The extension of {out} names no format. Choose one of {', '.join(WRITABLE)}.")
    if syntax.name not in WRITABLE:
        raise InputError(f"{syntax.title} is read but not written. Choose one of {', '.join(WRITABLE)}.")
    return syntax


def serialize(
    quads: Quads, format: str, prefixes: Mapping[str, str] | None = None, *, on_loss: OnLoss | None = None
) -> Iterator[bytes]:
    """The document in pieces. A format without graphs gets their union; the column `g` may be absent.

    N-Triples and N-Quads follow the frames as they come. The other formats are sorted, so the same graph gives the
    same bytes. Data that the format cannot hold raises LossError before the first piece.
    """
    from kg.store.formats.writers import few

    syntax = output_syntax(format)
    frames = [quads] if isinstance(quads, pl.DataFrame) else quads
    if syntax.name in ("nq", "nt"):
        for frame in frames:
            yield from _lines(frame, syntax, distinct=frame is quads)
        return
    is_small = syntax.name == "ttl" and isinstance(quads, pl.DataFrame) and quads.height <= few.MOST
    if is_small and (document := few.turtle(cast(pl.DataFrame, quads), prefixes or {})) is not None:
        yield document
        return
    whole = pl.concat([quad_frame(), *(_quads(frame, syntax) for frame in frames)]).unique()
    names = dict(prefixes or {})
    if syntax.name in _WRITERS:
        yield from import_module(f"{__package__}.writers.{_WRITERS[syntax.name]}").document(whole, names)
        return
    text, lost = import_module(f"{__package__}.{_ONTOLOGY_WRITERS[syntax.name]}").document(whole, names)
    if lost.height and on_loss is None:
        examples = "".join(f"\n  {' '.join(row)[:300]}" for row in lost.select("s", "p", "o").head(5).rows())
        raise LossError(f"{syntax.title} cannot hold {lost.height:,} of the triples; Turtle can. Among them:{examples}")
    if lost.height and on_loss:
        on_loss(lost)
    yield text.encode()


def _quads(frame: pl.DataFrame, syntax: Syntax) -> pl.DataFrame:
    graph = pl.col("g") if syntax.graphs and "g" in frame.columns else pl.lit("")
    return frame.select("s", "p", "o", g=graph)[: len(frame)]


def _lines(frame: pl.DataFrame, syntax: Syntax, *, distinct: bool) -> Iterable[bytes]:
    from kg.store.formats.writers import few

    if frame.height <= few.MOST and not syntax.graphs:
        return (few.lines(frame),)
    frame, graph = _quads(frame, syntax), pl.when(pl.col("g") != "").then("g")
    line = pl.concat_str("s", "p", "o", graph, pl.lit(".\n"), separator=" ", ignore_nulls=True)
    return pieces(frame.unique(maintain_order=True) if distinct else frame, line)


def write(
    quads: Quads,
    out: str | os.PathLike[str] | IO[Any],
    format: str | None = None,
    prefixes: Mapping[str, str] | None = None,
    *,
    on_loss: OnLoss | None = None,
) -> None:
    """Write to an open file, or to a path, whole or not at all. A path's extension can choose compression."""
    write_bytes(serialize(quads, output_syntax(format, out).name, prefixes, on_loss=on_loss), out)


def write_bytes(document: Iterable[bytes], out: str | os.PathLike[str] | IO[Any]) -> None:
    """Write a document's pieces as `write` does."""
    if not isinstance(out, str | os.PathLike):
        out.writelines(codecs.iterdecode(document, "utf-8") if isinstance(out, io.TextIOBase) else document)
        return
    compressor: Callable[[IO[bytes]], Any] = _COMPRESSORS.get(Path(out).suffix.lower(), nullcontext)
    with replacing(out) as draft, draft.open("wb") as file, compressor(file) as stream:
        stream.writelines(document)
