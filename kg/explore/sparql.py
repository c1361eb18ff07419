"""The label index in SPARQL: `?s ol:matches "words"`, with `?s ol:score ?score` and `?s ol:matchedText ?text`."""

from typing import Any

import polars as pl

from kg.errors import InputError
from kg.explore.atlas import Atlas
from kg.sparql import tree
from kg.store import columns, terms
from kg.store.terms import OL, XSD

_DETAILS = {OL.score: "score", OL.matchedText: "text"}


def with_matches(query: tree.Query, atlas: Atlas) -> tree.Query:
    """The query with each search replaced by the resources that it finds."""

    def replaced(node: Any) -> Any:
        if isinstance(node, tree.Service):
            return node
        node = tree.map_children(node, replaced)
        if not isinstance(node, tree.Group):
            return node
        triples = [part for part in node.parts if isinstance(part, tree.Triple)]
        searches = [triple for triple in triples if triple.predicate == OL.matches]
        searched = {search.subject for search in searches}
        details = [triple for triple in triples if triple.predicate in _DETAILS and triple.subject in searched]
        parts = (
            _found(atlas, part, details) if part in searches else part for part in node.parts if part not in details
        )
        return tree.Group(tuple(parts))

    return tree.map_children(query, replaced)


def _found(atlas: Atlas, search: tree.Triple, details: list[tree.Triple]) -> tree.Values:
    details = [detail for detail in details if detail.subject == search.subject]
    words, variables = search.object, [search.subject, *(detail.object for detail in details)]
    if not (isinstance(words, str) and terms.is_literal(words) and all(map(tree.is_variable, variables))):
        raise InputError('write a label search as `?s ol:matches "words"`, and its score as `?s ol:score ?score`')
    found = atlas.index.search(terms.lexical(words), limit=None, language=terms.language(words), every_word=True)
    found = atlas.snapshot.decode(found, ["resource"]).with_columns(
        score=columns.make_literal(pl.col("score").round(4), XSD.double), text=columns.make_literal(pl.col("text"))
    )
    values = [found[name] for name in ("resource", *(_DETAILS[str(detail.predicate)] for detail in details))]
    return tree.Values(tuple(map(str, variables)), tuple(zip(*values, strict=True)))
