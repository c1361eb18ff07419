"""Mappings drafted from keys, types and the store's names."""

import io
import json
import random
import sqlite3
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import polars as pl
import pytest

from kg import InputError, KnowledgeGraph

SHOP = {
    "customers.csv": "id,name,zip\n1,Ada,01234\n2,Bo,\n",
    "orders.csv": "order_id,customer_id,total,day\n10,1,9.50,2025-01-31\n",
}
SHOP_FACTS = {
    "<customers/1> a <Customers>",
    '<customers/1> <id> "1"^^<integer>',
    '<customers/1> <name> "Ada"',
    '<customers/1> <zip> "01234"',
    "<customers/2> a <Customers>",
    '<customers/2> <id> "2"^^<integer>',
    '<customers/2> <name> "Bo"',
    "<orders/10> a <Orders>",
    '<orders/10> <order_id> "10"^^<integer>',
    "<orders/10> <customer> <customers/1>",
    '<orders/10> <total> "9.50"^^<decimal>',
    '<orders/10> <day> "2025-01-31"^^<date>',
}
CUSTOMERS = [{"id": 1, "name": "Ada", "zip": "01234"}, {"id": 2, "name": "Bo", "zip": None}]
ORDERS = [{"order_id": 10, "customer_id": 1, "total": Decimal("9.50"), "day": date(2025, 1, 31)}]
ORDER_JSON = '{"order_id": 10, "customer_id": 1, "total": 9.50, "day": "2025-01-31"}'


def parquet(rows):
    pl.DataFrame(rows).write_parquet(file := io.BytesIO())
    return file.getvalue()


def workbook():
    book = openpyxl.Workbook()
    for name, rows in (("customers", CUSTOMERS), ("orders", [ORDERS[0] | {"total": "9.50"}])):
        sheet = book.create_sheet(name)
        for row in (["A title"], [], list(rows[0]), *(list(row.values()) for row in rows)):
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "sources",
    [
        lambda: SHOP,
        lambda: {"shop.xlsx": workbook()},
        lambda: {"shop.json": f'{{"customers": {json.dumps(CUSTOMERS)}, "orders": [{ORDER_JSON}]}}'},
        lambda: {"customers.jsonl": "\n\n".join(map(json.dumps, CUSTOMERS)), "orders.ndjson": ORDER_JSON},
        lambda: {"customers.parquet": parquet(CUSTOMERS), "orders.parquet": parquet(ORDERS)},
        lambda: {"customers": pl.DataFrame(CUSTOMERS).lazy(), "orders": pl.DataFrame(ORDERS)},
        lambda: {"customers": pd.DataFrame(CUSTOMERS).set_index("id"), "orders": pd.DataFrame(ORDERS)},
        lambda: {"customers": CUSTOMERS, "orders": ORDERS},
    ],
    ids=["csv", "xlsx", "json", "jsonl", "parquet", "polars", "pandas", "dictionaries"],
)
def test_every_format_gives_the_same_graph(mapped, sources):
    assert mapped(sources()) == SHOP_FACTS


def test_tables_mapped_one_after_another_are_linked_too(mapped, facts):
    knowledge = KnowledgeGraph()
    for name in (*SHOP, *SHOP):
        mapped({name: SHOP[name]}, into=knowledge)
    assert facts(knowledge) == SHOP_FACTS


def test_a_value_with_no_partner_is_kept(mapped):
    found = mapped(SHOP | {"orders.csv": "order_id,customer_id\n10,1\n11,3\n"})
    assert {"<orders/10> <customer> <customers/1>", '<orders/11> <customer_id> "3"^^<integer>'} <= found


