import csv
import gzip
import json
import math
import random
import re
from collections import defaultdict
from datetime import date, datetime, timedelta
from statistics import mean

import pytest

from benchmarks.accuracy import weather as accuracy
from kg import InputError, KnowledgeGraph
from kg.domains.weather import cases, report
from kg.resources import shipped

PREFIXES = """
@prefix wx: <https://w3id.org/ontoloom/weather#> . @prefix : <http://example.org/> .
@prefix geo: <http://www.opengis.net/ont/geosparql#> . @prefix sosa: <http://www.w3.org/ns/sosa/> .
@prefix qudt: <http://qudt.org/schema/qudt/> . @prefix unit: <http://qudt.org/vocab/unit/> .
"""
AREAS = """
:Isla a wx:Area ; rdfs:label "Isla Verde" ;
    geo:hasGeometry [ geo:asWKT "POLYGON((0 0, 10 0, 10 10, 0 10, 0 0))"^^geo:wktLiteral ] .
:Costa a wx:Area ; rdfs:label "litoral" ; geo:sfWithin :Isla ; wx:station "A" .
"""
WINDS = """station,lon,lat,date,wind (m/s),wind dir
A,1,9,2024-01-02,15,350
B,5,8,2024-01-02,3,100
C,5,1,2024-01-02,4,180
Far,50,50,2024-01-02,3,0
"""


def forecast(text, area="A", day="2024-01-02"):
    return {"text": text, "area": area, "issued": "2024-01-01", "valid_from": day}


def verify(graph, forecasts, table, **options):
    return graph.weather_verify(forecasts, graph.weather_observations([("A.csv", table.encode())]), **options)


@pytest.mark.parametrize(
    ("text", "hits"),
    [
        ("Viento fuerte en el litoral y flojo en el resto.", {"A": 1, "B": 1, "C": 1}),
        ("Viento flojo, salvo en el litoral.", {"B": 1, "C": 1}),
        ("Viento flojo en el norte.", {"A": 0, "B": 1}),
        ("Viento flojo en el sur y en el litoral.", {"A": 0, "C": 1}),
        ("Viento fuerte en el litoral. Viento flojo.", {"A": 1, "B": 1, "C": 1}),
        ("Viento fuerte en las sierras y flojo en el resto.", {}),
    ],
)
def test_areas_choose_the_stations(graph, text, hits):
    result = verify(graph(PREFIXES + AREAS), [forecast(text, "Isla Verde")], WINDS, by=["station"])
    assert {score.station: score.hit_rate for score in result.scores} == hits
    assert bool(hits) != ("its area is not defined" in result.skipped)


def test_direction_errors_go_the_short_way_round():
    (score, _) = verify(KnowledgeGraph(), [forecast("Viento del norte u oeste.")], WINDS).scores
    assert (score.attribute, score.hit_rate, score.bias) == ("direction", 1, 10)


def test_changes_are_judged_against_the_day_before_in_the_texts_unit():
    table = "date,tmax_f\n2024-01-01,50\n2024-01-02,57.2\n2024-01-04,50\n"
    days = [forecast("Máximas en ligero ascenso.", day=day) for day in ("2024-01-02", "2024-01-04")]
    result = verify(KnowledgeGraph(), days, table)
    (score,) = result.scores
    assert (score.unit, score.cases, score.hit_rate, score.lead_days) == ("°C", 1, 1, 1)
    assert (score.bias, score.skill) == pytest.approx((3.5 - 4, 1 - 0.5 / 4))
    assert result.skipped == {"no observation is there to compare it with": 1}


def test_rain_counts_silence_and_traces_but_not_missing_days():
    table = "date,rain_mm\n2024-01-02,3\n2024-01-03,Ip\n2024-01-04,\n2024-01-05,1\n"
    texts = ["Lluvias.", "Probables chubascos.", "Lluvias.", "Cielo despejado."]
    days = [forecast(text, day=f"2024-01-0{day}") for day, text in enumerate(texts, 2)]
    (score,) = verify(KnowledgeGraph(), days, table, by=[]).scores
    assert (score.cases, score.wet_cases, score.detection, score.false_alarms) == (3, 2, 0.5, 0.5)
    assert score.brier == pytest.approx((0.15**2 + 0.55**2 + 1) / 3)


