"""Matching two graphs of the store."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from kg.link.matching import Match

from ..access import Graph
from ..negotiation import documents

router = APIRouter(prefix="/api", tags=["Linking"])


class MatchRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    left: str = Field(description="The IRI of a graph in the store.")
    right: str
    train: list[tuple[str, str, bool]] | None = Field(None, description="Two IRIs, and whether they are the same.")
    pair: tuple[str, str] | None = Field(None, description="Ask about this pair alone.")
    threshold: float | None = Field(None, gt=0, lt=1)
    format: Literal["json", "sssom", "turtle"] = "json"


_TEXTS = documents("text/tab-separated-values", "text/turtle")


@router.post("/match", response_model=list[Match], responses=_TEXTS)
def match(graph: Graph, asked: MatchRequest) -> list[Match] | Response:
    """Suggest which resources of two graphs are the same. Nothing is written."""
    sides = graph.named_graph(asked.left), graph.named_graph(asked.right)
    if asked.pair:
        return [graph.match_pair(*sides, *asked.pair, train=asked.train, threshold=asked.threshold)]
    found = graph.match(*sides, train=asked.train, threshold=asked.threshold)
    if asked.format == "sssom":
        return Response(found.to_sssom(), media_type="text/tab-separated-values")
    return Response(found.to_turtle(), media_type="text/turtle") if asked.format == "turtle" else list(found)
