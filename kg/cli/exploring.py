"""kg search, themes, related, connect, describe and profile."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from textwrap import indent, shorten
from typing import TYPE_CHECKING, Annotated

import typer

from kg import KnowledgeGraph
from kg.cli.options import DataOption, EndpointOption, JsonOption, StoreOption, reading
from kg.cli.output import json_lines, note, printable, table

if TYPE_CHECKING:
    from kg.explore.profile import Profile
    from kg.explore.results import Resource, Subgraph, Triple

app = typer.Typer()


class ProfileFormat(StrEnum):
    TABLE = "table"
    VOID = "void"
    MERMAID = "mermaid"
    DOT = "dot"


IriArgument = Annotated[str, typer.Argument(metavar="IRI", help="A resource, by full or prefixed IRI.")]
LimitOption = Annotated[int, typer.Option("--limit", metavar="N", help="How many results to give.")]
LanguageOption = Annotated[str, typer.Option("--lang", metavar="TAG", help="The language to show labels in.")]
TogetherOption = Annotated[
    list[str] | None,
    typer.Option("--together", metavar="PROPERTY", help="Keep what this property links in one theme. Repeatable."),
]
SameValueOption = Annotated[
    list[str] | None,
    typer.Option("--same-value", metavar="PROPERTY", help="Group what shares a value of this property. Repeatable."),
]
MethodOption = Annotated[
    str, typer.Option(metavar="leiden|mcode", help="Divide the whole graph, or find overlapping dense regions.")
]
ResolutionOption = Annotated[
    float | None, typer.Option(help="Leiden's resolution: higher gives more and smaller themes. Default: 0.45")
]


@app.command()
def search(
    words: Annotated[list[str], typer.Argument(metavar="WORDS", help="Names, values, classes or properties.")],
    limit: LimitOption = 10,
    theme: Annotated[str | None, typer.Option(metavar="N", help="Stay inside this theme of `kg themes`.")] = None,
    together: TogetherOption = None,
    same_value: SameValueOption = None,
    method: MethodOption = "leiden",
    resolution: ResolutionOption = None,
    sparql: Annotated[bool, typer.Option("--sparql", help="Show each answer's query, not only the first's.")] = False,
    language: LanguageOption = "en",
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Find how keywords are connected in the graph."""
    graph = _opened(store, data)
    answers = graph.search(
        " ".join(words),
        limit=limit,
        theme=theme,
        together=together or (),
        same_value=same_value or (),
        method=method,
        resolution=resolution,
        language=language,
    )
    for word, meant in answers.corrected.items():
        note(f'No match for "{word}"; searched for "{meant}".')
    for word, near in answers.unmatched.items():
        note(f'No match for "{word}".' + (f" Did you mean {' or '.join(near)}?" if near else ""))
    if not answers and not answers.unmatched:
        note("No match" + (f" in theme {theme}." if theme else "."))
    if answers and (apart := [word for word in answers[0].missing if word not in answers.unmatched]):
        note(f"Nothing connects all the keywords; the best answer leaves out: {', '.join(apart)}.")
    if json:
        return json_lines(answers)
    for rank, answer in enumerate(answers, 1):
        _show(f"{rank}. {_named(graph, answer.focus)}", answer, answer.patterns)
        if sparql:
            print(printable(indent(answer.query, "     ")))
    if answers and not sparql:
        print(printable(f"\nMore like the first:\n{answers[0].query}"))
    return None


