"""Quad frames to and from the graphs of rdflib and NetworkX."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any

import polars as pl

from kg.errors import InputError
from kg.store import terms
from kg.store.columns import is_literal, is_triple, quad_frame
from kg.store.formats.oxigraph import FRAME_ROWS
from kg.store.formats.writers.text import refuse
from kg.store.terms import RDF, UNNAMED, Term

if TYPE_CHECKING:
    import networkx
    import rdflib


def frames_of_rdflib(graph: rdflib.Graph, target: Term = UNNAMED) -> Iterator[pl.DataFrame]:
    """The quads of a graph or dataset. Triples that name no graph go to `target`."""
    import rdflib
    from rdflib.graph import DATASET_DEFAULT_GRAPH_ID

    def term(node: Any) -> Term:
        if isinstance(node, rdflib.BNode):
            return f"_:{node}" if node.isascii() and node.isalnum() else f"_:x{node.encode().hex()}"
        return terms.from_python(node)

    quads: Iterator[tuple[Term, ...]]
    if isinstance(graph, rdflib.ConjunctiveGraph):
        default = graph.default_graph if isinstance(graph, rdflib.Dataset) else graph.default_context
        unnamed = (default.identifier, DATASET_DEFAULT_GRAPH_ID)
        parts = [
            (part, target if part.identifier in unnamed else term(part.identifier)) for part in graph.store.contexts()
        ]
        quads = ((*map(term, triple), name) for part, name in parts for triple in part)
    else:
        quads = ((*map(term, triple), target) for triple in graph)
    while (frame := quad_frame(islice(quads, FRAME_ROWS))).height:
        if (wrong := frame.filter(is_literal(pl.col("s")) | ~pl.col("p").str.starts_with("<"))).height:
            raise InputError(f"{' '.join(wrong.row(0)[:3])} is not an RDF triple")
        yield frame


def declared_prefixes(graph: rdflib.Graph) -> dict[str, str]:
    """The prefixes of a graph, without those that rdflib binds by itself."""
    import rdflib

    standard = set(rdflib.Graph().namespaces())
    return {name: str(space) for name, space in graph.namespaces() if (name, space) not in standard}


def to_rdflib(quads: pl.DataFrame, prefixes: Mapping[str, str], graph: rdflib.Graph) -> None:
    """Add quads to a graph or dataset, with each literal's text as it is."""
    import rdflib

    o = pl.col("o")
    refuse(quads, is_triple(o) | o.str.contains('^".*--(?:ltr|rtl)$'), "rdflib cannot hold triple terms or directions")

    @cache
    def node(term: Term) -> Any:
        if not terms.is_literal(term):
            return rdflib.BNode(term[2:]) if terms.is_blank(term) else rdflib.URIRef(term[1:-1])
        datatype = term[term.rindex("<") + 1 : -1] if term.endswith(">") else None
        return rdflib.Literal(terms.lexical(term), terms.language(term), datatype, normalize=False)

    for name, namespace in prefixes.items():
        graph.bind(name, namespace, replace=True)
    for (name,), part in (quads if "g" in quads.columns else quads.with_columns(g=pl.lit(UNNAMED))).group_by("g"):
        target = graph
        if isinstance(graph, rdflib.Dataset):
            target = graph.graph(node(name)) if name else graph.default_graph
        target.addN((node(s), node(p), node(o), target) for s, p, o, _ in part.iter_rows())


def to_networkx(triples: pl.DataFrame) -> networkx.MultiDiGraph:
    """Resources as nodes and the triples between them as edges, keyed by predicate.

    A node's types and literals are its attributes: lists of Python values under the predicate's IRI.
    """
    import networkx

    network = networkx.MultiDiGraph()
    is_attribute = is_literal(pl.col("o")) | (pl.col("p") == RDF.type)
    name = cache(terms.lexical)
    network.add_edges_from(
        (name(s), name(o), name(p), {"predicate": name(p)})
        for s, p, o in triples.filter(~is_attribute).select("s", "p", "o").iter_rows()
    )
    attributes = triples.filter(is_attribute).group_by("s", "p", maintain_order=True).agg(pl.col("o").sort())
    network.add_nodes_from(
        (name(s), {name(p): [terms.to_python(value) for value in values]}) for s, p, values in attributes.iter_rows()
    )
    return network
