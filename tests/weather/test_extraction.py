import json
import random
from datetime import date, datetime

import pytest

from benchmarks.accuracy import weather as accuracy
from kg import InputError, KgError, KnowledgeGraph
from kg.domains.weather.descriptions import expand
from kg.text import batches
from kg.text.measures import Counts

GALICIA = (
    "ZCZC FPSP85 LECR 260600 SPANISH METEOROLOGICAL SERVICE WEATHER FORECAST FOR GALICIA REGION DAY JANUARY 26th 2015 "
    "AT 10:00 OFFICIAL TIME FORECAST VALID FROM 00 UNTIL 24 HO FRIDAY 28. CLOUD OR OVERCAST WITH WEAK SHOWERS, AND "
    "POSSIBILITY OF LOCAL MODERATE STORMS, LESS LIKELY IN THE SOUTHWEST. SNOW LEVEL AROUND 600–800 M. MINIMUM "
    "TEMPERATURE DECREASING SLIGHTLY, AND MAXIMUM UNCHANGED. WEAK FROST INLAND. STRONG NORTHEAST WINDS IN THE NORTH "
    "COAST OF FISTERRA AND WEAK IN THE REST. NNNN"
)  # The example of Garrido et al. 2016, section 3.1.


def read(text, **options):
    (bulletin,) = KnowledgeGraph().weather_extract(text, **options)
    return bulletin


def said(text):
    """Each worded statement, briefly: `attribute=value@area`, with ? if uncertain and ! if absent."""
    marks = {"present": "", "uncertain": "?", "absent": "!"}
    bulletin = read(text)
    assert not bulletin.unread
    return "; ".join(
        f"{one.attribute}={one.interval if one.unit else one.value}{marks[one.status]}"
        + (f"@{one.area}" if one.area else "")
        + "".join(f"-{area}" for area in one.excluding)
        for one in bulletin.statements
        if not one.implied
    )