@app.command()
def themes(
    together: TogetherOption = None,
    same_value: SameValueOption = None,
    method: MethodOption = "leiden",
    resolution: ResolutionOption = None,
    theme: Annotated[str | None, typer.Option(metavar="N", help="Divide this theme further, such as 2 or 2.1.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="How many to list. Default: 20; all as JSON.")] = None,
    language: LanguageOption = "en",
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Show the densely linked regions of the graph."""
    found = _opened(store, data).themes(
        together=together or (),
        same_value=same_value or (),
        method=method,
        resolution=resolution,
        theme=theme,
        limit=20 if limit is None and not json else limit,
        language=language,
    )
    if not found:
        return note("No themes: " + ("nothing is dense; try --method leiden." if method == "mcode" else "no links."))
    if json:
        json_lines(found)
    else:
        rows = ((item.id, item.size, item.density, item.conductance, _cut(item.label, 160)) for item in found)
        table(("theme", "size", "density", "conductance", "label"), rows)
    return note(
        f"{len(found):,} of {found.total:,} themes; modularity {found.modularity:.2f}; "
        f"coverage {found.coverage:.0%} of links and {found.assigned:.0%} of linked resources"
    )


@app.command()
def related(
    iri: IriArgument,
    limit: LimitOption = 10,
    of_class: Annotated[str | None, typer.Option("--class", metavar="IRI", help="List only instances of this.")] = None,
    pulses: Annotated[int, typer.Option(metavar="N", help="How many links activation travels.")] = 3,
    class_filter: Annotated[
        str, typer.Option(metavar="wide|neighbours|off", help="Which classes activation may enter.")
    ] = "wide",
    category: Annotated[
        list[str] | None, typer.Option(metavar="PROPERTY", help="Sharing a value of this counts extra. Repeatable.")
    ] = None,
    language: LanguageOption = "en",
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """List the resources most related to one, and why."""
    graph = _opened(store, data)
    found = graph.related(
        iri,
        limit=limit,
        of_class=of_class,
        pulses=pulses,
        class_filter=class_filter,
        categories=category or (),
        language=language,
    )
    if not found:
        note(f"Nothing related to {iri} within {pulses} links.")
    if json:
        return json_lines(found)
    for rank, item in enumerate(found, 1):
        _show(f"{rank}. {_named(graph, item.resource)}", item)
    return None


@app.command()
def connect(
    start: IriArgument,
    end: IriArgument,
    limit: LimitOption = 5,
    longest: Annotated[int, typer.Option(metavar="N", help="The most links that a path may have.")] = 6,
    language: LanguageOption = "en",
    store: StoreOption = None,
    data: DataOption = None,
    json: JsonOption = False,
) -> None:
    """Show the most informative paths between two resources."""
    paths = _opened(store, data).connect(start, end, limit=limit, longest=longest, language=language)
    if not paths:
        note(f"No path of up to {longest} links; --longest looks further.")
    if json:
        return json_lines(paths)
    for rank, path in enumerate(paths, 1):
        _show(f"{rank}. {len(path.triples)} link{'s' * (len(path.triples) > 1)}", path)
    return None


@app.command()
def describe(
    iri: IriArgument,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Values a property. Default: 20; all as JSON.")] = None,
    offset: Annotated[int, typer.Option(metavar="N", help="Skip this many values of each property.")] = 0,
    property: Annotated[str | None, typer.Option(metavar="IRI", help="Show only this property.")] = None,
    language: LanguageOption = "en",
    store: StoreOption = None,
    data: DataOption = None,
    endpoint: EndpointOption = None,
    json: JsonOption = False,
) -> None:
    """Show a resource with its outgoing and incoming links."""
    from kg.store.terms import INFERRED

    graph = _opened(store, data, endpoint)
    limit = 20 if limit is None and not json else limit
    found = graph.describe(iri, limit=limit, offset=offset, property=property, language=language)
    if json:
        return json_lines([found])
    print(printable(_named(graph, found)))
    if found.uses:
        print(f"  the property of {found.uses:,} triples")
    for group in found.links:
        name = graph.prefixes.shorten(group.property.term)
        print(printable(f"  {name}" if group.direction == "out" else f"  is {name} of"))
        for value in group.values:
            print(printable(f"      {_named(graph, value)}{'  (inferred)' * (value.graphs == (INFERRED,))}"))
        if (more := group.total - offset - len(group.values)) > 0:
            print(f"      and {more:,} more")
    return None


@app.command()
def profile(
    format: Annotated[ProfileFormat, typer.Option(help="Tables, VoID in Turtle, or a diagram.")] = ProfileFormat.TABLE,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="Rows in a table, or links in a diagram.")] = 25,
    inferred: Annotated[bool, typer.Option("--inferred", help="Count inferences too.")] = False,
    language: LanguageOption = "en",
    store: StoreOption = None,
    data: DataOption = None,
    endpoint: EndpointOption = None,
    json: JsonOption = False,
) -> None:
    """Summarise the graph: classes, properties, languages, vocabularies and links between classes."""
    graph = _opened(store, data, endpoint)
    found = graph.profile(inferred=inferred, language=language)
    if json:
        json_lines([found])
    elif format is ProfileFormat.VOID:
        print(found.to_void(), end="")
    elif format is ProfileFormat.TABLE:
        _tabulate(graph, found, limit)
    else:
        print(printable(found.to_mermaid(limit) if format is ProfileFormat.MERMAID else found.to_dot(limit)), end="")


def _tabulate(graph: KnowledgeGraph, found: Profile, limit: int) -> None:
    short = graph.prefixes.shorten
    print(f"{found.triples:,} triples about {found.subjects:,} subjects")
    sections: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("class", "label", "instances"): [(short(item.term), item.label, item.count) for item in found.classes],
        ("property", "label", "triples", "subjects", "objects"): [
            (short(item.term), item.label, item.count, item.subjects, item.objects) for item in found.properties
        ],
        ("from", "by", "to", "links"): [
            (link.source.label, link.property.label, link.target.label, link.count) for link in found.links
        ],
        ("language", "literals"): list(found.languages.items()),
        ("vocabulary", "prefix", "terms used"): [(v.namespace, v.prefix or "", v.terms) for v in found.vocabularies],
    }
    for headers, rows in sections.items():
        if rows:
            print()
            table(headers, rows[:limit])
        if len(rows) > limit:
            print(f"and {len(rows) - limit:,} more")


def _opened(store: Path | None, data: list[Path] | None, endpoint: str | None = None) -> KnowledgeGraph:
    graph = reading(store, data, endpoint=endpoint)
    if not endpoint and not len(graph):
        note("The files hold no triples." if data else "The store is empty. Add data with `kg load FILE`.")
    return graph


def _named(graph: KnowledgeGraph, resource: Resource) -> str:
    short = graph.prefixes.shorten(resource.term)
    return short if resource.term.startswith(('"', f"{resource.label}")) else f"{_cut(resource.label)}  {short}"


def _show(heading: str, found: Subgraph, patterns: Iterable[Triple] = ()) -> None:
    def shown(term: str) -> str:
        return f'"{_cut(found.labels[term])}"' if term.startswith('"') else _cut(found.labels[term])

    print(printable(f"{heading}  ({found.score:.3g})"))
    telling = [(s, p, o) for s, p, o in found.triples if not (o[0] == '"' and found.labels[s] == found.labels[o])]
    for s, p, o in telling or found.triples:
        print(printable(f"     {shown(s)} --{shown(p)}--> {shown(o)}"))
    for s, p, o in patterns:
        print(printable(f"     so {shown(s)} --{shown(p)}--> {shown(o)}"))


def _cut(text: str, width: int = 70) -> str:
    return shorten(text, width, placeholder="…") if " " in text[:width] else text[: 2 * width]
