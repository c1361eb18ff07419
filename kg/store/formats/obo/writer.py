"""Writing OBO. An axiom that has no exact clause goes to the header's `owl-axioms`, as OWL tools expect."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import polars as pl

from kg.store import terms
from kg.store.columns import lexical
from kg.store.formats.document import Document
from kg.store.formats.obo import vocabulary as obo
from kg.store.formats.obo.reader import read_obo
from kg.store.formats.obo.spelling import Line, NoClauseError, Speller, bare, quoted
from kg.store.formats.owl.axioms import Ontology, ontology_of
from kg.store.formats.owl.structure import ENTITIES, Item, Node
from kg.store.formats.owl.writer import Printer, subject_of
from kg.store.formats.sources import Source
from kg.store.terms import OBO, OBO_IN_OWL, RDF, RDFS, Term

_KINDS = {"Class": "Term", "ObjectProperty": "Typedef", "NamedIndividual": "Instance"}
TAG_ORDER = {
    tag: rank
    for rank, tag in enumerate(
        """format-version data-version date saved-by auto-generated-by subsetdef synonymtypedef default-namespace
        idspace remark import ontology is_anonymous name namespace alt_id def comment subset synonym xref builtin
        instance_of domain range holds_over_chain is_a intersection_of union_of equivalent_to disjoint_from inverse_of
        transitive_over relationship property_value created_by creation_date is_obsolete replaced_by consider
        """.split()  # noqa: SIM905
    )
}
_DEFINITIONS = ("intersection_of", "union_of")


def document(quads: pl.DataFrame, prefixes: Mapping[str, str]) -> tuple[str, pl.DataFrame]:
    """The text, and the triples that are no part of any OWL axiom."""
    ontology = ontology_of(quads)
    writer = _Writer(ontology, quads, prefixes)
    for axiom in ontology.axioms:
        writer.add(axiom)
    return writer.text(), ontology.lost


class _Writer:
    def __init__(self, ontology: Ontology, quads: pl.DataFrame, prefixes: Mapping[str, str]) -> None:
        self._names = ontology.names
        self._values: dict[tuple[Term, Term], list[Term]] = defaultdict(list)
        wanted = [
            OBO_IN_OWL[name] for name in ("shorthand", "hasDbXref", "is_metadata_tag", "is_class_level", "hasScope")
        ]
        wanted += [RDFS.label, RDFS.comment, RDFS.subPropertyOf]
        for s, p, o, _ in quads.filter(pl.col("p").is_in(wanted)).sort("o").iter_rows():
            self._values[s, p].append(o)
        self._kinds: dict[Item | None, str] = {}
        self._declarations = [
            axiom for axiom in ontology.axioms if axiom.name == "Declaration" and not axiom.annotations
        ]
        self._header: list[Line] = []
        self._stanzas: dict[Term, list[Line]] = {}
        self._rest: list[Node] = []
        self._spelled: set[tuple[Item, ...]] = set()
        """Annotations that an id or a header line already states."""
        labels = quads.filter(pl.col("p") == RDFS.label).sort("o", descending=True)
        label = lexical(pl.col("o")).str.replace_all(r'[\s"\\{}]+', " ").str.strip_chars()
        self._speller = Speller(self._identifiers(prefixes), dict(labels.select("s", label).rows()))
        for declaration in sorted(self._declarations, key=repr):
            match declaration.arguments:
                case [Node(name, [str(entity)])]:
                    self._declare(name, entity)

    def _identifiers(self, prefixes: Mapping[str, str]) -> obo.Identifiers:
        iri = self._names[0][1:-1] if self._names else f"{OBO}ontology.owl"
        short = re.fullmatch(rf"{re.escape(str(OBO))}(.+)\.owl", iri)
        idspaces = {
            name: space
            for name, space in prefixes.items()
            if re.fullmatch(r"[A-Za-z]\w*", name) and space not in (str(OBO), f"{OBO}{name}_") and name != "xsd"
        }
        identifiers = obo.Identifiers(short[1] if short else iri, idspaces)
        self._header.append(("ontology", identifiers.name))
        for version in self._names[1:]:
            middle = version[1:-1].removeprefix(f"{OBO}{identifiers.name}/").removesuffix(f"/{identifiers.name}.owl")
            self._header.append(("data-version", middle if identifiers.version(middle) == version else version[1:-1]))
        return identifiers

    def _is(self, entity: Item, flag: str) -> bool:
        return obo.TRUE in self._values.get((str(entity), OBO_IN_OWL[flag]), ())

    def _declare(self, name: str, entity: Term) -> None:
        is_metadata = self._is(entity, "is_metadata_tag")
        try:
            identifier = self._speller.id(entity)
            if name == "AnnotationProperty" and not is_metadata:
                self._define(entity, identifier)
        except NoClauseError:
            return
        kind = ("Typedef" if name == "AnnotationProperty" else None) if is_metadata else _KINDS.get(name)
        if kind and self._kinds.setdefault(entity, kind) == "Typedef":
            xrefs = [terms.lexical(xref) for xref in self._values.get((entity, OBO_IN_OWL.hasDbXref), ())]
            preferred = min(xrefs, key=lambda xref: (not xref.startswith(("BFO:", "RO:")), xref), default=None)
            for shorthand in self._values.get((entity, OBO_IN_OWL.shorthand), [])[:1]:
                short, known = terms.lexical(shorthand), self._speller.identifiers.shorthands
                if preferred == identifier and re.fullmatch(r'"[\w-]+"', shorthand) and short not in known:
                    known[short] = identifier
                    self._speller.ids = {term: id for term, id in self._speller.ids.items() if id != short}
                    self._speller.ids[entity] = short
                    self._spelled.add((OBO_IN_OWL.shorthand, entity, shorthand))

    def _define(self, entity: Term, identifier: str) -> None:
        """Declare a subset or a synonym type in the header."""
        parents = self._values.get((entity, RDFS.subPropertyOf), ())
        for tag, parent, naming in (
            ("subsetdef", OBO_IN_OWL.SubsetProperty, RDFS.comment),
            ("synonymtypedef", OBO_IN_OWL.SynonymTypeProperty, RDFS.label),
        ):
            if parent in parents:
                names = [name for name in self._values.get((entity, naming), ()) if name.endswith('"') and name[2:]][:1]
                scopes = self._values.get((entity, OBO_IN_OWL.hasScope), ())
                scoped = [item for item in obo.SYNONYM_PROPERTIES.items() if item[1] in scopes][:1]
                text = quoted(names[0] if names else '""')
                self._header.append((tag, " ".join([identifier, text, *(scope for scope, _ in scoped)])))
                self._spelled |= {(entity, parent), *((naming, entity, name) for name in names)}
                self._spelled |= {(OBO_IN_OWL.hasScope, entity, property) for _, property in scoped}

    def add(self, axiom: Node) -> None:
        try:
            self._add(axiom)
        except NoClauseError:
            self._rest.append(axiom)

    def _add(self, axiom: Node) -> None:
        speller, notes, subject = self._speller, axiom.annotations, subject_of(axiom)
        match axiom.name, axiom.arguments:
            case "Declaration", _ if not notes:
                return
            case "AnnotationAssertion" | "SubAnnotationPropertyOf", parts if (
                not notes and tuple(parts) in self._spelled
            ):
                return
            case "Import", [str(imported)] if speller.identifiers.ontology(imported[1:-1]) == imported:
                self._header.append(("import", imported[1:-1] + speller.qualifiers(notes)))
                return
            case "Annotation", [str(property), str(value)]:
                self._header.append(speller.annotation(obo.HEADER, property, value, notes))
                return
            case "SubClassOf", [Node("ObjectIntersectionOf", [str(term), Node("ObjectSomeValuesFrom")]), _]:
                subject = term
        if not isinstance(subject, str) or subject not in self._kinds:
            raise NoClauseError
        lines = self._clauses(self._kinds[subject], subject, axiom)
        stanza = self._stanzas.setdefault(subject, [])
        if lines and lines[0][0] in _DEFINITIONS and any(tag == lines[0][0] for tag, _ in stanza):
            raise NoClauseError  # the lines of a second definition would merge with the first
        stanza += lines

    def _clauses(self, kind: str, subject: Term, axiom: Node) -> list[Line]:
        match axiom.name, axiom.arguments:
            case "AnnotationAssertion", [str(property), _, str(value)]:
                identifier = self._speller.id(subject)
                if property == OBO_IN_OWL.id and value == terms.literal(identifier) and not axiom.annotations:
                    return []
                line = self._speller.annotation(kind, property, value, axiom.annotations)
                is_plain_relation = kind == "Typedef" and ":" not in identifier
                if line[0] == "xref" and is_plain_relation and identifier not in self._speller.identifiers.shorthands:
                    raise NoClauseError  # it would be read as the relation's real identifier
                return [line]
        if any(self._is(term, "is_metadata_tag") or self._is(term, "is_class_level") for term in _relations(axiom)):
            raise NoClauseError  # these flags change what a relationship means
        return self._speller.logical(kind, axiom)

    def text(self) -> str:
        """Reading implies most declarations; a trial shows which of them must be written."""
        body = "".join(self._stanza_texts())
        trial = Document(Source.of_data(self._header_text() + body), "urn:trial")
        implied = {row for frame in read_obo(trial) for row in frame.filter(p=RDF.type).select("s", "o").rows()}
        for declaration in self._declarations:
            match declaration.arguments:
                case [Node(name, [str(entity)])] if (entity, ENTITIES[name]) not in implied:
                    self._rest.append(declaration)
        return self._header_text() + body

    def _header_text(self) -> str:
        lines = self._header + [("idspace", f"{name} {space}") for name, space in self._speller.idspaces.items()]
        if all(tag != "format-version" for tag, _ in lines):
            lines.append(("format-version", "1.4"))
        axioms = "\n".join(filter(None, Printer().lines([], self._rest))).lstrip()
        return _lines(lines) + (f"owl-axioms: {bare(terms.literal(axioms))}\n" if self._rest else "")

    def _stanza_texts(self) -> Iterator[str]:
        defaults = [("namespace", text) for tag, text in self._header if tag == "default-namespace"]
        for kind in obo.STANZA_TYPES:
            for identifier, entity in sorted((self._speller.id(entity), entity) for entity in self._stanzas):
                if self._kinds[entity] == kind:
                    lines = self._stanzas[entity]
                    if len(defaults) == 1 and [line for line in lines if line[0] == "namespace"] == defaults:
                        lines = [line for line in lines if line[0] != "namespace"]
                    yield f"\n[{kind}]\nid: {identifier}\n{_lines(lines)}"


def _relations(item: Item) -> Iterator[Item]:
    """The properties that an axiom's class expressions restrict."""
    if isinstance(item, Node):
        if item.name.endswith(("ValuesFrom", "Cardinality")):
            yield item.arguments[-2]
        for argument in item.arguments:
            yield from _relations(argument)


def _lines(lines: list[Line]) -> str:
    """Clauses in the conventional order. The parts of a definition keep theirs, which is that of an RDF list."""

    def place(line: Line) -> tuple[float, str, str]:
        tag, text = line
        return TAG_ORDER.get(tag, TAG_ORDER["is_a"] - 0.5), tag, "" if tag in _DEFINITIONS else text

    return "".join(f"{tag}: {text}\n" for tag, text in sorted(lines, key=place))
