"""What is read from a report."""

from dataclasses import dataclass, field
from typing import Any, Literal

from kg.text.annotation import Status
from kg.text.documents import Document


@dataclass(frozen=True, slots=True)
class Term:
    """A class of the ontology."""

    iri: str
    label: str


@dataclass(frozen=True, slots=True)
class Finding:
    """One statement about the examination, tied to the words at `start:end`."""

    start: int
    end: int
    concept: Term
    status: Status
    site: Term | None
    organ: Term | None
    side: str | None
    section: Term
    measurements: tuple[tuple[float, ...], ...] = ()
    volume_ml: float | None = None
    qualities: tuple[Term, ...] = ()

    @property
    def sizes_mm(self) -> tuple[float, ...]:
        """Every length, in the order given. `measurements` keeps those of two cysts apart."""
        return tuple(length for lengths in self.measurements for length in lengths)

    @property
    def dimensions(self) -> str:
        """The lengths as people write them: `20 x 15 mm`."""
        return ", ".join(" x ".join(f"{length:g}" for length in lengths) + " mm" for lengths in self.measurements)

    @property
    def size(self) -> str:
        """The lengths and the volume."""
        volume = "" if self.volume_ml is None else f"{self.volume_ml:g} ml"
        return ", ".join(filter(None, [self.dimensions, volume]))

    def to_json(self) -> dict[str, Any]:
        return {
            "start": self.start,
            "end": self.end,
            "concept": self.concept.iri,
            "label": self.concept.label,
            "status": self.status.value,
            "site": self.site and self.site.iri,
            "site_label": self.site and self.site.label,
            "organ_label": self.organ and self.organ.label,
            "side": self.side,
            "sizes_mm": list(self.sizes_mm),
            "volume_ml": self.volume_ml,
            "qualities": [quality.label for quality in self.qualities],
            "section": self.section.label.removesuffix(" section"),
        }


@dataclass(frozen=True, slots=True)
class Section:
    """The text at `start:end`, without its heading."""

    start: int
    end: int
    kind: Term

    @property
    def name(self) -> str:
        return self.kind.label.removesuffix(" section")

    def to_json(self) -> dict[str, Any]:
        return {"start": self.start, "end": self.end, "name": self.name}


@dataclass(frozen=True, slots=True)
class Remark:
    """Words that the author should look at again, with advice or the likely spelling."""

    start: int
    end: int
    kind: Literal["discouraged", "misspelling", "unknown"]
    text: str = field(repr=False)
    suggestion: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("start", "end", "kind", "text", "suggestion")}


@dataclass(frozen=True, slots=True)
class Report:
    """A document with its sections, its findings and remarks on its wording."""

    document: Document
    sections: tuple[Section, ...]
    findings: tuple[Finding, ...]
    remarks: tuple[Remark, ...]

    @property
    def id(self) -> str:
        return self.document.id

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "findings": [finding.to_json() for finding in self.findings],
            "sections": [section.to_json() for section in self.sections],
            "remarks": [remark.to_json() for remark in self.remarks],
        }
