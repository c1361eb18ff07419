"""What would help with a query that names things the graph lacks, or that finds nothing."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl
from rapidfuzz import fuzz, process

from kg import KnowledgeGraph, NotFoundError
from kg.mapping.reuse import squashed
from kg.sparql import evaluate, tree
from kg.store import columns, paths, terms
from kg.store.labels import labels_of
from kg.store.snapshot import Snapshot
from kg.store.terms import OL, RDF, Term

from .wording import Wording

_MOST_NOTES = 6
_MOST_PATTERNS = 20
_SAMPLE = 500
_COMMONEST = "None is near; the commonest are"
_TOOL_WORDS = {
    "`kg search`": "The search tool",
    "`kg query --list`": "the description of named_query",
    "name a file of them with --shapes": "give some as Turtle in the argument shapes",
    ", or raise the limit with --timeout": "",
}


def unknown_names(graph: KnowledgeGraph, query: tree.Query, snapshot: Snapshot) -> list[str]:
    """A note on each property, class, resource or value of the query's patterns that no triple has."""
    notes: dict[Term, str] = {}
    for triple in _triples(query.where):
        for role, term in _constants(triple):
            if len(notes) < _MOST_NOTES and term not in notes and not _is_used(snapshot, role, term):
                notes[term] = _note(graph, snapshot, role, term, triple)
    commonest: set[str] = set()  # a list of them is given once
    parts = (note.partition(_COMMONEST) for note in notes.values())
    return [_first_time(start, mark + rest, commonest) for start, mark, rest in parts]


def stray_variables(query: tree.Query) -> list[str]:
    """A note on each variable that is shown, tested or sorted by, but that nothing gives a value."""
    nodes = list(tree.walk(query))
    bound = tree.variables(tuple(node for node in nodes if isinstance(node, tree.Triple | tree.Values)))
    bound += [node.variable for node in nodes if isinstance(node, tree.Bind)]
    bound += tree.variables(tuple(node.name for node in nodes if isinstance(node, tree.Graph)))
    notes = []
    for stray in [one for one in tree.variables(query) if one not in bound][:_MOST_NOTES]:
        near = process.extractOne(stray, bound, scorer=fuzz.ratio, score_cutoff=60)
        notes.append(f"{stray} is in no pattern, so it has no value." + (f" Did you mean {near[0]}?" if near else ""))
    return notes


def missing_graphs(graph: KnowledgeGraph, query: tree.Query, snapshot: Snapshot) -> list[str]:
    """A note where the query looks in a named graph that does not exist."""
    wanted = [node.name for node in tree.walk(query.where, skip=tree.Service) if isinstance(node, tree.Graph)]
    wanted += [node for node in tree.walk(query.dataset) if isinstance(node, str)]
    names = sorted(filter(None, map(snapshot.terms.term, snapshot.graphs()))) if wanted else []
    if wanted and not names:
        return ["There are no named graphs; leave out GRAPH and FROM."]
    show = Wording(graph)
    absent = [show(name) for name in wanted if not tree.is_variable(name) and name not in names]
    listed = ", ".join(map(show, names[:10])) + " …" * (len(names) > 10)
    return [f"There is no graph {absent[0]}. The named graphs are {listed}."] if absent else []


def _first_time(start: str, end: str, seen: set[str]) -> str:
    repeated = end in seen
    seen.add(end)
    return start.rstrip() if repeated else start + end


def why_empty(graph: KnowledgeGraph, query: tree.Query, snapshot: Snapshot) -> list[str]:
    """The first of the query's required patterns that leaves no solution, and what is there instead."""

    def values(variable: str, *patterns: tree.Triple) -> pl.Series:
        probe = tree.Query("SELECT", tree.Group(patterns), (variable,), dataset=query.dataset, limit=_SAMPLE)
        return evaluate(probe, snapshot, engine=graph.sparql).terms.to_series()

    def holds(*patterns: tree.Triple) -> bool:
        return bool(
            evaluate(tree.Query("ASK", tree.Group(patterns), dataset=query.dataset), snapshot, engine=graph.sparql)
        )

    before: list[tree.Triple] = []
    waiting = [part for part in query.where.parts if isinstance(part, tree.Triple)][:_MOST_PATTERNS]
    while waiting:
        bound = set(tree.variables(tuple(before)))
        triple = next((one for one in waiting if bound & set(tree.variables(one))), waiting[0])
        waiting.remove(triple)
        if holds(*before, triple):
            before.append(triple)
            continue
        shown = _pattern(graph, triple)
        notes = [f"Nothing matches `{shown}`" + (" together with the patterns before it." if before else ".")]
        turned = replace(triple, subject=triple.object, object=triple.subject)
        if not str(triple.object).startswith('"') and holds(*before, turned):
            notes.append(f"The link runs the other way: `{_pattern(graph, turned)}` matches.")
        elif isinstance(subject := triple.subject, str) and (subject in bound or not tree.is_variable(subject)):
            nodes = values(subject, *before) if subject in bound else [subject]
            notes.append(_what_is_there(graph, snapshot, snapshot.terms.ids(nodes), triple))
        return notes
    if not before:
        return []
    if query.offset:
        return ["The triple patterns match, so the OFFSET may be past the last row."]
    notes = ["The triple patterns match; a FILTER, MINUS, VALUES, GRAPH, HAVING or subquery then removes every row."]
    tested = tree.variables(tuple(part for part in query.where.parts if isinstance(part, tree.Filter)))
    for variable in [one for one in tested if one in tree.variables(tuple(before))][:3]:
        examples = values(variable, *before).unique(maintain_order=True).head(4)
        notes.append(f"{variable} has values such as {', '.join(map(Wording(graph, examples), examples))}.")
    return notes


