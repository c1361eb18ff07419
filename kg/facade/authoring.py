"""Daily work on an ontology. It lives in files; the store gives the library, and the data that an edit would affect."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, cast

from kg.errors import InputError, RejectedError
from kg.facade.core import Core

if TYPE_CHECKING:
    from kg.authoring.diff import Diff
    from kg.authoring.editing import Proposal, TermSource
    from kg.authoring.edition import Edition, Reader
    from kg.authoring.formatting import Formatted
    from kg.authoring.impact import Impact
    from kg.authoring.lint import LintReport, Rule
    from kg.authoring.project import Paths, Project, Stored
    from kg.authoring.release import Release
    from kg.authoring.site import Site
    from kg.authoring.template import Templated
    from kg.authoring.testing import Verdict
    from kg.authoring.world import World
    from kg.graph import KnowledgeGraph
    from kg.mapping.sheets import DateOrder
    from kg.store.formats import Source
    from kg.store.journal import Revision


class EditConflictError(RejectedError):
    """An edit of a term that someone else has changed since it was read."""

    status = 409


class Authoring(Core):
    """A `target` is a project's folder or file, ontology files, or a shipped ontology; by default the nearest project.

    Lint, test and docs also take the name of a library ontology and, where there is no project, this graph itself.
    """

    def onto_init(
        self,
        folder: str | os.PathLike[str] = ".",
        *,
        name: str | None = None,
        iri: str | None = None,
        prefix: str | None = None,
        title: str | None = None,
    ) -> list[Path]:
        """Start a project with an ontology, shapes, examples, a competency question and a CI file."""
        from kg.authoring.scaffold import init

        return init(Path(folder), name=name, iri=iri, prefix=prefix, title=title)

    def onto_template(
        self,
        *sheets: str | os.PathLike[str] | bytes,
        out: str | os.PathLike[str] | None = None,
        input: Paths = None,
        prefixes: Mapping[str, str] | None = None,
        ontology_iri: str | None = None,
        sheet: str | None = None,
        encoding: str = "utf-8-sig",
        date_order: DateOrder | None = None,
        force: bool = False,
    ) -> Templated:
        """Turn CSV or xlsx sheets into OWL. Labels and prefixes come from them and from the `input` ontologies.

        An `out` that holds other work than the sheets' is replaced only with `force`.
        """
        from kg.authoring.project import as_paths
        from kg.authoring.template import from_sheets, read_table, save

        reader, inputs = self._edition_reader(), as_paths(input)
        if out and any(Path(out).resolve() == Path(one).resolve() for one in sheets if not isinstance(one, bytes)):
            raise InputError(f"{out} is the sheet itself; write to another file")
        tables = [
            read_table(one if isinstance(one, bytes) else Path(one), sheet=sheet, encoding=encoding) for one in sheets
        ]
        context = reader.with_imports(reader.read(inputs))
        context = replace(context, declared={**self.prefixes.remembered, **context.declared})
        made = from_sheets(tables, context, prefixes or {}, ontology=ontology_iri, date_order=date_order)
        if out:
            save(made, Path(out), reader, force=force)
        return made

    def onto_lint(
        self,
        target: Paths | Stored = None,
        *,
        text: str | None = None,
        only: Iterable[str] = (),
        skip: Iterable[str] = (),
        rules: Paths = None,
        namespaces: Iterable[str] = (),
        fail_on: str | None = None,
        skip_bad: bool = False,
    ) -> LintReport:
        """Look for faults in an ontology's files, or in the document `text`. `rules` are more query files."""
        from kg.authoring.lint import lint, rules_for

        project, edition = self._targeted(target, text, skip_bad)
        project = replace(project, namespaces=(*project.namespaces, *namespaces), fail_on=fail_on or project.fail_on)
        return lint(edition, project, rules_for(project.extended(rules=rules), only, skip), self.settings)

    def onto_lint_rules(self, project: Project | None = None) -> list[Rule]:
        """The shipped lint rules, or those in force in a project."""
        from kg.authoring.lint import rules_for

        return rules_for(project)

    def onto_format(
        self,
        target: Paths = None,
        *,
        out: str | os.PathLike[str] | None = None,
        check: bool = False,
        skip_bad: bool = False,
    ) -> list[Formatted]:
        """Give files one stable layout, in place or in `out`. With `check`, nothing is written."""
        from kg.authoring.formatting import format_files
        from kg.authoring.project import find_project
        from kg.store.formats import find_sources

        sources = find_sources(find_project(target).ontology)
        return format_files(sources, out, write=not check, settings=self.settings, skip_bad=skip_bad)

    def onto_diff(
        self, old: str | os.PathLike[str] | Source, new: str | os.PathLike[str] | Source, *, skip_bad: bool = False
    ) -> Diff:
        """What changed between files, folders or projects. `REVISION:FILE` is from git, and a name from the library."""
        from concurrent.futures import ThreadPoolExecutor

        from kg.authoring.diff import diff
        from kg.authoring.edition import prefixes_of

        reader = self._edition_reader(skip_bad)
        with ThreadPoolExecutor(2) as threads:
            before, after = threads.map(lambda side: self._shelved(side) or reader.read([side]), (old, new))
        prefixes = prefixes_of({**before.declared, **after.declared})
        return diff(before.quads, after.quads, prefixes, language=self.settings.language)

    def onto_test(
        self,
        target: Paths | Stored = None,
        *,
        text: str | None = None,
        data: Paths = None,
        shapes: Paths = None,
        questions: Paths | Mapping[str, str] = None,
        skip: Iterable[str] = (),
        accept: bool = False,
        dl: bool = False,
    ) -> Verdict:
        """Run lint, the consistency check, the shapes and the questions. `accept` records the present answers.

        `questions` are files, or queries by name. `skip` names lint rules.
        """
        from kg.authoring.questions import given_questions
        from kg.authoring.testing import run_tests

        project, edition = self._targeted(target, text)
        asked, files = (given_questions(questions), None) if isinstance(questions, Mapping) else ([], questions)
        project = project.extended(data=data, shapes=shapes, questions=files)
        return run_tests(project, edition, self._edition_reader(), asked=asked, skip=skip, accept=accept, dl=dl)

    def onto_docs(
        self, target: Paths = None, *, out: str | os.PathLike[str] | None = None, skip_bad: bool = False
    ) -> Site:
        """Write a static site with the hierarchy, search, and a page and diagram for each term."""
        from kg.authoring.site import build_site
        from kg.authoring.testing import questions_of

        project, edition = self._targeted(target, skip_bad=skip_bad)
        folder = Path(out or project.output_folder / "site")
        return build_site(edition, project, questions_of(project), folder, self.settings.language)

    def onto_release(
        self,
        version: str | None = None,
        target: Paths = None,
        *,
        out: str | os.PathLike[str] | None = None,
        previous: str | os.PathLike[str] | None = None,
        day: date | None = None,
        skip: Iterable[str] = (),
        force: bool = False,
        dl: bool = False,
    ) -> Release:
        """Test the project, then write its base, merged and reasoned files and a change list to `out/version`."""
        from kg.authoring.project import find_project
        from kg.authoring.release import release

        project, day = find_project(target), day or date.today()
        root, earlier = Path(out or project.output_folder / "releases"), Path(previous) if previous else None
        return release(
            project,
            self._edition_reader(),
            version or day.isoformat(),
            root,
            day=day,
            previous=earlier,
            skip=skip,
            force=force,
            dl=dl,
        )

    def onto_impact(
        self,
        new: str | os.PathLike[str] | Source,
        *,
        old: Paths = None,
        project: Paths = None,
        data: Paths = None,
        shapes: Paths = None,
        questions: Paths = None,
    ) -> Impact:
        """What a new edition of an ontology would do to inferences, to valid instances and to questions' answers.

        Given a `project`, or an `old` edition and an empty graph, it works on files. Otherwise the new edition takes
        the place of the one in this graph, whose other triples are the data.
        """
        from kg.authoring.comparing import impact_on_graph, impact_on_project
        from kg.authoring.project import Project, as_paths, find_project

        reader, olds = self._edition_reader(), as_paths(old)
        more = {"data": data, "shapes": shapes, "questions": questions}
        if project or (olds and not len(self)):
            chosen = find_project(project) if project else Project("", ())
            return impact_on_project(chosen.extended(**more), new, olds, reader)
        edition = reader.with_imports(reader.read([new])).complete()
        former = reader.read(olds) if olds else None
        return impact_on_graph(Project("", ()).extended(**more), self._world(), edition, former, reader)

    def onto_term(self, term: str) -> TermSource:
        """What the store states of a term, in words and as Turtle that `onto_edit` takes back."""
        from kg.authoring.editing import term_source

        return term_source(self.snapshot(), self._iri_term(term), self.prefixes, self.settings.language)

    def onto_preview(
        self,
        term: str | None = None,
        turtle: str | None = None,
        *,
        add: str | None = None,
        remove: str | None = None,
        ontology: str | None = None,
        questions: Mapping[str, str] | None = None,
    ) -> Impact:
        """The impact that `onto_edit` would have, with nothing written.

        `ontology` is the text of a whole new edition, in place of an edit. `questions` are SPARQL queries by name.
        """
        from kg.authoring.comparing import with_edition
        from kg.authoring.diff import diff
        from kg.authoring.editing import staged_diff
        from kg.authoring.impact import impact
        from kg.authoring.questions import given_questions
        from kg.shacl.reader import read_shapes
        from kg.store.formats import Source
        from kg.store.transaction import Transaction

        world = self._world()
        if ontology is None:
            scratch = Transaction(world.snapshot, "", "")
            self._proposal(term, turtle, add, remove).stage(scratch, self.prefixes)
            staged = scratch.snapshot
            edit = staged_diff(world.snapshot, staged, self.prefixes, self.settings.language)
        elif term or turtle or add or remove:
            raise InputError("give a whole ontology or an edit, not both")
        else:
            edition = self._edition_reader().read([Source.of_data(ontology, "the ontology")])
            staged, former = with_edition(world.snapshot, edition)
            edit = diff(former, edition.quads, self.prefixes, language=self.settings.language)
        guard = cast("KnowledgeGraph", self)._current_guard()
        before, after = (
            guard.shapes(side, self.prefixes)
            if guard
            else read_shapes(side.visible(), skip_bad=True, prefixes=self.prefixes)
            for side in (world.snapshot, staged)
        )
        return impact(world, staged, edit, (before, after), given_questions(questions or {}))

    def onto_edit(
        self,
        term: str | None = None,
        turtle: str | None = None,
        *,
        add: str | None = None,
        remove: str | None = None,
        revision: int | None = None,
        message: str | None = None,
        author: str | None = None,
    ) -> Revision:
        """Replace what is said of `term` by `turtle`, remove and add triples, as one revision.

        Given the `revision` at which the term was read, the edit is refused if the term has changed since.
        """
        proposal = self._proposal(term, turtle, add, remove)
        with self.transaction(message or "edit a term", author=author) as transaction:
            if revision is not None and proposal.conflicts(self.snapshot(revision), transaction.snapshot):
                raise EditConflictError(
                    f"{term} has changed since revision {revision}; read it again. Nothing was saved."
                )
            proposal.stage(transaction, self.prefixes)
        return transaction.result

    def _proposal(self, term: str | None, turtle: str | None, add: str | None, remove: str | None) -> Proposal:
        from kg.authoring.editing import Proposal

        return Proposal(self._iri_term(term) if term else None, turtle, add, remove)

    def _iri_term(self, term: str) -> str:
        return f"<{self.prefixes.expand(term)}>"

    def _edition_reader(self, skip_bad: bool = False) -> Reader:
        from kg.authoring.edition import Reader

        return Reader(self.settings, self.snapshot, skip_bad)

    def _targeted(
        self, target: Paths | Stored, text: str | None = None, skip_bad: bool = False
    ) -> tuple[Project, Edition]:
        """The project that a target means, and its ontology with the imports."""
        from kg.authoring.project import Project, Stored, as_paths, find_project, nearest_project
        from kg.store.formats import Source

        reader = self._edition_reader(skip_bad)
        if text is not None:
            edition: Edition | None = reader.read([Source.of_data(text)])
        elif isinstance(target, Stored):
            edition = self._stored(target.name)
        elif paths := as_paths(target):
            edition = None if paths[1:] else self._shelved(paths[0])
        else:
            edition = self._stored() if not nearest_project() and len(self) else None
        if edition:
            return Project("ontology", ()), reader.with_imports(edition)
        project = find_project(paths)
        return project, reader.of_project(project)

    def _shelved(self, given: str | os.PathLike[str] | Source) -> Edition | None:
        """The library's ontology of this name, unless a file has the name."""
        from kg.authoring.library.records import holdings

        if not isinstance(given, str | os.PathLike) or Path(given).exists():
            return None
        names = {key: one.iri for one in holdings(self.snapshot()).values() for key in (one.name, str(Path(one.iri)))}
        iri = names.get(str(Path(given)))
        return self._stored(iri) if iri else None

    def _stored(self, name: str | None = None) -> Edition:
        from kg.authoring.edition import Edition
        from kg.authoring.library.shelf import Shelf

        snapshot = self.snapshot()
        if name:
            shelf = Shelf.of(snapshot)
            quads = snapshot.match(g=shelf.holdings[shelf.find(name)].graph)
        else:
            quads = snapshot.visible().match()
        return Edition((), snapshot.decode(quads), self.prefixes.remembered)

    def _world(self) -> World:
        from kg.authoring.world import World

        return World(self.snapshot(), self.prefixes, self.settings)
