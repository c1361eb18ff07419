"""A store: the journal, its snapshots, and the one path that every write takes."""

import getpass
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import polars as pl

from kg.errors import InputError, NotAllowedError, NotFoundError, StoreError
from kg.limits import no_return, untimed
from kg.store import quads as sets
from kg.store.caches import drop_if_purged
from kg.store.checkpoints import Checkpoints
from kg.store.columns import POSITIONS, Changeset, quad_frame
from kg.store.journal import JOURNAL_NAME, Header, Journal, Revision, new_key, now, sound_backup
from kg.store.prefixes import Binding, Prefixes
from kg.store.quads import NO_QUADS
from kg.store.snapshot import Snapshot
from kg.store.transaction import Change, Transaction

_REVISION_COST = 1500  # replaying a revision costs as much as replaying this many quads


class Store:
    """A folder that holds a journal and its caches, or the same in memory. Threads and processes may share one.

    Without `history`, a store in memory keeps only its present quads.
    """

    def __init__(self, path: Path | None = None, *, create: bool = True, history: bool = True) -> None:
        if path and not (path / JOURNAL_NAME).is_file():
            if not create:
                raise NotFoundError(f"there is no store in {path}; make one with `kg load`, or read files with --data")
            _make_folder(path)
        self.path = path and path.resolve()
        self.read_only = False
        self.history = history or path is not None
        self.cache_dir = self.path and self.path / "cache"
        self.journal = Journal(self.path and self.path / JOURNAL_NAME)
        self._checkpoints = self.cache_dir and Checkpoints(self.cache_dir / "snapshot")
        self._head = self._past = Snapshot(key="empty")
        self._debt = 0  # what replaying from the last checkpoint costs
        self._prefixes: tuple[Header, Prefixes] | None = None
        self._local = threading.local()

    def close(self) -> None:
        self.journal.close()

    # Reading

    @property
    def revision(self) -> int:
        """The number of the last revision; 0 for a new store."""
        return self.journal.header().revision

    @property
    def state(self) -> Mapping[str, Any]:
        """Durable values outside the history, such as the reasoning profile. See `set_state`."""
        state = self.journal.header().state
        if self._open and self._open.state:
            return {name: value for name, value in {**state, **self._open.state}.items() if value is not None}
        return state

    @property
    def prefixes(self) -> Prefixes:
        header, open = self.journal.header(), self._open
        if open and (open.bindings or open.forgotten):
            return Prefixes(
                [*(Binding(*row) for row in header.bindings if row[0] not in open.forgotten), *open.bindings]
            )
        if self._prefixes is None or self._prefixes[0] is not header:
            self._prefixes = header, Prefixes(Binding(*row) for row in header.bindings)
        return self._prefixes[1]

    def snapshot(self, at: int | None = None) -> Snapshot:
        """The quads now, or as they were at a revision. A thread inside a transaction sees what it has staged."""
        if at is None and self._open:
            return self._open.snapshot
        head = self._head
        if at in (None, head.revision) and head.key == self.journal.header().key:
            return head
        with untimed(), self.journal.reading():
            header = self.journal.header()
            if at is None or at == header.revision:
                self._head = self._replayed(self._head, header.revision)
                self._save_if_worthwhile()
                return self._head
            self._past = self._replayed(self._past, self._known(at))
            return self._past

    def changes(self, since: int, until: int | None = None) -> Changeset:
        """The net change from one revision to a later one, by default the last."""
        with self.journal.reading():
            added = removed = quad_frame()
            for number in range(self._known(since) + 1, self._known(self.revision if until is None else until) + 1):
                gained, lost = (pl.concat([quad_frame(), *self.journal.quads(number, s)]) for s in ("added", "removed"))
                added, removed = (
                    pl.concat([_minus(added, lost), _minus(gained, removed)]),
                    pl.concat([_minus(removed, gained), _minus(lost, added)]),
                )
            return Changeset(added, removed)

    # Writing

    @contextmanager
    def transaction(
        self, message: str = "", *, author: str | None = None, vet: Callable[[Change], None] | None = None
    ) -> Iterator[Transaction]:
        """One revision, recorded when the block ends unless it or `vet` raises. Writers take turns.

        A transaction opened inside another on the same thread is a step of the outer one.
        """
        if outer := self._open:
            with outer.step():
                yield outer
            return
        self._check_writable()
        with self.journal.writing():
            transaction = self._local.open = Transaction(self.snapshot(), message, author or _user())
            try:
                yield transaction
                change = transaction.finish(new_key(transaction.base.revision + 1))
                if change and vet:
                    vet(change)
            finally:
                self._local.open = None
            no_return()
            self._record(transaction, change)
        self._save_if_worthwhile()

    def set_state(self, name: str, value: object) -> None:
        """Keep a JSON value with the store; None drops it. Inside a transaction, it lasts only if that does."""
        with self.transaction() as transaction:
            transaction.set_state(name, value)

    def matching_ever(self, chosen: pl.Expr) -> pl.DataFrame:
        """The distinct quads, of any revision, for which an expression over a quad frame is true."""
        with self.journal.reading():
            frames = (frame for number in range(self.revision) for frame in self.journal.quads(number + 1, "added"))
            return pl.concat([quad_frame(), *(frame.filter(chosen) for frame in frames)]).unique()

    def purge(self, chosen: pl.Expr) -> int:
        """Erase the chosen quads from every revision and every cache. Returns how many there were."""
        self._check_rewritable()
        with self.journal.writing():
            count = self.matching_ever(chosen).height
            note = Revision(self.revision + 1, now(), _user(), f"purge {count:,} quads from history", 0, 0)
            if count:
                with self.journal.recorded():
                    self.journal.rewrite(lambda frame: frame.filter(~chosen))
                    self.journal.append(note, new_key(note.revision), (), ())
                    self._drop_caches()
        # Also when nothing matched, which finishes a purge that was interrupted.
        self._drop_caches()
        self.journal.scrub()
        self._drop_caches()  # again, for what the readers that the scrub waited for have saved
        return count

    def restore(self, backup: Path) -> None:
        self._check_rewritable()
        self.journal.restore(backup)
        self._drop_caches()

    def copy_to(self, other: Store, at: int | None = None) -> Store:
        """Give another store this one's quads, prefixes and state, without its history."""
        with other.transaction("copy") as transaction:
            transaction.add(self.snapshot(at).frames())
            transaction.bindings, transaction.state = self.prefixes.bindings, self.state
        return other

    @property
    def in_transaction(self) -> bool:
        """Whether this thread has a transaction open."""
        return self._open is not None

    @property
    def _open(self) -> Transaction | None:
        return getattr(self._local, "open", None)

    def _record(self, transaction: Transaction, change: Change | None) -> None:
        with self.journal.recorded():
            self.journal.bind(transaction.bindings, transaction.forgotten)
            for name, value in transaction.state.items():
                self.journal.set_state(name, value)
            if change:
                added, removed = (change.added, change.removed) if self.history else (NO_QUADS, NO_QUADS)
                frames = change.after.frames(added, 1_000_000), change.after.frames(removed, 1_000_000)
                self.journal.append(transaction.result, change.after.key, *frames)
                if not self.path:
                    self._head = change.after
        if change:
            self._head = change.after
            self._debt += _cost([transaction.result])

    def _replayed(self, start: Snapshot, revision: int) -> Snapshot:
        """The snapshot at a revision, from `start` or a checkpoint where they lie on the way to it."""
        if start.revision > revision or self.journal.key(start.revision) != start.key:
            start, self._debt = Snapshot(key="empty"), 0
        if self._checkpoints and _cost(self.journal.log(start.revision, revision)) > len(start) // 40:
            for number, key in self._checkpoints.saved():
                usable = start.revision < number <= revision and self.journal.key(number) == key
                if usable and (saved := self._checkpoints.read(number, key)):
                    start, self._debt = saved, 0
                    break
        steps = self.journal.log(start.revision, revision)[::-1]
        terms, added, removed = start.terms, NO_QUADS, NO_QUADS
        for step in steps:
            terms, gained = terms.encode(self.journal.quads(step.revision, "added"))
            terms, lost = terms.encode(self.journal.quads(step.revision, "removed"))
            added, removed = sets.compose(added, removed, gained, lost)
        if revision == self.revision:
            self._debt += _cost(steps)
        return (
            start.shifted(added, removed, terms, revision=revision, key=self.journal.key(revision)) if steps else start
        )

    def _save_if_worthwhile(self) -> None:
        head = self._head
        if self.cache_dir and self._checkpoints and self._debt > max(20_000, len(head) // 12):
            self._debt = 0
            self._checkpoints.write(head)
            drop_if_purged(self.cache_dir, head)

    def _known(self, revision: int) -> int:
        if not self.history:
            raise InputError("files read without a store have no history")
        if not 0 <= revision <= self.revision:
            raise NotFoundError(f"there is no revision {revision}; the last is {self.revision}")
        return revision

    def _check_writable(self) -> None:
        if self.read_only:
            raise NotAllowedError("this graph is read-only; load the files into a store to change them")

    def _check_rewritable(self) -> None:
        self._check_writable()
        if self._open:
            raise InputError("history cannot be rewritten inside a transaction")
        self._known(0)

    def _drop_caches(self) -> None:
        self._head = self._past = Snapshot(key="empty")
        if self.cache_dir:
            shutil.rmtree(self.cache_dir, ignore_errors=True)


def set_aside_damaged(path: Path, backup: Path) -> Path:
    """Make room for a sound backup by moving a store's journal to a folder inside it, which is returned."""
    with sound_backup(backup):
        folder = Path(mkdtemp(prefix="damaged-", dir=path))
    for file in sorted(path.glob(f"{JOURNAL_NAME}*"), reverse=True):
        file.rename(folder / file.name)
    return folder


def _make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"cannot make a store in {path}: {error.strerror}") from error


def _minus(quads: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    return quads.join(others, on=POSITIONS, how="anti") if quads.height and others.height else quads


def _cost(revisions: list[Revision]) -> int:
    return sum(_REVISION_COST + revision.added + revision.removed for revision in revisions)


def _user() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:
        return ""