def test_a_new_variable_needs_only_turtle(graph):
    knowing = graph(
        PREFIXES
        + """
        :Sea a wx:Variable ; skos:notation "sea" .
        :Waves a sosa:ObservableProperty ; wx:sourceUnit unit:M ; wx:columnName "olas"@es .
        :Height a wx:Attribute ; wx:variable :Sea ; skos:notation "height" ; wx:method wx:ByTerm, wx:ByNumber ;
            qudt:hasQuantityKind <http://qudt.org/vocab/quantitykind/Distance> ; wx:verifiedAgainst :Waves .
        :Swell a wx:Subject ; wx:wording "oleaje | olas"@es ; wx:takes :Height .
        wx:Strong wx:attribute :Height .
        wx:Aemet wx:mapping [ wx:term wx:Strong ; wx:attribute :Height ;
            wx:low 2.5 ; wx:high 4 ; qudt:hasUnit unit:M ] .
        """
    )
    days = [forecast("Oleaje fuerte."), forecast("Olas de 1 a 2 m.", day="2024-01-03")]
    assert KnowledgeGraph().weather_extract(days)[0].unread
    (score,) = verify(knowing, days, "fecha;olas (ft)\n2024-01-02;10\n2024-01-03;10\n", by=[]).scores
    assert (score.variable, score.attribute, score.unit, score.cases, score.hit_rate) == ("sea", "height", "m", 2, 0.5)


def test_a_users_mapping_wins_over_the_installed_one(graph):
    mapping = "wx:term wx:Weak ; wx:attribute wx:WindSpeed ; wx:low 1 ; wx:high 9 ; qudt:hasUnit unit:KN"
    knowing = graph(f"{PREFIXES} wx:Aemet wx:mapping [ {mapping} ] .")
    knowing.load(*shipped("ontologies", "weather").glob("*.ttl"))
    assert str(knowing.weather_extract("Viento flojo.")[0].statements[0].interval) == "1 to 9 kt"


def test_bulletins_read_before_the_graph_changed_score_the_same():
    knowing = KnowledgeGraph()
    bulletins = knowing.weather_extract([forecast("Probables lluvias.")])
    observed = knowing.weather_observations([("A.csv", b"date,rain_mm\n2024-01-02,3\n")], save=True)
    assert knowing.weather_verify(bulletins, observed).scores[0].brier == pytest.approx(0.45**2)


def test_a_broken_definition_is_named(graph):
    with pytest.raises(InputError, match=r"example\.org/Typo"):
        graph(PREFIXES + ':X a wx:Subject ; wx:wording "x"@es ; wx:takes :Typo .').weather_extract("x")


def test_scores_do_not_depend_on_how_cases_are_cut(monkeypatch):
    chance = random.Random(0)
    days = [date(2024, 1, 1) + timedelta(n) for n in range(20)]
    table = "date,tmax_c,rain_mm\n" + "".join(f"{day},{chance.randint(0, 9)},{chance.randint(0, 1)}\n" for day in days)
    texts = ["Lluvias. Máximas en ascenso.", "Posibles lluvias. Máximas sin cambios.", "Máximas de 5 grados."]
    forecasts = [forecast(chance.choice(texts), day=str(day)) for day in days]
    whole = verify(KnowledgeGraph(), forecasts, table, by=[]).scores
    monkeypatch.setattr(cases, "_CASES_AT_ONCE", 3)
    assert verify(KnowledgeGraph(), forecasts, table, by=[]).scores == whole != ()


