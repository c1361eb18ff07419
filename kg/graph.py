"""The library's front door."""

from typing import Any

from kg.facade.attached import Attached
from kg.facade.authoring import Authoring
from kg.facade.browsing import Browsing
from kg.facade.exploring import Exploring
from kg.facade.files import Files
from kg.facade.history import History
from kg.facade.library import Library
from kg.facade.linking import Linking
from kg.facade.mapping import Mapping
from kg.facade.matching import Matching
from kg.facade.messaging import Messaging
from kg.facade.querying import Querying
from kg.facade.reasoning import Reasoning
from kg.facade.remote import Remote
from kg.facade.serving import Serving
from kg.facade.ultrasound import Ultrasound
from kg.facade.validation import Validation
from kg.facade.weather import Weather


class KnowledgeGraph(
    Authoring,
    Browsing,
    Exploring,
    Files,
    History,
    Library,
    Linking,
    Mapping,
    Matching,
    Messaging,
    Remote,
    Querying,
    Reasoning,
    Serving,
    Ultrasound,
    Validation,
    Weather,
):
    """An RDF store with its history, and everything that Ontoloom does with one. Each command is a method."""

    def __new__(cls, *_: Any, endpoint: str | None = None, **options: Any) -> KnowledgeGraph:
        """With `endpoint=URL`, the data is that of another SPARQL engine."""
        return super().__new__(cls if endpoint is None else RemoteGraph)


class RemoteGraph(Attached, KnowledgeGraph):
    """A graph whose data is at an endpoint. Its own store supplies only patterns and prefixes."""
