"""Statements as RDF, and the examples that such RDF holds once it is in a store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import polars as pl

from kg.domains.messaging.corpus import Example
from kg.domains.messaging.ontology import MSG, Ontology
from kg.domains.messaging.results import Analysis, Predicate, Statement, joined
from kg.store.columns import quad_frame
from kg.store.joins import solve
from kg.store.snapshot import Snapshot
from kg.store.terms import RDF, Term, from_python, lexical, literal
from kg.text import annotation
from kg.text.annotation import Annotation, Triple, annotation_triples, document_node

PREFIXES = {"msg": str(MSG), "xsd": "http://www.w3.org/2001/XMLSchema#", **annotation.PREFIXES}
_TRUE, _FALSE = from_python(True), from_python(False)


def part(node: Term, *names: object) -> Term:
    """The node of something inside another."""
    return f"{node[:-1]}-{'-'.join(map(str, names))}>"


def statement_triples(statement: Statement, node: Term) -> Iterator[Triple]:
    """A requirement with its predications, their arguments, and its vague mentions."""
    yield node, RDF.type, MSG.Requirement
    yield node, MSG.text, literal(statement.text)
    if statement.priority:
        yield node, MSG.priority, MSG[statement.priority.title()]
    for number, predicate in enumerate(statement.predicates):
        if predicate.sense:
            yield from _predicate_triples(predicate, part(node, "predication", number), node)
    for number, vague in enumerate(statement.vague):
        mention = part(node, "vague", number)
        yield mention, RDF.type, MSG.VagueMention
        yield mention, MSG.statedIn, node
        yield mention, MSG.text, literal(vague.text)
        for name, value in (("low", vague.low), ("high", vague.high), ("unit", vague.unit)):
            if value is not None:
                yield mention, MSG[name], from_python(value)


def _predicate_triples(predicate: Predicate, node: Term, requirement: Term) -> Iterator[Triple]:
    assert predicate.sense is not None
    yield node, RDF.type, MSG.Predication
    yield node, MSG.statedIn, requirement
    yield node, MSG.lemma, literal(predicate.lemma)
    yield node, MSG.sense, predicate.sense.term
    yield node, MSG.negated, _TRUE if predicate.negated else _FALSE
    for role in predicate.needs:
        yield node, RDF.type, MSG["Needs" + role]
    for role, argument in predicate.arguments.items():
        filler = part(node, role)
        yield node, MSG[role], filler
        yield filler, RDF.type, MSG.Argument
        yield filler, MSG.text, literal(argument.text)
        yield filler, MSG.lemma, literal(argument.head)
        yield filler, MSG.number, f'"{argument.number}"'
        if argument.reusable:
            yield filler, MSG.reusable, _TRUE
        if argument.concept:
            yield filler, MSG.concept, argument.concept.term
            described = predicate.sense.roles.get(role)
            if described and not predicate.negated and argument.concept.among(described.never_filled_by):
                yield filler, MSG.ruledOutBy, predicate.sense.term


def analysis_triples(analysis: Analysis) -> Iterator[Triple]:
    """A document and its requirements, each tied to its place in the text."""
    base = document_node(analysis.document, "requirement")
    located = []
    for number, statement in enumerate(analysis.requirements, 1):
        node = part(base, number)
        located.append(Annotation(statement.start, statement.end, node))
        yield from statement_triples(statement, node)
        yield from ((node, MSG.keyword, literal(keyword)) for keyword in statement.keywords)
    yield from annotation_triples(analysis.document, located, "requirements")


def frames(analyses: Iterable[Analysis]) -> Iterator[pl.DataFrame]:
    """The triples of any number of documents, as quad frames of bounded size."""
    triples = chain.from_iterable(map(analysis_triples, joined(analyses)))
    while some := list(islice(triples, 100_000)):
        yield quad_frame(some).unique(maintain_order=True)


def saved_examples(graph: Snapshot, ontology: Ontology) -> Iterator[Example]:
    """The fillers of the requirements that were saved into a graph."""
    if graph.match(p=MSG.reusable).is_empty():
        return
    senses = {sense.term: sense for listed in ontology.verbs.values() for sense in listed}
    concepts = dict(graph.decode(graph.pairs(MSG.concept)).iter_rows())
    keywords: dict[Term, list[str]] = defaultdict(list)
    for requirement, keyword in sorted(graph.decode(graph.pairs(MSG.keyword)).iter_rows()):
        keywords[requirement].append(lexical(keyword))
    patterns = [
        *(("?filler", MSG.reusable, _TRUE), ("?filler", MSG.text, "?text"), ("?filler", MSG.lemma, "?head")),
        *(("?filler", MSG.number, "?number"), ("?use", "?role", "?filler"), ("?use", MSG.sense, "?sense")),
        *(("?use", MSG.negated, _FALSE), ("?use", MSG.statedIn, "?in"), ("?in", MSG.text, "?sentence")),
    ]
    for row in graph.decode(solve(graph, patterns)).sort("?filler").iter_rows(named=True):
        if sense := senses.get(row["?sense"]):
            text, head, number, sentence = (lexical(row[name]) for name in ("?text", "?head", "?number", "?sentence"))
            concept = ontology.concepts.get(concepts.get(row["?filler"], ""))
            role = lexical(row["?role"]).removeprefix(str(MSG))
            yield Example(sense, role, text, head, number, concept, sentence, tuple(keywords[row["?in"]]), "corpus")
