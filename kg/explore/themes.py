"""Themes: the regions of a graph, named and measured."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from kg.errors import InputError, NotFoundError
from kg.explore.arrays import Array, id_series
from kg.explore.atlas import Atlas
from kg.explore.cache import kept
from kg.explore.regions import Preferences, regions
from kg.explore.results import Counted, Resource
from kg.explore.schema import specific_types
from kg.store import columns

_NAMED_BY = 3
_REMEMBERED = 8


@dataclass(frozen=True)
class Theme:
    """A region of the graph. `id` is its number by size; the third part of theme 2 is `2.3`."""

    id: str
    size: int
    density: float
    """The share of its pairs of members that are linked."""
    conductance: float
    """The links that leave it, over all link ends on the smaller side of that cut. Lower is better."""
    classes: tuple[Counted, ...]
    central: tuple[Resource, ...]
    """The members with most links inside it."""
    _members: pl.Series = field(repr=False, compare=False)

    @property
    def members(self) -> list[str]:
        """The IRIs of its members, the best connected first."""
        return self._members.to_list()

    @property
    def label(self) -> str:
        parts = (", ".join(resource.label for resource in group) for group in (self.classes, self.central))
        return ": ".join(filter(None, parts))

    def to_json(self, most_members: int | None = None) -> dict[str, Any]:
        return {
            "theme": self.id,
            "label": self.label,
            "size": self.size,
            "density": self.density,
            "conductance": self.conductance,
            "classes": [resource.to_json() for resource in self.classes],
            "central": [resource.to_json() for resource in self.central],
            "members": self._members[:most_members].to_list(),
        }


@dataclass(frozen=True)
class Themes(Sequence[Theme]):
    """The largest themes of a graph, or of one theme, with measures of all `total` of them."""

    themes: tuple[Theme, ...]
    total: int
    modularity: float
    """Newman's, with a resource that is in several themes counted in the largest."""
    coverage: float
    """The share of links that lie inside a theme."""
    assigned: float
    """The share of linked resources that are in a theme."""
    bridges: tuple[tuple[str, str, int], ...]
    """How many links join each two of the listed themes."""

    def __getitem__(self, at: Any) -> Any:
        return self.themes[at]

    def __iter__(self) -> Iterator[Theme]:
        return iter(self.themes)

    def __len__(self) -> int:
        return len(self.themes)

    def to_json(self, most_members: int | None = None) -> dict[str, Any]:
        return {
            "themes": [theme.to_json(most_members) for theme in self.themes],
            "total": self.total,
            "modularity": self.modularity,
            "coverage": self.coverage,
            "assigned": self.assigned,
            "bridges": [{"left": left, "right": right, "links": links} for left, right, links in self.bridges],
        }


def themes(atlas: Atlas, preferences: Preferences, within: str | None = None, limit: int | None = None) -> Themes:
    """The themes of the graph, or the parts of the theme `within`. The last answer is kept, for the map."""
    asked = preferences, within, limit, atlas.language
    last: dict[str, tuple[object, Themes]] = atlas.snapshot.cached("themes", dict)
    if (known := last.get("answer")) is None or known[0] != asked:
        known = last["answer"] = asked, _measured(atlas, preferences, within, limit)
    return known[1]


def _measured(atlas: Atlas, preferences: Preferences, within: str | None, limit: int | None) -> Themes:
    found, prefix = _regions(atlas, preferences, within), f"{within}." if within else ""
    matrix = atlas.links.matrix.tocoo()
    edges = pl.DataFrame({"member": id_series(matrix.row), "other": id_series(matrix.col)})
    if within:
        scope = id_series(members(atlas, preferences, within)).implode()
        edges = edges.filter(pl.col("member").is_in(scope), pl.col("other").is_in(scope))
    degrees = np.bincount(edges["member"].to_numpy(), minlength=atlas.links.size)
    inside = edges.join(found, on="member").join(found.rename({"member": "other"}), on=["region", "other"], how="semi")
    first = np.zeros(atlas.links.size, dtype=np.int64)
    first[found["member"].to_numpy()[::-1]] = found["region"].to_numpy()[::-1]
    total = found["region"].n_unique()
    shown = total if limit is None else min(limit, total)
    ranked = (
        found.with_row_index("place")
        .filter(pl.col("region") <= shown)
        .join(inside.group_by("region", "member").len("inner"), on=["region", "member"], how="left")
        .with_columns(pl.col("inner").fill_null(0))
        .sort("region", "inner", "place", descending=[False, True, False])
    )
    sides = first[edges["member"].to_numpy()], first[edges["other"].to_numpy()]
    crossing = pl.DataFrame({"left": sides[0], "right": sides[1]}).filter(
        pl.col("left") > 0, pl.col("left") < pl.col("right"), pl.col("right") <= shown
    )
    bridges = crossing.group_by("left", "right").len().sort("left", "right").rows()
    return Themes(
        tuple(_described(atlas, ranked, degrees, prefix)),
        total,
        _modularity(first, sides, degrees),
        round(inside.n_unique(["member", "other"]) / max(edges.height, 1), 4),
        round(float((first[degrees > 0] > 0).mean()), 4) if edges.height else 0.0,
        tuple((f"{prefix}{left}", f"{prefix}{right}", links) for left, right, links in bridges),
    )


