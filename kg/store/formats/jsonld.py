"""JSON-LD, with contexts from local files and allowed hosts, and a report of what the context drops."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl
import pyoxigraph as ox

from kg.store.formats.contexts import Contexts
from kg.store.formats.document import Document
from kg.store.formats.oxigraph import cause_of, frames_of

MAX_DEPTH = 128

_DROPPED = "urn:ontoloom:dropped:"
_LISTED = 20


def read_jsonld(document: Document) -> Iterator[pl.DataFrame]:
    """The quads of a JSON-LD document."""
    text = document.text()
    contexts = Contexts(document, text, MAX_DEPTH)
    tree = contexts.inline(contexts.parse(text, document.source.name))
    parser = ox.parse(json.dumps(tree), ox.RdfFormat.JSON_LD, base_iri=document.base)
    count = 0
    try:
        for frame in frames_of(parser, graphs=True):
            count += frame.height
            yield frame
    except SyntaxError as error:
        raise document.error(None, cause_of(error)) from None
    document.prefixes.update(parser.prefixes)
    keys, faults = _losses(tree, document.base)
    for fault in faults:
        document.bad(contexts.line_of(fault), f"{fault!r} is not a valid IRI or language tag")
    dropped = ", ".join(keys[:_LISTED]) + (f" and {len(keys) - _LISTED} more" if len(keys) > _LISTED else "")
    if not count and not _is_empty(tree):
        reason = f"no @context gives a meaning to its keys ({dropped})" if keys else "it states nothing about any node"
        document.bad(None, f"this JSON yields no triples: {reason}")
    elif keys:
        document.note(contexts.line_of(keys[0]), f"keys that the @context does not define were dropped: {dropped}")


def _is_empty(tree: Any) -> bool:
    """Whether this is how an empty graph is written."""
    return bool(tree == [] or (isinstance(tree, dict) and tree.get("@graph") == [] and len(tree) <= 2))


def _losses(tree: Any, base: str) -> tuple[list[str], list[str]]:
    """The keys and the ill-formed values that JSON-LD processing drops without a word.

    They are found by reading the document again, leniently and with a vocabulary that catches undefined keys.
    """
    probe = {"@context": {"@vocab": _DROPPED}, "@graph": _keeping_vocabulary(tree)}
    keys: dict[str, None] = {}
    faults: dict[str, None] = {}
    parser = ox.parse(json.dumps(probe), ox.RdfFormat.JSON_LD, base_iri=base, lenient=True)
    while True:
        try:
            for quad in parser:
                if quad.predicate.value.startswith(_DROPPED):
                    keys[quad.predicate.value.removeprefix(_DROPPED)] = None
                elif not keys:
                    faults.update(dict.fromkeys(_ill_formed(quad)))
        except SyntaxError:
            continue  # in a part that the real reading dropped
        return list(keys), list(faults)


def _ill_formed(quad: ox.Quad) -> Iterator[str]:
    for term in (quad.subject, quad.predicate, quad.object, quad.graph_name):
        try:
            if isinstance(term, ox.NamedNode) and not term.value.startswith(_DROPPED):
                ox.NamedNode(value := term.value)
            elif isinstance(term, ox.Literal) and term.language:
                ox.Literal("", language=(value := term.language))
        except ValueError:
            yield value


def _keeping_vocabulary(tree: Any) -> Any:
    """The tree, with the catching vocabulary put back wherever a context resets it."""
    if isinstance(tree, list):
        return [_keeping_vocabulary(item) for item in tree]
    if not isinstance(tree, dict):
        return tree
    result = {key: _keeping_vocabulary(value) for key, value in tree.items()}
    if result.get("@vocab", "") is None:
        result["@vocab"] = _DROPPED
    if "@context" in result:
        given = result["@context"] if isinstance(result["@context"], list) else [result["@context"]]
        result["@context"] = [
            part for item in given for part in ([None, {"@vocab": _DROPPED}] if item is None else [item])
        ]
    return result
