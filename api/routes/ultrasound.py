"""Negation in any text, and the findings of ultrasound reports. Texts travel in the body, so no log holds them."""

from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from kg.errors import TooLargeError

from ..access import Graph, require_token

router = APIRouter(prefix="/api", tags=["Ultrasound"])

MOST_CHARACTERS = 2_000_000


class ReportText(BaseModel):
    id: str | None = None
    text: str


class UltrasoundRequest(BaseModel):
    documents: list[ReportText] = Field(max_length=10_000)
    save: bool = Field(default=False, description="Write the texts and what was found into the store. Needs the token.")

    def checked(self, request: Request) -> list[dict[str, Any]]:
        """The documents, once the caller's rights and the size limit are checked."""
        if self.save:
            require_token(request)
        if sum(len(document.text) for document in self.documents) > MOST_CHARACTERS:
            raise TooLargeError(f"one request may hold at most {MOST_CHARACTERS:,} characters of text")
        return [document.model_dump() for document in self.documents]


class NegationRequest(UltrasoundRequest):
    lang: Literal["en", "es"] | None = Field(default=None, description="Default: guessed for each document.")


class CueAndScope(BaseModel):
    cue: list[tuple[int, int]]
    scope: tuple[int, int]
    status: Literal["negated", "uncertain"]


class Negations(BaseModel):
    id: str
    negations: list[CueAndScope]


class ReportSpan(BaseModel):
    start: int
    end: int


class ReportFinding(ReportSpan):
    concept: str
    label: str
    status: Literal["present", "absent", "uncertain"]
    site: str | None
    site_label: str | None
    organ_label: str | None
    side: Literal["left", "right", "bilateral"] | None
    sizes_mm: list[float]
    volume_ml: float | None
    qualities: list[str]
    section: str


class ReportSection(ReportSpan):
    name: str


class ReportRemark(ReportSpan):
    kind: Literal["discouraged", "misspelling", "unknown"]
    text: str
    suggestion: str | None


class StructuredReport(BaseModel):
    id: str
    findings: list[ReportFinding]
    sections: list[ReportSection]
    remarks: list[ReportRemark]
    standardised: str


@router.post("/negation", response_model=list[Negations])
def negation(body: NegationRequest, graph: Graph, request: Request) -> list[dict[str, Any]]:
    """What each document denies or doubts."""
    return [result.to_json() for result in graph.negation(body.checked(request), lang=body.lang, save=body.save)]


@router.post("/ultrasound", response_model=list[StructuredReport])
def ultrasound(body: UltrasoundRequest, graph: Graph, request: Request) -> list[dict[str, Any]]:
    """Each report's findings, sections, wording remarks and standardised form. Not a diagnostic device."""
    from kg.domains.ultrasound.standard import standard_report

    reports = graph.ultrasound(body.checked(request), save=body.save)
    return [report.to_json() | {"standardised": standard_report(report)} for report in reports]
