"""The terms of SHACL, and notes about whatever in a shapes graph has no effect although it seems to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from kg.shacl.graph import ShapesGraph, keyword
from kg.shacl.names import Names
from kg.store.terms import RDF, SH, Term, from_python, local_name


def _terms(names: str) -> frozenset[Term]:
    return frozenset(SH[name] for name in names.split())


TARGETS = _terms("targetNode targetClass targetSubjectsOf targetObjectsOf target")
PROPERTY_ONLY = _terms("minCount maxCount uniqueLang lessThan lessThanOrEquals")
SINGLE_VALUED = _terms(
    "datatype nodeKind minCount maxCount minExclusive minInclusive maxExclusive maxInclusive minLength maxLength "
    "languageIn in qualifiedMinCount qualifiedMaxCount"
)
_ON_SHAPES = (TARGETS | PROPERTY_ONLY | SINGLE_VALUED) | _terms(
    "path class pattern flags equals disjoint not and or xone node property qualifiedValueShape "
    "qualifiedValueShapesDisjoint closed ignoredProperties hasValue sparql expression rule js severity message "
    "deactivated name description order group defaultValue optional declare prefixes labelTemplate"
)


def component_of(parameter: Term) -> Term:
    """The Core constraint component that a parameter belongs to."""
    name = local_name(parameter)
    return SH[f"{name[0].upper()}{name[1:]}ConstraintComponent"]


def unknown_terms(graph: ShapesGraph, shapes: Iterable[Term], names: Names) -> Iterator[str]:
    """A note for misspelt parameters, and for shapes that are deactivated, incomplete or not defined."""
    users: dict[str, list[Term]] = defaultdict(list)
    for node in shapes:
        about = graph.about(node)
        for term in about.keys() - _ON_SHAPES - graph.parameters:
            if term in SH:
                guess = get_close_matches(keyword(term), list(map(keyword, _ON_SHAPES)), 1, 0.8)
                hint = f" (did you mean {guess[0]}?)" if guess else ""
                users[f"{keyword(term)} is not a property of SHACL 1.0 shapes{hint} and has no effect"].append(node)
        if graph.objects(node, SH.deactivated) == [from_python(True)]:
            users["sh:deactivated switches shapes off"].append(node)
        elif TARGETS & about.keys() and not about.keys() - TARGETS - {RDF.type}:
            users["A target checks nothing without a constraint"].append(node)
        if (SH.qualifiedValueShape in about) != (SH.qualifiedMinCount in about or SH.qualifiedMaxCount in about):
            users["sh:qualifiedValueShape and a qualified count have no effect without each other"].append(node)
        for shape in names.shapes[node].references:
            if shape not in graph and shape.startswith("<") and not graph.subjects(SH.property, shape):
                users[f"The shape {names.term(shape)} is not defined, so everything conforms to it"].append(node)
    for note, nodes in sorted(users.items()):
        others = f" and {len(nodes) - 1} more" if len(nodes) > 1 else ""
        yield f"{note}; used in {names.shape(nodes[0])}{others}."
