"""Ways in: tables and databases as RDF, and the graph as tools for an assistant."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kg.errors import InputError
from kg.facade.core import Core

if TYPE_CHECKING:
    from kg.mapping.sheets import DateOrder, DecimalMark
    from kg.store.transaction import Change, Transaction


@dataclass(frozen=True)
class Mapped:
    """What a mapping did. `draft` is the Turtle of one that was drafted, and `notes` lists what deserves a look."""

    revision: int
    added: int
    removed: int
    rows: int
    notes: tuple[str, ...] = ()
    draft: str | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "notes": list(self.notes)}


class _DryRunEnded(Exception):
    """Makes a transaction let go of what it staged."""


class Mapping(Core):
    def map(
        self,
        *sources: object,
        mapping: str | os.PathLike[str] | None = None,
        mapping_text: str | bytes | None = None,
        base: str | None = None,
        draft: str | os.PathLike[str] | None = None,
        graph: str | None = None,
        replace: bool = False,
        dry_run: bool = False,
        message: str | None = None,
        encoding: str | None = None,
        separator: str | None = None,
        decimal: DecimalMark | None = None,
        date_order: DateOrder | None = None,
        nulls: Sequence[str] = (),
    ) -> Mapped:
        """Turn tables into triples, as one revision or not at all.

        A source is a file, a folder, a database URL, a data frame, or a dictionary that gives frames or files' bytes
        their names. The mapping is R2RML or RML; without one, a draft is applied, and saved to `draft` if that is
        given. A mapping given as text reads only the sources. `replace` empties `graph` and the mapping's own graphs.
        """
        from kg.files import replacing
        from kg.mapping import applying
        from kg.mapping.sources import Sources
        from kg.mapping.tables import Spelling
        from kg.store.formats import Source

        document = applying.mapping_source(mapping, mapping_text)
        if not sources and document is None:
            raise InputError("nothing to map: give a file, a database URL or a data frame")
        if document and draft:
            raise InputError("--draft saves the mapping that is made when none is given; leave out one of the two")
        if replace and not graph and not document:
            raise InputError("--replace needs --graph, the graph to replace")
        start = self.prefixes.expand(base) if base else applying.default_base(document)
        start += "" if document or start.endswith(("/", "#", ":", "_", "=")) else "/"
        target = applying.Target(start, f"<{self.prefixes.expand(graph)}>" if graph else "", replace)
        spelling = Spelling(encoding, separator, decimal, date_order, (nulls,) if isinstance(nulls, str) else (*nulls,))
        folders = [document.folder, Path()] if document and document.folder else None
        text, notes = None, list[str]()
        with closing(Sources(sources, spelling, folders)) as tables:
            if document is None:
                text, notes = applying.drafted(tables, self.snapshot(), self.prefixes, target)
                document = Source.of_data(text, "the draft")
            if draft and text:  # first, so that a draft which the guard refuses can be mended
                if Path(draft).exists() and Path(draft).read_bytes() != text.encode():
                    raise InputError(f"{draft} exists and differs from this draft; use it with --mapping, or remove it")
                with replacing(Path(draft)) as file:
                    file.write_bytes(text.encode())
            rules = applying.rules_for(document, tables, self.settings)
            names = [given.name for given in tables.used]
            summary = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
            with (self._rehearsal if dry_run else self.transaction)(message or f"map {summary}") as transaction:
                before = transaction.result
                run = applying.apply(transaction, rules, tables, target, self.store)
                after = transaction.result
        added, removed = max(after.added - before.added, 0), max(after.removed - before.removed, 0)
        notes = [*tables.notes, *notes, *run.notes]
        return Mapped((before if dry_run else after).revision, added, removed, run.rows, tuple(notes), text)

    def mcp(self, *, allow_writes: bool = False) -> None:
        """Serve this graph to an assistant by the Model Context Protocol, over standard input and output."""
        import_module("kg.api.mcp.stdio").serve(self, allow_writes=allow_writes)

    @contextmanager
    def _rehearsal(self, message: str) -> Iterator[Transaction]:
        """A transaction that the guard may reject, and that is never recorded."""

        def vet(change: Change) -> None:
            self._vet(change)
            raise _DryRunEnded

        is_inner = self.store.in_transaction
        with suppress(_DryRunEnded), self.store.transaction(message, vet=vet) as transaction:
            yield transaction
            if is_inner or not (transaction.result.added or transaction.result.removed):
                raise _DryRunEnded
