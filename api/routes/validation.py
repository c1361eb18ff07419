"""Validation, the guard and drafted shapes. A caller's shapes are evaluated in a worker that can be stopped."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from kg import KnowledgeGraph

from ..access import Graph, Workers, Writer
from ..negotiation import documents

router = APIRouter(prefix="/api", tags=["Validation"])

_MEDIA_TYPES = {"text": "text/plain", "turtle": "text/turtle", "html": "text/html", "junit": "application/xml"}


class ShapesChoice(BaseModel):
    model_config = ConfigDict(extra="forbid")

    shapes: str | None = Field(None, description="The text of a shapes document. Default: the store's shapes.")
    shapes_graphs: list[str] = Field([], description="Graphs of the store to take the shapes from.")
    fail_on: Literal["violation", "warning", "info"] = "violation"
    skip_bad: bool = Field(False, description="List and skip ill-formed shapes.")

    def arguments(self) -> dict[str, Any]:
        return {"shapes_text": self.shapes, **self.model_dump(include={"shapes_graphs", "fail_on", "skip_bad"})}


class ValidateRequest(ShapesChoice):
    inferred: bool = Field(False, description="Also see what reasoning and SHACL rules derive.")
    language: str | None = Field(None, description="The language of messages and labels.")
    format: Literal["json", "text", "turtle", "html", "junit"] = "json"
    limit: int | None = Field(None, ge=0, description="The most results to list as JSON; `counts` covers all.")


class GuardRequest(ShapesChoice):
    on: bool = True


class ValidationResult(BaseModel):
    focus: str
    value: str | None
    path: str | None
    component: str
    severity: str
    message: str
    shape: str
    path_text: str | None


class CheckedShape(BaseModel):
    shape: str
    name: str
    target: str | None
    nodes: int


class SkippedShape(BaseModel):
    shape: str
    reason: str


class ValidationReport(BaseModel):
    conforms: bool = Field(description="Whether there is no result of any severity.")
    ok: bool = Field(description="Whether no result is as severe as `fail_on`.")
    counts: dict[str, int]
    results: list[ValidationResult]
    checked: list[CheckedShape]
    skipped: list[SkippedShape]
    notes: list[str]


class GuardStatus(BaseModel):
    on: bool
    fail_on: str | None
    existing: dict[str, int] | None = Field(None, description="The results found when the guard was turned on.")


def _report(graph: KnowledgeGraph, arguments: dict[str, Any], format: str, limit: int | None) -> dict[str, Any] | str:
    report = graph.validate(**arguments, timeout=graph.settings.timeout)
    return report.to_json(limit) if format == "json" else report.render(format)


def _guard(graph: KnowledgeGraph, on: bool, arguments: dict[str, Any]) -> dict[str, int] | None:
    report = graph.guard(on, **arguments)
    return None if report is None else {str(level): count for level, count in report.counts.items()}


def _draft(graph: KnowledgeGraph, classes: list[str], min_support: float) -> str:
    return graph.shapes_infer(classes, min_support=min_support).turtle()


@router.post("/validate", response_model=ValidationReport, responses=documents(*_MEDIA_TYPES.values()))
async def validate(workers: Workers, request: ValidateRequest | None = None) -> dict[str, Any] | Response:
    """Validate the graph. The status is 200 whether or not it conforms."""
    request = request or ValidateRequest.model_validate({})
    arguments = request.arguments() | {"inferred": request.inferred, "language": request.language}
    report = await workers.call(_report, arguments, request.format, request.limit)
    return Response(report, media_type=_MEDIA_TYPES[request.format]) if isinstance(report, str) else report


@router.get("/guard")
def guard_status(graph: Graph) -> GuardStatus:
    """Whether writes are guarded."""
    policy = graph.guard_status()
    return GuardStatus(on=policy is not None, fail_on=policy.fail_on if policy else None, existing=None)


@router.post("/guard")
async def guard(_: Writer, workers: Workers, request: GuardRequest) -> GuardStatus:
    """Turn the guard on or off. While it is on, a write that would add a violation gets 422 and the results."""
    existing = await workers.call(_guard, request.on, request.arguments())
    return GuardStatus(on=request.on, fail_on=request.fail_on if request.on else None, existing=existing)


@router.get("/shapes/infer", response_class=Response, responses=documents("text/turtle"))
async def shapes_infer(
    workers: Workers,
    classes: Annotated[list[str] | None, Query(alias="class", description="Draft for these classes only.")] = None,
    min_support: Annotated[float, Query(gt=0, le=1)] = 1.0,
) -> Response:
    """Draft shapes from the data, each constraint with its support in a comment."""
    return Response(await workers.call(_draft, classes or [], min_support), media_type="text/turtle")
