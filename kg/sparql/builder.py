"""Builds the parse tree while Lark parses: one method for each rule of the grammar. Faults are ValueErrors."""

from dataclasses import dataclass, replace
from typing import Any, cast

import pyoxigraph as ox

from kg.sparql import checks, tree
from kg.sparql.lexer import FUNCTIONS
from kg.sparql.tree import Bind, Call, Expression, Group, Modify, Quad, Query, Term, Triple, TripleTerm
from kg.store import paths
from kg.store.terms import RDF, XSD

type Children = list[Any]


@dataclass
class _Described:
    """A node together with the triples that its brackets stand for."""

    term: Term
    triples: list[Triple]


@dataclass
class _Annotation:
    """`~ reifier`, or `{| properties |}` with a blank node to use if no reifier precedes it."""

    reifier: str
    properties: Children | None = None


def triple_term(subject: Term, predicate: Term, value: Term) -> Term:
    """A triple term: a plain term when it is ground and legal, else a node of the tree."""
    if isinstance(subject, str) and isinstance(predicate, str) and isinstance(value, str):
        is_ground = subject[0] == predicate[0] == "<" and subject[1] != "<" and value[0] not in "?_"
        if is_ground:
            return f"<<( {subject} {predicate} {value} )>>"
    return TripleTerm(subject, predicate, value)


def _open(node: Term | _Described, triples: list[Triple]) -> Term:
    if isinstance(node, _Described):
        triples.extend(node.triples)
        return node.term
    return node


def _describe(subject: Term, properties: Children | None, triples: list[Triple]) -> list[Triple]:
    for predicate, *objects in properties or ():
        for node, *annotations in objects:
            value = node.term if isinstance(node, _Described) else node
            triples.append(Triple(subject, predicate, value))
            _open(node, triples)
            if annotations:
                _annotate(subject, predicate, value, annotations, triples)
    return triples


def _annotate(
    subject: Term, predicate: paths.Path, value: Term, annotations: list[_Annotation], triples: list[Triple]
) -> None:
    if not isinstance(predicate, str):
        raise ValueError("a property path cannot be annotated")
    waiting = None
    for annotation in annotations:
        if waiting is None or annotation.properties is None:
            waiting = annotation.reifier
            triples.append(Triple(waiting, RDF.reifies, triple_term(subject, predicate, value)))
        if annotation.properties is not None:
            _describe(waiting, annotation.properties, triples)
            waiting = None


def _flat(children: Children) -> tuple[Any, ...]:
    return tuple(item for child in children for item in (child if isinstance(child, list) else [child]))


def _count(term: str | None) -> int | None:
    return None if term is None else min(int(term.split('"')[1]), 2**62)


class TripleRules:
    """Terms, triples and property paths."""

    def word(self, children: Children) -> Any:
        return children[0]

    def nil(self, _: Children) -> str:
        return RDF.nil

    def type(self, _: Children) -> str:
        return RDF.type

    def tagged(self, children: Children) -> str:
        text, tag = children
        language, _, direction = tag[1:].partition("--")
        if direction not in ("", "ltr", "rtl"):
            raise ValueError("a text direction is --ltr or --rtl")
        try:
            ox.Literal("", language=language)
        except ValueError:
            raise ValueError(f"{tag} is not a well-formed language tag") from None
        return f"{text}{tag.lower()}"

    def typed(self, children: Children) -> str:
        text, datatype = children
        if datatype in (RDF.langString, RDF.dirLangString):
            raise ValueError('a string with a language is written with its tag, as in "text"@en')
        return str(text) if datatype == XSD.string else f"{text}^^{datatype}"

    def triple_term(self, children: Children) -> Term:
        return triple_term(*children)

    def triples(self, statements: Children) -> list[Triple]:
        return [triple for statement in statements for triple in statement]

    def statement(self, children: Children) -> list[Triple]:
        triples: list[Triple] = []
        return _describe(_open(children[0], triples), children[1], triples)

    def properties(self, children: Children) -> Children:
        return children

    property = object = value_names = value_row = arguments = resources = properties

    def reifier(self, children: Children) -> _Annotation:
        return _Annotation(children[-1] or children[0])

    def annotation(self, children: Children) -> _Annotation:
        return _Annotation(children[0], children[1])

    def described(self, children: Children) -> _Described:
        return _Described(children[0], _describe(children[0], children[1], []))

    def collection(self, children: Children) -> _Described:
        label, *members, _ = children
        cells = [f"{label}_{index}" for index in range(len(members))]
        triples: list[Triple] = []
        for cell, member, following in zip(cells, members, [*cells[1:], RDF.nil], strict=True):
            triples += [Triple(cell, RDF.first, _open(member, triples)), Triple(cell, RDF.rest, following)]
        return _Described(cells[0], triples)

    def reified(self, children: Children) -> _Described:
        label, subject, predicate, value, named, _ = children
        triples: list[Triple] = []
        term = triple_term(_open(subject, triples), predicate, _open(value, triples))
        reifier = named.reifier if named else label
        return _Described(reifier, [*triples, Triple(reifier, RDF.reifies, term)])

    def alternative(self, children: Children) -> paths.Path:
        return paths.Alternative(tuple(children))

    def path_sequence(self, children: Children) -> paths.Path:
        return paths.Sequence(tuple(children))

    def inverse(self, children: Children) -> paths.Path:
        return paths.Inverse(children[0])

    def zero_or_one(self, children: Children) -> paths.Path:
        return paths.ZeroOrOne(children[0])

    def zero_or_more(self, children: Children) -> paths.Path:
        return paths.ZeroOrMore(children[0])

    def one_or_more(self, children: Children) -> paths.Path:
        return paths.OneOrMore(children[0])

    def negated(self, children: Children) -> paths.Path:
        forward = tuple(link for link in children if isinstance(link, str))
        backward = tuple(link.path for link in children if not isinstance(link, str))
        if not backward:
            return paths.Negated(forward)
        inverse = paths.Inverse(paths.Negated(backward))
        return paths.Alternative((paths.Negated(forward), inverse)) if forward else inverse


