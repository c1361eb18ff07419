"""The constraint components of SHACL Core that refer to no other shape."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kg.shacl.data import TERM, DataGraph
from kg.shacl.delta import Delta
from kg.shacl.model import Constraint, Context, Failures
from kg.shacl.names import Names, counted
from kg.shacl.nodes import Batch, Mask, among, distinct
from kg.shacl.patterns import Pattern
from kg.store import columns, values
from kg.store.paths import Negated, Path
from kg.store.quads import Ids
from kg.store.terms import SH, Term, lexical

NODE_KINDS: dict[Term, tuple[str, pl.Expr]] = {
    SH.IRI: ("an IRI", columns.is_iri(TERM)),
    SH.BlankNode: ("a blank node", columns.is_blank(TERM)),
    SH.Literal: ("a literal", columns.is_literal(TERM)),
    SH.BlankNodeOrIRI: ("an IRI or a blank node", columns.is_blank(TERM) | columns.is_iri(TERM)),
    SH.BlankNodeOrLiteral: ("a literal or a blank node", columns.is_blank(TERM) | columns.is_literal(TERM)),
    SH.IRIOrLiteral: ("an IRI or a literal", columns.is_iri(TERM) | columns.is_literal(TERM)),
}
ORDERS: dict[Term, tuple[str, tuple[int, ...]]] = {
    SH.MinExclusiveConstraintComponent: ("greater than", (1,)),
    SH.MinInclusiveConstraintComponent: ("of at least", (0, 1)),
    SH.MaxExclusiveConstraintComponent: ("less than", (-1,)),
    SH.MaxInclusiveConstraintComponent: ("of at most", (-1, 0)),
    SH.LessThanConstraintComponent: ("less than", (-1,)),
    SH.LessThanOrEqualsConstraintComponent: ("no greater than", (-1, 0)),
}
_TEXT = pl.when(columns.is_literal(TERM) | columns.is_iri(TERM)).then(columns.lexical(TERM))


class ValueConstraint(Constraint):
    """A constraint that judges each value on its own, and reports each that fails."""

    @abstractmethod
    def accepts(self, context: Context, nodes: Ids) -> Mask: ...

    def check(self, context: Context, batch: Batch) -> Failures:
        if len(batch.values) == 0:
            return Failures(batch.focus, batch.values)
        rejected = ~self.accepts(context, batch.values)
        return Failures(batch.focus[rejected], batch.values[rejected])


@dataclass(eq=False)
class Class(ValueConstraint):
    classes: tuple[Term]
    component = SH.ClassConstraintComponent

    def accepts(self, context: Context, nodes: Ids) -> Mask:
        return context.data.has_class(nodes, *self.classes)

    def affected(self, delta: Delta, path: Path | None) -> Ids:
        return delta.after.origins(path, delta.reclassified(*self.classes))

    def describe(self, names: Names) -> str:
        return f"an instance of {names.term(*self.classes)}"


@dataclass(eq=False)
class Datatype(ValueConstraint):
    datatype: Term
    component = SH.DatatypeConstraintComponent

    @cached_property
    def _test(self) -> pl.Expr:
        return values.has_datatype(TERM, self.datatype)

    def accepts(self, context: Context, nodes: Ids) -> Mask:
        return context.data.test(nodes, self._test)

    def describe(self, names: Names) -> str:
        return f"a valid {names.term(self.datatype)}"


@dataclass(eq=False)
class NodeKind(ValueConstraint):
    kind: Term
    component = SH.NodeKindConstraintComponent

    def accepts(self, context: Context, nodes: Ids) -> Mask:
        return context.data.test(nodes, NODE_KINDS[self.kind][1])

    def describe(self, names: Names) -> str:
        return NODE_KINDS[self.kind][0]


@dataclass(eq=False)
class Range(ValueConstraint):
    component: Term
    bound: Term

    @cached_property
    def _bound_value(self) -> pl.DataFrame:
        return values.values(pl.Series([self.bound]))

    def accepts(self, context: Context, nodes: Ids) -> Mask:
        allowed = ORDERS[self.component][1]
        return context.data.test(
            nodes, lambda terms: values.compare_values(values.values(terms), self._bound_value).is_in(allowed)
        )

    def describe(self, names: Names) -> str:
        return f"a value {ORDERS[self.component][0]} {names.term(self.bound)}"


@dataclass(eq=False)
class Length(ValueConstraint):
    component: Term
    limit: int

    def accepts(self, context: Context, nodes: Ids) -> Mask:
        length, least = _TEXT.str.len_chars(), self.component == SH.MinLengthConstraintComponent
        return context.data.test(nodes, length >= self.limit if least else length <= self.limit)

    def describe(self, names: Names) -> str:
        side = "least" if self.component == SH.MinLengthConstraintComponent else "most"
        return f"text of at {side} {counted(self.limit, 'character')}"


@dataclass(eq=False)
class Matches(ValueConstraint):
    pattern: Pattern
    component = SH.PatternConstraintComponent

    @property
    def identity(self) -> str:
        return self.pattern.text

    def accepts(self, context: Context, nodes: Ids) -> Mask:
        def matches(terms: pl.Series) -> pl.Series:
            texts = terms.to_frame().select(_TEXT).to_series()
            return texts.is_not_null() & self.pattern.matches(texts.fill_null(""))

        return context.data.test(nodes, matches)

    def describe(self, names: Names) -> str:
        return f"text that matches /{self.pattern.text}/{self.pattern.flags}"


@dataclass(eq=False)
class LanguageIn(ValueConstraint):
    ranges: tuple[Term, ...]
    component = SH.LanguageInConstraintComponent

    def accepts(self, context: Context, nodes: Ids) -> Mask:
        tag = columns.language(TERM) + "-"
        starts = ["" if wanted == '"*"' else lexical(wanted).lower() + "-" for wanted in self.ranges]
        return context.data.test(nodes, pl.any_horizontal(TERM.is_null(), *map(tag.str.starts_with, starts)))

    def describe(self, names: Names) -> str:
        return f"text in one of the languages {names.several(self.ranges)}"


@dataclass(eq=False)
class In(ValueConstraint):
    members: tuple[Term, ...]
    component = SH.InConstraintComponent

    def accepts(self, context: Context, nodes: Ids) -> Mask:
        return among(nodes, context.data.known(self.members))

    def describe(self, names: Names) -> str:
        return f"one of {names.several(self.members)}" if self.members else "no value"


@dataclass(eq=False)
class Count(Constraint):
    component: Term
    limit: int

    def check(self, context: Context, batch: Batch) -> Failures:
        least = self.component == SH.MinCountConstraintComponent
        return Failures.of_count(batch.nodes, batch.counts(), self.limit, is_minimum=least)

    def describe(self, names: Names) -> str:
        if self.component == SH.MinCountConstraintComponent:
            return f"at least {counted(self.limit, 'value')}"
        return f"at most {counted(self.limit, 'value')}" if self.limit else "no value"


@dataclass(eq=False)
class HasValue(Constraint):
    value: Term
    component = SH.HasValueConstraintComponent

    @property
    def identity(self) -> Term:
        return self.value

    def check(self, context: Context, batch: Batch) -> Failures:
        return Failures(batch.nodes[batch.counts(among(batch.values, context.data.known([self.value]))) == 0])

    def describe(self, names: Names) -> str:
        return f"the value {names.term(self.value)}"


class UniqueLang(Constraint):
    component = SH.UniqueLangConstraintComponent

    def check(self, context: Context, batch: Batch) -> Failures:
        several = among(batch.focus, batch.nodes[batch.counts() > 1])
        if not several.any():
            return Failures(batch.focus[several])
        texts = pl.DataFrame({"focus": batch.focus[several], "term": context.data.decode(batch.values[several])})
        tags = texts.select("focus", tag=columns.language(TERM)).drop_nulls().group_by("focus", "tag").len()
        return Failures.of_count(tags["focus"].to_numpy(), tags["len"].to_numpy().astype(np.intp), 1, is_minimum=False)

    def describe(self, names: Names) -> str:
        return "at most one value in each language"


@dataclass(eq=False)
class PropertyPair(Constraint):
    """`sh:equals`, `sh:disjoint`, `sh:lessThan` or `sh:lessThanOrEquals`."""

    component: Term
    predicate: Term

    def __post_init__(self) -> None:
        self.reads = (self.predicate,)

    def check(self, context: Context, batch: Batch) -> Failures:
        other = context.data.batch(self.predicate, batch.nodes)
        if self.component in ORDERS:
            return self._out_of_order(context.data, batch, other)
        shared = batch.shared_with(other)
        if self.component == SH.DisjointConstraintComponent:
            return Failures(batch.focus[shared], batch.values[shared])
        extra = ~other.shared_with(batch)
        return Failures(
            np.concatenate([batch.focus[~shared], other.focus[extra]]),
            np.concatenate([batch.values[~shared], other.values[extra]]),
        )

    def _out_of_order(self, data: DataGraph, batch: Batch, other: Batch) -> Failures:
        pairs = pl.DataFrame({"focus": batch.focus, "value": batch.values})
        pairs = pairs.join(pl.DataFrame({"focus": other.focus, "other": other.values}), on="focus")
        if not pairs.is_empty():
            left, right = pairs["value"].to_numpy(), pairs["other"].to_numpy()
            nodes = distinct(np.concatenate([left, right]))
            meanings = values.values(data.decode(nodes))
            order = values.compare_values(meanings[nodes.searchsorted(left)], meanings[nodes.searchsorted(right)])
            pairs = pairs.filter(~order.is_in(ORDERS[self.component][1]).fill_null(False))
        return Failures(pairs["focus"].to_numpy(), pairs["value"].to_numpy())

    def affected(self, delta: Delta, path: Path | None) -> Ids:
        return delta.starts(self.predicate)

    def describe(self, names: Names) -> str:
        other = names.term(self.predicate)
        if self.component in ORDERS:
            return f"a value {ORDERS[self.component][0]} that of {other}"
        same = self.component == SH.EqualsConstraintComponent
        return f"the same values as {other}" if same else f"no value in common with {other}"


@dataclass(eq=False)
class Closed(Constraint):
    allowed: tuple[Term, ...]
    component = SH.ClosedConstraintComponent

    def __post_init__(self) -> None:
        self.reads = (Negated(self.allowed),)

    @property
    def identity(self) -> None:
        return None

    def check(self, context: Context, batch: Batch) -> Failures:
        data = context.data
        others = list(data.snapshot.predicates().keys() - set(data.known(self.allowed).tolist()))
        extra = data.snapshot.triples(pl.Series(batch.values), pl.Series(others, dtype=pl.UInt32))
        rows = pl.DataFrame({"focus": batch.focus, "s": batch.values}).join(extra, on="s")
        paths = data.terms.decode(rows["p"]).to_frame("path")
        return Failures(rows["focus"].to_numpy(), rows["o"].to_numpy(), paths)

    def affected(self, delta: Delta, path: Path | None) -> Ids:
        return delta.after.origins(path, delta.starts(*self.reads))

    def describe(self, names: Names) -> str:
        return f"no property besides {names.several(self.allowed)}" if self.allowed else "no property"