def nearest(graph: KnowledgeGraph, snapshot: Snapshot, role: str, term: Term) -> str:
    """The properties or classes in use that are most like a missing one, or else the commonest."""
    if role == "property":
        counts = {snapshot.terms.term(id): count for id, count in snapshot.predicates().items()}
    else:
        counts = dict(snapshot.decode(snapshot.pairs(RDF.type).group_by("o").len(), ["o"]).rows())
    labels, wanted = labels_of(snapshot, counts, graph.settings.language), squashed(terms.local_name(term))

    def likeness(other: Term) -> float:
        names = {squashed(terms.local_name(other)), squashed(labels.get(other, ""))} - {""}
        within = any(min(len(name), len(wanted)) > 3 and (name in wanted or wanted in name) for name in names)
        return max([70 * within, *(fuzz.ratio(wanted, name) for name in names)])

    ranked = sorted((-likeness(other), -count, other) for other, count in counts.items() if terms.is_iri(other))
    close = [other for score, _, other in ranked[:3] if -score >= 60]
    shown = close or [other for *_, other in sorted(ranked, key=lambda row: row[1:])[:10]]
    show = Wording(graph, shown)
    listed = ", ".join(f"{show(other)} ×{counts[other]:,}" for other in shown)
    return f"{'Nearest' if close else _COMMONEST}: {listed}." if shown else "The graph has none."


def _triples(pattern: tree.Group) -> Iterator[tree.Triple]:
    return (node for node in tree.walk(pattern, skip=tree.Service) if isinstance(node, tree.Triple))


def _constants(triple: tree.Triple) -> Iterator[tuple[str, Term]]:
    links = [] if tree.is_variable(triple.predicate) else sorted(paths.predicates(triple.predicate))
    if any(link in (OL.matches, OL.score, OL.matchedText) for link in links):
        return
    yield from (("property", link) for link in links)
    for term, role in ((triple.subject, "resource"), (triple.object, "class" if links == [RDF.type] else "resource")):
        if isinstance(term, str) and not tree.is_variable(term):
            yield "value" if terms.is_literal(term) else role, term


def _is_used(snapshot: Snapshot, role: str, term: Term) -> bool:
    if role == "property":
        return snapshot.terms.id(term) in snapshot.predicates()
    if role == "class":
        return not snapshot.match(None, RDF.type, term).is_empty()
    return bool(len(snapshot.match(term)) or len(snapshot.match(o=term)) or _is_used(snapshot, "property", term))


def _note(graph: KnowledgeGraph, snapshot: Snapshot, role: str, term: Term, triple: tree.Triple) -> str:
    shown = Wording(graph)(term)
    if role == "property":
        return f"No triple has the property {shown}. {nearest(graph, snapshot, role, term)}"
    if role == "class":
        below = ", ".join(map(Wording(graph), snapshot.subjects(terms.RDFS.subClassOf, term)[:5]))
        if below:
            return f"Nothing is stated to be a {shown}, but it has subclasses ({below}): use `a/rdfs:subClassOf*`."
        return f"Nothing has the class {shown}. {nearest(graph, snapshot, role, term)}"
    if role == "resource":
        try:
            graph.atlas().id(term)
        except NotFoundError as error:
            return in_tool_words(str(error))
        return f"{shown} is not in the graph."
    link = triple.predicate if isinstance(triple.predicate, str) and not tree.is_variable(triple.predicate) else None
    alike = _values_like(snapshot, term, link)
    return f"No triple has the value {shown}." + (
        f" Nearest: {', '.join(map(Wording(graph), alike))}." if alike else ""
    )


def in_tool_words(message: str) -> str:
    """A message that sends people to a command, as one that sends an assistant to a tool."""
    for command, tool in _TOOL_WORDS.items():
        message = message.replace(command, tool)
    return message


def _values_like(snapshot: Snapshot, value: Term, link: Term | None) -> list[Term]:
    """Literals that differ in language, datatype, case or a few letters."""
    found = snapshot.terms.decode(snapshot.match(p=link)["o"].unique().head(500_000)).to_frame("term")
    found = found.filter(columns.is_literal(pl.col("term"))).sort("term")
    texts = found.select(columns.lexical(pl.col("term")).str.to_lowercase()).to_series().to_list()
    best = process.extract(terms.lexical(value).lower(), texts, scorer=fuzz.ratio, limit=3, score_cutoff=60)
    return [found["term"][at] for _, _, at in best]


def _what_is_there(graph: KnowledgeGraph, snapshot: Snapshot, nodes: pl.Series, triple: tree.Triple) -> str:
    link = triple.predicate
    if isinstance(link, str) and not tree.is_variable(link) and len(found := snapshot.match(nodes, link)):
        column, what = "o", f"{Wording(graph)(link)} of that subject has values such as"
    else:
        found, column, what = snapshot.match(nodes), "p", "That subject has the properties"
    commonest = found.group_by(column).len().sort("len", column, descending=[True, False])[column].head(15)
    shown = snapshot.terms.decode(commonest)
    return (
        f"{what} {', '.join(map(Wording(graph, shown), shown))}." if len(shown) else "That subject has no properties."
    )


def _pattern(graph: KnowledgeGraph, triple: tree.Triple) -> str:
    show = Wording(graph)

    def part(node: object) -> str:
        if not isinstance(node, str):
            return "(path)"
        return ("[]" if node.startswith(tree.HIDDEN) else node) if tree.is_variable(node) else show(node)

    return " ".join(map(part, (triple.subject, triple.predicate, triple.object)))
