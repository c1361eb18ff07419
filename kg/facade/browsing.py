"""Looking at a graph a page at a time: labels, hierarchies, facets, and where a fact came from."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from kg.facade.exploring import MOST_RESULTS, Exploring, _within
from kg.facade.validation import Validation

if TYPE_CHECKING:
    from kg.explore.facets import Listing
    from kg.explore.hierarchy import Hierarchy
    from kg.explore.origins import Origin
    from kg.explore.vocabulary import Vocabulary
    from kg.shacl import Report
    from kg.store.terms import Term


class Browsing(Exploring, Validation):
    def labels(self, terms: Iterable[Term], *, language: str = "en") -> dict[Term, str]:
        """The text to show for those of some terms, in N-Triples syntax, that the graph knows."""
        from kg.explore.captions import captions

        return captions(self.atlas(language), terms)

    def hierarchy(self, iri: object = None, *, limit: int = 100, offset: int = 0, language: str = "en") -> Hierarchy:
        """The asserted ancestors and children of a class, property or concept; without one, the root classes."""
        from kg.explore.hierarchy import hierarchy

        atlas, limit = self.atlas(language), _within("limit", limit, 1, MOST_RESULTS)
        id = None if iri is None else atlas.id(self.term(iri))
        return hierarchy(atlas, self.snapshot().visible(), id, limit=limit, offset=_within("offset", offset, 0, 2**31))

    def facets(
        self,
        of_class: object,
        having: Iterable[tuple[object, object]] = (),
        *,
        text: str = "",
        limit: int = 25,
        offset: int = 0,
        values: int = 8,
        language: str = "en",
    ) -> Listing:
        """A page of a class's instances, with the commonest `values` of the properties that tell them apart.

        `having` holds pairs of a property and a value. Values of one property are alternatives; every property must
        be met. `text` is looked for in the labels.
        """
        from kg.explore.facets import facets

        atlas = self.atlas(language)
        chosen: dict[int, list[int]] = {}
        for p, o in dict.fromkeys((atlas.id(self.term(p)), atlas.id(self.term(o))) for p, o in having):
            chosen.setdefault(p, []).append(o)
        page = {"limit": _within("limit", limit, 1, MOST_RESULTS), "offset": _within("offset", offset, 0, 2**31)}
        values = _within("values", values, 1, MOST_RESULTS)
        return facets(atlas, atlas.id(self.term(of_class)), chosen, text=text, values=values, **page)

    def vocabulary(self, *, limit: int = 5000, language: str = "en") -> Vocabulary:
        """The classes and properties that are declared or used, the commonest first."""
        from kg.explore.vocabulary import vocabulary

        return vocabulary(self.atlas(language), _within("limit", limit, 1, MOST_RESULTS))

    def graph_sizes(self) -> dict[str, int]:
        """The number of asserted triples in each graph, by IRI. The unnamed graph's is the empty string."""
        from kg.explore.vocabulary import graph_sizes

        return graph_sizes(self.snapshot())

    def origins(self, subject: object, predicate: object, object: object) -> list[Origin]:
        """Each graph that asserts a triple, with the revision that added it there."""
        from kg.explore.origins import origins

        return origins(self.store, (self.term(subject), self.term(predicate), self.term(object)))

    def document(self, iri: object, format: str = "ttl") -> str:
        """What is said of a resource, its `#` fragments and their blank nodes, as RDF."""
        from kg.explore.documents import document
        from kg.store.formats import serialize

        return b"".join(serialize(document(self.view().visible(), self.term(iri)), format, self.prefixes)).decode()

    def standing_report(
        self, shapes_text: str | None = None, *, inferred: bool = False, language: str | None = None
    ) -> Report | None:
        """`validate` for paging through: the last report is kept until the store changes. None without shapes."""
        from kg.store.terms import SH

        snapshot = self.snapshot()
        used = map(snapshot.terms.term, snapshot.visible().predicates())
        if not (shapes_text or self.guard_status() or any(term in SH for term in used)):
            return None
        asked = shapes_text, inferred, language, self.store.journal.header().digest
        last: dict[bool, tuple[Any, Report]] = snapshot.cached("standing report", dict)
        if (known := last.get(not shapes_text)) is None or known[0] != asked:
            options: dict[str, Any] = {"inferred": inferred, "language": language, "timeout": self.settings.timeout}
            known = last[not shapes_text] = asked, self.validate(shapes_text=shapes_text, skip_bad=True, **options)
        return known[1]