def test_users_text_stays_text_in_reports():
    area = "=<script>1"
    result = verify(KnowledgeGraph(), [forecast("High near 50.", area)], f"station,date,tmax_f\n{area},2024-01-02,50\n")
    assert ",'=<script>1," in report.written(result, "csv")
    page = report.written(result, "html")
    assert "<svg" in page
    assert "<script>" not in page


def test_everything_saved_meets_the_shapes_and_answers_the_queries(cli, tmp_path):
    (tmp_path / "f.jsonl").write_text(json.dumps(forecast("Máximas de 9 grados. Heladas. Posibles lluvias. Ranas.")))
    (tmp_path / "A.csv").write_text("date,tmax_c,rain_mm\n2024-01-02,9,T\n")
    assert cli("install", "weather", "--samples").exit_code == 0
    direct = cli("weather", "verify", "f.jsonl", "--observations", "A.csv", "--save", "--json").rows
    assert cli("weather", "verify", "f.jsonl", "--json").rows == direct != []
    checked = cli("validate")
    assert checked.exit_code == 0, checked.stdout
    for query in shipped("queries", "weather").glob("*.rq"):
        assert len(cli("query", f"weather/{query.stem}", "--format", "csv").stdout.splitlines()) > 1, query.stem


def test_shapes_refuse_a_mapping_without_a_source(graph):
    knowing = graph(
        PREFIXES + "wx:Aemet wx:mapping [ wx:term wx:Weak ; wx:low 9 ; wx:high 1 ; qudt:hasUnit unit:KN ] ."
    )
    knowing.load(*shipped("ontologies", "weather").glob("*.ttl"))
    assert len(knowing.validate(shapes=list(shipped("shapes", "weather").glob("*.ttl")))) == 2


def test_routes(client, tmp_path):
    http = client(KnowledgeGraph(tmp_path / "store"))
    body = {"documents": [forecast("High near 50.")]}
    assert http.post("/api/weather/extract", json=body).json()[0]["statements"][0]["stated"] == 50
    files = [{"name": "A.csv", "text": "date,tmax_c\n2024-01-02,10\n"}]
    refused = http.post(
        "/api/weather/observations", json={"observations": files, "save": True}, headers={"Authorization": ""}
    )
    assert refused.status_code == 401
    assert (
        http.post("/api/weather/observations", json={"observations": files, "save": True}).json()["observations"] == 1
    )
    assert http.post("/api/weather/verify", json=body).json()["scores"][0]["mae"] == 0


@pytest.fixture(scope="module")
def nws(data):
    with gzip.open(data / "weather/nws-forecasts.jsonl.gz", "rt") as file:
        records = [json.loads(line) for line in file]
    return records, KnowledgeGraph().weather_extract(records)


def test_nws_statements_agree_with_their_numbers(nws):
    agreements = [agrees for bulletin in nws[1] for agrees in accuracy.nws_agreement(bulletin).values()]
    assert len(agreements) > 66_000
    assert all(agreements)


def rain_chance(text):
    if stated := re.search(r"precipitation is (\d+)%", text):
        return int(stated[1]) / 100
    chance = 0
    for clause in re.split(r"\.|then| and (?=a |patchy|areas|isolated)", text.lower()):
        if re.search(r"rain\b|showers|drizzle|sleet|thunderstorms|(?<!blowing )snow(?! accum)", clause):
            words = {
                "slight chance": 0.2,
                "chance": 0.4,
                "likely": 0.65,
                "isolated": 0.15,
                "scattered": 0.4,
                "could": 0.3,
            }
            chance = max(chance, next((value for word, value in words.items() if word in clause), 0.9))
    return chance


