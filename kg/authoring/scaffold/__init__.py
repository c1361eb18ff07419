"""A new project, from the files in this folder."""

import re
from contextlib import ExitStack
from pathlib import Path
from string import Template

from kg.authoring.project import FILE_NAME
from kg.errors import InputError
from kg.files import replacing
from kg.store import terms

_FILES = {
    "project.toml": FILE_NAME,
    "ontology.ttl": "{name}.ttl",
    "shapes.ttl": "shapes/{name}-shapes.ttl",
    "examples.ttl": "examples/examples.ttl",
    "items.rq": "questions/items.rq",
    "items.csv": "questions/items.csv",
    "ci.yml": ".github/workflows/ontology.yml",
    "gitignore": ".gitignore",
    "README.md": "README.md",
}
_OPTIONAL = (".gitignore", "README.md")
_TAKEN = ("dcterms", "owl", "rdf", "rdfs", "sh", "skos", "xsd", "example")


def init(
    folder: Path,
    *,
    name: str | None = None,
    iri: str | None = None,
    prefix: str | None = None,
    title: str | None = None,
) -> list[Path]:
    """Write a project that passes its own tests, and give its files. Nothing that exists is overwritten."""
    name = re.sub(r"[^a-z0-9]+", "-", (name or folder.resolve().name).lower()).strip("-") or "ontology"
    if prefix is not None and (not re.fullmatch(r"[A-Za-z](?:[\w-]*\w)?", prefix, re.ASCII) or prefix in _TAKEN):
        raise InputError(f"{prefix!r} cannot be the prefix: use letters and digits, and none of {', '.join(_TAKEN)}")
    iri = terms.iri(iri or f"https://example.org/{name}")[1:-1]
    title = " ".join((title or f"{name.replace('-', ' ').capitalize()} ontology").split())
    values = {
        "name": name,
        "iri": iri.rstrip("#"),
        "namespace": iri if iri.endswith(("#", "/")) else f"{iri.partition('#')[0]}#",
        "prefix": prefix or (name if name[0].isalpha() and name not in _TAKEN else "onto"),
        "title": title,
        "title_literal": terms.literal(title, language="en"),
    }
    targets = {source: folder / target.format(name=name) for source, target in _FILES.items()}
    if taken := [str(path) for source, path in targets.items() if path.exists() and _FILES[source] not in _OPTIONAL]:
        raise InputError(f"nothing was written, since these exist already: {', '.join(taken)}")
    targets = {source: path for source, path in targets.items() if not path.exists()}
    with ExitStack() as drafts:
        for source, path in targets.items():
            text = Template((Path(__file__).parent / f"{source}.in").read_text("utf-8")).safe_substitute(values)
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts.enter_context(replacing(path)).write_bytes((_tidy(text) if path.suffix == ".ttl" else text).encode())
    return list(targets.values())


def _tidy(turtle: str) -> str:
    from kg.authoring.formatting import formatted_text
    from kg.store.formats import Source

    return formatted_text(Source("new.ttl", turtle.encode()))
