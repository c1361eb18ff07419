"""Reading labelled pairs from a sheet."""

import re
from collections.abc import Sequence
from pathlib import Path

from kg.errors import InputError
from kg.mapping.sheets import read_sheet
from kg.store.prefixes import Binding, Prefixes
from kg.store.terms import Term

_NAME = re.compile(r"<?[A-Za-z][\w+.-]*:\S+")
_CURIE_MAP = re.compile(rb"""^#\s+([\w.-]+):\s+["']?(\w+:[^\s"']+)""", re.MULTILINE)
_VERDICTS = dict.fromkeys(("1", "true", "yes", "y", "same", "match"), True)
_VERDICTS |= dict.fromkeys(("0", "false", "no", "n", "not", "different"), False)
_EQUIVALENCE = re.compile("exactMatch|sameAs|equivalent")


def read_pairs(path: Path, prefixes: Prefixes) -> dict[tuple[Term, Term], bool]:
    """Whether each pair is one thing, from SSSOM/TSV, or from two columns of IRIs and perhaps one of yes and no."""

    def starts_the_table(cells: Sequence[str | None]) -> bool:
        return "subject_id" in map(_column, cells) or sum(map(_is_name, cells)) >= 2

    sheet = read_sheet(path, is_header=starts_the_table)
    rows = list(zip(sheet.rows, sheet.frame.rows(), strict=True))
    headers = list(map(_column, sheet.headers))
    if "subject_id" in headers:
        text = b"\n".join(path.read_bytes().splitlines())
        declared = (Binding(a.decode(), b.decode(), path.name) for a, b in _CURIE_MAP.findall(text))
        prefixes = Prefixes(declared)
        records = [(line, dict(zip(headers, row, strict=True))) for line, row in rows]
        rows = [
            (line, (row["subject_id"], row.get("object_id"), row.get("predicate_modifier")))
            for line, row in records
            if _EQUIVALENCE.search(row.get("predicate_id") or "")
        ]
    else:
        rows.insert(0, (min(sheet.rows, default=2) - 1, tuple(sheet.headers)))
    pairs = {}
    for line, cells in rows:
        if (cells[0] or "").strip().lower() in _VERDICTS and len(cells) > 2:
            cells = (cells[1], cells[2], cells[0])
        left, right, said = (*cells, None, None)[:3]
        verdict = (said or "yes").strip().lower()
        try:
            if not left or not right or verdict not in _VERDICTS:
                raise InputError("expected two IRIs, and then yes, no or nothing")
            pairs[f"<{prefixes.expand(left)}>", f"<{prefixes.expand(right)}>"] = _VERDICTS[verdict]
        except InputError as error:
            raise InputError(f"{path.name}, row {line}: {error}") from None
    return pairs


def _column(header: str | None) -> str:
    return re.sub(r"[\s-]+", "_", (header or "").strip().lower())


def _is_name(cell: str | None) -> bool:
    return bool(_NAME.fullmatch((cell or "").strip()))
