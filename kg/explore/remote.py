"""Describing and profiling another engine's data. It does the counting, and what it sends is read as a store is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import polars as pl

from kg.errors import InputError, NotFoundError
from kg.explore.atlas import Atlas
from kg.explore.captions import captions
from kg.explore.describe import Description, Direction, Links, Value, describe
from kg.explore.hierarchy import Hierarchy, hierarchy
from kg.explore.profile import Profile, assembled, commonest
from kg.explore.results import Counted
from kg.explore.schema import below, specific_types
from kg.explore.vocabulary import Vocabulary
from kg.sparql import parse_query, to_sparql
from kg.sparql.remote import reading
from kg.sparql.remote.endpoint import Endpoint
from kg.sparql.remote.reading import NO_TRIPLES, TRIPLE
from kg.store import columns, terms
from kg.store.columns import quad_frame
from kg.store.dictionary import Dictionary
from kg.store.snapshot import Snapshot
from kg.store.terms import RDF, RDFS, SKOS, UNNAMED, Term

_NAMING = 'isLiteral(?o) && REGEX(STR(?p), "[#/:](preflabel|label|name|title)$", "i")'
_UPWARD = (RDFS.subClassOf, RDFS.subPropertyOf, SKOS.broader)
_TRIPLES = "{ SELECT DISTINCT ?s ?p ?o { ?s ?p ?o } }"  # an engine may count a triple once for each of its graphs


@dataclass(frozen=True)
class Explorer:
    endpoint: Endpoint
    language: str = "en"

    def describe(
        self, term: Term, *, limit: int | None, offset: int, property: Term | None, direction: Direction | None
    ) -> Description:
        if not (terms.is_iri(term) or terms.is_blank(term)):
            raise InputError(f"only a resource can be described at an endpoint, not {term}")
        name, ask = self.endpoint.dialect.named(term), self.endpoint.counts
        sides: dict[Direction, str] = {"out": f"{name} ?p ?v", "in": f"?v ?p {name}"}
        totals = {
            (side, p): count
            for side, link in sides.items()
            for p, count in ask(f"SELECT ?p (COUNT(DISTINCT ?v) AS ?n) {{ {link} }} GROUP BY ?p").iter_rows()
        }
        uses = ask(f"SELECT (COUNT(*) AS ?n) {{ SELECT DISTINCT ?s ?o {{ ?s {name} ?o }} }}") if name == term else None
        used = 0 if uses is None else int(uses["n"].sum())
        if not totals and not used:
            raise NotFoundError(f"{term} is not in the graph at {self.endpoint.name}")
        totals = {key: n for key, n in totals.items() if direction in (None, key[0]) and property in (None, key[1])}
        stated = self._pages(sides, totals, limit, offset)
        types = self._about([term], f"?s {RDF.type} ?o BIND({RDF.type} AS ?p)")
        shown = [term, *(p for _, p in totals), *stated["v"], *types["o"]]
        atlas = self._atlas(shown, types, self._walk(types["o"], [RDFS.subClassOf]) if types.height > 1 else NO_TRIPLES)
        found = describe(atlas, _id(atlas, term), limit=1)
        labelled = {one.term: one for one in atlas.resources(atlas.snapshot.terms.ids(shown).unique())}
        values = stated.group_by("side", "p", "v", maintain_order=True).agg(pl.col("g").unique().sort())
        pages: dict[tuple[str, Term], list[Value]] = {}
        for side, p, value, graphs in values.sort("v").iter_rows():
            pages.setdefault((side, p), []).append(Value(value, labelled[value].label, tuple(graphs)))
        links = [Links(labelled[p], side, n, tuple(pages.get((side, p), ()))) for (side, p), n in totals.items()]
        links.sort(key=lambda one: (one.direction == "in", one.property.label.lower(), one.property.term))
        return replace(found, links=tuple(links), uses=used)

    def _pages(
        self, sides: Mapping[Direction, str], totals: Mapping[tuple[Direction, Term], int], limit: int | None, skip: int
    ) -> pl.DataFrame:
        """The values (v) on a page of each side and property, with the graphs that state them."""
        branches = []
        for side, link in sides.items():
            sizes = {p: total for (its, p), total in totals.items() if its == side and total > skip}
            whole = [p for p, total in sizes.items() if not skip and total <= (limit or total)]
            choices = [f"VALUES ?p {{ {' '.join(whole)} }} {link} ."] * bool(whole)
            for p in sorted(sizes.keys() - whole):
                every = f"SELECT DISTINCT ?p ?v {{ VALUES ?p {{ {p} }} {link} }} ORDER BY ?v"
                page = self.endpoint.dialect.window(parse_query(every), skip, min(limit or sizes[p], sizes[p] - skip))
                choices.append(f"{{ {to_sparql(page)} }}")
            branches += [f'{{ {one} OPTIONAL {{ GRAPH ?g {{ {link} }} }} BIND("{side}" AS ?side) }}' for one in choices]
        found = self.endpoint.select(f"SELECT ?side ?p ?v ?g {{ {' UNION '.join(branches) or 'FILTER(1 = 0)'} }}")
        graph = pl.col("g").fill_null(UNNAMED).replace(self.endpoint.dialect.unnamed, UNNAMED)
        return found.with_columns(graph, columns.lexical(pl.col("side")).alias("side"))

    def labels(self, wanted: Iterable[Term]) -> dict[Term, str]:
        wanted = list(wanted)
        blank = reading.described(self.endpoint, filter(terms.is_blank, wanted))
        return captions(self._atlas([*wanted, *blank["p"], *blank["o"]], blank), wanted)

    def hierarchy(self, term: Term, limit: int, offset: int) -> Hierarchy:
        above = self._walk([term], _UPWARD, [SKOS.narrower])
        lower = self._walk([term], [SKOS.narrower], _UPWARD)
        children = lower.filter((pl.col("s") == term) | (pl.col("o") == term))
        atlas = self._atlas([term, *above["s"], *above["o"], *children["s"], *children["o"]], above, lower)
        found = hierarchy(atlas, atlas.snapshot, _id(atlas, term), limit=limit, offset=offset)

        def instances(top: Term) -> int:
            snapshot = atlas.snapshot
            return self._instances(snapshot.terms.decode(below(snapshot, snapshot.terms.ids([top]))["o"]))

        branches = tuple(replace(child, instances=instances(child.term)) for child in found.children)
        return replace(found, children=branches, instances=instances(term))

    def _instances(self, classes: Iterable[Term]) -> int:
        blocks = self.endpoint.listed(classes)
        used = [
            c
            for block in blocks
            for c in self.endpoint.select(f"SELECT DISTINCT ?c {{ VALUES ?c {{ {block} }} ?s a ?c }}")["c"]
        ]
        if not (listed := " ".join(self.endpoint.listed(used))):
            return 0
        return int(
            self.endpoint.counts(f"SELECT (COUNT(DISTINCT ?s) AS ?n) {{ VALUES ?c {{ {listed} }} ?s a ?c }}").item()
        )

    def vocabulary(self, limit: int) -> Vocabulary:
        """The classes and properties in use."""
        properties = self.endpoint.counts("SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p")
        lists = [commonest(one.rename({"n": "len"})).head(limit).rows() for one in (self._classes(), properties)]
        names = self.labels(term for rows in lists for term, _ in rows)
        return Vocabulary(*(tuple(Counted(term, names[term], count) for term, count in rows) for rows in lists))

    def graph_sizes(self) -> dict[str, int]:
        """The sizes of the named graphs, and of what the default graph has besides."""
        ask, unnamed = self.endpoint.counts, self.endpoint.dialect.unnamed
        named = ask("SELECT ?g (COUNT(*) AS ?n) { GRAPH ?g { ?s ?p ?o } } GROUP BY ?g")
        sizes = {UNNAMED if graph == unnamed else graph[1:-1]: count for graph, count in named.iter_rows()}
        if not unnamed:
            rest = ask("SELECT (COUNT(*) AS ?n) { ?s ?p ?o FILTER NOT EXISTS { GRAPH ?g { ?s ?p ?o } } }")
            sizes[UNNAMED] = rest.item()
        return {name: count for name, count in sorted(sizes.items(), key=lambda pair: -pair[1]) if count}

    def profile(self, prefixes: Mapping[str, str]) -> Profile:
        ask, ends = self.endpoint.counts, "(COUNT(DISTINCT ?s) AS ?ns) (COUNT(DISTINCT ?o) AS ?no)"
        properties = ask(
            f"SELECT ?p (COUNT(*) AS ?n) {ends} (SUM(IF(isLiteral(?o), 1, 0)) AS ?nl) {{ {_TRIPLES} }} GROUP BY ?p"
        )
        languages = ask(
            f"SELECT ?tag (COUNT(*) AS ?n) {{ {_TRIPLES} FILTER(isLiteral(?o)) BIND(LANG(?o) AS ?tag) }} GROUP BY ?tag"
        )
        tag = columns.lexical(pl.col("tag")).str.to_lowercase().alias("tag")
        classes = self._classes()
        above = self._walk(classes["o"], [RDFS.subClassOf])
        atlas = self._atlas([*classes["o"], *properties["p"]], above)

        def numbered(counts: pl.DataFrame, *names: str) -> pl.DataFrame:
            ids = (atlas.snapshot.terms.ids(counts[name]).alias(name) for name in names)
            return commonest(counts.with_columns(ids).rename({"n": "len"}))

        counted = {
            "totals": ask(f"SELECT {ends} {{ ?s ?p ?o }}").select(pl.lit(properties["n"].sum()), pl.all()),
            "classes": numbered(classes, "o"),
            "properties": numbered(properties, "p"),
            "languages": numbered(languages.group_by(tag).agg(pl.col("n").sum()).filter(pl.col("tag") != "")),
            "links": numbered(self._class_links(above), "source", "p", "target"),
        }
        return assembled(atlas, counted, prefixes)

    def _classes(self) -> pl.DataFrame:
        found = self.endpoint.counts("SELECT ?o (COUNT(DISTINCT ?s) AS ?n) { ?s a ?o FILTER(isIRI(?o)) } GROUP BY ?o")
        return found.filter(columns.is_iri(pl.col("o")))

    def _class_links(self, above: pl.DataFrame) -> pl.DataFrame:
        """The engine counts links by the set of classes at each end, and each set is then narrowed here."""

        def kinds(node: str, name: str) -> str:
            typed = f"SELECT DISTINCT {node} ?c {{ {node} a ?c FILTER(isIRI(?c)) }}"
            return f'{{ SELECT {node} (GROUP_CONCAT(STR(?c); SEPARATOR=" ") AS {name}) {{ {typed} }} GROUP BY {node} }}'

        links = f"{{ SELECT DISTINCT ?s ?p ?o {{ ?s ?p ?o FILTER(!isLiteral(?o) && ?p != {RDF.type}) }} }}"
        found = self.endpoint.counts(
            f"SELECT ?from ?p ?to (COUNT(*) AS ?n) {{ {links} {kinds('?s', '?from')} {kinds('?o', '?to')} }} "
            "GROUP BY ?from ?p ?to"
        )
        sets = {*found["from"], *found["to"]}
        members = quad_frame((one, RDF.type, f"<{kind}>") for one in sets for kind in terms.lexical(one).split())
        snapshot = Snapshot.of([members, above.with_columns(g=pl.lit(UNNAMED))])
        types = snapshot.decode(specific_types(snapshot))
        found = found.join(types.select(source="o", **{"from": "s"}), on="from")
        found = found.join(types.select(to="s", target="o"), on="to")
        return found.group_by("source", "p", "target").agg(pl.col("n").sum())

    def _about(self, resources: Iterable[Term], pattern: str, variable: str = "?s") -> pl.DataFrame:
        """The triples that match a pattern where a variable is one of some resources."""
        texts = (
            f"SELECT DISTINCT ?s ?p ?o {{ VALUES {variable} {{ {block} }} {pattern} }}"
            for block in self.endpoint.listed(resources)
        )
        return pl.concat([NO_TRIPLES, *map(self.endpoint.select, texts)])

    def _walk(self, start: Iterable[Term], forwards: Iterable[Term], backwards: Iterable[Term] = ()) -> pl.DataFrame:
        """The triples met on the way from some resources along some properties, and against some others."""
        ways = [(" ".join(links), here, there) for links, here, there in ((forwards, "s", "o"), (backwards, "o", "s"))]
        seen, parts = set(start), [NO_TRIPLES]
        frontier = seen.copy()
        while frontier:
            reached: set[Term] = set()
            for links, here, there in filter(lambda way: way[0], ways):
                pattern = f"?s ?p ?o FILTER(?p IN ({links.replace(' ', ', ')}) && isIRI(?{there}))"
                parts.append(self._about(frontier, pattern, f"?{here}"))
                reached.update(parts[-1][there])
            frontier = reached - seen
            seen |= frontier
        return pl.concat(parts)

    def _atlas(self, shown: list[Term], *known: pl.DataFrame) -> Atlas:
        """An atlas of some triples, in which some terms have ids and their labels."""
        triples = pl.concat(
            [self._about(shown, f"?s ?p ?o FILTER({_NAMING})"), *(part.select(TRIPLE) for part in known)]
        )
        dictionary = Dictionary().extended(pl.Series(sorted(set(shown)), dtype=pl.String))
        return Atlas(Snapshot.of(triples.with_columns(g=pl.lit(UNNAMED)), dictionary), None, self.language)


def _id(atlas: Atlas, term: Term) -> int:
    return int(atlas.snapshot.terms.ids([term]).item())
