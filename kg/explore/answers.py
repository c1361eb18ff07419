"""A search's trees as people see them: triples with labels, and a SPARQL query that finds their like."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from kg.explore.arrays import Array
from kg.explore.atlas import Atlas
from kg.explore.index import TYPO
from kg.explore.keywords import Query, Way
from kg.explore.links import IdTriple
from kg.explore.names import NAMING
from kg.explore.results import Answer, Answers, Completion, Resource, Triple
from kg.explore.schema import specific_types
from kg.explore.search import Match, Tree, best_trees
from kg.reason.patterns import patterns
from kg.reason.routes import route
from kg.store import terms
from kg.store.prefixes import Prefixes
from kg.store.terms import RDF, Term
from kg.text.tokens import tokenize, words

_MOST_VALUES = 5


def search(atlas: Atlas, text: str, prefixes: Prefixes, *, limit: int = 10, allowed: Array | None = None) -> Answers:
    """The best answers to a keyword query. `allowed` marks the term ids that they may use."""
    query, index = Query(atlas, text, prefixes), atlas.index
    drafts = [_Draft(atlas, query, tree) for tree in best_trees(atlas, query, limit, allowed)]
    graphs = atlas.decode([draft.triples for draft in drafts])
    routes = _routes(atlas, {triple for triples, _ in graphs for triple in triples})
    on_routes = atlas.snapshot.terms.ids({term for path in routes.values() for triple in path for term in triple})
    known = {resource.term: resource.label for resource in atlas.resources(on_routes)} if routes else {}
    answers = []
    for draft, (links, labels) in zip(drafts, graphs, strict=True):
        triples = tuple(dict.fromkeys(triple for link in links for triple in routes.get(link, (link,))))
        labels |= {term: known[term] for triple in triples for term in triple if term not in labels}
        focus = atlas.snapshot.terms.term(draft.focus)
        answer = Answer(
            score=round(1 / (1 + draft.tree.cost), 4),
            triples=triples,
            labels=labels,
            focus=Resource(focus, labels[focus]),
            matches={keyword: atlas.snapshot.terms.term(id) for keyword, id in draft.matched.items()},
            missing=draft.tree.reading.missing,
            query=draft.sparql(prefixes),
            patterns={link: routes[link] for link in links if link in routes},
        )
        answers.append(answer)
    nearest = {word: max(found, key=found.__getitem__) for word, found in query.variants.items() if found}
    corrected = {word: index.words[at] for word, at in nearest.items() if query.variants[word][at] in (TYPO, TYPO**2)}
    return Answers(tuple(answers), {word: index.suggestions(word) for word in query.unmatched}, corrected)


def _routes(atlas: Atlas, links: set[Triple]) -> dict[Triple, tuple[Triple, ...]]:
    """For each link that only a pattern makes, a path that matches the pattern."""
    snapshot, routes = atlas.snapshot.visible(), {}
    for pattern in patterns(atlas.snapshot):
        for s, p, o in links:
            unstated = p == pattern.property and snapshot.match(s, p, o).is_empty()
            if unstated and (path := route(snapshot, pattern.path, s, o)):
                routes[s, p, o] = tuple(path)
    return routes


def complete(atlas: Atlas, text: str, *, limit: int = 10, language: str | None = None) -> list[Completion]:
    """Resources whose names go on from what has been typed, each with its classes."""
    found = atlas.index.complete(text, limit=limit, language=language)
    types = specific_types(atlas.snapshot, found["resource"]).sort("o")
    named = atlas.resources([*found["resource"], *types["o"]])
    classes = list(zip(types["s"], named[found.height :], strict=True))
    return [
        Completion(resource.term, resource.label, text, round(score, 4), tuple(c for of, c in classes if of == id))
        for resource, (id, text, score) in zip(named, found.select("resource", "text", "score").rows(), strict=False)
    ]


@dataclass
class _Draft:
    """A tree with the triples that show why each of its matches is one."""

    atlas: Atlas
    query: Query
    tree: Tree
    triples: list[IdTriple] = field(default_factory=list)
    matched: dict[str, int] = field(default_factory=dict)
    _named: dict[int, int | None] = field(default_factory=dict)  # resources meant by name, with the name's literal
    _spelled: dict[int, list[str]] = field(default_factory=dict)  # literals, with their spelling of the keywords
    _classes: set[int] = field(default_factory=set)

    def __post_init__(self) -> None:
        evidence = [triple for match in self.tree.matches for triple in self._evidence(match)]
        self.triples = list(dict.fromkeys([*self._context(), *self.tree.links, *evidence])) or self._any_triple()
        for phrase in self.tree.reading.properties:
            used = next(p for _, p, _ in self.triples if p in phrase.properties)
            self.matched |= dict.fromkeys(phrase.keywords, used)

    @cached_property
    def focus(self) -> int:
        """A resource that the query did not name, as that is what was sought; of those, the one best connected."""
        ends = Counter(node for s, _, o in self.triples for node in (s, o))
        nodes = self.tree.nodes | {s for s, _, _ in self._context()}
        sought = {match.node for match in self.tree.matches if match.way is Way.INSTANCE}
        owners = self.atlas.owners
        return min(nodes, key=lambda n: (bool(owners[n]), n not in sought, n in self._named, -ends[n], n))

    def _evidence(self, match: Match) -> list[IdTriple]:
        snapshot, keywords = self.atlas.snapshot, match.phrase.keywords
        if match.way is not Way.TEXT:
            self.matched |= dict.fromkeys(keywords, match.detail)
        if match.way is Way.INSTANCE:
            self._classes.add(match.detail)
            return [(match.node, snapshot.terms.id(RDF.type) or 0, match.detail)]
        if match.way is Way.ATTRIBUTE:
            return snapshot.triples(match.node, match.detail).sort("o").head(_MOST_VALUES).rows()
        name = self.atlas.index.names.row(match.detail, named=True)
        triples = [(match.node, name["link"], name["holder"])] if name["holder"] else []
        triples += [(name["holder"] or match.node, name["predicate"], name["value"])] if name["value"] else []
        if not self.query.iris.keys().isdisjoint(keywords):
            self._named[match.node] = None
            self.matched |= dict.fromkeys(keywords, match.node)
            return triples
        if not name["value"] or (name["kind"] in NAMING and name["length"] <= 2 * len(keywords) + 1):
            self._named[match.node] = name["value"]
        self.matched |= dict.fromkeys(keywords, match.node if match.node in self._named else name["value"])
        if name["value"]:
            self._spelled.setdefault(name["value"], []).extend(self._spellings(keywords, name["text"]))
        return triples

    def _spellings(self, keywords: tuple[str, ...], text: str) -> list[str]:
        """How a text writes each keyword, as SPARQL knows nothing of stems and accents."""
        found = []
        for keyword in keywords:
            variants = self.query.spellings[keyword]
            written = (text[token.start : token.end] for token in tokenize(text) if variants & set(words(token.text)))
            spelling = next(written, text)  # the index and the tokenizer may cut a text differently
            found.append(keyword if keyword in spelling.lower() else spelling)
        return found

    def _context(self) -> list[IdTriple]:
        """Where the tree holds only nameless parts, the links up to the resource that they belong to."""
        owners, links, nodes = self.atlas.owners, self.atlas.links, self.tree.nodes
        if not all(owners[node] for node in nodes):
            return []
        path: list[IdTriple] = []
        node = next((node for node in nodes if owners[node] not in nodes), None)
        while node and (owner := int(owners[node])) and len(path) < 4:
            path.insert(0, next(links.triple(node, at) for at in links.between(node, owner) if not links.forward[at]))
            node = owner
        return path

    def _any_triple(self) -> list[IdTriple]:
        """Something to show for a resource that matched by its IRI alone: its class, if it has one."""
        snapshot, node = self.atlas.snapshot, self.tree.root
        for s, p, o in ((node, RDF.type, None), (node, None, None), (None, None, node), (None, node, None)):
            if (found := snapshot.triples(s, p, o)).height:
                return [found.sort(pl.all()).row(0)]
        return []

    def sparql(self, prefixes: Prefixes) -> str:
        """The tree as a graph pattern: names, classes and properties stay, other texts become filters."""
        term = {id: self.atlas.snapshot.terms.term(id) for triple in self.triples for id in triple}
        # Where the answer is nothing but named resources, its like are those with a focus of a similar name.
        anchored = self.tree.nodes - self._named.keys() or any(m.way is not Way.TEXT for m in self.tree.matches)
        fixed = self._classes | {
            value or node for node, value in self._named.items() if anchored or not value or node != self.focus
        }
        variables: dict[int, str] = {}
        declared: dict[str, str] = {}

        def constant(term: Term) -> str:
            if term == RDF.type:
                return "a"
            short = prefixes.shorten(term) if terms.is_iri(term) else term
            if short != term:
                prefix = short.partition(":")[0]
                declared[prefix] = f"PREFIX {prefix}: <{prefixes[prefix]}>\n"
            return short

        def written(id: int) -> str:
            if id in fixed and not terms.is_blank(term[id]):
                return term[id] if term[id] == RDF.type else constant(term[id])
            return variables.setdefault(id, f"?{'value' if terms.is_literal(term[id]) else 'x'}{len(variables) + 1}")

        lines = [f"{written(s)} {constant(term[p])} {written(o)} ." for s, p, o in self.triples]
        lines += [
            f"FILTER(CONTAINS(LCASE(STR({variables[value]})), {terms.literal(spelling.lower())}))"
            for value, spellings in self._spelled.items()
            for spelling in spellings
            if value in variables
        ]
        body = "".join(f"  {line}\n" for line in lines)
        return f"{''.join(sorted(declared.values()))}SELECT DISTINCT * WHERE {{\n{body}}}"