def test_sqlite_keys_and_declared_types(mapped, tmp_path):
    with sqlite3.connect(tmp_path / "a.db") as database:
        database.executescript("""
            create table "Order Line" (a int, "b {c}" text, paid boolean, at datetime, n numeric, raw blob, any,
                primary key (a, "b {c}"));
            create table note (k integer primary key, a, b, up references note,
                foreign key (a, b) references "Order Line");
            create table empty (id integer primary key);
            insert into "Order Line" values (1, 'x y', 1, '2025-01-31 08:00:00', 2.5, x'00ff', 'a'),
                (2, 'z', 0, null, 3, null, 4);
            insert into note values (5, 1, 'x y', 5);""")
    found = mapped(tmp_path / "a.db")
    assert found >= {
        '<order_line/1/x%20y> <paid> "true"^^<boolean>',
        '<order_line/1/x%20y> <at> "2025-01-31T08:00:00"^^<dateTime>',
        '<order_line/1/x%20y> <raw> "00FF"^^<hexBinary>',
        '<order_line/1/x%20y> <any> "a"',
        '<order_line/2/z> <any> "4"^^<integer>',
        '<order_line/2/z> <n> "3"^^<decimal>',
        "<note/5> <order_line> <order_line/1/x%20y>",
        "<note/5> <up> <note/5>",
    }
    assert mapped(f"sqlite:///{tmp_path}/a.db") == mapped({"a.db": (tmp_path / "a.db").read_bytes()}) == found


def test_frames_keep_their_types(mapped):
    moment = datetime(2025, 1, 31, 8, 0, 0, 500000, UTC)
    frame = pl.DataFrame(
        {"id": [1], "at": [moment], "x": [float("nan")], "tags": [["a", None, "b"]], "s": [{"t": 0.5}]}
    )
    assert mapped({"t": frame}) - {"<t/1> a <T>", '<t/1> <id> "1"^^<integer>'} == {
        '<t/1> <at> "2025-01-31T08:00:00.500Z"^^<dateTime>',
        '<t/1> <tags> "a"',
        '<t/1> <tags> "b"',
        '<t/1> <s_t> "0.5"^^<double>',
    }
    assert '<t/1> <n> "7"^^<integer>' in mapped({"t": pd.DataFrame({"id": [1, 2], "n": [7, None]})})


def test_nested_json_keeps_every_object():
    orders = [
        {
            "id": 1,
            "to": {"city": "Oslo"},
            "lines": [{"sku": "a", "n": 1}, {"sku": "a", "n": 1}],
            "notes": [{"id": "k"}],
        },
        {"id": 2, "lines": [{"sku": "a", "n": 1, "parts": [{"of wood": True}]}], "tags": ["x", "y"]},
    ]
    knowledge = KnowledgeGraph()
    knowledge.map({"orders.json": json.dumps(orders).encode()})
    counted = knowledge.query("SELECT ?id (SUM(?n) AS ?all) { ?o my:id ?id ; my:lines/my:n ?n } GROUP BY ?id")
    assert sorted(map(tuple, counted)) == [(1, 2), (2, 1)]
    assert knowledge.query("""ASK { [] my:to_city "Oslo" ; my:notes/my:id "k" .
        [] my:tags "x", "y" ; my:lines/my:parts/my:of_wood true }""")


def test_rows_without_a_key_stay_apart_and_keep_their_nodes():
    knowledge = KnowledgeGraph()
    knowledge.map({"t.csv": b"a,b\n1,x\n1,x\n2,x\n"}, graph="urn:g")
    assert len(knowledge) == 9
    done = knowledge.map({"t.csv": b"a,b\n3,x\n1,x\n1,x\n2,x\n"}, graph="urn:g", replace=True)
    assert (done.added, done.removed) == (3, 0)


STORE = """
    :Person a owl:Class . :birthDate a owl:DatatypeProperty ; rdfs:range xsd:gYear .
    :P17 a owl:ObjectProperty ; rdfs:label "country" . :team a owl:ObjectProperty .
    :Q29 a :Country ; rdfs:label "Spain"@en . :Q142 a :Country ; rdfs:label "France" .
    :ada a :Person ; <http://xmlns.com/foaf/0.1/name> "Ada" .
    :p1 a :City ; rdfs:label "Paris" . :p2 a :City ; rdfs:label "Paris" . :lyon a :City ."""
