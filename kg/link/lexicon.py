"""Every name under a key that ignores case, inflection and word order, so that a text's phrases are probed at once."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA

from kg.explore.arrays import Array, locate
from kg.explore.cache import Tables
from kg.link.language import Language

LONGEST_NAME = 24
"""In words. A longer name is found only as a given span."""
_USUAL_HEAD = 25  # so many labels must end in a word, such as "County", before it may be left off
_SHARED_HEAD = 5
_STYLE = r"^(\p{Lu}\p{Ll}+) (?:of|de) (?:the )?"  # "City of", "Provincia de"
_CROWD = 2000
_LONG_WORD = 9  # letters; a shorter word with a slip is too often another word
_FULL_NAME = r"^(\p{Lu})[\p{L}.'’-]*(?: \p{Lu}[\p{L}.'’-]*){0,2} (\p{Lu}[\p{L}'’-]*\p{Ll}{2})(?: \([^()]*\))?$"


class Name(NamedTuple):
    """One name of an entity. `foreign` says that it is tagged with another language than the text's."""

    entity: int
    text: str
    kind: str
    foreign: bool
    proper: bool
    prominent: bool
    crowded: bool
    """Whether the graph has so many names that everyday words match some by chance."""


class Lexicon:
    """The names of a graph for texts in one language, sorted by key."""

    def __init__(self, tables: Tables, language: Language) -> None:
        self.language = language
        self._keys = tables["keys"]["key"].to_numpy()
        self._names = tables["keys"].select(Name._fields)
        self._words = tables["words"]["code"].to_numpy()
        self._spellings: dict[str, str] = dict(tables["spellings"].iter_rows())
        self._meant = lru_cache(100_000)(self._correct)

    def holds(self, keys: Array) -> Array:
        """Marks the keys that some name has."""
        return locate(self._keys, keys)[1]

    def uses(self, codes: Array) -> Array:
        """Marks the words that occur in some name."""
        return locate(self._words, codes)[1]

    def slips(self, words: Iterable[str]) -> dict[str, str]:
        """The long words that no concept's name has, but for a slip in their middle, and what was meant."""
        return {word: meant for word in words if len(word) >= _LONG_WORD and (meant := self._meant(word))}

    def _correct(self, written: str) -> str | None:
        """A letter is missing, extra or out of turn. Another letter makes another word: "hepatoma", "hematoma"."""
        word = written.lower()
        alike = self._spellings.get(word[:3] + word[-3:], "").split()
        near = [
            known
            for known in alike
            if OSA.distance(word, known) == 1 and (len(word) != len(known) or sorted(word) == sorted(known))
        ]
        return near[0] if len(near) == 1 and word not in alike else None

    def named(self, key: int) -> list[Name]:
        first = int(self._keys.searchsorted(np.uint64(key)))
        if first == len(self._keys) or self._keys[first] != key:
            return []
        last = int(self._keys.searchsorted(np.uint64(key), side="right"))
        return list(map(Name._make, self._names.slice(first, last - first).rows()))

    @cached_property
    def prominent(self) -> dict[str, list[Name]]:
        """The labels of the best-known proper names, by first letter: what a dotted or misspelt form may mean."""
        found: dict[str, list[Name]] = {}
        for row in self._names.filter("prominent", "proper", pl.col("kind") == "label").iter_rows():
            found.setdefault(row[1][0], []).append(Name._make(row))
        return found


def lexicon_tables(tables: Tables, language: Language) -> Tables:
    """The names in `entity_tables`, and the names that follow from them, with their keys."""
    names, entities = tables["names"], tables["entities"]
    names = names.select("entity", "text", "kind", foreign=(pl.col("language") != language.tag).fill_null(False))
    names = names.hstack(entities.select("proper", "prominent", "person", "measured")[names["entity"]])
    article = ~pl.col("proper") & pl.col("text").str.contains(r"^the \w")
    names = names.with_columns(text=pl.when(article).then(pl.col("text").str.slice(4)).otherwise("text"))
    names = pl.concat([_with_broad_heads(names), *_derived(names, language)]).filter(pl.col("text") != "")
    names = names.unique(["entity", "text", "kind", "foreign"])
    names = names.with_columns(crowded=pl.col("entity").n_unique() > _CROWD)
    # Among so many, a proper name's synonym in lower case is a transliteration that ordinary words would match.
    names = names.filter(
        ~(
            pl.col("crowded")
            & pl.col("proper")
            & (pl.col("kind") == "synonym")
            & pl.col("text").str.contains(r"^[\p{Ll} ]+$")
        )
    )
    texts = names.select(pl.col("text").unique())
    written = texts["text"].str.extract_all(r"[\p{L}\p{N}][\p{L}\p{N}\u00ad\u0300-\u036f]*")
    every = written.explode().drop_nulls()
    distinct = every.unique()
    codes = pl.Series([language.code(word) for word in distinct], dtype=pl.UInt64)
    sums = np.zeros(len(every) + 1, dtype=np.uint64)
    np.cumsum(every.replace_strict(distinct, codes, return_dtype=pl.UInt64).to_numpy(), out=sums[1:])
    counts = written.list.len().to_numpy().astype(np.int64)
    ends = np.cumsum(counts)
    texts = texts.with_columns(key=sums[ends] - sums[ends - counts])
    word = pl.col("text")
    spellings = (
        names.filter(~pl.col("proper"))
        .select(word.str.extract_all(rf"\p{{L}}{{{_LONG_WORD},}}").explode().drop_nulls().str.to_lowercase().unique())
        .group_by(ends=word.str.head(3) + word.str.tail(3))
        .agg(word.str.join(" "))
    )
    return {
        "spellings": spellings,
        "words": codes.unique().sort().to_frame("code"),
        "keys": names.join(texts, on="text").filter(pl.col("key") != 0).sort("key", "entity", "text", "kind").rechunk(),
    }


