"""A year of bulletins, and a million observations."""

import json
import random
import re
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Bench

YEAR = 2828
FIRST_DAY = date(2011, 1, 1)
REGIONAL = (
    "Cielo nuboso con {rain} {strength}, más probables en el {side}. Temperaturas mínimas {change} y máximas "
    "{change}. Viento del {side} fuerte en el litoral al norte de Fisterra y flojo en el resto."
)
CHOICES = {
    "rain": ("lluvias", "posibles chubascos", "probables precipitaciones"),
    "strength": ("débiles", "moderadas", "dispersas"),
    "side": ("norte", "sur", "oeste", "nordeste"),
    "change": ("sin cambios", "en ligero descenso", "en ascenso", "en ascenso notable"),
}


def national(bench: Bench, count: int) -> Path:
    """The real national bulletins over and over; they are several times as long as a region's. Nothing is cached."""
    lines = (bench.data / "weather/aemet-bulletins.jsonl").read_text(encoding="utf-8").splitlines()
    path = bench.scratch / f"national-{count}.jsonl"
    path.write_text(
        "".join(json.dumps(json.loads(lines[n % len(lines)]) | {"id": str(n)}) + "\n" for n in range(count))
    )
    return path


def regional(bench: Bench, days: int) -> Path:
    """A year's count of invented bulletins for Galicia, spread over the days observed."""
    chance = random.Random(0)
    path = bench.scratch / "regional.jsonl"
    with path.open("w") as file:
        for number in range(YEAR):
            issued = FIRST_DAY + timedelta(1 + number * (days - 5) // YEAR)
            text = re.sub(r"{(\w+)}", lambda slot: chance.choice(CHOICES[slot[1]]), REGIONAL)
            dates = {"issued": str(issued), "valid_from": str(issued + timedelta(number % 3))}
            print(json.dumps({"id": str(number), "text": text, "area": "Galicia", **dates}), file=file)
    return path


def observations(bench: Bench, stations: int, days: int) -> Path:
    """Four properties for each station and day, saved as a Spanish spreadsheet saves them."""
    chance, rows = np.random.default_rng(0), stations * days
    places = {"latitud": chance.uniform(42.3, 43.4, stations), "longitud": chance.uniform(-8.8, -7.2, stations)}
    dates = pl.date_range(FIRST_DAY, FIRST_DAY + timedelta(days - 1), eager=True).alias("fecha")
    values = {"tmax (°C)": (10, 25), "tmin (°C)": (0, 10), "lluvia (mm)": (-9, 9), "viento (m/s)": (0, 15)}
    table = pl.DataFrame({"estación": [f"E{n}" for n in range(stations)], **places}).join(dates.to_frame(), how="cross")
    table = table.with_columns(
        pl.Series(name, chance.uniform(*span, rows).clip(0).round(1)) for name, span in values.items()
    )
    path = bench.scratch / "observations.csv"
    table.write_csv(path, separator=";", decimal_comma=True, date_format="%d/%m/%Y")
    return path


def run(bench: Bench) -> None:
    year = bench.kg("weather", "extract", national(bench, YEAR), "--json")
    bench.row("Extract 2,828 national bulletins (2,300 characters each)", year, target="10 s", met=year.seconds <= 10)
    forecasts = regional(bench, 365)
    short = bench.kg("weather", "extract", forecasts, "--json")
    bench.row("Extract 2,828 regional bulletins (220 characters each)", short, target="10 s", met=short.seconds <= 10)
    million = bench.kg("weather", "verify", forecasts, "--observations", observations(bench, 685, 365), "--json")
    cases = sum(json.loads(line)["cases"] for line in million.stdout.splitlines())
    met = (million.megabytes or 0) < 1000
    bench.row(f"Verify those against a million observations ({cases:,} cases)", million, target="1 GB", met=met)
    nws = bench.data / "weather"
    real = bench.kg("weather", "verify", nws / "nws-forecasts.jsonl.gz", "--observations", nws / "nws-actuals.csv")
    bench.row("Extract and verify 26,600 NWS periods", real)
    if bench.large:
        bench.row(
            "Extract 28,280 national bulletins", bench.kg("weather", "extract", national(bench, 10 * YEAR), "--json")
        )