PEOPLE = {"people.csv": "id,Name,birth_date,country,team,city\n1,Ada,1815,spain,red,Paris\n2,Bo,1990,Mu,,Lyon\n"}


def test_the_stores_classes_properties_and_entities_are_reused(mapped, graph):
    knowledge = graph(STORE)
    assert mapped(PEOPLE, into=knowledge) == {
        '<ada> <id> "1"^^<integer>',
        '<ada> <birthDate> "1815"^^<gYear>',
        "<ada> <P17> <Q29>",
        '<ada> <team_2> "red"',  # the store's team links resources, and these are words
        '<ada> <city> "Paris"',  # there are two
        "<people/2> a <Person>",
        '<people/2> <id> "2"^^<integer>',
        '<people/2> <http://xmlns.com/foaf/0.1/name> "Bo"',
        '<people/2> <birthDate> "1990"^^<gYear>',
        '<people/2> <P17> "Mu"',
        "<people/2> <city> <lyon>",
    }
    assert mapped(PEOPLE, into=knowledge) == set()


def test_an_ambiguous_date_names_its_column(mapped):
    table = {"t.csv": "id,born\n1,01/02/2024\n"}
    with pytest.raises(InputError, match=r"column 'born'.*ambiguous"):
        mapped(table)
    assert '<t/1> <born> "2024-02-01"^^<date>' in mapped(table, date_order="dmy")


@pytest.mark.parametrize("seed", range(10))
def test_no_cell_is_lost_whatever_the_names_and_values(seed):
    pick = random.Random(seed)

    def text():
        return "".join(pick.choices('aB {}"\\<>#%é.*$^[', k=pick.randint(1, 5))) + "z"

    frame = pl.DataFrame({text(): [text() for _ in range(6)] for _ in range(5)})
    for sources in ({"t": frame}, {"t.json": frame.write_json().encode()}):
        knowledge = KnowledgeGraph()
        knowledge.map(sources)
        values = knowledge.query("SELECT ?o { ?s ?p ?o FILTER isLiteral(?o) }")["o"]
        assert sorted(values) == sorted(cell for row in frame.rows() for cell in row)


def test_keys_that_a_data_frame_saved_as_floats_still_link(mapped):
    assert mapped(SHOP | {"orders.csv": SHOP["orders.csv"].replace("10,1,", "10.0,1.0,")}) == SHOP_FACTS
    assert "<t/1> a <T>" in mapped({"t.json": '[{"id": 1.0}]'})


def test_counts_and_tables_of_one_kind_are_not_links(mapped):
    found = mapped({"customers.csv": "id,orders,phone\n1,10,555 123 456\n", "orders.csv": "id\n10\n"})
    assert {'<customers/1> <orders> "10"^^<integer>', '<customers/1> <phone> "555 123 456"'} <= found
    found = mapped({"jan.csv": "town,n\nOslo,1\n", "feb.csv": "town,n\nOslo,2\n"})
    assert [line for line in found if "<jan/" in line and "<feb/" in line] == []


def test_a_cell_that_keeps_a_column_from_being_numbers_is_noted():
    table = {"t.csv": b"id,n\n1,5\n2,n/a\n3,7\n"}
    (note,) = KnowledgeGraph().map(table).notes
    assert note.startswith("t.csv, row 3, column 'n': 'n/a' keeps")
    assert "xsd:integer" in KnowledgeGraph().map(table, nulls=["n/a"]).draft.rpartition('"n"')[2]


@pytest.mark.parametrize("table", ["1,Ada\n2,Bo\n", "Ada,2025-01-31\nBo,2025-01-30\n", "http://a/1,x\nhttp://a/2,y\n"])
def test_a_sheet_without_a_header_is_refused(mapped, table):
    with pytest.raises(InputError, match="no header"):
        mapped({"t.csv": table})


