"""Lint, test, format and diff of what the caller sends or the store holds, and editing a term, with its impact."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from kg import InputError, KnowledgeGraph

from ..access import Graph, Workers, Writer

router = APIRouter(prefix="/api/onto", tags=["Authoring"])


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class OntologyText(_Request):
    text: str = Field(description="An ontology in any syntax that is read.")


class _Checked(_Request):
    text: str | None = Field(None, description="An ontology in any syntax that is read. Default: the store's.")
    ontology: str | None = Field(None, description="In place of `text`, the name or IRI of a library ontology.")
    skip: list[str] = Field([], description="Lint rules to leave out.")


class OntologyTestRequest(_Checked):
    questions: dict[str, str] = Field({}, description="SPARQL queries by name: ASK, or with an `# expect:` line.")


class LintRequest(_Checked):
    namespaces: list[str] = Field([], description="Check the terms that start so. Default: from the ontology's IRI.")


class DiffRequest(_Request):
    old: str
    new: str


class TemplateRequest(_Request):
    csv: str = Field(description="A sheet with ROBOT's templates, or with plain headers.")
    prefixes: dict[str, str] = {}
    ontology_iri: str | None = None


class Edit(_Request):
    term: str | None = Field(None, description="The IRI whose statements `turtle` replaces.")
    turtle: str | None = Field(None, description="All that is to be said of `term`. The store's prefixes are known.")
    add: str | None = Field(None, description="Triples to add, as Turtle.")
    remove: str | None = Field(None, description="Triples to remove from every graph, as Turtle.")


class ImpactRequest(Edit):
    ontology: str | None = Field(None, description="In place of an edit, a whole new edition of an ontology.")
    questions: dict[str, str] = Field({}, description="SPARQL queries by name, whose answers are compared.")
    limit: int = Field(100, ge=0, description="The most items of each list; `counts` covers all.")


class SaveRequest(Edit):
    revision: int | None = Field(None, description="That of GET /api/onto/term; 409 if the term has changed since.")
    message: str | None = None


class LintFinding(BaseModel):
    rule: str
    level: Literal["error", "warning", "info"]
    term: str | None
    name: str
    message: str
    fix: str
    line: int | None


class LintResponse(BaseModel):
    ok: bool
    summary: str
    findings: list[LintFinding]
    notes: list[str]


class OntologyTestOutcome(BaseModel):
    kind: Literal["lint", "consistency", "shapes", "question"]
    name: str
    ok: bool
    summary: str
    details: list[str]


class OntologyTestResponse(BaseModel):
    ok: bool
    outcomes: list[OntologyTestOutcome]


class TermChange(BaseModel):
    term: str | None
    name: str
    kind: str
    status: Literal["new", "deleted", "obsoleted", "edited"]
    change: Literal["added", "removed", "changed"]
    property: str | None
    aspect: str
    old: str | None
    new: str | None
    text: str


class DiffResponse(BaseModel):
    summary: str
    changes: list[TermChange]


class TermStatement(BaseModel):
    property: str
    aspect: str = Field(description="The property in words.")
    value: str | None = Field(description="A term in N-Triples syntax; null for a class expression.")
    text: str


class EditableTerm(BaseModel):
    iri: str
    label: str
    kind: str | None
    revision: int
    statements: list[TermStatement]
    turtle: str


class ChangedInference(BaseModel):
    change: Literal["gained", "lost"]
    triple: tuple[str, str, str]
    text: str


class ChangedProblem(BaseModel):
    change: Literal["new", "resolved"]
    cause: Literal["shape", "inconsistency", "unsatisfiable"]
    focus: str
    name: str
    severity: str
    message: str
    because: list[str]


class ChangedQuestion(BaseModel):
    name: str
    question: str
    gained: list[str]
    lost: list[str]
    passed: bool | None
    passes: bool | None


class ImpactResponse(BaseModel):
    ok: bool = Field(description="Whether the edit breaks nothing.")
    summary: str
    counts: dict[str, int]
    edit: list[TermChange]
    inferences: list[ChangedInference]
    problems: list[ChangedProblem]
    questions: list[ChangedQuestion]


class SavedEdit(BaseModel):
    revision: int
    added: int
    removed: int


def _targeted(request: dict[str, Any]) -> dict[str, Any]:
    """A caller names no file, and never gets the project in the server's folder."""
    from kg.authoring.project import Stored

    if request["text"] is not None and request["ontology"]:
        raise InputError("give text or ontology, not both")
    return {"target": Stored(request.pop("ontology")), **request}


