"""The library's front door."""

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
    Querying,
    Reasoning,
    Remote,
    Serving,
    Ultrasound,
    Validation,
    Weather,
):
    """An RDF store with its history, and everything that Ontoloom does with one. Each command is a method."""
