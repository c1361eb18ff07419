"""`kg onto`: from a corpus to a module."""

import os
import re
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kg import InputError, KnowledgeGraph
from kg.cli.documents import DocsArgument, documents
from kg.cli.onto_options import WeightOption, library, weights
from kg.cli.options import DataOption, JsonOption, StoreOption, store_path
from kg.cli.output import json_lines, note, table

if TYPE_CHECKING:
    from kg.authoring.reuse.module import Module

commands = typer.Typer()

TermsArgument = Annotated[
    list[str],
    typer.Argument(metavar="TERMS", help="A file of terms (one a line, CSV, xlsx or JSON Lines), -, or the terms."),
]
FromOption = Annotated[
    list[str] | None, typer.Option("--from", metavar="ONTOLOGY", help="A source, by name or IRI. Repeat in rank order.")
]
LimitOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the best N.")]
KeyOption = Annotated[
    str | None,
    typer.Option(metavar="KEY", envvar="KG_BIOPORTAL_KEY", help="Also send the terms to BioPortal, with this key."),
]
UrlOption = Annotated[str | None, typer.Option(metavar="URL", envvar="KG_BIOPORTAL_URL", help="Another OntoPortal.")]
IriOption = Annotated[str | None, typer.Option("--iri", metavar="IRI", help="The module's ontology IRI.")]
FormatOption = Annotated[str | None, typer.Option(help="ttl, rdf, ofn, obo… Default: the file's extension, else ttl.")]
AnnotationsOption = Annotated[
    Literal["labels", "names", "all"], typer.Option(help="Copy labels; labels and synonyms; or definitions too.")
]


@commands.command()
def terms(
    docs: DocsArgument,
    limit: LimitOption = None,
    min_frequency: Annotated[int, typer.Option(min=1, metavar="N", help="Only terms that occur this often.")] = 1,
    lang: Annotated[str | None, typer.Option(metavar="en|es", help="Default: guessed for each document.")] = None,
    store: Annotated[Path | None, typer.Option(hidden=True, help="Not needed.")] = None,
    json: JsonOption = False,
) -> None:
    """Rank the single- and multi-word terms of a corpus.

    Sent to a file or a pipe, the list is tab-separated, ready for `recommend` and `reuse`.
    """
    with documents(docs) as batch:
        found = KnowledgeGraph().onto_terms(batch, limit=limit, min_frequency=min_frequency, language=lang)
        headers = ("term", "score", "frequency", "documents")
        rows = [(one.term, one.score, one.frequency, one.documents) for one in found]
        if json:
            json_lines(found)
        elif sys.stdout.isatty():
            table(headers, rows)
        else:
            print("\n".join("\t".join(map(str, row)) for row in (headers, *rows)))


