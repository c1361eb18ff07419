"""Validating with SHACL, guarding writes, and drafting shapes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from kg.errors import InputError, NotFoundError
from kg.facade.core import Core

if TYPE_CHECKING:
    from kg.shacl import Report, Shapes
    from kg.shacl.guard import Guard, Policy
    from kg.shacl.infer import Draft
    from kg.store.prefixes import Prefixes
    from kg.store.snapshot import Snapshot
    from kg.store.transaction import Change

type ShapeFiles = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None


class Validation(Core):
    _guard: Guard | None = None

    def validate(
        self,
        shapes: ShapeFiles = None,
        *,
        shapes_text: str | None = None,
        shapes_graphs: Iterable[str] = (),
        inferred: bool = False,
        fail_on: str = "violation",
        skip_bad: bool = False,
        language: str | None = None,
        at: int | None = None,
        timeout: float | None = None,
    ) -> Report:
        """Validate the graph against the shapes in files, in `shapes_text`, or in some of its own graphs.

        By default the shapes are the guard's while that is on, else all that the graph holds.
        Validation sees asserted triples; with `inferred`, also what reasoning and SHACL rules derive. `skip_bad`
        lists and leaves out ill-formed shapes, which are otherwise an error. `timeout` limits pySHACL, which
        evaluates the shapes that use SHACL-AF.
        """
        from kg.shacl import validate

        guard = None if shapes or shapes_text or shapes_graphs else self._current_guard()
        if guard:
            found, prefixes = guard.shapes(self.snapshot(at), self.prefixes), guard.prefixes(self.prefixes)
        else:
            found, prefixes = self._shapes(self.snapshot(at), shapes, shapes_text, shapes_graphs, skip_bad)
        data = self._spelt_out(self.view(at, inferred))
        language = language or self.settings.language
        return validate(
            data, found, fail_on=fail_on, inferred=inferred, language=language, prefixes=prefixes, timeout=timeout
        )

    def guard_on(
        self,
        shapes: ShapeFiles = None,
        *,
        shapes_text: str | None = None,
        shapes_graphs: Iterable[str] = (),
        fail_on: str = "violation",
        skip_bad: bool = False,
    ) -> Report:
        """From now on reject any write that would add a violation.

        Shapes from files or text are copied into the store. Otherwise the guard follows the shapes that the store
        holds. Returns the report of the results that are already there, which will block nothing.
        """
        from kg.shacl import validate
        from kg.shacl.guard import Policy
        from kg.shacl.report import level_named

        graphs = (shapes_graphs,) if isinstance(shapes_graphs, str) else tuple(shapes_graphs)
        with self.transaction() as transaction:
            found, prefixes = self._shapes(self.snapshot(), shapes, shapes_text, graphs, skip_bad)
            policy = Policy(None, tuple(map(self.term, graphs)), level_named(fail_on), skip_bad)
            transaction.set_state("guard", asdict(policy.copying(found, prefixes) if shapes or shapes_text else policy))
            return validate(self.snapshot(), found, fail_on=fail_on, language=self.settings.language, prefixes=prefixes)

    def guard_off(self) -> None:
        """Accept writes without validating them."""
        self.store.set_state("guard", None)

    def guard(self, on: bool | str = True, shapes: ShapeFiles = None, **options: Any) -> Report | None:
        """`guard_on` or `guard_off`, by the command's verb."""
        if on not in (True, False, "on", "off"):
            raise InputError(f"the guard is either on or off, not {on!r}")
        if on in (True, "on"):
            return self.guard_on(shapes, **options)
        self.guard_off()
        return None

    def guard_status(self) -> Policy | None:
        """What the guard enforces; None while it is off."""
        if not (state := self.store.state.get("guard")):
            return None
        from kg.shacl.guard import Policy

        return Policy(**{**state, "graphs": tuple(state["graphs"])})

    def shapes_infer(self, classes: Iterable[str] = (), *, min_support: float = 1.0, at: int | None = None) -> Draft:
        """Draft shapes for some classes, or all, with the constraints that hold for at least that share of the data."""
        from kg.shacl.infer import infer_shapes

        named = map(self.term, [classes] if isinstance(classes, str) else classes)
        return infer_shapes(self.snapshot(at), named, min_support=min_support, prefixes=self.prefixes)

    def _vet(self, change: Change) -> None:
        super()._vet(change)
        if guard := self._current_guard():
            guard.vet(change, self.prefixes, self.settings.language, self.settings.timeout)

    def _may_not_end(self, change: Change) -> bool:
        return "guard" in self.store.state or super()._may_not_end(change)

    def _current_guard(self) -> Guard | None:
        if (policy := self.guard_status()) is None:
            return None
        from kg.shacl.guard import Guard

        guard = self._guard
        if guard is None or guard.policy != policy:
            guard = self._guard = Guard(policy)
        return guard

    def _shapes(
        self, snapshot: Snapshot, files: ShapeFiles, text: str | None, graphs: Iterable[str], skip_bad: bool
    ) -> tuple[Shapes, Prefixes]:
        """The chosen shapes, and the prefixes with which to name them."""
        from kg.shacl.sources import from_files, from_store, required

        named = list(map(self.term, [graphs] if isinstance(graphs, str) else graphs))
        if files or text:
            if named:
                raise InputError("take the shapes from files or from graphs of the store, not from both")
            paths = [files] if isinstance(files, str | os.PathLike) else list(files or ())
            return from_files(paths, text, self.prefixes, skip_bad=skip_bad)
        for name in named:
            if snapshot.terms.id(name) not in snapshot.graphs():
                raise NotFoundError(f"the store has no graph {name}")
        found = from_store(snapshot, named, self.prefixes, skip_bad=skip_bad)
        return required(found, "the graph holds no SHACL shapes: name a file of them with --shapes"), self.prefixes
