"""`kg onto`: the daily work on an ontology of one's own."""

import sys
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from kg import InputError, KnowledgeGraph
from kg.cli.options import JsonOption, StoreOption, reading, store_path
from kg.cli.output import json_lines, note, printable, table

commands = typer.Typer()


class DayOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


def _files(flag: str, help: str) -> Any:
    return typer.Option(flag, metavar="FILE", help=f"{help} Repeatable.")


Target = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[TARGET]...", help="A project's folder, or ontology files. Default: the nearest project."),
]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Go on past malformed parts of a file, and list them.")]
Everything = Annotated[bool, typer.Option("--all", help="List everything, not the first ten of each kind.")]
Markdown = Annotated[bool, typer.Option("--markdown", help="Print Markdown, for a pull request.")]
Dl = Annotated[bool, typer.Option("--dl", help="Reason with HermiT too, for all of OWL 2 DL. Needs Java.")]
Data = Annotated[list[Path] | None, _files("--data", "Instance data.")]
Shapes = Annotated[list[Path] | None, _files("--shapes", "SHACL shapes.")]
Questions = Annotated[list[Path] | None, _files("--questions", "A competency question, or a folder of them.")]
Files = Annotated[list[Path] | None, _files("--data", "An ontology file, as TARGET.")]
Skip = Annotated[list[str] | None, typer.Option(metavar="RULE", help="Leave this lint rule out. Repeatable.")]
Language = Annotated[str | None, typer.Option("--lang", metavar="TAG", help="The language of labels.")]


def _graph(store: Path | None = None, language: str | None = None) -> KnowledgeGraph:
    """The store if there is one, since imports may be in its library; else an empty graph."""
    settings: dict[str, Any] = {"language": language} if language else {}
    return reading(store, **settings) if store or store_path(store).exists() else KnowledgeGraph(**settings)


def _finish(ok: bool) -> None:
    raise typer.Exit(0 if ok else 1)


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(help="The project's folder.")] = Path(),
    name: Annotated[str | None, typer.Option(help="The ontology's name. Default: the folder's.")] = None,
    iri: Annotated[str | None, typer.Option(help="The ontology's IRI. Default: https://example.org/NAME")] = None,
    prefix: Annotated[str | None, typer.Option(help="The prefix of its terms. Default: its name.")] = None,
    title: Annotated[str | None, typer.Option(help="Its title.")] = None,
) -> None:
    """Start a project: an ontology, shapes, a competency question and a CI file."""
    for path in KnowledgeGraph().onto_init(folder, name=name, iri=iri, prefix=prefix, title=title):
        print(printable(path))
    note(f"next: {'' if folder == Path() else f'cd {folder} && '}kg onto test")


@commands.command()
def template(
    sheets: Annotated[list[Path], typer.Argument(metavar="SHEET...", help="CSV, TSV or xlsx, with a row a term.")],
    out: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write. Default: print Turtle.")
    ] = None,
    input: Annotated[
        list[Path] | None, _files("--input", "An ontology whose labels cells use. Default: the project's.")
    ] = None,
    prefix: Annotated[list[str] | None, typer.Option(metavar="NAME=IRI", help="A prefix. Repeatable.")] = None,
    ontology_iri: Annotated[str | None, typer.Option(metavar="IRI", help="Declare an ontology with this IRI.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet. Default: its first.")] = None,
    encoding: Annotated[str, typer.Option(help="The text encoding, such as cp1252.")] = "utf-8-sig",
    date_order: Annotated[DayOrder | None, typer.Option(help="How to read a date such as 01/02/2024.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an output file that holds other work.")] = False,
    store: StoreOption = None,
) -> None:
    """Turn sheets into OWL, with the column templates of ROBOT."""
    from kg.authoring.project import nearest_project

    if not input and (project := nearest_project()):
        input = [path for path in (*project.ontology, *project.imports) if not out or path.resolve() != out.resolve()]
    made = _graph(store).onto_template(
        *sheets,
        out=out,
        input=input,
        prefixes=dict(map(_binding, prefix or ())),
        ontology_iri=ontology_iri,
        sheet=sheet,
        encoding=encoding,
        date_order=date_order.value if date_order else None,
        force=force,
    )
    if not out:
        sys.stdout.write(made.text())
    note("\n".join([*made.notes, f"terms: {made.terms:,}; triples: {made.quads.height:,}"]))


