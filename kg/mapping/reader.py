"""Reading R2RML and both vocabularies of RML. Whatever is not understood is an error that names it."""

import re
from collections import defaultdict
from dataclasses import replace
from difflib import get_close_matches
from typing import cast

from kg.errors import InputError
from kg.mapping.model import (
    OLD_RML,
    RML,
    RR,
    Format,
    Join,
    LogicalSource,
    PredicateObjects,
    Reuse,
    Rules,
    Template,
    TermMap,
    TermType,
    TriplesMap,
)
from kg.settings import Settings
from kg.store import formats, terms
from kg.store.terms import OL, RDF, UNNAMED, Term

_OURS = re.compile(f"<(?:{'|'.join(map(re.escape, (RR, RML, OLD_RML)))})(\\w+)>")
# Vocabularies that extend RML: leaving out what they say would give other triples than their author meant.
_EXTENSIONS = ("<http://semweb.mmlab.be/ns/", "<https://w3id.org/function/", "<http://www.w3.org/ns/csvw#")
_SYNONYMS = {"column": "reference", "logicalTable": "logicalSource", "sqlQuery": "query"}
_FEATURES = {
    "functions (FNML)": ("functionValue", "functionExecution", "function", "return", "returnMap"),
    "quoted triples (RML-star)": ("quotedTriplesMap",),
    "collections and containers (RML-CC)": ("gather", "gatherAs", "strategy"),
    "logical views (RML-LV)": ("viewOn", "field", "leftJoin", "innerJoin"),
    "logical targets": ("logicalTarget",),
}
_FORMULATIONS: dict[str, Format] = {
    **dict.fromkeys(("csv", "tsv", "excel", "xlsx"), "sheet"),
    **dict.fromkeys(("sql2008", "sql2008table", "sql2008query", "rdb"), "sql"),
    "jsonpath": "json",
    "parquet": "parquet",
}
_VALUE = ("constant", "reference", "template")
_TERM_MAP = (*_VALUE, "termType", "inverseExpression")
_ALLOWED_TYPES = {
    "subject": ("IRI", "URI", "BlankNode"),
    "object": ("IRI", "URI", "BlankNode", "Literal"),
    "graph": ("IRI", "URI", "BlankNode"),
    **dict.fromkeys(("predicate", "datatype"), ("IRI", "URI")),
    **dict.fromkeys(("language", "child", "parent"), ("Literal",)),
}
LANGUAGE_TAG = r"[A-Za-z]{2,3}(?:-[A-Za-z0-9]{2,8})*"


def read_mapping(source: formats.Source, settings: Settings) -> Rules:
    """The triples maps of an RDF document."""
    if source.name.lower().endswith((".yml", ".yaml", ".yarrrml")):
        raise InputError(f"{source.name}: YARRRML is not supported; convert it to RML first")
    reading = formats.read(source, settings=settings)
    document = _Document(reading.frame().select("s", "p", "o").unique(maintain_order=True).rows())
    maps = {}
    for name in document.triples_maps():
        try:
            maps[name] = document.triples_map(name)
        except InputError as error:
            raise InputError(f"{source.name}, {map_name(name)}: {error}") from None
    if not maps:
        raise InputError(f"{source.name} holds no triples map: nothing has an rr:logicalTable or rml:logicalSource")
    for child in maps.values():
        for join in (one for group in child.properties for one in group.objects if isinstance(one, Join)):
            where = f"{source.name}, {map_name(child.name)}: the parent, {map_name(join.parent)},"
            if join.parent not in maps:
                raise InputError(f"{where} is not a triples map")
            if not join.conditions and maps[join.parent].source != child.source:
                raise InputError(f"{where} has another source, so it needs a joinCondition")
    return Rules(maps, reading.prefixes)


def map_name(name: Term) -> str:
    """What messages call a triples map."""
    return f"the map {terms.local_name(name)}" if terms.is_iri(name) else "an unnamed map"


