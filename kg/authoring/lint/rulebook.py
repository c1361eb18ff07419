"""Lint rules: the shipped `.rq` files and a project's own."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from kg.authoring.project import Project
from kg.authoring.queries import QueryFile, query_files
from kg.errors import InputError

LEVELS = ("error", "warning", "info")
OFF = "off"
SCOPES = ("own", "stated", "any")
"""Which `?term`s count: those in the ontology's namespaces, all that its files describe, or all that they mention."""

_SHIPPED = Path(__file__).parent / "rules"
_VARIABLE = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Rule:
    """A SELECT query whose `?term` has a fault. `message` may hold other variables in braces."""

    name: str
    level: str
    description: str
    message: str
    fix: str
    scope: str
    file: QueryFile

    @classmethod
    def of(cls, file: QueryFile) -> Rule:
        level, scope = file.fields.get("level", "warning").lower(), file.fields.get("scope", "own")
        check_level(level, (*LEVELS, OFF), str(file.path))
        if scope not in SCOPES:
            raise InputError(f"{file.path}: the scope is one of {', '.join(SCOPES)}, not {scope!r}")
        message = file.fields.get("message", "")
        return cls(file.path.stem, level, file.title, message, file.fields.get("fix", ""), scope, file)

    def worded(self, values: Mapping[str, str]) -> str:
        """The message for one solution; without a `message`, the description and the other values."""
        if self.message:
            return _VARIABLE.sub(lambda slot: values.get(slot[1], slot[0]), self.message)
        return ": ".join(filter(None, (self.description.rstrip("."), ", ".join(filter(None, values.values())))))

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "file"} | {"query": self.file.text}


def check_level(level: object, allowed: Collection[str], where: str) -> None:
    if level not in allowed:
        raise InputError(f"{where}: a level is one of {', '.join(allowed)}, not {level!r}")


def rules_for(project: Project | None = None, only: Iterable[str] = (), skip: Iterable[str] = ()) -> list[Rule]:
    """The rules in force, the gravest first. A project's rule replaces the shipped one of its name."""
    project, only, skip = project or Project("", ()), set(only), set(skip)
    rules = {file.path.stem: Rule.of(file) for file in query_files([_SHIPPED, *project.rules])}
    for name in (*only, *skip, *project.lint, *project.ignore):
        if name not in rules:
            near = get_close_matches(name, rules, 1)
            where = "" if name in only | skip else f"{project.file}: "
            hint = f"did you mean {near[0]}?" if near else "`kg onto lint --list` shows the rules"
            raise InputError(f"{where}there is no lint rule {name!r}; {hint}")
    for name, level in project.lint.items():
        check_level(level, (*LEVELS, OFF), f"{project.file}, {name}")
        if level != OFF or name not in only:
            rules[name] = replace(rules[name], level=level)
    chosen = [
        rule for name, rule in rules.items() if rule.level != OFF and name in (only or rules) and name not in skip
    ]
    return sorted(chosen, key=lambda rule: (LEVELS.index(rule.level), rule.name))
