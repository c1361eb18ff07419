"""JSON-LD, with contexts from local files and allowed hosts, and a report of what the context drops."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl
import pyoxigraph as ox

from kg.store.formats.contexts import Contexts
from kg.store.formats.document import Document
from kg.store.formats.oxigraph import cause_of, frames_of

MAX_DEPTH = 128

_LISTED = 20


def read_jsonld(document: Document) -> Iterator[pl.DataFrame]:
    """The quads of a JSON-LD document."""
    text = document.text()
    contexts = Contexts(document, text, MAX_DEPTH)
    tree = contexts.inline(contexts.parse(text, document.source.name))
    expanded = json.dumps(tree)
    parser = ox.parse(expanded, ox.RdfFormat.JSON_LD, base_iri=document.base)
    try:
        frames = list(frames_of(parser, graphs=True))  # an error has no line, so nothing is kept of such a file
    except SyntaxError as error:
        raise document.error(None, cause_of(error)) from None
    count = sum(frame.height for frame in frames)
    document.prefixes.update(parser.prefixes)
    keys, faults = _losses(expanded, document.base, count)
    for fault in faults:
        document.bad(contexts.line_of(fault), f"{fault!r} is not a valid IRI or language tag")
    dropped = ", ".join(keys[:_LISTED]) + (f" and {len(keys) - _LISTED} more" if len(keys) > _LISTED else "")
    if not count and not _is_empty(tree):
        reason = f"no @context gives a meaning to its keys ({dropped})" if keys else "it states nothing about any node"
        document.bad(None, f"this JSON yields no triples: {reason}")
    elif keys:
        document.note(contexts.line_of(keys[0]), f"keys that the @context does not define were dropped: {dropped}")
    return iter(frames)


def _is_empty(tree: Any) -> bool:
    """Whether this is how an empty graph is written."""
    return bool(tree == [] or (isinstance(tree, dict) and tree.get("@graph") == [] and len(tree) <= 2))


def _losses(expanded: str, base: str, count: int) -> tuple[list[str], list[str]]:
    """The keys and the ill-formed values that JSON-LD processing drops without a word.

    A lenient reading keeps both, so they are what it gives beyond the `count` quads of the strict one.
    """
    quads: list[ox.Quad] = []
    with suppress(SyntaxError):  # in a part that the strict reading dropped
        quads.extend(ox.parse(expanded, ox.RdfFormat.JSON_LD, base_iri=base, lenient=True))
    if len(quads) == count:
        return [], []
    keys = dict.fromkeys(key for quad in quads if ":" not in (key := quad.predicate.value))
    faults = dict.fromkeys(value for quad in quads if quad.predicate.value not in keys for value in _ill_formed(quad))
    return list(keys), list(faults)


def _ill_formed(quad: ox.Quad) -> Iterator[str]:
    for term in (quad.subject, quad.predicate, quad.object, quad.graph_name):
        try:
            if isinstance(term, ox.NamedNode):
                ox.NamedNode(value := term.value)
            elif isinstance(term, ox.Literal) and term.language:
                ox.Literal("", language=(value := term.language))
        except ValueError:
            yield value
