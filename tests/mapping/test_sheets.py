import csv
import datetime as dt
import gzip
import io
import random

import openpyxl
import polars as pl
import pytest

from kg.errors import InputError, TooLargeError
from kg.mapping import sheets
from kg.mapping.sheets import read_sheet


def table(text, **options):
    return read_sheet(text.encode(), name="t.csv", **options)


def column(*cells, separator="\t"):
    return table("\n".join(f"x{separator}{cell}" for cell in ("v", *cells)))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("id,day,rain\n007,2024-01-13,1.5\n008,2024-01-14,\n", [2, 3]),
        ("\ufeffid;day;rain\r\n007;13/01/2024;1,5\r\n008;14/01/2024;\r\n", [2, 3]),
        ("Rain, by day\n\nid;day;rain\n007;13.01.2024;1,5\n;;\n\n008;14.01.2024\n", [4, 7]),
        ("Rain,,\nExported,2024-02-01,\nid,day,rain\n007,1/13/24,1.5\n008,1/14/24,\n", [4, 5]),
        ("id,day,rain\n007,45304,1.5\n008,45305,\n", [2, 3]),
        ("sep=;\nid;day;rain;\n007;13 Jan 2024;1,5;\n008;14 de enero de 2024;;\n", [3, 4]),
        ('id, day, rain\r007, "Jan 13, 2024", 1.5\r008, 20240114,,,\r', [2, 3]),
        ("\tid\tday\train\n\t007\t2024/1/13\t1.5\n\tid\tday\train\n\t008\t2024/1/14\t\n", [2, 4]),
        ('"A\ntitle"\n\n\nid,day,rain\n\n"007",2024-01-13,1.5\n008,2024-01-14,', [6, 7]),
    ],
)
def test_every_spelling_gives_the_same_table(text, rows):
    sheet = table(text)
    assert sheet.frame.columns == ["id", "day", "rain"]
    assert sheet.frame["id"].to_list() == ["007", "008"]
    assert sheets.dates(sheet, "day").to_list() == [dt.date(2024, 1, 13), dt.date(2024, 1, 14)]
    assert sheets.numbers(sheet, "rain").to_list() == [1.5, None]
    assert sheet.rows.to_list() == rows


def test_workbook_keeps_rows_text_and_digits():
    book = openpyxl.Workbook()
    page = book.create_sheet("Data")
    for row in ([], ["Rain"], [], ["id", "day", "rain"], ["007", dt.date(2024, 1, 2), 1.234], ["8", None, 1.5e-12]):
        page.append(row)
    book.save(content := io.BytesIO())
    sheet = read_sheet(content.getvalue())
    assert sheet.frame.rows() == [("007", "2024-01-02", "1.234"), ("8", None, "1.5e-12")]
    assert (sheet.rows.to_list(), sheet.title) == ([5, 6], ("Rain",))
    with pytest.raises(InputError, match="its sheets are Sheet, Data"):
        read_sheet(content.getvalue(), sheet="Other")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1,234.5", "1,000"], [1234.5, 1000]),
        (["0,125", "−2"], [0.125, -2]),
        (["1\xa0234,5"], [1234.5]),
        (["1.234"], [1.234]),
    ],
)
def test_numbers(cells, expected):
    assert sheets.numbers(column(*cells), "v").to_list() == expected


@pytest.mark.parametrize(
    ("read", "cells", "message"),
    [
        (sheets.numbers, ["1", "1,234"], "row 3, column 'v': '1,234' is ambiguous"),
        (sheets.numbers, ["1.234"], "ambiguous"),
        (sheets.numbers, ["1.5", "2,5"], "row 3.*decimal comma"),
        (sheets.numbers, ["1", "lots"], "row 3.*not a number"),
        (sheets.dates, ["01/01/2024", "01/02/2024"], "row 3, column 'v'.*ambiguous"),
        (sheets.dates, ["13/01/2024", "01/13/2024"], "first date"),
        (sheets.dates, ["2024-02-30"], "not a date"),
    ],
)
def test_what_is_left_open_is_an_error(read, cells, message):
    with pytest.raises(InputError, match=message):
        read(column(*cells, separator=";"), "v")


def test_options_settle_what_is_open():
    assert sheets.dates(column("01/02/2024"), "v", "mdy")[0] == dt.date(2024, 1, 2)
    assert sheets.numbers(column("1,234"), "v", ",")[0] == 1.234
    assert read_sheet("a;b\nCoruña;1".encode("cp1252"), encoding="cp1252").frame["a"][0] == "Coruña"


def test_timestamps():
    sheet = column("2024-01-02T03:04:05.5+0100", "1/13/2024 1:05 PM", "2024-01-02 00:00Z")
    expected = ["2024-01-02T03:04:05.5+01:00", "2024-01-13T13:05:00", "2024-01-02T00:00:00Z"]
    assert sheets.timestamps(sheet, "v").to_list() == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "-2"], "integer"),
        (["01", "2"], "text"),
        (["1,5", "2"], "decimal"),
        (["1e3"], "double"),
        (["TRUE", "false"], "boolean"),
        (["13/01/2024"], "date"),
        (["2024-01-02 10:00"], "datetime"),
        (["1.2.10"], "text"),
    ],
)
def test_kinds(cells, expected):
    assert sheets.kind(column(*cells), "v") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b\n1,2\n1,2\n3,4,5\n", "row 4: 3 cells"),
        (b'a,b\n1,"2\n3,4\n', "row 2: a quote"),
        (b"a,b\n\xf1,2\n", "line 2: not utf-8"),
        (b"\n\n", "empty"),
        (b"PK\x03\x04junk", "not a readable workbook"),
    ],
)
def test_bad_files(content, message):
    with pytest.raises(InputError, match=message):
        read_sheet(content)


def test_one_column_and_quotes_inside_cells():
    assert table("rain\n1,5\n2,5\n").frame["rain"].to_list() == ["1,5", "2,5"]
    assert table('a,b\n5" pipe,1\n6" pipe,2\n').frame["a"].to_list() == ['5" pipe', '6" pipe']


def test_unpacking_is_limited(monkeypatch):
    monkeypatch.setattr(sheets.reading, "MAX_BYTES", 100)
    with pytest.raises(TooLargeError):
        read_sheet(gzip.compress(b"a,b\n" * 100))


@pytest.mark.parametrize("seed", range(30))
def test_reads_what_the_csv_module_writes(seed):
    chance = random.Random(seed)
    names = [f"name{n}" for n in range(chance.randint(2, 5))]
    rows = [
        tuple("x" + "".join(chance.choices('aé1 ,;"\n|', k=chance.randint(0, 4))) + "y" for _ in names)
        for _ in range(chance.randint(1, 20))
    ]
    csv.writer(text := io.StringIO(), delimiter=chance.choice(",;\t")).writerows([names, *rows])
    assert table(text.getvalue()).frame.rows() == rows


def test_written_text_is_never_a_formula():
    frame = pl.DataFrame({"=name": ["=1+1", "@a", "plain"], "bias": [-1.5, 0.0, None]})
    assert sheets.write_csv(frame) == "'=name,bias\n'=1+1,-1.5\n'@a,0.0\nplain,\n"
