"""Negation and doubt by the cue lexicon that all extractors share. The weather grammar decides their scopes."""

from kg.domains.weather.concepts import Concept
from kg.domains.weather.lexicon import Item
from kg.text.language import LANGUAGES
from kg.text.negation import detector
from kg.text.negation.lexicon import Cue
from kg.text.tokens import Token

_MAY_JOIN = ("unknown", "filler", "of", "in", "to", "article", "sign", "that", "hedge", "negation")


def with_cues(items: list[Item], tokens: list[Token], language: str, doubt: Concept) -> list[Item]:
    """A sentence's items with each shared cue as one. `doubt` stands for a hedge that the ontology does not word.

    The ontology's own phrases come first: "sin cambios" and "no bajarán de" negate nothing.
    """
    if language not in LANGUAGES or "unknown" not in [item.role for item in items]:
        return items
    for match in detector().cues(tokens, language):
        covered = [at for at, item in enumerate(items) if item.start < match.end and match.start < item.end]
        inside = [items[at] for at in covered]
        if all(item.role != "unknown" for item in inside) or any(item.role not in _MAY_JOIN for item in inside):
            continue
        item = Item("filler", inside[0].start, inside[-1].end, {})
        if isinstance(cue := match.value, Cue):
            item.looks_back = cue.direction == "Backward"
            item.role, item.senses = ("negation", {}) if cue.status == "Absent" else ("hedge", {"hedge": (doubt,)})
        items[covered[0] : covered[-1] + 1] = [item]
    return items
