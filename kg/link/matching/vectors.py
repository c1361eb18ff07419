"""The texts of two sets of records as sparse vectors over one vocabulary, weighted by rarity."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import polars as pl
from scipy import sparse

from kg.text.folding import fold_column, stem_column

type Rows = npt.NDArray[np.integer]
type Scores = npt.NDArray[np.floating]

_FILLERS = ("a", "an", "the", "of", "has", "have", "is", "was", "and")
_CODE = r"\d\p{L}|\p{L}\d|\d{5}"
_PAIRS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Vectors:
    """A row for each left record and each right record, over the same columns."""

    left: sparse.csr_array
    right: sparse.csr_array

    @classmethod
    def of(cls, items: pl.DataFrame, sizes: tuple[int, int]) -> tuple[Vectors, pl.Series]:
        """From the columns side (0 or 1), row and item: which records have which items, and each column's item."""
        vocabulary = items["item"].unique().sort()
        items = items.with_columns(pl.col("item").cast(pl.Enum(vocabulary)).to_physical()).unique()
        sides = (items.filter(side=side) for side in (0, 1))
        left, right = (
            incidence(one["row"], one["item"], (n, len(vocabulary))) for one, n in zip(sides, sizes, strict=True)
        )
        return cls(left, right), vocabulary

    def through(self, parts: sparse.csr_array) -> Vectors:
        """Which records have which parts, given the parts of each item."""
        return Vectors((self.left @ parts).sign(), (self.right @ parts).sign())

    def frequencies(self) -> tuple[Rows, Rows]:
        """How many records of each side have each column."""
        width = self.left.shape[1]
        return np.bincount(self.left.indices, minlength=width), np.bincount(self.right.indices, minlength=width)

    def weighted(self, power: float = 1) -> Vectors:
        """Rows of length one, in which rare columns count for more."""
        records = self.left.shape[0] + self.right.shape[0]
        rarity = np.log1p(records / np.maximum(sum(self.frequencies()), 2)).astype(np.float32) ** power
        return Vectors(*(_unit(matrix @ sparse.diags_array(rarity)) for matrix in (self.left, self.right)))

    def products(self, left: Rows, right: Rows) -> Scores:
        """The dot product of each pair of rows."""
        found = np.zeros(len(left), np.float32)
        for start in range(0, len(left), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            found[part] = self.left[left[part]].multiply(self.right[right[part]]).sum(axis=1)
        return found

    def contained(self, left: Rows, right: Rows) -> Scores:
        """Of the smaller row of each pair, the share that the other has too. The rows must be unweighted."""
        return self.products(left, right) / np.maximum(np.minimum(*self.sizes(left, right)), 1)

    def sizes(self, left: Rows, right: Rows) -> tuple[Rows, Rows]:
        """How many columns each row of each pair has."""
        return np.diff(self.left.indptr)[left], np.diff(self.right.indptr)[right]

    def both(self, left: Rows, right: Rows) -> npt.NDArray[np.bool_]:
        """Whether neither row of a pair is empty."""
        return np.minimum(*self.sizes(left, right)) > 0


def incidence(rows: pl.Series, columns: pl.Series, shape: tuple[int, int]) -> sparse.csr_array:
    places = rows.to_numpy().astype(np.int32), columns.to_numpy().astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), np.float32), places), shape=shape)


def _unit(matrix: sparse.csr_array) -> sparse.csr_array:
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return sparse.csr_array(sparse.diags_array(1 / np.maximum(lengths, 1e-9)) @ matrix, dtype=np.float32)


def together(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """Two frames of row and text as one, with their side."""
    return pl.concat(
        frame.select("row", "text", side=pl.lit(side, pl.Int8)) for side, frame in enumerate((left, right))
    )


def words(texts: pl.DataFrame) -> pl.DataFrame:
    """A row for each word, as `item`. A code such as `KX-TG10` is one word however it is punctuated."""
    chunk = pl.col("item")
    chunks = texts.with_columns(
        item=fold_column(pl.col("text")).str.extract_all(r"[\p{L}\p{N}]+(?:[-/.][\p{L}\p{N}]+)*")
    )
    chunks = chunks.drop("text").explode("item").drop_nulls("item")
    plain = chunk.str.replace_all("[-/.]", pl.when(chunk.str.contains(r"\d")).then(pl.lit("")).otherwise(pl.lit(" ")))
    return chunks.with_columns(plain.str.split(" ")).explode("item")


def stems(words: pl.DataFrame) -> pl.DataFrame:
    """The stems of words; a code also gives its runs of letters and of digits."""
    mixed = words.filter(pl.col("item").str.contains(r"\d\p{L}|\p{L}\d"))
    runs = mixed.with_columns(pl.col("item").str.extract_all(r"\d+|\p{L}+")).explode("item")
    return pl.concat([words.with_columns(stem_column(words["item"])), runs])


def codes(words: pl.DataFrame) -> pl.DataFrame:
    """The words that look like identifiers, with those that a space may have split, as in `XH A1S`."""
    word, following = pl.col("item"), pl.col("item").shift(-1)
    short = pl.min_horizontal(word.str.len_chars(), following.str.len_chars()) <= 2
    rejoined = words.with_columns(pl.when(short, pl.col("row") == pl.col("row").shift(-1)).then(word + following))
    return pl.concat([words, rejoined]).filter(word.str.contains(_CODE), word.str.len_chars() > 3)


def telling(texts: pl.DataFrame) -> pl.DataFrame:
    """The words of numbered texts, singular and without fillers. A last `of` stays: it turns a property round."""
    found = words(texts.with_row_index("text_number"))
    last = pl.col("text_number").is_last_distinct()
    singular = pl.col("item").str.replace(r"(\w\w[^s])s$", "$1").str.replace_all("z", "s")
    return found.filter(~pl.col("item").is_in(_FILLERS) | last).with_columns(singular)


def keys(telling: pl.DataFrame) -> pl.DataFrame:
    """Each text as an `item` that is blind to spacing, and as one that is blind to word order."""
    texts = telling.group_by("side", "row", "text_number").agg("item").drop("text_number")
    return pl.concat(texts.with_columns(way.list.join("")) for way in (pl.col("item"), pl.col("item").list.sort()))


def grams(vocabulary: pl.Series, size: int) -> sparse.csr_array:
    """The runs of `size` characters in each word, its two ends marked."""
    word = pl.col("word")
    runs = pl.DataFrame({"word": " " + vocabulary + " "}).with_row_index("number")
    runs = runs.with_columns(start=pl.int_ranges((word.str.len_chars().cast(pl.Int64) - size + 1).clip(1, 40))).explode(
        "start"
    )
    runs = runs.select("number", gram=word.str.slice(pl.col("start"), size).rank("dense") - 1).drop_nulls()
    return incidence(runs["number"], runs["gram"], (len(vocabulary), runs["gram"].n_unique()))
