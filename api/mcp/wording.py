"""Terms as an assistant reads them best: short, with labels, and in a form that it can put in a query."""

from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from kg import KnowledgeGraph
from kg.mapping.reuse import squashed
from kg.store import terms
from kg.store.labels import labels_of
from kg.store.terms import XSD, Term

LONGEST_ANSWER = 24_000
LONGEST_VALUE = 400
_BARE = (XSD.integer, XSD.decimal, XSD.boolean)


class Wording:
    """Shows terms. Those in `mentioned` get their labels in parentheses, unless the IRI says the same."""

    def __init__(self, graph: KnowledgeGraph, mentioned: Iterable[Term | None] = ()) -> None:
        self._prefixes = graph.prefixes
        resources = [term for term in mentioned if term and not terms.is_literal(term)]
        self.labels = labels_of(graph.snapshot().visible(), resources, graph.settings.language) if resources else {}

    def __call__(self, term: Term | None) -> str:
        if term is None:
            return "-"
        if terms.is_literal(term):
            return self._literal(term)
        short, label = self._prefixes.shorten(term), " ".join(self.labels.get(term, "").split())
        obvious = label == term or squashed(label) in ("", squashed(unquote(terms.local_name(term))))
        return short if obvious else f"{short} ({label[:80]}{'…' * (len(label) > 80)})"

    def triple(self, triple: Sequence[Term]) -> str:
        return " ".join("a" if at == 1 and term == terms.RDF.type else self(term) for at, term in enumerate(triple))

    def _literal(self, term: Term) -> str:
        text = terms.lexical(term)
        if len(text) > LONGEST_VALUE:
            return f"{terms.literal(text[:LONGEST_VALUE])} [cut: {len(text):,} characters in all]"
        if terms.datatype(term) in _BARE and text.lstrip("-").replace(".", "").isalnum():
            is_bare = not isinstance(terms.to_python(term), str) and not text.endswith(".")
            if is_bare and self._prefixes.term(text) == term:
                return text
        return self._prefixes.shorten(term)


def heading(title: str, shown: int, total: int) -> str:
    return f"{title} ({total:,}):" if shown >= total else f"{title} (cut: the first {shown:,} of {total:,}):"


def fitting(lines: Sequence[str], room: int = LONGEST_ANSWER - 2000) -> Sequence[str]:
    """As many of the first lines as there is room for, and at least one."""
    used = 0
    for at, line in enumerate(lines):
        if (used := used + len(line) + 1) > room:
            return lines[: max(at, 1)]
    return lines


def bounded(text: str) -> str:
    """An answer that fits an assistant's context, and says so if it had to be cut."""
    if len(text) <= LONGEST_ANSWER:
        return text
    kept = text[:LONGEST_ANSWER]
    return f"{kept.rpartition(chr(10))[0] or kept}\n[cut: the answer has {len(text):,} characters; ask for less]"
