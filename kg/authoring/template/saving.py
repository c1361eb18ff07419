"""Writing what sheets state, without replacing work that was done by hand."""

from pathlib import Path

import polars as pl

from kg.authoring.edition import Reader
from kg.authoring.formatting import formatted_text
from kg.authoring.template.axioms import Templated
from kg.errors import InputError
from kg.store import formats
from kg.store.columns import is_blank, is_iri
from kg.store.formats.writing import write_bytes
from kg.store.terms import OWL, RDF


def save(made: Templated, out: Path, reader: Reader, *, force: bool = False) -> None:
    """The file is laid out as `format` would leave it."""
    syntax = formats.output_syntax(None if out.suffix else "ttl", out).name
    source = formats.Source(f"terms.{syntax}", made.text(syntax).encode())
    is_there = out.is_file() and out.stat().st_size
    if is_there and not force and (work := _other_work(reader.read([out]).quads, reader.read([source]).quads)):
        raise InputError(
            f"{out} holds {work}, which the sheet would replace. Write to a file of its own, and list that under "
            "`ontology` in ontoloom.toml; or give --force."
        )
    write_bytes([formatted_text(source, reader.settings).encode()], out)


def _other_work(present: pl.DataFrame, made: pl.DataFrame) -> str | None:
    """What shows that a file did not come from these sheets: a header of its own, or mostly other terms."""
    s, is_type = pl.col("s"), pl.col("p") == RDF.type
    headers = present.filter(is_type, o=OWL.Ontology)["s"].implode()
    if (lost := present.filter(s.is_in(headers), ~(is_blank(s) & is_type)).join(made, ["s", "p", "o"], "anti")).height:
        return f"the ontology {lost['s'][0]}"
    described = set(present.filter(is_iri(s), ~is_type)["s"])
    others = described - set(made["s"])
    return f"terms that are in no row, such as {min(others)}" if 2 * len(others) > len(described) else None
