"""What a graph holds: its classes, properties, languages and vocabularies, and how its classes are linked."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from kg.explore.atlas import Atlas
from kg.explore.results import Counted, Resource, Triple
from kg.explore.schema import specific_types
from kg.store import columns
from kg.store.terms import DCTERMS, RDF, Namespace, Term, from_python, iri, literal

VOID = Namespace("http://rdfs.org/ns/void#")


@dataclass(frozen=True)
class Property(Counted):
    """A property with its triples (`count`), its distinct subjects and objects, and the triples that hold a literal."""

    subjects: int
    objects: int
    literals: int

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"subjects": self.subjects, "objects": self.objects, "literals": self.literals}


@dataclass(frozen=True)
class Vocabulary:
    """A namespace, with how many of its classes and properties are in use."""

    namespace: str
    prefix: str | None
    terms: int


@dataclass(frozen=True)
class ClassLink:
    """How many triples of a property lead from instances of one class to instances of another."""

    source: Resource
    property: Resource
    target: Resource
    count: int

    def to_json(self) -> dict[str, Any]:
        ends = {"source": self.source.to_json(), "property": self.property.to_json(), "target": self.target.to_json()}
        return ends | {"count": self.count}


@dataclass(frozen=True)
class Profile:
    """Every list has the commonest first. Class links count each resource under its most specific classes."""

    triples: int
    subjects: int
    objects: int
    classes: tuple[Counted, ...]
    properties: tuple[Property, ...]
    languages: dict[str, int]
    vocabularies: tuple[Vocabulary, ...]
    links: tuple[ClassLink, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "triples": self.triples,
            "subjects": self.subjects,
            "objects": self.objects,
            "classes": [item.to_json() for item in self.classes],
            "properties": [item.to_json() for item in self.properties],
            "languages": self.languages,
            "vocabularies": [vars(item) for item in self.vocabularies],
            "links": [item.to_json() for item in self.links],
        }

    def to_void(self, dataset: Term = "_:dataset") -> str:
        """The profile in the Vocabulary of Interlinked Datasets, as Turtle."""
        from kg.store.formats import serialize

        prefixes = {"void": str(VOID), "dcterms": str(DCTERMS)}
        return b"".join(serialize(columns.quad_frame(self._void(dataset)), "ttl", prefixes)).decode()

    def _void(self, dataset: Term) -> Iterator[Triple]:
        def counts(node: Term, **numbers: int) -> Iterator[Triple]:
            return ((node, VOID[name], from_python(number)) for name, number in numbers.items())

        yield dataset, RDF.type, VOID.Dataset
        yield from counts(dataset, triples=self.triples, distinctSubjects=self.subjects, distinctObjects=self.objects)
        yield from counts(dataset, classes=len(self.classes), properties=len(self.properties))
        yield from ((dataset, VOID.vocabulary, iri(used.namespace.removesuffix("#"))) for used in self.vocabularies)
        yield from ((dataset, DCTERMS.language, literal(tag)) for tag in self.languages)
        partitions = {item.term: f"_:class{at}" for at, item in enumerate(self.classes)}
        for item in self.classes:
            yield dataset, VOID.classPartition, partitions[item.term]
            yield partitions[item.term], VOID["class"], item.term
            yield from counts(partitions[item.term], entities=item.count)
        for at, used in enumerate(self.properties):
            yield dataset, VOID.propertyPartition, (node := f"_:property{at}")
            yield node, VOID.property, used.term
            yield from counts(node, triples=used.count, distinctSubjects=used.subjects, distinctObjects=used.objects)
        for at, link in enumerate(self.links):
            yield dataset, VOID.subset, (node := f"_:links{at}")
            yield node, RDF.type, VOID.Linkset
            yield node, VOID.subjectsTarget, partitions[link.source.term]
            yield node, VOID.linkPredicate, link.property.term
            yield node, VOID.objectsTarget, partitions[link.target.term]
            yield from counts(node, triples=link.count)

    def to_mermaid(self, limit: int | None = 30) -> str:
        """A Mermaid diagram of the commonest classes and class links."""

        def quoted(item: Resource, count: int) -> str:
            plain = re.sub(r"[^\w .,-]", lambda sign: f"#{ord(sign[0])};", item.label)
            return f'"{plain} ({count:,})"'

        names = self._drawn(limit)
        lines = [f"{names[item.term]}[{quoted(item, item.count)}]" for item in self.classes if item.term in names]
        lines += [
            f"{names[link.source.term]} -->|{quoted(link.property, link.count)}| {names[link.target.term]}"
            for link in self.links[:limit]
        ]
        return "flowchart LR\n" + "".join(f"  {line}\n" for line in lines)

    def to_dot(self, limit: int | None = 30) -> str:
        """The same diagram for Graphviz."""

        def quoted(item: Resource, count: int) -> str:
            return '"' + re.sub(r'(["\\])', r"\\\1", " ".join(item.label.split())) + f' ({count:,})"'

        names = self._drawn(limit)
        lines = [
            f"{names[item.term]} [label={quoted(item, item.count)}]" for item in self.classes if item.term in names
        ]
        lines += [
            f"{names[link.source.term]} -> {names[link.target.term]} [label={quoted(link.property, link.count)}]"
            for link in self.links[:limit]
        ]
        return "digraph {\n  rankdir=LR\n  node [shape=box]\n" + "".join(f"  {line}\n" for line in lines) + "}\n"

    def _drawn(self, limit: int | None) -> dict[Term, str]:
        linked = [end.term for link in self.links[:limit] for end in (link.source, link.target)]
        drawn = dict.fromkeys([*(item.term for item in self.classes[:limit]), *linked])
        return {term: f"c{at}" for at, term in enumerate(drawn)}


def profile(atlas: Atlas, prefixes: Mapping[str, str]) -> Profile:
    """The profile of the default graph."""
    snapshot = atlas.snapshot.visible()
    return assembled(atlas, snapshot.cached("profile", lambda: _counts(atlas)), prefixes)


def assembled(atlas: Atlas, counted: Mapping[str, pl.DataFrame], prefixes: Mapping[str, str]) -> Profile:
    """The profile for some counts, whose ids and labels are the atlas's."""
    snapshot = atlas.snapshot
    classes, properties, links = counted["classes"], counted["properties"], counted["links"]
    ids = [*classes["o"], *properties["p"]]
    named = dict(zip(ids, atlas.resources(ids), strict=True))
    spaces = snapshot.decode(pl.DataFrame({"term": list(named)}, schema={"term": pl.UInt32}))
    spaces = spaces.select(namespace=pl.col("term").str.extract(r"^<(.*/obo/[A-Za-z]+_|.*[#/]|.*:)[^#/]*>$"))
    used = spaces.drop_nulls().group_by("namespace").len().sort("len", "namespace", descending=[True, False])
    known = {namespace: prefix for prefix, namespace in reversed(list(prefixes.items()))}
    triples, subjects, objects = counted["totals"].row(0)
    return Profile(
        triples,
        subjects,
        objects,
        tuple(Counted(named[id].term, named[id].label, count) for id, count in classes.iter_rows()),
        tuple(Property(named[id].term, named[id].label, *numbers) for id, *numbers in properties.iter_rows()),
        dict(counted["languages"].iter_rows()),
        tuple(Vocabulary(namespace, known.get(namespace), count) for namespace, count in used.iter_rows()),
        tuple(ClassLink(named[s], named[p], named[o], count) for s, p, o, count in links.iter_rows()),
    )


