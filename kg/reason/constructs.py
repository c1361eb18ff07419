"""Running the users' rules that need SPARQL: expressions, paths, negation, aggregates or new blank nodes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from hashlib import blake2b

import numpy as np
import polars as pl

from kg.errors import InputError, LimitError
from kg.reason.custom import UserRule
from kg.reason.engine import Engine
from kg.reason.expansion import expanded
from kg.reason.matching import Goal, Rows
from kg.reason.patterns import Pattern
from kg.reason.routes import Triple
from kg.sparql import evaluate, tree
from kg.store.snapshot import Snapshot
from kg.store.terms import RDF, is_blank

MOST_ROUNDS = 256
"""How often rules may build new terms on top of terms that rules built."""
MOST_TERMS = 250_000
"""How many terms a rule may build after its first two rounds, beyond as many as it built in those."""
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
        self._built: dict[UserRule, list[int]] = {rule: [] for rule in self.rules}  # new terms in each round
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
        """Frames with a column of ids for each variable, null where it is unbound.

        Some may be left out: those that use no triple from after a step, and those that cannot give `giving`.
        """
        body = rule.body(self.patterns)
        if body is None:
            query, view = rule.query, self.view()
            names = [] if tree.is_grouped(query) else tree.in_scope(query.where)
            projection = tuple(dict.fromkeys([*names, *tree.variables(query.template)]))
            most = self.engine.limit + 1 if query.limit is None else query.limit
            select = replace(query, form="SELECT", template=(), projection=projection, limit=most)
            found = _evaluated(expanded(select, view), view)
            self.engine.check_size(rule.name, found.height)
            yield self._encoded(rule, found)
            return
        for seed in [None] if giving is None else self._seeds(rule, body.variables, giving):
            for rows in self.engine.solutions(body, after, frozenset(body.variables), seed):
                columns = (pl.Series(name, rows.columns[name]) for name in body.variables)
                yield from self._extended(rule, pl.DataFrame(height=rows.size).with_columns(columns))

    def instances(self, rule: UserRule, solutions: pl.DataFrame) -> list[pl.DataFrame]:
        """For each line of the template, the ids s, p, o in each solution. Blank nodes are named by solution."""
        names = self.engine.facts.names
        lines = [tuple(map(str, (line.subject, line.predicate, line.object))) for line in rule.query.template]
        blanks = sorted({term for line in lines for term in line if is_blank(term)})
        if blanks:
            terms = self._decoded(solutions.select(sorted(solutions.columns)))
            rows = terms.rows() if terms.width else [()] * solutions.height
            digests = [blake2b(repr((rule.name, row)).encode(), digest_size=12).hexdigest() for row in rows]
            labels = (f"_:r{at}x" + pl.Series(digests, dtype=pl.String) for at in range(len(blanks)))
            solutions = solutions.with_columns(map(pl.Series, blanks, map(names.ids, labels), strict=True))

        def column(term: str) -> pl.Series:
            return (
                solutions[term] if term in solutions.columns else pl.Series(np.full(solutions.height, names.id(term)))
            )

        return [pl.DataFrame(dict(zip("spo", map(column, line), strict=True))) for line in lines]

    def _extended(self, rule: UserRule, solutions: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Apply a rule's FILTERs and BINDs, once for each combination of the values that they read."""
        expressions = []
        for part in rule.expressions:
            if pair := self._distinct_resources(part, solutions):
                solutions = solutions.filter(pl.col(pair[0]) != pl.col(pair[1]))
            else:
                expressions.append(part)
        if not expressions:
            yield solutions
            return
        read = [name for name in tree.variables(tuple(expressions)) if name in solutions.columns]
        bound = tuple(part.variable for part in expressions if isinstance(part, tree.Bind))
        for cases in solutions.select(read).unique().iter_slices(_VALUES) if read else [pl.DataFrame(height=1)]:
            values = self._decoded(cases).rows() if read else [()]
            rows = tuple((f'"{at}"', *row) for at, row in enumerate(values))
            where = tree.Group((tree.Values((_ROW, *read), rows), *expressions))
            found = _evaluated(tree.Query("SELECT", where, (_ROW, *bound), base=rule.query.base), Snapshot())
            numbers = found[_ROW].str.strip_chars('"').cast(pl.UInt32)
            results = self._encoded(rule, found.drop(_ROW)).with_columns(
                numbers, *(cases[name].gather(numbers) for name in read)
            )
            yield (solutions.join(results, on=read) if read else solutions.join(results, how="cross")).drop(_ROW)

    def _distinct_resources(self, part: tree.Filter | tree.Bind, solutions: pl.DataFrame) -> tuple[str, str] | None:
        """The variables of `FILTER(?a != ?b)`, the commonest by far, where comparing ids is all that it takes."""
        match part:
            case tree.Filter(tree.Call("!=", (str() as left, str() as right))) if {left, right} <= {*solutions.columns}:
                if not self.engine.facts.names.starts_with(solutions[left].to_numpy(), '"', "<<").any():
                    return left, right
        return None

    def _encoded(self, rule: UserRule, terms: pl.DataFrame) -> pl.DataFrame:
        ids = []
        for column in terms.cast(pl.String):
            if (column.str.len_bytes() > LONGEST_TERM).any() and not self._are_known(column):
                raise _endless(rule, f"it built a term of more than {LONGEST_TERM:,} bytes")
            found = pl.Series(column.name, self.engine.facts.names.ids(column.fill_null(RDF.nil)))
            ids.append(found.set(column.is_null(), None))
        return pl.DataFrame(height=terms.height).with_columns(ids)

    def _are_known(self, terms: pl.Series) -> bool:
        """Whether the long ones among some terms come from the data."""
        long = terms.filter(terms.str.len_bytes() > LONGEST_TERM)
        return not self.engine.facts.names.dictionary.ids(long).has_nulls()

    def _decoded(self, ids: pl.DataFrame) -> pl.DataFrame:
        decode = self.engine.facts.names.decode
        return ids.with_columns(decode(column.fill_null(0).to_numpy()).alias(column.name) for column in ids)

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
        known, drawn = len(names.own), [pl.DataFrame(schema=dict.fromkeys("spo", pl.Int64))]
        for solutions in self.solutions(rule, seen):
            triples = pl.concat(self.instances(rule, solutions)).drop_nulls()
            if rule in self._drawn:
                drawn.append(triples)
            if triples.height:
                rows = Rows({f"?{column.name}": column.to_numpy() for column in triples}, triples.height)
                self.engine.conclude(rule.label, [Goal("?s", "?p", "?o", frozenset())], rows)
        if rule in self._drawn:
            self._drawn[rule].append(pl.concat(drawn))
        built = self._built[rule]
        built += [len(names.own) - known] if len(names.own) > known else []
        if sum(built[2:]) > MOST_TERMS + sum(built[:2]):
            raise _endless(rule, f"it had built {sum(built):,} terms, most of them on top of its own")
        if len(built) > MOST_ROUNDS:
            raise _endless(rule, f"it was still building new terms after {MOST_ROUNDS} rounds")


def _evaluated(query: tree.Query, snapshot: Snapshot) -> pl.DataFrame:
    terms: pl.DataFrame = evaluate(query, snapshot).terms
    return terms.rename(lambda name: f"?{name}")


def _endless(rule: UserRule, sign: str) -> LimitError:
    return LimitError(
        f"reasoning stopped: the rule {rule.name} does not seem to end; {sign}. Nothing was changed. "
        "Give it a FILTER that bounds what it builds"
    )
