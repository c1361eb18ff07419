"""Suggested matches, and their forms as SSSOM and as RDF."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from hashlib import blake2b
from typing import Any

import polars as pl

from kg.mapping.sheets import write_csv
from kg.store.columns import quad_frame
from kg.store.formats import serialize
from kg.store.prefixes import Prefixes
from kg.store.terms import OWL, RDF, RDFS, SKOS, XSD, Namespace, Term, literal

SSSOM = Namespace("https://w3id.org/sssom/")
_STANDARD = {"owl": str(OWL), "skos": str(SKOS), "semapv": "https://w3id.org/semapv/vocab/"}


@dataclass(frozen=True)
class Match:
    """Two IRIs, and the probability that they name one thing. `evidence` holds each measure that is not zero."""

    left: str
    right: str
    score: float
    same: bool
    left_label: str | None
    right_label: str | None
    individuals: bool
    """False for classes, properties and concepts."""
    evidence: dict[str, float]

    @property
    def why(self) -> str:
        return ", ".join(f"{name} {value:g}" for name, value in self.evidence.items())

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Matches:
    """The suggestions, best first, with the number of resources on each side and of pairs compared."""

    found: Sequence[Match]
    resources: tuple[int, int]
    compared: int
    trained: bool

    def __iter__(self) -> Iterator[Match]:
        return iter(self.found)

    def __len__(self) -> int:
        return len(self.found)

    def __getitem__(self, index: int) -> Match:
        return self.found[index]

    def to_sssom(self) -> str:
        """A mapping set as SSSOM/TSV, with a prefix for every namespace."""
        known = {namespace: prefix for prefix, namespace in Prefixes().items()}
        used = {namespace: prefix for prefix, namespace in _STANDARD.items()}

        def compact(iri: str) -> str:
            namespace = re.match(r".*/obo/[A-Za-z]+_|.*[#/:](?=.)|.*", iri)[0]  # type: ignore[index]
            return f"{used.setdefault(namespace, known.get(namespace, f'ns{len(used) - 2}'))}:{iri[len(namespace) :]}"

        justification = "semapv:CompositeMatching" if self.trained else "semapv:LexicalSimilarityThresholdMatching"
        texts = "subject_id subject_label predicate_id object_id object_label mapping_justification comment"
        rows = [
            (
                compact(m.left),
                m.left_label,
                compact(_relation(m)[1:-1]),
                compact(m.right),
                m.right_label,
                justification,
                m.why,
                m.score,
            )
            for m in self
        ]
        frame = pl.DataFrame(rows, {**dict.fromkeys(texts.split(), pl.String), "confidence": pl.Float64}, orient="row")
        table = write_csv(frame, separator="\t")
        header = [
            "curie_map:",
            *(f"  {prefix}: {json.dumps(namespace)}" for namespace, prefix in used.items()),
            "license: https://w3id.org/sssom/license/unspecified",
            f"mapping_set_id: https://w3id.org/ontoloom/mappings/{blake2b(table.encode(), digest_size=8).hexdigest()}",
            "mapping_tool: Ontoloom",
        ]
        return "".join(f"#{line}\n" for line in header) + table

    def to_turtle(self) -> str:
        """owl:sameAs for individuals and skos:exactMatch for the rest, each annotated with its score and evidence."""
        triples: list[tuple[Term, Term, Term]] = []
        for number, match in enumerate(self):
            stated, note = (f"<{match.left}>", _relation(match), f"<{match.right}>"), f"_:match{number}"
            parts = OWL.annotatedSource, OWL.annotatedProperty, OWL.annotatedTarget
            triples += [
                stated,
                (note, RDF.type, OWL.Axiom),
                *((note, *pair) for pair in zip(parts, stated, strict=True)),
            ]
            triples.append((note, SSSOM.confidence, literal(str(match.score), XSD.double)))
            triples.append((note, RDFS.comment, literal(match.why)))
        return b"".join(serialize(quad_frame(triples), "ttl", {**Prefixes(), "sssom": str(SSSOM)})).decode()


def _relation(match: Match) -> Term:
    return OWL.sameAs if match.individuals else SKOS.exactMatch
