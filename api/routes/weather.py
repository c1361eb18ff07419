"""Worded forecasts into numbers, and their verification."""

from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import Base64Bytes, BaseModel, Field

from kg import InputError, KnowledgeGraph
from kg.errors import TooLargeError

from ..access import Graph, require_token

router = APIRouter(prefix="/api/weather", tags=["Weather"])

MOST_CHARACTERS = 2_000_000


class ForecastText(BaseModel):
    id: str | None = None
    text: str
    area: str | None = None
    issued: str | None = None
    valid_from: str | None = None
    valid_to: str | None = None


class ObservationFile(BaseModel):
    name: str = Field(description="Its ending gives the format: .csv, .xlsx, .json or .dly.")
    text: str | None = None
    base64: Base64Bytes | None = Field(default=None, description="In place of `text`, for a workbook.")


class ExtractRequest(BaseModel):
    documents: list[ForecastText] = Field(max_length=50_000)
    guide: str | None = None
    save: bool = Field(default=False, description="Write the result into the store. Needs the token.")


class ObservationsRequest(BaseModel):
    observations: list[ObservationFile] = Field(default=[], description="To verify, none means the store's.")
    units: dict[str, str] = {}
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    station: str | None = None
    save: bool = Field(default=False, description="Write the result into the store. Needs the token.")


class VerifyRequest(ExtractRequest, ObservationsRequest):
    by: list[Literal["area", "station", "lead"]] = ["area", "lead"]


class Wording(BaseModel):
    start: int
    end: int
    text: str


class WeatherStatement(Wording):
    variable: str
    attribute: str
    low: int | float | None
    high: int | float | None
    unit: str | None
    value: str | None
    stated: int | float | None
    assumed: bool
    implied: bool
    status: Literal["present", "absent", "uncertain"]
    probability: list[int | float | None] | None
    qualifiers: list[str]
    time: str | None
    hours: list[int | float] | None
    day: str | None
    area: str | None
    within: str | None
    excluding: list[str]
    verifiable: bool
    reason: str | None


class WeatherBulletin(BaseModel):
    id: str
    guide: str
    issued: str | None
    valid_from: str | None
    valid_to: str | None
    region: str | None
    type: str | None
    statements: list[WeatherStatement]
    unread: list[Wording]


class WeatherScore(BaseModel):
    variable: str
    attribute: str
    area: str | None
    station: str | None
    lead_days: int | None
    unit: str | None
    cases: int
    hit_rate: float | None
    error_cases: int | None
    bias: float | None
    mae: float | None
    rmse: float | None
    wet_cases: int | None
    detection: float | None
    warned_cases: int | None
    false_alarms: float | None
    brier: float | None
    skill_cases: int | None
    skill: float | None


class WeatherVerification(BaseModel):
    bulletins: int
    statements: int
    unread: int
    scores: list[WeatherScore]
    skipped: dict[str, int]
    notes: list[str]


class ObservationCount(BaseModel):
    observations: int
    notes: list[str]


def _documents(body: ExtractRequest) -> list[dict[str, Any]]:
    if sum(len(document.text) for document in body.documents) > MOST_CHARACTERS:
        raise TooLargeError(f"one request may hold at most {MOST_CHARACTERS:,} characters of forecasts")
    return [document.model_dump(exclude_none=True) for document in body.documents]


def _observations(body: ObservationsRequest, graph: KnowledgeGraph, save: bool) -> Any:
    files = [(file.name, file.base64 or (file.text or "").encode(errors="replace")) for file in body.observations]
    if any(content.startswith(b"\x1f\x8b") for _, content in files):
        raise InputError("send observations uncompressed")
    options = body.model_dump(include={"units", "date_order", "decimal", "sheet", "station"})
    return graph.weather_observations(files, save=save, **options)


@router.post("/extract", response_model=list[WeatherBulletin])
def extract(body: ExtractRequest, graph: Graph, request: Request) -> list[dict[str, Any]]:
    """Each bulletin's header, statements and unread wording."""
    if body.save:
        require_token(request)
    return [one.to_json() for one in graph.weather_extract(_documents(body), guide=body.guide, save=body.save)]


@router.post("/observations")
def observations(body: ObservationsRequest, graph: Graph, request: Request) -> ObservationCount:
    """Read observations, and with `save` store them as SOSA."""
    if body.save:
        require_token(request)
    found = _observations(body, graph, body.save)
    return ObservationCount(observations=len(found), notes=list(found.notes))


@router.post("/verify")
def verify(body: VerifyRequest, graph: Graph, request: Request) -> WeatherVerification:
    """Scores of forecasts against the observations sent, or those in the store."""
    if body.save:
        require_token(request)
    found = _observations(body, graph, save=False) if body.observations else None
    result = graph.weather_verify(_documents(body), found, by=body.by, guide=body.guide, save=body.save)
    return WeatherVerification(**result.to_json())
