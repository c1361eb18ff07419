"""OBO clauses that are one triple each, which is most of any file, mapped a column at a time."""

from collections.abc import Callable
from contextlib import suppress

import polars as pl

from kg.errors import InputError
from kg.store.columns import make_literal
from kg.store.formats.document import Document
from kg.store.formats.obo import vocabulary as obo
from kg.store.formats.obo.clauses import QUOTED, keep_sound, unescape, unquote
from kg.store.terms import OBO_IN_OWL, RDFS, XSD, Term

_XREF = rf'(?:{QUOTED}|\{{[^}}]*\}}|\\.|[^,"\\])+'
_OLD_SYNONYMS = {f"{scope.lower()}_synonym": scope for scope in obo.SYNONYM_PROPERTIES}

value, tag = pl.col("value"), pl.col("tag")


def mapped(names: pl.Series, term_of: Callable[[str], Term]) -> pl.Series:
    """The term for each name, worked out once for each distinct one; null where there is none."""
    terms: dict[str, Term] = {}
    for name in names.drop_nulls().unique():
        with suppress(InputError):
            terms[name] = term_of(name)
    return names.replace_strict(terms, default=None, return_dtype=pl.String)


class Statements:
    """Collects `statements` (line, s, p, o) and the `notes` (line, p, o) that annotate them."""

    def __init__(self, identifiers: obo.Identifiers, document: Document) -> None:
        self._identifiers = identifiers
        self._document = document
        self.statements: list[pl.DataFrame] = []
        self.notes: list[pl.DataFrame] = []

    def add_annotations(self, clauses: pl.DataFrame) -> None:
        """Map clauses that have no logical meaning."""
        clauses = clauses.with_columns(p=mapped(clauses["tag"], self._identifiers.property))
        kinds = (
            ((*obo.QUOTED_TAGS, *_OLD_SYNONYMS), self._quoted),
            (("xref",), self._xrefs),
            (("property_value",), self._property_values),
            (obo.REFERENCE_TAGS, self.add_links),
            (obo.BOOLEAN_TAGS, self._booleans),
        )
        for tags, add in kinds:
            add(clauses.filter(tag.is_in(tags)))
            clauses = clauses.filter(~tag.is_in(tags))
        self._state(clauses.with_columns(o=make_literal(unescape(value))))

    def add_links(self, clauses: pl.DataFrame) -> None:
        """Map clauses whose value is an identifier, given their predicate in `p`."""
        clauses = keep_sound(clauses, value.str.contains(r"^(?:\\.|\S)+$"), "expected one identifier", self._document)
        self._state(clauses.with_columns(o=self._terms(clauses, value)))

    def add_qualifiers(self, qualifiers: pl.DataFrame) -> None:
        self._note(
            qualifiers.with_columns(p=mapped(qualifiers["key"], self._identifiers.property), o=make_literal(value))
        )

    def _terms(self, clauses: pl.DataFrame, identifier: pl.Expr) -> pl.Series:
        return mapped(clauses.select(unescape(identifier)).to_series(), self._identifiers.term)

    def _state(self, clauses: pl.DataFrame) -> None:
        whole = pl.all_horizontal(pl.col("s", "p", "o").is_not_null())
        self.statements.append(keep_sound(clauses, whole, "no valid IRI", self._document).select("line", "s", "p", "o"))

    def _note(self, notes: pl.DataFrame) -> None:
        self.notes.append(notes.select("line", "p", "o").drop_nulls())

    def _parts(self, clauses: pl.DataFrame, pattern: str, expected: str) -> pl.DataFrame:
        """The clauses that match, with a column for each named group. Every pattern has a group `first`."""
        parted = clauses.with_columns(parts=value.str.extract_groups(pattern)).unnest("parts")
        return keep_sound(parted, pl.col("first").is_not_null(), f"expected {expected}", self._document)

    def _booleans(self, clauses: pl.DataFrame) -> None:
        clauses = clauses.with_columns(value.str.to_lowercase())
        clauses = keep_sound(clauses, value.is_in(["true", "false"]), "expected true or false", self._document)
        self._state(clauses.with_columns(o=make_literal(value, XSD.boolean)))

    def _quoted(self, clauses: pl.DataFrame) -> None:
        """Definitions and synonyms: text, then perhaps a scope and a type, then cross-references."""
        pattern = rf"^(?P<first>{QUOTED})(?P<rest>[^\[]*)(?:\[(?P<xrefs>.*)\])?$"
        clauses = self._parts(clauses, pattern, '"text" [cross-references]')
        words = pl.col("rest").str.extract_all(r"\S+")
        first_word = words.list.get(0, null_on_oob=True).str.to_uppercase()
        has_scope = first_word.is_in(list(obo.SYNONYM_PROPERTIES)).fill_null(False)
        scope = pl.when(has_scope).then(first_word).otherwise(tag.replace_strict(_OLD_SYNONYMS, default="RELATED"))
        is_synonym = tag.str.ends_with("synonym")
        room = pl.when(is_synonym).then(1 + has_scope).otherwise(0)
        clauses = keep_sound(clauses, words.list.len() <= room, 'expected "text" [cross-references]', self._document)
        clauses = clauses.with_columns(
            p=pl.when(is_synonym).then(scope.replace_strict(obo.SYNONYM_PROPERTIES)).otherwise("p"),
            o=make_literal(unquote(pl.col("first"))),
            type=words.list.get(has_scope.cast(pl.Int32), null_on_oob=True),
        )
        self._state(clauses)
        self._note(clauses.with_columns(p=pl.lit(OBO_IN_OWL.hasSynonymType), o=self._terms(clauses, pl.col("type"))))
        xrefs = clauses.select("line", pl.col("xrefs").str.extract_all(_XREF)).explode("xrefs")
        name = pl.col("xrefs").str.replace(rf" +(?:{QUOTED}|\{{.*\}}).*$", "").str.strip_chars()
        self._note(
            xrefs.filter(name != "").with_columns(p=pl.lit(OBO_IN_OWL.hasDbXref), o=make_literal(unescape(name)))
        )

    def _xrefs(self, clauses: pl.DataFrame) -> None:
        clauses = clauses.with_columns(description=value.str.extract(rf" {QUOTED}$", 0))
        name = value.str.strip_suffix(pl.col("description").fill_null("")).str.strip_chars_end()
        self._state(clauses.with_columns(o=make_literal(unescape(name))))
        description = make_literal(unquote(pl.col("description").str.slice(1)))
        self._note(clauses.with_columns(p=pl.lit(RDFS.label), o=description))

    def _property_values(self, clauses: pl.DataFrame) -> None:
        pattern = rf'^(?P<first>[^ ]+) +(?P<given>{QUOTED}|[^" ][^ ]*)(?: +(?P<type>[^ ]+))?$'
        clauses = self._parts(clauses, pattern, 'a property and an identifier, or a property, "text" and a datatype')
        given, datatype = pl.col("given"), pl.col("datatype")
        is_reference = pl.col("type").is_null() & ~given.str.starts_with('"')
        clauses = clauses.with_columns(
            p=self._terms(clauses, pl.col("first")),
            datatype=self._terms(clauses, pl.col("type").fill_null("xsd:string")),
            reference=self._terms(clauses, pl.when(is_reference).then(given)),
        )
        suffix = pl.when(datatype == XSD.string).then(pl.lit("")).otherwise("^^" + datatype)
        literal = make_literal(unquote(given)) + suffix
        self._state(clauses.with_columns(o=pl.when(is_reference).then("reference").otherwise(literal)))
