import random
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import polars as pl
import pytest

from kg.store import values
from kg.store.terms import XSD


def typed(text, name):
    return f'"{text}"^^{XSD[name]}'


FORMS = {
    "byte": (["127", "-128", "+007"], ["300", "128", "1.0", " 1", "", "9" * 50]),
    "unsignedLong": (["18446744073709551615", "-0"], ["18446744073709551616", "-1"]),
    "positiveInteger": (["9" * 50], ["0", "-" + "9" * 50]),
    "decimal": (["1.", ".5", "-0.0"], ["1e3", ".", "NaN"]),
    "double": (["1e400", "-INF", "NaN", "1.e2"], ["inf", "e3", "1,5"]),
    "boolean": (["true", "0"], ["TRUE", "yes"]),
    "date": (["2000-02-29", "2024-02-29Z", "-0044-03-15", "12021-01-31"], ["1900-02-29", "2021-04-31", "2021-1-1"]),
    "dateTime": (["2020-01-01T24:00:00", "2020-01-01T10:00:00.5+14:00"], ["2020-01-01", "2020-01-01T10:00"]),
    "dateTimeStamp": (["2020-01-01T00:00:00Z"], ["2020-01-01T00:00:00"]),
    "time": (["23:59:59.9"], ["24:00:01"]),
    "gYear": (["1999", "0001Z"], ["99", "01999"]),
    "gMonthDay": (["--02-29"], ["--02-30"]),
    "duration": (["P1Y2M3DT4H5M6.7S", "-PT1S"], ["P", "P1YT", "1Y"]),
    "dayTimeDuration": (["P1DT2M"], ["P1M"]),
    "hexBinary": (["0aFF", ""], ["0", "xy"]),
    "base64Binary": (["YQ==", "YWJj"], ["YQ=", "a"]),
    "NCName": (["é-1"], ["a:b", "1a"]),
    "token": (["a b"], ["a  b", "a\\nb"]),
}


@pytest.mark.parametrize("name", FORMS)
def test_lexical_spaces(name):
    good, bad = FORMS[name]
    terms = pl.Series("term", [typed(text, name) for text in good + bad] + ["<urn:x>"])
    expected = [True] * len(good) + [False] * len(bad)
    assert values.well_formed(terms).to_list() == [*expected, True]
    assert values.value_keys(terms).is_not_null().to_list() == [*expected, False]
    assert pl.select(values.has_datatype(pl.lit(terms), XSD[name])).to_series().to_list() == [*expected, False]


def test_order_across_datatypes():
    cases = [
        (typed("1", "int"), typed("1.0", "decimal"), 0),
        (typed("0.1", "float"), typed("0.1", "decimal"), 0),
        (typed("0.1", "float"), typed("0.1", "double"), 1),
        (typed("NaN", "double"), typed("NaN", "double"), None),
        (typed("-INF", "float"), typed("-5", "integer"), -1),
        (typed("300", "byte"), typed("1", "integer"), None),
        (typed("false", "boolean"), typed("1", "boolean"), -1),
        (typed("2020-01-01", "date"), typed("2021-01-01T00:00:00", "dateTime"), None),
        (typed("2020-01-01T00:00:00Z", "dateTime"), typed("2020-01-01T13:00:00", "dateTime"), None),
        (typed("2020-01-01T00:00:00Z", "dateTime"), typed("2020-01-01T15:00:00", "dateTime"), -1),
        (typed("P1D", "duration"), typed("PT23H", "dayTimeDuration"), 1),
        (typed("P1M", "duration"), typed("P30D", "duration"), None),
        ('"a\\n"', '"a!"', -1),
        ('"a"@en', '"b"@en', None),
        ('"1"', typed("1", "integer"), None),
        ("<urn:a>", "<urn:b>", None),
    ]
    left, right, expected = zip(*cases, strict=True)
    assert values.compare(pl.Series(left), pl.Series(right)).to_list() == list(expected)


def assert_ordered_like(pairs):
    (left, left_values), (right, right_values) = (zip(*side, strict=True) for side in zip(*pairs, strict=True))
    expected = [(a > b) - (a < b) for a, b in zip(left_values, right_values, strict=True)]
    assert values.compare(pl.Series(left), pl.Series(right)).to_list() == expected
    same = values.value_keys(pl.Series(left)) == values.value_keys(pl.Series(right))
    assert same.to_list() == [order == 0 for order in expected]


def test_decimals_compare_exactly_like_python():
    generator = random.Random(1)

    def number():
        parts = (
            ["", "-", "+"],
            ["0", "00", "1", "9" * 20, "1" + "0" * 20],
            ["", ".", ".0", ".1", "." + "0" * 20 + "1"],
        )
        text = "".join(map(generator.choice, parts))
        return typed(text, "decimal"), Decimal(text)

    assert_ordered_like([(number(), number()) for _ in range(2000)])


def test_moments_compare_like_python():
    generator = random.Random(2)

    def moment(year):
        zone = timezone(timedelta(minutes=generator.randrange(-28, 29) * 30))
        step = timedelta(hours=generator.randrange(-48, 48, 12), milliseconds=generator.choice([0, 50, 500]))
        value = (datetime(*year, 1, tzinfo=timezone(timedelta(0))) + step).astimezone(zone)
        return typed(value.isoformat(), "dateTime"), value

    starts = [(generator.choice([4, 1900, 2000, 2023]), generator.randint(1, 12)) for _ in range(2000)]
    assert_ordered_like([(moment(start), moment(start)) for start in starts])