class _Document:
    def __init__(self, triples: list[tuple[Term, Term, Term]]) -> None:
        self._nodes: dict[Term, dict[str, list[Term]]] = defaultdict(lambda: defaultdict(list))
        self._types: dict[Term, set[str]] = defaultdict(set)
        self._old = {subject for subject, predicate, _ in triples if predicate.startswith(f"<{OLD_RML}")}
        for subject, predicate, value in triples:
            if ours := _OURS.fullmatch(predicate):
                self._nodes[subject][_SYNONYMS.get(ours[1], ours[1])].append(value)
            elif predicate == OL.reuse or predicate.startswith(_EXTENSIONS):
                self._nodes[subject][terms.local_name(predicate)].append(value)
            elif predicate == RDF.type:
                self._types[subject].add(terms.local_name(value))

    def triples_maps(self) -> list[Term]:
        marks = {"logicalSource", "subjectMap", "predicateObjectMap"}
        typed = [node for node, types in self._types.items() if "TriplesMap" in types]
        return list(dict.fromkeys([*(node for node, found in self._nodes.items() if marks & found.keys()), *typed]))

    def triples_map(self, node: Term) -> TriplesMap:
        self._only(node, "logicalSource", "subject", "subjectMap", "predicateObjectMap", "baseIRI")
        if "NonAssertedTriplesMap" in self._types[node]:
            raise InputError("quoted triples (RML-star) are not supported, and NonAssertedTriplesMap is part of them")
        source = self._source(self._required(node, "logicalSource"))
        subjects = self._term_maps(node, "subject")
        if len(subjects) != 1:
            raise InputError(f"a triples map needs one subjectMap, not {len(subjects)}")
        subject = self._one(node, "subjectMap") or ""
        classes = tuple(self._all(subject, "class"))
        if not all(map(terms.is_iri, classes)):
            raise InputError("a class must be an IRI")
        properties = tuple(map(self._predicate_objects, self._all(node, "predicateObjectMap")))
        graphs = self._term_maps(subject, "graph")
        return TriplesMap(node, source, subjects[0], classes, graphs, properties, self._text(node, "baseIRI"))

    def _source(self, node: Term) -> LogicalSource:
        self._only(node, "source", "iterator", "referenceFormulation", "tableName", "query", "sqlVersion", "null")
        formulation = terms.local_name(self._one(node, "referenceFormulation") or "")
        if formulation and formulation.lower() not in _FORMULATIONS:
            raise InputError(f"the referenceFormulation {formulation} is not supported; use CSV, JSONPath or SQL")
        iterator, described = self._text(node, "iterator"), self._one(node, "source") or ""
        table = self._text(node, "tableName") or (iterator if formulation == "SQL2008Table" else None)
        query = self._text(node, "query") or (iterator if formulation == "SQL2008Query" else None)
        nulls = tuple(terms.lexical(null) for holder in (node, described) for null in self._all(holder, "null"))
        if table or query:
            return LogicalSource(table=None if query else table, query=query, format="sql", nulls=nulls)
        self._only(described, "path", "root", "null", "url")
        file = self._text(described, "path") or self._text(described, "url")
        if not (file := terms.lexical(described) if terms.is_literal(described) else file):
            raise InputError("a logical source needs a file's name as its source, or a tableName or sqlQuery")
        format = _FORMULATIONS.get(formulation.lower())
        return LogicalSource(file, iterator, format=format, nulls=nulls, typed_json=node not in self._old)

    def _predicate_objects(self, node: Term) -> PredicateObjects:
        self._only(node, "predicate", "predicateMap", "object", "objectMap", "graph", "graphMap")
        objects: list[TermMap | Join] = [self._constant(value, "object") for value in self._all(node, "object")]
        for one in self._all(node, "objectMap"):
            objects.append(self._join(one) if self._all(one, "parentTriplesMap") else self._term_map(one, "object"))
        predicates = self._term_maps(node, "predicate")
        if not predicates or not objects:
            raise InputError(f"a predicateObjectMap has no {'object' if predicates else 'predicate'}")
        return PredicateObjects(predicates, tuple(objects), self._term_maps(node, "graph"))

    def _join(self, node: Term) -> Join:
        self._only(node, "parentTriplesMap", "joinCondition", "termType")
        conditions = []
        for condition in self._all(node, "joinCondition"):
            self._only(condition, "child", "childMap", "parent", "parentMap")
            children, parents = (self._term_maps(condition, side) for side in ("child", "parent"))
            if len(children) != 1 or len(parents) != 1:
                raise InputError("a joinCondition needs one child and one parent")
            conditions.append((children[0], parents[0]))
        return Join(self._required(node, "parentTriplesMap"), tuple(conditions))

    def _term_maps(self, node: Term, role: str) -> tuple[TermMap, ...]:
        """The maps in a role, whether written in full or by its shortcut."""
        short = [
            TermMap("Literal", reference=terms.lexical(value))
            if role in ("child", "parent")
            else self._constant(value, role)
            for value in self._all(node, role)
        ]
        return (*short, *(self._term_map(one, role) for one in self._all(node, f"{role}Map")))

    def _constant(self, value: Term, role: str) -> TermMap:
        if role == "graph" and value in (f"<{RR}defaultGraph>", f"<{RML}defaultGraph>"):
            return TermMap("IRI", UNNAMED)
        if role == "language" and not re.fullmatch(LANGUAGE_TAG, terms.lexical(value)):
            raise InputError(f"{value} is not a language tag such as en or pt-BR")
        found: TermType = "IRI" if terms.is_iri(value) else "Literal" if terms.is_literal(value) else "BlankNode"
        if found == "BlankNode" or found not in _ALLOWED_TYPES[role]:
            raise InputError(f"{'a blank node' if found == 'BlankNode' else value} cannot be a constant {role}")
        return TermMap(found, value)

    def _term_map(self, node: Term, role: str) -> TermMap:
        extra = {
            "subject": ("class", "graph", "graphMap", "reuse"),
            "object": ("datatype", "datatypeMap", "language", "languageMap", "reuse"),
        }
        self._only(node, *_TERM_MAP, *extra.get(role, ()))
        constant, reference, template = (self._one(node, name) for name in _VALUE)
        datatypes, languages = self._term_maps(node, "datatype"), self._term_maps(node, "language")
        tagged = len(datatypes) + len(languages)
        literal = "Literal" in _ALLOWED_TYPES[role] and (role != "object" or reference is not None or tagged)
        stated = terms.local_name(self._one(node, "termType") or "")
        term_type = cast(TermType, stated or ("Literal" if literal else "IRI"))
        if term_type not in _ALLOWED_TYPES[role]:
            raise InputError(f"the termType of {role}s is one of {', '.join(_ALLOWED_TYPES[role])}, not {term_type}")
        if tagged > 1 or (tagged and term_type != "Literal"):
            raise InputError("only a literal has a datatype or a language, and it has at most one of them")
        given = sum(value is not None for value in (constant, reference, template))
        if given > 1 or (given == 0 and term_type != "BlankNode"):
            raise InputError(f"every {role}Map needs exactly one constant, template, or column (in RML, reference)")
        made = TermMap(term_type, datatype=next(iter(datatypes), None), language=next(iter(languages), None))
        if constant is None:
            pattern = Template.parse(terms.lexical(template)) if template else None
            return replace(
                made, reference=reference and terms.lexical(reference), template=pattern, reuse=self._reuse(node)
            )
        if tagged or (stated and terms.is_literal(constant) != (stated == "Literal")) or stated == "BlankNode":
            return replace(made, template=Template((terms.lexical(constant),), ()))
        return self._constant(constant, role)

    def _reuse(self, term_map: Term) -> Reuse | None:
        if (node := self._one(term_map, "reuse")) is None:
            return None
        self._only(node, "reference", "class")
        return Reuse(terms.lexical(self._required(node, "reference")), self._required(node, "class"))

    def _all(self, node: Term, name: str) -> list[Term]:
        return self._nodes.get(node, {}).get(name, [])

    def _one(self, node: Term, name: str) -> Term | None:
        values = self._all(node, name)
        if len(values) > 1:
            raise InputError(f"{name} is given {len(values)} times, where one is allowed")
        return values[0] if values else None

    def _required(self, node: Term, name: str) -> Term:
        if (value := self._one(node, name)) is None:
            raise InputError(f"{name} is missing")
        return value

    def _text(self, node: Term, name: str) -> str | None:
        value = self._one(node, name)
        return value and terms.lexical(value)

    def _only(self, node: Term, *known: str) -> None:
        for name in self._nodes.get(node, ()):
            if name in known:
                continue
            if feature := next((title for title, names in _FEATURES.items() if name in names), None):
                raise InputError(f"{feature} are not supported, and {name} is part of them")
            near = get_close_matches(name, [*known, *(old for old, new in _SYNONYMS.items() if new in known)], 1, 0.75)
            hint = f"did you mean {near[0]}?" if near else f"what may stand there is {', '.join(known)}"
            raise InputError(f"{name} is not supported where it stands; {hint}")
