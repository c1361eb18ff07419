"""An ontology project: the files that `ontoloom.toml` names, and how they are checked."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from kg.errors import InputError, NotFoundError
from kg.resources import shipped
from kg.sparql.catalog import read_text

FILE_NAME = "ontoloom.toml"
PROFILES = ("owl-rl", "rdfs", "off")

type PathLike = str | os.PathLike[str]
type Paths = PathLike | Iterable[PathLike] | None

_PATH_KEYS = ("ontology", "imports", "shapes", "data", "questions", "rules")
_KEYS: dict[str, type] = {
    **dict.fromkeys((*_PATH_KEYS, "namespaces", "formats"), list),
    **dict.fromkeys(("name", "reasoning", "fail_on"), str),
    **dict.fromkeys(("lint", "ignore"), dict),
    "validate_inferred": bool,
}
_KINDS = {list: "text or a list of texts", str: "text", dict: "a table", bool: "true or false"}


@dataclass(frozen=True)
class Project:
    """`file` is None for loose ontology files. `lint` gives rules their levels, and `ignore` their exempt terms."""

    name: str
    ontology: tuple[Path, ...]
    file: Path | None = None
    imports: tuple[Path, ...] = ()
    shapes: tuple[Path, ...] = ()
    data: tuple[Path, ...] = ()
    questions: tuple[Path, ...] = ()
    rules: tuple[Path, ...] = ()
    namespaces: tuple[str, ...] = ()
    formats: tuple[str, ...] = ("ttl", "owl")
    reasoning: str = "owl-rl"
    validate_inferred: bool = False
    fail_on: str = "error"
    lint: Mapping[str, str] = field(default_factory=dict)
    ignore: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def output_folder(self) -> Path:
        """Where its site and releases go: beside the project file, but never inside the installed package."""
        is_shipped = self.file and self.file.is_relative_to(shipped("ontologies"))
        return self.file.parent if self.file and not is_shipped else Path()

    def holds(self, path: Path) -> bool:
        """Whether a file is one of the ontology's own."""
        return any(path.resolve().is_relative_to(own.resolve()) for own in self.ontology)

    def extended(self, **paths: Paths) -> Project:
        """This project with more `shapes`, `data`, `questions` or `rules`."""
        longer: dict[str, Any] = {key: (*getattr(self, key), *as_paths(more)) for key, more in paths.items()}
        return replace(self, **longer)


@dataclass(frozen=True)
class Stored:
    """A target that is never a file: the library's ontology of this name or IRI, or else the store's default graph."""

    name: str | None = None


def as_paths(given: Paths) -> tuple[Path, ...]:
    return tuple(Path(one).expanduser() for one in ([given] if isinstance(given, str | os.PathLike) else given or ()))


def nearest_project(folder: Path = Path()) -> Project | None:
    """The project in a folder or in one above it."""
    for place in (folder.resolve(), *folder.resolve().parents):
        if (place / FILE_NAME).is_file():
            return read_project(Path(os.path.relpath(place / FILE_NAME)))
    return None


def find_project(target: Paths = None) -> Project:
    """The project that is meant by a folder, a project file, ontology files, a shipped ontology, or nothing."""
    paths = as_paths(target)
    if not paths:
        if project := nearest_project():
            return project
        raise NotFoundError(
            f"there is no {FILE_NAME} here or above. Name an ontology file, or start a project with `kg onto init`."
        )
    first = paths[0]
    if len(paths) == 1:
        if str(first).isalpha() and not first.exists() and shipped("ontologies", str(first), FILE_NAME).is_file():
            first = shipped("ontologies", str(first))
        if first.suffix == ".toml" or (first / FILE_NAME).is_file():
            return read_project(first / FILE_NAME if first.is_dir() else first)
    around = nearest_project(first.parent)
    if around and all(map(around.holds, paths)):
        others = tuple(own for own in around.ontology if own.resolve() not in {path.resolve() for path in paths})
        return replace(around, ontology=paths, imports=(*others, *around.imports))
    return Project(first.name.partition(".")[0] or first.resolve().name, paths)


def read_project(file: Path) -> Project:
    try:
        table = tomllib.loads(read_text(file))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file}: {error}") from None
    values = {key: _checked(file, key, value) for key, value in table.items()}
    for key in values.keys() & _PATH_KEYS:
        values[key] = tuple(path for pattern in values[key] for path in _matches(file, key, pattern))
    if not values.get("ontology"):
        raise InputError(f'{file} names no ontology; add a line such as ontology = "pizza.ttl"')
    if values.get("reasoning", "off") not in PROFILES:
        raise InputError(f"{file}: reasoning is one of {', '.join(PROFILES)}, not {values['reasoning']!r}")
    values["ignore"] = {rule: _texts(file, rule, names) for rule, names in values.get("ignore", {}).items()}
    return Project(**{"name": values["ontology"][0].name.partition(".")[0], **values, "file": file})


def _checked(file: Path, key: str, value: Any) -> Any:
    if key not in _KEYS:
        near = get_close_matches(key, _KEYS, 1)
        hint = f"did you mean {near[0]}?" if near else f"the settings are {', '.join(_KEYS)}"
        raise InputError(f"{file}: {key} is no setting; {hint}")
    if _KEYS[key] is list:
        return _texts(file, key, value)
    if not isinstance(value, _KEYS[key]):
        raise InputError(f"{file}: {key} must be {_KINDS[_KEYS[key]]}")
    return value


def _texts(file: Path, key: str, value: Any) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise InputError(f"{file}: {key} must be {_KINDS[list]}")
    return tuple(items)


def _matches(file: Path, key: str, pattern: str) -> list[Path]:
    path = Path(os.path.normpath(file.parent / pattern))
    found = sorted(path.parent.glob(path.name)) if "*" in path.name else [path] * path.exists()
    if not found:
        raise NotFoundError(f"{file}: {key} names {pattern}, which does not exist")
    return found
