import random

import polars as pl
import pytest
from sklearn.metrics import f1_score, ndcg_score

from kg.text.folding import fold, fold_column, stem, stem_column, words_column
from kg.text.language import guess_language
from kg.text.measures import Counts, ndcg, wilson_interval
from kg.text.phrases import PhraseMatcher
from kg.text.sentences import sentences
from kg.text.tokens import tokenize, words


def random_texts(count=300):
    generator = random.Random(1)
    pieces = [*"aAñÑéİßŒΣ’-.,:?¿ \n\r", "e\u0301", "3", "no ", "Dr. ", "ﬁ", "😀"]
    return ["".join(generator.choices(pieces, k=generator.randrange(30))) for _ in range(count)]


def test_tokens_and_sentences_lose_nothing_but_white_space():
    for text in random_texts():
        visible = "".join(text.split())
        assert "".join(text[token.start : token.end] for token in tokenize(text)) == visible
        assert "".join("".join(span.of(text).split()) for span in sentences(text)) == visible


def test_columns_fold_and_stem_as_strings_do():
    texts = random_texts()
    frame = pl.DataFrame({"text": texts}).select(folded=fold_column(pl.col("text")), words=words_column(pl.col("text")))
    assert frame["folded"].to_list() == [fold(text) for text in texts]
    assert frame["words"].to_list() == [words(text) for text in texts]
    assert stem_column(pl.Series(["lluvias", "nevando"]), "es").to_list() == [stem("lluvias", "es"), "nev"]


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. Ruiz saw 3.5 mm.", "No stones."],
        ["¿Llueve?", "Sí, en el norte."],
        ["It is approx. 3 cm, e.g. a cyst.", "Fine."],
        ["There is no\nhydronephrosis.", "A lesion, ? cyst."],
    ],
)
def test_sentence_boundaries(parts):
    text = " ".join(parts)
    assert [span.of(text) for span in sentences(text)] == parts


def test_the_matcher_agrees_with_trying_every_stretch():
    generator = random.Random(2)
    for _ in range(100):
        phrases = {" ".join(generator.choices("abc", k=generator.randint(1, 3))) for _ in range(5)}
        letters = generator.choices("abc", k=12)
        expected = [(i, j) for i in range(12) for j in range(i + 1, 13) if " ".join(letters[i:j]) in phrases]
        matcher, tokens = PhraseMatcher((phrase, phrase) for phrase in phrases), tokenize(" ".join(letters))
        assert [(match.first, match.last) for match in matcher.find_all(tokens)] == expected
        for match in matcher.find(tokens):
            assert match.last == max(j for i, j in expected if i == match.first)


def test_measures_agree_with_scikit_learn():
    generator = random.Random(3)
    for _ in range(20):
        gold, found = ({0, *generator.sample(range(12), 5)} for _ in range(2))
        flags = [[item in chosen for item in range(12)] for chosen in (gold, found)]
        assert Counts.of(gold, found).f1 == pytest.approx(f1_score(*flags))
        gains = {item: generator.randrange(4) for item in range(12)}
        expected = ndcg_score([list(gains.values())], [list(range(12, 0, -1))], k=10)
        assert ndcg(list(range(12)), gains) == pytest.approx(expected)
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


@pytest.mark.parametrize(
    ("text", "language"),
    [("No fiebre.", "es"), ("Sin adenopatias", "es"), ("No edema.", "en"), ("No gallstones", "en"), ("", "en")],
)
def test_language_guess(text, language):
    assert guess_language(text) == language