def test_the_papers_bulletin_gives_the_papers_values():
    bulletin = read(GALICIA)
    header = bulletin.header
    assert (header.issued, header.region, header.type) == (datetime(2015, 1, 26, 10), "Galicia", "FP85")
    assert header.validity == (datetime(2015, 1, 28), datetime(2015, 1, 29))
    found = {(s.variable, s.attribute, s.area): (s.low, s.high) if s.unit else s.value for s in bulletin.statements}
    assert found.items() >= {
        (("temperature", "minimum_change", "Galicia"), (-5, -2)),
        (("temperature", "maximum_change", "Galicia"), (-2, 2)),
        (("precipitation", "intensity", "Galicia"), (0, 2)),
        (("wind", "direction", "NORTH COAST OF FISTERRA"), "NE"),
        (("wind", "speed", "NORTH COAST OF FISTERRA"), (41, 70)),
        (("wind", "direction", "REST"), "NE"),
        (("wind", "speed", "REST"), (6, 20)),
    }
    assert {s.attribute for s in bulletin.statements if s.reason} >= {"frost", "snow_level", "occurrence"}
    assert not bulletin.unread


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sin descartar lluvias.", "type=rain?"),
        ("No se esperan precipitaciones.", "type=precipitation!"),
        ("Sin lluvias en el sur. No se descartan tormentas.", "type=rain!@sur; occurrence=thunderstorm?"),
        ("Se descartan tormentas. Las nevadas quedan descartadas.", "occurrence=thunderstorm!; type=snow!"),
        ("It won't rain. Snow cannot be excluded.", "type=rain!; type=snow?"),
        ("Neither snow nor sleet. Not only rain but also hail.", "type=snow!; type=sleet!; type=rain; type=hail"),
        ("Rain is not expected in the north.", "type=rain!@north"),
        ("No chance of showers.", "type=showers!"),
        ("Sin riesgo de tormentas. Precipitaciones nulas.", "occurrence=thunderstorm!; type=precipitation!"),
        ("Thunderstorms are unlikely.", "occurrence=thunderstorm?"),
        ("Lluvias, que podrán ser fuertes en el oeste.", "type=rain; intensity=15 to 30 mm/h?@oeste"),
        ("Máximas en ligero ascenso o sin cambios.", "maximum_change=-2 to 5 °C"),
        ("Máx. 31º, mín. 18º.", "maximum=31 °C; minimum=18 °C"),
        ("Windy and cooler.", "speed=20 to 30 mph; maximum_change=fall; minimum_change=fall"),
        ("Sin lluvias fuertes.", "intensity=15 to 30 mm/h!"),
        ("Lluvias en el norte, sin descartarlas en el sur.", "type=rain@norte; type=rain?@sur"),
        ("Lluvias, salvo en el sur de Galicia.", "type=rain-sur de Galicia"),
        ("Mínimas en ligero descenso y máximas sin cambios.", "minimum_change=-5 to -2 °C; maximum_change=-2 to 2 °C"),
        ("Temperaturas sin cambios o en ligero ascenso.", "maximum_change=-2 to 5 °C; minimum_change=-2 to 5 °C"),
        ("Descenso de las máximas de 3 a 5 grados.", "maximum_change=-5 to -3 °C"),
        (
            "Las máximas bajarán en el norte, de forma notable en Galicia, y subirán en el resto.",
            "maximum_change=-6 to -2 °C@norte; maximum_change=≤ -6 °C@Galicia; "
            "maximum_change=2 to 6 °C@resto-norte-Galicia",
        ),
        (
            "Temperaturas en ascenso, salvo las mínimas en el norte, que bajarán.",
            "maximum_change=2 to 6 °C; minimum_change=2 to 6 °C-norte; minimum_change=-6 to -2 °C@norte",
        ),
        ("Se superarán los 35 grados en el sur y los 38 en el Ebro.", "maximum=≥ 35 °C@sur; maximum=≥ 38 °C@Ebro"),
        ("Se superarán los 36 ºC. Mínimas de 3 o 4º.", "maximum=≥ 36 °C; minimum=3 to 4 °C"),
        ("Heladas en el interior, fuertes en Pirineos.", "frost=≤ 0 °C@interior; frost=≤ 0 °C@Pirineos"),
        (
            "Viento del oeste, moderado en la costa y flojo en el interior.",
            "direction=W; speed=21 to 40 km/h@costa; speed=6 to 20 km/h@interior",
        ),
        ("A chance of rain and patchy fog.", "type=rain?; phenomenon=fog"),
        ("Cota de nieve: 1.200/1.400 m.", "snow_level=1200 to 1400 m"),
        (
            "Viento del norte en el norte de Baleares y levante flojo o moderado en el Estrecho.",
            "direction=N@norte de Baleares; direction=E@Estrecho; speed=6 to 40 km/h@Estrecho",
        ),
        ("Rachas muy fuertes (superiores a 70 km/h) en Canarias.", "gust=≥ 70 km/h@Canarias"),
        ("NIEBLAS EN LA COSTA DA\nMORTE.", "phenomenon=fog@COSTA DA MORTE"),
        ("Highs in the upper 40s to lower 50s.", "maximum=46 to 54 °F"),
        ("Lows 5 to 10 below zero.", "minimum=-10 to -5 °F"),
        ("Low around -3, with temperatures rising to around 4.", "minimum=-4 to -2 °F; value=3 to 5 °F"),
        ("Northwest winds 10 to 15 mph with gusts up to 25 mph.", "direction=NW; speed=10 to 15 mph; gust=25 mph"),
        ("Rain likely. Chance of rain 70 percent.", "type=rain?; probability=70 %"),
        ("New rainfall amounts between a tenth and quarter of an inch possible.", "amount=0.1 to 0.25 in?"),
        ("Visibility one quarter mile or less.", "distance=0 to 0.25 mi"),
        ("Partly sunny, then areas of fog.", "cover=3 to 5 okta; phenomenon=fog"),
    ],
)
def test_wording(text, expected):
    assert said(text) == expected


def test_a_word_for_something_unknown_is_not_given_to_the_last_subject():
    bulletin = read("Viento flojo. Fuerte marejada. Oleaje moderado.")
    assert [one.value for one in bulletin.statements] == ["weak"]
    assert len(bulletin.unread) == 2


def test_a_number_that_the_guides_unit_makes_impossible_is_listed():
    bulletin = read("High near 75.", guide="aemet-en")
    assert not bulletin.statements
    assert bulletin.unread


def test_probability_time_and_source_words():
    text = "Por la tarde, probables chubascos débiles en el interior."
    showers, chance, weak = read(text).statements
    assert (showers.probability[:2], showers.time, showers.hours) == ((40, 70), "afternoon", (12, 21))
    assert (chance.attribute, chance.low, chance.high) == ("probability", 40, 70)
    assert text[weak.start : weak.end] == "chubascos débiles"
    assert read("Sin descartar lluvias.").to_json()["statements"][0]["assumed"]


