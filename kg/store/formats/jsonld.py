"""JSON-LD, with contexts from local files and allowed hosts, and a report of what the context drops."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, repeat
from typing import Any

import polars as pl
import pyoxigraph as ox

from kg.store.formats.contexts import Contexts
from kg.store.formats.document import Document
from kg.store.formats.lines import valid_frame
from kg.store.formats.oxigraph import cause_of, frame_of
from kg.store.formats.sidecar import Parsed, Piece, is_large, parse_aside

MAX_DEPTH = 128

_BATCH_NODES = 5000
_LISTED = 20


def read_jsonld(document: Document) -> Iterator[pl.DataFrame]:
    """The quads of a JSON-LD document."""
    text = document.text()
    contexts = Contexts(document, text, MAX_DEPTH)
    keys: dict[str, None] = {}
    count, is_empty = 0, True
    pieces = (Piece(contexts.whole(batch), None) for batch in _batches(contexts.parse(text, document.source.name)))
    for piece, frame in _faultless(pieces, document) if is_large(document) else zip(pieces, repeat(None)):
        is_empty = False
        if frame is None:
            frame = _strict_frame(piece.data, document)
            for quad in _with_losses(piece.data, document.base, frame.height):
                if ":" not in quad.predicate.value or " " in quad.predicate.value:
                    keys[quad.predicate.value] = None
                elif fault := next(_ill_formed(quad), None):
                    document.bad(contexts.line_of(fault), f"{fault!r} is not a valid IRI or language tag")
        count += frame.height
        yield frame
    dropped = ", ".join(islice(keys, _LISTED)) + (f" and {len(keys) - _LISTED} more" if len(keys) > _LISTED else "")
    if not count and not is_empty:
        reason = f"no @context gives a meaning to its keys ({dropped})" if keys else "it states nothing about any node"
        document.bad(None, f"this JSON yields no triples: {reason}")
    elif keys:
        line = contexts.line_of(next(iter(keys)))
        document.note(line, f"keys that the @context does not define were dropped: {dropped}")


def _faultless(pieces: Iterator[Piece[None]], document: Document) -> Iterator[tuple[Piece[None], pl.DataFrame | None]]:
    """Each piece with its quads, if a lenient reading gives only valid ones: then one reading is enough."""
    for piece, result in parse_aside(pieces, ox.RdfFormat.JSON_LD, document, lenient=True):
        frame = None
        if isinstance(result, Parsed) and (frame := valid_frame(result.lines)) is not None:
            document.prefixes.update(result.prefixes)
        yield piece, frame


def _strict_frame(data: bytes, document: Document) -> pl.DataFrame:
    parser = ox.parse(data, ox.RdfFormat.JSON_LD, base_iri=document.base)
    try:
        frame = frame_of(parser, graphs=True)
    except SyntaxError as error:
        raise document.error(None, cause_of(error)) from None
    document.prefixes.update(parser.prefixes)
    return frame


def _batches(tree: Any) -> Iterator[Any]:
    """A plain list of nodes as several documents, since the parser holds many times its input in memory."""
    is_graph = isinstance(tree, dict) and tree.keys() <= {"@context", "@graph"}
    nodes = tree.get("@graph") if is_graph else tree
    if not isinstance(nodes, list):
        yield tree
        return
    for start in range(0, len(nodes), _BATCH_NODES):
        batch = nodes[start : start + _BATCH_NODES]
        yield tree | {"@graph": batch} if is_graph else batch


def _with_losses(expanded: bytes, base: str, count: int) -> list[ox.Quad]:
    """Nothing if the strict reading's `count` quads are all there is, and otherwise the quads of a lenient reading.

    JSON-LD processing drops undefined keys and ill-formed values without a word; a lenient reading keeps both.
    """
    quads: list[ox.Quad] = []
    with suppress(SyntaxError):  # in a part that the strict reading dropped
        quads.extend(ox.parse(expanded, ox.RdfFormat.JSON_LD, base_iri=base, lenient=True))
    return [] if len(quads) == count else quads


def _ill_formed(quad: ox.Quad) -> Iterator[str]:
    for term in (quad.subject, quad.predicate, quad.object, quad.graph_name):
        try:
            if isinstance(term, ox.NamedNode):
                ox.NamedNode(value := term.value)
            elif isinstance(term, ox.Literal) and term.language:
                ox.Literal("", language=(value := term.language))
        except ValueError:
            yield value
