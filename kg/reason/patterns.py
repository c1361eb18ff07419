"""Patterns: properties declared equivalent to property paths (Ouksili et al., PatEx, NLDB 2016).

They are kept as triples `property ol:equivalentPath "path"` in a graph of their own, and are never materialised.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kg.errors import InputError
from kg.store.paths import Inverse, Path, Sequence
from kg.store.snapshot import Snapshot
from kg.store.terms import OL, SYSTEM, Term, lexical, literal, local_name

PATTERNS: Term = SYSTEM.patterns
RELATED: Term = OL.related
"""The property of patterns whose matches belong together: `ol:related` is equivalent to any number of paths."""
SAME_VALUE: Term = OL.sameValue
"""The stem of the properties that link resources with a value in common."""


@dataclass(frozen=True)
class Pattern:
    """`property` also holds between any two different resources that `path` connects."""

    property: Term
    path: Path
    text: str
    """The path in SPARQL syntax, with full IRIs."""

    def shared(self) -> Term | None:
        """`p`, if the path is `p/^p`: its matches are the resources that share a value of `p`."""
        match self.path:
            case Sequence((str() as forward, Inverse(backward))) if forward == backward:
                return forward
        return None

    def is_same_value(self) -> bool:
        return self.property.startswith(SAME_VALUE[:-1] + ".")

    def names(self, shorten: Callable[[Term], str]) -> set[str]:
        """The ways in which a person may write the property."""
        return {
            self.property,
            lexical(self.property),
            shorten(self.property),
            lexical(self.property).removeprefix(str(OL)),
        }

    def shown(self, shorten: Callable[[Term], str]) -> str:
        """The path with prefixed names."""
        from kg.sparql import to_sparql

        return to_sparql(self.path, shorten=shorten)

    def quad(self) -> tuple[Term, Term, Term, Term]:
        return self.property, OL.equivalentPath, literal(self.text), PATTERNS

    def to_json(self) -> dict[str, Any]:
        return {"property": lexical(self.property), "path": self.text}


def same_value(property: Term) -> Pattern:
    """The pattern `ol:sameValue.NAME`, between the resources that share a value of a property."""
    path = Sequence((property, Inverse(property)))
    return Pattern(OL[f"sameValue.{local_name(property)}"], path, f"{property}/^{property}")


def declared(property: Term, path: Path, snapshot: Snapshot) -> Pattern:
    """The pattern that a person means. With `SAME_VALUE`, the path is the property whose values are shared."""
    from kg.sparql import to_sparql

    pattern = Pattern(property, path, to_sparql(path))
    if property != SAME_VALUE:
        return pattern
    shared = path if isinstance(path, str) else pattern.shared()
    if shared is None:
        raise InputError("sameValue takes the one property whose values are shared, not a longer path")
    pattern = same_value(shared)
    if any(other.property == pattern.property and other.shared() != shared for other in patterns(snapshot)):
        raise InputError(
            f"{pattern.property} already stands for another property of that name; "
            f"choose a property of your own, with the path {pattern.text}"
        )
    return pattern


def patterns(snapshot: Snapshot) -> tuple[Pattern, ...]:
    """The patterns of a snapshot that still has its set-aside graphs, by property."""

    def read() -> tuple[Pattern, ...]:
        rows = sorted(snapshot.decode(snapshot.match(p=OL.equivalentPath, g=PATTERNS).select("s", "o")).rows())
        if not rows:
            return ()
        from kg.sparql import parse_path

        return tuple(Pattern(property, parse_path(lexical(text)), lexical(text)) for property, text in rows)

    return snapshot.cached("patterns", read)