def commonest(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.sort(-pl.col("len").cast(pl.Int64), pl.exclude("len"))


def _counts(atlas: Atlas) -> dict[str, pl.DataFrame]:
    snapshot = atlas.snapshot.visible()
    triples, every = snapshot.triples(), snapshot.terms.all
    triples = triples.with_columns(literal=every.str.starts_with('"').gather(triples["o"]))
    classes = snapshot.pairs(RDF.type).group_by("o").len()
    literals = snapshot.decode(triples.filter("literal").group_by("o").len(), ["o"])
    languages = literals.group_by(tag=columns.language(pl.col("o"))).agg(pl.col("len").sum()).drop_nulls()
    types = specific_types(snapshot)
    links = (
        triples.filter(~pl.col("literal"), pl.col("p").ne_missing(snapshot.terms.id(RDF.type)))
        .join(types.select("s", source="o"), on="s")
        .join(types.select(o="s", target="o"), on="o")
    )
    return {
        "totals": triples.select(pl.len(), pl.col("s", "o").n_unique()),
        "classes": commonest(classes.filter(snapshot.terms.decode(classes["o"]).str.starts_with("<"))),
        "properties": commonest(
            triples.group_by("p").agg(pl.len(), pl.col("s", "o").n_unique(), pl.col("literal").sum())
        ),
        "languages": commonest(languages),
        "links": commonest(links.group_by("source", "p", "target").len()),
    }