def _binding(text: str) -> tuple[str, str]:
    """`ex=https://…`, or `ex: https://…` as ROBOT takes it."""
    import re

    if not (parts := re.fullmatch(r"\s*([\w.-]*)(?::?\s*=\s*|:\s+)<?([^\s<>]+:[^\s<>]*)>?\s*", text)):
        raise InputError(f"a prefix is written NAME=IRI, such as ex=https://example.org/; {text!r} is not")
    return parts[1], parts[2]


@commands.command()
def lint(
    target: Target = None,
    rule: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Run only this rule. Repeatable.")] = None,
    skip: Skip = None,
    rules: Annotated[list[Path] | None, _files("--rules", "A rule of your own, or a folder of them.")] = None,
    namespace: Annotated[
        list[str] | None,
        typer.Option(metavar="IRI", help="Check the terms that start so. Default: from the ontology's IRI."),
    ] = None,
    fail_on: Annotated[str | None, typer.Option(metavar="LEVEL", help="error (the default), warning or info.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the rules.")] = False,
    everything: Everything = False,
    skip_bad: SkipBad = False,
    data: Files = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Look for faults in an ontology. Exits with 1 if there is an error."""
    from kg.authoring.project import find_project, nearest_project

    graph, target = _graph(store), [*(target or ()), *(data or ())]
    if listing:
        found = graph.onto_lint_rules(find_project(target) if target else nearest_project())
        rows = [(one.name, one.level, one.description, one.fix) for one in found]
        return json_lines(found) if as_json else table(("rule", "level", "finds", "fix"), rows)
    report = graph.onto_lint(
        target,
        only=rule or (),
        skip=skip or (),
        rules=rules,
        namespaces=namespace or (),
        fail_on=fail_on,
        skip_bad=skip_bad,
    )
    if as_json:
        json_lines(report)
        note("\n".join([*report.notes, report.summary()]))
    else:
        print(printable(report.text(None if everything else 10)))
    return _finish(report.ok)


@commands.command("format")
def format_files(
    target: Target = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing; exit with 1 if a file would change.")] = False,
    out: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write here, or with - print. Default: in place.")
    ] = None,
    skip_bad: Annotated[
        bool, typer.Option("--skip-bad", help="Keep a malformed IRI in RDF/XML as it is written.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Give files one stable layout in their own syntax, keeping comments and every literal."""
    prints = not check and (str(out) == "-" or (not out and target == [Path("-")]))
    results = KnowledgeGraph().onto_format(
        target, out=None if prints else out, check=check or prints, skip_bad=skip_bad
    )
    changed = [result for result in results if result.changed]
    if prints:
        sys.stdout.buffer.writelines(result.text.encode() for result in results)
    elif as_json:
        json_lines(results)
    elif not out or check:
        for result in changed:
            print(printable(f"{'would reformat' if check else 'reformatted'} {result.file}"))
        note(f"{len(results) - len(changed)} of {len(results)} already formatted")
    _finish(not (check and changed))


@commands.command()
def diff(
    old: Annotated[str, typer.Argument(help="A file, a project's folder, REVISION:FILE, or a library name.")],
    new: Annotated[str, typer.Argument(help="The same, for the new edition.")],
    markdown: Markdown = False,
    skip_bad: SkipBad = False,
    lang: Language = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the changes by term, in words. Exits with 1 if there are any."""
    changes = _graph(store, lang).onto_diff(old, new, skip_bad=skip_bad)
    if as_json:
        json_lines(changes)
    elif changes:
        print(printable(changes.markdown().rstrip() if markdown else changes))
    if as_json or not changes:
        note(changes.summary())
    _finish(not changes)


@commands.command("test")
def run_tests(
    target: Target = None,
    data: Data = None,
    shapes: Shapes = None,
    questions: Questions = None,
    skip: Skip = None,
    accept: Annotated[bool, typer.Option("--accept", help="Record the present answers as the expected ones.")] = False,
    dl: Dl = False,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a JUnit report.")] = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run lint, the consistency check, the shapes and the competency questions. Exits with 1 if one fails."""
    from kg.authoring.project import nearest_project
    from kg.files import replacing

    if not (target or store or nearest_project()):
        target, data = data, None
    verdict = _graph(store).onto_test(
        target, data=data, shapes=shapes, questions=questions, skip=skip or (), accept=accept, dl=dl
    )
    if junit:
        with replacing(junit) as draft:
            draft.write_bytes(verdict.junit().encode())
    if as_json:
        json_lines(verdict)
    else:
        print(printable(verdict))
    _finish(verdict.ok)


@commands.command()
def docs(
    target: Target = None,
    out: Annotated[Path | None, typer.Option("--output", "-o", help="The site's folder. Default: site")] = None,
    lang: Language = None,
    skip_bad: SkipBad = False,
    data: Files = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a static site with the hierarchy, search, and a page and diagram for each term."""
    site = _graph(store, lang).onto_docs([*(target or ()), *(data or ())], out=out, skip_bad=skip_bad)
    for line in site.notes:
        note(line)
    if as_json:
        json_lines([site])
    else:
        print(printable(f"{site.index}, with pages for {site.terms:,} terms"))


@commands.command()
def release(
    version: Annotated[str | None, typer.Argument(help="Such as 1.2.0. Default: today's date.")] = None,
    target: Target = None,
    out: Annotated[
        Path | None, typer.Option("--output", "-o", help="The folder of releases. Default: releases")
    ] = None,
    previous: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Compare with this, not the last release.")
    ] = None,
    day: Annotated[datetime | None, typer.Option("--date", formats=["%Y-%m-%d"], help="Default: today.")] = None,
    skip: Skip = None,
    force: Annotated[bool, typer.Option("--force", help="Replace this version if it is there.")] = False,
    dl: Dl = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Test, then write merged, reasoned and versioned files with a change list."""
    if version and not target and Path(version).exists():
        target, version = [Path(version)], None
    made = _graph(store).onto_release(
        version,
        target,
        out=out,
        previous=previous,
        day=day.date() if day else None,
        skip=skip or (),
        force=force,
        dl=dl,
    )
    if as_json:
        json_lines([made])
    else:
        print(printable("\n".join(map(str, made.files))))
    since = "the first release" if made.changes is None else f"since {made.previous}, {made.changes.summary()}"
    note(
        "\n".join([*made.notes, f"released {made.version_iri}: {since}; axioms added by reasoning: {made.inferred:,}"])
    )


@commands.command()
def impact(
    new: Annotated[str, typer.Argument(help="The edited ontology.")],
    old: Annotated[
        list[Path] | None,
        _files("--old", "The present one, or REVISION:FILE. Default: the project's, else the store's."),
    ] = None,
    project: Annotated[Path | None, typer.Option(metavar="DIR", help="The project. Default: the nearest.")] = None,
    data: Data = None,
    shapes: Shapes = None,
    questions: Questions = None,
    everything: Everything = False,
    markdown: Markdown = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what an edit would do to inferences, instances and answers. Exits with 1 if it breaks something."""
    from kg.authoring.project import nearest_project

    if not project and not store and (nearest := nearest_project(Path(new).parent) or nearest_project()):
        project = nearest.file
    if not (project or store or old or data or store_path(None).exists()):
        raise InputError("there is no project or store to compare with; name the present ontology with --old")
    graph = KnowledgeGraph() if data and not (project or store or old) else _graph(store)
    if old and not (project or store):
        project = old[0] if old[0].exists() else Path(new)
    found = graph.onto_impact(new, old=old, project=project, data=data, shapes=shapes, questions=questions)
    if as_json:
        json_lines(found.records())
        note(found.summary())
    else:
        print(printable(found.text(None if everything else 10, markdown=markdown)))
    _finish(found.ok)
