"""From text to a graph's entities."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypedDict, Unpack

from kg.errors import InputError
from kg.facade.core import Core

if TYPE_CHECKING:
    from kg.link.evaluation import Scores
    from kg.link.linker import Linker
    from kg.link.results import LinkedDocument
    from kg.text.documents import Document, Documents, OnError


class LinkOptions(TypedDict, total=False):
    """The keywords of `KnowledgeGraph.linker`, which every linking method takes."""

    under: str | Iterable[str] | None
    given_spans: bool
    overlaps: bool
    lang: str | None
    method: str
    relatedness: str
    popularity: str | None
    unknown: bool | None
    negation: bool
    rivals: int
    min_score: float
    train: Documents | None


class Linking(Core):
    def linker(
        self,
        *,
        under: str | Iterable[str] | None = None,
        given_spans: bool = False,
        overlaps: bool = False,
        lang: str | None = None,
        method: str = "pagerank",
        relatedness: str = "combined",
        popularity: str | None = None,
        unknown: bool | None = None,
        negation: bool = False,
        rivals: int = 0,
        min_score: float = 0.0,
        train: Documents | None = None,
    ) -> Linker:
        """A linker for the graph as it is now. Keep it to link many texts one by one, or to learn only once.

        - `under`: link only to these classes or concepts, their kinds, parts and instances.
        - `given_spans`: link the spans under each document's `mentions` instead of finding them.
        - `overlaps`: also give mentions that lie inside or across others.
        - `lang`: `en` or `es`; by default it is guessed for each document.
        - `method`: `pagerank`, `naive` or `local`.
        - `relatedness`: `combined`, `ancestry`, `activation`, `milne-witten`, `pmi` or `direct`.
        - `popularity`: the property that gives priors, where its name does not give it away.
        - `unknown`: whether to give capitalised names that the graph lacks; by default, if it has proper names.
        - `negation`: give each mention a `status`: present, absent or uncertain.
        - `rivals`: give each link its evidence and up to this many other candidates.
        - `min_score`: treat a link that scores less as unknown.
        - `train`: fully annotated documents to learn from.
        """
        from kg.explore.atlas import Atlas
        from kg.link.linker import Linker
        from kg.link.options import Measure, Method, Options, chosen
        from kg.text.language import checked_language

        if rivals < 0 or not 0 <= min_score <= 1:
            raise InputError("rivals cannot be negative, and the least score lies between 0 and 1")
        options = Options(
            under=tuple(map(self.term, [under] if isinstance(under, str) else under or ())),
            given_spans=given_spans,
            overlaps=overlaps,
            lang=checked_language(lang) if lang else None,
            method=chosen(Method, method),
            relatedness=chosen(Measure, relatedness),
            popularity=self.term(popularity) if popularity else None,
            unknown=unknown,
            negation=negation,
            rivals=rivals,
            min_score=min_score,
        )
        linker = Linker(Atlas.of(self.snapshot(), self.store.cache_dir), options)
        return linker if train is None else linker.learn(self._annotated(train))

    def link(self, docs: Documents, **options: Unpack[LinkOptions]) -> list[LinkedDocument]:
        """Find the graph's entities in documents. A `str` is the text itself, and a `Path` a file or folder.

        The options are those of `linker`.
        """
        return list(self.iter_link(docs, **options))

    def iter_link(
        self,
        docs: Documents,
        *,
        on_error: OnError | None = None,
        processes: int | None = None,
        **options: Unpack[LinkOptions],
    ) -> Iterator[LinkedDocument]:
        """`link`, streamed in order. A bad document raises, or goes to `on_error` and is passed over.

        A batch that takes more than a second is shared among `processes`, by default one for each core.
        """
        from kg.link.sharing import reader_of
        from kg.text.batches import read_all

        return read_all(reader_of(self.linker(**options)), self._annotated(docs, on_error), on_error, processes)

    def evaluate_link(self, docs: Documents, **options: Unpack[LinkOptions]) -> Scores:
        """Link documents that have gold `mentions`, and score the links against those."""
        from kg.link.evaluation import score

        return score(self.iter_link(docs, **options))

    def save_links(self, results: Iterable[LinkedDocument]) -> None:
        """Write texts and their links into the graph as one revision, in place of those texts' earlier links."""
        from kg.link.saving import save

        with self.transaction("Save links") as transaction:
            save(transaction, list(results))

    def _annotated(self, docs: Documents, on_error: OnError | None = None) -> Iterator[Document]:
        from kg.link.given import with_full_iris
        from kg.link.nif import read_annotated

        prefixes, snapshot = self.prefixes, self.snapshot()
        return (with_full_iris(document, prefixes, snapshot) for document in read_annotated(docs, on_error))
