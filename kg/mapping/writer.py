"""A drafted mapping as Turtle for people to edit: R2RML for a database, RML otherwise."""

from collections.abc import Mapping, Sequence

from kg.mapping.model import RML, RR, Join, LogicalSource, TermMap, TriplesMap
from kg.store import terms
from kg.store.prefixes import Binding, Prefixes
from kg.store.terms import OL, Term, literal


def to_turtle(maps: Sequence[TriplesMap], prefixes: Mapping[str, str]) -> str:
    """The document, declaring those of `prefixes` that it uses."""
    writer = _Writer(prefixes, relational=all(one.source.table for one in maps))
    body = "".join(map(writer.triples_map, maps))
    declared = "".join(f"@prefix {prefix}: <{namespace}> .\n" for prefix, namespace in writer.used.items())
    return declared + body


class _Writer:
    def __init__(self, prefixes: Mapping[str, str], *, relational: bool) -> None:
        self._relational = relational
        self._r, self._column = ("rr:", "rr:column") if relational else ("rml:", "rml:reference")
        self.used = {"rr": RR} if relational else {"rml": RML}
        self._prefixes = Prefixes(Binding(*pair, "") for pair in {**prefixes, **self.used}.items())

    def triples_map(self, rules: TriplesMap) -> str:
        r = self._r
        subject = [*self._term_map(rules.subject, "IRI"), *(f"{r}class {self._short(kind)}" for kind in rules.classes)]
        lines = [f"\n{rules.name} a {r}TriplesMap", self._source(rules.source), f"{r}subjectMap {_node(subject)}"]
        for group in rules.properties:
            parts = [f"{r}predicate {self._short(one.constant or '')}" for one in group.predicates]
            for one in group.objects:
                inner = self._join(one) if isinstance(one, Join) else self._term_map(one, "Literal")
                parts.append(f"{r}objectMap {_node(inner)}")
            lines.append(f"{r}predicateObjectMap [\n        " + " ;\n        ".join(parts) + " ]")
        return " ;\n    ".join(lines) + " .\n"

    def _source(self, source: LogicalSource) -> str:
        if self._relational:
            return f"rr:logicalTable [ rr:tableName {literal(source.table or '')} ]"
        if source.table:
            parts = ["rml:referenceFormulation rml:SQL2008Table", f"rml:iterator {literal(source.table)}"]
        else:
            formulation = "JSONPath" if source.format == "json" else "CSV"
            parts = [f"rml:source {literal(source.file or '')}", f"rml:referenceFormulation rml:{formulation}"]
            parts += [f"rml:iterator {literal(source.iterator)}"] if source.iterator else []
        return f"rml:logicalSource {_node(parts)}"

    def _term_map(self, term_map: TermMap, usual: str) -> list[str]:
        r, parts = self._r, []
        if term_map.template:
            parts.append(f"{r}template {literal(str(term_map.template))}")
        if term_map.reference is not None:
            parts.append(f"{self._column} {literal(term_map.reference)}")
        if term_map.term_type != usual:
            parts.append(f"{r}termType {r}{term_map.term_type}")
        if term_map.datatype and term_map.datatype.constant:
            parts.append(f"{r}datatype {self._short(term_map.datatype.constant)}")
        if reuse := term_map.reuse:
            lookup = [f"{self._column} {literal(reuse.reference)}", f"{r}class {self._short(reuse.of_class)}"]
            parts.append(f"{self._short(OL.reuse)} {_node(lookup)}")
        return parts

    def _join(self, join: Join) -> list[str]:
        r, parts = self._r, [f"{self._r}parentTriplesMap {join.parent}"]
        for child, parent in join.conditions:
            sides = [f"{r}child {literal(child.reference or '')}", f"{r}parent {literal(parent.reference or '')}"]
            parts.append(f"{r}joinCondition {_node(sides)}")
        return parts

    def _short(self, term: Term) -> str:
        short = self._prefixes.shorten(term)
        if terms.is_iri(short) or not short.isascii():
            return term
        prefix = short.partition(":")[0]
        self.used[prefix] = self._prefixes[prefix]
        return short


def _node(parts: list[str]) -> str:
    return f"[ {' ; '.join(parts)} ]"
