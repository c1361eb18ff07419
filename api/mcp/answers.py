"""What each tool does, in a worker. It imports no protocol or web framework, so that a worker starts quickly."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from kg import InputError, KnowledgeGraph
from kg.resources import DOMAINS
from kg.sparql import parse_query, parse_update
from kg.sparql.tree import Group, Query, Triple
from kg.store import terms

from . import advice
from .wording import Wording, fitting, heading

Params = Mapping[str, object] | None
NO_ROWS = "No results."


def profile(graph: KnowledgeGraph, limit: int) -> str:
    found = graph.profile(language=graph.settings.language)
    if not found.triples:
        return "The graph is empty."
    classes, properties, links = found.classes[:limit], found.properties[:limit], found.links[:limit]
    ends = [end.term for link in links for end in (link.source, link.property, link.target)]
    show = Wording(graph, [*(one.term for one in (*classes, *properties)), *ends])
    snapshot = graph.snapshot().visible()
    lines = [f"{found.triples:,} triples about {found.subjects:,} subjects."]
    lines.append(prefixes(graph))
    if found.languages:
        lines.append(f"Languages of literals: {', '.join(found.languages)}")
    lines.append(heading("Classes, with instances", len(classes), len(found.classes)))
    lines += [f"  {show(one.term)} {one.count:,}" for one in classes]
    lines.append(heading("Properties, with uses and an example value", len(properties), len(found.properties)))
    for one in properties:
        example = show(snapshot.terms.term(snapshot.match(p=one.term)["o"][0]))
        lines.append(f"  {show(one.term)} {one.count:,} e.g. {example if len(example) < 100 else example[:80] + '…'}")
    if links:
        lines.append(heading("Links between classes", len(links), len(found.links)))
        lines += [
            f"  {show.triple((one.source.term, one.property.term, one.target.term))} {one.count:,}" for one in links
        ]
    return "\n".join(lines)


def prefixes(graph: KnowledgeGraph) -> str:
    used = {one.prefix: one.namespace for one in graph.profile().vocabularies if one.prefix is not None}
    known = list((used | graph.prefixes.remembered).items())[:40]
    listed = " ".join(f"{prefix}: <{namespace}>" for prefix, namespace in known)
    return f"These prefixes need no declaration, nor do rdf, rdfs, owl, xsd and other common ones: {listed}"


def search(graph: KnowledgeGraph, words: str, limit: int) -> str:
    found = graph.search(words, limit=limit + 1, language=graph.settings.language)
    lines = [f"Searched for {used!r} in place of {typed!r}." for typed, used in found.corrected.items()]
    for word, near in found.unmatched.items():
        lines.append(f"Nothing matches {word!r}" + (f"; near spellings: {', '.join(near)}." if near else "."))
    show = Wording(graph)
    for rank, answer in enumerate(found[:limit], 1):
        show.labels = answer.labels | {answer.focus.term: answer.focus.label}
        missing = f", lacks {', '.join(answer.missing)}" if answer.missing else ""
        lines.append(f"{rank}. {show(answer.focus.term)}, score {answer.score:.2f}{missing}")
        lines += [f"   {show.triple(triple)}" for triple in answer.triples]
    if len(found) > limit:
        lines.append(f"[cut: these are the best {limit}; raise limit for more]")
    return "\n".join(
        lines if found else [NO_ROWS, *lines, "Try fewer or other words; profile lists what the graph holds."]
    )


def describe(
    graph: KnowledgeGraph,
    iri: str,
    limit: int,
    offset: int,
    property: str | None,
    direction: Literal["out", "in"] | None,
) -> str:
    if ":" not in iri:
        names = graph.complete(iri, limit=5, language=graph.settings.language)
        show = Wording(graph, [one.term for one in names])
        hint = (
            f"Resources of that name: {', '.join(show(one.term) for one in names)}." if names else "Use search first."
        )
        raise InputError(f"{iri!r} is a name, not an IRI. {hint}")
    found = graph.describe(
        iri, property=property, direction=direction, limit=limit, offset=offset, language=graph.settings.language
    )
    show = Wording(graph)
    show.labels = {one.term: one.label for group in found.links for one in (found, group.property, *group.values)}
    lines = [show(found.term) + (f", the property of {found.uses:,} triples" if found.uses else "")]
    for group in found.links:
        name = show(group.property.term)
        more = f" [cut: {len(group.values)} of {group.total:,} shown]" if len(group.values) < group.total else ""
        values = ", ".join(show(value.term) for value in group.values)
        lines.append(f"  {name if group.direction == 'out' else f'is {name} of'}: {values}{more}")
    if any(offset + len(group.values) < group.total for group in found.links):
        lines.append("For the rest of a cut list, give its property and an offset.")
    return "\n".join(lines)


def query(graph: KnowledgeGraph, query: str, params: Params, limit: int) -> str:
    prepared = graph.prepare_query(query, params=params)
    asked = prepared.query
    if prepared.form == "SELECT" and (asked.limit is None or asked.limit > limit):
        prepared = replace(prepared, query=replace(asked, limit=limit + 1))
    result = prepared.run()
    written, snapshot = parse_query(query, base=asked.base, prefixes=graph.prefixes), prepared.snapshot
    notes = advice.unknown_names(graph, written, snapshot) + advice.missing_graphs(graph, written, snapshot)
    notes += [] if params else advice.stray_variables(written)
    if prepared.form == "ASK":
        return "\n".join([str(bool(result)).lower(), *notes])
    rows = result.terms.head(limit).rows()
    if not rows:
        return "\n".join([NO_ROWS, *notes])
    show = Wording(graph, (term for row in rows for term in row))
    is_table = prepared.form == "SELECT"
    lines = fitting(["\t".join(map(show, row)) if is_table else show.triple(row) for row in rows])
    count = f"{len(lines):,} {'row' if is_table else 'triple'}{'s' * (len(lines) > 1)}"
    if len(lines) < result.terms.height:
        count = f"[cut: only the first {count} shown; there are more. Aggregate, or page with ORDER BY and OFFSET]"
    header = ["\t".join(f"?{name}" for name in result.terms.columns)] if is_table else []
    return "\n".join([*header, *lines, count, *notes])


def is_update(graph: KnowledgeGraph, text: str) -> bool:
    try:
        return bool(parse_update(text, prefixes=graph.prefixes).operations)
    except InputError:
        return False


def why_empty(graph: KnowledgeGraph, query: str, params: Params) -> str:
    prepared = graph.prepare_query(query, params=params)
    return "\n".join(advice.why_empty(graph, prepared.query, prepared.snapshot))


def validate(graph: KnowledgeGraph, shapes: str | None, inferred: bool, examples: int) -> str:
    declared = "".join(
        f"@prefix {name}: <{graph.prefixes[name]}> . " for name in graph.prefixes if f"{name}:" in (shapes or "")
    )
    text = shapes and (shapes if shapes.lstrip().startswith(("{", "<?xml")) else declared + shapes)
    report = graph.validate(shapes_text=text, inferred=inferred)
    cut = any(len(group) > examples for group in report.groups)
    return report.render(examples=examples).rstrip() + f"\n[cut: {examples} examples of each problem shown]" * cut


def why(graph: KnowledgeGraph, subject: str, predicate: str, object: str) -> str:
    if proof := graph.why(subject, predicate, object):
        return str(proof)
    triple = [graph.term(part) for part in (subject, predicate, object)]
    snapshot = graph.view().visible()
    values = snapshot.objects(triple[0], triple[1])
    show = Wording(graph, [*triple, *values[:10]])
    lines = [f"{show.triple(triple)} is neither stated nor inferred."]
    if values:
        lines += [heading("What does hold for that subject and property", 10, len(values)), *map(show, values[:10])]
    return "\n".join(lines + advice.unknown_names(graph, Query("ASK", Group((Triple(*triple),))), snapshot))


def link(graph: KnowledgeGraph, text: str, under: str | None, limit: int) -> str:
    mentions = graph.link(text, under=under)[0].mentions
    if not mentions:
        return "No entity of the graph is named in the text. The search tool also finds near spellings."
    show = Wording(graph)
    show.labels = {f"<{one.iri}>": one.label for one in mentions if one.label}
    lines = [heading("Mentions, with character offsets", limit, len(mentions))]
    for one in mentions[:limit]:
        entity = f"{show(f'<{one.iri}>')}, score {one.score:.2f}" if one.iri else "not in the graph"
        lines.append(f"  {one.start}-{one.end} {terms.literal(one.text)}: {entity}")
    return "\n".join(lines)


def update(graph: KnowledgeGraph, update: str, message: str | None) -> str:
    done = graph.apply_update(update, message=message or "SPARQL update by an assistant")
    if not done.added and not done.removed:
        return "Nothing changed."
    return f"Revision {done.revision}: {done.added:,} added, {done.removed:,} removed."


def domains(graph: KnowledgeGraph) -> list[str]:
    """The shipped domains that the graph uses, whose queries are worth offering."""
    snapshot = graph.snapshot()
    used = [snapshot.terms.term(id) for id in snapshot.predicates()]
    return [name for name in DOMAINS if any(term.startswith(f"<https://w3id.org/ontoloom/{name}#") for term in used)]