def test_what_is_not_understood_is_listed():
    bulletin = read("Cielo nuboso con meteoritos. Los unicornios bailan en el norte. Lluvias de 7.")
    assert [one["text"] for one in bulletin.to_json()["unread"]] == [
        "meteoritos",
        "Los unicornios bailan en el norte",
        "7",
    ]


def test_spanish_header_crosses_a_months_end():
    header = read(
        "AGENCIA ESTATAL DE METEOROLOGÍA\r\nPREDICCIÓN GENERAL PARA LA COMUNIDAD DE GALICIA\r\n"
        "DÍA 31 DE ENERO DE 2011 A LAS 11:02 HORA OFICIAL\r\nPREDICCIÓN VÁLIDA PARA EL MARTES 1\r\n\r\nDespejado."
    ).header
    assert (header.region, header.validity.start) == ("Galicia", datetime(2011, 2, 1))


def test_zone_product_has_periods_and_zones():
    stamp = "330 AM CDT Mon May 5 2025\n\n"
    bulletin = read(
        f"Zone Forecast Product\n{stamp}NEZ052-052100-\nDouglas-\n{stamp}.TONIGHT...Lows around 50.\n"
        f".WEDNESDAY...Highs 60 to 65.\n$$\n\nNEZ053-052100-\nSarpy-\n{stamp}.TODAY...Highs near 70.\n$$"
    )
    days = [(one.area, one.period.day(one.about.ends_night)) for one in bulletin.statements]
    assert days == [("Douglas", date(2025, 5, 6)), ("Douglas", date(2025, 5, 7)), ("Sarpy", date(2025, 5, 5))]
    assert not bulletin.unread


def test_a_bad_bulletin_is_named_and_the_others_are_read(cli, tmp_path):
    records = [{"id": "a", "text": "Sunny.", "issued": "yesterday"}, {"id": "b", "text": "Sunny."}]
    (tmp_path / "f.jsonl").write_text("\n".join(map(json.dumps, records)))
    result = cli("weather", "extract", "f.jsonl", "--json")
    assert (result.exit_code, [row["id"] for row in result.rows]) == (2, ["b"])
    assert "bulletin a has a date" in result.stderr
    assert not (tmp_path / ".kg").exists()


@pytest.mark.parametrize("language", ["es", "en"])
def test_any_mixture_of_known_words_is_read_soundly(language):
    graph = KnowledgeGraph()
    by_role = {}
    for phrase, concept in graph.weather_knowledge()._phrases[language]:
        by_role.setdefault(concept.role, []).append(phrase)
    pools = [*by_role.values(), *[by_role["subject"]] * 6, *[["5", "-3", "40", "1,5", "/", "-", "(", ".", "Xy"]] * 6]
    chance = random.Random(0)
    texts = [" ".join(chance.choice(chance.choice(pools)) for _ in range(chance.randint(1, 14))) for _ in range(1500)]
    for bulletin in graph.weather_extract(texts):
        for one in bulletin.statements:
            assert one.text == bulletin.document.text[one.start : one.end] != ""
            assert one.low is None or one.high is None or one.low <= one.high, bulletin.document.text


def test_endless_sentence_is_refused():
    with pytest.raises(KgError, match="5,000 characters"):
        read("lluvia y " * 1000)


def test_patterns():
    assert expand("a (b|c(d)|) e | f") == ["a b e", "a cd e", "a c e", "a e", "f"]
    with pytest.raises(InputError, match="bracket"):
        expand("rain(s")


def test_aemet_bulletins_held_apart(data):
    assert sum((Counts.of(gold, found) for _, gold, found in accuracy.aemet(data)), Counts()).f1 >= 0.92


def test_other_processes_give_the_same_bulletins(monkeypatch):
    graph, documents = KnowledgeGraph(), [GALICIA, "Sunny, with a high near 67.", "rain " * 2000] * 8

    def outcomes(processes):
        errors = []
        found = graph.iter_weather(documents, on_error=errors.append, processes=processes)
        return list(found), [(type(error), str(error)) for error in errors]

    alone, answers, ask = outcomes(1), [], batches._Helper.read
    monkeypatch.setattr(batches._Helper, "read", lambda *given: answers.append(ask(*given)) or answers[-1])
    monkeypatch.setattr(batches, "SECONDS_ALONE", 0)
    monkeypatch.setattr(batches, "_CHUNK_DOCUMENTS", 3)
    assert outcomes(2) == alone  # units, attributes and guides compare by identity
    assert (len(alone[0]), len(alone[1])) == (16, 8)
    assert answers
    assert None not in answers
