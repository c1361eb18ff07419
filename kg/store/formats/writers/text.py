"""What the writers share: prefixed names, refusals, and output in pieces."""

import re
from collections.abc import Iterator, Mapping

import polars as pl

from kg.store.formats.problems import LossError

_ROWS_A_PIECE = 20_000
_PREFIX = re.compile(r"(?:[A-Za-z](?:[A-Za-z0-9_.-]*[A-Za-z0-9_-])?)?")
_LETTER = "A-Za-z0-9_\xc0-\xd6\xd8-\xf6\xf8-\u02ff"
LOCAL = rf"^(?:[{_LETTER}](?:[{_LETTER}.\-]*[{_LETTER}\-])?)?$"


def pieces(rows: pl.DataFrame, text: pl.Expr) -> Iterator[bytes]:
    """The text of each row, a bounded number of rows at a time."""
    for part in rows.iter_slices(_ROWS_A_PIECE):
        yield part.select(text.str.join("").cast(pl.Binary)).item()


def refuse(quads: pl.DataFrame, wrong: pl.Expr, complaint: str) -> None:
    if (found := quads.filter(wrong)).height:
        example = " ".join(found.select("s", "p", "o").row(0))[:300]
        raise LossError(f"{complaint}, as in {example}. Turtle, TriG and N-Quads can.")


def by_namespace(prefixes: Mapping[str, str]) -> dict[str, str]:
    """The first well-formed prefix of each namespace."""
    return {namespace: name for name, namespace in reversed(list(prefixes.items())) if _PREFIX.fullmatch(name)}


class Abbreviations:
    """Prefixed names for the IRIs and datatypes in some quads. `used` holds the prefixes that they need."""

    def __init__(self, terms: pl.Series, prefixes: Mapping[str, str]) -> None:
        names, term = by_namespace(prefixes), pl.col("term")
        table = terms.filter(terms.str.starts_with("<")).unique().to_frame("term")
        table = table.with_columns(iri=term.str.strip_prefix("<").str.strip_suffix(">"))
        pattern = "|".join(
            re.sub(r"([^\w:/%=,;@!'\x80-\U0010ffff])", r"\\\1", space) for space in sorted(names, key=len)[::-1]
        )
        table = table.with_columns(namespace=pl.col("iri").str.extract(f"^(?:{pattern})", 0))
        table = table.with_columns(local=pl.col("iri").str.strip_prefix(pl.col("namespace")))
        table = table.filter(pl.col("local").str.contains(LOCAL), pl.col("namespace") != "")
        prefix = pl.col("namespace").replace_strict(names, default=None, return_dtype=pl.String)
        self._terms = table["term"]
        self._names = table.select(prefix + ":" + pl.col("local")).to_series()
        self.used = dict(sorted((names[namespace], namespace) for namespace in table["namespace"].unique()))

    def apply(self, term: pl.Expr) -> pl.Expr:
        """Each IRI as a prefixed name, where it has one."""
        return term.replace(self._terms, self._names)

    def as_dict(self) -> dict[str, str]:
        return dict(zip(self._terms, self._names, strict=True))


def datatype_of(term: pl.Expr) -> pl.Expr:
    """The datatype that a literal spells out; null for any other term."""
    is_typed = term.str.starts_with('"') & term.str.ends_with(">")
    return pl.when(is_typed).then(term).str.extract(r"<[^<]*>$", 0)
