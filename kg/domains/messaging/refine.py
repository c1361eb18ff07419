"""Writing answers into the requirement that lacked them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from kg.domains.messaging.ontology import Position
from kg.domains.messaging.results import Analysis, Gap, Predicate, Statement, Vague

type AskGap = Callable[[Statement, Predicate, Gap], str | None]
type AskVague = Callable[[Statement, Vague], str | None]


@dataclass(frozen=True, slots=True)
class Insertion:
    """Words to put at an offset of the document."""

    at: int
    words: str


def refine(analysis: Analysis, ask_gap: AskGap, ask_vague: AskVague = lambda statement, vague: None) -> str:
    """The document with every answer written in. An answer of None leaves that place as it is."""
    text = analysis.document.text
    insertions: list[Insertion] = []
    for statement in analysis.requirements:
        filled: list[Insertion] = []
        for predicate in statement.predicates:
            answers = {gap.role: answer for gap in predicate.missing if (answer := ask_gap(statement, predicate, gap))}
            filled += _fill(predicate, answers)
        # An interval belongs to its noun, so it goes before a role that is added at the same place.
        for vague in statement.vague:
            if answer := ask_vague(statement, vague):
                insertions.append(Insertion(vague.insert_at, f" ({answer})"))
        insertions += filled
    return _inserted(text, dict.fromkeys(insertions))


def _fill(predicate: Predicate, answers: dict[str, str]) -> Iterator[Insertion]:
    if predicate.sense is None:
        return
    places = predicate.places
    after: list[str] = []
    for name, answer in sorted(answers.items(), key=lambda item: (item[0] == "ARG0", item[0])):
        role = predicate.sense.roles[name]
        if Position.SUBJECT in role.positions:
            if places.infinitive is not None and not predicate.passive:
                yield Insertion(places.infinitive, _with(("for",), answer) + " ")
            else:
                after.append(_with(("by",), answer))
        elif Position.OBJECT in role.positions:
            yield Insertion(places.object, " " + answer)
        else:
            after.append(_with(role.prepositions, answer))
    if after and places.object != predicate.end and not predicate.passive:
        # In "send and delete e-mail", a recipient at the end would belong to "delete": repeat the object instead.
        shared = [thing.text for thing in predicate.arguments.values() if thing.start > places.object][:1]
        yield Insertion(predicate.end, " " + " ".join(shared + after))
    elif after:
        yield Insertion(places.end, " " + " ".join(after))


def _with(prepositions: Sequence[str], answer: str) -> str:
    """The answer after the role's preposition, unless it brings its own."""
    return answer if not prepositions or answer.split()[0].lower() in prepositions else f"{prepositions[0]} {answer}"


def _inserted(text: str, insertions: Iterable[Insertion]) -> str:
    pieces, done = [], 0
    for insertion in sorted(insertions, key=lambda insertion: insertion.at):
        pieces += [text[done : insertion.at], insertion.words]
        done = insertion.at
    return "".join(pieces) + text[done:]
