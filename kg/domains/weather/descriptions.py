"""The triples that define variables, wording, guides and areas, read resource by resource."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import product

import polars as pl

from kg.domains.weather.names import GEO, WX
from kg.errors import InputError
from kg.store import terms
from kg.store.snapshot import Snapshot
from kg.store.terms import RDF, SKOS, Term

MAX_PHRASES = 10_000
_PATTERN_PIECE = re.compile(r"[()|]|[^()|]+")


class Descriptions:
    """Values by subject and property. Where one value is wanted the last wins, so later files override earlier."""

    def __init__(self, triples: Iterable[tuple[Term, Term, Term]]) -> None:
        self._values: dict[tuple[Term, Term], list[Term]] = defaultdict(list)
        self._members: dict[Term, dict[Term, None]] = defaultdict(dict)
        for subject, predicate, value in triples:
            self._values[subject, predicate].append(value)
            if predicate == RDF.type:
                self._members[value][subject] = None

    def of_type(self, kind: Term) -> list[Term]:
        return list(self._members.get(kind, ()))

    def all(self, subject: Term, predicate: Term) -> list[Term]:
        return list(dict.fromkeys(self._values.get((subject, predicate), ())))

    def one(self, subject: Term, predicate: Term) -> Term | None:
        values = self._values.get((subject, predicate))
        return values[-1] if values else None

    def texts(self, subject: Term, predicate: Term) -> list[str]:
        return [terms.lexical(value) for value in self.all(subject, predicate)]

    def text(self, subject: Term, predicate: Term) -> str | None:
        value = self.one(subject, predicate)
        return None if value is None else terms.lexical(value)

    def name(self, subject: Term) -> str:
        """The resource's notation, else the end of its IRI."""
        return self.text(subject, SKOS.notation) or terms.local_name(subject)

    def flag(self, subject: Term, predicate: Term) -> bool:
        return self.text(subject, predicate) in ("true", "1")

    def number(self, subject: Term, predicate: Term) -> float | None:
        text = self.text(subject, predicate)
        try:
            return None if text is None else whole(float(text))
        except ValueError:
            raise InputError(f"the {predicate} of {subject} is {text!r}, which is not a number") from None

    def phrases(self, subject: Term, predicate: Term) -> list[tuple[str | None, str]]:
        """Every phrase that the resource's patterns stand for, with its language."""
        return [
            ((terms.language(value) or "").partition("-")[0] or None, phrase)
            for value in self.all(subject, predicate)
            for phrase in expand(terms.lexical(value))
        ]


def whole(number: float) -> float:
    """A whole number as an int, so that it prints without a decimal point."""
    return int(number) if float(number).is_integer() else number


def expand(pattern: str) -> list[str]:
    """The phrases of a pattern: a bar separates alternatives, and a bracket without a bar is optional.

    >>> expand("(light|weak) shower(s)")
    ['light showers', 'light shower', 'weak showers', 'weak shower']
    """
    # One entry for each open bracket: its alternatives, the last of them still growing.
    groups: list[list[list[str]]] = [[[""]]]
    for piece in _PATTERN_PIECE.findall(pattern):
        if piece == "(":
            groups.append([[""]])
        elif piece == "|":
            groups[-1].append([""])
        elif piece == ")" and len(groups) == 1:
            raise InputError(f"the wording {pattern!r} closes a bracket that it never opened")
        else:
            closed = groups.pop() if piece == ")" else [[piece], []]
            endings = [phrase for option in closed for phrase in option] + [""] * (len(closed) == 1)
            if len(groups[-1][-1]) * len(endings) > MAX_PHRASES:
                raise InputError(f"the wording {pattern!r} stands for more than {MAX_PHRASES:,} phrases")
            groups[-1][-1] = [head + tail for head, tail in product(groups[-1][-1], endings)]
    if len(groups) > 1:
        raise InputError(f"the wording {pattern!r} leaves a bracket open")
    spaced = (" ".join(phrase.split()) for option in groups[0] for phrase in option)
    return [phrase for phrase in dict.fromkeys(spaced) if phrase]


def stored_definitions(snapshot: Snapshot, shipped: Iterable[Term]) -> list[tuple[Term, Term, Term]]:
    """What a store says about weather concepts, guides, areas and stations; not its bulletins or observations.

    That is all that it says of the `shipped` resources, and of others that it types or words as weather concepts.
    """
    marks = [WX.wording, WX.columnName, WX.method, WX.mapping, WX.term, WX.extends, WX.part, WX.sourceUnit]
    kinds = [WX.Area, WX.Station, WX.Variable, WX.Attribute, WX.StyleGuide, WX.Subject, WX.Term, WX.Month, WX.Weekday]
    owners = [snapshot.match(p=mark)["s"] for mark in marks]
    owners += [snapshot.match(p=RDF.type, o=kind)["s"] for kind in kinds]
    owners.append(snapshot.terms.ids(pl.Series(list(shipped), dtype=pl.String)).drop_nulls())
    described = snapshot.match(s=pl.concat(owners).unique())
    if described.is_empty():
        return []
    shapes = snapshot.match(s=snapshot.match(s=described["s"].unique(), p=GEO.hasGeometry)["o"].unique())
    return snapshot.decode(pl.concat([described, shapes]).select("s", "p", "o")).sort("s", "p", "o").rows()
