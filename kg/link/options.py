"""What a caller may choose about linking."""

from dataclasses import dataclass
from enum import StrEnum

from kg.errors import InputError


class Method(StrEnum):
    """How the candidates of a passage's mentions are ranked."""

    PAGERANK = "pagerank"
    NAIVE = "naive"
    LOCAL = "local"
    """Each mention alone: by name, popularity and context."""


class Measure(StrEnum):
    """How related two entities are."""

    COMBINED = "combined"
    ANCESTRY = "ancestry"
    ACTIVATION = "activation"
    MILNE_WITTEN = "milne-witten"
    PMI = "pmi"
    DIRECT = "direct"


@dataclass(frozen=True, slots=True)
class Options:
    """The choices of `KnowledgeGraph.linker`, checked, with IRIs as terms."""

    under: tuple[str, ...] = ()
    given_spans: bool = False
    overlaps: bool = False
    lang: str | None = None
    method: Method = Method.PAGERANK
    relatedness: Measure = Measure.COMBINED
    popularity: str | None = None
    unknown: bool | None = None
    negation: bool = False
    rivals: int = 0
    min_score: float = 0.0


def chosen[E: StrEnum](choices: type[E], name: str) -> E:
    """The member that a name such as `milne-witten` or `Milne_Witten` means."""
    try:
        return choices(name.lower().replace("_", "-"))
    except ValueError:
        raise InputError(
            f"no {choices.__name__.lower()} is called {name!r}: choose from {', '.join(choices)}"
        ) from None
