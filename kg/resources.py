"""Where the shipped ontologies, shapes and queries are."""

from importlib import import_module
from pathlib import Path
from typing import Literal

DOMAINS = ("ultrasound", "weather", "messaging")


def shipped(kind: Literal["ontologies", "shapes", "queries"], *parts: str) -> Path:
    """The path of a shipped folder or file, such as `shipped("shapes", "weather")`."""
    return Path(import_module(f"kg.{kind}").__path__[0]).joinpath(*parts)
