"""What speaks for or against a pair: names, rare words, codes, values and neighbours."""

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist
from scipy import sparse

from kg.link.matching.records import PROPERTY, Records
from kg.link.matching.retrieval import retrieve
from kg.link.matching.vectors import Rows, Scores, Vectors, codes, grams, keys, stems, telling, together, words
from kg.store.terms import local_name

type Evidence = dict[str, Scores]
"""A number from 0 to 1 for each pair, by the name of what it measures."""

_MOST_FIELDS = 8  # on each side, the most used ones
_COMMON = 0.05
_FEWEST_NAMES = 60  # among fewer, one or two uses would make a word common
_SHORT_NAME = (2, 3)  # words; in a longer one, such as a product title, one word says less
_FIELD_SAMPLE = 2000
_MEASURED = r"\.\d|\p{Sc}"  # a price or a measurement, where near is nearly right; not a year or an identifier


class Comparison:
    """Two sets of records, ready to have any pairs compared."""

    def __init__(self, left: Records, right: Records) -> None:
        self.left, self.right = left, right
        self._sizes = len(left), len(right)
        shared = np.intersect1d(left.sorts, right.sorts)
        # A list of things may be matched to a thesaurus, as long as neither has a better counterpart.
        self._sorts = (left.sorts, right.sorts) if len(shared) else (left.sorts == PROPERTY, right.sorts == PROPERTY)
        names = together(left.names, right.names)
        name_parts = telling(names)
        self._keys = self._vectors(keys(name_parts))
        self._cores = self._vectors(keys(pl.concat([name_parts, self._own_words(name_parts)])))
        self._texts = [side.labels(np.arange(len(side))).fill_null("").str.to_lowercase() for side in (left, right)]
        labels = (texts.to_frame("text").with_row_index("row") for texts in self._texts)
        self._label_words, self._vocabulary = Vectors.of(words(together(*labels)), self._sizes)
        in_names, in_values = words(names), words(together(left.values, right.values))
        self._name_words = self._vectors(stems(in_names)).weighted()
        self._plain_words = self._vectors(in_names)
        self._heads = self._vectors(in_names.group_by("side", "row").last())
        self._spelling = self._grams(in_names, 3).weighted()
        self._words = self._vectors(stems(pl.concat([in_names, in_values]))).weighted(2)
        self._codes = self._vectors(codes(in_names)).weighted(2)
        self._code_spelling = self._grams(codes(in_names), 4).weighted(2)
        self._any_codes = self._grams(codes(pl.concat([in_names, in_values])), 4).weighted(3)
        self._numbers = self._vectors(in_names.filter(pl.col("item").str.contains(r"^\d{1,4}$"))).weighted()

    def candidates(self) -> pl.DataFrame:
        """The pairs worth comparing: left, right."""
        ways = self._keys.weighted(), self._spelling, self._words
        sides = (sparse.hstack([getattr(way, side) for way in ways], format="csr") for side in ("left", "right"))
        return retrieve(Vectors(*sides), self._sorts)

    def neighbouring(self, matched: sparse.csr_array) -> pl.DataFrame:
        """More pairs worth comparing: those whose neighbours are matched."""
        return retrieve(self._neighbours(matched), self._sorts)

    def by_text(self, left: Rows, right: Rows) -> Evidence:
        same = np.minimum(self._keys.products(left, right), 1)
        alike = self._code_spelling.products(left, right)
        texts = self._texts[0].gather(left).to_list(), self._texts[1].gather(right).to_list()
        edits = cpdist(*texts, scorer=OSA.normalized_similarity, score_cutoff=0.7) * self._keys.both(left, right)
        same_in_context = np.minimum(self._cores.products(left, right), 1)
        return {
            "same name": same,
            "same name in context": same_in_context,
            "another word": self._another_word(left, right) * (1 - same_in_context),
            "name words": np.maximum(self._name_words.products(left, right), same),
            "name spelling": np.maximum(self._spelling.products(left, right), same),
            "few edits": np.maximum((edits - 0.7).clip(0) / 0.3, same),
            "name within name": (self._plain_words.contained(left, right) == 1) * self._heads.products(left, right),
            "rare words": self._words.products(left, right),
            "same code": (self._codes.products(left, right) > 0).astype(np.float32),
            "similar code": alike,
            "code in text": np.sqrt(self._any_codes.products(left, right)),
            "different code": self._codes.both(left, right) * (1 - alike),
            "different number": self._numbers.both(left, right) * (1 - self._numbers.products(left, right)),
        }

    def by_neighbours(self, left: Rows, right: Rows, matched: sparse.csr_array) -> Evidence:
        """`matched` holds the pairs taken so far."""
        around = self._neighbours(matched)
        shared = around.products(left, right)
        # Properties of one name often belong to different classes, so theirs count even where those are unmatched.
        placed = Vectors(self.left.links, self.right.links).both(left, right) & (self.left.sorts[left] == PROPERTY)
        return {
            "matched neighbours": shared,
            "different neighbours": around.both(left, right) * (1 - shared),
            "different domain and range": (placed & (shared == 0)).astype(np.float32),
        }

    def by_values(self, left: Rows, right: Rows, sure: tuple[Rows, Rows]) -> Evidence:
        """For each two properties whose values agree on the `sure` pairs, how far they agree and differ."""
        found: Evidence = {}
        sample = tuple(rows[:: len(rows) // _FIELD_SAMPLE + 1] for rows in sure)
        for mine, theirs in self._aligned(*sample):
            texts = together(self.left.values.filter(field=mine), self.right.values.filter(field=theirs))
            agreement, both = _agreement(texts, self._sizes, left, right, sure)
            name = (
                local_name(mine)
                if local_name(mine) == local_name(theirs)
                else f"{local_name(mine)}/{local_name(theirs)}"
            )
            found[f"similar {name}"], found[f"different {name}"] = agreement, both * (1 - agreement)
        return found

    def _another_word(self, left: Rows, right: Rows) -> Scores:
        """Marks the short names that are the same but for one unlike word: "left kidney" and "right kidney"."""
        vectors, found = self._label_words, np.zeros(len(left), np.float32)
        mine, theirs = vectors.sizes(left, right)
        at = np.flatnonzero((mine == theirs) & np.isin(mine, _SHORT_NAME) & (vectors.products(left, right) == mine - 1))
        difference = vectors.left[left[at]] - vectors.right[right[at]]
        ours, others = (self._vocabulary.gather(difference.indices[difference.data == sign]) for sign in (1, -1))
        pairs = pl.DataFrame({"a": ours, "b": others})
        a, b = pl.col("a"), pl.col("b")
        numbers = a.str.contains(r"^\d+$") & b.str.contains(r"^\d+$")
        unlike = pl.lit(pl.Series(cpdist(ours.to_list(), others.to_list(), scorer=OSA.normalized_similarity) < 0.5))
        found[at] = pairs.select(numbers | unlike & (a.str.head(1) != b.str.head(1))).to_series()
        return found

    def _own_words(self, parts: pl.DataFrame) -> pl.DataFrame:
        """Names without what goes without saying: the words of what a record points to, and very common modifiers.

        `Accepted paper`, a kind of `Paper`, is then the same as `Accepted contribution`, a kind of `Contribution`.
        """
        implied = []
        for side, records in enumerate((self.left, self.right)):
            own, links = parts.filter(side=side), records.links.tocoo()
            edges = pl.DataFrame({"source": links.row, "row": links.col}).cast(pl.UInt32)
            implied.append(edges.join(own, on="row").select("side", "item", row="source"))
        share = pl.len().over("side", "item") / pl.col("text_number").n_unique().over("side").clip(_FEWEST_NAMES)
        modifies = ~pl.col("text_number").is_last_distinct()
        own = parts.filter(~(modifies & (share > _COMMON)))
        own = own.join(pl.concat(implied), on=["side", "row", "item"], how="anti", maintain_order="left")
        return own.with_columns(pl.col("text_number") + parts.height)

    def _vectors(self, items: pl.DataFrame) -> Vectors:
        return Vectors.of(items, self._sizes)[0]

    def _grams(self, items: pl.DataFrame, size: int) -> Vectors:
        vectors, vocabulary = Vectors.of(items, self._sizes)
        return vectors.through(grams(vocabulary, size))

    def _neighbours(self, matched: sparse.csr_array) -> Vectors:
        """Each record's matched neighbours, outgoing and incoming, in the right side's numbering."""
        taken = sparse.diags_array(matched.sum(axis=0))
        left = sparse.hstack([self.left.links @ matched, self.left.links.T @ matched], format="csr")
        right = sparse.hstack([self.right.links @ taken, self.right.links.T @ taken], format="csr")
        right.eliminate_zeros()
        return Vectors(left, right).weighted()

    def _aligned(self, left: Rows, right: Rows) -> list[tuple[str, str]]:
        """Pairs of properties, each used once, whose values are more alike on these pairs than on shifted ones."""
        sides = [
            records.values.join(pl.DataFrame({"row": rows}, {"row": pl.UInt32}).with_row_index("pair"), on="row")
            .select("field", "text", row="pair")
            .partition_by("field", as_dict=True)
            for records, rows in ((self.left, left), (self.right, right))
        ]
        mine, theirs = (
            sorted(side.items(), key=lambda item: (-item[1].height, item[0]))[:_MOST_FIELDS] for side in sides
        )
        rows, gains = np.arange(len(left)), []
        for (a,), first in mine:
            for (b,), second in theirs:
                pairs = np.tile(rows, 2), np.concatenate([rows, np.roll(rows, len(rows) // 2 + 1)])
                agreement, both = _agreement(together(first, second), (len(rows),) * 2, *pairs, (rows[::2], rows[::2]))
                if both[: len(rows)].sum() >= 10:
                    is_true = np.arange(len(both)) < len(rows)
                    true, shifted = agreement[both & is_true], agreement[both & ~is_true]
                    gains.append((true.mean() - (shifted.mean() if len(shifted) else 0), str(a), str(b)))
        chosen: list[tuple[str, str]] = []
        for gain, a, b in sorted(gains, reverse=True):
            if gain > 0.15 and all(a != x and b != y for x, y in chosen):
                chosen.append((a, b))
        return chosen


def _agreement(
    texts: pl.DataFrame, sizes: tuple[int, int], left: Rows, right: Rows, sure: tuple[Rows, Rows]
) -> tuple[Scores, np.ndarray]:
    """How alike one property's values are in each pair, and whether both records have one."""
    whole, values = Vectors.of(texts.rename({"text": "item"}), sizes)
    both = whole.both(left, right)
    if len(values) ** 2 <= texts.height * 4 and len(values) * 10 <= texts.height:
        # Few values, such as venues: the sure pairs show which go together, however each side spells them.
        seen = whole.left[sure[0]].T @ whole.right[sure[1]]
        usual = sparse.diags_array(1 / np.maximum(seen.max(axis=1).toarray(), 1)) @ seen
        return np.minimum(Vectors(whole.left @ usual, whole.right).products(left, right), 1), both
    numbers = texts.with_columns(pl.col("text").str.replace_all(r"[\p{Sc},\s]", "").cast(pl.Float64, strict=False))
    if (
        numbers["text"].is_finite().sum() >= 0.9 * texts.height
        and texts["text"].str.contains(_MEASURED).sum() > texts.height / 2
    ):
        return _closeness(numbers.filter(pl.col("text").is_finite()), sizes, left, right), both
    return Vectors.of(words(texts), sizes)[0].weighted().products(left, right), both


def _closeness(numbers: pl.DataFrame, sizes: tuple[int, int], left: Rows, right: Rows) -> Scores:
    """One for equal numbers, falling with the share of all values that lie between the two."""
    numbers = numbers.with_columns(pl.col("text").rank() / pl.len())
    ranks = [np.full(size, np.nan) for size in sizes]
    for side, rank in enumerate(ranks):
        own = numbers.filter(side=side)
        rank[own["row"].to_numpy()] = own["text"].to_numpy()
    closeness: Scores = np.nan_to_num(np.exp(-8 * np.abs(ranks[0][left] - ranks[1][right])))
    return closeness
