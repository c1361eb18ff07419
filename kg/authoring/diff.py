"""What changed between two editions of an ontology, by term and in words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, Literal, NamedTuple

import polars as pl
from rapidfuzz import fuzz

from kg.authoring.phrasing import Mention, Names, Phrase, Phrasing, kinds_of, reachable, spelt
from kg.authoring.statements import STANDS, SYMMETRIC, statements, without_unchanged
from kg.authoring.vocabulary import KINDS, WORDS
from kg.shacl.names import counted
from kg.store import terms
from kg.store.prefixes import Prefixes
from kg.store.terms import OWL, RDF, Term

type Status = Literal["new", "deleted", "obsoleted", "edited"]

_ALIKE = 70  # of 100; among several values of one property, less alike than this is a removal and an addition
_MOST_COMPARED = 10_000
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}
_ASPECT_ORDER = {word: rank for rank, word in enumerate(("type", "label", "preferred label", "definition"))}


@dataclass(frozen=True)
class Change:
    """One statement that was added, removed or changed. `term` is None for an axiom that names no term."""

    term: str | None
    name: str
    kind: str
    status: Status
    change: Literal["added", "removed", "changed"]
    property: str | None
    aspect: str
    old: str | None
    new: str | None

    def __str__(self) -> str:
        return (
            f"{self.aspect} {self.old} → {self.new}"
            if self.old and self.new
            else f"{self.aspect} {self.old or self.new}"
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"text": f"{self.name}: {self.change} {self}"}


@dataclass(frozen=True)
class Diff:
    """The changes, with those of each term together. It is true if there are any."""

    changes: tuple[Change, ...]

    def __len__(self) -> int:
        return len(self.changes)

    def __iter__(self) -> Iterator[Change]:
        return iter(self.changes)

    def by_term(self) -> list[list[Change]]:
        return [list(group) for _, group in groupby(self.changes, lambda change: change.term)]

    def summary(self) -> str:
        if not self.changes:
            return "no changes"
        statuses = Counter(group[0].status for group in self.by_term())
        parts = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
        return f"{counted(len(self), 'change')} in {counted(statuses.total(), 'term')}: {parts}"

    def markdown(self) -> str:
        """For a pull request or a release note."""
        lines = []
        for status, groups in groupby(self.by_term(), lambda group: group[0].status):
            lines += ["", f"### {status.capitalize()} terms", ""]
            for group in groups:
                lines.append(f"- **{escaped(group[0].name)}**, {group[0].kind}")
                lines += [f"  - {change.change}: {escaped(str(change))}" for change in group]
        return "\n".join([self.summary().capitalize() + ".", *lines]) + "\n"

    def __str__(self) -> str:
        lines = []
        for group in self.by_term():
            lines.append(f"{group[0].status} {group[0].kind} {group[0].name}")
            lines += [f"  {_SIGNS[change.change]} {change}" for change in group]
        return "\n".join([*lines, *[""] * bool(lines), self.summary()])


def escaped(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>&|~$#])", r"\\\1", " ".join(text.splitlines()))


class _Side(NamedTuple):
    """A statement that only one edition has, in words."""

    triple: tuple[Term, Term, Term]
    value: str
    notes: str
    gist: str
    """The value without the labels of its terms, for comparing."""

    @property
    def text(self) -> str:
        return f"{self.value} {self.notes}".rstrip()


def diff(
    old: pl.DataFrame,
    new: pl.DataFrame,
    prefixes: Prefixes | None = None,
    *,
    context: pl.DataFrame | None = None,
    language: str = "en",
) -> Diff:
    """The changes between two quad frames. `context` holds more labels, such as those of imports."""
    before, after = map(statements, without_unchanged(old, new))
    removed = before.rows.join(after.rows, before.rows.columns, "anti")
    added = after.rows.join(before.rows, before.rows.columns, "anti")
    rows = pl.concat([removed, added])
    if rows.is_empty():
        return Diff(())
    notes = rows["notes"].str.split(" ").explode()
    parts = reachable(pl.concat([before.parts, after.parts]), [*rows["s"], *rows["o"], *notes]).unique()
    mentioned = pl.concat([frame[name].alias("s") for frame in (rows, parts) for name in "spo"]).unique()
    old, new = (quads.filter(pl.col("s").is_in(mentioned.implode())) for quads in (old, new))
    names = Names(prefixes or Prefixes())
    for quads in (context, old, new):
        if quads is not None:
            names.labels |= Names.of(quads, mentioned, names.prefixes, language).labels
    comparer = _Comparer(Phrasing(parts, names), old, new)
    return Diff(tuple(comparer.changes(removed, added)))


class _Comparer:
    def __init__(self, phrasing: Phrasing, old: pl.DataFrame, new: pl.DataFrame) -> None:
        self._phrasing, self._names = phrasing, phrasing.names
        self._kinds = kinds_of(old) | kinds_of(new)
        self._was, self._is = set(old["s"]), set(new["s"])
        self._obsoleted = _obsolete(new) - _obsolete(old)

    def changes(self, removed: pl.DataFrame, added: pl.DataFrame) -> list[Change]:
        groups: dict[tuple[Term, Term], tuple[list[_Side], list[_Side]]] = defaultdict(lambda: ([], []))
        ends = Counter(end for rows in (removed, added) for row in rows.iter_rows() for end in {row[0], row[2]})
        for place, rows in enumerate((removed, added)):
            for s, p, o, notes, stated in rows.iter_rows():
                if p in SYMMETRIC and terms.is_iri(o) and self._claim(o, ends) > self._claim(s, ends):
                    s, o = o, s
                term, predicate, side = self._side(s, p, o, notes, stated)
                groups[term, predicate][place].append(side)
        found = [
            self._change(term, predicate, old, new)
            for (term, predicate), sides in groups.items()
            for old, new in _paired(*map(sorted, sides))
        ]
        statuses = ("new", "obsoleted", "deleted", "edited")
        return sorted(
            found,
            key=lambda one: (
                *(statuses.index(one.status), one.kind != "ontology", one.term or "~"),
                *(_ASPECT_ORDER.get(one.aspect, len(_ASPECT_ORDER)), one.aspect, str(one)),
            ),
        )

    def _claim(self, term: Term, ends: Counter[Term]) -> tuple[bool, int]:
        """A symmetric axiom is listed under the end that is new or deleted, else that has more changes."""
        return (term in self._was) != (term in self._is), ends[term]

    def _side(self, s: Term, p: Term, o: Term, notes: str, stated: bool) -> tuple[Term, Term, _Side]:
        """A statement about an expression is listed as an axiom of the first term that it mentions."""
        term, predicate, value = s, p, self._phrasing.phrase(o) if p != STANDS else []
        if p == RDF.type and o in KINDS:
            value = [self._names.prefixes.shorten(o)]
        if terms.is_blank(s):
            value = [*self._phrasing.phrase(s), *([f" {self._names.aspect(p)} ", *value] if p != STANDS else [])]
            named = [piece.term for piece in value if isinstance(piece, Mention)]
            term, predicate = min(named, key=lambda one: "property" in self._kinds.get(one, ""), default=""), STANDS
        remark = spelt(self._phrasing.notes(notes)) + ("" if stated else " (annotated, but not stated)")
        return term, predicate, _Side((s, p, o), spelt(value), remark, self._gist(value))

    def _gist(self, value: Phrase) -> str:
        return "".join(self._names.label(piece.term) if isinstance(piece, Mention) else piece for piece in value)

    def _change(self, term: Term, predicate: Term, old: _Side | None, new: _Side | None) -> Change:
        status: Status = "obsoleted" if term in self._obsoleted and term in self._was else "edited"
        if (term in self._was) != (term in self._is) and term in self._kinds:
            status = "new" if term in self._is else "deleted"
        aspect, texts = self._names.aspect(predicate), [side and side.text for side in (old, new)]
        if old and new and old.triple == new.triple:
            aspect, texts = (
                f"annotations of {aspect} {new.value}:",
                [old.notes.strip() or "none", new.notes.strip() or "none"],
            )
        elif old and new and old.notes == new.notes:
            texts = [old.value, new.value]
        return Change(
            terms.lexical(term) or None,
            self._names.full(term) if term else "axioms that name no term",
            self._kinds.get(term, "term"),
            status,
            "changed" if old and new else "removed" if old else "added",
            terms.lexical(predicate) or None,
            aspect,
            texts[0] or None,
            texts[1] or None,
        )


def _obsolete(rows: pl.DataFrame) -> set[Term]:
    return set(rows.filter(pl.col("o").str.contains('^"(?:true|1)"'), p=OWL.deprecated)["s"])


def _paired(removed: list[_Side], added: list[_Side]) -> Iterator[tuple[_Side | None, _Side | None]]:
    """Removals with the additions that replace them: the same triple, then the most alike, then the last two left."""
    olds, news = ({side.triple: side for side in sides} for sides in (removed, added))
    candidates = [(101.0, triple, triple) for triple in olds.keys() & news.keys()]
    if len(olds) * len(news) <= _MOST_COMPARED:
        candidates += [
            (score, old.triple, new.triple)
            for old in removed
            for new in added
            if (score := fuzz.ratio(old.gist, new.gist, score_cutoff=_ALIKE))
        ]
    for _, old_triple, new_triple in sorted(candidates, reverse=True):
        if old_triple in olds and new_triple in news:
            yield olds.pop(old_triple), news.pop(new_triple)
    if len(olds) == len(news) == 1 and _sort(*olds) == _sort(*news):
        yield olds.popitem()[1], news.popitem()[1]
    yield from ((side, None) for side in olds.values())
    yield from ((None, side) for side in news.values())


def _sort(triple: tuple[Term, Term, Term]) -> tuple[str, str | None]:
    """A named parent does not replace a restriction, nor a Spanish label an English one."""
    is_logical = triple[1] in WORDS and not terms.is_literal(triple[2])
    return triple[2][:1] if is_logical else "", terms.language(triple[2])
