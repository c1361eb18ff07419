"""Running the users' rules that need SPARQL: expressions, paths, negation, aggregates or new blank nodes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from hashlib import blake2b
from itertools import chain

import numpy as np
import polars as pl

from kg.errors import InputError, LimitError
from kg.reason.custom import UserRule
from kg.reason.engine import Engine
from kg.reason.expansion import expanded
from kg.reason.matching import Goal, Rows
from kg.reason.patterns import Pattern
from kg.reason.routes import Triple
from kg.sparql import tree
from kg.store.snapshot import Snapshot
from kg.store.terms import XSD, is_blank, literal, to_python

MOST_ROUNDS = 256
"""How often rules may build new terms on top of terms that rules built."""
LONGEST_TERM = 1_000_000

_ROW = f"{tree.HIDDEN}row"
_VALUES = 50_000


class UnsettledError(InputError):
    """A rule drew a conclusion from the absence of a triple that was inferred afterwards."""

    def __init__(self, rule: UserRule) -> None:
        super().__init__(
            f"the rule {rule.name} has no settled result: what it infers changes what its own NOT EXISTS, OPTIONAL, "
            "MINUS or aggregate sees. Nothing was changed. Let it infer a property other than the one it tests"
        )
        self.rule = rule


class Constructs:
    """Runs such rules beside an engine. `view` gives the triples so far as a snapshot."""

    def __init__(
        self, rules: Sequence[UserRule], patterns: tuple[Pattern, ...], engine: Engine, view: Callable[[], Snapshot]
    ) -> None:
        self.rules = sorted((rule for rule in rules if not rule.native(patterns)), key=lambda r: not r.is_monotonic)
        self.patterns = patterns
        self.engine = engine
        self.view = view
        self._seen: dict[UserRule, int] = {}
        self._rounds: dict[UserRule, int] = dict.fromkeys(self.rules, 0)
        self._drawn: dict[UserRule, list[pl.DataFrame]] = {rule: [] for rule in self.rules if not rule.is_monotonic}

    def run(self) -> bool:
        """Apply the first rule that gives something new, and say whether there was one.

        A rule that tests for absence thus runs only when all before it have finished.
        """
        facts = self.engine.facts
        for rule in self.rules:
            seen, before = self._seen.get(rule, self.engine.since), facts.inferred
            self._seen[rule] = facts.step
            if self._has_news(rule, seen):
                self._apply(rule, seen)
            if facts.inferred > before:
                return True
        for rule, drawn in self._drawn.items():
            if len(drawn) > 1 and pl.concat(drawn[:-1]).join(drawn[-1], on=["s", "p", "o"], how="anti").height:
                raise UnsettledError(rule)
        return False

    def solutions(self, rule: UserRule, after: int = -1, giving: Triple | None = None) -> Iterator[pl.DataFrame]:
        """Frames of terms with a column for each variable.

        Some may be left out: those that use no triple from after a step, and those that cannot give `giving`.
        """
        body = rule.body(self.patterns)
        if body is None:
            query = rule.query
            names = tree.variables(query.template) if tree.is_grouped(query) else tree.in_scope(query.where)
            names = list(dict.fromkeys([*names, *tree.variables(query.template)]))
            view = self.view()
            select = replace(query, form="SELECT", template=(), projection=tuple(names))
            yield _evaluated(expanded(select, view), view)
            return
        decode = self.engine.facts.names.decode
        seeds = [None] if giving is None else self._seeds(rule, body.variables, giving)
        matches = (self.engine.solutions(body, after, frozenset(body.variables), seed) for seed in seeds)
        for rows in chain.from_iterable(matches):
            frame = pl.DataFrame(height=rows.size).with_columns(
                decode(rows.columns[name]).alias(name) for name in body.variables
            )
            yield from (_extended(part, rule) for part in frame.iter_slices(_VALUES))

    def _seeds(self, rule: UserRule, variables: tuple[str, ...], triple: Triple) -> list[Rows]:
        """For each line of the template that could give a triple, what its variables would have to be."""
        seeds = []
        for line in rule.query.template:
            slots = list(zip(map(str, (line.subject, line.predicate, line.object)), triple, strict=True))
            if all(slot == term or tree.is_variable(slot) or is_blank(slot) for slot, term in slots):
                find = self.engine.facts.names.id
                seeds.append(Rows({slot: np.array([find(term)]) for slot, term in slots if slot in variables}))
        return seeds

    def _has_news(self, rule: UserRule, seen: int) -> bool:
        return seen < 0 or any(step > seen for step in self.engine.facts.changed.values())

    def _apply(self, rule: UserRule, seen: int) -> None:
        names = self.engine.facts.names
        known, drawn = len(names.own), [pl.DataFrame(schema=dict.fromkeys("spo", pl.String))]
        for solutions in self.solutions(rule, seen):
            triples = pl.concat(instances(rule, solutions)).drop_nulls()
            if triples.select((pl.max_horizontal(pl.all().str.len_bytes()) > LONGEST_TERM).any()).item():
                raise _endless(rule, f"it built a term of more than {LONGEST_TERM:,} bytes")
            if rule in self._drawn:
                drawn.append(triples)
            if triples.height:
                rows = Rows({f"?{column.name}": names.ids(column) for column in triples}, triples.height)
                self.engine.conclude(rule.label, [Goal("?s", "?p", "?o", frozenset())], rows)
        if rule in self._drawn:
            self._drawn[rule].append(pl.concat(drawn))
        self._rounds[rule] += len(names.own) > known
        if self._rounds[rule] > MOST_ROUNDS:
            raise _endless(rule, f"it was still building new terms after {MOST_ROUNDS} rounds")


def instances(rule: UserRule, solutions: pl.DataFrame) -> list[pl.DataFrame]:
    """For each triple of the template, its s, p and o in each solution. A blank node is named after its solution."""
    blanks = {term for term in tree.walk(rule.query.template) if isinstance(term, str) and is_blank(term)}
    named = {}
    if blanks:
        rows = solutions.select(sorted(solutions.columns)).rows() if solutions.width else [()] * solutions.height
        digests = pl.Series([blake2b(repr((rule.name, row)).encode(), digest_size=12).hexdigest() for row in rows])
        named = {blank: f"_:r{at}x" + digests.cast(pl.String) for at, blank in enumerate(sorted(blanks))}

    def column(term: object) -> pl.Series:
        text = str(term)
        if tree.is_variable(text):
            return solutions[text].cast(pl.String)
        return named[text] if text in named else pl.repeat(text, solutions.height, eager=True)

    return [
        pl.DataFrame({"s": column(triple.subject), "p": column(triple.predicate), "o": column(triple.object)})
        for triple in rule.query.template
    ]


def _extended(solutions: pl.DataFrame, rule: UserRule) -> pl.DataFrame:
    """Apply a rule's FILTERs and BINDs, once for each combination of the values that they read."""
    if not rule.expressions:
        return solutions
    read = [name for name in tree.variables(rule.expressions) if name in solutions.columns]
    cases = solutions.select(read).unique() if read else pl.DataFrame(height=1)
    rows = tuple((literal(str(at), XSD.integer), *row) for at, row in enumerate(cases.rows() if read else [()]))
    bound = tuple(part.variable for part in rule.expressions if isinstance(part, tree.Bind))
    where = tree.Group((tree.Values((_ROW, *read), rows), *rule.expressions))
    found = _evaluated(tree.Query("SELECT", where, (_ROW, *bound), base=rule.query.base), Snapshot())
    numbers = np.array([to_python(number) for number in found[_ROW]], np.int64)
    results = found.with_columns(cases[name].gather(numbers) for name in read)
    return (solutions.join(results, on=read) if read else solutions.join(results, how="cross")).drop(_ROW)


def _evaluated(query: tree.Query, snapshot: Snapshot) -> pl.DataFrame:
    from kg.sparql import evaluate

    terms: pl.DataFrame = evaluate(query, snapshot).terms
    return terms.rename(lambda name: f"?{name}")


def _endless(rule: UserRule, sign: str) -> LimitError:
    return LimitError(
        f"reasoning stopped: the rule {rule.name} does not seem to end; {sign}. Nothing was changed. "
        "Give it a FILTER that bounds what it builds"
    )
