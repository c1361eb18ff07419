"""Writing the site's files."""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kg.authoring.edition import Edition
from kg.authoring.folders import replacing_folder
from kg.authoring.ownership import own_terms
from kg.authoring.project import Project
from kg.authoring.questions import Question
from kg.authoring.site.catalogue import Catalogue, Entry, tree
from kg.authoring.site.diagrams import neighbourhood, overview
from kg.errors import InputError
from kg.pages import environment, render
from kg.store import formats

_MARK = ".ontoloom-site"
_OWN_FILES = (_MARK, "index.html", "site.css", "search.js", "terms.js", "ontology.ttl", "terms")
_GROUPS = {
    "Classes": ("class",),
    "Object properties": ("object property",),
    "Data properties": ("data property",),
    "Other properties": ("annotation property", "property"),
    "Concepts": ("concept",),
    "Individuals": ("individual",),
    "Other terms": ("datatype", "shape", "term"),
}
_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Site:
    """Where a site was written, and how many terms have a page."""

    index: str
    terms: int
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def build_site(
    edition: Edition, project: Project, questions: Sequence[Question], out: Path, language: str = "en"
) -> Site:
    """Write the site whole. Files that someone added to an earlier one, such as a CNAME, stay."""
    if out.exists() and not (out / _MARK).exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} holds files that are no site of ours; choose a new or empty folder with -o")
    own = set(own_terms(edition, project.namespaces))
    catalogue = Catalogue(edition, own, language, reasoned=project.reasoning == "owl-rl")
    with replacing_folder(out) as draft:
        (draft / "terms").mkdir()
        for name, text in _files(catalogue, edition, project, questions, language):
            (draft / name).write_bytes(text.encode())
        formats.write(edition.quads, draft / "ontology.ttl", "ttl", edition.prefixes)
        if out.exists():

            def ours(folder: str, names: list[str]) -> Sequence[str]:
                return _OWN_FILES if Path(folder) == out else ()

            shutil.copytree(out, draft, symlinks=True, ignore=ours, dirs_exist_ok=True)
    notes = tuple(f"the import {iri} was not found, so its terms have no labels here" for iri in edition.missing)
    return Site(str(out / "index.html"), len(catalogue.entries.keys() - {edition.iri}), notes)


def _files(
    catalogue: Catalogue, edition: Edition, project: Project, questions: Sequence[Question], language: str
) -> Iterator[tuple[str, str]]:
    header = catalogue.entries.get(edition.iri or "")
    entries = sorted((one for one in catalogue.entries.values() if one is not header), key=lambda one: one.order)
    name = catalogue.names.labels.get(edition.iri or "", project.name)
    live = [one for one in entries if not one.is_obsolete]
    groups = {title: [one for one in live if one.kind in kinds] for title, kinds in _GROUPS.items()}
    groups["Obsolete terms"] = [one for one in entries if one.is_obsolete]
    groups = {title: members for title, members in groups.items() if members}
    pages = {entry.term: entry.page for entry in entries}
    shared = {"site": name, "language": language, "catalogue": catalogue, "pages": pages, "groups": groups}
    yield _MARK, "`kg onto docs` made this folder, and may replace what it wrote here.\n"
    yield "site.css", environment().get_template("pages/base.css").render() + (_HERE / "site.css").read_text("utf-8")
    yield "search.js", (_HERE / "search.js").read_text("utf-8")
    yield "terms.js", f"const TERMS = {json.dumps(list(map(_searchable, entries)), separators=(',', ':'))};\n"
    yield (
        "index.html",
        render(
            "authoring/site/index.html",
            title=name,
            root="",
            header=header,
            trees={title: list(tree(members)) for title, members in groups.items()},
            diagram=overview(groups.get("Classes", [])),
            questions=questions,
            **shared,
        ),
    )
    for entry in entries:
        page = render(
            "authoring/site/term.html",
            title=entry.label,
            root="../",
            entry=entry,
            diagram=neighbourhood(entry),
            **shared,
        )
        yield f"terms/{entry.page}", page


def _searchable(entry: Entry) -> list[object]:
    return [
        entry.label,
        entry.short,
        entry.page,
        "obsolete" if entry.is_obsolete else entry.kind,
        entry.synonyms,
        entry.definition[:200],
    ]
