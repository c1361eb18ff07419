"""Finding what requirements leave unsaid."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from kg.facade.core import Core

if TYPE_CHECKING:
    from kg.domains.messaging.analyser import Analyser
    from kg.domains.messaging.expansion import Neighbour
    from kg.domains.messaging.results import Analysis
    from kg.text.documents import Documents

type Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Messaging(Core):
    def requirements(
        self,
        docs: Documents,
        *,
        corpus: Documents = (),
        ontology: Files = (),
        shapes: Files = (),
        starter: bool = True,
        save: bool = False,
    ) -> list[Analysis]:
        """Each document's requirements, with their predicates, missing roles and vague quantities.

        In `docs` and `corpus` a string is text and a `Path` is a file or folder. Suggestions are learnt from `corpus`,
        from requirements saved in this graph and, with `starter`, from the invented starter corpus. `ontology` and
        `shapes` name files that add domains and rules. With `save`, what was found is written into the graph.
        """
        from kg.domains.messaging.results import joined

        parts = self.iter_requirements(docs, corpus=corpus, ontology=ontology, shapes=shapes, starter=starter)
        found = list(joined(parts))
        if save:
            self.save_requirements(found)
        return found

    def iter_requirements(
        self, docs: Documents, *, corpus: Documents = (), ontology: Files = (), shapes: Files = (), starter: bool = True
    ) -> Iterator[Analysis]:
        """`requirements` in constant memory: a long document comes in parts, all but the last `continued`."""
        from kg.text.documents import read_documents

        return self._analyser(corpus, ontology, shapes, starter).analyse(read_documents(docs))

    def refine_requirements(self, text: str, answers: Iterable[tuple[int, str | None, str]]) -> str:
        """A text with answers written in. Each is the `start` of a predicate, a missing role and the words for it.

        For a vague word, the start is its own and the role is None.
        """
        from kg.domains.messaging.refine import refine

        given = {(start, role): words.strip() for start, role, words in answers}
        return "".join(
            refine(
                analysis,
                lambda _, predicate, gap: given.get((predicate.start, gap.role)),
                lambda _, vague: given.get((vague.start, None)),
            )
            for analysis in self.requirements(text)
        )

    def save_requirements(self, analyses: Iterable[Analysis]) -> None:
        """Write analyses into the graph as one revision."""
        from kg.domains.messaging.rdf import PREFIXES, frames

        with self.transaction("Save requirements") as transaction:
            transaction.add(frames(analyses))
            transaction.bind(PREFIXES)

    def expand_concept(
        self, word: str, *, limit: int = 10, corpus: Documents = (), ontology: Files = (), starter: bool = True
    ) -> list[Neighbour]:
        """The nouns nearest to a word, in the ontology and the corpus."""
        return list(self._analyser(corpus, ontology, (), starter).expander.neighbours(word, limit))

    def _analyser(self, corpus: Documents, ontology: Files, shapes: Files, starter: bool) -> Analyser:
        from kg.domains.messaging.analyser import Analyser, learn, starter_examples
        from kg.domains.messaging.domain import load_ontology, load_shapes
        from kg.domains.messaging.rdf import saved_examples
        from kg.text.documents import read_documents

        snapshot, ontology_files, shape_files = self.snapshot().visible(), _paths(ontology), _paths(shapes)

        def build() -> Analyser:
            domain, rules = load_ontology(ontology_files), load_shapes(shape_files)
            own = [*learn(domain, read_documents(corpus)), *saved_examples(snapshot, domain)]
            return Analyser(domain, rules, own + (starter_examples(domain) if starter else []))

        return build() if corpus or ontology_files or shape_files else snapshot.cached(("analyser", starter), build)


def _paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else [Path(file) for file in files]
