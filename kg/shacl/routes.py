"""Facts about property paths that hold in any graph."""

from collections.abc import Iterator

from kg.store import paths
from kg.store.paths import Path


def single_steps(path: Path) -> Iterator[Path]:
    """The steps of one triple that a path is made of, each in the direction in which it is walked."""
    match path:
        case str() | paths.Negated() | paths.Inverse(str() | paths.Negated()):
            yield path
        case paths.Inverse(inner):
            yield from single_steps(paths.inverted(inner))
        case paths.Sequence(parts) | paths.Alternative(parts):
            yield from (step for part in parts for step in single_steps(part))
        case _:
            yield from single_steps(path.path)


def is_nullable(path: Path) -> bool:
    """Whether a path can end where it starts without using a triple."""
    match path:
        case paths.Sequence(parts):
            return all(map(is_nullable, parts))
        case paths.Alternative(parts):
            return any(map(is_nullable, parts))
        case paths.Inverse(inner) | paths.OneOrMore(inner):
            return is_nullable(inner)
    return isinstance(path, paths.ZeroOrMore | paths.ZeroOrOne)


def can_use(path: Path, predicate: str) -> bool:
    """Whether a triple with a predicate can be a step of a path."""
    links = (step.path if isinstance(step, paths.Inverse) else step for step in single_steps(path))
    return any(
        predicate not in link.predicates if isinstance(link, paths.Negated) else link == predicate for link in links
    )