@commands.command()
def recommend(
    terms: TermsArgument,
    sets: Annotated[int | None, typer.Option(metavar="N", help="Rank sets of up to N ontologies.")] = None,
    by: Annotated[Literal["score", "wins"], typer.Option(help="Rank by score, or by the terms won.")] = "score",
    sources: FromOption = None,
    weight: WeightOption = None,
    limit: LimitOption = None,
    bioportal_key: KeyOption = None,
    bioportal_url: UrlOption = None,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Rank ontologies, or sets of them, for a list of terms.

    The weights are coverage=0.55, and 0.15 each for acceptance, detail and specialisation.
    """
    found = _sources(store, data, bioportal_key).onto_recommend(
        _listed(terms),
        sources=sources or (),
        sets=sets,
        by=by,
        weights=weights(weight),
        limit=limit,
        bioportal_key=bioportal_key,
        bioportal_url=bioportal_url,
    )
    scores = ("score", "coverage", "acceptance", "detail", "specialisation")
    if json:
        json_lines(found)
    elif found:
        rows = [(one.name, *(f"{getattr(one, name):.3f}" for name in scores), one.terms, one.wins) for one in found]
        table(("ontology", *scores, "terms", "wins"), rows)
    else:
        note("no set covers more than its best member" if sets else "no ontology has any of the terms")


@commands.command()
def reuse(
    terms: TermsArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The module.")] = Path("module.ttl"),
    review: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The review sheet. Default: beside the module, .review.csv")
    ] = None,
    sources: FromOption = None,
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="Use only the N best sources.")] = None,
    iri: IriOption = None,
    annotations: AnnotationsOption = "all",
    format: FormatOption = None,
    bioportal_key: KeyOption = None,
    bioportal_url: UrlOption = None,
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Build a module that covers the terms, and a sheet of those that need an expert.

    In the sheet's column `decision`, write a candidate's number, an IRI, accept, skip, or new with a `parent`; then
    run again. With --json there is a line for each term, then one for the module and for each source alone.
    """
    review = review or output.with_name(f"{output.stem}.review.csv")
    listed = _listed(terms)
    _keep_apart([output, review], [*listed, *(data or ())])
    syntax = _syntax(output, format)
    result = _sources(store, data, bioportal_key).onto_reuse(
        listed,
        sources=sources or (),
        top=top,
        review=review,
        iri=iri,
        annotations=annotations,
        bioportal_key=bioportal_key,
        bioportal_url=bioportal_url,
    )
    _write(result.module, output, syntax)
    if json:
        json_lines([*result.terms, result.coverage, *result.sources])
    else:
        counts = ("classes", "label", "synonym", "partial", "decided", "none")
        rows = [
            (one.name, *(getattr(one, name) for name in counts), f"{one.share:>7.1%}")
            for one in (result.coverage, *result.sources)
        ]
        table(("source", *counts, "covered"), rows)
    statuses = Counter(one.status for one in result.review)
    note(f"{review}: " + (", ".join(f"{count:,} {name}" for name, count in statuses.items()) or "nothing to review"))


@commands.command()
def extract(
    terms: TermsArgument,
    sources: FromOption = None,
    method: Annotated[
        Literal["ancestors", "bottom", "top", "star"], typer.Option(help="By ancestors, or by syntactic locality.")
    ] = "ancestors",
    intermediates: Annotated[bool, typer.Option(help="Keep the ancestors that are not among the terms.")] = True,
    annotations: AnnotationsOption = "all",
    iri: IriOption = None,
    header: Annotated[Path | None, typer.Option(metavar="FILE", help="The module's IRI, title and so on.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: print it.")] = None,
    format: FormatOption = None,
    store: StoreOption = None,
    data: DataOption = None,
) -> None:
    """Extract a module of terms, given as IRIs or labels, from the library or from --data files."""
    listed = _listed(terms)
    _keep_apart([output] if output else [], [*listed, *(data or ()), *([header] if header else [])])
    syntax = _syntax(output, format)
    module = library(store, data).onto_extract(
        listed,
        sources=sources or (),
        method=method,
        intermediates=intermediates,
        annotations=annotations,
        iri=iri,
        header=header,
    )
    _write(module, output, syntax)


def _sources(store: Path | None, data: list[Path] | None, key: str | None) -> KnowledgeGraph:
    """BioPortal alone needs no store."""
    return KnowledgeGraph() if key and not (store or data or store_path(None).is_dir()) else library(store, data)


def _listed(arguments: list[str]) -> list[str | Path]:
    """An argument is a file if there is one, or if it ends like the name of one."""

    def is_file(text: str) -> bool:
        named = re.search(r"(?i)\.(txt|csv|tsv|jsonl?|xlsx?|ods|gz)$", text) and "://" not in text
        return text == "-" or bool(named) or (os.path.exists(text) and not Path(text).is_dir())  # noqa: PTH110

    return [Path(text) if is_file(text) else text for text in arguments]


def _keep_apart(outputs: list[Path], inputs: list[str | Path]) -> None:
    taken = {path.resolve() for path in inputs if isinstance(path, Path)}
    for path in outputs:
        if path.resolve() in taken:
            raise InputError(f"{path} would be overwritten, but this command also uses it; choose another name")
        taken.add(path.resolve())


def _syntax(output: Path | None, format: str | None) -> str:
    from kg.store.formats import output_syntax

    return output_syntax(format or (None if output and output.suffix else "ttl"), output).name


def _write(module: Module, output: Path | None, syntax: str) -> None:
    if output:
        module.write(output, syntax)
        note(f"{output}: {module.classes:,} classes, {module.quads.height:,} triples")
    else:
        sys.stdout.write(module.serialize(syntax))
    if module.unlicensed:
        note(f"warning: no licence is known for {', '.join(module.unlicensed)}; state one with `kg onto add --licence`")
