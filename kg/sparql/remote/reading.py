"""Parts of an engine's data as frames of terms.

Whatever may hold blank nodes comes from one query, since an engine need not keep their labels from one to the next.
"""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import blake2b

import polars as pl

from kg.errors import InputError
from kg.sparql import parse_query, tree
from kg.sparql.remote.endpoint import Endpoint
from kg.store import columns
from kg.store.columns import quad_frame
from kg.store.terms import INFERRED, RDF, UNNAMED, Term

TRIPLE = ["s", "p", "o"]
NO_TRIPLES = quad_frame().select(TRIPLE)
_DEEPEST = 24


def with_predicates(endpoint: Endpoint, predicates: Iterable[Term]) -> pl.DataFrame:
    """The triples of the default graph that have one of some predicates."""
    listed = " ".join(sorted(predicates))
    return (
        endpoint.select(f"SELECT ?s ?p ?o {{ VALUES ?p {{ {listed} }} ?s ?p ?o }}").unique() if listed else NO_TRIPLES
    )


def quads(endpoint: Endpoint, *graphs: Term) -> pl.DataFrame:
    """The quads of some named graphs, by default of every graph."""
    if graphs:
        found = (f"{{ GRAPH {graph} {{ ?s ?p ?o }} BIND({graph} AS ?g) }}" for graph in graphs)
        return endpoint.select(f"SELECT ?s ?p ?o ?g {{ {' UNION '.join(found)} }}")
    dialect = endpoint.dialect
    default = "" if dialect.unnamed else "UNION { ?s ?p ?o }"
    every = endpoint.select(f"SELECT ?s ?p ?o ?g {{ {{ GRAPH ?g {{ ?s ?p ?o }} }} {default} }}", union=False)
    named, shown = every.drop_nulls("g"), every.filter(pl.col("g").is_null())
    if named.height and shown.height and _shows_named_graphs(endpoint, named, shown):
        copies = shown.group_by(TRIPLE).len().join(named.group_by(TRIPLE).len("named"), on=TRIPLE, how="left")
        shown = copies.filter(pl.col("len") > pl.col("named").fill_null(0))
    named = named.with_columns(pl.col("g").replace([dialect.unnamed, INFERRED], UNNAMED))
    return pl.concat([shown.select(*TRIPLE, g=pl.lit(UNNAMED)), named]).unique()


def _shows_named_graphs(endpoint: Endpoint, named: pl.DataFrame, shown: pl.DataFrame) -> bool:
    """Whether the engine's own default graph is a union."""
    if endpoint.dialect.parameters(update=False) and endpoint.settings.union_default_graph:
        return bool(endpoint.counts("SELECT (COUNT(*) AS ?n) { ?s ?p ?o }").item() == shown.height)
    return named.join(shown, on=TRIPLE, how="anti").is_empty()


def described(endpoint: Endpoint, resources: Iterable[Term], dataset: tree.Dataset | None = None) -> pl.DataFrame:
    """The triples of some resources, and those of the blank nodes that they lead to."""
    parts, seen = [NO_TRIPLES], set(resources)
    frontier = seen.copy()
    while frontier:
        found = pl.concat([NO_TRIPLES, *(_hanging_on(endpoint, names, dataset) for names in endpoint.listed(frontier))])
        parts.append(found)
        seen.update(found["s"])
        frontier = set(found.filter(columns.is_blank(pl.col("o")))["o"]) - seen
        seen |= frontier
    return pl.concat(parts).unique()


def _hanging_on(endpoint: Endpoint, names: str, dataset: tree.Dataset | None) -> pl.DataFrame:
    """The triples of the named resources, and of those blank nodes under them that only a longer pattern reaches."""
    dialect, branches, steps = endpoint.dialect, [f"{{ VALUES ?s {{ {names} }} ?s ?p ?o }}"], ""
    known = -1
    for depth in range(_DEEPEST):
        query = parse_query(f"SELECT DISTINCT ?s ?p ?o {{ {' UNION '.join(branches)} }}")
        found = endpoint.solve(replace(query, dataset=dataset))
        open = set(found["o"].filter(found["o"].str.starts_with(dialect.stem))) - set(found["s"])
        if dialect.names_blank_nodes or not open or found.height == known:
            return lasting(endpoint, found)
        known = found.height
        step = f"{steps} ?c{depth} ?p{depth} ?b{depth} FILTER(isBlank(?b{depth})) ?b{depth} {RDF.rest}*"
        branches.append(f"{{ VALUES ?c0 {{ {names} }} {step} ?s . ?s ?p ?o FILTER(isBlank(?s)) }}")
        steps = f"{step} ?c{depth + 1} ."
    raise InputError(f"{endpoint.name} has blank nodes nested more than {_DEEPEST} deep here; use a CONSTRUCT query")


def neighbourhood(endpoint: Endpoint, resources: Iterable[Term], depth: int, *, incoming: bool) -> pl.DataFrame:
    """The descriptions of some resources and of those up to `depth` links away, without following `rdf:type`.

    With `incoming`, links from named resources count too.
    """
    seen, links = set(resources), [NO_TRIPLES]
    frontier = seen.copy()
    for _ in range(depth):
        onward = described(endpoint, frontier).filter(pl.col("p") != RDF.type, columns.is_iri(pl.col("o")))
        for names in endpoint.listed(frontier if incoming else ()):
            links.append(endpoint.select(f"SELECT ?s ?p ?o {{ VALUES ?o {{ {names} }} ?s ?p ?o FILTER(isIRI(?s)) }}"))
        frontier = {*onward["o"], *pl.concat(links)["s"]} - seen
        seen |= frontier
    return described(endpoint, seen)


def lasting(endpoint: Endpoint, triples: pl.DataFrame) -> pl.DataFrame:
    """Triples from one answer, with blank nodes that cannot be mistaken for those of another."""
    stem = endpoint.dialect.stem
    if endpoint.dialect.keeps_labels:
        return triples
    digest = blake2b(triples.sort(TRIPLE).write_csv().encode(), digest_size=8).hexdigest()
    return triples.with_columns(pl.col("s", "o").str.replace_all(stem, f"{stem}{digest}x", literal=True))
