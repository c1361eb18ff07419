"""RDF terms, a column at a time: Polars expressions over N-Triples strings, and quad frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from kg.store.terms import RDF, UNNAMED, XSD, Term

POSITIONS = ("s", "p", "o", "g")
QUAD_SCHEMA = dict.fromkeys(POSITIONS, pl.String)
ID_SCHEMA = pl.Schema(dict.fromkeys(POSITIONS, pl.UInt32))

# Exactly what canonical N-Triples escapes.
_ESCAPES = {chr(code): f"\\u{code:04X}" for code in (*range(0x20), 0x7F, 0xFFFE, 0xFFFF)} | {
    "\b": "\\b",
    "\t": "\\t",
    "\n": "\\n",
    "\f": "\\f",
    "\r": "\\r",
    '"': '\\"',
    "\\": "\\\\",
}


def quad_frame(rows: Iterable[Sequence[Term]] = (), graph: Term = UNNAMED) -> pl.DataFrame:
    """A quad frame from triples or quads of terms; triples go to `graph`."""
    return pl.DataFrame([(*row, graph)[:4] for row in rows], schema=QUAD_SCHEMA, orient="row")


@dataclass(frozen=True, eq=False)
class Changeset:
    """Quads added and quads removed, as quad frames."""

    added: pl.DataFrame = field(default_factory=quad_frame)
    removed: pl.DataFrame = field(default_factory=quad_frame)

    def __len__(self) -> int:
        return self.added.height + self.removed.height


def is_iri(term: pl.Expr) -> pl.Expr:
    return term.str.starts_with("<") & ~is_triple(term)


def is_blank(term: pl.Expr) -> pl.Expr:
    return term.str.starts_with("_:")


def is_literal(term: pl.Expr) -> pl.Expr:
    return term.str.starts_with('"')


def is_triple(term: pl.Expr) -> pl.Expr:
    return term.str.starts_with("<<")


def _suffix(term: pl.Expr) -> pl.Expr:
    """What follows a literal's closing quote."""
    return term.str.split('"').list.last()


def lexical(term: pl.Expr) -> pl.Expr:
    """A literal's text or an IRI without its brackets; any other term unchanged."""
    quoted = term.str.strip_suffix(_suffix(term)).str.strip_prefix('"').str.strip_suffix('"')
    return (
        pl.when(is_literal(term))
        .then(quoted.str.replace_many(list(_ESCAPES.values()), list(_ESCAPES)))
        .when(is_iri(term))
        .then(term.str.strip_chars("<>"))
        .otherwise(term)
    )


def datatype(term: pl.Expr) -> pl.Expr:
    """A literal's datatype as an IRI term; null for any other term."""
    suffix = _suffix(term)
    return (
        pl.when(~is_literal(term) | term.is_null())
        .then(None)
        .when(term.str.ends_with(">"))
        .then(suffix.str.strip_prefix("^^"))
        .when(term.str.ends_with('"'))
        .then(pl.lit(XSD.string))
        .when(term.str.ends_with("--ltr") | term.str.ends_with("--rtl"))
        .then(pl.lit(RDF.dirLangString))
        .otherwise(pl.lit(RDF.langString))
    )


def language(term: pl.Expr) -> pl.Expr:
    """A literal's language tag, in lower case; null where there is none."""
    return term.str.extract(r'"@([a-z]+(?:-[a-z0-9]+)*)(?:--ltr|--rtl)?$')


def local_name(term: pl.Expr) -> pl.Expr:
    """What follows an IRI's last `#`, `/` or `:`; null for any other term."""
    return pl.when(is_iri(term)).then(term.str.extract(r"([^#/:<]*)[#/]*>$"))


def make_iri(text: pl.Expr) -> pl.Expr:
    """IRI terms from text that is already a valid IRI."""
    return pl.concat_str(pl.lit("<"), text, pl.lit(">"))


def make_literal(text: pl.Expr, datatype: Term | None = None, language: str | None = None) -> pl.Expr:
    """Literal terms from any text; null stays null."""
    suffix = f"@{language.lower()}" if language else f"^^{datatype}" if datatype not in (None, XSD.string) else ""
    escaped = text.cast(pl.String).str.replace_many(list(_ESCAPES), list(_ESCAPES.values()))
    return pl.concat_str(pl.lit('"'), escaped, pl.lit('"' + suffix))
