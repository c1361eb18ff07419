"""Choosing a format from an Accept header, and entity tags."""

from collections.abc import Mapping
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from starlette.exceptions import HTTPException

from kg import InputError, KnowledgeGraph

# Media types and their formats, in the order that we prefer.
TABLE_TYPES = {
    "application/sparql-results+json": "json",
    "application/sparql-results+xml": "xml",
    "text/csv": "text/csv",
    "text/tab-separated-values": "tsv",
    "application/json": "json",
    "application/xml": "xml",
    "text/xml": "xml",
}
DATASET_TYPES = {
    "application/trig": "trig",
    "application/n-quads": "nq",
    "application/ld+json": "jsonld",
    "application/json": "jsonld",
}
GRAPH_TYPES = {
    "text/turtle": "ttl",
    "application/n-triples": "nt",
    "application/rdf+xml": "rdf",
    **DATASET_TYPES,
    "application/x-turtle": "ttl",
    "text/n3": "ttl",
    "application/xml": "rdf",
    "text/plain": "nt",
}
_OTHER_NAMES = {"turtle": "ttl", "n3": "ttl", "json-ld": "jsonld", "rdf+xml": "rdf", "rdfxml": "rdf"}
_OTHER_NAMES |= {"ntriples": "nt", "n-triples": "nt", "nquads": "nq", "n-quads": "nq", "srj": "json", "srx": "xml"}


def documents(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that answers with a document in one of these media types."""
    kinds = {one: ["object", "array"] if one.endswith("json") else "string" for one in media_types}
    return {200: {"content": {one: {"schema": {"type": kind}} for one, kind in kinds.items()}}}


@lru_cache(maxsize=256)
def _weights(accept: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    for item in accept.lower().split(","):
        media_range, *parameters = (part.strip() for part in item.split(";"))
        try:
            weight = next((float(part[2:]) for part in parameters if part.startswith("q=")), 1.0)
        except ValueError:
            weight = 1.0
        weights.setdefault(media_range, weight)
    return weights


def choose(offers: Mapping[str, str], accept: str, asked: str | None = None) -> tuple[str, str] | None:
    """The media type and format that a client likes best, or None. `asked` is a format that it named outright."""
    if named := next((offer for offer in offers.items() if asked in offer), None):
        return named
    weights = _weights(accept or "*/*")

    def liking(media_type: str) -> tuple[float, bool]:
        ranges = media_type, media_type.partition("/")[0] + "/*", "*/*"
        return next((weights[one] for one in ranges if one in weights), 0), media_type in weights

    best = max(offers, key=liking)
    return (best, offers[best]) if liking(best)[0] > 0 else None


def named_formats(name: str) -> tuple[tuple[str, str] | None, tuple[str, str] | None]:
    """The media type and format that a name or media type stands for, for a table and for a graph."""
    key = name.partition(";")[0].strip().lower().replace(" ", "+")  # a plus that the address did not escape
    key = _OTHER_NAMES.get(key, key)
    table = ("text/csv", key) if key == "csv" else next((one for one in TABLE_TYPES.items() if key in one), None)
    key = {"json": "jsonld", "xml": "rdf", "text/xml": "rdf"}.get(key, key)
    graph = next((one for one in GRAPH_TYPES.items() if key in one), None)
    if not (table or graph):
        raise InputError(f"there is no format {name!r}; choose json, xml, csv, tsv, ttl, nt, nq, trig, rdf or jsonld")
    return table, graph or (table if table and table[1].endswith(("csv", "tsv")) else None)


def negotiate(offers: Mapping[str, str], accept: str, asked: str | None = None) -> tuple[str, str]:
    """`choose`, where no choice is an error."""
    if chosen := choose(offers, accept, asked):
        return chosen
    raise not_acceptable(offers)


def not_acceptable(offers: Mapping[str, str]) -> HTTPException:
    return HTTPException(406, f"this answer can be given as {', '.join(offers)}")


def entity_tag(graph: KnowledgeGraph, *variant: object) -> str:
    """A tag that changes whenever the store, its prefixes, its state or the server's settings do."""
    described = repr((graph.store.journal.header().digest, graph.settings.union_default_graph, variant))
    return f'"{blake2b(described.encode(errors="replace"), digest_size=12).hexdigest()}"'


def tag_matches(header: str | None, tag: str) -> bool:
    return header is not None and any(one.strip().removeprefix("W/") in (tag, "*") for one in header.split(","))