def _test(graph: KnowledgeGraph, request: dict[str, Any]) -> dict[str, Any]:
    verdict = graph.onto_test(**_targeted(request))
    return {"ok": verdict.ok, "outcomes": [outcome.to_json() for outcome in verdict]}


def _lint(graph: KnowledgeGraph, request: dict[str, Any]) -> dict[str, Any]:
    report = graph.onto_lint(**_targeted(request))
    findings = [finding.to_json() for finding in report]
    return {"ok": report.ok, "summary": report.summary(), "findings": findings, "notes": report.notes}


def _format(graph: KnowledgeGraph, text: str) -> dict[str, str]:
    from kg.authoring.formatting import formatted_text
    from kg.store.formats import Source

    return {"text": formatted_text(Source.of_data(text), graph.settings)}


def _diff(graph: KnowledgeGraph, old: str, new: str) -> dict[str, Any]:
    from kg.store.formats import Source

    changes = graph.onto_diff(Source.of_data(old, "old"), Source.of_data(new, "new"))
    return {"summary": changes.summary(), "changes": [change.to_json() for change in changes]}


def _template(graph: KnowledgeGraph, csv: str, options: dict[str, Any]) -> dict[str, str]:
    return {"text": graph.onto_template(csv.encode(errors="replace"), **options).text()}


def _impact(graph: KnowledgeGraph, request: dict[str, Any], ontology: str | None, limit: int) -> dict[str, Any]:
    return graph.onto_preview(**request, ontology=ontology).to_json(limit)


@router.post("/lint", response_model=LintResponse)
async def lint(workers: Workers, request: LintRequest) -> Any:
    """Look for faults in an ontology. The status is 200 whether or not there are any."""
    return await workers.call(_lint, request.model_dump())


@router.post("/test", response_model=OntologyTestResponse)
async def run_tests(workers: Workers, request: OntologyTestRequest) -> Any:
    """Run lint, the consistency check, the ontology's own shapes and the questions. The status is 200 either way."""
    return await workers.call(_test, request.model_dump())


@router.post("/format", response_model=OntologyText)
async def format_ontology(workers: Workers, request: OntologyText) -> Any:
    """Give an ontology one stable layout, in its own syntax."""
    return await workers.call(_format, request.text)


@router.post("/diff", response_model=DiffResponse)
async def diff(workers: Workers, request: DiffRequest) -> Any:
    """The changes between two editions, by term and in words."""
    return await workers.call(_diff, request.old, request.new)


@router.post("/template", response_model=OntologyText)
async def template(workers: Workers, request: TemplateRequest) -> Any:
    """Turn a sheet into OWL, as Turtle."""
    return await workers.call(_template, request.csv, request.model_dump(exclude={"csv"}))


@router.get("/term", response_model=EditableTerm)
def term(graph: Graph, iri: Annotated[str, Query(description="A full or prefixed IRI.")]) -> Any:
    """What the store states of a term, in words and as Turtle to edit."""
    return graph.onto_term(iri).to_json()


@router.post("/impact", response_model=ImpactResponse)
async def impact(workers: Workers, request: ImpactRequest) -> Any:
    """What an edit would do to the store's inferences, validity and answers. Nothing is written."""
    arguments = request.model_dump(exclude={"ontology", "limit"})
    return await workers.call(_impact, arguments, request.ontology, request.limit)


@router.post("/edit")
def edit(graph: Writer, request: SaveRequest) -> SavedEdit:
    """Save an edit as one revision. The guard vets it like any write."""
    saved = graph.onto_edit(**request.model_dump())
    return SavedEdit(revision=saved.revision, added=saved.added, removed=saved.removed)
