"""A million orders joined to their customers, beside Morph-KGC and maplib."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import KG, Bench
from kg import KnowledgeGraph

MAPPING = """
@prefix rml: <http://w3id.org/rml/> . @prefix ex: <http://example.org/> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
ex:Orders a rml:TriplesMap ;
    rml:logicalSource [ rml:source "orders.csv" ; rml:referenceFormulation rml:CSV ] ;
    rml:subjectMap [ rml:template "http://example.org/order/{id}" ; rml:class ex:Order ] ;
    rml:predicateObjectMap
        [ rml:predicate ex:day ; rml:objectMap [ rml:reference "day" ; rml:datatype xsd:date ] ] ,
        [ rml:predicate ex:total ; rml:objectMap [ rml:reference "total" ; rml:datatype xsd:decimal ] ] ,
        [ rml:predicate ex:status ; rml:objectMap [ rml:reference "status" ; rml:language "en" ] ] ,
        [ rml:predicate ex:customer ; rml:objectMap [ rml:parentTriplesMap ex:Customers ;
            rml:joinCondition [ rml:child "customer" ; rml:parent "code" ] ] ] .
ex:Customers a rml:TriplesMap ;
    rml:logicalSource [ rml:source "customers.csv" ; rml:referenceFormulation rml:CSV ] ;
    rml:subjectMap [ rml:template "http://example.org/customer/{id}" ; rml:class ex:Customer ] ;
    rml:predicateObjectMap [ rml:predicate ex:name ; rml:objectMap [ rml:reference "name" ] ] .
"""
MORPH = "[CONFIGURATION]\noutput_file=morph.nt\nlogging_level=ERROR\n[Orders]\nmappings=mapping.ttl\n"
# maplib does not read RML: the join is written by hand in Polars, and the triples as OTTR templates.
MAPLIB = '''
import polars as pl
from maplib import Model
orders, customers = (pl.read_csv(name, infer_schema=False) for name in ("orders.csv", "customers.csv"))
customers = customers.with_columns(person="http://example.org/customer/" + pl.col("id"))
orders = orders.join(customers.select("code", "person"), left_on="customer", right_on="code").select(
    "status", "person", order="http://example.org/order/" + pl.col("id"), day=pl.col("day").str.to_date(),
    total=pl.col("total").cast(pl.Float64))
model = Model()
model.add_template("""@prefix ex: <http://example.org/> . @prefix ottr: <http://ns.ottr.xyz/0.4/> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
ex:Orders [ottr:IRI ?order, ?day, ?total, ?status, ottr:IRI ?person] :: { ottr:Triple(?order, rdf:type, ex:Order),
  ottr:Triple(?order, ex:day, ?day), ottr:Triple(?order, ex:total, ?total), ottr:Triple(?order, ex:status, ?status),
  ottr:Triple(?order, ex:customer, ?person) } .
ex:Customers [ottr:IRI ?person, ?name] :: { ottr:Triple(?person, rdf:type, ex:Customer),
  ottr:Triple(?person, ex:name, ?name) } .""")
model.map("http://example.org/Orders", orders)
model.map("http://example.org/Customers", customers.select("person", "name"))
model.write("maplib.nt", format="ntriples")
'''


def write_tables(folder: Path, rows: int) -> None:
    """Seeded orders, and a tenth as many customers, whose IRIs come from a column that orders lack."""
    random, people = np.random.default_rng(0), rows // 10
    number = pl.col("id").cast(pl.String)
    customers = pl.DataFrame({"id": range(people)})
    customers.with_columns(code="C" + number, name="Customer " + number).write_csv(folder / "customers.csv")
    drawn = {"id": rows, "customer": people, "day": 3000, "total": 100_000, "status": 4}
    pl.DataFrame({name: random.integers(most, size=rows) for name, most in drawn.items()}).with_columns(
        id=pl.int_range(rows),
        customer="C" + pl.col("customer").cast(pl.String),
        day=(pl.col("day") + 17_000).cast(pl.Date),
        total=pl.col("total") / 100,
        status=pl.col("status").replace_strict(dict(enumerate(("new", "paid", "on its way", "returned")))),
    ).write_csv(folder / "orders.csv", float_precision=2)
    (folder / "mapping.ttl").write_text(MAPPING)
    (folder / "morph.ini").write_text(MORPH)


def run(bench: Bench, rows: int = 1_000_000) -> None:
    write_tables(bench.scratch, rows)
    store, job = bench.scratch / "store", f"Map {rows:,} rows with a join"
    command = (*KG, "map", "--mapping", "mapping.ttl", "--graph", "urn:orders", "--store", store)
    ours = bench.process(*command, repeat=3, before=lambda: shutil.rmtree(store, ignore_errors=True))
    morph = bench.process(bench.peer("morph-kgc", "morph-kgc[sqlite]"), "-m", "morph_kgc", "morph.ini")
    maplib = bench.process(bench.peer("maplib"), "-c", MAPLIB)
    with KnowledgeGraph(store) as graph:
        counts = {len(graph), *(_lines(bench.scratch / name) for name in ("morph.nt", "maplib.nt"))}
    assert len(counts) == 1, f"the three give different numbers of triples: {counts}"
    bench.row(f"{job} into a store ({counts.pop():,} triples)", ours, "Morph-KGC, to a file", morph, target=2)
    bench.row(f"{job}: memory", ours, target="under 2 GB", met=(ours.megabytes or 0) < 2000)
    bench.row(job, ours, "maplib, joined by hand, to a file", maplib)
    with (bench.scratch / "orders.csv").open("a") as orders:
        orders.write(f"{rows},C1,2025-01-01,1.00,new\n")
    bench.row("The same with one more row, and --replace", bench.process(*command, "--replace"))
    bench.row(
        "The same tables with a drafted mapping", bench.kg("map", "orders.csv", "customers.csv", "--store", "new")
    )


def _lines(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)
