"""Queries that run by name: the files in the user's `queries/` folder, then the shipped ones."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from kg.errors import InputError, NotFoundError
from kg.resources import shipped

_PARAMETER = re.compile(r"^\s*#\s*param:\s*[?$]?(\w+)\s*(?:-\s*(.*?))?\s*$", re.MULTILINE)


@dataclass(frozen=True)
class NamedQuery:
    """A query file. Its first comment describes it, and `# param: name - meaning` lines declare its parameters."""

    name: str
    description: str
    params: dict[str, str]
    text: str

    @classmethod
    def read(cls, name: str, path: Path) -> NamedQuery:
        text = read_text(path)
        comment = re.match(r"\s*#+(?!\s*param:)(.*)", text)
        return cls(name, comment[1].strip() if comment else "", dict(_PARAMETER.findall(text)), text)

    def to_json(self) -> dict[str, object]:
        return {"name": self.name, "description": self.description, "params": self.params, "text": self.text}


def read_text(path: Path) -> str:
    """The text of a query or update file."""
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def query_files(folder: Path = Path("queries")) -> dict[str, Path]:
    """The file of each name. A name is only ever looked up here, and never made into a path."""
    return {
        path.relative_to(root).with_suffix("").as_posix(): path
        for root in (shipped("queries"), folder)
        for path in sorted(root.rglob("*.rq"))
    }


def named_query(name: str) -> NamedQuery:
    """The query with this name. The folder may be left out where that leaves no doubt."""
    files = query_files()
    wanted = name.removesuffix(".rq")
    matches = [wanted] if wanted in files else [known for known in files if known.endswith(f"/{wanted}")]
    if len(matches) != 1:
        near = matches or get_close_matches(wanted, files, 3)
        hint = f"did you mean {' or '.join(near)}?" if near else "`kg query --list` shows the names"
        raise NotFoundError(f"there is no query file or named query {name!r}; {hint}")
    return NamedQuery.read(matches[0], files[matches[0]])
