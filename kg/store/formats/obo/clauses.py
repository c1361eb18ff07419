"""The lines of an OBO file as a frame of clauses."""

import polars as pl

from kg.store.formats.document import Document
from kg.store.formats.obo.vocabulary import HEADER, LINK_TAGS, STANZA_TYPES

QUOTED = r'"(?:[^"\\]|\\.)*"'
_QUALIFIER = rf'[^\s=,{{}}"]+ *= *(?:{QUOTED}|[^\s,{{}}"]+)'
_VALUE = rf"^((?:{QUOTED}|\\.|[^\\])*?)(?: *\{{ *({_QUALIFIER}(?: *,? *{_QUALIFIER})*) *\}})?(?:[ \t]+!.*)?$"
_ESCAPES = {"\\" + chr(code): chr(code) for code in range(0x20, 0x7F) if not chr(code).isalnum()}
_ESCAPES |= {"\\n": "\n", "\\t": "\t", "\\r": "\r", "\\W": " "}
_IDENTIFIER_TAGS = ("id", "relationship", "intersection_of", "union_of", *(tag for _, tag in LINK_TAGS))
"""In these, `!` starts a comment even with no space before it. In free text it is often meant as a character."""
_OLD_TAGS = {"xref_analog": "xref", "xref_unknown": "xref", "xref_unk": "xref", "use_term": "consider"}


def unescape(text: pl.Expr) -> pl.Expr:
    return text.str.replace_many(list(_ESCAPES), list(_ESCAPES.values()))


def unquote(text: pl.Expr) -> pl.Expr:
    """The text that a value stands for, whether or not it is in quotes."""
    return unescape(pl.when(text.str.starts_with('"')).then(text.str.slice(1).str.head(-1)).otherwise(text))


def keep_sound(clauses: pl.DataFrame, sound: pl.Expr, cause: str, document: Document) -> pl.DataFrame:
    """The clauses that pass a check. The others are reported."""
    passed = clauses.select(sound.fill_null(False)).to_series()
    for line, text in clauses.filter(~passed).select("line", "text").iter_rows():
        document.bad(line, f"{cause}: {text[:80]}")
    return clauses.filter(passed)


def read_clauses(document: Document) -> pl.DataFrame:
    """One row a clause: line, text, kind and id of its stanza, tag, value (still escaped) and qualifiers."""
    text, tag, value = pl.col("text"), pl.col("tag"), pl.col("value")
    is_heading = text.str.contains(r"^\[\w+\](?:\s*!.*)?$")
    lines = (
        pl.Series("text", [document.text().replace("\r\n", "\n").replace("\r", "\n")])
        .str.split("\n")
        .explode()
        .str.strip_chars(" \t")
        .to_frame()
        .with_row_index("line", offset=1)
        .filter(text != "", ~text.str.starts_with("!"))
        .with_columns(kind=pl.when(is_heading).then(text).str.extract(r"\w+", 0), stanza=is_heading.cum_sum())
    )
    keep_sound(lines.drop_nulls("kind"), pl.col("kind").is_in(list(STANZA_TYPES)), "unknown kind of stanza", document)
    lines = lines.with_columns(pl.col("kind").forward_fill().fill_null(HEADER)).filter(
        ~is_heading, pl.col("kind").is_in([HEADER, *STANZA_TYPES])
    )
    lines = keep_sound(lines, text.str.contains(r"^[\w.-]+ *:"), "expected `tag: value`", document)
    parts = text.str.splitn(":", 2).struct
    clauses = lines.with_columns(
        tag=parts.field("field_0").str.strip_chars_end().replace(_OLD_TAGS),
        value=parts.field("field_1").str.strip_chars_start(" \t"),
    )
    return _with_ids(_without_comments(clauses).filter((value != "") | (tag == "id")), document)


def _without_comments(clauses: pl.DataFrame) -> pl.DataFrame:
    """Part each value from its qualifiers and its comment. Only a few need the slow, full pattern."""
    value = pl.col("value")
    unspaced = pl.when(pl.col("tag").is_in(_IDENTIFIER_TAGS)).then(value).str.replace(r'^([^"\\!]*[^"\\! ])!', "$1 !")
    clauses = clauses.with_columns(value=pl.coalesce(unspaced, value))
    intricate = value.str.contains(r'\{|["\\].*!|\t!') & (pl.col("tag") != "owl-axioms")
    parted = clauses.with_columns(parts=pl.when(intricate).then(value).str.extract_groups(_VALUE))
    plain = pl.when(pl.col("tag") == "owl-axioms").then(value).otherwise(value.str.split(" !").list.first())
    return parted.with_columns(
        value=pl.coalesce(pl.col("parts").struct.field("1"), plain).str.strip_chars_end(" \t"),
        qualifiers=pl.col("parts").struct.field("2"),
    ).drop("parts")


def _with_ids(clauses: pl.DataFrame, document: Document) -> pl.DataFrame:
    ids = clauses.filter(pl.col("tag") == "id", pl.col("kind") != HEADER)
    repeated = ids.filter(~pl.col("stanza").is_first_distinct())
    keep_sound(repeated, pl.lit(False).and_(pl.col("line") > 0), "a stanza has one id; is a heading missing?", document)
    ids = ids.filter(
        pl.col("value").str.contains(r"^(?:\\.|\S)+$"), ~pl.col("stanza").is_in(repeated["stanza"].implode())
    )
    clauses = clauses.join(ids.select("stanza", id=unescape(pl.col("value"))), "stanza", "left", maintain_order="left")
    named = (pl.col("kind") == HEADER) | pl.col("id").is_not_null()
    firsts = clauses.filter(pl.col("stanza").is_first_distinct(), ~pl.col("stanza").is_in(repeated["stanza"].implode()))
    keep_sound(firsts, named, "this stanza has no id, or one with a space in it", document)
    return clauses.filter(named)


def read_qualifiers(clauses: pl.DataFrame) -> pl.DataFrame:
    """One row a qualifier: line, key and value."""
    pairs = clauses.drop_nulls("qualifiers").select("line", pair=pl.col("qualifiers").str.extract_all(_QUALIFIER))
    parts = pl.col("pair").str.splitn("=", 2).struct
    return pairs.explode("pair").select(
        "line", key=parts.field("field_0").str.strip_chars(), value=unquote(parts.field("field_1").str.strip_chars())
    )
