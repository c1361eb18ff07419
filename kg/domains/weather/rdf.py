"""Bulletins, observations and scores as triples, and observations read back from a store."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from itertools import chain
from urllib.parse import quote

import polars as pl

from kg.domains.weather.header import Period
from kg.domains.weather.knowledge import Knowledge
from kg.domains.weather.names import GEO, QUDT, SOSA, STATION, TIME, WX
from kg.domains.weather.observations import SCHEMA, Observations, distinct
from kg.domains.weather.results import Bulletin, Statement
from kg.domains.weather.verification import Verification
from kg.errors import InputError
from kg.store import columns, terms
from kg.store.snapshot import Snapshot
from kg.store.terms import RDF, RDFS, SKOS, XSD, Term, from_python, literal
from kg.text.annotation import TEXT, Annotation, Triple, annotation_triples, document_node, triple_frames

_OBSERVATION = "<https://w3id.org/ontoloom/observation/"
_DAY = "<https://w3id.org/ontoloom/day/"


def _described(node: Term, values: dict[Term, object]) -> Iterator[Triple]:
    return ((node, predicate, from_python(value)) for predicate, value in values.items() if value is not None)


def _decimal(number: float | None) -> Decimal | None:
    return None if number is None else Decimal(str(number))


def _period(period: Period, owner: Term) -> Iterator[Triple]:
    def instant(moment: datetime) -> str:
        return quote(moment.isoformat(), safe=":")

    node = f"<https://w3id.org/ontoloom/period/{instant(period.start)}/{instant(period.end)}>"
    yield owner, WX.validity, node
    yield node, RDF.type, TIME.Interval
    for link, moment in ((TIME.hasBeginning, period.start), (TIME.hasEnd, period.end)):
        yield node, link, (point := f"<https://w3id.org/ontoloom/instant/{instant(moment)}>")
        yield point, RDF.type, TIME.Instant
        # The time stamp property needs an offset, which a bulletin's "official time" does not give.
        yield (
            point,
            TIME.inXSDDateTimeStamp if moment.tzinfo else TIME.inXSDDateTime,
            (literal(moment.isoformat(), XSD.dateTimeStamp if moment.tzinfo else XSD.dateTime)),
        )


def bulletin_frames(bulletins: Iterable[Bulletin]) -> Iterator[pl.DataFrame]:
    """Bulletins as quad frames of bounded size."""
    return triple_frames(chain.from_iterable(map(_bulletin, bulletins)))


def _bulletin(bulletin: Bulletin) -> Iterator[Triple]:
    """A bulletin with its header, its statements and the annotations that locate their words."""
    document, header = bulletin.document, bulletin.header
    node = document_node(document)
    yield node, RDF.type, WX.Bulletin
    yield node, WX.guide, bulletin.guide.term
    yield from _described(node, {WX.issued: header.issued, WX.areaText: header.region, WX.bulletinType: header.type})
    yield from _period(header.validity, node) if header.validity else ()
    yield from ((node, WX.unread, literal(span.of(document.text))) for span in bulletin.unread)
    annotations = []
    for statement in bulletin.statements:
        # Named by what it says, so that a reading with another ontology adds statements instead of mixing into these.
        name = document_node(document, "statement", _digest(statement.to_json(), header.region))
        annotations.append(Annotation(statement.start, statement.end, name, status=statement.status))
        yield name, WX.bulletin, node
        yield from _statement(name, statement)
    yield from annotation_triples(document, annotations, "weather")


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:20]


def _statement(node: Term, statement: Statement) -> Iterator[Triple]:
    chance = statement.probability
    yield node, RDF.type, WX.Statement
    yield node, WX.variable, statement.about.variable_term
    yield node, WX.attribute, statement.about.term
    yield node, f"<{TEXT}status>", statement.status.term
    if statement.interval.unit:
        yield node, QUDT.hasUnit, statement.interval.unit.term
    values = {
        WX.low: _decimal(statement.low),
        WX.high: _decimal(statement.high),
        WX.value: statement.value,
        WX.assumed: statement.interval.assumed or None,
        WX.probabilityLow: _decimal(chance.low) if chance else None,
        WX.probabilityHigh: _decimal(chance.high) if chance else None,
        WX.timeOfDay: statement.time,
        WX.areaText: statement.area,
        WX.verifiable: statement.reason is None,
        WX.reason: statement.reason,
    }
    yield from _described(node, dict(values))
    yield from ((node, WX.excluding, literal(area)) for area in statement.excluding)
    yield from ((node, WX.qualifier, literal(word)) for word in statement.qualifiers)
    yield from ((node, WX.area, area) for zone in statement.scope.zones for area in zone.areas)
    yield from _period(statement.period, node) if statement.period else ()


def score_triples(verification: Verification) -> Iterator[Triple]:
    """A `wx:Score` for each row of a verification."""
    known = verification.knowledge
    attributes = {(one.variable, one.name): one for one in known.attributes.values()}
    variables = {one.variable: one.variable_term for one in known.attributes.values()}
    units = {unit.symbol: unit.term for unit in known.units.values()}
    for score in verification.scores:
        fields = score.to_json()
        node = f"<https://w3id.org/ontoloom/score/{_digest(fields)}>"
        yield node, RDF.type, WX.Score
        yield node, WX.variable, variables[fields.pop("variable")]
        if attribute := attributes.get((score.variable, fields.pop("attribute"))):
            yield node, WX.attribute, attribute.term
        if unit := fields.pop("unit"):
            yield node, QUDT.hasUnit, units[unit]
        if station := fields.pop("station"):
            yield node, WX.station, _station(station)
        fields["area_text"] = fields.pop("area")
        yield from _described(node, {WX[_camel(name)]: value for name, value in fields.items()})


def _camel(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(map(str.title, others))


def _station(station: str) -> Term:
    return STATION[quote(station, safe="")]


def _observation_nodes(observations: Observations, known: Knowledge) -> pl.DataFrame:
    frame = observations.frame
    path = pl.col("station").replace({one: quote(one, safe="") for one in frame["station"].unique()})
    name = pl.col("property").replace({term: quote(one.name, safe="") for term, one in known.observables.items()})
    day = pl.col("day").cast(pl.String)
    return frame.with_columns(
        s=pl.format(_OBSERVATION + "{}/{}/{}>", path, day, name),
        feature=pl.format(f"<{STATION}" + "{}>", path),
        time=pl.format(_DAY + "{}>", day),
        date=pl.format('"{}"^^' + XSD.date, day),
    )


def observation_frames(observations: Observations, known: Knowledge) -> Iterator[pl.DataFrame]:
    """Observations as SOSA, in quad frames. A trace has `wx:trace` and no result."""
    rows = _observation_nodes(observations, known)
    measured, days = rows.filter(~pl.col("trace")), rows.select(s="time", date="date").unique()
    parts = [
        (rows, RDF.type, pl.lit(SOSA.Observation)),
        (rows, SOSA.hasFeatureOfInterest, pl.col("feature")),
        (rows, SOSA.observedProperty, pl.col("property")),
        (rows, SOSA.phenomenonTime, pl.col("time")),
        (rows, QUDT.hasUnit, pl.col("unit")),
        (measured, SOSA.hasSimpleResult, pl.format('"{}"^^' + XSD.double, pl.col("value"))),
        (rows.filter("trace"), WX.trace, pl.lit(from_python(True))),
        (days, RDF.type, pl.lit(TIME.Instant)),
        (days, TIME.inXSDDate, pl.col("date")),
    ]
    for frame, predicate, value in parts:
        yield frame.select("s", p=pl.lit(predicate), o=value, g=pl.lit(""))
    yield columns.quad_frame(_stations(observations, known))


def replaced_results(observations: Observations, known: Knowledge, snapshot: Snapshot) -> pl.DataFrame:
    """The stored results of these observations, which corrected values must replace."""
    if snapshot.match(p=SOSA.observedProperty).is_empty():
        return columns.quad_frame([])
    nodes = snapshot.terms.ids(_observation_nodes(observations, known)["s"]).drop_nulls()
    links = (SOSA.hasSimpleResult, QUDT.hasUnit, WX.trace)
    return snapshot.decode(pl.concat(snapshot.match(s=nodes, p=link) for link in links))


def _stations(observations: Observations, known: Knowledge) -> Iterator[Triple]:
    for station in observations.frame["station"].unique():
        node = _station(station)
        yield node, RDF.type, WX.Station
        yield from _described(node, {SKOS.notation: station, RDFS.label: observations.names.get(station)})
        if home := observations.homes.get(station):
            yield node, GEO.sfWithin, home
        placed = node in known.atlas.stations and known.atlas.stations[node].position
        if (point := observations.positions.get(station)) and not placed:
            yield node, GEO.hasGeometry, (shape := node[:-1] + "#position>")
            yield shape, GEO.asWKT, literal(f"POINT({point[0]} {point[1]})", GEO.wktLiteral)


def stored_observations(snapshot: Snapshot, known: Knowledge) -> Observations:
    """The SOSA observations of known properties in a store."""

    def pairs(predicate: Term, name: str) -> pl.DataFrame:
        return snapshot.pairs(predicate).rename({"o": name})

    dated = pairs(SOSA.phenomenonTime, "time").join(pairs(TIME.inXSDDate, "day").rename({"s": "time"}), on="time")
    found = (
        pairs(SOSA.observedProperty, "property")
        .join(pairs(SOSA.hasFeatureOfInterest, "station"), on="s")
        .join(dated, on="s")
    )
    for predicate, name in ((QUDT.hasUnit, "unit"), (SOSA.hasSimpleResult, "value"), (WX.trace, "trace")):
        found = found.join(pairs(predicate, name), on="s", how="left")
    frame = pl.DataFrame({name: snapshot.terms.decode(found[name]) for name in SCHEMA})
    frame = frame.filter(pl.col("property").is_in(list(known.observables)))
    if frame.is_empty():
        raise InputError("there are no observations: give files of them, or save some in the store first")
    if unknown := set(frame["unit"].unique()) - known.units.keys():
        raise InputError(f"stored observations have no known qudt:hasUnit: {', '.join(map(str, unknown))}")
    ids = {
        term: next(map(terms.lexical, snapshot.objects(term, SKOS.notation)), terms.local_name(term))
        for term in frame["station"].unique()
    }
    frame = frame.with_columns(
        pl.col("station").replace(ids),
        day=columns.lexical(pl.col("day")).str.slice(0, 10).str.to_date(strict=False),
        value=columns.lexical(pl.col("value")).cast(pl.Float64, strict=False),
        trace=columns.lexical(pl.col("trace")).is_in(["true", "1"]).fill_null(False),
    )
    return Observations(distinct(frame.filter(pl.col("value").is_not_null() | pl.col("trace")), known))
