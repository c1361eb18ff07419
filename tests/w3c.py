"""Reads the manifests of the W3C test suites, and compares answers with the expected ones."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pyoxigraph as ox

from kg.store import terms
from kg.store.terms import RDF, XSD, Namespace

MF = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
QT = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-query#")
UT = Namespace("http://www.w3.org/2009/sparql/tests/test-update#")
RS = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/result-set#")


@dataclass(frozen=True)
class Node:
    """A term of a small RDF document, from which its properties can be followed."""

    term: str
    document: dict

    def all(self, predicate):
        return [Node(term, self.document) for term in self.document.get((self.term, predicate), [])]

    def one(self, predicate):
        return next(iter(self.all(predicate)), None)

    def members(self, predicate):
        """The members of the lists under a predicate."""
        for cell in self.all(predicate):
            while cell.term != RDF.nil:
                yield cell.one(RDF.first)
                cell = cell.one(RDF.rest)

    @property
    def text(self):
        return terms.lexical(self.term)

    @property
    def path(self):
        return Path(url2pathname(urlsplit(self.text).path))

    @property
    def kind(self):
        """The local name of its type."""
        return terms.local_name(self.one(RDF.type).term)


def parse(path):
    """The quads of a file, with its own address as the base."""
    return list(ox.parse(path=path, base_iri=path.as_uri(), rename_blank_nodes=True))


def typed(path, rdf_type):
    """The nodes of a file that have a type."""
    document = defaultdict(list)
    for quad in parse(path):
        document[str(quad.subject), str(quad.predicate)].append(terms.unparse(quad.object))
    return [Node(s, document) for (s, p), values in document.items() if p == RDF.type and rdf_type in values]


def entries(manifest):
    """The tests of a manifest and of those that it includes, each with a name such as `sparql11/bind/bind01`."""
    for root in typed(manifest, MF.Manifest):
        for included in root.members(MF.include):
            yield from entries(included.path)
        for entry in root.members(MF.entries):
            yield f"{manifest.parent.parent.name}/{manifest.parent.name}/{terms.local_name(entry.term)}", entry


def solutions(answer):
    """A truth value, or the variables and rows of parsed results. A row maps each bound variable to its term."""
    if isinstance(answer, ox.QueryBoolean):
        return bool(answer)
    names = [variable.value for variable in answer.variables]
    return set(names), [{name: terms.unparse(row[name]) for name in names if row[name] is not None} for row in answer]


def expected_solutions(path):
    """`solutions`, from a results file or from a result set written in RDF."""
    if path.suffix in (".srx", ".srj", ".tsv"):
        return solutions(ox.parse_query_results(path=path))
    (results,) = typed(path, RS.ResultSet)
    if truth := results.one(RS.boolean):
        return truth.text == "true"
    rows = sorted(
        results.all(RS.solution), key=lambda row: int(row.one(RS["index"]).text) if row.one(RS["index"]) else 0
    )
    bindings = [{b.one(RS.variable).text: b.one(RS.value).term for b in row.all(RS.binding)} for row in rows]
    return {variable.text for variable in results.all(RS.resultVariable)}, bindings


def by_value(term):
    """One spelling for each number of a datatype."""
    if terms.datatype(term) in (XSD.integer, XSD.decimal, XSD.float, XSD.double):
        try:
            return terms.literal(f"{Decimal(terms.lexical(term)).normalize() + 0:f}", terms.datatype(term))
        except ArithmeticError:
            pass
    return term


def same_rows(found, expected, *, ordered=False):
    """Whether two lists of rows are the same but for the labels of blank nodes."""

    def shape(rows):
        return [sorted((name, re.sub(r"_:\S+", "_:", term)) for name, term in row.items()) for row in rows]

    def graph(rows):
        lines = (f"_:row-{at} <a:{name}> {term} .\n" for at, row in enumerate(rows) for name, term in row.items())
        dataset = ox.Dataset(ox.parse("".join(lines), ox.RdfFormat.N_TRIPLES))
        dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
        return set(map(str, dataset))

    if ordered and shape(found) != shape(expected):
        return False
    if Counter(map(str, shape(found))) != Counter(map(str, shape(expected))):
        return False
    found, expected = ([row for row in rows if "_:" in "".join(row.values())] for rows in (found, expected))
    return graph(found) == graph(expected)


def quad_rows(quads):
    """pyoxigraph's quads as distinct rows for `same_rows`."""
    distinct = {tuple(map(terms.unparse, quad)) for quad in quads}
    return [{name: term for name, term in zip("spog", quad, strict=True) if term} for quad in distinct]