class ExpressionRules:
    """Operators, functions and aggregates."""

    def any_of(self, children: Children) -> Call:
        return Call("||", tuple(children))

    def all_of(self, children: Children) -> Call:
        return Call("&&", tuple(children))

    def binary(self, children: Children) -> Call:
        return Call(children[1], (children[0], children[2]))

    def signed_sum(self, children: Children) -> Call:
        return Call("+", tuple(children))

    def signed(self, children: Children) -> Call:
        return Call(children[0], (children[1],))

    def negation(self, children: Children) -> Call:
        return Call("!", tuple(children))

    def member(self, children: Children) -> Call:
        return Call("IN", _flat(children))

    def not_member(self, children: Children) -> Call:
        return Call("NOT IN", _flat(children))

    def triple_expression(self, children: Children) -> Expression:
        (term,) = children
        if isinstance(term, str):
            return term
        parts = (term.subject, term.predicate, term.object)
        if not isinstance(term.subject, str) or term.subject.startswith(('"', "<<")):
            raise ValueError("the subject of a triple term in an expression is an IRI or a variable")
        if checks.blank_nodes(parts):
            raise ValueError("an expression cannot hold a blank node")
        return Call("TRIPLE", tuple(self.triple_expression([part]) for part in parts))

    def built_in(self, children: Children) -> Call:
        name, arguments = children
        least, most = FUNCTIONS[name]
        if len(arguments) < least or (most is not None and len(arguments) > most):
            wanted = f"{least}" if least == most else f"{least} or {most}"
            raise ValueError(f"{name} takes {wanted} argument{'' if wanted == '1' else 's'}, not {len(arguments)}")
        if name == "BOUND" and not tree.is_variable(arguments[0]):
            raise ValueError("BOUND takes a variable")
        return Call(name, tuple(arguments))

    def function(self, children: Children) -> Call:
        return Call(children[0], tuple(children[1]))

    def aggregate(self, children: Children) -> tree.Aggregate:
        name, uniqueness, argument, separator = children
        if argument is None and name != "COUNT":
            raise ValueError(f"only COUNT takes *; {name} needs an expression")
        if uniqueness == "REDUCED" or (separator and name != "GROUP_CONCAT"):
            raise ValueError(f"{name} does not take {'SEPARATOR' if separator else uniqueness}")
        checks.no_aggregate(argument, "another aggregate")
        return tree.Aggregate(name, argument, bool(uniqueness), separator)

    def exists(self, children: Children) -> tree.Exists:
        return tree.Exists(children[0])

    def not_exists(self, children: Children) -> tree.Exists:
        return tree.Exists(children[0], negated=True)


class PatternRules:
    """Graph patterns."""

    def group(self, children: Children) -> Group:
        return checks.group(Group(_flat(children)))

    def union(self, children: Children) -> tree.Pattern:
        return tree.Union(tuple(children)) if len(children) > 1 else cast(Group, children[0])

    def optional(self, children: Children) -> tree.Optional:
        return tree.Optional(children[0])

    def minus(self, children: Children) -> tree.Minus:
        return tree.Minus(children[0])

    def graph(self, children: Children) -> tree.Graph:
        return tree.Graph(*children)

    def service(self, children: Children) -> tree.Service:
        return tree.Service(children[1], children[2], children[0])

    def filter(self, children: Children) -> tree.Filter:
        checks.no_aggregate(children[0], "FILTER; use HAVING")
        return tree.Filter(children[0])

    def binding(self, children: Children) -> Bind:
        return Bind(*children)

    def values(self, children: Children) -> tree.Values:
        return checks.values(tree.Values(tuple(children[0]), tuple(map(tuple, children[1:]))))

    def single_values(self, children: Children) -> tree.Values:
        return self.values([[child] for child in children])

    def undefined(self, _: Children) -> None:
        return None

    def silent(self, children: Children) -> bool:
        return bool(children)

    def dataset(self, sources: Children) -> tree.Dataset | None:
        default = tuple(graph for graph, named in sources if not named)
        return tree.Dataset(default, tuple(graph for graph, named in sources if named)) if sources else None

    def default_source(self, children: Children) -> tuple[str, bool]:
        return children[0], False

    def named_source(self, children: Children) -> tuple[str, bool]:
        return children[0], True


