"""Reads the SPARQL parts of a shapes graph: constraints, constraint components, targets and their prefixes."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product

from kg.shacl import prebinding
from kg.shacl.components import components
from kg.shacl.graph import ShapesGraph, keyword
from kg.shacl.model import Constraint, ForeignFeatureError, ShapeError, Target
from kg.shacl.prebinding import CURRENT_SHAPE, SHAPES_GRAPH, SHAPES_GRAPH_NAME, THIS, VALUE
from kg.shacl.queries import SparqlConstraint, SparqlTarget
from kg.sparql import SparqlSyntaxError, parse_query, tree
from kg.store.terms import OWL, RDF, RDFS, SH, XSD, Term, is_iri, is_literal, lexical, local_name

_STANDARD_PREFIXES = {"rdf": str(RDF), "rdfs": str(RDFS), "owl": str(OWL), "xsd": str(XSD), "sh": str(SH)}
_FORMS = {SH.select: "SELECT", SH.ask: "ASK", SH.construct: "CONSTRUCT"}


class SparqlReader:
    def __init__(self, graph: ShapesGraph) -> None:
        self.graph = graph
        self._functions = graph.instances(SH.SPARQLFunction, SH.Function)

    def constraint(self, shape: Term, node: Term) -> Constraint | None:
        """The value of `sh:sparql`."""
        graph = self.graph
        if graph.is_set(node, SH.deactivated):
            return None
        messages = graph.objects(node, SH.message) or graph.objects(shape, SH.message)
        return self._build(shape, self.query(node, SH.select), {}, SH.SPARQLConstraintComponent, node, messages)

    def components(self, shape: Term) -> Iterator[Constraint]:
        """The constraints that a shape declares by giving values to the parameters of a component."""
        graph = self.graph
        kind = SH.propertyValidator if graph.objects(shape, SH.path) else SH.nodeValidator
        for component in self._components:
            validators = graph.objects(component, kind) or graph.objects(component, SH.validator)
            for arguments in self._arguments(component, shape) if validators else ():
                validator = max(validators, key=lambda each: bool(_FORMS.keys() & graph.about(each)))
                query = self.query(validator, SH.ask if graph.objects(validator, SH.ask) else SH.select)
                messages = next(filter(None, (graph.objects(n, SH.message) for n in (shape, validator, component))), [])
                yield self._build(shape, query, arguments, component, None, messages)

    def target(self, node: Term) -> Target:
        """The value of `sh:target`: a SPARQL target, or an instance of a SPARQL target type."""
        graph = self.graph
        holder = next((each for each in (node, *graph.objects(node, RDF.type)) if graph.objects(each, SH.select)), None)
        if holder is None:
            raise ShapeError("its sh:target has no sh:select, and no type that has one")
        arguments = next(self._arguments(holder, node), None) if graph.objects(holder, SH.parameter) else {}
        if arguments is None:
            raise ShapeError("its sh:target lacks a parameter that its type requires")
        query = self.query(holder, SH.select)
        if THIS not in query.variables:
            raise ShapeError("the query of its sh:target must select ?this")
        self._check_functions(query)
        return SparqlTarget(query, graph, arguments)

    def query(self, node: Term, predicate: Term) -> tree.Query:
        """The query under `sh:select`, `sh:ask` or `sh:construct`."""
        text = self.graph.one(node, predicate)
        if text is None or not is_literal(text):
            raise ShapeError(f"its SPARQL needs the text of a query under {keyword(predicate)}")
        try:
            query = parse_query(lexical(text), prefixes=self._prefixes(node))
        except SparqlSyntaxError as error:
            raise ShapeError(f"{keyword(predicate)} is not valid SPARQL: {error}") from None
        if query.form != _FORMS[predicate]:
            raise ShapeError(f"{keyword(predicate)} holds a query of the form {query.form}")
        if any(isinstance(part, tree.Service | tree.Dataset) for part in tree.walk(query)):
            raise ShapeError("the SPARQL of a shape may not use SERVICE or FROM")
        return query

    def _build(
        self,
        shape: Term,
        query: tree.Query,
        arguments: dict[str, Term],
        component: Term,
        source: Term | None,
        messages: list[Term],
    ) -> Constraint:
        constants = {SHAPES_GRAPH: SHAPES_GRAPH_NAME, CURRENT_SHAPE: shape, **arguments}
        prebinding.check(query, {THIS, *constants, *([VALUE] if query.form == "ASK" else [])})
        self._check_functions(query)
        path_node = self.graph.one(shape, SH.path)
        path = self.graph.path(path_node) if path_node else None
        return SparqlConstraint(
            query, self.graph, constants, path, component=component, source=source, messages=tuple(messages)
        )

    def _check_functions(self, query: tree.Query) -> None:
        for call in tree.walk(query):
            if isinstance(call, tree.Call) and is_iri(call.name) and call.name.endswith(">") and call.name not in XSD:
                if call.name in self._functions:
                    raise ForeignFeatureError("a SHACL function")
                raise ShapeError(f"its SPARQL calls the function {call.name}, which the shapes do not declare")

    @cached_property
    def _components(self) -> list[Term]:
        return sorted(node for node in self.graph.instances(SH.ConstraintComponent) if node not in SH)

    def _arguments(self, declaration: Term, user: Term) -> Iterator[dict[str, Term]]:
        """Each way of giving a value to the declared parameters; none if a required one has no value."""
        graph = self.graph
        given: dict[str, list[Term]] = {}
        for parameter in graph.objects(declaration, SH.parameter):
            for path in graph.objects(parameter, SH.path):
                if found := graph.objects(user, path):
                    given[f"?{local_name(path)}"] = found
                elif not graph.is_set(parameter, SH.optional):
                    return
        for values in product(*given.values()) if given else ():
            yield dict(zip(given, values, strict=True))

    def _prefixes(self, node: Term) -> dict[str, str]:
        """Those under `sh:prefixes`. Like other processors, fall back on any that the shapes graph declares."""
        graph = self.graph
        groups = components(graph.objects(node, SH.prefixes), lambda each: graph.objects(each, OWL.imports))
        own = self._declared(each for group in groups for each in group)
        for prefix, namespaces in own.items():
            if len(namespaces) > 1:
                raise ShapeError(f"its SPARQL prefix {prefix}: is declared as {' and '.join(sorted(namespaces))}")
        declared = self._declared(graph.subjects(SH.declare)) | own
        return _STANDARD_PREFIXES | {prefix: min(found) for prefix, found in declared.items() if len(found) == 1}

    def _declared(self, holders: Iterable[Term]) -> dict[str, set[str]]:
        graph = self.graph
        found: dict[str, set[str]] = {}
        for declaration in (each for holder in holders for each in graph.objects(holder, SH.declare)):
            for prefix, namespace in product(
                graph.objects(declaration, SH.prefix), graph.objects(declaration, SH.namespace)
            ):
                found.setdefault(lexical(prefix), set()).add(lexical(namespace))
        return found
