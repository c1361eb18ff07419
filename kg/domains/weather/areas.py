"""Areas as the ontology defines them, and the stations that lie in them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from kg.domains.weather.descriptions import Descriptions
from kg.domains.weather.names import GEO, WX
from kg.errors import InputError
from kg.store import terms
from kg.store.terms import RDFS, Term
from kg.text.tokens import words

type Point = tuple[float, float]
type Ring = tuple[Point, ...]
_WKT = re.compile(r"\s*(?:<([^>]*)>)?\s*(POINT|POLYGON|MULTIPOLYGON)\s*Z?\s*(\(.*\))\s*", re.IGNORECASE | re.DOTALL)


class Zone(NamedTuple):
    """Where some areas overlap, or only the side of the last of them that a bearing points to.

    Without areas it is the bulletin's region.
    """

    areas: tuple[Term, ...] = ()
    bearing: float | None = None


class Scope(NamedTuple):
    """Where a statement holds. `is_complete` is false if the text also names places that are not defined."""

    zones: tuple[Zone, ...] = (Zone(),)
    without: tuple[Zone, ...] = ()
    is_complete: bool = True


@dataclass(frozen=True)
class Station:
    term: Term
    names: frozenset[str]
    position: Point | None
    home: Term | None


@dataclass(frozen=True)
class Area:
    rings: tuple[Ring, ...]
    stations: frozenset[Term]
    parts: tuple[Term, ...]
    mainland: Term | None


def name_key(name: str) -> str:
    """A name without case, accents or signs."""
    return " ".join(words(name)) or name


def read_wkt(text: str) -> tuple[Ring, ...]:
    """The rings of a point, polygon or multipolygon, as longitude and latitude."""
    found = _WKT.fullmatch(text)
    try:
        rings = tuple(
            tuple((float(pair.split()[0]), float(pair.split()[1])) for pair in ring.split(","))
            for ring in re.findall(r"\(([^()]*)\)", found[3] if found else "")
        )
    except ValueError, IndexError:
        rings = ()
    if not found or not rings:
        raise InputError(f"{text[:60]!r} is not a WKT point, polygon or multipolygon")
    if found[1] and found[1].endswith("/4326"):
        return tuple(tuple((x, y) for y, x in ring) for ring in rings)
    if found[1] and not found[1].endswith("CRS84"):
        raise InputError(f"the coordinate system {found[1]} is not supported; use longitude and latitude")
    return rings


def inside(point: Point, rings: Iterable[Ring]) -> bool:
    """Whether a point is within an odd number of rings, so that holes are outside."""
    x, y = point
    crossings = sum(
        (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1)
        for ring in rings
        for (x1, y1), (x2, y2) in zip(ring, ring[1:] + ring[:1], strict=True)
    )
    return crossings % 2 == 1


class Atlas:
    """The defined areas and stations."""

    def __init__(self, said: Descriptions) -> None:
        self.areas: dict[Term, Area] = {}
        self.stations: dict[Term, Station] = {}
        self._parents: dict[Term, list[Term]] = defaultdict(list)
        self._named: dict[str, Term] = {}
        for term in said.of_type(WX.Station):
            self._add_station(said, term)
        for term in said.of_type(WX.Area):
            stations, parts = said.all(term, WX.station), tuple(said.all(term, WX.part))
            area = Area(_geometry(said, term), frozenset(stations), parts, said.one(term, WX.mainland))
            self.areas[term] = area
            for station in stations:
                self._add_station(said, station)
            self._parents[term] += said.all(term, GEO.sfWithin)
            for part in area.parts:
                self._parents[part].append(term)
            names = [said.name(term), *said.texts(term, RDFS.label), *(p for _, p in said.phrases(term, WX.wording))]
            self._named.update(dict.fromkeys(map(name_key, names), term))

    def _add_station(self, said: Descriptions, term: Term) -> None:
        names = [terms.lexical(term)] if terms.is_literal(term) else [said.name(term), *said.texts(term, RDFS.label)]
        rings = _geometry(said, term)
        position = rings[0][0] if rings else None
        self.stations[term] = Station(term, frozenset(map(name_key, names)), position, said.one(term, GEO.sfWithin))

    def named(self, name: str | None) -> Term | None:
        """The area with this name."""
        return self._named.get(name_key(name)) if name else None

    def around(self, area: Term) -> set[Term]:
        """An area and those that it lies in."""
        found, waiting = set(), [area]
        while waiting:
            if (term := waiting.pop()) not in found:
                found.add(term)
                waiting += self._parents.get(term, ())
        return found

    def outline(self, term: Term) -> list[Point]:
        """The corners of an area, or else of the areas that it is made of."""
        parts = (area for part, area in self.areas.items() if term in self.around(part))
        rings = self.areas[term].rings or [ring for area in parts for ring in area.rings] * bool(self.areas[term].parts)
        return [point for ring in rings for point in ring]

    def fits(self, area: Term, region: Term | None) -> bool:
        """Whether a bulletin for a region can mean this area: one region's `interior` is not another's."""
        if region is None or not self._parents.get(area):
            return True
        return region in self.around(area) or area in self.around(region)


def _geometry(said: Descriptions, term: Term) -> tuple[Ring, ...]:
    shapes = [term, *said.all(term, GEO.hasGeometry)]
    texts = list(dict.fromkeys(text for shape in shapes for text in said.texts(shape, GEO.asWKT)))
    return read_wkt(texts[-1]) if texts else ()


class Network:
    """The stations that have observations, placed in the atlas's areas."""

    def __init__(
        self, atlas: Atlas, names: Mapping[str, str | None], positions: Mapping[str, Point], homes: Mapping[str, Term]
    ) -> None:
        """`names` maps each station's id to its name, if it has one; `homes` to the area that its file puts it in."""
        self._atlas = atlas
        self._homes = dict(homes)
        self._ids = frozenset(names)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for station, name in names.items():
            for spelling in (station, name or station):
                self._by_name[name_key(spelling)].add(station)
        self._observing = {
            term: {station for name in known.names for station in self._by_name.get(name, ())}
            for term, known in atlas.stations.items()
        }
        self._positions = dict(positions)
        for term, known in atlas.stations.items():
            if known.position is not None:
                self._positions.update(dict.fromkeys(self._observing[term], known.position))
            if known.home is not None:
                self._homes.update(dict.fromkeys(self._observing[term], known.home))
        listed = (self._observing[station] for area in atlas.areas.values() for station in area.stations)
        #: The stations of which only the province is known.
        self._lost = frozenset(self._homes.keys() - self._positions.keys()).difference(*listed)
        self._used: set[str] = set()
        self._members: dict[Term, frozenset[str]] = {}
        placed = set(self._positions).union(*(self._members_of(area) for area in atlas.areas))
        #: The stations that have no position and are in no area's list.
        self.unplaced = self._ids - placed
        #: The regions that all stations were taken to be in.
        self.assumed: set[str] = set()

    def in_region(self, region: str | None) -> frozenset[str]:
        """A bulletin's stations: those of its area, or the one that it is named after.

        Stations of which nothing is known are taken to be in a defined region, if nothing is known of any.
        """
        area = self._atlas.named(region)
        if region is None:
            return self._ids
        if area and self.unplaced == self._ids and name_key(region) not in self._by_name:
            self.assumed.add(region)
            return self._ids
        return (self._members_of(area) if area else frozenset()) or frozenset(self._by_name.get(name_key(region), ()))

    def unused(self) -> frozenset[str]:
        """The stations that were in none of the regions asked about."""
        return self._ids - self._used

    def in_scope(self, scope: Scope, region: str | None) -> frozenset[str]:
        everywhere = self.in_region(region)
        self._used |= everywhere
        included, excluded = (
            frozenset[str]().union(*(self._in_zone(zone, region, everywhere) for zone in zones))
            for zones in (scope.zones, scope.without)
        )
        return included - excluded - {station for zone in scope.without for station in self._undecided(zone)}

    def _undecided(self, zone: Zone) -> frozenset[str]:
        """The stations that may lie in a zone, for all that is known of them."""
        if not zone.areas:
            return self.unplaced | self._lost
        target = zone.areas[-1]
        wholes = (self._atlas.around(target) - {target}) & self._atlas.areas.keys()
        # An outline that is no named part, such as a coast, may hold any station of the areas around it.
        if self._atlas.areas[target].rings and all(target not in self._atlas.areas[one].parts for one in wholes):
            return self.unplaced | self._lost.intersection(*map(self._members_of, wholes))
        return self.unplaced | (self._lost & self._members_of(target))

    def _inside(self, rings: tuple[Ring, ...]) -> list[str]:
        if not rings:
            return []
        (west, east), (south, north) = ((min(axis), max(axis)) for axis in zip(*chain(*rings), strict=True))
        boxed = ((one, (x, y)) for one, (x, y) in self._positions.items() if west <= x <= east and south <= y <= north)
        return [station for station, point in boxed if inside(point, rings)]

    def _in_zone(self, zone: Zone, region: str | None, everywhere: frozenset[str]) -> frozenset[str]:
        whole = self._atlas.named(region)
        stations = everywhere.intersection(*(self._members_of(area) for area in zone.areas if area != whole))
        if zone.bearing is None:
            return stations
        base = zone.areas[-1] if zone.areas else whole
        if base and (mainland := self._atlas.areas[base].mainland):
            base, stations = mainland, stations & self._members_of(mainland)
        outline = self._atlas.outline(base) if base else []
        outline = outline or [self._positions[station] for station in stations if station in self._positions]
        if not outline:
            return frozenset()
        centre = [(min(axis) + max(axis)) / 2 for axis in zip(*outline, strict=True)]
        sides = [round(turn(math.radians(zone.bearing))) for turn in (math.sin, math.cos)]
        return frozenset(
            station
            for station in stations & self._positions.keys()
            if all(
                side * (at - mid) >= 0 for side, at, mid in zip(sides, self._positions[station], centre, strict=True)
            )
        )

    def _members_of(self, term: Term) -> frozenset[str]:
        if term not in self._members:
            self._members[term] = frozenset()  # ends a cycle of parts
            if area := self._atlas.areas.get(term):
                self._members[term] = frozenset[str]().union(
                    self._inside(area.rings),
                    (station for station, home in self._homes.items() if home == term),
                    *(self._observing[station] for station in area.stations),
                    *map(self._members_of, area.parts),
                )
        return self._members[term]