class Builder(TripleRules, ExpressionRules, PatternRules):
    """Whole queries and updates."""

    where = uniqueness = TripleRules.word
    projection = TripleRules.properties

    def query(self, children: Children) -> Query:
        query, values = children
        query = replace(query, values=values) if values else query
        if query.form == "SELECT":
            return checks.select(query)
        if query.form == "DESCRIBE" and not query.projection:
            query = replace(query, projection=tree.visible(query.where))
        return cast(Query, query)

    def select(self, children: Children) -> Query:
        (uniqueness, *items), dataset, where, modifiers = children
        distinct, reduced = uniqueness == "DISTINCT", uniqueness == "REDUCED"
        return Query("SELECT", where, tuple(items), distinct, reduced, dataset=dataset, **modifiers)

    def subquery(self, children: Children) -> Query:
        projection, where, modifiers, values = children
        return self.query([self.select([projection, None, where, modifiers]), values])

    def construct(self, children: Children) -> Query:
        template, dataset, where, modifiers = children
        return Query("CONSTRUCT", where, template=tuple(template), dataset=dataset, **modifiers)

    def construct_where(self, children: Children) -> Query:
        dataset, template, modifiers = children
        return self.construct([template, dataset, Group(tuple(template)), modifiers])

    def template(self, children: Children) -> list[Triple]:
        return checks.template(children[0] or [])

    def describe(self, children: Children) -> Query:
        resources, dataset, where, modifiers = children
        return Query("DESCRIBE", where or Group(), tuple(resources), dataset=dataset, **modifiers)

    def ask(self, children: Children) -> Query:
        return Query("ASK", children[1], dataset=children[0], **children[2])

    def modifiers(self, children: Children) -> dict[str, Any]:
        group_by, having, order_by, (limit, offset) = children
        checks.no_aggregate(group_by, "GROUP BY")
        clauses = {"group_by": group_by or (), "having": having or (), "order_by": order_by or ()}
        return {**clauses, "limit": _count(limit), "offset": _count(offset) or 0}

    def group_by(self, children: Children) -> tuple[Any, ...]:
        return tuple(children)

    having = order_by = group_by

    def ascending(self, children: Children) -> tree.Order:
        return tree.Order(children[0])

    def descending(self, children: Children) -> tree.Order:
        return tree.Order(children[0], descending=True)

    def limit_first(self, children: Children) -> Children:
        return [*children, None, None][:2]

    def offset_first(self, children: Children) -> Children:
        return children[::-1]

    def update(self, children: Children) -> tree.Update:
        return checks.update(tree.Update(tuple(children)))

    def load(self, children: Children) -> tree.Load:
        return tree.Load(children[1], children[2], children[0])

    def manage(self, children: Children) -> tree.Manage:
        return tree.Manage(children[0], children[2], children[1])

    def transfer(self, children: Children) -> tree.Transfer:
        return tree.Transfer(children[0], children[2], children[3], children[1])

    def default_graph(self, _: Children) -> str:
        return "DEFAULT"

    def quads(self, children: Children) -> tuple[Quad, ...]:
        blocks = (child if isinstance(child, tuple) else (None, checks.template(child)) for child in children)
        return tuple(
            Quad(triple.subject, cast(str, triple.predicate), triple.object, graph)
            for graph, triples in blocks
            for triple in triples
        )

    def graph_template(self, children: Children) -> tuple[Any, ...]:
        return tuple(children)

    def insert_data(self, children: Children) -> Modify:
        return checks.data(Modify(insert=children[0]))

    def delete_data(self, children: Children) -> Modify:
        return checks.data(Modify(delete=children[0]))

    def delete_where(self, children: Children) -> Modify:
        parts: list[tree.Pattern] = []
        for quad in children[0]:
            triple = Triple(quad.subject, quad.predicate, quad.object)
            parts.append(tree.Graph(quad.graph, Group((triple,))) if quad.graph else triple)
        return Modify(delete=children[0], where=Group(tuple(parts)))

    def modify(self, children: Children) -> Modify:
        graph, delete, insert, dataset, where = children
        return Modify(delete, insert or (), where, graph, dataset)

    def insert(self, children: Children) -> Modify:
        return self.modify([children[0], (), *children[1:]])
