"""Remarks on a report's wording: what is discouraged, what looks misspelt, and what the ontology does not know."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from kg.domains.ultrasound.model import Remark, Section
from kg.domains.ultrasound.sections import EXAMINED
from kg.domains.ultrasound.spelling import correction, is_known
from kg.domains.ultrasound.vocabulary import vocabulary
from kg.text.tokens import Token


def find_remarks(text: str, tokens: list[Token], sections: Iterable[Section]) -> list[Remark]:
    """The remarks in order. Unknown words count only where findings are read; a history may name anything."""
    remarks = [remark for section in sections for remark in _in_section(text, tokens, section)]
    return sorted(remarks, key=lambda remark: remark.start)


def _in_section(text: str, tokens: list[Token], section: Section) -> Iterator[Remark]:
    tokens = tokens[bisect_left(tokens, (section.start,)) : bisect_left(tokens, (section.end,))]
    examined = section.name in EXAMINED
    for match in vocabulary().discouraged.find(tokens) if examined else ():
        yield Remark(match.start, match.end, "discouraged", text[match.start : match.end], match.value)
    unknown: list[list[int]] = []
    for token in tokens:
        if not token.is_word or is_known(token.norm):
            continue
        if right := correction(token.norm):
            yield Remark(token.start, token.end, "misspelling", token.text, right)
        elif unknown and text[unknown[-1][1] : token.start] in (" ", "-"):
            unknown[-1][1] = token.end
        elif examined:
            unknown.append([token.start, token.end])
    yield from (Remark(start, end, "unknown", text[start:end]) for start, end in unknown)
