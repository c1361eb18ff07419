"""Applying an expert's decisions to the mapped terms."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

import polars as pl

from kg.authoring.library.contents import TERM
from kg.authoring.library.shelf import Shelf
from kg.authoring.reuse.mapping import Concept, Decision, Mapped
from kg.authoring.reuse.review import term_keys
from kg.errors import InputError
from kg.store.prefixes import Prefixes
from kg.store.terms import local_name
from kg.text.tokens import word_set, words

_ACCEPT, _SKIP = word_set("accept ok yes keep"), word_set("skip omit no ignore reject")


@dataclass(frozen=True)
class Judge:
    """`namespace` is where new classes go."""

    shelf: Shelf
    sources: Sequence[int]
    prefixes: Prefixes
    namespace: str

    def apply(self, mapped: Sequence[Mapped], decisions: Iterable[Decision]) -> list[Mapped]:
        """The terms after the decisions. A choice by number or by `accept` is rewritten as IRIs, so that it lasts."""
        decisions = list(decisions)
        by_key: dict[str, Decision] = {}
        for key, decision in zip(term_keys(one.term for one in decisions), decisions, strict=True):
            if not key:
                raise _error(decision, "the row names no term")
            if (other := by_key.setdefault(key, decision)) != decision:
                raise _error(decision, f"it is decided twice; see also {other.place or other.term}")
        keys = term_keys(one.term for one in mapped)
        made = {key: one.term for key, one in zip(keys, mapped, strict=True) if key in by_key and _is_new(by_key[key])}
        found = [
            self._decided(one, by_key[key], made) if key in by_key else one
            for key, one in zip(keys, mapped, strict=True)
        ]
        _refuse_cycles([one for one in found if one.match == "new"])
        return found

    def _decided(self, mapped: Mapped, decision: Decision, made: dict[str, str]) -> Mapped:
        choice = decision.choice.strip().lower()
        if _is_new(decision):
            parents = [self._parent(decision, made)] if decision.parent.strip() else []
            concepts = (self._new(mapped.term), *(replace(parent, match="parent") for parent in parents))
            return Mapped(mapped.term, "new", "decided", concepts, mapped.candidates, decision)
        if not choice:
            return replace(mapped, decision=decision)
        if choice in _SKIP:
            return Mapped(mapped.term, "skipped", "decided", (), mapped.candidates, decision)
        concepts = mapped.concepts if choice in _ACCEPT else self._chosen(mapped, decision)
        if not concepts:
            raise _error(decision, "nothing was matched, so there is nothing to accept")
        if choice in _ACCEPT or re.fullmatch(r"[\d\s,+)]+", choice):
            names = (self.prefixes.shorten(f"<{one.iri}>").strip("<>") for one in concepts)
            decision = replace(decision, choice=" + ".join(names))
        if [one.iri for one in concepts] == [one.iri for one in mapped.concepts]:
            return replace(mapped, status="decided", decision=decision)
        return Mapped(mapped.term, "chosen", "decided", concepts, mapped.candidates, decision)

    def _chosen(self, mapped: Mapped, decision: Decision) -> tuple[Concept, ...]:
        """Numbers of candidates, or IRIs, which may have been pasted with their labels."""
        if re.fullmatch(r"[\d\s,+)]+", decision.choice):
            numbers = [int(number[:9]) for number in re.findall(r"\d+", decision.choice)]
            if not all(1 <= number <= len(mapped.candidates) for number in numbers):
                raise _error(decision, f"there is no candidate {decision.choice}; it has {len(mapped.candidates)}")
            return tuple(mapped.candidates[number - 1] for number in numbers)
        if not (names := iri_names(decision.choice)):
            raise _error(decision, f"{decision.choice!r} is not a candidate's number, an IRI, accept, new or skip")
        return tuple(self._concept(name, decision) for name in names)

    def _parent(self, decision: Decision, made: dict[str, str]) -> Concept:
        """A class by its IRI, or another term that is marked as new."""
        if term := made.get(term_keys([decision.parent])[0]):
            return self._new(term)
        if len(names := iri_names(decision.parent)) != 1:
            raise _error(decision, f"the parent {decision.parent!r} is neither one IRI nor a term marked as new")
        return self._concept(names[0], decision)

    def _new(self, term: str) -> Concept:
        return Concept(self.namespace + quote("_".join(words(term))), term, "", "new", term)

    def _concept(self, name: str, decision: Decision) -> Concept:
        try:
            term = f"<{self.prefixes.expand(name)}>"
        except InputError as error:
            raise _error(decision, str(error)) from None
        shelf, is_it = self.shelf, self.shelf.among("s", [term])
        holders = shelf.classes.filter(is_it).join(shelf.labels.filter(is_it), on=TERM, how="left")
        if holders.is_empty() or holders["s"][0] in shelf.retired:
            known = shelf.obsolete.filter(is_it).height
            raise _error(decision, f"{name} is " + ("obsolete" if known else "not a class in the library"))
        rank = pl.col("g").replace_strict({id: at for at, id in enumerate(self.sources)}, default=len(self.sources))
        graph, label = holders.sort(pl.col("label").is_null(), rank, "g").select("g", "label").row(0)
        return Concept(term[1:-1], label or local_name(term), shelf.holdings[graph].name, "chosen", decision.term)


def iri_names(cell: str) -> list[str]:
    return re.findall(r"(?<![^\s+,;|])(?:<[^<>\s]+>|[A-Za-z][\w.-]*:[^\s,;|+]+)", cell)


def _is_new(decision: Decision) -> bool:
    choice = decision.choice.strip().lower()
    return choice == "new" or (not choice and bool(decision.parent.strip()))


def _refuse_cycles(made: list[Mapped]) -> None:
    parents = {one.concepts[0].iri: one.concepts[1].iri for one in made if len(one.concepts) > 1}
    for one in made:
        start = above = one.concepts[0].iri
        for _ in parents:
            if (above := parents.get(above, "")) == start and one.decision:
                raise _error(one.decision, "its parents lead back to itself")
            if not above:
                break


def _error(decision: Decision, problem: str) -> InputError:
    return InputError(f"{decision.place or 'the decision'} on {decision.term!r}: {problem}")
