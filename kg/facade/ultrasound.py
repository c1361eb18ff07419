"""Negation in any text, and the findings of ultrasound reports."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, cast

from kg.errors import InputError
from kg.facade.core import Core

if TYPE_CHECKING:
    from kg import KnowledgeGraph
    from kg.domains.ultrasound import Report
    from kg.text.annotation import Triple
    from kg.text.documents import Documents
    from kg.text.negation import Detector, NegationResult, RuleDetector
    from kg.text.negation.corpus import Example
    from kg.text.negation.crf import CrfDetector
    from kg.text.negation.scoring import Scores

type File = str | os.PathLike[str]
type Files = File | Iterable[File]


class Ultrasound(Core):
    def negation(
        self,
        docs: Documents,
        *,
        lang: str | None = None,
        model: File | None = None,
        lexicon: Files = (),
        save: bool = False,
    ) -> list[NegationResult]:
        """What each document denies or doubts. In `docs` a string is text and a `Path` is a file or folder.

        The language is guessed unless given. Cues in the `lexicon` files and in this graph add to the shipped ones;
        a trained `model` replaces the rules. With `save`, the texts and their negations are written into the graph.
        """
        results = list(self.iter_negation(docs, lang=lang, model=model, lexicon=lexicon))
        if save:
            self.save_negation(results)
        return results

    def iter_negation(
        self, docs: Documents, *, lang: str | None = None, model: File | None = None, lexicon: Files = ()
    ) -> Iterator[NegationResult]:
        """`negation` in constant memory."""
        from kg.text.documents import read_documents
        from kg.text.negation import NegationResult

        finder: Detector = _detector(lang, model, lexicon, self._stored_cues())
        return (NegationResult(one.id, tuple(finder.find(one.text)), one.text) for one in read_documents(docs))

    def save_negation(self, results: Iterable[NegationResult]) -> None:
        """Write texts and their negations into the graph as one revision."""
        from kg.text.annotation import PREFIXES, triple_frames
        from kg.text.negation.rdf import negation_triples

        with self.transaction("Save negations") as transaction:
            transaction.add(triple_frames(triple for result in results for triple in negation_triples(result)))
            transaction.bind(PREFIXES)

    def train_negation(self, corpus: Files, model: File, *, lang: str | None = None) -> None:
        """Train the cue and scope taggers on a labelled corpus, and write them to the file `model`."""
        import zipfile

        from kg.files import replacing
        from kg.text.negation.crf import CrfDetector

        if Path(model).exists() and not zipfile.is_zipfile(model):
            raise InputError(f"{model} exists and is not a model; write to another file")
        with replacing(model) as draft:
            CrfDetector.train(_corpus(corpus), lang).save(draft)

    def evaluate_negation(
        self, corpus: Files, *, lang: str | None = None, model: File | None = None, lexicon: Files = ()
    ) -> Scores:
        """Score the rules, or a model, against a labelled corpus's negations."""
        from kg.text.language import guess_language
        from kg.text.negation.scoring import score

        examples = _corpus(corpus)
        guessed = None if model else guess_language(" ".join(example.text for example in examples[:50]))
        return score(_detector(lang or guessed, model, lexicon, self._stored_cues()), examples)

    def ultrasound(self, docs: Documents, *, lexicon: Files = (), save: bool = False) -> list[Report]:
        """The sections, findings and wording remarks of each report. Not for diagnosis.

        In `docs` a string is text and a `Path` is a file or folder. `lexicon` names RDF files with more negation cues.
        Only with `save` is anything, the text included, written into the graph.
        """
        reports = list(self.iter_ultrasound(docs, lexicon=lexicon))
        if save:
            self.save_ultrasound(reports)
        return reports

    def iter_ultrasound(self, docs: Documents, *, lexicon: Files = ()) -> Iterator[Report]:
        """`ultrasound` in constant memory."""
        from kg.domains.ultrasound import read_report
        from kg.text.documents import read_documents

        rules = _rules("en", lexicon, self._stored_cues())
        return (read_report(document, rules) for document in read_documents(docs))

    def save_ultrasound(self, reports: Iterable[Report]) -> None:
        """Write reports and their findings into the graph as one revision, with the ontology that queries need."""
        from kg.domains.ultrasound.rdf import PREFIXES, report_triples
        from kg.domains.ultrasound.vocabulary import US
        from kg.text.annotation import triple_frames

        with self.transaction("Save ultrasound findings") as transaction:
            added = transaction.add(triple_frames(triple for report in reports for triple in report_triples(report)))
            if added and transaction.snapshot.match(US.Finding, None, None, None).is_empty():
                cast("KnowledgeGraph", self).install("ultrasound")
            transaction.bind(PREFIXES)

    def _stored_cues(self) -> list[Triple]:
        """What this graph says of groups of cue phrases."""
        from kg.text.annotation import OLT

        if not self.store.revision:
            return []
        snapshot = self.snapshot().visible()
        groups = snapshot.match(p=OLT.phrase)["s"].unique()
        return snapshot.decode(snapshot.match(s=groups).select("s", "p", "o")).sort("s", "p", "o").rows()


def _paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | os.PathLike) else [Path(file) for file in files]


def _corpus(files: Files) -> list[Example]:
    from kg.text.negation.corpus import read_corpus

    return read_corpus(_paths(files))


def _rules(language: str | None, lexicon: Files, stored: list[Triple]) -> RuleDetector:
    from kg.text.negation import RuleDetector, detector

    if not (files := _paths(lexicon)):
        return RuleDetector(language, stored) if stored else detector(language)
    from kg.store.formats import read
    from kg.text.annotation import OLT

    triples = [(s, p, o) for frame in read(*files) for s, p, o in frame.select("s", "p", "o").iter_rows()]
    if all(predicate != OLT.phrase for _, predicate, _ in triples):
        raise InputError(f"the lexicon has no {OLT.phrase}, so it would change nothing")
    return RuleDetector(language, triples + stored)


def _detector(
    language: str | None, model: File | None, lexicon: Files, stored: list[Triple]
) -> RuleDetector | CrfDetector:
    if model is None:
        return _rules(language, lexicon, stored)
    from kg.text.language import checked_language
    from kg.text.negation.crf import CrfDetector

    if _paths(lexicon):
        raise InputError("a model has its own cues: give a model or a lexicon, not both")
    trained = CrfDetector.load(Path(model))
    if language and checked_language(language) != trained.language:
        raise InputError(f"{model} was trained for the language {trained.language}, not {language}")
    return trained
