"""Fills the templates of CONSTRUCT, INSERT and DELETE from a frame of solutions."""

import os
from collections.abc import Sequence
from typing import Any

import polars as pl

from kg.sparql import tree
from kg.store import columns, terms
from kg.store.columns import QUAD_SCHEMA
from kg.store.terms import UNNAMED, Term

SOLUTION = "solution"
"""The column that numbers the solution that a quad came from."""

_FEW = 64  # solutions
_SCHEMA = {**QUAD_SCHEMA, SOLUTION: pl.UInt32}


def instantiate(template: Sequence[tree.Triple | tree.Quad], solutions: pl.DataFrame) -> pl.DataFrame:
    """A quad frame, with `SOLUTION`, of the legal quads. Each solution gets new blank nodes."""
    stem = f"_:n{os.urandom(8).hex()}"
    lines = [
        (line.subject, str(line.predicate), line.object, getattr(line, "graph", None) or UNNAMED) for line in template
    ]
    if not lines:
        return pl.DataFrame(schema=_SCHEMA)
    if solutions.height <= _FEW:  # DATA may have many lines, and a Polars call for each would be slow
        bindings = solutions.rows(named=True) if solutions.width else [{}] * solutions.height
        rows = (
            (*(_term(node, binding, f"{stem}x{number}x") for node in line), number)
            for number, binding in enumerate(bindings)
            for line in lines
        )
        return pl.DataFrame([row for row in rows if _is_legal(*row[:4])], schema=_SCHEMA, orient="row")
    numbered = solutions.rename(lambda name: f"?{name}").with_columns(
        pl.int_range(solutions.height, dtype=pl.UInt32, eager=True).alias(SOLUTION)
    )
    quads = pl.concat(
        numbered.lazy().select(
            *(_column(node, numbered, stem).alias(name) for name, node in zip("spog", line, strict=True)), SOLUTION
        )
        for line in lines
    )
    is_legal = _is_resource(pl.col("s")) & columns.is_iri(pl.col("p")) & pl.col("o").is_not_null()
    return quads.filter(is_legal & ((pl.col("g") == UNNAMED) | _is_resource(pl.col("g")))).collect()


def _is_legal(subject: Any, predicate: Any, value: Any, graph: Any = UNNAMED) -> bool:
    if None in (subject, predicate, value, graph):
        return False
    return terms.is_iri(predicate) and not any(term.startswith(('"', "<<")) for term in (subject, graph))


def _is_resource(term: pl.Expr) -> pl.Expr:
    return columns.is_iri(term) | columns.is_blank(term)


def _term(node: tree.Term, binding: dict[str, Term | None], stem: str) -> Term | None:
    if isinstance(node, tree.TripleTerm):
        subject, predicate, value = (_term(part, binding, stem) for part in (node.subject, node.predicate, node.object))
        return f"<<( {subject} {predicate} {value} )>>" if _is_legal(subject, predicate, value) else None
    if node.startswith("?"):
        return binding.get(node[1:])
    return stem + node[2:].encode().hex() if terms.is_blank(node) else node


def _column(node: tree.Term, solutions: pl.DataFrame, stem: str) -> pl.Expr:
    if isinstance(node, tree.TripleTerm):
        subject, predicate, value = (_column(p, solutions, stem) for p in (node.subject, node.predicate, node.object))
        joined = pl.concat_str(pl.lit("<<("), subject, predicate, value, pl.lit(")>>"), separator=" ")
        return pl.when(_is_resource(subject) & columns.is_iri(predicate)).then(joined)
    if node.startswith("?"):
        return pl.col(node) if node in solutions.columns else pl.lit(None, pl.String)
    if terms.is_blank(node):
        return pl.concat_str(pl.lit(f"{stem}x"), pl.col(SOLUTION), pl.lit(f"x{node[2:].encode().hex()}"))
    return pl.lit(node)
