"""A parsed sentence as plain values, so that nothing but the parser depends on spaCy."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from kg.domains.messaging.ontology import Concept

_NOMINAL = ("NN", "PRP", "CD", "ADD", "WP")


@dataclass(slots=True, eq=False)
class Word:
    """A token. `form` is its text in lower case and correctly spelt; `tag` and `relation` are the parser's."""

    index: int
    start: int
    end: int
    form: str
    lemma: str = ""
    tag: str = ""
    relation: str = ""
    head: Word | None = field(default=None, repr=False)
    children: list[Word] = field(default_factory=list, repr=False)
    concept: Concept | None = None

    @property
    def is_verb(self) -> bool:
        """Whether this is a full verb, not an auxiliary."""
        return self.tag.startswith("VB") and self.relation not in ("aux", "auxpass")

    @property
    def is_nominal(self) -> bool:
        return self.tag.startswith(_NOMINAL) and self.tag != "PRP$"

    def child(self, *relations: str) -> Word | None:
        """The first dependent in one of these relations."""
        for child in self.children:
            if child.relation in relations:
                return child
        return None

    def attach(self, head: Word, relation: str) -> None:
        """Move this word, with all below it, under another."""
        if self.head:
            self.head.children.remove(self)
        self.head, self.relation = head, relation
        head.children.append(self)

    def ancestors(self) -> Iterator[Word]:
        above = self.head
        while above is not None:
            yield above
            above = above.head

    def subtree(self) -> list[Word]:
        """This word and all below it, in no order."""
        found = [self]
        for word in found:
            found += word.children
        return found

    def conjuncts(self) -> list[Word]:
        """This noun and those listed with it."""
        found = [self]
        for word in found:
            found += [child for child in word.children if child.relation == "conj" and not child.is_verb]
        return found


type Sentence = list[Word]


def form_at(sentence: Sentence, index: int) -> str:
    """The word at an index, or nothing beyond either end."""
    return sentence[index].form if 0 <= index < len(sentence) else ""
