import random
from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest
import rdflib

from kg import InputError
from kg.store import columns, terms
from kg.store.prefixes import Binding, Prefixes
from kg.store.terms import RDFS, XSD

PIECES = [
    '"',
    "\\",
    "\\n",
    "\n",
    "\t",
    "\0",
    "\x7f",
    "\x85",
    "\ufffe",
    "é",
    "😀",
    "@en",
    "^^<a>",
    ">",
    "<",
    "u0001",
    " ",
]


@pytest.mark.parametrize("suffix", [{}, {"language": "en-GB"}, {"datatype": XSD.token}])
def test_columns_agree_with_the_parser(suffix):
    rng = random.Random(0)
    texts = ["".join(rng.choices(PIECES, k=rng.randrange(5))) for _ in range(500)]
    expected = [terms.literal(text, **suffix) for text in texts]
    made = pl.DataFrame({"text": texts}).select(term=columns.make_literal(pl.col("text"), **suffix))
    assert made["term"].to_list() == expected
    assert [terms.lexical(term) for term in expected] == texts
    everything = [*expected, RDFS.label, "_:b", '<<( <urn:a> <urn:b> "c"@en )>>', '"a"@ar--rtl']
    for name in ("lexical", "datatype", "language", "is_iri", "is_literal"):
        found = pl.DataFrame({"term": everything}).select(getattr(columns, name)(pl.col("term"))).to_series()
        assert found.to_list() == [getattr(terms, name)(term) for term in everything], name


@pytest.mark.parametrize(
    "value",
    [1, 10**30, True, 1.5, float("inf"), Decimal("1.50"), "a\nb", date(2020, 1, 2), datetime(2020, 1, 2, tzinfo=UTC)],
)
def test_python_values_come_back(value):
    back = terms.to_python(terms.from_python(value))
    assert (back, type(back)) == (value, type(value))


@pytest.mark.parametrize(
    ("text", "kind"), [("1_000", "int"), ("٣", "integer"), ("abc", "decimal"), ("20200102", "date")]
)
def test_an_ill_formed_literal_stays_text(text, kind):
    assert terms.to_python(terms.literal(text, XSD[kind])) == text


def test_rdflib_terms_stay_exact():
    assert terms.from_python(rdflib.Literal("01", datatype=rdflib.XSD.int, normalize=False)) == f'"01"^^{XSD.int}'
    assert terms.from_python(rdflib.RDFS.label) == RDFS.label


@pytest.mark.parametrize("text", ["rdfs:label", "UBERON:0002107", '"01"^^xsd:int', '"a"@en', "<urn:a>", "_:b"])
def test_shortening_undoes_reading(text):
    assert Prefixes().shorten(Prefixes().term(text)) == text


def test_a_prefix_bound_two_ways_is_an_error_naming_both():
    prefixes = Prefixes([Binding("ex", "http://a.example/", "a.ttl"), Binding("ex", "http://b.example/", "b.ttl")])
    with pytest.raises(InputError, match=r"a\.example.*a\.ttl.*b\.example.*b\.ttl"):
        prefixes.expand("ex:thing")


@pytest.mark.parametrize(
    ("text", "message"), [("rfds:label", "did you mean rdfs"), ("label", "not an IRI"), ('"a" . <b', "term")]
)
def test_what_is_not_a_term(text, message):
    with pytest.raises(InputError, match=message):
        Prefixes().term(text)
