"""The review sheet: what the method is unsure of goes out, and the expert's decisions come back."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from kg.authoring.library.keys import name_key, spelling
from kg.authoring.reuse.lists import unguarded
from kg.authoring.reuse.mapping import Concept, Decision, Mapped
from kg.errors import InputError
from kg.files import replacing
from kg.mapping import sheets
from kg.store.prefixes import Prefixes

COLUMNS = ("term", "decision", "parent", "note", "status", "reused", "candidates")
ORDER = ("ambiguous", "loose", "unmatched", "partial", "decided", "matched")
_LONGEST_HINT = 90


def term_keys(terms: Iterable[str]) -> list[str]:
    frame = pl.DataFrame({"text": list(terms)}, schema={"text": pl.String})
    return frame.select(name_key(spelling(pl.col("text")))).to_series().to_list()


def for_review(mapped: Iterable[Mapped]) -> list[Mapped]:
    """The terms that need a decision, most doubtful first, and then those that have one."""
    rows = (one for one in mapped if one.status != "matched" or one.decision)
    return sorted(rows, key=lambda one: ORDER.index(one.status))


@dataclass(frozen=True)
class ReviewSheet:
    """A sheet as the expert left it. `extra` holds, by a term's key, the cells of the columns that they added."""

    decisions: tuple[Decision, ...] = ()
    extra: dict[str, dict[str, str]] = field(default_factory=dict)
    separator: str | None = ","
    """None for a workbook."""

    @classmethod
    def read(cls, path: Path) -> ReviewSheet:
        if not path.exists():
            if sheets.is_sheet(path) and path.suffix.lower() not in (".csv", ".tsv", ".tab", ".txt"):
                raise InputError(f"{path} does not exist, and a new review sheet is written as .csv or .tsv")
            return cls(separator="\t" if path.suffix.lower() in (".tsv", ".tab") else ",")
        sheet = sheets.read_sheet(path, is_header=lambda cells: {"term", "decision"} <= {c.lower() for c in cells})
        if not {"term", "decision"} <= {name.lower() for name in (*sheet.headers, *sheet.frame.columns)}:
            raise InputError(f"{path} is not a review sheet: it lacks the column term or decision")
        decisions, added = [], []
        for number, row in zip(sheet.rows, sheet.frame.rows(named=True), strict=True):
            cells = {name: unguarded(cell) for name, cell in row.items() if cell}
            ours = {name.lower(): cells.pop(name) for name in list(cells) if name.lower() in COLUMNS}
            term, *said = (ours.get(name, "") for name in COLUMNS[:4])
            if any(said) or cells:
                decisions.append(Decision(term, said[0], said[1], said[2], f"{sheet.name}, row {number}"))
                added.append(cells)
        keys = term_keys(one.term for one in decisions)
        return cls(tuple(decisions), dict(zip(keys, added, strict=True)), sheet.separator)

    def write(self, path: Path, mapped: Sequence[Mapped], prefixes: Prefixes) -> None:
        """Write the sheet anew. Whatever the expert typed stays, even for terms that have left the list."""
        assert self.separator
        listed = set(term_keys(one.term for one in mapped))
        gone = [
            Mapped(one.term, "none", "not in the list", decision=one)
            for key, one in zip(term_keys(one.term for one in self.decisions), self.decisions, strict=True)
            if key not in listed
        ]
        shown = [*for_review(mapped), *gone]
        rows = [
            {**_cells(one, prefixes), **self.extra.get(key, {})}
            for one, key in zip(shown, term_keys(one.term for one in shown), strict=True)
        ]
        names = dict.fromkeys([*COLUMNS, *(name for cells in self.extra.values() for name in cells)])
        frame = pl.DataFrame(
            {name: pl.Series([row.get(name) or None for row in rows], dtype=pl.String) for name in names}
        )
        with replacing(path) as draft:
            # The mark makes Excel read the file as UTF-8.
            draft.write_text(sheets.write_csv(frame, separator=self.separator), encoding="utf-8-sig", newline="")


def _cells(mapped: Mapped, prefixes: Prefixes) -> dict[str, str]:
    def brief(concept: Concept) -> str:
        return f"{prefixes.shorten(f'<{concept.iri}>').strip('<>')} {concept.label}"

    def full(number: int, concept: Concept) -> str:
        hint = re.sub(r"\s+", " ", concept.definition or "")
        hint = hint if len(hint) <= _LONGEST_HINT else hint[:_LONGEST_HINT] + "…"
        return f"{number}) {brief(concept)} ({concept.source}, {concept.match})" + (f": {hint}" if hint else "")

    decision = mapped.decision or Decision(mapped.term)
    reused = " + ".join(map(brief, mapped.concepts))
    candidates = " | ".join(full(*numbered) for numbered in enumerate(mapped.candidates, 1))
    cells = (mapped.term, decision.choice, decision.parent, decision.note, mapped.status, reused, candidates)
    return dict(zip(COLUMNS, cells, strict=True))
