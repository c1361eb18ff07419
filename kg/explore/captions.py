"""The text under which any term is shown, blank nodes included."""

from collections.abc import Iterable

from kg.explore.arrays import id_series
from kg.explore.atlas import Atlas
from kg.explore.schema import specific_types
from kg.reason.wording import Wording
from kg.store import terms
from kg.store.terms import OWL, RDF, Term

_EXPRESSIONS = (OWL.onProperty, OWL.unionOf, OWL.intersectionOf, OWL.complementOf, OWL.oneOf, OWL.inverseOf, RDF.first)


class _Plain(Wording):
    """Class expressions in labels alone."""

    def __init__(self, atlas: Atlas) -> None:
        super().__init__(atlas.snapshot, terms.lexical, atlas.language)
        self._atlas = atlas

    def name(self, term: Term, depth: int = 0) -> str:
        id = self.snapshot.terms.id(term)
        return self._atlas.resources([id])[0].label if id and terms.is_iri(term) else super().name(term, depth)


def captions(atlas: Atlas, wanted: Iterable[Term]) -> dict[Term, str]:
    """A label for each term of the graph. A blank node without one is told by its class expression or its class."""
    snapshot = atlas.snapshot
    ids = snapshot.terms.ids(list(set(wanted))).drop_nulls()
    found = {resource.term: resource.label for resource in atlas.resources(ids)}
    nameless = snapshot.terms.ids([term for term, label in found.items() if terms.is_blank(term) and label == term])
    if nameless.is_empty():
        return found
    kinds = specific_types(snapshot, nameless).sort("o").unique("s", keep="first")
    for term, kind in zip(snapshot.terms.decode(kinds["s"]), atlas.resources(kinds["o"]), strict=True):
        found[term] = f"[{kind.label}]"
    spelt = snapshot.match(nameless, id_series(snapshot.terms.ids(_EXPRESSIONS).drop_nulls().to_list()))["s"].unique()
    wording = _Plain(atlas)
    return found | {term: wording.name(term) for term in snapshot.terms.decode(spelt)}
