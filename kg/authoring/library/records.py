"""What the library knows of each ontology, kept as triples in a graph of its own."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from hashlib import blake2b
from typing import Any

from kg.store.snapshot import LIBRARY, Snapshot
from kg.store.terms import DCTERMS, OL, RDF, SYSTEM, Term, from_python, lexical, literal, to_python


@dataclass(frozen=True)
class Submission:
    """One release. `digest` is its file's hash, and is None for a release known only from a table."""

    released: date | None = None
    version: str | None = None
    digest: str | None = None

    def repeats(self, other: Submission) -> bool:
        """Whether the two tell of one release."""
        if self.digest and other.digest:
            same = self.digest == other.digest or bool(self.version and self.version == other.version)
            return same and (self.released == other.released or None in (self.released, other.released))
        return self.released == other.released

    def to_json(self) -> dict[str, Any]:
        return {"released": self.released and self.released.isoformat(), "version": self.version}


@dataclass(frozen=True)
class Holding:
    """An ontology in the library. Its graph, named by its IRI, holds the submission `current`."""

    graph: Term
    name: str
    title: str | None = None
    licence: str | None = None
    aliases: tuple[Term, ...] = ()
    """Other IRIs by which the current submission is imported."""
    submissions: tuple[Submission, ...] = ()
    current: Submission | None = None

    @property
    def iri(self) -> str:
        return lexical(self.graph)

    @property
    def dates(self) -> list[date]:
        return sorted(one.released for one in self.submissions if one.released)

    @property
    def revisions(self) -> int | None:
        """The number of submissions; None where one file without a date is all that is known.

        A file without a date is taken to be one of the releases that a table lists.
        """
        undated = sum(one.released is None for one in self.submissions)
        count = len(self.submissions) - min(undated, sum(one.digest is None for one in self.submissions))
        return count if self.dates or count > 1 else None

    def submitted(self, new: Submission) -> tuple[Holding, Submission]:
        """This record with one more submission, or with what `new` adds to one it has; and that submission."""
        old = next((one for one in self.submissions if one.repeats(new)), None)
        if old:
            version = old.version if old.digest and not new.digest else new.version or old.version
            new = Submission(new.released or old.released, version, new.digest or old.digest)
        submissions = (*(one for one in self.submissions if one != old), new)
        current = new if old and old == self.current else self.current
        return replace(self, submissions=tuple(sorted(submissions, key=_by_date)), current=current), new

    def triples(self) -> Iterator[tuple[Term, Term, Term]]:
        yield self.graph, RDF.type, OL.LibraryGraph
        for predicate, text in ((OL.shortName, self.name), (DCTERMS.title, self.title), (OL.licence, self.licence)):
            if text:
                yield self.graph, predicate, literal(text)
        yield from ((self.graph, OL.knownAs, alias) for alias in self.aliases)
        for one in self.submissions:
            identity = f"{self.graph} {one.released} {one.version} {one.digest}"
            node = SYSTEM[f"submission:{blake2b(identity.encode(), digest_size=10).hexdigest()}"]
            yield self.graph, OL.submission, node
            yield node, RDF.type, OL.Submission
            if one == self.current:
                yield self.graph, OL.currentSubmission, node
            for predicate, value in ((OL.released, one.released), (OL.version, one.version), (OL.digest, one.digest)):
                if value:
                    yield node, predicate, from_python(value)


def _by_date(submission: Submission) -> tuple[date, str, str]:
    return submission.released or date.max, submission.version or "", submission.digest or ""


def holdings(snapshot: Snapshot) -> dict[Term, Holding]:
    """The library's records by graph, in order of name."""
    values: dict[tuple[Term, Term], list[Term]] = defaultdict(list)
    for s, p, o in sorted(snapshot.decode(snapshot.match(g=LIBRARY).drop("g")).rows()):
        values[s, p].append(o)

    def text(subject: Term, predicate: Term) -> str | None:
        return next(map(lexical, values[subject, predicate]), None)

    def submission(node: Term) -> Submission:
        released = next((day for day in map(to_python, values[node, OL.released]) if type(day) is date), None)
        return Submission(released, text(node, OL.version), text(node, OL.digest))

    found = [
        Holding(
            graph,
            text(graph, OL.shortName) or lexical(graph),
            text(graph, DCTERMS.title),
            text(graph, OL.licence),
            tuple(values[graph, OL.knownAs]),
            tuple(sorted(map(submission, values[graph, OL.submission]), key=_by_date)),
            next(map(submission, values[graph, OL.currentSubmission]), None),
        )
        for (graph, predicate), kinds in list(values.items())
        if predicate == RDF.type and OL.LibraryGraph in kinds
    ]
    return {one.graph: one for one in sorted(found, key=lambda one: (one.name, one.graph))}