def test_nws_scores_equal_an_independent_calculation(nws, data):
    """Plain Python on the records' own numbers, and a few patterns for the chance of rain."""
    records, bulletins = nws
    with (data / "weather/nws-actuals.csv").open() as file:
        actual = {(row["location"], date.fromisoformat(row["date"])): row for row in csv.DictReader(file)}
    pairs, chances, daytime = defaultdict(list), defaultdict(float), set()
    for record in records:
        area, issued, gold = record["area"], date.fromisoformat(record["issued"]), record["gold"]
        start, end = (datetime.fromisoformat(record[name]).date() for name in ("valid_from", "valid_to"))
        chances[area, issued, start] = max(chances[area, issued, start], rain_chance(record["text"]))
        daytime |= {(area, issued, start)} if gold["isDaytime"] else set()
        name, column, day = ("maximum", "temp_high_f", start) if gold["isDaytime"] else ("minimum", "temp_low_f", end)
        if (area, day) in actual:
            before = actual.get((area, min(issued, day) - timedelta(1)))
            pair = (gold["temperature"], float(actual[area, day][column]), before and float(before[column]))
            pairs[name, area, (day - issued).days].append(pair)
    for area, issued, day in daytime:
        if (area, day) in actual:
            before = actual.get((area, min(issued, day) - timedelta(1)))
            wet = [row and float(float(row["precip"]) >= 0.01) for row in (actual[area, day], before)]
            pairs["probability", area, (day - issued).days].append((chances[area, issued, day], *wet))

    scores = KnowledgeGraph().weather_verify(bulletins, data / "weather/nws-actuals.csv").scores
    assert {(score.attribute, score.area, score.lead_days) for score in scores} == pairs.keys()
    for score in scores:
        group = pairs[score.attribute, score.area, score.lead_days]
        errors = [said - seen for said, seen, _ in group]
        power = 2 if score.attribute == "probability" else 1
        known = [
            (abs(said - seen) ** power, abs(last - seen) ** power) for said, seen, last in group if last is not None
        ]
        reference = sum(pair[1] for pair in known)
        expected = {"cases": len(group), "skill": 1 - sum(pair[0] for pair in known) / reference if reference else None}
        if score.attribute == "probability":
            wet, warned = (
                [said >= 0.5 for said, seen, _ in group if seen],
                [seen for said, seen, _ in group if said >= 0.5],
            )
            expected["brier"] = mean(error**2 for error in errors)
            expected["detection"] = mean(wet) if wet else None
            expected["false_alarms"] = 1 - mean(warned) if warned else None
        else:
            expected["hit_rate"] = mean(abs(error) <= 1 + 1e-9 for error in errors)
            expected["bias"], expected["mae"] = mean(errors), mean(map(abs, errors))
            expected["rmse"] = math.sqrt(mean(error**2 for error in errors))
        assert {name: getattr(score, name) for name in expected} == pytest.approx(expected, abs=1e-8), score


@pytest.mark.parametrize(
    ("region", "text", "stations"),
    [
        ("Aragón", "Máximas de 20 grados.", {"Zaragoza", "Teruel"}),
        ("Aragón", "Máximas de 20 grados, salvo en Teruel.", {"Zaragoza"}),
        ("España", "Máximas de 20 grados en Andalucía y Canarias.", {"Sevilla", "Tarifa", "Izaña"}),
        ("España", "Máximas de 20 grados en el sur.", {"Sevilla", "Tarifa"}),
    ],
)
def test_spains_regions_hold_stations_by_position_or_province(region, text, stations):
    table = (
        "station,provincia,lon,lat,date,tmax_c\nZaragoza,,-1.0,41.66,{0}\nTeruel,TERUEL,,,{0}\nSevilla,,-5.88,37.42,{0}\n"
        "Tarifa,,-5.6,36.01,{0}\nIzaña,,-16.5,28.31,{0}\n"
    ).format("2024-01-13,20")
    graph = KnowledgeGraph()
    bulletin = {"text": text, "area": region, "valid_from": "2024-01-13T00:00", "valid_to": "2024-01-14T00:00"}
    for observations in (graph.weather_observations([("a.csv", table.encode())], save=True), None):
        assert {
            score.station for score in graph.weather_verify(bulletin, observations, by=["station"]).scores
        } == stations
