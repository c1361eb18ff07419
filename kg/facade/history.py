"""Single triples, prefixes, revisions and backups."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kg.errors import InputError, NotFoundError
from kg.facade.core import Core

if TYPE_CHECKING:
    import polars as pl

    from kg.store.columns import Changeset
    from kg.store.journal import Revision


class History(Core):
    def add(self, *triples: Sequence[object], graph: str | None = None, message: str = "add") -> Revision:
        """Add triples whose parts are anything that `term` reads."""
        with self.transaction(message) as transaction:
            transaction.add(self._quads(triples, graph))
        return transaction.result

    def remove(self, *triples: Sequence[object], graph: str | None = None, message: str = "remove") -> Revision:
        """Remove triples from one graph, or from wherever the default graph has them."""
        with self.transaction(message) as transaction:
            quads, staged = self._quads(triples, graph), transaction.snapshot.visible()
            if graph is None:
                ids = staged.encode(quads.drop("g"))
                quads = staged.match(ids["s"], ids["p"], ids["o"]).join(ids, on=ids.columns, how="semi")
            transaction.remove(quads)
        return transaction.result

    def prefix(self, prefix: str, namespace: str | None) -> None:
        """Bind a prefix in place of whatever was remembered for it; None only forgets."""
        prefix = prefix.removesuffix(":")
        if not re.fullmatch(r"([^\W\d_]([\w.-]*[\w-])?)?", prefix):
            raise InputError(f"{prefix!r} is not a valid prefix")
        with self.transaction() as transaction:
            bound = {} if namespace is None else {prefix: self.prefixes.expand(namespace)}
            transaction.forget(prefix)
            transaction.bind(bound)

    def log(self, limit: int | None = None, *, until: int | None = None) -> list[Revision]:
        """The revisions, newest first."""
        return self.store.journal.log(until=until, limit=limit)

    def changes(self, revision: int) -> Changeset:
        """The quads that a revision added and removed."""
        if not 1 <= revision <= self.store.revision:
            raise NotFoundError(f"there is no revision {revision}; the last is {self.store.revision}")
        return self.store.changes(revision - 1, revision)

    def revert(self, revision: int, message: str | None = None) -> Revision:
        """Undo one revision, as a new revision: remove what it added and add back what it removed."""
        with self.transaction(message or f"revert revision {revision}") as transaction:
            undone = self.changes(revision)
            transaction.remove(undone.added)
            transaction.add(undone.removed)
        return transaction.result

    def backup(self, file: str | os.PathLike[str]) -> None:
        """Write the store, with its history, to one file. Others may go on writing meanwhile."""
        self.store.journal.backup(Path(file).expanduser())

    def restore(self, file: str | os.PathLike[str], *, force: bool = False) -> None:
        """Make the store what a backup holds. A store that has a history of its own is replaced only with `force`."""
        if self.store.revision and not force:
            raise InputError("restoring would erase this store's history; restore into a new store, or use --force")
        self.store.restore(Path(file).expanduser())

    def purge(
        self,
        subject: object = None,
        predicate: object = None,
        object: object = None,
        *,
        graph: str | None = None,
        about: str | None = None,
        dry_run: bool = False,
    ) -> pl.DataFrame:
        """Erase from the store and all its history the quads that match every part given, and return them.

        `about` matches a resource in any position. A quad whose triple term matches goes too. This cannot be undone.
        """
        import polars as pl

        given = zip("spo", (subject, predicate, object), strict=True)
        parts = {position: self.term(value) for position, value in given if value is not None}
        tests = [_stating(parts)] if parts else []
        if graph is not None:
            tests.append(pl.col("g") == self.term(graph))
        if about is not None:
            term = self.term(about)
            tests.append(pl.any_horizontal(pl.col("g") == term, *(_stating({position: term}) for position in "spo")))
        if not tests:
            raise InputError("say what to purge: a subject, predicate, object or graph, or a resource that it is about")
        chosen = pl.all_horizontal(tests)
        found = self.store.matching_ever(chosen)
        if not dry_run:
            self.store.purge(chosen)
        return found.sort(found.columns)

    def _quads(self, triples: Sequence[Sequence[object]], graph: str | None) -> pl.DataFrame:
        from kg.store import terms
        from kg.store.columns import quad_frame

        rows = [[self.term(part) for part in triple] for triple in triples]
        for row in rows:
            if len(row) != 3 or not (terms.is_iri(row[0]) or terms.is_blank(row[0])) or not terms.is_iri(row[1]):
                raise InputError(f"{' '.join(row)} is not a triple: an IRI or blank node, an IRI, and any term")
        return quad_frame(rows, terms.UNNAMED if graph is None else f"<{self.prefixes.expand(graph)}>")


def _stating(parts: dict[str, str]) -> pl.Expr:
    """Whether a quad has these parts, or its object is a triple term that has them at any depth."""
    import polars as pl

    s, p, o = (pl.escape_regex(parts[name]) if name in parts else ".+" if name == "o" else "[^ ]+" for name in "spo")
    quoted = pl.col("o").str.contains(rf"^(<<\( [^ ]+ [^ ]+ )*<<\( {s} {p} {o}( \)>>)+$")
    return pl.all_horizontal(pl.col(position) == term for position, term in parts.items()) | quoted
