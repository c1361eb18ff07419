"""Authority, history and social quality, after McDaniel, Storey and Sugumaran (NLDB 2016)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from datetime import date
from typing import Any, Self

import polars as pl

from kg.authoring.library.contents import TERM
from kg.authoring.library.keys import name_key, spelling
from kg.authoring.library.links import KINDS, links
from kg.authoring.library.records import Holding
from kg.authoring.library.shelf import Shelf
from kg.authoring.library.structure import Structure, structures
from kg.errors import InputError
from kg.store import columns

_DAYS_A_YEAR = 365.25


@dataclass(frozen=True)
class Weighting:
    """Named weights, each with its default."""

    @classmethod
    def of(cls, given: Mapping[str, float] | None) -> Self:
        names = [one.name for one in fields(cls)]
        for name, weight in (given or {}).items():
            if name not in names:
                raise InputError(f"there is no weight {name!r}; choose from {', '.join(names)}")
            if not 0 <= weight < math.inf:
                raise InputError(f"the weight of {name} must be a number that is 0 or more, not {weight}")
        return cls(**(given or {}))

    def shares(self, *names: str) -> list[float]:
        """Some of the weights, scaled to add up to 1."""
        if not (total := sum(getattr(self, name) for name in names)):
            raise InputError(f"the weights of {' and '.join(names)} cannot all be 0")
        return [getattr(self, name) / total for name in names]


@dataclass(frozen=True)
class Weights(Weighting):
    """Three pairs; only the proportion within a pair matters."""

    authority: float = 0.5
    history: float = 0.5
    linking_ontologies: float = 0.5
    links: float = 0.5
    years: float = 0.5
    revisions: float = 0.5


@dataclass(frozen=True)
class Quality:
    """An ontology's scores, from 1 to 100, and the counts behind them. None stands for unknown."""

    ontology: str
    name: str
    title: str | None
    linking_ontologies: int
    links: int
    imports: int
    reused_terms: int
    cross_references: int
    linked_from: dict[str, int]
    years: float | None
    revisions: int | None
    structure: Structure
    authority: float = 1.0
    history: float | None = None
    social: float = 1.0
    matches: int | None = None
    """The number of its terms that have a keyword in a name."""

    def to_json(self) -> dict[str, Any]:
        found = asdict(self)
        structure = found.pop("structure")
        return {**found, **structure}


def assess(
    shelf: Shelf, weights: Weights | None = None, *, balanced: bool = False, today: date | None = None
) -> dict[int, Quality]:
    """Every ontology's quality, best first.

    The paper weights the raw counts, so thousands of links drown a few dozen linking ontologies. `balanced` scales
    each count to the library's best before it is weighted.
    """
    weights, today = weights or Weights(), today or date.today()
    key = ("library counts", *shelf.holdings)
    linked, structure = shelf.snapshot.cached(key, lambda: (links(shelf), structures(shelf)))
    incoming = linked.rows_by_key("owner", named=True)
    found = [_counted(shelf, one, incoming.get(id, []), structure[id], today) for id, one in shelf.holdings.items()]
    authorities = _scaled(
        [(one.linking_ontologies, one.links) for one in found], weights.shares("linking_ontologies", "links"), balanced
    )
    histories = _scaled(
        [None if one.years is None else (one.years, (one.revisions or 1) - 1) for one in found],
        weights.shares("years", "revisions"),
        balanced,
    )
    of_authority, of_history = weights.shares("authority", "history")
    scored = {}
    for id, one, known, history in zip(shelf.holdings, found, authorities, histories, strict=True):
        authority = known or 1.0
        alone = authority if of_authority else 1.0
        social = alone if history is None else round(of_authority * authority + of_history * history, 2)
        scored[id] = replace(one, authority=authority, history=history, social=social)
    return dict(sorted(scored.items(), key=lambda item: (-item[1].social, -item[1].links, item[1].name)))


def _counted(
    shelf: Shelf, record: Holding, incoming: list[dict[str, int]], structure: Structure, today: date
) -> Quality:
    totals = {shelf.holdings[row["g"]].name: sum(row[kind] for kind in KINDS) for row in incoming}
    imports, reused, referenced = (sum(row[kind] for row in incoming) for kind in KINDS)
    dates = record.dates
    return Quality(
        record.iri,
        record.name,
        record.title,
        len(totals),
        sum(totals.values()),
        imports,
        reused,
        referenced,
        dict(sorted(totals.items(), key=lambda item: (-item[1], item[0]))),
        round(max((today - dates[0]).days, 0) / _DAYS_A_YEAR, 2) if dates else None,
        record.revisions,
        structure,
    )


def _scaled(counts: Sequence[tuple[float, float] | None], shares: list[float], balanced: bool) -> list[float | None]:
    """Weighted sums, scaled so that nothing is 1 and the best is 100."""
    if balanced:
        best = [max((pair[at] for pair in counts if pair), default=0) or 1 for at in (0, 1)]
        shares = [share / most for share, most in zip(shares, best, strict=True)]
    sums = [None if pair is None else shares[0] * pair[0] + shares[1] * pair[1] for pair in counts]
    top = max(filter(None, sums), default=1)
    return [None if total is None else round(1 + 99 * total / top, 2) for total in sums]


def containing(shelf: Shelf, keywords: Sequence[str]) -> dict[int, int]:
    """The ontologies that have every keyword in a term's name or in their header, with how many terms have any."""
    keyed = name_key(spelling(pl.col("text")))
    header = shelf.spelt(shelf.quads.filter(pl.col("s") == pl.col("g")), "o").filter(columns.is_literal(pl.col("term")))
    names = pl.DataFrame(
        {"g": list(shelf.holdings), "text": [one.name for one in shelf.holdings.values()]},
        schema={"g": pl.UInt32, "text": pl.String},
    )
    about = pl.concat([header.select("g", text=columns.lexical(pl.col("term"))), names])
    texts = pl.concat([shelf.keys.select(*TERM, "key"), about.select("g", s=pl.lit(None, pl.UInt32), key=keyed)])
    texts = texts.with_columns(key=" " + pl.col("key") + " ")
    wanted = pl.DataFrame({"text": list(keywords)}).select(keyed).to_series()
    hits = [texts.filter(pl.col("key").str.contains(f" {key} ", literal=True)) for key in wanted]
    everywhere = set.intersection(*(set(hit["g"]) for hit in hits))
    counts = pl.concat(hits).group_by("g").agg(pl.col("s").drop_nulls().n_unique())
    return {id: count for id, count in counts.rows() if id in everywhere}
