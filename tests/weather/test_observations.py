import datetime as dt
import io
import json

import openpyxl
import pytest

from kg import InputError, KnowledgeGraph

DAY, NEXT = dt.date(2024, 1, 13), dt.date(2024, 1, 14)


def rows(name, content, **options):
    graph = KnowledgeGraph()
    found = graph.weather_observations([(name, content if isinstance(content, bytes) else content.encode())], **options)
    return set(found.named(graph.weather_knowledge()).rows())


def workbook(*table):
    book = openpyxl.Workbook()
    for row in table:
        book.active.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def ghcn(element, *cells):
    return f"A0000000001202401{element}" + "-9999   " * 12 + "".join(cells) + "-9999   " * (19 - len(cells)) + "\n"


AEMET = [
    {"fecha": "2024-01-13", "indicativo": "A0000000001", "nombre": "CORUÑA", "tmax": "12,5", "prec": "Ip"},
    {"fecha": "2024-01-14", "indicativo": "A0000000001", "tmax": -1.0, "prec": "Acum"},
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "station,date,tmax_c,precip_mm\nA0000000001,2024-01-13,12.5,T\nA0000000001,2024-01-14,-1,\n"),
        (
            "a.csv",
            "Datos diarios\n\nEstación;Fecha;Temp. máxima (ºC);Lluvia (l/m2)\n"
            "A0000000001;13/01/2024;12,5;Ip\n;;;\nA0000000001;14/01/2024;-1,0;-9999\nFuente: inventada\n",
        ),
        ("A0000000001.csv", "year,month,day,high,rain (mm)\n2024,1,13,12.5 °C,trace\n2024,1,14,-1 °C,NA\n"),
        ("A0000000001.xlsx", workbook(["Title"], ["fecha", "tmax", "prec"], [DAY, 12.5, "Ip"], [NEXT, -1, None])),
        ("A0000000001.csv", "date,tmax,rain_mm\n,°C,mm\n2024-01-13,12.5,T\n2024-01-14,-1,\nTotal,11.5,0\n"),
        ("a.json", json.dumps(AEMET, ensure_ascii=False).encode("iso8859-15")),
        ("a.dly", ghcn("TMAX", "  125  6", "  -10  6", "  999 G6") + ghcn("PRCP", "    0T 6", "    0P 6")),
    ],
    ids=["plain", "spanish", "typed", "workbook", "units and total", "aemet", "ghcn"],
)
def test_every_format_gives_the_same_observations(name, content):
    assert rows(name, content) == {
        ("A0000000001", DAY, "maximum", 12.5, "°C", False),
        ("A0000000001", NEXT, "maximum", -1.0, "°C", False),
        ("A0000000001", DAY, "precipitation", None, "mm", True),
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("date,tmax\n2024-01-13,12\n", "unit of the column 'tmax' is ambiguous"),
        ("date,tmax_f,precip\n2024-01-13,60,12.4\n", "unit of the column 'precip' is ambiguous"),
        ("date,tmax_c,precip\n2024-01-13,12,0.25\n", "unit of the column 'precip' is ambiguous"),
        ("date,tmax,precip_mm\n2024-01-13,41,3\n", "unit of the column 'tmax' is ambiguous"),
        ("fecha,tmax,lluvia (in)\n2024-01-13,41,3\n", "unit of the column 'tmax' is ambiguous"),
        ("date,tmax_c,wind\n2024-01-13,12,5\n", "unit of the column 'wind' is ambiguous"),
        ("date,tmax_c\n01/02/2024,12\n", "row 2, column 'date'.*ambiguous"),
        ("date,tmax_c\n2024-01-13,85\n", "row 2.*not a possible maximum in °C"),
        ("date,tmax_c\n2024-01-13,warm\n", "row 2.*not a number"),
        ("date,tmax_c\n,12\n", "row 2.*must be filled"),
        ("date,tmax_c\n2024-01-13,12\n2024-01-13,13\n", "two different values"),
        ("date,colour\n2024-01-13,red\n", "no column of known observations"),
        ("when,tmax_c\n2024-01-13,12\n", "no column named date"),
    ],
)
def test_unclear_tables_are_errors(content, message):
    with pytest.raises(InputError, match=message):
        rows("a.csv", content)


def test_options_settle_units_and_dates():
    found = rows("a.csv", "date,tmax\n01/02/2024,12\n", units={"tmax": "F"}, date_order="dmy", station="X")
    assert found == {("X", dt.date(2024, 2, 1), "maximum", 12.0, "°F", False)}


@pytest.mark.parametrize(
    ("header", "values", "cause"),
    [
        ("tmax", ("38", "55,4", "36"), "reaches 55.4"),
        ("tmax", ("44", "46", "39"), "44 or more"),
        ("tmin", ("28", "32", "30"), "30 or more"),
        ("tmax", ("125", "98", "110"), "reaches 125"),
        ("tmax", ("44", "38", "9999"), "44 or more"),
    ],
)
def test_celsius_is_not_assumed_against_the_values(header, values, cause):
    table = f"fecha;{header}\n" + "".join(f"2024-01-1{day};{value}\n" for day, value in enumerate(values))
    with pytest.raises(InputError, match=f"{cause}.* unlikely in °C.*--unit"):
        rows("a.csv", table)
    assert {row[4] for row in rows("a.csv", table, units={header: "F"})} == {"°F"}


def test_a_hot_spell_is_still_celsius():
    table = "fecha;tmax\n2024-07-13;44,5\n2024-07-14;38\n2024-07-15;36\n2024-07-16;9999\n"
    assert {row[4] for row in rows("a.csv", table)} == {"°C"}


def test_a_corrected_value_replaces_the_stored_one():
    graph = KnowledgeGraph()
    for value in ("T", "2.5"):
        graph.weather_observations([("a.csv", f"date,rain_mm\n2024-01-13,{value}\n".encode())], save=True)
    triples = graph.export(format="nt")
    assert '"2.5"' in triples
    assert "trace" not in triples


def test_real_station_files(unpack):
    folder = unpack("weather/station-observations.tar.gz")
    graph = KnowledgeGraph()
    found = graph.weather_observations([folder / "aemet_opendata", folder / "ghcn_daily"])
    frame = found.named(graph.weather_knowledge())
    assert found.names["1387"] == "A CORUÑA"
    assert frame.filter(station="1387", day=dt.date(2019, 1, 1), property="maximum")["value"].item() == 13.9
    assert frame.filter(station="USC00411885", day=dt.date(1912, 1, 26), property="maximum")["value"].item() == 22.2
    assert frame.filter("trace")["value"].null_count() == frame["trace"].sum() > 1000