def test_years_may_head_columns(mapped):
    assert '<t/Oslo> <2024> "7"^^<integer>' in mapped({"t.csv": "town,2024,2025\nOslo,7,8\n"})


def test_json_in_another_encoding(mapped):
    table = {"t.json": '[{"id": "Ñ"}]'.encode("cp1252")}
    with pytest.raises(InputError, match="give its encoding"):
        mapped(table)
    assert "<t/Ñ> a <T>" in mapped(table, encoding="cp1252")


LEDGER = "id,name,amount\n1,Ada,1209.50\n2,Bo,-7.25\n3,Cy,0.75\n"


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (LEDGER + "Total,,1203.00\n", "row 5: left out, as it holds the totals"),
        (LEDGER + "\n,Grand total:,1203\n\nSource: the books\nAudited in May\n", "row 9: left out"),
        (LEDGER + "\nExported by the accounts office\n", "a footnote"),
        (f"```csv\n{LEDGER}```\n", "a footnote"),
        (LEDGER.replace("amount\n", "amount\n,,EUR\n") + "Total,,1203\n", "row 2: left out, as it holds units"),
        ('id,name,amount\n1,Ada,"$1,209.50"\n2,Bo,($7.25)\n3,Cy,$0.75\n', "without its $"),
        ("id;name;amount\n1;Ada;1.209,50\xa0€\n2;Bo;-7,25 €\n3;Cy;0,75 €\nSumme;;1.203,00 €", "without its €"),
        (LEDGER.replace("-7.25", "7.25-"), ""),
        (LEDGER.replace("-7.25", "(7.25)").replace("0.75", "\uff10\uff0e\uff17\uff15"), ""),
    ],
)
def test_a_ledger_as_people_save_it(mapped, text, note):
    assert mapped({"ledger.csv": text}) == mapped({"ledger.csv": LEDGER})
    assert note in "\n".join(KnowledgeGraph().map({"ledger.csv": text.encode()}).notes)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("firm,sales\nShell,3\nBP,2\nTotal,4\n", '"Total"'),
        ("name,age\nAda,36\nBo,41\n\nCy van Dam,\n", '"Cy van Dam"'),
        ("code,size\nA,\n1,2\n2,3\n", '"A"'),
        ("name,score\nAda,absent\nBo,2\nCy,3\n", '"absent"'),
        ("text,likes\nNote: one,1\nTwo,2\nNote: three,\n", '"Note: three"'),
        ("name,lived\nAda,1815\nBo,1990-\n", '"1990-"'),
        ("name,price\nAda,$3\nBo,€4\n", '"$3"'),
    ],
)
def test_records_that_only_resemble_totals_units_or_notes_stay(mapped, text, kept):
    assert any(fact.endswith(kept) for fact in mapped({"t.csv": text}))


def test_a_cover_sheet_is_no_table(mapped):
    book = openpyxl.Workbook()
    book.active.title = "Read me"
    for line in ("The ledger", "Exported in May"):
        book.active.append([line])
    page = book.create_sheet("Sheet1")
    for line in LEDGER.splitlines():
        page.append(line.split(","))
    book.save(file := io.BytesIO())
    assert mapped({"ledger.xlsx": file.getvalue()}) == mapped({"ledger.csv": LEDGER})


def test_dates_in_json_may_be_spelled_as_in_sheets(mapped):
    assert '<t/1> <born> "1990-04-23"^^<date>' in mapped({"t.json": '[{"id": 1, "born": "23 Apr 1990"}]'})
    with pytest.raises(InputError, match=r"column 'born'.*ambiguous"):
        mapped({"t.json": '[{"id": 1, "born": "01/02/1990"}]'})


@pytest.mark.parametrize("day", ["45688", "20250131"])
def test_digits_are_a_date_where_the_heading_says_so(mapped, day):
    found = mapped({"t.csv": f"id,Due date,people\n1,{day},{day}\n"})
    assert {'<t/1> <due_date> "2025-01-31"^^<date>', f'<t/1> <people> "{day}"^^<integer>'} <= found
