"""The same triples as Morph-KGC, which runs in an environment of its own because it pins an older pyoxigraph."""

import json
import os
import random
import sqlite3
import subprocess
from pathlib import Path

import polars as pl
import pytest

from benchmarks.data import CACHE
from kg import KnowledgeGraph

PYTHON = Path(os.environ.get("MORPH_KGC_PYTHON", CACHE / "peers" / "morph-kgc" / "bin" / "python")).absolute()
PROGRAM = """
import sys, morph_kgc
for name in sys.argv[1:]:
    database = "db_url=sqlite:///shop.db" if name.startswith("sql") else ""
    settings = "[CONFIGURATION]\\noutput_format=N-QUADS\\nnumber_of_processes=1\\nlogging_level=ERROR\\n"
    settings += f"[S]\\nmappings={name}.ttl\\n{database}"
    open(f"{name}.nq", "w").write("".join(f"{quad} .\\n" for quad in morph_kgc.materialize_set(settings)))
"""
BODY = """
:Orders a rr:TriplesMap ; ORDERS ;
    rr:subjectMap [ rr:template "http://example.org/order/{id}" ; rr:class :Order, :Thing GRAPH ] ;
    rr:predicateObjectMap
        [ rr:predicate :total, :sum ; rr:objectMap [ COLUMN "total" ; rr:datatype xsd:decimal ] ] ,
        [ rr:predicate :note ; rr:objectMap [ COLUMN "note" ; rr:language "en" ] , [ rr:constant "sold" ] ] ,
        [ rr:predicateMap [ rr:template "http://example.org/in/{region}" ] ;
          rr:objectMap [ rr:template "{region}: {note}" ; rr:termType rr:Literal ] ] ,
        [ rr:predicate :buyer ; rr:objectMap [ rr:parentTriplesMap :People ;
            rr:joinCondition [ rr:child "buyer" ; rr:parent "code" ] ] ] ,
        [ rr:predicate :localBuyer ; rr:objectMap [ rr:parentTriplesMap :People ;
            rr:joinCondition [ rr:child "buyer" ; rr:parent "code" ], [ rr:child "region" ; rr:parent "region" ] ] ] .
:People a rr:TriplesMap ; PEOPLE ;
    rr:subjectMap [ rr:template "http://example.org/person/{name}/{code}" ] ;
    rr:predicateObjectMap
        [ rr:predicate :page ; rr:objectMap [ COLUMN "page" ; rr:termType rr:IRI ] ] ,
        [ rr:predicate :boss ; rr:objectMap [ rr:parentTriplesMap :People ;
            rr:joinCondition [ rr:child "boss" ; rr:parent "code" ] ] ] ,
        [ rr:predicate :neighbour ; rr:objectMap [ rr:parentTriplesMap :People ;
            rr:joinCondition [ rr:child "region" ; rr:parent "area" ] ] ] .
"""
CSV = 'old:logicalSource [ old:source "%s.csv" ; old:referenceFormulation ql:CSV ]'
JSON = 'old:logicalSource [ old:source "shop.json" ; old:referenceFormulation ql:JSONPath ; old:iterator "$.%s[*]" ]'
TABLE = 'rr:logicalTable [ rr:tableName "%s" ]'
# Morph-KGC writes a query's NULL as the text "None", so the query gives none.
VIEW = """rr:logicalTable [ rr:sqlQuery '''select id, region, buyer, coalesce(total, 0) || '' as total,
    coalesce(note, 'none') as note from %s where region <> 'north' ''' ]"""
MAPPINGS = {
    "csv": (CSV, CSV, ""),
    "graphs": (CSV, CSV, '; rr:graphMap [ rr:template "http://example.org/graph/{region}" ]'),
    "json": (JSON, JSON, ""),
    "mixed": (CSV, JSON, "; rr:graph :orders"),
    "sql-tables": (TABLE, TABLE, ""),
    "sql-view": (VIEW, TABLE, ""),
}


def write_sources():
    pick = random.Random(3).choice
    regions, codes = ["north", "far south", "a/b"], [f"0{number}" for number in range(14)]
    people = [
        {"code": code, "name": pick(["Ada", "O'Neil, Jo", "50% #1"]), "boss": pick([*codes, None])}
        | {"region": pick(regions), "area": pick(regions), "page": f"https://example.org/~{code}?a=1"}
        for code in codes[:12]
    ]
    orders = [
        {"id": f"{number}", "buyer": pick([*codes, None]), "total": pick(["1.50", "20", None])}
        | {"region": pick(regions), "note": pick(["año", 'say "hi"', "a\\b", "two\nlines", None])}
        for number in range(60)
    ]
    Path("shop.json").write_text(json.dumps({"people": people, "orders": orders}))
    with sqlite3.connect("shop.db") as database:
        for name, rows in (("people", people), ("orders", orders)):
            pl.DataFrame(rows).write_csv(f"{name}.csv")
            database.execute(f"create table {name} ({', '.join(f'{column} text' for column in rows[0])})")
            database.executemany(f"insert into {name} values ({', '.join(f':{column}' for column in rows[0])})", rows)


def test_the_same_quads_as_morph_kgc(tmp_path, monkeypatch, prefixes, facts):
    if not PYTHON.exists():
        pytest.skip(f"Morph-KGC is not at {PYTHON}; set MORPH_KGC_PYTHON")
    monkeypatch.chdir(tmp_path)
    write_sources()
    header = prefixes.replace("@prefix rml: <http://w3id.org/rml/> .", "")
    for name, (orders, people, graph) in MAPPINGS.items():
        text = BODY.replace("ORDERS", orders % "orders").replace("PEOPLE", people % "people").replace("GRAPH", graph)
        Path(f"{name}.ttl").write_text(
            header + text.replace("COLUMN", "rr:column" if "sql" in name else "old:reference")
        )
    subprocess.run([PYTHON, "-c", PROGRAM, *MAPPINGS], check=True)
    for name in MAPPINGS:
        ours, theirs = KnowledgeGraph(), KnowledgeGraph()
        ours.map(*["shop.db"] * ("sql" in name), mapping=f"{name}.ttl")
        theirs.load(f"{name}.nq")
        assert len(ours) > 250
        assert facts(ours) == facts(theirs), name
