"""The tools' arguments. Each class's docstring is what the assistant reads about its tool."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from . import answers

Value = str | int | float | bool
Rows = Annotated[int, Field(ge=1, le=1000, description="The most rows to show.")]
Params = Annotated[dict[str, Value] | None, Field(description="Values for variables: IRIs, numbers or text.")]
TERM = 'An IRI, full or prefixed, or a literal as Turtle writes it, such as "Ada"@en.'


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Profile(Arguments):
    """Start here. The graph's classes, properties, prefixes and links between classes, with counts and examples."""

    limit: int = Field(40, ge=1, le=1000, description="The most entries of each list.")


class Search(Arguments):
    """Find resources by keywords, and how they are connected. Use it to get the IRI for a name."""

    words: str = Field(validation_alias=AliasChoices("words", "query"), description="A few keywords.")
    limit: int = Field(5, ge=1, le=100, description="The most answers.")


class Describe(Arguments):
    """One resource with its outgoing and incoming links."""

    iri: str = Field(description="A full or prefixed IRI.")
    limit: int = Field(10, ge=1, le=1000, description="The most values of each property.")
    offset: int = Field(0, ge=0, description="Values to pass over.")
    property: str | None = Field(None, description="Only this property.")
    direction: Literal["out", "in"] | None = Field(None, description="Only outgoing or only incoming links.")


class Query(Arguments):
    """Run a read-only SPARQL query. It sees all graphs and any inferences, and knows the prefixes that profile lists.
    `?s ol:matches "words"` searches labels. An empty result comes with likely causes."""

    query: str = Field(validation_alias=AliasChoices("query", "sparql"), description="The SPARQL text.")
    params: Params = None
    limit: Rows = 50


class NamedQuery(Arguments):
    """Run a ready-made query by its name."""

    name: str
    params: Params = None
    limit: Rows = 50


class Validate(Arguments):
    """Check the graph against SHACL shapes: its own, or those given. It changes nothing."""

    shapes: str | None = Field(None, description="Shapes as Turtle text; known prefixes need no declaration.")
    inferred: bool = Field(False, description="Validate the inferences too.")
    examples: int = Field(3, ge=1, le=100, description="The most examples of each problem.")


class Why(Arguments):
    """Explain a triple: where it is stated, or the rules and stated triples from which it follows."""

    subject: str = Field(description=TERM)
    predicate: str = Field(description="A full or prefixed IRI, or `a`.")
    object: str = Field(description=TERM)


class Link(Arguments):
    """Find the graph's entities in a text, choosing among namesakes by context."""

    text: str
    under: str | None = Field(None, description="Only entities of or below this class.")
    limit: int = Field(100, ge=1, le=1000, description="The most mentions.")


class Update(Arguments):
    """Change the graph with a SPARQL update. It makes one revision, which the graph's owner can revert."""

    update: str = Field(description="The SPARQL Update text.")
    message: str | None = Field(None, description="What the log should say of the change.")


# A job takes the graph, then its tool's arguments in the order above.
TOOLS: dict[str, tuple[type[Arguments], Callable[..., str]]] = {
    "profile": (Profile, answers.profile),
    "search": (Search, answers.search),
    "describe": (Describe, answers.describe),
    "query": (Query, answers.query),
    "named_query": (NamedQuery, answers.query),
    "validate": (Validate, answers.validate),
    "why": (Why, answers.why),
    "link": (Link, answers.link),
    "update": (Update, answers.update),
}