def members(atlas: Atlas, preferences: Preferences, theme: str) -> Array:
    """The term ids in a theme such as `2` or `2.3`."""
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9}){0,9}", theme):
        raise InputError(f"{theme!r} is not a theme's number, such as 2 or 2.3")
    parent, _, number = theme.rpartition(".")
    found = _regions(atlas, preferences, parent or None)
    ids = found.filter(pl.col("region") == int(number))["member"]
    if ids.is_empty():
        whole = f"theme {parent}" if parent else "the graph"
        raise NotFoundError(f"there is no theme {theme}: {whole} has {found['region'].n_unique()}")
    return ids.to_numpy()


def holding(atlas: Atlas, preferences: Preferences, id: int) -> list[str]:
    """The numbers of the themes that a resource is in."""
    return [str(region) for region in _regions(atlas, preferences, None).filter(member=id)["region"].sort()]


def scope(atlas: Atlas, preferences: Preferences, theme: str) -> Array:
    """Marks the term ids that a search inside a theme may use: its members, and the common values that are in none."""
    allowed = atlas.links.commonplace.copy()
    allowed[members(atlas, preferences, theme)] = True
    return allowed


def _regions(atlas: Atlas, preferences: Preferences, within: str | None) -> pl.DataFrame:
    def build() -> dict[str, pl.DataFrame]:
        if within is None:
            return {"regions": regions(atlas, preferences)}
        # A theme holds together at the resolution that found it, so its parts are sought at twice that.
        finer = replace(preferences, resolution=max(1.0, 2 * preferences.resolution))
        return {"regions": regions(atlas, finer, members(atlas, preferences, within))}

    name = f"regions {preferences} {within}"
    recent: dict[str, pl.DataFrame] = atlas.snapshot.cached("regions", dict)
    if (found := recent.get(name)) is None:
        found = recent[name] = kept(atlas.snapshot, atlas.cache_dir, name, build)["regions"]
        for old in list(recent)[:-_REMEMBERED]:
            recent.pop(old, None)
    return found


def _modularity(regions: Array, sides: tuple[Array, Array], degrees: Array) -> float:
    """A resource outside every theme is a community of its own."""
    ends = degrees.sum()
    if not ends:
        return 0.0
    volumes = np.concatenate([np.bincount(regions, weights=degrees)[1:], degrees[regions == 0]])
    inside = np.count_nonzero((sides[0] == sides[1]) & (sides[0] > 0))
    return round(float(inside / ends - ((volumes / ends) ** 2).sum()), 4)


def _described(atlas: Atlas, ranked: pl.DataFrame, degrees: Array, prefix: str) -> Iterator[Theme]:
    """`ranked` has each theme's members in order, with their links inside it."""
    ids = ranked["member"].to_numpy()
    minor = (atlas.owners[ids] > 0) | ((atlas.links.degrees[ids] == 1) & (atlas.links.incoming[ids] > 0))
    ranked = ranked.with_columns(degree=pl.Series(degrees[ids]), minor=pl.Series(minor))
    # Nameless parts and dead ends outnumber what they hang on, so they name a theme only where it has little else.
    wholes = ranked.filter(~pl.col("minor") | ((~pl.col("minor")).sum().over("region") < _NAMED_BY))
    central = wholes.group_by("region", maintain_order=True).head(_NAMED_BY)
    classes = wholes.join(specific_types(atlas.snapshot), left_on="member", right_on="s").group_by("region", "o").len()
    classes = classes.with_columns(term=atlas.snapshot.terms.decode(classes["o"]))
    classes = classes.sort("region", "len", "term", descending=[False, True, False])
    classes = classes.group_by("region", maintain_order=True).head(_NAMED_BY)
    top: dict[int, list[Counted]] = {}
    for region, count, named in zip(classes["region"], classes["len"], atlas.resources(classes["o"]), strict=True):
        top.setdefault(region, []).append(Counted(named.term, named.label, count))
    best: dict[int, list[Resource]] = {}
    for region, named in zip(central["region"], atlas.resources(central["member"]), strict=True):
        best.setdefault(region, []).append(named)
    iris = atlas.snapshot.terms.decode(ranked["member"])
    iris = iris.to_frame().select(columns.lexical(pl.col("member"))).to_series()
    sums = ranked.group_by("region", maintain_order=True).agg(pl.len(), pl.col("inner", "degree").sum())
    start, ends = 0, int(degrees.sum())
    for region, size, inner, volume in sums.iter_rows():
        density, conductance = inner / (size * (size - 1)), (volume - inner) / max(min(volume, ends - volume), 1)
        names = tuple(top.get(region, ())), tuple(best[region])
        yield Theme(
            f"{prefix}{region}", size, float(f"{density:.3g}"), round(conductance, 4), *names, iris.slice(start, size)
        )
        start += size
