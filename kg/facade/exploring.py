"""Understanding a graph without writing SPARQL."""

from __future__ import annotations

from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING

from kg.errors import InputError
from kg.facade.core import Core

if TYPE_CHECKING:
    from kg.explore.atlas import Atlas
    from kg.explore.describe import Description, Direction
    from kg.explore.profile import Profile
    from kg.explore.regions import Preferences
    from kg.explore.results import Answers, Completion, Related, Subgraph
    from kg.explore.themes import Themes
    from kg.sparql.tree import Query
    from kg.store.snapshot import Snapshot


MOST_RESULTS = 100_000
MOST_PULSES = 10
LONGEST_PATH = 20


class Exploring(Core):
    def atlas(self, language: str = "en") -> Atlas:
        """The default graph with its label index and link graph. Labels are shown in `language` where they exist."""
        from kg.explore.atlas import Atlas

        return Atlas.of(self.view(), self.store.cache_dir, language)

    def search(
        self,
        words: str,
        *,
        limit: int = 10,
        theme: str | int | None = None,
        together: str | Iterable[str] = (),
        same_value: str | Iterable[str] = (),
        method: str = "leiden",
        resolution: float | None = None,
        language: str = "en",
    ) -> Answers:
        """Small connected subgraphs that cover the keywords, best first.

        With `theme`, answers stay inside that theme, numbered as `themes` numbers it under the same preferences.
        """
        from kg.explore.answers import search

        atlas, allowed = self.atlas(language), None
        if theme is not None:
            from kg.explore.themes import scope

            allowed = scope(atlas, self._preferences(together, same_value, method, resolution), str(theme))
        return search(atlas, words, self.prefixes, limit=_within("limit", limit, 1, MOST_RESULTS), allowed=allowed)

    def complete(self, text: str, *, limit: int = 10, language: str = "en") -> list[Completion]:
        """Resources whose names go on from what has been typed."""
        from kg.explore.answers import complete

        return complete(self.atlas(language), text, limit=_within("limit", limit, 1, MOST_RESULTS))

    def themes(
        self,
        *,
        together: str | Iterable[str] = (),
        same_value: str | Iterable[str] = (),
        method: str = "leiden",
        resolution: float | None = None,
        theme: str | int | None = None,
        limit: int | None = None,
        language: str = "en",
    ) -> Themes:
        """The graph's themes, largest first; or, given `theme`, the parts of that one.

        Resources linked by a `together` property stay together. Those that share a value of a `same_value` property
        are drawn together. `method` is "leiden", which divides the whole graph, or "mcode", which finds overlapping
        dense regions.
        """
        from kg.explore.themes import themes

        preferences = self._preferences(together, same_value, method, resolution)
        limit = None if limit is None else _within("limit", limit, 1, MOST_RESULTS)
        return themes(self.atlas(language), preferences, None if theme is None else str(theme), limit)

    def themes_of(
        self,
        iri: object,
        *,
        together: str | Iterable[str] = (),
        same_value: str | Iterable[str] = (),
        method: str = "leiden",
        resolution: float | None = None,
    ) -> list[str]:
        """The numbers of the themes that hold a resource, as `themes` numbers them under the same preferences."""
        from kg.explore.themes import holding

        atlas = self.atlas()
        return holding(atlas, self._preferences(together, same_value, method, resolution), self._resource(atlas, iri))

    def related(
        self,
        iri: object,
        *,
        limit: int = 10,
        of_class: object = None,
        pulses: int = 3,
        class_filter: str = "wide",
        categories: str | Iterable[str] = (),
        language: str = "en",
    ) -> list[Related]:
        """The resources that activation spreads to most from one, each with the path that explains it.

        `class_filter` is "wide", "neighbours" or "off". `categories` names properties whose shared values strengthen a
        tie, beside `dcterms:subject` and its like.
        """
        from kg.explore.activation import CATEGORY_PROPERTIES, ClassFilter, Spread
        from kg.explore.related import related

        atlas = self.atlas(language)
        named = [self.term(category) for category in _several(categories)]
        for category in named:
            atlas.id(category)
        spread = Spread(
            _within("pulses", pulses, 1, MOST_PULSES),
            max(1000, 10 * _within("limit", limit, 1, MOST_RESULTS)),
            _choice("class filter", class_filter, ClassFilter),
            categories=(*CATEGORY_PROPERTIES, *named),
        )
        wanted = None if of_class is None else self._resource(atlas, of_class)
        return related(atlas, self._resource(atlas, iri), spread, limit=limit, of_class=wanted)

    def connect(
        self, start: object, end: object, *, limit: int = 5, longest: int = 6, language: str = "en"
    ) -> list[Subgraph]:
        """The most informative paths between two resources, of at most `longest` links in either direction."""
        from kg.explore.connect import connect

        atlas = self.atlas(language)
        ends = self._resource(atlas, start), self._resource(atlas, end)
        if ends[0] == ends[1]:
            raise InputError("give two different resources to connect")
        limit, longest = _within("limit", limit, 1, MOST_RESULTS), _within("longest", longest, 1, LONGEST_PATH)
        return connect(atlas, *ends, limit=limit, longest=longest)

    def describe(
        self,
        iri: object,
        *,
        limit: int | None = None,
        offset: int = 0,
        property: object = None,
        direction: Direction | None = None,
        language: str = "en",
    ) -> Description:
        """A resource with its outgoing and incoming links. `limit` and `offset` page through each property's values."""
        from kg.explore.describe import describe

        if direction not in (None, "out", "in"):
            raise InputError(f"the direction is 'out' or 'in', not {direction!r}")
        atlas = self.atlas(language)
        return describe(
            atlas,
            self._resource(atlas, iri),
            limit=None if limit is None else _within("limit", limit, 1, MOST_RESULTS),
            offset=_within("offset", offset, 0, 2**31),
            property=None if property is None else self._resource(atlas, property),
            direction=direction,
        )

    def profile(self, *, inferred: bool = False, language: str = "en") -> Profile:
        """The classes, properties, languages, vocabularies and class-to-class links of the default graph."""
        from kg.explore.atlas import Atlas
        from kg.explore.profile import profile

        return profile(Atlas.of(self.view(inferred=inferred), self.store.cache_dir, language), self.prefixes)

    def _resource(self, atlas: Atlas, given: object) -> int:
        try:
            term = self.term(given)
        except InputError as error:
            if isinstance(given, str) and ":" not in given:
                raise InputError(f"{given[:100]!r} is a name, not an IRI. {atlas.namesakes(given)}") from error
            raise
        return atlas.id(term)

    def _preferences(
        self, together: str | Iterable[str], same_value: str | Iterable[str], method: str, resolution: float | None
    ) -> Preferences:
        from kg.explore.regions import RESOLUTION, Method, Preferences

        if resolution is not None and not 1e-6 <= resolution <= 1000:
            raise InputError(f"the resolution must be between 0.000001 and 1000, not {resolution}")
        linked, shared = (tuple(sorted(set(map(self.term, _several(names))))) for names in (together, same_value))
        return Preferences(linked, shared, _choice("method", method, Method), float(resolution or RESOLUTION))

    def _rewrite(self, query: Query, snapshot: Snapshot) -> Query:
        from kg.sparql.tree import walk
        from kg.store.terms import OL

        if OL.matches in walk(query):
            from kg.explore.atlas import Atlas
            from kg.explore.sparql import with_matches

            query = with_matches(query, Atlas.of(snapshot, self.store.cache_dir))
        return super()._rewrite(query, snapshot)


def _several(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _within(name: str, number: int, least: int, most: int) -> int:
    if not least <= number <= most:
        raise InputError(f"{name} must be between {least} and {most:,}, not {number}")
    return number


def _choice[Choice: StrEnum](name: str, value: str, choices: type[Choice]) -> Choice:
    try:
        return choices(value.lower())
    except ValueError:
        raise InputError(f"the {name} is one of {', '.join(choices)}, not {value!r}") from None
