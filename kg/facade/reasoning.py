"""Reasoning, proofs, checks, patterns and users' rules."""

from __future__ import annotations

import logging
import os
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kg.errors import InputError, LimitError, NotFoundError
from kg.facade.core import Core

if TYPE_CHECKING:
    from collections.abc import Iterator

    import polars as pl

    from kg.reason.custom import UserRule
    from kg.reason.findings import Report
    from kg.reason.inferences import Closure
    from kg.reason.keeper import Keeper
    from kg.reason.patterns import Pattern
    from kg.reason.program import Program
    from kg.reason.proofs import Proof
    from kg.reason.wording import Wording
    from kg.sparql import Engine
    from kg.sparql.tree import Query
    from kg.store.journal import Revision
    from kg.store.snapshot import Snapshot
    from kg.store.terms import Term
    from kg.store.transaction import Change

_STATE = "reasoning"
_OFF = "off"


@dataclass(frozen=True)
class ReasoningStatus:
    """How a graph reasons, and how many triples that adds."""

    profile: str
    trivial: bool
    rules: int
    inferred: int

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Reasoning(Core):
    if TYPE_CHECKING:

        @property
        def sparql(self) -> Engine:
            """From `Querying`."""

    def reason(self, profile: str | None = None, *, trivial: bool | None = None) -> ReasoningStatus:
        """Turn reasoning on, with `owl-rl`, `rdfs` or just your own `rules`, or turn it `off`.

        The default is the profile in use, else `owl-rl`. From then on queries and search see the inferences, which
        follow every write. With `trivial`, they include what holds of everything, such as `x owl:sameAs x`.
        """
        with self.transaction("reason") as transaction:
            chosen = self.store.state.get(_STATE, {})
            if chosen.get("profile", _OFF) == _OFF:
                chosen = {"profile": "owl-rl", "trivial": False}
            trivial = chosen["trivial"] if trivial is None else trivial
            transaction.set_state(_STATE, {"profile": profile or chosen["profile"], "trivial": trivial})
            return self.reasoning()  # an error here leaves the setting as it was

    @property
    def reasoning_profile(self) -> str:
        """The profile in use, or `off`."""
        program = self._program(self.snapshot())
        return program.profile if program else _OFF

    def reasoning(self) -> ReasoningStatus:
        """The profile in use and the number of inferences, without changing anything."""
        from kg.store.dictionary import INFERRED_ID

        snapshot = self.snapshot()
        program = self._program(snapshot)
        if program is None:
            return ReasoningStatus(_OFF, False, 0, 0)
        inferred = self._infer(snapshot).graphs()[INFERRED_ID]
        return ReasoningStatus(program.profile, program.trivial, len(program.rules), inferred)

    def inferences(self, at: int | None = None) -> Iterator[pl.DataFrame]:
        """The inferred triples alone, as frames of terms."""
        from kg.store.terms import INFERRED

        view = self._spelt_out(self.view(at), or_linked=True)
        return view.frames(view.match(g=INFERRED).drop("g"))

    def why(self, subject: object, predicate: object, object: object, *, at: int | None = None) -> Proof | None:
        """A proof of a triple down to asserted ones, or None if it does not follow. Each is given as for `term`.

        Where reasoning is off, the proof is the one that `owl-rl` would give.
        """
        from kg.reason.explaining import Explainer
        from kg.reason.inferences import Closure
        from kg.reason.program import Program

        triple = self.term(subject), self.term(predicate), self.term(object)
        snapshot = self.snapshot(at)
        wording = self._wording(snapshot)
        is_off = self._program(snapshot) is None  # then first by what queries see: asserted triples and patterns
        plain = Explainer(Closure.of(snapshot, Program("rules")), wording).why(triple) if is_off else None
        return plain or Explainer(self._closure(snapshot), wording).why(triple)

    def check(self, *, dl: bool = False, timeout: float = 300, at: int | None = None) -> Report:
        """Look for contradictions and unsatisfiable classes, whether or not reasoning is on.

        With `dl`, HermiT gets `timeout` seconds to find what OWL 2 RL and EL cannot see.
        """
        from kg.reason import check

        snapshot = self.snapshot(at)
        found = self._closure(snapshot, "owl-rl")
        return check(found, wording=self._wording(snapshot), dl=dl, timeout=timeout, limit=self.settings.max_inferred)

    def save_classification(self, report: Report, graph: str = "ol:classification") -> Revision:
        """Make a graph hold the class hierarchy of a check, apart from what other graphs assert."""
        name = self.term(graph)
        quads = report.classification(name)
        with self.transaction("save the classification") as transaction:
            transaction.remove(transaction.snapshot.match(g=name))
            asserted = transaction.snapshot.visible()
            told = asserted.decode(asserted.triples(p=asserted.terms.ids(quads["p"].unique())))
            transaction.add(quads.join(told, on=["s", "p", "o"], how="anti"))
        return transaction.result

    def pattern_add(self, property: str, path: str, *, message: str | None = None) -> Pattern:
        """Declare a property equivalent to a SPARQL property path, such as `ex:wrote/^ex:wrote`.

        The property `related` says that the path's ends belong together. With `sameValue`, `path` is one property,
        and the pattern `ol:sameValue.NAME` links the resources that share a value of it.
        """
        from kg.reason.patterns import declared
        from kg.sparql import parse_path
        from kg.store.columns import quad_frame

        with self.transaction(message or "add a pattern") as transaction:
            parsed = parse_path(path, prefixes=self.prefixes)
            pattern = declared(self._pattern_property(property), parsed, transaction.snapshot)
            transaction.add(quad_frame([pattern.quad()]))
        return pattern

    def pattern_remove(self, property: str, path: str | None = None, *, message: str | None = None) -> list[Pattern]:
        """Remove a property's patterns, or only the one with this path. Returns them."""
        from kg.reason.patterns import SAME_VALUE
        from kg.sparql import parse_path
        from kg.store.columns import quad_frame

        term = self._pattern_property(property)
        parsed = path and parse_path(path, prefixes=self.prefixes)
        with self.transaction(message or "remove a pattern") as transaction:
            if term == SAME_VALUE:
                gone = [one for one in self.pattern_list() if one.is_same_value() and parsed in (None, one.shared())]
            else:
                gone = [one for one in self.pattern_list() if one.property == term and parsed in (None, one.path)]
            if not gone:
                raise NotFoundError(f"there is no such pattern for {property}; `kg pattern list` shows them")
            transaction.remove(quad_frame(pattern.quad() for pattern in gone))
        return gone

    def pattern_list(self, at: int | None = None) -> list[Pattern]:
        """The patterns, by property."""
        from kg.reason.patterns import patterns

        return list(patterns(self.snapshot(at)))

    def pattern_expand(self, query: str, at: int | None = None) -> str:
        """A query's text with its patterns spelt out, in plain SPARQL that any endpoint can run."""
        from kg.reason.expansion import has_aliases, portable, with_patterns
        from kg.sparql import parse_query

        parsed = parse_query(query, prefixes=self.prefixes)
        return portable(with_patterns(parsed, tuple(self.pattern_list(at)), has_aliases(self.view(at))), self.prefixes)

    def rule_add(self, name: str, construct: str | os.PathLike[str], *, message: str | None = None) -> UserRule:
        """Add or replace a rule: a SPARQL CONSTRUCT query, as text or as a `Path`, whose results become inferences."""
        from kg.reason.custom import UserRule
        from kg.sparql import parse_query
        from kg.sparql.catalog import read_text
        from kg.store.columns import quad_frame

        text = construct if isinstance(construct, str) else read_text(Path(construct))
        rule = UserRule.checked(name, parse_query(text, prefixes=self.prefixes))
        with self.transaction(message or "add a rule") as transaction:
            transaction.remove(quad_frame(old.quad() for old in self.rule_list() if old.name == name))
            transaction.add(quad_frame([rule.quad()]))
        return rule

    def rule_remove(self, name: str, *, message: str | None = None) -> Revision:
        """Remove a rule, and with it what only it inferred."""
        from kg.store.columns import quad_frame

        with self.transaction(message or "remove a rule") as transaction:
            if not transaction.remove(quad_frame(rule.quad() for rule in self.rule_list() if rule.name == name)):
                raise NotFoundError(f"there is no rule named {name!r}; `kg rule list` shows them")
        return transaction.result

    def rule_list(self, at: int | None = None) -> list[UserRule]:
        """Your own rules, by name."""
        from kg.reason.custom import user_rules

        return list(user_rules(self.snapshot(at)))

    def close(self) -> None:
        vars(self).pop("_keeper", None)
        super().close()

    def _infer(self, snapshot: Snapshot) -> Snapshot:
        program = self._program(snapshot)
        return self._keeper.view(snapshot, program) if program else snapshot

    def _spelt_out(self, view: Snapshot, *, or_linked: bool = False) -> Snapshot:
        """With `or_linked`, owl:sameAs groups that would pass the limit stay as links, from which the rest follows."""
        if not _has_graph(view, "crowds"):
            return view
        from kg.reason.crowds import spelt_out
        from kg.reason.expansion import CROWDS

        try:
            return spelt_out(view, self.settings.max_inferred)
        except LimitError as error:
            if not or_linked:
                raise
            logging.getLogger("kg").warning("%s; they are linked to that one, which holds their triples", error)
            return view.without([CROWDS])

    def _vet(self, change: Change) -> None:
        """Refuse a write whose inferences pass the limits, or that stores a pattern or rule that cannot be read."""
        super()._vet(change)
        if _has_graph(change.after, "patterns"):
            from kg.reason.patterns import patterns

            patterns(change.after)
        if program := self._program(change.after):
            self._keeper.closure(change.after, program, save=True, trial=True)

    def _may_not_end(self, change: Change) -> bool:
        return _has_graph(change.after, "rules") or super()._may_not_end(change)

    def _rewrite(self, query: Query, snapshot: Snapshot) -> Query:
        query = super()._rewrite(query, snapshot)
        if not (_has_graph(snapshot, "patterns") or _has_graph(snapshot, "crowds")):
            return query
        from kg.reason.expansion import expanded

        return expanded(query, snapshot, self.sparql)

    @cached_property
    def _keeper(self) -> Keeper:
        from kg.reason.keeper import Keeper

        return Keeper(self.store, self.settings.max_inferred)

    def _program(self, snapshot: Snapshot) -> Program | None:
        """What to infer with, or None if reasoning is off. Until a profile is chosen, users' rules run alone."""
        chosen = self.store.state.get(_STATE) or {"profile": "rules" if _has_graph(snapshot, "rules") else _OFF}
        if chosen["profile"] == _OFF:
            return None
        from kg.reason.program import Program

        return Program.of(snapshot, chosen["profile"], chosen.get("trivial", False))

    def _closure(self, snapshot: Snapshot, profile: str | None = None) -> Closure:
        """The closure in use if there is one, and it has any `profile` asked for; else that of `owl-rl`."""
        from kg.reason import closure

        program = self._program(snapshot)
        if program and profile in (None, program.profile):
            return self._keeper.closure(snapshot, program, save=True)
        return closure(snapshot, limit=self.settings.max_inferred)

    def _wording(self, snapshot: Snapshot) -> Wording:
        from kg.reason.wording import Wording

        return Wording(snapshot, self.prefixes.shorten, self.settings.language)

    def _pattern_property(self, text: str) -> Term:
        from kg.store.terms import OL, is_iri

        own = text in ("related", "sameValue") or text.startswith("sameValue.")
        term = OL[text] if own else self.term(text)
        if not is_iri(term):
            raise InputError(f"a pattern's property must be an IRI, not {text}")
        return term


def _has_graph(snapshot: Snapshot, name: str) -> bool:
    """Whether one of Ontoloom's own graphs has triples. Most stores have none, and need not load the reasoner."""
    from kg.store.terms import SYSTEM

    id = snapshot.terms.id(SYSTEM[name])
    return id is not None and id in snapshot.graphs()