def _with_broad_heads(names: pl.DataFrame) -> pl.DataFrame:
    """A loose synonym that several labels end in, such as "follicle", is broader than the one entity that has it."""
    heads = names.filter(pl.col("kind") == "label")["text"].str.extract(r"\s(\p{Ll}+)$").drop_nulls().value_counts()
    usual = pl.col("text").is_in(heads.filter(pl.col("count") >= _SHARED_HEAD)["text"].implode())
    return names.with_columns(
        kind=pl.when(usual & (pl.col("kind") == "related")).then(pl.lit("broad")).otherwise("kind")
    )


def _derived(names: pl.DataFrame, language: Language) -> list[pl.DataFrame]:
    """What people call a thing that the graph names more formally."""
    text = pl.col("text")
    labels = names.filter(pl.col("kind") == "label")
    proper = labels.filter("proper")

    def rewritten(source: pl.DataFrame, kind: str | pl.Expr, new: pl.Expr) -> pl.DataFrame:
        return source.filter(new != text).with_columns(text=new, kind=pl.lit(kind) if isinstance(kind, str) else kind)

    head = text.str.extract(r"\s(\p{L}+)$")
    headed = proper.filter(head.is_not_null(), pl.len().over(head) >= _USUAL_HEAD)
    style = text.str.extract(_STYLE)
    styled = proper.filter(style.is_not_null(), pl.len().over(style) >= _USUAL_HEAD)
    inverted = proper.filter(text.str.contains(r"^[^,\d]+, [^,\d]+$"))
    other = pl.DataFrame(
        [(name, alias) for name, aliases in language.other_names.items() for alias in aliases],
        schema={"name": pl.String, "alias": pl.String},
        orient="row",
    )
    known = proper.filter("prominent").join(other, left_on=text.str.strip_prefix("The "), right_on="name")
    several = proper.filter("prominent", text.str.contains(r"^\p{Lu}\p{Ll}+(?: (?:\p{Ll}{2,3} )*\p{Lu}\p{Ll}+){1,4}$"))
    people = proper.filter("person")
    legal = {
        tuple(forms): rf"^(.{{3,}}?),? (?:{'|'.join(re.escape(form.rstrip('.')) for form in forms)})\.?$"
        for forms in language.legal_forms
    }
    companies = proper.filter(text.str.contains("|".join(legal.values())))
    conjunction = f" {language.conjunction} "
    return [
        rewritten(people, "surname", text.str.replace(_FULL_NAME, "$2")),
        rewritten(people, "short", text.str.replace(_FULL_NAME, "$1. $2")),
        *(
            rewritten(companies, "unqualified", text.str.replace(pattern, f"$1 {form}".strip()))
            for forms, pattern in legal.items()
            for form in ("", *forms)
        ),
        rewritten(labels, "synonym", text.str.replace_all(" & ", conjunction, literal=True)),
        rewritten(proper, "synonym", text.str.replace_all(conjunction, " & ", literal=True)),
        rewritten(proper.clear() if "the" in language.fillers else proper, "synonym", text.str.strip_prefix("The ")),
        rewritten(labels, "unqualified", text.str.replace(r"\s+\([^()]*\)$", "")),
        rewritten(names, pl.col("kind"), text.str.replace_all(rf"(?i)\b({'|'.join(language.prefixes)})-", "$1")),
        *(
            rewritten(labels, "synonym", text.str.strip_suffix(f" {word}")).filter(text.str.contains(" "))
            for word in language.optional_heads
        ),
        rewritten(inverted, "unqualified", text.str.replace(r"^(.+), (.+)$", "$2 $1")),
        rewritten(
            proper.filter(text.str.count_matches(" ") < 5),
            "short",
            text.str.replace(r"(?:,| upon | on | am | an der | de la ).*$", ""),
        ),
        rewritten(proper, "short", text.str.replace(r"^(\p{L}+) and \p{Lu}\p{L}+$", "$1")),
        rewritten(proper, "unqualified", text.str.replace(r"^(\p{Lu}\p{Ll}+) (?:\p{Lu}\. ?)+ (\p{Lu})", "$1 $2")),
        rewritten(styled, "short", text.str.replace(_STYLE, "")),
        rewritten(headed, "short", text.str.replace(r"\s+\p{L}+$", "")),
        rewritten(several, "initials", text.str.replace_all(r"\P{Lu}", "")).filter(
            (text.str.len_chars() > 2) | (~pl.col("person") & (pl.col("measured") | (proper.height <= _CROWD)))
        ),
        known.with_columns(text="alias", kind=pl.lit("other name"), foreign=False).select(names.columns),
        # "photoreceptor cell" is "photoreceptor" where so many labels end in "cell" that it goes without saying.
        rewritten(
            labels.filter(~pl.col("proper"), head.is_not_null()).filter(
                pl.len().over(head) > pl.max_horizontal(_USUAL_HEAD, pl.len() / 5)
            ),
            "headless",
            text.str.replace(r"\s+\p{L}+$", ""),
        ),
    ]
